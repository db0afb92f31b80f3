//! Many rows times one upper triangular matrix, or times its inverse, in place.

use pulp::{Arch, Simd, WithSimd};

use super::{LANES, Real, Symmetric};

type Strip = Vec<[f64; LANES]>;

/// Cut into strips of [`LANES`] columns, each from the top to the end of its block on the diagonal.
pub struct Triangular {
    strips: Vec<Strip>,
    /// A solve runs from the left, on the strips that it has finished; a product from the right, on the others.
    is_solve: bool,
}

impl Triangular {
    /// How many rows to [`apply`](Self::apply) it to at once: few enough that they stay in cache.
    pub const BATCH: usize = 48;

    /// The T with x·(xT) = xᵀAx.
    pub fn of_quadratic_form(matrix: &Symmetric) -> Self {
        let entry = |i: usize, j: usize| matrix.upper(i, j) * if i == j { 1.0 } else { 2.0 };
        let strip =
            |first: usize| (0..first + LANES).map(|i| std::array::from_fn(|j| entry(i, first + j))).collect();
        Self { strips: (0..matrix.size()).step_by(LANES).map(strip).collect(), is_solve: false }
    }

    /// U⁻¹ for a factor U, so that a row x becomes U⁻ᵀx. Only the blocks on the diagonal are inverted.
    pub fn inverse_of(factor: &Symmetric) -> Self {
        let strip = |first: usize| {
            let divided = |mut row: [f64; LANES]| {
                for j in 0..LANES {
                    let known: f64 = (0..j).map(|k| row[k] * factor.upper(first + k, first + j)).sum();
                    let pivot = factor.upper(first + j, first + j);
                    row[j] = if pivot > 0.0 { (row[j] - known) / pivot } else { 0.0 };
                }
                row
            };
            let above = (0..first).map(|i| std::array::from_fn(|j| -factor.upper(i, first + j)));
            let identity = (0..LANES).map(|i| std::array::from_fn(|j| f64::from(i == j)));
            above.chain(identity).map(divided).collect()
        };
        Self { strips: (0..factor.size()).step_by(LANES).map(strip).collect(), is_solve: true }
    }

    /// Multiplies each of the padded `rows`, which follow one another.
    pub fn apply(&self, rows: &mut [f64]) {
        Arch::new().dispatch(Product { matrix: self, rows });
    }
}

struct Product<'a> {
    matrix: &'a Triangular,
    rows: &'a mut [f64],
}

/// One strip of `R` rows, in `V` registers each.
#[inline(always)]
fn tile<S: Simd, const R: usize, const V: usize>(simd: S, rows: &mut [f64], stride: usize, strip: &Strip) {
    let mut left = [&rows[..strip.len()]; R];
    for (r, left) in left.iter_mut().enumerate() {
        *left = &rows[r * stride..][..strip.len()];
    }
    let mut sums = [[simd.splat_f64s(0.0); V]; R];
    for (k, right) in strip.iter().enumerate() {
        let right = S::as_simd_f64s(right).0;
        for r in 0..R {
            let factor = simd.splat_f64s(left[r][k]);
            for v in 0..V {
                sums[r][v] = f64::multiply_add(simd, factor, right[v], sums[r][v]);
            }
        }
    }
    for (r, sums) in sums.iter().enumerate() {
        S::as_mut_simd_f64s(&mut rows[r * stride + strip.len() - LANES..][..LANES]).0.copy_from_slice(sums);
    }
}

impl Product<'_> {
    #[inline(always)]
    fn sweep<S: Simd, const R: usize, const V: usize>(self, simd: S) {
        let Triangular { strips, is_solve } = self.matrix;
        let stride = strips.len() * LANES;
        for i in 0..strips.len() {
            let strip = &strips[if *is_solve { i } else { strips.len() - 1 - i }];
            let mut groups = self.rows.chunks_exact_mut(R * stride);
            for group in &mut groups {
                tile::<S, R, V>(simd, group, stride, strip);
            }
            for row in groups.into_remainder().chunks_exact_mut(stride) {
                tile::<S, 1, V>(simd, row, stride, strip);
            }
        }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F64_LANES {
            8 => self.sweep::<S, 8, 1>(simd),
            4 => self.sweep::<S, 6, 2>(simd),
            2 => self.sweep::<S, 3, 4>(simd),
            _ => self.sweep::<S, 1, 8>(simd),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Rows, dot};
    use super::*;

    #[test]
    fn a_solve_and_a_quadratic_form_match_their_plain_versions() {
        for (count, width) in [(3, 1), (13, 9), (50, 37)] {
            let mut rows = Rows::zeros(count, width);
            (0..count).for_each(|i| {
                (0..width).for_each(|j| rows.row_mut(i)[j] = ((i * i + j * j * j + 1) as f64).sin())
            });
            let (mut gram, mut factor) = (Symmetric::zeros(width), Symmetric::zeros(width));
            gram.add_outer_products(&rows, &rows.indices().into_iter().map(|i| (i, 1.0)).collect::<Vec<_>>());
            factor.assign_shifted(&gram, |_, _| 0.5);
            factor.factorize(1e-14);
            let [mut solved, mut multiplied] = [(); 2].map(|()| rows.subset(&rows.indices()));
            Triangular::inverse_of(&factor).apply(solved.data_mut());
            Triangular::of_quadratic_form(&gram).apply(multiplied.data_mut());
            for i in 0..count {
                let mut plain = rows.row(i).to_vec();
                factor.solve_lower(&mut plain);
                assert!(plain.iter().zip(solved.row(i)).all(|(a, b)| (a - b).abs() < 1e-12));
                let form: f64 = (0..count).map(|j| dot(rows.row(i), rows.row(j)).powi(2)).sum();
                assert!((dot(rows.row(i), multiplied.row(i)) / form - 1.0).abs() < 1e-12);
            }
        }
    }
}
