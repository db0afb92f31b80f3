//! The square loss, ℓ = (1 − h)²: ridge regression on the labels. In a regression it is r².

use super::scalar::{Properties, ScalarLoss, Tail};

#[derive(Clone, Copy)]
pub struct Square;

impl ScalarLoss for Square {
    #[inline]
    fn properties(&self) -> Properties {
        let smooth = Properties::smooth(Tail::Rising, (f64::NEG_INFINITY, f64::INFINITY));
        Properties { dual_curvature: Some(0.5), ..smooth }
    }

    fn value(&self, h: f64) -> f64 {
        (1.0 - h).powi(2)
    }

    fn slope(&self, h: f64) -> f64 {
        2.0 * (h - 1.0)
    }

    fn curvature(&self, _: f64) -> f64 {
        2.0
    }

    fn dual_term(&self, f: f64) -> f64 {
        f - 0.25 * f * f
    }

    #[inline(always)]
    fn at_slack(&self, u: f64) -> f64 {
        u * u
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        (2.0 * u, 2.0)
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        (c * u * u, c * (u - 0.5 / c * a).powi(2))
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        2.0 / (1.0 + log_odds.exp())
    }
}
