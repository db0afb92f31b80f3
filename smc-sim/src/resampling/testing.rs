//! From a student's scores on all rows to its measures on those that it was not trained on.

use smc_core::loss::error_of;
use smc_core::{Observable, Scores, TargetUnit};

use super::Resampling;
use super::trial::EXTREME_SCALE;
use crate::Outcome;
use crate::multiclass::Tally;

pub struct Test<'a> {
    resampling: &'a Resampling,
    classes: &'a [u32],
    trained: Vec<u32>,
    tested: Vec<u32>,
    /// That of a regression's predictions.
    unit: TargetUnit,
}

impl<'a> Test<'a> {
    /// `subset` are the rows of the training set, in order.
    pub fn new(resampling: &'a Resampling, classes: &'a [u32], subset: &[usize], unit: TargetUnit) -> Self {
        let (trained, mut tested) =
            (Vec::from_iter(subset.iter().map(|&row| row as u32)), Vec::with_capacity(classes.len()));
        let mut next = 0;
        for &row in trained.iter().chain(&[classes.len() as u32]) {
            tested.extend(next..row);
            next = row + 1;
        }
        Self { resampling, classes, trained, tested, unit }
    }

    /// Adds the measures to what was known before the test. `is_trained` says which classes the training set has.
    pub fn outcome(&self, untested: Outcome, tally: Tally, is_trained: &[bool]) -> Outcome {
        let values = tally.into_scores(is_trained);
        if is_trained.is_empty() {
            self.of_regression(untested, &values)
        } else {
            self.of_classifier(untested, &values)
        }
    }

    fn of_classifier(&self, mut outcome: Outcome, values: &[f64]) -> Outcome {
        let (Resampling { data, measures, lists_errors, lists_classes, .. }, classes) =
            (self.resampling, self.classes);
        let scores = Scores { classes, class_count: data.class_count(), values, weights: None };
        let (found, confusion) = scores.measured(&self.tested, measures);
        let log_loss = found
            .get(Observable::LogLoss)
            .map(|loss| if loss > EXTREME_SCALE.sqrt() { f64::INFINITY } else { loss });
        let training_error = scores.confusion(&self.trained).errors().get(Observable::EpsG);
        outcome.observables = outcome
            .observables
            .with_all(found)
            .with(Observable::EpsT, training_error)
            .with(Observable::LogLoss, log_loss);
        outcome.confusion = lists_classes.then_some(confusion);
        let held_out = outcome.held_out.get_or_insert_default();
        for &row in self.tested.iter().filter(|_| *lists_errors) {
            let (i, class) = (row as usize, classes[row as usize] as usize);
            if data.class_count() > 2 {
                let mistake = Some(scores.predicted(i)).filter(|&predicted| predicted != class);
                held_out.misclassified.extend(mistake.map(|_| row));
                held_out.taken_for.extend(mistake.map(|predicted| predicted as u32));
                outcome.scores.push(values[class * classes.len() + i]);
            } else {
                let error = error_of(scores.aligned(i));
                held_out.misclassified.extend((error == 1.0).then_some(row));
                held_out.undecided.extend((error == 0.5).then_some(row));
                outcome.scores.push(values[i]);
            }
        }
        outcome
    }

    fn of_regression(&self, mut outcome: Outcome, values: &[f64]) -> Outcome {
        let (data, given) = (&self.resampling.data, self.resampling.data.target_unit());
        // The origins are subtracted first, so that a large offset costs no digits.
        let residual = |row: u32| {
            (given.origin - self.unit.origin)
                + (given.scale * data.labels()[row as usize] - self.unit.scale * values[row as usize])
        };
        let mean = |rows: &[u32], power| {
            rows.iter().map(|&row| residual(row).abs().powi(power)).sum::<f64>() / rows.len() as f64
        };
        let mse = mean(&self.tested, 2);
        outcome.observables = outcome
            .observables
            .with(Observable::Mse, mse)
            .with(Observable::Mae, mean(&self.tested, 1))
            .with(Observable::R2, 1.0 - mse / (given.scale * data.target_moments().1).powi(2))
            .with(Observable::TrainMse, mean(&self.trained, 2));
        let listed = self.tested.iter().filter(|_| self.resampling.lists_errors);
        outcome.scores = listed.map(|&row| self.unit.restored(values[row as usize])).collect();
        outcome
    }
}
