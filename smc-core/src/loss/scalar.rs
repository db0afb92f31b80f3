//! The interface of a convex margin loss: its derivatives, its conjugate and its proximal map.
//!
//! ```text
//! h            a pattern's functional margin, label × (w·x + b); ℓ(h) is convex
//! u = 1 − h    its slack, which keeps its digits beside the margin h = 1, where h itself would round
//! f = −ℓ′(h)   its dual variable at C = 1; at any C that is a = C·f
//! d(f)         its term in the dual objective: the least ℓ(h) + f·h over h, which is −ℓ*(−f)
//! ```
//!
//! A regression's loss has the residual r for its slack u.

/// Below this Newton step in h, a pattern's gap is its second-order term, since the full form would cancel.
const SECOND_ORDER_BELOW: f64 = 1e-4;
/// Enough steps to double up to the largest number, and to bisect from there.
const MAX_ROOT_STEPS: usize = 2200;
const ANYWHERE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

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

    /// The stretches between its knots, in order of rising slack.
    fn pieces(&self) -> Vec<Piece> {
        self.properties().pieces()
    }

    /// ℓ at the slack u.
    #[inline(always)]
    fn at_slack(&self, u: f64) -> f64 {
        self.value(1.0 - u)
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
        let slack = root_within(ANYWHERE, deficit.min(1.0), |u| {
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
        root_within(ANYWHERE, 1.0, |u| {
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

/// A stretch from < u < to on which a loss is smooth.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Piece {
    pub from: f64,
    pub to: f64,
    /// The limits of f at those ends.
    pub duals: (f64, f64),
    /// ℓ″, if it is constant.
    pub curvature: Option<f64>,
}

/// The least and the largest f at the slack u, which differ on a kink. `pieces` are those of the loss.
pub fn duals_at(loss: &dyn ScalarLoss, pieces: &[Piece], u: f64) -> (f64, f64) {
    let on_knot = pieces.windows(2).find(|pair| pair[0].to == u);
    on_knot.map_or_else(|| [loss.derivatives(u).0; 2].into(), |pair| (pair[0].duals.1, pair[1].duals.0))
}

/// What a loss declares about its shape. The solver and the theory choose their methods by this alone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Properties {
    pub tail: Tail,
    /// The least and the largest f, which are the domain of the dual term.
    pub dual_range: (f64, f64),
    /// D, if the dual term is f − ½D·f². The loss is then piecewise quadratic, and its proximal step piecewise linear.
    pub dual_curvature: Option<f64>,
    /// k, if the loss is a multiple of u₊ᵏ, with its one knot at the margin.
    pub knot_order: Option<f64>,
    /// For any other loss: whether ℓ′ jumps, or ℓ″ is unbounded, at one of the knots between its [`Piece`]s.
    pub has_sharp_knot: bool,
    /// For any other loss: whether f = 0 over a whole stretch.
    pub is_somewhere_flat: bool,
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
    /// It is a formula's, and no limit is derived.
    Unknown,
}

impl Properties {
    /// Those of a smooth loss with this tail and range of f.
    pub const fn smooth(tail: Tail, dual_range: (f64, f64)) -> Self {
        Self {
            tail,
            dual_range,
            dual_curvature: None,
            knot_order: None,
            has_sharp_knot: false,
            is_somewhere_flat: false,
        }
    }

    /// Those of u₊ᵏ, whose f is at most `upper`.
    pub const fn of_power(k: f64, upper: f64, dual_curvature: Option<f64>) -> Self {
        Self { dual_curvature, knot_order: Some(k), ..Self::smooth(Tail::Flat, (0.0, upper)) }
    }

    /// The pieces of a loss that has no knots but those which it declares here.
    pub fn pieces(self) -> Vec<Piece> {
        let ((lower, upper), inf) = (self.dual_range, f64::INFINITY);
        let (from, to) = match self.dual_curvature {
            Some(dual_curvature) => (lower * dual_curvature, upper * dual_curvature),
            None => (if self.knot_order.is_some() { 0.0 } else { -inf }, inf),
        };
        let linear = |from, to, dual| Piece { from, to, duals: (dual, dual), curvature: Some(0.0) };
        let ramp = Piece { from, to, duals: (lower, upper), curvature: self.dual_curvature.map(f64::recip) };
        let all = [linear(-inf, from, lower), ramp, linear(to, inf, upper)];
        all.into_iter().filter(|piece| piece.from < piece.to).collect()
    }

    /// Whether C → ∞ leads to the hard margin, where there is one.
    pub fn has_hard_margin(self) -> bool {
        matches!(self.tail, Tail::Flat | Tail::Exponential)
    }

    /// Whether ℓ rises with h anywhere, so that f can be negative.
    pub fn rises(self) -> bool {
        self.dual_range.0 < 0.0
    }

    /// Whether ℓ″ is the same everywhere.
    pub fn is_quadratic(self) -> bool {
        self.dual_curvature.is_some() && self.dual_range == ANYWHERE
    }

    /// Whether only some patterns have f ≠ 0.
    pub fn has_support_vectors(self) -> bool {
        self.tail == Tail::Flat || self.is_somewhere_flat
    }

    /// Whether it is a multiple of the hinge, so that a finite share of the patterns lies exactly on the margin.
    pub fn has_kink(self) -> bool {
        self.knot_order == Some(1.0)
    }

    /// Whether ℓ″ is unbounded somewhere, as at a kink. Newton's method then needs proximal steps.
    pub fn is_singular(self) -> bool {
        self.has_sharp_knot || self.knot_order.is_some_and(|k| k < 2.0)
    }
}

/// The root of a rising function that gives its value and slope: Newton's method, kept in a bracket by bisection.
pub fn root_within(
    (mut below, mut above): (f64, f64),
    start: f64,
    function: impl Fn(f64) -> (f64, f64),
) -> f64 {
    let (mut x, mut last_move) = (start, f64::INFINITY);
    for _ in 0..MAX_ROOT_STEPS {
        let (value, slope) = function(x);
        *(if value < 0.0 { &mut below } else { &mut above }) = x;
        let (newton, reach) = (x - value / slope, 1.0 + x.abs());
        let resolution = 4.0 * f64::EPSILON * reach;
        if slope.is_finite() && (newton - x).abs() <= resolution {
            return newton.max(below).min(above);
        }
        if above - below <= resolution {
            break;
        }
        let next = if below < newton && newton < above && (newton - x).abs() < 0.5 * last_move {
            newton
        } else {
            // Towards a far end of the bracket the steps double.
            x - (0.5 * (above - below)).min(reach).copysign(value)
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
