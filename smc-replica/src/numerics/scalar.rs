//! Roots of functions of one variable.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, State, TerminationReason};
use argmin::solver::brent::BrentRoot;

struct Scalar<F>(RefCell<F>);

impl<F: FnMut(f64) -> Option<f64>> CostFunction for Scalar<F> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, x: &f64) -> Result<f64, argmin::core::Error> {
        // Brent's method would take a NaN for convergence.
        (self.0.borrow_mut())(*x)
            .filter(|y| y.is_finite())
            .ok_or_else(|| argmin::core::Error::msg("no value"))
    }
}

/// Where `f` changes sign between `a` and `b`. At a jump that is no root, so check the residual.
pub fn root_between(f: impl FnMut(f64) -> Option<f64>, a: f64, b: f64, tolerance: f64) -> Option<f64> {
    let brent = BrentRoot::new(a.min(b), a.max(b), tolerance);
    let state = Executor::new(Scalar(RefCell::new(f)), brent)
        .configure(|state| state.max_iters(200))
        .run()
        .ok()?
        .state;
    (state.get_termination_reason() == Some(&TerminationReason::SolverConverged)).then_some(state.param?)
}

/// The root of a rising function, within `range` of `start`.
pub fn root_of_rising(
    mut f: impl FnMut(f64) -> Option<f64>,
    start: f64,
    first_step: f64,
    range: f64,
) -> Option<f64> {
    let (mut near, mut distance) = ((start, f(start)?), first_step);
    let direction = -near.1.signum();
    while distance <= range {
        let far = (start + direction * distance, f(start + direction * distance)?);
        if far.1 * direction >= 0.0 {
            // A value at the level of rounding might change its sign if it were computed again.
            let remembering =
                |x: f64| [near, far].iter().find(|end| end.0 == x).map(|end| end.1).or_else(|| f(x));
            return root_between(remembering, near.0, far.0, 1e-15 * first_step);
        }
        (near, distance) = (far, 2.0 * distance);
    }
    None
}

/// A function's value, its slope, and how small a value is zero to rounding.
pub struct Tangent {
    pub value: f64,
    pub slope: f64,
    pub noise: f64,
}

/// The root of a rising function with a known slope, which may be flat over long intervals.
///
/// Newton's method, with growing steps until there is a bracket, and bisection when it is slow
/// inside one. The last call of `f` is at the point returned.
pub fn newton_root(mut f: impl FnMut(f64) -> Tangent, start: f64, scale: f64) -> Option<f64> {
    let (mut x, mut below, mut above) = (start, f64::NEG_INFINITY, f64::INFINITY);
    let (mut last_step, mut radius) = (f64::INFINITY, scale);
    for _ in 0..400 {
        let Tangent { value, slope, noise } = f(x);
        if value.is_nan() {
            return None;
        }
        let newton = if slope > 0.0 { (value / slope).abs() } else { f64::INFINITY };
        *(if value < 0.0 { &mut below } else { &mut above }) = x;
        if value.abs() <= noise || newton.min(above - below) <= 2.0 * f64::EPSILON * x.abs() {
            return Some(x);
        }
        let is_quick = newton < 0.5 * last_step;
        let step = if (above - below).is_finite() {
            if is_quick && newton < above - below { newton } else { 0.5 * (above - below) }
        } else {
            radius *= 3.0;
            if is_quick { newton.min(radius) } else { newton.max(2.0 * last_step).min(radius) }
        };
        x -= step.copysign(value);
        last_step = step;
    }
    None
}
