//! Symmetric matrices, kept in their upper triangle: rank updates, and Cholesky's UᵀU built on them.

use pulp::{Arch, Simd, WithSimd};

use super::{LANES, MultiplyAdd, Rows, add_scaled, dot, vectorized};

/// How many rows one pass of a rank update takes: few enough that they stay in cache.
const DEPTH: usize = 64;
/// How many rows Cholesky factors before it updates the rest.
const PANEL: usize = 16;

#[derive(Debug)]
pub struct Symmetric {
    entries: Rows,
    /// Rows of an update, cut into strips of [`LANES`] columns: strip by strip, then row by row.
    packed: Rows,
}

impl Symmetric {
    pub fn zeros(size: usize) -> Self {
        let padded = size.next_multiple_of(LANES);
        Self { entries: Rows::zeros(padded, size), packed: Rows::zeros(DEPTH, size) }
    }

    pub fn size(&self) -> usize {
        self.entries.width()
    }

    /// An entry of the upper triangle, and 0 anywhere else.
    #[inline]
    pub fn upper(&self, i: usize, j: usize) -> f64 {
        if i <= j && j < self.size() { self.row(i)[j] } else { 0.0 }
    }

    pub fn plus(mut self, mut other: Self) -> Self {
        add_scaled(self.entries.data_mut(), 1.0, other.entries.data_mut());
        self
    }

    pub fn clear(&mut self) {
        self.entries.data_mut().fill(0.0);
    }

    /// Row `i`. Its entries left of the diagonal mean nothing.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        self.entries.row(i)
    }

    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        self.entries.row_mut(i)
    }

    /// Adds Σ weight·z·zᵀ over the given rows z. The weights may have either sign.
    pub fn add_outer_products(&mut self, rows: &Rows, terms: &[(u32, f64)]) {
        for sign in [1.0, -1.0] {
            let of_sign: Vec<_> = terms.iter().filter(|term| sign * term.1 > 0.0).collect();
            for chunk in of_sign.chunks(DEPTH) {
                for (k, &&(i, weight)) in chunk.iter().enumerate() {
                    pack(self.packed.data_mut(), chunk.len(), k, rows.row(i as usize), weight.abs().sqrt());
                }
                self.update_from_packed(0, chunk.len(), sign);
            }
        }
    }

    fn update_from_packed(&mut self, corner: usize, depth: usize, sign: f64) {
        let stride = self.entries.stride();
        let target = &mut self.entries.data_mut()[corner * stride + corner..];
        Arch::new().dispatch(Update {
            target,
            stride,
            size: stride - corner,
            packed: self.packed.data_mut(),
            depth,
            sign,
        });
    }

    /// Becomes `other` with `diagonal` added.
    pub fn assign_shifted(&mut self, other: &Self, diagonal: impl Fn(usize) -> f64) {
        for i in 0..self.entries.width() {
            let from = i / LANES * LANES;
            self.row_mut(i)[from..].copy_from_slice(&other.row(i)[from..]);
            self.row_mut(i)[i] += diagonal(i);
        }
    }

    /// Replaces the matrix by U, where UᵀU is the matrix.
    ///
    /// A pivot below `floor` times its diagonal entry gives a row of zeros, so a singular matrix has a factor too.
    pub fn factorize(&mut self, floor: f64) {
        let size = self.entries.width();
        let floors: Vec<f64> = (0..size).map(|i| floor * self.row(i)[i]).collect();
        let depth = if size > 400 { 2 * PANEL } else { PANEL };
        for first in (0..size).step_by(depth) {
            let end = (first + depth).min(size);
            Arch::new().dispatch(Panel { entries: &mut self.entries, first, end, floors: &floors });
            if end < size {
                for i in first..end {
                    pack(self.packed.data_mut(), depth, i - first, &self.entries.row(i)[end..], 1.0);
                }
                self.update_from_packed(end, depth, -1.0);
            }
        }
    }

    /// For a factor U: x becomes U⁻ᵀx.
    pub fn solve_lower(&self, x: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                for i in 0..self.entries.width() {
                    let (row, from) = (self.row(i), i / LANES * LANES);
                    let value = if row[i] > 0.0 { x[i] / row[i] } else { 0.0 };
                    add_scaled(&mut x[from..], -value, &row[from..]);
                    x[i] = value;
                }
            },
        );
    }

    /// For a factor U: x becomes (UᵀU)⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        self.solve_lower(x);
        vectorized(
            #[inline(always)]
            || {
                for i in (0..self.entries.width()).rev() {
                    let (row, from) = (self.row(i), i / LANES * LANES);
                    let right = std::mem::take(&mut x[i]);
                    x[i] = if row[i] > 0.0 { (right - dot(&row[from..], &x[from..])) / row[i] } else { 0.0 };
                }
            },
        );
    }
}

/// Writes `scale`·`row` as row `k` of `depth` into each strip.
fn pack(packed: &mut [f64], depth: usize, k: usize, row: &[f64], scale: f64) {
    let strips = packed.as_chunks_mut::<LANES>().0[k..].iter_mut().step_by(depth);
    for (to, from) in strips.zip(row.as_chunks::<LANES>().0) {
        *to = from.map(|value| scale * value);
    }
}

/// Factors the rows first..end, to which all earlier rows have been applied.
struct Panel<'a> {
    entries: &'a mut Rows,
    first: usize,
    end: usize,
    floors: &'a [f64],
}

impl WithSimd for Panel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for i in self.first..self.end {
            let mut column = [0.0; 2 * PANEL];
            for k in self.first..i {
                column[k - self.first] = -self.entries.row(k)[i];
            }
            let (above, row) = self.entries.split_at_row(i, i / LANES * LANES);
            for k in (self.first..i).step_by(4) {
                // Past the last row above, the coefficients are zero.
                let which = std::array::from_fn(|j| (k + j).min(i - 1) as u32);
                above.add_rows::<S, 4>(simd, which, std::array::from_fn(|j| column[k + j - self.first]), row);
            }
            let pivot = row[i % LANES];
            let scale = if pivot > self.floors[i] { pivot.sqrt().recip() } else { 0.0 };
            row.iter_mut().for_each(|entry| *entry *= scale);
            // The triangular solves run over whole registers, and need zeros left of the diagonal.
            for (j, entry) in row[..LANES].iter_mut().enumerate() {
                *entry = if j < i % LANES { 0.0 } else { *entry };
            }
        }
    }
}

/// target += sign·PᵀP on and above the diagonal blocks, for the packed rows P.
struct Update<'a> {
    target: &'a mut [f64],
    stride: usize,
    size: usize,
    packed: &'a [f64],
    depth: usize,
    sign: f64,
}

impl Update<'_> {
    /// One tile of `R` rows by `STRIPS` strips of `V` registers, summed in registers.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const STRIPS: usize, const V: usize>(
        &mut self,
        simd: S,
        row: usize,
        strip: usize,
    ) {
        let length = self.depth * LANES;
        let left = self.packed[row / LANES * length..][..length].as_chunks::<LANES>().0;
        let mut right = [left; STRIPS];
        for (s, right) in right.iter_mut().enumerate() {
            *right = &self.packed[(strip + s) * length..][..length].as_chunks::<LANES>().0[..left.len()];
        }
        let first = row % LANES / R * R;
        let mut sums = [[[simd.splat_f64s(0.0); V]; STRIPS]; R];
        for (k, left) in left.iter().enumerate() {
            for (r, sums) in sums.iter_mut().enumerate() {
                let factor = simd.splat_f64s(left[first + r]);
                for s in 0..STRIPS {
                    let right = S::as_simd_f64s(&right[s][k]).0;
                    for v in 0..V {
                        sums[s][v] = simd.multiply_add(factor, right[v], sums[s][v]);
                    }
                }
            }
        }
        let sign = simd.splat_f64s(self.sign);
        for (r, sums) in sums.iter().enumerate() {
            let target = S::as_mut_simd_f64s(
                &mut self.target[(row + r) * self.stride + strip * LANES..][..STRIPS * LANES],
            )
            .0;
            for s in 0..STRIPS {
                for v in 0..V {
                    target[s * V + v] = simd.multiply_add(sign, sums[s][v], target[s * V + v]);
                }
            }
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, const R: usize, const STRIPS: usize, const V: usize>(&mut self, simd: S) {
        let strips = self.size / LANES;
        for row in (0..self.size).step_by(R) {
            let mut strip = row / LANES;
            while strip + STRIPS <= strips {
                self.tile::<S, R, STRIPS, V>(simd, row, strip);
                strip += STRIPS;
            }
            for strip in strip..strips {
                self.tile::<S, R, 1, V>(simd, row, strip);
            }
        }
    }
}

impl WithSimd for Update<'_> {
    type Output = ();

    /// The tile is as large as the registers of each instruction set allow.
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        match S::F64_LANES {
            8 => self.sweep::<S, 8, 3, 1>(simd),
            4 => self.sweep::<S, 4, 1, 2>(simd),
            2 => self.sweep::<S, 4, 1, 4>(simd),
            _ => self.sweep::<S, 2, 1, 8>(simd),
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    fn sample(count: usize, width: usize) -> (Rows, DMatrix<f64>) {
        let dense = DMatrix::from_fn(count, width, |i, j| ((i * i + 3 * j * j + i * j) as f64).sin());
        let mut rows = Rows::zeros(count, width);
        (0..count).for_each(|i| (0..width).for_each(|j| rows.row_mut(i)[j] = dense[(i, j)]));
        (rows, dense)
    }

    #[test]
    fn solves_agree_with_nalgebra() {
        for (count, width) in [(3, 1), (5, 9), (150, 37), (90, 420)] {
            let (rows, dense) = sample(count, width);
            let (mut gram, mut factor) = (Symmetric::zeros(width), Symmetric::zeros(width));
            let terms: Vec<_> = rows.indices().into_iter().flat_map(|i| [(i, 3.0), (i, -1.0)]).collect();
            gram.add_outer_products(&rows, &terms);
            factor.assign_shifted(&gram, |_| 0.5);
            factor.factorize(1e-14);
            let mut x = rows.row(0).to_vec();
            factor.solve(&mut x);
            let matrix: DMatrix<f64> =
                2.0 * dense.transpose() * &dense + 0.5 * DMatrix::identity(width, width);
            let expected = matrix.cholesky().unwrap().solve(&dense.row(0).transpose());
            assert!((DVector::from_row_slice(&x[..width]) - expected).amax() < 1e-12, "{count} by {width}");
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_update() {
        let (mut rows, dense) = sample(3 * 5, LANES);
        let packed = rows.data_mut();
        let mut targets = [[0.0; 24 * 24]; 4];
        let mut updates = targets.iter_mut().map(|target| Update {
            target,
            stride: 24,
            size: 24,
            packed,
            depth: 5,
            sign: 1.0,
        });
        Arch::new().dispatch(updates.next().unwrap());
        pulp::Scalar256b.vectorize(updates.next().unwrap());
        pulp::Scalar128b.vectorize(updates.next().unwrap());
        pulp::Scalar.vectorize(updates.next().unwrap());
        for (i, j) in (0..24).flat_map(|i| (i..24).map(move |j| (i, j))) {
            let expected: f64 =
                (0..5).map(|k| dense[(i / 8 * 5 + k, i % 8)] * dense[(j / 8 * 5 + k, j % 8)]).sum();
            assert!(targets.iter().all(|target| (target[i * 24 + j] - expected).abs() < 1e-14));
        }
    }
}
