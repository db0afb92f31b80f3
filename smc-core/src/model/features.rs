//! Random features. In theory a − κ₀ acts as κ₁·F·x plus a noise of variance κ*², which makes them blocks.

use std::f64::consts::{FRAC_2_PI, PI, TAU};
use std::{fmt, str::FromStr};

use super::{Block, NormalMoments};
use crate::{Error, Formula, Result, Role};

/// The nodes of the Gauss–Radau rule for Marchenko and Pastur's law: the usual number, and the most.
const NODES: (f64, f64) = (64.0, 4000.0);
/// The rule's error falls as exp(−2·nodes·d), for the distance d of the gains' pole. This many times 1/d leave 1e-12.
const NODES_PER_DISTANCE: f64 = 14.0;
/// A hidden share below this is the rounding of a sum.
const ROUNDING: f64 = 1e-12;

/// The nonlinearity of a random feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Activation {
    /// max(u, 0).
    #[default]
    Relu,
    /// erf(u).
    Erf,
    /// tanh(u).
    Tanh,
    /// The sign of u.
    Sign,
    /// The formula of some [`RandomFeatures`], which alone know it. Here its numbers are NaN.
    Formula,
}

impl Activation {
    /// a(u), less its mean for a standard normal u.
    #[inline]
    pub fn centred(self, u: f64) -> f64 {
        match self {
            Self::Relu => u.max(0.0) - TAU.sqrt().recip(),
            Self::Erf => libm::erf(u),
            Self::Tanh => 1.0 - 2.0 / (1.0 + (2.0 * u).exp()),
            Self::Sign => u.signum(),
            Self::Formula => f64::NAN,
        }
    }

    /// κ₁² and κ*²: the variance of its linear part, and that of the rest.
    pub fn variances(self) -> (f64, f64) {
        let (linear, whole) = match self {
            Self::Relu => (0.25, 0.5 - TAU.recip()),
            Self::Erf => (4.0 / (3.0 * PI), FRAC_2_PI * (2f64 / 3.0).asin()),
            Self::Tanh => {
                // The trapezoidal rule, which converges exponentially here.
                let mean = |of: &dyn Fn(f64) -> f64| -> f64 {
                    let nodes = (-45..=45).map(|i| 0.2 * f64::from(i));
                    nodes.map(|u| 0.2 * crate::numeric::normal::density(u) * of(u)).sum()
                };
                (mean(&|u| u * u.tanh()).powi(2), mean(&|u| u.tanh().powi(2)))
            }
            Self::Sign => (FRAC_2_PI, 1.0),
            Self::Formula => (f64::NAN, f64::NAN),
        };
        (linear, whole - linear)
    }
}

impl FromStr for Activation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut all = [Self::Relu, Self::Erf, Self::Tanh, Self::Sign].into_iter();
        all.find(|named| named.to_string().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            Error::invalid("activation", format!("'{text}'"), "relu, erf, tanh, sign, or a formula in s")
        })
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Relu => "relu",
            Self::Erf => "erf",
            Self::Tanh => "tanh",
            Self::Sign => "sign",
            Self::Formula => "formula",
        })
    }
}

/// The student sees P = ψN features (a(Fᵢ·x) − κ₀)/√P of Gaussian inputs, with random directions |Fᵢ|² = N.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RandomFeatures {
    ratio: f64,
    activation: Activation,
    formula: Option<(Formula, NormalMoments)>,
}

impl RandomFeatures {
    /// The least and the greatest finite ψ.
    pub const RATIOS: [f64; 2] = [1e-6, 1e6];

    /// `ratio` is ψ. In theory it may be infinite.
    pub fn new(ratio: f64, activation: Activation) -> Result<Self> {
        let is_valid = ratio == f64::INFINITY || (Self::RATIOS[0]..=Self::RATIOS[1]).contains(&ratio);
        Error::require("features", ratio, is_valid, "inf, or a number from 1e-6 to 1e6")?;
        if activation == Activation::Formula {
            return Err(Error::invalid(
                "activation",
                activation,
                "a named one; `with_formula` takes a formula",
            ));
        }
        Ok(Self { ratio, activation, formula: None })
    }

    /// With a formula for the activation. It must vary, and have a variance for a normal argument.
    pub fn with_formula(self, formula: Formula) -> Result<Self> {
        formula.require(Role::Activation)?;
        Ok(Self {
            activation: Activation::Formula,
            formula: Some((formula, NormalMoments::of(formula)?)),
            ..self
        })
    }

    /// The activation's formula, if it was given as one.
    pub fn formula(&self) -> Option<Formula> {
        self.formula.map(|(formula, _)| formula)
    }

    /// As [`Activation::centred`], for a formula too.
    #[inline]
    pub fn centred(&self, u: f64) -> f64 {
        self.formula
            .as_ref()
            .map_or_else(|| self.activation.centred(u), |(formula, moments)| formula.value(u) - moments.mean)
    }

    /// As [`Activation::variances`], for a formula too.
    pub fn variances(&self) -> (f64, f64) {
        self.formula
            .map_or_else(|| self.activation.variances(), |(_, moments)| (moments.slope.powi(2), moments.rest))
    }

    /// ψ = P/N.
    pub fn ratio(&self) -> f64 {
        self.ratio
    }

    /// a.
    pub fn activation(&self) -> Activation {
        self.activation
    }

    /// With a whole number of features.
    pub(super) fn at_dimension(self, dimension: usize) -> Result<Self> {
        let count = (self.ratio * dimension as f64).round();
        Error::require("features", self.ratio, count.is_finite(), "a finite number at a finite N")?;
        let allowed = format!("enough for one feature at N = {dimension}");
        Error::require("features", self.ratio, count >= 1.0, &allowed)?;
        Ok(Self { ratio: count / dimension as f64, ..self })
    }

    pub(super) fn blocks(self) -> Result<Vec<Block>> {
        let (ratio, (linear, rest)) = (self.ratio, self.variances());
        if ratio.is_infinite() {
            return Ok(vec![Block::new(1.0, linear, 1.0)?, Block::new(ratio, rest, 0.0)?]);
        }
        let distance =
            ((rest / (ratio * linear) + (1.0 - ratio.sqrt().recip()).powi(2)) * ratio.sqrt()).sqrt();
        let nodes = (NODES_PER_DISTANCE / distance).ceil().max(NODES.0);
        if nodes > NODES.1 {
            let reason = "with as many features as inputs, an activation this close to a straight line has a spectrum that \
                          the theory cannot resolve; move the number of features away from 1";
            return Err(Error::Unsupported(reason.into()));
        }
        let block = |j: u32| {
            let angle = f64::from(j) * PI / (nodes + 1.0);
            let eigenvalue =
                (1.0 - ratio.sqrt().recip()).powi(2) + 4.0 * (0.5 * angle).sin().powi(2) / ratio.sqrt();
            let size = 2.0 * angle.sin().powi(2) / ((nodes + 1.0) * eigenvalue);
            let variance = linear * eigenvalue + rest / ratio;
            Block::new(size, size * variance, size * linear * eigenvalue / variance)
        };
        let mut blocks = (1..=nodes as u32).map(block).collect::<Result<Vec<_>>>()?;
        let left = |whole: f64, of: fn(&Block) -> f64| (whole - blocks.iter().map(of).sum::<f64>()).max(0.0);
        // The features beyond N are noise alone, and part of the teacher is beyond any student.
        let (spare, hidden) = (
            left(ratio, Block::size),
            Some(left(1.0, Block::share)).filter(|&hidden| hidden > ROUNDING).unwrap_or(0.0),
        );
        blocks.extend([Block::new(spare, spare * rest / ratio, 0.0)?, Block::new(0.0, 0.0, hidden)?]);
        Ok(blocks)
    }
}
