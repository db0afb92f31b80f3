//! Judges the cavity theory of a data set, which is an approximation, and has no drift in 1/N to fit.

use smc_core::observables::{Domain, MeanOver};
use smc_core::{Dataset, Observable};
use smc_replica::DataPrediction;

use super::verdict::{Verdict, agreement_within, with_counting_error};

/// With fewer patterns of a class than this in a training set, the fields are far from normal.
const FEW_PATTERNS: f64 = 10.0;
/// A regression needs this many in all.
const FEW_TARGETS: usize = 20;

/// A mean, and how far chance may have moved it.
#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub mean: f64,
    pub margin: f64,
}

/// The error of the difference between theory and so many `trials`, whose own is `se`.
///
/// It is no less than that of counting their tests. Near M = n those are few, and may all pass.
pub fn standard_error(
    observable: Observable,
    (se, trials): (f64, usize),
    found: &DataPrediction,
    data: &Dataset,
) -> f64 {
    let (entry, count, rate) = (observable.entry(), data.shape().0, found.get(observable).unwrap_or(0.0));
    let rows = if entry.mean_over == MeanOver::TrainingSet {
        found.patterns
    } else {
        count.saturating_sub(found.patterns)
    };
    let share = match entry.mean_over {
        MeanOver::FreshInputs(Some(label)) => {
            data.class_sizes()[usize::from(label > 0.0)] as f64 / count as f64
        }
        _ => 1.0,
    };
    // The rows are drawn without replacement, so the more of them a trial counts, the less is left to chance.
    let undrawn = 1.0 - rows as f64 / count as f64;
    let counted = with_counting_error(se, undrawn * rate * (1.0 - rate), (rows * trials) as f64 * share);
    let is_count = entry.domain == Domain::Share && !entry.is_merit;
    (if is_count { counted } else { se }).hypot(found.standard_errors.get(observable).unwrap_or(0.0))
}

/// Why the trials' mean is not that which the theory is about, if it is not.
///
/// The theory measures on all rows, and a trial on those that are left. That is the same for a mean over rows, but not for F1 of a few.
pub fn test_obstacle(observable: Observable, patterns: usize, data: &Dataset) -> Option<&'static str> {
    let left_out = 1.0 - patterns as f64 / data.shape().0 as f64;
    let is_few = |rarest: usize| left_out * (rarest as f64) < FEW_PATTERNS;
    let is_biased = observable == Observable::F1 && data.class_sizes().into_iter().min().is_some_and(is_few);
    is_biased.then_some("with under 10 rows of a class in each test, F1 depends on their number; lower M")
}

/// The verdict on the theory at so many `patterns`, which has this `allowance`.
pub fn verdict(
    observable: Observable,
    (theory, allowance): (f64, f64),
    measured: Measured,
    patterns: usize,
    data: &Dataset,
) -> (Verdict, Option<&'static str>) {
    if (measured.mean - theory).abs() <= allowance + measured.margin {
        let size = observable.shortfall(theory).max(observable.shortfall(measured.mean));
        // A regression's errors have a unit.
        let unit = if data.is_regression() { size } else { 1.0 };
        return agreement_within(measured.margin / unit, size / unit);
    }
    let is_rough = |rarest: usize| (patterns as f64) * (rarest as f64 / data.shape().0 as f64) < FEW_PATTERNS;
    let obstacle = match data.class_sizes().into_iter().min() {
        Some(rarest) if is_rough(rarest) => {
            Some("with under 10 patterns of a class the approximation is rough; raise M")
        }
        None if patterns < FEW_TARGETS => Some("with under 20 patterns the approximation is rough; raise M"),
        _ => test_obstacle(observable, patterns, data),
    };
    (if obstacle.is_some() { Verdict::Inconclusive } else { Verdict::Disagree }, obstacle)
}
