//! Newton directions: solves (I + κ·Σ ω·z·zᵀ)·d = −g over the rows z that have curvature.
//!
//! Conjugate gradients serve while they are cheaper. After that the sum is kept as a matrix, updated
//! only for the rows that change, and factored. A bias has no 1 on the diagonal.

use super::{Design, Failure, Solved};
use smc_core::linalg::{Rows, Symmetric, add_scaled, dot};

/// About what a last-level cache holds.
const CACHED_ENTRIES: usize = 2 << 20;

/// The rows with curvature, and the weights ω and scale κ of their outer products.
pub struct Curvature<'a> {
    pub which: &'a [u32],
    pub weights: &'a [f64],
    pub scale: f64,
}

#[derive(Default)]
pub struct Hessian {
    dense: Option<Dense>,
}

struct Dense {
    sum: Symmetric,
    factor: Symmetric,
    /// The weight with which each row is in `sum`.
    applied: Vec<f64>,
    /// The largest that each diagonal entry of `sum` has been.
    peaks: Vec<f64>,
}

impl Dense {
    /// Returns false if rows have left that were so large that their rounding drowns the rest.
    fn update(&mut self, rows: &Rows, terms: &[(u32, f64)]) -> bool {
        self.sum.add_outer_products(rows, terms);
        self.peaks.iter_mut().enumerate().fold(true, |is_sound, (i, peak)| {
            *peak = peak.max(self.sum.row(i)[i]);
            is_sound && self.sum.row(i)[i] >= 1e-4 * *peak
        })
    }
}

/// The diagonal of I. The bias gets a token entry, so that a flat equation still has a direction.
fn ridge(design: &Design, i: usize, scale: f64) -> f64 {
    if design.bias_column() == Some(i) { 1e-9 * (scale * design.scales.typical).min(1.0) } else { 1.0 }
}

impl Hessian {
    /// The direction, with a residual of at most `accuracy` times the gradient.
    pub fn direction(
        &mut self,
        design: &Design,
        curvature: &Curvature,
        gradient: &[f64],
        accuracy: f64,
    ) -> Solved<Vec<f64>> {
        // A factorization doesn't mind the features' units, but conjugate gradients do.
        let is_even = design.scales.row_square < 1e6 * design.scales.least;
        if self.dense.is_none()
            && is_even
            && let Some(direction) = Self::conjugate_gradients(design, curvature, gradient, accuracy)
        {
            return Ok(direction);
        }
        if design.is_wide() {
            return Err(Failure::not_converged(
                1.0,
                "there are too many features for Newton's matrix".into(),
            ));
        }
        let mut direction: Vec<f64> = gradient.iter().map(|g| -g / curvature.scale).collect();
        self.factor(design, curvature).solve(&mut direction);
        Ok(direction)
    }

    /// The Cholesky factor of the matrix divided by κ.
    pub fn factor(&mut self, design: &Design, curvature: &Curvature) -> &Symmetric {
        let rows = design.rows();
        let dense = self.dense.get_or_insert_with(|| Dense {
            sum: Symmetric::zeros(rows.width()),
            factor: Symmetric::zeros(rows.width()),
            applied: vec![0.0; rows.count()],
            peaks: vec![0.0; rows.width()],
        });
        let mut wanted = vec![0.0; rows.count()];
        curvature.which.iter().zip(curvature.weights).for_each(|(&i, &weight)| wanted[i as usize] = weight);
        let changes = wanted.iter().zip(&dense.applied).enumerate().filter(|(_, (new, old))| new != old);
        let changes: Vec<(u32, f64)> = changes.map(|(i, (new, old))| (i as u32, new - old)).collect();
        if changes.len() >= curvature.which.len() || !dense.update(rows, &changes) {
            dense.sum.clear();
            dense.peaks.fill(0.0);
            let terms: Vec<_> =
                curvature.which.iter().copied().zip(curvature.weights.iter().copied()).collect();
            dense.update(rows, &terms);
        }
        dense.applied = wanted;
        // Past this the 1 on the diagonal is lost to rounding in the sum, and pivots would vanish.
        let floor = |i: usize| 1e-13 * dense.sum.row(i)[i];
        dense.factor.assign_shifted(&dense.sum, |i| {
            (ridge(design, i, curvature.scale) / curvature.scale).max(floor(i))
        });
        dense.factor.factorize(1e-14);
        &dense.factor
    }

    /// `None` once a factorization would have been quicker.
    fn conjugate_gradients(
        design: &Design,
        curvature: &Curvature,
        gradient: &[f64],
        accuracy: f64,
    ) -> Option<Vec<f64>> {
        let rows = design.rows();
        let (active, width) = (curvature.which.len() as f64, rows.width() as f64);
        // What building and factoring the matrix costs, in rows read. Rows beyond the cache are dearer.
        let is_cached = rows.count() * rows.stride() < CACHED_ENTRIES;
        let budget = if design.is_wide() {
            // What rotating the rows costs.
            0.2 * (rows.count() as f64).powi(2)
        } else {
            (0.05 * active * width + 0.1 * width * width) * if is_cached { 1.0 } else { 0.2 }
        };
        let mut direction = vec![0.0; gradient.len()];
        let mut residual: Vec<f64> = gradient.iter().map(|g| -g).collect();
        let (mut search, mut image) = (residual.clone(), direction.clone());
        let mut square = dot(&residual, &residual);
        let target = accuracy * accuracy * square;
        let mut read = 0.0;
        while square > target {
            if read > budget {
                return None;
            }
            read += active + 8.0;
            image.fill(0.0);
            rows.weighted_square(curvature.which, curvature.weights, &search, &mut image);
            image.iter_mut().for_each(|value| *value *= curvature.scale);
            add_scaled(&mut image, 1.0, &search);
            if let Some(column) = design.bias_column() {
                image[column] += (ridge(design, column, curvature.scale) - 1.0) * search[column];
            }
            let length = square / dot(&search, &image);
            add_scaled(&mut direction, length, &search);
            add_scaled(&mut residual, -length, &image);
            let previous = std::mem::replace(&mut square, dot(&residual, &residual));
            search
                .iter_mut()
                .zip(&residual)
                .for_each(|(search, residual)| *search = residual + square / previous * *search);
        }
        square.is_finite().then_some(direction)
    }
}
