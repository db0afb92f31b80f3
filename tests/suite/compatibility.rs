//! Files of schema 1, which every later release must open whole. Never regenerate these fixtures.

use crate::common::{Folder, number, root, rows_of};
use crate::figures::{assert_same_records, records};

const RUN: &str =
    "simulate --rule sandwich:2 -k 2 -C 1,opt,inf --alpha 1,4 --noise 0.05 --bias -N 12 --trials 4 --seed 7";

fn fixtures() -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(root().join("tests/fixtures/schema-1")).unwrap().flatten() {
        std::fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

/// Every field of the old rows is still there, with its value.
fn assert_keeps_the_rows(new: &str, old: &str) {
    assert_eq!(rows_of(new).len(), rows_of(old).len());
    for (new, old) in rows_of(new).iter().zip(rows_of(old)) {
        for (field, value) in old.as_object().unwrap() {
            let is_kept = value.as_f64().map_or(new[field] == *value, |value| {
                (number(new, field) - value).abs() <= 1e-4 * value.abs() + 1e-7
            });
            assert!(is_kept, "{field} was {value}, and is {}", new[field]);
        }
    }
}

#[test]
fn shards_merge_to_their_result() {
    let folder = fixtures();
    assert_keeps_the_rows(
        &folder.smc("merge shard-1.json shard-2.json --format json").succeeds().stdout,
        &folder.read("simulate.json"),
    );
}

#[test]
fn a_journal_resumes_to_its_result() {
    let folder = fixtures();
    folder.write("out.json.partial", folder.read("journal.jsonl"));
    assert!(
        folder
            .smc(&format!("{RUN} -o out.json --resume"))
            .succeeds()
            .stderr
            .contains("resuming after 3 of 8")
    );
    assert_keeps_the_rows(&folder.read("out.json"), &folder.read("simulate.json"));
}

#[test]
fn results_open_as_data() {
    let folder = fixtures();
    for file in ["theory.json", "theory.csv"] {
        let rows =
            folder.smc(&format!("check --data {file} --rule wedge:0.3 --format json")).succeeds().rows();
        assert!(rows.len() == 6 * 8 && rows.iter().all(|row| row["verdict"] == "agree"));
    }
}

#[test]
fn a_recipe_gives_its_figure() {
    let folder = fixtures();
    folder.smc("run recipe.toml").succeeds();
    for source in ["theory", "simulation"] {
        assert_same_records(
            &records(&folder.read("figures/recipe.csv"), source),
            &records(&folder.read("recipe.csv"), source),
            1e-4,
            source,
        );
    }
}
