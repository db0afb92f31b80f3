//! The public enums of inputs, channels and learners once more, without `#[non_exhaustive]`.
//!
//! The other crates match on these, so a new kind doesn't compile until every part has answered for it.

use crate::{Channel, Formula, Inputs, Kernel, Learner, Model, RandomFeatures, Spectrum};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum InputKind<'a> {
    Isotropic,
    Anisotropic(&'a Spectrum),
    Kernel(&'a Kernel),
    Features(RandomFeatures),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChannelKind {
    Sharp,
    /// With S.
    Probit(f64),
    /// With B.
    Logit(f64),
    Clusters {
        separation: f64,
        balance: f64,
    },
    Probability(Formula),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LearnerKind {
    Soft(f64),
    Optimal,
    Msp,
    Bayes,
    Gibbs,
    CrossValidated(usize),
    LeaveOneOut,
}

impl Model {
    #[doc(hidden)]
    pub fn input_kind(&self) -> InputKind<'_> {
        match self.inputs() {
            Inputs::Isotropic => InputKind::Isotropic,
            Inputs::Anisotropic(spectrum) => InputKind::Anisotropic(spectrum),
            Inputs::Kernel(kernel) => InputKind::Kernel(kernel),
            Inputs::Features(features) => InputKind::Features(*features),
        }
    }

    #[doc(hidden)]
    pub fn channel_kind(&self) -> ChannelKind {
        match self.channel() {
            Channel::Sharp => ChannelKind::Sharp,
            Channel::Probit { deviation } => ChannelKind::Probit(deviation),
            Channel::Logit { slope } => ChannelKind::Logit(slope),
            Channel::Clusters { separation, balance } => ChannelKind::Clusters { separation, balance },
            Channel::Probability { formula } => ChannelKind::Probability(formula),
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
            Self::Gibbs => LearnerKind::Gibbs,
            Self::CrossValidated(folds) => LearnerKind::CrossValidated(folds),
            Self::LeaveOneOut => LearnerKind::LeaveOneOut,
        }
    }
}
