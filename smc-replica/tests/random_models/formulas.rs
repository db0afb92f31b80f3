//! Losses, teachers and activations that are given as formulas.

use rand::RngExt;
use smc_core::{
    Activation, Channel, Formula, Inputs, Learner, Loss, Model, Observable, RandomFeatures, Role, Rule,
};
use smc_replica::{Prediction, Theory};

use crate::further::{channel_model, feature_model, kernel_model, sparse_model};
use crate::{Rng, for_all, general_model, log_uniform, minimises_its_measure};

fn loss(text: &str) -> Loss {
    Loss::formula(Formula::parse(text, Role::Loss, &[]).unwrap()).unwrap()
}

fn teacher(text: &str) -> Channel {
    Channel::probability(Formula::parse(text, Role::Probability, &[]).unwrap()).unwrap()
}

fn any_model(rng: &mut Rng) -> Model {
    [general_model, general_model, channel_model, sparse_model, feature_model, kernel_model]
        [rng.random_range(0..6)](rng)
}

/// A sum of convex terms that fall at h = 0. With `may_rise`, some rise later.
pub fn random_loss(rng: &mut Rng, may_rise: bool) -> Loss {
    let term = |rng: &mut Rng| {
        let (a, knot) =
            (log_uniform(rng, 0.3, 8.0), [1.0, 0.5, 2.0, rng.random_range(0.2..2.0)][rng.random_range(0..4)]);
        let shape = match rng.random_range(0..if may_rise { 11 } else { 8 }) {
            0 => format!("pos({knot}-h)"),
            1 => format!("max(0,{knot}-h,{knot}-(1+{a})*h)"),
            2 => format!("pos({knot}-h)^{}", rng.random_range(1.3..3.0)),
            3 => format!("pos({knot}-h)^2-pos({knot}-{a}-h)^2"),
            4 => format!("softplus({a}*({knot}-h))"),
            5 => format!("sqrt({a}+h^2)-h"),
            6 => format!("exp(-h/{a})"),
            7 => format!("-log(Phi({a}*h))"),
            8 => format!("abs({knot}-h)"),
            9 => format!("log(cosh({a}*({knot}-h)))"),
            _ => format!("({knot}-h)^2"),
        };
        format!("{}*({shape})", log_uniform(rng, 0.1, 10.0))
    };
    loss(&(0..rng.random_range(1..3)).map(|_| term(rng)).collect::<Vec<_>>().join("+"))
}

/// The first observable in which two predictions differ by more than 1e-8, with `factors` on the second's.
pub fn difference(
    named: &Prediction,
    other: &Prediction,
    factor: impl Fn(Observable) -> Option<f64>,
) -> Option<String> {
    let differs = |&observable: &Observable| {
        let (a, b) = (named.get(observable), other.get(observable).map(|b| Some(b * factor(observable)?)));
        let is_same = match (a, b) {
            (_, Some(None)) | (None, None) => true,
            (Some(a), Some(Some(b))) => a == b || (a - b).abs() <= 1e-8 * a.abs().max(1.0),
            _ => false,
        };
        (!is_same).then(|| format!("{}: {a:?} against {b:?}", observable.name()))
    };
    let statuses =
        (named.status != other.status).then(|| format!("{:?} against {:?}", named.status, other.status));
    Observable::ALL.iter().find_map(differs).or(statuses)
}

pub fn compared(
    theory: &Theory,
    other: Model,
    cs: [f64; 2],
    alpha: f64,
    factor: impl Fn(Observable) -> Option<f64>,
) -> Option<String> {
    let other = Theory::new(&other).unwrap().predict(Learner::Soft(cs[1]), alpha);
    let fault = match (theory.predict(Learner::Soft(cs[0]), alpha), other) {
        (Ok(named), Ok(other)) => difference(&named, &other, factor),
        (named, other) => Some(format!("{:?} against {:?}", named.err(), other.err())),
    };
    fault.map(|fault| format!("C = {} at {alpha}: {fault}", cs[0]))
}

/// The loss at the field `h`.
fn written(loss: Loss, h: &str) -> String {
    match loss {
        Loss::Logistic => format!("log(1+exp(-{h}))"),
        Loss::Exponential => format!("exp(-{h})"),
        Loss::Square => format!("(1-{h})^2"),
        _ => format!("max(0,1-{h})^{}", loss.exponent().unwrap()),
    }
}

fn with_any_named_loss(rng: &mut Rng) -> Model {
    let model = any_model(rng);
    if rng.random_bool(0.1) { model.to_builder().loss(Loss::Exponential).build().unwrap() } else { model }
}

#[test]
fn a_named_loss_written_as_a_formula_gives_its_own_numbers() {
    for_all(300, with_any_named_loss, |rng, theory, _| {
        let (c, model) = (log_uniform(rng, 1e-4, 1e6), theory.model());
        let formula = model.to_builder().loss(loss(&written(model.loss(), "h"))).build().unwrap();
        compared(theory, formula, [c; 2], log_uniform(rng, 1e-3, 1e5), |_| Some(1.0))
    });
}

/// With its knot at h = 2 a loss has none of the closed forms, and its student is twice as long.
#[test]
fn so_it_does_with_its_margin_moved() {
    let without_l1 = |rng: &mut Rng| with_any_named_loss(rng).to_builder().l1(0.0).build().unwrap();
    for_all(200, without_l1, |rng, theory, _| {
        let (c, model) = (log_uniform(rng, 1e-3, 1e4), theory.model());
        let formula = model.to_builder().loss(loss(&written(model.loss(), "h/2"))).build().unwrap();
        compared(theory, formula, [c, 4.0 * c], log_uniform(rng, 1e-2, 1e3), |observable| match observable {
            Observable::Q | Observable::Cost => Some(0.25),
            Observable::B => Some(0.5),
            Observable::Kappa => Some(2.0),
            Observable::Slack => None,
            _ => Some(1.0),
        })
    });
}

fn with_a_random_loss(rng: &mut Rng) -> Model {
    let loss = random_loss(rng, true);
    any_model(rng).to_builder().loss(loss).build().unwrap()
}

pub fn solves(rng: &mut Rng, theory: &Theory, _: f64) -> Option<String> {
    let (c, alpha) = (log_uniform(rng, 1e-3, 1e4), log_uniform(rng, 1e-2, 1e3));
    match theory.predict(Learner::Soft(c), alpha) {
        Ok(found)
            if found.residual < 1e-7 && found.get(Observable::EpsT).unwrap() <= found.eps_g() + 1e-9 =>
        {
            None
        }
        other => Some(format!("C = {c} at {alpha}: {:?}", other.map(|found| found.observables))),
    }
}

#[test]
fn random_convex_formulas_solve_and_have_their_c_opt() {
    for_all(300, with_a_random_loss, solves);
    for_all(10, with_a_random_loss, minimises_its_measure);
}

#[test]
fn c_zero_is_the_limit_of_small_c_with_a_kink_at_zero_too() {
    let kinked =
        |rng: &mut Rng| channel_model(rng).to_builder().loss(loss("max(0,1-h,1-3*h)")).build().unwrap();
    for_all(30, kinked, |rng, theory, _| {
        let alpha = log_uniform(rng, 0.1, 100.0);
        let [zero, small] =
            [0.0, 1e-5].map(|c| theory.predict(Learner::Soft(c), alpha).map(|found| found.eps_g()));
        let is_close = matches!((&zero, &small), (Ok(zero), Ok(small)) if (zero - small).abs() < 1e-6);
        (!is_close).then(|| format!("at {alpha}: {zero:?} against {small:?}"))
    });
}

#[test]
fn a_teacher_written_as_a_probability_gives_its_own_numbers() {
    let shifted = |rng: &mut Rng| {
        let channel = match rng.random_range(0..3) {
            0 => Channel::Sharp,
            1 => Channel::probit(log_uniform(rng, 0.01, 5.0)).unwrap(),
            _ => Channel::logit(log_uniform(rng, 0.2, 100.0)).unwrap(),
        };
        let rule = Rule::shifted(if rng.random() { 0.0 } else { rng.random_range(-2.0..2.0) }).unwrap();
        channel_model(rng).to_builder().gap(0.0).rule(rule).channel(channel).build().unwrap()
    };
    for_all(150, shifted, |rng, theory, _| {
        let (model, root) = (theory.model(), theory.model().rule().roots()[0]);
        let text = match model.channel() {
            Channel::Probit { deviation, .. } => format!("Phi((s-{root})/{deviation})"),
            Channel::Logit { slope, .. } => format!("1/(1+exp(-{slope}*(s-{root})))"),
            _ => format!("step(s-{root})"),
        };
        let formula = model.to_builder().rule(Rule::linear()).channel(teacher(&text)).build().unwrap();
        compared(theory, formula, [log_uniform(rng, 1e-3, 1e4); 2], log_uniform(rng, 1e-2, 1e4), |_| {
            Some(1.0)
        })
    });
    let [probit, formula] = [Channel::probit(0.4).unwrap(), teacher("Phi(s/0.4)")].map(|channel| {
        let theory = Theory::new(&Model::builder().channel(channel).noise(0.1).build().unwrap()).unwrap();
        theory.predict(Learner::Bayes, 5.0).unwrap()
    });
    assert_eq!(difference(&probit, &formula, |_| Some(1.0)), None);
}

#[test]
fn teachers_with_kinks_jumps_and_waves_solve_and_have_their_c_opt() {
    let with_teacher = |rng: &mut Rng| {
        let (a, b) = (log_uniform(rng, 0.3, 10.0), rng.random_range(-1.0..1.0));
        let text = match rng.random_range(0..5) {
            0 => format!("Phi(s^3-{a}*s+{b})"),
            1 => format!("(1+sin({a}*s+{b}))/2"),
            2 => format!("min(1,pos(0.5+{a}*(s-{b})))"),
            3 => format!("0.1+0.3*step(s-{b})+0.5*sigmoid({a}*s)"),
            _ => format!("0.5+0.5*sign(s-{b})*tanh(sqrt({a}*abs(s-{b})))"),
        };
        channel_model(rng).to_builder().gap(0.0).rule(Rule::linear()).channel(teacher(&text)).build().unwrap()
    };
    for_all(100, with_teacher, solves);
    for_all(6, with_teacher, minimises_its_measure);
}

fn random_features(ratio: f64, activation: &str) -> RandomFeatures {
    let formula = || Formula::parse(activation, Role::Activation, &[]).unwrap();
    let with_formula = |_| RandomFeatures::new(ratio, Activation::Relu)?.with_formula(formula());
    activation.parse().map_or_else(with_formula, |named| RandomFeatures::new(ratio, named)).unwrap()
}

#[test]
fn an_activation_written_as_a_formula_gives_its_own_numbers() {
    for (name, text) in [("relu", "pos(s)"), ("erf", "erf(s)"), ("tanh", "tanh(s)"), ("sign", "2*step(s)-1")]
    {
        let [named, formula] = [name, text].map(|text| {
            let features = random_features(1.5, text);
            Model::builder().inputs(Inputs::Features(features)).build().unwrap()
        });
        assert_eq!(compared(&Theory::new(&named).unwrap(), formula, [3.0; 2], 2.0, |_| Some(1.0)), None);
    }
    // Features without a linear part see nothing of the teacher, and those without any other are inputs again.
    for (text, overlap) in [("cos(s)", 0.0..1e-12), ("sin(5*s)", 1e-12..1e-8), ("s", 0.7..0.9)] {
        let features = random_features(3.0, text);
        let theory =
            Theory::new(&Model::builder().inputs(Inputs::Features(features)).build().unwrap()).unwrap();
        let found = theory.predict(Learner::Soft(1.0), 2.0).unwrap().get(Observable::R).unwrap();
        assert!(overlap.contains(&found.abs()), "{text}: {found}");
        assert_eq!(theory.alpha_msp().unwrap().is_infinite(), text == "s");
    }
}

/// On a logit teacher, the logistic loss at its best C is nearly as well calibrated as Bayes.
#[test]
fn c_opt_minimises_each_measure_and_never_beats_bayes() {
    let measured = |rng: &mut Rng| {
        let measure =
            [Observable::LogLoss, Observable::Brier, Observable::BalancedError][rng.random_range(0..3)];
        any_model(rng).to_builder().loss(Loss::Logistic).measure(measure).build().unwrap()
    };
    for_all(15, measured, minimises_its_measure);
    let model = Model::builder()
        .channel(Channel::logit(2.0).unwrap())
        .loss(Loss::Logistic)
        .measure(Observable::LogLoss);
    let theory = Theory::new(&model.build().unwrap()).unwrap();
    for measure in [Observable::LogLoss, Observable::Brier] {
        let [student, bayes] = [Learner::Optimal, Learner::Bayes]
            .map(|learner| theory.predict(learner, 3.0).unwrap().get(measure).unwrap());
        assert!(bayes <= student && student < 1.01 * bayes, "{student} against {bayes}");
    }
}
