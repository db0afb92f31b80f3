//! A user's own patterns, in whatever units they came.

use std::sync::Arc;

use smc_core::{Dataset, Objective, SparseInputs};

use crate::solver::sparse::SignedRows;
use crate::solver::{Attack, Design, Fit, Scales};
use smc_core::linalg::{Rows, add_scaled, dot, median};

/// How many rows show where a feature lies, and how widely it varies.
const SAMPLE: usize = 31;
/// Sparse rows show few of the features each, so more of them are looked at.
const SPARSE_SAMPLE: usize = 1000;
/// The standard deviation of a normal law, over its median absolute deviation.
const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;

/// A bias absorbs any shift of the inputs or of a regression's targets, so with one they are moved to the origin.
pub struct Centring {
    objective: Objective,
    centre: Vec<f64>,
    /// What is taken off each target.
    level: f64,
    /// The usual size of what is left of each feature.
    sizes: Vec<f64>,
    /// The patterns less the centre, if those are sparse.
    sparse: Option<Arc<SparseInputs>>,
}

impl Centring {
    /// Looks at the patterns `kept`. Medians are used, which no outlier can move.
    pub fn new(data: &Dataset, kept: &[usize], objective: Objective) -> Self {
        if let Some(sparse) = Self::sparse_inputs(data, objective) {
            return Self::of_sparse(sparse, kept, Self::without_features(data, kept, objective));
        }
        let (count, features, inputs) = (kept.len(), data.shape().1, data.inputs());
        let column = |j: usize, step: usize| kept.iter().step_by(step).map(move |i| inputs[i * features + j]);
        let (mut centre, mut sizes, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for j in 0..features {
            values.clear();
            values.extend(column(j, count.div_ceil(SAMPLE)));
            let middle = median(&mut values).unwrap_or(0.0);
            values.retain(|&x| x != middle);
            if values.is_empty() {
                values.extend(column(j, 1).filter(|&x| x != middle).take(SAMPLE));
            }
            values.iter_mut().for_each(|x| *x = (*x - middle).abs());
            sizes.push(DEVIATIONS_PER_MEDIAN * median(&mut values).unwrap_or(0.0));
            centre.push(if objective.bias { middle } else { 0.0 });
        }
        Self { centre, sizes, ..Self::without_features(data, kept, objective) }
    }

    /// Those of `data`, if the solvers can take them as they are. An offset needs a bias to absorb it.
    pub fn sparse_inputs(data: &Dataset, objective: Objective) -> Option<&Arc<SparseInputs>> {
        data.sparse_inputs().filter(|sparse| objective.bias || sparse.offset.is_empty())
    }

    /// The centre is the pattern whose row is all zeros.
    fn of_sparse(sparse: &Arc<SparseInputs>, kept: &[usize], others: Self) -> Self {
        let (mut sums, mut centre) = (vec![(0.0, 0.0); sparse.rows.width()], vec![0.0; sparse.rows.width()]);
        for (j, x) in kept
            .iter()
            .step_by(kept.len().div_ceil(SPARSE_SAMPLE))
            .flat_map(|&i| sparse.rows.row(i).entries())
        {
            sums[j] = (sums[j].0 + x.abs(), sums[j].1 + 1.0);
        }
        let sizes =
            sums.into_iter().map(|(sum, count)| DEVIATIONS_PER_MEDIAN * sum / f64::max(count, 1.0)).collect();
        add_scaled(&mut centre, -1.0, &sparse.offset);
        Self { centre, sizes, sparse: Some(Arc::clone(sparse)), ..others }
    }

    /// For a kernel, whose solver takes only the labels and the weights from a design.
    pub fn without_features(data: &Dataset, kept: &[usize], objective: Objective) -> Self {
        let targets =
            kept.iter().filter(|_| objective.bias && data.is_regression()).map(|&i| data.labels()[i]);
        let level = median(&mut targets.collect::<Vec<_>>()).unwrap_or(0.0);
        Self { objective, centre: Vec::new(), level, sizes: Vec::new(), sparse: None }
    }

    /// The patterns `kept`, as the solvers see them. `given` are their labels of ±1, or their targets.
    pub fn design(&self, data: &Dataset, kept: &[usize], given: Vec<f64>) -> Design {
        let pick = |values: &[f64]| kept.iter().map(|&i| values[i]).collect::<Vec<_>>();
        let labels: Vec<f64> = given.iter().map(|&label| Design::sign(label, data.is_regression())).collect();
        let targets = data.is_regression().then(|| given.iter().map(|y| y - self.level).collect());
        let mut design = self
            .rows(data, kept, labels)
            .with_attack(Attack::of(self.objective, self.centre.len()))
            .with_targets(targets);
        design.class_factors = [0, 1].map(|class| data.class_weight(class));
        data.weights().map(pick).into_iter().fold(design, Design::with_weights).with_objective(self.objective)
    }

    fn rows(&self, data: &Dataset, kept: &[usize], labels: Vec<f64>) -> Design {
        let (has_bias, scales) =
            (self.objective.bias, |total: f64| Scales::new(self.sizes.clone(), total / kept.len() as f64));
        if let Some(sparse) = &self.sparse {
            let scales = scales(kept.iter().map(|&i| sparse.rows.row(i).square()).sum());
            let rows =
                SignedRows::new(sparse, kept, &labels, if has_bias { scales.bias_unit() } else { 0.0 });
            return Design::of_sparse(rows, labels, scales);
        }
        let (mut rows, mut total) = (Rows::zeros(kept.len(), self.centre.len() + usize::from(has_bias)), 0.0);
        for (i, (pattern, label)) in kept.iter().map(|&i| data.pattern(i)).zip(&labels).enumerate() {
            let row = rows.row_mut(i);
            row.iter_mut()
                .zip(pattern)
                .zip(&self.centre)
                .for_each(|((entry, x), centre)| *entry = label * (x - centre));
            total += dot(row, row);
        }
        Design::of_features(rows, labels, has_bias, scales(total))
    }

    /// What is taken off each pattern.
    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// What is taken off each target.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The bias of `fit` for patterns that are not moved.
    pub fn bias_of(&self, fit: &Fit) -> f64 {
        fit.bias - dot(&self.centre, &fit.weights) + self.level
    }
}
