//! One step of the implicit solver: a proximal step of size σ on the dual variables a, solved for w = Zᵀa by Newton's method.
//!
//! Z has the rows τx (label times input), h is a row's functional margin, and u = 1 − h its slack.
//! Rows whose a lies firmly on a bound are left out of a step (shrinking).

use super::Solved;
use super::certificate::{Gap, Iterate, Norms, Problem, ROUNDING_FLOOR};
use super::cost::BoxDual;
use super::dual_step::{BoxStep, DualStep};
use super::hessian::Hessian;
use super::newton::{STALLED_GAIN, Subproblem};
use super::passes::Passes;
use super::strategy::Strategy;
use smc_core::linalg::{add_scaled, dot, nonzero, sum_over, vectorized, zeros};

/// Only a guard. A step that is cut short is a worse warm start for the next, and no error.
const MAX_NEWTON_STEPS: usize = 50;
/// The first σ, in units of C. Newton's method solves so short a step from a cold start.
const FIRST_STEP: f64 = 3.0;
/// Past this C·|x|² few dual variables reach C, so the first σ grows no further.
pub const MODERATE_C: f64 = 10.0;
/// A loss that curves more than this at the best constant needs longer steps.
const USUAL_CURVATURE: f64 = 1e3;
/// The largest σ, in units of C, at which the dual variables still keep ten digits.
const LONGEST_STEP: f64 = 1e6;
/// The largest σ·|x|² of the hard margin, whose slacks vanish with their rounding.
const LONGEST_HARD_STEP: f64 = 1e13;
/// For the dual ½|Zᵀa|² + ½D|a|² − Σa on 0 ≤ a ≤ U: from this σD on, an infinite step is as easy as a finite one.
const STRONGLY_CONCAVE: f64 = 0.3;
/// The σD that stands for an infinite step.
const ENDLESS_STEP: f64 = 1e6;
/// Newton's matrix is I + κ·Σ ω·z·zᵀ, where each row has a curvature ω and κ is their scale.
/// A step with σ/κ above this is as good as infinite, so it is solved to the final tolerance.
const LAST_STEP: f64 = 1e5;
/// A residual within this factor of its rounding is taken for rounding.
const ROUNDING_MARGIN: f64 = 100.0;
/// A gain (the squared Newton decrement) below this part of |w|² that has stopped falling is rounding.
const TINY_GAIN: f64 = 1e-12;
/// A gain below this part of |w|² moves no digit of w.
const NO_GAIN: f64 = 1e-32;
/// The slacks are off by about √gap. A resumed solve multiplies σ by this over √gap.
const RESUMED_GROWTH: f64 = 0.3;
/// Its radius for shrinking, in units of √gap.
const RESUMED_RADIUS: f64 = 10.0;
/// With b the new dual variables, Newton's method leaves ½|w − Zᵀb|² in the gap: at most this part of the tolerance.
pub const SHARE_OF_GAP: f64 = 0.1;
/// A direction aims at this part of the goal, so that one step is likely to reach it.
pub const UNDERSHOOT: f64 = 0.3;

/// By how much longer than usual the steps must be, for the curvature of the loss at the best constant.
pub fn steepness(problem: &Problem) -> f64 {
    // ℓ″ ~ uᵏ⁻² at the majority class's slack when w = 0. It is huge for k < 2 and very unequal classes.
    let curvature = match problem.cost.properties().knot_order {
        Some(k) if k > 1.0 && problem.base != 0.0 => problem.constant.slack().powf(k - 2.0),
        _ => 1.0,
    };
    (curvature / USUAL_CURVATURE).clamp(1.0, LONGEST_HARD_STEP)
}

pub struct Descent<'a> {
    problem: Problem<'a>,
    pub hessian: &'a mut Hessian,
    pub strategy: Strategy,
    pub w: Vec<f64>,
    pub a: Vec<f64>,
    /// Moved along with w, not recomputed, so that those on the margin keep their digits as they vanish.
    slacks: Vec<f64>,
    /// Zᵀa.
    pub combination: Vec<f64>,
    /// The step size.
    pub sigma: f64,
    /// Rows that are farther than this from leaving their bound are left out.
    radius: f64,
    /// Whether the rows that are off their bounds are a good guess at those of the next step.
    knows_active_set: bool,
}

impl<'a> Descent<'a> {
    /// `start` is a solution at this C or a smaller one.
    pub fn new(
        problem: Problem<'a>,
        start: Option<&Iterate>,
        hessian: &'a mut Hessian,
        strategy: Strategy,
    ) -> Self {
        let (Problem { design, cost, base, .. }, c) = (problem, problem.effective_c());
        let mut sigma = FIRST_STEP * c.min(MODERATE_C / design.scales.typical);
        let total_weight: f64 = design.weights.iter().sum();
        let may_be_on_kink = problem.is_singular && (base != 0.0 || cost.as_box().is_none());
        let (w, a, fields) = if may_be_on_kink && c * design.scales.row_square * total_weight < 1.0 {
            // At a tiny C, w ≈ 0, so the patterns that the best constant puts on a kink have slacks of order C.
            sigma = 1.0 / (design.scales.row_square * total_weight);
            let (w, fields) = problem.constant_primal();
            (w, problem.constant_duals(), fields)
        } else if let Some(Iterate { w, a, fields, .. }) = start {
            (if w.is_empty() { design.combination(a) } else { w.clone() }, a.clone(), fields.clone())
        } else if design.is_regression {
            let (w, fields) = problem.constant_primal();
            (w, zeros(design.count()), fields)
        } else {
            let mut w = zeros(design.rows().stride());
            if let Some(column) = design.bias_column() {
                w[column] = -base / design.scales.bias_unit();
            }
            (w, zeros(design.count()), design.labels.iter().map(|label| -base * label).collect())
        };
        let (combination, slacks) = (design.combination(&a), problem.slacks(&fields));
        let mut descent = Self {
            problem,
            hessian,
            strategy,
            w,
            a,
            slacks,
            combination,
            sigma,
            radius: f64::INFINITY,
            knows_active_set: false,
        };
        if cost.as_box().is_none() && !problem.is_singular {
            descent.sigma = descent.largest_sigma();
        }
        descent
    }

    /// For a start whose gap at this very C is known, takes up the σ and the radius that steps would have reached.
    pub fn resume_at(&mut self, gap: f64) {
        self.sigma = (self.sigma * (RESUMED_GROWTH / gap.sqrt()).max(1.0)).min(self.largest_sigma());
        (self.radius, self.knows_active_set) = (RESUMED_RADIUS * gap.sqrt(), true);
        // Too few passes are left to repay a copy of the rows.
        if self.strategy.slows_down_at(gap) {
            self.strategy.single_up_to = 0.0;
        }
    }

    /// Rounding in the slacks enters a multiplied by σ.
    pub fn largest_sigma(&self) -> f64 {
        let (cost, scale) = (self.problem.cost, self.problem.design.scales.least);
        let c = self.problem.effective_c() * steepness(&self.problem);
        if cost.is_hard() { LONGEST_HARD_STEP / scale } else { LONGEST_STEP * c.max(1.0 / scale) }
    }

    pub fn recompute(&mut self) {
        let (fields, combination) = self.problem.design.fields_and_combination(&self.w, &self.a);
        (self.slacks, self.combination) = (self.problem.slacks(&fields), combination);
    }

    /// The gap by the running sums, which only says when the certificate is worth a try.
    pub fn running_gap(&self) -> Gap {
        let design = self.problem.design;
        let mut residual = self.w.clone();
        add_scaled(&mut residual, -1.0, &self.combination);
        let mut norms = Norms::new(design, &self.w, &residual);
        norms.residual_square += design.bias_column().map_or(0.0, |column| self.combination[column].powi(2));
        if norms.residual_square < ROUNDING_MARGIN * self.problem.rounding(&self.a) {
            norms = Norms::without_residual(norms.weight_square);
        }
        self.problem.gap(&self.a, &self.slacks, norms)
    }

    /// One step, with the penalty measured from where w stands. Such steps minimise the loss alone.
    pub fn step_without_penalty(&mut self) -> Solved<()> {
        let origin = std::mem::replace(&mut self.w, zeros(self.combination.len()));
        self.radius = f64::INFINITY;
        self.combination = self.problem.design.combination(&self.a);
        self.step(Some(self.problem.design.weight_square(&origin)))?;
        add_scaled(&mut self.w, 1.0, &origin);
        Ok(())
    }

    /// Returns how many Newton steps it took. `exact_for` is a |w|² for which to solve it to rounding.
    pub fn step(&mut self, exact_for: Option<f64>) -> Solved<usize> {
        let (cost, before) = (self.problem.cost, self.slacks.clone());
        if let Some(BoxDual { diagonal, .. }) = cost.as_box()
            && self.sigma * diagonal > STRONGLY_CONCAVE
        {
            self.sigma = self.sigma.max(ENDLESS_STEP / diagonal);
        }
        let step = DualStep::new(&self.problem, self.sigma);
        let active = step.as_box().map(|step| self.active_set(step));
        let which = active.filter(|active| self.can_balance(active, cost.bounds().1));
        let which = which.unwrap_or_else(|| self.problem.design.rows().indices());
        let sigma = if matches!(step, DualStep::Smooth(..)) { f64::INFINITY } else { self.sigma };
        let newton_steps = self.solve_step(step, which, sigma, exact_for);
        let [moved] = sum_over([&self.slacks, &before], |[new, old]| [(new - old) * (new - old)]);
        self.knows_active_set = true;
        self.radius = self.strategy.shrinking_radius * (moved / before.len() as f64).sqrt();
        newton_steps
    }

    /// The rows that might leave their bound in this step, and those that are on none.
    fn active_set(&self, step: BoxStep) -> Vec<u32> {
        let (mut is_near, radius) = (zeros(self.a.len()), self.radius);
        let rows = is_near.iter_mut().zip(&self.a).zip(&self.slacks);
        vectorized(
            #[inline(always)]
            move || {
                for ((is_near, &a), &slack) in rows {
                    *is_near = f64::from(step.clearance(a, slack) <= radius);
                }
            },
        );
        nonzero(&is_near).0
    }

    /// Whether these rows alone can restore Στa = 0 with room to spare. If not, the bias would run away.
    fn can_balance(&self, which: &[u32], upper: f64) -> bool {
        let design = self.problem.design;
        if design.bias_column().is_none() {
            return true;
        }
        let weighted = design.weighted(&self.a);
        let active = || which.iter().map(|&i| i as usize);
        let of_others =
            dot(&design.labels, &weighted) - active().map(|i| design.labels[i] * weighted[i]).sum::<f64>();
        [1.0, -1.0].into_iter().all(|label| {
            let weights = active().filter(|&i| design.labels[i] == label).map(|i| design.weights[i]);
            let (total, least) =
                weights.fold((0.0, f64::INFINITY), |(sum, least), w| (sum + w, w.min(least)));
            total > 0.0 && upper * (total - 0.5 * least) > -label * of_others
        })
    }

    fn solve_step(
        &mut self,
        dual_step: DualStep,
        which: Vec<u32>,
        sigma: f64,
        exact_for: Option<f64>,
    ) -> Solved<usize> {
        let Problem { design, settings, .. } = self.problem;
        let (w, combination) = (std::mem::take(&mut self.w), std::mem::take(&mut self.combination));
        let (strategy, double) = (self.strategy, Passes::Double(design.rows()));
        let copy = (strategy.single_up_to > 0.0).then(|| self.hessian.single_rows(design));
        let fastest = copy.as_deref().map_or(double, Passes::Single);
        let passes = if dual_step.scale() <= strategy.single_up_to { fastest } else { double };
        let mut step =
            Subproblem::new(design, passes, dual_step, which, (&self.a, &self.slacks), w, combination);
        let (mut taken, mut first_square, mut last_gain) = (0, None, f64::INFINITY);
        if strategy.predicts
            && self.knows_active_set
            && step.predict(self.hessian, strategy.direction_accuracy.powi(2))?
        {
            taken += 1;
        } else {
            step.update_duals();
        }
        while taken < MAX_NEWTON_STEPS {
            settings.check_cancellation()?;
            let gradient = step.gradient();
            let square = dot(&gradient, &gradient);
            let size = exact_for.unwrap_or_else(|| design.weight_square(&step.w));
            let is_last = sigma > LAST_STEP * dual_step.scale();
            let goal = match (exact_for, is_last) {
                (Some(_), _) => 0.0,
                (None, true) => SHARE_OF_GAP * settings.precision.tolerance * size,
                (None, false) => strategy.step_goal * step.movement() / sigma,
            };
            if taken > 0 && square <= goal {
                break;
            }
            let progress = square / *first_square.get_or_insert(square);
            // Tighten as Newton's method closes in, but solve no further than the goal needs.
            let wanted = if is_last || exact_for.is_some() { progress.powf(0.25) } else { 1.0 };
            let accuracy = wanted.max((UNDERSHOOT * goal / square).sqrt()).min(strategy.direction_accuracy);
            taken += 1;
            let gain = step.descend(self.hessian, &gradient, accuracy)?;
            let is_tiny = || gain <= TINY_GAIN * size || gain <= ROUNDING_FLOOR * step.loss_scale();
            if gain <= NO_GAIN * size || (gain > STALLED_GAIN * last_gain && is_tiny()) {
                break;
            }
            last_gain = gain;
        }
        // Rows that were left out are checked here, against the new w.
        if step.which.len() < self.slacks.len() {
            add_scaled(
                &mut self.slacks,
                -1.0,
                &fastest.project(&design.rows().indices(), &step.displacement),
            );
        }
        for (j, &i) in step.which.iter().enumerate() {
            (self.a[i as usize], self.slacks[i as usize]) = (step.b[j], step.slacks[j]);
        }
        (self.w, self.combination) = (step.w, step.combination);
        Ok(taken)
    }
}
