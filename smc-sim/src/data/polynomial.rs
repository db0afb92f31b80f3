//! Functions on the hypercube, as weights on the monomials: order by order, each in lexical order.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use rand::Rng as _;
use smc_core::numeric::binomial;

use super::Rng;
use smc_core::linalg::{Real, add_scaled, vectorized};

/// How many inputs are evaluated side by side: few enough that N = 200 of them fit the L1 cache.
pub const BATCH: usize = 48;

/// One number for each input of a batch. Single precision is ample for a sign.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [f32; BATCH]);

/// Fills each coordinate of a batch with random signs.
pub fn draw_batch(batch: &mut [Lanes], rng: &mut Rng) {
    vectorized(
        #[inline(always)]
        || {
            for coordinate in batch {
                let bits = rng.next_u64();
                for (part, signs) in coordinate.0.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                    let bits = (bits >> (16 * part)) as u32;
                    *signs = std::array::from_fn(|lane| if bits & (1 << lane) == 0 { 1.0 } else { -1.0 });
                }
            }
        },
    );
}

/// The monomials of N signs up to some degree.
#[derive(Debug, Clone)]
pub struct Basis {
    /// Where each order starts, and where the last ends.
    starts: Vec<usize>,
}

impl Basis {
    /// The number of monomials, which may be far too many to list.
    pub fn count(dimension: usize, degree: usize) -> f64 {
        (0..=degree).map(|order| binomial(dimension, order)).sum()
    }

    pub fn new(dimension: usize, degree: usize) -> Self {
        let ends = (0..=degree).map(|order| Self::count(dimension, order) as usize);
        Self { starts: std::iter::once(0).chain(ends).collect() }
    }

    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn degree(&self) -> usize {
        self.starts.len() - 2
    }

    pub fn orders(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Adds `factor` times every monomial of `x` to `weights`.
    pub fn add_monomials(&self, weights: &mut [f64], x: &[f64], factor: f64) {
        weights[0] += factor;
        extend(weights, &mut self.starts[1..=self.degree()].to_vec(), x, factor);
    }

    /// The function with these weights, on a batch of inputs.
    pub fn evaluate(&self, weights: &[f32], batch: &[Lanes]) -> [f32; BATCH] {
        evaluate_below(weights, &mut self.starts[1..=self.degree()].to_vec(), batch)
            .0
            .map(|sum| sum + weights[0])
    }
}

/// Visits the monomials that extend one prefix by coordinates from `x`. Each order has a cursor.
fn extend(weights: &mut [f64], cursors: &mut [usize], x: &[f64], prefix: f64) {
    let Some((cursor, deeper)) = cursors.split_first_mut() else { return };
    add_scaled(&mut weights[*cursor..], prefix, x);
    *cursor += x.len();
    match deeper {
        [] => {}
        [last] => vectorized(
            #[inline(always)]
            || {
                for (i, sign) in x.iter().enumerate() {
                    add_scaled(&mut weights[*last..], prefix * sign, &x[i + 1..]);
                    *last += x.len() - i - 1;
                }
            },
        ),
        _ => x.iter().enumerate().for_each(|(i, sign)| extend(weights, deeper, &x[i + 1..], prefix * sign)),
    }
}

/// Horner's scheme over the monomials that extend one prefix: Σ xᵢ·(wᵢ + the same below i).
fn evaluate_below(weights: &[f32], cursors: &mut [usize], x: &[Lanes]) -> Lanes {
    let mut sum = Lanes([0.0; BATCH]);
    let Some((cursor, deeper)) = cursors.split_first_mut() else { return sum };
    let singles = &weights[*cursor..][..x.len()];
    *cursor += x.len();
    if deeper.len() <= 1 {
        let pairs = deeper.first_mut().map(|cursor| {
            let start = std::mem::replace(cursor, *cursor + x.len() * x.len().saturating_sub(1) / 2);
            &weights[start..*cursor]
        });
        return Arch::new().dispatch(LastOrders { singles, pairs, x });
    }
    for (i, (signs, weight)) in x.iter().zip(singles).enumerate() {
        let below = evaluate_below(weights, deeper, &x[i + 1..]);
        (0..BATCH).for_each(|lane| sum.0[lane] += signs.0[lane] * (weight + below.0[lane]));
    }
    sum
}

/// The last one or two orders, where nearly all of the work is.
struct LastOrders<'a> {
    singles: &'a [f32],
    pairs: Option<&'a [f32]>,
    x: &'a [Lanes],
}

impl WithSimd for LastOrders<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Lanes {
        let mut sum = Lanes([0.0; BATCH]);
        // Two prefixes at a time share each load of x.
        for i in (0..self.x.len()).step_by(2) {
            let (here, rest) = self.x[i..].split_at(2.min(self.x.len() - i));
            let (mut below_first, mut below_second) =
                (Lanes([self.singles[i]; BATCH]), Lanes([self.singles[i + here.len() - 1]; BATCH]));
            if let (Some(pairs), [_, second]) = (self.pairs, here) {
                let (of_first, later) = pairs.split_at(rest.len() + 1);
                let (of_second, later) = later.split_at(rest.len());
                self.pairs = Some(later);
                add_product(simd, &mut below_first, of_first[0], second);
                for ((signs, &first), &second) in rest.iter().zip(&of_first[1..]).zip(of_second) {
                    add_product(simd, &mut below_first, first, signs);
                    add_product(simd, &mut below_second, second, signs);
                }
            }
            add_lanewise(simd, &mut sum, &here[0], &below_first);
            if let [_, second] = here {
                add_lanewise(simd, &mut sum, second, &below_second);
            }
        }
        sum
    }
}

#[inline(always)]
fn add_product<S: Simd>(simd: S, sum: &mut Lanes, factor: f32, signs: &Lanes) {
    for (sum, &signs) in S::as_mut_simd_f32s(&mut sum.0).0.iter_mut().zip(S::as_simd_f32s(&signs.0).0) {
        *sum = f32::multiply_add(simd, simd.splat_f32s(factor), signs, *sum);
    }
}

#[inline(always)]
fn add_lanewise<S: Simd>(simd: S, sum: &mut Lanes, x: &Lanes, y: &Lanes) {
    let (x, y) = (S::as_simd_f32s(&x.0).0, S::as_simd_f32s(&y.0).0);
    for (i, sum) in S::as_mut_simd_f32s(&mut sum.0).0.iter_mut().enumerate() {
        *sum = f32::multiply_add(simd, x[i], y[i], *sum);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn evaluation_equals_the_sum_over_monomials() {
        for (dimension, degree) in [(1, 1), (6, 1), (6, 2), (7, 2), (7, 3), (5, 5)] {
            let basis = Basis::new(dimension, degree);
            let weights: Vec<f32> = (0..basis.len()).map(|i| (i as f32).cos()).collect();
            let mut batch = vec![Lanes([0.0; BATCH]); dimension];
            draw_batch(&mut batch, &mut Rng::seed_from_u64(3));
            for (lane, value) in basis.evaluate(&weights, &batch).into_iter().enumerate() {
                let x: Vec<f64> = batch.iter().map(|signs| f64::from(signs.0[lane])).collect();
                let mut monomials = vec![0.0; basis.len()];
                basis.add_monomials(&mut monomials, &x, 1.0);
                assert!(monomials.iter().all(|monomial| monomial.abs() == 1.0));
                let expected: f64 = monomials.iter().zip(&weights).map(|(m, &w)| m * f64::from(w)).sum();
                assert!((f64::from(value) - expected).abs() < 1e-5, "{dimension} {degree}");
            }
        }
    }
}
