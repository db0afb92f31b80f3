//! Trials under attack, against their objective and its dual as they are written in the manual.

use smc_core::Observable::{Cost, EpsAdv, EpsG, EpsT, Q, R, TrainLoss};
use smc_core::{AttackNorm, Block, Inputs, Learner, Loss, Model, ModelBuilder, Spectrum};
use smc_sim::{Classifier, Simulation, Solver, TrainingSet};

const NORMS: [AttackNorm; 2] = [AttackNorm::Two, AttackNorm::Infinity];

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Their sizes add up to 1.5, so that the number of features is not N.
fn blocks() -> Inputs {
    let blocks = [Block::new(0.25, 0.9, 0.5).unwrap(), Block::new(1.25, 0.1, 0.5).unwrap()];
    Inputs::Anisotropic(Spectrum::from_blocks(&blocks).unwrap())
}

fn simulation(model: &Model, dimension: usize, alpha: f64, learner: Learner) -> Simulation {
    Simulation::new(model, dimension, alpha, &[learner]).unwrap().threads(1)
}

fn first_trial(simulation: &Simulation) -> (TrainingSet, Classifier) {
    (simulation.training_set(0).unwrap(), simulation.classifiers(0).unwrap().remove(0).unwrap())
}

/// The primal and the dual objective.
fn objectives(model: &Model, dimension: usize, set: &TrainingSet, found: &Classifier) -> [f64; 2] {
    let (w, a, c, l1, n) = (&found.weights, &found.duals, found.c.unwrap(), model.l1(), dimension as f64);
    let (is_two, length) = (model.attack_norm() == AttackNorm::Two, w.iter().map(|w| w.abs()).sum::<f64>());
    let (radius, norm) =
        if is_two { (model.attack() / n.sqrt(), dot(w, w).sqrt()) } else { (model.attack() / n, length) };
    let (mut primal, mut dual, mut v) = (l1 * length + 0.5 * (1.0 - l1) * dot(w, w), 0.0, vec![0.0; w.len()]);
    for (i, (&label, &a)) in set.data.labels().iter().zip(a).enumerate() {
        let (x, most) = (set.data.pattern(i), c * model.class_weight(label));
        primal += most * model.loss().value(label * (dot(w, x) + found.bias) - radius * norm);
        assert!(a >= 0.0 && a <= (1.0 + 1e-12) * most * model.loss().properties().dual_range.1);
        dual += most * model.loss().ask(|loss| loss.dual_term(a / most));
        v.iter_mut().zip(x).for_each(|(v, x)| *v += a * label * x);
    }
    let total: f64 = a.iter().sum();
    assert!(!model.has_bias() || dot(a, set.data.labels()).abs() <= 1e-12 * total);
    let sizes = if is_two { vec![dot(&v, &v).sqrt()] } else { v };
    let excess: f64 = sizes.iter().map(|v| (v.abs() - l1 - radius * total).max(0.0).powi(2)).sum();
    assert!(l1 < 1.0 || excess.sqrt() <= 1e-13 * total);
    [primal, dual - if l1 < 1.0 { 0.5 * excess / (1.0 - l1) } else { 0.0 }]
}

#[test]
fn every_loss_closes_the_gap_that_is_recomputed_from_the_data() {
    let unequal = || Model::builder().rule("shifted:0.5".parse().unwrap()).bias(true).weight(2.0).noise(0.05);
    let inf = |builder: ModelBuilder| builder.attack_norm(AttackNorm::Infinity);
    let models = [
        Model::builder(),
        unequal().inputs(blocks()),
        inf(unequal()),
        inf(Model::builder().l1(0.5)),
        inf(unequal().l1(1.0)),
    ];
    let losses = [
        "hinge",
        "slack:1.5",
        "squared-hinge",
        "logistic",
        "exponential",
        "softplus(4*(1-h))/4",
        "max(0,1-h,1-2*h)",
    ];
    let (mut constant, mut with_zeros) = (0, 0);
    for (loss, builder) in losses.iter().flat_map(|loss| models.iter().map(move |builder| (loss, builder))) {
        for (attack, c, alpha) in
            [(0.2, 3.0, 3.0), (0.05, 1e4, 0.8), (0.5, 1e3, 8.0), (0.3, 1e-3, 2.0), (4.0, 1.0, 2.0)]
        {
            let model = builder.clone().loss(loss.parse().unwrap()).attack(attack).build().unwrap();
            let simulation = simulation(&model, 12, alpha, Learner::Soft(c));
            let (set, found) = first_trial(&simulation);
            let [primal, dual] = objectives(&model, 12, &set, &found);
            assert!((primal - dual).abs() <= 1.1e-8 * primal, "{model:?} at C = {c}: {primal} {dual}");

            let summary = simulation.run(1).unwrap().remove(0);
            assert!((12.0 * summary.get(Cost).unwrap().mean - primal).abs() <= 1e-10 * primal, "{model:?}");
            let zeros = found.weights.iter().filter(|&&w| w == 0.0).count();
            assert_eq!(summary.constant == 1, zeros == found.weights.len());
            assert!(attack < 4.0 || summary.constant == 1, "{model:?}");
            constant += summary.constant;
            with_zeros += usize::from(zeros > 0 && summary.constant == 0 && model.l1() == 0.0);
        }
    }
    assert!(constant < 80 && with_zeros > 10, "{constant} {with_zeros}");
}

#[test]
fn the_lasso_is_certified_on_flat_faces_and_at_a_huge_c() {
    let lasso = |loss| Model::builder().loss(loss).l1(1.0).attack_norm(AttackNorm::Infinity);
    // With fewer patterns than weights, these sets lead to faces that are flat in some direction.
    let flat = [17, 75, 93].map(|seed| (lasso(Loss::HINGE).attack(1.2), 0.5, 1e3, seed));
    // Here θ is below the last digits of εΣa.
    let huge = [Loss::HINGE, Loss::Logistic].map(|loss| (lasso(loss).attack(0.6).noise(0.1), 8.0, 1e11, 0));
    for (builder, alpha, c, seed) in flat.into_iter().chain(huge) {
        let model = builder.build().unwrap();
        let (set, found) = first_trial(&simulation(&model, 30, alpha, Learner::Soft(c)).seed(seed));
        let [primal, dual] = objectives(&model, 30, &set, &found);
        assert!((primal - dual).abs() <= 1.1e-8 * primal, "{model:?} at C = {c}: {primal} {dual}");
    }
}

/// Without a bias, every dual variable is the same at w = 0. So w vanishes once the mean row lies within the attack's reach.
#[test]
fn the_weights_vanish_exactly_at_the_threshold() {
    for (norm, loss) in NORMS.into_iter().flat_map(|norm| [(norm, Loss::HINGE), (norm, Loss::Logistic)]) {
        let at = |attack: f64| {
            let model = Model::builder().loss(loss).attack_norm(norm).attack(attack).build().unwrap();
            simulation(&model, 20, 3.0, Learner::Soft(10.0))
        };
        let data = at(0.0).training_set(0).unwrap().data;
        let mean: Vec<f64> = (0..20)
            .map(|j| (0..60).map(|i| data.labels()[i] * data.pattern(i)[j]).sum::<f64>() / 60.0)
            .collect();
        let threshold = match norm {
            AttackNorm::Two => (20.0 * dot(&mean, &mean)).sqrt(),
            _ => 20.0 * mean.iter().fold(0.0, |most, x| x.abs().max(most)),
        };
        let [below, above] =
            [1.0 - 1e-6, 1.0 + 1e-9].map(|factor| at(factor * threshold).run(1).unwrap().remove(0));
        assert_eq!((below.failure, below.constant, above.constant), (None, 0, 1), "{norm} {loss}");
        assert_eq!([EpsG, EpsAdv, Q].map(|observable| above.get(observable).unwrap().mean), [0.5, 0.5, 0.0]);
    }
}

/// The expected values are the theory's, from an independent implementation.
#[test]
fn the_means_approach_the_theory() {
    let inf = || Model::builder().attack_norm(AttackNorm::Infinity);
    let cases = [
        (Model::builder().attack(0.3), 5.0, [0.81981, 2.51981, 0.25296, 0.03895, 0.33174]),
        (inf().attack(0.3).loss(Loss::Logistic), 5.0, [0.82131, 1.95378, 0.34324, 0.02446, 0.28914]),
        (inf().test_attack(0.2), 1.0, [0.80552, 0.76716, 0.24502, 0.05151, 0.27073]),
    ];
    for (model, c, expected) in cases {
        let summary =
            simulation(&model.build().unwrap(), 100, 2.0, Learner::Soft(c)).run(120).unwrap().remove(0);
        for (observable, expected) in [R, Q, TrainLoss, EpsT, EpsAdv].into_iter().zip(expected) {
            let found = summary.get(observable).unwrap();
            assert!(
                (found.mean - expected).abs() < 4.0 * found.se.unwrap(),
                "{observable:?}: {found:?}, not {expected}"
            );
        }
    }
}

#[test]
fn the_error_under_attack_is_that_of_moved_inputs() {
    let models = [Model::builder().inputs(blocks()), Model::builder().attack_norm(AttackNorm::Infinity)];
    let learners = [Learner::Soft(0.0), Learner::Soft(2.0), Learner::Soft(f64::INFINITY), Learner::Msp];
    for builder in models {
        let model = builder.loss(Loss::Logistic).test_attack(0.3).build().unwrap();
        let fresh = simulation(&model, 8, 2500.0, Learner::Soft(0.0)).training_set(0).unwrap().data;
        for learner in learners {
            let simulation = simulation(&model, 8, 4.0, learner);
            let (set, Classifier { weights: w, .. }) = first_trial(&simulation);
            let push = |w_j: &f64| match model.attack_norm() {
                AttackNorm::Two => 0.3 / 8f64.sqrt() * w_j / dot(&w, &w).sqrt(),
                _ => 0.3 / 8.0 * w_j.signum(),
            };
            let lost = dot(&w, &w.iter().map(push).collect::<Vec<_>>());
            let inputs = (0..20_000).map(|i| fresh.pattern(i));
            let counted =
                inputs.filter(|x| dot(&set.teacher, x).signum() * dot(&w, x) < lost).count() as f64 / 2e4;
            let exact = simulation.run(1).unwrap()[0].get(EpsAdv).unwrap().mean;
            assert!(
                (counted - exact).abs() < 4.0 * (exact * (1.0 - exact) / 2e4).sqrt(),
                "{learner:?}: {counted} {exact}"
            );
        }
    }
}

#[test]
fn an_attack_changes_no_training_set() {
    let of =
        |builder: ModelBuilder| simulation(&builder.noise(0.1).build().unwrap(), 15, 3.0, Learner::Soft(2.0));
    let (plain, summary) =
        (of(Model::builder()).training_set(0).unwrap(), of(Model::builder()).run(3).unwrap().remove(0));
    assert_eq!(of(Model::builder().attack(0.4)).training_set(0).unwrap(), plain);
    assert!(summary.get(EpsAdv).is_none());

    // The norm inf reflects the set, which the ridge cannot see.
    let inf = || Model::builder().attack_norm(AttackNorm::Infinity);
    let reflected = of(inf().attack(0.4)).training_set(0).unwrap();
    assert_eq!(reflected, of(inf()).training_set(0).unwrap());
    assert_eq!(reflected.data.labels(), plain.data.labels());
    let tested = of(inf().test_attack(0.4)).run(3).unwrap().remove(0);
    assert!((tested.get(EpsG).unwrap().mean - summary.get(EpsG).unwrap().mean).abs() < 1e-5);
}

#[test]
fn c_is_chosen_under_attack() {
    for (norm, loss) in NORMS.into_iter().flat_map(|norm| [(norm, Loss::HINGE), (norm, Loss::Logistic)]) {
        let model = Model::builder().loss(loss).attack_norm(norm).attack(0.1).bias(true).build().unwrap();
        let learners = [Learner::Soft(1e-3), Learner::CrossValidated(3), Learner::LeaveOneOut];
        let summaries = Simulation::new(&model, 10, 8.0, &learners).unwrap().threads(1).run(4).unwrap();
        let error = |i: usize| summaries[i].get(EpsG).unwrap().mean;
        assert!(error(1).max(error(2)) < 0.5 * error(0), "{norm} {loss}: {summaries:?}");
    }
}

#[test]
fn the_explicit_solver_is_refused() {
    let model = Model::builder().attack(0.1).build().unwrap();
    let error = simulation(&model, 10, 2.0, Learner::Soft(1.0)).solver(Solver::Explicit).unwrap_err();
    assert!(error.to_string().contains("under attack"), "{error}");
}
