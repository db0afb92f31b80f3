//! The losses ℓ(h), where h is a pattern's field times its label, and the losses ℓ(r) of a regression's residual.
//!
//! Each is one file that implements `ScalarLoss`, and that trait is all that the solver and the theory know of it.
//! [`Loss`] is the public name of one of them. To add a loss, write its file and enter it in `losses!` below.

mod clipped;
mod convexity;
mod exponential;
mod formula;
mod hinge;
mod insensitive;
mod logistic;
mod power;
mod scalar;
mod square;
mod squared_hinge;

use std::{fmt, str::FromStr};

use clipped::Clipped;
pub use formula::FormulaLoss;
use insensitive::Insensitive;
pub use scalar::{Piece, Properties, Proximal, ScalarLoss, Tail, duals_at, root_within};

use crate::numeric::compact;
use crate::{Error, Formula, Result, Role};

/// Makes [`Loss`], its table of names and its dispatch from one list. The powers of the slack share a variant.
macro_rules! losses {
    ($($variant:ident($scalar:expr): $name:literal, $formula:literal;)*) => {
        /// The cost ℓ(h) of a pattern with aligned field h, or ℓ(r) of one with the residual r. `Square` is either.
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub enum Loss {
            /// (1 − h)₊ᵏ. Make one with [`Loss::slack`].
            #[non_exhaustive]
            Slack {
                /// The slack exponent, 1 or more.
                k: f64,
            },
            $(#[doc = concat!($formula, ".")] $variant,)*
            /// |r|.
            Absolute,
            /// r² up to |r| = A, and then 2A|r| − A². Make one with [`Loss::huber`].
            #[non_exhaustive]
            Huber {
                /// A.
                width: f64,
            },
            /// (|r| − E)₊ᵏ. Make one with [`Loss::insensitive`].
            #[non_exhaustive]
            Insensitive {
                /// E.
                tube: f64,
                /// The exponent, 1 or more.
                k: f64,
            },
            /// max(Pr, (P − 1)r). Make one with [`Loss::pinball`].
            #[non_exhaustive]
            Pinball {
                /// P.
                quantile: f64,
            },
            /// Any convex formula. Make one with [`Loss::formula`].
            Formula(FormulaLoss),
        }

        /// Every classifier's loss that has a name.
        pub const NAMED: &[Named] = &[
            Named { name: "hinge", formula: "(1 − h)₊", loss: Loss::HINGE },
            Named { name: "squared-hinge", formula: "(1 − h)₊²", loss: Loss::SQUARED_HINGE },
            $(Named { name: $name, formula: $formula, loss: Loss::$variant },)*
        ];

        impl Loss {
            /// Runs `pass` as it was compiled for this loss, so that its loop has no branch on the loss.
            #[doc(hidden)]
            #[inline(always)]
            pub fn dispatch<P: Pass>(self, pass: P) -> P::Output {
                match self {
                    Self::Slack { k: 1.0 } => pass.run(hinge::Hinge),
                    Self::Slack { k: 2.0 } => pass.run(squared_hinge::SquaredHinge),
                    Self::Slack { k } => pass.run(power::Power(k)),
                    $(Self::$variant => pass.run($scalar),)*
                    Self::Absolute => pass.run(Clipped::ABSOLUTE),
                    Self::Huber { width } => pass.run(Clipped::huber(width)),
                    Self::Pinball { quantile } => pass.run(Clipped::pinball(quantile)),
                    Self::Insensitive { tube, k: 1.0 } => pass.run(Insensitive { tube, side: hinge::Hinge }),
                    Self::Insensitive { tube, k: 2.0 } => {
                        pass.run(Insensitive { tube, side: squared_hinge::SquaredHinge })
                    }
                    Self::Insensitive { tube, k } => pass.run(Insensitive { tube, side: power::Power(k) }),
                    Self::Formula(formula) => pass.run(formula),
                }
            }
        }
    };
}

losses! {
    Logistic(logistic::Logistic): "logistic", "ln(1 + e⁻ʰ)";
    Square(square::Square): "square", "(1 − h)²";
    Exponential(exponential::Exponential): "exponential", "e⁻ʰ";
}

/// Every regression's loss that has a name, at its usual widths.
pub const REGRESSION: &[Named] = &[
    Named { name: "square", formula: "r²", loss: Loss::Square },
    Named { name: "absolute", formula: "|r|", loss: Loss::Absolute },
    Named {
        name: "huber", formula: "r² up to |r| = A, then 2A|r| − A²", loss: Loss::Huber { width: 1.0 }
    },
    Named {
        name: "insensitive", formula: "(|r| − E)₊ᵏ", loss: Loss::Insensitive { tube: 0.1, k: 1.0 }
    },
    Named { name: "pinball", formula: "max(Pr, (P − 1)r)", loss: Loss::Pinball { quantile: 0.5 } },
];

/// One entry of [`NAMED`].
#[derive(Debug, Clone, Copy)]
pub struct Named {
    pub name: &'static str,
    pub formula: &'static str,
    pub loss: Loss,
}

/// The names of [`NAMED`], in its order.
pub const NAMES: [&str; NAMED.len()] = {
    let (mut names, mut i) = ([""; NAMED.len()], 0);
    while i < names.len() {
        names[i] = NAMED[i].name;
        i += 1;
    }
    names
};

/// A loop over many patterns, for [`Loss::dispatch`]. It is a closure that is generic in the loss.
pub trait Pass {
    type Output;

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> Self::Output;
}

/// What an aligned field counts as an error. At exactly 0 the classifier guesses, and errs half the time.
#[inline]
pub fn error_of(field: f64) -> f64 {
    if field == 0.0 { 0.5 } else { 1.0 - f64::from(field > 0.0) }
}

/// What it adds to `log_loss` and to `brier`, where the classifier gives its label the chance sigmoid(field).
#[inline]
pub fn calibration_of(field: f64) -> [f64; 2] {
    [logistic::Logistic.value(field), logistic::Logistic.slope(field).powi(2)]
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

    /// Huber's loss, which turns from quadratic to linear at |r| = `width`.
    pub fn huber(width: f64) -> Result<Self> {
        Ok(Self::Huber { width: Error::within("huber", width, 1e-12, 1e12)? })
    }

    /// The loss of support vector regression, which ignores residuals up to `tube`.
    pub fn insensitive(tube: f64, k: f64) -> Result<Self> {
        Self::slack(k)?;
        Ok(Self::Insensitive { tube: Error::within("tube", tube, 0.0, 1e12)?, k })
    }

    /// The loss whose best constant is this quantile of the labels.
    pub fn pinball(quantile: f64) -> Result<Self> {
        Ok(Self::Pinball { quantile: Error::within("quantile", quantile, 1e-6, 1.0 - 1e-6)? })
    }

    /// A formula for a classifier's or a regression's loss. It must be finite, convex and bounded below.
    pub fn formula(formula: Formula) -> Result<Self> {
        FormulaLoss::new(formula).map(Self::Formula)
    }

    /// The formula, if it was given as one.
    pub fn as_formula(self) -> Option<Formula> {
        if let Self::Formula(loss) = self { Some(loss.formula()) } else { None }
    }

    /// Whether a regression can have it.
    pub fn fits_residuals(self) -> bool {
        self == Self::Square || !self.classifies()
    }

    /// Whether a classifier can have it.
    pub fn classifies(self) -> bool {
        match self {
            Self::Absolute | Self::Huber { .. } | Self::Insensitive { .. } | Self::Pinball { .. } => false,
            _ => self.as_formula().is_none_or(|formula| formula.role() == Role::Loss),
        }
    }

    /// Checks the numbers, which a caller can reach through a pattern.
    pub fn validated(self) -> Result<Self> {
        match self {
            Self::Slack { k } => Self::slack(k),
            Self::Huber { width } => Self::huber(width),
            Self::Insensitive { tube, k } => Self::insensitive(tube, k),
            Self::Pinball { quantile } => Self::pinball(quantile),
            _ => Ok(self),
        }
    }

    /// ℓ(r), for a regression's loss.
    pub fn at_residual(self, r: f64) -> f64 {
        self.ask(|loss| loss.at_slack(r))
    }

    /// The slack exponent k, if this is a power of the slack.
    pub fn exponent(self) -> Option<f64> {
        if let Self::Slack { k } = self { Some(k) } else { None }
    }

    /// ℓ(h).
    pub fn value(self, h: f64) -> f64 {
        self.ask(|loss| loss.value(h))
    }

    /// −ℓ′(h), which is a pattern's dual variable over C. At the kink of the hinge it is 0.
    pub fn pull(self, h: f64) -> f64 {
        0.0 - self.ask(|loss| loss.slope(h))
    }

    /// ℓ″(h), away from any kink.
    pub fn curvature(self, h: f64) -> f64 {
        self.ask(|loss| loss.curvature(h))
    }

    /// See [`ScalarLoss::properties`].
    #[doc(hidden)]
    #[inline]
    pub fn properties(self) -> Properties {
        self.ask(|loss| loss.properties())
    }

    /// See [`ScalarLoss::constant_slack`]. If there is one class only, b is its label.
    #[doc(hidden)]
    pub fn constant_slack(self, log_odds: f64) -> f64 {
        if log_odds.is_infinite() { 0.0 } else { self.ask(|loss| loss.constant_slack(log_odds)) }
    }

    /// Puts one question to the loss. A loop over patterns takes [`dispatch`](Self::dispatch) instead.
    #[doc(hidden)]
    #[inline(always)]
    pub fn ask<T>(self, question: impl FnOnce(&dyn ScalarLoss) -> T) -> T {
        struct Question<F>(F);
        impl<T, F: FnOnce(&dyn ScalarLoss) -> T> Pass for Question<F> {
            type Output = T;

            #[inline(always)]
            fn run<L: ScalarLoss>(self, loss: L) -> T {
                self.0(&loss)
            }
        }
        self.dispatch(Question(question))
    }
}

impl FromStr for Loss {
    type Err = Error;

    /// Reads a name, such as `hinge`, `squared-hinge`, `logistic` or `huber`; `slack:K`, `huber:A`, `insensitive:E`,
    /// `insensitive:E:K` or `pinball:P`; or a formula without parameters, in `h` or in `r`.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase().replace('_', "-");
        if let Some(named) = NAMED.iter().chain(REGRESSION).find(|named| named.name == name) {
            return Ok(named.loss);
        } else if name.contains(['(', '^', '*', '+', '/']) && !name.contains(':') {
            let in_residual = Formula::parameters_of(text, Role::RegressionLoss).is_ok();
            return Self::formula(Formula::parse(
                text,
                if in_residual { Role::RegressionLoss } else { Role::Loss },
                &[],
            )?);
        }
        let mut words = name.split(':');
        match (words.next(), words.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref()) {
            (Some("slack"), Ok(&[k])) => Self::slack(k),
            (Some("huber"), Ok(&[width])) => Self::huber(width),
            (Some("insensitive"), Ok(&[tube])) => Self::insensitive(tube, 1.0),
            (Some("insensitive"), Ok(&[tube, k])) => Self::insensitive(tube, k),
            (Some("pinball"), Ok(&[quantile])) => Self::pinball(quantile),
            _ => {
                let names: Vec<_> = NAMED.iter().chain(&REGRESSION[1..]).map(|named| named.name).collect();
                Err(Error::invalid(
                    "loss",
                    format!("'{text}'"),
                    format!("{}, or a formula", names.join(", ")),
                ))
            }
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(named) = NAMED.iter().chain(REGRESSION).find(|named| named.loss == *self) {
            return out.write_str(named.name);
        }
        match *self {
            Self::Huber { width } => write!(out, "huber:{}", compact(width)),
            Self::Insensitive { tube, k } => write!(out, "insensitive:{}:{}", compact(tube), compact(k)),
            Self::Pinball { quantile } => write!(out, "pinball:{}", compact(quantile)),
            Self::Formula(loss) => loss.formula().fmt(out),
            _ => write!(out, "slack:{}", compact(self.exponent().unwrap_or(f64::NAN))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks each loss of the table, and two powers, so that a new loss is tested by its entry.
    fn for_each_loss(check: impl Fn(Loss, &dyn ScalarLoss)) {
        let powers = [1.3, 4.0].map(|k| Loss::slack(k).unwrap());
        for loss in NAMED.iter().map(|named| named.loss).chain(powers) {
            loss.ask(|scalar| check(loss, scalar));
        }
    }

    fn least(f: impl Fn(f64) -> f64) -> f64 {
        (-40_000..=40_000).map(|i| f(1e-3 * f64::from(i))).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn derivatives_match_differences() {
        for_each_loss(|loss, scalar| {
            assert_eq!(loss.to_string().parse::<Loss>().unwrap(), loss);
            for h in [-2.0, 0.3, 1.7] {
                let falls = |f: &dyn Fn(f64) -> f64| (f(h - 1e-6) - f(h + 1e-6)) / 2e-6;
                let (dual, curvature) = scalar.derivatives(1.0 - h);
                assert!((falls(&|h| loss.value(h)) - loss.pull(h)).abs() < 1e-7, "{loss} at {h}");
                assert!((falls(&|h| loss.pull(h)) - loss.curvature(h)).abs() < 1e-7, "{loss} at {h}");
                assert!((dual - loss.pull(h)).hypot(curvature - loss.curvature(h)) < 1e-12, "{loss} at {h}");
            }
        });
    }

    #[test]
    fn a_patterns_gap_is_primal_less_dual_and_keeps_its_digits() {
        for_each_loss(|loss, scalar| {
            let gap = |a: f64, u: f64| scalar.cost_and_gap(3.0, a, u).1;
            for (a, u) in [(0.4, 0.7), (2.5, -0.3), (1.0, 2.0), (0.0, 0.5)] {
                let at = |h: f64| 3.0 * loss.value(h) + a * h;
                assert!((3.0 * scalar.dual_term(a / 3.0) - least(at)).abs() < 1e-4, "{loss} at {a}");
                assert!((gap(a, u) - (at(1.0 - u) - least(at))).abs() < 1e-4, "{loss} at {a}, {u}");
            }
            let (dual, curvature) = scalar.derivatives(0.7);
            let expected = 1.5 * curvature * 1e-20;
            assert!((gap(3.0 * dual, 0.7 + 1e-10) - expected).abs() <= 1e-4 * expected, "{loss}");
        });
    }

    #[test]
    fn a_proximal_step_and_the_best_constant_are_minima() {
        for_each_loss(|loss, scalar| {
            for (c, deficit) in [(0.5, 0.1), (3.0, 9.0), (1e6, 30.0), (0.2, -2.0)] {
                let Proximal { slack, dual, rate } = scalar.proximal(c, 2.0, deficit);
                let at = |u: f64| c * loss.value(1.0 - u) + (u - deficit).powi(2);
                assert!(at(slack) <= least(at) + 1e-9, "{loss} at {c}, {deficit}");
                assert!((dual - 2.0 * (deficit - slack)).abs() < 1e-10, "{loss} at {c}, {deficit}");
                let change = (scalar.proximal(c, 2.0, deficit + 1e-6).dual - dual) / 2e-6;
                assert!((change - rate).abs() < 1e-5, "{loss} at {c}, {deficit}");
            }
            let at = |b: f64| 3.0 * loss.value(b) + loss.value(-b);
            assert!(at(1.0 - loss.constant_slack(3f64.ln())) <= least(at) + 1e-12, "{loss}");
        });
    }
}
