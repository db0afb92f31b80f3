//! The matrix Z with the rows τx, where the x are some of a data set's sparse rows. Nothing is copied.
//!
//! With a bias, τ times its unit is one more column, as it is for dense rows.

use std::sync::Arc;

use smc_core::SparseInputs;
use smc_core::linalg::{LANES, Rows, SparseRow};

#[derive(Clone)]
pub struct SignedRows {
    inputs: Arc<SparseInputs>,
    /// Each row's place in the data set, and its τ.
    rows: Vec<(usize, f64)>,
    /// 0 without a bias.
    pub bias_unit: f64,
}

impl SignedRows {
    pub fn new(inputs: &Arc<SparseInputs>, kept: &[usize], labels: &[f64], bias_unit: f64) -> Self {
        Self {
            inputs: Arc::clone(inputs),
            rows: kept.iter().copied().zip(labels.iter().copied()).collect(),
            bias_unit,
        }
    }

    pub fn subset(&self, which: &[u32]) -> Self {
        let rows = which.iter().map(|&i| self.rows[i as usize]).collect();
        Self { inputs: Arc::clone(&self.inputs), rows, bias_unit: self.bias_unit }
    }

    pub fn features(&self) -> usize {
        self.inputs.rows.width()
    }

    /// The length of a vector of weights. It has a place for the bias even without one, and is padded.
    pub fn stride(&self) -> usize {
        (self.features() + 1).next_multiple_of(LANES)
    }

    /// x and τ.
    #[inline(always)]
    pub fn row(&self, i: usize) -> (SparseRow<'_>, f64) {
        let (place, label) = self.rows[i];
        (self.inputs.rows.row(place), label)
    }

    /// z·w.
    #[inline(always)]
    pub fn field(&self, i: usize, w: &[f64]) -> f64 {
        let (row, label) = self.row(i);
        label * (row.dot(w) + self.bias_unit * w[self.features()])
    }

    /// w += factor·z.
    #[inline(always)]
    pub fn add(&self, i: usize, factor: f64, w: &mut [f64]) {
        let (row, label) = self.row(i);
        row.add_to(w, label * factor);
        w[self.features()] += self.bias_unit * label * factor;
    }

    /// Zw.
    pub fn fields(&self, w: &[f64]) -> Vec<f64> {
        (0..self.rows.len()).map(|i| self.field(i, w)).collect()
    }

    /// Zᵀa.
    pub fn combination(&self, a: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.stride()];
        a.iter().enumerate().filter(|(_, a)| **a != 0.0).for_each(|(i, &a)| self.add(i, a, &mut sum));
        sum
    }

    /// These columns written out, with a last one to spare if there is a bias.
    pub fn dense(&self, columns: &[usize]) -> Rows {
        let mut place_of = vec![None; self.features()];
        columns.iter().enumerate().for_each(|(place, &j)| place_of[j] = Some(place));
        let mut dense = Rows::zeros(self.rows.len(), columns.len() + usize::from(self.bias_unit != 0.0));
        for i in 0..self.rows.len() {
            let ((row, label), out) = (self.row(i), dense.row_mut(i));
            row.entries()
                .filter_map(|(j, x)| Some((place_of[j]?, x)))
                .for_each(|(place, x)| out[place] = label * x);
        }
        dense
    }
}
