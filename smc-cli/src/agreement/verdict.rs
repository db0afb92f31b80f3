//! Judges finite-N means against theory, allowing for a drift of order 1/N.
//!
//! The deviations at three sizes are fitted by a line in 1/N, and its value at N = ∞ is judged.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that a whole run wrongly disagrees, by the normal theory. The promise is 1%, and the
/// rest is room for skewed samples.
const FALSE_ALARM: f64 = 0.002;
/// A drift above this part of the value is too large to extrapolate.
const LARGE_DRIFT: f64 = 0.1;
/// A drift is surely large if it is so by this many standard errors, which chance does once in 160.
const SURELY: f64 = 2.5;
/// It is surely mild if, with this many standard errors added, it stays below as many times the large one.
const MILD_MARGIN: f64 = 1.5;
/// The coefficient allowed for the term in 1/N², relative to the value. Expansions in 1/N have ones of order 1.
const SECOND_ORDER: f64 = 3.0;
/// The part of a drift that may itself be of higher order, and so spoil the extrapolation.
const DRIFT_DOUBT: f64 = 0.25;
/// A tolerance past half of the value would let any theory pass. The constant keeps an error rate near 0 from
/// counting as unresolved.
const WIDEST_TOLERANCE: (f64, f64) = (0.5, 0.02);

/// A mean within so many standard errors of 0 rests on under ten events, too few to know its error from.
const FEW_EVENTS: f64 = 3.0;
/// A mean below this is within the tolerance of the solver, or far out in a tail that no trial samples.
const RESOLUTION: f64 = 1e-7;

/// The outcome of comparing one observable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The difference is within the errors.
    Agree,
    /// The difference is beyond both the errors and any finite-size effect.
    Disagree,
    /// This N cannot tell.
    Inconclusive,
}

impl Verdict {
    /// The name in the `verdict` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agree => "agree",
            Self::Disagree => "disagree",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// How many standard errors count as a difference, with Bonferroni's correction.
pub fn threshold(comparisons: usize, trials: usize) -> f64 {
    let tail = 0.5 * FALSE_ALARM / comparisons.max(1) as f64;
    StudentsT::new(0.0, 1.0, trials.clamp(2, 1000) as f64 - 1.0)
        .map_or(f64::INFINITY, |t| -t.inverse_cdf(tail))
}

/// The standard error of a rate, which may be 0 in every trial where theory says 1e-7.
pub fn with_counting_error(se: f64, rate: f64, counted: f64) -> f64 {
    se.max((rate / counted + counted.powi(-2)).sqrt())
}

/// Whether trials tell the mean of a quantity that is never negative from 0.
pub fn is_resolved(mean: f64, se: f64) -> bool {
    mean > (FEW_EVENTS * se).max(RESOLUTION)
}

/// Whether a drift is too large to extrapolate, even allowing for its own error.
pub fn is_surely_large(drift: f64, se: f64, scale: f64) -> bool {
    drift.abs() - SURELY * se > LARGE_DRIFT * scale
}

/// The verdict on a difference that is within `tolerance`, which may be too wide to say anything of such a value.
pub fn agreement_within(tolerance: f64, scale: f64) -> (Verdict, Option<&'static str>) {
    let is_too_wide = tolerance > WIDEST_TOLERANCE.0 * scale + WIDEST_TOLERANCE.1;
    let note = "the errors are too wide to tell; raise the trials";
    if is_too_wide { (Verdict::Inconclusive, Some(note)) } else { (Verdict::Agree, None) }
}

/// Simulation less theory at one size.
#[derive(Debug, Clone, Copy)]
pub struct Deviation {
    pub dimension: f64,
    pub value: f64,
    pub se: f64,
}

/// The weighted least-squares line through the deviations.
#[derive(Debug, Clone, Copy)]
pub struct Extrapolation {
    /// The deviation at N = ∞.
    pub limit: f64,
    pub limit_se: f64,
    /// The 1/N term at the N of interest.
    pub drift: f64,
    pub drift_se: f64,
    /// How far the points are from any line, in standard errors.
    bend: f64,
    /// What the value is measured against.
    scale: f64,
    dimension: f64,
}

impl Extrapolation {
    pub fn new(deviations: &[Deviation], dimension: f64, scale: f64) -> Self {
        // An exact value still has the solver's tolerance.
        let weight = |point: &Deviation| point.se.max(RESOLUTION * scale).max(1e-150).powi(-2);
        let total: f64 = deviations.iter().map(weight).sum();
        let mean = |of: &dyn Fn(&Deviation) -> f64| {
            deviations.iter().map(|point| weight(point) / total * of(point)).sum::<f64>()
        };
        let x = |point: &Deviation| dimension / point.dimension;
        let (mean_x, mean_y) = (mean(&x), mean(&|point| point.value));
        let spread = mean(&|point| (x(point) - mean_x).powi(2));
        let drift = mean(&|point| (x(point) - mean_x) * (point.value - mean_y)) / spread;
        let limit = mean_y - drift * mean_x;
        Self {
            limit,
            limit_se: ((1.0 + mean_x * mean_x / spread) / total).sqrt(),
            drift,
            drift_se: (1.0 / (spread * total)).sqrt(),
            bend: (total * mean(&|point| (point.value - limit - drift * x(point)).powi(2))).sqrt(),
            scale,
            dimension,
        }
    }

    /// Why the line cannot be trusted, if it surely cannot.
    pub fn flaw(&self, threshold: f64) -> Option<&'static str> {
        if is_surely_large(self.drift, self.drift_se, self.scale) {
            Some("the finite-size drift is large; raise N")
        } else if self.bend > threshold {
            Some("the finite-size drift is not linear in 1/N; raise N")
        } else {
            None
        }
    }

    /// Whether a large drift is ruled out, and not merely unproven.
    pub fn is_surely_mild(&self) -> bool {
        self.drift.abs() + MILD_MARGIN * self.drift_se <= MILD_MARGIN * LARGE_DRIFT * self.scale
            || self.scale == 0.0
    }

    /// The verdict with its reason. `may_disagree` is false where a transition could be near.
    pub fn verdict(&self, threshold: f64, may_disagree: bool) -> (Verdict, Option<&'static str>) {
        // Terms in 1/N² are there even where the line happens to be flat.
        let tolerance = threshold * self.limit_se + SECOND_ORDER * self.scale / self.dimension.powi(2);
        if let Some(flaw) = self.flaw(threshold) {
            (Verdict::Inconclusive, Some(flaw))
        } else if self.limit.abs() <= tolerance {
            agreement_within(tolerance, self.scale)
        } else if self.limit.abs() <= tolerance + DRIFT_DOUBT * self.drift.abs() || self.limit.is_nan() {
            (Verdict::Inconclusive, Some("the difference is within the drift's own uncertainty; raise N"))
        } else if !may_disagree {
            (Verdict::Inconclusive, Some("a large drift of Q is not ruled out; raise N or the trials"))
        } else {
            (Verdict::Disagree, None)
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Distribution, Gamma};
    use smc_sim::Estimate;

    use super::*;

    /// On skewed samples: the share of runs with a `disagree`, of verdicts that are `agree`, and of
    /// verdicts that would be but for their wide errors.
    fn rates(trials: usize, comparisons: usize, error: f64) -> (f64, f64, f64) {
        const RUNS: usize = 1000;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        let (skewed, threshold) = (Gamma::new(16.0, 0.25).unwrap(), threshold(comparisons, trials));
        let (mut disagreeing, mut agreeing, mut too_wide) = (0, 0, 0);
        for _ in 0..RUNS {
            let mut verdict = || {
                let drift = rng.random_range(-1.0..1.0);
                let deviations = [50.0f64, 100.0, 200.0].map(|dimension| {
                    let draw = |_| {
                        error + drift / dimension + 0.2 / dimension.sqrt() * (skewed.sample(&mut rng) - 4.0)
                    };
                    let estimate = Estimate::of(&(0..trials).map(draw).collect::<Vec<_>>()).unwrap();
                    Deviation { dimension, value: estimate.mean, se: estimate.se.unwrap() }
                });
                let (verdict, note) = Extrapolation::new(&deviations, 100.0, 0.2).verdict(threshold, true);
                too_wide += usize::from(note == agreement_within(f64::INFINITY, 0.2).1);
                verdict
            };
            let verdicts: Vec<Verdict> = (0..comparisons).map(|_| verdict()).collect();
            disagreeing += usize::from(verdicts.contains(&Verdict::Disagree));
            agreeing += verdicts.iter().filter(|&&verdict| verdict == Verdict::Agree).count();
        }
        let verdicts = (RUNS * comparisons) as f64;
        (disagreeing as f64 / RUNS as f64, agreeing as f64 / verdicts, too_wide as f64 / verdicts)
    }

    #[test]
    fn a_right_theory_is_rejected_in_at_most_one_run_of_a_hundred() {
        for (trials, comparisons) in [(5, 4), (20, 40), (200, 4), (200, 40), (3000, 4)] {
            let (disagreeing, agreeing, too_wide) = rates(trials, comparisons, 0.0);
            assert!(
                disagreeing <= 0.01 && agreeing + if trials < 10 { too_wide } else { 0.0 } > 0.97,
                "{trials} trials, {comparisons} comparisons: {disagreeing}, {agreeing}"
            );
        }
    }

    #[test]
    fn two_trials_cannot_agree() {
        assert!(rates(2, 4, 0.0).1 < 0.01);
    }

    #[test]
    fn a_wrong_theory_is_rejected() {
        assert!(rates(200, 4, 0.012).0 > 0.99);
    }
}
