//! The state of the implicit projected gradient, and one step of it.

use smc_core::Loss;

use super::Solved;
use super::certificate::{Gap, Iterate, Norms, Problem, ROUNDING_FLOOR};
use super::hessian::Hessian;
use super::newton::Subproblem;
use super::pace::Pace;
use super::passes::Passes;
use super::pull::{BoxStep, Logistic, PowerStep, Pull};
use smc_core::linalg::{add_scaled, dot, nonzero, sum_over, vectorized, zeros};

const MAX_NEWTON_STEPS: usize = 50;

pub struct Descent<'a> {
    problem: Problem<'a>,
    pub hessian: &'a mut Hessian,
    pub pace: Pace,
    pub w: Vec<f64>,
    pub a: Vec<f64>,
    /// Moved along with w, not recomputed, so that those on the margin keep their digits as they vanish.
    slacks: Vec<f64>,
    /// Zᵀa.
    pub combination: Vec<f64>,
    pub sigma: f64,
    radius: f64,
    /// Whether the rows that are off their bounds are a good guess at those of the next step.
    is_under_way: bool,
}

impl<'a> Descent<'a> {
    /// `start` is a solution at this C or a smaller one.
    pub fn new(problem: Problem<'a>, start: Option<&Iterate>, hessian: &'a mut Hessian, pace: Pace) -> Self {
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
            pace,
            w,
            a,
            slacks,
            combination,
            sigma,
            radius: f64::INFINITY,
            is_under_way: false,
        };
        if cost.as_box().is_none() && cost.loss.exponent().is_none_or(|k| k > 2.0) {
            descent.sigma = descent.largest_sigma();
        }
        descent
    }

    /// For a start whose gap at this very C is known, takes up the σ and the radius that steps would have reached.
    pub fn resume_at(&mut self, gap: f64) {
        self.sigma = (self.sigma * (0.3 / gap.sqrt()).max(1.0)).min(self.largest_sigma());
        (self.radius, self.is_under_way) = (10.0 * gap.sqrt(), true);
        // Too few passes are left to repay a copy of the rows.
        if self.pace.slows_down_at(gap) {
            self.pace.single_up_to = 0.0;
        }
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
        if norms.residual_square < 100.0 * self.problem.rounding(&self.a) {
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
        let (cost, everyone) = (self.problem.cost, self.problem.design.rows().indices());
        let before = self.slacks.clone();
        let newton_steps = match (cost.as_box(), cost.loss.exponent()) {
            (Some(dual), _) => {
                // For k = 2 the diagonal soon makes an infinite step as easy as a finite one.
                if self.sigma * dual.diagonal > 0.3 {
                    self.sigma = self.sigma.max(1e6 / dual.diagonal);
                }
                let pull = BoxStep::new(dual, self.sigma);
                let near = self.near(pull);
                let which = if self.can_balance(&near, dual.upper) { near } else { everyone };
                self.solve_step(pull, which, self.sigma, exact_for)
            }
            (None, Some(k)) if k < 2.0 => self.solve_step(
                PowerStep { k, c: cost.c, sigma: self.sigma },
                everyone,
                self.sigma,
                exact_for,
            ),
            _ if cost.loss == Loss::Logistic => {
                self.solve_step(Logistic(cost.c), everyone, f64::INFINITY, exact_for)
            }
            (None, _) => self.solve_step(cost, everyone, f64::INFINITY, exact_for),
        };
        let [travel] = sum_over([&self.slacks, &before], |[new, old]| [(new - old) * (new - old)]);
        self.is_under_way = true;
        self.radius = self.pace.shrinking_radius * (travel / before.len() as f64).sqrt();
        newton_steps
    }

    /// The rows that might leave their bound in this step, and those that are on none.
    fn near(&self, pull: BoxStep) -> Vec<u32> {
        let (mut is_near, radius) = (zeros(self.a.len()), self.radius);
        let rows = is_near.iter_mut().zip(&self.a).zip(&self.slacks);
        vectorized(
            #[inline(always)]
            move || {
                for ((is_near, &a), &slack) in rows {
                    *is_near = f64::from(pull.clearance(a, slack) <= radius);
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
        let (pace, double) = (self.pace, Passes::Double(design.rows()));
        let copy = (pace.single_up_to > 0.0).then(|| self.hessian.single_rows(design));
        let quickest = copy.as_deref().map_or(double, Passes::Single);
        let passes = if pull.scale() <= pace.single_up_to { quickest } else { double };
        let mut step = Subproblem::new(design, passes, pull, which, (&self.a, &self.slacks), w, combination);
        let (mut taken, mut first_square, mut last_gain) = (0, None, f64::INFINITY);
        if pace.predicts
            && self.is_under_way
            && step.predict(self.hessian, pace.direction_accuracy.powi(2))?
        {
            taken += 1;
        } else {
            step.update_pulls();
        }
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
                (None, false) => pace.step_goal * step.movement() / sigma,
            };
            if taken > 0 && square <= goal {
                break;
            }
            let progress = square / *first_square.get_or_insert(square);
            // Tighten as Newton's method closes in, but solve no further than the goal needs.
            let wanted = if is_last || exact_for.is_some() { progress.powf(0.25) } else { 1.0 };
            let accuracy = wanted.max((0.3 * goal / square).sqrt()).min(pace.direction_accuracy);
            taken += 1;
            let gain = step.descend(self.hessian, &gradient, accuracy)?;
            // A gain that is tiny and has stopped falling is rounding.
            let is_tiny = || gain <= 1e-12 * size || gain <= ROUNDING_FLOOR * step.loss_scale();
            if gain <= 1e-32 * size || (gain > 0.25 * last_gain && is_tiny()) {
                break;
            }
            last_gain = gain;
        }
        // Rows that sat out are checked here, against the new w.
        if step.which.len() < self.slacks.len() {
            add_scaled(
                &mut self.slacks,
                -1.0,
                &quickest.project(&design.rows().indices(), &step.displacement),
            );
        }
        for (j, &i) in step.which.iter().enumerate() {
            (self.a[i as usize], self.slacks[i as usize]) = (step.b[j], step.slacks[j]);
        }
        (self.w, self.combination) = (step.w, step.combination);
        Ok(taken)
    }
}
