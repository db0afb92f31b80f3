//! What the files of earlier releases lack or say otherwise. Only the first release's differ so far.

use smc_core::{Loss, Observable};
use smc_sim::Outcome;

use crate::cell::Status;
use crate::table::{Row, Table};

/// Numbers the way in which `cv` and `loo` choose C. Trials without it had contiguous folds and a narrower grid.
pub const SELECTION: u64 = 2;

/// The hinge's constant classifier had the share of support vectors that the solver happened on. It has none.
pub fn support(outcome: &mut Outcome, loss: Loss) {
    if loss == Loss::HINGE && outcome.is_constant() {
        outcome.observables = outcome.observables.with(Observable::SvFraction, None);
    }
}

/// A failed trial said 0 for the gap that it had reached. NaN stands for a gap that is not known.
pub fn gap(outcome: &mut Outcome) {
    if outcome.failure.is_some() && outcome.gap == 0.0 {
        outcome.gap = f64::NAN;
    }
}

/// Whether a trial of a model lacks the observables that end a row.
pub fn lacks_trailing_observables(outcome: &Outcome) -> bool {
    let has = |observable| outcome.observables.get(observable).is_some();
    outcome.held_out.is_none() && has(Observable::EpsG) && !has(Observable::Cost)
}

/// Why a whole result without a checksum, which is of the first release, must be computed again.
pub fn why_outdated(table: &Table, chooses_c: bool) -> Option<&'static str> {
    let failed = table.has_failures().then_some("has trials on which an earlier release failed");
    chooses_c.then_some("chose C as an earlier release did").or(failed)
}

/// Whether a journal's trial must be run again. The solver that failed in the first release has been mended since.
pub fn is_outdated(outcomes: &[Outcome], has_checksum: bool, chose_c_otherwise: bool) -> bool {
    chose_c_otherwise || (!has_checksum && outcomes.iter().any(|outcome| outcome.failure.is_some()))
}

/// Whether a cell of a finished CSV may differ from today's although the parameters are the same.
pub fn may_differ(column: &str, old: Row, new: Row) -> bool {
    // The rounded format lacks `learner` as well.
    let is_earlier = old.table().column("learner").is_some() && old.table().column("constant").is_none();
    let chose_c = new.text("C_choice").is_some_and(|choice| !["given", "opt"].contains(&choice));
    let has_changed = is_earlier && (chose_c || old.status() == Some(Status::NotConverged));
    (has_changed && !["alpha", "N", "M", "trials", "C_choice"].contains(&column))
        || (column.starts_with("sv_fraction") && new.number("constant") > Some(0.0))
}
