use smc_core::{Error, Result};

use smc_core::linalg::dot;

/// The minimiser of ½|w|² + C Σ ℓ(τ(w·x + b)), with its certificate.
///
/// Where the weights vanish (Hebb's rule at C = 0) or diverge (the logistic loss at C = ∞ on a
/// separable set), these are their direction.
///
/// A regression's loss takes y − w·x − b instead, and its [`fields`](Self::fields) are its predictions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Classifier {
    /// w.
    pub weights: Vec<f64>,
    /// b, or 0 without a bias.
    pub bias: f64,
    /// The dual variable of each pattern. The support vectors are those where it is not zero.
    pub duals: Vec<f64>,
    /// The C given or chosen. `None` for the hard margin.
    pub c: Option<f64>,
    /// The relative duality gap, at most the [`Precision`](crate::Precision)'s tolerance.
    pub gap: f64,
}

impl Classifier {
    /// w·x + b for each pattern of `inputs`, which holds one after another.
    pub fn fields(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        let features = self.weights.len().max(1);
        if !inputs.len().is_multiple_of(features) {
            let given = format!("{} numbers", inputs.len());
            return Err(Error::invalid("inputs", given, format!("{features} for each pattern")));
        }
        let field = |(i, pattern): (usize, &[f64])| match dot(&self.weights, pattern) + self.bias {
            field if field.is_finite() => Ok(field),
            _ => Err(Error::invalid("inputs", format!("as in row {i}"), "finite numbers")),
        };
        inputs.chunks_exact(features).enumerate().map(field).collect()
    }

    /// The label of each pattern of `inputs`: +1 where its field is above 0, and otherwise −1.
    pub fn predict(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        Ok(self.fields(inputs)?.into_iter().map(|field| if field > 0.0 { 1.0 } else { -1.0 }).collect())
    }
}
