//! `log_loss` and `brier` of a student that gives the label +1 the chance sigmoid(field).

use smc_core::loss::calibration_of;
use smc_core::{Model, Observables};

use crate::solver::Fit;

/// Both, if the model asks for them. `of_field` gives them for the fit's own weights, which err with the chance `error`.
///
/// In the limits of C those weights are only a direction. The chances are then all ½, or all 0 and 1.
pub fn of_student(model: &Model, fit: &Fit, error: f64, of_field: impl FnOnce() -> [f64; 2]) -> Observables {
    if !model.has_calibration() {
        return Observables::default();
    }
    Observables::default().with_calibration(match fit.scale {
        0.0 => calibration_of(0.0),
        f64::INFINITY => [if error > 0.0 { f64::INFINITY } else { 0.0 }, error],
        _ => of_field(),
    })
}

/// What an input adds to both, where the labels +1 and −1 have these chances.
pub fn terms([positive, negative, field]: [f64; 3]) -> [f64; 2] {
    let (of_positive, of_negative) = (calibration_of(field), calibration_of(-field));
    [0, 1].map(|i| positive * of_positive[i] + negative * of_negative[i])
}
