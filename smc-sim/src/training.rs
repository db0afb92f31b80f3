use rand::SeedableRng;
use smc_core::{Error, Learner, Loss, Result};

use crate::Solver;
use crate::data::{Centred, Rng};
use crate::linalg::dot;
use crate::selection::{self, Selection};
use crate::solver::{Failure, Settings};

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
    seed: u64,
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
        Self { loss, learner, has_bias: false, solver: Solver::Auto, seed: 0 }
    }

    /// Whether to fit a bias, which is not regularised.
    pub fn bias(self, has_bias: bool) -> Self {
        Self { has_bias, ..self }
    }

    /// Picks the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed that shuffles the folds of a cross-validation. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Trains on `inputs`, which holds one pattern after another, with their `labels` of ±1.
    ///
    /// The hard margin on a set that isn't separable is [`Error::NotSeparable`].
    pub fn fit(&self, inputs: &[f64], labels: &[f64]) -> Result<Classifier> {
        check(inputs, labels)?;
        selection::check(self.learner, self.loss, self.solver, labels.len())?;
        let Centred { design, centre } = Centred::new(inputs, labels, self.has_bias);
        let settings = Settings { solver: self.solver, ..Settings::default() };
        let (fit, c) = Selection::new(&design, self.loss, &settings, Rng::seed_from_u64(self.seed))
            .train(self.learner)
            .map_err(Failure::into_error)?;
        let bias = fit.bias - dot(&fit.weights, &centre);
        Ok(Classifier { weights: fit.weights, bias, duals: fit.duals, c, gap: fit.gap })
    }
}

fn check(inputs: &[f64], labels: &[f64]) -> Result<()> {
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
    for (i, (pattern, &label)) in inputs.chunks_exact(inputs.len() / labels.len()).zip(labels).enumerate() {
        Error::require("labels", label, label.abs() == 1.0, "+1 or -1")?;
        // Without an early exit, this check vectorises.
        if !pattern.iter().fold(true, |is_fine, x| is_fine & (x.abs() <= 1e50)) {
            return Err(Error::invalid(
                "inputs",
                format!("as in pattern {i}"),
                "finite numbers within ±1e50",
            ));
        }
    }
    Ok(())
}
