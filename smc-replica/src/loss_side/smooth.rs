//! The response of any smooth convex loss, as a curve in the slack y = 1 − h.
//!
//! The deficit u = y + V·f(y) is explicit and rises with y, and du/dy = 1 + V·ℓ″. All that is asked of the loss is
//! f = −ℓ′ and ℓ″. The scale on which they vary is measured once, and sets the intervals of every quadrature.

use smc_core::Loss;
use smc_core::linalg::vectorized;
use smc_core::loss::ScalarLoss;
use smc_core::numeric::{Slab, legendre};

use super::quadrature::{Curve, CurvePoint};
use crate::numerics::scalar::{Tangent, newton_root};

/// Between two cuts, a Gauss rule of this many nodes gives ∫ℓ″ to `TEST_ERROR` times f. The quadratures have at
/// least twice the nodes, and so twice the digits.
const TEST_NODES: f64 = 6.0;
const TEST_ERROR: f64 = 1e-9;
/// The least, the first and the largest width of an interval. Only a knot or a polynomial tail reaches the extremes.
const WIDTHS: [f64; 3] = [1e-12, 3.0, 1e12];
/// The least and the largest factor from one trial width to the next. A rule can be right by chance.
const WIDTH_FACTORS: (f64, f64) = (0.3, 2.0);
/// An f below this is nil: even at C = 1e30 it moves no field.
const NIL: f64 = 1e-52;
/// The growth of f can move an average's weight this many e-folds into the density's tail.
const DEPTH: f64 = 100.0;
/// The nodes of the largest Gauss rule.
const MAX_NODES: usize = 96;

/// A loss, with the slacks between which its derivatives are close to polynomials.
#[derive(Debug, Clone)]
pub struct SmoothLoss {
    pub loss: Loss,
    cuts: Vec<f64>,
    /// The least distance between two cuts.
    pub scale: f64,
    /// The slack with the largest ℓ″, roughly.
    pub most_curved: f64,
}

impl SmoothLoss {
    pub fn new(loss: Loss) -> Self {
        loss.ask(|scalar| {
            let (lower, upper) = scalar.properties().dual_range;
            let mut cuts =
                [cuts_towards(scalar, -1.0, lower), vec![0.0], cuts_towards(scalar, 1.0, upper)].concat();
            cuts.sort_by(f64::total_cmp);
            let scale = cuts.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
            let middles = cuts.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
            let curvatures = middles.map(|slack| (scalar.derivatives(slack).1, slack));
            let most_curved = curvatures.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |most| most.1);
            Self { loss, cuts, scale, most_curved }
        })
    }
}

/// Steps away from the margin until f reaches its `limit`, with the step size control of an ODE solver.
fn cuts_towards(loss: &dyn ScalarLoss, direction: f64, limit: f64) -> Vec<f64> {
    let (mut cuts, mut slack, mut dual, mut width) = (Vec::new(), 0.0, loss.derivatives(0.0).0, WIDTHS[1]);
    while (dual - limit).abs() > NIL + f64::EPSILON * dual.abs()
        && dual.abs() < NIL.powi(-2)
        && width < WIDTHS[2]
    {
        let at = |part: f64| loss.derivatives(slack + direction * part * width);
        let integral: f64 =
            legendre(TEST_NODES - 1.0).iter().map(|&(node, weight)| weight * at(node).1).sum();
        let next = at(1.0).0;
        let error = (width * integral - (next - dual).abs()).abs() / dual.abs().max(next.abs());
        if error <= TEST_ERROR || width < WIDTHS[0] {
            (slack, dual) = (slack + direction * width, next);
            cuts.push(slack);
        }
        // Aim at half of the error allowed, so that few trials fail.
        width *= (0.5 * TEST_ERROR / error).powf(0.5 / TEST_NODES).max(WIDTH_FACTORS.0).min(WIDTH_FACTORS.1);
    }
    cuts
}

/// `loss` is that of `smooth`, as a type, so that its derivatives are inlined.
pub struct SmoothCurve<'a, L> {
    pub smooth: &'a SmoothLoss,
    pub loss: L,
    pub v: f64,
}

impl<L> SmoothCurve<'_, L> {
    #[inline(always)]
    fn point(&self, slack: f64, (dual, dual_slope): (f64, f64)) -> CurvePoint {
        CurvePoint {
            deficit: slack + self.v * dual,
            slack,
            deficit_slope: 1.0 + self.v * dual_slope,
            dual,
            dual_slope,
        }
    }
}

impl<L: ScalarLoss> Curve for SmoothCurve<'_, L> {
    #[inline(always)]
    fn at(&self, slack: f64) -> CurvePoint {
        self.point(slack, self.loss.derivatives(slack))
    }

    /// Evaluates the loss in one vector loop.
    #[inline(always)]
    fn at_nodes(&self, rule: &[(f64, f64)], left: f64, width: f64) -> impl Iterator<Item = CurvePoint> {
        let mut derivatives = [(0.0, 0.0); MAX_NODES];
        vectorized(
            #[inline(always)]
            || {
                for (found, (node, _)) in derivatives.iter_mut().zip(rule) {
                    *found = self.loss.derivatives(left + node * width);
                }
            },
        );
        rule.iter().enumerate().map(move |(i, (node, _))| self.point(left + node * width, derivatives[i]))
    }

    fn loss(&self, point: &CurvePoint) -> f64 {
        self.loss.value(1.0 - point.slack)
    }

    fn parameter(&self, deficit: f64) -> f64 {
        let tangent = |slack: f64| {
            let point = self.at(slack);
            let noise = 2.0 * f64::EPSILON * (1.0 + deficit.abs());
            Tangent { value: point.deficit - deficit, slope: point.deficit_slope, noise }
        };
        // Any start will do. This one is close if f ≈ e⁻ʰ up to its limit, whether y or V·f makes up most of u.
        let upper = self.loss.properties().dual_range.1;
        let start =
            deficit.min(1.0 + (deficit.max(1.0) / self.v).min(upper).ln()).max(deficit - self.v * upper);
        newton_root(tangent, start, 1.0).unwrap_or(f64::NAN)
    }

    fn start(&self) -> f64 {
        if self.loss.properties().dual_range.0 < 0.0 { f64::NEG_INFINITY } else { self.smooth.cuts[0] }
    }

    fn depth(&self, _: &Slab) -> f64 {
        DEPTH
    }

    fn rate(&self) -> f64 {
        1.0
    }

    fn cuts(&self, lo: f64, hi: f64) -> Vec<f64> {
        self.smooth.cuts.iter().copied().filter(|&cut| lo < cut && cut < hi).collect()
    }
}
