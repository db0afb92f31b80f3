//! Any convex loss, cut into straight parts and smooth curves.
//!
//! The scale on which a curve's f and ℓ″ vary is measured once, and sets the intervals of every quadrature. Where they vary
//! faster than any interval can follow, as beside a knot of unbounded curvature, a sliver counts as straight.

use smc_core::loss::{Piece, ScalarLoss};
use smc_core::numeric::legendre;
use smc_core::{Error, Loss, Result};

use super::line::Line;
use super::smooth::SmoothPiece;

/// Between two cuts, a Gauss rule of this many nodes gives ∫ℓ″ to `TEST_ERROR` times f. The quadratures have at
/// least twice the nodes, and so twice the digits.
const TEST_NODES: f64 = 6.0;
const TEST_ERROR: f64 = 1e-9;
const FIRST_WIDTH: f64 = 3.0;
/// The least and the largest factor from one trial width to the next. A rule can be right by chance.
const WIDTH_FACTORS: (f64, f64) = (0.3, 2.0);
/// A sliver is this part of its slack wide, or of the second number if that is larger.
const SLIVER: (f64, f64) = (1e-13, 1e-3);
/// No field lies beyond this slack.
const FARTHEST: f64 = 1e12;
/// An f below this is nil: even at C = 1e30 it moves no field.
const NIL: f64 = 1e-52;
/// In a tail, a formula's f may be a difference of large terms. An error below this part of its first f is then rounding,
/// and the intervals go on in steps of the second number times the slack.
const TAIL_ROUNDING: (f64, f64) = (1e-14, 0.3);
/// A loss that needs more trials than this is noise.
const MAX_TRIALS: usize = 20_000;

#[derive(Debug, Clone)]
pub struct Piecewise {
    pub loss: Loss,
    pub lines: Vec<Line>,
    pub curves: Vec<SmoothPiece>,
}

/// The end of an interval that was reached from the start of a piece, with its f.
struct Cut {
    slack: f64,
    dual: f64,
    ends_sliver: bool,
}

impl Piecewise {
    pub fn new(loss: Loss) -> Result<Self> {
        loss.ask(|scalar| {
            let (pieces, mut whole) = (scalar.pieces(), Self { loss, lines: Vec::new(), curves: Vec::new() });
            for pair in pieces.windows(2).filter(|pair| pair[0].duals.1 < pair[1].duals.0) {
                let knot = pair[0].to;
                whole.lines.push(Line::kink(knot, (pair[0].duals.1, pair[1].duals.0), scalar.at_slack(knot)));
            }
            for piece in pieces {
                match piece.curvature {
                    Some(rise) => whole.lines.push(line_of(scalar, piece, rise)),
                    None => whole.add_curved(scalar, piece)?,
                }
            }
            Ok(whole)
        })
    }

    /// The limit C → ∞ where every slack can be kept within this range, on which the loss is flat.
    pub fn wall(loss: Loss, (from, to): (f64, f64)) -> Self {
        let flat = Line { slack: 0.0, dual: 0.0, loss: 0.0, run: 1.0, rise: 0.0, span: (from, to) };
        let walls =
            [Line::kink(from, (f64::NEG_INFINITY, 0.0), 0.0), Line::kink(to, (0.0, f64::INFINITY), 0.0)];
        Self { loss, lines: [flat].into_iter().chain(walls).collect(), curves: Vec::new() }
    }

    fn add_curved(&mut self, loss: &dyn ScalarLoss, piece: Piece) -> Result<()> {
        let inset = (0.5 * (piece.to - piece.from)).min(1.0);
        let start = 0f64.max(piece.from + inset).min(piece.to - inset);
        let dual = loss.derivatives(start).0;
        let below = cuts_towards(loss, start, (piece.from.next_up(), piece.duals.0))?;
        let above = cuts_towards(loss, start, (piece.to.next_down(), piece.duals.1))?;
        // In rising order, each with whether the interval before it is a sliver.
        let mut cuts: Vec<Cut> =
            below.into_iter().rev().chain([Cut { slack: start, dual, ends_sliver: false }]).collect();
        (1..cuts.len())
            .rev()
            .for_each(|i| cuts[i].ends_sliver = std::mem::take(&mut cuts[i - 1].ends_sliver));
        cuts.extend(above);
        for pair in cuts.windows(2).filter(|pair| pair[1].ends_sliver) {
            let (&Cut { slack, dual, .. }, end) = (&pair[0], &pair[1]);
            let (run, rise) = (end.slack - slack, (end.dual - dual).max(0.0));
            self.lines.push(Line { slack, dual, loss: loss.at_slack(slack), run, rise, span: (0.0, 1.0) });
        }
        let runs: Vec<&[Cut]> = cuts.chunk_by(|_, next| !next.ends_sliver).collect();
        for (i, run) in runs.iter().enumerate() {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let from = if i == 0 && piece.from.is_infinite() {
                (piece.from, piece.duals.0)
            } else {
                (first.slack, first.dual)
            };
            let to = if i + 1 == runs.len() && piece.to.is_infinite() {
                (piece.to, piece.duals.1)
            } else {
                (last.slack, last.dual)
            };
            if from.0 < to.0 {
                let piece = Piece { from: from.0, to: to.0, duals: (from.1, to.1), curvature: None };
                self.curves.push(SmoothPiece::new(loss, piece, run.iter().map(|cut| cut.slack).collect()));
            }
        }
        Ok(())
    }
}

/// It is measured from its point nearest to the margin, where digits count most.
fn line_of(loss: &dyn ScalarLoss, Piece { from, to, duals, .. }: Piece, rise: f64) -> Line {
    let slack = 0f64.clamp(from, to);
    let dual = if slack == from {
        duals.0
    } else if slack == to {
        duals.1
    } else {
        loss.derivatives(slack).0
    };
    Line { slack, dual, loss: loss.at_slack(slack), run: 1.0, rise, span: (from - slack, to - slack) }
}

/// Steps from `slack` to the `end`, or until f has reached its `limit`, with the step size control of an ODE solver.
fn cuts_towards(loss: &dyn ScalarLoss, mut slack: f64, (end, limit): (f64, f64)) -> Result<Vec<Cut>> {
    let (direction, is_tail) = ((end - slack).signum(), end.abs() > FARTHEST);
    let (mut cuts, mut dual, mut width) = (Vec::new(), loss.derivatives(slack).0, FIRST_WIDTH);
    let rounding = TAIL_ROUNDING.0 * dual.abs().max(loss.derivatives(1.0).0.abs());
    for _ in 0..MAX_TRIALS {
        let has_levelled = (dual - limit).abs() <= NIL + f64::EPSILON * dual.abs();
        if slack == end || (is_tail && (has_levelled || dual.abs() > NIL.powi(-2) || slack.abs() > FARTHEST))
        {
            return Ok(cuts);
        }
        let sliver = SLIVER.0 * slack.abs().max(SLIVER.1);
        let next = if width + sliver < (end - slack).abs() { slack + direction * width } else { end };
        let at = |part: f64| loss.derivatives(slack + part * (next - slack)).1;
        let curvature: f64 = legendre(TEST_NODES - 1.0).iter().map(|&(node, weight)| weight * at(node)).sum();
        let (step, next_dual) =
            ((next - slack).abs(), if next == end { limit } else { loss.derivatives(next).0 });
        let error = (step * curvature - (next_dual - dual).abs()).abs();
        // The last digit of the slack moves f too.
        let mut allowed =
            TEST_ERROR * dual.abs().max(next_dual.abs()) + 4.0 * f64::EPSILON * slack.abs() * curvature;
        if is_tail && step <= TAIL_ROUNDING.1 * slack.abs() {
            allowed += rounding;
        }
        let is_smooth = error <= allowed && error.is_finite();
        if is_smooth || step <= 2.0 * sliver {
            (slack, dual) = (next, next_dual);
            cuts.push(Cut { slack, dual, ends_sliver: !is_smooth });
        }
        // Aim at half of the error allowed, so that few trials fail.
        let factor =
            if error == 0.0 { f64::INFINITY } else { (0.5 * allowed / error).powf(0.5 / TEST_NODES) };
        width = (step * factor.max(WIDTH_FACTORS.0).min(WIDTH_FACTORS.1))
            .min(if is_smooth { f64::INFINITY } else { step - 1.5 * sliver })
            .max(0.5 * sliver);
    }
    Err(Error::NotConverged(
        "the loss cannot be integrated: its slope varies too fast, or is lost in rounding".into(),
    ))
}
