use smc_core::{Model, Observable, Observables};

use crate::Stabilities;

/// What kind of solution a [`Prediction`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// An ordinary solution.
    Ok,
    /// The maximal stability past α_MSP, where replica symmetry is probably broken.
    RsUnstable,
    /// The weights vanish, and any bias predicts alone.
    Constant,
    /// The equation for the bias is flat, so at finite N a sample's chance imbalance decides it.
    BiasUndetermined,
    /// The teacher is learnt exactly: it lies wholly in orders below the scale, or a regression has recovered it.
    Exact,
    /// A soft margin on a kernel that has learnt into order 3, where its features are not as Gaussian as
    /// the theory takes them to be. Simulations can be far off.
    Approximate,
    /// A forecast for more patterns than a data set has.
    Extrapolated,
}

impl Status {
    /// The name in the `status` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::RsUnstable => "rs-unstable",
            Self::Constant => "constant",
            Self::BiasUndetermined => "bias-undetermined",
            Self::Exact => "exact",
            Self::Approximate => "approximate",
            Self::Extrapolated => "extrapolated",
        }
    }
}

/// The typical outcome of learning at one α.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prediction {
    /// The number of patterns, over N (over Nᴸ for a kernel).
    pub alpha: f64,
    /// The C used, which is C_opt if that was asked for. `None` for the MSP, Bayes and Gibbs.
    pub c: Option<f64>,
    /// The errors and order parameters.
    pub observables: Observables,
    /// V/C, or V at C = 1 for a hard margin.
    pub x: Option<f64>,
    /// √(1 − R²), which stays accurate where R rounds to 1.
    pub sine: Option<f64>,
    /// For a kernel, the part of R from each order, from order 0. Empty otherwise.
    pub overlap_by_order: Vec<f64>,
    /// The largest relative error left in the equations; 0 for a closed form.
    pub residual: f64,
    /// What kind of solution this is.
    pub status: Status,
    /// The distribution of the training patterns' stabilities, if the student is a classifier with weights.
    pub stabilities: Option<Stabilities>,
    /// M times the variance of b between training sets, if that was found on the way.
    pub(crate) bias_variance: Option<f64>,
}

impl Prediction {
    /// `errors` are ε_g, and the errors on the classes +1 and −1.
    pub(crate) fn new(alpha: f64, errors: [f64; 3], status: Status) -> Self {
        Self::of(alpha, Observables::default().with_errors(errors), status)
    }

    pub(crate) fn of(alpha: f64, observables: Observables, status: Status) -> Self {
        Self {
            alpha,
            c: None,
            observables,
            x: None,
            sine: None,
            overlap_by_order: Vec::new(),
            residual: 0.0,
            status,
            stabilities: None,
            bias_variance: None,
        }
    }

    pub(crate) fn with(self, observable: Observable, value: impl Into<Option<f64>>) -> Self {
        Self { observables: self.observables.with(observable, value), ..self }
    }

    pub(crate) fn with_costs(self, costs: [f64; 3]) -> Self {
        Self { observables: self.observables.with_costs(costs), ..self }
    }

    /// With `log_loss` and `brier`, if the model reports them.
    pub(crate) fn with_calibration(self, model: &Model, values: impl FnOnce() -> [f64; 2]) -> Self {
        if model.has_calibration() {
            Self { observables: self.observables.with_calibration(values()), ..self }
        } else {
            self
        }
    }

    /// One observable, if it exists for this learner.
    pub fn get(&self, observable: Observable) -> Option<f64> {
        self.observables.get(observable)
    }

    /// The generalization error, which every classifier has. For a regression it is NaN.
    pub fn eps_g(&self) -> f64 {
        self.get(Observable::EpsG).unwrap_or(f64::NAN)
    }
}
