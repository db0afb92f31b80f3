use super::Block;
use crate::numeric::binomial;
use crate::{Error, Result};

const MAX_DEGREE: usize = Kernel::MAX_DEGREE;

/// The kernel K = Σ c_l (x·y/N)ˡ on the hypercube, its random teacher, and the scale M = αNᴸ.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    coefficients: Vec<f64>,
    teacher: Vec<f64>,
    scale: usize,
    dimension: Option<usize>,
}

impl Kernel {
    /// The highest degree of a kernel or its teacher, and the largest scale.
    pub const MAX_DEGREE: usize = 32;

    /// The kernel with coefficients c₁, c₂, …, a teacher of the same kind, and M = αN.
    pub fn new(coefficients: &[f64]) -> Result<Self> {
        let coefficients = polynomial("kernel", coefficients)?;
        Ok(Self { teacher: normalised(&coefficients), coefficients, scale: 1, dimension: None })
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

    /// c₁, c₂, … up to the kernel's degree.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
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

    pub(super) fn top_order(&self) -> usize {
        self.coefficients.len().max(self.teacher.len())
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

    pub(super) fn blocks(&self) -> Result<Vec<Block>> {
        let orders = 0..=self.top_order();
        let Some(dimension) = self.dimension else {
            return orders.map(|order| self.limiting_block(order)).collect();
        };
        let traces = weight_by_order(&self.coefficients, dimension, self.top_order());
        let shares = weight_by_order(&self.teacher, dimension, self.top_order());
        let unit = (dimension as f64).powi(self.scale as i32);
        orders
            .map(|order| Block::new(binomial(dimension, order) / unit, traces[order], shares[order]))
            .collect()
    }

    fn limiting_block(&self, order: usize) -> Result<Block> {
        let at = |list: &[f64]| order.checked_sub(1).and_then(|i| list.get(i)).copied().unwrap_or(0.0);
        let (trace, share) = (at(&self.coefficients), at(&self.teacher));
        // (x·y)ᵖ holds the orders p, p − 2, p − 4 and so on.
        let has_leak = self.coefficients.iter().skip(order + 1).step_by(2).any(|&c| c > 0.0);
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

/// The trace of Σ c_p (x·y/N)ᵖ on the monomials of each order.
///
/// (x·y/N)ᵖ puts on order l the probability that p random indices leave exactly l drawn an odd
/// number of times. This equals the Krawtchouk sum, but has no cancelling terms.
fn weight_by_order(coefficients: &[f64], dimension: usize, top_order: usize) -> Vec<f64> {
    let mut weights = vec![0.0; top_order + 1];
    let mut odd_count = vec![1.0];
    for c in coefficients {
        let mut next = vec![0.0; odd_count.len() + 1];
        for (order, probability) in odd_count.iter().enumerate() {
            next[order + 1] += probability * (dimension - order) as f64 / dimension as f64;
            next[order.saturating_sub(1)] += probability * order as f64 / dimension as f64;
        }
        odd_count = next;
        weights.iter_mut().zip(&odd_count).for_each(|(weight, probability)| *weight += c * probability);
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finite_spectrum_equals_the_krawtchouk_sum() {
        let (n, coefficients) = (9, [0.4, 0.1, 0.3, 0.2]);
        let kernel = |z: f64| coefficients.iter().rev().fold(0.0, |sum, c| (sum + c) * z);
        let krawtchouk = |l: usize, j: usize| -> f64 {
            (0..=l).map(|i| (-1f64).powi(i as i32) * binomial(j, i) * binomial(n - j, l - i)).sum()
        };
        for (l, weight) in weight_by_order(&coefficients, n, 4).into_iter().enumerate() {
            let term = |j| binomial(n, j) * krawtchouk(l, j) * kernel(1.0 - 2.0 * j as f64 / n as f64);
            assert!((weight - (0..=n).map(term).sum::<f64>() / 512.0).abs() < 1e-14, "order {l}");
        }
    }
}
