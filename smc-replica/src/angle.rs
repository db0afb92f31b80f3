//! ε_g as a function of the student's direction alone, for a student without a bias.
//!
//! The direction is a = asinh(m/σ), so R = tanh a. Where a cell's density steps up by J at the edge e, dε_g/dR
//! gains −J·ρ·exp(−e²/2c²)/(2πc), with its clarity ρ and c² = 1 − ρ²R².
//! A profile w is a sum of such steps, with dJ = w′(e)·de.

use smc_core::Model;
use smc_core::numeric::Population;

use crate::numerics::scalar::root_between;

/// At this angle R is 1 to rounding.
const ALIGNED: f64 = 300.0;
/// A profile is smoothed over no less than this, since its slope would be lost in rounding. Below the second, it has none.
const LEAST_SINE: f64 = 1e-7;
const NO_LEAN: f64 = 1e-13;

#[derive(Clone, Copy)]
struct Step {
    blur: f64,
    /// |e|.
    edge: f64,
    /// J·ρ.
    height: f64,
}

pub struct Landscape {
    population: Population,
    /// The sharpest and nearest first.
    steps: Vec<Step>,
    minima: Vec<f64>,
}

impl Landscape {
    pub fn new(model: &Model) -> Self {
        let (population, mut edges) = (Population::folded(model), Vec::new());
        for cell in population.cells.iter().filter(|cell| cell.profile.is_none()) {
            let step = |edge: f64, height: f64| Step {
                blur: cell.blur,
                edge: edge.abs(),
                height: cell.weight * height,
            };
            edges.extend([step(cell.lo, cell.clarity), step(cell.hi, -cell.clarity)]);
            // A cluster's error falls with R all the way, as at an edge at 0.
            edges.push(step(0.0, cell.shift));
        }
        edges.retain(|step| step.edge.is_finite());
        edges.sort_by(|a, b| a.blur.total_cmp(&b.blur).then(a.edge.total_cmp(&b.edge)));
        let merged = edges
            .chunk_by(|a, b| (a.blur, a.edge) == (b.blur, b.edge))
            .map(|same| Step { height: same.iter().map(|step| step.height).sum(), ..same[0] });
        let steps = merged.filter(|step| step.height.abs() > 1e-13).collect();
        let mut landscape = Self { population, steps, minima: Vec::new() };
        let scan: Vec<(f64, f64)> =
            (-1000..=1000).map(|i| 0.02 * f64::from(i)).map(|a| (a, landscape.descent(a))).collect();
        for pair in scan.windows(2).filter(|pair| pair[0].1 > 0.0 && pair[1].1 <= 0.0) {
            let minimum = root_between(|angle| Some(landscape.descent(angle)), pair[0].0, pair[1].0, 1e-15);
            landscape.minima.extend(minimum);
        }
        landscape
    }

    /// A sharp teacher's nearest edge, with its step.
    pub fn nearest_step(&self) -> Option<(f64, f64)> {
        self.steps.first().map(|step| (step.edge, step.height))
    }

    /// −dε_g/dR times a positive factor that keeps it from underflowing.
    fn descent(&self, angle: f64) -> f64 {
        let sine_square = angle.cosh().powi(-2);
        if let Some(profile) = self.population.cells.first().and_then(|cell| cell.profile.as_ref()) {
            let lean = profile.smoothed(0.0, sine_square.sqrt().max(LEAST_SINE))[1];
            return if lean.abs() > NO_LEAN { lean } else { 0.0 };
        }
        let variance = |step: &Step| sine_square + step.blur * step.blur * (1.0 - sine_square);
        let depth = |step: &Step| 0.5 * step.edge * step.edge / variance(step);
        let least = self.steps.iter().map(depth).fold(f64::INFINITY, f64::min);
        self.steps
            .iter()
            .map(|step| step.height * (least - depth(step)).exp() * (sine_square / variance(step)).sqrt())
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
        let is_flat = self.steps.is_empty() && (0..40).all(|i| self.descent(0.25 * f64::from(i)) == 0.0);
        let angle = if is_flat { 0.0 } else { self.best_between(-widest, widest) };
        (angle.tanh(), self.error(angle))
    }
}
