//! The training set as the solvers see it: the matrix Z with the rows τx, or for a kernel ZZᵀ, and a weight for each row.
//!
//! In the products here, w has an entry for each column, and the dual variables a have one for each row.

use std::cell::OnceCell;

use super::sparse::SignedRows;
use super::{Attack, Fit};
use crate::data::KernelGram;
use smc_core::Objective;
use smc_core::linalg::{Rows, dot, largest_over, median, nonzero, sum_over, zeros};

/// Smaller features count as 0, since their fourth powers would underflow.
const LEAST_SIZE: f64 = 1e-100;
/// A matrix of so many features by features is always affordable.
const NARROW: f64 = 200.0;
/// Allows for rows that are ten times as long as the mean one.
const CANCELLATION_MARGIN: f64 = 100.0;

/// How large the features are. They set step sizes and ranges of C, and never enter a result.
#[derive(Debug, Clone)]
pub struct Scales {
    /// The usual size of an entry of each feature.
    pub columns: Vec<f64>,
    /// The mean of |x|².
    pub row_square: f64,
    /// What |x|² would be if every feature were as large as the median one, or as the smallest.
    pub typical: f64,
    pub least: f64,
}

impl Scales {
    pub fn new(columns: Vec<f64>, row_square: f64) -> Self {
        let row_square = if row_square > LEAST_SIZE * LEAST_SIZE { row_square } else { 1.0 };
        let mut sizes: Vec<f64> = columns.iter().copied().filter(|&size| size > LEAST_SIZE).collect();
        let count = sizes.len() as f64;
        let as_row =
            |size: Option<f64>| size.map_or(row_square, |size| (count * size * size).min(row_square));
        let least = as_row(sizes.iter().copied().reduce(f64::min));
        Self { typical: as_row(median(&mut sizes)), least, columns, row_square }
    }

    /// The power of two next to a row's length, by which the bias is measured.
    pub fn bias_unit(&self) -> f64 {
        (0.5 * self.typical.log2()).round().exp2()
    }
}

enum Form {
    /// The rows τx. With a bias, τ times its unit is one more column, and b one more weight.
    Features(Rows),
    /// Their nonzeros alone, and all entries once a solver needs those.
    Sparse { rows: SignedRows, dense: OnceCell<Rows> },
    /// ZZᵀ alone, and a factor of it once a solver needs rows.
    Kernel { gram: KernelGram, factor: OnceCell<Rows> },
}

fn fill_bias(rows: &mut Rows, labels: &[f64], scales: &Scales) {
    let (column, unit) = (rows.width() - 1, scales.bias_unit());
    labels.iter().enumerate().for_each(|(i, label)| rows.row_mut(i)[column] = label * unit);
}

pub struct Design {
    form: Form,
    has_bias: bool,
    /// τ. In a regression all are +1.
    pub labels: Vec<f64>,
    /// What each field aims at: 1, or in a regression y.
    pub targets: Vec<f64>,
    pub is_regression: bool,
    /// How many times each pattern counts. All are above 0.
    pub weights: Vec<f64>,
    /// The factors of the classes −1 and +1 that those include.
    pub class_factors: [f64; 2],
    pub scales: Scales,
    /// θ in the penalty θ|w|₁ + ½(1 − θ)|w|².
    pub l1: f64,
    pub attack: Option<Attack>,
}

impl Design {
    /// With a bias, `rows` has one column to spare for it.
    pub fn of_features(mut rows: Rows, labels: Vec<f64>, has_bias: bool, scales: Scales) -> Self {
        if has_bias {
            fill_bias(&mut rows, &labels, &scales);
        }
        Self::new(Form::Features(rows), labels, has_bias, scales)
    }

    pub fn of_sparse(rows: SignedRows, labels: Vec<f64>, scales: Scales) -> Self {
        let has_bias = rows.bias_unit != 0.0;
        Self::new(Form::Sparse { rows, dense: OnceCell::new() }, labels, has_bias, scales)
    }

    /// The same problem on some of the columns of its sparse `rows`, written out.
    pub fn with_columns(&self, rows: &SignedRows, columns: &[usize]) -> Self {
        let rows = rows.dense(columns);
        let row_square = dot(rows.data(), rows.data()) / self.count() as f64;
        let scales = Scales::new(columns.iter().map(|&j| self.scales.columns[j]).collect(), row_square);
        Self {
            targets: self.targets.clone(),
            is_regression: self.is_regression,
            weights: self.weights.clone(),
            class_factors: self.class_factors,
            l1: self.l1,
            ..Self::of_features(rows, self.labels.clone(), self.has_bias, scales)
        }
    }

    pub fn of_kernel(gram: KernelGram, labels: Vec<f64>, scales: Scales) -> Self {
        Self::new(Form::Kernel { gram, factor: OnceCell::new() }, labels, false, scales)
    }

    fn new(form: Form, labels: Vec<f64>, has_bias: bool, scales: Scales) -> Self {
        let (targets, weights) = (vec![1.0; labels.len()], vec![1.0; labels.len()]);
        Self {
            form,
            has_bias,
            labels,
            targets,
            is_regression: false,
            weights,
            class_factors: [1.0; 2],
            scales,
            l1: 0.0,
            attack: None,
        }
    }

    /// The τ of a pattern with this label.
    pub fn sign(label: f64, is_regression: bool) -> f64 {
        if is_regression { 1.0 } else { label }
    }

    /// Makes it a regression, if there are targets.
    pub fn with_targets(self, targets: Option<Vec<f64>>) -> Self {
        match targets {
            Some(targets) => Self { targets, is_regression: true, ..self },
            None => self,
        }
    }

    /// The labels as a data set has them: τ, or y.
    pub fn given_labels(&self) -> &[f64] {
        if self.is_regression { &self.targets } else { &self.labels }
    }

    pub fn with_weights(self, weights: Vec<f64>) -> Self {
        Self { weights, ..self }
    }

    /// With the objective's penalty, and its class weight on top of the patterns' weights.
    pub fn with_objective(mut self, objective: Objective) -> Self {
        self.weights
            .iter_mut()
            .zip(&self.labels)
            .for_each(|(weight, &label)| *weight *= objective.class_weight(label));
        self.class_factors[1] *= objective.weight;
        Self { l1: objective.l1, ..self }
    }

    pub fn with_attack(self, attack: Option<Attack>) -> Self {
        Self { attack, ..self }
    }

    /// Whether a [`Rotation`](super::Rotation) of the rows has the same problem. It keeps the plain ridge alone.
    pub fn can_rotate(&self) -> bool {
        self.l1 == 0.0 && self.attack.is_none()
    }

    /// The x, one after another.
    pub fn patterns(&self) -> Vec<f64> {
        let row = |i: usize| &self.rows().row(i)[..self.features()];
        self.labels.iter().enumerate().flat_map(|(i, label)| row(i).iter().map(move |z| label * z)).collect()
    }

    /// In the kernel form, the c of the student Σ cᵢK(xᵢ, x).
    pub fn expansion(&self, fit: &Fit) -> Vec<f64> {
        // At a large C the duals are huge and cancel, so the weights are the more accurate.
        let unsigned = if fit.weights.is_empty() {
            fit.duals.clone()
        } else {
            KernelGram::expansion(self.rows(), &fit.weights)
        };
        unsigned.iter().zip(&self.labels).map(|(c, label)| c * label).collect()
    }

    pub fn subset(&self, which: &[u32]) -> Self {
        let pick = |values: &[f64]| which.iter().map(|&i| values[i as usize]).collect();
        Self {
            form: match self.sparse() {
                Some(rows) => Form::Sparse { rows: rows.subset(which), dense: OnceCell::new() },
                None => Form::Features(self.rows().subset(which)),
            },
            has_bias: self.has_bias,
            labels: pick(&self.labels),
            targets: pick(&self.targets),
            is_regression: self.is_regression,
            weights: pick(&self.weights),
            class_factors: self.class_factors,
            scales: self.scales.clone(),
            l1: self.l1,
            attack: self.attack,
        }
    }

    pub fn count(&self) -> usize {
        self.labels.len()
    }

    /// The number of weights, without the bias.
    pub fn features(&self) -> usize {
        self.scales.columns.len()
    }

    /// Whether a matrix of features by features would be out of proportion to the data.
    pub fn is_too_wide(patterns: f64, features: f64) -> bool {
        features > 2.0 * patterns && features > NARROW
    }

    pub fn is_wide(&self) -> bool {
        Self::is_too_wide(self.count() as f64, self.features() as f64)
    }

    pub fn gram(&self) -> Option<&KernelGram> {
        match &self.form {
            Form::Features(_) | Form::Sparse { .. } => None,
            Form::Kernel { gram, .. } => Some(gram),
        }
    }

    /// Its sparse rows, unless a solver has had them written out.
    pub fn sparse(&self) -> Option<&SignedRows> {
        match &self.form {
            Form::Sparse { rows, dense } if dense.get().is_none() => Some(rows),
            _ => None,
        }
    }

    pub fn rows(&self) -> &Rows {
        match &self.form {
            Form::Features(rows) => rows,
            Form::Sparse { rows, dense } => dense.get_or_init(|| {
                let mut dense = rows.dense(&Vec::from_iter(0..self.features()));
                if self.has_bias {
                    fill_bias(&mut dense, &self.labels, &self.scales);
                }
                dense
            }),
            Form::Kernel { gram, factor } => factor.get_or_init(|| gram.factor()),
        }
    }

    /// Makes sparse rows dense, for a solver that needs all entries.
    pub fn write_out(&self) {
        if self.sparse().is_some() {
            self.rows();
        }
    }

    pub fn bias_column(&self) -> Option<usize> {
        self.has_bias.then(|| self.features())
    }

    /// The largest weight of a pattern.
    pub fn heaviest(&self) -> f64 {
        largest_over([&self.weights], |[weight]| weight)
    }

    /// The total weight of the patterns with this label.
    pub fn class_weight(&self, label: f64) -> f64 {
        self.labels
            .iter()
            .zip(&self.weights)
            .filter(|(other, _)| **other == label)
            .map(|(_, weight)| weight)
            .sum()
    }

    /// |w|², without the bias.
    pub fn weight_square(&self, w: &[f64]) -> f64 {
        dot(&w[..self.features()], w)
    }

    pub fn weighted(&self, a: &[f64]) -> Vec<f64> {
        a.iter().zip(&self.weights).map(|(a, weight)| a * weight).collect()
    }

    /// Zᵀa.
    pub fn combination(&self, a: &[f64]) -> Vec<f64> {
        if let Some(rows) = self.sparse() {
            return rows.combination(&self.weighted(a));
        }
        let (which, coefficients) = nonzero(&self.weighted(a));
        let mut sum = zeros(self.rows().stride());
        self.rows().combine(&which, &coefficients, &mut sum);
        sum
    }

    /// Zᵀa, summed in twice the precision.
    pub fn exact_combination(&self, a: &[f64]) -> Vec<f64> {
        let mut sum = zeros(self.rows().stride());
        let negated: Vec<f64> = self.weighted(a).iter().map(|a| -a).collect();
        self.rows().subtract_exactly(&negated, &mut sum);
        sum
    }

    /// For each column, the root mean square of its entries, and the least of their sizes.
    pub fn column_sizes(&self) -> (Vec<f64>, Vec<f64>) {
        let width = self.rows().width();
        let (mut squares, mut least) = (vec![0.0; width], vec![f64::INFINITY; width]);
        for i in 0..self.count() {
            for ((square, least), z) in squares.iter_mut().zip(&mut least).zip(self.rows().row(i)) {
                (*square, *least) = (*square + z * z, if z.abs() < *least { z.abs() } else { *least });
            }
        }
        (squares.iter().map(|square| (square / self.count() as f64).sqrt()).collect(), least)
    }

    /// τw·x of one row, for weights without the bias.
    pub fn product(&self, i: usize, weights: &[f64]) -> f64 {
        match self.sparse().map(|rows| rows.row(i)) {
            Some((row, label)) => label * row.dot(weights),
            None => dot(weights, self.rows().row(i)),
        }
    }

    /// Zw.
    pub fn fields(&self, w: &[f64]) -> Vec<f64> {
        let mut h = zeros(self.count());
        self.rows().project(&self.rows().indices(), w, &mut h);
        h
    }

    /// Zw and Zᵀa, in one pass.
    pub fn fields_and_combination(&self, w: &[f64], a: &[f64]) -> (Vec<f64>, Vec<f64>) {
        if let Some(rows) = self.sparse() {
            return (rows.fields(w), self.combination(a));
        }
        let rows = self.rows();
        let (mut fields, mut sum) = (zeros(self.count()), zeros(rows.stride()));
        rows.project_and_combine(w, &mut fields, &self.weighted(a), &mut sum);
        (fields, sum)
    }

    /// What each entry of Zᵀa would be if nothing in it cancelled.
    pub fn uncancelled(&self, a: &[f64]) -> Vec<f64> {
        let a = self.weighted(a);
        let total: f64 = a.iter().map(|a| a.abs()).sum();
        let mut sizes: Vec<f64> = self.scales.columns.iter().map(|size| size * total).collect();
        sizes.resize(self.rows().width(), 0.0);
        for (i, a) in a.iter().enumerate().filter(|(_, a)| **a != 0.0) {
            sizes.iter_mut().zip(self.rows().row(i)).for_each(|(size, z)| *size += (a * z).abs());
        }
        sizes
    }

    /// Whether Zᵀa cancels to `tolerance` in every column, whatever that column's unit.
    pub fn cancels(&self, a: &[f64], tolerance: f64) -> bool {
        self.combination(a).iter().zip(self.uncancelled(a)).all(|(sum, size)| sum.abs() <= tolerance * size)
    }

    /// A quick test that [`cancels`](Self::cancels) has a chance, from |Zᵀa|².
    pub fn may_cancel(&self, a: &[f64], combination_square: f64, tolerance: f64) -> bool {
        let [total] = sum_over([a, &self.weights], |[a, weight]| [a.abs() * weight]);
        combination_square <= CANCELLATION_MARGIN * self.scales.row_square * (tolerance * total).powi(2)
    }
}
