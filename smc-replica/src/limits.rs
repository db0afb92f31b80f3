//! The cases in which the saddle-point equations degenerate, and a closed form takes over.

use smc_core::loss::{Tail, calibration_of};
use smc_core::numeric::{Cell, normal};
use smc_core::{Error, Observable, Result};

use crate::loss_side::{Fields, Regime};
use crate::vanishing::{is_overwhelmed, vanishing};
use crate::{Prediction, Status, Theory, regression};

/// The `log_loss` and the `brier` of a field of 0.
const GUESSING: [f64; 2] = [std::f64::consts::LN_2, 0.25];
/// A regression whose E f² at w = 0 is below this has every label inside its tube.
const NO_DUALS: f64 = 1e-14;

/// Refuses a scale past the kernel's degree, unless all that can be learnt there is learnt exactly.
pub fn check_scale(theory: &Theory) -> Result<()> {
    if theory.input_side.capacity() == 0.0 && !is_exact(theory, Regime::Soft) {
        return Err(Error::Unsupported(
            "the scale is above the kernel's degree, which is the limit alpha -> inf of the scale that equals \
             the degree; use that scale with a large alpha"
                .into(),
        ));
    }
    Ok(())
}

/// A loss that rises beyond the margin fits the labels themselves, and so leaks into the next order.
fn is_exact(theory: &Theory, regime: Regime) -> bool {
    let inputs = &theory.input_side;
    if let Some(target) = theory.model.target() {
        return inputs.is_teacher_free() && regression::is_realizable(theory, target);
    }
    inputs.is_teacher_free()
        && theory.model.noise() == 0.0
        && theory.model.channel().is_sharp()
        && (regime == Regime::Hard || !theory.loss.rises() || !inputs.has_learning_block())
}

/// The prediction where the student is the teacher, or has no weights to speak of.
pub fn degenerate(theory: &Theory, regime: Regime, alpha: f64, c: f64) -> Result<Option<Prediction>> {
    let inputs = &theory.input_side;
    if is_exact(theory, regime) {
        let exact = match theory.model.target() {
            Some(target) => regression::exact(theory, target, alpha),
            None => Prediction::new(alpha, [0.0; 3], Status::Exact)
                .with(Observable::EpsT, 0.0)
                .with(Observable::R, 1.0)
                .with_calibration(&theory.model, || if c > 0.0 { [0.0; 2] } else { GUESSING }),
        };
        return Ok(Some(
            theory.with_orders(Prediction { sine: Some(0.0), ..exact }, || inputs.free_shares()),
        ));
    }
    let has_nothing_to_learn =
        inputs.free_shares().iter().all(|&share| share == 0.0) || theory.model.noise() == 0.5;
    if !inputs.has_learning_block() && has_nothing_to_learn {
        return Ok(Some(theory.with_orders(storing(theory, regime, alpha, c), || inputs.free_shares())));
    }
    // A gap can swallow a whole class.
    let is_one_class = theory.loss_side.log_odds.is_infinite();
    let is_outweighed = theory.loss_side.has_unequal_classes()
        && (is_one_class
            || (regime != Regime::Hard
                && ((c == 0.0 && !starts_on_kink(theory)) || alpha >= theory.alpha_constant())));
    let is_inside_tube = theory.loss_side.has_tube()
        && theory.loss_side.constant().square < NO_DUALS * theory.loss_side.dual_unit().powi(2);
    let is_constant = is_outweighed
        || is_inside_tube
        || is_overwhelmed(theory, alpha)
        || (inputs.has_l1() && c <= vanishing(theory, alpha)?.c);
    Ok(is_constant.then(|| constant(theory, alpha, c)))
}

/// Whether w = 0 puts every pattern on a kink at h = 0. The limit C → 0 is then not Hebb's rule.
pub fn starts_on_kink(theory: &Theory) -> bool {
    let constant = theory.loss_side.constant();
    constant.is_on_kink && constant.bias == 0.0
}

/// That limit, by Richardson's extrapolation from two solutions whose fields are so small that only this kink counts.
pub fn from_the_kink(
    theory: &Theory,
    alpha: f64,
    solve: impl Fn(f64) -> Result<Prediction>,
) -> Result<Prediction> {
    /// About the size of those fields. Its square is the error, and the last digit of 1 over it is their rounding.
    const FAINT: f64 = 1e-5;
    let c = FAINT * theory.input_side.c_scales().0 / ((alpha + alpha.sqrt()) * theory.loss_side.dual_unit());
    let (fine, coarse) = (solve(c)?, solve(2.0 * c)?);
    if fine.status == Status::Constant {
        return Ok(constant(theory, alpha, 0.0));
    }
    let mut limit = weightless(theory, fine.clone()).with_costs([theory.model.loss().value(0.0), 1.0, 0.0]);
    for observable in [
        Observable::EpsG,
        Observable::EpsT,
        Observable::EpsPos,
        Observable::EpsNeg,
        Observable::EpsAdv,
        Observable::R,
    ] {
        limit = limit.with(
            observable,
            fine.get(observable).zip(coarse.get(observable)).map(|(fine, coarse)| 2.0 * fine - coarse),
        );
    }
    Ok(limit)
}

fn weightless(theory: &Theory, prediction: Prediction) -> Prediction {
    prediction
        .with(Observable::Q, 0.0)
        .with(Observable::Kappa, f64::INFINITY)
        .with(Observable::B, 0.0)
        .with(Observable::SvFraction, theory.loss.has_support_vectors().then_some(1.0))
        .with_calibration(&theory.model, || GUESSING)
}

/// Only orders too large to learn remain: they store each pattern, and say nothing elsewhere.
fn storing(theory: &Theory, regime: Regime, alpha: f64, c: f64) -> Prediction {
    let trace = theory.input_side.trace();
    if let Some(target) = theory.model.target() {
        let (regime, c) = if c.is_infinite() { (Regime::Interpolating, 1.0) } else { (regime, c) };
        let fields = theory.loss_side.fields(0.0, 0.0, (c * trace).max(1e-100), regime);
        let (prediction, trained) = regression::observe(theory, target, alpha, fields);
        let cost = c * alpha * (trained.loss + 0.5 * trained.dual_times_field);
        return prediction.with(Observable::R, 0.0).with(Observable::Cost, cost);
    }
    let costs = if c.is_infinite() {
        let has_no_minimum = regime == Regime::Soft && theory.loss.tail == Tail::Exponential;
        [0.0, 0.0, if has_no_minimum { c } else { 0.5 * alpha / trace }]
    } else {
        let v = (c * trace).max(1e-100);
        let trained = theory.loss_side.trained(&Fields::new(0.0, 1e-30, v, regime));
        [trained.loss, trained.slack, c * alpha * (trained.loss + 0.5 * trained.dual_times_field)]
    };
    let guessing = weightless(theory, Prediction::new(alpha, [0.5; 3], Status::Ok));
    guessing.with(Observable::EpsT, 0.0).with(Observable::R, 0.0).with_costs(costs)
}

/// w = 0, and any bias minimises W·p₊ℓ(b) + p₋ℓ(−b).
pub fn constant(theory: &Theory, alpha: f64, c: f64) -> Prediction {
    if let Some(target) = theory.model.target() {
        return regression::constant(theory, target, alpha, c);
    }
    let (side, loss) = (&theory.loss_side, theory.model.loss());
    let is_unbounded = side.log_odds.is_infinite() && theory.loss.tail == Tail::Exponential;
    let bias = side.constant().bias * if is_unbounded { f64::INFINITY } else { 1.0 };
    let errors = theory.tests.errors(0.0, 0.0, bias);
    let mean = |of: &dyn Fn(f64) -> f64| {
        side.population.cells.iter().map(|cell| cell.mass() * of(cell.label)).sum::<f64>()
    };
    let weighted_loss = mean(&|label| side.class_weight(label) * loss.value(label * bias));
    let costs = [
        mean(&|label| loss.value(label * bias)),
        mean(&|label| (1.0 - label * bias).max(0.0)),
        if weighted_loss > 0.0 { c * alpha * weighted_loss } else { 0.0 },
    ];
    let mut prediction = weightless(theory, Prediction::new(alpha, errors, Status::Constant))
        .with(Observable::EpsT, errors[0])
        .with(Observable::B, bias)
        .with(Observable::Nonzero, theory.input_side.has_l1().then_some(0.0))
        .with(Observable::EpsAdv, theory.model.test_attack().map(|_| errors[0]))
        .with_calibration(&theory.model, || {
            [0, 1].map(|i| mean(&|label| calibration_of(label * bias)[i].min(f64::MAX)))
        })
        .with_costs(costs);
    if theory.loss.has_kink() || side.constant().is_on_kink {
        // A whole class lies on the kink, and the dual solution is not unique.
        prediction = prediction.with(Observable::SvFraction, None);
    }
    Prediction { x: (c > 0.0).then_some(0.0), ..prediction }
}

/// The direction Σ f·x for dual variables with this E[τsf] and E f², and each block's part of its overlap.
pub fn hebb_direction(theory: &Theory, alpha: f64, along: f64, square: f64) -> (Fields, Vec<f64>) {
    let (inputs, free_shares) = (&theory.input_side, theory.input_side.free_shares());
    let free: f64 = free_shares.iter().sum();
    let (m, sigma, v, parts) = if free > 0.0 {
        // Blocks of size 0 have an infinite gain, and drown the rest.
        let sigma = (free * (1.0 - free)).max(1e-60).sqrt();
        (free.copysign(along), sigma, 0.0, free_shares.iter().map(|share| share / free).collect())
    } else {
        let (gains, m_hat) = (inputs.gains(1.0, 0.0), alpha * along);
        let sigma = (alpha * square * gains.noise + m_hat * m_hat * gains.variance).sqrt();
        (m_hat * gains.mean, sigma, gains.v, inputs.overlap_parts(1.0, 0.0))
    };
    (Fields::new(m, sigma, v, Regime::Hebb).with_margin(0.0), parts)
}

/// C → 0: every pattern's dual variable is its weight times C·f(0). The fields are in units of C·f(0).
pub fn hebb(theory: &Theory, alpha: f64) -> Prediction {
    if let Some(target) = theory.model.target() {
        return regression::hebb(theory, target, alpha);
    }
    let (inputs, side) = (&theory.input_side, &theory.loss_side);
    let mean = |term: &dyn Fn(&Cell, f64) -> f64| {
        side.population.cells.iter().map(|cell| term(cell, side.class_weight(cell.label))).sum()
    };
    let (along, square) = (
        mean(&|cell, weight| weight * cell.stability()),
        mean(&|cell, weight| weight * weight * cell.mass()),
    );
    let (fields @ Fields { m, v, .. }, parts) = hebb_direction(theory, alpha, along, square);
    // Where the classes tie, the bias gives them equal mean fields.
    let mean_field = |label: f64| {
        let stability = side.population.of_class(label, Cell::stability) / side.population.class_share(label);
        m * stability + v * side.class_weight(label)
    };
    let bias = if side.solves_for_bias() { 0.5 * (mean_field(-1.0) - mean_field(1.0)) } else { 0.0 };
    let fields = Fields { majority_slack: -side.majority() * bias, ..fields };
    let observed = theory.observe(alpha, fields, || inputs.sensitivity(&fields, 1.0, 0.0)).0;
    let mut prediction = weightless(theory, observed).with_costs([theory.model.loss().value(0.0), 1.0, 0.0]);
    prediction.x = Some(inputs.trace());
    if theory.model.has_bias() {
        prediction.status = Status::BiasUndetermined;
    }
    theory.with_orders(prediction, || parts)
}

/// The same direction, which fits the data, with a norm that has gone to infinity.
pub fn diverging(prediction: Prediction) -> Prediction {
    let bias = prediction.get(Observable::B).map(|b| if b == 0.0 { b } else { b * f64::INFINITY });
    // It is then sure of every label, the wrong ones too.
    let (error, is_calibrated) = (prediction.eps_g(), prediction.get(Observable::Brier).is_some());
    prediction
        .with(Observable::LogLoss, is_calibrated.then_some(if error > 0.0 { f64::INFINITY } else { 0.0 }))
        .with(Observable::Brier, is_calibrated.then_some(error))
        .with(Observable::Q, f64::INFINITY)
        .with(Observable::Kappa, 0.0)
        .with(Observable::B, bias)
        .with_costs([0.0, 0.0, f64::INFINITY])
}

/// A rising loss at C = ∞ with as many patterns as features: the fit is exact, and all noise.
pub fn interpolation_peak(theory: &Theory, alpha: f64) -> Prediction {
    if let Some(target) = theory.model.target() {
        return regression::interpolation_peak(theory, target, alpha);
    }
    let noise = Fields::new(0.0, 1.0, 0.0, Regime::Interpolating);
    let attacked = |attack: f64| normal::tail(-attack * theory.input_side.sensitivity(&noise, 0.0, 1.0));
    let prediction = Prediction::new(alpha, [0.5; 3], Status::Ok)
        .with(Observable::EpsAdv, theory.model.test_attack().map(attacked))
        .with(Observable::EpsT, 0.0)
        .with(Observable::R, 0.0)
        .with(Observable::B, (!theory.loss_side.solves_for_bias()).then_some(0.0));
    let prediction = Prediction { x: Some(0.0), sine: Some(1.0), ..diverging(prediction) };
    theory.with_orders(prediction, || theory.input_side.free_shares())
}
