use pulp::{Arch, Simd, WithSimd};

use super::storage::Storage;
use super::{Real, vectorized};

/// A row-major matrix whose rows are padded with zeros, and start on cache lines.
#[derive(Debug)]
pub struct Rows<T = f64> {
    storage: Storage<T>,
    count: usize,
    width: usize,
}

/// The columns from the start of some cache line onwards, of some leading rows.
#[derive(Clone, Copy)]
pub struct RowsView<'a, T> {
    data: &'a [T],
    stride: usize,
}

impl<T: Real> Rows<T> {
    pub fn zeros(count: usize, width: usize) -> Self {
        Self { storage: Storage::zeros(count * width.next_multiple_of(T::LANES)), count, width }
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
        self.width.next_multiple_of(T::LANES)
    }

    #[inline]
    pub fn row(&self, i: usize) -> &[T] {
        &self.storage[i * self.stride()..][..self.stride()]
    }

    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [T] {
        let stride = self.stride();
        &mut self.storage[i * stride..][..stride]
    }

    #[inline]
    pub fn data(&self) -> &[T] {
        &self.storage[..self.count * self.stride()]
    }

    #[inline]
    pub fn data_mut(&mut self) -> &mut [T] {
        let length = self.count * self.stride();
        &mut self.storage[..length]
    }

    #[inline]
    pub fn view_from(&self, column: usize) -> RowsView<'_, T> {
        RowsView { data: &self.storage[column..], stride: self.stride() }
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

    fn run(&self, which: &[u32], task: impl Task<T>) {
        Arch::new().dispatch(Pass { rows: self.view_from(0), which, task });
    }

    /// out[j] = row(which[j])·v.
    pub fn project(&self, which: &[u32], v: &[T], out: &mut [f64]) {
        self.run(which, Project { v, out });
    }

    /// out += Σ coefficients[j]·row(which[j]).
    pub fn combine(&self, which: &[u32], coefficients: &[f64], out: &mut [T]) {
        self.run(which, Combine { coefficients, out });
    }

    /// [`project`](Self::project) and [`combine`](Self::combine) on all rows, reading each from memory once.
    pub fn project_and_combine(&self, v: &[T], dots: &mut [f64], coefficients: &[f64], out: &mut [T]) {
        self.run(&self.indices(), (Project { v, out: dots }, Combine { coefficients, out }));
    }

    /// dots[j] = row(which[j])·v, and out += Σ weights[j]·dots[j]·row(which[j]), reading each row from memory once.
    pub fn weighted_square(&self, which: &[u32], weights: &[T], v: &[T], dots: &mut [T], out: &mut [T]) {
        self.run(which, Square { weights, v, dots, out });
    }
}

impl Rows {
    pub fn in_single_precision(&self) -> Rows<f32> {
        let (rows, stride) = ((0..self.count).map(|i| self.row(i)), self.width.next_multiple_of(f32::LANES));
        Rows { storage: Storage::rounded(rows, stride), count: self.count, width: self.width }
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
}

impl<'a, T: Real> RowsView<'a, T> {
    /// The first `length` entries of each of these rows.
    #[inline(always)]
    pub fn pick<const K: usize>(&self, which: [usize; K], length: usize) -> Group<'a, T, K> {
        let mut rows = [&self.data[..0]; K];
        for k in 0..K {
            rows[k] = &self.data[which[k] * self.stride..][..length];
        }
        Group(rows)
    }
}

/// Rows that are worked on together, so that the vector is read or written once for all of them.
#[derive(Clone, Copy)]
pub struct Group<'a, T, const K: usize>([&'a [T]; K]);

impl<T: Real, const K: usize> Group<'_, T, K> {
    #[inline(always)]
    pub fn dots<S: Simd>(&self, simd: S, v: &[T]) -> [T; K] {
        let v = T::vectors::<S>(v);
        let mut rows = [v; K];
        for (row, entries) in rows.iter_mut().zip(self.0) {
            *row = &T::vectors::<S>(entries)[..v.len()];
        }
        let mut sums = [T::ZERO.splat(simd); K];
        for (j, &v) in v.iter().enumerate() {
            for k in 0..K {
                sums[k] = T::multiply_add(simd, rows[k][j], v, sums[k]);
            }
        }
        let mut dots = [T::ZERO; K];
        for k in 0..K {
            dots[k] = T::total(simd, sums[k]);
        }
        dots
    }

    #[inline(always)]
    pub fn squares<S: Simd>(&self, simd: S) -> [T; K] {
        let mut squares = [T::ZERO; K];
        for (square, row) in squares.iter_mut().zip(self.0) {
            [*square] = Group([row]).dots(simd, row);
        }
        squares
    }

    /// out += Σ coefficients[k]·row(k).
    #[inline(always)]
    pub fn add_to<S: Simd>(&self, simd: S, coefficients: [T; K], out: &mut [T]) {
        let out = T::vectors_mut::<S>(out);
        let mut terms = [(T::ZERO.splat(simd), &[][..]); K];
        for k in 0..K {
            terms[k] = (coefficients[k].splat(simd), &T::vectors::<S>(self.0[k])[..out.len()]);
        }
        for (j, out) in out.iter_mut().enumerate() {
            let mut sum = *out;
            for (coefficient, row) in terms {
                sum = T::multiply_add(simd, coefficient, row[j], sum);
            }
            *out = sum;
        }
    }
}

/// What a pass does with the group of rows that starts at which[first].
trait Task<T> {
    fn length(&self) -> usize;

    fn apply<S: Simd, const K: usize>(&mut self, simd: S, rows: Group<T, K>, first: usize);
}

struct Project<'a, T> {
    v: &'a [T],
    out: &'a mut [f64],
}

impl<T: Real> Task<T> for Project<'_, T> {
    #[inline(always)]
    fn length(&self) -> usize {
        self.v.len()
    }

    #[inline(always)]
    fn apply<S: Simd, const K: usize>(&mut self, simd: S, rows: Group<T, K>, first: usize) {
        for (out, dot) in self.out[first..][..K].iter_mut().zip(rows.dots(simd, self.v)) {
            *out = dot.widened();
        }
    }
}

struct Combine<'a, T> {
    coefficients: &'a [f64],
    out: &'a mut [T],
}

impl<T: Real> Task<T> for Combine<'_, T> {
    #[inline(always)]
    fn length(&self) -> usize {
        self.out.len()
    }

    #[inline(always)]
    fn apply<S: Simd, const K: usize>(&mut self, simd: S, rows: Group<T, K>, first: usize) {
        let mut coefficients = [T::ZERO; K];
        for (rounded, &given) in coefficients.iter_mut().zip(&self.coefficients[first..][..K]) {
            *rounded = T::of(given);
        }
        rows.add_to(simd, coefficients, self.out);
    }
}

impl<T: Real> Task<T> for (Project<'_, T>, Combine<'_, T>) {
    #[inline(always)]
    fn length(&self) -> usize {
        self.1.length()
    }

    #[inline(always)]
    fn apply<S: Simd, const K: usize>(&mut self, simd: S, rows: Group<T, K>, first: usize) {
        self.0.apply(simd, rows, first);
        self.1.apply(simd, rows, first);
    }
}

struct Square<'a, T> {
    weights: &'a [T],
    v: &'a [T],
    dots: &'a mut [T],
    out: &'a mut [T],
}

impl<T: Real> Task<T> for Square<'_, T> {
    #[inline(always)]
    fn length(&self) -> usize {
        self.v.len()
    }

    #[inline(always)]
    fn apply<S: Simd, const K: usize>(&mut self, simd: S, rows: Group<T, K>, first: usize) {
        let mut values = rows.dots(simd, self.v);
        let (dots, weights) = (&mut self.dots[first..][..K], &self.weights[first..][..K]);
        dots.copy_from_slice(&values);
        for k in 0..K {
            values[k] *= weights[k];
        }
        rows.add_to(simd, values, &mut self.out[..self.v.len()]);
    }
}

struct Pass<'a, T, K> {
    rows: RowsView<'a, T>,
    which: &'a [u32],
    task: K,
}

impl<T: Real, W: Task<T>> Pass<'_, T, W> {
    /// Takes `K` rows at a time from which[first], and returns where that ends.
    #[inline(always)]
    fn groups<S: Simd, const K: usize>(&mut self, simd: S, mut first: usize) -> usize {
        let length = self.task.length();
        for group in self.which[first..].as_chunks::<K>().0 {
            let mut which = [0; K];
            for k in 0..K {
                which[k] = group[k] as usize;
            }
            self.task.apply(simd, self.rows.pick(which, length), first);
            first += K;
        }
        first
    }
}

impl<T: Real, W: Task<T>> WithSimd for Pass<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let rest = self.groups::<S, 8>(simd, 0);
        self.groups::<S, 1>(simd, rest);
    }
}
