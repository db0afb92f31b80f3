//! What a C that is chosen from the data minimises, over patterns that were not trained on.

use smc_core::loss::{calibration_of, error_of};
use smc_core::{Objective, Observable};

use crate::solver::Design;

/// A sum over the patterns of one set: by default their errors, each with its weight in the cost. A regression's
/// errors are its squared residuals.
pub struct Measure {
    weights: Vec<f64>,
    targets: Vec<f64>,
    /// A pattern's term, from its aligned field and its target.
    term: fn(f64, f64) -> f64,
}

impl Measure {
    pub fn new(design: &Design, objective: Objective) -> Self {
        let divided_by = |of_class: &dyn Fn(f64) -> f64| {
            let [positive, negative] = [1.0, -1.0].map(of_class);
            let weights = design.weights.iter().zip(&design.labels);
            weights.map(|(weight, &label)| weight / if label > 0.0 { positive } else { negative }).collect()
        };
        // A class weight shapes the training, and is no part of a measure that is named.
        let unweighted = || divided_by(&|label| objective.class_weight(label));
        let (weights, term): (_, fn(f64, f64) -> f64) = match objective.measure {
            Some(Observable::BalancedError) => {
                (divided_by(&|label| design.class_weight(label)), |h, _| error_of(h))
            }
            Some(Observable::LogLoss) => (unweighted(), |h, _| calibration_of(h)[0]),
            Some(Observable::Brier) => (unweighted(), |h, _| calibration_of(h)[1]),
            _ if design.is_regression => (design.weights.clone(), |h, y| (y - h).powi(2)),
            _ => (design.weights.clone(), |h, _| error_of(h)),
        };
        Self { weights, targets: design.targets.clone(), term }
    }

    /// The part of the patterns `which`, whose aligned fields these are.
    pub fn of(&self, fields: Vec<f64>, which: &[u32]) -> f64 {
        which
            .iter()
            .zip(fields)
            .map(|(&i, h)| self.weights[i as usize] * (self.term)(h, self.targets[i as usize]))
            .sum()
    }
}
