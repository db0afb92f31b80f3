//! Conjugate gradients on one face of a kernel's box dual: minimises ½aᵀKa + ½D|a|² − Σa over the free a, which are
//! strictly between their bounds. Once the explicit steps have found those, conjugate gradients finish in about half of the products.

use super::cost::BoxDual;
use crate::data::KernelGram;
use smc_core::linalg::{add_scaled, dot, nonzero};

/// A face that needs more is too ill-conditioned for single precision.
const MAX_STEPS: usize = 40;

/// Moves the free `a` until their gradient has fallen by `reduction`, or to `floor` each, and `field` = Ka with them.
///
/// Returns how many products that took; `None`, with nothing moved, if the face is too ill-conditioned or the wrong one.
pub fn descend(
    gram: &KernelGram,
    dual: BoxDual,
    (a, field): (&mut [f64], &mut [f64]),
    reduction: f64,
    floor: f64,
) -> Option<usize> {
    let times = |vector: &[f64]| {
        let (which, values) = nonzero(vector);
        gram.product_in::<f32>(&which, &values)
    };
    let is_free: Vec<f64> = a.iter().map(|&a| f64::from(0.0 < a && a < dual.upper)).collect();
    let descent: Vec<f64> = a.iter().zip(&*field).map(|(a, field)| 1.0 - field - dual.diagonal * a).collect();
    let mut residual: Vec<f64> =
        descent.iter().zip(&is_free).map(|(slope, is_free)| slope * is_free).collect();
    let (mut search, mut square) = (residual.clone(), dot(&residual, &residual));
    let (mut moved, mut field_moved) = (vec![0.0; a.len()], vec![0.0; a.len()]);
    let target = (reduction * reduction * square).max(floor * floor * is_free.iter().sum::<f64>());
    let mut steps = 0;
    while square > target {
        steps += 1;
        if steps > MAX_STEPS {
            return None;
        }
        let image = times(&search);
        let length = square / (dot(&search, &image) + dual.diagonal * dot(&search, &search));
        add_scaled(&mut moved, length, &search);
        add_scaled(&mut field_moved, length, &image);
        for (i, residual) in residual.iter_mut().enumerate() {
            *residual -= length * is_free[i] * (image[i] + dual.diagonal * search[i]);
        }
        let previous = std::mem::replace(&mut square, dot(&residual, &residual));
        search
            .iter_mut()
            .zip(&residual)
            .for_each(|(search, residual)| *search = residual + square / previous * *search);
    }
    let inside = |(a, moved): (&f64, &f64)| (a + moved).clamp(0.0, dual.upper);
    let clipped: Vec<f64> = a.iter().zip(&moved).map(|pair| inside(pair) - (pair.0 + pair.1)).collect();
    let next: Vec<f64> = a.iter().zip(&moved).map(inside).collect();
    add_scaled(&mut moved, 1.0, &clipped);
    add_scaled(&mut field_moved, 1.0, &times(&clipped));
    let gain =
        dot(&moved, &descent) - 0.5 * (dot(&moved, &field_moved) + dual.diagonal * dot(&moved, &moved));
    (gain >= 0.0).then(|| {
        a.copy_from_slice(&next);
        add_scaled(field, 1.0, &field_moved);
        steps
    })
}
