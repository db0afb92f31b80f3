//! Seeded property tests: every cold solve over the advertised range succeeds and makes sense.
//!
//! `SMC_CASES=50` runs fifty times as many cases.

mod attacks;
mod formulas;
mod further;
mod regression;

use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use smc_core::loss::NAMED;
use smc_core::{Block, Error, Inputs, Kernel, Learner, Loss, Model, Observable, Rule, Spectrum};
use smc_replica::{Prediction, Theory};

fn log_uniform(rng: &mut Rng, lo: f64, hi: f64) -> f64 {
    rng.random_range(lo.ln()..hi.ln()).exp()
}

fn random_rule(rng: &mut Rng) -> Rule {
    let width = log_uniform(rng, 0.02, 4.0);
    let roots: Vec<f64> = (0..rng.random_range(1..6)).map(|_| rng.random_range(-3.0..3.0)).collect();
    match rng.random_range(0..8) {
        0 => Ok(Rule::linear()),
        1 => Rule::shifted(width),
        2 => Rule::sandwich(width),
        3 => Rule::wedge(width),
        4 => Rule::wedge((2.0 * 2f64.ln()).sqrt()),
        _ => Rule::from_roots(&roots),
    }
    .unwrap()
}

fn paper_model(rng: &mut Rng) -> Model {
    let loss = if rng.random() { Loss::HINGE } else { Loss::SQUARED_HINGE };
    Model::builder().rule(random_rule(rng)).loss(loss).build().unwrap()
}

fn general_model(rng: &mut Rng) -> Model {
    let power = Loss::slack(1.0 + log_uniform(rng, 0.02, 8.0)).unwrap();
    let loss = [Loss::HINGE, Loss::HINGE, Loss::SQUARED_HINGE, power, Loss::Logistic, Loss::Square]
        [rng.random_range(0..6)];
    let noise = if rng.random_bool(0.3) { log_uniform(rng, 1e-3, 0.45) } else { 0.0 };
    let gap = if rng.random_bool(0.3) { rng.random_range(0.01..1.5) } else { 0.0 };
    let builder = Model::builder().loss(loss).noise(noise).gap(gap);
    if rng.random_bool(0.2) {
        let degree = rng.random_range(1..4);
        let mut polynomial = |degree| (0..degree).map(|_| log_uniform(rng, 0.05, 1.0)).collect::<Vec<_>>();
        let (coefficients, teacher) = (polynomial(degree), polynomial(3));
        let kernel = Kernel::new(&coefficients).unwrap().with_scale(rng.random_range(1..=degree)).unwrap();
        let kernel = kernel.with_teacher(&teacher[..rng.random_range(1..4)]).unwrap();
        let model = builder.inputs(Inputs::Kernel(kernel)).build().unwrap();
        return if rng.random() { model } else { model.at_dimension(rng.random_range(5..300)).unwrap() };
    }
    let mut inputs = Inputs::Isotropic;
    if rng.random_bool(0.3) {
        let block =
            |_| Block::new(log_uniform(rng, 0.01, 1.0), log_uniform(rng, 1e-3, 1.0), rng.random()).unwrap();
        inputs = Inputs::Anisotropic(Spectrum::from_blocks(&(0..3).map(block).collect::<Vec<_>>()).unwrap());
    }
    builder.rule(random_rule(rng)).bias(rng.random_bool(0.4)).inputs(inputs).build().unwrap()
}

fn makes_sense(prediction: &Prediction) -> bool {
    let within =
        |observable, lo: f64, hi: f64| prediction.get(observable).is_none_or(|v| (lo..=hi).contains(&v));
    prediction.residual < 1e-7
        && (0.0..=1.0).contains(&prediction.eps_g())
        && within(Observable::EpsT, 0.0, prediction.eps_g() * (1.0 + 1e-9) + 1e-15)
        && within(Observable::SvFraction, prediction.eps_g() * (1.0 - 1e-9), 1.0)
        && within(Observable::R, -1.0, 1.0)
}

fn for_all(
    cases: u64,
    make_model: fn(&mut Rng) -> Model,
    fault: fn(&mut Rng, &Theory, f64) -> Option<String>,
) {
    let cases = cases * std::env::var("SMC_CASES").map_or(1, |factor| factor.parse().unwrap());
    let run = |seed| {
        let mut rng = Rng::seed_from_u64(seed);
        let (model, alpha) = (make_model(&mut rng), log_uniform(&mut rng, 1e-3, 1e6));
        let fault = fault(&mut rng, &Theory::new(&model).unwrap(), alpha)?;
        Some(format!("seed {seed}, alpha {alpha}: {fault}\n    {model:?}"))
    };
    let faults: Vec<String> = (0..cases).into_par_iter().filter_map(run).collect();
    assert!(
        faults.is_empty(),
        "{} of {cases} failed:\n{}",
        faults.len(),
        faults[..faults.len().min(12)].join("\n")
    );
}

fn cold_solve(rng: &mut Rng, theory: &Theory, alpha: f64) -> Option<String> {
    let learner = match rng.random_range(0..12) {
        0 => Learner::Soft(0.0),
        1 | 2 => Learner::Soft(f64::INFINITY),
        3 => Learner::Msp,
        _ => Learner::Soft(log_uniform(rng, 1e-6, 1e8)),
    };
    match theory.predict(learner, alpha) {
        Ok(prediction) if makes_sense(&prediction) => None,
        Err(Error::NotSeparable) if learner == Learner::Msp => None,
        Ok(prediction) => Some(format!("{learner:?}: {:?}", prediction.observables)),
        Err(error) => Some(format!("{learner:?}: {error}")),
    }
}

fn optimum_beats_a_scan(_: &mut Rng, theory: &Theory, alpha: f64) -> Option<String> {
    let best = match theory.predict(Learner::Optimal, alpha) {
        Ok(best) => best,
        Err(error) => return Some(error.to_string()),
    };
    let near = [0.9, 1.1].map(|factor| (factor * best.c.unwrap()).clamp(1e-6, 1e8));
    let mut scan = (-21..=25).map(|i| 1.7f64.powi(i)).chain(near);
    scan.find_map(|c| {
        let other = theory.predict(Learner::Soft(c), alpha).ok()?.eps_g();
        (other < best.eps_g() * (1.0 - 1e-7) - 1e-300)
            .then(|| format!("C = {c} gives {other}, {:?} {}", best.c, best.eps_g()))
    })
}

/// As [`optimum_beats_a_scan`], for whatever the model minimises, at an α of its own.
fn minimises_its_measure(rng: &mut Rng, theory: &Theory, _: f64) -> Option<String> {
    let (alpha, model) = (log_uniform(rng, 0.05, 100.0), theory.model());
    let measure = model.measure().unwrap_or(model.target().map_or(Observable::EpsG, |_| Observable::Excess));
    let best = match theory.predict(Learner::Optimal, alpha) {
        Ok(best) => best,
        Err(error) => return Some(format!("C_opt at {alpha}: {error}")),
    };
    let (least, near) =
        (best.get(measure).unwrap(), [0.9, 1.1].map(|factor| (factor * best.c.unwrap()).clamp(1e-4, 1e5)));
    (-8..=10).map(|i| 3f64.powi(i)).chain(near).find_map(|c| {
        let other = theory.predict(Learner::Soft(c), alpha).ok()?.get(measure)?;
        (other < least * (1.0 - 1e-7) - 1e-300)
            .then(|| format!("at {alpha}, C = {c} gives {other}, {:?} {least}", best.c))
    })
}

#[test]
fn the_papers_models_solve() {
    for_all(4000, paper_model, cold_solve);
}

#[test]
fn general_models_solve() {
    for_all(2000, general_model, cold_solve);
}

/// A new loss is tested by its entry in the table.
#[test]
fn every_named_loss_solves_and_has_its_c_opt() {
    let with_any_loss = |rng: &mut Rng| {
        let loss = NAMED[rng.random_range(0..NAMED.len())].loss;
        general_model(rng).to_builder().loss(loss).build().unwrap()
    };
    for_all(600, with_any_loss, cold_solve);
    for_all(20, with_any_loss, optimum_beats_a_scan);
}

#[test]
fn c_opt_is_global_for_the_papers_models() {
    for_all(300, paper_model, optimum_beats_a_scan);
}

#[test]
fn c_opt_is_global_for_general_models() {
    for_all(60, general_model, optimum_beats_a_scan);
}

#[test]
fn c_opt_takes_the_better_of_two_minima() {
    let kernel = Inputs::Kernel(Kernel::new(&[0.33, 0.57, 0.51, 0.065]).unwrap());
    let far_apart = Model::builder().noise(0.159).gap(0.244).inputs(kernel);
    let rule = Rule::from_roots(&[-1.4, -0.86, -0.77, -0.69, 0.36]).unwrap();
    let close = Model::builder().loss(Loss::SQUARED_HINGE).noise(0.0107).rule(rule).bias(true);
    for (model, alpha, range) in [(far_apart, 200.0, 0.8..1.0), (close, 0.7, 0.016..0.021)] {
        let theory = Theory::new(&model.build().unwrap()).unwrap();
        let alphas: Vec<f64> = (-150..=50).map(|i| alpha * 1.01f64.powi(i)).collect();
        let curve = theory.curve(Learner::Optimal, &alphas).unwrap();
        for (along, &alpha) in curve.into_iter().zip(&alphas).step_by(5) {
            let cold = theory.predict(Learner::Optimal, alpha).unwrap().eps_g();
            assert!((along.unwrap().eps_g() - cold).abs() < 1e-9, "at alpha = {alpha}");
        }
        let best = theory.predict(Learner::Optimal, alpha).unwrap().c.unwrap();
        assert!(range.contains(&best), "{best}");
    }
}

#[test]
fn every_rule_has_its_decay_law() {
    let isotropic = |rng: &mut Rng| {
        let model = if rng.random_bool(0.7) { paper_model(rng) } else { general_model(rng) };
        model.to_builder().gap(0.0).bias(false).inputs(Inputs::Isotropic).build().unwrap()
    };
    for_all(300, isotropic, |rng, theory, _| {
        let c = log_uniform(rng, 0.1, 100.0);
        match theory.alpha_msp().and(theory.asymptote(c)) {
            Ok(asymptote) if asymptote.decay.is_some() || asymptote.overlap == 0.0 => None,
            other => Some(format!("C = {c}: {other:?}")),
        }
    });
}

#[test]
fn bayes_is_never_beaten() {
    let noisy = |rng: &mut Rng| {
        let noise = if rng.random() { 0.0 } else { log_uniform(rng, 1e-3, 0.45) };
        paper_model(rng).to_builder().noise(noise).build().unwrap()
    };
    for_all(60, noisy, |_, theory, alpha| {
        match (theory.predict(Learner::Bayes, alpha), theory.predict(Learner::Optimal, alpha)) {
            (Ok(bayes), Ok(student)) if makes_sense(&bayes) && bayes.eps_g() <= student.eps_g() + 1e-12 => {
                None
            }
            (bayes, student) => {
                Some(format!("{:?} against {:?}", bayes.map(|p| p.eps_g()), student.map(|p| p.eps_g())))
            }
        }
    });
}

#[test]
fn a_curve_equals_its_cold_points() {
    for_all(40, general_model, |rng, theory, alpha| {
        let learner =
            if rng.random_bool(0.2) { Learner::Optimal } else { Learner::Soft(log_uniform(rng, 1e-2, 1e3)) };
        let alphas: Vec<f64> = (0..40).map(|i| alpha * 0.97f64.powi(i)).collect();
        let along = theory.curve(learner, &alphas).unwrap().swap_remove(0).map(|p| p.eps_g());
        match (along, theory.predict(learner, alpha).map(|p| p.eps_g())) {
            (Ok(along), Ok(cold)) if (along - cold).abs() <= 1e-9 * cold + 1e-15 => None,
            other => Some(format!("{learner:?}: {other:?}")),
        }
    });
}
