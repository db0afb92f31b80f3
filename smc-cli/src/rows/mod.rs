//! From a request to rows: one module for each kind of result.

mod check;
mod rule;
mod simulate;
mod stabilities;
mod theory;

pub use check::check;
pub use rule::{errors_by_overlap, rule};
pub use simulate::{Experiment, Trials};
use smc_core::{Error as ModelError, Learner};
use smc_replica::{Prediction, Status};
pub use stabilities::stabilities;
pub use theory::theory;

use crate::agreement::given_c;
use crate::table::{Row, Table};

pub const NOT_CONVERGED: &str = "not-converged";

/// What long work may use, and whom it tells of its progress.
pub trait Host: Sync {
    fn memory_limit(&self) -> u64 {
        8 << 30
    }

    /// This many more trials or curves are to come.
    fn expect(&self, _steps: u64) {}

    fn advance(&self) {}
}

/// A host that shows nothing.
pub struct Quiet;

impl Host for Quiet {}

/// The value of `--learner`.
pub fn learner_name(learner: Learner) -> &'static str {
    match learner {
        Learner::Msp => "msp",
        Learner::Bayes => "bayes",
        _ => "smc",
    }
}

/// How C came about, in the words of `-C`.
pub fn c_choice(learner: Learner) -> Option<String> {
    match learner {
        Learner::Soft(_) => Some("given".into()),
        Learner::Optimal => Some("opt".into()),
        Learner::CrossValidated(folds) => Some(format!("cv:{folds}")),
        Learner::LeaveOneOut => Some("loo".into()),
        _ => None,
    }
}

pub fn with_learner(row: Row, learner: Learner) -> Row {
    row.with("learner", learner_name(learner)).with("C_choice", c_choice(learner))
}

/// The `status` of a theory row. Warns of those that call for care.
fn status(solved: &Result<Prediction, ModelError>, table: &mut Table) -> &'static str {
    match solved {
        Ok(prediction) => {
            match prediction.status {
                Status::RsUnstable => table.warn("past alpha_MSP replica symmetry is probably broken, so rs-unstable rows are approximations"),
                Status::BiasUndetermined => table.warn("in bias-undetermined rows a sample's chance imbalance decides b, so finite N can be far off"),
                Status::Approximate => table.warn("in approximate rows the kernel learns into order 3, where the theory's Gaussian features can be far off"),
                _ => {}
            }
            prediction.status.name()
        }
        Err(ModelError::NotSeparable) => "not-separable",
        Err(error) => {
            table.warn(error.to_string());
            NOT_CONVERGED
        }
    }
}
