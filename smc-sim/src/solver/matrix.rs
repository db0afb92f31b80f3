//! Newton's matrix I + κ·Σ ω·z·zᵀ over the rows z with the curvatures ω, updated only for the rows that change, and its factor.

use super::Design;
use super::hessian::Curvature;
use super::passes::fitted;
use smc_core::linalg::{Real, Rows, Symmetric, add_scaled, dot, vectorized};

/// Pivots that have cancelled further than this leave single precision too few digits of a direction.
pub const LEAST_PIVOT: f64 = 3e-5;
/// A solve takes about as long as factoring so many rows.
const ROWS_PER_UPDATE: usize = 24;
/// A diagonal entry that has fallen to this part of its peak is summed afresh: in double precision, and in single.
const LEAST_REMAINDER: (f64, f64) = (1e-4, 0.05);
/// Below this part of its entry, the 1 on the diagonal is lost to rounding in the sum, and pivots would vanish.
pub const DIAGONAL_FLOOR: f64 = 1e-13;
/// A pivot below this part of its entry is rounding.
pub const VANISHED_PIVOT: f64 = 1e-14;
/// A rank-one update with a smaller denominator would lose two digits or more.
const LEAST_DENOMINATOR: f64 = 0.01;

pub struct Matrix<T> {
    sum: Symmetric<T>,
    factor: Symmetric<T>,
    /// The κ that `factor` was made for.
    factored_for: f64,
    /// For each change since, the u and c by which the inverse has lost c·u·uᵀ.
    rank_one_updates: Vec<(Vec<f64>, f64)>,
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
            rank_one_updates: Vec::new(),
            members: Vec::new(),
            applied: vec![0.0; rows.count()],
            peaks: vec![0.0; rows.width()],
        }
    }

    /// The Cholesky factor of Newton's matrix divided by κ.
    pub fn factor(&mut self, design: &Design, rows: &Rows<T>, curvature: &Curvature) -> &Symmetric<T> {
        let is_same = self.set_curvature(rows, curvature).is_empty() && self.rank_one_updates.is_empty();
        if !(is_same && self.factored_for == curvature.scale) {
            self.factorize(design, curvature);
        }
        &self.factor
    }

    /// Makes [`direction`](Self::direction) that of this curvature. Returns false if it would have too few digits.
    pub fn prepare(&mut self, design: &Design, rows: &Rows<T>, curvature: &Curvature) -> bool {
        let changes = self.set_curvature(rows, curvature);
        let room = (rows.width() / ROWS_PER_UPDATE)
            .min((rows.width() / 4).saturating_sub(self.rank_one_updates.len()));
        let is_updated = self.factored_for == curvature.scale
            && changes.len() <= room
            && changes.iter().all(|&(i, weight)| self.add_rank_one(rows.row(i as usize), weight));
        if !is_updated {
            self.factorize(design, curvature);
        }
        self.factor.diagonal().zip(&self.peaks).all(|(root, peak)| root * root > LEAST_PIVOT * peak)
    }

    fn factorize(&mut self, design: &Design, curvature: &Curvature) {
        let per_scale = curvature.scale.recip();
        self.factor.assign_shifted(&self.sum, |i, entry| {
            (curvature.ridge(design, i) * per_scale).max(DIAGONAL_FLOOR * entry)
        });
        self.factor.factorize(VANISHED_PIVOT);
        self.factored_for = curvature.scale;
        self.rank_one_updates.clear();
    }

    /// Adds weight·z·zᵀ by Sherman and Morrison's formula. Returns false if that would cancel too far.
    fn add_rank_one(&mut self, row: &[T], weight: f64) -> bool {
        let solved = self.solved(row.to_vec());
        let denominator = 1.0 + weight * row.iter().zip(&solved).map(|(z, u)| z.widened() * u).sum::<f64>();
        self.rank_one_updates.push((solved, weight / denominator));
        denominator > LEAST_DENOMINATOR
    }

    fn solved(&self, mut right: Vec<T>) -> Vec<f64> {
        vectorized(
            #[inline(always)]
            || {
                let given: Vec<f64> = right.iter().map(|value| value.widened()).collect();
                self.factor.solve(&mut right);
                let mut solved: Vec<f64> = right.iter().map(|value| value.widened()).collect();
                for (vector, factor) in &self.rank_one_updates {
                    add_scaled(&mut solved, -factor * dot(vector, &given), vector);
                }
                solved
            },
        )
    }

    /// −(Newton's matrix)⁻¹·gradient.
    pub fn direction(&self, rows: &Rows<T>, gradient: &[f64]) -> Vec<f64> {
        let (mut step, factor) = (self.solved(fitted(gradient, rows)), -self.factored_for.recip());
        step.truncate(gradient.len());
        step.iter_mut().for_each(|entry| *entry *= factor);
        step
    }

    /// Brings `sum` to this curvature, and returns how the weights of the rows have changed.
    fn set_curvature(&mut self, rows: &Rows<T>, curvature: &Curvature) -> Vec<(u32, f64)> {
        let changes = self.changes(curvature);
        if !changes.is_empty() && (changes.len() >= curvature.which.len() || !self.update(rows, &changes)) {
            self.sum.clear();
            self.peaks.fill(0.0);
            let terms: Vec<_> =
                curvature.which.iter().copied().zip(curvature.weights.iter().copied()).collect();
            self.update(rows, &terms);
            self.factored_for = f64::NAN;
        }
        changes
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

    /// Returns false if rows have left that were so large that their rounding exceeds the rest.
    fn update(&mut self, rows: &Rows<T>, terms: &[(u32, f64)]) -> bool {
        self.sum.add_outer_products(rows, terms);
        let least = if T::LANES == f64::LANES { LEAST_REMAINDER.0 } else { LEAST_REMAINDER.1 };
        self.peaks.iter_mut().zip(self.sum.diagonal()).fold(true, |is_sound, (peak, entry)| {
            *peak = if entry > *peak { entry } else { *peak };
            is_sound & (entry >= least * *peak)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::Scales;
    use super::*;

    #[test]
    fn an_updated_factor_gives_the_direction_of_a_fresh_one() {
        let (count, width) = (200, 96);
        let mut rows = Rows::zeros(count, width);
        for i in 0..count {
            (0..width).for_each(|j| rows.row_mut(i)[j] = 0.1 * ((i * i * j + 7 * j * j + i) as f64).sin());
        }
        let design = Design::of_features(rows, vec![1.0; count], false, Scales::new(vec![0.1; width], 0.5));
        let (single, gradient) = (design.rows().in_single_precision(), design.rows().row(199));
        let mut kept = Matrix::new(&single);
        for (first, end) in [(0, 150), (0, 153), (2, 153), (1, 155)] {
            let (which, weights): (Vec<u32>, Vec<f64>) = (first..end).map(|i| (i, 1.0)).unzip();
            let curvature = Curvature { which: &which, weights: &weights, scale: 30.0 };
            let mut fresh = Matrix::new(design.rows());
            fresh.factor(&design, design.rows(), &curvature);
            assert!(kept.prepare(&design, &single, &curvature));
            let (mut error, exact) =
                (kept.direction(&single, gradient), fresh.direction(design.rows(), gradient));
            add_scaled(&mut error, -1.0, &exact);
            assert!(dot(&error, &error) < 1e-9 * dot(&exact, &exact), "{first} to {end}");
        }
        assert_eq!(kept.rank_one_updates.len(), 8);
    }
}
