//! A function's values at fixed nodes, from which its mean under any normal law that is wide enough follows.

use super::{decay, normal};
use crate::linalg::{LANES, sum_over, vectorized};

#[derive(Debug)]
pub struct SmoothingRule {
    /// Ascending.
    nodes: Vec<f64>,
    /// The quadrature's weights times the function.
    weights: Vec<f64>,
    /// The distance between the nodes, if it is constant.
    step: Option<f64>,
}

impl SmoothingRule {
    /// Each node with its weight times the function.
    pub fn uneven(nodes: Vec<(f64, f64)>) -> Self {
        let (nodes, weights) = nodes.into_iter().unzip();
        Self { nodes, weights, step: None }
    }

    /// The trapezoidal rule from −`reach` to `reach`.
    pub fn even(reach: f64, step: f64, function: impl Fn(f64) -> f64) -> Self {
        let count = (reach / step) as i32;
        let nodes = (-count..=count).map(|i| step * f64::from(i)).map(|y| (y, step * function(y)));
        Self { step: Some(step), ..Self::uneven(nodes.collect()) }
    }

    /// The means of the function and of x times it, at y = mean + deviation·x, from the nodes within `window` of the mean.
    #[inline]
    pub fn mean_within(&self, window: f64, mean: f64, deviation: f64) -> [f64; 2] {
        let (sharpness, ends) = (deviation.recip(), [mean - window, mean + window]);
        let sums = if let Some(step) = self.step.filter(|_| window.is_finite()) {
            let [first, end] =
                ends.map(|end| (((end - self.nodes[0]) / step + 1.0) as usize).min(self.nodes.len() - 1));
            // Whole vectors: a few more nodes do no harm.
            let chunks = self.weights[first..].as_chunks().0;
            let chunks = &chunks[..(end - first).div_ceil(LANES).min(chunks.len())];
            by_recurrence(chunks, (self.nodes[first] - mean) * sharpness, step * sharpness)
        } else {
            let [first, end] = ends.map(|end| self.nodes.partition_point(|&y| y < end));
            sum_over(
                [&self.nodes[first..end], &self.weights[first..end]],
                #[inline(always)]
                move |[y, weight]| {
                    let x = (y - mean) * sharpness;
                    let mass = weight * decay(0.5 * x * x);
                    [mass, x * mass]
                },
            )
        };
        sums.map(|sum| sum * sharpness * normal::density(0.0))
    }
}

/// Σ weight·exp(−x²/2) and the same times x, for x = first, first + step, ….
///
/// The ratio of one exponential to the next is itself a geometric sequence, so only the first few are computed.
#[inline]
fn by_recurrence(weights: &[[f64; LANES]], first: f64, step: f64) -> [f64; 2] {
    vectorized(
        #[inline(always)]
        move || {
            let stride = LANES as f64 * step;
            let [mut x, mut height, mut ratio, mut masses, mut moments] = [[0.0; LANES]; 5];
            for lane in 0..LANES {
                x[lane] = first + f64::from(lane as i32) * step;
                height[lane] = decay(0.5 * x[lane] * x[lane]);
                ratio[lane] = decay(stride * (x[lane] + 0.5 * stride));
            }
            let shrinkage = decay(stride * stride);
            for weights in weights {
                for lane in 0..LANES {
                    let mass = weights[lane] * height[lane];
                    masses[lane] += mass;
                    moments[lane] += mass * x[lane];
                    height[lane] *= ratio[lane];
                    ratio[lane] *= shrinkage;
                    x[lane] += stride;
                }
            }
            [masses.iter().sum(), moments.iter().sum()]
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smoothed_wave_is_damped_as_its_frequency_says() {
        let rule = SmoothingRule::even(13.0, 0.11, |y| (2.0 * y).sin());
        for (mean, deviation) in [(0.3, 0.2), (-2.0, 1.0), (4.4, 0.5)] {
            let damping = f64::exp(-2.0 * deviation * deviation);
            let expected = [damping * f64::sin(2.0 * mean), 2.0 * deviation * damping * f64::cos(2.0 * mean)];
            for window in [8.5 * deviation, f64::INFINITY] {
                let found = rule.mean_within(window, mean, deviation);
                assert!((found[0] - expected[0]).abs() + (found[1] - expected[1]).abs() < 1e-13, "{found:?}");
            }
        }
    }
}
