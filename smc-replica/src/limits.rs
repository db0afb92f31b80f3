//! The cases in which the saddle-point equations degenerate, and a closed form takes over.

use smc_core::{Error, Observable, Result};

use crate::loss_side::{Fields, Response};
use crate::{Prediction, Status, Theory};

/// Refuses a scale past the kernel's degree, unless all that can be learnt there is learnt exactly.
pub fn check_scale(theory: &Theory) -> Result<()> {
    if theory.input_side.capacity() == 0.0 && !is_exact(theory, theory.response) {
        return Err(Error::Unsupported(
            "the scale is above the kernel's degree, which is the limit alpha -> inf of the scale that equals \
             the degree; use that scale with a large alpha"
                .into(),
        ));
    }
    Ok(())
}

/// The square loss also pulls back the patterns beyond the margin, so it leaks into the next order.
fn is_exact(theory: &Theory, response: Response) -> bool {
    let inputs = &theory.input_side;
    inputs.is_teacher_free()
        && theory.model.noise() == 0.0
        && (response != Response::Square || !inputs.has_learning_block())
}

/// The prediction where the student is the teacher, or has no weights to speak of.
pub fn degenerate(theory: &Theory, response: Response, alpha: f64, c: f64) -> Option<Prediction> {
    let inputs = &theory.input_side;
    if is_exact(theory, response) {
        let exact =
            Prediction::new(alpha, 0.0, Status::Exact).with(Observable::EpsT, 0.0).with(Observable::R, 1.0);
        return Some(theory.with_orders(Prediction { sine: Some(0.0), ..exact }, || inputs.free_shares()));
    }
    if !inputs.has_learning_block() && inputs.free_shares().iter().all(|&share| share == 0.0) {
        // Only orders too large to learn remain: they store each pattern, and say nothing elsewhere.
        let guessing =
            weightless(theory, Prediction::new(alpha, 0.5, Status::Ok)).with(Observable::EpsT, 0.0);
        return Some(theory.with_orders(guessing.with(Observable::R, 0.0), || inputs.free_shares()));
    }
    // A gap can swallow a whole class.
    let is_one_class = theory.loss_side.log_odds.is_infinite();
    let is_constant =
        is_one_class || (response != Response::Hard && (c == 0.0 || alpha >= theory.alpha_constant()));
    (theory.loss_side.has_unequal_classes() && is_constant).then(|| constant(theory, alpha, c))
}

fn weightless(theory: &Theory, prediction: Prediction) -> Prediction {
    prediction
        .with(Observable::Q, 0.0)
        .with(Observable::Kappa, f64::INFINITY)
        .with(Observable::B, 0.0)
        .with(Observable::SvFraction, theory.has_support_vectors().then_some(1.0))
}

/// w = 0, and the bias minimises p₊ℓ(b) + p₋ℓ(−b).
fn constant(theory: &Theory, alpha: f64, c: f64) -> Prediction {
    let side = &theory.loss_side;
    let bias = 1.0 - theory.model.loss().constant_slack(side.log_odds);
    let bias = if side.log_odds.is_infinite() && theory.response == Response::Logistic {
        f64::INFINITY
    } else {
        bias
    };
    let error = side.population.class_share(-side.majority());
    let mut prediction = weightless(theory, Prediction::new(alpha, error, Status::Constant))
        .with(Observable::EpsT, error)
        .with(Observable::B, side.majority() * bias);
    if theory.response == Response::Hinge {
        // The whole larger class lies on the margin, and the dual solution is not unique.
        prediction = prediction.with(Observable::SvFraction, None);
    }
    Prediction { x: (c > 0.0).then_some(0.0), ..prediction }
}

/// C → 0: every pattern pulls alike. The fields are in units of that pull.
pub fn hebb(theory: &Theory, alpha: f64) -> Prediction {
    let (inputs, mean_stability) = (&theory.input_side, theory.model.mean_stability());
    let free_shares = inputs.free_shares();
    let free: f64 = free_shares.iter().sum();
    let (m, sigma, v, parts) = if free > 0.0 {
        // Blocks of size 0 have an infinite gain, and drown the rest.
        let sigma = (free * (1.0 - free)).max(1e-60).sqrt();
        (free.copysign(mean_stability), sigma, 0.0, free_shares.iter().map(|share| share / free).collect())
    } else {
        let (gains, m_hat) = (inputs.gains(1.0, 0.0), alpha * mean_stability);
        let sigma = (alpha * gains.noise + m_hat * m_hat * gains.variance).sqrt();
        (m_hat * gains.mean, sigma, gains.v, inputs.overlap_parts(1.0, 0.0))
    };
    let fields = Fields { m, sigma, v, margin: 0.0, majority_slack: 0.0, response: Response::Hebb };
    let mut prediction = weightless(theory, theory.observe(alpha, fields));
    prediction.x = Some(inputs.trace());
    if theory.model.has_bias() {
        prediction.status = Status::BiasUndetermined;
    }
    theory.with_orders(prediction, || parts)
}

/// The same direction, with a norm that has gone to infinity.
pub fn diverging(prediction: Prediction) -> Prediction {
    let bias = prediction.get(Observable::B).map(|b| if b == 0.0 { b } else { b * f64::INFINITY });
    prediction.with(Observable::Q, f64::INFINITY).with(Observable::Kappa, 0.0).with(Observable::B, bias)
}

/// The square loss at C = ∞ with as many patterns as features: the fit is exact, and all noise.
pub fn interpolation_peak(theory: &Theory, alpha: f64) -> Prediction {
    let prediction = Prediction::new(alpha, 0.5, Status::Ok)
        .with(Observable::EpsT, 0.0)
        .with(Observable::R, 0.0)
        .with(Observable::B, (!theory.loss_side.solves_for_bias()).then_some(0.0));
    let prediction = Prediction { x: Some(0.0), sine: Some(1.0), ..diverging(prediction) };
    theory.with_orders(prediction, || theory.input_side.free_shares())
}
