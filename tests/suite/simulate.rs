//! `smc simulate` and the simulated side of `smc stabilities`.

use smc_core::Learner;
use smc_replica::Theory;

use crate::common::{assert_close, model, number, rows, smc};

#[test]
fn the_thread_count_changes_nothing() {
    for command in [
        "simulate --rule wedge:0.3 -C 1,inf --alpha 1,6",
        "simulate --kernel 0.5,0.5 --alpha 3",
        "stabilities",
        "check --alpha 1",
    ] {
        let output = |threads| {
            smc(&format!("{command} -N 30 --trials 12 --threads {threads} --format json")).succeeds().stdout
        };
        assert_eq!(output(1), output(3), "{command}");
    }
}

#[test]
fn a_seed_gives_the_same_sets_whatever_else_is_in_the_grid() {
    let alone = &rows("simulate -C 5 --alpha 2 -N 40 --trials 10 --seed 9")[0];
    let among = &rows("simulate -C 0.1,5 --alpha 1,2 -N 20,40 --trials 10 --seed 9")[7];
    let other_seed = &rows("simulate -C 5 --alpha 2 -N 40 --trials 10 --seed 10")[0];
    assert!(
        (number(alone, "eps_g") - number(among, "eps_g")).abs() < 1e-6 && alone["eps_t"] == among["eps_t"]
    );
    assert!((number(alone, "eps_g") - number(other_seed, "eps_g")).abs() > 1e-4);
}

#[test]
fn alpha_is_reported_after_rounding() {
    let row = &rows("simulate --alpha 1.26 -N 10 --trials 1")[0];
    assert!(row["M"] == 13 && row["alpha"] == 1.3 && row["eps_g_se"].is_null());
}

#[test]
fn the_hard_margin_counts_the_sets_that_infinite_c_still_solves() {
    let flags = "--rule sandwich:2 --alpha 1,3.2,10 -N 40 --trials 30";
    let (hard, limit) =
        (rows(&format!("simulate --learner msp {flags}")), rows(&format!("simulate -C inf {flags}")));
    assert!(hard[0]["not_separable"] == 0 && (3.0..27.0).contains(&number(&hard[1], "not_separable")));
    assert!(hard[2]["status"] == "not-separable" && hard[2]["eps_g"].is_null());
    assert!(
        hard.iter()
            .zip(&limit)
            .all(|(hard, limit)| hard["not_separable"] == limit["not_separable"] && limit["status"] == "ok")
    );
    assert!(hard[0]["eps_g"] == limit[0]["eps_g"] && number(&limit[2], "eps_t") > 0.02);
}

#[test]
fn the_odd_regimes_of_a_bias_are_named_here_too() {
    for (flags, status) in [
        ("--rule sandwich:0.7 --alpha 30", "constant"),
        ("-C 0.1 --alpha 2", "bias-undetermined"),
        ("--alpha 2", "ok"),
    ] {
        for command in ["simulate", "check"] {
            assert_eq!(
                rows(&format!("{command} --bias {flags} -N 40 --trials 10"))[0]["status"],
                status,
                "{command} {flags}"
            );
        }
    }
}

#[test]
fn a_kernel_finds_repeated_inputs_with_opposite_labels() {
    let counts = ["explicit", "implicit"].map(|solver| {
        let flags = "--kernel 1,1,1,1 --noise 0.3 --learner msp -N 6 --alpha 3 --trials 20";
        number(&rows(&format!("simulate {flags} --solver {solver}"))[0], "not_separable")
    });
    assert!(counts[0] == counts[1] && (3.0..19.0).contains(&counts[0]), "{counts:?}");
}

#[test]
fn choosing_c_costs_a_little_against_the_optimum() {
    let found = rows("simulate -k 2 --noise 0.1 -C cv:5,loo,opt,1000 --alpha 2 -N 50 --trials 40");
    for chosen in &found[..2] {
        assert!(
            (0.0..0.03).contains(&number(chosen, "eps_g_lost")) && (0.03..3.0).contains(&number(chosen, "C")),
            "{chosen}"
        );
        assert!(
            (number(chosen, "eps_g") - number(&found[2], "eps_g") - number(chosen, "eps_g_lost")).abs()
                < 1e-6
        );
        assert!(
            number(chosen, "eps_g_lost") < 0.5 * number(&found[3], "eps_g_lost")
                && chosen["C_opt"] == found[2]["C"]
        );
    }
    for flags in [
        "--bias --rule shifted:0.5",
        "--kernel 0.5,0.5",
        "--loss logistic --block 0.5,0.9,0.5 --block 0.5,0.1,0.5",
    ] {
        assert!(
            rows(&format!("simulate {flags} -C cv:3,loo --alpha 2 -N 20 --trials 3"))
                .iter()
                .all(|row| number(row, "max_gap") <= 1e-8)
        );
    }
}

#[test]
fn the_histogram_of_stabilities_follows_the_theory() {
    for k in [1, 2] {
        let found = rows(&format!(
            "stabilities --rule sandwich:2 -k {k} -C 2 --alpha 4 --gamma -2:2:21 -N 200 --trials 50"
        ));
        // The theory's weight in each bin, without the atom, which the histogram counts apart.
        let theory = Theory::new(&model("sandwich:2", f64::from(k))).unwrap();
        let law = theory.predict(Learner::Soft(2.0), 4.0).unwrap().stabilities.unwrap();
        let smooth = |gamma: f64| {
            law.cdf(gamma) - law.atom().filter(|atom| atom.0 <= gamma).map_or(0.0, |atom| atom.1)
        };
        for row in &found {
            let gamma = number(row, "gamma");
            assert!(
                (number(row, "sim_density") - (smooth(gamma + 0.1) - smooth(gamma - 0.1)) / 0.2).abs() < 0.03,
                "{row}"
            );
            // Each set has its own margin, so within their spread the atom is partly on either side.
            let slack = law.atom().filter(|atom| (atom.0 - gamma).abs() < 0.1).map_or(0.0, |atom| atom.1);
            assert!((number(row, "sim_cdf") - number(row, "cdf")).abs() < 0.01 + slack, "{row}");
        }
        assert!(
            k == 2 || (number(&found[0], "sim_atom_weight") - number(&found[0], "atom_weight")).abs() < 0.01
        );
    }
}

#[test]
fn a_mean_over_the_trials_that_are_not_constant_says_so() {
    let flags = "--rule sandwich:0.7 --bias --alpha 9 -N 40 --trials 60 --format json";
    let runs =
        ["implicit", "explicit"].map(|solver| smc(&format!("simulate {flags} --solver {solver}")).succeeds());
    assert!(runs.iter().all(|run| run.rows()[0]["constant"] == 55 && run.stderr.contains("55 of 60")));
    assert_close(number(&runs[0].rows()[0], "sv_fraction"), number(&runs[1].rows()[0], "sv_fraction"), 2e-3);
    let trials = smc(&format!("simulate {flags} --per-trial")).succeeds().rows();
    assert!(
        trials.iter().all(|row| ["R", "sv_fraction"].map(|column| row[column].is_null())
            == [row["status"] == "constant"; 2])
    );
}

#[test]
fn the_rows_of_the_trials_average_to_the_row_of_means() {
    let command = "simulate --noise 0,0.1 -C 1,loo --alpha 1,2 -N 20 --trials 5";
    let (means, trials) = (rows(command), rows(&format!("{command} --per-trial")));
    assert_eq!(trials.len(), 5 * means.len());
    for (mean, trials) in means.iter().zip(trials.chunks(5)) {
        assert!(trials.iter().enumerate().all(|(i, row)| row["trial"] == i && row["noise"] == mean["noise"]));
        assert_close(
            trials.iter().map(|row| number(row, "eps_g")).sum::<f64>() / 5.0,
            number(mean, "eps_g"),
            1e-14,
        );
        assert_eq!(
            trials.iter().map(|row| number(row, "max_gap")).fold(0.0, f64::max),
            number(mean, "max_gap")
        );
    }
}
