//! Quadrature of the response f over the deficit u of one cell of patterns, whose density is a [`Slab`].
//!
//! Along a [`Line`], f is explicit in u. Elsewhere, both f and u are explicit in a parameter p of
//! a [`Curve`], so integrating over p needs no proximal step at any node. t is u in units of its deviation.

use smc_core::loss::{Pass, ScalarLoss};
use smc_core::numeric::{Panel, Slab, legendre};

use super::line::{Line, Ramp};
use super::power::Power;
use super::response::Response;
use super::smooth::{SmoothCurve, SmoothPiece};

/// A part of a sum that its last digit would not show.
pub const NEGLIGIBLE: f64 = 1e-17;
/// A panel over which f grows by fewer e-folds than this is integrated over t, which would round badly if found from p.
const NARROW: f64 = 0.2;
/// A ramp that is this part of its origin would lose digits between its ends.
const SLIVER: f64 = 1e-3;
/// The nodes that f needs beyond those of the density: on a ramp, on a narrow panel, and between two cuts.
const RAMP_NODES: f64 = 5.0;
const NARROW_NODES: f64 = 7.0;
const INTERVAL_NODES: f64 = 11.0;

/// Which nodes to visit. Where a power of the slack is 0, none are.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// All whose deficit lies in this range, each with its loss.
    Within(f64, f64),
    /// Enough for E f, E f² and E f′, to this relative error.
    MomentsTo(f64),
}

impl Wanted {
    fn range(self) -> (f64, f64) {
        match self {
            Self::Within(from, to) => (from, to),
            Self::MomentsTo(_) => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

pub struct Node {
    pub mass: f64,
    /// The mass times what the rule sees, in units of its deviation.
    pub moment: f64,
    /// f and df/du.
    pub dual: f64,
    pub slope: f64,
    /// 1 − h and ℓ(h).
    pub slack: f64,
    pub loss: f64,
}

/// E f, E f² and S = E df/du.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub dual: f64,
    pub square: f64,
    pub slope: f64,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, mass: f64, dual: f64, slope: f64) {
        self.dual += mass * dual;
        self.square += mass * dual * dual;
        self.slope += mass * slope;
    }

    /// The most that an interval from `t` on can add, where f rises to `dual`.
    fn bound(slab: &Slab, t: f64, width: f64, dual: f64) -> Self {
        let most = slab.density_bound(t, t + width) * dual;
        Self { dual: most * width, square: most * width * dual, slope: most / slab.norm() }
    }
}

/// u, 1 − h and f at one p, and the derivatives of u and f by p.
pub struct CurvePoint {
    pub deficit: f64,
    pub slack: f64,
    pub dual: f64,
    pub deficit_slope: f64,
    pub dual_slope: f64,
}

/// A response at one V, as a curve (u(p), f(p)) on which both rise.
pub trait Curve {
    fn at(&self, p: f64) -> CurvePoint;
    /// The curve at left + node·width, for each node of a rule.
    fn at_nodes(&self, rule: &[(f64, f64)], left: f64, width: f64) -> impl Iterator<Item = CurvePoint> {
        rule.iter().map(move |(node, _)| self.at(left + node * width))
    }
    fn loss(&self, point: &CurvePoint) -> f64;
    /// The p with this deficit.
    fn parameter(&self, deficit: f64) -> f64;
    /// The least and the largest u.
    fn deficits(&self) -> (f64, f64);
    /// The deficit below which f is nil, unless f turns negative.
    fn positive_from(&self) -> Option<f64>;
    /// How deep into the density's tail f can shift the weight, in e-folds.
    fn depth(&self, slab: &Slab) -> f64;
    /// The fastest rate at which f and u grow over lo < p < hi.
    fn rate(&self, lo: f64, hi: f64) -> f64;
    /// Values of p that leave the curve smooth between them. Only those in lo < p < hi matter.
    fn cuts(&self, lo: f64, hi: f64) -> Vec<f64>;
}

#[inline]
pub fn for_each_node(slab: &Slab, response: &Response, v: f64, wanted: Wanted, mut visit: impl FnMut(Node)) {
    struct OfLoss<'a, V>(&'a [SmoothPiece], f64, &'a Slab<'a>, Wanted, V);
    impl<V: FnMut(Node)> Pass for OfLoss<'_, V> {
        type Output = ();

        fn run<L: ScalarLoss + Copy>(self, loss: L) {
            let Self(curves, v, slab, wanted, mut visit) = self;
            curves
                .iter()
                .for_each(|smooth| along_curve(&SmoothCurve { smooth, loss, v }, slab, wanted, &mut visit));
        }
    }
    match response {
        Response::Quadratic(quadratic) => {
            quadratic.for_each_line(|line| along_line(line, v, slab, wanted.range(), &mut visit));
        }
        Response::Power(k) => along_curve(&Power { k: *k, v }, slab, wanted, visit),
        Response::Piecewise(parts) => {
            for line in
                parts.lines.iter().filter(|line| !line.is_flat() || matches!(wanted, Wanted::Within(..)))
            {
                along_line(line, v, slab, wanted.range(), &mut visit);
            }
            parts.loss.dispatch(OfLoss(&parts.curves, v, slab, wanted, visit));
        }
    }
}

#[inline]
fn along_line(line: &Line, v: f64, slab: &Slab, range: (f64, f64), mut visit: impl FnMut(Node)) {
    let Ramp { from, to, width, origin, gain, kept } = line.ramp(v);
    let is_sliver = width < SLIVER * origin.abs();
    if is_sliver && !(range.0..range.1).contains(&(0.5 * (from + to))) {
        return;
    }
    // A sliver is laid out from its own origin, beside which its ends keep their digits.
    let (slab, origin, from, to) = if is_sliver {
        let start = line.span.0 * (line.run + v * line.rise);
        (&slab.measured_from(origin), 0.0, start, start + width)
    } else {
        (slab, origin, from.max(range.0), to.min(range.1))
    };
    slab.panels(from, to, Slab::DEPTH, |panel| {
        for &(node, weight) in legendre(panel.nodes + RAMP_NODES) {
            let (offset, weight) = (node * panel.width, weight * panel.width);
            let (past, (mass, moment)) =
                ((panel.x - origin) + offset * slab.norm(), slab.density(panel.t + offset));
            let (dual, slack) = (line.dual + gain * past, line.slack + kept * past);
            let loss = line.loss + 0.5 * kept * past * (line.dual + dual);
            visit(Node { mass: weight * mass, moment: weight * moment, dual, slope: gain, slack, loss });
        }
    });
}

fn along_curve(curve: &impl Curve, slab: &Slab, wanted: Wanted, visit: impl FnMut(Node)) {
    let ((from, to), (first, last), mut panels) = (wanted.range(), curve.deficits(), Vec::new());
    // The bounds by which nodes are left out hold for f ≥ 0 only.
    let (wanted, first) = match (wanted, curve.positive_from()) {
        (Wanted::MomentsTo(_), Some(start)) => (wanted, first.max(start)),
        (Wanted::MomentsTo(_), None) => (Wanted::MomentsTo(0.0), first),
        (Wanted::Within(..), _) => (wanted, first),
    };
    slab.panels(first.max(from), last.min(to), curve.depth(slab), |panel| {
        let hi = curve.parameter(panel.x + panel.width * slab.norm());
        panels.push((panel, hi, Moments::bound(slab, panel.t, panel.width, curve.at(hi).dual)));
    });
    // The heaviest first, so that the others can be weighed against them.
    panels.sort_by(|a, b| b.2.dual.total_cmp(&a.2.dual));
    let mut integral = Integral { curve, slab, wanted, found: Moments::default(), visit };
    for (panel, hi, bound) in panels {
        let Some(effort) = integral.effort(|| bound) else { continue };
        let lo = curve.parameter(panel.x);
        if (hi - lo) * curve.rate(lo, hi) < NARROW {
            integral.narrow_panel(panel, effort);
        } else {
            integral.wide_panel(panel, lo, hi);
        }
    }
}

struct Integral<'a, C, V> {
    curve: &'a C,
    slab: &'a Slab<'a>,
    wanted: Wanted,
    /// The sums so far.
    found: Moments,

    visit: V,
}

impl<C: Curve, V: FnMut(Node)> Integral<'_, C, V> {
    /// The part of its usual nodes that an interval needs, or `None` if it is negligible.
    fn effort(&self, bound: impl FnOnce() -> Moments) -> Option<f64> {
        let Wanted::MomentsTo(negligible @ f64::MIN_POSITIVE..) = self.wanted else { return Some(1.0) };
        let (bound, found) = (bound(), self.found);
        let share = if found.square > 0.0 && found.slope > 0.0 {
            (bound.dual / found.dual).max(bound.square / found.square).max(bound.slope / found.slope).min(1.0)
        } else {
            1.0
        };
        // The digits of a Gauss rule grow at most as the square of its nodes.
        (share > negligible).then(|| ((negligible / share).ln() / NEGLIGIBLE.ln()).sqrt())
    }

    #[inline(always)]
    fn add(&mut self, point: CurvePoint, t: f64, weight: f64) {
        let CurvePoint { dual, slack, .. } = point;
        let ((mass, moment), slope) = (self.slab.density(t), point.dual_slope / point.deficit_slope);
        let loss = if let Wanted::Within(..) = self.wanted { self.curve.loss(&point) } else { f64::NAN };
        self.found.add(weight * mass, dual, slope);
        (self.visit)(Node { mass: weight * mass, moment: weight * moment, dual, slope, slack, loss });
    }

    fn narrow_panel(&mut self, panel: Panel, effort: f64) {
        for &(node, weight) in legendre(effort * (panel.nodes + NARROW_NODES)) {
            let offset = node * panel.width;
            let point = self.curve.at(self.curve.parameter(panel.x + offset * self.slab.norm()));
            self.add(point, panel.t + offset, weight * panel.width);
        }
    }

    /// Integrates over lo < p < hi from cut to cut, downwards, until the rest is negligible.
    fn wide_panel(&mut self, panel: Panel, lo: f64, hi: f64) {
        let (curve, slab) = (self.curve, self.slab);
        let mut cuts = curve.cuts(lo, hi);
        cuts.push(lo);
        cuts.retain(|&p| lo <= p && p < hi && p.is_finite());
        cuts.push(hi);
        cuts.sort_by(f64::total_cmp);
        let mut upper = curve.at(hi);
        for pair in cuts.windows(2).rev() {
            let (left, width, lower) = (pair[0], pair[1] - pair[0], curve.at(pair[0]));
            let effort_from = |deficit: f64| {
                let width = (upper.deficit - deficit) / slab.norm();
                self.effort(|| Moments::bound(slab, slab.standardise(deficit), width, upper.dual))
            };
            if let Some(effort) = effort_from(lower.deficit) {
                // A part of a panel needs more than its share of the density's nodes, and more where u(p) is steep.
                let steepest = lower.deficit_slope.max(upper.deficit_slope);
                let part_of_panel = (steepest * width / (panel.width * slab.norm())).min(2.0);
                let (nodes, width_in_t) =
                    (INTERVAL_NODES + panel.nodes * part_of_panel.powf(0.75), width / slab.norm());
                let rule = legendre(effort * nodes);
                for (point, &(_, weight)) in curve.at_nodes(rule, left, width).zip(rule) {
                    if point.deficit_slope > 0.0 {
                        let (t, weight) =
                            (slab.standardise(point.deficit), weight * width_in_t * point.deficit_slope);
                        self.add(point, t, weight);
                    }
                }
            } else if effort_from(panel.x).is_none() {
                return;
            }
            upper = lower;
        }
    }
}
