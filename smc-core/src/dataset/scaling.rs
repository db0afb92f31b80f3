//! Standardised features and targets.

use std::sync::Arc;

use super::Dataset;
use crate::{Error, Observable, Observables, Result};

/// A target as it was given is `origin` + `scale` × the one in the data set.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct TargetUnit {
    pub origin: f64,
    pub scale: f64,
}

impl TargetUnit {
    pub const SAME: Self = Self { origin: 0.0, scale: 1.0 };

    pub fn restored(self, target: f64) -> f64 {
        self.origin + self.scale * target
    }

    /// The same errors in the unit that was given.
    pub fn restored_errors(self, errors: Observables) -> Observables {
        let powers = [(Observable::Mse, 2), (Observable::TrainMse, 2), (Observable::Mae, 1)];
        powers.into_iter().fold(errors, |all, (error, power)| {
            all.with(error, errors.get(error).map(|value| value * self.scale.powi(power)))
        })
    }
}

/// For each feature that varies: its place, its mean, and the factor that gives it the variance 1/N.
#[doc(hidden)]
pub struct Scaling(Vec<(usize, f64, f64)>);

impl Scaling {
    /// N is `features`, or else the number of those that vary.
    pub fn of(data: &Dataset, features: Option<usize>) -> Self {
        let (count, width) = data.shape();
        let (mut lows, mut highs) = (data.pattern(0).to_vec(), data.pattern(0).to_vec());
        for pattern in data.inputs.chunks_exact(width) {
            for ((low, high), &x) in lows.iter_mut().zip(&mut highs).zip(pattern) {
                (*low, *high) = (if x < *low { x } else { *low }, if x > *high { x } else { *high });
            }
        }
        let kept: Vec<usize> = (0..width).filter(|&j| highs[j] - lows[j] > f64::MIN_POSITIVE).collect();
        // In units of each range, where no square underflows.
        let units: Vec<f64> = lows.iter().zip(&highs).map(|(low, high)| (high - low).recip()).collect();
        let (means, mut squares) = (data.means(), vec![0.0; width]);
        for pattern in data.inputs.chunks_exact(width) {
            for (((square, x), mean), unit) in squares.iter_mut().zip(pattern).zip(&means).zip(&units) {
                *square += ((x - mean) * unit).powi(2);
            }
        }
        let features = features.unwrap_or(kept.len()) as f64;
        let factor = |j: usize| units[j] * (count as f64 / (squares[j] * features)).sqrt();
        // A data set needs a feature, so one that is 0 stands in for none.
        Self(if kept.is_empty() {
            vec![(0, 0.0, 0.0)]
        } else {
            kept.iter().map(|&j| (j, means[j], factor(j))).collect()
        })
    }

    pub fn scaled<'a>(&'a self, pattern: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.0.iter().map(|&(j, mean, factor)| (pattern[j] - mean) * factor)
    }

    /// The data with these features. A regression's targets get the mean 0 and the variance 1.
    pub fn apply(&self, data: Dataset) -> Dataset {
        let ((count, width), columns) = (data.shape(), &self.0);
        let (mut labels, mut target_unit) = (data.labels.clone(), data.target_unit);
        if data.is_regression() {
            let (mean, deviation) = data.target_moments();
            let deviation = if deviation > 0.0 { deviation } else { 1.0 };
            labels.iter_mut().for_each(|target| *target = (*target - mean) / deviation);
            target_unit =
                TargetUnit { origin: target_unit.restored(mean), scale: target_unit.scale * deviation };
        }
        let mut inputs = Arc::unwrap_or_clone(data.inputs);
        for i in 0..count {
            for (place, &(j, mean, factor)) in columns.iter().enumerate() {
                inputs[i * columns.len() + place] = (inputs[i * width + j] - mean) * factor;
            }
        }
        inputs.truncate(count * columns.len());
        Dataset { inputs: Arc::new(inputs), labels, target_unit, ..data }
    }
}

impl Dataset {
    /// Drops the constant features, and gives the N others the mean 0 and the variance 1/N.
    ///
    /// A regression's targets get the mean 0 and the variance 1. A learning curve still has its errors in their first unit.
    pub fn standardised(self) -> Result<Self> {
        let scaling = Scaling::of(&self, None);
        if scaling.0[0].2 == 0.0 {
            return Err(Error::invalid("inputs", "all constant", "a feature that varies"));
        }
        Ok(scaling.apply(self))
    }

    /// The mean of each feature.
    pub fn means(&self) -> Vec<f64> {
        // From the first pattern, so that a large offset costs no digits.
        let (first, mut sums) = (self.pattern(0), vec![0.0; self.shape().1]);
        for pattern in self.inputs.chunks_exact(first.len()) {
            sums.iter_mut().zip(pattern).zip(first).for_each(|((sum, x), first)| *sum += x - first);
        }
        sums.iter().zip(first).map(|(sum, first)| first + sum / self.labels.len() as f64).collect()
    }

    /// The mean and the standard deviation of the labels.
    #[doc(hidden)]
    pub fn target_moments(&self) -> (f64, f64) {
        let (first, count) = (self.labels[0], self.labels.len() as f64);
        let mean = first + self.labels.iter().map(|y| y - first).sum::<f64>() / count;
        let unit = self.labels.iter().fold(f64::MIN_POSITIVE, |most, y| most.max((y - mean).abs()));
        (mean, unit * (self.labels.iter().map(|y| ((y - mean) / unit).powi(2)).sum::<f64>() / count).sqrt())
    }

    #[doc(hidden)]
    pub fn target_unit(&self) -> TargetUnit {
        self.target_unit
    }
}
