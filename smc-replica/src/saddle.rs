//! The saddle-point equations, and how to reach their solution from a cold start.
//!
//! With V̂ = −α·E f′, q̂ = α·E f² and the input side's sums (see [`Gains`]):
//!
//! ```text
//! V = Σ n·g        σ² = q̂·Σ n·g² + m²·Var(g)/G²        m·(1/G − V̂) = α·E[τs·f]
//! ```
//!
//! The last is m = m̂·G with the term m·V̂ taken off both sides. Left in, it swamps the rest at
//! large α and makes this equation a near copy of the first.
//! Newton's method sees the [`Unknowns`]. The bias is solved for inside each evaluation. With an L1 penalty the
//! equations are for the student before its threshold, and V̂ in the last equation becomes ν₁V̂.
//!
//! An attack lowers every field by E·W, and has the conjugate P̂ = E·α·E f. In the norm 2, P̂/W adds to r, and W is a fourth
//! unknown. In the norm ∞, P̂ adds to the threshold θr, and is that unknown.

use std::cell::Cell;
use std::ops::Range;

use smc_core::numeric::compact;
use smc_core::{AttackNorm, Error, Result};

use crate::elastic_net::Thresholded;
use crate::input_side::{Gains, InputSide};
use crate::loss_side::{Averages, Fields, LossSide, Regime};
use crate::numerics::newton::{self, Equations, Root, Vector};
use crate::numerics::track::Track;
use crate::unknowns::Unknowns;

/// The angle that stands in for σ = 0, which the unknowns cannot reach.
const ALIGNED: f64 = 30.0;
/// Where less of the teacher than this can be learnt, m is as small, and needs a unit of its own.
const ALL_BUT_HIDDEN: f64 = 1e-3;
/// Outside this range of an unknown, the squares in the equations underflow or overflow.
const RANGE: Range<f64> = -330.0..150.0;
/// A cold start at √Q = 1 is too far from a solution with ln √Q below this.
const FAINT: f64 = -80.0;
/// C = ∞ is tried from ever larger C: so many times, and so far apart in ln C.
const TRIES_AT_INFINITY: (u32, f64) = (20, 4.0);
/// The plain iteration hands over to Newton's method at this step, or after so many rounds.
const HAND_OVER: (f64, i32) = (1e-2, 400);

/// Everything that fixes one solution, apart from the model.
#[derive(Debug, Clone, Copy)]
pub struct Setting {
    pub regime: Regime,
    pub alpha: f64,
    /// r = 1/C.
    pub ridge: f64,
    /// θ, which a cold start raises from 0 to the model's.
    pub l1: f64,
    /// E, which it raises likewise. `None` leaves out the fourth unknown.
    pub attack: Option<f64>,
    /// See [`Fields::blur`].
    pub blur: f64,
    /// The residual and the step at which a solve ends.
    pub tolerance: f64,
}

impl Setting {
    pub fn new(regime: Regime, alpha: f64, ridge: f64, input_side: &InputSide) -> Self {
        Self {
            regime,
            alpha,
            ridge,
            l1: input_side.elastic_net.ratio,
            attack: Some(input_side.attack).filter(|&attack| attack > 0.0),
            blur: 0.0,
            tolerance: newton::TOLERANCE,
        }
    }

    pub fn with_log_alpha(self, log_alpha: f64) -> Self {
        Self { alpha: log_alpha.exp(), ..self }
    }

    pub fn with_log_c(self, log_c: f64) -> Self {
        Self { ridge: (-log_c).exp(), ..self }
    }
}

pub struct Saddle<'a> {
    loss_side: &'a LossSide,
    input_side: &'a InputSide,
    pub unknowns: Unknowns,
    /// Whether the student is made of free blocks alone, which hold all of the teacher.
    is_aligned: bool,
    /// Where the next solve for the bias starts.
    last_majority_slack: Cell<f64>,
}

/// Both sides at one value of the unknowns.
pub struct Evaluation {
    /// The student that the unknowns stand for, and what any threshold leaves of it.
    pub whole: Fields,
    pub left: Thresholded,
    pub sums: Averages,
    /// The r of the input side, and its sums.
    pub ridge: f64,
    gains: Gains,
}

pub struct AtSetting<'a>(pub &'a Saddle<'a>, pub Setting);

impl Equations for AtSetting<'_> {
    fn count(&self) -> usize {
        3 + usize::from(self.1.attack.is_some())
    }

    fn residual(&self, x: &Vector) -> Option<Vector> {
        let Self(saddle, setting) = self;
        let Evaluation { whole: fields, left, sums, ridge, gains } = saddle.evaluate(*setting, x)?;
        let mut variance = setting.alpha * sums.square * gains.noise;
        let along_teacher = if gains.mean > 0.0 {
            variance += (fields.m / gains.mean).powi(2) * gains.variance;
            let restoring =
                fields.m * (gains.shortfall / (gains.mean * setting.alpha) + left.lost * sums.slope);
            // The floor is the size of the terms when they all but vanish, as at ⟨γ⟩ = 0.
            let floor = sums.magnitude
                * if saddle.loss_side.cancels_within_a_cell(fields.regime) {
                    1.0
                } else {
                    fields.sigma / fields.norm()
                };
            let toward = sums.toward_teacher + (-restoring).max(0.0) + floor;
            (toward / (sums.away_from_teacher + restoring.max(0.0) + floor)).ln()
        } else {
            (fields.m / fields.sigma).asinh()
        };
        let across_teacher = if saddle.is_aligned {
            ALIGNED - (fields.m / fields.sigma).asinh().abs()
        } else {
            0.5 * (variance / fields.sigma.powi(2)).ln()
        };
        let of_attack = match setting.attack {
            None => 0.0,
            Some(_) if saddle.input_side.attack_norm == AttackNorm::Two => {
                let m_hat = if gains.mean > 0.0 { fields.m / gains.mean } else { 0.0 };
                let square = saddle.input_side.weight_square(
                    ridge,
                    setting.alpha * sums.slope,
                    m_hat,
                    setting.alpha * sums.square,
                );
                (square.sqrt() / fields.norm()).ln() - x.w
            }
            Some(_) => (setting.alpha * sums.magnitude).ln() - x.w,
        };
        let residual = Vector::new(across_teacher, along_teacher, (gains.v / fields.v).ln(), of_attack);
        residual.sum().is_finite().then_some(residual)
    }

    fn tolerance(&self) -> f64 {
        self.1.tolerance
    }

    fn smooth_range(&self, x: &Vector) -> Vector {
        if self.0.is_aligned { Vector::repeat(1.0) } else { self.0.unknowns.smooth_range(x) }
    }
}

impl<'a> Saddle<'a> {
    pub fn new(loss_side: &'a LossSide, input_side: &'a InputSide) -> Self {
        let is_aligned = input_side.is_teacher_free() && !input_side.has_learning_block();
        let unknowns = match (loss_side.target, input_side.learnable_share()) {
            (_, share) if 0.0 < share && share < ALL_BUT_HIDDEN => Unknowns::Direction(share),
            (Some(target), _) if !is_aligned => Unknowns::Distance(target.moments().slope),
            _ => Unknowns::ANGLE,
        };
        let saddle =
            Self { loss_side, input_side, unknowns, is_aligned, last_majority_slack: Cell::default() };
        saddle.forget_bias();
        saddle
    }

    fn forget_bias(&self) {
        let side = self.loss_side;
        self.last_majority_slack
            .set(side.target.map_or(1.0, |target| -side.majority() * target.moments().mean));
    }

    /// The student before and after any threshold, with the last bias.
    fn unbalanced(&self, setting: Setting, x: &Vector) -> (Fields, Thresholded) {
        let mut student = self.unknowns.student(x, setting.regime);
        if matches!(self.unknowns, Unknowns::Direction(_)) {
            student = self.loss_side.fields(student.m, student.sigma, student.v, setting.regime);
        }
        let fields = Fields { majority_slack: self.last_majority_slack.get(), blur: setting.blur, ..student };
        let (net, attack) = (self.input_side.elastic_net, setting.attack.unwrap_or(0.0));
        let is_threshold = setting.attack.is_some() && self.input_side.attack_norm != AttackNorm::Two;
        if setting.l1 == 0.0 && !is_threshold {
            let attack = if attack > 0.0 { attack * fields.norm() * x.w.exp() } else { 0.0 };
            return (
                fields,
                Thresholded {
                    fields: Fields { attack, ..fields },
                    nonzero: 1.0,
                    lost: 0.0,
                    length: f64::NAN,
                },
            );
        }
        // With pure L1 and a piecewise linear loss nothing is curved, so that student grows as the threshold does.
        // Scaling m, σ and V alike keeps the threshold's place, and makes the first unknown the norm that is left.
        let left = net.apply(&fields, setting.l1 * setting.ridge + attack * x.w.exp());
        let is_linear_program = net.ratio == 1.0
            && self.loss_side.target.is_none()
            && setting.blur == 0.0
            && self.loss_side.response(fields.regime).is_piecewise_linear();
        let factor = if is_linear_program { fields.norm() / left.fields.norm() } else { 1.0 };
        let scaled = |fields: Fields| Fields {
            m: factor * fields.m,
            sigma: factor * fields.sigma,
            v: factor * fields.v,
            ..fields
        };
        let length = factor * left.length;
        (
            scaled(fields),
            Thresholded { fields: Fields { attack: attack * length, ..scaled(left.fields) }, length, ..left },
        )
    }

    pub fn evaluate(&self, setting: Setting, x: &Vector) -> Option<Evaluation> {
        let (whole, mut left) = self.unbalanced(setting, x);
        if !(x.iter().all(|coordinate| RANGE.contains(coordinate)) && left.fields.sigma > 0.0) {
            return None;
        }
        let sums =
            self.loss_side.balanced_to(1e-3 * setting.tolerance.max(newton::TOLERANCE), &mut left.fields)?;
        self.last_majority_slack.set(left.fields.majority_slack);
        let mut ridge = (1.0 - setting.l1) * setting.ridge;
        if let Some(attack) = setting.attack.filter(|_| self.input_side.attack_norm == AttackNorm::Two) {
            ridge += attack * setting.alpha * sums.magnitude / (whole.norm() * x.w.exp());
        }
        Some(Evaluation {
            whole,
            left,
            sums,
            ridge,
            gains: self.input_side.gains(ridge, setting.alpha * sums.slope),
        })
    }

    /// The student at `x`, with its bias.
    pub fn student(&self, setting: Setting, x: &Vector) -> Result<Thresholded> {
        if self.loss_side.solves_for_bias() {
            self.evaluate(setting, x).map(|found| found.left).ok_or_else(|| failure(setting))
        } else {
            Ok(self.unbalanced(setting, x).1)
        }
    }

    /// Solves at `setting_at(target)` by continuing `track`, or afresh if the track is empty or lost.
    pub fn follow(
        &self,
        track: &mut Track,
        setting_at: impl Fn(f64) -> Setting,
        target: f64,
    ) -> Result<Root> {
        if let Some(root) = track.advance(|parameter| AtSetting(self, setting_at(parameter)), target) {
            return Ok(root);
        }
        let equations = AtSetting(self, setting_at(target));
        let from_neighbour =
            |root: Root| newton::solve(&equations, root.polished, Some(root.inverse_jacobian));
        let root = std::mem::take(track).neighbour.and_then(from_neighbour);
        let root = root
            .or_else(|| self.cold_start(setting_at(target)))
            .ok_or_else(|| failure(setting_at(target)))?;
        *track = Track::starting_at(target, root);
        Ok(root)
    }

    /// Raises α at a moderate C, where no transition is sharp, and then moves C.
    pub fn cold_start(&self, setting: Setting) -> Option<Root> {
        if setting.l1 > 0.0 || setting.attack.is_some() {
            return self.by_raising_penalties(setting);
        }
        let is_soft = setting.regime == Regime::Soft;
        let moderate = Setting {
            ridge: if is_soft { self.input_side.trace() * self.loss_side.dual_unit() } else { 1.0 },
            ..setting
        };
        let small_alpha = self.input_side.small_alpha();
        let direct = Setting { ridge: moderate.ridge.max(setting.ridge), ..setting };
        // The later routes serve where a gap pins the margin so hard that a small σ makes the start stiff.
        [(direct, small_alpha.min(setting.alpha)), (moderate, small_alpha), (moderate, 100.0 * small_alpha)]
            .into_iter()
            .find_map(|(moderate, alpha)| self.route(Setting { alpha, ..moderate }, moderate, setting))
    }

    /// Raises θ and E from 0, at a C where many weights survive, and then moves C.
    fn by_raising_penalties(&self, setting: Setting) -> Option<Root> {
        let log_c = -setting.ridge.ln();
        let moderate = ((3.0 / setting.alpha.sqrt()).max(1.0) / self.loss_side.dual_unit()).ln();
        [log_c.clamp(moderate, moderate + 3.0), log_c].into_iter().find_map(|first| {
            let at = |part: f64| Setting {
                l1: part * setting.l1,
                attack: setting.attack.map(|attack| part * attack),
                ..setting.with_log_c(first)
            };
            let mut root = self.cold_start(Setting { attack: None, ..at(0.0) })?;
            if setting.attack.is_some() {
                // At E = 0 the fourth unknown has no effect on the others.
                root.x.w = AtSetting(self, at(0.0)).residual(&root.x)?.w;
                root = newton::solve(&AtSetting(self, at(0.0)), root.x, None)?;
            }
            let root = Track::starting_at(0.0, root).advance(|part| AtSetting(self, at(part)), 1.0)?;
            Track::starting_at(first, root).advance(|log_c| AtSetting(self, setting.with_log_c(log_c)), log_c)
        })
    }

    fn route(&self, first: Setting, moderate: Setting, setting: Setting) -> Option<Root> {
        let root = newton::solve(&AtSetting(self, first), self.iterate_at_small_alpha(first)?, None)?;
        let root = Track::starting_at(first.alpha.ln(), root)
            .advance(|log_alpha| AtSetting(self, moderate.with_log_alpha(log_alpha)), setting.alpha.ln())?;

        let log_c = -moderate.ridge.ln();
        let mut track = Track::starting_at(log_c, root);
        let mut raise_c =
            |log_c: f64| track.advance(|log_c| AtSetting(self, setting.with_log_c(log_c)), log_c);
        if setting.ridge > 0.0 {
            return raise_c(-setting.ridge.ln());
        }
        (1..=TRIES_AT_INFINITY.0).find_map(|tries| {
            let near = raise_c(log_c + TRIES_AT_INFINITY.1 * f64::from(tries))?;
            newton::solve(&AtSetting(self, setting), near.x, None)
        })
    }

    /// Plain damped iteration of the equations, which contracts while α is small.
    fn iterate_at_small_alpha(&self, setting: Setting) -> Option<Vector> {
        self.forget_bias();
        // A sharp kernel leaves next to nothing of its trace to the orders that can be learnt.
        let faint = 0.5 * (setting.alpha * self.input_side.gains(setting.ridge, 1e-30).noise).ln();
        let log_norm = if (RANGE.start..FAINT).contains(&faint) && !self.is_aligned { faint } else { 0.0 };
        let mut x = self.unknowns.of(0.0, f64::exp(log_norm), self.input_side.trace() / setting.ridge);
        for round in 0..HAND_OVER.1 {
            let Evaluation { whole: fields, sums, gains, .. } = self.evaluate(setting, &x)?;
            let m_hat = setting.alpha * (sums.along_teacher() + fields.m * sums.slope);
            let m = m_hat * gains.mean;
            let sigma = (setting.alpha * sums.square * gains.noise + m_hat * m_hat * gains.variance).sqrt();
            let sigma = if self.is_aligned { m.abs() / ALIGNED.sinh() } else { sigma };
            let step = self.unknowns.of(m, sigma, gains.v) - x;
            // An iteration that still swings after 60 rounds takes ever shorter steps.
            let damping = 0.5 * 0.98f64.powi((round - 60).max(0));
            x += step.map(|change| damping * change.clamp(-1.0, 1.0));
            if step.amax() < HAND_OVER.0 {
                break;
            }
        }
        Some(x)
    }
}

pub fn failure(setting: Setting) -> Error {
    Error::NotConverged(format!(
        "continuation lost the saddle point on the way to alpha = {}, C = {}; \
         the solver is tested for alpha from 1e-3 to 1e6 and C from 1e-6 to 1e8",
        compact(setting.alpha),
        compact(1.0 / setting.ridge)
    ))
}
