//! Products with the rows, from their copy in single precision while seven digits of a step are enough.
//!
//! Only steps are multiplied here, never w or a themselves, so the error shrinks as the steps do.

use smc_core::linalg::{Real, Rows, zeros};

/// The most rows that are summed in single precision, since the rounding grows with the sum.
pub const RUN: usize = 256;

#[derive(Clone, Copy)]
pub enum Passes<'a> {
    Double(&'a Rows),
    Single(&'a Rows<f32>),
}

/// `values`, padded or cut to the length of a row.
pub fn fitted<T: Real>(values: &[f64], rows: &Rows<T>) -> Vec<T> {
    let mut fitted = zeros(rows.stride());
    fitted.iter_mut().zip(values).for_each(|(to, &value)| *to = T::of(value));
    fitted
}

impl Passes<'_> {
    /// Zv, on the rows `which`.
    pub fn project(self, which: &[u32], v: &[f64]) -> Vec<f64> {
        let mut out = zeros(which.len());
        match self {
            Self::Double(rows) => rows.project(which, v, &mut out),
            Self::Single(rows) => rows.project(which, &fitted(v, rows), &mut out),
        }
        out
    }

    /// out += Σ coefficients[j]·row(which[j]).
    pub fn combine(self, which: &[u32], coefficients: &[f64], out: &mut [f64]) {
        match self {
            Self::Double(rows) => rows.combine(which, coefficients, out),
            Self::Single(rows) => {
                let mut sum = zeros::<f32>(rows.stride());
                for (which, coefficients) in which.chunks(RUN).zip(coefficients.chunks(RUN)) {
                    rows.combine(which, coefficients, &mut sum);
                    out.iter_mut()
                        .zip(&mut sum)
                        .for_each(|(out, sum)| *out += f64::from(std::mem::take(sum)));
                }
            }
        }
    }
}
