//! Training under an attack, which lowers every field by ε‖w‖, in the norm 2 or the norm 1. Z has the rows τx, a are the dual
//! variables, v = Zᵀa, and T = θ + εΣa:
//!
//! ```text
//! primal   θ|w|₁ + ½(1 − θ)|w|² + C·Σ ℓ(Zw + τb − ε‖w‖)
//! dual     Σ −C·ℓ*(−a/C) − (the square of v's distance from the ball of radius T in the dual norm)/2(1 − θ)
//! ```
//!
//! ‖w‖ is the largest s·w over that ball of radius 1, so s is one more dual variable. It takes proximal steps as a does, which
//! rounds off the kinks of the norm. Each step is then a smooth problem in w, for Newton's method. With θ > 0 the step is
//! proximal in w too, since the lasso has no curvature of its own (the proximal method of multipliers).

mod certificate;
mod envelope;
mod face;
mod step;
mod system;

pub use face::fields_left_out;
use smc_core::linalg::dot;
use smc_core::{AttackNorm, Objective};
use step::{Descent, Sizes};

use super::certificate::{Gap, Iterate, Problem};
use super::descent::{MODERATE_C, steepness};
use super::{Design, Failure, Solved};

/// A limit on the proximal steps. It only ends a solve that has stalled.
const MAX_STEPS: usize = 80;
/// The first σ, in units of C. Newton's method solves so short a step from a cold start.
const FIRST_STEP: f64 = 3.0;
/// The longest step, in units of C. It tells apart slacks that differ by 1e-11, as beside a constant classifier.
const MAX_SIGMA: f64 = 1e11;
/// How the steps grow after one that took one Newton step, two, three, or more.
const GROWTH: [f64; 4] = [15.0, 5.0, 5.0, 2.5];
/// On a knot away from the margin, the slacks' rounding enters the dual variables multiplied by σ. So a gap that rises from
/// below the first of these makes the steps shrink by the second.
const SMALL_GAP: f64 = 1e-8;
const RETREAT: f64 = 0.2;
/// The factor on an attack that moves the edge of its ball by far more than that rounding.
const WEAKER: f64 = 1.0 - 1e-6;

/// An adversary in training.
#[derive(Debug, Clone, Copy)]
pub struct Attack {
    norm: AttackNorm,
    /// ε, the farthest that it moves an input.
    radius: f64,
}

impl Attack {
    /// The objective's, if it has one, on inputs in this many dimensions.
    pub fn of(objective: Objective, dimension: usize) -> Option<Self> {
        let norm = objective.attack_norm;
        (objective.attack > 0.0)
            .then(|| Self { norm, radius: objective.attack * norm.sensitivity(&[1.0], dimension) })
    }

    /// ε‖w‖, for weights without a bias.
    pub fn loss_of_field(self, weights: &[f64]) -> f64 {
        self.radius * self.norm.sensitivity(weights, 1)
    }

    /// Whether the norm of w has a kink in each weight, and not only at w = 0.
    fn is_separable(self) -> bool {
        self.norm == AttackNorm::Infinity
    }

    /// The norm in which the inputs move.
    fn dual_norm(self, v: &[f64]) -> f64 {
        if self.is_separable() { v.iter().fold(0.0, |most, v| v.abs().max(most)) } else { dot(v, v).sqrt() }
    }

    /// εΣa.
    fn threshold(self, design: &Design, a: &[f64]) -> f64 {
        self.radius * dot(a, &design.weights)
    }
}

/// Whether the loss needs proximal steps at slacks other than 0. Only there do slacks keep all their digits as they settle.
fn has_rounding_knots(problem: &Problem) -> bool {
    problem.is_singular && problem.cost.properties().knot_order.is_none()
}

/// `start` is a solution at another C. The fields that are returned are those of inputs that are not attacked.
pub fn solve(problem: Problem, attack: Attack, start: Option<&Iterate>) -> Solved<Iterate> {
    let duals = problem.constant_duals();
    let combination = problem.design.combination(&duals);
    if let Some(constant) = certificate::as_constant(&problem, attack, &duals, &combination) {
        return Ok(constant);
    }
    let begin = |attack, start| Descent::new(problem, attack, start, (duals.clone(), combination.clone()));
    let gap = match descend(problem, begin(attack, start), Descent::solution)? {
        Ok(solution) => return Ok(solution),
        Err(gap) => gap.relative,
    };
    // Where a class lies on a kink, the steps reach only the edge of the dual variables that prove w = 0, and rounding may
    // keep them outside. Those of a slightly weaker attack lie inside.
    if problem.is_singular {
        let weaker = Attack { radius: WEAKER * attack.radius, ..attack };
        let proof =
            |descent: &mut Descent, _| descent.as_constant(attack).ok_or_else(|| descent.running_gap());
        if let Ok(constant) = descend(problem, begin(weaker, None), proof)? {
            return Ok(constant);
        }
    }
    let cause = if gap <= problem.settings.precision.tolerance {
        "under attack, the solver found the cost, but could not prove the weights".into()
    } else {
        format!("under attack, the solver stalled at a duality gap of {:.1e}", gap.min(1.0))
    };
    Err(Failure::not_converged(gap, cause + "; C may be too extreme, or the weights all but zero"))
}

/// Takes longer and longer steps until `solution`, which is told the last gap, finds one. The inner error is the gap at which they stalled.
fn descend<'a>(
    problem: Problem<'a>,
    mut descent: Descent<'a>,
    solution: impl Fn(&mut Descent<'a>, Gap) -> Result<Iterate, Gap>,
) -> Solved<Result<Iterate, Gap>> {
    let Problem { design, settings, base, .. } = problem;
    let (c, knots_round) = (problem.effective_c(), has_rounding_knots(&problem));
    // At a tiny C the larger class lies within about C of its kink, which only a long step resolves.
    let least = if base == 0.0 {
        0.0
    } else {
        (design.scales.row_square * design.weights.iter().sum::<f64>()).recip()
    };
    let first = (FIRST_STEP * c.min(MODERATE_C / design.scales.typical)).max(least);
    let most = MAX_SIGMA * (c * steepness(&problem)).max(design.scales.least.recip()) / first;
    let (mut growth, mut last) = (1.0, Gap::UNKNOWN);
    for taken in 0..settings.steps(MAX_STEPS) {
        let newton_steps = descent.step(Sizes { sigma: first * growth, growth })?;
        let gap = match solution(&mut descent, last) {
            Ok(solution) => return Ok(Ok(solution)),
            Err(gap) => gap,
        };
        let is_rounding = knots_round && last.relative < SMALL_GAP && gap.relative > 2.0 * last.relative;
        // The first step is easy since it starts without an active set, and says nothing of the next.
        let difficulty = newton_steps.clamp(if taken == 0 { 2 } else { 1 }, GROWTH.len());
        growth = most.min(growth * if is_rounding { RETREAT } else { GROWTH[difficulty - 1] });
        last = gap;
    }
    Ok(Err(descent.certify().err().unwrap_or(last)))
}
