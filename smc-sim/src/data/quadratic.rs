//! Polynomials of degree two on many inputs at once, by looking up eight coordinates at a time.
//!
//! f(x) = w₀ + Σⱼ xⱼ·(wⱼ + Σᵢ wᵢⱼxᵢ) over i < j. Each byte of x has a table of its part of the inner sums.

use pulp::{Arch, Simd, WithSimd};
use rand::Rng as _;
use smc_core::linalg::MultiplyAdd;

use super::Rng;
use super::polynomial::BATCH;

/// How many inner sums are taken side by side: one cache line.
const COLUMNS: usize = 16;
/// How many inputs wait for their cache lines together.
const TOGETHER: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sums([f32; COLUMNS]);

/// Random inputs, batch by batch: a byte holds eight coordinates of one input, and a set bit is −1.
pub struct Signs {
    dimension: usize,
    bytes: Vec<[u8; BATCH]>,
}

/// Of eight bytes as a matrix of bits (Warren, *Hacker's Delight*, 7-3).
fn transposed(bytes: [u8; 8]) -> [u8; 8] {
    let swaps = [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)];
    let swap = |bits: u64, (shift, mask): (u32, u64)| {
        let differing = (bits ^ bits >> shift) & mask;
        bits ^ differing ^ differing << shift
    };
    swaps.into_iter().fold(u64::from_le_bytes(bytes), swap).to_le_bytes()
}

impl Signs {
    /// The inputs that so many calls of `draw_batch` would give.
    pub fn draw(dimension: usize, batches: usize, rng: &mut Rng) -> Self {
        let groups = dimension.div_ceil(8);
        let of_group = |i: usize| {
            let mut coordinates = [[0; 8]; 8];
            coordinates[..(dimension - i % groups * 8).min(8)].fill_with(|| rng.next_u64().to_le_bytes());
            let mut bytes = [0; BATCH];
            for (part, lanes) in bytes.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                *lanes = transposed(std::array::from_fn(|j| coordinates[j][part]));
            }
            bytes
        };
        Self { dimension, bytes: (0..batches * groups).map(of_group).collect() }
    }

    /// The function with these weights on the monomials, of degree one or two.
    pub fn evaluate(&self, weights: &[f32]) -> Vec<f32> {
        let (dimension, groups) = (self.dimension, self.dimension.div_ceil(8));
        let mut values = vec![weights[0]; self.bytes.len() / groups * BATCH];
        let mut tables = vec![[Sums([0.0; COLUMNS]); 256]; groups];
        for first in (0..dimension).step_by(COLUMNS) {
            let tables = &mut tables[..(first + COLUMNS).min(dimension).div_ceil(8)];
            tables.iter_mut().enumerate().for_each(|(group, table)| self.fill(table, weights, group, first));
            Arch::new().dispatch(Pass { inputs: self, tables, first, values: &mut values });
        }
        values
    }

    /// For each value of one byte, its part of the inner sums from column `first` on. The first byte's has wⱼ too.
    fn fill(&self, table: &mut [Sums; 256], weights: &[f32], group: usize, first: usize) {
        let n = self.dimension;
        let row = |i: usize| -> [f32; COLUMNS] {
            let pair = |j: usize| weights.get(n + i * (2 * n - i - 1) / 2 + j - i).copied().unwrap_or(0.0);
            std::array::from_fn(|k| if i < first + k && first + k < n { pair(first + k) } else { 0.0 })
        };
        let rows: [_; 8] = std::array::from_fn(|bit| row(8 * group + bit));
        let linear = |j: usize| if group == 0 && j < n { weights[1 + j] } else { 0.0 };
        table[0].0 = std::array::from_fn(|k| linear(first + k) + rows.iter().map(|row| row[k]).sum::<f32>());
        for (bit, row) in rows.iter().enumerate() {
            let (known, flipped) = table.split_at_mut(1 << bit);
            for (from, to) in known.iter().zip(flipped) {
                to.0 = std::array::from_fn(|k| from.0[k] - 2.0 * row[k]);
            }
        }
    }
}

/// Adds the terms of the columns from `first` on to the value of each input.
struct Pass<'a> {
    inputs: &'a Signs,
    tables: &'a [[Sums; 256]],
    first: usize,
    values: &'a mut [f32],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let signs: [[f32; 8]; 256] =
            std::array::from_fn(|byte| std::array::from_fn(|bit| 1.0 - 2.0 * (byte >> bit & 1) as f32));
        let batches = self.inputs.bytes.chunks(self.inputs.dimension.div_ceil(8));
        for (batch, values) in batches.zip(self.values.as_chunks_mut::<BATCH>().0) {
            // Past the last coordinate the sums are 0, so any signs will do.
            let own = [&batch[self.first / 8], &batch[self.tables.len() - 1]];
            for lane in (0..BATCH).step_by(TOGETHER) {
                let mut sums = [Sums([0.0; COLUMNS]); TOGETHER];
                for (table, bytes) in self.tables.iter().zip(batch) {
                    for (k, sums) in sums.iter_mut().enumerate() {
                        let parts = S::as_simd_f32s(&table[usize::from(bytes[lane + k])].0).0;
                        for (sum, &part) in S::as_mut_simd_f32s(&mut sums.0).0.iter_mut().zip(parts) {
                            *sum = simd.add_f32s(*sum, part);
                        }
                    }
                }
                for (k, sums) in sums.iter().enumerate() {
                    let x = [signs[usize::from(own[0][lane + k])], signs[usize::from(own[1][lane + k])]];
                    let mut total = simd.splat_f32s(0.0);
                    for (&x, &sum) in
                        S::as_simd_f32s(x.as_flattened()).0.iter().zip(S::as_simd_f32s(&sums.0).0)
                    {
                        total = simd.multiply_add_single(x, sum, total);
                    }
                    values[lane + k] += simd.reduce_sum_f32s(total);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::super::polynomial::{Basis, Lanes, draw_batch};
    use super::*;

    #[test]
    fn the_tables_give_horners_values_on_the_same_inputs() {
        for (dimension, degree) in [(1, 1), (2, 2), (8, 2), (9, 1), (16, 2), (20, 2), (25, 2), (70, 2)] {
            let basis = Basis::new(dimension, degree);
            let weights: Vec<f32> = (0..basis.len()).map(|i| ((i * i) as f32).cos()).collect();
            let values = Signs::draw(dimension, 3, &mut Rng::seed_from_u64(3)).evaluate(&weights);
            let (mut batch, mut rng) = (vec![Lanes([0.0; BATCH]); dimension], Rng::seed_from_u64(3));
            assert_eq!(values.len(), 3 * BATCH);
            for values in values.chunks(BATCH) {
                draw_batch(&mut batch, &mut rng);
                for (found, expected) in values.iter().zip(basis.evaluate(&weights, &batch)) {
                    assert!(
                        (found - expected).abs() < 2e-6 * dimension as f32,
                        "{dimension}: {found} {expected}"
                    );
                }
            }
        }
    }
}
