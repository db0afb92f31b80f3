//! Upper estimates of the memory that training takes, known before anything is allocated.

use smc_core::{Dataset, Learner, Objective};

use crate::data::Centring;
use crate::runner::Runner;
use crate::solver::{Design, Rotation, sparse};

/// The bytes that work may use where nothing else is known: 8 GiB.
pub const DEFAULT_MEMORY_LIMIT: u64 = smc_core::memory::DEFAULT_LIMIT;

/// The solvers of sparse rows keep this part of the dense ones' vectors of weights.
const SPARSE_VECTORS: f64 = 0.4;

/// The learners of one training set.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    pub patterns: f64,
    pub learners: f64,
    pub chooses_c: bool,
}

impl Workload {
    pub fn new(patterns: usize, learners: &[Learner]) -> Self {
        let chooses_c = learners.iter().any(|learner| learner.chooses_c());
        Self { patterns: patterns as f64, learners: learners.len() as f64, chooses_c }
    }

    /// The solvers' vectors, for patterns and for features.
    pub fn vectors(self, features: f64) -> f64 {
        8.0 * (40.0 + 4.0 * self.learners) * (self.patterns + features)
    }

    /// On the rows of a data set. Sparse ones are written out only for a learner or a solver that needs all entries.
    pub fn of_data(data: &Dataset, patterns: usize, learners: &[Learner], runner: &Runner) -> f64 {
        let (workload, features) = (Self::new(patterns, learners), data.shape().1 as f64);
        let stays_sparse = |learner: &Learner| {
            sparse::applies(
                if matches!(learner, Learner::CrossValidated(_)) { Some(1.0) } else { learner.given_c() },
                runner.solver,
            )
        };
        match Centring::sparse_inputs(data, runner.objective) {
            Some(_) if learners.iter().all(stays_sparse) => workload.vectors(SPARSE_VECTORS * features),
            Some(_) => workload.with_penalty(features, runner.objective),
            None => workload.with_penalty(features, runner.objective) + data.memory_if_dense(),
        }
    }

    /// An L1 penalty or an attack cannot rotate its rows. It copies the active columns, and keeps three or four matrices of them.
    pub fn with_penalty(self, features: f64, Objective { l1, attack, .. }: Objective) -> f64 {
        if l1 == 0.0 && attack == 0.0 {
            return self.with_rows(features);
        }
        let active =
            if l1 == 1.0 && attack == 0.0 { features.min(3.0 * self.patterns) } else { features } + 72.0;
        let rows = 8.0 * self.patterns * (features + 8.0) * (1.0 + f64::from(self.chooses_c));
        rows + 8.0 * active * (2.0 * self.patterns + (3.0 + f64::from(attack > 0.0)) * active)
            + self.vectors(features)
    }

    /// The rows, Newton's matrices and the vectors. Choosing C takes a fold, or a rotation, besides.
    pub fn with_rows(self, features: f64) -> f64 {
        let (rows, copies) = (8.0 * (features + 8.0) * self.patterns, 1.0 + f64::from(self.chooses_c));
        let matrices = if Design::is_too_wide(self.patterns, features) {
            rows + copies * Rotation::memory(self.patterns, features)
        } else {
            copies * rows + (2.0 * copies - 1.0) * 16.0 * (features + 8.0) * (features + 72.0)
        };
        matrices + self.vectors(features)
    }
}
