//! [`Training`] for any number of classes at one C, or for a regression; on the inputs or through the RBF kernel.

use smc_core::{Cancellation, Dataset, Result, memory};

use crate::multiclass::Subproblem;
use crate::solver::SharedFactors;
use crate::solver::kernel::{self, Columns};
use crate::{Classifier, Multiclass, Training};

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
    pub multiclass: Multiclass,
    /// `None` for no kernel.
    pub gamma: Option<Gamma>,
}

/// One classifier for each class or each pair; of two classes, for the second alone. Or one regressor.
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
    /// How many classifiers so many classes take.
    pub fn classifier_count(multiclass: Multiclass, classes: usize) -> usize {
        if classes > 2 && multiclass == Multiclass::Pairs {
            classes * (classes - 1) / 2
        } else {
            multiclass.subproblems(classes).len()
        }
    }

    /// `data` has the classes. `weights` may be 0.
    pub fn train(
        &self,
        data: Dataset,
        weights: Option<&[f64]>,
        cancellation: &Cancellation,
        on_classifier: impl Fn(),
    ) -> Result<Trained> {
        let data = weights.iter().try_fold(data, |data, all| data.with_weights(all))?;
        let data = match &self.class_weights {
            ClassWeights::Equal => data,
            ClassWeights::Given(factors) => data.with_class_weights(factors)?,
            ClassWeights::Balanced => data.balanced()?,
        };
        self.multiclass.admits(&data, self.training.runner.objective, &[])?;
        let (all, totals) = (Vec::from_iter(0..data.shape().0), data.class_totals(data.weights()));
        let (gamma, subproblems) =
            (self.gamma.map(|gamma| gamma.of(&data)), self.multiclass.subproblems(totals.len()));
        let (has_several, is_pairwise) = (totals.len() > 2, subproblems[0].negative.is_some());
        let mut shared = Shared {
            factors: (has_several && !is_pairwise).then(SharedFactors::default),
            ..Shared::default()
        };
        let against_rest = |features: &Dataset, subproblem: Subproblem| {
            features.clone().with_labels(&subproblem.labelled(&data, &all).1)
        };
        // The fields of several classifiers can be compared only at one C.
        let training = match (
            has_several && self.training.learner.chooses_c(),
            self.training.runner.objective.measure,
        ) {
            (false, _) => self.training,
            (true, None) if !is_pairwise => {
                let features = self.features(&data, gamma, &mut shared, cancellation)?;
                let sets = subproblems
                    .iter()
                    .map(|&own| against_rest(&features, own))
                    .collect::<Result<Vec<_>>>()?;
                self.training.with_shared_c(&sets, cancellation)?
            }
            (true, _) => {
                let features = self.features(&data, gamma, &mut shared, cancellation)?;
                self.training.with_joint_c(&features, self.multiclass, cancellation)?
            }
        };

        let is_constant = totals.iter().filter(|&&total| total > 0.0).count() > 1;
        let mut found = Trained { students: Vec::new(), gamma, is_direction: false, is_constant };
        for subproblem in subproblems {
            let (rows, labels) = subproblem.labelled(&data, &all);
            let (mut classifier, is_direction) = if is_pairwise {
                // A pair without any weight still needs a classifier in its place. Its bias is replaced below.
                let pair = data.subset(&rows).with_labels(&labels)?;
                let is_weightless =
                    pair.weights().is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0));
                let pair = if is_weightless { pair.with_weights(&vec![1.0; rows.len()])? } else { pair };
                // It has the kernel of its own rows.
                self.solve(training, &pair, gamma, &mut Shared::default(), cancellation)?
            } else {
                let own = if has_several { against_rest(&data, subproblem)? } else { data.clone() };
                self.solve(training, &own, gamma, &mut shared, cancellation)?
            };
            let mut duals = vec![0.0; all.len()];
            rows.iter()
                .zip(&classifier.duals)
                .zip(&labels)
                .for_each(|((&row, dual), label)| duals[row] = dual * label);
            classifier.duals = duals;
            // A class without any weight is never predicted.
            if totals[subproblem.positive] == 0.0 {
                classifier.bias = f64::NEG_INFINITY;
            } else if subproblem
                .negative
                .or((!has_several).then_some(0))
                .is_some_and(|other| totals[other] == 0.0)
            {
                classifier.bias = f64::INFINITY;
            }
            found.is_direction |= is_direction;
            found.is_constant &= classifier.weights.iter().all(|&weight| weight == 0.0);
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
        let gamma = self.gamma.map(|gamma| gamma.of(&data));
        let (regressor, is_direction) =
            self.solve(self.training, &data, gamma, &mut Shared::default(), cancellation)?;
        Ok(Trained { students: vec![regressor], gamma, is_direction, is_constant: false })
    }

    /// One student, and whether its weights are only a direction.
    fn solve(
        &self,
        training: Training,
        data: &Dataset,
        gamma: Option<f64>,
        shared: &mut Shared,
        cancellation: &Cancellation,
    ) -> Result<(Classifier, bool)> {
        if let Some(gamma) = gamma.map(Dataset::admit_gamma).transpose()?
            && let Some(student) =
                training.solve_on_columns(data, gamma, &mut shared.columns, cancellation)?
        {
            return Ok((student, false));
        }
        let features = self.features(data, gamma, shared, cancellation)?;
        training.solve(&features, gamma.map(|gamma| (data, gamma)), shared.factors.as_mut(), cancellation)
    }

    /// `data` themselves; or with features whose products are the kernel of this γ.
    fn features(
        &self,
        data: &Dataset,
        gamma: Option<f64>,
        shared: &mut Shared,
        cancellation: &Cancellation,
    ) -> Result<Dataset> {
        let Some(gamma) = gamma else { return Ok(data.clone()) };
        if let Some(known) = &shared.features {
            return Ok(data.clone().with_inputs_of(known));
        }
        let (runner, rows) = (self.training.runner, data.shape().0);
        kernel::admit_penalty(runner.objective.l1)?;
        memory::check(Dataset::gram_memory(rows)?, runner.memory_limit, || {
            format!("the kernel of {rows} rows")
        })?;
        Ok(shared.features.insert(data.rbf_features(gamma, cancellation)?).clone())
    }
}

/// What sets that differ only in their labels share, once one of them has needed it.
#[derive(Default)]
struct Shared {
    columns: Option<Columns>,
    features: Option<Dataset>,
    factors: Option<SharedFactors>,
}

impl Gamma {
    fn of(self, data: &Dataset) -> f64 {
        match self {
            Self::Given(gamma) => gamma,
            Self::Auto => 1.0 / data.shape().1 as f64,
            Self::Scale => data.gamma_of_scale(),
        }
    }
}
