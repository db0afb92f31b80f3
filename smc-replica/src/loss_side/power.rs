//! The response of ℓ = y₊ᵏ at the slack y, as a curve in p = ln y.
//!
//! Both y and f = k·yᵏ⁻¹ are exponentials in p. That removes the branch point at y = 0, and for k near 1 it
//! reaches the slacks that underflow while f is still of order 1.

use smc_core::numeric::{Slab, log_slack_after_step};

use super::quadrature::{Curve, CurvePoint};

/// The depths, in e-folds below a panel's top, at which to cut an exponential. The deeper parts need fewer digits.
const CUT_DEPTHS: [f64; 9] = [0.7, 1.5, 3.0, 5.0, 8.0, 12.0, 18.0, 26.0, 38.0];
/// Past this k the integrand's weight can lie far below a panel's top, so the cuts are evenly spaced.
pub const STEEP: f64 = 4.0;
/// That spacing, in e-folds of f.
const EVEN_SPACING: f64 = 3.0;
/// From this k on, the bound f ≤ u/V limits the depth more tightly than the growth of f does.
const WALL_LIKE: f64 = 8.0;

pub struct Power {
    pub k: f64,
    pub v: f64,
}

impl Curve for Power {
    fn at(&self, p: f64) -> CurvePoint {
        let (slack, dual) = (p.exp(), self.k * ((self.k - 1.0) * p).exp());
        let dual_slope = (self.k - 1.0) * dual;
        CurvePoint {
            deficit: slack + self.v * dual,
            slack,
            deficit_slope: slack + self.v * dual_slope,
            dual,
            dual_slope,
        }
    }

    fn loss(&self, point: &CurvePoint) -> f64 {
        point.slack * point.dual / self.k
    }

    fn parameter(&self, deficit: f64) -> f64 {
        if deficit > 0.0 { log_slack_after_step(self.k, self.k * self.v, deficit) } else { f64::NEG_INFINITY }
    }

    fn deficits(&self) -> (f64, f64) {
        (0.0, f64::INFINITY)
    }

    fn positive_from(&self) -> Option<f64> {
        Some(0.0)
    }

    fn depth(&self, slab: &Slab) -> f64 {
        if self.k < WALL_LIKE {
            return Slab::DEPTH + 4.0 * self.k;
        }
        // The wall is where V·f is a hundredth of the slack. From there on, f ≤ u/V grows only linearly.
        let wall = (100.0 * self.k * self.v).powf(-1.0 / (self.k - 2.0));
        let t = slab.standardise(wall);
        let at_wall = -slab.density(t).0.max(slab.density(t.max(0.0)).0).ln();
        let beyond = 2.0 * (100.0 * (1.0 + (30.0 - t.min(0.0)) * slab.norm() / wall)).ln();
        Slab::DEPTH + (4.0 * self.k).min(at_wall + beyond)
    }

    fn rate(&self, _: f64, _: f64) -> f64 {
        (self.k - 1.0).max(1.0)
    }

    fn cuts(&self, lo: f64, hi: f64) -> Vec<f64> {
        let mut depths = CUT_DEPTHS.to_vec();
        if self.k > STEEP {
            let deepest = ((hi - lo) * (self.k - 1.0)).min((8.0 * self.k).max(Slab::DEPTH + EVEN_SPACING));
            depths.retain(|&depth| depth < EVEN_SPACING);
            depths.extend((1..=(deepest / EVEN_SPACING) as usize).map(|i| EVEN_SPACING * i as f64));
        }
        let of_dual = depths.into_iter().map(|depth| depth / (self.k - 1.0));
        of_dual.chain(CUT_DEPTHS).map(|depth| hi - depth).rev().collect()
    }
}
