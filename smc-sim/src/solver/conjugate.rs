//! Newton's equation (I + κ·Σ ω·z·zᵀ)·d = −g by conjugate gradients, each step of which is one pass over the rows with curvature.

use super::Design;
use super::hessian::{Curvature, Direction};
use super::passes::RUN;
use smc_core::linalg::{Real, Rows, add_scaled, dot, vectorized, zeros};

/// About what a last-level cache holds.
const CACHED_ENTRIES: usize = 2 << 20;
/// Building Newton's matrix costs the first times rows × width, and factoring it the second times width², in rows read.
const MATRIX_COST: (f64, f64) = (0.08, 0.06);
/// Rotating M rows costs as much as reading this times M² of them.
const ROTATION_COST: f64 = 0.2;
/// A solve that has needed many passes will need more, and one matrix serves for them all. So this part counts again.
const SPENT_SHARE: f64 = 0.3;

/// How many rows one direction may read, after earlier ones have read `spent`.
pub fn budget<T: Real>(design: &Design, rows: &Rows<T>, active: f64, spent: f64) -> f64 {
    if design.is_wide() {
        return ROTATION_COST * (rows.count() as f64).powi(2);
    }
    // A row beyond the cache takes about twice as long to read.
    let (width, is_cached) = (rows.width() as f64, rows.count() * rows.stride() < CACHED_ENTRIES);
    let matrix = (MATRIX_COST.0 * active + MATRIX_COST.1 * width) * width * if is_cached { 1.0 } else { 0.5 };
    matrix - SPENT_SHARE * spent
}

/// `None` once a factorization would have been quicker. It adds the rows that it reads to `spent`.
pub fn conjugate_gradients<T: Real>(
    design: &Design,
    rows: &Rows<T>,
    curvature: &Curvature,
    gradient: &[f64],
    accuracy: f64,
    spent: &mut f64,
) -> Option<Direction> {
    let Curvature { which, weights, scale } = *curvature;
    let budget = budget(design, rows, which.len() as f64, *spent);
    let (mut dots, mut fields) = (zeros::<T>(which.len()), zeros::<f64>(which.len()));
    let [mut step, mut residual, mut of_loss, mut image, mut combination_change] =
        [(); 5].map(|()| zeros(gradient.len()));
    let mut narrow = Rows::<T>::zeros(2, rows.width());
    let (narrow_search, product) = narrow.data_mut().split_at_mut(rows.stride());
    let is_solved = vectorized(
        #[inline(always)]
        || {
            let weights: Vec<T> = weights.iter().map(|&weight| T::of(weight)).collect();
            add_scaled(&mut residual, -1.0, gradient);
            let (mut search, mut square, mut read) = (residual.clone(), dot(gradient, gradient), 0.0);
            let target = accuracy * accuracy * square;
            while square > target {
                if read > budget {
                    return false;
                }
                read += which.len() as f64 + 8.0;
                narrow_search.iter_mut().zip(&search).for_each(|(narrow, &wide)| *narrow = T::of(wide));
                of_loss.fill(0.0);
                for ((which, weights), dots) in
                    which.chunks(RUN).zip(weights.chunks(RUN)).zip(dots.chunks_mut(RUN))
                {
                    product.fill(T::ZERO);
                    rows.weighted_square(which, weights, narrow_search, dots, product);
                    of_loss.iter_mut().zip(&*product).for_each(|(sum, term)| *sum += scale * term.widened());
                }
                image
                    .iter_mut()
                    .zip(&search)
                    .zip(&of_loss)
                    .for_each(|((image, search), of_loss)| *image = search + of_loss);
                if let Some(column) = design.bias_column() {
                    image[column] += (curvature.ridge(design, column) - 1.0) * search[column];
                }
                let length = square / dot(&search, &image);
                add_scaled(&mut step, length, &search);
                add_scaled(&mut residual, -length, &image);
                fields.iter_mut().zip(&dots).for_each(|(field, dot)| *field += length * dot.widened());
                add_scaled(&mut combination_change, length, &of_loss);
                let previous = std::mem::replace(&mut square, dot(&residual, &residual));
                let kept = square / previous;
                search
                    .iter_mut()
                    .zip(&residual)
                    .for_each(|(search, residual)| *search = residual + kept * *search);
            }
            *spent += read;
            square.is_finite()
        },
    );
    is_solved.then_some(Direction { step, products: Some((fields, combination_change)) })
}
