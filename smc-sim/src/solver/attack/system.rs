//! Newton's equation under attack. A row z acts as z − εs, where s is the gradient of the norm, so the matrix is
//!
//! ```text
//! H = D − γ·ssᵀ + κ·Σ ω·(z − εs)(z − εs)ᵀ,      with a diagonal D and the rows' curvatures ω.
//! ```
//!
//! Conjugate gradients serve while they are cheaper, and never change the rows. After that, Σ ω·z·zᵀ is kept as a matrix.

use smc_core::linalg::{LANES, Real, Rows, Symmetric, add_scaled, dot, nonzero, vectorized, zeros};

use super::Attack;
use super::envelope::Curvature;
use crate::solver::certificate::Problem;
use crate::solver::l1::Gram;
use crate::solver::matrix::{DIAGONAL_FLOOR, LEAST_PIVOT, VANISHED_PIVOT};
use crate::solver::passes::{Passes, fitted};
use crate::solver::{Design, conjugate};

/// Single precision has digits to spare for a direction while the condition of H, once scaled, is below this.
const MAX_SINGLE_CONDITION: f64 = 1e4;

pub struct System<'a> {
    pub design: &'a Design,
    pub attack: Attack,
    /// s, without an entry for the bias.
    pub signs: &'a [f64],
    /// D, for every column, and γ.
    pub of_weights: Curvature,
    /// ω and κ.
    pub curvatures: &'a [f64],
    pub scale: f64,
}

/// What Newton's steps keep from one to the next.
pub struct Workspace {
    single: Option<Rows<f32>>,
    /// The rows that conjugate gradients have read so far.
    read: f64,
    gram: Option<Gram>,
    /// The factors' room. That in single precision is given up once its pivots are too small.
    factors: (Option<Symmetric<f32>>, Option<Symmetric>),
}

impl Workspace {
    pub fn new(problem: &Problem) -> Self {
        let single = problem.settings.has_room_for_copy.then(|| problem.design.rows().in_single_precision());
        Self { single, read: 0.0, gram: None, factors: (None, None) }
    }
}

impl System<'_> {
    /// −H⁻¹·gradient, with a residual of about `accuracy` times the gradient.
    pub fn direction(&self, workspace: &mut Workspace, gradient: &[f64], accuracy: f64) -> Vec<f64> {
        if workspace.gram.is_none()
            && let Some(direction) = self.conjugate_gradients(workspace, gradient, accuracy)
        {
            return direction;
        }
        let (width, (single, double)) = (self.design.rows().width(), &mut workspace.factors);
        if workspace.gram.is_none() && workspace.single.is_some() {
            *single = Some(Symmetric::zeros(width));
        }
        let gram = workspace.gram.get_or_insert_default();
        gram.update(self.design, (0..width).collect(), self.curvatures);
        if let (Some(factor), Some(rows)) = (single.as_mut(), &workspace.single)
            && self.factorize(gram, factor) > LEAST_PIVOT
        {
            return self.solved(factor, rows, gradient);
        }
        let factor = double.get_or_insert_with(|| Symmetric::zeros(width));
        *single = None;
        self.factorize(gram, factor);
        self.solved(factor, self.design.rows(), gradient)
    }

    fn solved<T: Real>(&self, factor: &Symmetric<T>, rows: &Rows<T>, gradient: &[f64]) -> Vec<f64> {
        let unit = dot(gradient, gradient).sqrt();
        let mut solved = fitted(&gradient.iter().map(|entry| entry / unit).collect::<Vec<_>>(), rows);
        factor.solve(&mut solved);
        solved[..gradient.len()].iter().map(|entry| -unit / self.scale * entry.widened()).collect()
    }

    /// s on the columns of `gram`.
    pub fn signs_of(&self, gram: &Gram) -> Vec<f64> {
        gram.columns().iter().map(|&j| self.signs.get(j).copied().unwrap_or(0.0)).collect()
    }

    /// Makes `factor` Cholesky's factor of H/κ, on the columns of `gram`. Returns its least pivot, as a part of that one's entry.
    pub fn factorize<T: Real>(&self, gram: &Gram, factor: &mut Symmetric<T>) -> f64 {
        let (radius, mut s, (sum, curvatures)) = (self.attack.radius, self.signs_of(gram), gram.sum());
        let (which, weights) = nonzero(curvatures);
        // H/κ is the sum, with D/κ, less s·pᵀ + p·sᵀ.
        let mut p = zeros(gram.rows().stride());
        s.resize(p.len(), 0.0);
        gram.rows().combine(&which, &weights, &mut p);
        let along =
            0.5 * (self.of_weights.radial / self.scale - radius * radius * weights.iter().sum::<f64>());
        p.iter_mut().zip(&s).for_each(|(p, s)| *p = radius * *p + along * s);
        let mut entries = zeros::<f64>(gram.columns().len());
        vectorized(
            #[inline(always)]
            || {
                for (i, &column) in gram.columns().iter().enumerate() {
                    let (from, given, row, (si, pi)) =
                        (i / T::LANES * T::LANES, sum.row(i), factor.row_mut(i), (s[i], p[i]));
                    let lines = given[from..]
                        .as_chunks::<LANES>()
                        .0
                        .iter()
                        .zip(s[from..].as_chunks::<LANES>().0)
                        .zip(p[from..].as_chunks::<LANES>().0);
                    for (line, ((given, s), p)) in
                        row[from..].as_chunks_mut::<LANES>().0.iter_mut().zip(lines)
                    {
                        *line = std::array::from_fn(|k| T::of(given[k] - (si * p[k] + pi * s[k])));
                    }
                    let own = (self.of_weights.diagonal[column] / self.scale).max(DIAGONAL_FLOOR * given[i]);
                    entries[i] = given[i].max(0.0) + own - 2.0 * si * pi;
                    row[i] = T::of(entries[i]);
                }
            },
        );
        factor.factorize(VANISHED_PIVOT);
        let pivots = factor.diagonal().zip(entries).map(|(root, entry)| root * root / entry);
        pivots.fold(1.0, |least, pivot| if pivot.is_finite() { pivot.min(least) } else { 0.0 })
    }

    /// Preconditioned by the diagonal that H would have for rows of the usual size. `None` once a factor would be quicker.
    fn conjugate_gradients(
        &self,
        workspace: &mut Workspace,
        gradient: &[f64],
        accuracy: f64,
    ) -> Option<Vec<f64>> {
        let Self { design, attack, signs, of_weights, curvatures, scale } = self;
        let (which, weights) = nonzero(curvatures);
        let total = scale * weights.iter().sum::<f64>();
        let sizes = design.scales.columns.iter().copied().chain([design.scales.bias_unit()]);
        let mut inverses: Vec<f64> = of_weights
            .diagonal
            .iter()
            .zip(sizes)
            .map(|(own, size)| (own + total * size * size).recip())
            .collect();
        inverses.resize(gradient.len(), 0.0);
        let least =
            of_weights.diagonal[..signs.len()].iter().fold(f64::INFINITY, |least, &own| own.min(least));
        let is_moderate =
            total * design.scales.row_square < MAX_SINGLE_CONDITION * least * signs.len() as f64;
        let single = workspace.single.as_ref().filter(|_| is_moderate);
        let passes = single.map_or(Passes::Double(design.rows()), Passes::Single);
        let budget = conjugate::budget(design, design.rows(), which.len() as f64, workspace.read);

        let scaled =
            |vector: &[f64]| vector.iter().zip(&inverses).map(|(x, inverse)| x * inverse).collect::<Vec<_>>();
        let (mut direction, mut residual) =
            (zeros(gradient.len()), gradient.iter().map(|g| -g).collect::<Vec<_>>());
        let mut search = scaled(&residual);
        let (mut square, mut read) = (dot(&residual, &search), 0.0);
        // Single precision holds a vector of about the size 1.
        let unit = dot(&search, &search).sqrt();
        let target = accuracy * accuracy * square;
        while square > target {
            if read > budget {
                return None;
            }
            read += which.len() as f64 + 8.0;
            let along = dot(signs, &search);
            let mut forces = passes.project(&which, &search.iter().map(|x| x / unit).collect::<Vec<_>>());
            forces
                .iter_mut()
                .zip(&weights)
                .for_each(|(e, omega)| *e = omega * (*e - attack.radius * along / unit));
            let mut image = zeros(gradient.len());
            passes.combine(&which, &forces, &mut image);
            for ((image, x), own) in image.iter_mut().zip(&search).zip(&of_weights.diagonal) {
                *image = scale * unit * *image + own * x;
            }
            let of_rows = scale * unit * attack.radius * forces.iter().sum::<f64>();
            add_scaled(&mut image, -(of_rows + of_weights.radial * along), signs);
            let length = square / dot(&search, &image);
            add_scaled(&mut direction, length, &search);
            add_scaled(&mut residual, -length, &image);
            let mut next = scaled(&residual);
            let previous = std::mem::replace(&mut square, dot(&residual, &next));
            add_scaled(&mut next, square / previous, &search);
            search = next;
        }
        workspace.read += read;
        square.is_finite().then_some(direction)
    }
}
