//! The RBF kernel exp(−γ|x − x′|²). Its distances come from the differences, since |x|² − 2x·x′ + |x′|² would lose its
//! digits to an offset.

use pulp::{Arch, Simd, WithSimd};

use crate::linalg::{Real, Rows, add_compensated, sum_over, vectorized};
use crate::numeric::decay;

/// So many patterns are worked on side by side: two of the widest registers.
const TILE: usize = 16;
/// So many centres share one pass over a tile.
const GROUP: usize = 4;

/// One value of the kernel.
#[inline]
pub fn rbf(gamma: f64, x: &[f64], y: &[f64]) -> f64 {
    (-gamma * sum_over([x, y], |[x, y]| [(x - y) * (x - y)])[0]).exp()
}

/// Writes up to [`TILE`] patterns feature by feature.
fn fill_tile(tile: &mut [f64], patterns: &[f64], features: usize) {
    for (i, pattern) in patterns.chunks_exact(features).enumerate() {
        tile.chunks_exact_mut(TILE).zip(pattern).for_each(|(feature, &x)| feature[i] = x);
    }
}

/// The kernel between each of the `centres` and each pattern of a tile.
#[inline(always)]
fn values<S: Simd, const K: usize>(
    simd: S,
    gamma: f64,
    tile: &[f64],
    centres: [&[f64]; K],
) -> [[f64; TILE]; K] {
    let (per_feature, mut found) = (TILE / S::F64_LANES, [[0.0; TILE]; K]);
    let features = tile.len() / TILE;
    let mut centres = centres;
    for centre in &mut centres {
        *centre = &centre[..features];
    }
    for first in (0..per_feature).step_by(2) {
        let mut squares = [[simd.splat_f64s(0.0); 2]; K];
        for (j, feature) in (0..features).zip(f64::vectors::<S>(tile).chunks_exact(per_feature)) {
            for k in 0..K {
                let centre = simd.splat_f64s(centres[k][j]);
                for half in 0..2 {
                    let difference = simd.sub_f64s(feature[first + half], centre);
                    squares[k][half] = f64::multiply_add(simd, difference, difference, squares[k][half]);
                }
            }
        }
        for k in 0..K {
            f64::vectors_mut::<S>(&mut found[k])[first..first + 2].copy_from_slice(&squares[k]);
        }
    }
    for value in found.as_flattened_mut() {
        *value = decay(gamma * *value);
    }
    found
}

/// Patterns, laid out to give their kernel with any other quickly.
#[doc(hidden)]
pub struct RbfRows {
    gamma: f64,
    tiles: Rows,
}

impl RbfRows {
    /// The length of a [`column`](Self::column) is a multiple of this.
    pub const PADDING: usize = TILE;

    /// `inputs` holds one pattern after another.
    pub fn new(gamma: f64, inputs: &[f64], features: usize) -> Self {
        let mut tiles = Rows::zeros((inputs.len() / features).div_ceil(TILE), TILE * features);
        for (i, patterns) in inputs.chunks(TILE * features).enumerate() {
            fill_tile(tiles.row_mut(i), patterns, features);
        }
        Self { gamma, tiles }
    }

    /// The kernel of each pattern with `centre`, to the very digits that an [`RbfExpansion`] has.
    pub fn column(&self, centre: &[f64], out: &mut [f64]) {
        struct Column<'a>(&'a RbfRows, &'a [f64], &'a mut [f64]);
        impl WithSimd for Column<'_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let Self(RbfRows { gamma, tiles }, centre, out) = self;
                for (i, out) in out.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
                    [*out] = values(simd, *gamma, tiles.row(i), [centre]);
                }
            }
        }
        Arch::new().dispatch(Column(self, centre, out));
    }
}

/// Functions Σⱼ cⱼ·exp(−γ|x − xⱼ|²) that share their centres xⱼ.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct RbfExpansion<'a> {
    pub gamma: f64,
    /// One after another, each of `features` numbers.
    pub centres: &'a [f64],
    pub features: usize,
    /// For each centre, its coefficient in each of the `functions`.
    pub coefficients: &'a [f64],
    pub functions: usize,
}

/// A centre, and the functions in which it has a coefficient.
type Term<'a> = (&'a [f64], Vec<(usize, f64)>);

/// Adds the terms to each function's sums on one tile, which have their rounding errors beside them.
struct AddTerms<'a> {
    gamma: f64,
    terms: &'a [Term<'a>],
    tile: &'a [f64],
    sums: &'a mut [[[f64; TILE]; 2]],
}

impl WithSimd for AddTerms<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for group in self.terms.chunks(GROUP) {
            let mut centres = [group[0].0; GROUP];
            for (centre, term) in centres.iter_mut().zip(group) {
                *centre = term.0;
            }
            for (kernel, (_, coefficients)) in values(simd, self.gamma, self.tile, centres).iter().zip(group)
            {
                for &(function, coefficient) in coefficients {
                    let [sums, errors] = &mut self.sums[function];
                    add_compensated(sums, errors, coefficient, kernel);
                }
            }
        }
    }
}

impl RbfExpansion<'_> {
    /// For each of `inputs`, the value of each function. At a large C the terms cancel, so the sums are compensated.
    pub fn at(&self, inputs: &[f64]) -> Vec<f64> {
        let Self { gamma, features, functions, .. } = *self;
        let nonzero =
            |own: &[f64]| own.iter().copied().enumerate().filter(|term| term.1 != 0.0).collect::<Vec<_>>();
        let terms = self.centres.chunks(features).zip(self.coefficients.chunks(functions).map(nonzero));
        let terms: Vec<Term> = terms.filter(|term| !term.1.is_empty()).collect();
        let (mut tile, mut found) =
            (Rows::zeros(1, TILE * features), Vec::with_capacity(inputs.len() / features * functions));
        for patterns in inputs.chunks(TILE * features) {
            let mut sums = vec![[[0.0; TILE]; 2]; functions];
            vectorized(
                #[inline(always)]
                || fill_tile(tile.row_mut(0), patterns, features),
            );
            Arch::new().dispatch(AddTerms { gamma, terms: &terms, tile: tile.row(0), sums: &mut sums });
            for i in 0..patterns.len() / features {
                found.extend(sums.iter().map(|[sums, errors]| sums[i] + errors[i]));
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_and_expansions_have_the_kernels_values() {
        let inputs: Vec<f64> = (0..37 * 3).map(|i| 1e6 + f64::from(i * i).sin()).collect();
        let (pattern, mut column) = (|i: usize| &inputs[3 * i..][..3], [0.0; 48]);
        RbfRows::new(0.7, &inputs, 3).column(pattern(5), &mut column);
        let coefficients: Vec<f64> = (0..37).flat_map(|j| [f64::from(j == 5), f64::from(j % 3)]).collect();
        let sums = RbfExpansion {
            gamma: 0.7,
            centres: &inputs,
            features: 3,
            coefficients: &coefficients,
            functions: 2,
        }
        .at(&inputs);
        for i in 0..37 {
            let second: f64 = (0..37).map(|j| (j % 3) as f64 * rbf(0.7, pattern(i), pattern(j))).sum();
            assert!((column[i] - rbf(0.7, pattern(i), pattern(5))).abs() < 1e-15 && sums[2 * i] == column[i]);
            assert!((sums[2 * i + 1] - second).abs() < 1e-13);
        }
    }
}
