//! The exponential loss, ℓ = e⁻ʰ: the loss of boosting.

use super::scalar::{Properties, ScalarLoss, Tail};

#[derive(Clone, Copy)]
pub struct Exponential;

impl ScalarLoss for Exponential {
    fn properties(&self) -> Properties {
        Properties::smooth(Tail::Exponential, (0.0, f64::INFINITY))
    }

    fn value(&self, h: f64) -> f64 {
        (-h).exp()
    }

    fn slope(&self, h: f64) -> f64 {
        -self.value(h)
    }

    fn curvature(&self, h: f64) -> f64 {
        self.value(h)
    }

    fn dual_term(&self, f: f64) -> f64 {
        if f > 0.0 { f * (1.0 - f.ln()) } else { 0.0 }
    }
}
