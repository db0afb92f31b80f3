//! Continuation: follows a root as one parameter of its equations changes.

use super::extrapolation;
use super::newton::{self, Equations, Root, Vector};

/// How many earlier roots the predictor may use.
const MEMORY: usize = 6;
const MAX_ATTEMPTS: usize = 300;
/// The step size grows by this after a solve, and shrinks by this after a failure, which costs more.
const GROWTH: f64 = 1.7;
const SHRINKAGE: f64 = 3.0;
/// Parameters are logarithms, and no prediction holds over more e-folds than this.
const MAX_STEP: f64 = 3.0;

#[derive(Debug, Clone, Default)]
pub struct Track {
    /// Parameters with their roots, the latest last.
    history: Vec<(f64, Vector)>,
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
        let mut step = 1.0;
        for _ in 0..MAX_ATTEMPTS {
            let (from, latest) = (self.parameter()?, self.latest?);
            let distance = (target - from).abs();
            let next = if distance <= step { target } else { from + (target - from).signum() * step };
            if let Some(root) =
                newton::solve(&equations_at(next), self.predict(next), Some(latest.inverse_jacobian))
            {
                self.record(next, root);
                if next == target {
                    return Some(root);
                }
                step = (GROWTH * step).min(MAX_STEP);
            } else {
                step = step.min(distance) / SHRINKAGE;
                if step < newton::TOLERANCE {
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

    pub fn predict(&self, target: f64) -> Vector {
        let weights = extrapolation(self.history.iter().map(|entry| entry.0), target);
        weights.map(|(i, weight)| weight * self.history[i].1).sum()
    }
}
