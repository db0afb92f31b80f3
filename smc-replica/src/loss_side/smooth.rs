//! Averages for the responses that are known only implicitly.
//!
//! Each is explicit in a parameter p: ln(slack) for a power, and −h for the logistic loss.
//! Integrating over p needs no solve at each node, and removes the power's branch point at u = 0.

use smc_core::numeric::{Panel, Slab, legendre, log_slack_after_step};

use super::{EVERYWHERE, Node};
use crate::numerics::scalar::{Tangent, newton_root};

/// Below the top of a panel, the depths in e-folds at which to cut an exponential in p.
const LADDER: [f64; 9] = [0.7, 1.5, 3.0, 5.0, 8.0, 12.0, 18.0, 26.0, 38.0];

/// A part of a sum that its last digit would not show.
const NEGLIGIBLE: f64 = 1e-17;

pub struct CurvePoint {
    deficit: f64,
    slack: f64,
    pub deficit_slope: f64,
    pub pull: f64,
    pub pull_slope: f64,
}

impl CurvePoint {
    #[inline]
    fn node(&self, density: (f64, f64), weight: f64) -> Node {
        Node::new(density, weight, self.pull, self.pull_slope / self.deficit_slope, self.slack)
    }
}

pub trait Curve {
    fn at(&self, p: f64) -> CurvePoint;
    fn parameter(&self, deficit: f64) -> f64;
    /// The deficit below which f is nil.
    fn start(&self) -> f64;
    /// How deep into the density's tail f can shift the weight, in e-folds.
    fn depth(&self, slab: &Slab) -> f64;
    /// The fastest rate at which f and u grow in p.
    fn rate(&self) -> f64;
    /// Cuts that leave the curve smooth between them. Only those in lo < p < hi matter.
    fn knots(&self, lo: f64, hi: f64) -> Vec<f64>;
}

pub struct Power {
    pub k: f64,
    pub v: f64,
}

impl Curve for Power {
    fn at(&self, p: f64) -> CurvePoint {
        let (slack, pull) = (p.exp(), self.k * ((self.k - 1.0) * p).exp());
        let pull_slope = (self.k - 1.0) * pull;
        CurvePoint {
            deficit: slack + self.v * pull,
            slack,
            deficit_slope: slack + self.v * pull_slope,
            pull,
            pull_slope,
        }
    }

    fn parameter(&self, deficit: f64) -> f64 {
        if deficit > 0.0 { log_slack_after_step(self.k, self.k * self.v, deficit) } else { f64::NEG_INFINITY }
    }

    fn start(&self) -> f64 {
        0.0
    }

    fn depth(&self, slab: &Slab) -> f64 {
        if self.k < 8.0 {
            return Slab::DEPTH + 4.0 * self.k;
        }
        // A steep power is a wall. From where V·f is a hundredth of the slack, f ≤ u/V limits the shift.
        let wall = (100.0 * self.k * self.v).powf(-1.0 / (self.k - 2.0));
        let t = slab.standardise(wall);
        let at_wall = -slab.density(t).0.max(slab.density(t.max(0.0)).0).ln();
        let beyond = 2.0 * (100.0 * (1.0 + (30.0 - t.min(0.0)) * slab.norm() / wall)).ln();
        Slab::DEPTH + (4.0 * self.k).min(at_wall + beyond)
    }

    fn rate(&self) -> f64 {
        (self.k - 1.0).max(1.0)
    }

    fn knots(&self, _: f64, hi: f64) -> Vec<f64> {
        // With a large k the weight can lie far below the top, so there the cuts stay even.
        let even = (1..(8.0 * self.k) as usize / 3).filter(|_| self.k > 4.0).map(|i| 3.0 * i as f64);
        let of_pull = LADDER.into_iter().chain(even).map(|depth| depth / (self.k - 1.0));
        LADDER.into_iter().chain(of_pull).map(|depth| hi - depth).collect()
    }
}

pub struct Logistic {
    pub v: f64,
}

impl Curve for Logistic {
    fn at(&self, p: f64) -> CurvePoint {
        let small = (-p.abs()).exp();
        let pull = if p > 0.0 { 1.0 } else { small } / (1.0 + small);
        let pull_slope = small / (1.0 + small).powi(2);
        CurvePoint {
            deficit: 1.0 + p + self.v * pull,
            slack: 1.0 + p,
            deficit_slope: 1.0 + self.v * pull_slope,
            pull,
            pull_slope,
        }
    }

    fn parameter(&self, deficit: f64) -> f64 {
        let tangent = |p: f64| {
            let point = self.at(p);
            Tangent {
                value: point.deficit - deficit,
                slope: point.deficit_slope,
                noise: 4e-16 * (1.0 + deficit.abs()),
            }
        };
        // The roots that the three regimes V·eᵖ ≪ p, V·eᵖ ≫ p and f = 1 would have.
        let start =
            (deficit - 1.0).min((deficit.max(1.0) / self.v).ln().min(0.0)).max(deficit - 1.0 - self.v);
        newton_root(tangent, start, 1.0).unwrap_or(f64::NAN)
    }

    fn start(&self) -> f64 {
        -120.0
    }

    fn depth(&self, _: &Slab) -> f64 {
        100.0
    }

    fn rate(&self) -> f64 {
        1.0
    }

    fn knots(&self, lo: f64, hi: f64) -> Vec<f64> {
        let near_zero = [-5.0, -2.0, 0.0, 2.0, 5.0, 9.0, 15.0, 24.0, 38.0];
        let exponential = (3..41).map(|i| -3.0 * f64::from(i));
        near_zero.into_iter().chain(exponential).filter(|&p| lo < p && p < hi).collect()
    }
}

/// Visits the nodes for the deficits in `range`. Without one, those whose pull counts.
pub fn for_each_node(
    curve: &impl Curve,
    slab: &Slab,
    range: Option<(f64, f64)>,
    mut visit: impl FnMut(Node),
) {
    let (from, to) = range.unwrap_or(EVERYWHERE);
    slab.panels(curve.start().max(from), to, curve.depth(slab), |panel| {
        let (lo, hi) = (curve.parameter(panel.x), curve.parameter(panel.x + panel.width * slab.norm()));
        if (hi - lo) * curve.rate() < 0.2 {
            narrow_panel(curve, slab, panel, &mut visit);
        } else {
            wide_panel(curve, slab, panel, (lo, hi), range.is_none(), &mut visit);
        }
    });
}

/// Integrates over t, since t found from p would round badly where √Q is tiny.
fn narrow_panel(curve: &impl Curve, slab: &Slab, panel: Panel, visit: &mut impl FnMut(Node)) {
    for &(node, weight) in legendre(panel.nodes + 7.0) {
        let offset = node * panel.width;
        let point = curve.at(curve.parameter(panel.x + offset * slab.norm()));
        visit(point.node(slab.density(panel.t + offset), weight * panel.width));
    }
}

fn wide_panel(
    curve: &impl Curve,
    slab: &Slab,
    panel: Panel,
    (lo, hi): (f64, f64),
    only_pulls: bool,
    visit: &mut impl FnMut(Node),
) {
    let mut knots = curve.knots(lo, hi);
    knots.push(lo);
    knots.retain(|&p| lo <= p && p < hi && p.is_finite());
    knots.push(hi);
    knots.sort_by(f64::total_cmp);
    let density_at = |point: &CurvePoint| slab.density(slab.standardise(point.deficit));
    let (mut upper, mut pulls, mut slopes) = (curve.at(hi), 0.0, 0.0);
    let faint = NEGLIGIBLE * upper.pull;
    for pair in knots.windows(2).rev() {
        let (left, width, lower) = (pair[0], pair[1] - pair[0], curve.at(pair[0]));
        if only_pulls && upper.pull < faint {
            // The density is log-concave, so if it rises here, it is less everywhere below. It is never above 0.4.
            let (below, here) = (density_at(&lower).0, density_at(&upper).0);
            let most = upper.pull * if below <= here { here } else { 0.4 } / slab.norm();
            if most <= NEGLIGIBLE * slopes && most * (upper.deficit - panel.x) <= NEGLIGIBLE * pulls {
                return;
            }
        }
        let steepest = lower.deficit_slope.max(upper.deficit_slope);
        let part_of_panel = (steepest * width / (panel.width * slab.norm())).min(2.0);
        for &(node, weight) in legendre(11.0 + panel.nodes * part_of_panel.powf(0.75)) {
            let point = curve.at(left + node * width);
            if point.deficit_slope > 0.0 {
                let weight = weight * width * point.deficit_slope / slab.norm();
                let node = point.node(density_at(&point), weight);
                (pulls, slopes) = (pulls + node.mass * node.pull, slopes + node.mass * node.slope);
                visit(node);
            }
        }
        upper = lower;
    }
}
