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

const CHOOSING: &str = "simulate --rule sandwich:0.7 --bias -C 1,cv:2 --alpha 9 -N 10 --trials 6";

#[test]
fn a_finished_result_resumes_in_every_format() {
    let folder = fixtures();
    let before = folder.read("simulate.json");
    assert!(
        folder
            .smc(&format!("{RUN} -o simulate.json --resume"))
            .succeeds()
            .stderr
            .contains("finished already")
    );
    assert_eq!(folder.read("simulate.json"), before);
    for file in ["simulate.csv", "simulate.txt"] {
        folder.smc(&format!("{RUN}1 -o {file} --resume")).is_refused(&[file, "other parameters"]);
        folder.smc(&format!("{RUN} -o {file} --resume")).succeeds();
    }
}

#[test]
fn a_value_out_of_range_is_damage_where_there_is_no_checksum() {
    let folder = fixtures();
    let spoil = |text: String| text.replacen("{\"eps_g\":0.", "{\"eps_g\":7.", 1);
    folder.write("shard-1.json", spoil(folder.read("shard-1.json")));
    folder.smc("merge shard-1.json shard-2.json").is_refused(&["shard-1.json", "damaged"]);
    folder.write("out.json.partial", spoil(folder.read("journal.jsonl")));
    assert!(
        folder
            .smc(&format!("{RUN} -o out.json --resume"))
            .succeeds()
            .stderr
            .contains("resuming after 2 of 8")
    );
    assert_keeps_the_rows(&folder.read("out.json"), &folder.read("simulate.json"));
}

#[test]
fn old_and_new_shards_merge_unless_they_chose_c() {
    let folder = fixtures();
    folder.smc(&format!("{RUN} --shard 2/2 -o new.json")).succeeds();
    assert_keeps_the_rows(
        &folder.smc("merge shard-1.json new.json --format json").stdout,
        &folder.read("simulate.json"),
    );

    assert_eq!(folder.smc("merge cv-shard-1.json cv-shard-2.json --format json").succeeds().rows().len(), 2);
    folder.smc(&format!("{CHOOSING} --shard 2/2 -o cv-shard-2.json --resume")).succeeds();
    folder.smc("merge cv-shard-1.json cv-shard-2.json").is_refused(&["earlier release", "--resume"]);
    folder.smc(&format!("{CHOOSING} --shard 1/2 -o cv-shard-1.json --resume")).succeeds();
    let fresh = folder.smc(&format!("{CHOOSING} --format json")).stdout;
    assert_eq!(folder.smc("merge cv-shard-1.json cv-shard-2.json --format json").succeeds().stdout, fresh);

    folder.write("out.json.partial", folder.read("cv-journal.jsonl"));
    assert!(folder.smc(&format!("{CHOOSING} -o out.json --resume")).succeeds().stderr.contains("run again"));
    assert_eq!(folder.read("out.json"), fresh);
}

#[test]
fn a_field_that_old_trials_lack_is_left_empty() {
    let folder = fixtures();
    let merged = folder.smc("merge failed-shard.json --format json");
    assert!(
        merged.code == 3 && merged.rows()[0]["max_gap"].is_null() && merged.stderr.contains("left empty"),
        "{merged:#?}"
    );
}
