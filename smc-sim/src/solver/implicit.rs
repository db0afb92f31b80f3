//! The implicit projected gradient: a⁺ = clip(a − σ∇f(a⁺)), with σ growing from step to step.
//!
//! Given w = Zᵀa⁺, the step is explicit row by row, so each step is N equations in w, which Newton's
//! method solves. The literature also calls this a semismooth Newton augmented Lagrangian method.
//! A smooth loss takes σ = ∞ at once, which is plain Newton in w.

use smc_core::{Error, Result};

use super::GAP_TOLERANCE;
use super::hessian::Hessian;
use super::newton::{BoxStep, PowerStep, Pull, Subproblem};
use super::problem::{Cost, Design, Iterate};
use crate::linalg::dot;

const MAX_STEPS: usize = 200;
const MAX_NEWTON_STEPS: usize = 50;
/// How σ grows after an easy step and after a hard one. Growing faster costs more in Newton steps than it saves.
const GROWTH: (f64, f64) = (5.0, 2.0);
/// Rows sit a step out if they are farther from the margin than this many times the last step's typical move.
const SHRINKING_RADIUS: f64 = 1.5;

struct Descent<'a> {
    design: &'a Design,
    cost: Cost,
    hessian: &'a mut Hessian,
    point: Iterate,
    /// Zᵀa.
    combination: Vec<f64>,
}

pub fn solve(design: &Design, cost: Cost, start: Iterate, hessian: &mut Hessian) -> Result<Iterate> {
    let (row_square, everyone, labels) = (design.row_square(), design.rows().indices(), design.bias_labels());
    let mut descent =
        Descent { design, cost, hessian, combination: design.combination(&start.a), point: start };
    let mut sigma = 3.0 * cost.c.min(10.0 / row_square);
    // Rounding in h enters a multiplied by σ.
    let largest_sigma = if cost.is_hard() { 1e13 / row_square } else { 1e6 * cost.c.max(1.0 / row_square) };
    let mut radius = f64::INFINITY;

    for _ in 0..MAX_STEPS {
        let old_h = descent.point.h.clone();
        let newton_steps = match (cost.as_box(), cost.loss.exponent()) {
            (Some(dual), _) => {
                // For k = 2 the diagonal soon makes an infinite step as easy as a finite one.
                if sigma * dual.diagonal > 0.3 {
                    sigma = sigma.max(1e6 / dual.diagonal);
                }
                let (pull, Iterate { a, h, .. }) = (BoxStep::new(dual, sigma), &descent.point);
                let near = everyone
                    .iter()
                    .copied()
                    .filter(|&i| pull.clearance(a[i as usize], h[i as usize]) <= radius);
                let near: Vec<u32> = near.collect();
                let which = if can_balance(&near, &labels, a, dual.upper) { near } else { everyone.clone() };
                descent.step(pull, which, sigma)
            }
            (None, Some(k)) if k < 2.0 => {
                descent.step(PowerStep { k, c: cost.c, sigma }, everyone.clone(), sigma)
            }
            (None, _) => descent.step(cost, everyone.clone(), f64::INFINITY),
        };
        if let Some(solution) = descent.certified() {
            return Ok(solution);
        }
        let imbalance =
            design.bias_column().map_or(0.0, |column| descent.combination[column].powi(2) * row_square);
        if cost.is_infeasible(
            &descent.point.a,
            design.weight_square(&descent.combination) + imbalance,
            row_square,
        ) {
            return Err(Error::NotSeparable);
        }
        let travel: f64 =
            descent.point.h.iter().zip(&old_h).map(|(new, old)| (new - old) * (new - old)).sum();
        radius = SHRINKING_RADIUS * (travel / old_h.len() as f64).sqrt();
        sigma = (sigma * if newton_steps <= 2 { GROWTH.0 } else { GROWTH.1 }).min(largest_sigma);
    }
    Err(Error::NotConverged(format!(
        "the implicit solver stalled at a duality gap of {:.1e}; C or the scale of the data may be too extreme",
        descent.point.gap
    )))
}

/// Whether these rows alone can restore Στa = 0 with room to spare. If not, the bias would run away.
fn can_balance(which: &[u32], labels: &[f64], a: &[f64], upper: f64) -> bool {
    if labels.is_empty() {
        return true;
    }
    let of_others = dot(labels, a) - which.iter().map(|&i| labels[i as usize] * a[i as usize]).sum::<f64>();
    [1.0, -1.0].into_iter().all(|label| {
        let count = which.iter().filter(|&&i| labels[i as usize] == label).count();
        count > 0 && upper * (count as f64 - 0.5) > -label * of_others
    })
}

impl Descent<'_> {
    /// One step on the rows `which`. Returns how many Newton steps it took.
    fn step(&mut self, pull: impl Pull, which: Vec<u32>, sigma: f64) -> usize {
        let Iterate { w, a, h, .. } = &mut self.point;
        let combination = std::mem::take(&mut self.combination);
        let mut problem = Subproblem::new(self.design, pull, which, (a, h), std::mem::take(w), combination);
        let mut taken = 0;
        let mut first_square = None;
        while taken < MAX_NEWTON_STEPS {
            let gradient = problem.gradient();
            let square = dot(&gradient, &gradient);
            // ½|w − Zᵀb|² is the part of the duality gap that this loop is responsible for.
            let floor = 0.1 * GAP_TOLERANCE * self.design.weight_square(&problem.w);
            let is_last = sigma > 1e5 * pull.scale();
            let goal = if is_last { floor } else { 0.5 * problem.movement() / sigma };
            if taken > 0 && square <= goal {
                break;
            }
            let progress = square / *first_square.get_or_insert(square);
            // Tighten as Newton's method closes in, but solve no further than the goal needs.
            let wanted = if is_last { progress.powf(0.25) } else { 1.0 };
            let accuracy = wanted.max((0.3 * goal / square).sqrt()).min(0.1);
            taken += 1;
            if !problem.step(self.hessian, &gradient, accuracy) {
                break;
            }
        }
        problem.which.iter().zip(&problem.b).for_each(|(&i, &b)| a[i as usize] = b);
        // Rows that sat out are checked here, against the new w.
        *h = if problem.which.len() == h.len() && taken < 8 {
            problem.h
        } else {
            self.design.fields(&problem.w)
        };
        (*w, self.combination) = (problem.w, problem.combination);
        taken
    }

    /// Tests the running sums first, and then everything from scratch.
    fn certified(&mut self) -> Option<Iterate> {
        let (design, Iterate { w, a, h, gap }) = (self.design, &mut self.point);
        let running = self.cost.gap(a, h, design.weight_square(w), design.weight_square(&self.combination)).0;
        // At a large C, rounding that has piled up in the sums can be all that is left of the gap.
        let is_stuck = running < 1e-5 && running > 0.9 * *gap;
        *gap = running;
        if running > GAP_TOLERANCE && !is_stuck {
            return None;
        }
        let solution = self.cost.certify(design, w.clone(), a.clone());
        if solution.is_none() {
            (self.combination, *h) = (design.combination(a), design.fields(w));
        }
        solution
    }
}
