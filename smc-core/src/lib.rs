//! The vocabulary that theory (`smc-replica`) and experiment (`smc-sim`) share.
//!
//! A [`Model`] says how data are made and which loss the student minimises. A [`Learner`] says how
//! the student weighs that loss. Both sides report [`Observables`].
//!
//! ```
//! use smc_core::{Loss, Model, Rule};
//!
//! let model = Model::builder().rule(Rule::shifted(0.3)?).loss(Loss::SQUARED_HINGE).build()?;
//! // A student aligned with the teacher still errs on 0 < s < 0.3, for want of a bias.
//! assert!((model.generalization_error(1.0, 0.0, 0.0) - 0.1179).abs() < 1e-4);
//! # Ok::<(), smc_core::Error>(())
//! ```

mod cancellation;
mod dataset;
mod error;
mod formula;
mod learner;
mod model;
mod scores;

/// Exhaustive views of the enums. Not public API: they may change in any release.
#[doc(hidden)]
pub mod kinds;
/// Dense kernels that the smc crates share. Not public API: they may change in any release.
#[doc(hidden)]
pub mod linalg;
/// What the solver and the theory ask of a loss. Not public API: it may change in any release.
#[doc(hidden)]
pub mod loss;
#[doc(hidden)]
pub mod memory;
/// Numerics that the smc crates share. Not public API: it may change in any release.
#[doc(hidden)]
pub mod numeric;
/// The table of observables. Not public API: it may change in any release.
#[doc(hidden)]
pub mod observables;

pub use cancellation::Cancellation;
pub use dataset::Dataset;
#[doc(hidden)]
pub use dataset::{RbfExpansion, RbfRows, Scaling, SparseInputs, TargetUnit, rbf};
pub use error::{Error, Result};
pub use formula::{Formula, Function, Role};
pub use learner::Learner;
#[doc(inline)]
pub use loss::{FormulaLoss, Loss};
pub use model::{
    Activation, AttackNorm, Block, Channel, Inputs, Kernel, LabelKind, Model, ModelBuilder, RandomFeatures,
    Rule, Spectrum, Target,
};
#[doc(hidden)]
pub use model::{NormalMoments, Objective};
pub use observables::{Observable, Observables};
pub use scores::Confusion;
#[doc(hidden)]
pub use scores::Scores;
