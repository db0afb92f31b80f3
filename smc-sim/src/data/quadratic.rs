//! Polynomials up to degree two on many inputs at once, by looking up eight coordinates at a time.
//!
//! f(x) = w₀ + Σⱼ xⱼ·(wⱼ + Σᵢ wᵢⱼxᵢ) over i < j. Each byte of x has a table of its part of the inner sums.
//!
//! The terms are summed by the quarters of x that they come from. That gives f at the sixteen *mirror images* of x,
//! in which whole quarters change sign, for the price of one. Each image is a random input in its own right.

use pulp::{Arch, Simd, WithSimd};
use rand::Rng as _;
use smc_core::linalg::{Real, vectorized};

use super::Rng;
use super::polynomial::BATCH;

/// How many inner sums are taken side by side: one cache line.
const COLUMNS: usize = 16;
/// How many inputs wait for their cache lines together.
const TOGETHER: usize = 4;

/// How many tables one pass looks into: few enough that they stay in cache.
const TABLES: usize = 16;
/// With fewer coordinates, the quarters are too unequal for mirror images to pay.
const MIRRORED_FROM: usize = 3 * COLUMNS + 1;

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

/// The quarter that a block of [`COLUMNS`] coordinates belongs to.
fn quarter(block: usize, dimension: usize) -> usize {
    if dimension < MIRRORED_FROM {
        0
    } else {
        (4 * (COLUMNS * block + COLUMNS / 2) / dimension.max(4 * COLUMNS)).min(3)
    }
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

    /// How many images each input has, itself included.
    pub fn images(dimension: usize) -> usize {
        if dimension < MIRRORED_FROM { 1 } else { 16 }
    }

    /// How many independent inputs the images of one are worth, at the least, in a mean over inputs.
    ///
    /// Only terms that are even in every quarter survive the mean over the images. Pairs of coordinates do so most often.
    pub fn worth(dimension: usize) -> f64 {
        let mut shares = [0.0; 4];
        (0..dimension).for_each(|j| shares[quarter(j / COLUMNS, dimension)] += 1.0 / dimension as f64);
        shares.iter().map(|share| share * share).sum::<f64>().recip()
    }

    fn count(&self) -> usize {
        self.bytes.len() / self.dimension.div_ceil(8) * BATCH
    }

    /// The function with these weights on the monomials, of degree one or two: on the inputs, then image by image.
    pub fn evaluate(&self, weights: &[f32]) -> Vec<f32> {
        let (count, images) = (self.count(), Self::images(self.dimension));
        // The bits of a part's place are the quarters with which it changes sign.
        let mut parts = vec![0.0; images * count];
        parts[..count].fill(weights[0]);
        self.add_linear(&weights[1..=self.dimension], &mut parts);
        if weights.len() > 1 + self.dimension {
            self.add_pairs(weights, &mut parts);
        }
        // Walsh and Hadamard's transform.
        vectorized(
            #[inline(always)]
            || {
                for half in (0..images.ilog2()).map(|bit| count << bit) {
                    for both in parts.chunks_exact_mut(2 * half) {
                        let (even, odd) = both.split_at_mut(half);
                        even.iter_mut()
                            .zip(odd)
                            .for_each(|(even, odd)| (*even, *odd) = (*even + *odd, *even - *odd));
                    }
                }
            },
        );
        parts
    }

    /// The bit of the quarter that these [`COLUMNS`] belong to; 0 without mirror images.
    fn mirror(&self, block: usize) -> usize {
        if self.dimension < MIRRORED_FROM { 0 } else { 1 << quarter(block, self.dimension) }
    }

    fn add_linear(&self, weights: &[f32], parts: &mut [f32]) {
        let (count, groups) = (self.count(), self.dimension.div_ceil(8));
        for (group, weights) in weights.chunks(8).enumerate() {
            let mut table = [weights.iter().sum::<f32>(); 256];
            for (bit, weight) in weights.iter().enumerate() {
                (0..1 << bit).for_each(|byte| table[byte | 1 << bit] = table[byte] - 2.0 * weight);
            }
            let part = parts[self.mirror(8 * group / COLUMNS) * count..][..count].as_chunks_mut::<BATCH>().0;
            for (values, bytes) in part.iter_mut().zip(self.bytes[group..].iter().step_by(groups)) {
                values.iter_mut().zip(bytes).for_each(|(value, &byte)| *value += table[usize::from(byte)]);
            }
        }
    }

    fn add_pairs(&self, weights: &[f32], parts: &mut [f32]) {
        let (dimension, count) = (self.dimension, self.count());
        let mut tables = vec![[Sums([0.0; COLUMNS]); 256]; dimension.div_ceil(8).min(TABLES)];
        for first in (0..dimension).step_by(COLUMNS) {
            let groups: Vec<usize> = (0..(first + COLUMNS).min(dimension).div_ceil(8)).collect();
            let mirror = |group: usize| self.mirror(8 * group / COLUMNS);
            for groups in groups.chunk_by(|&i, &j| mirror(i) == mirror(j)).flat_map(|run| run.chunks(TABLES))
            {
                let tables = &mut tables[..groups.len()];
                tables
                    .iter_mut()
                    .zip(groups)
                    .for_each(|(table, &group)| self.fill(table, weights, group, first));
                let values = &mut parts[(mirror(groups[0]) ^ mirror(first / 8)) * count..][..count];
                Arch::new().dispatch(Pass { inputs: self, tables, from_group: groups[0], first, values });
            }
        }
    }

    /// For each value of one byte, its part of the inner sums from column `first` on.
    fn fill(&self, table: &mut [Sums; 256], weights: &[f32], group: usize, first: usize) {
        let n = self.dimension;
        let row = |i: usize| -> [f32; COLUMNS] {
            let pair = |j: usize| weights[n + i * (2 * n - i - 1) / 2 + j - i];
            std::array::from_fn(|k| if i < first + k && first + k < n { pair(first + k) } else { 0.0 })
        };
        let rows: [_; 8] = std::array::from_fn(|bit| row(8 * group + bit));
        table[0].0 = std::array::from_fn(|k| rows.iter().map(|row| row[k]).sum::<f32>());
        for (bit, row) in rows.iter().enumerate() {
            let (known, flipped) = table.split_at_mut(1 << bit);
            for (from, to) in known.iter().zip(flipped) {
                to.0 = std::array::from_fn(|k| from.0[k] - 2.0 * row[k]);
            }
        }
    }
}

/// The coordinates that each byte stands for.
static SIGNS: [[f32; 8]; 256] = {
    let (mut signs, mut i) = ([[1.0; 8]; 256], 0);
    while i < 8 * 256 {
        signs[i / 8][i % 8] -= (2 * ((i / 8) >> (i % 8) & 1)) as f32;
        i += 1;
    }
    signs
};

/// Adds to the value of each input the products of the columns from `first` on with the bytes that have `tables`.
struct Pass<'a> {
    inputs: &'a Signs,
    tables: &'a [[Sums; 256]],
    from_group: usize,
    first: usize,
    values: &'a mut [f32],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let batches = self.inputs.bytes.chunks(self.inputs.dimension.div_ceil(8));
        for (batch, values) in batches.zip(self.values.as_chunks_mut::<BATCH>().0) {
            // Past the last coordinate the sums are 0, so any signs will do.
            let columns = [&batch[self.first / 8], &batch[(self.first / 8 + 1).min(batch.len() - 1)]];
            for lane in (0..BATCH).step_by(TOGETHER) {
                let mut sums = [Sums([0.0; COLUMNS]); TOGETHER];
                for (table, bytes) in self.tables.iter().zip(&batch[self.from_group..]) {
                    for (k, sums) in sums.iter_mut().enumerate() {
                        let parts = S::as_simd_f32s(&table[usize::from(bytes[lane + k])].0).0;
                        for (sum, &part) in S::as_mut_simd_f32s(&mut sums.0).0.iter_mut().zip(parts) {
                            *sum = simd.add_f32s(*sum, part);
                        }
                    }
                }
                for (k, sums) in sums.iter().enumerate() {
                    let x =
                        [SIGNS[usize::from(columns[0][lane + k])], SIGNS[usize::from(columns[1][lane + k])]];
                    let mut total = simd.splat_f32s(0.0);
                    for (&x, &sum) in
                        S::as_simd_f32s(x.as_flattened()).0.iter().zip(S::as_simd_f32s(&sums.0).0)
                    {
                        total = f32::multiply_add(simd, x, sum, total);
                    }
                    values[lane + k] += simd.reduce_sum_f32s(total);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::super::polynomial::{Basis, Lanes, draw_batch};
    use super::*;

    #[test]
    fn the_tables_give_horners_values_on_the_inputs_and_their_images() {
        let shapes = [(1, 1), (2, 2), (8, 2), (9, 1), (16, 2), (25, 2), (49, 2), (70, 1), (70, 2), (530, 2)];
        for (dimension, degree) in shapes {
            let basis = Basis::new(dimension, degree);
            let weights: Vec<f32> = (0..basis.len()).map(|i| ((i * i % 1001) as f32).cos()).collect();
            let signs = Signs::draw(dimension, 2, &mut Rng::seed_from_u64(3));
            let values = signs.evaluate(&weights);
            assert_eq!(values.len(), 2 * BATCH * Signs::images(dimension));
            for (image, values) in values.chunks(2 * BATCH).enumerate() {
                let (mut batch, mut rng) = (vec![Lanes([0.0; BATCH]); dimension], Rng::seed_from_u64(3));
                for values in values.chunks(BATCH) {
                    draw_batch(&mut batch, &mut rng);
                    for (_, x) in
                        batch.iter_mut().enumerate().filter(|(j, _)| image & signs.mirror(j / COLUMNS) != 0)
                    {
                        x.0 = x.0.map(|x| -x);
                    }
                    for (found, expected) in values.iter().zip(basis.evaluate(&weights, &batch)) {
                        assert!(
                            (found - expected).abs() < 4e-6 * dimension as f32,
                            "{dimension}: {found} {expected}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn the_images_of_an_input_are_worth_what_is_claimed() {
        let mut rng = Rng::seed_from_u64(1);
        // The sizes of the linear and the quadratic weights: odd, mixed and even functions.
        for (dimension, sizes) in [(49, [1.0, 0.0]), (70, [1.0, 0.17]), (101, [0.0, 1.0]), (201, [1.0, 0.1])]
        {
            let mut random = |size: f32| -> Vec<f32> {
                let scale = |i: usize| size * if i <= dimension { sizes[0] } else { sizes[1] };
                (0..Basis::new(dimension, 2).len())
                    .map(|i| scale(i) * rng.sample::<f32, _>(StandardNormal))
                    .collect()
            };
            let teacher = random(1.0);
            let student: Vec<f32> =
                random(0.7).iter().zip(&teacher).map(|(noise, weight)| noise + weight).collect();
            let signs = Signs::draw(dimension, 100, &mut rng);
            let (count, [truth, other]) =
                (signs.count(), [teacher, student].map(|weights| signs.evaluate(&weights)));
            let share_wrong = |i: usize| {
                (i..truth.len()).step_by(count).filter(|&j| truth[j] * other[j] < 0.0).count() as f64 / 16.0
            };
            let errors = crate::Estimate::of(&(0..count).map(share_wrong).collect::<Vec<_>>()).unwrap();
            let worth = errors.mean * (1.0 - errors.mean) / errors.se.unwrap().powi(2) / count as f64;
            assert!(worth > Signs::worth(dimension) && Signs::worth(dimension) > 3.0, "{dimension}: {worth}");
        }
    }
}
