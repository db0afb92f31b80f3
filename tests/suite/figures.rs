//! The committed figures against the code.

use smc_cli::{Effort, Recipe};

use crate::common::{Folder, root};

pub fn records(csv: &str, source: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(csv.as_bytes())
        .records()
        .flatten()
        .filter(|record| &record[2] == source)
        .collect()
}

/// Equal text, and numbers equal to `tolerance`. C_opt marks a flat minimum, and is less sharply defined.
#[track_caller]
pub fn assert_same_records(
    found: &[csv::StringRecord],
    expected: &[csv::StringRecord],
    tolerance: f64,
    name: &str,
) {
    assert!(
        !found.is_empty() && found.len() == expected.len(),
        "{name}: {} rows, not {}",
        found.len(),
        expected.len()
    );
    for (found, expected) in found.iter().zip(expected) {
        let tolerance =
            if &found[5] == "C" || found[1].contains("opt") { tolerance.max(1e-4) } else { tolerance };
        // A data set's theory is solved to 1e-7, and its last digits depend on the processor.
        let tolerance = if &found[3] == "M" { tolerance.max(1e-5) } else { tolerance };
        let is_close = |(a, b): (&str, &str)| {
            a == b
                || matches!((a.parse::<f64>(), b.parse::<f64>()), (Ok(a), Ok(b)) if (a - b).abs() <= tolerance * b.abs() + 1e-11)
        };
        assert!(found.iter().zip(expected).all(is_close), "{name}: {found:?} is not {expected:?}");
    }
}

#[test]
fn the_committed_theory_values_match_the_code() {
    for (id, text) in Recipe::embedded() {
        let fresh = Recipe::parse(text).unwrap().run(Effort::TheoryOnly).unwrap();
        let committed = std::fs::read_to_string(root().join(format!("figures/{id}.csv"))).unwrap();
        assert!(!fresh.has_failures());
        assert_same_records(
            &records(&fresh.to_csv(), "theory"),
            &records(&committed, "theory"),
            1e-8,
            &format!("{id} is stale; run `make figures`"),
        );
    }
}

#[test]
fn the_gallery_links_every_figure_with_its_data_and_recipe() {
    let gallery = std::fs::read_to_string(root().join("figures/README.md")).unwrap();
    for (id, _) in Recipe::embedded() {
        assert!(
            [format!("({id}.svg)"), format!("({id}.csv)"), format!("recipes/{id}.toml)")]
                .iter()
                .all(|link| gallery.contains(link)),
            "{id}"
        );
    }
}

#[test]
fn a_printed_recipe_makes_the_same_figure() {
    let folder = Folder::new();
    folder
        .shell("smc figures --recipe fig03 > my.toml; smc run my.toml --quick; smc figures fig03 --quick")
        .succeeds();
    assert_eq!(folder.read("figures/my.svg"), folder.read("figures/fig03.svg"));
}
