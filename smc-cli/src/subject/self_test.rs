//! The cavity theory of a data set, tested by a little resampling.
//!
//! The theory takes each left-out field to be normal. That fails where a row depends on a few others, such as
//! those of a rare category, and nothing within the theory shows it. So up to three sizes of a curve are trained.

use std::collections::BTreeMap;
use std::ops::Range;

use smc_core::{Dataset, Error as ModelError, Learner, Observable};
use smc_replica::{DataPrediction, DataTheory, Status as Regime};
use smc_sim::{Outcome, Resampling, Summary};

use crate::Result;
use crate::agreement::resampled::{standard_error, test_obstacle};
use crate::agreement::verdict::threshold;
use crate::host::Host;
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::rounded;

/// Where the tested sizes lie between a curve's ends, in ln M. At the lower end the allowance is too wide to matter.
const PLACES: [f64; 3] = [1.0, 0.625, 0.25];
/// The part of the theory's own work that the test may spend, unless it sees a miss.
const WORK_SHARE: f64 = 1.0 / 3.0;
const FEWEST_TRIALS: usize = 8;
/// A miss that so many trials leave in doubt is at the very edge of the allowance.
const MOST_TRIALS: usize = 512;
/// A miss of so many standard errors is followed up, whatever that costs. Chance makes one in twenty.
const SUSPICIOUS: f64 = 2.0;
/// So is one of so many allowances. A few trials with a heavy tail have a standard error as large as their mean.
const GROSS: f64 = 10.0;

/// What a row costs beside its products, in multiplications.
const ROW_OVERHEAD: f64 = 10_000.0;
/// What a trial costs beside its patterns, in patterns.
const TRIAL_OVERHEAD: usize = 100;

/// The multiplications of one step of the theory on so many rows. One training on them was measured to take
/// about as long. Work is counted and never timed, so that a run repeats.
fn work(rows: usize, features: usize) -> f64 {
    rows as f64 * (2.0 * features as f64 * features.min(rows) as f64 + ROW_OVERHEAD)
}

/// The test of one curve.
pub struct SelfTest<'a> {
    /// The rows as the student sees them, and the training on them.
    pub features: &'a Dataset,
    pub resampling: Resampling,
    /// Those that are tested beside the error.
    pub measures: &'a [Observable],
    /// How many steps the theory took for the whole curve.
    pub steps: usize,
    /// Names the model in a warning.
    pub place: String,
    pub host: &'a dyn Host,
}

/// What training found at one size.
enum Finding {
    Holds,
    Fails { measure: Observable, mean: f64, se: f64 },
    Untested(String),
}

/// The solution that a row comes from. For a forecast, that is the one at M₀.
fn solution(found: &DataPrediction) -> &DataPrediction {
    found.base.as_deref().unwrap_or(found)
}

impl SelfTest<'_> {
    /// Makes `approximate` the rows around each size that fails, as far as the next that holds, and warns.
    pub fn apply(&self, curve: &mut [Result<DataPrediction, ModelError>], table: &mut Table) -> Result<()> {
        // Those with an undetermined bias are known to be off.
        let is_trusted = |found: &DataPrediction| found.status != Regime::BiasUndetermined;
        let solutions = curve.iter().flatten().filter(|found| is_trusted(found)).map(solution).collect();
        let tested = chosen(solutions, DataTheory::forecast_base(self.features.shape().0));
        let (rows, features) = self.features.shape();
        let budget = WORK_SHARE * self.steps as f64 * work(rows, features.min(rows)) / tested.len() as f64;
        let mut findings = tested.iter().map(|found| self.test(found, budget)).collect::<Result<Vec<_>>>()?;
        // Once a size has failed, the others are to bound the doubt, and must be shown to hold.
        if findings.iter().any(|finding| matches!(finding, Finding::Fails { .. })) {
            let pairs = findings.iter_mut().zip(&tested);
            for (finding, found) in pairs.filter(|pair| matches!(pair.0, Finding::Holds)) {
                *finding = self.test(found, f64::INFINITY)?;
            }
        }
        let (mut holding, mut failing) = (Vec::new(), Vec::new());
        for (finding, found) in findings.into_iter().zip(tested) {
            let c = rounded(found.c.unwrap_or_default(), 3);
            let place = format!("{}M = {}, C = {c}", self.place, found.patterns);
            match finding {
                Finding::Holds => holding.push(found.patterns),
                Finding::Fails { measure, mean, se } => {
                    failing.push(found.patterns);
                    let (name, theory) = (measure.name(), rounded(found.get(measure).unwrap_or_default(), 3));
                    let (mean, se) = (rounded(mean, 3), rounded(se, 2));
                    let message = format!(
                        "{place}: the theory gives {name} = {theory}, but training gives {mean} ± {se}, so the rows \
                         near this size are approximate; use `simulate` for them"
                    );
                    table.warn(WarningKind::Approximate, message);
                }
                Finding::Untested(cause) => table.warn(
                    WarningKind::Approximate,
                    format!("{place}: the theory could not be tested by training: {cause}"),
                ),
            }
        }
        for found in curve.iter_mut().flatten().filter(|found| is_trusted(found)) {
            if is_in_doubt(solution(found).patterns, &failing, &holding) {
                found.status = Regime::Approximate;
            }
        }
        Ok(())
    }

    /// Adds trials until a miss of the allowance would show, or the `budget` of work is spent.
    fn test(&self, found: &DataPrediction, budget: f64) -> Result<Finding> {
        let (patterns, data, (rows, features)) = (found.patterns, self.features, self.features.shape());
        let error = if data.is_regression() { Observable::Mse } else { Observable::EpsG };
        let is_further = |measure: &Observable| {
            ![error, Observable::R2].contains(measure) && test_obstacle(*measure, patterns, data).is_none()
        };
        let measures: Vec<Observable> =
            [error].into_iter().chain(self.measures.iter().copied().filter(is_further)).collect();
        let classifiers = if data.class_count() > 2 { data.class_count() as f64 } else { 1.0 };
        let affordable = budget
            / (classifiers * (work(patterns + TRIAL_OVERHEAD, features) + rows as f64 * features as f64));
        let mut outcomes = Vec::new();
        loop {
            let trials = (outcomes.len() * 3 / 2).clamp(FEWEST_TRIALS, MOST_TRIALS);
            match self.train(found, outcomes.len()..trials) {
                Ok(more) => outcomes.extend(more),
                Err(ModelError::TooLarge(cause)) => return Ok(Finding::Untested(cause)),
                Err(error) => return Err(error.into()),
            }
            let summary = Summary::of(&outcomes);
            if let Some(failure) = summary.failure {
                return Ok(Finding::Untested(failure));
            }
            let mut holds = true;
            for &measure in &measures {
                // A measure may not exist in these trials, as `auc` doesn't on one row.
                let Some((mean, se, count)) =
                    summary.get(measure).and_then(|e| Some((e.mean, e.se?, e.count)))
                else {
                    continue;
                };
                let Some((theory, allowance)) = found.get(measure).zip(found.allowances.get(measure)) else {
                    continue;
                };
                let se = standard_error(measure, (se, count), found, data);
                let (miss, margin) =
                    ((mean - theory).abs(), threshold(PLACES.len() * measures.len(), count) * se);
                if miss > allowance + margin || (trials == MOST_TRIALS && miss > allowance.max(margin)) {
                    return Ok(Finding::Fails { measure, mean, se });
                }
                let is_enough = margin <= allowance || (trials * 3 / 2) as f64 > affordable;
                holds &= is_enough && miss <= (SUSPICIOUS * se).clamp(allowance, GROSS * allowance);
            }
            if holds || trials == MOST_TRIALS {
                return Ok(Finding::Holds);
            }
        }
    }

    /// The outcomes, in the order of their trials whatever the threads.
    fn train(&self, found: &DataPrediction, trials: Range<usize>) -> Result<Vec<Outcome>, ModelError> {
        let trials: Vec<u64> = trials.map(|trial| trial as u64).collect();
        let (learner, mut by_trial) = (found.c.map(Learner::Soft), BTreeMap::new());
        self.resampling.run_each(found.patterns, learner.as_slice(), &trials, |trial, outcomes| {
            self.host.pulse();
            by_trial.insert(trial, outcomes);
            Ok::<_, ModelError>(())
        })?;
        Ok(by_trial.into_values().flatten().collect())
    }
}

/// The solutions to test. Past M₀ a trial leaves few rows to test on, so those come last.
fn chosen(mut solutions: Vec<&DataPrediction>, base_size: usize) -> Vec<&DataPrediction> {
    solutions.sort_by_key(|found| found.patterns);
    solutions.dedup_by_key(|found| found.patterns);
    solutions.truncate(solutions.partition_point(|found| found.patterns <= base_size).max(PLACES.len()));
    let log_size = |found: &DataPrediction| (found.patterns as f64).ln();
    let (Some(first), Some(last)) = (solutions.first(), solutions.last()) else { return solutions };
    let (first, last) = (log_size(first), log_size(last));
    let take_nearest = |place: f64| {
        let distance = |i: usize| (log_size(solutions[i]) - first - place * (last - first)).abs();
        let nearest = (0..solutions.len()).min_by(|&i, &j| distance(i).total_cmp(&distance(j)))?;
        Some(solutions.remove(nearest))
    };
    let mut chosen: Vec<_> = PLACES.into_iter().filter_map(take_nearest).collect();
    chosen.sort_by_key(|found| found.patterns);
    chosen
}

/// Whether `size` can be reached from a size that fails without meeting one that holds.
fn is_in_doubt(size: usize, failing: &[usize], holding: &[usize]) -> bool {
    let way_to = |failed: usize| size.min(failed)..=size.max(failed);
    failing.iter().any(|&failed| !holding.iter().any(|held| way_to(failed).contains(held)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubt_reaches_from_a_failed_size_to_the_good_ones_on_either_side() {
        let doubted = |failing: &[usize], holding: &[usize]| -> Vec<usize> {
            (1..=7).filter(|&size| is_in_doubt(size, failing, holding)).collect()
        };
        assert_eq!(doubted(&[4], &[2, 6]), [3, 4, 5]);
        assert_eq!(doubted(&[2, 6], &[4]), [1, 2, 3, 5, 6, 7]);
        assert!(doubted(&[], &[2, 4, 6]).is_empty());
    }
}
