//! The implicit projected gradient: a⁺ = clip(a − σ∇f(a⁺)), with σ growing from step to step.
//!
//! Given w = Zᵀa⁺, the step is explicit row by row, so each step is N equations in w, which Newton's
//! method solves. The literature also calls this a semismooth Newton augmented Lagrangian method.
//! A smooth loss takes σ = ∞ at once, which is plain Newton in w.

use super::certificate::{Gap, Iterate, Norms, Problem};
use super::hessian::Hessian;
use super::newton::{BoxStep, PowerStep, Pull, Subproblem};
use super::{Failure, Solved, sweeps};
use smc_core::linalg::{add_scaled, dot};

const MAX_STEPS: usize = 300;
const MAX_NEWTON_STEPS: usize = 50;
/// The solve has stalled after this many steps without progress, at the largest σ.
const PATIENCE: usize = 8;
/// How σ grows after an easy step and after a hard one. Growing faster costs more in Newton steps than it saves.
const GROWTH: (f64, f64) = (5.0, 2.0);
/// Rows sit a step out if they are farther from the margin than this many times the last step's typical move.
const SHRINKING_RADIUS: f64 = 1.5;

pub struct Descent<'a> {
    problem: Problem<'a>,
    hessian: &'a mut Hessian,
    pub w: Vec<f64>,
    pub a: Vec<f64>,
    /// Moved along with w, not recomputed, so that those on the margin keep their digits as they vanish.
    slacks: Vec<f64>,
    /// Zᵀa.
    combination: Vec<f64>,
    pub sigma: f64,
    radius: f64,
}

pub fn solve(problem: Problem, start: Option<&Iterate>, hessian: &mut Hessian) -> Solved<Iterate> {
    let swept = if start.is_none() { sweeps::start(problem)? } else { None };
    if let Some(point) = swept.as_ref().filter(|point| point.gap <= problem.settings.precision.tolerance)
        && let Ok(solution) = problem.certify(point.w.clone(), point.a.clone(), hessian)
    {
        return Ok(solution);
    }
    let mut descent = Descent::new(problem, start.or(swept.as_ref()), hessian);
    let (largest_sigma, mut best, mut idle) = (descent.largest_sigma(), f64::INFINITY, 0);
    let mut gap = Gap::UNKNOWN;
    for _ in 0..problem.settings.steps(MAX_STEPS) {
        let newton_steps = descent.step(None)?;
        let combination_square = problem.design.weight_square(&descent.combination);
        if let Some(constant) = problem.as_constant(&descent.a, combination_square) {
            return Ok(constant);
        }
        let previous = std::mem::replace(&mut gap, descent.running_gap());
        // Rounding that has piled up in the running sums can be all that is left of the gap.
        let is_stuck = gap.relative < 1e-5 && gap.excess > 0.9 * previous.excess;
        if gap.is_small() || is_stuck {
            match problem.certify(descent.w.clone(), descent.a.clone(), descent.hessian) {
                Ok(solution) => return Ok(solution),
                Err(fresh) => gap = fresh,
            }
            descent.recompute();
        }
        if problem.is_infeasible(&descent.a, combination_square) {
            return Err(Failure::NotSeparable);
        }
        let is_idle = descent.sigma >= largest_sigma && gap.excess >= 0.9 * best;
        (idle, best) = if is_idle { (idle + 1, best) } else { (0, gap.excess) };
        if idle > problem.settings.steps(PATIENCE) {
            break;
        }
        descent.sigma =
            (descent.sigma * if newton_steps <= 2 { GROWTH.0 } else { GROWTH.1 }).min(largest_sigma);
    }
    let cause = if gap.relative <= problem.settings.precision.tolerance {
        "the implicit solver found the cost, but could not prove the weights".into()
    } else {
        format!("the implicit solver stalled at a duality gap of {:.1e}", gap.relative.min(1.0))
    };
    Err(Failure::not_converged(gap.relative, cause + "; C or the scale of the data may be too extreme"))
}

impl<'a> Descent<'a> {
    /// `start` is a solution at this C or a smaller one.
    pub fn new(problem: Problem<'a>, start: Option<&Iterate>, hessian: &'a mut Hessian) -> Self {
        let Problem { design, cost, base, .. } = problem;
        let mut sigma = 3.0 * cost.c.min(10.0 / design.scales.typical);
        let total_weight: f64 = design.weights.iter().sum();
        let (w, a, fields) = if base != 0.0 && cost.c * design.scales.row_square * total_weight < 1.0 {
            // The larger class all but lies on the margin, so its slacks are of order C.
            sigma = 1.0 / (design.scales.row_square * total_weight);
            let (w, fields) = problem.constant_primal();
            (w, problem.constant.pulls(design, cost), fields)
        } else if let Some(Iterate { w, a, fields, .. }) = start {
            (if w.is_empty() { design.combination(a) } else { w.clone() }, a.clone(), fields.clone())
        } else {
            let mut w = vec![0.0; design.rows().stride()];
            if let Some(column) = design.bias_column() {
                w[column] = -base / design.scales.bias_unit();
            }
            (w, vec![0.0; design.count()], design.labels.iter().map(|label| -base * label).collect())
        };
        let (combination, slacks) = (design.combination(&a), problem.slacks(&fields));
        let mut descent = Self { problem, hessian, w, a, slacks, combination, sigma, radius: f64::INFINITY };
        if cost.as_box().is_none() && cost.loss.exponent().is_none_or(|k| k > 2.0) {
            descent.sigma = descent.largest_sigma();
        }
        descent
    }

    /// Rounding in the slacks enters a multiplied by σ.
    pub fn largest_sigma(&self) -> f64 {
        let (cost, scale) = (self.problem.cost, self.problem.design.scales.least);
        // Beside a far lighter class, a power below 2 holds the heavier one where its loss curves most.
        let stiffness = match cost.loss.exponent() {
            Some(k) if k > 1.0 && self.problem.base != 0.0 => self.problem.constant.slack.powf(k - 2.0),
            _ => 1.0,
        };
        let c = cost.c * (1e-3 * stiffness).clamp(1.0, 1e13);
        if cost.is_hard() { 1e13 / scale } else { 1e6 * c.max(1.0 / scale) }
    }

    pub fn recompute(&mut self) {
        self.combination = self.problem.design.combination(&self.a);
        self.slacks = self.problem.slacks(&self.problem.design.fields(&self.w));
    }

    /// The gap by the running sums, which only says when the certificate is worth a try.
    fn running_gap(&self) -> Gap {
        let design = self.problem.design;
        let mut residual = self.w.clone();
        add_scaled(&mut residual, -1.0, &self.combination);
        let mut norms = Norms::new(design, &self.w, &residual);
        norms.residual_square += design.bias_column().map_or(0.0, |column| self.combination[column].powi(2));
        if norms.residual_square < 100.0 * self.problem.rounding(&self.a) {
            norms = Norms::without_residual(norms.weight_square);
        }
        self.problem.gap(&self.a, &self.slacks, norms)
    }

    /// One step, with the penalty measured from where w stands. Such steps minimise the loss alone.
    pub fn step_without_penalty(&mut self) -> Solved<()> {
        let origin = std::mem::replace(&mut self.w, vec![0.0; self.combination.len()]);
        self.radius = f64::INFINITY;
        self.combination = self.problem.design.combination(&self.a);
        self.step(Some(self.problem.design.weight_square(&origin)))?;
        add_scaled(&mut self.w, 1.0, &origin);
        Ok(())
    }

    /// Returns how many Newton steps it took. `exact_for` is a |w|² for which to solve it to rounding.
    fn step(&mut self, exact_for: Option<f64>) -> Solved<usize> {
        let (cost, everyone) = (self.problem.cost, self.problem.design.rows().indices());
        let before = self.slacks.clone();
        let newton_steps = match (cost.as_box(), cost.loss.exponent()) {
            (Some(dual), _) => {
                // For k = 2 the diagonal soon makes an infinite step as easy as a finite one.
                if self.sigma * dual.diagonal > 0.3 {
                    self.sigma = self.sigma.max(1e6 / dual.diagonal);
                }
                let pull = BoxStep::new(dual, self.sigma);
                let is_near =
                    |&i: &u32| pull.clearance(self.a[i as usize], self.slacks[i as usize]) <= self.radius;
                let near: Vec<u32> = everyone.iter().copied().filter(is_near).collect();
                let which = if self.can_balance(&near, dual.upper) { near } else { everyone };
                self.solve_step(pull, which, self.sigma, exact_for)
            }
            (None, Some(k)) if k < 2.0 => self.solve_step(
                PowerStep { k, c: cost.c, sigma: self.sigma },
                everyone,
                self.sigma,
                exact_for,
            ),
            (None, _) => self.solve_step(cost, everyone, f64::INFINITY, exact_for),
        };
        let travel: f64 = self.slacks.iter().zip(&before).map(|(new, old)| (new - old) * (new - old)).sum();
        self.radius = SHRINKING_RADIUS * (travel / before.len() as f64).sqrt();
        newton_steps
    }

    /// Whether these rows alone can restore Στa = 0 with room to spare. If not, the bias would run away.
    fn can_balance(&self, which: &[u32], upper: f64) -> bool {
        let design = self.problem.design;
        if design.bias_column().is_none() {
            return true;
        }
        let weighted = design.weighted(&self.a);
        let own = || which.iter().map(|&i| i as usize);
        let of_others =
            dot(&design.labels, &weighted) - own().map(|i| design.labels[i] * weighted[i]).sum::<f64>();
        [1.0, -1.0].into_iter().all(|label| {
            let weights = own().filter(|&i| design.labels[i] == label).map(|i| design.weights[i]);
            let (total, least) =
                weights.fold((0.0, f64::INFINITY), |(sum, least), w| (sum + w, w.min(least)));
            total > 0.0 && upper * (total - 0.5 * least) > -label * of_others
        })
    }

    fn solve_step(
        &mut self,
        pull: impl Pull,
        which: Vec<u32>,
        sigma: f64,
        exact_for: Option<f64>,
    ) -> Solved<usize> {
        let Problem { design, settings, .. } = self.problem;
        let (w, combination) = (std::mem::take(&mut self.w), std::mem::take(&mut self.combination));
        let mut step = Subproblem::new(design, pull, which, (&self.a, &self.slacks), w, combination);
        let (mut taken, mut first_square, mut last_gain) = (0, None, f64::INFINITY);
        while taken < MAX_NEWTON_STEPS {
            settings.check_cancellation()?;
            let gradient = step.gradient();
            let square = dot(&gradient, &gradient);
            let size = exact_for.unwrap_or_else(|| design.weight_square(&step.w));
            let is_last = sigma > 1e5 * pull.scale();
            let goal = match (exact_for, is_last) {
                (Some(_), _) => 0.0,
                // ½|w − Zᵀb|² is the part of the duality gap that this loop is responsible for.
                (None, true) => 0.1 * settings.precision.tolerance * size,
                (None, false) => 0.5 * step.movement() / sigma,
            };
            if taken > 0 && square <= goal {
                break;
            }
            let progress = square / *first_square.get_or_insert(square);
            // Tighten as Newton's method closes in, but solve no further than the goal needs.
            let wanted = if is_last || exact_for.is_some() { progress.powf(0.25) } else { 1.0 };
            let accuracy = wanted.max((0.3 * goal / square).sqrt()).min(0.1);
            taken += 1;
            let gain = step.descend(self.hessian, &gradient, accuracy)?;
            // A gain that is tiny and has stopped falling is rounding.
            if gain <= 1e-32 * size || (gain <= 1e-12 * size && gain > 0.25 * last_gain) {
                break;
            }
            last_gain = gain;
        }
        // Rows that sat out are checked here, against the new w.
        if step.which.len() < self.slacks.len() {
            add_scaled(&mut self.slacks, -1.0, &design.fields(&step.displacement));
        }
        for (j, &i) in step.which.iter().enumerate() {
            (self.a[i as usize], self.slacks[i as usize]) = (step.b[j], step.slacks[j]);
        }
        (self.w, self.combination) = (step.w, step.combination);
        Ok(taken)
    }
}
