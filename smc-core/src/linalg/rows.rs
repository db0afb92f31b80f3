use pulp::{Arch, Simd, WithSimd};

use super::{LANES, MultiplyAdd, vectorized};

/// A row-major matrix whose rows are padded with zeros, and start on cache lines.
#[derive(Debug)]
pub struct Rows {
    storage: Vec<f64>,
    offset: usize,
    count: usize,
    width: usize,
}

/// The columns from some multiple of [`LANES`] onwards, of some leading rows.
#[derive(Clone, Copy)]
pub struct RowsView<'a> {
    data: &'a [f64],
    stride: usize,
    length: usize,
}

impl Rows {
    pub fn zeros(count: usize, width: usize) -> Self {
        let storage = vec![0.0; count * width.next_multiple_of(LANES) + LANES];
        let offset = storage.as_ptr().align_offset(LANES * size_of::<f64>()).min(LANES);
        Self { storage, offset, count, width }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The length of a padded row, and of every vector that multiplies one.
    #[inline]
    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(LANES)
    }

    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.storage[self.offset + i * self.stride()..][..self.stride()]
    }

    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        self.split_at_row(i, 0).1
    }

    #[inline]
    pub fn data_mut(&mut self) -> &mut [f64] {
        let length = self.count * self.stride();
        &mut self.storage[self.offset..][..length]
    }

    /// The rows before `i`, and row `i` itself, both from `column` onwards.
    #[inline]
    pub fn split_at_row(&mut self, i: usize, column: usize) -> (RowsView<'_>, &mut [f64]) {
        let stride = self.stride();
        let (before, rest) = self.data_mut().split_at_mut(i * stride + column);
        let data = before.get(column..).unwrap_or_default();
        (RowsView { data, stride, length: stride - column }, &mut rest[..stride - column])
    }

    #[inline]
    pub fn view(&self) -> RowsView<'_> {
        RowsView { data: &self.storage[self.offset..], stride: self.stride(), length: self.stride() }
    }

    pub fn subset(&self, which: &[u32]) -> Self {
        let mut subset = Self::zeros(which.len(), self.width);
        for (to, &from) in which.iter().enumerate() {
            subset.row_mut(to).copy_from_slice(self.row(from as usize));
        }
        subset
    }

    pub fn indices(&self) -> Vec<u32> {
        (0..self.count as u32).collect()
    }

    /// out[j] = row(which[j])·v.
    pub fn project(&self, which: &[u32], v: &[f64], out: &mut [f64]) {
        Arch::new().dispatch(Product { rows: self.view(), which, task: Task::Project { v, out } });
    }

    /// out += Σ coefficients[j]·row(which[j]).
    pub fn combine(&self, which: &[u32], coefficients: &[f64], out: &mut [f64]) {
        Arch::new().dispatch(Product { rows: self.view(), which, task: Task::Combine { coefficients, out } });
    }

    /// out −= Σ coefficients[i]·row(i), summed in twice the precision (Ogita, Rump and Oishi's Dot2).
    pub fn subtract_exactly(&self, coefficients: &[f64], out: &mut [f64]) {
        let mut errors = vec![0.0; out.len()];
        vectorized(
            #[inline(always)]
            || {
                for (i, &factor) in coefficients.iter().enumerate().filter(|(_, factor)| **factor != 0.0) {
                    for ((sum, error), &entry) in out.iter_mut().zip(&mut errors).zip(self.row(i)) {
                        let term = -factor * entry;
                        let total = *sum + term;
                        let added = total - *sum;
                        *error +=
                            (-factor).mul_add(entry, -term) + ((*sum - (total - added)) + (term - added));
                        *sum = total;
                    }
                }
            },
        );
        out.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
    }

    /// out += Σ weights[j]·(row·v)·row, reading each row from memory once.
    pub fn weighted_square(&self, which: &[u32], weights: &[f64], v: &[f64], out: &mut [f64]) {
        Arch::new().dispatch(Product { rows: self.view(), which, task: Task::Square { weights, v, out } });
    }
}

impl<'a> RowsView<'a> {
    #[inline(always)]
    fn vectors<S: Simd>(&self, i: u32) -> &'a [S::f64s] {
        S::as_simd_f64s(&self.data[i as usize * self.stride..][..self.length]).0
    }

    #[inline(always)]
    fn dots<S: Simd, const K: usize>(&self, simd: S, which: [u32; K], v: &[f64]) -> [f64; K] {
        let v = S::as_simd_f64s(v).0;
        let mut rows = [v; K];
        for k in 0..K {
            rows[k] = &self.vectors::<S>(which[k])[..v.len()];
        }
        let mut sums = [simd.splat_f64s(0.0); K];
        for (j, &v) in v.iter().enumerate() {
            for k in 0..K {
                sums[k] = simd.multiply_add(rows[k][j], v, sums[k]);
            }
        }
        let mut dots = [0.0; K];
        for k in 0..K {
            dots[k] = simd.reduce_sum_f64s(sums[k]);
        }
        dots
    }

    /// out += Σ coefficients[k]·row(which[k]).
    #[inline(always)]
    pub fn add_rows<S: Simd, const K: usize>(
        &self,
        simd: S,
        which: [u32; K],
        coefficients: [f64; K],
        out: &mut [f64],
    ) {
        let out = S::as_mut_simd_f64s(out).0;
        let mut terms = [(simd.splat_f64s(0.0), &[][..]); K];
        for k in 0..K {
            terms[k] = (simd.splat_f64s(coefficients[k]), &self.vectors::<S>(which[k])[..out.len()]);
        }
        for (j, out) in out.iter_mut().enumerate() {
            let mut sum = *out;
            for (coefficient, row) in terms {
                sum = simd.multiply_add(coefficient, row[j], sum);
            }
            *out = sum;
        }
    }
}

enum Task<'a> {
    Project { v: &'a [f64], out: &'a mut [f64] },
    Combine { coefficients: &'a [f64], out: &'a mut [f64] },
    Square { weights: &'a [f64], v: &'a [f64], out: &'a mut [f64] },
}

struct Product<'a> {
    rows: RowsView<'a>,
    which: &'a [u32],
    task: Task<'a>,
}

impl Product<'_> {
    #[inline(always)]
    fn group<S: Simd, const K: usize>(&mut self, simd: S, first: usize) {
        let which: [u32; K] = std::array::from_fn(|k| self.which[first + k]);
        match &mut self.task {
            Task::Project { v, out } => {
                out[first..first + K].copy_from_slice(&self.rows.dots(simd, which, v))
            }
            Task::Combine { coefficients, out } => {
                self.rows.add_rows(simd, which, std::array::from_fn(|k| coefficients[first + k]), out);
            }
            Task::Square { weights, v, out } => {
                let dots = self.rows.dots(simd, which, v);
                self.rows.add_rows(simd, which, std::array::from_fn(|k| weights[first + k] * dots[k]), out);
            }
        }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let grouped = self.which.len() / 4 * 4;
        for first in (0..grouped).step_by(4) {
            self.group::<S, 4>(simd, first);
        }
        for first in grouped..self.which.len() {
            self.group::<S, 1>(simd, first);
        }
    }
}
