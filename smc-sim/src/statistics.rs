use smc_core::Observable;

use crate::Outcome;

/// A mean over trials.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Its standard error. `None` for a single value, or an infinite mean.
    pub se: Option<f64>,
    /// How many values there were.
    pub count: usize,
}

impl Estimate {
    /// `None` if there are no values, or if they have no mean.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let is_constant = values.iter().all(|value| *value == values[0]);
        let mean = if is_constant { *values.first()? } else { values.iter().sum::<f64>() / count };
        let se =
            (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt();
        (!mean.is_nan()).then_some(Self { mean, se: se.is_finite().then_some(se), count: values.len() })
    }
}

/// One learner's results over many trials.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// How many trials were run.
    pub trials: usize,
    /// How many sets were not separable. `None` unless the learner finds that out.
    ///
    /// The hard margin's means are over the other sets alone.
    pub not_separable: Option<usize>,
    /// How many classifiers were constant. They have no R, and for the hinge no share of support
    /// vectors, so those means are over the other trials alone.
    pub constant: usize,
    /// The worst relative duality gap of any trial, the failed ones included.
    pub max_gap: f64,
    /// The cause of the first solve that was not certified. If there is one, there are no means.
    pub failure: Option<String>,
    /// The mean of ln C, where C is chosen from the data.
    pub log_chosen_c: Option<Estimate>,
    /// For a kernel, the part of R from each order, from order 0.
    pub overlap_by_order: Vec<Estimate>,
    estimates: Vec<(Observable, Estimate)>,
}

impl Summary {
    /// Sums in the order given, so equal outcomes give equal bits.
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let outcomes: Vec<&Outcome> = outcomes.into_iter().collect();
        let failure = outcomes.iter().find_map(|outcome| outcome.failure.clone());
        let estimate = |value: &dyn Fn(&Outcome) -> Option<f64>| {
            Estimate::of(&outcomes.iter().filter_map(|outcome| value(outcome)).collect::<Vec<_>>())
                .filter(|_| failure.is_none())
        };
        let of_observable =
            |&observable| Some((observable, estimate(&|outcome| outcome.observables.get(observable))?));
        let is_tested = outcomes.iter().any(|outcome| outcome.is_separable.is_some());
        Self {
            trials: outcomes.len(),
            not_separable: is_tested
                .then(|| outcomes.iter().filter(|outcome| outcome.is_separable == Some(false)).count()),
            constant: outcomes.iter().filter(|outcome| outcome.is_constant()).count(),
            max_gap: outcomes.iter().map(|outcome| outcome.gap).fold(0.0, f64::max),
            log_chosen_c: estimate(&|outcome| outcome.chosen_c.map(f64::ln)),
            overlap_by_order: (0..)
                .map_while(|order| estimate(&|outcome| outcome.overlap_by_order.get(order).copied()))
                .collect(),
            estimates: Observable::ALL.iter().filter_map(of_observable).collect(),
            failure,
        }
    }

    /// The mean of one observable, over the trials in which it exists.
    pub fn get(&self, observable: Observable) -> Option<Estimate> {
        self.estimates.iter().find(|entry| entry.0 == observable).map(|entry| entry.1)
    }
}
