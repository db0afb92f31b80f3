//! From the theory and the simulations of one point to its comparisons.

use smc_core::kinds::InputKind;
use smc_core::observables::{Domain, MeanOver};
use smc_core::{Error, Learner, Model, Observable};
use smc_replica::{Prediction, Status, Theory};
use smc_sim::{Estimate, Simulation, Summary};

use super::verdict::{Deviation, Extrapolation, Verdict, is_resolved, with_counting_error};
use crate::Result;

/// A polynomial kernel's ε_g is counted on at least this many fresh inputs in each trial.
const POLYNOMIAL_TESTS: f64 = 20_000.0;
/// With an L1 penalty, the teacher and the student each need this many weights that are not zero.
const FEW_WEIGHTS: f64 = 10.0;

/// The drift is a series in the variance of b over Q. Past this, its second term matters.
pub const LOOSE_BIAS: f64 = 0.25;
pub const UNDETERMINED_BIAS: &str =
    "the bias is undetermined, so each sample's imbalance decides it; raise C";
pub const APPROXIMATE: &str = "the theory is approximate here, since the kernel's features are not Gaussian";

/// One observable at one point, in theory and in simulation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The learner, as it was asked for.
    pub learner: Learner,
    /// The C used. `None` for the MSP.
    pub c: Option<f64>,
    /// α after M is rounded.
    pub alpha: f64,
    /// N.
    pub dimension: usize,
    /// M.
    pub patterns: usize,
    /// What is compared.
    pub observable: Observable,
    /// The theory judged against: the limit N → ∞, or for a kernel the finite-N spectrum.
    pub theory: Option<f64>,
    /// For a kernel, the limit N → ∞. The finite-N theory is approximate on the scale of their difference.
    pub theory_limit: Option<f64>,
    /// The mean at this N.
    pub simulated: Option<Estimate>,
    /// The part of that mean that vanishes as 1/N, with its standard error.
    pub drift: Option<(f64, f64)>,
    /// The simulation with its drift taken out, with its standard error. This is what is judged.
    /// `None` where the drift, or that of Q, is too large or too bent to be a line in 1/N.
    pub extrapolated: Option<(f64, f64)>,
    /// The verdict.
    pub verdict: Verdict,
    /// Why the verdict is inconclusive.
    pub note: Option<String>,
    /// What kind of solution the theory has here, if it has one.
    pub status: Option<Status>,
    /// Whether a solver failed here.
    pub has_failed: bool,
}

/// One size of one point.
pub struct Size {
    pub simulation: Simulation,
    /// For each learner.
    pub predictions: Vec<Result<Prediction, Error>>,
}

/// One N and α, at its three sizes.
pub struct CheckPoint {
    /// The N asked for comes first.
    pub sizes: Vec<Size>,
    pub learners: Vec<Learner>,
}

/// What the verdicts of one run depend on.
pub struct Judge<'a> {
    pub model: &'a Model,
    /// As they were asked for.
    pub learners: &'a [Learner],
    pub observables: &'a [Observable],
    pub trials: usize,
    /// How many standard errors count as a difference.
    pub threshold: f64,
}

impl Judge<'_> {
    /// Those of one learner, whose `summaries` are in the order of the point's sizes.
    pub fn comparisons(&self, point: &CheckPoint, learner: usize, summaries: &[&Summary]) -> Vec<Comparison> {
        let threshold = self.threshold;
        let predictions: Vec<_> = point.sizes.iter().map(|size| &size.predictions[learner]).collect();
        let simulation = &point.sizes[0].simulation;
        let extrapolate = |observable| {
            let deviation = |(i, Size { simulation, .. }): (usize, &Size)| {
                let theory =
                    predictions[i].as_ref().ok()?.get(observable).filter(|value| value.is_finite())?;
                let estimate = summaries[i].get(observable)?;
                let se = self.standard_error(observable, estimate, theory, simulation)?;
                Some(Deviation {
                    dimension: simulation.dimension() as f64,
                    value: estimate.mean - theory,
                    se,
                })
            };
            let deviations = point.sizes.iter().enumerate().map(deviation).collect::<Option<Vec<_>>>()?;
            let mut scale = scale(self.model, observable, summaries[0].get(observable)?.mean);
            // Where the recovery is exact, an error is all the solver's, and is nothing to measure against.
            if let Some(target) = self.model.target().filter(|_| has_status(&predictions, Status::Exact)) {
                let variance = target.variance();
                scale = scale.max(if observable == Observable::Mae { variance.sqrt() } else { variance });
            }
            Some(Extrapolation::new(&deviations, simulation.dimension() as f64, scale))
        };
        // Q is the first to feel a transition, so its drift speaks for the whole point.
        let norm = extrapolate(Observable::Q);
        let failure = failure(&predictions, summaries);
        let obstacle = failure
            .clone()
            .or_else(|| self.lack_of_weights(predictions[0], simulation.dimension()))
            .or_else(|| obstacle(point.learners[learner], &predictions, summaries).map(String::from));
        let obstacle = obstacle.or_else(|| norm?.flaw(threshold).map(|flaw| format!("for Q, {flaw}")));
        let is_expandable = summaries.iter().all(|summary| finite_size_obstacle(summary).is_none());
        let limit = self.kernel_limit(point.learners[learner], simulation.alpha());

        let compare = |observable| {
            let (theory, simulated) =
                (predictions[0].as_ref().ok().and_then(|p| p.get(observable)), summaries[0].get(observable));
            let line = extrapolate(observable);
            let is_mild = norm.is_none_or(|norm| norm.is_surely_mild());
            let is_exact = theory.is_some() && theory == simulated.map(|estimate| estimate.mean);
            let (verdict, note) = match (&obstacle, line.map(|line| line.verdict(threshold, is_mild))) {
                (Some(obstacle), _) => (Verdict::Inconclusive, Some(obstacle.as_str())),
                (None, Some((Verdict::Disagree, _))) if has_status(&predictions, Status::Approximate) => {
                    (Verdict::Inconclusive, Some(APPROXIMATE))
                }
                (None, Some(judged)) => judged,
                (None, None) if is_exact => (Verdict::Agree, None),
                (None, None) => (Verdict::Inconclusive, Some("there is no finite value to compare")),
            };
            let is_straight = |line: &Extrapolation| line.flaw(threshold).is_none();
            let trusted = line
                .filter(|line| is_expandable && is_straight(line) && norm.as_ref().is_none_or(is_straight));
            Comparison {
                learner: self.learners[learner],
                c: point.learners[learner].given_c(),
                alpha: simulation.alpha(),
                dimension: simulation.dimension(),
                patterns: simulation.patterns(),
                observable,
                theory,
                theory_limit: limit.as_ref().and_then(|limit| limit.get(observable)),
                simulated,
                drift: line.map(|line| (line.drift, line.drift_se)),
                extrapolated: trusted.zip(theory).map(|(line, theory)| (theory + line.limit, line.limit_se)),
                verdict,
                note: note.map(String::from),
                status: predictions[0].as_ref().ok().map(|prediction| prediction.status),
                has_failed: failure.is_some(),
            }
        };
        self.observables.iter().copied().map(compare).collect()
    }

    fn lack_of_weights(&self, prediction: &Result<Prediction, Error>, dimension: usize) -> Option<String> {
        let least = prediction.as_ref().ok()?.get(Observable::Nonzero)?.min(self.model.sparsity());
        ((least * dimension as f64).round() < FEW_WEIGHTS).then(|| {
            format!("the teacher or the student has under {FEW_WEIGHTS} weights that are not zero; raise N")
        })
    }

    /// The trials' own, but no less than what they could have overlooked.
    fn standard_error(
        &self,
        observable: Observable,
        estimate: Estimate,
        theory: f64,
        simulation: &Simulation,
    ) -> Option<f64> {
        let (se, patterns) = (estimate.se?, simulation.patterns() as f64);
        let test_inputs = match self.model.input_kind() {
            InputKind::Kernel(kernel) if kernel.name().is_none() => Some(POLYNOMIAL_TESTS),
            InputKind::Kernel(_) | InputKind::Features(_) => Some(smc_sim::TEST_INPUTS as f64),
            InputKind::Isotropic | InputKind::Anisotropic(_) => None,
        };
        // A mean that is rare or nil in these trials may come from events that none of them had.
        let unless_resolved = |mean: f64| (!is_resolved(mean, se)).then_some(patterns);
        let share = theory.min(1.0 - theory);
        let (rate, counted) = match (observable.entry().mean_over, observable.entry().domain) {
            (MeanOver::TrainingSet, Domain::Share) => (share, Some(patterns)),
            // One pattern that misses the margin adds up to about 1 to such a sum.
            (MeanOver::TrainingSet, domain) => {
                let least = if domain == Domain::OfLoss { least_loss(self.model) } else { 0.0 };
                ((theory - least).max(0.0), unless_resolved(estimate.mean - least))
            }
            (MeanOver::Weights, _) => (share, Some(simulation.dimension() as f64)),
            (MeanOver::FreshInputs(_), _) => {
                (share, test_inputs.or(unless_resolved(estimate.mean.min(1.0 - estimate.mean))))
            }
            (MeanOver::Nothing, _) => (theory, None),
        };
        Some(counted.map_or(se, |counted| with_counting_error(se, rate, counted * self.trials as f64)))
    }

    fn kernel_limit(&self, learner: Learner, alpha: f64) -> Option<Prediction> {
        self.model.kernel().filter(|kernel| kernel.dimension().is_none())?;
        Theory::new(self.model).ok()?.predict(learner, alpha).ok()
    }
}

/// The least value of the loss, which is its dual term at the slope 0. It is 0 for every named loss.
fn least_loss(model: &Model) -> f64 {
    /// A loss that tends to 0 may end below it by its rounding.
    const ROUNDING: f64 = 1e-7;
    let least = model.loss().as_formula().map(|_| model.loss().ask(|loss| loss.dual_term(0.0)));
    least.filter(|least| least.abs() > ROUNDING).unwrap_or(0.0)
}

/// What a drift is large or small against. For an observable that passes through zero it is 1.
pub fn scale(model: &Model, observable: Observable, value: f64) -> f64 {
    let passes_zero = match observable.entry().domain {
        Domain::Correlation | Domain::Real => true,
        Domain::OfLoss => least_loss(model) < 0.0,
        Domain::Share | Domain::NonNegative => false,
    };
    if passes_zero { value.abs().max(1.0) } else { value.abs() }
}

fn failure(predictions: &[&Result<Prediction, Error>], summaries: &[&Summary]) -> Option<String> {
    let mut errors = predictions.iter().filter_map(|prediction| prediction.as_ref().err());
    let of_theory = errors.find(|error| **error != Error::NotSeparable).map(Error::to_string);
    of_theory.or_else(|| summaries.iter().find_map(|summary| summary.failure.clone()))
}

fn has_status(predictions: &[&Result<Prediction, Error>], status: Status) -> bool {
    predictions.iter().copied().flatten().any(|prediction| prediction.status == status)
}

/// Why theory and simulation do not describe the same thing here.
fn obstacle(
    learner: Learner,
    predictions: &[&Result<Prediction, Error>],
    summaries: &[&Summary],
) -> Option<&'static str> {
    if has_status(predictions, Status::RsUnstable) || predictions.iter().any(|prediction| prediction.is_err())
    {
        Some("past alpha_MSP there is no hard margin to simulate")
    } else if has_status(predictions, Status::BiasUndetermined) {
        Some(UNDETERMINED_BIAS)
    } else if learner == Learner::Msp && summaries.iter().any(|summary| summary.not_separable > Some(0)) {
        Some("some sets are not separable, and leaving them out biases the mean; raise N")
    } else {
        summaries.iter().find_map(|summary| finite_size_obstacle(summary))
    }
}

/// A regression whose mean squared residual is below this part of Q fits exactly, to the solver's tolerance.
const EXACT_FIT: f64 = 1e-6;

/// Why these trials are too far from the limit for any expansion in 1/N, if a bias or the labels' tails make them so.
pub fn finite_size_obstacle(summary: &Summary) -> Option<&'static str> {
    if summary.constant > 0 && summary.constant < summary.trials {
        return Some("some classifiers are constant and some are not; raise N");
    }
    let variance_of = |observable| Some(summary.get(observable)?.se?.powi(2) * summary.trials as f64);
    if let Some(training) = summary.get(Observable::TrainMse) {
        // Where the fit is exact, these errors are rounding.
        let scale = training.mean.max(EXACT_FIT * summary.get(Observable::Q)?.mean);
        if variance_of(Observable::TrainMse)? > scale * scale {
            return Some("a few extreme labels make up the errors; raise N");
        }
        return (variance_of(Observable::B)? > LOOSE_BIAS * summary.get(Observable::Mse)?.mean.max(scale))
            .then_some("the bias varies between samples as much as the residuals do; raise N or C");
    }
    (variance_of(Observable::B)? > LOOSE_BIAS * summary.get(Observable::Q)?.mean)
        .then_some("the bias varies between samples as much as the fields do; raise N or C")
}
