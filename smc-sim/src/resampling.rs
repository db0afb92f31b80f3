//! Trains on random subsets of a data set, and tests each classifier on the other rows.

use rand::Rng as _;
use smc_core::linalg::{dot, vectorized};
use smc_core::{Cancellation, Dataset, Error, Learner, Loss, Observable, Result, memory};

use crate::data::{Centring, Streams};
use crate::memory::{Budget, Workload};
use crate::solver::{Fit, Settings};
use crate::trial::{Learning, Trained};
use crate::{HeldOut, Outcome, Precision, Solver, Summary, TrainingSet, selection, workers};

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
    loss: Loss,
    has_bias: bool,
    l1: f64,
    seed: u64,
    settings: Settings,
    threads: Option<usize>,
    memory_limit: f64,
    lists_errors: bool,
}

impl Resampling {
    /// With a bias, the seed 0, and a memory limit of 8 GiB. The data are taken as they are, with any weights.
    pub fn new(data: &Dataset, loss: Loss) -> Self {
        Self {
            data: data.clone(),
            loss,
            has_bias: true,
            l1: 0.0,
            seed: 0,
            settings: Settings::default(),
            threads: None,
            memory_limit: memory::DEFAULT_LIMIT as f64,
            lists_errors: false,
        }
    }

    /// Whether to fit a bias, which is not regularised.
    pub fn bias(self, has_bias: bool) -> Self {
        Self { has_bias, ..self }
    }

    /// Makes the penalty θ|w|₁ + ½(1 − θ)|w|². Above 0, it needs a finite C.
    pub fn l1(self, l1: f64) -> Self {
        Self { l1, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { settings: Settings { solver, ..self.settings }, ..self }
    }

    /// Sets the tolerance and the effort.
    pub fn precision(self, precision: Precision) -> Self {
        Self { settings: Settings { precision, ..self.settings }, ..self }
    }

    /// Lets another thread stop the trials, even inside a solve.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { settings: Settings { cancellation, ..self.settings }, ..self }
    }

    /// Runs at most this many trials at once. The default is the size of the current rayon pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..self }
    }

    /// Runs no more trials at once than fit in this many bytes.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes as f64, ..self }
    }

    /// Whether each outcome lists the rows that were [misclassified](HeldOut::misclassified).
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
        let rows = Self::subset(self.seed, self.data.shape().0, patterns, trial);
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
        let ((rows, features), solver) = (self.data.shape(), self.settings.solver);
        if !(1..rows).contains(&patterns) {
            return Err(Error::invalid(
                "M",
                patterns,
                format!("1 to {}, which leaves a row to test", rows - 1),
            ));
        } else if self.data.weights().is_some_and(|weights| weights.contains(&0.0)) {
            return Err(Error::invalid("weights", 0, "numbers above 0, since any row may be drawn"));
        }
        solver.check_problem(self.data.weights().is_some(), self.l1)?;
        learners.iter().try_for_each(|&learner| selection::check(learner, self.loss, solver, patterns))?;
        learners.iter().try_for_each(|&learner| selection::check_penalty(learner, self.l1))?;
        let needed =
            Workload::new(patterns, learners).with_penalty(features as f64, self.l1) + 16.0 * rows as f64;
        memory::check(needed, self.memory_limit, || {
            format!("one trial on {patterns} rows of {features} features")
        })?;
        Ok(needed)
    }

    /// Runs the trials 0 to `trials` − 1 on so many `patterns`, and sums them up for each learner.
    pub fn run(&self, patterns: usize, learners: &[Learner], trials: usize) -> Result<Vec<Summary>> {
        workers::summaries(trials, |trials, keep| self.run_each(patterns, learners, trials, keep))
    }

    /// Runs the given trials in parallel, and hands over each as it ends, with an outcome for each learner.
    pub fn run_each<E: From<Error> + Send>(
        &self,
        patterns: usize,
        learners: &[Learner],
        trials: &[u64],
        on_trial: impl FnMut(u64, Vec<Outcome>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (needed, rows, labels) =
            (self.admits(patterns, learners)?, self.data.shape().0, self.data.labels());
        let budget = Budget { needed, limit: self.memory_limit };
        let workers = workers::count(self.threads, budget.fitting(), trials.len());
        let settings = budget.share(workers, self.settings.clone());
        let learning = Learning { loss: self.loss, settings, learners };
        let everyone: Vec<usize> = (0..rows).collect();
        // One class is fitted by its bias alone, whether or not the others may have one.
        let [usual, with_bias] =
            [self.has_bias, true].map(|has_bias| Centring::new(&self.data, &everyone, has_bias));
        let run = |trial: u64| {
            self.settings.cancellation.check()?;
            let subset = Self::subset(self.seed, rows, patterns, trial);
            let centring =
                if subset.iter().all(|&i| labels[i] == labels[subset[0]]) { &with_bias } else { &usual };
            let folds = Streams::new(self.seed, rows, patterns, trial).folds;
            let trained = learning.train(&centring.design(&self.data, &subset).with_l1(self.l1), &folds);
            let outcome = |(trained, &learner): (Trained, &Learner)| match trained {
                Ok((fit, c)) => Ok(self.tested(
                    learning.outcome(learner, &fit, c, has_weights(&fit)),
                    &fit,
                    centring,
                    &subset,
                )),
                Err(failure) => Outcome::without_classifier(failure),
            };
            trained.into_iter().zip(learners).map(outcome).collect()
        };
        workers::run_each(trials, workers, run, on_trial)
    }

    /// Adds the errors on the rows outside `subset`. A field of exactly 0 names the class −1.
    fn tested(&self, outcome: Outcome, fit: &Fit, centring: &Centring, subset: &[usize]) -> Outcome {
        let (bias, labels) = (centring.bias_of(fit), self.data.labels());
        let (mut trained, mut misclassified) = (subset.iter().peekable(), Vec::new());
        // For the classes −1 and +1.
        let (mut tested, mut wrong, mut wrong_in_training) = ([0.0; 2], [0.0; 2], 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (i, &label) in labels.iter().enumerate() {
                    let is_wrong = (dot(&fit.weights, self.data.pattern(i)) + bias > 0.0) != (label > 0.0);
                    if trained.next_if_eq(&&i).is_some() {
                        wrong_in_training += f64::from(is_wrong);
                        continue;
                    }
                    tested[usize::from(label > 0.0)] += 1.0;
                    wrong[usize::from(label > 0.0)] += f64::from(is_wrong);
                    if self.lists_errors && is_wrong {
                        misclassified.push(i as u32);
                    }
                }
            },
        );
        let observables = outcome
            .observables
            .with(Observable::EpsG, (wrong[0] + wrong[1]) / (tested[0] + tested[1]))
            .with(Observable::EpsT, wrong_in_training / subset.len() as f64)
            .with(Observable::EpsNeg, wrong[0] / tested[0])
            .with(Observable::EpsPos, wrong[1] / tested[1])
            .with(Observable::Nonzero, (self.l1 > 0.0).then(|| fit.nonzero()));
        Outcome {
            observables,
            held_out: Some(HeldOut { is_constant: !has_weights(fit), misclassified }),
            ..outcome
        }
    }
}

fn has_weights(fit: &Fit) -> bool {
    fit.weights.iter().any(|&weight| weight != 0.0)
}
