//! C_opt: the C in [0, ∞] with the least ε_g.
//!
//! Each C has a *score*. With a bias it is −ln ε_g. Without one, ε_g depends on C only through the student's angle
//! asinh(m/σ), which still varies where ε_g is flat to rounding; so the angle is the score, and the best C either
//! maximises it, minimises it, or takes it through a minimum of ε_g.
//!
//! The score can have several peaks in ln C, and the best can jump from one to another as α grows. So:
//!
//! ```text
//! global.rs    at one α, solves on a grid of C, and picks the best of the peaks and of the ends C = 0 and ∞
//! local.rs     its searches in ln C: subdivision, golden section, Newton's method, and root finding
//! peak.rs      follows one peak along α, by continuation
//! curve.rs     on a dense curve, spares the global search at most points
//! l1.rs        the grid for an L1 penalty
//! ```

mod curve;
mod global;
mod l1;
mod local;
mod peak;

pub use curve::OptimalCurve;

const INF: f64 = f64::INFINITY;
/// C is at most 1e30, and at least 1e-30.
const MAX_LOG_C: f64 = 70.0;
/// Scores that differ by less than the solver's tolerance are equal. Then an end of the range or the smaller C wins.
const TIE: f64 = 1e-11;
/// A change in the score that is surely more than the solver's error.
const SIGNIFICANT: f64 = 100.0 * TIE;
