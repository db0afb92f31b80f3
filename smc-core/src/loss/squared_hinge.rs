//! The squared hinge, ℓ = (1 − h)₊²: the square loss, cut off at the margin.

use super::scalar::{Properties, ScalarLoss, positive};
use super::square::Square;

#[derive(Clone, Copy)]
pub struct SquaredHinge;

impl ScalarLoss for SquaredHinge {
    #[inline]
    fn properties(&self) -> Properties {
        Properties::of_power(2.0, f64::INFINITY, Some(0.5))
    }

    fn value(&self, h: f64) -> f64 {
        positive(1.0 - h).powi(2)
    }

    fn slope(&self, h: f64) -> f64 {
        -2.0 * positive(1.0 - h)
    }

    fn curvature(&self, h: f64) -> f64 {
        2.0 * f64::from(h < 1.0)
    }

    fn dual_term(&self, f: f64) -> f64 {
        Square.dual_term(f)
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        (2.0 * positive(u), 2.0 * f64::from(u > 0.0))
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let (cost, gap) = Square.cost_and_gap(c, a, positive(u));
        (cost, gap + a * positive(-u))
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        Square.constant_slack(log_odds)
    }
}
