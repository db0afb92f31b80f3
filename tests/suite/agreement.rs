//! `check` on real runs: it must neither reject a right theory, nor accept a wrong one, nor abstain.

use smc_cli::{Check, Learner, Loss, Model, Observable, Simulation, Theory, Verdict};

use crate::common::{Folder, RULES, assert_close, model, number, rows, smc};

#[test]
fn a_transition_nearby_is_no_disagreement() {
    for seed in 0..3 {
        let found = rows(&format!("check --rule sandwich:2 -k 2 --alpha 3 -C 100,1000 --seed {seed}"));
        assert!(
            found[7]["observable"] == "Q"
                && found[7]["verdict"] == "inconclusive"
                && found[7]["note"].as_str().unwrap().contains("raise N")
        );
    }
}

#[test]
fn the_theory_of_another_c_is_rejected_on_eps_g_alone() {
    let model = model("linear", 1.0);
    let comparisons =
        Check::new(&model, &[Learner::Soft(1.0)], &[2.0]).against(&model, Learner::Soft(2.0)).run().unwrap();
    assert_eq!((comparisons[0].observable, comparisons[0].verdict), (Observable::EpsG, Verdict::Disagree));
}

#[test]
fn nine_in_ten_verdicts_over_the_figures_points_are_agree() {
    let mut verdicts = Vec::new();
    for (rule, k) in RULES.into_iter().flat_map(|rule| [(rule, 1.0), (rule, 2.0)]) {
        let (model, learners) = (model(rule, k), [0.1, 1.0, 10.0].map(Learner::Soft));
        for (alphas, trials) in [(&[0.5, 1.0, 2.0, 4.0][..], 200), (&[9.0, 20.0], 50)] {
            verdicts.extend(
                Check::new(&model, &learners, alphas)
                    .trials(trials)
                    .run()
                    .unwrap()
                    .into_iter()
                    .map(|comparison| comparison.verdict),
            );
        }
    }
    let agreeing = verdicts.iter().filter(|&&verdict| verdict == Verdict::Agree).count();
    println!("{agreeing} of {} agree", verdicts.len());
    assert!(!verdicts.contains(&Verdict::Disagree) && 10 * agreeing >= 9 * verdicts.len());
}

#[test]
fn each_option_agrees_alone_and_in_company() {
    let folder = Folder::new();
    folder.write(
        "spectrum.csv",
        (1..=100).fold("eigenvalue,teacher\n".to_owned(), |text, i| {
            text + &format!("{},1\n", 1.0 / f64::from(i + 10))
        }),
    );
    let cases = [
        "-k 1.5 -C 2",
        "-k 3 -C 2",
        "--loss logistic -C 2",
        "--loss square -C 0,2,inf",
        "--noise 0.1 -C opt",
        "--gap 0.3 -k 2",
        "--rule shifted:0.5 --bias -C 3",
        "--block 0.1,0.9,0.5 --block 0.9,0.1,0.5 -C 10",
        "--spectrum spectrum.csv -k 2 -C opt",
        "--learner msp",
        "--rule sandwich:1.5 --noise 0.05 --bias -k 2 -C opt",
        "--rule shifted:0.8 --gap 0.2 --bias --loss logistic --block 0.5,0.8,0.5 --block 0.5,0.2,0.5 -C 5",
        "--rule wedge:0.3 --noise 0.1 --gap 0.1 -k 3 --block 0.2,0.5,0.5 --block 0.8,0.5,0.5",
    ];
    for flags in cases {
        for row in
            folder.smc(&format!("check {flags} --alpha 3 --trials 100 --format json")).succeeds().rows()
        {
            assert_eq!(row["verdict"], "agree", "{flags}: {row}");
        }
    }
}

#[test]
fn kernels_are_judged_against_their_finite_spectrum() {
    let cases = [
        "--learner msp --scale 2 -N 20 --alpha 0.5",
        "--teacher 1 --learner msp -N 60 --alpha 3",
        "-k 2 -C 3 --gap 0.2 --noise 0.05 -N 60 --alpha 2",
    ];
    for flags in cases {
        let run = Folder::new()
            .smc(&format!("check --kernel 0.5,0.5 {flags} --trials 60 --format json"))
            .succeeds();
        let eps_g = &run.rows()[0];
        assert!(
            eps_g["verdict"] == "agree"
                && eps_g["judged_against"] == "finite-N"
                && run.stderr.contains("approximation"),
            "{flags}: {run:#?}"
        );
        assert_eq!(number(eps_g, "approximation"), number(eps_g, "theory") - number(eps_g, "theory_limit"));
    }
}

#[test]
fn regimes_that_no_simulation_follows_are_inconclusive() {
    for flags in ["--bias -C 0.1 --alpha 2", "--rule sandwich:2 --learner msp --alpha 3,6"] {
        assert!(
            rows(&format!("check {flags} -N 40 --trials 30"))
                .iter()
                .all(|row| row["verdict"] == "inconclusive" && row["note"].is_string())
        );
    }
}

#[test]
fn a_loose_bias_is_no_disagreement() {
    for flags in [
        "--loss logistic --alpha 0.2",
        "--loss square -C 0.02 --alpha 1",
        "-k 2 -C 0.1 --alpha 0.3 --rule shifted:0.1",
    ] {
        let found = rows(&format!("check --bias {flags}"));
        assert!(found.iter().all(|row| row["verdict"] == "inconclusive" && row["note"].as_str().unwrap().contains("bias")), "{flags}");
    }
}

#[test]
fn theory_warns_of_a_loose_bias_where_check_finds_one() {
    let cases = [
        ("--probit 0.15 --bias --loss logistic --alpha 1.5 -C 0.01", true),
        ("--bias --loss logistic --alpha 0.2", true),
        ("--bias --loss square -C 0.02 --alpha 1", true),
        ("--bias -k 2 -C 0.1 --alpha 0.3 --rule shifted:0.1", true),
        ("--bias --loss logistic --alpha 2", false),
        ("--bias --rule shifted:0.5 -C 3 --alpha 3", false),
        ("--loss logistic --alpha 1.5 -C 0.01", false),
    ];
    for (flags, is_loose) in cases {
        let warnings = smc(&format!("theory {flags}")).succeeds().stderr;
        let note = rows(&format!("check {flags} --trials 60"))[0]["note"].to_string();
        let says = |text: &str| text.contains("the bias varies between samples");
        assert_eq!([says(&warnings), says(&note)], [is_loose; 2], "{flags}");
    }
}

#[test]
fn the_variance_of_the_bias_is_that_of_simulations() {
    let model = Model::builder().loss(Loss::Logistic).bias(true).build().unwrap();
    let (theory, learner) = (Theory::new(&model).unwrap(), Learner::Soft(0.5));
    let prediction = theory.predict(learner, 1.0).unwrap();
    let variance =
        theory.bias_variance(&prediction).unwrap() * prediction.get(Observable::Q).unwrap() / 100.0;
    let summary = &Simulation::new(&model, 100, 1.0, &[learner]).unwrap().run(1000).unwrap()[0];
    assert_close(1000.0 * summary.get(Observable::B).unwrap().se.unwrap().powi(2), variance, 0.15);
}

#[test]
fn what_no_trial_could_have_shown_is_no_disagreement() {
    for flags in [
        "--mixture 0.63 --noise 0.15 --bias --block 0.2,0.12,0.19 --block 0.8,0.5,0.5 --alpha 0.4 -C 21",
        "--alpha 0.3 -C 4,6,10,30",
        "--alpha 0.5 -C inf --loss hinge,square",
        "--mixture 8,20 --alpha 1",
    ] {
        rows(&format!("check {flags} --trials 40 --judge train_loss,slack,eps_pos,eps_neg"));
    }
}

#[test]
fn a_loss_that_trials_would_have_shown_is_missed() {
    let model = model("linear", 1.0);
    let check = Check::new(&model, &[Learner::Soft(100.0)], &[0.4]).also_judging(&[Observable::TrainLoss]);
    let loss = check.against(&model, Learner::Soft(1.0)).run().unwrap().pop().unwrap();
    assert!(loss.simulated.unwrap().mean < 1e-9 && loss.verdict != Verdict::Agree, "{loss:?}");
}

#[test]
fn a_drift_that_is_no_line_is_not_extrapolated() {
    let found = rows("check --kernel 0.5,0.5 --scale 2 -N 6 --alpha 2 --learner msp");
    assert!(
        found
            .iter()
            .all(|row| row["extrapolated"].is_null() && row["z"].is_null() && row["mean"].is_number())
    );
}
