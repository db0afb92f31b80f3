//! The agreement test: simulates at three sizes, and judges the extrapolation against theory.

use smc_core::observables::Place;
use smc_core::{Cancellation, Error, Learner, Model, Observable};
use smc_replica::Theory;
use smc_sim::{DEFAULT_MEMORY_LIMIT, MAX_TRIALS, Simulation, Solver, Summary};

use super::judge::{CheckPoint, Comparison, Judge, Size};
use super::verdict::threshold;
use crate::Result;

/// The N of a simulation that names none.
pub const DEFAULT_DIMENSION: usize = 100;
/// The trials of a simulation that names none.
pub const DEFAULT_TRIALS: usize = 200;

/// Tests theory against simulation for ε_g, ε_t, R and Q, at every learner, α and N.
///
/// An attack adds `eps_adv`, and a calibration `log_loss` and `brier`. A regression has its own errors, with R and Q.
///
/// A correct theory disagrees somewhere in at most one run of a hundred.
#[derive(Debug, Clone)]
#[must_use]
pub struct Check {
    model: Model,
    learners: Vec<Learner>,
    observables: Vec<Observable>,
    alphas: Vec<f64>,
    dimensions: Vec<usize>,
    trials: usize,
    seed: u64,
    solver: Solver,
    memory_limit: u64,
    threads: Option<usize>,
    cancellation: Cancellation,
    rival: Option<(Model, Learner)>,
}

impl Check {
    /// At N = 100, with 200 trials at each size, and the seed 0.
    pub fn new(model: &Model, learners: &[Learner], alphas: &[f64]) -> Self {
        Self {
            model: model.clone(),
            learners: learners.to_vec(),
            observables: always_judged(model),
            alphas: alphas.to_vec(),
            dimensions: vec![DEFAULT_DIMENSION],
            trials: DEFAULT_TRIALS,
            seed: 0,
            solver: Solver::Auto,
            memory_limit: DEFAULT_MEMORY_LIMIT,
            threads: None,
            cancellation: Cancellation::default(),
            rival: None,
        }
    }

    /// Sets the values of N. Each is also simulated with about half and twice as many patterns.
    pub fn dimensions(self, dimensions: &[usize]) -> Self {
        Self { dimensions: dimensions.to_vec(), ..self }
    }

    /// Judges these too, after the usual ones.
    pub fn also_judging(self, observables: &[Observable]) -> Self {
        Self { observables: [&always_judged(&self.model), observables].concat(), ..self }
    }

    pub(crate) fn judging(self, observables: &[Observable]) -> Self {
        Self { observables: observables.to_vec(), ..self }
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
        let points = self.points()?;
        self.compare(&points, points.len() * self.learners.len() * self.observables.len(), &|| ())
    }

    pub(crate) fn hosted(self, threads: usize, cancellation: Cancellation) -> Self {
        Self { threads: Some(threads), cancellation, ..self }
    }

    /// Everything that can be refused is refused here, before the first trial.
    pub(crate) fn points(&self) -> Result<Vec<CheckPoint>> {
        if !(2..=MAX_TRIALS).contains(&self.trials) {
            let allowed = format!("2 to {MAX_TRIALS}, since a verdict needs a standard error");
            return Err(Error::invalid("trials", self.trials, allowed).into());
        }
        let at_each_alpha = |&dimension| self.alphas.iter().map(move |&alpha| self.plan(dimension, alpha));
        self.dimensions.iter().flat_map(at_each_alpha).collect()
    }

    /// `in_the_run` counts every comparison that shares the chance of a false alarm with these.
    pub(crate) fn compare(
        &self,
        points: &[CheckPoint],
        in_the_run: usize,
        on_trial: &(dyn Fn() + Sync),
    ) -> Result<Vec<Comparison>> {
        let Self { ref model, ref learners, ref observables, trials, .. } = *self;
        let judge = Judge { model, learners, observables, trials, threshold: threshold(in_the_run, trials) };
        let mut comparisons = Vec::new();
        for point in points {
            let summarise = |size: &Size| size.simulation.run_with_progress(self.trials, on_trial);
            let summaries = point.sizes.iter().map(summarise).collect::<Result<Vec<_>, _>>()?;
            for learner in 0..self.learners.len() {
                let summaries: Vec<&Summary> = summaries.iter().map(|of_size| &of_size[learner]).collect();
                comparisons.extend(judge.comparisons(point, learner, &summaries));
            }
        }
        Ok(comparisons)
    }

    fn plan(&self, dimension: usize, alpha: f64) -> Result<CheckPoint> {
        self.cancellation.check()?;
        let true_alpha = Simulation::new(&self.model, dimension, alpha, &[])?.alpha();
        let theory = Theory::new(&self.model.at_dimension(dimension)?)?;
        let resolve = |&learner| with_c_resolved(&theory, learner, true_alpha);
        let learners = self.learners.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let at = |size: usize| -> Result<Size> {
            let model = self.model.at_dimension(size)?;
            let simulation = Simulation::new(&model, size, alpha, &learners)?;
            let simulation =
                simulation.seed(self.seed).solver(self.solver)?.memory_limit(self.memory_limit)?;
            let simulation = self.threads.into_iter().fold(simulation, Simulation::threads);
            let simulation = simulation.cancellation(self.cancellation.clone());
            let theory =
                Theory::new(&self.rival.as_ref().map_or(Ok(model), |rival| rival.0.at_dimension(size))?)?;
            let judged = |learner| self.rival.as_ref().map_or(learner, |rival| rival.1);
            let predict = |&learner| Ok(theory.curve(judged(learner), &[simulation.alpha()])?.swap_remove(0));
            Ok(Size { predictions: learners.iter().map(predict).collect::<Result<_>>()?, simulation })
        };
        // M doubles from size to size. If the smallest is too small to exist, go one size up instead.
        let ratio = 2f64.powf(1.0 / self.model.scale() as f64);
        let above = |size: usize| ((size as f64 * ratio).round() as usize).max(size + 1);
        let below = ((dimension as f64 / ratio).round() as usize).min(dimension - 1);
        let sizes =
            vec![at(dimension)?, at(above(dimension))?, at(below).or_else(|_| at(above(above(dimension))))?];
        Ok(CheckPoint { sizes, learners })
    }
}

fn always_judged(model: &Model) -> Vec<Observable> {
    model.observables(&[Place::Judged, Place::OnRequest])
}

/// The learner with C_opt replaced by its value, which is what the simulator needs.
pub(crate) fn with_c_resolved(theory: &Theory, learner: Learner, alpha: f64) -> Result<Learner> {
    match learner {
        Learner::Optimal => Ok(theory.predict(learner, alpha)?.c.map_or(learner, Learner::Soft)),
        _ => Ok(learner),
    }
}
