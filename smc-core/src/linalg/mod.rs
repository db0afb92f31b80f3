//! Dense kernels, each compiled for several instruction sets and chosen at run time.

mod rows;
mod symmetric;
mod triangular;

pub use rows::Rows;
pub use symmetric::Symmetric;
pub use triangular::Triangular;

/// Rows are padded to a multiple of this, the widest SIMD register.
pub const LANES: usize = 8;

/// Runs `work`, compiled for the best instruction set here. It must be marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// a·b + c, fused where the processor can. WebAssembly cannot, and pulp would fuse it slowly in software.
pub trait MultiplyAdd: pulp::Simd {
    #[inline(always)]
    fn multiply_add(self, a: Self::f64s, b: Self::f64s, c: Self::f64s) -> Self::f64s {
        if cfg!(target_family = "wasm") {
            self.add_f64s(self.mul_f64s(a, b), c)
        } else {
            self.mul_add_e_f64s(a, b, c)
        }
    }

    #[inline(always)]
    fn multiply_add_single(self, a: Self::f32s, b: Self::f32s, c: Self::f32s) -> Self::f32s {
        if cfg!(target_family = "wasm") {
            self.add_f32s(self.mul_f32s(a, b), c)
        } else {
            self.mul_add_e_f32s(a, b, c)
        }
    }
}

impl<S: pulp::Simd> MultiplyAdd for S {}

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

/// The indices of the non-zero entries, and those entries.
pub fn nonzero(values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let (mut which, mut kept, mut count) = (vec![0; values.len()], vec![0.0; values.len()], 0);
    for (i, &value) in values.iter().enumerate() {
        // Without a branch, since the pattern is unpredictable.
        (which[count], kept[count]) = (i as u32, value);
        count += usize::from(value != 0.0);
    }
    which.truncate(count);
    kept.truncate(count);
    (which, kept)
}

/// As [`nonzero`], for values that belong to the rows `among`.
pub fn nonzero_among(among: &[u32], values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let (mut which, values) = nonzero(values);
    which.iter_mut().for_each(|j| *j = among[*j as usize]);
    (which, values)
}

/// The middle value; of two, the lower. It reorders `values`.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The sums of `terms` over equally long columns, in independent partial sums as in [`dot`].
#[inline(always)]
pub fn sum_over<const IN: usize, const OUT: usize>(
    columns: [&[f64]; IN],
    terms: impl Fn([f64; IN]) -> [f64; OUT],
) -> [f64; OUT] {
    let count = columns[0].len();
    let chunks = columns.map(|column| column[..count].as_chunks::<LANES>().0);
    let mut sums = [[0.0; LANES]; OUT];
    vectorized(
        #[inline(always)]
        || {
            #[expect(clippy::needless_range_loop, reason = "it indexes each of the columns")]
            for i in 0..count / LANES {
                let values: [&[f64; LANES]; IN] = std::array::from_fn(|k| &chunks[k][i]);
                for lane in 0..LANES {
                    let terms = terms(std::array::from_fn(|k| values[k][lane]));
                    (0..OUT).for_each(|k| sums[k][lane] += terms[k]);
                }
            }
        },
    );
    for i in count / LANES * LANES..count {
        sums.iter_mut().zip(terms(columns.map(|column| column[i]))).for_each(|(sum, term)| sum[0] += term);
    }
    sums.map(|sum| sum.iter().sum())
}
