//! The error with more patterns than the data set has, from the curve within it.

use smc_core::{Observable, Observables};

use super::DataPrediction;
use crate::Status;

const SIZES: i32 = 8;
/// The band's half-width, in the file's own standard errors. It is twice the forecast's usual miss.
const BAND: f64 = 2.6;

/// ε_g = a + b/√M with a, b ≥ 0, through the last point of a curve.
pub struct Forecast {
    rows: f64,
    a: f64,
    b: f64,
    residual: f64,
    /// Whether the bias is undetermined somewhere on that curve.
    is_doubtful: bool,
}

impl Forecast {
    /// The sizes to fit, from n/8 to n − 1.
    pub fn sizes(rows: usize) -> impl Iterator<Item = usize> {
        let (first, last) = ((rows as f64 / 8.0).max(2.0), rows as f64 - 1.0);
        (0..SIZES)
            .map(move |i| (first * (last / first).powf(f64::from(i) / f64::from(SIZES - 1))).round() as usize)
    }

    /// `curve` is at those sizes.
    pub fn new(rows: usize, curve: &[DataPrediction]) -> Self {
        let points: Vec<_> =
            curve.iter().map(|own| ((own.patterns as f64).sqrt().recip(), own.eps_g())).collect();
        let (last_x, last_y) = points[points.len() - 1];
        let product: f64 = points.iter().map(|(x, y)| (x - last_x) * (y - last_y)).sum();
        let square: f64 = points.iter().map(|(x, _)| (x - last_x).powi(2)).sum();
        let b = (product / square).max(0.0).min(last_y / last_x);
        Self {
            rows: rows as f64,
            a: (last_y - b * last_x).max(0.0),
            b,
            residual: curve.iter().map(|own| own.residual).fold(0.0, f64::max),
            is_doubtful: curve.iter().any(|own| own.status == Status::BiasUndetermined),
        }
    }

    pub fn at(&self, patterns: usize, c: Option<f64>) -> DataPrediction {
        let eps_g = self.a + self.b / (patterns as f64).sqrt();
        let half_width = BAND * (eps_g * (1.0 - eps_g) / self.rows).sqrt();
        DataPrediction {
            patterns,
            c,
            observables: Observables::default().with(Observable::EpsG, eps_g),
            error_by_row: Vec::new(),
            band: Some([(eps_g - half_width).max(0.0), (eps_g + half_width).min(1.0)]),
            residual: self.residual,
            status: if self.is_doubtful { Status::BiasUndetermined } else { Status::Extrapolated },
        }
    }
}
