//! The hinge, ℓ = (1 − h)₊: the loss of the standard SVM.

use super::scalar::{Properties, ScalarLoss, positive};

#[derive(Clone, Copy)]
pub struct Hinge;

impl ScalarLoss for Hinge {
    #[inline]
    fn properties(&self) -> Properties {
        Properties::of_power(1.0, 1.0, Some(0.0))
    }

    fn value(&self, h: f64) -> f64 {
        positive(1.0 - h)
    }

    fn slope(&self, h: f64) -> f64 {
        -f64::from(h < 1.0)
    }

    fn curvature(&self, _: f64) -> f64 {
        0.0
    }

    fn dual_term(&self, f: f64) -> f64 {
        f
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        (f64::from(u > 0.0), 0.0)
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        (c * positive(u), (c - a) * positive(u) + a * positive(-u))
    }

    /// The larger class lies on the margin.
    fn constant_slack(&self, _: f64) -> f64 {
        0.0
    }
}
