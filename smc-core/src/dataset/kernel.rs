//! The RBF kernel exp(−γ|x − x′|²).

use crate::linalg::sum_over;

/// So many inputs stay in the cache while the centres pass by.
const BLOCK: usize = 32;

/// From the differences, since |x|² − 2x·x′ + |x′|² would lose its digits to an offset.
#[inline]
pub fn rbf(gamma: f64, x: &[f64], y: &[f64]) -> f64 {
    (-gamma * sum_over([x, y], |[x, y]| [(x - y) * (x - y)])[0]).exp()
}

/// Functions Σⱼ cⱼ·exp(−γ|x − xⱼ|²) that share their centres xⱼ.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct RbfExpansion<'a> {
    pub gamma: f64,
    /// One after another, each of `features` numbers.
    pub centres: &'a [f64],
    pub features: usize,
    /// For each centre, its coefficient in each of the `functions`.
    pub coefficients: &'a [f64],
    pub functions: usize,
}

impl RbfExpansion<'_> {
    /// For each of `inputs`, the value of each function. At a large C the terms cancel, so the sums are compensated.
    pub fn at(&self, inputs: &[f64]) -> Vec<f64> {
        let Self { gamma, features, functions, .. } = *self;
        let mut sums = vec![(0.0, 0.0); inputs.len() / features * functions];
        for (inputs, sums) in inputs.chunks(BLOCK * features).zip(sums.chunks_mut(BLOCK * functions)) {
            let terms = self.centres.chunks(features).zip(self.coefficients.chunks(functions));
            for (centre, coefficients) in terms.filter(|(_, own)| own.iter().any(|&c| c != 0.0)) {
                for (input, sums) in inputs.chunks(features).zip(sums.chunks_mut(functions)) {
                    let kernel = rbf(gamma, input, centre);
                    for ((sum, error), coefficient) in sums.iter_mut().zip(coefficients) {
                        // Knuth's TwoSum.
                        let term = coefficient * kernel;
                        let total = *sum + term;
                        let added = total - *sum;
                        *error += (*sum - (total - added)) + (term - added);
                        *sum = total;
                    }
                }
            }
        }
        sums.into_iter().map(|(sum, error)| sum + error).collect()
    }
}
