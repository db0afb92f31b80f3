//! The Gram matrix τK(x, y)τ of points on the hypercube, kept as Hamming distances.
//!
//! A byte for each pair is an eighth of the memory, and of the traffic, of the values themselves.

use pulp::{Arch, Simd, WithSimd};

use smc_core::Kernel;
use smc_core::linalg::{Real, Rows, Symmetric, add_scaled, vectorized};

/// Rows of distances are padded to a multiple of this.
const CHUNK: usize = 16;
/// Repeated points must not leave pivots of mere rounding, which a large C would learn.
const PIVOT_FLOOR: f64 = 1e-11;

enum Distances {
    Bytes(Vec<u8>),
    Words(Vec<u16>),
}

pub struct KernelGram {
    distances: Distances,
    labels: Vec<f64>,
    /// K at each distance.
    values: Vec<f64>,
    /// K = q₀ + q₁d + q₂d², if its degree is at most 2.
    quadratic: Option<[f64; 3]>,
}

impl KernelGram {
    /// The largest N whose distances fit.
    pub const MAX_DIMENSION: usize = u16::MAX as usize;

    pub fn bytes_per_pair(dimension: usize) -> f64 {
        if dimension <= usize::from(u8::MAX) { 1.0 } else { 2.0 }
    }

    /// `bits[w][i]` holds coordinates 64w to 64w + 63 of point i.
    pub fn new(bits: &[Vec<u64>], labels: &[f64], dimension: usize, kernel: &Kernel) -> Self {
        let distances = if Self::bytes_per_pair(dimension) == 1.0 {
            Distances::Bytes(hamming(bits, labels.len(), |distance| distance as u8))
        } else {
            Distances::Words(hamming(bits, labels.len(), |distance| distance as u16))
        };
        let step = -2.0 / dimension as f64;
        let quadratic = match *kernel.coefficients() {
            [linear] => Some([linear, step * linear, 0.0]),
            [linear, square] => Some([linear + square, step * (linear + 2.0 * square), step * step * square]),
            _ => None,
        };
        Self { distances, labels: labels.to_vec(), values: Self::values(kernel, dimension), quadratic }
    }

    /// K at each Hamming distance.
    pub fn values(kernel: &Kernel, dimension: usize) -> Vec<f64> {
        (0..=dimension).map(|distance| kernel.value(1.0 - 2.0 * distance as f64 / dimension as f64)).collect()
    }

    pub fn count(&self) -> usize {
        self.labels.len()
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.product(&(0..self.count() as u32).collect::<Vec<_>>(), vector)
    }

    /// Σ coefficients[j]·(column which[j]).
    pub fn product(&self, which: &[u32], coefficients: &[f64]) -> Vec<f64> {
        self.product_in::<f64>(which, coefficients)
    }

    /// The same, summed in the precision `T`.
    pub fn product_in<T: Real + From<u16>>(&self, which: &[u32], coefficients: &[f64]) -> Vec<f64> {
        let terms: Vec<(usize, f64)> =
            which.iter().zip(coefficients).map(|(&i, c)| (i as usize, c * self.labels[i as usize])).collect();
        let mut out = vec![T::ZERO; self.count().next_multiple_of(CHUNK)];
        match &self.distances {
            Distances::Bytes(distances) => {
                Arch::new().dispatch(Product { gram: self, distances, terms: &terms, out: &mut out })
            }
            Distances::Words(distances) => {
                Arch::new().dispatch(Product { gram: self, distances, terms: &terms, out: &mut out })
            }
        }
        out.iter().zip(&self.labels).map(|(out, label)| out.widened() * label).collect()
    }

    /// Rows Z with ZZᵀ equal to this matrix, for the solvers that work on weights.
    pub fn factor(&self) -> Rows {
        let count = self.count();
        let mut upper = Symmetric::zeros(count);
        for i in 0..count {
            upper.row_mut(i)[..count].copy_from_slice(&self.product(&[i as u32], &[1.0]));
        }
        upper.factorize(PIVOT_FLOOR);
        let mut rows = Rows::zeros(count, count);
        for i in 0..count {
            rows.row_mut(i)[..=i].iter_mut().enumerate().for_each(|(j, entry)| *entry = upper.row(j)[i]);
        }
        rows
    }

    /// The coefficients c with Zᵀc = w, for the rows Z of the [`factor`](Self::factor).
    pub fn expansion(factor: &Rows, w: &[f64]) -> Vec<f64> {
        let mut rest = w.to_vec();
        for i in (0..rest.len()).rev() {
            let row = factor.row(i);
            let coefficient = if row[i] > 0.0 { rest[i] / row[i] } else { 0.0 };
            add_scaled(&mut rest[..i], -coefficient, row);
            rest[i] = coefficient;
        }
        rest
    }
}

fn hamming<D: Copy + Default>(bits: &[Vec<u64>], count: usize, narrow: impl Fn(u64) -> D) -> Vec<D> {
    let stride = count.next_multiple_of(CHUNK);
    let (mut distances, mut sums) = (vec![D::default(); count * stride], vec![0u64; count]);
    vectorized(
        #[inline(always)]
        || {
            for (i, row) in distances.chunks_exact_mut(stride).enumerate() {
                sums.fill(0);
                for words in bits {
                    let of_row = words[i];
                    sums.iter_mut()
                        .zip(words)
                        .for_each(|(sum, word)| *sum += u64::from((of_row ^ word).count_ones()));
                }
                row.iter_mut().zip(&sums).for_each(|(distance, &sum)| *distance = narrow(sum));
            }
        },
    );
    distances
}

struct Product<'a, D, T> {
    gram: &'a KernelGram,
    distances: &'a [D],
    terms: &'a [(usize, f64)],
    /// As long as a padded row.
    out: &'a mut [T],
}

impl<D: Copy + Into<usize> + Into<u16>, T: Real + From<u16>> WithSimd for Product<'_, D, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        const GROUP: usize = 4;
        let stride = self.out.len();
        let row = |i: usize| &self.distances[i * stride..][..stride];
        let Some([constant, linear, square]) = self.gram.quadratic else {
            for &(i, c) in self.terms {
                self.out
                    .iter_mut()
                    .zip(row(i))
                    .for_each(|(out, &d)| *out += T::of(c * self.gram.values[Into::<usize>::into(d)]));
            }
            return;
        };
        let out = self.out.as_chunks_mut::<CHUNK>().0;
        for group in self.terms.chunks(GROUP) {
            // The constant goes in with the terms that it all but cancels, so that the sums stay small.
            let level = T::of(constant * group.iter().map(|term| term.1).sum::<f64>());
            let mut columns = [(&[][..], T::ZERO.splat(simd), T::ZERO.splat(simd)); GROUP];
            for (k, column) in columns.iter_mut().enumerate() {
                let (i, c) = group.get(k).copied().unwrap_or((0, 0.0));
                *column = (
                    &row(i).as_chunks::<CHUNK>().0[..out.len()],
                    T::of(c * linear).splat(simd),
                    T::of(c * square).splat(simd),
                );
            }
            for (j, out) in out.iter_mut().enumerate() {
                let mut sums = out.map(|sum| sum + level);
                for (distances, linear, square) in &columns {
                    let mut widened = [T::ZERO; CHUNK];
                    for lane in 0..CHUNK {
                        widened[lane] = T::from(Into::<u16>::into(distances[j][lane]));
                    }
                    for (sum, &d) in T::vectors_mut::<S>(&mut sums).iter_mut().zip(T::vectors::<S>(&widened))
                    {
                        *sum = T::multiply_add(simd, T::multiply_add(simd, *square, d, *linear), d, *sum);
                    }
                }
                *out = sums;
            }
        }
    }
}
