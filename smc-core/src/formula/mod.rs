//! A function of one variable that a user has written: a loss, a teacher, a regression's target or an activation.
//!
//! ```text
//! parse.rs         text → a tree. The tree can do nothing but compute a number
//! expression.rs    the tree, in forms that don't overflow, and its first two derivatives
//! elementary.rs    the functions that it may call
//! knots.rs         where it is not smooth, and a smooth tree for each piece in between
//! ```

mod elementary;
mod expression;
mod knots;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::{Mutex, PoisonError};

use expression::Expression;

use crate::numeric::compact;
use crate::{Error, Result};

/// What a formula stands for, which fixes its variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A classifier's loss, in the aligned field `h`.
    Loss,
    /// A regression's loss, in the residual `r`.
    RegressionLoss,
    /// A teacher's chance of the label +1, in its field `s`.
    Probability,
    /// A regression's target, in `s`.
    Target,
    /// The nonlinearity of random features, in `s`.
    Activation,
}

impl Role {
    /// The name of the variable.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Loss => "h",
            Self::RegressionLoss => "r",
            Self::Probability | Self::Target | Self::Activation => "s",
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Loss | Self::RegressionLoss => "loss",
            Self::Probability => "probability",
            Self::Target => "target",
            Self::Activation => "activation",
        }
    }

    /// How far from 0 a formula is examined.
    fn reach(self) -> f64 {
        match self {
            Self::Loss => 1e4,
            // Residuals come in any unit.
            Self::RegressionLoss => 1e12,
            Self::Probability | Self::Target | Self::Activation => crate::numeric::normal::REACH,
        }
    }
}

/// A function that is written in Rust, to stand where a formula can.
///
/// ```
/// use smc_core::{Formula, Function, Loss, Role};
///
/// struct Hyperbola;
///
/// impl Function for Hyperbola {
///     fn name(&self) -> String {
///         "hyperbola".into()
///     }
///
///     fn derivatives(&self, h: f64) -> [f64; 3] {
///         let root = h.hypot(1.0);
///         [root - h, h / root - 1.0, root.powi(-3)]
///     }
/// }
///
/// let loss = Loss::formula(Formula::from_function(Hyperbola, Role::Loss)?)?;
/// assert_eq!(loss.value(0.0), 1.0);
/// # Ok::<(), smc_core::Error>(())
/// ```
pub trait Function: Send + Sync + RefUnwindSafe + 'static {
    /// What tables and legends call it.
    fn name(&self) -> String;

    /// Its value, its slope and its curvature. Only a loss needs the last two.
    fn derivatives(&self, x: f64) -> [f64; 3];

    /// The points at which it is not smooth.
    fn knots(&self) -> Vec<f64> {
        Vec::new()
    }
}

/// A function of one variable, with its parameters set.
///
/// It is `Copy`, as the losses and channels that hold it are. So each distinct formula is kept until the program ends.
///
/// ```
/// use smc_core::{Formula, Role};
///
/// let formula = Formula::parse("max(0, 1 - h, 1 - a*h)", Role::Loss, &[("a", 3.0)])?;
/// assert_eq!((formula.value(-1.0), formula.knots()), (4.0, &[0.0, 1.0][..]));
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Formula(&'static Definition);

struct Definition {
    text: String,
    role: Role,
    parameters: Vec<(String, f64)>,
    knots: Vec<f64>,
    body: Body,
}

enum Body {
    /// One more than the knots.
    Pieces(Vec<Expression>),
    Function(Box<dyn Function>),
}

impl Formula {
    /// The most characters of a formula.
    pub const MAX_LENGTH: usize = 1000;
    /// How deeply its parentheses, signs and powers may nest.
    pub const MAX_DEPTH: usize = 64;
    /// The most points at which it may fail to be smooth.
    pub const MAX_KNOTS: usize = 256;

    /// Reads a formula. Each name in it that is no function, variable or `pi` must be among the `parameters`.
    pub fn parse(text: &str, role: Role, parameters: &[(&str, f64)]) -> Result<Self> {
        static KNOWN: Interned<(String, Role, Vec<u64>), Definition> = Interned::new();
        let text = text.trim();
        let value_of = |name: &str| parameters.iter().find(|given| given.0 == name).map(|given| given.1);
        let (expression, used) = parse::parse(text, role, &value_of)?;
        if let Some((name, value)) = used.iter().find(|(_, value)| !value.is_finite()) {
            return Err(refusal(role, text, format!("a finite {name}, not {value}")));
        }
        let key = (text.to_owned(), role, used.iter().map(|(_, value)| value.to_bits()).collect());
        let define = || {
            let (knots, pieces) =
                knots::smooth_pieces(expression, role.reach()).ok_or_else(|| too_many_knots(role, text))?;
            Ok(Definition { text: text.into(), role, parameters: used, knots, body: Body::Pieces(pieces) })
        };
        KNOWN.get_or_try(key, define).map(Self)
    }

    /// The names of a formula's parameters, in the order in which they occur. Fails if it does not parse.
    pub fn parameters_of(text: &str, role: Role) -> Result<Vec<String>> {
        let (_, used) = parse::parse(text.trim(), role, &|_| Some(1.0))?;
        Ok(used.into_iter().map(|(name, _)| name).collect())
    }

    /// Whether a parameter can have this name: a word that is no function, variable or constant.
    pub fn is_parameter_name(name: &str) -> bool {
        Self::parameters_of(name, Role::Loss).is_ok_and(|names| names == [name])
    }

    /// Takes a function that is written in Rust.
    pub fn from_function(function: impl Function, role: Role) -> Result<Self> {
        let (text, mut knots) = (function.name(), function.knots());
        knots.retain(|knot| knot.is_finite());
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        if knots.len() > Self::MAX_KNOTS {
            return Err(too_many_knots(role, &text));
        }
        let body = Body::Function(Box::new(function));
        Ok(Self(Box::leak(Box::new(Definition { text, role, parameters: Vec::new(), knots, body }))))
    }

    /// The formula as it was written.
    pub fn text(self) -> &'static str {
        &self.0.text
    }

    /// What it stands for.
    pub fn role(self) -> Role {
        self.0.role
    }

    /// The parameters that occur in it, with their values.
    pub fn parameters(self) -> &'static [(String, f64)] {
        &self.0.parameters
    }

    /// The points at which it is not smooth, ascending.
    pub fn knots(self) -> &'static [f64] {
        &self.0.knots
    }

    /// Its value. At a jump, that from above.
    pub fn value(self, x: f64) -> f64 {
        self.derivatives(x)[0]
    }

    /// Its value, its slope and its curvature. At a knot, those from above.
    pub fn derivatives(self, x: f64) -> [f64; 3] {
        self.on_piece(self.knots().partition_point(|&knot| knot <= x), x, 0.0)
    }

    /// The same for one smooth piece, up to its ends, at origin + offset. An offset from a knot keeps all of its digits.
    #[inline]
    pub(crate) fn on_piece(self, piece: usize, origin: f64, offset: f64) -> [f64; 3] {
        match &self.0.body {
            Body::Pieces(pieces) => pieces[piece].derivatives(origin, offset),
            Body::Function(function) => {
                let (from, to) = self.ends_of(piece);
                function.derivatives((origin + offset).max(from.next_up()).min(to.next_down()))
            }
        }
    }

    pub(crate) fn ends_of(self, piece: usize) -> (f64, f64) {
        let from = piece.checked_sub(1).map_or(f64::NEG_INFINITY, |before| self.knots()[before]);
        (from, self.knots().get(piece).copied().unwrap_or(f64::INFINITY))
    }

    /// Whether a piece is known to be a polynomial of at most this degree.
    pub(crate) fn is_polynomial(self, piece: usize, degree: f64) -> bool {
        matches!(&self.0.body, Body::Pieces(pieces) if pieces[piece].degree() <= degree)
    }

    /// Whether it is constant between its knots.
    #[doc(hidden)]
    pub fn is_piecewise_constant(self) -> bool {
        (0..=self.knots().len()).all(|piece| self.is_polynomial(piece, 0.0))
    }

    /// Points throughout a piece, with its ends, at which to examine it.
    pub(crate) fn scan(self, piece: usize) -> Vec<f64> {
        let (from, to) = self.ends_of(piece);
        knots::scan(from, to, self.role().reach())
    }

    /// Each point of the scan with its value, the nearest to 0 first, so that an error names a plain one.
    pub(crate) fn samples(self) -> Vec<(f64, f64)> {
        let of_piece =
            |piece| self.scan(piece).into_iter().map(move |x| (x, self.on_piece(piece, x, 0.0)[0]));
        let mut samples: Vec<_> = (0..=self.knots().len()).flat_map(of_piece).collect();
        samples.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        samples
    }

    /// Fails unless it was made for this role.
    pub(crate) fn require(self, role: Role) -> Result<()> {
        let expected = || format!("a formula that was made for Role::{role:?}");
        if self.role() == role { Ok(()) } else { Err(refusal(role, self.text(), expected())) }
    }

    /// The error that something else was `expected` of it, as is seen at `x`.
    pub(crate) fn fault(self, expected: &str, seen: &str, x: f64) -> Error {
        let given = self.parameters().iter().map(|(name, value)| format!(", {name} = {}", compact(*value)));
        let place = format!("{} = {}{}", self.role().variable(), short(x), given.collect::<String>());
        refusal(self.role(), self.text(), format!("{expected}, but {seen} at {place}"))
    }

    /// The same for any copy of it, and for no other formula.
    pub(crate) fn identity(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Formula {}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.text())
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Formula").field(&self.text()).field(&self.parameters()).finish()
    }
}

/// A number to four digits, for a message.
pub(crate) fn short(value: f64) -> String {
    if value.is_nan() {
        "undefined".into()
    } else {
        compact(format!("{value:.3e}").parse().unwrap_or(value) + 0.0)
    }
}

fn refusal(role: Role, text: &str, expected: String) -> Error {
    /// A message quotes no more of a formula than this.
    const QUOTED: usize = 120;
    let shown: String = text.chars().take(QUOTED).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let rest = if text.chars().count() > QUOTED { "..." } else { "" };
    Error::invalid(role.flag(), format!("'{shown}{rest}'"), expected)
}

fn too_many_knots(role: Role, text: &str) -> Error {
    refusal(role, text, format!("at most {} kinks and jumps", Formula::MAX_KNOTS))
}

/// Values that are made once for each key, and kept until the program ends.
pub(crate) struct Interned<K, V: 'static>(Mutex<BTreeMap<K, &'static V>>);

impl<K: Ord, V> Interned<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get_or_try(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<&'static V> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known().get(&key) {
            return Ok(value);
        }
        let value = make()?;
        Ok(known().entry(key).or_insert_with(|| Box::leak(Box::new(value))))
    }
}
