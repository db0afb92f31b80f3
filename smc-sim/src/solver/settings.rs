//! The choice of solver, its tolerance, and its limits.

use std::{fmt, str::FromStr};

use smc_core::{Cancellation, Error, Loss, Objective, Result};

use super::cost::Cost;
use super::{Failure, Solved};

/// Every solution's relative duality gap is at most this, unless another tolerance is set.
pub const GAP_TOLERANCE: f64 = 1e-8;

/// Which projected-gradient method solves the dual.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Solver {
    /// The one that suits the problem.
    #[default]
    Auto,
    /// Accelerated explicit steps. For k = 1, k = 2 and the hard margin only.
    Explicit,
    /// Implicit steps, each solved by Newton's method.
    Implicit,
}

impl Solver {
    pub(crate) fn check_loss(self, loss: Loss) -> Result<()> {
        if self == Self::Explicit && (Cost { loss, c: 1.0 }).as_box().is_none() {
            let allowed =
                format!("auto or implicit, since the dual of the {loss} loss is not a quadratic on a box");
            return Err(Error::invalid("solver", self, allowed));
        }
        Ok(())
    }

    /// The explicit method knows no weights on the patterns, no L1 penalty and no attack.
    pub(crate) fn check_problem(self, has_weights: bool, objective: Objective) -> Result<()> {
        let obstacles = [
            (has_weights || objective.weight != 1.0, "the patterns have weights"),
            (objective.l1 > 0.0, "there is an L1 penalty"),
            (objective.attack > 0.0, "the training is under attack"),
        ];
        if let Some((_, why)) = obstacles.iter().find(|obstacle| obstacle.0 && self == Self::Explicit) {
            return Err(Error::invalid("solver", self, format!("auto or implicit, since {why}")));
        }
        Ok(())
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [Self::Auto, Self::Explicit, Self::Implicit]
            .into_iter()
            .find(|s| s.to_string().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| Error::invalid("solver", format!("'{text}'"), "auto, explicit or implicit"))
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Auto => "auto",
            Self::Explicit => "explicit",
            Self::Implicit => "implicit",
        })
    }
}

/// How closely a solve must prove its answer, and how long it may try.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Precision {
    pub(crate) tolerance: f64,
    effort: f64,
}

impl Default for Precision {
    fn default() -> Self {
        Self { tolerance: GAP_TOLERANCE, effort: 1.0 }
    }
}

impl Precision {
    /// The relative duality gap to reach, from 1e-13 to 0.1. The default is [`GAP_TOLERANCE`].
    ///
    /// The gap must also fall below a thousand times this part of |w|².
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        Error::require(
            "tolerance",
            tolerance,
            (1e-13..=0.1).contains(&tolerance),
            "a number from 1e-13 to 0.1",
        )?;
        Ok(Self { tolerance, ..self })
    }

    /// Multiplies the solvers' limits on their steps, by 0.001 to 1000. The default is 1.
    pub fn effort(self, effort: f64) -> Result<Self> {
        Error::require("effort", effort, (1e-3..=1e3).contains(&effort), "a factor from 0.001 to 1000")?;
        Ok(Self { effort, ..self })
    }
}

/// How a solve runs, and when it ends.
#[derive(Debug, Clone)]
pub struct Settings {
    pub solver: Solver,
    pub precision: Precision,
    /// The bytes that a rescue, such as rotating the rows, may take beyond what was budgeted.
    pub spare_memory: f64,
    /// Whether the rows and Newton's matrix may be kept in single precision too.
    pub has_room_for_copy: bool,
    pub cancellation: Cancellation,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            solver: Solver::Auto,
            precision: Precision::default(),
            spare_memory: f64::INFINITY,
            has_room_for_copy: true,
            cancellation: Cancellation::default(),
        }
    }
}

impl Settings {
    pub(super) fn steps(&self, usual: usize) -> usize {
        (usual as f64 * self.precision.effort).ceil() as usize
    }

    pub fn check_cancellation(&self) -> Solved<()> {
        self.cancellation.check().map_err(|_| Failure::Cancelled)
    }
}
