//! A power of the slack, ℓ = (1 − h)₊ᵏ, for k > 1.

use super::scalar::{Properties, Proximal, ScalarLoss, positive};
use crate::numeric::log_slack_after_step;

/// Below this k·x, the gap is its term in x², since the exponentials would cancel.
const SECOND_ORDER_BELOW: f64 = 1e-4;

/// With its exponent k.
#[derive(Clone, Copy)]
pub struct Power(pub f64);

impl ScalarLoss for Power {
    #[inline]
    fn properties(&self) -> Properties {
        Properties::of_power(self.0, f64::INFINITY, None)
    }

    fn value(&self, h: f64) -> f64 {
        positive(1.0 - h).powf(self.0)
    }

    fn slope(&self, h: f64) -> f64 {
        -self.derivatives(1.0 - h).0
    }

    fn curvature(&self, h: f64) -> f64 {
        let k = self.0;
        if h < 1.0 { k * (k - 1.0) * (1.0 - h).powf(k - 2.0) } else { 0.0 }
    }

    fn dual_term(&self, f: f64) -> f64 {
        let k = self.0;
        f - (1.0 - 1.0 / k) * f * (f / k).powf(1.0 / (k - 1.0))
    }

    fn power(&self) -> Option<f64> {
        Some(self.0)
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        let k = self.0;
        if u > 0.0 {
            let f = k * u.powf(k - 1.0);
            (f, (k - 1.0) * f / u)
        } else {
            (0.0, 0.0)
        }
    }

    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let k = self.0;
        let cost = c * positive(u).powf(k);
        // The slack at which a would be optimal is u·eˣ.
        let x = (a * u / (k * cost)).ln() / (k - 1.0);
        let gap = if u <= 0.0 || x.is_nan() || k * x > 1.0 {
            cost - a * u + (1.0 - 1.0 / k) * a * (a / (k * c)).powf(1.0 / (k - 1.0))
        } else if (k * x).abs() < SECOND_ORDER_BELOW {
            cost * 0.5 * k * (k - 1.0) * x * x
        } else {
            cost * ((k - 1.0) * (k * x).exp_m1() - k * ((k - 1.0) * x).exp_m1())
        };
        (cost, gap)
    }

    #[inline(always)]
    fn proximal(&self, c: f64, sigma: f64, deficit: f64) -> Proximal {
        let k = self.0;
        if deficit <= 0.0 {
            return Proximal { slack: deficit, dual: 0.0, rate: 0.0 };
        }
        let log_slack = log_slack_after_step(k, k * c / sigma, deficit);
        let (slack, dual) = (log_slack.exp(), c * k * ((k - 1.0) * log_slack).exp());
        Proximal { slack, dual, rate: dual / (dual + sigma * slack / (k - 1.0)) }
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        2.0 / (1.0 + (log_odds / (self.0 - 1.0)).exp())
    }
}
