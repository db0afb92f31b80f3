//! A measure with more patterns than the data set has.
//!
//! Its values on the test and on the training set close in on one limit from either side (Cortes and others, 1994).
//! From those at M₀ = 0.8n:
//!
//! ```text
//! ε(M) = ε_g − ½(ε_g − ε_t)(1 − (M₀/M)^0.6)
//! ```

use smc_core::{Observable, Observables};

use super::DataPrediction;
use super::equations::Point;
use crate::Status;

/// M₀/n. Nearer to n, the curve has more of the one file's chance in it, and is slow to solve.
const BASE_SHARE: f64 = 0.8;
/// How fast the gap between the errors closes. It was fitted on nine tasks, and tried on eight others.
const EXPONENT: f64 = 0.6;
/// The true gain lies between these multiples of the forecast one, give or take this part of the level's half-width.
/// They were chosen on public files, where they hold for 98% of the errors of two classes, and 83% of those of several.
const GAIN_BAND: ([f64; 2], f64) = ([0.7, 2.0], 0.25);

/// One measure past the data.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// Which measure.
    pub observable: Observable,
    /// Its least and its greatest likely value. The file's own sampling error is most of that doubt.
    pub band: [f64; 2],
    /// By how much it is better than at M₀.
    pub gain: f64,
    /// The least and the greatest likely gain. That error cancels in it, so this band is the narrower.
    pub gain_band: [f64; 2],
}

/// Those of the `measures` that are forecast for so many classes, after the error. A regression has none.
pub fn forecast_measures(measures: &[Observable], classes: usize) -> Vec<Observable> {
    let mut found = vec![if classes == 0 { Observable::Mse } else { Observable::EpsG }];
    let is_offered = |measure: &&Observable| match measure {
        Observable::EpsG | Observable::Mse | Observable::Mae => false,
        // Of several classes it gains twice what the line says, and leaves the band half of the time.
        Observable::LogLoss => classes == 2,
        _ => true,
    };
    found.extend(measures.iter().filter(is_offered));
    found
}

/// M₀.
pub fn base_size(rows: usize) -> usize {
    ((BASE_SHARE * rows as f64).round() as usize).min(rows.saturating_sub(1)).max(2)
}

/// The forecast of these `measures`, from the prediction at M₀.
pub fn forecast(
    base: &DataPrediction,
    measures: &[Observable],
    patterns: usize,
    c: Option<f64>,
) -> DataPrediction {
    let closed = 0.5 * (1.0 - (base.patterns as f64 / patterns as f64).powf(EXPONENT));
    let value = |measure: Observable| {
        Some(base.get(measure)? - closed * (base.get(measure)? - base.trained.get(measure)?))
    };
    let values =
        measures.iter().fold(Observables::default(), |all, &measure| all.with(measure, value(measure)));
    let status = if base.status == Status::BiasUndetermined { base.status } else { Status::Extrapolated };
    let point = Point { patterns: patterns as f64, c: f64::NAN };
    let found = DataPrediction::new(point, values, (base.residual, status), base.accuracy.clone());
    let of_measure = |&observable: &Observable| {
        let (value, half_width) = (found.get(observable)?, found.half_widths.get(observable)?);
        let (least, most) = observable.entry().range();
        let gain = observable.shortfall(base.get(observable)?) - observable.shortfall(value);
        let ([less, more], part) = (GAIN_BAND.0.map(|factor| factor * gain), GAIN_BAND.1 * half_width);
        let band = [(value - half_width).max(least), (value + half_width).min(most)];
        let room = observable.shortfall(base.get(observable)?);
        // The gain is never in more doubt than the level.
        let low = (less.min(more) - part).max(gain - half_width);
        let high = (less.max(more) + part).min(gain + half_width).min(room);
        Some(Forecast { observable, band, gain, gain_band: [low, high] })
    };
    let forecasts: Vec<Forecast> = measures.iter().filter_map(of_measure).collect();
    let band = forecasts.iter().find(|own| own.observable == Observable::EpsG).map(|own| own.band);
    DataPrediction { c, band, forecasts, base: Some(Box::new(base.clone())), ..found }
}
