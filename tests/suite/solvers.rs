//! The dual solvers against each other, against Clarabel, and in their hard corners.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettingsBuilder, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use smc_core::{Dataset, Error, Learner, Loss, Model, Objective, Observable};
use smc_sim::{Classifier, GAP_TOLERANCE, Outcome, Resampling, Simulation, Solver, Training};

use crate::common::{RULES, assert_close, for_all_seeds, log_uniform, model, number, rows};

const DIMENSION: usize = 6;
const BOTH: [Solver; 2] = [Solver::Explicit, Solver::Implicit];

/// Inputs and labels, of which about `noise` are flipped.
fn sample(seed: u64, count: usize, noise: f64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let inputs: Vec<f64> = (0..count * DIMENSION).map(|_| rng.sample(StandardNormal)).collect();
    let labels = inputs
        .chunks(DIMENSION)
        .map(|x| (x[0] + x[1]).signum() * if rng.random_bool(noise) { -1.0 } else { 1.0 })
        .collect();
    (inputs, labels)
}

/// The primal in (w, b, slacks), by an interior-point method. `None` if it is infeasible.
fn clarabel(inputs: &[f64], labels: &[f64], k: f64, c: f64, has_bias: bool) -> Option<Vec<f64>> {
    let (count, size) = (labels.len(), DIMENSION + 1 + labels.len());
    let is_slack = |j: usize| j > DIMENSION;
    let curvature = |j: usize| {
        if is_slack(j) && k == 2.0 && c.is_finite() {
            2.0 * c
        } else {
            f64::from(j != DIMENSION || !has_bias)
        }
    };
    let quadratic: Vec<Vec<f64>> = (0..size)
        .map(|i| {
            (0..size)
                .map(|j| {
                    f64::from(i == j) * curvature(j) * f64::from(!(is_slack(j) && k == 1.0 && c.is_finite()))
                })
                .collect()
        })
        .collect();
    let linear: Vec<f64> =
        (0..size).map(|j| if is_slack(j) && k == 1.0 && c.is_finite() { c } else { 0.0 }).collect();
    let mut constraints = vec![vec![0.0; size]; 2 * count];
    for (i, (x, label)) in inputs.chunks(DIMENSION).zip(labels).enumerate() {
        (0..DIMENSION).for_each(|j| constraints[i][j] = -label * x[j]);
        constraints[i][DIMENSION] = -label * f64::from(has_bias);
        constraints[i][DIMENSION + 1 + i] = -f64::from(c.is_finite());
        constraints[count + i][DIMENSION + 1 + i] = -1.0;
    }
    let bounds = [vec![-1.0; count], vec![0.0; count]].concat();
    let settings = DefaultSettingsBuilder::default()
        .verbose(false)
        .tol_gap_abs(1e-11)
        .tol_gap_rel(1e-11)
        .build()
        .unwrap();
    let (quadratic, constraints) = (CscMatrix::from(&quadratic), CscMatrix::from(&constraints));
    let mut solver = DefaultSolver::new(
        &quadratic,
        &linear,
        &constraints,
        &bounds,
        &[NonnegativeConeT(2 * count)],
        settings,
    )
    .unwrap();
    solver.solve();
    assert!(matches!(solver.solution.status, SolverStatus::Solved | SolverStatus::PrimalInfeasible));
    (solver.solution.status == SolverStatus::Solved).then(|| solver.solution.x[..DIMENSION].to_vec())
}

#[track_caller]
fn assert_same_weights(found: &[f64], expected: &[f64]) {
    let square = |values: &mut dyn Iterator<Item = f64>| values.map(|value| value * value).sum::<f64>();
    let distance = square(&mut found.iter().zip(expected).map(|(a, b)| a - b));
    assert!(
        distance <= 1e-6 * square(&mut expected.iter().copied()) + 1e-12,
        "{found:?} against {expected:?}"
    );
}

#[test]
fn both_solvers_agree_with_clarabel() {
    let mut infeasible = 0;
    for seed in 0..12 {
        let (inputs, labels) = sample(seed, [5, 14, 40][seed as usize % 3], 0.1 * (seed % 2) as f64);
        for (k, c) in [(1.0, 0.1), (1.0, 3.0), (1.0, 100.0), (2.0, 0.1), (2.0, 30.0), (1.0, f64::INFINITY)] {
            for (has_bias, solver) in
                [false, true].into_iter().flat_map(|has_bias| BOTH.map(|solver| (has_bias, solver)))
            {
                let learner = if c.is_finite() { Learner::Soft(c) } else { Learner::Msp };
                let ours = Training::new(Loss::slack(k).unwrap(), learner)
                    .bias(has_bias)
                    .solver(solver)
                    .fit(&inputs, &labels);
                match clarabel(&inputs, &labels, k, c, has_bias) {
                    Some(weights) => assert_same_weights(&ours.unwrap().weights, &weights),
                    None => {
                        assert_eq!(ours, Err(Error::NotSeparable), "{seed} {has_bias} {solver}");
                        infeasible += 1;
                    }
                }
            }
        }
    }
    assert!(infeasible > 0);
}

#[test]
fn every_loss_ends_where_its_gradient_vanishes() {
    let (inputs, labels) = sample(1, 60, 0.1);
    let powers = [1.3, 1.5, 2.0, 2.5, 3.0, 8.0].map(|k| Loss::slack(k).unwrap());
    for loss in powers.into_iter().chain([Loss::Logistic, Loss::Square]) {
        for (c, has_bias) in [(0.05, false), (0.05, true), (20.0, false), (20.0, true)] {
            let Classifier { weights, bias, .. } =
                Training::new(loss, Learner::Soft(c)).bias(has_bias).fit(&inputs, &labels).unwrap();
            let cost = |w: &[f64], b: f64| {
                let field = |x: &[f64]| x.iter().zip(w).map(|(x, w)| x * w).sum::<f64>() + b;
                let losses =
                    inputs.chunks(DIMENSION).zip(&labels).map(|(x, label)| loss.value(label * field(x)));
                0.5 * w.iter().map(|w| w * w).sum::<f64>() + c * losses.sum::<f64>()
            };
            for (j, step) in (0..DIMENSION + usize::from(has_bias)).flat_map(|j| [(j, 1e-3), (j, -1e-3)]) {
                let mut moved = [&weights[..], &[bias]].concat();
                moved[j] += step;
                assert!(
                    cost(&moved[..DIMENSION], moved[DIMENSION]) > cost(&weights, bias),
                    "{loss}, C = {c}, bias {has_bias}"
                );
            }
        }
    }
}

#[test]
fn doubling_every_row_and_halving_c_changes_nothing() {
    let (inputs, labels) = sample(2, 30, 0.1);
    for (loss, solver) in
        [Loss::HINGE, Loss::SQUARED_HINGE].into_iter().flat_map(|loss| BOTH.map(|solver| (loss, solver)))
    {
        let fit = |c: f64, copies| {
            Training::new(loss, Learner::Soft(c))
                .solver(solver)
                .fit(&inputs.repeat(copies), &labels.repeat(copies))
                .unwrap()
        };
        assert_same_weights(&fit(2.0, 2).weights, &fit(4.0, 1).weights);
    }
}

#[test]
fn equal_points_with_opposite_labels_are_not_separable() {
    for (solver, has_bias) in BOTH.into_iter().flat_map(|solver| [(solver, false), (solver, true)]) {
        let training = Training::new(Loss::HINGE, Learner::Msp).solver(solver).bias(has_bias);
        assert_eq!(training.fit(&[0.3, -1.0, 0.3, -1.0], &[1.0, -1.0]), Err(Error::NotSeparable));
        assert_eq!(
            training.fit(&[0.3, -1.0, 2.0, 1.0, 0.3, -1.0], &[1.0, 1.0, -1.0]),
            Err(Error::NotSeparable)
        );
    }
}

#[test]
fn the_bias_is_not_regularised() {
    for solver in BOTH {
        let classifier = Training::new(Loss::HINGE, Learner::Soft(1.0))
            .bias(true)
            .solver(solver)
            .fit(&[99.0, 101.0], &[-1.0, 1.0])
            .unwrap();
        assert!(
            (classifier.weights[0] - 1.0).abs() < 1e-7 && (classifier.bias + 100.0).abs() < 1e-5,
            "{classifier:?}"
        );
    }
}

#[test]
fn infinite_c_gives_a_set_that_is_not_separable_its_limit() {
    let (inputs, labels) = sample(3, 80, 0.15);
    for k in [1.0, 2.0] {
        let limit = Training::new(Loss::slack(k).unwrap(), Learner::Soft(f64::INFINITY))
            .fit(&inputs, &labels)
            .unwrap();
        assert_same_weights(&limit.weights, &clarabel(&inputs, &labels, k, 1e5, false).unwrap());
    }
}

#[test]
fn every_solve_on_the_benchmarks_grid_is_certified() {
    let learners = [0.1, 1.0, 10.0, 100.0, 1000.0].map(Learner::Soft);
    for (rule, k) in RULES.into_iter().flat_map(|rule| [(rule, 1.0), (rule, 2.0)]) {
        for (alpha, solver) in
            [1.0, 4.0, 20.0].into_iter().flat_map(|alpha| BOTH.map(|solver| (alpha, solver)))
        {
            // Each C cold, and then all of them with warm starts.
            for learners in learners.chunks(1).chain([&learners[..]]) {
                let simulation =
                    Simulation::new(&model(rule, k), 100, alpha, learners).unwrap().solver(solver).unwrap();
                for summary in simulation.run(2).unwrap() {
                    assert!(
                        summary.failure.is_none() && summary.max_gap <= GAP_TOLERANCE,
                        "{rule} {k} {alpha} {solver}: {summary:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn random_problems_are_certified() {
    let losses = [Loss::HINGE, Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic, Loss::Square];
    for_all_seeds(500, |rng, seed| {
        let power = Loss::slack(1.0 + 10f64.powf(rng.random_range(-2.0..1.0))).unwrap();
        let loss = losses.get(rng.random_range(0..7)).copied().unwrap_or(power);
        let builder =
            model(RULES[rng.random_range(0..5)], 1.0).to_builder().loss(loss).bias(rng.random_bool(0.4));
        let model = builder
            .noise(0.1 * f64::from(rng.random_bool(0.3)))
            .gap(0.4 * f64::from(rng.random_bool(0.2)))
            .build()
            .unwrap();
        let learner = [Learner::Msp, Learner::Soft(f64::INFINITY)].get(rng.random_range(0..8)).copied();
        let learner = learner.unwrap_or(Learner::Soft(10f64.powf(rng.random_range(-6.0..8.0))));
        let (dimension, alpha) = (rng.random_range(4..60), 10f64.powf(rng.random_range(-0.6..1.3)));
        let summary = Simulation::new(&model, dimension, alpha, &[learner])
            .unwrap()
            .seed(seed)
            .run(2)
            .unwrap()
            .remove(0);
        let bias = model.has_bias();
        Some(format!("{loss} {learner:?} N {dimension} alpha {alpha:.2} bias {bias}: {}", summary.failure?))
    });
}

#[test]
fn the_hinge_with_a_bias_copes_with_a_rare_class() {
    for_all_seeds(600, |rng, seed| {
        let rule = match rng.random_bool(0.6) {
            true => format!("shifted:{}", rng.random_range(-3.0..3.0)),
            false => format!("sandwich:{}", log_uniform(rng, 0.01, 2.0)),
        };
        let noise = 0.02 * f64::from(rng.random_bool(0.3));
        let model = model(&rule, 1.0).to_builder().bias(true).noise(noise).build().unwrap();
        let learners = [log_uniform(rng, 1e-4, 1.0), log_uniform(rng, 1.0, 1e4)].map(Learner::Soft);
        let (dimension, alpha) = (rng.random_range(5..100), log_uniform(rng, 0.3, 12.0));
        let summaries =
            Simulation::new(&model, dimension, alpha, &learners).unwrap().seed(seed).run(2).unwrap();
        let failure = summaries.into_iter().find_map(|summary| summary.failure)?;
        Some(format!("{rule} {learners:?} N {dimension} alpha {alpha}: {failure}"))
    });
    let row = &rows("simulate --rule shifted:1.5 --bias --alpha 1")[0];
    assert_close(number(row, "eps_g"), 0.066786, 1e-5);
}

#[test]
fn an_exponent_that_was_changed_from_outside_is_refused() {
    let mut loss = Loss::HINGE;
    if let Loss::Slack { k, .. } = &mut loss {
        *k = 0.5;
    }
    assert!(matches!(Model::builder().loss(loss).build(), Err(Error::Invalid { name: "k", .. })));
    let fit = Training::new(loss, Learner::Soft(1.0)).fit(&[1.0, -1.0], &[1.0, -1.0]);
    assert!(matches!(fit, Err(Error::Invalid { name: "k", .. })));
}

#[test]
fn a_field_of_exactly_zero_is_half_an_error() {
    // Without a bias, the field of the first ten rows is 0 whatever the weights.
    let labels: Vec<f64> = (0..40).map(|i| if i < 10 || i % 2 == 0 { 1.0 } else { -1.0 }).collect();
    let inputs = labels.iter().zip(0..).map(|(&label, i)| if i < 10 { 0.0 } else { label }).collect();
    let data = Dataset::new(inputs, (40, 1), &labels).unwrap();
    let resampling = Resampling::new(&data, Loss::HINGE).bias(false).listing_errors(true);
    let check = |trial, outcomes: Vec<Outcome>| {
        let subset = Resampling::subset(0, 40, 20, trial);
        let undecided: Vec<u32> = (0..10).filter(|&i| !subset.contains(&(i as usize))).collect();
        let (held_out, count) = (outcomes[0].held_out.as_ref().unwrap(), undecided.len() as f64);
        assert_eq!((&held_out.undecided, held_out.misclassified.len()), (&undecided, 0));
        assert_eq!(outcomes[0].observables.get(Observable::EpsG), Some(0.5 * count / 20.0));
        assert_eq!(outcomes[0].observables.get(Observable::EpsT), Some(0.5 * (10.0 - count) / 20.0));
        Ok::<(), Error>(())
    };
    resampling.run_each(20, &[Learner::Soft(1.0)], &[0, 1, 2], check).unwrap();
}

#[test]
fn a_models_objective_trains_its_trials_classifier() {
    let model = Model::builder().loss(Loss::Logistic).bias(true).weight(3.0).l1(0.5).build().unwrap();
    let simulation = Simulation::new(&model, 20, 3.0, &[Learner::Soft(2.0)]).unwrap();
    let expected = simulation.classifiers(0).unwrap().remove(0).unwrap();
    let data = simulation.training_set(0).unwrap().data;
    let found = Training::of(model.objective(), Learner::Soft(2.0)).train(&data).unwrap();
    assert!(found.weights.iter().zip(&expected.weights).all(|(a, b)| (a - b).abs() < 1e-3));
    assert!((found.bias - expected.bias).abs() < 1e-3, "{} against {}", found.bias, expected.bias);
    let unweighted = Training::of(Objective { weight: 1.0, ..model.objective() }, Learner::Soft(2.0));
    assert!(found.bias > unweighted.train(&data).unwrap().bias, "the weight favours the class +1");
}
