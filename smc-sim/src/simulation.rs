//! Trials on training sets that are drawn from a model.

use smc_core::memory::{self, gibibytes};
use smc_core::numeric::compact;
use smc_core::{Cancellation, Dataset, Error, Learner, Model, Result};

use crate::data::{Sample, Source, Streams, inputs_of};
use crate::memory::Workload;
use crate::portrait::Detail;
use crate::runner::{self, Runner};
use crate::solver::Failure;
use crate::trial::{Student, Trainer};
use crate::{Classifier, Outcome, Portrait, Precision, Solver, Summary};

/// The most numbers that one training set may hold.
const MAX_ENTRIES: f64 = 1e10;

/// The patterns of one trial, and the teacher that labelled them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TrainingSet {
    /// The patterns and their labels, with any noise. For a regression the labels are real.
    pub data: Dataset,
    /// w₀, so that the teacher's field is s = w₀·x.
    ///
    /// For a kernel these are the weights on the monomials of x: order by order from the constant, and
    /// each order sorted by its indices.
    pub teacher: Vec<f64>,
    /// The random features that the student sees, one pattern after another. Empty for other inputs.
    pub features: Vec<f64>,
}

/// Many trials at one N and α. Within a trial, all learners share the training set.
///
/// A trial's training set depends only on the model, the seed, N, M and the trial's index. Results
/// do not depend on the number of threads, which by default is that of the current rayon pool.
#[derive(Debug, Clone)]
#[must_use]
pub struct Simulation {
    model: Model,
    dimension: usize,
    count: usize,
    learners: Vec<Learner>,
    runner: Runner,
    cancellation: Cancellation,
}

impl Simulation {
    /// M is αN (αNᴸ for a kernel), rounded. The seed is 0, and the memory limit 8 GiB.
    pub fn new(model: &Model, dimension: usize, alpha: f64, learners: &[Learner]) -> Result<Self> {
        let width = inputs_of(model, dimension)?.width();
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
            runner: Runner { is_regression: model.target().is_some(), ..Runner::new(model.objective()) },
            cancellation: Cancellation::default(),
        };
        if count * width > MAX_ENTRIES || count > f64::from(u32::MAX) {
            let (count, needed) = (compact(count), gibibytes(simulation.memory_per_trial()));
            return Err(Error::TooLarge(format!(
                "N = {dimension} with M = {count} patterns would need {needed} for each trial; N x M may be at most {MAX_ENTRIES:e}"
            )));
        }
        simulation.solver(Solver::Auto)
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { runner: Runner { seed, ..self.runner }, ..self }
    }

    /// Picks the solver. Fails if it cannot train one of the learners.
    pub fn solver(self, solver: Solver) -> Result<Self> {
        let runner = Runner { solver, ..self.runner };
        runner.admits(&self.learners, self.count, false)?;
        self.learners.iter().try_for_each(|&learner| self.model.admits(learner))?;
        Ok(Self { runner, ..self })
    }

    /// Sets the tolerance and the effort.
    pub fn precision(self, precision: Precision) -> Self {
        Self { runner: Runner { precision, ..self.runner }, ..self }
    }

    /// Lets another thread stop the trials, even inside a solve.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// Runs at most this many trials at once. With 1, they run on the calling thread.
    pub fn threads(self, threads: usize) -> Self {
        Self { runner: Runner { threads: Some(threads), ..self.runner }, ..self }
    }

    /// Runs no more trials at once than fit in this many bytes. Fails if not even one does.
    pub fn memory_limit(self, bytes: u64) -> Result<Self> {
        let simulation = Self { runner: Runner { memory_limit: bytes as f64, ..self.runner }, ..self };
        simulation.check_memory()?;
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

    /// An upper estimate of the bytes that one trial needs.
    pub fn memory_per_trial(&self) -> f64 {
        self.memory_with(self.fitting_solver())
    }

    /// Where the explicit method is slow on a kernel, `auto` factors its matrix, so that must fit too.
    fn fitting_solver(&self) -> Solver {
        let may_be_explicit =
            self.runner.solver == Solver::Auto && self.clone().solver(Solver::Explicit).is_ok();
        let is_saving = || self.memory_with(Solver::Explicit) < self.memory_with(Solver::Auto);
        if may_be_explicit && self.memory_with(Solver::Auto) > self.runner.memory_limit && is_saving() {
            Solver::Explicit
        } else {
            self.runner.solver
        }
    }

    fn memory_with(&self, solver: Solver) -> f64 {
        let work = Workload::new(self.count, &self.learners);
        inputs_of(&self.model, self.dimension).map_or(f64::INFINITY, |inputs| inputs.memory(work, solver))
    }

    fn check_memory(&self) -> Result<()> {
        let work = || format!("one trial at N = {} with M = {} patterns", self.dimension, self.count);
        memory::check(self.memory_per_trial(), self.runner.memory_limit, work)
    }

    fn fitting_runner(&self) -> Runner {
        Runner { solver: self.fitting_solver(), ..self.runner }
    }

    /// For one trial on its own.
    fn trainer(&self) -> Trainer {
        self.fitting_runner().trainer(self.memory_per_trial(), 1, &self.cancellation)
    }

    fn source(&self) -> Result<Box<dyn Source>> {
        self.check_memory()?;
        inputs_of(&self.model, self.dimension)?.source()
    }

    /// Trains on `sample`, and tests on fresh inputs.
    fn trial(
        &self,
        trainer: &Trainer,
        sample: &dyn Sample,
        mut streams: Streams,
    ) -> Result<Vec<(Outcome, Detail)>> {
        let (design, unit) = (sample.design(), self.model.patterns_per_alpha(self.dimension));
        trainer.trial(design, &self.learners, &streams.folds, |students| {
            let fits: Vec<_> = students.iter().map(|student| &student.fit).collect();
            let assessments = sample.assess(&fits, &mut streams.inputs)?;
            Ok(students
                .iter()
                .zip(assessments)
                .map(|(student, fresh)| student.assessed(design, unit, fresh))
                .collect())
        })
    }

    fn streams(&self, trial: u64) -> Streams {
        Streams::new(self.runner.seed, self.dimension, self.count, trial)
    }

    /// The very set that the trial with this index trains on.
    pub fn training_set(&self, trial: u64) -> Result<TrainingSet> {
        let source = self.source()?;
        let sample = source.draw(self.count, &mut self.streams(trial))?;
        let inputs = sample.inputs();
        let shape = (self.count, inputs.len() / self.count);
        let with_labels = if self.model.target().is_some() { Dataset::regression } else { Dataset::new };
        Ok(TrainingSet {
            data: with_labels(inputs, shape, sample.labels())?,
            teacher: sample.teacher(),
            features: sample.features(),
        })
    }

    /// Each learner's classifier in that trial. A polynomial kernel's weights are on monomials, as its teacher's are.
    ///
    /// Those of random features are on the features. A named kernel has none, and its duals stand for them.
    pub fn classifiers(&self, trial: u64) -> Result<Vec<Result<Classifier>>> {
        let (source, mut streams) = (self.source()?, self.streams(trial));
        let sample = source.draw(self.count, &mut streams)?;
        let trained = self.trainer().train(sample.design(), &self.learners, &streams.folds).into_iter();
        let classifiers = trained.map(|trained| {
            let Student { fit, c, .. } = trained.map_err(Failure::into_error)?;
            Ok(Classifier {
                weights: sample.student(&fit),
                bias: fit.bias,
                duals: fit.duals,
                c,
                gap: fit.gap,
            })
        });
        Ok(classifiers.collect())
    }

    /// The first learner's classifier in that trial, as it can be drawn.
    #[doc(hidden)]
    pub fn portrait(&self, trial: u64) -> Result<Portrait> {
        if self.model.target().is_some() {
            return Err(Error::Unsupported("a regression has no classes, and so no boundary to draw".into()));
        }
        let (source, mut streams) = (self.source()?, self.streams(trial));
        let sample = source.draw(self.count, &mut streams)?;
        let first = self.trial(&self.trainer(), &*sample, streams)?.into_iter().next();
        let (outcome, detail) = first.ok_or_else(|| Error::invalid("learners", "none", "one to draw"))?;
        Portrait::new(outcome, detail, sample.teacher_fields(), sample.labels())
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
        runner::summaries(trials, |trials, keep| {
            self.run_each(trials, |trial, found| {
                on_trial();
                keep(trial, found)
            })
        })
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
        let source = self.source()?;
        let run = |trainer: &Trainer, trial: u64| {
            let mut streams = self.streams(trial);
            let outcomes = self.trial(trainer, &*source.draw(self.count, &mut streams)?, streams)?;
            Ok(outcomes.into_iter().map(|(outcome, detail)| (outcome, detail.stabilities)).collect())
        };
        self.fitting_runner().run_each((self.memory_per_trial(), trials, &self.cancellation), run, on_trial)
    }
}
