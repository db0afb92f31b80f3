//! The agreement test: simulates at three sizes, and judges the extrapolation against theory.

mod judge;
pub mod verdict;

use judge::JUDGED;
pub use judge::{Comparison, scale};
use smc_core::{Error, Learner, Model};
use smc_replica::{Prediction, Theory};
use smc_sim::{Simulation, Solver, Summary};
pub use verdict::Verdict;
use verdict::threshold;

use crate::Result;

/// The N of a simulation that names none.
pub const DEFAULT_DIMENSION: usize = 100;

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
            dimensions: vec![DEFAULT_DIMENSION],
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
            let summarise = |rung: &Rung| rung.simulation.run_with_progress(self.trials, on_trial);
            let summaries = point.rungs.iter().map(summarise).collect::<Result<Vec<_>, _>>()?;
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
}

/// C, if the learner names a number.
pub(crate) fn given_c(learner: Learner) -> Option<f64> {
    if let Learner::Soft(c) = learner { Some(c) } else { None }
}

/// The learner with C_opt replaced by its value, which is what the simulator needs.
pub(crate) fn with_c_resolved(theory: &Theory, learner: Learner, alpha: f64) -> Result<Learner> {
    match learner {
        Learner::Optimal => Ok(theory.predict(learner, alpha)?.c.map_or(learner, Learner::Soft)),
        _ => Ok(learner),
    }
}
