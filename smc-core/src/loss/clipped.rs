//! The regression losses whose slope is r/D, clipped to a range: the absolute loss, Huber's and the pinball loss.
//!
//! A residual r stands where a classifier has its slack u.

use super::scalar::{Properties, ScalarLoss, Tail};

#[derive(Clone, Copy)]
pub struct Clipped {
    /// D.
    dual_curvature: f64,
    dual_range: (f64, f64),
}

impl Clipped {
    /// |r|.
    pub const ABSOLUTE: Self = Self { dual_curvature: 0.0, dual_range: (-1.0, 1.0) };

    /// r² up to |r| = A, and then 2A|r| − A².
    pub fn huber(width: f64) -> Self {
        Self { dual_curvature: 0.5, dual_range: (-2.0 * width, 2.0 * width) }
    }

    /// max(Pr, (P − 1)r).
    pub fn pinball(quantile: f64) -> Self {
        Self { dual_curvature: 0.0, dual_range: (quantile - 1.0, quantile) }
    }
}

impl ScalarLoss for Clipped {
    #[inline]
    fn properties(&self) -> Properties {
        Properties {
            dual_curvature: Some(self.dual_curvature),
            has_sharp_knot: self.dual_curvature == 0.0,
            ..Properties::smooth(Tail::Rising, self.dual_range)
        }
    }

    fn value(&self, h: f64) -> f64 {
        self.at_slack(1.0 - h)
    }

    fn slope(&self, h: f64) -> f64 {
        -self.derivatives(1.0 - h).0
    }

    fn curvature(&self, h: f64) -> f64 {
        self.derivatives(1.0 - h).1
    }

    fn dual_term(&self, f: f64) -> f64 {
        f - 0.5 * self.dual_curvature * f * f
    }

    #[inline(always)]
    fn at_slack(&self, u: f64) -> f64 {
        let f = self.derivatives(u).0;
        f * (u - 0.5 * self.dual_curvature * f)
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        let (lower, upper) = self.dual_range;
        // `max` turns the kink's 0/0 into the lower limit.
        let f = (u / self.dual_curvature).max(lower).min(upper);
        (f, if lower < f && f < upper { self.dual_curvature.recip() } else { 0.0 })
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let (optimal, curvature) = (self.derivatives(u).0, self.dual_curvature);
        let cost = c * optimal * (u - 0.5 * curvature * optimal);
        (cost, (c * optimal - a) * (u - 0.5 * curvature * (optimal + a / c)))
    }
}
