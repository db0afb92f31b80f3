//! Features that depend on the training set: those that it standardises, and those of its kernel.

use smc_core::linalg::add_scaled;
use smc_core::{Cancellation, Dataset, Result, Scaling, rbf};

/// The kernel's features of a training set are L, with LLᵀ its Gram matrix. Those of any other row x are P⁻¹k(x), where
/// k are its kernel values with the pivots, and P the pivots' own rows of L.
struct Kernel {
    gamma: f64,
    /// The pivots' inputs, and their features.
    centres: Dataset,
    triangle: Dataset,
}

/// From a row of the data set to the numbers that a student's coefficients multiply.
pub struct FeatureMap {
    scaling: Option<Scaling>,
    kernel: Option<Kernel>,
}

impl FeatureMap {
    /// N stays that of the whole data set, so that C means the same in every trial.
    pub fn scaling(subset: &Dataset) -> Scaling {
        Scaling::of(subset, Some(subset.shape().1))
    }

    /// The map, and the training set in its features.
    pub fn new(
        subset: Dataset,
        is_scaled: bool,
        gamma: Option<f64>,
        cancellation: &Cancellation,
    ) -> Result<(Self, Dataset)> {
        let scaling = is_scaled.then(|| Self::scaling(&subset));
        let inputs = scaling.iter().fold(subset, |subset, scaling| scaling.apply(subset));
        let Some(gamma) = gamma else { return Ok((Self { scaling, kernel: None }, inputs)) };
        let (features, pivots) = inputs.rbf_factor(gamma, cancellation)?;
        let kernel = Kernel { gamma, centres: inputs.subset(&pivots), triangle: features.subset(&pivots) };
        Ok((Self { scaling, kernel: Some(kernel) }, features))
    }

    /// The coefficients of a student with these weights: for a kernel, P⁻ᵀw.
    pub fn coefficients(&self, mut weights: Vec<f64>) -> Vec<f64> {
        if let Some(Kernel { triangle, .. }) = &self.kernel {
            for j in (0..weights.len()).rev() {
                weights[j] /= triangle.pattern(j)[j];
                let (before, own) = weights.split_at_mut(j);
                add_scaled(before, -own[0], triangle.pattern(j));
            }
        }
        weights
    }

    pub fn append(&self, pattern: &[f64], values: &mut Vec<f64>) {
        let scaled: Option<Vec<f64>> = self.scaling.as_ref().map(|scaling| scaling.scaled(pattern).collect());
        let pattern = scaled.as_deref().unwrap_or(pattern);
        match &self.kernel {
            Some(Kernel { gamma, centres, .. }) => {
                values.extend(
                    centres.inputs().chunks(pattern.len()).map(|centre| rbf(*gamma, pattern, centre)),
                );
            }
            None => values.extend_from_slice(pattern),
        }
    }
}
