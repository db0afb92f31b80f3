//! Damped iteration towards x = F(x), with Anderson's mixing once it is near.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};
use smc_core::linalg::{add_scaled, dot};

/// How many earlier steps the mixing remembers.
pub const DEPTH: usize = 8;

/// How to approach a fixed point.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The part of the way to F(x) that one step goes.
    pub damping: f64,
    /// Steps are mixed only while the change is below this.
    pub mixes_below: f64,
    pub max_steps: usize,
}

/// A damped step's end, and its F(x) − x.
type Step = (Vec<f64>, Vec<f64>);

pub struct Mixer {
    pace: Pace,
    history: VecDeque<Step>,
    least_change: f64,
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

impl Mixer {
    pub fn new(pace: Pace) -> Self {
        Self { pace, history: VecDeque::new(), least_change: f64::INFINITY }
    }

    /// The root mean square of F(x) − x, each entry times its scale.
    pub fn change(x: &[f64], image: &[f64], scales: &[f64]) -> f64 {
        let terms = x.iter().zip(image).zip(scales).map(|((x, image), scale)| (scale * (image - x)).powi(2));
        (terms.sum::<f64>() / x.len() as f64).sqrt()
    }

    /// The next x, given its `image` F(x).
    pub fn next(&mut self, x: &[f64], image: &[f64], scales: &[f64]) -> Vec<f64> {
        let (residual, change) = (difference(image, x), Self::change(x, image, scales));
        let mut next = x.to_vec();
        add_scaled(&mut next, self.pace.damping, &residual);
        if change > self.pace.mixes_below.min(5.0 * self.least_change) {
            self.history.clear();
            self.least_change = f64::INFINITY;
        }
        self.least_change = self.least_change.min(change);
        let scaled =
            |values: &[f64]| -> Vec<f64> { values.iter().zip(scales).map(|(x, scale)| x * scale).collect() };
        let moves: Vec<Vec<f64>> =
            self.history.iter().map(|old| scaled(&difference(&residual, &old.1))).collect();
        let (count, target, plain) = (moves.len(), scaled(&residual), next.clone());
        let mut normal = DMatrix::zeros(count, count);
        for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            normal[(i, j)] = dot(&moves[i], &moves[j]) * if i == j { 1.0 + 1e-10 } else { 1.0 };
        }
        if let Some(factor) = normal.cholesky() {
            let shares = factor.solve(&DVector::from_fn(count, |i, _| dot(&moves[i], &target)));
            for (share, old) in shares.iter().zip(&self.history) {
                add_scaled(&mut next, *share, &difference(&old.0, &plain));
            }
        }
        self.history.push_front((plain, residual));
        self.history.truncate(DEPTH.min(x.len()));
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mixing_solves_a_slow_linear_map_in_a_few_steps() {
        let mut mixer = Mixer::new(Pace { damping: 0.7, mixes_below: 1.0, max_steps: 0 });
        let mut x = vec![0.0; 3];
        for _ in 0..10 {
            let image: Vec<f64> =
                x.iter().zip([0.99, 0.5, -0.9]).map(|(x, rate)| 1.0 + rate * (x - 1.0)).collect();
            x = mixer.next(&x, &image, &[1.0; 3]);
        }
        assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-9), "{x:?}");
    }
}
