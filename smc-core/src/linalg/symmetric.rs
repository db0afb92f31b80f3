//! Symmetric matrices, kept in their upper triangle, and their rank updates.

use pulp::{Arch, Simd, WithSimd};

use super::tiles::{Factors, Update};
use super::{LANES, Real, Rows, add_scaled, vectorized};

/// How many rows one pass of a rank update takes: few enough that they stay in cache.
pub(super) const DEPTH: usize = 64;

#[derive(Debug)]
pub struct Symmetric<T = f64> {
    /// With zero rows below, up to a multiple of [`LANES`].
    pub(super) entries: Rows<T>,
    /// Rows of an update, cut into cache lines: the first line of every row, then the second, and so on.
    packed: Option<Rows<T>>,
}

impl<T: Real> Symmetric<T> {
    pub fn zeros(size: usize) -> Self {
        Self { entries: Rows::zeros(size.next_multiple_of(LANES), size), packed: None }
    }

    pub fn size(&self) -> usize {
        self.entries.width()
    }

    /// An entry of the upper triangle, and 0 anywhere else.
    #[inline]
    pub fn upper(&self, i: usize, j: usize) -> T {
        if i <= j && j < self.size() { self.row(i)[j] } else { T::ZERO }
    }

    pub fn clear(&mut self) {
        self.entries.data_mut().fill(T::ZERO);
    }

    /// Row `i`. Its entries left of the diagonal mean nothing.
    #[inline]
    pub fn row(&self, i: usize) -> &[T] {
        self.entries.row(i)
    }

    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [T] {
        self.entries.row_mut(i)
    }

    /// Adds Σ weight·z·zᵀ over the given rows z. The weights may have either sign.
    pub fn add_outer_products(&mut self, rows: &Rows<T>, terms: &[(u32, f64)]) {
        let size = self.size();
        let packed = self.packed.get_or_insert_with(|| Rows::zeros(DEPTH, size));
        for sign in [1.0, -1.0] {
            let of_sign: Vec<_> = terms.iter().filter(|term| sign * term.1 > 0.0).collect();
            for chunk in of_sign.chunks(DEPTH) {
                let scaled =
                    chunk.iter().map(|&&(i, weight)| (rows.row(i as usize), T::of(weight.abs()).root()));
                let stride = self.entries.stride();
                let target = self.entries.data_mut();
                Arch::new().dispatch(Packed { scaled, packed, sign: T::of(sign), target, stride, corner: 0 });
            }
        }
    }

    /// Subtracts u·uᵀ from the rows from `end` on, for each of the rows u in first..end.
    pub(super) fn eliminate(&mut self, first: usize, end: usize) {
        let (size, stride) = (self.size(), self.entries.stride());
        let packed = self.packed.get_or_insert_with(|| Rows::zeros(DEPTH, size));
        let (above, target) = self.entries.data_mut().split_at_mut(end * stride);
        let scaled = above[first * stride..].chunks_exact(stride).map(|row| (&row[end..], T::ONE));
        Arch::new().dispatch(Packed { scaled, packed, sign: -T::ONE, target, stride, corner: end });
    }

    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.entries
            .data()
            .iter()
            .step_by(self.entries.stride() + 1)
            .take(self.size())
            .map(|entry| entry.widened())
    }

    /// Becomes `other`, with `shift(i, entry)` added to each entry on the diagonal.
    pub fn assign_shifted(&mut self, other: &Self, shift: impl Fn(usize, f64) -> f64) {
        let (size, stride) = (self.size(), self.entries.stride().max(1));
        let rows =
            self.entries.data_mut().chunks_exact_mut(stride).zip(other.entries.data().chunks_exact(stride));
        vectorized(
            #[inline(always)]
            move || {
                for (i, (row, given)) in rows.take(size).enumerate() {
                    let from = i / T::LANES * T::LANES;
                    let lines =
                        row[from..].chunks_exact_mut(T::LANES).zip(given[from..].chunks_exact(T::LANES));
                    lines.for_each(|(to, line)| to.copy_from_slice(line));
                    row[i] = given[i] + T::of(shift(i, given[i].widened()));
                }
            },
        );
    }
}

impl Symmetric {
    pub fn plus(mut self, mut other: Self) -> Self {
        add_scaled(self.entries.data_mut(), 1.0, other.entries.data_mut());
        self
    }
}

/// target += sign·PᵀP from the column `corner` on, where P holds the `scaled` rows.
struct Packed<'a, T, I> {
    scaled: I,
    packed: &'a mut Rows<T>,
    sign: T,
    target: &'a mut [T],
    stride: usize,
    corner: usize,
}

impl<'a, T: Real, I: ExactSizeIterator<Item = (&'a [T], T)>> WithSimd for Packed<'_, T, I> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { scaled, packed, sign, target, stride, corner } = self;
        let (data, depth, count) = (packed.data_mut(), scaled.len(), target.len() / stride.max(1));
        let line_step = depth * T::LANES;
        for (k, (row, scale)) in scaled.enumerate() {
            for (line, from) in row.chunks_exact(T::LANES).enumerate() {
                let to = T::vectors_mut::<S>(&mut data[line * line_step + k * T::LANES..][..T::LANES]);
                for (to, &from) in to.iter_mut().zip(T::vectors::<S>(from)) {
                    *to = T::times(simd, from, scale.splat(simd));
                }
            }
        }
        let factors = Factors { data, depth, row_step: T::LANES, line_step };
        let lines = (stride - corner) / T::LANES;
        Update { factors, sign, target: &mut target[corner..], first: 0, stride, lines }.run(simd, count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn updates_agree<T: Real>(tolerance: f64) {
        let (depth, size) = (5, 88);
        let entry = |k: usize, j: usize| ((k * k + 3 * j * j + k * j) as f64).sin();
        let mut rows = Rows::<T>::zeros(depth, size);
        (0..depth).for_each(|k| (0..size).for_each(|j| rows.row_mut(k)[j] = T::of(entry(k, j))));
        for instructions in 0..4 {
            let (mut sum, packed) = (Symmetric::<T>::zeros(size), &mut Rows::zeros(DEPTH, size));
            let scaled = (0..depth).map(|k| (rows.row(k), T::ONE));
            let (stride, target) = (rows.stride(), sum.entries.data_mut());
            let update = Packed { scaled, packed, sign: T::ONE, target, stride, corner: 0 };
            match instructions {
                0 => Arch::new().dispatch(update),
                1 => pulp::Scalar256b.vectorize(update),
                2 => pulp::Scalar128b.vectorize(update),
                _ => pulp::Scalar.vectorize(update),
            }
            for (i, j) in (0..size).flat_map(|i| (i..size).map(move |j| (i, j))) {
                let expected: f64 = (0..depth).map(|k| entry(k, i) * entry(k, j)).sum();
                assert!((sum.upper(i, j).widened() - expected).abs() < tolerance);
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_update() {
        updates_agree::<f64>(1e-14);
        updates_agree::<f32>(1e-5);
    }
}
