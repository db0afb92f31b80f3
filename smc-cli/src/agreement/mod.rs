//! Verdicts on theory against simulation: for a model by extrapolation in 1/N, and for a data set within an allowance.

mod check;
mod judge;
pub mod resampled;
pub mod verdict;

pub(crate) use check::with_c_resolved;
pub use check::{Check, DEFAULT_DIMENSION, DEFAULT_TRIALS};
pub use judge::{
    APPROXIMATE, CheckPoint, Comparison, LOOSE_BIAS, UNDETERMINED_BIAS, finite_size_obstacle, scale,
};
pub use verdict::Verdict;
