use smc_core::{Error, Learner, Loss, Result};

use crate::Solver;
use crate::linalg::Rows;
use crate::selection::{self, Tutor};
use crate::solver::Design;

/// The certified solvers, for your own data.
///
/// ```
/// use smc_core::{Learner, Loss};
/// use smc_sim::Training;
///
/// let training = Training::new(Loss::HINGE, Learner::Soft(1.0)).bias(true);
/// let classifier = training.fit(&[99.0, 101.0], &[-1.0, 1.0])?;
/// assert!((classifier.weights[0] - 1.0).abs() < 1e-7 && (classifier.bias + 100.0).abs() < 1e-5);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Training {
    loss: Loss,
    learner: Learner,
    has_bias: bool,
    solver: Solver,
}

/// The minimiser of ½|w|² + C Σ ℓ(τ(w·x + b)), with its certificate.
///
/// Where the weights vanish (Hebb's rule at C = 0) or diverge (the logistic loss at C = ∞ on a
/// separable set), these are their direction.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Classifier {
    /// w.
    pub weights: Vec<f64>,
    /// b, or 0 without a bias.
    pub bias: f64,
    /// The dual variable of each pattern. The support vectors are those where it is not zero.
    pub duals: Vec<f64>,
    /// The C given or chosen. `None` for the hard margin.
    pub c: Option<f64>,
    /// The relative duality gap, at most [`GAP_TOLERANCE`](crate::GAP_TOLERANCE).
    pub gap: f64,
}

impl Training {
    /// Without a bias, and with the solver chosen automatically.
    pub fn new(loss: Loss, learner: Learner) -> Self {
        Self { loss, learner, has_bias: false, solver: Solver::Auto }
    }

    /// Whether to fit a bias, which is not regularised.
    pub fn bias(self, has_bias: bool) -> Self {
        Self { has_bias, ..self }
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Trains on `inputs`, which holds one pattern after another, with their `labels` of ±1.
    ///
    /// The hard margin on a set that isn't separable is [`Error::NotSeparable`].
    pub fn fit(&self, inputs: &[f64], labels: &[f64]) -> Result<Classifier> {
        let design = design_of(inputs, labels, self.has_bias)?;
        selection::check(self.learner, self.loss, self.solver, labels.len())?;
        let (fit, c) = Tutor::new(&design, self.loss, self.solver).train(self.learner)?;
        let mut weights = fit.point.w;
        let bias = design.bias_column().map_or(0.0, |column| weights[column]);
        weights.truncate(inputs.len() / labels.len());
        Ok(Classifier { weights, bias, duals: fit.point.a, c, gap: fit.point.gap })
    }
}

pub(crate) fn design_of(inputs: &[f64], labels: &[f64], has_bias: bool) -> Result<Design> {
    if inputs.is_empty()
        || labels.is_empty()
        || !inputs.len().is_multiple_of(labels.len())
        || labels.len() > u32::MAX as usize
    {
        let given = format!("{} numbers for {} labels", inputs.len(), labels.len());
        return Err(Error::invalid(
            "inputs",
            given,
            "at least one pattern, and equally many numbers for each",
        ));
    }
    let dimension = inputs.len() / labels.len();
    let mut rows = Rows::zeros(labels.len(), dimension + usize::from(has_bias));
    for (i, (pattern, &label)) in inputs.chunks_exact(dimension).zip(labels).enumerate() {
        Error::require("labels", label, label.abs() == 1.0, "+1 or -1")?;
        let row = rows.row_mut(i);
        row.iter_mut().zip(pattern).for_each(|(entry, x)| *entry = label * x);
        // Without an early exit, this check vectorises.
        if !pattern.iter().fold(true, |is_fine, x| is_fine & (x.abs() <= 1e50)) {
            return Err(Error::invalid(
                "inputs",
                format!("as in pattern {i}"),
                "finite numbers within ±1e50",
            ));
        }
        if has_bias {
            row[dimension] = label;
        }
    }
    Ok(Design::Features { rows, has_bias })
}
