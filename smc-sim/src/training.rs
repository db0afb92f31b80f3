use rand::SeedableRng;
use smc_core::{Cancellation, Dataset, Learner, Loss, RbfExpansion, Result, memory};

use crate::data::{Centring, Rng};
use crate::memory::{Budget, Workload};
use crate::selection::{self, Selection};
use crate::solver::expansion::{self, Expansion};
use crate::solver::{Design, Failure, Fit, Settings, Solved, polished};
use crate::{Classifier, Precision, Solver};

/// A kernel's expansion that cannot be certified is tried from so many more solves, each this much finer.
const FINER_SOLVES: usize = 2;
const FINER_TOLERANCE: f64 = 1e-2;
/// The kernel's values for so many rows take a fraction of a second.
const ROWS_BETWEEN_CHECKS: usize = 64;

/// The certified solvers, for your own data.
///
/// ```
/// use smc_core::{Dataset, Learner, Loss};
/// use smc_sim::Training;
///
/// let training = Training::new(Loss::HINGE, Learner::Soft(1.0)).bias(true);
/// let classifier = training.train(&Dataset::new(vec![99.0, 101.0], (2, 1), &[-1.0, 1.0])?)?;
/// assert_eq!(classifier.predict(&[0.0, 200.0])?, [-1.0, 1.0]);
/// assert!((classifier.weights[0] - 1.0).abs() < 1e-7 && (classifier.bias + 100.0).abs() < 1e-5);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Training {
    loss: Loss,
    learner: Learner,
    has_bias: bool,
    l1: f64,
    solver: Solver,
    seed: u64,
    precision: Precision,
    memory_limit: u64,
}

impl Training {
    /// Without a bias, and with the solver chosen automatically.
    pub fn new(loss: Loss, learner: Learner) -> Self {
        Self {
            loss,
            learner,
            has_bias: false,
            l1: 0.0,
            solver: Solver::Auto,
            seed: 0,
            precision: Precision::default(),
            memory_limit: u64::MAX,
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

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed that shuffles the folds of a cross-validation. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the tolerance and the effort.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Refuses data that would need more than this many bytes. By default there is no limit.
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// As [`train`](Self::train), on `inputs`, which holds one pattern after another, with their `labels` of ±1.
    pub fn fit(&self, inputs: &[f64], labels: &[f64]) -> Result<Classifier> {
        self.train(&Dataset::new(
            inputs.to_vec(),
            (labels.len(), inputs.len() / labels.len().max(1)),
            labels,
        )?)
    }

    /// Trains on `data`. The hard margin on a set that isn't separable is [`NotSeparable`](smc_core::Error::NotSeparable).
    pub fn train(&self, data: &Dataset) -> Result<Classifier> {
        self.train_until(data, &Cancellation::default())
    }

    /// As [`train`](Self::train), and can be stopped from another thread.
    pub fn train_until(&self, data: &Dataset, cancellation: &Cancellation) -> Result<Classifier> {
        let (kept, settings) = self.plan(data, cancellation)?;
        let centring = Centring::new(data, &kept, self.has_bias);
        let design = centring.design(data, &kept).with_l1(self.l1);
        let (fit, c) = self.solve(&design, &settings).map_err(Failure::into_error)?;
        let (bias, duals) = (centring.bias_of(&fit), scattered(&fit.duals, &kept, data));
        Ok(Classifier { bias, weights: fit.weights, duals, c, gap: fit.gap })
    }

    /// Trains on `features`, which are the [`rbf_features`](Dataset::rbf_features) of `inputs` at this `gamma`.
    ///
    /// The gap is that of Σ τ·dual·K(xᵢ, x) + bias as [`RbfExpansion`] sums it, or of the bias alone if the weights are 0.
    #[doc(hidden)]
    pub fn train_rbf(
        &self,
        features: &Dataset,
        (inputs, gamma): (&Dataset, f64),
        cancellation: &Cancellation,
    ) -> Result<Classifier> {
        let (kept, settings) = self.plan(features, cancellation)?;
        let centring = Centring::new(features, &kept, self.has_bias);
        let design = centring.design(features, &kept);
        let kernel = |coefficients: &[f64]| {
            let (centres, coefficients) = (inputs.inputs(), &scattered(coefficients, &kept, inputs));
            let expansion =
                RbfExpansion { gamma, centres, features: inputs.shape().1, coefficients, functions: 1 };
            let mut sums = Vec::new();
            for rows in centres.chunks(ROWS_BETWEEN_CHECKS * expansion.features) {
                cancellation.check().map_err(|_| Failure::Cancelled)?;
                sums.extend(expansion.at(rows));
            }
            Ok(kept.iter().map(|&i| sums[i]).collect())
        };
        let certify = |fit: Fit, c| {
            let Expansion { duals, bias, gap } =
                expansion::certified(&design, centring.centre(), (self.loss, &settings), &fit, &kernel)?;
            Ok(Classifier { bias, weights: fit.weights, duals: scattered(&duals, &kept, inputs), c, gap })
        };
        let (fit, c) = self.solve(&design, &settings).map_err(Failure::into_error)?;
        let (mut outcome, mut finer) = (certify(fit, c), settings.clone());
        // The refinement keeps each pattern on its side of the margin. A finer solve puts more of them on the right one.
        for _ in 0..FINER_SOLVES {
            if matches!(outcome, Err(Failure::NotConverged { .. })) {
                finer.precision.tolerance *= FINER_TOLERANCE;
                match Selection::new(&design, self.loss, &finer, Rng::seed_from_u64(self.seed)).train_at(c) {
                    Ok(fit) => outcome = certify(fit, c),
                    Err(Failure::Cancelled) => outcome = Err(Failure::Cancelled),
                    Err(_) => break,
                }
            }
        }
        outcome.map_err(Failure::into_error)
    }

    /// The classifier, and its C unless it is the hard margin.
    fn solve(&self, design: &Design, settings: &Settings) -> Solved<(Fit, Option<f64>)> {
        let mut selection = Selection::new(design, self.loss, settings, Rng::seed_from_u64(self.seed));
        let c = selection.c_of(self.learner)?;
        match c.and_then(|c| polished(design, self.loss, c, settings)) {
            Some(fit) => Ok((fit, c)),
            None => Ok((selection.train_at(c)?, c)),
        }
    }

    /// If C is to be chosen from the data, the trainer at the one C with the fewest errors on all of `sets`.
    ///
    /// They are the same patterns with other labels, as for each class against the rest.
    pub fn with_shared_c(self, sets: &[Dataset], cancellation: &Cancellation) -> Result<Self> {
        let mut total: Option<Vec<(f64, f64)>> = None;
        for data in sets.iter().filter(|_| self.learner.chooses_c()) {
            let (kept, settings) = self.plan(data, cancellation)?;
            let design = Centring::new(data, &kept, self.has_bias).design(data, &kept).with_l1(self.l1);
            let selection = Selection::new(&design, self.loss, &settings, Rng::seed_from_u64(self.seed));
            let tally = selection.tally(self.learner).map_err(Failure::into_error)?;
            total = Some(match total {
                Some(total) => total.iter().zip(tally).map(|(sum, more)| (sum.0, sum.1 + more.1)).collect(),
                None => tally,
            });
        }
        Ok(Self {
            learner: total.map_or(self.learner, |total| Learner::Soft(selection::best(total))),
            ..self
        })
    }

    /// The patterns that count, and the solver's settings. Refuses what cannot be trained.
    fn plan(&self, data: &Dataset, cancellation: &Cancellation) -> Result<(Vec<usize>, Settings)> {
        let (patterns, features) = data.shape();
        let kept: Vec<usize> =
            (0..patterns).filter(|&i| data.weights().is_none_or(|weights| weights[i] > 0.0)).collect();
        selection::check(self.learner, self.loss, self.solver, kept.len())?;
        selection::check_penalty(self.learner, self.l1)?;
        self.solver.check_problem(data.weights().is_some(), self.l1)?;
        let needed = Workload::new(patterns, &[self.learner]).with_penalty(features as f64, self.l1);
        let work = || format!("training on {patterns} patterns of {features} features");
        memory::check(needed, self.memory_limit as f64, work)?;
        let settings = Settings {
            solver: self.solver,
            precision: self.precision,
            cancellation: cancellation.clone(),
            ..Settings::default()
        };
        Ok((kept, Budget { needed, limit: self.memory_limit as f64 }.share(1, settings)))
    }
}

/// The `values` of the patterns `kept`, with 0 for the others of `data`.
fn scattered(values: &[f64], kept: &[usize], data: &Dataset) -> Vec<f64> {
    let mut all = vec![0.0; data.shape().0];
    kept.iter().zip(values).for_each(|(&i, &value)| all[i] = value);
    all
}
