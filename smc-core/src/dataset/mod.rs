mod classes;
mod features;
mod inputs;
mod kernel;
mod scaling;

use inputs::Inputs;
pub use inputs::SparseInputs;
pub use kernel::{RbfExpansion, RbfRows, rbf};
pub use scaling::{Scaling, TargetUnit};

use crate::numeric::compact;
use crate::{Error, Result};

/// Patterns with labels of ±1, with several classes or with real targets, and perhaps a weight for each. Clones share the inputs.
///
/// ```
/// let data = smc_core::Dataset::new(vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0], (3, 2), &[1.0, -1.0, 1.0])?;
/// assert_eq!(data.pattern(1), [2.0, 3.0]);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    inputs: Inputs,
    features: usize,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
    /// 0 in a regression.
    class_count: usize,
    /// The factor of each class that `weights` include, if any.
    class_weights: Vec<f64>,
    target_unit: TargetUnit,
}

impl Dataset {
    /// `inputs` holds one pattern after another, and `shape` is (patterns, features).
    ///
    /// Fails if the sizes disagree, a label is not ±1, or an input is not a number within ±1e50.
    pub fn new(inputs: Vec<f64>, shape: (usize, usize), labels: &[f64]) -> Result<Self> {
        Self::unlabelled(inputs, shape)?.with_labels(labels)
    }

    fn of(inputs: Inputs, (patterns, features): (usize, usize)) -> Self {
        Self {
            inputs,
            features,
            labels: vec![1.0; patterns],
            weights: None,
            class_count: 2,
            class_weights: Vec::new(),
            target_unit: TargetUnit::SAME,
        }
    }

    /// As [`new`](Self::new), for a regression: each pattern has a real target, within ±1e50.
    ///
    /// ```
    /// let data = smc_core::Dataset::regression(vec![0.0, 1.0], (2, 1), &[0.5, 7.0])?;
    /// assert!(data.is_regression() && data.labels() == [0.5, 7.0]);
    /// # Ok::<(), smc_core::Error>(())
    /// ```
    pub fn regression(inputs: Vec<f64>, shape: (usize, usize), targets: &[f64]) -> Result<Self> {
        Self::unlabelled(inputs, shape)?.with_targets(targets)
    }

    /// The same patterns as a regression on these targets.
    pub fn with_targets(self, targets: &[f64]) -> Result<Self> {
        self.one_for_each("targets", targets)?;
        if let Some(row) = targets.iter().position(|y| y.is_nan() || y.abs() > 1e50) {
            let given = format!("{} in row {row}", compact(targets[row]));
            return Err(Error::invalid("targets", given, "finite numbers within ±1e50"));
        }
        Ok(self.relabelled(targets.to_vec(), 0))
    }

    /// The same patterns with other labels.
    pub fn with_labels(self, labels: &[f64]) -> Result<Self> {
        self.one_for_each("labels", labels)?;
        for &label in labels {
            Error::require("labels", label, label.abs() == 1.0, "+1 or -1")?;
        }
        Ok(self.relabelled(labels.to_vec(), 2))
    }

    fn relabelled(self, labels: Vec<f64>, class_count: usize) -> Self {
        Self { labels, class_count, class_weights: Vec::new(), target_unit: TargetUnit::SAME, ..self }
    }

    /// The same labels and weights for the patterns of `other`, which are as many.
    #[doc(hidden)]
    pub fn with_inputs_of(self, other: &Self) -> Self {
        Self { inputs: other.inputs.clone(), features: other.features, ..self }
    }

    /// Some of the patterns, of which there must be one.
    #[doc(hidden)]
    pub fn subset(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<_>>();
        Self {
            inputs: self.inputs_among(rows),
            labels: pick(&self.labels),
            weights: self.weights().map(pick),
            class_weights: self.class_weights.clone(),
            ..*self
        }
    }

    /// Multiplies each pattern's loss by its weight. A weight of 2 is the pattern twice, and 0 leaves it out.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        self.one_for_each("weights", weights)?;
        for &weight in weights {
            let is_valid = weight == 0.0 || (1e-30..=1e30).contains(&weight);
            Error::require("weights", weight, is_valid, "0, or numbers from 1e-30 to 1e30")?;
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::invalid("weights", "all zero", "a weight above 0"));
        }
        Ok(Self { weights: Some(weights.to_vec()), class_weights: Vec::new(), ..self })
    }

    fn one_for_each(&self, name: &'static str, values: &[impl Sized]) -> Result<()> {
        if values.len() == self.labels.len() {
            return Ok(());
        }
        let allowed = format!("one for each of the {} patterns", self.labels.len());
        Err(Error::invalid(name, format!("{} numbers", values.len()), allowed))
    }

    /// The numbers of patterns and of features.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        (self.labels.len(), self.features)
    }

    /// Whether the [`labels`](Self::labels) are real targets.
    pub fn is_regression(&self) -> bool {
        self.class_count == 0
    }

    /// +1 or −1 for each pattern. Of several classes it is the pattern's own, and in a regression its target.
    pub fn labels(&self) -> &[f64] {
        &self.labels
    }

    /// Each pattern's weight, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }
}
