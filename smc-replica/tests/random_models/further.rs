//! Soft teachers, clusters, class weights, L1, random features and named kernels, alone and together.

use rand::RngExt;
use smc_core::{
    Activation, Block, Channel, Error, Inputs, Kernel, Learner, Loss, Model, ModelBuilder, Observable,
    RandomFeatures, Rule, Spectrum,
};
use smc_replica::{Prediction, Status, Theory};

use crate::{Rng, for_all, log_uniform, random_rule};

fn with_loss_and_noise(rng: &mut Rng) -> ModelBuilder {
    let power = Loss::slack(1.0 + log_uniform(rng, 0.3, 4.0)).unwrap();
    let loss = [Loss::HINGE, Loss::HINGE, Loss::SQUARED_HINGE, power, Loss::Logistic, Loss::Square]
        [rng.random_range(0..6)];
    Model::builder().loss(loss).noise(if rng.random_bool(0.3) { log_uniform(rng, 1e-3, 0.45) } else { 0.0 })
}

/// A sharp teacher, perhaps with a gap, or a soft one.
fn with_teacher(rng: &mut Rng, builder: ModelBuilder) -> ModelBuilder {
    match rng.random_range(0..10) {
        0..3 => builder.channel(Channel::probit(log_uniform(rng, 0.01, 5.0)).unwrap()),
        3 => builder.channel(Channel::logit(log_uniform(rng, 0.2, 100.0)).unwrap()),
        4 => builder.gap(rng.random_range(0.01..1.0)),
        _ => builder,
    }
}

pub fn labelled(rng: &mut Rng) -> ModelBuilder {
    let builder = with_loss_and_noise(rng).bias(rng.random_bool(0.4));
    let builder = builder.weight(if rng.random_bool(0.3) { log_uniform(rng, 0.1, 10.0) } else { 1.0 });
    if rng.random_bool(0.35) {
        let balance = if rng.random() { 0.5 } else { rng.random_range(0.05..0.95) };
        return builder.channel(Channel::clusters(log_uniform(rng, 0.1, 5.0), balance).unwrap());
    }
    let rule = if rng.random() { Rule::linear() } else { random_rule(rng) };
    with_teacher(rng, builder.rule(rule))
}

pub fn channel_model(rng: &mut Rng) -> Model {
    let mut builder = labelled(rng);
    if rng.random_bool(0.25) {
        let block =
            |_| Block::new(log_uniform(rng, 0.05, 1.0), log_uniform(rng, 0.01, 1.0), rng.random()).unwrap();
        builder = builder.inputs(Inputs::Anisotropic(Spectrum::from_blocks(&[0, 1].map(block)).unwrap()));
    }
    builder.build().unwrap()
}

pub fn sparse_model(rng: &mut Rng) -> Model {
    let ratio = if rng.random() { 1.0 } else { rng.random_range(0.01..1.0) };
    labelled(rng).l1(ratio).sparsity(log_uniform(rng, 0.01, 2.0).min(1.0)).build().unwrap()
}

pub fn feature_model(rng: &mut Rng) -> Model {
    let activation =
        [Activation::Relu, Activation::Erf, Activation::Tanh, Activation::Sign][rng.random_range(0..4)];
    let ratio =
        [1.0, f64::INFINITY].get(rng.random_range(0..10)).copied().unwrap_or(log_uniform(rng, 0.02, 100.0));
    let builder = with_loss_and_noise(rng).bias(rng.random_bool(0.3));
    let builder = builder.rule(if rng.random() { Rule::linear() } else { random_rule(rng) });
    with_teacher(rng, builder)
        .inputs(Inputs::Features(RandomFeatures::new(ratio, activation).unwrap()))
        .build()
        .unwrap()
}

pub fn kernel_model(rng: &mut Rng) -> Model {
    let rbf = Kernel::rbf(log_uniform(rng, 0.01, 5.0)).unwrap();
    let kernel = [rbf.clone(), rbf, Kernel::arccos(), Kernel::ntk()][rng.random_range(0..4)].clone();
    let kernel = kernel.with_teacher(&[1.0, 0.5, 0.5][..rng.random_range(1..4)]).unwrap();
    let builder =
        with_loss_and_noise(rng).inputs(Inputs::Kernel(kernel.with_scale(rng.random_range(1..4)).unwrap()));
    let model = with_teacher(rng, builder).build().unwrap();
    if rng.random() { model } else { model.at_dimension(rng.random_range(10..300)).unwrap() }
}

fn makes_sense(prediction: &Prediction) -> bool {
    let within =
        |observable, lo: f64, hi: f64| prediction.get(observable).is_none_or(|v| (lo..=hi).contains(&v));
    let classes =
        [Observable::EpsPos, Observable::EpsNeg].map(|own| prediction.get(own).unwrap_or(prediction.eps_g()));
    prediction.residual < 1e-7
        && within(Observable::EpsG, classes[0].min(classes[1]) - 1e-12, classes[0].max(classes[1]) + 1e-12)
        && within(Observable::EpsT, 0.0, prediction.eps_g() * (1.0 + 1e-9) + 1e-15)
        // Each training error has a slack of 1 or more.
        && within(Observable::Slack, prediction.get(Observable::EpsT).unwrap_or(0.0) * (1.0 - 1e-9), f64::INFINITY)
        && within(Observable::Nonzero, 0.0, 1.0)
        && within(Observable::Cost, 0.0, f64::INFINITY)
}

fn fault(theory: &Theory, learner: Learner, alpha: f64) -> Option<String> {
    match theory.predict(learner, alpha) {
        Ok(prediction) if makes_sense(&prediction) => None,
        Err(Error::NotSeparable) if learner == Learner::Msp => None,
        Ok(prediction) => Some(format!("{learner:?} at {alpha}: {:?}", prediction.observables)),
        Err(error) => Some(format!("{learner:?} at {alpha}: {error}")),
    }
}

fn at_finite_c(rng: &mut Rng, theory: &Theory, _: f64) -> Option<String> {
    fault(theory, Learner::Soft(log_uniform(rng, 1e-4, 1e6)), log_uniform(rng, 1e-3, 1e5))
}

fn anywhere(rng: &mut Rng, theory: &Theory, alpha: f64) -> Option<String> {
    let limits =
        [Learner::Soft(0.0), Learner::Soft(f64::INFINITY), Learner::Soft(f64::INFINITY), Learner::Msp];
    let Some(&learner) = limits.get(rng.random_range(0..10)) else { return at_finite_c(rng, theory, alpha) };
    let threshold = match theory.alpha_msp() {
        Ok(threshold) => threshold,
        Err(error) => return Some(error.to_string()),
    };
    let near = threshold * (1.0 + log_uniform(rng, 1e-4, 0.1) * if rng.random() { 1.0 } else { -1.0 });
    fault(theory, learner, if rng.random() && near < 1e5 { near } else { log_uniform(rng, 1e-3, 1e5) })
}

#[test]
fn channels_solve() {
    for_all(500, channel_model, anywhere);
}

#[test]
fn the_elastic_net_solves() {
    for_all(500, sparse_model, at_finite_c);
}

#[test]
fn random_features_solve() {
    for_all(300, feature_model, anywhere);
}

#[test]
fn named_kernels_solve() {
    for_all(300, kernel_model, anywhere);
}

#[test]
fn the_elastic_net_solves_on_both_sides_of_where_its_weights_vanish() {
    for_all(25, sparse_model, |rng, theory, _| {
        let (alpha, mut below, mut above) = (log_uniform(rng, 0.1, 100.0), 1e-7f64, 1e3);
        for _ in 0..16 {
            let c = (below * above).sqrt();
            match theory.predict(Learner::Soft(c), alpha) {
                Ok(found) => *(if found.status == Status::Constant { &mut below } else { &mut above }) = c,
                Err(error) => return Some(error.to_string()),
            }
        }
        None
    });
}

#[test]
fn c_opt_is_global() {
    let any = |rng: &mut Rng| {
        [channel_model, sparse_model, feature_model, kernel_model][rng.random_range(0..4)](rng)
    };
    for_all(40, any, |rng, theory, _| {
        let alpha = log_uniform(rng, 1e-3, 1e5);
        let best = match theory.predict(Learner::Optimal, alpha) {
            Ok(best) => best,
            Err(error) => return Some(format!("at {alpha}: {error}")),
        };
        (-8..=12).map(|i| 3f64.powi(i)).find_map(|c| {
            let other = theory.predict(Learner::Soft(c), alpha).ok()?.eps_g();
            (other < best.eps_g() * (1.0 - 1e-7) - 1e-300)
                .then(|| format!("at {alpha}, C = {c} gives {other}, {:?} {}", best.c, best.eps_g()))
        })
    });
}

/// The minimised cost changes with C only through the loss that C multiplies.
#[test]
fn the_costs_slope_in_c_is_the_loss() {
    let unweighted = |rng: &mut Rng| {
        let model = [channel_model, sparse_model, feature_model, kernel_model][rng.random_range(0..4)](rng);
        model.to_builder().weight(1.0).build().unwrap()
    };
    for_all(100, unweighted, |rng, theory, _| {
        let (alpha, c) = (log_uniform(rng, 0.1, 30.0), log_uniform(rng, 0.1, 30.0));
        let at =
            |factor: f64, observable| theory.predict(Learner::Soft(factor * c), alpha).ok()?.get(observable);
        let slope = (at(1.0001, Observable::Cost)? - at(0.9999, Observable::Cost)?) / 2e-4;
        let expected = c * alpha * at(1.0, Observable::TrainLoss)?;
        ((slope - expected).abs() > 1e-5 * at(1.0, Observable::Cost)?)
            .then(|| format!("{alpha}, {c}: {slope} {expected}"))
    });
}

#[test]
fn bayes_beats_gibbs_and_every_student() {
    let plain = |rng: &mut Rng| labelled(rng).weight(1.0).bias(false).gap(0.0).build().unwrap();
    for_all(30, plain, |rng, theory, _| {
        let alpha = log_uniform(rng, 1e-3, 1e5);
        let bayes = match theory.predict(Learner::Bayes, alpha) {
            Ok(bayes) if makes_sense(&bayes) => bayes.eps_g(),
            other => return Some(format!("at {alpha}: {other:?}")),
        };
        let rivals =
            [Learner::Gibbs, Learner::Soft(0.0), Learner::Soft(1.0)].map(|own| theory.predict(own, alpha));
        let winner = rivals.into_iter().flatten().find(|rival| rival.eps_g() < bayes * (1.0 - 1e-8))?;
        Some(format!("at {alpha}: {bayes} against {:?}", winner.observables))
    });
}
