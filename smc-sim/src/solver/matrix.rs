//! Newton's matrix Σ ω·z·zᵀ, updated only for the rows that change, and its factor.

use super::Design;
use super::hessian::Curvature;
use super::passes::fitted;
use smc_core::linalg::{Real, Rows, Symmetric};

pub struct Matrix<T> {
    sum: Symmetric<T>,
    factor: Symmetric<T>,
    /// The κ that `factor` was made for; NaN if `sum` has changed since.
    factored_for: f64,
    /// The rows in `sum`, and the weight with which each of all rows is in it.
    members: Vec<u32>,
    applied: Vec<f64>,
    /// The largest that each diagonal entry of `sum` has been.
    peaks: Vec<f64>,
}

impl<T: Real> Matrix<T> {
    pub fn new(rows: &Rows<T>) -> Self {
        Self {
            sum: Symmetric::zeros(rows.width()),
            factor: Symmetric::zeros(rows.width()),
            factored_for: f64::NAN,
            members: Vec::new(),
            applied: vec![0.0; rows.count()],
            peaks: vec![0.0; rows.width()],
        }
    }

    /// The Cholesky factor of Newton's matrix divided by κ.
    pub fn factor(&mut self, design: &Design, rows: &Rows<T>, curvature: &Curvature) -> &Symmetric<T> {
        let changes = self.changes(curvature);
        if changes.is_empty() && self.factored_for == curvature.scale {
            return &self.factor;
        }
        if changes.len() >= curvature.which.len() || !self.update(rows, &changes) {
            self.sum.clear();
            self.peaks.fill(0.0);
            let terms: Vec<_> =
                curvature.which.iter().copied().zip(curvature.weights.iter().copied()).collect();
            self.update(rows, &terms);
        }
        // Past this the 1 on the diagonal is lost to rounding in the sum, and pivots would vanish.
        let floor = |i: usize| 1e-13 * self.sum.row(i)[i].widened();
        let per_scale = curvature.scale.recip();
        self.factor.assign_shifted(&self.sum, |i| (curvature.ridge(design, i) * per_scale).max(floor(i)));
        self.factor.factorize(1e-14);
        self.factored_for = curvature.scale;
        &self.factor
    }

    /// Whether every pivot of the factor is at least this part of the numbers that were rounded on the way to it.
    pub fn has_pivots_above(&self, part: f64) -> bool {
        self.peaks.iter().enumerate().all(|(i, peak)| self.factor.row(i)[i].widened().powi(2) > part * peak)
    }

    /// −(Newton's matrix)⁻¹·gradient, by the last factor.
    pub fn direction(&self, rows: &Rows<T>, gradient: &[f64]) -> Vec<f64> {
        let mut solved = fitted(gradient, rows);
        self.factor.solve(&mut solved);
        let factor = -self.factored_for.recip();
        solved[..gradient.len()].iter().map(|value| factor * value.widened()).collect()
    }

    /// Takes on the new weights, and returns how they differ from the old.
    fn changes(&mut self, curvature: &Curvature) -> Vec<(u32, f64)> {
        let terms = || curvature.which.iter().copied().zip(curvature.weights.iter().copied());
        let mut changes = Vec::with_capacity(32);
        for (i, weight) in terms().chain(self.members.iter().map(|&i| (i, 0.0))) {
            let change = weight - std::mem::take(&mut self.applied[i as usize]);
            if change != 0.0 {
                changes.push((i, change));
            }
        }
        terms().for_each(|(i, weight)| self.applied[i as usize] = weight);
        curvature.which.clone_into(&mut self.members);
        changes
    }

    /// Returns false if rows have left that were so large that their rounding drowns the rest.
    fn update(&mut self, rows: &Rows<T>, terms: &[(u32, f64)]) -> bool {
        self.sum.add_outer_products(rows, terms);
        let least = if T::LANES == f64::LANES { 1e-4 } else { 0.05 };
        self.peaks.iter_mut().enumerate().fold(true, |is_sound, (i, peak)| {
            let entry = self.sum.row(i)[i].widened();
            *peak = if entry > *peak { entry } else { *peak };
            is_sound && entry >= least * *peak
        })
    }
}
