//! The two values of α at which the character of the solution changes.
//!
//! Both are r = 0 problems without a scale, in which all visible blocks have the same gain. The
//! teacher's hidden part then acts as noise, and adds m² times the hidden ratio to σ².

use smc_core::{Error, Result};

use crate::input_side::InputSide;
use crate::loss_side::{Averages, Fields, LossSide, Regime};
use crate::numerics::scalar::root_of_rising;

/// A sign change with a larger residual than this is a jump, and no root.
const MAX_RESIDUAL: f64 = 1e-8;

/// Where the hard margin shrinks to nothing.
#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub alpha: f64,
    /// The student there, in arbitrary units, if α is finite.
    pub fields: Option<Fields>,
    pub residual: f64,
}

/// α_MSP = n / min E(−z)₊², over m and b at unit visible noise. The problem is convex.
pub fn capacity(loss_side: &LossSide, input_side: &InputSide) -> Result<Capacity> {
    let hidden = input_side.hidden_ratio();
    let is_one_class = loss_side.log_odds.is_infinite();
    if input_side.capacity().is_infinite() || is_one_class || (hidden == 0.0 && is_realizable(loss_side)) {
        return Ok(Capacity { alpha: f64::INFINITY, fields: None, residual: 0.0 });
    }
    let mut fields = Fields::new(0.0, 1.0, 1.0, Regime::Hard).with_margin(0.0);
    // A student that sees nothing of the teacher stays at m = 0.
    let is_blind = hidden.is_infinite();
    let hidden = if is_blind { 0.0 } else { hidden };
    let mut at = |angle: f64| {
        fields.m = angle.sinh();
        fields.sigma = (1.0 + hidden * fields.m * fields.m).sqrt();
        let sums = loss_side.balanced_averages(&mut fields)?;
        Some((if is_blind { angle } else { imbalance(&fields, &sums, hidden) }, fields, sums))
    };
    let angle = root_of_rising(|angle| Some(at(angle)?.0), 0.0, 0.5, 64.0);
    match angle.and_then(at) {
        Some((residual, fields, sums)) if residual.abs() < MAX_RESIDUAL && sums.square > 0.0 => {
            Ok(Capacity {
                alpha: input_side.capacity() / sums.square,
                fields: Some(fields),
                residual: residual.abs(),
            })
        }
        _ => Err(Error::NotConverged(
            "alpha_MSP is too large to resolve; the rule is all but realizable".into(),
        )),
    }
}

/// The gradient in m, relative to its terms. It rises with m.
fn imbalance(fields: &Fields, sums: &Averages, hidden: f64) -> f64 {
    let restoring = fields.m * hidden * sums.slope;
    let terms = sums.toward_teacher + sums.away_from_teacher + sums.magnitude * fields.sigma / fields.norm();
    (restoring - sums.along_teacher()) / (terms + restoring.abs())
}

/// Whether some student makes no error at all.
pub fn is_realizable(loss_side: &LossSide) -> bool {
    let cells = &loss_side.population.cells;
    cells.iter().all(|cell| cell.blur == 0.0 && cell.profile.is_none())
        && [1.0, -1.0].into_iter().any(|direction| {
            let lowest = |label: f64| {
                let of_class = cells.iter().filter(|cell| cell.label == label || cell.label == 0.0);
                of_class
                    .map(|cell| (direction * cell.lo).min(direction * cell.hi))
                    .fold(f64::INFINITY, f64::min)
            };
            if loss_side.solves_for_bias() {
                lowest(1.0) + lowest(-1.0) >= 0.0
            } else {
                lowest(1.0).min(lowest(-1.0)) >= 0.0
            }
        })
}

/// The α at which Q reaches 0 for a loss with a kink and a bias, or infinity if it never does.
///
/// As Q → 0 the smaller class has the largest f, and V, m, σ and 1 − |b| vanish together. In units of
/// V the equations read E[τs·f] = 0, σ²·P = E f² and α·P = n, with P the share on the margin.
pub fn alpha_constant(loss_side: &LossSide, input_side: &InputSide) -> f64 {
    let hidden = input_side.hidden_ratio();
    let mut fields = Fields::beside_the_kink();
    let mut solve_for_m = |log_sigma: f64| {
        let mut at = |angle: f64| {
            (fields.m, fields.sigma) = (log_sigma.exp() * angle.sinh(), log_sigma.exp());
            Some((loss_side.balanced_averages(&mut fields)?, fields))
        };
        let gradient = |(sums, fields): (Averages, Fields)| imbalance(&fields, &sums, hidden);
        let angle = root_of_rising(|angle| at(angle).map(gradient), 0.0, 0.5, 8.0)?;
        let (sums, fields) = at(angle)?;
        let visible = fields.sigma.powi(2) - hidden * fields.m.powi(2);
        Some((visible * sums.slope / sums.square - 1.0, sums.slope))
    };
    let log_sigma = root_of_rising(|log_sigma| Some(solve_for_m(log_sigma)?.0), 0.0, 1.0, 16.0);
    match log_sigma.and_then(solve_for_m) {
        Some((residual, on_margin)) if residual.abs() < MAX_RESIDUAL => input_side.capacity() / on_margin,
        _ => f64::INFINITY,
    }
}
