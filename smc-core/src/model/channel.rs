use std::f64::consts::{PI, TAU};

use crate::{Error, Result};

/// The logistic law is a mixture of normal ones, summed over ln K in these steps. That is good to 2e-11.
const LOG_SCALES: (f64, f64, u32) = (-1.5, 1.0 / 6.0, 18);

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

    /// Checks the numbers, which a caller can reach through a pattern.
    pub(super) fn validated(self) -> Result<Self> {
        let most = Self::MAX_SOFTNESS;
        match self {
            Self::Sharp => 0.0,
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
            Self::Logit { .. } | Self::Clusters { .. } => false,
        }
    }

    /// The law of ε as a mixture of normal ones: each share with its deviation. Clusters have none.
    #[doc(hidden)]
    pub fn blurs(self) -> Vec<(f64, f64)> {
        match self {
            Self::Sharp => vec![(1.0, 0.0)],
            Self::Probit { deviation } => vec![(1.0, deviation)],
            Self::Logit { slope } => {
                let (first, step, count) = LOG_SCALES;
                let scales = (0..count).map(|i| (first + step * f64::from(i)).exp());
                let total: f64 = scales.clone().map(|scale| scale * kolmogorov(scale)).sum();
                scales.map(|scale| (scale * kolmogorov(scale) / total, 2.0 * scale / slope)).collect()
            }
            Self::Clusters { .. } => Vec::new(),
        }
    }
}

/// Kolmogorov's density, by whichever of its two series doesn't cancel. 2K times a normal variable is logistic.
fn kolmogorov(k: f64) -> f64 {
    let term = |j: i32| {
        let (square, odd_square) = (f64::from(j * j), (f64::from(2 * j - 1) * PI / k).powi(2));
        if k < 1.0 {
            TAU.sqrt() * (-odd_square / 8.0).exp() * (odd_square / 4.0 - 1.0) / (k * k)
        } else {
            -8.0 * k * (-1f64).powi(j) * square * (-2.0 * square * k * k).exp()
        }
    };
    (1..7).map(term).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::normal;

    #[test]
    fn the_mixture_of_probits_is_the_logit() {
        let blurs = Channel::logit(3.0).unwrap().blurs();
        for y in (0..200).map(|i| 0.07 * f64::from(i)) {
            let tail: f64 = blurs.iter().map(|(share, deviation)| share * normal::tail(y / deviation)).sum();
            assert!((tail - 1.0 / (1.0 + (3.0 * y).exp())).abs() < 2e-11, "{y}");
        }
    }
}
