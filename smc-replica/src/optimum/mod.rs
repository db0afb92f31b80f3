//! C_opt: the C in [0, ∞] with the least generalization error ε_g, at α examples per dimension.
//!
//! Each C has a *score*. With a bias it is −ln ε_g, and likewise for any other measure, or a regression's excess error. Otherwise ε_g depends on C only through the student's angle
//! artanh R = asinh(m/σ), where R is its overlap with the teacher, and m and σ are its parts along and across it.
//! That still varies where ε_g is flat to rounding; so the angle is the score, and the best C either
//! maximises it or, since ε_g need not fall with R, minimises it or puts it at a minimum of ε_g(R).
//!
//! The score can have several peaks in ln C, and the best can jump from one to another as α grows. So:
//!
//! ```text
//! global.rs    at one α, solves on a grid of C, and picks the best of the peaks and of the ends C = 0 and ∞
//! local.rs     its searches in ln C: subdivision, golden section, Newton's method, and root finding
//! peak.rs      follows one peak along α, by continuation
//! curve.rs     C_opt along α, skipping the global search while the optimum stays the same
//! finite.rs    the grid where C has no limits to close it: for L1, formulas, attacks, regression and other measures
//! ```

mod curve;
mod finite;
mod global;
mod local;
mod peak;

pub use curve::OptimalCurve;

const INF: f64 = f64::INFINITY;
/// The largest |ln C|: C stays between about 1e-30 and 1e30.
const MAX_LOG_C: f64 = 70.0;
/// Scores that differ by less than this, the saddle point's accuracy, tie. Then C = 0 or ∞ wins, or else the smaller C.
const TIE: f64 = 1e-11;
/// A change in the score that is surely more than the solver's error.
const SIGNIFICANT: f64 = 100.0 * TIE;
