//! A loss that is given as a formula. Its properties, its proximal step and its duality gap all follow from its pieces.
//!
//! The gap needs no conjugate. If the dual variable f is the loss's slope at the slack u*, then a pattern's part is
//! ℓ(u) − ℓ(u*) − f·(u − u*), which is the integral of ℓ′ − f from u* to u.

use std::fmt;

use super::convexity;
use super::scalar::{Piece, Properties, Proximal, ScalarLoss, Tail, duals_at, root_within};
use crate::formula::Interned;
use crate::{Formula, Result, Role};

/// A slope is taken to have reached its limit at the second of these slacks, unless it has grown by `GROWTH` since the first.
const FAR: (f64, f64) = (1e4, 1e8);
const GROWTH: f64 = 1.5;
/// Slopes on the two sides of a knot that differ by less than this part are equal but for rounding.
const SAME_SLOPE: f64 = 1e-13;
/// The relative rounding of a formula's value.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A convex [`Formula`]. Make one with [`Loss::formula`](crate::Loss::formula).
#[derive(Clone, Copy)]
pub struct FormulaLoss(&'static Shape);

struct Shape {
    formula: Formula,
    /// In order of rising slack.
    pieces: Vec<Piece>,
    properties: Properties,
    /// About the least value. The solver's costs are measured from it, so that a constant in the formula changes no gap.
    floor: f64,
}

impl FormulaLoss {
    pub(super) fn new(formula: Formula) -> Result<Self> {
        static KNOWN: Interned<usize, Shape> = Interned::new();
        if formula.role() != Role::RegressionLoss {
            formula.require(Role::Loss)?;
        }
        KNOWN.get_or_try(formula.identity(), || Shape::new(formula)).map(Self)
    }

    /// The formula.
    pub fn formula(self) -> Formula {
        self.0.formula
    }
}

/// ℓ, f and ℓ″ at the slack u, on the piece with this place in order of rising slack.
#[inline]
fn on_piece(formula: Formula, piece: usize, u: f64) -> [f64; 3] {
    if formula.role() == Role::RegressionLoss {
        return formula.on_piece(piece, 0.0, u);
    }
    let [value, slope, curvature] = formula.on_piece(formula.knots().len() - piece, 1.0, -u);
    [value, 0.0 - slope, curvature]
}

fn piece_of(formula: Formula, index: usize) -> Piece {
    let in_residual = formula.role() == Role::RegressionLoss;
    let in_formula = if in_residual { index } else { formula.knots().len() - index };
    let (from, to) = formula.ends_of(in_formula);
    let (from, to) = if in_residual { (from, to) } else { (1.0 - to, 1.0 - from) };
    let anchor = 0f64.clamp(from, to);
    let [_, at_anchor, curvature] = on_piece(formula, index, anchor);
    let curvature = formula.is_polynomial(in_formula, 2.0).then_some(curvature.max(0.0));
    let dual = |end: f64| match curvature {
        Some(0.0) => at_anchor,
        Some(curvature) => at_anchor + curvature * (end - anchor),
        None if end.is_finite() => on_piece(formula, index, end)[1],
        None => {
            let [near, far] = [FAR.0, FAR.1].map(|u| on_piece(formula, index, anchor + u.copysign(end))[1]);
            // A loss that is bounded below and does not rise at the end has levelled off.
            if (if in_residual { far } else { near }) * end.signum() <= 0.0 {
                0.0
            } else if far.abs() <= GROWTH * near.abs() && far.is_finite() {
                far
            } else {
                end
            }
        }
    };
    Piece { from, to, duals: (dual(from), dual(to)), curvature }
}

impl Shape {
    fn new(formula: Formula) -> Result<Self> {
        let least = convexity::check(formula)?;
        let mut pieces: Vec<Piece> =
            (0..=formula.knots().len()).map(|index| piece_of(formula, index)).collect();
        let mut has_sharp_knot = false;
        for i in 1..pieces.len() {
            let (below, above, knot) = (pieces[i - 1].duals.1, pieces[i].duals.0, pieces[i].from);
            let is_kink = above - below > SAME_SLOPE * (above.abs() + below.abs());
            if !is_kink {
                // A flat or linear piece keeps its exact slope.
                let shared = if pieces[i].curvature == Some(0.0) { above } else { below };
                (pieces[i - 1].duals.1, pieces[i].duals.0) = (shared, shared);
            }
            has_sharp_knot |=
                is_kink || [i - 1, i].iter().any(|&j| !on_piece(formula, j, knot)[2].is_finite());
        }
        let dual_range = (pieces[0].duals.0, pieces[pieces.len() - 1].duals.1);
        let general = Properties {
            has_sharp_knot,
            is_somewhere_flat: pieces.iter().any(|piece| piece.duals == (0.0, 0.0)),
            ..Properties::smooth(Tail::Unknown, dual_range)
        };
        let at_margin = on_piece(formula, pieces.partition_point(|piece| piece.to < 0.0), 0.0)[0];
        let properties =
            if at_margin == 0.0 { with_closed_forms(general, &pieces, formula.role()) } else { general };
        // A loss that tends to 0 keeps the digits of its tail.
        let at_start = formula.value(if formula.role() == Role::Loss { 0.0 } else { 1.0 });
        let floor = if (0.0..1e-3 * at_start).contains(&least) { 0.0 } else { least };
        Ok(Self { formula, pieces, properties, floor })
    }
}

/// What more can be declared of a loss that is 0 at the margin, if its f is u/D clipped to a range.
fn with_closed_forms(general: Properties, pieces: &[Piece], role: Role) -> Properties {
    let ramp = pieces.iter().find(|piece| piece.curvature != Some(0.0));
    let dual_curvature = match ramp.map(|ramp| ramp.curvature) {
        Some(Some(curvature)) => curvature.recip(),
        Some(None) => return general,
        None => 0.0,
    };
    let clipped = Properties { dual_curvature: Some(dual_curvature), ..general };
    match general.dual_range {
        _ if clipped.pieces() != pieces => general,
        (0.0, upper) if role == Role::Loss && (dual_curvature == 0.0 || upper.is_infinite()) => Properties {
            tail: Tail::Flat,
            knot_order: Some(if dual_curvature == 0.0 { 1.0 } else { 2.0 }),
            has_sharp_knot: false,
            ..clipped
        },
        // The solver's box has no second knot.
        (0.0, _) => general,
        _ => clipped,
    }
}

impl FormulaLoss {
    #[inline]
    fn piece_at(self, u: f64) -> usize {
        self.0.pieces.partition_point(|piece| piece.to < u).min(self.0.pieces.len() - 1)
    }

    /// f and ℓ″ on one piece.
    #[inline]
    fn derivatives_on(self, index: usize, u: f64) -> (f64, f64) {
        let piece = &self.0.pieces[index];
        if piece.curvature == Some(0.0) {
            return (piece.duals.0, 0.0);
        }
        let [_, f, curvature] = on_piece(self.0.formula, index, u);
        // An overflow inside the formula can give NaN, far out where the loss is huge.
        let f = if f.is_nan() { f64::INFINITY.copysign(u) } else { f };
        (f.max(piece.duals.0).min(piece.duals.1), curvature.max(0.0))
    }

    /// The slack nearest to `near` at which the loss has the slope f.
    fn slack_with(self, f: f64, near: f64) -> f64 {
        let (pieces, here) = (&self.0.pieces, self.piece_at(near));
        let excess = self.derivatives_on(here, near).0 - f;
        let index = if excess > 0.0 {
            pieces[..=here].iter().rposition(|piece| piece.duals.0 <= f).unwrap_or(0)
        } else {
            pieces[here..]
                .iter()
                .position(|piece| piece.duals.1 >= f)
                .map_or(pieces.len() - 1, |later| here + later)
        };
        let Piece { from, to, duals, curvature } = pieces[index];
        let start = near.clamp(from, to);
        if excess == 0.0 || curvature == Some(0.0) || f < duals.0 || f > duals.1 {
            return start;
        }
        // Where f is the limit of the slope, the root is as far as the loss was examined.
        let reach = FAR.1.max(2.0 * near.abs());
        root_within((from.max(-reach), to.min(reach)), start, |u| {
            let (slope, curvature) = self.derivatives_on(index, u);
            (slope - f, curvature)
        })
    }

    /// The integral of ℓ′ − f between two slacks of one piece, at most. ℓ′ − f keeps its sign there.
    fn gap_on(self, index: usize, f: f64, from: f64, to: f64) -> f64 {
        let [first, last] = [from, to].map(|u| (self.derivatives_on(index, u).0 - f).abs());
        if self.0.pieces[index].curvature.is_some() {
            return 0.5 * (first + last) * (to - from);
        }
        let [start, end] = [from, to].map(|u| on_piece(self.0.formula, index, u)[0]);
        let difference = (end - start - f * (to - from)).abs() + ROUNDING * (start.abs() + end.abs());
        // Where the difference has cancelled, the bound from the larger end keeps its digits.
        difference.min(first.max(last) * (to - from))
    }
}

impl ScalarLoss for FormulaLoss {
    #[inline]
    fn properties(&self) -> Properties {
        self.0.properties
    }

    fn value(&self, h: f64) -> f64 {
        let formula = self.0.formula;
        formula.value(if formula.role() == Role::Loss { h } else { 1.0 - h })
    }

    fn slope(&self, h: f64) -> f64 {
        -self.derivatives(1.0 - h).0
    }

    fn curvature(&self, h: f64) -> f64 {
        self.derivatives(1.0 - h).1
    }

    fn dual_term(&self, f: f64) -> f64 {
        let u = self.slack_with(f, 0.0);
        self.at_slack(u) + f * (1.0 - u)
    }

    fn pieces(&self) -> Vec<Piece> {
        self.0.pieces.clone()
    }

    fn at_slack(&self, u: f64) -> f64 {
        on_piece(self.0.formula, self.piece_at(u), u)[0]
    }

    #[inline]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        self.derivatives_on(self.piece_at(u), u)
    }

    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let (here, (lower, upper)) = (self.piece_at(u), self.0.properties.dual_range);
        let (f, [value, optimal, _]) = ((a / c).clamp(lower, upper), on_piece(self.0.formula, here, u));
        let cost = c * (value - self.0.floor).max(0.0);
        if !u.is_finite() || f.is_nan() {
            return (f64::NAN, f64::NAN);
        } else if a == c * optimal {
            return (cost, 0.0);
        }
        let root = self.slack_with(f, u);
        let (from, to) = (root.min(u), root.max(u));
        let of_piece = |index: usize| {
            let piece = &self.0.pieces[index];
            let (from, to) = (from.max(piece.from), to.min(piece.to));
            if from < to { self.gap_on(index, f, from, to) } else { 0.0 }
        };
        (cost, c * (self.piece_at(from)..=self.piece_at(to)).map(of_piece).sum::<f64>())
    }

    fn proximal(&self, c: f64, sigma: f64, deficit: f64) -> Proximal {
        // The slack u comes from the deficit u + V·f.
        let (pieces, v) = (&self.0.pieces, c / sigma);
        let reaches = |piece: &Piece| piece.to + v * piece.duals.1 >= deficit;
        let index = pieces.iter().position(reaches).unwrap_or(pieces.len() - 1);
        let Piece { from, to, duals, curvature } = pieces[index];
        if index > 0 && deficit < from + v * duals.0 {
            let dual = (sigma * (deficit - from)).clamp(c * pieces[index - 1].duals.1, c * duals.0);
            return Proximal { slack: from, dual, rate: 1.0 };
        } else if curvature == Some(0.0) {
            return Proximal { slack: deficit - v * duals.0, dual: c * duals.0, rate: 0.0 };
        }
        let slack = root_within((from, to), deficit.min(1.0).clamp(from, to), |u| {
            let (f, curvature) = self.derivatives_on(index, u);
            (v * f + (u - deficit), v * curvature + 1.0)
        });
        let (f, curvature) = self.derivatives_on(index, slack);
        // Where f is steep in u, the last digit of u says less of it than the step does.
        let dual = if v * curvature > 1.0 {
            (sigma * (deficit - slack)).clamp(c * duals.0, c * duals.1)
        } else {
            c * f
        };
        Proximal { slack, dual, rate: 1.0 / (1.0 + 1.0 / (v * curvature)) }
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        // The majority's slack is u, and the minority's 2 − u. If one of them lies on a knot, it does so exactly.
        let (pieces, ratio) = (&self.0.pieces, (-log_odds).exp());
        let is_balanced = |&u: &f64| {
            let [majority, minority] = [u, 2.0 - u].map(|u| duals_at(self, pieces, u));
            majority.0 <= ratio * minority.1 && ratio * minority.0 <= majority.1
        };
        let on_knot = pieces[1..].iter().flat_map(|piece| [piece.from, 2.0 - piece.from]).find(is_balanced);
        on_knot.unwrap_or_else(|| {
            root_within((f64::NEG_INFINITY, 1.0), 1.0, |u| {
                let (majority, minority) = (self.derivatives(u), self.derivatives(2.0 - u));
                (majority.0 - ratio * minority.0, majority.1 + ratio * minority.1)
            })
        })
    }
}

impl PartialEq for FormulaLoss {
    fn eq(&self, other: &Self) -> bool {
        self.formula() == other.formula()
    }
}

impl fmt::Debug for FormulaLoss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.formula(), out)
    }
}
