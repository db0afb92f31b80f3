use crate::formula::{Interned, short};
use crate::numeric::{Profile, SoftTeacher};
use crate::{Error, Formula, Result, Role};

/// How a pattern's label goes with the teacher's field s, before any noise flips it.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Channel {
    /// The rule sees s itself.
    #[default]
    Sharp,
    /// The rule sees s + ε, with a normal ε. Make one with [`Channel::probit`].
    #[non_exhaustive]
    Probit {
        /// S, the standard deviation of ε.
        deviation: f64,
    },
    /// The rule sees s + ε, with P(ε < y) = 1/(1 + exp(−By)). Make one with [`Channel::logit`].
    #[non_exhaustive]
    Logit {
        /// B.
        slope: f64,
    },
    /// There is no rule: the label c is drawn first, and s has the mean cD. Make one with [`Channel::clusters`].
    #[non_exhaustive]
    Clusters {
        /// D.
        separation: f64,
        /// P, the probability that c = +1.
        balance: f64,
    },
    /// There is no rule: the label is +1 with the chance P(s). Make one with [`Channel::probability`].
    #[non_exhaustive]
    Probability {
        /// P.
        formula: Formula,
    },
}

impl Channel {
    /// The largest S, B and 1/B.
    pub const MAX_SOFTNESS: f64 = 1e6;
    /// The largest D. The clusters then overlap by 1e-89.
    pub const MAX_SEPARATION: f64 = 20.0;
    /// The least share of a cluster.
    pub const MIN_BALANCE: f64 = 1e-6;

    /// A teacher that is blurred by a normal noise of this standard deviation.
    pub fn probit(deviation: f64) -> Result<Self> {
        Self::Probit { deviation }.validated()
    }

    /// The teacher of logistic regression, whose weights have this length.
    pub fn logit(slope: f64) -> Result<Self> {
        Self::Logit { slope }.validated()
    }

    /// Two clusters at ± `separation` along the teacher. `balance` is the share of the positive one.
    pub fn clusters(separation: f64, balance: f64) -> Result<Self> {
        Self::Clusters { separation, balance }.validated()
    }

    /// A teacher that gives the label +1 with this chance, which must lie from 0 to 1.
    pub fn probability(formula: Formula) -> Result<Self> {
        Self::Probability { formula }.validated()
    }

    /// Checks the numbers, which a caller can reach through a pattern.
    pub(super) fn validated(self) -> Result<Self> {
        let most = Self::MAX_SOFTNESS;
        match self {
            Self::Sharp => 0.0,
            Self::Probability { formula } => {
                static CHECKED: Interned<usize, ()> = Interned::new();
                return CHECKED.get_or_try(formula.identity(), || check_probability(formula)).map(|()| self);
            }
            Self::Probit { deviation } => Error::within("probit", deviation, 0.0, most)?,
            Self::Logit { slope } => Error::within("logit", slope, most.recip(), most)?,
            Self::Clusters { separation, balance } => {
                Error::within("mixture", separation, 0.0, Self::MAX_SEPARATION)?;
                Error::within("balance", balance, Self::MIN_BALANCE, 1.0 - Self::MIN_BALANCE)?
            }
        };
        Ok(self)
    }

    /// Whether s alone decides the label.
    pub fn is_sharp(self) -> bool {
        match self {
            Self::Sharp => true,
            Self::Probit { deviation } => deviation == 0.0,
            Self::Logit { .. } | Self::Clusters { .. } | Self::Probability { .. } => false,
        }
    }
}

/// Fails unless the formula is a probability at every s, and can be integrated.
fn check_probability(formula: Formula) -> Result<()> {
    /// A formula such as `(1+sin(s))/2` may leave the range by its rounding.
    const ROUNDING: f64 = 1e-14;
    formula.require(Role::Probability)?;
    let mut samples = formula.samples().into_iter();
    let is_plain = |sample: &(f64, f64)| !(-0.01..=1.01).contains(&sample.1);
    let fault = samples
        .clone()
        .find(is_plain)
        .or_else(|| samples.find(|sample| !(-ROUNDING..=1.0 + ROUNDING).contains(&sample.1)));
    if let Some((s, value)) = fault {
        let seen = if is_plain(&(s, value)) { short(value) } else { value.to_string() };
        return Err(formula.fault("a probability from 0 to 1", &format!("it is {seen}"), s));
    }
    let is_resolved = [&[1.0][..], &[-1.0], &[1.0, -1.0]]
        .into_iter()
        .all(|classes| Profile::new(SoftTeacher::Formula(formula), classes, 0.0).is_some());
    let expected = "a probability that varies slowly enough to be integrated";
    if is_resolved { Ok(()) } else { Err(Error::invalid("probability", format!("'{formula}'"), expected)) }
}
