//! Values from an independent implementation. A case is its arguments, and the fields of the first row.

use std::process::Command;

use serde_json::Value;

use crate::common::{Run, assert_close, binary, number, root, rows};

fn run_cases(names: &str) {
    let read = |name| std::fs::read_to_string(root().join("tests/reference").join(name)).unwrap();
    let text: String = names.split(' ').map(read).collect();
    assert!(text.lines().count() > 15);
    for line in text.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let arguments = case["args"].as_str().unwrap().split(' ').chain(["--format", "json"]);
        let row = &Run::of(Command::new(binary()).args(arguments).current_dir(root().join("smc-cli")))
            .succeeds()
            .rows()[0];
        for (field, expected) in case["expect"].as_object().unwrap() {
            let is_close = match (row[field].as_f64(), expected.as_f64()) {
                (Some(found), Some(expected)) => {
                    (found - expected).abs()
                        <= case["rtol"].as_f64().unwrap() * expected.abs()
                            + case["atol"].as_f64().unwrap_or(1e-12)
                }
                _ => row[field] == *expected,
            };
            assert!(is_close, "smc {}: {field} is {}, not {expected}", case["args"], row[field]);
        }
    }
}

#[test]
fn soft_margin() {
    run_cases("soft-margin.jsonl");
}

#[test]
fn kernels() {
    run_cases("kernel.jsonl");
}

#[test]
fn beyond_the_papers() {
    run_cases("beyond.jsonl");
}

#[test]
fn further_models() {
    run_cases("more-models.jsonl");
    run_cases("features.jsonl");
}

#[test]
fn formulas_regressions_and_attacks() {
    run_cases("formulas.jsonl regression.jsonl attacks.jsonl");
}

#[test]
fn data_sets() {
    run_cases("datasets.jsonl targets.jsonl measures.jsonl");
}

#[test]
fn every_claim_holds_or_is_a_known_erratum() {
    let claims = rows("claims");
    let count = |verdict: &str| claims.iter().filter(|claim| claim["verdict"] == verdict).count();
    assert!(
        count("holds") > 70 && count("erratum") >= 10 && count("holds") + count("erratum") == claims.len()
    );
    assert!(claims.iter().all(|claim| claim["evidence"].is_string() == (claim["verdict"] == "erratum")));
}

#[test]
fn the_exponential_loss_has_its_reference_values_and_agrees_with_training() {
    let row = &rows("theory --loss exponential -C 2 --alpha 3")[0];
    assert_close(number(row, "R"), 0.899_853_807_72, 1e-8);
    assert_close(number(row, "Q"), 1.767_971_462_1, 1e-8);
    for subject in ["--noise 0.05 --alpha 3 -C 2", "--dataset sample:heart -M 80 -C 3"] {
        let verdicts = rows(&format!("check --loss exponential {subject} --trials 60"));
        assert!(verdicts.len() == 4 && verdicts.iter().all(|row| row["verdict"] == "agree"), "{verdicts:?}");
    }
}
