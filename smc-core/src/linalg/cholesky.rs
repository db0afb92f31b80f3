//! Cholesky's UᵀU, and solves with it. Both go by blocks of rows, whose corner is worked out in scalars.

use pulp::{Arch, Simd, WithSimd};

use super::symmetric::DEPTH;
use super::tiles::{Factors, Update};
use super::{LANES, Real, Rows, Symmetric, zeros};

const BLOCK: usize = LANES;

impl<T: Real> Symmetric<T> {
    /// Replaces the matrix by U, where UᵀU is the matrix.
    ///
    /// A pivot below `floor` times its diagonal entry gives a row of zeros, so a singular matrix has a factor too.
    pub fn factorize(&mut self, floor: f64) {
        let count = self.entries.count();
        let mut floors: Vec<T> = self.diagonal().map(|entry| T::of(floor * entry)).collect();
        floors.resize(count, T::ZERO);
        // A matrix that fits the first cache is one panel.
        let depth = if count * size_of::<T>() <= 1024 { count.max(1) } else { DEPTH };
        for first in (0..count).step_by(depth) {
            let end = (first + depth).min(count);
            Arch::new().dispatch(Panel { entries: &mut self.entries, first, end, floors: &floors });
            if end < count {
                self.eliminate(first, end);
            }
        }
    }

    /// For a factor U: x becomes U⁻ᵀx.
    pub fn solve_lower(&self, x: &mut [T]) {
        Arch::new().dispatch(Solve { factor: &self.entries, x, is_whole: false });
    }

    /// For a factor U: x becomes (UᵀU)⁻¹x.
    pub fn solve(&self, x: &mut [T]) {
        Arch::new().dispatch(Solve { factor: &self.entries, x, is_whole: true });
    }
}

/// Factors the rows first..end, to which all earlier rows have been applied.
struct Panel<'a, T> {
    entries: &'a mut Rows<T>,
    first: usize,
    end: usize,
    floors: &'a [T],
}

impl<T: Real> WithSimd for Panel<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let stride = self.entries.stride();
        for first in (self.first..self.end).step_by(BLOCK) {
            let (above, target) = self.entries.data_mut().split_at_mut(first * stride);
            if first > self.first {
                let (data, depth) = (&above[self.first * stride..], first - self.first);
                let factors = Factors { data, depth, row_step: stride, line_step: T::LANES };
                Update { factors, sign: -T::ONE, target, first, stride, lines: stride / T::LANES }
                    .run(simd, BLOCK);
            }
            factor_block(simd, &mut target[..BLOCK * stride], first, &self.floors[first..][..BLOCK]);
        }
    }
}

/// Factors one block of rows, whose diagonal starts in the column `first`.
#[inline(always)]
fn factor_block<T: Real, S: Simd>(simd: S, block: &mut [T], first: usize, floors: &[T]) {
    let (stride, from) = (block.len() / BLOCK, first / T::LANES * T::LANES);
    let mut corner = [[T::ZERO; BLOCK]; BLOCK];
    for (i, row) in corner.iter_mut().enumerate() {
        row.copy_from_slice(&block[i * stride + first..][..BLOCK]);
    }
    // Row j gains multiples[i][j] times row i. The roots wait, so that they don't hold up the next pivot.
    let (mut multiples, mut scales) = ([[T::ZERO; BLOCK]; BLOCK], [T::ZERO; BLOCK]);
    for i in 0..BLOCK {
        let (row, pivot) = (corner[i], corner[i][i]);
        scales[i] = if pivot > floors[i] && pivot > T::ZERO { T::ONE / pivot } else { T::ZERO };
        for j in i + 1..BLOCK {
            multiples[i][j] = -(row[j] * scales[i]);
            for k in j..BLOCK {
                corner[j][k] += multiples[i][j] * row[k];
            }
        }
    }
    for scale in &mut scales {
        *scale = scale.root();
    }
    let mut rows = block.chunks_exact_mut(stride).map(|row| T::vectors_mut::<S>(&mut row[from..]));
    let rows: [_; BLOCK] = std::array::from_fn(|_| rows.next().unwrap_or_default());
    for column in 0..rows[0].len() {
        let mut values = [T::ZERO.splat(simd); BLOCK];
        for j in 0..BLOCK {
            values[j] = rows[j][column];
            for i in 0..j {
                values[j] = T::multiply_add(simd, multiples[i][j].splat(simd), values[i], values[j]);
            }
            rows[j][column] = T::times(simd, values[j], scales[j].splat(simd));
        }
    }
    // The products run over whole cache lines, and need zeros left of the diagonal.
    for (i, row) in block.chunks_exact_mut(stride).enumerate() {
        for (j, entry) in row[from..][..T::LANES].iter_mut().enumerate() {
            *entry = if (j as u32) < (first - from + i) as u32 { T::ZERO } else { *entry };
        }
        row[first + i] = corner[i][i] * scales[i];
    }
}

struct Solve<'a, T> {
    factor: &'a Rows<T>,
    x: &'a mut [T],
    is_whole: bool,
}

impl<T: Real> WithSimd for Solve<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { factor, x, is_whole } = self;
        let (stride, blocks) = (factor.stride(), (0..factor.count()).step_by(BLOCK));
        let mut lower = zeros(factor.count());
        for first in blocks.clone() {
            let (corner, mut values) = (Corner::at(factor, first), [T::ZERO; BLOCK]);
            values.copy_from_slice(&x[first..][..BLOCK]);
            for i in 0..BLOCK {
                values[i] *= corner.inverses[i];
                for j in i + 1..BLOCK {
                    values[j] -= values[i] * corner.rows[i][j];
                }
            }
            lower[first..][..BLOCK].copy_from_slice(&values);
            let from = (first + BLOCK) / T::LANES * T::LANES;
            let rows = factor.view_from(from).pick(block_at(first), stride - from);
            rows.add_to(simd, values.map(|value| -value), &mut x[from..stride]);
        }
        x[..stride].fill(T::ZERO);
        if !is_whole {
            return x[..lower.len()].copy_from_slice(&lower);
        }
        for first in blocks.rev() {
            let (corner, from) = (Corner::at(factor, first), (first + BLOCK) / T::LANES * T::LANES);
            let rows = factor.view_from(from).pick(block_at(first), stride - from);
            let mut values = rows.dots(simd, &x[from..stride]);
            for i in (0..BLOCK).rev() {
                values[i] = (lower[first + i] - values[i]) * corner.inverses[i];
                for j in 0..i {
                    values[j] += values[i] * corner.rows[j][i];
                }
            }
            x[first..][..BLOCK].copy_from_slice(&values);
        }
    }
}

#[inline(always)]
fn block_at(first: usize) -> [usize; BLOCK] {
    std::array::from_fn(|i| first + i)
}

/// A block on the diagonal of a factor, and one over its pivots, or 0 for a row of zeros.
struct Corner<'a, T> {
    rows: [&'a [T]; BLOCK],
    inverses: [T; BLOCK],
}

impl<'a, T: Real> Corner<'a, T> {
    #[inline(always)]
    fn at(factor: &'a Rows<T>, first: usize) -> Self {
        let mut corner = Self { rows: [&[]; BLOCK], inverses: [T::ZERO; BLOCK] };
        let (data, stride) = (factor.data(), factor.stride());
        for i in 0..BLOCK {
            corner.rows[i] = &data[(first + i) * stride + first..][..BLOCK];
            corner.inverses[i] = corner.rows[i][i];
        }
        for entry in &mut corner.inverses {
            *entry = if *entry > T::ZERO { T::ONE / *entry } else { T::ZERO };
        }
        corner
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    fn solves_agree<T: Real>(tolerance: f64) {
        for (count, width) in [(3, 1), (5, 9), (150, 37), (70, 104), (90, 420)] {
            let dense = DMatrix::from_fn(count, width, |i, j| ((i * i + 3 * j * j + i * j) as f64).sin());
            let mut rows = Rows::<T>::zeros(count, width);
            (0..count).for_each(|i| (0..width).for_each(|j| rows.row_mut(i)[j] = T::of(dense[(i, j)])));
            let (mut gram, mut factor) = (Symmetric::zeros(width), Symmetric::zeros(width));
            let terms: Vec<_> = rows.indices().into_iter().flat_map(|i| [(i, 3.0), (i, -1.0)]).collect();
            gram.add_outer_products(&rows, &terms);
            factor.assign_shifted(&gram, |_, _| 0.5);
            factor.factorize(1e-14);
            let mut x = rows.row(0).to_vec();
            factor.solve(&mut x);
            let matrix: DMatrix<f64> =
                2.0 * dense.transpose() * &dense + 0.5 * DMatrix::identity(width, width);
            let expected = matrix.cholesky().unwrap().solve(&dense.row(0).transpose());
            let is_close = |(x, expected): (&T, &f64)| (x.widened() - expected).abs() < tolerance;
            assert!(x.iter().zip(&expected).all(is_close), "{count} by {width}");
            assert!(x[width..].iter().all(|&x| x == T::ZERO));
        }
    }

    #[test]
    fn solves_agree_with_nalgebra() {
        solves_agree::<f64>(1e-12);
        solves_agree::<f32>(1e-4);
    }
}
