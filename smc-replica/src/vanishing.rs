//! The C below which an L1 penalty leaves no weight at all, and the attacks that do the same at any C.

use smc_core::{AttackNorm, Error, Result};

use crate::Theory;
use crate::elastic_net::ElasticNet;
use crate::loss_side::{Averages, Constant, Fields};
use crate::numerics::scalar::root_of_rising;

/// At this many deviations, the share of the weights that survive a threshold is 1e-283.
const UNDERFLOW: f64 = 36.0;
/// At this many it is 1e-6, and the student has yet to learn anything.
const ONSET: f64 = 5.0;
/// With a kink and a bias the weights set in at a definite C. This factor above it, Q can be resolved.
const ONSET_AT_KINK: f64 = 1.02;
/// A sign change with a larger residual than this is a jump, and no root.
const MAX_RESIDUAL: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
pub struct Vanishing {
    /// Up to this C, w = 0.
    pub c: f64,
    /// A C just above, at which the equations are well behaved.
    pub onset: f64,
}

/// Whether an attack alone leaves no weight. Where a class lies on a kink, a weaker attack may do that too.
pub fn is_overwhelmed(theory: &Theory, alpha: f64) -> bool {
    let inputs = &theory.input_side;
    if inputs.attack == 0.0 {
        return false;
    }
    let Constant { along, square, mean, .. } = *theory.loss_side.constant();
    // The size of the loss's gradient at w = 0, in the norm that is dual to the attack's.
    let gradient = match inputs.attack_norm {
        AttackNorm::Two => inputs.weight_square(1.0, 0.0, alpha * along, alpha * square).sqrt(),
        _ => UNDERFLOW * inputs.elastic_net.deviation_on_teacher(alpha * along, (alpha * square).sqrt()),
    };
    gradient <= inputs.attack * alpha * mean
}

/// Where no closed form tells when a class lies on a kink, the weights may vanish at a larger C too.
pub fn vanishing(theory: &Theory, alpha: f64) -> Result<Vanishing> {
    let (side, net) = (&theory.loss_side, theory.input_side.elastic_net);
    if theory.has_closed_threshold() {
        let penalty = critical_penalty(theory, net, alpha).ok_or_else(|| {
            Error::NotConverged(
                "the C at which the L1 penalty leaves no weight is beyond double precision".into(),
            )
        })?;
        return Ok(Vanishing { c: net.ratio / penalty, onset: ONSET_AT_KINK * net.ratio / penalty });
    }
    // Weights this rare don't move the fields, so every pattern has the f of the constant classifier.
    let Constant { along, square, mean, .. } = *side.constant();
    let deviation = net.deviation_on_teacher(alpha * along, (alpha * square).sqrt());
    let c_at = |deviations: f64| {
        net.ratio / (deviations * deviation - theory.input_side.attack * alpha * mean).max(0.0)
    };
    // Beside a strong attack, few weights ever survive.
    let onset = c_at(ONSET).min(net.ratio / deviation).max(2.0 * c_at(UNDERFLOW));
    Ok(Vanishing { c: c_at(UNDERFLOW), onset })
}

/// The θr at which Q reaches 0 for a kink with a bias, or 0 if the classifier is constant at every C.
///
/// The larger class lies on the kink there, and V, m, σ and 1 − |b| vanish together. In units of V, the patterns on
/// the margin are as many as the weights that survive, which fixes the threshold. That leaves m and σ to find.
fn critical_penalty(theory: &Theory, net: ElasticNet, alpha: f64) -> Option<f64> {
    let mut fields = Fields::beside_the_kink();
    let (mut last_angle, mut last_penalty) = (0.0, 0.0);
    let mut residuals = |log_sigma: f64, angle: f64| {
        (fields.m, fields.sigma) = (log_sigma.exp() * angle.sinh(), log_sigma.exp());
        let sums: Averages = theory.loss_side.balanced_averages(&mut fields)?;
        let (v_hat, deviation) = (alpha * sums.slope, (alpha * sums.square).sqrt());
        let m_hat = alpha * sums.along_teacher() + fields.m * v_hat;
        let survivors = |log_penalty: f64| net.survivors(m_hat, deviation, deviation * log_penalty.exp());
        let surplus =
            |log_penalty: f64| Some(1.0 - net.mean(&survivors(log_penalty), |left| left.share) / v_hat);
        let log_penalty = if v_hat < 1.0 {
            last_penalty = root_of_rising(surplus, last_penalty, 0.1, 64.0)?;
            last_penalty
        } else {
            f64::NEG_INFINITY
        };
        let both = survivors(log_penalty);
        let noise =
            (deviation * net.mean(&both, |left| left.square).sqrt()).hypot(m_hat * both[1].distortion.sqrt());
        let of_m =
            (fields.m * v_hat * both[1].zeros - alpha * sums.along_teacher() * both[1].share) / deviation;
        Some(((fields.sigma * v_hat / noise).ln(), of_m, deviation * log_penalty.exp()))
    };
    let mut solve_for_m = |log_sigma: f64| {
        last_angle = root_of_rising(|angle| Some(residuals(log_sigma, angle)?.1), last_angle, 0.05, 32.0)?;
        residuals(log_sigma, last_angle)
    };
    let log_sigma = root_of_rising(|log_sigma| Some(solve_for_m(log_sigma)?.0), 0.0, 0.5, 32.0)?;
    solve_for_m(log_sigma).filter(|found| found.0.abs() < MAX_RESIDUAL).map(|found| found.2)
}
