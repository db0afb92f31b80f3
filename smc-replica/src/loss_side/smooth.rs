//! Averages for the responses that are known only implicitly.
//!
//! Each is explicit in a parameter p: ln(slack) for a power, and −h for the logistic loss.
//! Integrating over p needs no solve at each node, and removes the power's branch point at u = 0.

use smc_core::numeric::{Panel, Slab, legendre, log_slack_after_step};

use super::{NEGLIGIBLE, Node, Wanted};
use crate::numerics::scalar::{Tangent, newton_root};

/// Below the top of a panel, the depths in e-folds at which to cut an exponential in p.
const LADDER: [f64; 9] = [0.7, 1.5, 3.0, 5.0, 8.0, 12.0, 18.0, 26.0, 38.0];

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

    fn knots(&self, lo: f64, hi: f64) -> Vec<f64> {
        let mut depths = LADDER.to_vec();
        if self.k > 4.0 {
            // With a large k the weight can lie far below the top, so there the cuts stay even.
            let deepest = ((hi - lo) * (self.k - 1.0)).min((8.0 * self.k).max(39.0));
            depths.truncate(2);
            depths.extend((1..=(deepest / 3.0) as usize).map(|i| 3.0 * i as f64));
        }
        let of_pull = depths.into_iter().map(|depth| depth / (self.k - 1.0));
        of_pull.chain(LADDER).map(|depth| hi - depth).rev().collect()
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

pub fn for_each_node(curve: &impl Curve, slab: &Slab, wanted: Wanted, visit: impl FnMut(Node)) {
    let ((from, to), mut panels) = (wanted.range(), Vec::new());
    slab.panels(curve.start().max(from), to, curve.depth(slab), |panel| {
        let hi = curve.parameter(panel.x + panel.width * slab.norm());
        panels.push((panel, hi, Sums::bound(slab, panel.t, panel.width, curve.at(hi).pull)));
    });
    // The heaviest first, so that the others can be weighed against them.
    panels.sort_by(|a, b| b.2.pull.total_cmp(&a.2.pull));
    let mut walk = Walk { curve, slab, wanted, found: Sums::default(), visit };
    for (panel, hi, bound) in panels {
        let Some(effort) = walk.effort(|| bound) else { continue };
        let lo = curve.parameter(panel.x);
        if (hi - lo) * curve.rate() < 0.2 {
            walk.narrow_panel(panel, effort);
        } else {
            walk.wide_panel(panel, lo, hi);
        }
    }
}

/// Parts of E f, E f² and −E f′.
#[derive(Clone, Copy, Default)]
struct Sums {
    pull: f64,
    square: f64,
    slope: f64,
}

impl Sums {
    /// The most that the stretch from `t` on can add, where f rises to `pull`.
    fn bound(slab: &Slab, t: f64, width: f64, pull: f64) -> Self {
        let most = slab.density_bound(t, t + width) * pull;
        Self { pull: most * width, square: most * width * pull, slope: most / slab.norm() }
    }
}

struct Walk<'a, C, V> {
    curve: &'a C,
    slab: &'a Slab,
    wanted: Wanted,
    /// The sums so far.
    found: Sums,
    visit: V,
}

impl<C: Curve, V: FnMut(Node)> Walk<'_, C, V> {
    /// The part of its usual nodes that a stretch needs, or `None` if it is negligible.
    fn effort(&self, bound: impl FnOnce() -> Sums) -> Option<f64> {
        let Wanted::PullsTo(negligible) = self.wanted else { return Some(1.0) };
        let (bound, found) = (bound(), self.found);
        let share = if found.square > 0.0 && found.slope > 0.0 {
            (bound.pull / found.pull).max(bound.square / found.square).max(bound.slope / found.slope).min(1.0)
        } else {
            1.0
        };
        // The digits of a Gauss rule grow at most as the square of its nodes.
        (share > negligible).then(|| ((negligible / share).ln() / NEGLIGIBLE.ln()).sqrt())
    }

    #[inline]
    fn add(&mut self, node: Node) {
        self.found.pull += node.mass * node.pull;
        self.found.square += node.mass * node.pull * node.pull;
        self.found.slope += node.mass * node.slope;
        (self.visit)(node);
    }

    /// Integrates over t, since t found from p would round badly where √Q is tiny.
    fn narrow_panel(&mut self, panel: Panel, effort: f64) {
        let (curve, slab) = (self.curve, self.slab);
        for &(node, weight) in legendre(effort * (panel.nodes + 7.0)) {
            let offset = node * panel.width;
            let point = curve.at(curve.parameter(panel.x + offset * slab.norm()));
            self.add(point.node(slab.density(panel.t + offset), weight * panel.width));
        }
    }

    fn wide_panel(&mut self, panel: Panel, lo: f64, hi: f64) {
        let (curve, slab) = (self.curve, self.slab);
        let mut knots = curve.knots(lo, hi);
        knots.push(lo);
        knots.retain(|&p| lo <= p && p < hi && p.is_finite());
        knots.push(hi);
        knots.sort_by(f64::total_cmp);
        let mut upper = curve.at(hi);
        for pair in knots.windows(2).rev() {
            let (left, width, lower) = (pair[0], pair[1] - pair[0], curve.at(pair[0]));
            let effort_from = |deficit: f64| {
                let width = (upper.deficit - deficit) / slab.norm();
                self.effort(|| Sums::bound(slab, slab.standardise(deficit), width, upper.pull))
            };
            if let Some(effort) = effort_from(lower.deficit) {
                let steepest = lower.deficit_slope.max(upper.deficit_slope);
                let part_of_panel = (steepest * width / (panel.width * slab.norm())).min(2.0);
                let width_in_t = width / slab.norm();
                for &(node, weight) in legendre(effort * (11.0 + panel.nodes * part_of_panel.powf(0.75))) {
                    let point = curve.at(left + node * width);
                    if point.deficit_slope > 0.0 {
                        let weight = weight * width_in_t * point.deficit_slope;
                        self.add(point.node(slab.density(slab.standardise(point.deficit)), weight));
                    }
                }
            } else if effort_from(panel.x).is_none() {
                return;
            }
            upper = lower;
        }
    }
}
