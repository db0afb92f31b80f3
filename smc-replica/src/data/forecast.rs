//! The error with more patterns than the data set has.
//!
//! The test and the training error close in on one limit from either side (Cortes and others, 1994).
//! From their values at M₀ = 0.8n:
//!
//! ```text
//! ε(M) = ε_g − ½(ε_g − ε_t)(1 − (M₀/M)^0.6)
//! ```

use smc_core::{Observable, Observables};

use super::DataPrediction;
use crate::Status;

/// M₀/n. Nearer to n, the curve has more of the one file's chance in it, and is slow to solve.
const BASE_SHARE: f64 = 0.8;
/// How fast the gap between the errors closes. It was fitted on nine tasks, and tried on eight others.
const EXPONENT: f64 = 0.6;
/// The band's half-width, in the file's own standard errors, which held 95% of those tasks' results.
/// One row's worth is added, so that an error of 0 has a band too.
const BAND: f64 = 1.6;

/// M₀.
pub fn base_size(rows: usize) -> usize {
    ((BASE_SHARE * rows as f64).round() as usize).min(rows.saturating_sub(1)).max(2)
}

/// The forecast for a data set of so many `rows`, from the prediction at M₀.
pub fn forecast(base: &DataPrediction, rows: usize, patterns: usize, c: Option<f64>) -> DataPrediction {
    let gap = base.eps_g() - base.get(Observable::EpsT).unwrap_or(f64::NAN);
    let eps_g = base.eps_g() - 0.5 * gap * (1.0 - (base.patterns as f64 / patterns as f64).powf(EXPONENT));
    let half_width = BAND * (eps_g * (1.0 - eps_g) / rows as f64).sqrt() + 1.0 / rows as f64;
    DataPrediction {
        patterns,
        c,
        observables: Observables::default().with(Observable::EpsG, eps_g),
        error_by_row: Vec::new(),
        band: Some([(eps_g - half_width).max(0.0), (eps_g + half_width).min(1.0)]),
        base: Some(Box::new(base.clone())),
        residual: base.residual,
        status: if base.status == Status::BiasUndetermined { base.status } else { Status::Extrapolated },
    }
}
