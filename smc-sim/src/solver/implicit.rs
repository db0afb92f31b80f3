//! The implicit projected gradient: a⁺ = clip(a − σ∇f(a⁺)), with σ growing from step to step.
//!
//! Given w = Zᵀa⁺, the step is explicit row by row, so each step is N equations in w, which Newton's
//! method solves. The literature also calls this a semismooth Newton augmented Lagrangian method.
//! A smooth loss takes σ = ∞ at once, which is plain Newton in w.

use super::certificate::{Gap, Iterate, Problem, ROUNDING_FLOOR};
use super::descent::Descent;
use super::hessian::Hessian;
use super::pace::Pace;
use super::{Failure, Solved, sweeps};

/// The solve has stalled after this many steps without progress, at the largest σ or at the floor of rounding.
const PATIENCE: usize = 8;

/// A solution, or the gap at which the steps stalled.
type Outcome = Result<Iterate, Gap>;

pub fn solve(problem: Problem, start: Option<&Iterate>, hessian: &mut Hessian) -> Solved<Iterate> {
    let swept = match sweeps::run(problem, hessian, start.is_some())? {
        Some((point, gap)) if gap.is_small() => return Ok(problem.stretched(point, gap)),
        other => other.map(|(point, _)| point),
    };
    let start = swept.as_ref().or(start);
    if let Some(pace) = Pace::brisk(&problem) {
        let mut descent = Descent::new(problem, start, hessian, pace);
        swept.iter().for_each(|point| descent.resume_at(point.gap));
        if let Ok(solution) = descend(problem, descent)? {
            return Ok(solution);
        }
        *hessian = Hessian::default();
    }
    descend(problem, Descent::new(problem, start, hessian, Pace::CAREFUL))?.map_err(|gap| {
        let cause = if gap.relative <= problem.settings.precision.tolerance {
            "the implicit solver found the cost, but could not prove the weights".into()
        } else {
            format!("the implicit solver stalled at a duality gap of {:.1e}", gap.relative.min(1.0))
        };
        Failure::not_converged(gap.relative, cause + "; C or the scale of the data may be too extreme")
    })
}

fn descend(problem: Problem, mut descent: Descent) -> Solved<Outcome> {
    let (largest_sigma, mut best, mut idle) = (descent.largest_sigma(), f64::INFINITY, 0);
    let mut gap = Gap::UNKNOWN;
    for _ in 0..problem.settings.steps(descent.pace.max_steps) {
        let newton_steps = descent.step(None)?;
        let combination_square = problem.design.weight_square(&descent.combination);
        if let Some(constant) = problem.as_constant(&descent.a, combination_square) {
            return Ok(Ok(constant));
        }
        let previous = std::mem::replace(&mut gap, descent.running_gap());
        // Rounding that has piled up in the running sums can be all that is left of the gap.
        let is_stuck = gap.relative < 1e-5 && gap.excess > 0.9 * previous.excess;
        if descent.pace.slows_down_at(gap.relative) {
            descent.recompute();
        } else if gap.is_small() || is_stuck {
            match problem.certify(descent.w.clone(), descent.a.clone(), descent.hessian) {
                Ok(solution) => return Ok(Ok(solution)),
                Err(fresh) => gap = fresh,
            }
            descent.recompute();
        }
        if problem.is_infeasible(&descent.a, combination_square) {
            return Err(Failure::NotSeparable);
        }
        // The hinge's pulls are exact on their bounds, so its gap has no such floor.
        let is_at_floor = gap.relative < ROUNDING_FLOOR && problem.cost.loss.exponent() != Some(1.0);
        let is_idle = (descent.sigma >= largest_sigma || is_at_floor) && gap.excess >= 0.9 * best;
        (idle, best) = if is_idle { (idle + 1, best) } else { (0, gap.excess) };
        if idle > problem.settings.steps(PATIENCE) {
            break;
        }
        descent.sigma = (descent.sigma * descent.pace.growth_after(newton_steps)).min(largest_sigma);
    }
    Ok(problem.certify(descent.w, descent.a, descent.hessian))
}
