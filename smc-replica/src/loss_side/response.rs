//! How training moves a pattern's field: from z to h = z + V·f, where f = −ℓ′(h). This is the proximal step of ℓ.
//!
//! Fields are measured from the margin: the deficit is u = 1 − z, and the slack y = 1 − h = u − V·f.

use smc_core::Loss;

use super::smooth::SmoothLoss;

const INF: f64 = f64::INFINITY;

/// Whether training minimises the loss itself, or one of the limits in which all losses of a kind agree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Regime {
    /// The model's loss.
    Soft,
    /// The hard margin: f = u₊/V.
    Hard,
    /// The exact fit of h = 1: f = u/V.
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
    Smooth(SmoothLoss),
}

/// A piecewise quadratic loss. Its f is u/(V + D), clipped to a range. D is 0 for the hinge, and ½ for a square.
#[derive(Debug, Clone, Copy)]
pub struct Quadratic {
    pub dual_curvature: f64,
    pub dual_range: (f64, f64),
}

/// The deficits from < u < to at which f is not clipped. There f = gain·u, and y = kept·u.
pub struct Ramp {
    pub from: f64,
    pub to: f64,
    pub gain: f64,
    pub kept: f64,
}

impl Quadratic {
    pub fn ramp(self, v: f64) -> Ramp {
        let ((lower, upper), total) = (self.dual_range, v + self.dual_curvature);
        let (from, to) = if lower < upper { (lower * total, upper * total) } else { (-INF, -INF) };
        let gain = total.recip();
        Ramp { from, to, gain, kept: self.dual_curvature * gain }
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
    pub fn of(loss: Loss) -> Self {
        let properties = loss.properties();
        if let Some(dual_curvature) = properties.dual_curvature {
            Self::Quadratic(Quadratic { dual_curvature, dual_range: properties.dual_range })
        } else if let Some(k) = loss.ask(|loss| loss.power()) {
            Self::Power(k)
        } else {
            assert!(!properties.is_singular(), "the general quadrature needs a loss whose ℓ″ is bounded");
            Self::Smooth(SmoothLoss::new(loss))
        }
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
            Self::Smooth(smooth) => smooth.loss.ask(|loss| loss.derivatives(slack)),
        };
        (v * dual, 1.0 + v * curvature)
    }

    /// The range of deficits that training moves exactly onto the margin, if the loss has a kink there.
    pub fn atom(&self, v: f64) -> Option<(f64, f64)> {
        match *self {
            Self::Quadratic(Quadratic { dual_curvature: 0.0, dual_range: (lower, upper) })
                if lower < upper =>
            {
                Some((lower * v, upper * v))
            }
            Self::Quadratic(_) | Self::Power(_) | Self::Smooth(_) => None,
        }
    }

    pub fn has_kink(&self) -> bool {
        self.atom(1.0).is_some()
    }

    /// Whether f can be negative.
    pub fn is_signed(&self) -> bool {
        match self {
            Self::Quadratic(quadratic) => quadratic.dual_range.0 < 0.0,
            Self::Power(_) => false,
            Self::Smooth(smooth) => smooth.loss.properties().dual_range.0 < 0.0,
        }
    }
}
