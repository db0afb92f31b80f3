//! A function's values at fixed nodes, from which its mean under any normal law that is wide enough follows.

use super::{decay, normal};
use crate::linalg::{LANES, sum_over, vectorized};

/// A normal law has 1e-15 of its mass beyond this many deviations.
pub const WINDOW: f64 = 8.0;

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

    /// For normal laws of this deviation.
    pub fn smoother(&self, deviation: f64) -> Smoother<'_> {
        let step = self.step.map_or(0.0, |step| step / deviation);
        let shrinkage = [1.0, LANES as f64].map(|nodes| (-nodes * step * step).exp());
        Smoother { rule: self, deviation, step, shrinkage }
    }

    /// The means of the function and of x times it, at y = mean + deviation·x, from the nodes within `window` of the mean.
    pub fn mean_within(&self, window: f64, mean: f64, deviation: f64) -> [f64; 2] {
        let sharpness = deviation.recip();
        let [first, end] = [mean - window, mean + window].map(|end| self.nodes.partition_point(|&y| y < end));
        let sums = sum_over(
            [&self.nodes[first..end], &self.weights[first..end]],
            #[inline(always)]
            move |[y, weight]| {
                let x = (y - mean) * sharpness;
                let mass = weight * decay(0.5 * x * x);
                [mass, x * mass]
            },
        );
        sums.map(|sum| sum * sharpness * normal::density(0.0))
    }
}

/// A rule at one deviation.
#[derive(Debug, Clone, Copy)]
pub struct Smoother<'a> {
    rule: &'a SmoothingRule,
    deviation: f64,
    /// The distance δ between the nodes in deviations, or 0 if it varies.
    step: f64,
    /// exp(−δ²), and that to the power of a vector's lanes.
    shrinkage: [f64; 2],
}

impl Smoother<'_> {
    /// As [`SmoothingRule::mean_within`], over the usual window.
    ///
    /// At even nodes, the ratio of one value of the normal density to the next is a geometric sequence. So two exponentials do.
    #[inline]
    pub fn at(&self, mean: f64) -> [f64; 2] {
        let Self { rule, deviation, step, shrinkage: [per_node, per_vector] } = *self;
        if step == 0.0 {
            return rule.mean_within(WINDOW * deviation, mean, deviation);
        }
        let start = ((mean - rule.nodes[0]) / deviation - WINDOW) / step;
        let first = ((start + 1.0) as usize).min(rule.nodes.len() - 1);
        // Whole vectors: a few more nodes do no harm.
        let chunks = rule.weights[first..].as_chunks::<LANES>().0;
        let chunks = &chunks[..((2.0 * WINDOW / step) as usize / LANES + 1).min(chunks.len())];
        let origin = (rule.nodes[first] - mean) / deviation;
        if origin.abs() > 2.0 * WINDOW {
            return [0.0; 2];
        }
        let mut ratio = (-step * (origin + 0.5 * step)).exp();
        let mut leap = ratio.powi(LANES as i32)
            * per_vector.powi(LANES as i32 / 2 - 1)
            * per_node.powi(LANES as i32 / 2);
        let (mut height, [mut heights, mut leaps]) = (normal::density(origin) / deviation, [[0.0; LANES]; 2]);
        for lane in 0..LANES {
            (heights[lane], leaps[lane]) = (height, leap);
            (height, ratio, leap) = (height * ratio, ratio * per_node, leap * per_vector);
        }
        let per_leap = per_vector.powi(LANES as i32);
        // Summing the running sums weighs each vector by how many are left.
        let [masses, running] = vectorized(
            #[inline(always)]
            move || {
                let [mut masses, mut running] = [[0.0; LANES]; 2];
                for weights in chunks {
                    for lane in 0..LANES {
                        masses[lane] += weights[lane] * heights[lane];
                        running[lane] += masses[lane];
                        heights[lane] *= leaps[lane];
                        leaps[lane] *= per_leap;
                    }
                }
                [masses, running]
            },
        );
        let past_the_end = origin + step * (LANES * chunks.len()) as f64;
        (0..LANES).fold([0.0; 2], |[mass, moment], lane| {
            let x = past_the_end + step * f64::from(lane as i32);
            [mass + masses[lane], moment + (x * masses[lane] - LANES as f64 * step * running[lane])]
        })
    }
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
            for found in [rule.smoother(deviation).at(mean), rule.mean_within(f64::INFINITY, mean, deviation)]
            {
                assert!((found[0] - expected[0]).abs() + (found[1] - expected[1]).abs() < 1e-13, "{found:?}");
            }
        }
    }
}
