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
    /// The probability of an error on a fresh input of the class +1. Only data sets have it.
    EpsPos,
    /// The same for the class −1.
    EpsNeg,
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
    ];
    /// Those of a [`Model`](crate::Model), in the order of the output columns.
    #[doc(hidden)]
    pub const OF_MODELS: &[Self] = Self::ALL.split_at(7).0;
    /// Those of a data set, likewise.
    #[doc(hidden)]
    pub const OF_DATA: &[Self] = &[Self::EpsG, Self::EpsT, Self::EpsPos, Self::EpsNeg, Self::SvFraction];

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

    /// A copy with one value replaced. NaN counts as a value that doesn't exist.
    #[must_use]
    pub fn with(mut self, observable: Observable, value: impl Into<Option<f64>>) -> Self {
        // Adding zero turns -0 into 0.
        self.0[observable as usize] = value.into().filter(|v| !v.is_nan()).map(|v| v + 0.0);
        self
    }
}
