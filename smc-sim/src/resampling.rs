//! Trains on random subsets of a data set, and tests each classifier on the other rows.

use rand::Rng as _;
use smc_core::linalg::{dot, vectorized};
use smc_core::loss::error_of;
use smc_core::{Cancellation, Dataset, Error, Learner, Loss, Objective, Observable, Result, memory};

use crate::data::{Centring, Streams};
use crate::memory::Workload;
use crate::runner::{self, Runner};
use crate::solver::Design;
use crate::trial::{Student, Trainer};
use crate::{HeldOut, Outcome, Precision, Solver, Summary, TrainingSet};

/// Certified training on M of the n rows, drawn without replacement.
///
/// A trial's rows depend only on the seed, n, M and the trial's index, and all learners share them.
/// A subset with one class predicts that class.
///
/// ```
/// use smc_core::{Dataset, Learner, Loss, Observable};
/// use smc_sim::Resampling;
///
/// let inputs: Vec<f64> = (0..400).map(|i| f64::from(i * i).sin()).collect();
/// let labels: Vec<f64> = inputs.chunks(4).map(|x| (x[0] + x[1] + 0.1).signum()).collect();
/// let resampling = Resampling::new(&Dataset::new(inputs, (100, 4), &labels)?, Loss::HINGE);
/// let summary = &resampling.run(60, &[Learner::Soft(10.0)], 50)?[0];
/// assert!(summary.get(Observable::EpsG).unwrap().mean < 0.1 && summary.max_gap <= 1e-8);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Resampling {
    data: Dataset,
    runner: Runner,
    cancellation: Cancellation,
    lists_errors: bool,
}

impl Resampling {
    /// With a bias, the seed 0, and a memory limit of 8 GiB. The data are taken as they are, with any weights.
    pub fn new(data: &Dataset, loss: Loss) -> Self {
        Self::of(data, Objective { bias: true, ..Objective::of(loss) })
    }

    /// For any objective. Its class weight multiplies the weights that `data` has.
    #[doc(hidden)]
    pub fn of(data: &Dataset, objective: Objective) -> Self {
        let (runner, cancellation) = (Runner::new(objective), Cancellation::default());
        Self { data: data.clone(), runner, cancellation, lists_errors: false }
    }

    /// Whether to fit a bias, which is not regularised.
    pub fn bias(mut self, has_bias: bool) -> Self {
        self.runner.objective.bias = has_bias;
        self
    }

    /// Makes the penalty θ|w|₁ + ½(1 − θ)|w|². Above 0, it needs a finite C.
    pub fn l1(mut self, l1: f64) -> Self {
        self.runner.objective.l1 = l1;
        self
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { runner: Runner { seed, ..self.runner }, ..self }
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { runner: Runner { solver, ..self.runner }, ..self }
    }

    /// Sets the tolerance and the effort.
    pub fn precision(self, precision: Precision) -> Self {
        Self { runner: Runner { precision, ..self.runner }, ..self }
    }

    /// Lets another thread stop the trials, even inside a solve.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// Runs at most this many trials at once. The default is the size of the current rayon pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { runner: Runner { threads: Some(threads), ..self.runner }, ..self }
    }

    /// Runs no more trials at once than fit in this many bytes.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { runner: Runner { memory_limit: bytes as f64, ..self.runner }, ..self }
    }

    /// Whether each outcome lists the rows that were [misclassified](HeldOut::misclassified) or [undecided](HeldOut::undecided).
    pub fn listing_errors(self, lists_errors: bool) -> Self {
        Self { lists_errors, ..self }
    }

    /// The rows, in order, that a trial trains on: `patterns` of the `rows`, or all of them if they are fewer.
    pub fn subset(seed: u64, rows: usize, patterns: usize, trial: u64) -> Vec<usize> {
        let (mut rng, mut is_taken) = (Streams::new(seed, rows, patterns, trial).inputs, vec![false; rows]);
        // Floyd's method, with its own bounded numbers so that no release of rand can change them.
        for last in rows.saturating_sub(patterns)..rows {
            let drawn = ((u128::from(rng.next_u64()) * (last as u128 + 1)) >> 64) as usize;
            let row = if is_taken[drawn] { last } else { drawn };
            is_taken[row] = true;
        }
        (0..rows).filter(|&row| is_taken[row]).collect()
    }

    /// The very rows that the trial with this index trains on. There is no teacher.
    pub fn training_set(&self, patterns: usize, trial: u64) -> Result<TrainingSet> {
        let rows = Self::subset(self.runner.seed, self.data.shape().0, patterns, trial);
        let inputs = rows.iter().flat_map(|&row| self.data.pattern(row)).copied().collect();
        let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<_>>();
        let data = Dataset::new(inputs, (rows.len(), self.data.shape().1), &pick(self.data.labels()))?;
        let data =
            self.data.weights().iter().try_fold(data, |data, weights| data.with_weights(&pick(weights)))?;
        Ok(TrainingSet { data, teacher: Vec::new(), features: Vec::new() })
    }

    /// Refuses what cannot be trained, and otherwise returns the bytes of one trial.
    #[doc(hidden)]
    pub fn admits(&self, patterns: usize, learners: &[Learner]) -> Result<f64> {
        let (rows, features) = self.data.shape();
        if self.data.is_regression() {
            return Err(Error::Unsupported(
                "resampling takes classes, and not a regression's targets".into(),
            ));
        } else if !(1..rows).contains(&patterns) {
            return Err(Error::invalid(
                "M",
                patterns,
                format!("1 to {}, which leaves a row to test", rows - 1),
            ));
        } else if self.data.weights().is_some_and(|weights| weights.contains(&0.0)) {
            return Err(Error::invalid("weights", 0, "numbers above 0, since any row may be drawn"));
        }
        self.runner.admits(learners, patterns, self.data.weights().is_some())?;
        let needed = Workload::new(patterns, learners).with_penalty(features as f64, self.runner.objective)
            + 16.0 * rows as f64;
        memory::check(needed, self.runner.memory_limit, || {
            format!("one trial on {patterns} rows of {features} features")
        })?;
        Ok(needed)
    }

    /// Runs the trials 0 to `trials` − 1 on so many `patterns`, and sums them up for each learner.
    pub fn run(&self, patterns: usize, learners: &[Learner], trials: usize) -> Result<Vec<Summary>> {
        runner::summaries(trials, |trials, keep| self.run_each(patterns, learners, trials, keep))
    }

    /// Runs the given trials in parallel, and hands over each as it ends, with an outcome for each learner.
    pub fn run_each<E: From<Error> + Send>(
        &self,
        patterns: usize,
        learners: &[Learner],
        trials: &[u64],
        on_trial: impl FnMut(u64, Vec<Outcome>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let bytes = self.admits(patterns, learners)?;
        let (Runner { objective, seed, .. }, labels) = (self.runner, self.data.labels());
        let rows: Vec<usize> = (0..labels.len()).collect();
        // One class is fitted by its bias alone, whether or not the others may have one.
        let [usual, with_bias] = [objective.bias, true]
            .map(|bias| Centring::new(&self.data, &rows, Objective { bias, ..objective }));
        let run = |trainer: &Trainer, trial: u64| {
            let subset = Self::subset(seed, rows.len(), patterns, trial);
            let centring =
                if subset.iter().all(|&i| labels[i] == labels[subset[0]]) { &with_bias } else { &usual };
            let design = centring.design(&self.data, &subset);
            let folds = Streams::new(seed, rows.len(), patterns, trial).folds;
            let outcomes = trainer.trial(&design, learners, &folds, |students| {
                Ok(students
                    .into_iter()
                    .map(|student| (self.tested(student, &design, centring, &subset), ()))
                    .collect())
            })?;
            Ok(outcomes.into_iter().map(|(outcome, ())| outcome).collect())
        };
        self.runner.run_each((bytes, trials, &self.cancellation), run, on_trial)
    }

    /// The outcome of a student that was trained on `subset`, with its errors on the other rows.
    fn tested(&self, student: &Student, design: &Design, centring: &Centring, subset: &[usize]) -> Outcome {
        let (fit, mut trained) = (&student.fit, subset.iter().peekable());
        let (bias, mut held_out) =
            (centring.bias_of(fit), HeldOut { is_constant: !fit.has_weights(), ..HeldOut::default() });
        // For the classes −1 and +1.
        let (mut tested, mut wrong, mut wrong_in_training) = ([0.0; 2], [0.0; 2], 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (i, &label) in self.data.labels().iter().enumerate() {
                    let error = error_of(label * (dot(&fit.weights, self.data.pattern(i)) + bias));
                    if trained.next_if_eq(&&i).is_some() {
                        wrong_in_training += error;
                        continue;
                    }
                    tested[usize::from(label > 0.0)] += 1.0;
                    wrong[usize::from(label > 0.0)] += error;
                    if self.lists_errors && error > 0.0 {
                        let list =
                            if error < 1.0 { &mut held_out.undecided } else { &mut held_out.misclassified };
                        list.push(i as u32);
                    }
                }
            },
        );
        let untested = student.untested(design, fit.has_weights());
        let observables = untested
            .observables
            .with_errors([
                (wrong[0] + wrong[1]) / (tested[0] + tested[1]),
                wrong[1] / tested[1],
                wrong[0] / tested[0],
            ])
            .with(Observable::EpsT, wrong_in_training / subset.len() as f64);
        Outcome { observables, held_out: Some(held_out), ..untested }
    }
}
