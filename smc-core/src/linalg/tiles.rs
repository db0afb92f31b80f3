//! The product PᵀP of some rows P, added to part of an upper triangle in tiles that stay in registers.

use pulp::Simd;

use super::Real;

/// Entry j of row k is at `k·row_step + (j / LANES)·line_step + j % LANES`.
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    pub data: &'a [T],
    pub depth: usize,
    pub row_step: usize,
    pub line_step: usize,
}

/// target += sign·PᵀP, from the cache line of the diagonal rightwards.
pub struct Update<'a, T> {
    pub factors: Factors<'a, T>,
    pub sign: T,
    /// Its rows follow one another, `stride` apart. The first is row `first` of PᵀP.
    pub target: &'a mut [T],
    pub first: usize,
    pub stride: usize,
    /// How many cache lines wide P is.
    pub lines: usize,
}

impl<T: Real> Update<'_, T> {
    /// Updates `count` rows, a multiple of 8. The tile is as large as the registers of each instruction set allow.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, count: usize) {
        match size_of::<T::Vector<S>>() {
            64 => self.sweep::<S, 8, 3, 1>(simd, count),
            32 => self.sweep::<S, 4, 1, 2>(simd, count),
            16 if cfg!(target_arch = "aarch64") => self.sweep::<S, 4, 1, 4>(simd, count),
            16 => self.sweep::<S, 2, 1, 4>(simd, count),
            8 => self.sweep::<S, 1, 1, 8>(simd, count),
            _ => self.sweep::<S, 1, 1, 16>(simd, count),
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, const R: usize, const LINES: usize, const V: usize>(&mut self, simd: S, count: usize) {
        for row in (self.first..self.first + count).step_by(R) {
            let mut line = row / T::LANES;
            while line < self.lines {
                let left = self.lines - line;
                line += if LINES > 2 && (left == 2 || left == 4) {
                    self.tile::<S, R, 2, V>(simd, row, line)
                } else if left >= LINES {
                    self.tile::<S, R, LINES, V>(simd, row, line)
                } else {
                    self.tile::<S, R, 1, V>(simd, row, line)
                };
            }
        }
    }

    /// `R` rows by `LINES` cache lines of `V` registers. Returns `LINES`.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const LINES: usize, const V: usize>(
        &mut self,
        simd: S,
        row: usize,
        line: usize,
    ) -> usize {
        let Factors { data, depth, row_step, line_step } = self.factors;
        let reach = (depth - 1) * row_step;
        let left = &data[row / T::LANES * line_step + row % T::LANES..][..reach + R];
        let mut right = [left; LINES];
        for (s, right) in right.iter_mut().enumerate() {
            *right = &data[(line + s) * line_step..][..reach + T::LANES];
        }
        let mut sums = [[[T::ZERO.splat(simd); V]; LINES]; R];
        let mut at = 0;
        while at <= reach {
            for (sums, factor) in sums.iter_mut().zip(&left[at..][..R]) {
                let factor = factor.splat(simd);
                for s in 0..LINES {
                    let right = T::vectors::<S>(&right[s][at..][..T::LANES]);
                    for v in 0..V {
                        sums[s][v] = T::multiply_add(simd, factor, right[v], sums[s][v]);
                    }
                }
            }
            at += row_step;
        }
        let sign = self.sign.splat(simd);
        for (r, sums) in sums.iter().enumerate() {
            let start = (row + r - self.first) * self.stride + line * T::LANES;
            let target = T::vectors_mut::<S>(&mut self.target[start..][..LINES * T::LANES]);
            for s in 0..LINES {
                for v in 0..V {
                    target[s * V + v] = T::multiply_add(simd, sign, sums[s][v], target[s * V + v]);
                }
            }
        }
        LINES
    }
}
