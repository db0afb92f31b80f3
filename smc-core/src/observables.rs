/// A quantity that both theory and simulation report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Observable {
    /// ε_g, the probability of an error on a fresh input.
    EpsG,
    /// ε_t, the share of errors on the training set.
    EpsT,
    /// R, the correlation of the student's field with the teacher's.
    R,
    /// Q, the variance of the student's field.
    Q,
    /// The support vectors' share of the training set.
    SvFraction,
    /// The bias b.
    B,
    /// The margin κ: 1/√Q, or the maximal stability.
    Kappa,
    /// The probability of an error on a fresh input of the class +1.
    EpsPos,
    /// The same for the class −1.
    EpsNeg,
    /// The share of the weights that are not zero. Only an L1 penalty has it.
    Nonzero,
    /// The mean loss over the training set, without class weights.
    TrainLoss,
    /// The mean of (1 − h)₊ over the training set.
    Slack,
    /// The minimised objective, over N (over Nᴸ for a kernel).
    Cost,
}

impl Observable {
    /// Every observable. Later releases add more at the end.
    pub const ALL: &[Self] = &[
        Self::EpsG,
        Self::EpsT,
        Self::R,
        Self::Q,
        Self::SvFraction,
        Self::B,
        Self::Kappa,
        Self::EpsPos,
        Self::EpsNeg,
        Self::Nonzero,
        Self::TrainLoss,
        Self::Slack,
        Self::Cost,
    ];
    /// Those whose columns come first in a [`Model`](crate::Model)'s row, and those that end it.
    #[doc(hidden)]
    pub const LEADING: &[Self] = Self::ALL.split_at(7).0;
    #[doc(hidden)]
    pub const TRAILING: &[Self] = Self::ALL.split_at(7).1;
    /// Those of a data set, in the order of its columns.
    #[doc(hidden)]
    pub const OF_DATA: &[Self] = &[Self::EpsG, Self::EpsT, Self::EpsPos, Self::EpsNeg, Self::SvFraction];

    /// What it is, in plain words.
    pub fn title(self) -> &'static str {
        match self {
            Self::EpsG => "generalization error",
            Self::EpsT => "training error",
            Self::R => "overlap with the teacher",
            Self::Q => "variance of the student's field",
            Self::SvFraction => "share of support vectors",
            Self::B => "bias",
            Self::Kappa => "margin",
            Self::EpsPos => "error on the positive class",
            Self::EpsNeg => "error on the negative class",
            Self::Nonzero => "share of nonzero weights",
            Self::TrainLoss => "training loss",
            Self::Slack => "mean slack",
            Self::Cost => "cost",
        }
    }

    /// The name of its output column.
    pub fn name(self) -> &'static str {
        match self {
            Self::EpsG => "eps_g",
            Self::EpsT => "eps_t",
            Self::R => "R",
            Self::Q => "Q",
            Self::SvFraction => "sv_fraction",
            Self::B => "b",
            Self::Kappa => "kappa",
            Self::EpsPos => "eps_pos",
            Self::EpsNeg => "eps_neg",
            Self::Nonzero => "nonzero",
            Self::TrainLoss => "train_loss",
            Self::Slack => "slack",
            Self::Cost => "cost",
        }
    }
}

/// A value for each [`Observable`] that exists. A value may be infinite, but is never NaN.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Observables([Option<f64>; Observable::ALL.len()]);

impl Observables {
    /// The value, if it exists.
    pub fn get(&self, observable: Observable) -> Option<f64> {
        self.0[observable as usize]
    }

    /// A copy with ε_g and the errors on the classes +1 and −1.
    #[doc(hidden)]
    #[must_use]
    pub fn with_errors(self, [all, positive, negative]: [f64; 3]) -> Self {
        self.with(Observable::EpsG, all).with(Observable::EpsPos, positive).with(Observable::EpsNeg, negative)
    }

    /// A copy with `train_loss`, `slack` and `cost`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_costs(self, [loss, slack, cost]: [f64; 3]) -> Self {
        self.with(Observable::TrainLoss, loss).with(Observable::Slack, slack).with(Observable::Cost, cost)
    }

    /// A copy with one value replaced. NaN counts as a value that doesn't exist.
    #[must_use]
    pub fn with(mut self, observable: Observable, value: impl Into<Option<f64>>) -> Self {
        // Adding zero turns -0 into 0.
        self.0[observable as usize] = value.into().filter(|v| !v.is_nan()).map(|v| v + 0.0);
        self
    }
}
