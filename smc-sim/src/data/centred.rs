//! A user's own patterns, in whatever units they came.

use smc_core::Dataset;

use crate::linalg::{Rows, dot, median};
use crate::solver::{Design, Scales};

/// How many rows show where a feature lies, and how widely it varies.
const SAMPLE: usize = 31;
/// The standard deviation of a normal law, over its median absolute deviation.
const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;

/// A bias absorbs any shift of the inputs, so with one they are moved to the origin.
pub struct Centred {
    pub design: Design,
    /// What was taken off each pattern.
    pub centre: Vec<f64>,
}

impl Centred {
    /// Takes the patterns `kept`. Medians are used, which no outlier can move.
    pub fn new(data: &Dataset, kept: &[usize], has_bias: bool) -> Self {
        let (count, features, inputs) = (kept.len(), data.shape().1, data.inputs());
        let pick = |values: &[f64]| kept.iter().map(|&i| values[i]).collect::<Vec<_>>();
        let labels = pick(data.labels());
        let column = |j: usize, step: usize| kept.iter().step_by(step).map(move |i| inputs[i * features + j]);
        let (mut centre, mut sizes, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for j in 0..features {
            values.clear();
            values.extend(column(j, count.div_ceil(SAMPLE)));
            let middle = median(&mut values).unwrap_or(0.0);
            values.retain(|&x| x != middle);
            if values.is_empty() {
                values.extend(column(j, 1).filter(|&x| x != middle).take(SAMPLE));
            }
            values.iter_mut().for_each(|x| *x = (*x - middle).abs());
            sizes.push(DEVIATIONS_PER_MEDIAN * median(&mut values).unwrap_or(0.0));
            centre.push(if has_bias { middle } else { 0.0 });
        }
        let (mut rows, mut total) = (Rows::zeros(count, features + usize::from(has_bias)), 0.0);
        for (i, (pattern, label)) in kept.iter().map(|&i| data.pattern(i)).zip(&labels).enumerate() {
            let row = rows.row_mut(i);
            row.iter_mut()
                .zip(pattern)
                .zip(&centre)
                .for_each(|((entry, x), centre)| *entry = label * (x - centre));
            total += dot(row, row);
        }
        let scales = Scales::new(sizes, total / count as f64);
        let design = Design::of_features(rows, labels, has_bias, scales);
        Self {
            design: if let Some(weights) = data.weights() {
                design.with_weights(pick(weights))
            } else {
                design
            },
            centre,
        }
    }
}
