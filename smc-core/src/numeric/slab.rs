//! Quadrature for x = centre + slope·s + σ·η over a slab lo < s < hi, with s and η standard normal.
//!
//! Write t = (x − centre)/√Q, with Q = slope² + σ². Given t, s is normal with mean R·t and standard
//! deviation c = σ/√Q. So the density of t is φ(t) inside the slab, and falls off on the scale c
//! past its edges. It is log-concave, so each range of t has one window that holds all but e⁻³⁶ of
//! that range's own mass. Integrating over that window keeps relative accuracy in the far tails.
//!
//! With a soft teacher, s has a weight w(s) ≤ 1 in place of the slab's edges. The density is then φ(t) times the mean of w.

use super::smoothing::Smoother;
use super::{Profile, legendre, normal};

/// An edge this many conditional deviations away changes a probability by less than rounding.
const SATURATION: f64 = 8.1;
/// The widest panel, in units of the scale on which the density varies.
const MAX_SPAN: f64 = 18.0;
/// e to the minus this underflows.
const UNDERFLOW: f64 = 745.0;
/// The nodes for a stretch on which a profile is close to a polynomial.
const POLYNOMIAL_NODES: f64 = 12.0;

#[derive(Debug, Clone, Copy)]
pub struct Slab<'a> {
    profile: Option<&'a Profile>,
    smoother: Option<Smoother<'a>>,
    lo: f64,
    hi: f64,
    /// −1 if s was mirrored to make the slope positive.
    orientation: f64,
    centre: f64,
    norm: f64,
    overlap: f64,
    spread: f64,
    /// 1/c, since the density is evaluated too often to divide.
    sharpness: f64,
}

/// A stretch over which the density is smooth on one scale.
///
/// Its start is kept both as x and as t, since either may round badly when found from the other.
#[derive(Debug, Clone, Copy)]
pub struct Panel {
    pub x: f64,
    pub t: f64,
    /// In units of t.
    pub width: f64,
    /// How many Gauss–Legendre nodes the density needs, beyond those for the rest of the integrand.
    pub nodes: f64,
}

impl<'a> Slab<'a> {
    /// Panels reach down to e to the minus this of the density's peak, unless asked for more.
    pub const DEPTH: f64 = 36.0;

    /// Needs σ > 0.
    pub fn new(lo: f64, hi: f64, centre: f64, slope: f64, sigma: f64) -> Self {
        let norm = slope.hypot(sigma);
        let (lo, hi, orientation) = if slope < 0.0 { (-hi, -lo, -1.0) } else { (lo, hi, 1.0) };
        Self {
            profile: None,
            smoother: None,
            lo,
            hi,
            orientation,
            centre,
            norm,
            overlap: slope.abs() / norm,
            spread: sigma / norm,
            sharpness: norm / sigma,
        }
    }

    /// With this weight on s, if there is one.
    pub fn weighted_by(self, profile: Option<&'a Profile>) -> Self {
        Self { profile, smoother: profile.and_then(|profile| profile.smoother(self.spread)), ..self }
    }

    /// √Q.
    pub fn norm(&self) -> f64 {
        self.norm
    }

    /// The law of x − `origin`.
    pub fn measured_from(self, origin: f64) -> Self {
        Self { centre: self.centre - origin, ..self }
    }

    pub fn standardise(&self, x: f64) -> f64 {
        (x - self.centre) / self.norm
    }

    /// The joint density of t and the slab, and the same weighted by s.
    #[inline(always)]
    pub fn density(&self, t: f64) -> (f64, f64) {
        if let Some(profile) = self.profile {
            return self.weighted_density(profile, t);
        }
        let mean = self.overlap * t;
        let (below, above) = ((self.lo - mean) * self.sharpness, (self.hi - mean) * self.sharpness);
        let outside = below.max(-above).max(0.0);
        // φ(t)φ(edge), and the signed mass beyond that edge.
        let beyond = |edge: f64| {
            if edge * edge > outside * outside + SATURATION * SATURATION {
                return (0.0, 0.0);
            }
            let height = (-0.5 * (t * t + edge * edge)).exp() * (0.5 * std::f64::consts::FRAC_1_PI);
            (height, (height * normal::mills_ratio(edge.abs())).copysign(edge))
        };
        let ((height_below, mass_below), (height_above, mass_above)) = (beyond(below), beyond(above));
        let inside =
            if below.is_sign_negative() && above.is_sign_positive() { normal::density(t) } else { 0.0 };
        let mass = inside + (mass_below - mass_above);
        (mass, self.orientation * (mean * mass + self.spread * (height_below - height_above)))
    }

    /// Out of line, so that the loops over a sharp teacher's nodes stay small.
    #[inline(never)]
    fn weighted_density(&self, profile: &Profile, t: f64) -> (f64, f64) {
        let (mean, height) = (self.orientation * self.overlap * t, normal::density(t));
        let [weight, lean] = self
            .smoother
            .as_ref()
            .map_or_else(|| profile.smoothed(mean, self.spread), |smoother| smoother.at(mean));
        (height * weight, height * (mean * weight + self.spread * lean))
    }

    /// The probability that s lies in the slab and from < x < to.
    pub fn probability(&self, from: f64, to: f64) -> f64 {
        let mut total = 0.0;
        self.panels(from, to, Self::DEPTH, |panel| {
            let at = |&(node, weight): &(f64, f64)| weight * self.density(panel.t + node * panel.width).0;
            total += panel.width * legendre(panel.nodes + 4.0).iter().map(at).sum::<f64>();
        });
        total
    }

    /// Covers the part of from < x < to where the density is within e^−depth of its peak there.
    pub fn panels(&self, from: f64, to: f64, depth: f64, mut visit: impl FnMut(Panel)) {
        if from >= to {
            return;
        }
        let (t_from, t_to) = (self.standardise(from), self.standardise(to));
        let peak = self.peak_between(t_from, t_to);
        let floor = self.exponent(peak);
        if !(from < to && floor < UNDERFLOW) {
            return;
        }
        let (lowest, highest) = self.window(floor + depth);
        let (start, end) = (t_from.max(lowest).min(peak), t_to.min(highest).max(peak));
        let margin = SATURATION * self.spread;
        let inner = ((self.lo + margin) / self.overlap, (self.hi - margin) / self.overlap);
        // Where c is near 1, one scale serves the whole window.
        let (inner_start, inner_end) = if inner.0 < inner.1 && self.spread < 0.6 {
            (inner.0.max(start).min(end), inner.1.max(start).min(end))
        } else {
            (end, end)
        };
        // A range that has rounded to one t still has its width in x.
        let (mut left, mut is_sliver) = (start, t_from == t_to);
        while left < end || std::mem::take(&mut is_sliver) {
            let (right, scale, more_nodes) = match self.profile {
                Some(profile) => self.smooth_stretch(profile, left, end),
                None if left < inner_start => (inner_start, self.spread, 0.0),
                None if left < inner_end => (inner_end, 1.0, 0.0),
                None => (end, self.spread, 0.0),
            };
            let x = if left == t_from { from } else { self.centre + left * self.norm };
            let width = if left == t_from && right == t_to { (to - from) / self.norm } else { right - left };
            let fall =
                self.exponent(left).max(self.exponent(right)) - self.exponent(peak.max(left).min(right));
            let parts = (width / scale / MAX_SPAN).ceil().clamp(1.0, 64.0);
            let width = width / parts;
            let nodes = more_nodes + 2.2 * ((width / scale).powi(2) + 1.2 * fall.max(0.0)).sqrt();
            for part in 0..parts as usize {
                let offset = part as f64 * width;
                visit(Panel { x: x + offset * self.norm, t: left + offset, width, nodes });
            }
            left = right;
        }
    }

    /// How far from `left` the density is smooth: on the scale c, or as the profile itself is, whichever goes further.
    ///
    /// Returns that end, the scale, and the nodes that the profile adds.
    fn smooth_stretch(&self, profile: &Profile, left: f64, end: f64) -> (f64, f64, f64) {
        let (blurred, to_y) =
            ((left + MAX_SPAN * self.spread).max(left.next_up()), self.orientation * self.overlap);
        let polynomial =
            profile.polynomial_until(to_y * left, self.orientation, SATURATION * self.spread) / to_y;
        if polynomial > blurred && blurred < end {
            (polynomial.min(end), 1.0, POLYNOMIAL_NODES)
        } else {
            (blurred.min(end), self.spread, 0.0)
        }
    }

    /// An upper bound of the density between two values of t.
    pub fn density_bound(&self, from: f64, to: f64) -> f64 {
        0.4 * (-self.exponent(self.peak_between(from, to))).exp()
    }

    /// The t with the least exponent.
    fn peak_between(&self, from: f64, to: f64) -> f64 {
        (self.overlap * 0f64.max(self.lo).min(self.hi)).max(from).min(to)
    }

    /// The least (s² + η²)/2 that gives this t within the slab.
    fn exponent(&self, t: f64) -> f64 {
        let mean = self.overlap * t;
        let outside = (self.lo - mean).max(mean - self.hi).max(0.0) * self.sharpness;
        0.5 * (t * t + outside * outside)
    }

    /// The range of t whose exponent is at most `level`.
    fn window(&self, level: f64) -> (f64, f64) {
        let radius = (2.0 * level).sqrt();
        let extreme = |side: f64| {
            let free = side * self.overlap * radius;
            let s = free.max(self.lo).min(self.hi);
            if s == free {
                return side * radius;
            }
            self.overlap * s + side * self.spread * (2.0 * level - s * s).max(0.0).sqrt()
        };
        (extreme(-1.0), extreme(1.0))
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    const INF: f64 = f64::INFINITY;

    #[test]
    fn quadrant_probability_is_the_angle() {
        for slope in [-1e6, -2.0, 0.0, 0.1, 1.0, 3.0, 40.0, 1e9] {
            let found = Slab::new(0.0, INF, 0.0, slope, 1.0).probability(-INF, 0.0);
            assert!((found / (1f64.atan2(slope) / TAU) - 1.0).abs() < 2e-13, "{slope}: {found}");
        }
    }

    #[test]
    fn far_tails_keep_their_relative_accuracy() {
        // Conditioning on s instead gives ∫ φ(s) H(s/σ) ds, summed here on a fine grid.
        let (edge, sigma) = (0.5, 0.02);
        let steps = (0..4000)
            .flat_map(|i| legendre(8.0).iter().map(move |&(x, w)| (edge + 1e-5 * (i as f64 + x), w)));
        let expected: f64 = steps.map(|(s, w)| 1e-5 * w * normal::density(s) * normal::tail(s / sigma)).sum();
        let found = Slab::new(edge, INF, 0.0, 1.0, sigma).probability(-INF, 0.0);
        assert!(found < 1e-130 && (found / expected - 1.0).abs() < 1e-11, "{found} against {expected}");
    }

    #[test]
    fn all_of_x_gives_the_mass_of_the_slab() {
        for (lo, hi) in [(-0.3, 0.0), (0.2, 2.0), (-INF, -4.0), (-INF, INF)] {
            for slope in [-300.0, -0.01, 0.9, 2.0, 12.0] {
                let slab = Slab::new(lo, hi, 0.4, slope, 1.0);
                let total = slab.probability(-INF, 0.1) + slab.probability(0.1, INF);
                assert!((total / normal::between(lo, hi) - 1.0).abs() < 2e-13, "{lo} {hi} {slope}");
            }
        }
    }
}
