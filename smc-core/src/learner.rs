use crate::{Error, Result};

/// How the student weighs the loss against the margin.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Learner {
    /// Minimises ½|w|² + C Σ ℓ(h) at this C. Zero is Hebb's rule; infinity is the limit of large C.
    Soft(f64),
    /// The soft margin at the C with the least generalization error. Theory only.
    Optimal,
    /// The maximal stability perceptron, or hard margin. It ignores the loss.
    Msp,
    /// The Bayes-optimal predictor, which knows the form of the rule. Theory only.
    Bayes,
    /// The soft margin at the C that cross-validation with this many folds picks. Simulation only.
    CrossValidated(usize),
    /// The soft margin at the C that an approximate leave-one-out error picks. Simulation only.
    LeaveOneOut,
    /// One draw from the posterior, used as if it were the teacher. Theory only.
    Gibbs,
}

impl Learner {
    /// C, if the learner names a number.
    pub fn given_c(self) -> Option<f64> {
        match self {
            Self::Soft(c) => Some(c),
            Self::Optimal
            | Self::Msp
            | Self::Bayes
            | Self::Gibbs
            | Self::CrossValidated(_)
            | Self::LeaveOneOut => None,
        }
    }

    /// Whether C is chosen from the training set.
    pub fn chooses_c(self) -> bool {
        match self {
            Self::CrossValidated(_) | Self::LeaveOneOut => true,
            Self::Soft(_) | Self::Optimal | Self::Msp | Self::Bayes | Self::Gibbs => false,
        }
    }

    /// Checks the number inside.
    pub fn validated(self) -> Result<Self> {
        match self {
            Self::Soft(c) => {
                let in_range = c == 0.0 || c == f64::INFINITY || (1e-30..=1e30).contains(&c);
                Error::require("C", c, in_range, "0, inf, or a number from 1e-30 to 1e30")
                    .map(|c| Self::Soft(c.abs()))
            }
            Self::CrossValidated(folds) if folds < 2 => {
                Err(Error::invalid("C", format!("cv:{folds}"), "at least 2 folds"))
            }
            other => Ok(other),
        }
    }
}
