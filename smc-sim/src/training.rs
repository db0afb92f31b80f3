//! Trains one classifier or regressor on a user's patterns.

use rand::SeedableRng;
use smc_core::{
    Cancellation, Dataset, Error, Learner, Loss, Objective, Observable, RbfExpansion, Result, memory,
};

use crate::data::{Centring, Rng};
use crate::memory::Workload;
use crate::runner::Runner;
use crate::selection::{self, Selection};
use crate::shared_c::SharedC;
use crate::solver::expansion::{self, Expansion};
use crate::solver::kernel::{self, Columns};
use crate::solver::{Design, Failure, Fit, Settings, SharedFactors, Solved, solve_to_rounding};
use crate::{Classifier, Multiclass, Precision, Solver};

/// A kernel's expansion that cannot be certified is tried from so many more solves, each this much finer.
const FINER_SOLVES: usize = 2;
const FINER_TOLERANCE: f64 = 1e-2;
/// Up to so many patterns a kernel's factor costs next to nothing, and can be solved to rounding.
const FEW_PATTERNS: usize = 64;
/// The kernel's values for so many rows take a fraction of a second.
const ROWS_BETWEEN_CHECKS: usize = 512;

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
///
/// On a [regression's data](Dataset::regression) the loss takes the residuals, and the fields are the predictions.
///
/// ```
/// use smc_core::{Dataset, Learner, Loss};
/// use smc_sim::Training;
///
/// let data = Dataset::regression(vec![0.0, 1.0, 2.0, 3.0, 4.0], (5, 1), &[1.0, 3.0, 50.0, 7.0, 9.0])?;
/// let line = Training::new(Loss::Absolute, Learner::Soft(10.0)).bias(true).train(&data)?;
/// assert!((line.fields(&[10.0])?[0] - 21.0).abs() < 1e-5);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Training {
    pub(crate) runner: Runner,
    pub(crate) learner: Learner,
}

impl Training {
    /// Without a bias, and with the solver chosen automatically.
    pub fn new(loss: Loss, learner: Learner) -> Self {
        Self::of(Objective::of(loss), learner)
    }

    /// For any objective. Its class weight multiplies the weights that the data have.
    #[doc(hidden)]
    pub fn of(objective: Objective, learner: Learner) -> Self {
        Self {
            runner: Runner { threads: Some(1), memory_limit: f64::INFINITY, ..Runner::new(objective) },
            learner,
        }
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

    /// What a C that is chosen from the data is the best by: an error, `Auc`, `F1`, `LogLoss` or `Brier`.
    pub fn measure(mut self, measure: Observable) -> Self {
        self.runner.objective.measure = Some(measure);
        self
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { runner: Runner { solver, ..self.runner }, ..self }
    }

    /// Sets the seed that shuffles the folds of a cross-validation. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { runner: Runner { seed, ..self.runner }, ..self }
    }

    /// Sets the tolerance and the effort.
    pub fn precision(self, precision: Precision) -> Self {
        Self { runner: Runner { precision, ..self.runner }, ..self }
    }

    /// Refuses data that would need more than this many bytes. By default there is no limit.
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { runner: Runner { memory_limit: memory_limit as f64, ..self.runner }, ..self }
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
        Ok(self.solve(data, None, None, cancellation)?.0)
    }

    /// The classifier, and whether its weights are only a direction.
    ///
    /// With `rbf`, `data` are the [`rbf_features`](Dataset::rbf_features) of these inputs at this γ. The gap is then that
    /// of Σ τ·dual·K(xᵢ, x) + bias as [`RbfExpansion`] sums it, or of the bias alone if the weights are 0.
    pub(crate) fn solve(
        &self,
        data: &Dataset,
        rbf: Option<(&Dataset, f64)>,
        factors: Option<&mut SharedFactors>,
        cancellation: &Cancellation,
    ) -> Result<(Classifier, bool)> {
        let set = self.prepare(data, cancellation)?;
        let (loss, settings) = (set.runner.objective.loss, &set.settings);
        let mut shared = factors
            .zip(self.learner.given_c())
            .and_then(|(factors, c)| factors.solve(&set.design, loss, c, settings));
        let mut solve_at = |c: Option<f64>| {
            let exact = shared.take().or_else(|| solve_to_rounding(&set.design, loss, c?, settings));
            let mut fit = exact.map_or_else(|| set.selection(&set.settings).train_at(c), Ok)?;
            // A regressor has no use for a direction.
            if data.is_regression() && c == Some(0.0) {
                fit.weights.iter_mut().chain(&mut fit.duals).for_each(|value| *value = 0.0);
            }
            let Expansion { duals, bias, gap } = match rbf {
                Some((inputs, gamma)) => set.expansion(&mut fit, c, inputs, gamma)?,
                None => Expansion { bias: set.centring.bias_of(&fit), gap: fit.gap, duals: fit.duals },
            };
            let classifier =
                Classifier { weights: fit.weights, bias, duals: scattered(&duals, &set.kept, data), c, gap };
            Ok((classifier, (c == Some(0.0) && !data.is_regression()) || fit.scale.is_infinite()))
        };
        let solved = if self.learner.chooses_c() {
            let candidates = set.selection(&set.settings).errors_by_c(self.learner);
            candidates.and_then(|candidates| selection::best_certified(candidates, |c| solve_at(Some(c))))
        } else {
            solve_at(self.learner.given_c())
        };
        solved.map_err(Failure::into_error)
    }

    /// The student of the RBF kernel on these `inputs`, from its columns. `None` if that takes a factor instead.
    ///
    /// `columns` are kept for the same inputs with other labels.
    pub(crate) fn solve_on_columns(
        &self,
        inputs: &Dataset,
        gamma: f64,
        columns: &mut Option<Columns>,
        cancellation: &Cancellation,
    ) -> Result<Option<Classifier>> {
        let ((patterns, features), objective, c) =
            (inputs.shape(), self.runner.objective, self.learner.given_c());
        let applies = patterns > FEW_PATTERNS
            && objective.l1 == 0.0
            && kernel::applies(objective.loss, c, self.runner.solver);
        let Some(c) = c.filter(|_| applies) else { return Ok(None) };
        let (runner, kept, bytes) = self.admitted(inputs, Columns::memory(patterns, features))?;
        let (centring, settings) = (
            Centring::without_features(inputs, &kept, objective),
            runner.trainer(bytes, 1, cancellation).settings,
        );
        let design = centring.design(inputs, &kept, kept.iter().map(|&row| inputs.labels()[row]).collect());
        let own =
            columns.get_or_insert_with(|| Columns::new(inputs.subset(&kept), gamma, settings.spare_memory));
        match kernel::solve(&design, objective.loss, c, &settings, own) {
            Ok(fit) => {
                let (bias, duals) = (centring.bias_of(&fit), scattered(&fit.duals, &kept, inputs));
                Ok(Some(Classifier { weights: fit.weights, bias, duals, c: Some(c), gap: fit.gap }))
            }
            Err(Failure::NotConverged { .. })
                if kernel::has_room_for_factor(patterns, runner.memory_limit) =>
            {
                *columns = None;
                Ok(None)
            }
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// If C is to be chosen from the data, the trainer at the one C with the fewest errors on all of `sets`.
    ///
    /// They are the same patterns with other labels, as for each class against the rest.
    pub fn with_shared_c(self, sets: &[Dataset], cancellation: &Cancellation) -> Result<Self> {
        let mut total: Option<Vec<(f64, f64)>> = None;
        for data in sets.iter().filter(|_| self.learner.chooses_c()) {
            let set = self.prepare(data, cancellation)?;
            let errors =
                set.selection(&set.settings).errors_by_c(self.learner).map_err(Failure::into_error)?;
            total = Some(match total {
                Some(total) => total.iter().zip(errors).map(|(sum, more)| (sum.0, sum.1 + more.1)).collect(),
                None => errors,
            });
        }
        Ok(Self {
            learner: total.map_or(self.learner, |total| Learner::Soft(selection::best(total))),
            ..self
        })
    }

    /// The trainer at the one C with which the classifiers of several classes predict best together.
    pub(crate) fn with_joint_c(
        self,
        data: &Dataset,
        multiclass: Multiclass,
        cancellation: &Cancellation,
    ) -> Result<Self> {
        let (runner, kept, bytes) = self.admitted(data, self.memory(data))?;
        let (centring, trainer) =
            (&Centring::new(data, &kept, runner.objective), &runner.trainer(bytes, 1, cancellation));
        let errors = SharedC { data, rows: &kept, centring, multiclass, trainer }
            .errors_by_c(self.learner, &Rng::seed_from_u64(runner.seed))
            .map_err(Failure::into_error)?;
        Ok(Self { learner: Learner::Soft(selection::best(errors)), ..self })
    }

    fn prepare(&self, data: &Dataset, cancellation: &Cancellation) -> Result<Prepared> {
        let allowed = "two classes, or a regression's targets; train each class against the rest";
        Error::require("labels", data.class_count() as f64, data.class_count() <= 2, allowed)?;
        let (runner, kept, bytes) = self.admitted(data, self.memory(data))?;
        let (centring, settings) =
            (Centring::new(data, &kept, runner.objective), runner.trainer(bytes, 1, cancellation).settings);
        let design = centring.design(data, &kept, kept.iter().map(|&row| data.labels()[row]).collect());
        Ok(Prepared { runner, settings, design, centring, kept })
    }

    /// The bytes that training on the rows of `data` takes.
    fn memory(&self, data: &Dataset) -> f64 {
        Workload::of_data(data, data.shape().0, &[self.learner], &self.runner)
    }

    /// Refuses what cannot be trained in so many `bytes`. Otherwise returns the runner, the patterns whose weight is above 0, and those bytes.
    fn admitted(&self, data: &Dataset, bytes: f64) -> Result<(Runner, Vec<usize>, f64)> {
        let runner = Runner { is_regression: data.is_regression(), ..self.runner };
        if runner.objective.measure.is_some() {
            runner.objective.admit_on_data(&[], data.class_count())?;
        }
        let (patterns, features) = data.shape();
        let kept: Vec<usize> =
            (0..patterns).filter(|&i| data.weights().is_none_or(|weights| weights[i] > 0.0)).collect();
        runner.admits(&[self.learner], kept.len(), data.weights().is_some())?;
        memory::check(bytes, runner.memory_limit, || {
            format!("training on {patterns} patterns of {features} features")
        })?;
        Ok((runner, kept, bytes))
    }
}

/// A data set, ready for the solver.
struct Prepared {
    runner: Runner,
    settings: Settings,
    /// The patterns whose weight is above 0.
    kept: Vec<usize>,
    centring: Centring,
    design: Design,
}

impl Prepared {
    fn selection<'a>(&'a self, settings: &'a Settings) -> Selection<'a> {
        Selection::new(&self.design, self.runner.objective, settings, Rng::seed_from_u64(self.runner.seed))
    }

    /// The certified expansion of `fit` in the RBF kernel on `inputs`. A finer solve may have to replace `fit`.
    fn expansion(&self, fit: &mut Fit, c: Option<f64>, inputs: &Dataset, gamma: f64) -> Solved<Expansion> {
        let Self { runner, settings, kept, centring, design } = self;
        let kernel = |coefficients: &[f64]| {
            let (centres, coefficients) = (inputs.inputs(), &scattered(coefficients, kept, inputs));
            let expansion =
                RbfExpansion { gamma, centres, features: inputs.shape().1, coefficients, functions: 1 };
            let mut sums = Vec::new();
            for rows in centres.chunks(ROWS_BETWEEN_CHECKS * expansion.features) {
                settings.check_cancellation()?;
                sums.extend(expansion.at(rows));
            }
            Ok(kept.iter().map(|&i| sums[i]).collect())
        };
        let certify = |fit: &Fit| {
            expansion::certified(design, centring.centre(), (runner.objective.loss, settings), fit, &kernel)
        };
        let (mut outcome, mut finer) = (certify(fit), settings.clone());
        // The refinement keeps each pattern on its side of the margin. A finer solve puts more of them on the right one.
        for _ in 0..FINER_SOLVES {
            if matches!(outcome, Err(Failure::NotConverged { .. })) {
                finer.precision.tolerance *= FINER_TOLERANCE;
                *fit = match self.selection(&finer).train_at(c) {
                    Ok(fit) => fit,
                    Err(Failure::Cancelled) => return Err(Failure::Cancelled),
                    Err(_) => break,
                };
                outcome = certify(fit);
            }
        }
        outcome.map(|found| Expansion { bias: found.bias + centring.level(), ..found })
    }
}

/// The `values` of the patterns `kept`, with 0 for the others of `data`.
fn scattered(values: &[f64], kept: &[usize], data: &Dataset) -> Vec<f64> {
    let mut all = vec![0.0; data.shape().0];
    kept.iter().zip(values).for_each(|(&i, &value)| all[i] = value);
    all
}
