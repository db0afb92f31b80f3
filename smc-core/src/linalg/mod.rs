//! Dense kernels, each compiled for several instruction sets and chosen at run time; and sparse rows.

mod cholesky;
mod real;
mod rows;
mod sparse;
mod storage;
mod symmetric;
mod tiles;
mod triangular;

pub use real::Real;
pub use rows::Rows;
pub use sparse::{SparseRow, SparseRows};
pub use symmetric::Symmetric;
pub use triangular::Triangular;

/// Rows are padded to a multiple of this, the widest SIMD register.
pub const LANES: usize = 8;

/// Runs `work`, compiled for the best instruction set here. It must be marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Σ x·y, in independent partial sums so that the compiler may vectorise it.
#[inline(always)]
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<LANES>(), y[..x.len()].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (x, y) in x.iter().zip(y) {
        for lane in 0..LANES {
            sums[lane] += x[lane] * y[lane];
        }
    }
    sums.iter().sum::<f64>() + x_rest.iter().zip(y_rest).map(|(x, y)| x * y).sum::<f64>()
}

/// y += factor·x.
#[inline(always)]
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x);
}

/// sums += factor·x, and what that addition rounds off goes to `errors` (Knuth's TwoSum).
#[inline(always)]
pub fn add_compensated(sums: &mut [f64], errors: &mut [f64], factor: f64, x: &[f64]) {
    for ((sum, error), x) in sums.iter_mut().zip(errors).zip(x) {
        let term = factor * x;
        let total = *sum + term;
        let added = total - *sum;
        *error += (*sum - (total - added)) + (term - added);
        *sum = total;
    }
}

/// `vec![0; length]` for hot loops. That calls `calloc`, which in glibc skips the cache of small blocks.
#[inline]
pub fn zeros<T: Clone + Default>(length: usize) -> Vec<T> {
    let mut zeros = Vec::with_capacity(length);
    std::hint::black_box(&mut zeros).resize(length, T::default());
    zeros
}

/// The indices of the non-zero entries, and those entries.
pub fn nonzero(values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    compacted(0.., values)
}

#[inline(always)]
fn compacted(indices: impl Iterator<Item = u32>, values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let (mut which, mut kept, mut count) = (zeros(values.len()), zeros(values.len()), 0);
    for (i, &value) in indices.zip(values) {
        // Without a branch, since the pattern is unpredictable.
        (which[count], kept[count]) = (i, value);
        count += usize::from(value != 0.0);
    }
    which.truncate(count);
    kept.truncate(count);
    (which, kept)
}

/// As [`nonzero`], for values that belong to the rows `among`.
pub fn nonzero_among(among: &[u32], values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    compacted(among.iter().copied(), values)
}

/// The middle value; of two, the lower. It reorders `values`.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The sums of `terms` over equally long columns.
#[inline(always)]
pub fn sum_over<const IN: usize, const OUT: usize>(
    columns: [&[f64]; IN],
    terms: impl Fn([f64; IN]) -> [f64; OUT],
) -> [f64; OUT] {
    fold_over(columns, terms, |sum, term| sum + term)
}

/// The largest `term` over equally long columns, and at least 0.
#[inline(always)]
pub fn largest_over<const IN: usize>(columns: [&[f64]; IN], term: impl Fn([f64; IN]) -> f64) -> f64 {
    fold_over(columns, move |values| [term(values)], |most, term| if term > most { term } else { most })[0]
}

/// The terms go into a buffer first, since the compiler vectorises two plain loops but not both in one.
#[inline(always)]
fn fold_over<const IN: usize, const OUT: usize>(
    columns: [&[f64]; IN],
    terms: impl Fn([f64; IN]) -> [f64; OUT],
    join: impl Fn(f64, f64) -> f64,
) -> [f64; OUT] {
    const BUFFER: usize = 16 * LANES;
    vectorized(
        #[inline(always)]
        move || {
            let (mut sums, mut buffer) = ([[0.0; LANES]; OUT], [[0.0; BUFFER]; OUT]);
            for first in (0..columns[0].len()).step_by(BUFFER) {
                let (count, mut parts) = ((columns[0].len() - first).min(BUFFER), columns);
                for part in &mut parts {
                    *part = &part[first..][..count];
                }
                for i in 0..count {
                    let terms = terms(std::array::from_fn(|k| parts[k][i]));
                    (0..OUT).for_each(|k| buffer[k][i] = terms[k]);
                }
                for (sums, buffer) in sums.iter_mut().zip(&mut buffer) {
                    buffer[count..count.next_multiple_of(LANES)].fill(0.0);
                    for terms in &buffer.as_chunks::<LANES>().0[..count.div_ceil(LANES)] {
                        (0..LANES).for_each(|lane| sums[lane] = join(sums[lane], terms[lane]));
                    }
                }
            }
            sums.map(|sum| sum.into_iter().fold(0.0, &join))
        },
    )
}
