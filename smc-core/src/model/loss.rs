use std::{fmt, str::FromStr};

use crate::numeric::compact;
use crate::{Error, Result};

/// The cost ℓ(h) of a pattern with aligned field h.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// (1 − h)₊ᵏ. Make one with [`Loss::slack`].
    #[non_exhaustive]
    Slack {
        /// The slack exponent, 1 or more.
        k: f64,
    },
    /// ln(1 + e⁻ʰ).
    Logistic,
    /// (1 − h)².
    Square,
}

impl Default for Loss {
    fn default() -> Self {
        Self::HINGE
    }
}

impl Loss {
    /// The largest k. Past it, the power of an ordinary slack nears the end of the floating-point range.
    pub const MAX_EXPONENT: f64 = 100.0;
    /// The slack to the power k = 1.
    pub const HINGE: Self = Self::Slack { k: 1.0 };
    /// The slack to the power k = 2.
    pub const SQUARED_HINGE: Self = Self::Slack { k: 2.0 };

    /// The slack to the power `k`, from 1 to 100.
    pub fn slack(k: f64) -> Result<Self> {
        let allowed = format!("a slack exponent from 1 to {}", Self::MAX_EXPONENT);
        Error::require("k", k, (1.0..=Self::MAX_EXPONENT).contains(&k), &allowed).map(|k| Self::Slack { k })
    }

    /// Checks the exponent, which a caller can reach through a pattern.
    pub fn validated(self) -> Result<Self> {
        self.exponent().map_or(Ok(self), Self::slack)
    }

    /// The slack exponent k, if this is a power of the slack.
    pub fn exponent(self) -> Option<f64> {
        match self {
            Self::Slack { k } => Some(k),
            Self::Logistic | Self::Square => None,
        }
    }

    /// 1 − |b| for the best constant classifier, where ln of the ratio of the classes is `log_odds` > 0.
    ///
    /// If there is one class only, b is its label.
    #[doc(hidden)]
    pub fn constant_slack(self, log_odds: f64) -> f64 {
        let of_power = |k: f64| 2.0 / (1.0 + (log_odds / (k - 1.0)).exp());
        match self {
            _ if log_odds.is_infinite() => 0.0,
            Self::Slack { k } => of_power(k),
            Self::Square => of_power(2.0),
            Self::Logistic => 1.0 - log_odds,
        }
    }

    /// ℓ(h).
    pub fn value(self, h: f64) -> f64 {
        match self {
            Self::HINGE => (1.0 - h).max(0.0),
            Self::SQUARED_HINGE => (1.0 - h).max(0.0).powi(2),
            Self::Slack { k } => (1.0 - h).max(0.0).powf(k),
            Self::Logistic => (-h).max(0.0) + (-h.abs()).exp().ln_1p(),
            Self::Square => (1.0 - h).powi(2),
        }
    }

    /// −ℓ′(h), the pull of a pattern on the student. At the kink of the hinge it is 0.
    pub fn pull(self, h: f64) -> f64 {
        match self {
            Self::Slack { k } if h < 1.0 => k * (1.0 - h).powf(k - 1.0),
            Self::Slack { .. } => 0.0,
            Self::Logistic => 1.0 / (1.0 + h.exp()),
            Self::Square => 2.0 * (1.0 - h),
        }
    }

    /// ℓ″(h), away from any kink.
    pub fn curvature(self, h: f64) -> f64 {
        match self {
            Self::Slack { k } if h < 1.0 => k * (k - 1.0) * (1.0 - h).powf(k - 2.0),
            Self::Slack { .. } => 0.0,
            Self::Logistic => 0.5 / (1.0 + h.cosh()),
            Self::Square => 2.0,
        }
    }
}

impl FromStr for Loss {
    type Err = Error;

    /// Reads `hinge`, `squared-hinge`, `logistic`, `square` or `slack:K`.
    fn from_str(text: &str) -> Result<Self> {
        let malformed =
            || Error::invalid("loss", format!("'{text}'"), "hinge, squared-hinge, logistic or square");
        match text.trim().to_lowercase().replace('_', "-").as_str() {
            "hinge" => Ok(Self::HINGE),
            "squared-hinge" => Ok(Self::SQUARED_HINGE),
            "logistic" => Ok(Self::Logistic),
            "square" => Ok(Self::Square),
            other => {
                Self::slack(other.strip_prefix("slack:").and_then(|k| k.parse().ok()).ok_or_else(malformed)?)
            }
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slack { k: 1.0 } => write!(out, "hinge"),
            Self::Slack { k: 2.0 } => write!(out, "squared-hinge"),
            Self::Slack { k } => write!(out, "slack:{}", compact(k)),
            Self::Logistic => write!(out, "logistic"),
            Self::Square => write!(out, "square"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derivatives_match_differences() {
        for loss in
            [Loss::HINGE, Loss::slack(1.5).unwrap(), Loss::slack(4.0).unwrap(), Loss::Logistic, Loss::Square]
        {
            assert_eq!(loss.to_string().parse::<Loss>().unwrap(), loss);
            for h in [-2.0, 0.3, 1.7] {
                let falls = |f: &dyn Fn(f64) -> f64| (f(h - 1e-6) - f(h + 1e-6)) / 2e-6;
                assert!((falls(&|h| loss.value(h)) - loss.pull(h)).abs() < 1e-7, "{loss} at {h}");
                assert!((falls(&|h| loss.pull(h)) - loss.curvature(h)).abs() < 1e-7, "{loss} at {h}");
            }
        }
    }
}
