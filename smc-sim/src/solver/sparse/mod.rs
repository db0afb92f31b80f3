//! Trains on sparse rows, in time and memory that go as their nonzeros.
//!
//! Coordinate ascent comes first, and mostly suffices. Where it grows slow, Newton's method takes over with conjugate gradients.
//! Both end at the certificate of the dense solvers.

mod coordinates;
mod newton;
mod rows;
mod working_set;

use smc_core::Objective;

pub use self::rows::SignedRows;
use super::certificate::{Iterate, Problem};
use super::cost::Cost;
use super::{Failure, Solved, Solver};
use crate::memory::Workload;

/// Up to so many, factoring Newton's matrix is quicker than the conjugate gradients that a kink takes.
const FEW_FEATURES: usize = 500;

/// Whether [`solve`] takes this C. The limits of C, and the other solvers, have the rows written out.
pub fn applies(c: Option<f64>, solver: Solver) -> bool {
    c.is_some_and(f64::is_normal) && solver == Solver::Auto
}

/// `previous` is a solution at a smaller C, if there is one. `None` leaves the problem to the dense solvers, which have room for it.
pub fn solve(
    problem: &Problem,
    rows: &SignedRows,
    previous: Option<&(Cost, Iterate)>,
) -> Solved<Option<Iterate>> {
    let Problem { design, settings, cost, .. } = *problem;
    let objective = Objective { l1: design.l1, ..Objective::of(cost.loss) };
    let has_room = Workload::new(design.count(), &[]).with_penalty(design.features() as f64, objective)
        <= settings.spare_memory;
    let solved = if design.l1 > 0.0 {
        working_set::solve(problem, rows, previous)
    } else {
        match coordinates::ascend(problem, rows, previous.map(|previous| &previous.1))? {
            Ok(solution) => Ok(solution),
            Err(_) if has_room && problem.is_singular && design.features() <= FEW_FEATURES => {
                return Ok(None);
            }
            Err(point) => newton::finish(problem, rows, point),
        }
    };
    match solved {
        Err(Failure::NotConverged { .. }) if has_room => Ok(None),
        other => other.map(Some),
    }
}
