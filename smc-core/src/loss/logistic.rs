//! The logistic loss, ℓ = ln(1 + e⁻ʰ). Its f = 1/(1 + eʰ) is the chance that it gives to the wrong label.

use super::scalar::{Properties, ScalarLoss, Tail};
use crate::numeric::decay;

/// Below this relative difference of two chances, their divergence is its second-order term.
const SECOND_ORDER_BELOW: f64 = 1e-4;

#[derive(Clone, Copy)]
pub struct Logistic;

impl ScalarLoss for Logistic {
    #[inline]
    fn properties(&self) -> Properties {
        Properties::smooth(Tail::Exponential, (0.0, 1.0))
    }

    #[inline]
    fn value(&self, h: f64) -> f64 {
        (-h).max(0.0) + (-h.abs()).exp().ln_1p()
    }

    #[inline]
    fn slope(&self, h: f64) -> f64 {
        -1.0 / (1.0 + h.exp())
    }

    fn curvature(&self, h: f64) -> f64 {
        0.5 / (1.0 + h.cosh())
    }

    /// The entropy of a coin with the chance f.
    fn dual_term(&self, f: f64) -> f64 {
        [f, 1.0 - f].into_iter().filter(|&p| p > 0.0).map(|p| -p * p.ln()).sum()
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        let small = decay((u - 1.0).abs());
        let large = 1.0 / (1.0 + small);
        (if u > 1.0 { large } else { small * large }, small * large * large)
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        (c * self.value(1.0 - u), c * divergence(a / c, 1.0 - u))
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        1.0 - log_odds
    }
}

/// Kullback and Leibler's divergence of a coin with chance p from one with chance q = 1/(1 + eʰ).
fn divergence(p: f64, h: f64) -> f64 {
    // By symmetry, look at the side that is the less likely.
    let (p, h) = if h < 0.0 { (1.0 - p, -h) } else { (p, h) };
    let q = -Logistic.slope(h);
    if (p - q).abs() < SECOND_ORDER_BELOW * q {
        return 0.5 * (p - q) * (p / q - 1.0) / (1.0 - q);
    }
    let likely = if p < 1.0 { (1.0 - p) * ((-p).ln_1p() + Logistic.value(h)) } else { 0.0 };
    likely + if p > 0.0 { p * (p.ln() + Logistic.value(-h)) } else { 0.0 }
}
