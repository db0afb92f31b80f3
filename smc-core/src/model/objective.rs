//! What a student minimises, whatever its data: θ|w|₁ + ½(1 − θ)|w|² + C·Σ W·ℓ(h). C is the learner's.

use crate::{Error, Loss, Model, Result};

/// The objective of a trial, of the estimator and of both theories.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Objective {
    /// ℓ.
    pub loss: Loss,
    /// θ, from 0 to 1.
    pub l1: f64,
    /// Whether the field has a bias b, which is not penalised.
    pub bias: bool,
    /// W for the label +1. For the other it is 1.
    pub weight: f64,
}

impl Default for Objective {
    fn default() -> Self {
        Self::of(Loss::default())
    }
}

impl Objective {
    /// This loss with the ridge penalty, no bias and equal classes.
    pub fn of(loss: Loss) -> Self {
        Self { loss, l1: 0.0, bias: false, weight: 1.0 }
    }

    /// Fails if a part is out of its range.
    pub fn validated(self) -> Result<Self> {
        Ok(Self {
            loss: self.loss.validated()?,
            weight: Error::within("weight", self.weight, Model::MAX_WEIGHT.recip(), Model::MAX_WEIGHT)?,
            l1: Error::within("l1", self.l1, 0.0, 1.0)?,
            bias: self.bias,
        })
    }

    /// W for a pattern with this label.
    pub fn class_weight(self, label: f64) -> f64 {
        if label > 0.0 { self.weight } else { 1.0 }
    }
}
