//! Problems large enough for the solver to take its steps in single precision.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::{Dataset, Learner, Loss, Model};
use smc_sim::{GAP_TOLERANCE, Precision, Simulation, Solver, Training};

use crate::common::{for_all_seeds, log_uniform};
use crate::sparse::relative_gap;

fn relative_distance(found: &[f64], expected: &[f64]) -> f64 {
    let square: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (square / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

#[test]
fn a_memory_limit_without_room_for_the_copy_gives_the_same_classifiers() {
    let learners = [0.3, 10.0, 1000.0].map(Learner::Soft);
    for (loss, has_bias) in [Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic]
        .into_iter()
        .flat_map(|loss| [(loss, false), (loss, true)])
    {
        let model =
            Model::builder().rule("sandwich:2".parse().unwrap()).loss(loss).bias(has_bias).build().unwrap();
        let roomy = Simulation::new(&model, 70, 4.0, &learners).unwrap();
        let tight = roomy.clone().memory_limit((1.01 * roomy.memory_per_trial()) as u64).unwrap();
        let pairs = roomy.classifiers(0).unwrap().into_iter().zip(tight.classifiers(0).unwrap());
        let distances: Vec<f64> =
            pairs.map(|(a, b)| relative_distance(&a.unwrap().weights, &b.unwrap().weights)).collect();
        assert!(distances.iter().all(|&distance| distance < 5e-5), "{loss}, bias {has_bias}: {distances:?}");
        assert!(distances.iter().any(|&distance| distance > 0.0), "both took the same way");
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads_at_any_memory_limit() {
    let simulation = Simulation::new(&Model::default(), 70, 3.0, &[Learner::Soft(10.0)]).unwrap();
    for trials_that_fit in [1.2, 1.6, 2.2, 3.1] {
        let limited = simulation
            .clone()
            .memory_limit((trials_that_fit * simulation.memory_per_trial()) as u64)
            .unwrap();
        let [one, two] = [1, 2].map(|threads| limited.clone().threads(threads).run(4).unwrap());
        assert_eq!(one, two, "{trials_that_fit}");
    }
}

/// Alike patterns make the sweeps overshoot, and an offset or odd units would use up single precision's digits.
#[test]
fn correlated_features_in_any_units_give_the_weights_of_a_much_finer_solve() {
    for_all_seeds(60, |rng, _| {
        let shape = (rng.random_range(80..400), rng.random_range(52..90));
        let (unit, shared) = (log_uniform(rng, 1e-3, 1e3), log_uniform(rng, 0.1, 10.0));
        let offset = if rng.random_bool(0.3) { log_uniform(rng, 1.0, 300.0) } else { 0.0 };
        let (mut inputs, mut labels) = (Vec::new(), Vec::new());
        for _ in 0..shape.0 {
            let mut normal = || rng.sample::<f64, _>(StandardNormal);
            let (common, own): (f64, Vec<f64>) =
                (shared * normal(), (0..shape.1).map(|_| normal()).collect());
            labels.push((own[0] - own[1] + 0.5 * normal()).signum());
            inputs.extend(own.iter().map(|x| unit * (x + common + offset)));
        }
        let data = Dataset::new(inputs, shape, &labels).unwrap();
        let loss = [Loss::HINGE, Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic][rng.random_range(0..4)];
        let c = log_uniform(rng, 0.03, 1e3) / (unit * unit * (1.0 + shared * shared) * shape.1 as f64);
        let training = Training::new(loss, Learner::Soft(c)).bias(rng.random_bool(0.3));
        let usual = training.train(&data).unwrap();
        let fine = training.precision(Precision::default().tolerance(1e-12).unwrap()).train(&data).unwrap();
        let distance = relative_distance(&usual.weights, &fine.weights);
        let is_right = usual.gap <= GAP_TOLERANCE && distance < 3e-4;
        (!is_right).then(|| format!("{loss} at C = {c} on {shape:?}: {distance}"))
    });
}

#[test]
fn a_kernels_explicit_steps_end_where_the_implicit_ones_do() {
    let kernel = smc_core::Inputs::Kernel(smc_core::Kernel::new(&[0.7, 0.3]).unwrap());
    for (loss, learner) in [
        (Loss::HINGE, Learner::Msp),
        (Loss::HINGE, Learner::Soft(2.0)),
        (Loss::SQUARED_HINGE, Learner::Soft(30.0)),
    ] {
        let model = Model::builder().inputs(kernel.clone()).loss(loss).build().unwrap();
        let [explicit, implicit] = [Solver::Explicit, Solver::Implicit].map(|solver| {
            let simulation = Simulation::new(&model, 60, 6.0, &[learner]).unwrap().solver(solver).unwrap();
            simulation.classifiers(0).unwrap().remove(0).unwrap().weights
        });
        assert!(relative_distance(&explicit, &implicit) < 5e-5, "{loss} {learner:?}");
    }
}

/// The copy in single precision starts above 4,000 entries.
#[test]
fn the_gap_by_the_plain_formulas_is_the_one_that_is_reported() {
    for_all_seeds(120, |rng, seed| {
        let shape = [(80, 50), (81, 50), (67, 60), (40, 101), (300, 70), (600, 150)][seed as usize % 6];
        let unit = log_uniform(rng, 1e-2, 1e2);
        let inputs: Vec<f64> =
            (0..shape.0 * shape.1).map(|_| unit * rng.sample::<f64, _>(StandardNormal)).collect();
        let noise = if rng.random() { 0.1 } else { 0.0 };
        let label = |x: &[f64]| if (x[0] - x[1] > 0.3 * unit) != rng.random_bool(noise) { 1.0 } else { -1.0 };
        let labels: Vec<f64> = inputs.chunks(shape.1).map(label).collect();
        let data = Dataset::new(inputs, shape, &labels).unwrap();
        let powers = [1.0, 1.0, 1.5, 2.0, 3.0].map(|k| Loss::slack(k).unwrap());
        let loss = [&powers[..], &[Loss::Logistic, Loss::Square]].concat()[rng.random_range(0..7)];
        let (c, has_bias) = (log_uniform(rng, 0.1, 1e4) / (unit * unit * shape.1 as f64), rng.random());
        let classifier = Training::new(loss, Learner::Soft(c)).bias(has_bias).train(&data).unwrap();

        let (gap, duals) = (relative_gap(&data, loss, 0.0, c, &classifier), &classifier.duals);
        let upper = if loss == Loss::HINGE || loss == Loss::Logistic { c } else { f64::INFINITY };
        let is_feasible = loss == Loss::Square || duals.iter().all(|a| (0.0..=upper).contains(a));
        let imbalance: f64 = duals.iter().zip(&labels).map(|(a, label)| a * label).sum();
        let is_balanced = !has_bias || imbalance.abs() <= 1e-12 * duals.iter().map(|a| a.abs()).sum::<f64>();
        let is_right = gap <= GAP_TOLERANCE && (gap - classifier.gap).abs() < 1e-11;
        (!(is_feasible && is_balanced && is_right)).then(|| {
            format!(
                "{loss} at C = {c:e} on {shape:?}: {gap:e} against {:e}, imbalance {imbalance:e}",
                classifier.gap
            )
        })
    });
}
