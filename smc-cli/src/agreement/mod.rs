//! The agreement test: simulates at three sizes, and judges the extrapolation against theory.

pub mod verdict;

use smc_core::{Error, Inputs, Learner, Model, Observable};
use smc_replica::{Prediction, Status, Theory};
use smc_sim::{Estimate, Outcome, Simulation, Solver, Summary};
pub use verdict::Verdict;
use verdict::{Deviation, Extrapolation, threshold, with_counting_error};

use crate::Result;

const JUDGED: [Observable; 4] = [Observable::EpsG, Observable::EpsT, Observable::R, Observable::Q];
/// A kernel's ε_g is counted on at least this many fresh inputs in each trial.
const TEST_INPUTS: f64 = 20_000.0;

/// Tests theory against simulation for ε_g, ε_t, R and Q, at every learner, α and N.
///
/// A correct theory disagrees somewhere in at most one run of a hundred.
#[derive(Debug, Clone)]
#[must_use]
pub struct Check {
    model: Model,
    learners: Vec<Learner>,
    alphas: Vec<f64>,
    dimensions: Vec<usize>,
    trials: usize,
    seed: u64,
    solver: Solver,
    memory_limit: u64,
    rival: Option<(Model, Learner)>,
}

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
    pub extrapolated: Option<(f64, f64)>,
    /// The verdict.
    pub verdict: Verdict,
    /// Why the verdict is inconclusive.
    pub note: Option<String>,
    /// Whether a solver failed here.
    pub has_failed: bool,
}

/// One size of one point.
struct Rung {
    simulation: Simulation,
    /// For each learner.
    predictions: Vec<Result<Prediction, Error>>,
}

struct Point {
    /// The N asked for comes first.
    rungs: Vec<Rung>,
    learners: Vec<Learner>,
}

impl Check {
    /// At N = 100, with 200 trials at each size, and the seed 0.
    pub fn new(model: &Model, learners: &[Learner], alphas: &[f64]) -> Self {
        Self {
            model: model.clone(),
            learners: learners.to_vec(),
            alphas: alphas.to_vec(),
            dimensions: vec![100],
            trials: 200,
            seed: 0,
            solver: Solver::Auto,
            memory_limit: 8 << 30,
            rival: None,
        }
    }

    /// Sets the values of N. Each is also simulated with about half and twice as many patterns.
    pub fn dimensions(self, dimensions: &[usize]) -> Self {
        Self { dimensions: dimensions.to_vec(), ..self }
    }

    /// Sets the number of trials at each size.
    pub fn trials(self, trials: usize) -> Self {
        Self { trials, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Runs no more trials at once than fit in this many bytes.
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// Judges the simulations against the theory of another model or learner.
    pub fn against(self, model: &Model, learner: Learner) -> Self {
        Self { rival: Some((model.clone(), learner)), ..self }
    }

    /// The comparisons, by N, then α, then learner, then observable.
    pub fn run(&self) -> Result<Vec<Comparison>> {
        self.run_with_progress(&|| ())
    }

    pub(crate) fn total_trials(&self) -> u64 {
        (3 * self.dimensions.len() * self.alphas.len()) as u64 * self.trials as u64
    }

    pub(crate) fn run_with_progress(&self, on_trial: &(dyn Fn() + Sync)) -> Result<Vec<Comparison>> {
        if !(2..=10_000_000).contains(&self.trials) {
            return Err(Error::invalid(
                "trials",
                self.trials,
                "2 to 10000000, since a verdict needs a standard error",
            )
            .into());
        }
        // Everything that can be refused is refused before the first trial.
        let grid = self
            .dimensions
            .iter()
            .flat_map(|&dimension| self.alphas.iter().map(move |&alpha| (dimension, alpha)));
        let points =
            grid.map(|(dimension, alpha)| self.plan(dimension, alpha)).collect::<Result<Vec<_>>>()?;
        let threshold = threshold(points.len() * self.learners.len() * JUDGED.len(), self.trials);
        let mut comparisons = Vec::new();
        for point in &points {
            let summarise = |rung: &Rung| summaries(&rung.simulation, self.trials, on_trial);
            let summaries = point.rungs.iter().map(summarise).collect::<Result<Vec<_>>>()?;
            for learner in 0..self.learners.len() {
                let summaries: Vec<&Summary> = summaries.iter().map(|of_rung| &of_rung[learner]).collect();
                comparisons.extend(self.judge(point, learner, &summaries, threshold));
            }
        }
        Ok(comparisons)
    }

    fn plan(&self, dimension: usize, alpha: f64) -> Result<Point> {
        let true_alpha = Simulation::new(&self.model, dimension, alpha, &[])?.alpha();
        let theory = Theory::new(&self.model.at_dimension(dimension)?)?;
        let learners = self
            .learners
            .iter()
            .map(|&learner| with_c_resolved(&theory, learner, true_alpha))
            .collect::<Result<Vec<_>>>()?;
        let rung = |size: usize| -> Result<Rung> {
            let model = self.model.at_dimension(size)?;
            let simulation = Simulation::new(&model, size, alpha, &learners)?;
            let simulation =
                simulation.seed(self.seed).solver(self.solver)?.memory_limit(self.memory_limit)?;
            let theory =
                Theory::new(&self.rival.as_ref().map_or(Ok(model), |rival| rival.0.at_dimension(size))?)?;
            let predict = |&learner| {
                Ok(theory
                    .curve(self.rival.as_ref().map_or(learner, |rival| rival.1), &[simulation.alpha()])?
                    .swap_remove(0))
            };
            Ok(Rung { predictions: learners.iter().map(predict).collect::<Result<_>>()?, simulation })
        };
        // M doubles from size to size. If the smallest is too small to exist, go one size up instead.
        let ratio = 2f64.powf(1.0 / self.model.kernel().map_or(1.0, |kernel| kernel.scale() as f64));
        let above = |size: usize| ((size as f64 * ratio).round() as usize).max(size + 1);
        let below = ((dimension as f64 / ratio).round() as usize).min(dimension - 1);
        let rungs = vec![
            rung(dimension)?,
            rung(above(dimension))?,
            rung(below).or_else(|_| rung(above(above(dimension))))?,
        ];
        Ok(Point { rungs, learners })
    }

    fn judge(
        &self,
        point: &Point,
        learner: usize,
        summaries: &[&Summary],
        threshold: f64,
    ) -> Vec<Comparison> {
        let predictions: Vec<_> = point.rungs.iter().map(|rung| &rung.predictions[learner]).collect();
        let simulation = &point.rungs[0].simulation;
        let extrapolate = |observable| {
            let sizes = point.rungs.iter().zip(&predictions).zip(summaries);
            let deviation =
                |((rung, prediction), summary): ((&Rung, &&Result<Prediction, Error>), &&Summary)| {
                    let (theory, estimate) =
                        (prediction.as_ref().ok()?.get(observable)?, summary.get(observable)?);
                    let se = self.standard_error(observable, estimate.se?, theory, &rung.simulation);
                    theory.is_finite().then_some(Deviation {
                        dimension: rung.simulation.dimension() as f64,
                        value: estimate.mean - theory,
                        se,
                    })
                };
            let deviations = sizes.map(deviation).collect::<Option<Vec<_>>>()?;
            Some(Extrapolation::new(
                &deviations,
                simulation.dimension() as f64,
                scale(observable, summaries[0].get(observable)?.mean),
            ))
        };
        // Q is the first to feel a transition, so its drift speaks for the whole point.
        let norm = extrapolate(Observable::Q);
        let failure = failure(&predictions, summaries);
        let obstacle = failure
            .clone()
            .or_else(|| obstacle(point.learners[learner], &predictions, summaries).map(String::from));
        let obstacle = obstacle.or_else(|| norm?.flaw(threshold).map(|flaw| format!("for Q, {flaw}")));
        let limit = self.kernel_limit(point.learners[learner], simulation.alpha());

        let compare = |observable| {
            let (theory, simulated) =
                (predictions[0].as_ref().ok().and_then(|p| p.get(observable)), summaries[0].get(observable));
            let line = extrapolate(observable);
            let (verdict, note) = match (&obstacle, line) {
                (Some(obstacle), _) => (Verdict::Inconclusive, Some(obstacle.as_str())),
                (None, Some(line)) => line.verdict(threshold, norm.is_none_or(|norm| norm.is_surely_mild())),
                (None, None) if theory.is_some() && theory == simulated.map(|estimate| estimate.mean) => {
                    (Verdict::Agree, None)
                }
                (None, None) => (Verdict::Inconclusive, Some("there is no finite value to compare")),
            };
            Comparison {
                learner: self.learners[learner],
                c: if let Learner::Soft(c) = point.learners[learner] { Some(c) } else { None },
                alpha: simulation.alpha(),
                dimension: simulation.dimension(),
                patterns: simulation.patterns(),
                observable,
                theory,
                theory_limit: limit.as_ref().and_then(|limit| limit.get(observable)),
                simulated,
                drift: line.map(|line| (line.drift, line.drift_se)),
                extrapolated: line.zip(theory).map(|(line, theory)| (theory + line.limit, line.limit_se)),
                verdict,
                note: note.map(String::from),
                has_failed: failure.is_some(),
            }
        };
        JUDGED.map(compare).into()
    }

    fn standard_error(&self, observable: Observable, se: f64, theory: f64, simulation: &Simulation) -> f64 {
        match (observable, self.model.inputs()) {
            (Observable::EpsT, _) => {
                with_counting_error(se, theory, simulation.patterns() as f64 * self.trials as f64)
            }
            (Observable::EpsG, Inputs::Kernel(_)) => {
                with_counting_error(se, theory, TEST_INPUTS * self.trials as f64)
            }
            _ => se,
        }
    }

    fn kernel_limit(&self, learner: Learner, alpha: f64) -> Option<Prediction> {
        self.model.kernel().filter(|kernel| kernel.dimension().is_none())?;
        Theory::new(&self.model).ok()?.predict(learner, alpha).ok()
    }
}

/// The learner with C_opt replaced by its value, which is what the simulator needs.
pub(crate) fn with_c_resolved(theory: &Theory, learner: Learner, alpha: f64) -> Result<Learner> {
    match learner {
        Learner::Optimal => Ok(theory.predict(learner, alpha)?.c.map_or(learner, Learner::Soft)),
        _ => Ok(learner),
    }
}

/// What a drift is large or small against. R and b pass through zero, so for them it is 1.
pub(crate) fn scale(observable: Observable, value: f64) -> f64 {
    if matches!(observable, Observable::R | Observable::B) { value.abs().max(1.0) } else { value.abs() }
}

/// As `Simulation::run`, reporting each trial as it ends.
pub(crate) fn summaries(
    simulation: &Simulation,
    trials: usize,
    on_trial: &(dyn Fn() + Sync),
) -> Result<Vec<Summary>> {
    let mut outcomes: Vec<Vec<Outcome>> = vec![Vec::new(); trials];
    simulation.run_each(&(0..trials as u64).collect::<Vec<_>>(), |trial, found| {
        outcomes[trial as usize] = found;
        on_trial();
        Ok::<(), Error>(())
    })?;
    let learners = outcomes.first().map_or(0, Vec::len);
    Ok((0..learners).map(|learner| Summary::of(outcomes.iter().map(|trial| &trial[learner]))).collect())
}

fn failure(predictions: &[&Result<Prediction, Error>], summaries: &[&Summary]) -> Option<String> {
    let mut errors = predictions.iter().filter_map(|prediction| prediction.as_ref().err());
    let of_theory = errors.find(|error| **error != Error::NotSeparable).map(Error::to_string);
    of_theory.or_else(|| summaries.iter().find_map(|summary| summary.failure.clone()))
}

/// Why theory and simulation do not describe the same thing here.
fn obstacle(
    learner: Learner,
    predictions: &[&Result<Prediction, Error>],
    summaries: &[&Summary],
) -> Option<&'static str> {
    let has_status =
        |status| predictions.iter().any(|prediction| prediction.as_ref().is_ok_and(|p| p.status == status));
    if has_status(Status::RsUnstable) || predictions.iter().any(|prediction| prediction.is_err()) {
        Some("past alpha_MSP there is no hard margin to simulate")
    } else if has_status(Status::BiasUndetermined) {
        Some("the bias is undetermined, so each sample's imbalance decides it; raise C")
    } else if learner == Learner::Msp && summaries.iter().any(|summary| summary.not_separable > Some(0)) {
        Some("some sets are not separable, and leaving them out biases the mean; raise N")
    } else {
        None
    }
}
