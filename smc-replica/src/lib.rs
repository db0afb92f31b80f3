//! Replica theory: what a classifier typically learns from M = αN examples as N → ∞.
//!
//! One system of three saddle-point equations covers every [`Model`](smc_core::Model). Each solve
//! starts cold or from its neighbour on a curve, and either proves itself by its residual or fails.
//! [`DataTheory`] predicts the learning curve of a given data set instead.
//!
//! ```
//! use smc_core::{Learner, Model};
//! use smc_replica::Theory;
//!
//! let theory = Theory::new(&Model::default())?;
//! let soft = theory.predict(Learner::Optimal, 10.0)?;
//! let hard = theory.predict(Learner::Msp, 10.0)?;
//! assert!(soft.eps_g() < hard.eps_g() && soft.residual < 1e-9);
//! # Ok::<(), smc_core::Error>(())
//! ```

mod angle;
mod asymptotics;
mod bayes;
mod data;
mod elastic_net;
mod input_side;
mod limits;
mod loss_side;
mod msp;
mod numerics;
mod optimum;
mod pinning;
mod prediction;
mod regression;
mod saddle;
mod soft_margin;
mod stabilities;
mod theory;
mod thresholds;
mod unknowns;
mod vanishing;

pub use asymptotics::{Asymptote, Decay};
pub use data::{Approximation, DataPrediction, DataTheory, Forecast, RowPrediction};
pub use prediction::{Prediction, Status};
pub use stabilities::Stabilities;
#[doc(hidden)]
pub use theory::Sweep;
pub use theory::Theory;
