//! The public enums once more, without `#[non_exhaustive]`.
//!
//! The other crates match on these, so a new kind doesn't compile until every part has answered for it.

use crate::{Inputs, Kernel, Learner, Loss, Model, Spectrum};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LossKind {
    /// With its exponent k.
    Slack(f64),
    Logistic,
    Square,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum InputKind<'a> {
    Isotropic,
    Anisotropic(&'a Spectrum),
    Kernel(&'a Kernel),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LearnerKind {
    Soft(f64),
    Optimal,
    Msp,
    Bayes,
    CrossValidated(usize),
    LeaveOneOut,
}

impl Loss {
    #[doc(hidden)]
    #[inline(always)]
    pub fn kind(self) -> LossKind {
        match self {
            Self::Slack { k } => LossKind::Slack(k),
            Self::Logistic => LossKind::Logistic,
            Self::Square => LossKind::Square,
        }
    }
}

impl Model {
    #[doc(hidden)]
    pub fn input_kind(&self) -> InputKind<'_> {
        match self.inputs() {
            Inputs::Isotropic => InputKind::Isotropic,
            Inputs::Anisotropic(spectrum) => InputKind::Anisotropic(spectrum),
            Inputs::Kernel(kernel) => InputKind::Kernel(kernel),
        }
    }
}

impl Learner {
    #[doc(hidden)]
    pub fn kind(self) -> LearnerKind {
        match self {
            Self::Soft(c) => LearnerKind::Soft(c),
            Self::Optimal => LearnerKind::Optimal,
            Self::Msp => LearnerKind::Msp,
            Self::Bayes => LearnerKind::Bayes,
            Self::CrossValidated(folds) => LearnerKind::CrossValidated(folds),
            Self::LeaveOneOut => LearnerKind::LeaveOneOut,
        }
    }
}
