//! Lays theory over simulation: the agreement test, the papers' claims, figures, and the `smc` command.
//!
//! ```
//! use smc_cli::{Check, Learner, Model, Rule, Simulation, Theory, Verdict};
//!
//! let model = Model::builder().rule(Rule::sandwich(2.0)?).build()?;
//! let learner = Learner::Soft(1.0);
//! let curve = Theory::new(&model)?.curve(learner, &[1.0, 2.0, 4.0])?;
//! let summary = Simulation::new(&model, 100, 2.0, &[learner])?.run(50)?;
//! let comparisons = Check::new(&model, &[learner], &[2.0]).trials(50).run()?;
//! assert!(comparisons.iter().all(|comparison| comparison.verdict == Verdict::Agree));
//! # Ok::<(), smc_cli::Error>(())
//! ```
//!
//! # Features
//!
//! - `figures` adds `Recipe` and `Figure`, and with them plotters.
//! - `cli` (the default) adds the command line, and with it clap.

// Some of what `figures` compiles is reached only from the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod agreement;
mod claims;
mod error;

pub use agreement::{Check, Comparison, Verdict};
pub use claims::{Claim, ClaimVerdict, claims};
pub use error::{Error, Result};
pub use smc_core::{self, Learner, Loss, Model, Observable, Rule};
pub use smc_replica::{self, Theory};
pub use smc_sim::{self, Simulation};

#[cfg(feature = "figures")]
mod input;
#[cfg(feature = "figures")]
mod plot;
#[cfg(feature = "figures")]
mod recipe;
#[cfg(feature = "figures")]
mod request;
#[cfg(feature = "figures")]
mod rows;
#[cfg(feature = "figures")]
mod table;

#[cfg(feature = "figures")]
pub use {plot::Figure, recipe::Effort, recipe::Recipe};

#[cfg(feature = "cli")]
mod app;
#[cfg(feature = "cli")]
mod data_check;
#[cfg(feature = "cli")]
mod runs;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use app::main;
