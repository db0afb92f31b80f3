//! The cases in which the saddle-point equations degenerate, and a closed form takes over.

use smc_core::loss::Tail;
use smc_core::numeric::Cell;
use smc_core::{Error, Observable, Result};

use crate::loss_side::{Fields, Regime};
use crate::vanishing::vanishing;
use crate::{Prediction, Status, Theory};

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
    inputs.is_teacher_free()
        && theory.model.noise() == 0.0
        && theory.model.channel().is_sharp()
        && (regime == Regime::Hard || theory.loss.has_hard_margin() || !inputs.has_learning_block())
}

/// The prediction where the student is the teacher, or has no weights to speak of.
pub fn degenerate(theory: &Theory, regime: Regime, alpha: f64, c: f64) -> Result<Option<Prediction>> {
    let inputs = &theory.input_side;
    if is_exact(theory, regime) {
        let exact = Prediction::new(alpha, [0.0; 3], Status::Exact)
            .with(Observable::EpsT, 0.0)
            .with(Observable::R, 1.0);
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
        && (is_one_class || (regime != Regime::Hard && (c == 0.0 || alpha >= theory.alpha_constant())));
    let is_constant = match inputs.elastic_net {
        Some(net) if !is_outweighed => c <= vanishing(theory, net, alpha)?.c,
        _ => is_outweighed,
    };
    Ok(is_constant.then(|| constant(theory, alpha, c)))
}

fn weightless(theory: &Theory, prediction: Prediction) -> Prediction {
    prediction
        .with(Observable::Q, 0.0)
        .with(Observable::Kappa, f64::INFINITY)
        .with(Observable::B, 0.0)
        .with(Observable::SvFraction, theory.loss.has_support_vectors().then_some(1.0))
}

/// Only orders too large to learn remain: they store each pattern, and say nothing elsewhere.
fn storing(theory: &Theory, regime: Regime, alpha: f64, c: f64) -> Prediction {
    let trace = theory.input_side.trace();
    let costs = if c.is_infinite() {
        let has_no_minimum = regime == Regime::Soft && theory.loss.tail == Tail::Exponential;
        [0.0, 0.0, if has_no_minimum { c } else { 0.5 * alpha / trace }]
    } else {
        let v = (c * trace).max(1e-100);
        let trained = theory.loss_side.trained(&Fields {
            m: 0.0,
            sigma: 1e-30,
            v,
            margin: 1.0,
            majority_slack: 1.0,
            regime,
        });
        [trained.loss, trained.slack, c * alpha * (trained.loss + 0.5 * trained.dual_times_field)]
    };
    let guessing = weightless(theory, Prediction::new(alpha, [0.5; 3], Status::Ok));
    guessing.with(Observable::EpsT, 0.0).with(Observable::R, 0.0).with_costs(costs)
}

/// w = 0, and any bias minimises W·p₊ℓ(b) + p₋ℓ(−b).
pub fn constant(theory: &Theory, alpha: f64, c: f64) -> Prediction {
    let (side, loss) = (&theory.loss_side, theory.model.loss());
    let is_unbounded = side.log_odds.is_infinite() && theory.loss.tail == Tail::Exponential;
    let bias = side.constant_bias() * if is_unbounded { f64::INFINITY } else { 1.0 };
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
        .with(Observable::Nonzero, theory.input_side.elastic_net.map(|_| 0.0))
        .with_costs(costs);
    if theory.loss.has_kink() {
        // With a bias the whole larger class lies on the margin, and the dual solution is not unique.
        prediction = prediction.with(Observable::SvFraction, None);
    }
    Prediction { x: (c > 0.0).then_some(0.0), ..prediction }
}

/// C → 0: every pattern's dual variable is its weight times C·f(0). The fields are in units of C·f(0).
pub fn hebb(theory: &Theory, alpha: f64) -> Prediction {
    let (inputs, side) = (&theory.input_side, &theory.loss_side);
    let (mean_stability, mean_square) = side.sums_of_constant_duals(|_| 1.0);
    let free_shares = inputs.free_shares();
    let free: f64 = free_shares.iter().sum();
    let (m, sigma, v, parts) = if free > 0.0 {
        // Blocks of size 0 have an infinite gain, and drown the rest.
        let sigma = (free * (1.0 - free)).max(1e-60).sqrt();
        (free.copysign(mean_stability), sigma, 0.0, free_shares.iter().map(|share| share / free).collect())
    } else {
        let (gains, m_hat) = (inputs.gains(1.0, 0.0), alpha * mean_stability);
        let sigma = (alpha * mean_square * gains.noise + m_hat * m_hat * gains.variance).sqrt();
        (m_hat * gains.mean, sigma, gains.v, inputs.overlap_parts(1.0, 0.0))
    };
    // Where the classes tie, the bias gives them equal mean fields.
    let mean_field = |label: f64| {
        let stability = side.population.of_class(label, Cell::stability) / side.population.class_share(label);
        m * stability + v * side.class_weight(label)
    };
    let bias = if side.solves_for_bias() { 0.5 * (mean_field(-1.0) - mean_field(1.0)) } else { 0.0 };
    let fields =
        Fields { m, sigma, v, margin: 0.0, majority_slack: -side.majority() * bias, regime: Regime::Hebb };
    let mut prediction = weightless(theory, theory.observe(alpha, fields).0).with_costs([
        theory.model.loss().value(0.0),
        1.0,
        0.0,
    ]);
    prediction.x = Some(inputs.trace());
    if theory.model.has_bias() {
        prediction.status = Status::BiasUndetermined;
    }
    theory.with_orders(prediction, || parts)
}

/// The same direction, which fits the data, with a norm that has gone to infinity.
pub fn diverging(prediction: Prediction) -> Prediction {
    let bias = prediction.get(Observable::B).map(|b| if b == 0.0 { b } else { b * f64::INFINITY });
    prediction
        .with(Observable::Q, f64::INFINITY)
        .with(Observable::Kappa, 0.0)
        .with(Observable::B, bias)
        .with_costs([0.0, 0.0, f64::INFINITY])
}

/// A rising loss at C = ∞ with as many patterns as features: the fit is exact, and all noise.
pub fn interpolation_peak(theory: &Theory, alpha: f64) -> Prediction {
    let prediction = Prediction::new(alpha, [0.5; 3], Status::Ok)
        .with(Observable::EpsT, 0.0)
        .with(Observable::R, 0.0)
        .with(Observable::B, (!theory.loss_side.solves_for_bias()).then_some(0.0));
    let prediction = Prediction { x: Some(0.0), sine: Some(1.0), ..diverging(prediction) };
    theory.with_orders(prediction, || theory.input_side.free_shares())
}
