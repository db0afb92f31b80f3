//! An adversary, who moves each input against its label.

use std::{fmt, str::FromStr};

use crate::{Error, Result};

/// How an adversary's move is measured. An attack of strength E lowers a pattern's aligned field by E·W.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum AttackNorm {
    /// Up to E/√N in length, so that W = |w|₂/√N.
    #[default]
    Two,
    /// Up to E/N in each component, so that W = |w|₁/N.
    Infinity,
}

impl AttackNorm {
    /// The largest E.
    pub const MAX_STRENGTH: f64 = 100.0;

    /// W, for these weights of a student on inputs in this many dimensions.
    pub fn sensitivity(self, weights: &[f64], dimension: usize) -> f64 {
        match self {
            Self::Two => (weights.iter().map(|w| w * w).sum::<f64>() / dimension as f64).sqrt(),
            Self::Infinity => weights.iter().map(|w| w.abs()).sum::<f64>() / dimension as f64,
        }
    }
}

impl FromStr for AttackNorm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(2.0) => Ok(Self::Two),
            Ok(f64::INFINITY) => Ok(Self::Infinity),
            _ => Err(Error::invalid("attack-norm", format!("'{text}'"), "2 or inf")),
        }
    }
}

impl fmt::Display for AttackNorm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Two => "2",
            Self::Infinity => "inf",
        })
    }
}
