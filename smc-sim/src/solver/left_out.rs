//! Approximate leave-one-out: each pattern's field without that pattern, by one Newton step from the solution.
//!
//! It is h − a·q/(1 − ω·q), for the row z with the field h, the dual variable a and the curvature ω. Its leverage is
//! q = zᵀH⁻¹z, where H is the objective's Hessian.

use super::certificate::{Iterate, Problem};
use super::hessian::{Curvature, Hessian};
use smc_core::linalg::{Rows, Symmetric, dot, nonzero};

pub fn fields_left_out(problem: &Problem, point: &Iterate) -> Vec<f64> {
    let design = problem.design;
    let curvatures = design.weighted(&problem.curvatures(&point.a, &problem.slacks(&point.fields)));
    let (which, weights) = nonzero(&curvatures);
    let mut hessian = Hessian::default();
    let factor = hessian.factor(design, &Curvature { which: &which, weights: &weights, scale: 1.0 });
    by_leverage(problem, point, &curvatures, design.rows(), factor)
}

/// `factor` is that of H, on the columns of `rows`.
pub fn by_leverage(
    problem: &Problem,
    point: &Iterate,
    curvatures: &[f64],
    rows: &Rows,
    factor: &Symmetric,
) -> Vec<f64> {
    let design = problem.design;
    let left_out = |(i, a): (usize, f64)| {
        let h = point.fields[i] + design.labels[i] * problem.base;
        if a == 0.0 {
            return h;
        }
        let mut whitened = rows.row(i).to_vec();
        factor.solve_lower(&mut whitened);
        let leverage = dot(&whitened, &whitened);
        h - a * leverage / (1.0 - curvatures[i] * leverage).max(1e-300)
    };
    design.weighted(&point.a).into_iter().enumerate().map(left_out).collect()
}
