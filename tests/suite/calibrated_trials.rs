//! `log_loss` and `brier` in trials, and the measures that a C from the data minimises.

use smc_core::Observable::{BalancedError, Brier, EpsG, LogLoss, Q, R};
use smc_core::{Activation, Channel, Inputs, Kernel, Learner, Loss, Model, ModelBuilder, RandomFeatures};
use smc_sim::{Simulation, Summary};

fn calibrated() -> ModelBuilder {
    Model::builder().loss(Loss::Logistic).calibration(true)
}

fn run(model: &Model, (dimension, alpha): (usize, f64), learner: Learner, trials: usize) -> Summary {
    Simulation::new(model, dimension, alpha, &[learner]).unwrap().threads(1).run(trials).unwrap().remove(0)
}

fn every_kind_of_inputs() -> [Inputs; 5] {
    [
        Inputs::Isotropic,
        Inputs::Features(RandomFeatures::new(2.0, Activation::Relu).unwrap()),
        Inputs::Kernel(Kernel::new(&[0.7, 0.3]).unwrap()),
        Inputs::Kernel(Kernel::new(&[0.7, 0.2, 0.1]).unwrap()),
        Inputs::Kernel(Kernel::rbf(1.0).unwrap()),
    ]
}

#[test]
fn the_closed_form_is_the_mean_over_fresh_inputs() {
    let builder = calibrated().rule("shifted:0.4".parse().unwrap()).bias(true).weight(2.0);
    for builder in [builder.clone().noise(0.1).gap(0.2), builder.channel(Channel::logit(2.0).unwrap())] {
        let model = builder.build().unwrap();
        let simulation = Simulation::new(&model, 5, 8.0, &[Learner::Soft(5.0)]).unwrap();
        let (student, summary) =
            (simulation.classifiers(0).unwrap().remove(0).unwrap(), simulation.run(1).unwrap().remove(0));
        let fresh = Simulation::new(&model, 5, 8000.0, &[]).unwrap().training_set(0).unwrap().data;
        let fields = student.fields(fresh.inputs()).unwrap();
        let wrong: Vec<f64> =
            fields.iter().zip(fresh.labels()).map(|(h, label)| 1.0 / (1.0 + (label * h).exp())).collect();
        let terms: [fn(&f64) -> f64; 2] = [|wrong| -(1.0 - wrong).ln(), |wrong| wrong * wrong];
        for (observable, term) in [LogLoss, Brier].into_iter().zip(terms) {
            let counted = smc_sim::Estimate::of(&wrong.iter().map(term).collect::<Vec<_>>()).unwrap();
            let exact = summary.get(observable).unwrap().mean;
            assert!(
                (counted.mean - exact).abs() < 4.0 * counted.se.unwrap(),
                "{observable:?}: {counted:?} {exact}"
            );
        }
    }
}

/// With this many inputs, the two fields are close to jointly normal.
#[test]
fn what_is_counted_follows_from_the_overlap() {
    for inputs in every_kind_of_inputs() {
        let model = calibrated().noise(0.05).inputs(inputs).build().unwrap();
        let summary = run(&model, (24, 4.0), Learner::Soft(8.0), 1);
        let [overlap, size] = [summary.get(R).unwrap().mean, summary.get(Q).unwrap().mean.sqrt()];
        let expected = model.on_fresh_inputs(overlap * size, (1.0 - overlap * overlap).sqrt() * size, 0.0);
        for observable in [LogLoss, Brier] {
            let ratio = summary.get(observable).unwrap().mean / expected.get(observable).unwrap();
            assert!((ratio - 1.0).abs() < 0.05, "{observable:?} on {:?}: {ratio}", model.inputs());
        }
    }
}

#[test]
fn the_limits_of_c_give_even_chances_and_certainty() {
    for inputs in every_kind_of_inputs() {
        let model = calibrated().inputs(inputs).build().unwrap();
        let [none, endless] = [0.0, f64::INFINITY].map(|c| run(&model, (9, 1.0), Learner::Soft(c), 1));
        let of = |summary: &Summary| [LogLoss, Brier].map(|observable| summary.get(observable).unwrap().mean);
        assert_eq!(of(&none), [2f64.ln(), 0.25]);
        assert_eq!(of(&endless), [f64::INFINITY, endless.get(EpsG).unwrap().mean]);
    }
    // A bias alone gives each class its share of the training set.
    let model = calibrated().channel(Channel::clusters(1.0, 0.3).unwrap()).bias(true).build().unwrap();
    let simulation = Simulation::new(&model, 5, 9.0, &[Learner::Soft(0.0)]).unwrap();
    let share = simulation.training_set(0).unwrap().data.labels().iter().filter(|&&label| label > 0.0).count()
        as f64
        / 45.0;
    let found = simulation.run(1).unwrap()[0].get(LogLoss).unwrap().mean;
    assert!((found + 0.3 * share.ln() + 0.7 * (1.0 - share).ln()).abs() < 1e-10, "{found}");
    assert!(run(&Model::default(), (9, 1.0), Learner::Soft(1.0), 1).get(LogLoss).is_none());
}

#[test]
fn a_chosen_c_minimises_the_measure() {
    // Any small C has few errors without a bias, and the constant has few where one class is rare.
    let soft = calibrated().channel(Channel::logit(3.0).unwrap());
    let rare = calibrated().channel(Channel::clusters(0.6, 0.15).unwrap()).bias(true);
    for (builder, measure) in [(soft.clone(), LogLoss), (soft, Brier), (rare, BalancedError)] {
        for learner in [Learner::CrossValidated(4), Learner::LeaveOneOut] {
            let [usual, chosen] = [None, Some(measure)].map(|given| {
                run(&builder.clone().measure(given).build().unwrap(), (10, 6.0), learner, 16)
                    .get(measure)
                    .unwrap()
                    .mean
            });
            assert!(chosen < usual - 0.01, "{measure:?} by {learner:?}: {chosen}, against {usual}");
        }
    }
}
