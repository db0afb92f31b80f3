//! Trains on sparse rows, in time and memory that go as their nonzeros.
//!
//! Coordinate ascent comes first, and mostly suffices. Where it grows slow, Newton's method takes over with conjugate gradients.
//! Both end at the certificate of the dense solvers.

mod coordinates;
mod newton;
mod rows;
mod working_set;

pub use self::rows::SignedRows;
use super::certificate::{Iterate, Problem};
use super::cost::Cost;
use super::{Solved, Solver};

/// Whether [`solve`] takes this C. The limits of C, and the other solvers, have the rows written out.
pub fn applies(c: Option<f64>, solver: Solver) -> bool {
    c.is_some_and(f64::is_normal) && solver == Solver::Auto
}

/// `previous` is a solution at a smaller C, if there is one.
pub fn solve(problem: &Problem, rows: &SignedRows, previous: Option<&(Cost, Iterate)>) -> Solved<Iterate> {
    if problem.design.l1 > 0.0 {
        return working_set::solve(problem, rows, previous);
    }
    coordinates::ascend(problem, rows, previous.map(|previous| &previous.1))?
        .or_else(|point| newton::finish(problem, rows, point))
}
