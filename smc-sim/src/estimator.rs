//! [`Training`] for any number of classes, each against the rest at one C, or for a regression; on the inputs or through the RBF kernel.

use std::ops::Range;

use smc_core::{Cancellation, Dataset, Error, Result, memory};

use crate::{Classifier, Training};

/// Factors on the weights of each class's patterns.
#[derive(Debug, Clone, PartialEq)]
pub enum ClassWeights {
    Equal,
    /// One for each class.
    Given(Vec<f64>),
    /// Each class gets the same total weight.
    Balanced,
}

/// γ in the kernel exp(−γ|x − x′|²), for N features.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gamma {
    Given(f64),
    /// 1/N.
    Auto,
    /// 1/N over the weighted variance of all inputs, or 1 if they have none.
    Scale,
}

/// What `SoftMarginClassifier` and `SoftMarginRegressor` train with.
#[derive(Debug, Clone)]
pub struct Estimator {
    pub training: Training,
    pub class_weights: ClassWeights,
    /// `None` for no kernel.
    pub gamma: Option<Gamma>,
}

/// One classifier for each class; of two classes, for the second alone. Or one regressor.
#[derive(Debug, Clone)]
pub struct Trained {
    /// Their duals are multiplied by the labels. With a kernel those predict, and the weights are of no use.
    pub students: Vec<Classifier>,
    pub gamma: Option<f64>,
    /// Whether any classifier's weights are only a direction, as at C = 0.
    pub is_direction: bool,
    /// Whether every weight is zero, although there are classes to tell apart.
    pub is_constant: bool,
}

impl Estimator {
    /// The classes that get a classifier.
    pub fn positive_classes(classes: &[usize]) -> Range<usize> {
        let count = class_totals(classes, None).len();
        usize::from(count == 2)..count
    }

    /// `classes` numbers each pattern's class from 0, and replaces the labels of `data`. `weights` may be 0.
    pub fn train(
        &self,
        data: Dataset,
        (classes, weights): (&[usize], Option<&[f64]>),
        cancellation: &Cancellation,
        on_classifier: impl Fn(),
    ) -> Result<Trained> {
        let data =
            self.weights(classes, weights).iter().try_fold(data, |data, all| data.with_weights(all))?;
        let totals = class_totals(classes, data.weights());
        let (features, gamma) = self.features(&data, cancellation)?;
        let against_rest = |positive: usize| {
            let labels: Vec<f64> =
                classes.iter().map(|&class| if class == positive { 1.0 } else { -1.0 }).collect();
            features.clone().with_labels(&labels)
        };
        let positives = Self::positive_classes(classes);
        let sets = positives.clone().map(against_rest).collect::<Result<Vec<_>>>()?;
        // The fields of several classifiers can be compared only at one C.
        let training =
            if sets.len() > 1 { self.training.with_shared_c(&sets, cancellation)? } else { self.training };

        let is_constant = totals.iter().filter(|&&total| total > 0.0).count() > 1;
        let mut found = Trained { students: Vec::new(), gamma, is_direction: false, is_constant };
        for (set, positive) in sets.iter().zip(positives) {
            let (mut classifier, is_direction) =
                training.solve(set, gamma.map(|gamma| (&data, gamma)), cancellation)?;
            let has_weights = classifier.weights.iter().any(|&weight| weight != 0.0);
            classifier.duals.iter_mut().zip(set.labels()).for_each(|(dual, label)| *dual *= label);
            // A class without any weight is never predicted.
            if totals[positive] == 0.0 {
                classifier.bias = f64::NEG_INFINITY;
            } else if sets.len() == 1 && totals[0] == 0.0 {
                classifier.bias = f64::INFINITY;
            }
            found.is_direction |= is_direction;
            found.is_constant &= !has_weights;
            found.students.push(classifier);
            on_classifier();
        }
        Ok(found)
    }

    /// `data` has the targets. `weights` may be 0.
    pub fn regress(
        &self,
        data: Dataset,
        weights: Option<&[f64]>,
        cancellation: &Cancellation,
    ) -> Result<Trained> {
        let data = weights.iter().try_fold(data, |data, all| data.with_weights(all))?;
        let (features, gamma) = self.features(&data, cancellation)?;
        let (regressor, is_direction) =
            self.training.solve(&features, gamma.map(|gamma| (&data, gamma)), cancellation)?;
        Ok(Trained { students: vec![regressor], gamma, is_direction, is_constant: false })
    }

    /// Each pattern's weight times its class's, unless there are neither.
    fn weights(&self, classes: &[usize], given: Option<&[f64]>) -> Option<Vec<f64>> {
        let factors = match &self.class_weights {
            ClassWeights::Equal => return given.map(<[f64]>::to_vec),
            ClassWeights::Given(factors) => factors.clone(),
            ClassWeights::Balanced => {
                let totals = class_totals(classes, given);
                let mean = totals.iter().sum::<f64>() / totals.len() as f64;
                totals.iter().map(|&total| if total > 0.0 { mean / total } else { 0.0 }).collect()
            }
        };
        Some(classes.iter().enumerate().map(|(i, &class)| weight_of(given, i) * factors[class]).collect())
    }

    /// The inputs themselves; or features whose products are the kernel, and its γ.
    fn features(&self, data: &Dataset, cancellation: &Cancellation) -> Result<(Dataset, Option<f64>)> {
        let Some(gamma) = self.gamma.map(|gamma| gamma.of(data)) else { return Ok((data.clone(), None)) };
        let (runner, rows) = (self.training.runner, data.shape().0);
        let l1 = runner.objective.l1;
        Error::require("l1", l1, l1 == 0.0, "0 with a kernel, whose features have no basis of their own")?;
        memory::check(Dataset::gram_memory(rows)?, runner.memory_limit, || {
            format!("the kernel of {rows} rows")
        })?;
        Ok((data.rbf_features(gamma, cancellation)?, Some(gamma)))
    }
}

impl Gamma {
    fn of(self, data: &Dataset) -> f64 {
        let (rows, features) = data.shape();
        // Weighted, so that a weight of 2 is the pattern twice.
        let mean = |of: &dyn Fn(f64) -> f64| {
            let weights = || (0..rows).map(|i| weight_of(data.weights(), i));
            let of_row =
                |(i, weight): (usize, f64)| weight * data.pattern(i).iter().map(|&x| of(x)).sum::<f64>();
            weights().enumerate().map(of_row).sum::<f64>() / (weights().sum::<f64>() * features as f64)
        };
        match self {
            Self::Given(gamma) => gamma,
            Self::Auto => 1.0 / features as f64,
            Self::Scale => {
                // Measured from one of the inputs, equal ones have a variance of exactly 0.
                let origin = data.inputs()[0];
                let centre = mean(&|x| x - origin);
                let variance = mean(&|x| (x - origin - centre).powi(2));
                if variance > 0.0 { 1.0 / (features as f64 * variance) } else { 1.0 }
            }
        }
    }
}

fn weight_of(weights: Option<&[f64]>, pattern: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[pattern])
}

/// The total weight of each class.
fn class_totals(classes: &[usize], weights: Option<&[f64]>) -> Vec<f64> {
    let mut totals = vec![0.0; classes.iter().max().map_or(0, |last| last + 1)];
    classes.iter().enumerate().for_each(|(i, &class)| totals[class] += weight_of(weights, i));
    totals
}
