//! What a regression's student is worth, and the cases in which a closed form takes the place of its saddle point.

use smc_core::loss::duals_at;
use smc_core::{Observable, Observables, Target};

use crate::loss_side::{Fields, REACH, Regime, Trained, flat_slacks};
use crate::{Prediction, Status, Theory, limits};

/// An m or a b that was extrapolated is this close to its limit, in units of the target's size.
const EXTRAPOLATED: f64 = 1e-7;
/// Stands in for V = 0.
const NO_STEP: f64 = 1e-100;

/// Everything that follows from the fields alone, and the means from which its cost follows.
pub fn observe(theory: &Theory, target: &Target, alpha: f64, fields: Fields) -> (Prediction, Trained) {
    let (side, norm) = (&theory.loss_side, fields.norm());
    let (trained, bias) = (side.trained(&fields), side.bias(&fields));
    let observables = square_errors(theory, target, &fields)
        .with(Observable::Mae, target.absolute_error(fields.m, fields.sigma, bias))
        .with(Observable::R, overlap(&fields))
        .with(Observable::Q, norm * norm)
        .with(Observable::B, bias)
        .with(Observable::TrainLoss, trained.loss)
        .with(Observable::TrainMse, trained.square_slack);
    let sine = Some(fields.sigma / norm).filter(|sine| !sine.is_nan());
    (Prediction { sine, ..Prediction::of(alpha, observables, Status::Ok) }, trained)
}

/// R. That of an even target is 0 but for the rounding in E[sf].
fn overlap(fields: &Fields) -> f64 {
    let overlap = fields.m / fields.norm();
    if overlap.abs() < 10.0 * f64::EPSILON { 0.0 } else { overlap }
}

/// `mse`, `r2` and `excess`.
pub fn square_errors(theory: &Theory, target: &Target, fields: &Fields) -> Observables {
    target.square_errors(fields.m_missing, fields.sigma, theory.loss_side.bias(fields))
}

/// The student m·s + b, whose training has moved no field. Without an m it is constant.
fn straight(theory: &Theory, target: &Target, alpha: f64, (m, bias): (f64, f64), c: f64) -> Prediction {
    let fields = Fields { majority_slack: -bias, ..theory.loss_side.fields(m, 0.0, NO_STEP, Regime::Soft) };
    let (prediction, trained) = observe(theory, target, alpha, fields);
    let status = match prediction.get(Observable::Excess) {
        _ if m == 0.0 => Status::Constant,
        Some(0.0) => Status::Exact,
        _ => Status::Ok,
    };
    let nonzero = if m == 0.0 { 0.0 } else { theory.model.sparsity() };
    // The deviation that stands in for 0 leaves a trace.
    let [loss, square] =
        [trained.loss, trained.square_slack].map(|mean| if mean.abs() < 1e-90 { 0.0 } else { mean });
    let prediction = prediction
        .with(Observable::TrainLoss, loss)
        .with(Observable::TrainMse, square)
        .with(Observable::Cost, if loss == 0.0 || c == 0.0 { 0.0 } else { c * alpha * loss })
        .with(Observable::Nonzero, theory.input_side.has_l1().then_some(nonzero));
    Prediction { status, x: (c > 0.0).then_some(0.0), ..prediction }
}

/// w = 0, and any bias minimises the loss.
pub fn constant(theory: &Theory, target: &Target, alpha: f64, c: f64) -> Prediction {
    straight(theory, target, alpha, (0.0, theory.loss_side.constant().bias), c)
}

/// The student without noise whose m and b were extrapolated to these. It lies along some of the labels.
pub fn noiseless(theory: &Theory, target: &Target, alpha: f64, (m, bias): (f64, f64), c: f64) -> Prediction {
    let moments = target.moments();
    let size = moments.mean.hypot(moments.slope).hypot(moments.rest.sqrt());
    let rounded = |value: f64, likely: f64| {
        [0.0, likely].into_iter().find(|to| (value - to).abs() < EXTRAPOLATED * size).unwrap_or(value)
    };
    straight(theory, target, alpha, (rounded(m, moments.slope), rounded(bias, moments.mean)), c)
}

/// Whether the teacher itself fits every label at no cost.
pub fn is_realizable(theory: &Theory, target: &Target) -> bool {
    let duals = theory.model.loss().ask(|loss| duals_at(loss, &loss.pieces(), 0.0));
    let tube = flat_slacks(theory.model.loss()).map_or(0.0, |(from, to)| to.min(-from).max(0.0));
    target.is_linear()
        && (target.moments().mean == 0.0 || theory.model.has_bias())
        && target.kinds().all(|kind| REACH * kind.noise <= tube && kind.gain == 1.0)
        && (duals.0..=duals.1).contains(&0.0)
}

/// The teacher itself.
pub fn exact(theory: &Theory, target: &Target, alpha: f64) -> Prediction {
    let moments = target.moments();
    straight(theory, target, alpha, (moments.slope, moments.mean), 1.0).with(Observable::Cost, None)
}

/// C → 0: the weights vanish along Σ f·x, where each pattern has the f of the constant student.
pub fn hebb(theory: &Theory, target: &Target, alpha: f64) -> Prediction {
    let at_zero = theory.loss_side.constant();
    let (fields, parts) = limits::hebb_direction(theory, alpha, at_zero.along, at_zero.square);
    let prediction = constant(theory, target, alpha, 0.0).with(Observable::R, overlap(&fields));
    if prediction.get(Observable::R).is_none() {
        return prediction;
    }
    let (x, sine) = (Some(theory.input_side.trace()), Some(fields.sigma / fields.norm()));
    theory.with_orders(Prediction { status: Status::Ok, x, sine, ..prediction }, || parts)
}

/// C = ∞ with as many patterns as features: the fit is exact, and all noise, unless there is none.
pub fn interpolation_peak(theory: &Theory, target: &Target, alpha: f64) -> Prediction {
    if is_realizable(theory, target) && theory.input_side.unlearnable_share() == 0.0 {
        let cost = 0.5 * theory.input_side.weight_square(0.0, 1.0, target.moments().slope, 0.0);
        return exact(theory, target, alpha).with(Observable::Cost, cost);
    }
    let infinite = [Observable::Mse, Observable::Mae, Observable::Excess, Observable::Q, Observable::Cost];
    let values = infinite.map(|observable| (observable, f64::INFINITY)).into_iter();
    let zero =
        [Observable::R, Observable::TrainLoss, Observable::TrainMse].map(|observable| (observable, 0.0));
    let observables = values
        .chain(zero)
        .fold(Observables::default(), |all, (observable, value)| all.with(observable, value));
    let prediction = Prediction::of(alpha, observables, Status::Ok)
        .with(Observable::R2, f64::NEG_INFINITY)
        .with(Observable::B, (!theory.model.has_bias()).then_some(0.0));
    theory.with_orders(Prediction { x: Some(0.0), sine: Some(1.0), ..prediction }, || {
        theory.input_side.free_shares()
    })
}
