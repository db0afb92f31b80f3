//! The learning curve of a given data set: train on M of its n rows, drawn at random, and test on the rest.

mod cavity;
mod equations;
mod forecast;
mod gaussian;
mod geometry;
mod optimum;
mod site;

use cavity::Cavity;
use equations::{Continuation, Equations, Point, Solve};
use forecast::forecast;
use gaussian::Gaussian;
use geometry::{Geometry, Workers};
use smc_core::kinds::LearnerKind;
use smc_core::{
    Cancellation, Dataset, Error, Learner, Loss, Objective, Observable, Observables, Result, memory,
};

use crate::Status;

use crate::numerics::fixed_point::DEPTH;

/// The relative change in the unknowns at which they count as solved.
const TOLERANCE: f64 = 1e-7;
/// A forecast reaches this many times the rows.
const FORECAST_REACH: usize = 4;

/// How a [`DataTheory`] describes the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Approximation {
    /// Row by row, with no assumption about their distribution.
    #[default]
    Cavity,
    /// Each class as a Gaussian with its mean and its covariance.
    Gaussian,
}

impl Approximation {
    /// The name in the `approximation_kind` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cavity => "cavity",
            Self::Gaussian => "gaussian",
        }
    }
}

/// The mean outcome of training on M rows of a data set.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DataPrediction {
    /// M.
    pub patterns: usize,
    /// The C used, which is C_opt if that was asked for. A forecast has no C_opt.
    pub c: Option<f64>,
    /// The errors, and the share of support vectors. A forecast has only ε_g.
    pub observables: Observables,
    /// Each row's chance of being misclassified when it is left out. Only the cavity theory has them.
    pub error_by_row: Vec<f64>,
    /// The least and the greatest likely ε_g of a forecast.
    pub band: Option<[f64; 2]>,
    /// What a forecast is made from: the prediction at 0.8 times the rows.
    pub base: Option<Box<DataPrediction>>,
    /// The relative change that one more step would make in the unknowns.
    pub residual: f64,
    /// What kind of solution this is.
    pub status: Status,
}

impl DataPrediction {
    /// One observable, if it exists.
    pub fn get(&self, observable: Observable) -> Option<f64> {
        self.observables.get(observable)
    }

    /// The error on the rows left out, which always exists.
    pub fn eps_g(&self) -> f64 {
        self.get(Observable::EpsG).unwrap_or(f64::NAN)
    }
}

/// Predicts what resampling a data set would give, without training anything. It is an approximation.
///
/// It fails where rows depend on a few others, as those of a rare category do, and cannot tell that it does.
/// A study in `smc-cli` therefore tests it by resampling.
///
/// ```
/// use smc_core::{Dataset, Learner, Loss};
/// use smc_replica::DataTheory;
///
/// let inputs: Vec<f64> = (0..400).map(|i| f64::from(i * i).sin()).collect();
/// let labels: Vec<f64> = inputs.chunks(4).map(|x| (x[0] + x[1] + 0.1).signum()).collect();
/// let data = Dataset::new(inputs, (100, 4), &labels)?.standardised()?;
/// let theory = DataTheory::new(&data, Loss::Logistic);
/// let [few, many] = [10, 80].map(|patterns| theory.predict(Learner::Soft(10.0), patterns));
/// assert!(many?.eps_g() < 0.5 * few?.eps_g());
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DataTheory {
    data: Dataset,
    objective: Objective,
    approximation: Approximation,
    workers: Workers,
    memory_limit: u64,
}

impl DataTheory {
    /// The most features, unless the rows are fewer than this.
    pub const MAX_WIDTH: usize = Dataset::MAX_GRAM;

    /// The cavity theory, with a bias. The data are taken as they are, with any weights.
    pub fn new(data: &Dataset, loss: Loss) -> Self {
        Self::with_objective(data, Objective { bias: true, ..Objective::of(loss) })
    }

    /// The cavity theory of this objective. Its class weight multiplies any weights that the data have.
    #[doc(hidden)]
    pub fn with_objective(data: &Dataset, objective: Objective) -> Self {
        let workers = Workers { is_parallel: true, ..Workers::default() };
        let (approximation, memory_limit) = (Approximation::Cavity, memory::DEFAULT_LIMIT);
        Self { data: data.clone(), objective, approximation, workers, memory_limit }
    }

    /// Whether the student has a bias, which is not regularised.
    pub fn bias(self, has_bias: bool) -> Self {
        Self { objective: Objective { bias: has_bias, ..self.objective }, ..self }
    }

    /// Picks the approximation.
    pub fn approximation(self, approximation: Approximation) -> Self {
        Self { approximation, ..self }
    }

    /// Whether to work on the current rayon pool, which is the default with the `threads` feature.
    pub fn parallel(self, is_parallel: bool) -> Self {
        Self { workers: Workers { is_parallel, ..self.workers }, ..self }
    }

    /// Lets another thread stop a solve.
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { workers: Workers { cancellation, ..self.workers }, ..self }
    }

    /// Refuses data that would need more than this many bytes. The default is 8 GiB.
    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    /// The outcome with this many training patterns. From n to 4n it is a forecast.
    pub fn predict(&self, learner: Learner, patterns: usize) -> Result<DataPrediction> {
        self.curve(learner, &[patterns])?.swap_remove(0)
    }

    /// The outcome at each size. The outer error is bad input; an inner one is a solve that failed.
    pub fn curve(&self, learner: Learner, sizes: &[usize]) -> Result<Vec<Result<DataPrediction>>> {
        let mut curve = Vec::new();
        self.follow(learner, sizes, &|| (), &mut |found| curve.push(found))?;
        Ok(curve)
    }

    /// M₀, the size from which a data set of so many rows is forecast.
    #[doc(hidden)]
    pub fn forecast_base(rows: usize) -> usize {
        forecast::base_size(rows)
    }

    /// Refuses what has no theory on a data set of so many rows.
    #[doc(hidden)]
    pub fn admits(
        approximation: Approximation,
        learner: Learner,
        sizes: &[usize],
        rows: usize,
    ) -> Result<()> {
        let only_simulated =
            |what: &str| Err(Error::Unsupported(format!("{what} has no theory on a data set; simulate it")));
        match learner.validated()?.kind() {
            LearnerKind::Soft(c) if !c.is_normal() => return only_simulated("C = 0 or C = inf"),
            LearnerKind::Msp => return only_simulated("the hard margin"),
            LearnerKind::CrossValidated(_) | LearnerKind::LeaveOneOut => {
                return only_simulated("a C chosen by cv or loo");
            }
            LearnerKind::Bayes | LearnerKind::Gibbs => {
                return Err(Error::Unsupported(
                    "a data set has no teacher, so no Bayes optimum and no Gibbs learning".into(),
                ));
            }
            LearnerKind::Soft(_) | LearnerKind::Optimal => {}
        }
        let (most, why) = match approximation {
            Approximation::Cavity if rows > 2 => {
                (FORECAST_REACH * rows, format!("a forecast ends at {FORECAST_REACH} times the {rows} rows"))
            }
            Approximation::Cavity | Approximation::Gaussian => {
                (rows - 1, format!("only the cavity theory forecasts past the {rows} rows"))
            }
        };
        let fault = sizes.iter().find(|size| !(2..=most).contains(size));
        fault.map_or(Ok(()), |size| Err(Error::invalid("M", size, format!("2 to {most}, since {why}"))))
    }

    /// As [`curve`](Self::curve), and hands over each point as it is found.
    #[doc(hidden)]
    pub fn follow(
        &self,
        learner: Learner,
        sizes: &[usize],
        on_step: &dyn Fn(),
        on_point: &mut dyn FnMut(Result<DataPrediction>),
    ) -> Result<()> {
        let rows = self.data.shape().0;
        Self::admits(self.approximation, learner, sizes, rows)?;
        let ((mut solver, unit), mut base) = (self.solver(on_step)?, None);
        let mut solve = |size: usize| {
            let found = match learner.given_c() {
                Some(c) => solver.solve(Point { patterns: size as f64, c }, TOLERANCE),
                None => optimum::best(&mut *solver, size as f64, unit),
            };
            if self.approximation == Approximation::Gaussian { found.map(without_rows) } else { found }
        };
        let base_size = forecast::base_size(rows);
        for &size in sizes {
            let found = if size < rows {
                let found = solve(size);
                if size == base_size {
                    base = Some(found.clone().map(without_rows));
                }
                found
            } else {
                let base = base.get_or_insert_with(|| solve(base_size).map(without_rows));
                base.as_ref().map(|base| forecast(base, rows, size, learner.given_c())).map_err(Error::clone)
            };
            self.workers.cancellation.check()?;
            on_point(found);
        }
        Ok(())
    }

    /// The range in which C_opt is looked for.
    pub fn range_of_c(&self) -> [f64; 2] {
        optimum::DECADES.map(|decade| 10f64.powf(decade) / unit_of(self.origin().1))
    }

    /// A bias absorbs any shift, so with one the data are centred. The second number is the mean |x|² left.
    fn origin(&self) -> (Vec<f64>, f64) {
        let centre = if self.objective.bias { self.data.means() } else { vec![0.0; self.data.shape().1] };
        let row_square = self.data.mean_square_from(&centre);
        (centre, row_square)
    }

    /// The solver, and the order of magnitude of |x|².
    fn solver<'a>(&self, on_step: &'a dyn Fn()) -> Result<(Box<dyn Solve + 'a>, f64)> {
        let ((rows, features), labels) = (self.data.shape(), self.data.labels());
        if self.objective.validated()?.l1 > 0.0 {
            return Err(Error::Unsupported("the L1 penalty has no theory on a data set; simulate it".into()));
        } else if !self.objective.loss.classifies() || labels.iter().any(|label| label.abs() != 1.0) {
            return Err(Error::Unsupported("a regression has no theory on a data set".into()));
        } else if labels.iter().all(|&label| label == labels[0]) {
            return Err(Error::invalid("labels", "all equal", "two classes"));
        } else if rows.min(features) > Self::MAX_WIDTH {
            let shape = format!("{rows} rows of {features} features");
            return Err(Error::TooLarge(format!(
                "the theory cannot take {shape}; one of them must be at most {}",
                Self::MAX_WIDTH
            )));
        }
        let vectors = 8.0 * (30 + 6 * DEPTH) as f64 * rows as f64;
        let gram = if features > rows { Dataset::gram_memory(rows)? } else { 0.0 };
        let needed = Geometry::memory(rows, features.min(rows)) + vectors + gram;
        memory::check(needed, self.memory_limit as f64, || {
            format!("the theory of {rows} rows of {features} features")
        })?;

        let ((mut centre, row_square), mut data) = (self.origin(), self.data.clone());
        if row_square < 1e-100 {
            return Err(Error::invalid("inputs", "all constant", "a feature that varies"));
        } else if features > rows {
            data = data.in_their_span(&centre, &self.workers.cancellation)?;
            centre = vec![0.0; data.shape().1];
        }
        let (origin, workers) = ((&centre[..], row_square), self.workers.clone());
        let solver = match self.approximation {
            Approximation::Cavity => {
                self.continuation(Cavity::new(&data, origin, self.objective, workers)?, on_step)
            }
            Approximation::Gaussian => {
                self.continuation(Gaussian::new(&data, origin, self.objective, workers)?, on_step)
            }
        };
        Ok((solver, unit_of(row_square)))
    }

    fn continuation<'a>(&self, equations: impl Equations + 'a, on_step: &'a dyn Fn()) -> Box<dyn Solve + 'a> {
        Box::new(Continuation {
            equations,
            objective: self.objective,
            features: self.data.shape().1,
            on_step,
            last: None,
        })
    }
}

fn without_rows(found: DataPrediction) -> DataPrediction {
    DataPrediction { error_by_row: Vec::new(), ..found }
}

fn unit_of(row_square: f64) -> f64 {
    10f64.powf(row_square.log10().round())
}
