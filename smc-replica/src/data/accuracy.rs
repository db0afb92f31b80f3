//! How far the theory may be from resampling, and a file from the population that it was drawn from.
//!
//! Both go as the error of measuring on so many rows: σ/√m + 1/m, where σ is the deviation of one row's term, and m counts
//! the rows that the measure is about.

use smc_core::observables::MeanOver;
use smc_core::{Observable, Observables};

/// The theory may miss by this part of that error for M patterns. The measured misses on public data sets stay
/// within it, and a C that is ten times off does not.
const ALLOWANCE: f64 = 0.2;
/// With several classes the count of each varies too, which adds this many patterns' worth for each class.
const PER_CLASS: f64 = 0.6;
/// A file's own values lie within so many standard errors, and one row's worth, of 95% of the tasks' true ones.
const BAND: f64 = 1.6;

/// What those errors depend on in one data set.
#[derive(Debug, Clone, PartialEq)]
pub struct Accuracy {
    pub rows: usize,
    /// Each class's share of the rows.
    pub shares: Vec<f64>,
    /// In a regression, σ over the mean: for the squared errors, and for the absolute ones.
    pub variations: [f64; 2],
}

impl Accuracy {
    /// The part of the rows that an observable is about. A mean over classes is as uncertain as the rare ones make it.
    fn share(&self, observable: Observable) -> f64 {
        match (observable, observable.entry().mean_over, &self.shares[..]) {
            (_, MeanOver::FreshInputs(Some(label)), shares) => shares[usize::from(label > 0.0)],
            (Observable::F1, _, &[_, positive]) => positive,
            (Observable::BalancedError | Observable::Auc | Observable::F1, _, shares) => {
                let present = || shares.iter().filter(|&&share| share > 0.0);
                (present().count() as f64).powi(2) / present().map(|share| share.recip()).sum::<f64>()
            }
            _ => 1.0,
        }
    }

    /// σ, and what one row can add.
    fn deviation(&self, observable: Observable, value: f64) -> (f64, f64) {
        let size = observable.shortfall(value);
        match observable {
            Observable::Mse | Observable::TrainMse | Observable::R2 => (self.variations[0] * size, size),
            Observable::Mae => (self.variations[1] * size, size),
            // Among several classes, one row can lose much more.
            Observable::LogLoss => {
                (size.max(size * size).sqrt(), if self.shares.len() > 2 { 3.0 } else { 1.0 })
            }
            Observable::Brier => (size.sqrt(), 1.0),
            _ => ((size * (1.0 - size)).sqrt(), 1.0),
        }
    }

    pub fn allowances(&self, values: Observables, patterns: usize) -> Observables {
        let classes = if self.shares.len() > 2 { PER_CLASS * self.shares.len() as f64 } else { 1.0 };
        each(values, |observable, value| {
            let (count, (deviation, one_row)) =
                (patterns as f64 * self.share(observable), self.deviation(observable, value));
            ALLOWANCE * (deviation / count.sqrt() + classes * one_row / count)
        })
    }

    /// How far the population's values may be from these, which are the file's.
    pub fn half_widths(&self, values: Observables) -> Observables {
        each(values, |observable, value| {
            let (count, (deviation, one_row)) =
                (self.rows as f64 * self.share(observable), self.deviation(observable, value));
            BAND * deviation / count.sqrt() + one_row / count
        })
    }
}

fn each(values: Observables, of: impl Fn(Observable, f64) -> f64) -> Observables {
    let with = |all: Observables, &observable: &Observable| {
        all.with(observable, values.get(observable).map(|value| of(observable, value)))
    };
    Observable::ALL.iter().fold(Observables::default(), with)
}
