//! The tuning of the implicit solver. It decides the speed, and never what counts as solved.
//!
//! A proximal step of size σ takes the dual variables from a to b, by Newton's method on a matrix I + κ·Σ ω·z·zᵀ.

use std::ops::{Range, RangeInclusive};

use super::certificate::Problem;
use smc_core::linalg::dot;

/// Single precision has digits to spare while κ·|x|², which bounds the condition of Newton's matrix, is below this.
const MAX_SINGLE_CONDITION: f64 = 2.5e5;
/// The gap from which a kinked loss has its steps solved finely.
const FINE_GAP: f64 = 1e-5;
/// Up to this many entries, a copy of the rows costs more than it saves.
const FEW_ENTRIES: usize = 4_000;
/// The C·|x|² at which the fast strategy usually succeeds.
const MODERATE_C: RangeInclusive<f64> = 1e-4..=1e6;
/// Products of a few numbers of these sizes stay within the range of single precision.
const SINGLE_RANGE: Range<f64> = 1e-8..1e8;
/// Below this C·|x|²·M/N, Newton's matrix is so near to I that a few passes solve the problem.
const NEAR_IDENTITY: f64 = 0.05;
/// With |x|² this far above its variance, a shared offset takes the digits of what tells the patterns apart.
const MAX_OFFSET: f64 = 1e3;
/// The `step_goal` of a step that is solved finely.
const FINE_GOAL: f64 = 1e-3;

#[derive(Clone, Copy)]
pub struct Strategy {
    pub max_steps: usize,
    /// How σ grows after a step that took one Newton step, two, three, or more.
    growth: [f64; 4],
    /// Rows are left out of a step if they are farther from the margin than this many times the last step's typical move.
    pub shrinking_radius: f64,
    /// A step is solved until |w − Zᵀb|² is this part of |b − a|²/σ.
    pub step_goal: f64,
    /// The most that a Newton direction may leave of the gradient.
    pub direction_accuracy: f64,
    /// Whether a step starts from the guess that the active set stays.
    pub predicts: bool,
    /// The largest κ of a step in single precision; 0 for none.
    pub single_up_to: f64,
    /// The gap below which the steps are solved finely; 0 if they already are, or need not be.
    fine_below: f64,
}

impl Strategy {
    /// For any problem that doubles can hold.
    pub const SAFE: Self = Self {
        max_steps: 300,
        growth: [5.0, 5.0, 2.0, 2.0],
        shrinking_radius: 1.5,
        step_goal: 0.5,
        direction_accuracy: 0.1,
        predicts: false,
        single_up_to: 0.0,
        fine_below: 0.0,
    };

    /// About twice as fast. `None` if C or the features are so large or small that it is not worth a try.
    pub fn fast(problem: &Problem) -> Option<Self> {
        let (Problem { design, settings, cost, units, is_singular, .. }, c) =
            (*problem, problem.effective_c());
        let (scales, heaviest) = (&design.scales, design.heaviest());
        let unit = heaviest * scales.row_square;
        let is_moderate = cost.is_hard() || MODERATE_C.contains(&(c * unit));
        let is_easy = c * unit * (design.count() as f64) < NEAR_IDENTITY * design.features() as f64;
        let fits_single = settings.has_room_for_copy
            && !is_easy
            && scales.row_square < MAX_OFFSET * dot(&scales.columns, &scales.columns)
            && design.count() * design.features() > FEW_ENTRIES
            && [scales.least, scales.row_square, heaviest, units.slack]
                .iter()
                .all(|size| SINGLE_RANGE.contains(size));
        is_moderate.then_some(Self {
            max_steps: 40,
            growth: [15.0, 5.0, 5.0, 2.0],
            shrinking_radius: 0.5,
            step_goal: 2.0,
            direction_accuracy: 0.2,
            predicts: true,
            single_up_to: if fits_single { MAX_SINGLE_CONDITION / unit } else { 0.0 },
            fine_below: if is_singular && settings.precision.tolerance < FINE_GAP { FINE_GAP } else { 0.0 },
        })
    }

    /// Whether this gap ends the rough steps. At a kink, what they leave undone would stay in the weights.
    pub fn slows_down_at(&mut self, gap: f64) -> bool {
        let is_near = gap < self.fine_below;
        if is_near {
            (self.step_goal, self.fine_below) = (FINE_GOAL, 0.0);
        }
        is_near
    }

    pub fn growth_after(&self, newton_steps: usize) -> f64 {
        self.growth[newton_steps.clamp(1, self.growth.len()) - 1]
    }
}
