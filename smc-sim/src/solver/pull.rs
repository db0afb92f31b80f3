//! How a row's pull b falls with its own field, within one implicit step.

use smc_core::numeric::log_slack_after_step;

use super::cost::{BoxDual, Cost, logistic_derivatives};

pub trait Pull: Copy {
    /// b, and −db/dh in units of `scale`, for a row whose dual variable was `anchor`.
    fn at(self, anchor: f64, slack: f64) -> (f64, f64);

    fn scale(self) -> f64;

    /// `Some` if the pull is linear between its kinks.
    fn as_box(self) -> Option<BoxStep> {
        None
    }
}

/// One implicit step of length σ on the box dual: b = clip((a + σu)/(1 + σD), 0, U).
#[derive(Clone, Copy)]
pub struct BoxStep {
    damping: f64,
    rate: f64,
    upper: f64,
}

impl BoxStep {
    pub fn new(dual: BoxDual, sigma: f64) -> Self {
        let damping = 1.0 / (1.0 + sigma * dual.diagonal);
        Self { damping, rate: sigma * damping, upper: dual.upper }
    }

    /// As [`at`](Pull::at), but a row on a bound stays there, and a free one knows no bounds.
    pub fn keeping_sides(self, anchor: f64, slack: f64) -> (f64, f64) {
        let is_free = (0.0 < anchor) & (anchor < self.upper);
        (if is_free { self.damping * anchor + self.rate * slack } else { anchor }, f64::from(is_free))
    }

    /// How far the field must move before the row leaves the bound that it is on.
    #[inline(always)]
    pub fn clearance(self, anchor: f64, slack: f64) -> f64 {
        let unclipped = self.damping * anchor + self.rate * slack;
        let above = if anchor == self.upper { unclipped - anchor } else { 0.0 };
        (if anchor == 0.0 { -unclipped } else { above }) / self.rate
    }
}

impl Pull for BoxStep {
    #[inline(always)]
    fn at(self, anchor: f64, slack: f64) -> (f64, f64) {
        let unclipped = self.damping * anchor + self.rate * slack;
        let floored = if unclipped > 0.0 { unclipped } else { 0.0 };
        let clipped = if floored < self.upper { floored } else { self.upper };
        (clipped, if clipped == unclipped { 1.0 } else { 0.0 })
    }

    fn scale(self) -> f64 {
        self.rate
    }

    fn as_box(self) -> Option<BoxStep> {
        Some(self)
    }
}

/// One implicit step of length σ for a slack power between 1 and 2, whose curvature is unbounded.
#[derive(Clone, Copy)]
pub struct PowerStep {
    pub k: f64,
    pub c: f64,
    pub sigma: f64,
}

impl Pull for PowerStep {
    #[inline(always)]
    fn at(self, anchor: f64, slack: f64) -> (f64, f64) {
        let unopposed = slack + anchor / self.sigma;
        if unopposed <= 0.0 {
            return (0.0, 0.0);
        }
        let log_slack = log_slack_after_step(self.k, self.k * self.c / self.sigma, unopposed);
        let pull = self.c * self.k * ((self.k - 1.0) * log_slack).exp();
        (pull, pull / (pull + self.sigma * log_slack.exp() / (self.k - 1.0)))
    }

    fn scale(self) -> f64 {
        self.sigma
    }
}

/// A smooth loss needs no steps: b = −C·ℓ′(h) is the dual variable itself.
impl Pull for Cost {
    #[inline(always)]
    fn at(self, _: f64, slack: f64) -> (f64, f64) {
        let (pull, curvature) = self.derivatives(slack);
        (self.c * pull, curvature)
    }

    fn scale(self) -> f64 {
        self.c
    }
}

/// The logistic [`Cost`] at this C, apart so that its loops are vectorised.
#[derive(Clone, Copy)]
pub struct Logistic(pub f64);

impl Pull for Logistic {
    #[inline(always)]
    fn at(self, _: f64, slack: f64) -> (f64, f64) {
        let (pull, curvature) = logistic_derivatives(slack);
        (self.0 * pull, curvature)
    }

    fn scale(self) -> f64 {
        self.0
    }
}
