//! Both ends of C, where a small relative gap says nothing about the weights.

use rand::RngExt;
use smc_core::{Dataset, Inputs, Kernel, Learner, Loss, Observable};
use smc_sim::{GAP_TOLERANCE, Simulation, Summary, Training};

use crate::common::{Rng, assert_close, for_all_seeds, log_uniform, model, number, rows, smc};

#[test]
fn a_tiny_c_with_a_bias_finds_the_weights() {
    for (c, solver) in [(1e-8, "auto"), (1e-8, "explicit"), (1e-17, "auto"), (1e-30, "auto")] {
        let flags = format!("-C {c:e} --solver {solver}");
        let row = &rows(&format!("simulate --rule shifted:0.5 --bias --alpha 4 --trials 10 {flags}"))[0];
        assert_close(number(row, "Q") / (c * c), 2.93, 2e-3);
        assert_close(number(row, "sv_fraction"), 0.673, 1e-3);
    }
}

#[test]
fn a_huge_c_on_a_kernel_with_repeated_inputs_finds_the_weights() {
    for c in ["1e12", "1e30", "inf"] {
        let flags = "--kernel 1,1,1,1,1,1,1 -N 8 --alpha 15 --noise 0.1 --trials 3";
        assert_close(number(&rows(&format!("simulate {flags} -C {c}"))[0], "eps_g"), 0.287, 2e-3);
    }
}

#[test]
fn a_failed_trial_counts_in_the_worst_gap() {
    let run = smc(
        "simulate --kernel 1,1,1,1 --loss logistic --noise 0.3 -N 6 --alpha 5 -C 1e30 --trials 2 --format json",
    );
    let row = &run.rows()[0];
    assert!(run.code == 3 && row["status"] == "not-converged" && number(row, "max_gap") > 0.0, "{run:#?}");
}

/// One training set of a random model, and a function that trains on it from a cold start.
fn random_set(rng: &mut Rng, seed: u64) -> (String, Loss, impl Fn(f64) -> Summary + use<>) {
    let powers = [1.0, 1.0, 1.0, 1.5, 2.0, 2.0, 3.0].map(|k| Loss::slack(k).unwrap());
    let loss = [&powers[..], &[Loss::Logistic, Loss::Square]].concat()[rng.random_range(0..9)];
    let rule = ["linear", "shifted:0.5", "sandwich:2", "wedge:0.3"][rng.random_range(0..4)];
    let (mut builder, mut dimension) =
        (model(rule, 1.0).to_builder().bias(rng.random()), rng.random_range(4..40));
    let mut alpha = log_uniform(rng, 0.3, 10.0);
    if rng.random_bool(0.2) {
        let kernel = Kernel::new(&vec![1.0; rng.random_range(1..5)]).unwrap();
        builder = model("linear", 1.0).to_builder().inputs(Inputs::Kernel(kernel));
        (dimension, alpha) = (rng.random_range(5..9), rng.random_range(2.0..15.0));
    }
    let model = builder.loss(loss).noise(0.1 * f64::from(rng.random_bool(0.5))).build().unwrap();
    let (kernel, bias) = (model.kernel().map(|kernel| kernel.coefficients().len()), model.has_bias());
    let name = format!("{loss} {rule} kernel {kernel:?} bias {bias} N {dimension} alpha {alpha:.2}");
    let train = move |c: f64| {
        let simulation = Simulation::new(&model, dimension, alpha, &[Learner::Soft(c)]).unwrap();
        simulation.seed(seed).run(1).unwrap().remove(0)
    };
    (name, loss, train)
}

/// How two classifiers differ, with the weights of each measured in its own unit.
fn difference(both: [(Summary, f64); 2]) -> Option<String> {
    if let Some(failure) = both.iter().find_map(|(summary, _)| summary.failure.clone()) {
        return Some(failure);
    }
    let [first, second] = both.map(|(summary, unit)| {
        let value = |observable| summary.get(observable).map_or(0.0, |estimate| estimate.mean);
        [value(Observable::Q).sqrt() / unit, value(Observable::R), value(Observable::EpsG)]
    });
    let is_close = first.iter().zip(second).all(|(a, b)| (a - b).abs() <= 5e-3 * b.abs().max(1.0));
    (!is_close).then(|| format!("{first:?} against {second:?}"))
}

#[test]
fn the_weights_over_c_stop_moving_as_c_falls() {
    for_all_seeds(500, |rng, seed| {
        let ((name, _, train), c) = (random_set(rng, seed), log_uniform(rng, 1e-30, 1e-8));
        Some(format!("{name} at {c:e}: {}", difference([(train(c), c), (train(1e-8), 1e-8)])?))
    });
}

#[test]
fn the_weights_stop_moving_as_c_grows() {
    for_all_seeds(500, |rng, seed| {
        let ((name, loss, train), c) = (random_set(rng, seed), log_uniform(rng, 1e12, 1e30));
        let (limit, finite) = (train(f64::INFINITY), train(c));
        // The logistic weights grow as ln C wherever some patterns can be separated from the rest.
        if loss == Loss::Logistic && (limit.not_separable == Some(0) || name.contains("Some")) {
            return finite.failure.filter(|_| limit.not_separable == Some(0));
        }
        Some(format!("{name} at {c:e}: {}", difference([(finite, 1.0), (limit, 1.0)])?))
    });
}

#[test]
fn a_power_just_above_one_beside_a_rare_class_converges() {
    let run = smc(
        "simulate -k 1.05,1.1,1.3 --rule sandwich:0.02 --rule sandwich:0.3 --bias -N 5,40 --alpha 40 --trials 10 --format json",
    );
    let rows = run.succeeds().rows();
    assert!(
        rows.len() == 12 && rows.iter().all(|row| row["b"].as_f64().is_some_and(|b| (b + 1.0).abs() < 0.05))
    );
}

#[test]
fn a_constant_classifier_has_a_measured_gap_at_any_c() {
    // The classes' means are equal but for rounding: 0.1 + 0.2 is not 0.3 in doubles.
    let data = Dataset::new(vec![0.1, 0.2, 0.3, 0.0], (4, 1), &[1.0, 1.0, -1.0, -1.0]).unwrap();
    for loss in [Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic, Loss::Square] {
        for (c, has_bias) in [1.0, 1e20, 1e30].into_iter().flat_map(|c| [(c, false), (c, true)]) {
            let classifier = Training::new(loss, Learner::Soft(c)).bias(has_bias).train(&data).unwrap();
            let is_measured = 0.0 < classifier.gap && classifier.gap <= GAP_TOLERANCE;
            assert!(classifier.weights == [0.0] && is_measured, "{loss} at {c:e}: {classifier:?}");
        }
    }
}

#[test]
fn unix_times_without_a_bias_give_the_minimum_of_the_loss() {
    let labels: Vec<f64> = (0..400).map(|i| if i < 200 { -1.0 } else { 1.0 }).collect();
    for (k, step) in [1.1, 1.5, 2.0, 3.0].into_iter().flat_map(|k| [(k, 1.0), (k, 86400.0)]) {
        let times: Vec<f64> = (0..400).map(|i| 1.7e9 + step * f64::from(i)).collect();
        let training = Training::new(Loss::slack(k).unwrap(), Learner::Soft(100.0));
        let weight = training.fit(&times, &labels).unwrap().weights[0];
        // Beside such inputs the penalty is nothing, so the loss's slope changes its sign at w.
        let slope = |w: f64| -> f64 {
            times.iter().zip(&labels).map(|(x, label)| -label * x * (1.0 - label * x * w).powf(k - 1.0)).sum()
        };
        assert!(
            slope(0.9999 * weight) < 0.0 && slope(1.0001 * weight) > 0.0,
            "k = {k}, step {step}: {weight:e}"
        );
    }
}

#[test]
fn an_offset_changes_nothing_in_a_data_sets_rbf_kernel() {
    let labels = [-1.0, -1.0, 1.0, 1.0, -1.0, -1.0, 1.0, 1.0];
    let [near, far] = [0.0, 1.7e9].map(|offset| {
        let data = Dataset::new((0..8).map(|i| offset + f64::from(i)).collect(), (8, 1), &labels).unwrap();
        data.rbf_features(0.2, &Default::default()).unwrap()
    });
    assert_eq!(near, far);
}
