//! The losses ℓ(h), where h is a pattern's field times its label.
//!
//! Each is one file that implements `ScalarLoss`, and that trait is all that the solver and the theory know of it.
//! [`Loss`] is the public name of one of them. To add a loss, write its file and enter it in `losses!` below.

mod exponential;
mod hinge;
mod logistic;
mod power;
mod scalar;
mod square;
mod squared_hinge;

use std::{fmt, str::FromStr};

pub use scalar::{Properties, Proximal, ScalarLoss, Tail};

use crate::numeric::compact;
use crate::{Error, Result};

/// Makes [`Loss`], its table of names and its dispatch from one list. The powers of the slack share a variant.
macro_rules! losses {
    ($($variant:ident($scalar:expr): $name:literal, $formula:literal;)*) => {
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
            $(#[doc = concat!($formula, ".")] $variant,)*
        }

        /// Every loss that has a name.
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

    /// Reads a name, such as `hinge`, `squared-hinge`, `logistic` or `square`, or `slack:K`.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase().replace('_', "-");
        if let Some(named) = NAMED.iter().find(|named| named.name == name) {
            return Ok(named.loss);
        }
        let [others @ .., last] = NAMES;
        let unknown =
            || Error::invalid("loss", format!("'{text}'"), format!("{} or {last}", others.join(", ")));
        Self::slack(name.strip_prefix("slack:").and_then(|k| k.parse().ok()).ok_or_else(unknown)?)
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMED.iter().find(|named| named.loss == *self) {
            Some(named) => write!(out, "{}", named.name),
            None => write!(out, "slack:{}", compact(self.exponent().unwrap_or(f64::NAN))),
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
