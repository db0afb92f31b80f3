//! Files that releases wrote, which every later one must open whole. Never regenerate these fixtures.

use serde_json::Value;
use smc_cli::formats::{self, Format};

use crate::common::{Folder, number, root, rows_of};
use crate::figures::{assert_same_records, records};

const RUN: &str =
    "simulate --rule sandwich:2 -k 2 -C 1,opt,inf --alpha 1,4 --noise 0.05 --bias -N 12 --trials 4 --seed 7";

/// The first release's files.
fn fixtures() -> Folder {
    copy_of("schema-1")
}

fn copy_of(release: &str) -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(root().join("tests/fixtures").join(release)).unwrap().flatten() {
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
    for folder in [fixtures(), copy_of("9746a4a")] {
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

/// The runs of 9746a4a whose inputs it read correctly.
const RUNS: [&str; 5] = ["model", "sweep", "heart", "plants", "plants-rows"];

fn command_of(folder: &Folder, name: &str) -> String {
    let runs = folder.read("runs.txt");
    runs.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap().into()
}

#[test]
fn the_second_releases_results_are_read_whole() {
    let folder = copy_of("9746a4a");
    let as_json =
        |file: &str| formats::write(&formats::read(folder.read(file).as_bytes()).unwrap(), Format::Json);
    for name in RUNS.iter().chain(&["untidy", "theory", "heart-theory", "check"]) {
        let (old, new) = (folder.read(&format!("{name}.json")), as_json(&format!("{name}.json")));
        assert_eq!(rows_of(&new), rows_of(&old), "{name}");
        let [old, new] =
            [old, new].map(|text| serde_json::from_str::<Value>(&text).unwrap()["request"].take());
        old.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&new[key], value, "{name}: {key}"));
    }
    for (file, name) in
        [("theory.csv", "theory"), ("plants-result.csv", "plants"), ("plants-result.tsv", "plants")]
    {
        assert_keeps_the_rows(&as_json(file), &folder.read(&format!("{name}.json")));
    }
}

#[test]
fn the_second_releases_shards_merge_with_each_other_and_with_new_ones() {
    let folder = copy_of("9746a4a");
    let merge = |name: &str, other: &str| {
        let merged = folder.smc(&format!("merge {name}-shard-1.json {other} --format json")).succeeds();
        assert_keeps_the_rows(&merged.stdout, &folder.read(&format!("{name}.json")));
    };
    merge("untidy", "untidy-shard-2.json");
    for name in RUNS {
        merge(name, &format!("{name}-shard-2.json"));
        folder.smc(&format!("{} --shard 2/2 -o new.json", command_of(&folder, name))).succeeds();
        merge(name, "new.json");
    }
}

#[test]
fn the_second_releases_journals_resume_with_all_their_trials() {
    let folder = copy_of("9746a4a");
    for name in RUNS {
        let journal = folder.read(&format!("{name}-journal.jsonl"));
        folder.write("out.json.partial", &journal);
        let run = folder.smc(&format!("{} -o out.json --resume", command_of(&folder, name))).succeeds();
        let trials = journal.matches('\n').count() - 1;
        assert!(run.stderr.contains(&format!("resuming after {trials} of")), "{name}: {run:#?}");
        assert_keeps_the_rows(&folder.read("out.json"), &folder.read(&format!("{name}.json")));
    }
}

#[test]
fn the_second_releases_finished_results_are_kept() {
    let folder = copy_of("9746a4a");
    for name in RUNS {
        let run = folder.smc(&format!("{} -o {name}.json --resume", command_of(&folder, name))).succeeds();
        assert!(run.stderr.contains("finished already"), "{name}: {run:#?}");
    }
    for extension in ["csv", "tsv", "txt"] {
        folder
            .smc(&format!("{} -o plants-result.{extension} --resume", command_of(&folder, "plants")))
            .succeeds();
    }
}

#[test]
fn trials_on_two_readings_of_a_file_are_never_mixed() {
    let folder = copy_of("9746a4a");
    let (command, journal) = (command_of(&folder, "untidy"), folder.read("untidy-journal.jsonl"));
    folder.write("out.json.partial", &journal);
    let run = folder.smc(&format!("{command} -o out.json --resume"));
    if run.code == 0 {
        let unbroken = folder.smc(&format!("{command} --format json")).succeeds().stdout;
        assert_keeps_the_rows(&folder.read("out.json"), &unbroken);
    } else {
        run.is_refused(&["untidy.csv"]);
        assert_eq!(folder.read("out.json.partial"), journal);
    }
}
