use std::f64::consts::{PI, TAU};

use super::{Block, orders};
use crate::numeric::{binomial, compact};
use crate::{Error, Result};

const MAX_DEGREE: usize = Kernel::MAX_DEGREE;
/// At a finite N, a named kernel's orders past this one are never learnt.
const MAX_ORDER: usize = 40;

/// K as a function of ζ = x·y/N.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Shape {
    /// With c₁, c₂, ….
    Polynomial(Vec<f64>),
    /// With G.
    Rbf(f64),
    ArcCosine,
    Tangent,
}

impl Shape {
    pub(super) fn value(&self, overlap: f64) -> f64 {
        let (sine, angle) = ((1.0 - overlap * overlap).sqrt(), (-overlap).acos());
        match self {
            Self::Polynomial(coefficients) => {
                coefficients.iter().rev().fold(0.0, |sum, c| (sum + c) * overlap)
            }
            Self::Rbf(gamma) => (-2.0 * gamma * (1.0 - overlap)).exp(),
            Self::ArcCosine => (sine + overlap * angle) / PI,
            Self::Tangent => (sine + 2.0 * overlap * angle) / TAU,
        }
    }
}

/// A kernel K(ζ) of ζ = x·y/N on the hypercube, its random teacher, and the scale M = αNᴸ.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    shape: Shape,
    teacher: Vec<f64>,
    scale: usize,
    dimension: Option<usize>,
}

impl Kernel {
    /// The highest degree of a polynomial kernel or of a teacher, and the largest scale.
    pub const MAX_DEGREE: usize = 32;

    /// The polynomial Σ c_l ζˡ with coefficients c₁, c₂, …, a teacher of the same kind, and M = αN.
    pub fn new(coefficients: &[f64]) -> Result<Self> {
        let coefficients = polynomial("kernel", coefficients)?;
        Ok(Self { teacher: normalised(&coefficients), ..Self::named(Shape::Polynomial(coefficients)) })
    }

    /// exp(−2G(1 − ζ)), with a linear teacher.
    pub fn rbf(gamma: f64) -> Result<Self> {
        Ok(Self::named(Shape::Rbf(Error::within("rbf-gamma", gamma, 1e-6, 100.0)?)))
    }

    /// The arc-cosine kernel of a wide layer of rectifiers, with a linear teacher.
    pub fn arccos() -> Self {
        Self::named(Shape::ArcCosine)
    }

    /// The neural tangent kernel of that layer, with a linear teacher.
    pub fn ntk() -> Self {
        Self::named(Shape::Tangent)
    }

    fn named(shape: Shape) -> Self {
        Self { shape, teacher: vec![1.0], scale: 1, dimension: None }
    }

    /// Gives the teacher the coefficients t₁, t₂, …, scaled to add up to 1.
    pub fn with_teacher(self, coefficients: &[f64]) -> Result<Self> {
        let teacher = normalised(&polynomial("teacher", coefficients)?);
        Self { teacher, ..self }.fitting_its_dimension()
    }

    /// Sets L in M = αNᴸ.
    pub fn with_scale(self, scale: usize) -> Result<Self> {
        if !(1..=MAX_DEGREE).contains(&scale) {
            return Err(Error::invalid("scale", scale, format!("a whole number from 1 to {MAX_DEGREE}")));
        }
        Ok(Self { scale, ..self })
    }

    /// c₁, c₂, … up to the kernel's degree. A kernel with a [`name`](Self::name) is no polynomial, and has none.
    pub fn coefficients(&self) -> &[f64] {
        if let Shape::Polynomial(coefficients) = &self.shape { coefficients } else { &[] }
    }

    /// `rbf:G`, `arccos` or `ntk`, unless it is a polynomial.
    pub fn name(&self) -> Option<String> {
        match self.shape {
            Shape::Polynomial(_) => None,
            Shape::Rbf(gamma) => Some(format!("rbf:{}", compact(gamma))),
            Shape::ArcCosine => Some("arccos".into()),
            Shape::Tangent => Some("ntk".into()),
        }
    }

    /// G, if this is the RBF kernel.
    pub fn rbf_gamma(&self) -> Option<f64> {
        if let Shape::Rbf(gamma) = self.shape { Some(gamma) } else { None }
    }

    /// K at ζ = x·y/N.
    pub fn value(&self, overlap: f64) -> f64 {
        self.shape.value(overlap)
    }

    /// t₁, t₂, … up to the teacher's degree.
    pub fn teacher(&self) -> &[f64] {
        &self.teacher
    }

    /// L in M = αNᴸ.
    pub fn scale(&self) -> usize {
        self.scale
    }

    /// The N whose spectrum is used, or `None` for the limit N → ∞.
    pub fn dimension(&self) -> Option<usize> {
        self.dimension
    }

    fn top_order(&self) -> usize {
        self.coefficients().len().max(self.teacher.len())
    }

    pub(super) fn orders(&self) -> usize {
        self.top_order() + 1
    }

    pub(super) fn at_dimension(&self, dimension: usize) -> Result<Self> {
        Self { dimension: Some(dimension), ..self.clone() }.fitting_its_dimension()
    }

    fn fitting_its_dimension(self) -> Result<Self> {
        match self.dimension {
            Some(dimension) if dimension < self.top_order() || dimension > 1_000_000_000 => {
                let degree = self.top_order();
                Err(Error::invalid(
                    "N",
                    dimension,
                    format!("at least the polynomial's degree, {degree}, and at most 1e9"),
                ))
            }
            _ => Ok(self),
        }
    }

    /// One for each order. A named kernel has a last one for all the orders that are never learnt.
    pub(super) fn blocks(&self) -> Result<Vec<Block>> {
        let is_named = self.coefficients().is_empty();
        let top = match self.dimension {
            _ if !is_named => self.top_order(),
            Some(dimension) => dimension.min(MAX_ORDER),
            None => self.top_order().max(self.scale),
        };
        let (traces, rest) = orders::traces(&self.shape, self.dimension, top);
        let (shares, _) = orders::traces(&Shape::Polynomial(self.teacher.clone()), self.dimension, top);
        let block = |order: usize| match self.dimension {
            Some(dimension) => {
                let size = binomial(dimension, order) / (dimension as f64).powi(self.scale as i32);
                Block::new(size, traces[order], shares[order])
            }
            // One weight, which a teacher without a constant has no use for.
            None if order == 0 => Block::new(0.0, 0.0, 0.0),
            None => self.limiting_block(order, traces[order], shares[order]),
        };
        (0..=top).map(block).chain((rest > 0.0).then(|| Block::new(f64::INFINITY, rest, 0.0))).collect()
    }

    fn limiting_block(&self, order: usize, trace: f64, share: f64) -> Result<Block> {
        // (x·y)ᵖ holds the orders p, p − 2, p − 4 and so on.
        let has_leak = self.coefficients().iter().skip(order + 1).step_by(2).any(|&c| c > 0.0);
        if trace == 0.0 && share > 0.0 && has_leak {
            return Err(Error::Unsupported(format!(
                "the teacher uses order {order}, which the kernel lacks but higher orders leak into at any \
                 finite N, so the limit N -> inf would mislead; give a dimension N (-N on the command line)"
            )));
        }
        let size = match order.cmp(&self.scale) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => (1..=order).fold(1.0, |size, i| size / i as f64),
            std::cmp::Ordering::Greater => f64::INFINITY,
        };
        Block::new(size, trace, share)
    }
}

/// Checks the coefficients, and drops trailing zeros.
fn polynomial(name: &'static str, coefficients: &[f64]) -> Result<Vec<f64>> {
    for &c in coefficients {
        Error::require(
            name,
            c,
            c == 0.0 || (1e-30..=1e30).contains(&c),
            "coefficients that are 0, or from 1e-30 to 1e30",
        )?;
    }
    match coefficients.iter().rposition(|&c| c > 0.0) {
        None => Err(Error::invalid(name, "all zeros", "a coefficient above 0")),
        Some(last) if last >= MAX_DEGREE => Err(Error::invalid(
            name,
            format!("of degree {}", last + 1),
            format!("a degree up to {MAX_DEGREE}"),
        )),
        Some(last) => Ok(coefficients[..=last].to_vec()),
    }
}

fn normalised(coefficients: &[f64]) -> Vec<f64> {
    let total: f64 = coefficients.iter().sum();
    // Coefficients that already add up to 1 keep their bits, so a saved teacher reads back equal.
    let total = if (total - 1.0).abs() < 1e-14 { 1.0 } else { total };
    coefficients.iter().map(|c| c / total).collect()
}
