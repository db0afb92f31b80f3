//! The student without any weights: its bias, and the patterns' dual variables there.

use smc_core::loss::duals_at;

use super::{Fields, LossSide, Regime};

/// A regression's averages are taken at this V, in units of the labels' deviation, which leaves a kink a ramp to balance on.
const FAINT_STEP: f64 = 1e-13;

#[derive(Debug, Clone, Copy)]
pub struct Constant {
    /// The b that minimises the loss, or 0.
    pub bias: f64,
    /// E[τsf], E f² and E f, with the class weights. Patterns on a kink share their f evenly.
    pub along: f64,
    pub square: f64,
    pub mean: f64,
    /// Whether a whole class lies on a kink, so that other dual variables would do too.
    pub is_on_kink: bool,
}

impl Constant {
    pub(super) fn of(side: &LossSide) -> Self {
        if let Some(target) = &side.target {
            let deviation = target.variance().sqrt();
            // The blur sets the first step of the search for b.
            let faint = FAINT_STEP * deviation;
            let mut fields = Fields {
                blur: 1e-3 * faint,
                ..side.fields(0.0, 0.0, faint / (1.0 + deviation), Regime::Soft)
            };
            let sums = side.balanced_averages(&mut fields);
            let [along, square] = sums.map_or([f64::NAN; 2], |sums| [sums.along_teacher(), sums.square]);
            return Self { bias: side.bias(&fields), along, square, mean: 0.0, is_on_kink: false };
        }
        let loss = side.objective.loss;
        let slack = if side.has_unequal_classes() { loss.constant_slack(side.log_odds) } else { 1.0 };
        let [majority, minority] =
            loss.ask(|loss| [slack, 2.0 - slack].map(|slack| duals_at(loss, &loss.pieces(), slack)));
        // The classes balance if the larger one's f is e^−log_odds times the smaller one's.
        let ratio = (-side.log_odds).exp();
        let of_minority = if majority.0 < majority.1 {
            minority.0.max(majority.0 / ratio)
        } else {
            (majority.0 / ratio).max(minority.0).min(minority.1)
        };
        let of_majority = if majority.0 < majority.1 { ratio * of_minority } else { majority.0 };
        let bias = if side.has_unequal_classes() { side.majority * (1.0 - slack) } else { 0.0 };
        let is_on_kink = majority.0 < majority.1 || minority.0 < minority.1;
        let mut constant = Self { bias, along: 0.0, square: 0.0, mean: 0.0, is_on_kink };
        for cell in &side.population.cells {
            let dual = side.class_weight(cell.label)
                * if cell.label * side.majority < 0.0 { of_minority } else { of_majority };
            constant.along += dual * cell.stability();
            constant.square += dual * dual * cell.mass();
            constant.mean += dual * cell.mass();
        }
        constant
    }
}
