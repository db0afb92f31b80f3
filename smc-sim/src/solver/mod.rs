//! The problem that every solver here solves. Z has the rows τx, and pattern i counts Wᵢ times:
//!
//! ```text
//! primal   P(w, b) = ½|w|² + C·Σ W·ℓ(h),           with the fields h = Zw + τb
//! dual     D(a)    = Σ −W·C·ℓ*(−a/C) − ½|ZᵀWa|²,   with Σ τWa = 0 if there is a bias
//! ```
//!
//! The weights W are left out of the formulas from here on. A pattern's *slack* is u = 1 − h, and its
//! dual variable is a = −C·ℓ′(h) at the solution. [`Path`] trains; `certificate` decides what counts as solved.
//! `l1` has both for the penalty θ|w|₁ + ½(1 − θ)|w|², and `attack` for training under attack.
//!
//! In a regression every τ is +1, and each row has its target y in place of the 1. Its slack is the residual u = y − h.

mod attack;
mod certificate;
mod conjugate;
mod constant;
mod cost;
mod descent;
mod design;
mod dual_step;
pub mod expansion;
mod explicit;
mod extremes;
mod face;
mod hessian;
mod implicit;
pub mod kernel;
mod l1;
mod left_out;
mod matrix;
mod newton;
mod passes;
mod path;
mod pieces;
mod quadratic;
mod rotation;
mod settings;
pub mod sparse;
mod strategy;
mod sweeps;
mod units;

pub use attack::Attack;
pub use design::{Design, Scales};
pub use path::{Fit, Path, solve_to_rounding};
pub use pieces::Pieces;
pub use quadratic::SharedFactors;
pub use rotation::Rotation;
pub use settings::{GAP_TOLERANCE, Precision, Settings, Solver};
use smc_core::Error;
pub use units::Units;

/// Why there is no classifier.
#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    NotSeparable,
    /// With the relative duality gap that was reached.
    NotConverged {
        gap: f64,
        cause: String,
    },
    Cancelled,
}

pub type Solved<T> = Result<T, Failure>;

impl Failure {
    fn not_converged(gap: f64, cause: String) -> Self {
        // The dual point a = 0 has a relative gap of 1.
        Self::NotConverged { gap: gap.min(1.0), cause }
    }

    pub fn into_error(self) -> Error {
        match self {
            Self::NotSeparable => Error::NotSeparable,
            Self::NotConverged { cause, .. } => Error::NotConverged(cause),
            Self::Cancelled => Error::Cancelled,
        }
    }
}
