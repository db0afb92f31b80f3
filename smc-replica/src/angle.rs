//! ε_g as a function of the student's direction alone, for a student without a bias.
//!
//! The direction is a = asinh(m/σ), so R = tanh a and c = √(1 − R²) = 1/cosh a. Where the density of
//! τs steps up by J at the edge e, dε_g/dR gains −J·exp(−e²/2c²)/(2πc).

use smc_core::Model;
use smc_core::numeric::Population;

use crate::numerics::scalar::root_between;

/// At this angle R is 1 to rounding.
const ALIGNED: f64 = 300.0;

pub struct Landscape {
    population: Population,
    /// |e| with its total step J, nearest first.
    steps: Vec<(f64, f64)>,
    minima: Vec<f64>,
}

impl Landscape {
    pub fn new(model: &Model) -> Self {
        let population = Population::folded(model);
        let edges = population
            .cells
            .iter()
            .flat_map(|cell| [(cell.lo.abs(), cell.weight), (cell.hi.abs(), -cell.weight)]);
        let mut edges: Vec<(f64, f64)> = edges.filter(|edge| edge.0.is_finite()).collect();
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let merged = edges
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|edge| edge.1).sum::<f64>()));
        let steps = merged.filter(|step| step.1.abs() > 1e-13).collect();
        let mut landscape = Self { population, steps, minima: Vec::new() };
        for (a, b) in (-1000..1000).map(|i| (0.02 * f64::from(i), 0.02 * f64::from(i + 1))) {
            if landscape.descent(a) > 0.0 && landscape.descent(b) <= 0.0 {
                let minimum = root_between(|angle| Some(landscape.descent(angle)), a, b, 1e-15);
                landscape.minima.extend(minimum);
            }
        }
        landscape
    }

    /// The nearest edge, with its step.
    pub fn nearest_step(&self) -> Option<(f64, f64)> {
        self.steps.first().copied()
    }

    /// −dε_g/dR times a positive factor that keeps it from underflowing.
    fn descent(&self, angle: f64) -> f64 {
        let nearest = self.nearest_step().map_or(0.0, |step| step.0);
        let sharpness = 0.5 * angle.cosh().powi(2);
        self.steps
            .iter()
            .map(|(edge, step)| step * (-(edge * edge - nearest * nearest) * sharpness).exp())
            .sum()
    }

    fn error(&self, angle: f64) -> f64 {
        self.population.error(angle.sinh(), 1.0, 0.0)
    }

    /// The angle in [lo, hi] with the least ε_g.
    ///
    /// Slopes rule out candidates first, so the answer holds where ε_g is flat to rounding.
    pub fn best_between(&self, lo: f64, hi: f64) -> f64 {
        let inner = self.minima.iter().copied().filter(|angle| (lo..=hi).contains(angle));
        let ends = [(self.descent(hi) >= 0.0).then_some(hi), (self.descent(lo) <= 0.0).then_some(lo)];
        let candidates: Vec<f64> = inner.chain(ends.into_iter().flatten()).collect();
        match candidates[..] {
            [only] => only,
            _ => {
                candidates.into_iter().min_by(|&a, &b| self.error(a).total_cmp(&self.error(b))).unwrap_or(hi)
            }
        }
    }

    pub fn best_overlap(&self) -> (f64, f64) {
        self.best_overlap_within(ALIGNED)
    }

    /// The best R whose angle is at most `widest` in size, and its ε_g.
    pub fn best_overlap_within(&self, widest: f64) -> (f64, f64) {
        let widest = widest.min(ALIGNED);
        // Where no direction is better than another, none is singled out.
        let angle = if self.steps.is_empty() { 0.0 } else { self.best_between(-widest, widest) };
        (angle.tanh(), self.error(angle))
    }
}
