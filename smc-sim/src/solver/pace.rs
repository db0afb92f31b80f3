//! How boldly the implicit solver goes about its steps. This decides its speed, and never what counts as solved.

use super::certificate::Problem;
use smc_core::linalg::dot;

/// Single precision has digits to spare while κ·|x|², which bounds the condition of Newton's matrix, is below this.
const STIFFEST_SINGLE: f64 = 2.5e5;
/// The gap from which a kinked loss has its steps solved finely.
const FINE_GAP: f64 = 1e-5;
/// Up to this many entries, a copy of the rows costs more than it saves.
const FEW_ENTRIES: usize = 4_000;

#[derive(Clone, Copy)]
pub struct Pace {
    pub max_steps: usize,
    /// How σ grows after a step that took one Newton step, two, three, or more.
    growth: [f64; 4],
    /// Rows sit a step out if they are farther from the margin than this many times the last step's typical move.
    pub shrinking_radius: f64,
    /// A step is solved until |w − Zᵀb|² is this part of |b − a|²/σ.
    pub step_goal: f64,
    /// The most that a Newton direction may leave of the gradient.
    pub direction_accuracy: f64,
    /// Whether a step starts from the guess that no row changes sides.
    pub predicts: bool,
    /// The largest κ of a step in single precision; 0 for none.
    pub single_up_to: f64,
    /// The gap below which the steps are solved finely; 0 if they already are, or need not be.
    fine_below: f64,
}

impl Pace {
    /// For any problem that doubles can hold.
    pub const CAREFUL: Self = Self {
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
    pub fn brisk(problem: &Problem) -> Option<Self> {
        let Problem { design, settings, cost, .. } = problem;
        let (scales, heaviest) = (&design.scales, design.heaviest());
        let unit = heaviest * scales.row_square;
        let is_moderate = cost.is_hard() || (1e-4..=1e6).contains(&(cost.c * unit));
        // Newton's matrix is then so near to I that a few passes solve the problem.
        let is_easy = cost.c * unit * (design.count() as f64) < 0.05 * design.features() as f64;
        let fits_single = settings.has_room_for_copy
            && !is_easy
            // An offset that all patterns share would take up the digits of what tells them apart.
            && scales.row_square < 1e3 * dot(&scales.columns, &scales.columns)
            && design.count() * design.features() > FEW_ENTRIES
            && [scales.least, scales.row_square, heaviest].iter().all(|size| (1e-8..1e8).contains(size));
        let is_kinked = cost.loss.exponent().is_some_and(|k| k < 2.0);
        is_moderate.then_some(Self {
            max_steps: 40,
            growth: [15.0, 5.0, 5.0, 2.0],
            shrinking_radius: 0.5,
            step_goal: 2.0,
            direction_accuracy: 0.2,
            predicts: true,
            single_up_to: if fits_single { STIFFEST_SINGLE / unit } else { 0.0 },
            fine_below: if is_kinked && settings.precision.tolerance < FINE_GAP { FINE_GAP } else { 0.0 },
        })
    }

    /// Whether this gap ends the rough steps. At a kink, what they leave undone would stay in the weights.
    pub fn slows_down_at(&mut self, gap: f64) -> bool {
        let is_near = gap < self.fine_below;
        if is_near {
            (self.step_goal, self.fine_below) = (1e-3, 0.0);
        }
        is_near
    }

    pub fn growth_after(&self, newton_steps: usize) -> f64 {
        self.growth[newton_steps.clamp(1, self.growth.len()) - 1]
    }
}
