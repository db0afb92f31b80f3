//! The interface of a convex margin loss: its derivatives, its conjugate and its proximal map.
//!
//! ```text
//! h            a pattern's functional margin, label × (w·x + b); ℓ(h) is convex
//! u = 1 − h    its slack, which keeps its digits beside the margin h = 1, where h itself would round
//! f = −ℓ′(h)   its dual variable at C = 1; at any C that is a = C·f
//! d(f)         its term in the dual objective: the least ℓ(h) + f·h over h, which is −ℓ*(−f)
//! ```

/// Below this Newton step in h, a pattern's gap is its second-order term, since the full form would cancel.
const SECOND_ORDER_BELOW: f64 = 1e-4;
/// Enough steps to double up to the largest number, and to bisect from there.
const MAX_ROOT_STEPS: usize = 2200;

/// A convex loss. The first five methods define it. The others follow from them for a smooth loss, which
/// overrides them only for speed or digits.
pub trait ScalarLoss {
    fn properties(&self) -> Properties;

    /// ℓ(h).
    fn value(&self, h: f64) -> f64;

    /// ℓ′(h); at a kink, from above.
    fn slope(&self, h: f64) -> f64;

    /// ℓ″(h), away from any knot (a point where ℓ is not smooth).
    fn curvature(&self, h: f64) -> f64;

    /// d(f), for an f in [`Properties::dual_range`].
    fn dual_term(&self, f: f64) -> f64;

    /// k, if the loss is exactly u₊ᵏ. The theory can then integrate over ln u, also where u itself underflows.
    fn power(&self) -> Option<f64> {
        None
    }

    /// f and ℓ″ at the slack u.
    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        (0.0 - self.slope(1.0 - u), self.curvature(1.0 - u))
    }

    /// C·ℓ(h), and the pattern's part of the duality gap, C·ℓ(h) + a·h − C·d(a/C), which is 0 or more.
    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let (h, f, (optimal, curvature)) = (1.0 - u, a / c, self.derivatives(u));
        let (value, newton_step) = (self.value(h), (optimal - f) / curvature);
        let gap = if newton_step.abs() < SECOND_ORDER_BELOW {
            0.5 * (optimal - f) * newton_step
        } else {
            value + f * h - self.dual_term(f)
        };
        (c * value, c * gap)
    }

    /// The proximal step: the minimum over u of C·ℓ + ½σ(u − deficit)².
    ///
    /// `deficit` is the slack before the step. The replica theory passes its susceptibility V as C, and σ = 1.
    fn proximal(&self, c: f64, sigma: f64, deficit: f64) -> Proximal {
        let Properties { dual_range: (lower, upper), dual_curvature, .. } = self.properties();
        if let Some(dual_curvature) = dual_curvature {
            let rate = 1.0 / (1.0 + sigma * dual_curvature / c);
            let unclipped = sigma * rate * deficit;
            let dual = unclipped.clamp(c * lower, c * upper);
            let (slack, rate) = if dual == unclipped {
                (dual_curvature * dual / c, rate)
            } else {
                (deficit - dual / sigma, 0.0)
            };
            return Proximal { slack, dual, rate };
        }
        let slack = safeguarded_newton(deficit.min(1.0), |u| {
            let (f, curvature) = self.derivatives(u);
            (c * f + sigma * (u - deficit), c * curvature + sigma)
        });
        let (f, curvature) = self.derivatives(slack);
        Proximal { slack, dual: c * f, rate: 1.0 / (1.0 + sigma / (c * curvature)) }
    }

    /// 1 − |b| for the best constant classifier, where one class outweighs the other by the factor e^`log_odds` > 1.
    fn constant_slack(&self, log_odds: f64) -> f64 {
        // The majority's slack is u = 1 − |b|, and the minority's 1 + |b| = 2 − u.
        let ratio = (-log_odds).exp();
        safeguarded_newton(1.0, |u| {
            let (majority, minority) = (self.derivatives(u), self.derivatives(2.0 - u));
            (majority.0 - ratio * minority.0, majority.1 + ratio * minority.1)
        })
    }
}

/// The result of [`ScalarLoss::proximal`].
#[derive(Debug, Clone, Copy)]
pub struct Proximal {
    /// The minimising u.
    pub slack: f64,
    /// a = C·f there, which is σ(deficit − u).
    pub dual: f64,
    /// (∂a/∂deficit)/σ = 1 − ∂u/∂deficit: 0 where the loss is linear, and 1 on a kink.
    pub rate: f64,
}

/// What a loss declares about its shape. The solver and the theory choose their methods by this alone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Properties {
    pub tail: Tail,
    /// The least and the largest f, which are the domain of the dual term.
    pub dual_range: (f64, f64),
    /// D, if the dual term is f − ½D·f². The loss is then piecewise quadratic, and its proximal step piecewise linear.
    pub dual_curvature: Option<f64>,
    /// k, if the loss has a knot at the margin, below which it grows as uᵏ. `None` if it is smooth everywhere.
    pub knot_order: Option<f64>,
}

/// What the loss does at large fields, which decides the limit C → ∞ on separable data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tail {
    /// It is 0 from the margin on. The limit is the hard margin.
    Flat,
    /// It falls as e⁻ʰ. The direction tends to the hard margin's, and the norm diverges.
    Exponential,
    /// It is 0 at the margin, and rises beyond. The limit fits h = 1 exactly where it can.
    Rising,
}

impl Properties {
    /// Those of a smooth loss with this tail and range of f.
    pub const fn smooth(tail: Tail, dual_range: (f64, f64)) -> Self {
        Self { tail, dual_range, dual_curvature: None, knot_order: None }
    }

    /// Whether C → ∞ leads to the hard margin, where there is one. These are the losses that never rise.
    pub fn has_hard_margin(self) -> bool {
        self.tail != Tail::Rising
    }

    /// Whether only some patterns have f ≠ 0.
    pub fn has_support_vectors(self) -> bool {
        self.tail == Tail::Flat
    }

    /// Whether ℓ′ jumps at the margin, so that a finite share of the patterns lies exactly on it.
    pub fn has_kink(self) -> bool {
        self.knot_order == Some(1.0)
    }

    /// Whether ℓ″ is unbounded at the margin, as at a kink. Newton's method then needs proximal steps.
    pub fn is_singular(self) -> bool {
        self.knot_order.is_some_and(|k| k < 2.0)
    }
}

/// The root of a rising function that gives its value and slope: Newton's method, kept in a bracket by bisection.
fn safeguarded_newton(start: f64, function: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut x, mut below, mut above, mut last_move) =
        (start, f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY);
    for _ in 0..MAX_ROOT_STEPS {
        let (value, slope) = function(x);
        *(if value < 0.0 { &mut below } else { &mut above }) = x;
        let (newton, reach) = (x - value / slope, 1.0 + x.abs());
        let resolution = 4.0 * f64::EPSILON * reach;
        if slope.is_finite() && (newton - x).abs() <= resolution {
            return newton;
        }
        if above - below <= resolution {
            break;
        }
        let next = if below < newton && newton < above && (newton - x).abs() < 0.5 * last_move {
            newton
        } else if (above - below).is_finite() {
            0.5 * (below + above)
        } else {
            x - reach.copysign(value)
        };
        (last_move, x) = ((next - x).abs(), next);
    }
    x
}

/// u₊, in the form that compiles to one vector instruction.
#[inline(always)]
pub(super) fn positive(u: f64) -> f64 {
    if u > 0.0 { u } else { 0.0 }
}
