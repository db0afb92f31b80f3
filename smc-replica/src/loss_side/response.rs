//! How training moves a pattern's field: from z to h = z + V·f, where f = −ℓ′(h). This is the proximal step of ℓ.
//!
//! Fields are measured from the margin: the deficit is u = 1 − z, and the slack y = 1 − h = u − V·f.

use smc_core::{Loss, Result};

use super::line::Line;
use super::piecewise::Piecewise;

const INF: f64 = f64::INFINITY;

/// Whether training minimises the loss itself, or one of the limits in which all losses of a kind agree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Regime {
    /// The model's loss.
    Soft,
    /// The hard margin: f = u₊/V.
    Hard,
    /// The exact fit of h = 1, or of a regression's labels: f = u/V, outside of any tube.
    Interpolating,
    /// Hebb's rule: f = 1.
    Hebb,
}

/// f as a function of u, in the form that is quickest to integrate.
#[derive(Debug, Clone)]
pub enum Response {
    Quadratic(Quadratic),
    /// With the k of ℓ = y₊ᵏ.
    Power(f64),
    Piecewise(Piecewise),
}

/// A piecewise quadratic loss. Its f is u/(V + D), clipped to a range. D is 0 for the hinge, and ½ for a square.
#[derive(Debug, Clone, Copy)]
pub struct Quadratic {
    pub dual_curvature: f64,
    pub dual_range: (f64, f64),
}

impl Quadratic {
    /// Its straight parts, but for one on which f = 0.
    #[inline(always)]
    pub fn for_each_line(self, mut visit: impl FnMut(&Line)) {
        let ((lower, upper), run) = (self.dual_range, self.dual_curvature);
        let clipped = |dual: f64, span| Line {
            slack: run * dual,
            dual,
            loss: 0.5 * run * dual * dual,
            run: 1.0,
            rise: 0.0,
            span,
        };
        let ramp = Line { slack: 0.0, dual: 0.0, loss: 0.0, run, rise: 1.0, span: (lower, upper) };
        let lines = [clipped(lower, (-INF, 0.0)), ramp, clipped(upper, (0.0, INF))];
        for line in lines.iter().filter(|line| line.dual.is_finite() && !line.is_flat()) {
            visit(line);
        }
    }

    /// f and ℓ″ at a slack. At a kink, f is the least that it can be.
    fn derivatives(self, slack: f64) -> (f64, f64) {
        let (lower, upper) = self.dual_range;
        // `max` turns the kink's 0/0 into the lower limit.
        let dual = (slack / self.dual_curvature).max(lower).min(upper);
        (dual, if lower < dual && dual < upper { self.dual_curvature.recip() } else { 0.0 })
    }
}

impl Response {
    pub fn of(loss: Loss) -> Result<Self> {
        let properties = loss.properties();
        Ok(if let Some(dual_curvature) = properties.dual_curvature {
            Self::Quadratic(Quadratic { dual_curvature, dual_range: properties.dual_range })
        } else if let Some(k) = loss.ask(|loss| loss.power()) {
            Self::Power(k)
        } else {
            Self::Piecewise(Piecewise::new(loss)?)
        })
    }

    /// This response, or the limit that takes its place.
    pub fn in_regime(&self, regime: Regime) -> &Self {
        const fn linear(lower: f64, upper: f64) -> Response {
            Response::Quadratic(Quadratic { dual_curvature: 0.0, dual_range: (lower, upper) })
        }
        match regime {
            Regime::Soft => self,
            Regime::Hard => const { &linear(0.0, INF) },
            Regime::Interpolating => const { &linear(-INF, INF) },
            Regime::Hebb => const { &linear(1.0, 1.0) },
        }
    }

    /// V·f for a pattern that ends at the slack y, so that its deficit was u = y + V·f; and du/dy.
    ///
    /// Where many deficits give one slack, this is for the smallest, so P(u ≥ it) includes the atom.
    pub fn shift_at(&self, slack: f64, v: f64) -> (f64, f64) {
        let (dual, curvature) = match self {
            Self::Quadratic(quadratic) => quadratic.derivatives(slack),
            Self::Power(k) if slack > 0.0 => (k * slack.powf(k - 1.0), k * (k - 1.0) * slack.powf(k - 2.0)),
            Self::Power(_) => (0.0, 0.0),
            Self::Piecewise(parts) => parts.loss.ask(|loss| loss.derivatives(slack)),
        };
        (v * dual, 1.0 + v * curvature)
    }

    /// The kinks. Training moves a whole range of deficits onto each.
    pub fn kinks(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        match self {
            Self::Quadratic(quadratic) => quadratic.for_each_line(|line| lines.push(*line)),
            Self::Power(_) => {}
            Self::Piecewise(parts) => lines.clone_from(&parts.lines),
        }
        lines.retain(|line| line.run == 0.0 && line.span.0 < line.span.1);
        lines
    }

    pub fn has_kink(&self) -> bool {
        match self {
            Self::Quadratic(Quadratic { dual_curvature, dual_range }) => {
                *dual_curvature == 0.0 && dual_range.0 < dual_range.1
            }
            Self::Power(_) => false,
            Self::Piecewise(parts) => parts.lines.iter().any(|line| line.run == 0.0),
        }
    }

    /// Whether it has kinks and no curvature, so that only the patterns on those kinks resist a change.
    pub fn is_piecewise_linear(&self) -> bool {
        let is_straight = |parts: &Piecewise| {
            parts.curves.is_empty() && parts.lines.iter().all(|line| line.run == 0.0 || line.rise == 0.0)
        };
        self.has_kink() && if let Self::Piecewise(parts) = self { is_straight(parts) } else { true }
    }

    /// Whether f can be negative.
    pub fn is_signed(&self) -> bool {
        match self {
            Self::Quadratic(quadratic) => quadratic.dual_range.0 < 0.0,
            Self::Power(_) => false,
            Self::Piecewise(parts) => parts.loss.properties().rises(),
        }
    }
}
