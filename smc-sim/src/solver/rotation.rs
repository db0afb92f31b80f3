//! The same problem in a basis made from the patterns themselves. |w| doesn't notice a rotation.
//!
//! M patterns then need at most M features, and features that were nearly parallel come apart. The
//! method is Householder's, with Powell and Reid's pivoting, which keeps each feature's relative accuracy.

use super::{Design, Scales, Settings, Solved};
use smc_core::linalg::{Rows, add_scaled, dot, median, vectorized};

/// What a reflection leaves of an entry is rounding if it is below this part of its column's largest.
const ROUNDING: f64 = 1e-13;

pub struct Rotation {
    pub design: Design,
    /// For each new feature, the old column that it took, and the unit normal of its reflection.
    reflectors: Vec<(usize, Vec<f64>)>,
    features: usize,
}

impl Rotation {
    /// The bytes that one takes, with its Newton matrices.
    pub fn memory(patterns: f64, features: f64) -> f64 {
        let rank = patterns.min(features) + 8.0;
        8.0 * ((patterns + rank) * (features + 8.0) + rank * (patterns + 2.0 * (rank + 72.0)))
    }

    pub fn new(design: &Design, settings: &Settings) -> Solved<Self> {
        let (count, features, has_bias) = (design.count(), design.features(), design.bias_column().is_some());
        let (mut rest, mut floors) = (Rows::zeros(count, features), vec![0f64; features]);
        for i in 0..count {
            let row = &design.rows().row(i)[..features];
            rest.row_mut(i)[..features].copy_from_slice(row);
            floors.iter_mut().zip(row).for_each(|(floor, z)| *floor = floor.max(ROUNDING * z.abs()));
        }
        let mut squares: Vec<f64> = (0..count).map(|i| dot(rest.row(i), rest.row(i))).collect();
        let mut rotated = Rows::zeros(count, count.min(features) + usize::from(has_bias));
        let (mut reflectors, mut columns) = (Vec::new(), Vec::new());
        while reflectors.len() < count.min(features) {
            settings.check_cancellation()?;
            let longest = largest(&squares);
            if squares[longest] == 0.0 {
                break;
            }
            let mut normal = rest.row(longest)[..features].to_vec();
            let column = largest(&normal);
            normal[column] += squares[longest].sqrt().copysign(normal[column]);
            let length = dot(&normal, &normal).sqrt();
            normal.iter_mut().for_each(|entry| *entry /= length);
            let mut sizes = Vec::new();
            for (i, square) in squares.iter_mut().enumerate().filter(|(_, square)| **square > 0.0) {
                let entry;
                (entry, *square) = reflect(&mut rest.row_mut(i)[..features], &normal, column, &floors);
                rotated.row_mut(i)[reflectors.len()] = entry;
                sizes.extend((entry.abs() > floors[column]).then_some(entry.abs()));
            }
            squares[longest] = 0.0;
            columns.push(median(&mut sizes).unwrap_or(0.0));
            reflectors.push((column, normal));
        }
        columns.resize(count.min(features), 0.0);
        let rotated_scales = Scales::new(columns, design.scales.row_square);
        // The last few features are short by construction, and say nothing of the units of the data.
        let scales = Scales {
            typical: design.scales.typical,
            least: design.scales.least.min(rotated_scales.typical),
            ..rotated_scales
        };
        let rotated = Design::of_features(rotated, design.labels.clone(), has_bias, scales);
        let rotated = rotated.with_targets(design.is_regression.then(|| design.targets.clone()));
        Ok(Self { design: rotated.with_weights(design.weights.clone()), reflectors, features })
    }

    /// Weights on the new features, as weights on the old.
    pub fn restore(&self, rotated: &[f64]) -> Vec<f64> {
        let mut w = vec![0.0; self.features];
        for ((column, normal), weight) in self.reflectors.iter().zip(rotated).rev() {
            w[*column] = *weight;
            let along = dot(&w, normal);
            add_scaled(&mut w, -2.0 * along, normal);
        }
        w
    }
}

fn largest(values: &[f64]) -> usize {
    (0..values.len()).max_by(|&i, &j| values[i].abs().total_cmp(&values[j].abs())).unwrap_or(0)
}

/// Reflects a row, and takes out its entry in `column`. Returns that, and the square of what is left.
fn reflect(row: &mut [f64], normal: &[f64], column: usize, floors: &[f64]) -> (f64, f64) {
    vectorized(
        #[inline(always)]
        || {
            let along = -2.0 * dot(row, normal);
            let taken = row[column] + along * normal[column];
            for ((entry, normal), floor) in row.iter_mut().zip(normal).zip(floors) {
                let reflected = *entry + along * normal;
                *entry = if reflected.abs() > *floor { reflected } else { 0.0 };
            }
            row[column] = 0.0;
            (taken, dot(row, row))
        },
    )
}
