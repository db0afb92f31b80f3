//! Resampling a data set: its trials, shards, journals and pictures.

use smc_cli::{Dataset, Learner, Loss, Observable, Resampling, Training};

use crate::common::{Folder, assert_close, number, rows, rows_of, sample};

#[test]
fn a_trial_is_the_certified_classifier_of_its_rows_tested_on_the_others() {
    let inputs: Vec<f64> = (0..300).map(|i| f64::from(i * i).sin() + 5.0).collect();
    let labels: Vec<f64> =
        inputs.chunks(3).zip(0..).map(|(x, i)| if x[0] > x[1] || i % 9 == 0 { 1.0 } else { -1.0 }).collect();
    let weights: Vec<f64> = labels.iter().map(|label| 2.0 + label).collect();
    let data = Dataset::new(inputs, (100, 3), &labels).unwrap().with_weights(&weights).unwrap();
    let (resampling, learner) =
        (Resampling::new(&data, Loss::Logistic).seed(4).listing_errors(true), Learner::Soft(3.0));
    let compare = |trial, outcomes: Vec<smc_cli::Outcome>| {
        let set = resampling.training_set(30, trial)?.data;
        let predicted =
            Training::new(Loss::Logistic, learner).bias(true).train(&set)?.predict(data.inputs())?;
        let subset = Resampling::subset(4, 100, 30, trial);
        let wrong: Vec<u32> = (0..100)
            .filter(|i| !subset.contains(i) && predicted[*i] != labels[*i])
            .map(|i| i as u32)
            .collect();
        assert_eq!(outcomes[0].observables.get(Observable::EpsG), Some(wrong.len() as f64 / 70.0));
        assert_eq!(outcomes[0].held_out.as_ref().unwrap().misclassified, wrong);
        assert_eq!(outcomes.capacity(), 1, "a kept trial takes more memory than is estimated");
        Ok::<(), smc_core::Error>(())
    };
    resampling.run_each(30, &[learner], &[0, 1, 2, 3, 4], compare).unwrap();
}

#[test]
fn a_seed_keeps_its_subsets_and_each_row_is_as_likely() {
    assert_eq!(Resampling::subset(0, 569, 5, 0), [30, 105, 171, 250, 480]);
    let mut counts = [0; 10];
    (0..5000).flat_map(|trial| Resampling::subset(1, 10, 3, trial)).for_each(|row| counts[row] += 1);
    assert!(counts.iter().all(|count| (1400..1600).contains(count)), "{counts:?}");
}

#[test]
fn a_subset_with_one_class_predicts_that_class() {
    for flags in ["", "--no-bias", "--learner msp", "--loss logistic -C loo", "--kernel rbf:1 --no-bias -C 0"]
    {
        for row in rows(&format!("simulate --dataset sample:heart -M 1 --trials 6 --per-trial {flags}")) {
            assert!(row["status"] == "constant" && number(&row, "eps_t") == 0.0, "{row}");
            assert_eq!(number(&row, "eps_pos") + number(&row, "eps_neg"), 1.0);
        }
    }
}

#[test]
fn every_learner_trains_on_a_data_set() {
    let found =
        rows("simulate --dataset sample:sonar --learner smc,msp -C 1,opt,inf,cv:3,loo -M 60 --trials 10");
    assert!(
        found.len() == 6
            && found.iter().all(|row| row["status"] == "ok"
                && number(row, "max_gap") <= 1e-8
                && number(row, "eps_g") < 0.35)
    );
    assert_eq!(found[2]["eps_g"], found[5]["eps_g"]);
    assert_close(
        number(&found[1], "C"),
        number(&rows("theory --dataset sample:sonar -C opt -M 20,60")[1], "C"),
        0.0,
    );
}

#[test]
fn shards_merge_without_the_file_and_not_once_it_has_changed() {
    let folder = Folder::new();
    for flags in ["-C 1,opt,cv:2", "--per-row --weight 1,2"] {
        let run = format!("simulate --dataset heart -M 20,40 --trials 6 {flags}");
        folder.write("heart", sample("heart_scale"));
        let whole = folder.smc(&format!("{run} --format json")).succeeds().stdout;
        folder.shell(&format!("for i in 1 2; do smc {run} --shard $i/2 -o $i.json; done")).succeeds();
        assert_eq!(folder.smc("merge 1.json 2.json --format json").succeeds().stdout, whole);

        folder.shell(&format!("sed -i 1s/0.7/0.8/ heart; smc {run} --shard 2/2 -o other.json")).succeeds();
        folder.smc("merge 1.json other.json").is_refused(&["has changed"]);
        folder.smc("merge 1.json 2.json").is_refused(&["has changed"]);
        folder.smc(&format!("{run} --shard 1/2 -o 1.json --resume")).is_refused(&["has changed"]);
        assert_eq!(folder.shell("rm heart; smc merge 1.json 2.json --format json").succeeds().stdout, whole);
    }
}

#[cfg(unix)]
#[test]
fn a_killed_run_resumes_only_on_the_same_file_read_in_the_same_way() {
    let (folder, run) = (Folder::new(), "simulate --dataset d.csv -M 100 --trials 400 --per-row --threads 1");
    folder.write("d.csv", sample("wdbc.csv"));
    crate::long_runs::interrupt(
        crate::long_runs::started(&folder, &format!("{run} -o out.json"), 20),
        "KILL",
    );
    folder.smc(&format!("{run} -o out.json --resume --ignore 1")).is_refused(&["--ignore"]);
    folder.write("d.csv", [sample("wdbc.csv"), b"\n".into()].concat());
    folder.smc(&format!("{run} -o out.json --resume")).is_refused(&["has changed"]);
    folder.write("d.csv", sample("wdbc.csv"));
    assert!(
        folder
            .smc(&format!("{run} -o out.json --resume --label 31"))
            .succeeds()
            .stderr
            .contains("resuming after")
    );
    assert_eq!(rows_of(&folder.read("out.json")), folder.smc(&format!("{run} --format json")).rows());
    let hash = folder.shell("sha256sum d.csv || shasum -a 256 d.csv").stdout;
    assert!(folder.read("out.json").contains(&hash[..64]));
}

#[test]
fn pictures_need_no_other_flag_and_recipes_take_a_data_set() {
    let folder = Folder::new();
    folder.write("wdbc.csv", sample("wdbc.csv"));
    for command in [
        "check",
        "theory -M 50,500,1000,2000",
        "theory --per-row -M 100",
        "simulate --trials 5",
        "theory -C 1,10 -M 50,100 --z eps_g",
    ] {
        folder.smc(&format!("{command} --dataset wdbc.csv --plot curve.svg")).succeeds();
        assert!(folder.read("curve.svg").contains("wdbc.csv"), "{command}");
    }
    folder.write("r.toml", "dataset = 'wdbc.csv'\nlabel_column = 31\nM = [50, 600]\n[[panel]]\n[[panel.series]]\nlabel = 'mine'\nC = 10\n");
    let table = folder.shell("smc run r.toml --out . >&2; cat r.csv").succeeds().stdout;
    assert!(table.contains("mine,theory,M,50,eps_g,0.05342") && table.contains("y_high"), "{table}");
    folder.shell("sed -i s/31/32/ r.toml").succeeds();
    folder.smc("run r.toml").is_refused(&["line 2", "label_column"]);
}
