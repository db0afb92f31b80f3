//! The maximal stability past α_MSP, where it is negative and the problem is not convex.
//!
//! At each overlap R, κ(R) solves α·E(κ − z)₊² = 1 − R². The answer is the global maximum of κ(R).

use smc_core::numeric::compact;
use smc_core::{Error, Observable, Result};

use crate::loss_side::{Averages, Fields, Regime};
use crate::numerics::scalar::{Tangent, newton_root, root_between};
use crate::{Prediction, Status, Theory};

/// The spacing of the scan in asinh(m/σ).
const SPACING: f64 = 0.1;
/// Two maxima whose κ differ by less are mirror images.
const TIE: f64 = 1e-13;
/// A sign change of dκ/dR that leaves more than this is rounding, and no maximum.
const MAX_RESIDUAL: f64 = 1e-8;

pub fn negative_margin(theory: &Theory, alpha: f64) -> Result<Prediction> {
    let mut kappa = 0.0;
    let mut at = |angle: f64| {
        let (fields, rise) = margin_at(theory, alpha, angle, kappa)?;
        kappa = fields.margin;
        Some((fields, rise))
    };
    let steps = ((6.0 + alpha.ln()) / SPACING) as i32;
    let mut best: Option<(Fields, f64)> = None;
    let mut was_rising = false;
    // The offset keeps R = 0, which symmetry can make stationary, off the grid.
    for angle in (-steps..=steps).map(|i| (f64::from(i) + 0.37) * SPACING) {
        let is_rising = at(angle).ok_or_else(|| failure(alpha))?.1 > 0.0;
        if was_rising && !is_rising {
            let peak = root_between(|angle| Some(at(angle)?.1), angle - SPACING, angle, 1e-14);
            let peak = peak.and_then(&mut at).ok_or_else(|| failure(alpha))?;
            // Of two mirror images, the later has R > 0.
            if best.is_none_or(|(fields, _)| peak.0.margin > fields.margin - TIE) {
                best = Some(peak);
            }
        }
        was_rising = is_rising;
    }
    let (fields, rise) = best.filter(|(_, rise)| rise.abs() < MAX_RESIDUAL).ok_or_else(|| failure(alpha))?;
    let observed = theory.observe(alpha, fields, || theory.input_side.sensitivity(&fields, 1.0, 0.0)).0;
    // These depend on the norm, which a negative margin doesn't have.
    let undefined = [Observable::Q, Observable::SvFraction, Observable::LogLoss, Observable::Brier];
    let prediction =
        undefined.into_iter().fold(observed, |prediction, observable| prediction.with(observable, None));
    let residual = rise.abs().max(excess(alpha, &fields, &theory.loss_side.averages(&fields)).abs());
    Ok(Prediction { status: Status::RsUnstable, residual, ..prediction })
}

/// ln of α·E(κ − z)₊² over 1 − R².
fn excess(alpha: f64, fields: &Fields, sums: &Averages) -> f64 {
    (alpha * sums.square / (fields.sigma * fields.sigma)).ln()
}

/// The fields of unit norm with their margin κ, and a relative measure of dκ/dR.
fn margin_at(theory: &Theory, alpha: f64, angle: f64, start: f64) -> Option<(Fields, f64)> {
    let (m, sigma) = (angle.tanh(), 1.0 / angle.cosh());
    let fields = |kappa: f64| Fields::new(m, sigma, 1.0, Regime::Hard).with_margin(kappa);
    let mut sums = Averages::default();
    let tangent = |kappa: f64| {
        sums = theory.loss_side.averages(&fields(kappa));
        Tangent {
            value: excess(alpha, &fields(kappa), &sums),
            slope: 2.0 * sums.dual / sums.square,
            noise: 1e-14,
        }
    };
    let kappa = newton_root(tangent, start, sigma)?;
    let terms = sums.toward_teacher + sums.away_from_teacher + sums.slope + 1.0 / alpha;
    Some((fields(kappa), (sums.along_teacher() + m * (sums.slope - 1.0 / alpha)) / terms))
}

fn failure(alpha: f64) -> Error {
    Error::NotConverged(format!(
        "the maximal stability at alpha = {} is beyond double precision",
        compact(alpha)
    ))
}
