//! Continuation: follows a root as one parameter of its equations changes.

use super::lagrange_weights;
use super::newton::{self, Equations, Root, Triple};

/// How many earlier roots the predictor may use.
const MEMORY: usize = 6;
const MAX_ATTEMPTS: usize = 300;

#[derive(Debug, Clone, Default)]
pub struct Track {
    /// Parameters with their roots, the latest last.
    history: Vec<(f64, Triple)>,
    latest: Option<Root>,
    /// For an empty track, the root of similar equations, from which a first solve may succeed.
    pub neighbour: Option<Root>,
}

impl Track {
    pub fn starting_at(parameter: f64, root: Root) -> Self {
        Self { history: vec![(parameter, root.polished)], latest: Some(root), neighbour: None }
    }

    pub fn beside(neighbour: Option<Root>) -> Self {
        Self { neighbour, ..Self::default() }
    }

    pub fn latest(&self) -> Option<Root> {
        self.latest
    }

    pub fn parameter(&self) -> Option<f64> {
        self.history.last().map(|entry| entry.0)
    }

    /// Walks to `target` in steps that shrink on failure. `None` if the track is empty or lost.
    pub fn advance<E: Equations>(&mut self, equations_at: impl Fn(f64) -> E, target: f64) -> Option<Root> {
        let mut stride = 1.0;
        for _ in 0..MAX_ATTEMPTS {
            let (from, latest) = (self.parameter()?, self.latest?);
            let distance = (target - from).abs();
            let next = if distance <= stride { target } else { from + (target - from).signum() * stride };
            if let Some(root) =
                newton::solve(&equations_at(next), self.predict(next), Some(latest.inverse_jacobian))
            {
                self.record(next, root);
                if next == target {
                    return Some(root);
                }
                stride = (1.7 * stride).min(3.0);
            } else {
                stride = stride.min(distance) / 3.0;
                if stride < 1e-11 {
                    return None;
                }
            }
        }
        None
    }

    pub fn record(&mut self, parameter: f64, root: Root) {
        self.history.retain(|entry| entry.0 != parameter);
        if self.history.len() == MEMORY {
            self.history.remove(0);
        }
        self.history.push((parameter, root.polished));
        self.latest = Some(root);
    }

    /// Extrapolates at the highest order that spans a short range and amplifies errors little.
    pub fn predict(&self, target: f64) -> Triple {
        let extrapolate = |recent: &[(f64, Triple)]| {
            let (mut guess, mut amplification) = (Triple::zeros(), 0.0);
            for (weight, entry) in lagrange_weights(recent.iter().map(|entry| entry.0), target).zip(recent) {
                guess += weight * entry.1;
                amplification += weight.abs();
            }
            let is_short = recent.len() <= 2 || (target - recent[0].0).abs() < 0.7;
            (is_short && amplification < 1.5 * 2f64.powi(recent.len() as i32) + 20.0).then_some(guess)
        };
        (0..self.history.len()).find_map(|oldest| extrapolate(&self.history[oldest..])).unwrap_or_default()
    }
}
