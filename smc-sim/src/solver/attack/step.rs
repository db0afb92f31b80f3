//! One proximal step under attack, from the dual variables a and s₀ and the weights w₀. Newton's method solves
//!
//! ```text
//! (1 − θ)w + μ(w − w₀) + (θ + εΣb)·s = Zᵀb,
//! ```
//!
//! where the new dual variables b and s are functions of w. That is the gradient of a convex function, so a line search makes
//! every step a descent. With a bias, its entry of w has the equation Στb = 0.

use smc_core::linalg::{add_scaled, dot, nonzero, sum_over, zeros};

use super::envelope::{Curvature, Envelope, projected};
use super::system::{System, Workspace};
use super::{Attack, certificate, has_rounding_knots};
use crate::solver::certificate::{Gap, Iterate, Problem};
use crate::solver::descent::{SHARE_OF_GAP, UNDERSHOOT};
use crate::solver::dual_step::DualStep;
use crate::solver::implicit::{PROGRESS, SMALL_GAP};
use crate::solver::newton::{STALLED_GAIN, line_search, rounding_of_slope};
use crate::solver::{Solved, hessian};

/// Only a guard. A step that is cut short is a worse warm start for the next, and no error.
const MAX_NEWTON_STEPS: usize = 100;
/// The σD that stands for an infinite step on a box dual with the diagonal D.
const ENDLESS_STEP: f64 = 1e30;
/// ρ·w must keep its square in range, however weak the attack.
const MAX_RHO: f64 = 1e100;
/// A step is solved until the square of its residual is this part of how far the variables have moved.
const STEP_GOAL: f64 = 0.4;
/// Or until Newton's gain is this part of it, since that residual overstates what is left where the rows curve steeply.
const SMALL_GAIN: f64 = 0.003;
/// The most that a direction may leave of the gradient, with a line search and without one.
const DIRECTION_ACCURACY: f64 = 0.3;
const PREDICTION_ACCURACY: f64 = 0.04;
/// A step without a line search moves w by at most this many times its length.
const MAX_PREDICTION: f64 = 2.0;
/// The first μ over θ, for rows of unit length. The penalty then about equals the proximal term for weights of the usual size.
const DAMPING: f64 = 0.3;
/// The first curvature of a weight at 0, over that of the rest: with proximal steps for the loss, and without. A larger one
/// takes fewer steps, each of more Newton steps.
const STIFFNESS: (f64, f64) = (0.6, 3.0);
/// A factor on it for the norm 2, whose one kink is seldom met.
const ONE_KINK: f64 = 30.0;
/// A gain below this part of w·v that has stopped falling is rounding.
const TINY_GAIN: f64 = 1e-18;
/// A bound on the rounding in a sum, over the size of its terms.
const ROUNDING: f64 = 20.0 * f64::EPSILON;
/// Zᵀa is kept inside its ball by at most this part of θ.
const MAX_MARGIN: f64 = 1e-6;

/// How long a step is.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// For a loss that needs proximal steps.
    pub sigma: f64,
    /// The factor by which all steps have grown since the first.
    pub growth: f64,
}

pub struct Descent<'a> {
    problem: Problem<'a>,
    attack: Attack,
    workspace: Workspace,
    w: Vec<f64>,
    /// The latest dual variables.
    b: Vec<f64>,
    /// Zᵀb.
    combination: Vec<f64>,
    envelope: Envelope,
    /// Under attack, with the envelope for the norm. They are moved along with w, so that those on the margin keep their digits.
    slacks: Vec<f64>,
    curvatures: Vec<f64>,
    /// Whether the rows and the weights that are off their bounds are a good guess at those of the next step.
    knows_active_set: bool,
}

/// What stays the same during one step.
struct Step {
    dual: DualStep,
    /// ∞ for a smooth loss.
    sigma: f64,
    a: Vec<f64>,
    /// w₀ and μ.
    origin: Vec<f64>,
    damping: f64,
    /// θ, less what rounding may add to Zᵀb, which must not leave its ball.
    l1: f64,
}

impl<'a> Descent<'a> {
    /// `constant` has the dual variables of the best constant, and their Zᵀa.
    pub fn new(
        problem: Problem<'a>,
        attack: Attack,
        start: Option<&Iterate>,
        constant: (Vec<f64>, Vec<f64>),
    ) -> Self {
        let (design, features) = (problem.design, problem.design.features());
        let start = start.filter(|start| design.weight_square(&start.w) > 0.0);
        let (w, fields) =
            start.map_or_else(|| problem.constant_primal(), |start| (start.w.clone(), start.fields.clone()));
        let (mut b, mut combination) = constant;
        if let Some(start) = start {
            b = start.a.iter().map(|a| a.min(problem.cost.bounds().1)).collect();
            combination = design.combination(&b);
        }
        let radius = (design.l1 + attack.threshold(design, &b)).max(MAX_RHO.recip());
        let centre =
            projected(attack, &combination[..features].iter().map(|v| v / radius).collect::<Vec<_>>());
        if start.is_none() && problem.is_singular {
            b.fill(0.0);
            combination.fill(0.0);
        }
        let envelope = Envelope::new(attack, centre, MAX_RHO, &vec![0.0; features]);
        let slacks = certificate::slacks(&problem, &fields, attack.radius * envelope.value(&w));
        let workspace = Workspace::new(&problem);
        let curvatures = zeros(b.len());
        Self {
            problem,
            attack,
            workspace,
            w,
            b,
            combination,
            envelope,
            slacks,
            curvatures,
            knows_active_set: false,
        }
    }

    /// The solution, if it can be proved by now. Otherwise about the gap, which was `last` one step before.
    pub fn solution(&mut self, last: Gap) -> Result<Iterate, Gap> {
        // A smooth loss has one set of dual variables at w = 0, and that has been tried.
        if self.problem.is_singular
            && let Some(constant) = self.as_constant(self.attack)
        {
            return Ok(constant);
        }
        let gap = self.running_gap();
        // Rounding in Zᵀb can be all that is left of the gap.
        let is_stuck = gap.relative < SMALL_GAP && gap.excess > PROGRESS * last.excess;
        if gap.is_small() || is_stuck { self.certify().inspect_err(|_| self.recompute()) } else { Err(gap) }
    }

    /// w = 0, if the latest dual variables prove it under this `attack`.
    pub fn as_constant(&self, attack: Attack) -> Option<Iterate> {
        certificate::as_constant(&self.problem, attack, &self.b, &self.combination)
    }

    pub fn certify(&self) -> Result<Iterate, Gap> {
        certificate::certify(
            &self.problem,
            self.attack,
            self.envelope.with_exact_zeros(&self.w),
            self.b.clone(),
        )
    }

    /// The gap by the running sums, which only says when the certificate is worth a try.
    pub fn running_gap(&self) -> Gap {
        let w = self.envelope.with_exact_zeros(&self.w);
        certificate::gap(
            &self.problem,
            self.attack,
            (&w, &self.slacks),
            &self.b,
            (&self.combination, self.attack.threshold(self.problem.design, &self.b)),
        )
        .0
    }

    fn recompute(&mut self) {
        let (fields, combination) = self.problem.design.fields_and_combination(&self.w, &self.b);
        let loss_of_field = self.attack.radius * self.envelope.value(&self.w);
        (self.slacks, self.combination) =
            (certificate::slacks(&self.problem, &fields, loss_of_field), combination);
    }

    /// Returns how many Newton steps it took.
    pub fn step(&mut self, sizes: Sizes) -> Solved<usize> {
        let Problem { design, settings, .. } = self.problem;
        let step = self.begin(sizes);
        let (mut taken, mut last_gain) = (usize::from(self.predict(&step)), f64::INFINITY);
        self.update_duals(&step);
        self.knows_active_set = true;
        let mut first_square = None;
        while taken < settings.steps(MAX_NEWTON_STEPS) {
            settings.check_cancellation()?;
            let (gradient, of_weights) =
                (self.gradient(&step), self.with_penalty(&step, self.envelope.curvature()));
            let square = self.residual_square(&gradient, &of_weights);
            let finest = SHARE_OF_GAP * settings.precision.tolerance * design.weight_square(&self.w);
            let goal = (STEP_GOAL * self.movement(&step)).max(finest);
            if taken > 0 && square <= goal {
                break;
            }
            // Tighten as Newton's method closes in, but solve no further than the goal needs.
            let progress = square / *first_square.get_or_insert(square);
            let accuracy =
                progress.powf(0.25).max((UNDERSHOOT * goal / square).sqrt()).min(DIRECTION_ACCURACY);
            let direction =
                self.direction(&step, (&self.envelope.gradient.clone(), of_weights), &gradient, accuracy);
            let gain = self.descend(&step, &gradient, &direction);
            taken += 1;
            let is_tiny = || {
                gain <= TINY_GAIN * dot(&self.w, &self.combination).abs()
                    + ROUNDING.powi(2) * self.exposure(&step)
            };
            let is_rounding = gain > STALLED_GAIN * last_gain && is_tiny();
            if gain <= SMALL_GAIN * self.movement(&step) || is_rounding {
                break;
            }
            last_gain = gain;
        }
        Ok(taken)
    }

    /// Sets the step sizes, and centres the envelope on the latest s.
    fn begin(&mut self, Sizes { sigma, growth }: Sizes) -> Step {
        let Problem { design, cost, .. } = self.problem;
        let (is_singular, scales) = (self.problem.is_singular, &design.scales);
        let endless = cost.as_box().map_or(f64::INFINITY, |dual| ENDLESS_STEP / dual.diagonal);
        let mut step = Step {
            dual: DualStep::new(&self.problem, if is_singular { sigma } else { endless }),
            sigma: if is_singular { sigma } else { f64::INFINITY },
            a: self.b.clone(),
            origin: self.w.clone(),
            damping: DAMPING * design.l1 * scales.typical.sqrt() / (self.problem.units.slack * growth),
            l1: design.l1,
        };
        if !self.knows_active_set {
            self.update_duals(&step);
        }
        let threshold = self.attack.threshold(design, &self.b);
        let [square] = sum_over([&self.b, &design.weights], |[b, weight]| [(b * weight).powi(2)]);
        let per_column = scales.typical / design.features() as f64;
        step.l1 -= (ROUNDING
            * (threshold + ((square + step.dual.scale() * self.exposure(&step)) * per_column).sqrt()))
        .min(MAX_MARGIN * design.l1);
        // T·ρ is the curvature of a weight at 0. It is set beside that of the rest, which a step must outweigh.
        let stiffness = if is_singular {
            STIFFNESS.0 * (growth + sigma * scales.typical)
        } else {
            STIFFNESS.1
                * growth
                * (1.0 + step.dual.scale() * self.curvatures.iter().sum::<f64>() * per_column)
        } * if self.attack.is_separable() { 1.0 } else { ONE_KINK };
        let rho = (stiffness / (design.l1 + threshold)).min(MAX_RHO);
        let envelope = Envelope::new(self.attack, self.envelope.gradient.clone(), rho, &self.w);
        let change = self.attack.radius * (envelope.value(&self.w) - self.envelope.value(&self.w));
        self.slacks.iter_mut().for_each(|slack| *slack += change);
        self.envelope = envelope;
        step
    }

    /// The Newton step that would solve the equation if no row or weight came onto a bound or left one. Returns whether it was taken.
    ///
    /// A longer step throws many of them against their bounds at first, and Newton's method would have to free them again.
    fn predict(&mut self, step: &Step) -> bool {
        let (design, attack) = (self.problem.design, self.attack);
        let has_kinks = matches!(step.dual, DualStep::Box(_)) && step.sigma.is_finite();
        if !self.knows_active_set || !(has_kinks || (attack.is_separable() && step.sigma.is_infinite())) {
            return false;
        }
        let value = self.envelope.value(&self.w);
        let (of_norm, signs) = if attack.is_separable() {
            self.envelope.with_fixed_zeros()
        } else {
            (self.envelope.curvature(), self.envelope.gradient.clone())
        };
        // While the signs stay, the norm is linear.
        let change = attack.radius * (dot(&signs, &self.w) - value);
        let slacks: Vec<f64> = self.slacks.iter().map(|slack| slack + change).collect();
        let changes = match step.dual.as_box().filter(|_| has_kinks) {
            Some(dual) => {
                let mut changes = zeros(self.b.len());
                for (i, (change, weight)) in changes.iter_mut().zip(&design.weights).enumerate() {
                    let (b, curvature) = dual.with_fixed_active_set(step.a[i], slacks[i]);
                    (*change, self.b[i], self.curvatures[i]) =
                        (weight * (b - self.b[i]), b, weight * curvature);
                }
                changes
            }
            None => step.dual.update([&step.a, &slacks, &design.weights], &mut self.b, &mut self.curvatures),
        };
        if changes.iter().all(|&change| change == 0.0) {
            self.envelope.advance(&[], 0.0);
            return false;
        }
        self.add_to_combination(&changes);
        let of_weights = self.with_penalty(step, of_norm);
        let direction = self.direction(step, (&signs, of_weights), &self.gradient(step), PREDICTION_ACCURACY);
        // The lasso's face may be flat in some direction, which only a line search can follow.
        if design.weight_square(&direction) > MAX_PREDICTION.powi(2) * design.weight_square(&self.w) {
            self.envelope.advance(&[], 0.0);
            return false;
        }
        self.advance(&direction, &design.fields(&direction), 1.0);
        true
    }

    fn update_duals(&mut self, step: &Step) {
        let given = [&step.a[..], &self.slacks, &self.problem.design.weights];
        let changes = step.dual.update(given, &mut self.b, &mut self.curvatures);
        self.add_to_combination(&changes);
    }

    fn add_to_combination(&mut self, changes: &[f64]) {
        let (which, changes) = nonzero(changes);
        self.problem.design.rows().combine(&which, &changes, &mut self.combination);
    }

    /// κ·Σω, by which the last digits of the slacks enter the dual variables.
    fn exposure(&self, step: &Step) -> f64 {
        if has_rounding_knots(&self.problem) {
            step.dual.scale() * self.curvatures.iter().sum::<f64>()
        } else {
            0.0
        }
    }

    /// T = θ + εΣb.
    fn radius(&self, step: &Step) -> f64 {
        step.l1 + self.attack.threshold(self.problem.design, &self.b)
    }

    fn gradient(&self, step: &Step) -> Vec<f64> {
        let (ridge, radius) = (1.0 - self.problem.design.l1, self.radius(step));
        let mut gradient: Vec<f64> = self.combination.iter().map(|v| -v).collect();
        let weights = self.w.iter().zip(&step.origin).zip(&self.envelope.gradient);
        for (entry, ((w, origin), s)) in gradient.iter_mut().zip(weights) {
            *entry = (*entry + radius * s) + ridge * w + step.damping * (w - origin);
        }
        gradient
    }

    /// The Hessian without the rows' part, from that of the norm.
    fn with_penalty(&self, step: &Step, Curvature { mut diagonal, radial }: Curvature) -> Curvature {
        let (design, radius) = (self.problem.design, self.radius(step).max(0.0));
        diagonal.iter_mut().for_each(|entry| *entry = radius * *entry + (1.0 - design.l1 + step.damping));
        let of_rows = hessian::Curvature { which: &[], weights: &[], scale: step.dual.scale() };
        diagonal.extend(design.bias_column().map(|column| of_rows.ridge(design, column)));
        Curvature { diagonal, radial: radius * radial }
    }

    /// About twice what the weights' curvature alone would let the function fall by.
    fn residual_square(&self, gradient: &[f64], Curvature { diagonal, radial }: &Curvature) -> f64 {
        let (design, features) = (self.problem.design, self.problem.design.features());
        let [across] = sum_over([&gradient[..features], &diagonal[..features]], |[g, own]| [g * g / own]);
        let along = if *radial > 0.0 { dot(&self.envelope.gradient, gradient).powi(2) } else { 0.0 };
        across + along + design.bias_column().map_or(0.0, |column| gradient[column].powi(2))
    }

    /// |b − a|²/σ + T·|s − s₀|²/ρ + μ|w − w₀|².
    fn movement(&self, step: &Step) -> f64 {
        let (design, features) = (self.problem.design, self.problem.design.features());
        let [of_rows] =
            sum_over([&self.b, &step.a, &design.weights], |[b, a, weight]| [weight * (b - a) * (b - a)]);
        let [of_weights] =
            sum_over([&self.w[..features], &step.origin[..features]], |[w, old]| [(w - old) * (w - old)]);
        of_rows / step.sigma + self.radius(step) * self.envelope.movement() + step.damping * of_weights
    }

    fn direction(
        &mut self,
        step: &Step,
        (signs, of_weights): (&[f64], Curvature),
        gradient: &[f64],
        accuracy: f64,
    ) -> Vec<f64> {
        let (design, curvatures, scale) = (self.problem.design, &self.curvatures[..], step.dual.scale());
        let system = System { design, attack: self.attack, signs, of_weights, curvatures, scale };
        system.direction(&mut self.workspace, gradient, accuracy)
    }

    /// Moves to the minimum along `direction`, and returns about twice what the function fell by.
    fn descend(&mut self, step: &Step, gradient: &[f64], direction: &[f64]) -> f64 {
        let (design, first) = (self.problem.design, dot(gradient, direction));
        if first.is_nan() || first >= 0.0 {
            return 0.0;
        }
        let (field_change, radius, epsilon) =
            (design.fields(direction), self.radius(step), self.attack.radius);
        let of_penalty = (1.0 - design.l1 + step.damping) * design.weight_square(direction);
        let first_of_norm = dot(&self.envelope.gradient, direction);
        let (mut slacks, mut rates) = (zeros(self.b.len()), zeros(self.b.len()));
        let at = |length: f64| {
            let [rise, slope, curvature] = self.envelope.along(direction, length);
            for (((slack, rate), old), e) in
                slacks.iter_mut().zip(&mut rates).zip(&self.slacks).zip(&field_change)
            {
                (*slack, *rate) = (old - (length * e - epsilon * rise), e - epsilon * slope);
            }
            let [dual_change, of_rows] =
                step.dual.along([&step.a, &slacks, &self.b, &rates, &design.weights], 0.0);
            (
                first + length * of_penalty + radius * (slope - first_of_norm) - dual_change,
                of_penalty + radius * curvature + step.dual.scale() * of_rows,
            )
        };
        let length = line_search(first, at, || {
            rounding_of_slope([&field_change, &self.b, &self.curvatures, &design.weights])
        });
        self.advance(direction, &field_change, length);
        self.update_duals(step);
        -first * length.max(f64::from(length > 0.0))
    }

    fn advance(&mut self, direction: &[f64], field_change: &[f64], length: f64) {
        let loss_of_field = self.attack.radius * self.envelope.along(direction, length)[0];
        self.slacks.iter_mut().zip(field_change).for_each(|(slack, e)| *slack -= length * e - loss_of_field);
        add_scaled(&mut self.w, length, direction);
        self.envelope.advance(direction, length);
    }
}
