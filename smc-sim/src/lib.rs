//! Experiment: trains real classifiers at finite N, and certifies each by its duality gap.
//!
//! [`Simulation`] draws training sets from a [`Model`](smc_core::Model). [`Training`] runs the same
//! solvers on your own data, and [`Resampling`] on random subsets of it.
//!
//! ```
//! use smc_core::{Learner, Model, Observable};
//! use smc_sim::Simulation;
//!
//! let simulation = Simulation::new(&Model::default(), 100, 2.0, &[Learner::Soft(1.0)])?;
//! let summary = &simulation.run(50)?[0];
//! let eps_g = summary.get(Observable::EpsG).unwrap();
//! assert!((eps_g.mean - 0.2).abs() < 0.02 && summary.max_gap <= 1e-8);
//! # Ok::<(), smc_core::Error>(())
//! ```

mod classifier;
mod data;
mod measure;
mod memory;
mod multiclass;
mod portrait;
mod resampling;
mod runner;
mod selection;
mod shared_c;
mod simulation;
mod solver;
mod statistics;
mod training;
mod trial;

/// Entry points for this workspace's benchmarks. Not public API: they may change in any release.
#[doc(hidden)]
pub mod bench;
/// What the Python estimator trains with. Not public API: it may change in any release.
#[doc(hidden)]
pub mod estimator;

pub use classifier::Classifier;
#[doc(hidden)]
pub use data::TEST_INPUTS;
pub use memory::DEFAULT_MEMORY_LIMIT;
pub use multiclass::Multiclass;
#[doc(hidden)]
pub use portrait::{Dot, Portrait};
pub use resampling::Resampling;
pub use runner::MAX_TRIALS;
pub use simulation::{Simulation, TrainingSet};
pub use solver::{GAP_TOLERANCE, Precision, Solver};
pub use statistics::{Estimate, Summary};
pub use training::Training;
pub use trial::{HeldOut, Outcome};
