//! What a C that is chosen from the data minimises, over patterns of two classes or of a regression that were not trained on.

use smc_core::loss::{calibration_of, error_of};
use smc_core::{Observable, Scores};

use crate::solver::Design;

/// By default the errors, each with its weight in the cost. A regression's errors are its squared residuals.
pub struct Measure<'a> {
    design: &'a Design,
    named: Option<Observable>,
    weights: Vec<f64>,
}

impl<'a> Measure<'a> {
    pub fn new(design: &'a Design, named: Option<Observable>) -> Self {
        let divisors = match named {
            None => [1.0; 2],
            Some(Observable::BalancedError) => [-1.0, 1.0].map(|label| design.class_weight(label)),
            // A class weight shapes the training, and is no part of a measure that is named.
            Some(_) => design.class_factors,
        };
        let weights = design
            .weights
            .iter()
            .zip(&design.labels)
            .map(|(weight, &label)| weight / divisors[usize::from(label > 0.0)]);
        Self { design, named, weights: weights.collect() }
    }

    /// The part of the patterns `which`, whose aligned fields these are.
    pub fn of(&self, fields: Vec<f64>, which: &[u32]) -> f64 {
        // A pattern's term, from its aligned field and its target.
        let term: fn(f64, f64) -> f64 = match self.named {
            Some(measure @ (Observable::Auc | Observable::F1)) => {
                return self.of_scores(measure, fields, which);
            }
            Some(Observable::LogLoss) => |h, _| calibration_of(h)[0],
            Some(Observable::Brier) => |h, _| calibration_of(h)[1],
            Some(Observable::Mae) => |h, y| (y - h).abs(),
            _ if self.design.is_regression => |h, y| (y - h).powi(2),
            _ => |h, _| error_of(h),
        };
        which
            .iter()
            .zip(fields)
            .map(|(&i, h)| self.weights[i as usize] * term(h, self.design.targets[i as usize]))
            .sum()
    }

    /// The shortfall of a measure that is no sum. A fold that lacks a class has no `auc`, and adds nothing.
    fn of_scores(&self, measure: Observable, fields: Vec<f64>, which: &[u32]) -> f64 {
        let labels = &self.design.labels;
        let (classes, mut values) =
            (Vec::from_iter(labels.iter().map(|&label| u32::from(label > 0.0))), vec![0.0; labels.len()]);
        which.iter().zip(fields).for_each(|(&i, h)| values[i as usize] = labels[i as usize] * h);
        let scores =
            Scores { classes: &classes, class_count: 2, values: &values, weights: Some(&self.weights) };
        scores.measured(which, &[measure]).0.get(measure).map_or(0.0, |value| measure.shortfall(value))
    }
}
