//! The one runner of trials, behind [`Simulation`](crate::Simulation), [`Resampling`](crate::Resampling) and
//! [`Training`](crate::Training). It refuses what cannot be trained, and shares out the memory and the threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use smc_core::kinds::LearnerKind;
use smc_core::{Cancellation, Error, Learner, Model, Objective, Result, Target};

use crate::solver::Settings;
use crate::trial::Trainer;
use crate::{DEFAULT_MEMORY_LIMIT, Outcome, Precision, Solver, Summary};

/// The most trials of one run.
pub const MAX_TRIALS: usize = 10_000_000;
/// The factor on a trial's memory that leaves room for its copies in single precision.
const WITH_COPIES: f64 = 1.5;

/// What is minimised, and with which means.
#[derive(Debug, Clone, Copy)]
pub struct Runner {
    pub objective: Objective,
    pub is_regression: bool,
    pub seed: u64,
    pub solver: Solver,
    pub precision: Precision,
    /// `None` for all of the current rayon pool.
    pub threads: Option<usize>,
    /// The bytes for all trials that run at once.
    pub memory_limit: f64,
}

impl Runner {
    pub fn new(objective: Objective) -> Self {
        Self {
            objective,
            is_regression: false,
            seed: 0,
            solver: Solver::Auto,
            precision: Precision::default(),
            threads: None,
            memory_limit: DEFAULT_MEMORY_LIMIT as f64,
        }
    }

    /// Refuses a learner that cannot be trained on so many `patterns`, which may have weights of their own.
    pub fn admits(&self, learners: &[Learner], patterns: usize, has_weights: bool) -> Result<()> {
        // A data set has measures of its own, which are admitted with its classes.
        let objective = Objective { measure: None, ..self.objective }.validated()?;
        let unsupported = |reason: &str| Err(Error::Unsupported(reason.into()));
        let target = self.is_regression.then(Target::linear);
        let model = Model::builder().objective(objective).target(target).build()?;
        for &learner in learners {
            match learner.validated()?.kind() {
                LearnerKind::Msp => Ok(()),
                LearnerKind::CrossValidated(folds) if folds > patterns => {
                    let allowed = format!("at most one fold for each of the {patterns} patterns");
                    Err(Error::invalid("C", format!("cv:{folds}"), allowed))
                }
                LearnerKind::Soft(_) | LearnerKind::CrossValidated(_) | LearnerKind::LeaveOneOut => {
                    self.solver.check_loss(objective.loss)
                }
                LearnerKind::Optimal => {
                    unsupported("C_opt comes from theory: compute it first, and pass the number")
                }
                LearnerKind::Bayes => {
                    unsupported("the Bayes optimum exists in theory only; there is nothing to train")
                }
                LearnerKind::Gibbs => {
                    unsupported("Gibbs learning exists in theory only; there is nothing to train")
                }
            }?;
            model.admits(learner)?;
        }
        self.solver.check_problem(has_weights, self.objective)
    }

    /// The trainer of a run of so many `trials`, each of which needs `bytes`.
    pub fn trainer(&self, bytes: f64, trials: usize, cancellation: &Cancellation) -> Trainer {
        let settings = Settings {
            solver: self.solver,
            precision: self.precision,
            spare_memory: self.memory_limit / self.workers(bytes, trials) as f64 - bytes,
            has_room_for_copy: WITH_COPIES * bytes <= self.memory_limit,
            cancellation: cancellation.clone(),
        };
        Trainer { objective: self.objective, settings }
    }

    /// How many trials run at once. They all get their copies, so that no result depends on their number.
    fn workers(&self, bytes: f64, trials: usize) -> usize {
        #[cfg(feature = "threads")]
        let threads = self.threads.unwrap_or_else(rayon::current_num_threads);
        #[cfg(not(feature = "threads"))]
        let threads = self.threads.unwrap_or(1);
        threads.min((self.memory_limit / (WITH_COPIES * bytes)) as usize).min(trials).max(1)
    }

    /// Hands over each trial as it ends. An error stops the run once the trials under way have ended.
    pub fn run_each<T, E: From<Error> + Send>(
        &self,
        (bytes, trials, cancellation): (f64, &[u64], &Cancellation),
        run: impl Fn(&Trainer, u64) -> Result<Vec<T>> + Sync,
        on_trial: impl FnMut(u64, Vec<T>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (workers, trainer) =
            (self.workers(bytes, trials.len()), self.trainer(bytes, trials.len(), cancellation));
        let (next, has_failed, on_trial) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(on_trial));
        let run_one = |trial: u64| {
            cancellation.check()?;
            let mut found = run(&trainer, trial)?;
            // Every trial is kept, and the estimates of memory allow for no spare room.
            found.shrink_to_fit();
            on_trial.lock().unwrap_or_else(PoisonError::into_inner)(trial, found)
        };
        let work = |_: usize| {
            while let Some(&trial) = trials.get(next.fetch_add(1, Ordering::Relaxed))
                && !has_failed.load(Ordering::Relaxed)
            {
                run_one(trial).inspect_err(|_: &E| has_failed.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        };
        #[cfg(feature = "threads")]
        if workers > 1 {
            use rayon::prelude::*;
            return (0..workers).into_par_iter().with_max_len(1).try_for_each(work);
        }
        (0..workers).try_for_each(work)
    }
}

/// Takes a trial's index and its outcomes.
pub type OnTrial<'a> = &'a mut (dyn FnMut(u64, Vec<Outcome>) -> Result<()> + Send);

/// Has `run` do the trials 0 to `trials` − 1, and sums them up for each learner.
pub fn summaries(trials: usize, run: impl FnOnce(&[u64], OnTrial) -> Result<()>) -> Result<Vec<Summary>> {
    if !(1..=MAX_TRIALS).contains(&trials) {
        return Err(Error::invalid("trials", trials, format!("a whole number from 1 to {MAX_TRIALS}")));
    }
    let mut outcomes = vec![Vec::new(); trials];
    run(&(0..trials as u64).collect::<Vec<_>>(), &mut |trial, found| {
        outcomes[trial as usize] = found;
        Ok(())
    })?;
    Ok((0..outcomes[0].len())
        .map(|learner| Summary::of(outcomes.iter().map(|trial| &trial[learner])))
        .collect())
}
