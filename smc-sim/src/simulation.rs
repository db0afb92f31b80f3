use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use smc_core::numeric::compact;
use smc_core::{Error, Learner, Model, Result};

use crate::data::{GaussianSource, HypercubeSource, KernelGram, Streams};
use crate::solver::{Design, Rotation, Settings};
use crate::trial::{Source, Trial};
use crate::{Outcome, Solver, Summary, selection};

/// The most numbers that one training set may hold.
const MAX_ENTRIES: f64 = 1e10;
const MAX_TRIALS: usize = 10_000_000;
const GIB: f64 = (1u64 << 30) as f64;

/// Many trials at one N and α. Within a trial, all learners share the training set.
///
/// A trial's training set depends only on the model, the seed, N, M and the trial's index. Results
/// do not depend on the number of threads, which is that of the current rayon pool.
#[derive(Debug, Clone)]
#[must_use]
pub struct Simulation {
    model: Model,
    dimension: usize,
    count: usize,
    learners: Vec<Learner>,
    seed: u64,
    solver: Solver,
    memory_limit: f64,
}

impl Simulation {
    /// M is αN (αNᴸ for a kernel), rounded. The seed is 0, and the memory limit 8 GiB.
    pub fn new(model: &Model, dimension: usize, alpha: f64, learners: &[Learner]) -> Result<Self> {
        let realised = model.at_dimension(dimension)?;
        if model.kernel().is_none() && realised.blocks()?.len() != model.blocks()?.len() {
            return Err(Error::invalid(
                "N",
                dimension,
                "enough for every block to have a feature of its own",
            ));
        }
        Error::require("alpha", alpha, alpha > 0.0 && alpha.is_finite(), "a positive number")?;
        let unit = model.patterns_per_alpha(dimension);
        let count = (alpha * unit).round();
        let allowed =
            format!("at least {} at N = {dimension}, or it rounds to no patterns", compact(0.5 / unit));
        Error::require("alpha", alpha, count >= 1.0, &allowed)?;

        let simulation = Self {
            model: model.clone(),
            dimension,
            count: count as usize,
            learners: learners.to_vec(),
            seed: 0,
            solver: Solver::Auto,
            memory_limit: 8.0 * GIB,
        };
        let width = if model.kernel().is_some() { dimension as f64 } else { simulation.width() };
        if count * width > MAX_ENTRIES || count > f64::from(u32::MAX) {
            let (count, needed) = (compact(count), gibibytes(simulation.memory_per_trial()));
            return Err(Error::TooLarge(format!(
                "N = {dimension} with M = {count} patterns would need {needed} for each trial; N x M may be at most {MAX_ENTRIES:e}"
            )));
        }
        if model.kernel().is_some() && dimension > KernelGram::MAX_DIMENSION {
            return Err(Error::invalid(
                "N",
                dimension,
                format!("at most {} with a kernel", KernelGram::MAX_DIMENSION),
            ));
        }
        simulation.solver(Solver::Auto)
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Picks the solver. Fails if it cannot train one of the learners.
    pub fn solver(self, solver: Solver) -> Result<Self> {
        self.learners
            .iter()
            .try_for_each(|&learner| selection::check(learner, self.model.loss(), solver, self.count))?;
        Ok(Self { solver, ..self })
    }

    /// Runs no more trials at once than fit in this many bytes. Fails if not even one does.
    pub fn memory_limit(self, bytes: u64) -> Result<Self> {
        let simulation = Self { memory_limit: bytes as f64, ..self };
        simulation.trials_at_once()?;
        Ok(simulation)
    }

    /// N.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// M.
    pub fn patterns(&self) -> usize {
        self.count
    }

    /// α after M is rounded.
    pub fn alpha(&self) -> f64 {
        self.count as f64 / self.model.patterns_per_alpha(self.dimension)
    }

    /// The number of features.
    fn width(&self) -> f64 {
        match self.model.kernel() {
            Some(kernel) => HypercubeSource::sizes(kernel, self.dimension).0,
            None => GaussianSource::width(&self.model, self.dimension).unwrap_or(f64::INFINITY),
        }
    }

    /// An upper estimate of the bytes that one trial needs.
    pub fn memory_per_trial(&self) -> f64 {
        self.memory_with(self.fitting_solver())
    }

    /// Where the explicit method is slow on a kernel, `auto` factors its matrix, so that must fit too.
    fn fitting_solver(&self) -> Solver {
        let may_be_explicit = self.solver == Solver::Auto && self.clone().solver(Solver::Explicit).is_ok();
        let is_saving = || self.memory_with(Solver::Explicit) < self.memory_with(Solver::Auto);
        if may_be_explicit && self.memory_with(Solver::Auto) > self.memory_limit && is_saving() {
            Solver::Explicit
        } else {
            self.solver
        }
    }

    fn memory_with(&self, solver: Solver) -> f64 {
        let (count, features) = (self.count as f64, self.width());
        let learners = self.learners.len() as f64;
        let copies = if self.learners.iter().any(|learner| matches!(learner, Learner::CrossValidated(_))) {
            2.0
        } else {
            1.0
        };
        let chooses_c =
            self.learners.iter().any(|learner| !matches!(learner, Learner::Soft(_) | Learner::Msp));
        let with_rows = |width: f64| {
            if Design::is_too_wide(count, width) {
                return 8.0 * (width + 8.0) * count
                    + (1.0 + f64::from(chooses_c)) * Rotation::memory(count, width);
            }
            8.0 * (width + 8.0) * (copies * count + if chooses_c { 6.0 } else { 2.0 } * (width + 72.0))
        };
        let vectors =
            8.0 * (30.0 + 3.0 * learners) * (count + features.min(count.max(self.dimension as f64)));
        let Some(kernel) = self.model.kernel() else { return with_rows(features) + vectors };

        let polynomials =
            (8.0 + 4.0 * learners) * features + 12.0 * HypercubeSource::sizes(kernel, self.dimension).1;
        let needs_factor = chooses_c || solver != Solver::Explicit;
        let matrices = if HypercubeSource::has_features(kernel.coefficients(), self.dimension, count) {
            with_rows(features)
        } else {
            KernelGram::bytes_per_pair(self.dimension) * count * count
                + if needs_factor { with_rows(count) } else { 0.0 }
        };
        matrices + polynomials + vectors + count * self.dimension as f64 / 4.0
    }

    fn trials_at_once(&self) -> Result<usize> {
        let needed = self.memory_per_trial();
        if needed > self.memory_limit {
            return Err(Error::TooLarge(format!(
                "one trial at N = {} with M = {} patterns would need {} of memory, but {} is available; lower N or alpha",
                self.dimension,
                self.count,
                gibibytes(needed),
                gibibytes(self.memory_limit)
            )));
        }
        Ok(((self.memory_limit / needed) as usize).min(rayon::current_num_threads()))
    }

    /// Runs the trials 0 to `trials` − 1, and sums them up for each learner.
    pub fn run(&self, trials: usize) -> Result<Vec<Summary>> {
        self.run_with_progress(trials, || ())
    }

    /// As [`run`](Self::run), and calls `on_trial` as each trial ends.
    pub fn run_with_progress(
        &self,
        trials: usize,
        mut on_trial: impl FnMut() + Send,
    ) -> Result<Vec<Summary>> {
        let mut outcomes = vec![Vec::new(); checked_trials(trials)?];
        self.run_each(&(0..trials as u64).collect::<Vec<_>>(), |trial, found| {
            outcomes[trial as usize] = found;
            on_trial();
            Ok::<(), Error>(())
        })?;
        Ok((0..self.learners.len())
            .map(|learner| Summary::of(outcomes.iter().map(|trial| &trial[learner])))
            .collect())
    }

    /// Runs the given trials in parallel, and hands over each as it ends, with an outcome for each learner.
    ///
    /// An error from `on_trial` stops the run once the trials under way have ended.
    pub fn run_each<E>(
        &self,
        trials: &[u64],
        mut on_trial: impl FnMut(u64, Vec<Outcome>) -> Result<(), E> + Send,
    ) -> Result<(), E>
    where
        E: From<Error> + Send,
    {
        self.run_with_stabilities(trials, |trial, found| {
            on_trial(trial, found.into_iter().map(|found| found.0).collect())
        })
    }

    /// As [`run_each`](Self::run_each), with the stability h/√Q of each training pattern beside each outcome.
    pub fn run_with_stabilities<E>(
        &self,
        trials: &[u64],
        on_trial: impl FnMut(u64, Vec<(Outcome, Vec<f64>)>) -> Result<(), E> + Send,
    ) -> Result<(), E>
    where
        E: From<Error> + Send,
    {
        let workers = self.trials_at_once()?;
        let source = match self.model.kernel() {
            Some(kernel) => Source::Hypercube(HypercubeSource::new(&self.model, kernel, self.dimension)?),
            None => Source::Gaussian(GaussianSource::new(&self.model, self.dimension)?),
        };
        let plan = Trial {
            source: &source,
            count: self.count,
            loss: self.model.loss(),
            settings: Settings {
                solver: self.fitting_solver(),
                spare_memory: self.memory_limit / workers as f64 - self.memory_per_trial(),
                ..Settings::default()
            },
            learners: &self.learners,
        };
        let (next, has_failed, on_trial) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(on_trial));
        let run_one = |trial: u64| {
            let found = plan.run(Streams::new(self.seed, self.dimension, self.count, trial))?;
            on_trial.lock().unwrap_or_else(PoisonError::into_inner)(trial, found)
        };
        (0..workers).into_par_iter().with_max_len(1).try_for_each(|_| {
            while let Some(&trial) = trials.get(next.fetch_add(1, Ordering::Relaxed))
                && !has_failed.load(Ordering::Relaxed)
            {
                run_one(trial).inspect_err(|_: &E| has_failed.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        })
    }
}

fn checked_trials(trials: usize) -> Result<usize> {
    if (1..=MAX_TRIALS).contains(&trials) {
        return Ok(trials);
    }
    Err(Error::invalid("trials", trials, format!("a whole number from 1 to {MAX_TRIALS}")))
}

fn gibibytes(bytes: f64) -> String {
    let size = bytes / GIB;
    if size < 1e6 { format!("{size:.2} GiB") } else { format!("{size:.1e} GiB") }
}
