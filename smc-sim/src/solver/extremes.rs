//! The two ends of C, where doubles cannot hold the duality gap, and the problem's structure stands in.

use smc_core::Loss;

use super::Solved;
use super::certificate::{Iterate, Problem};
use super::descent::Descent;
use super::hessian::Hessian;
use super::pace::Pace;
use smc_core::linalg::sum_over;

/// At a minimum of the loss, its gradient cancels to this.
const CANCELLED: f64 = 1e-14;
/// Slacks up to this are on the margin.
const ON_MARGIN: f64 = 1e-12;
const MAX_STEPS: usize = 12;

/// The C below which w/C no longer changes: no field then moves a pull by more than 1e-9 of itself.
pub fn linear_below(problem: &Problem) -> f64 {
    let Problem { design, cost, constant, .. } = problem;
    let (k, slack) = cost.loss.exponent().map_or((2.0, 1.0), |k| (k, constant.slack));
    1e-9 * slack / (k * k * design.scales.row_square * design.weights.iter().sum::<f64>())
}

/// The solution at `ratio` times the C of `point`, below [`linear_below`].
pub fn scaled_down(problem: &Problem, mut point: Iterate, ratio: f64) -> Iterate {
    let (w, fields) =
        if point.w.is_empty() { (Vec::new(), vec![0.0; point.a.len()]) } else { problem.constant_primal() };
    for (values, at_zero) in [(&mut point.w, w), (&mut point.fields, fields)] {
        values
            .iter_mut()
            .zip(at_zero)
            .for_each(|(value, at_zero)| *value = at_zero + ratio * (*value - at_zero));
    }
    point.a.iter_mut().for_each(|a| *a *= ratio);
    point
}

/// The values of C at which to ask whether the solution has [`settled`], on the way up to `c`.
pub fn rungs(problem: &Problem, c: f64) -> Vec<f64> {
    let scales = &problem.design.scales;
    let first = 1e4 / (problem.design.heaviest() * scales.typical);
    if c <= 1e3 * first {
        return Vec::new();
    }
    let last = if c.is_finite() { 0.5 * c } else { 1.1e10 * first * scales.typical / scales.least };
    std::iter::successors(Some(first), |rung| Some(100.0 * rung)).take_while(|&rung| rung <= last).collect()
}

/// The solution at the larger `c`, if the one at `rung` has all but stopped changing.
///
/// If ŵ minimises the loss alone, then its gap at every larger C is at most its gap at the rung, since
/// P_c = P_rung + (c − rung)·loss.
pub fn settled(rung: Problem, point: &Iterate, c: f64, hessian: &mut Hessian) -> Solved<Option<Iterate>> {
    let design = rung.design;
    let mut descent = Descent::new(rung, Some(point), hessian, Pace::CAREFUL);
    let is_kinked = rung.cost.loss.exponent().is_some_and(|k| k < 2.0);
    descent.sigma = if is_kinked { 10.0 * rung.cost.c } else { descent.largest_sigma() };
    let start = descent.w.clone();
    for _ in 0..MAX_STEPS {
        descent.step_without_penalty()?;
        let moved: Vec<f64> = descent.w.iter().zip(&start).map(|(new, old)| new - old).collect();
        if design.weight_square(&moved) > 1e-4 * design.weight_square(&start) {
            break;
        }
        if minimises_the_loss(&rung, &descent.w, &descent.a) {
            let Descent { w, a: of_loss, .. } = descent;
            let Ok(mut limit) = rung.certify(w, point.a.clone(), hessian) else { break };
            if c.is_finite() {
                let further = c / rung.cost.c - 1.0;
                let upper = rung.at(c).cost.bounds().1;
                limit.a.iter_mut().zip(of_loss).for_each(|(a, more)| *a = (*a + further * more).min(upper));
            }
            return Ok(Some(limit));
        }
        descent.sigma = descent.largest_sigma().min(10.0 * descent.sigma);
    }
    Ok(None)
}

/// Whether the loss is 0, or `pulls` are its derivatives at `w` and cancel.
fn minimises_the_loss(problem: &Problem, w: &[f64], pulls: &[f64]) -> bool {
    let Problem { design, cost, .. } = *problem;
    let slacks = problem.slacks(&design.fields(w));
    let size = slacks.iter().fold(1.0, |most: f64, u| most.max(u.abs()));
    let is_met = |u: &f64| if cost.loss == Loss::Square { u.abs() } else { *u } <= ON_MARGIN * size;
    if cost.loss != Loss::Logistic && slacks.iter().all(is_met) {
        return true;
    }
    // The test must be sharp enough to have noticed the penalty's own gradient, which is w.
    let sizes = design.uncancelled(pulls);
    let noticed =
        w[..design.features()].iter().zip(&sizes).filter(|(w, size)| w.abs() > 30.0 * CANCELLED * **size);
    let [total] = sum_over([pulls, &design.weights], |[a, weight]| [a.abs() * weight]);
    noticed.map(|(w, _)| w * w).sum::<f64>() >= 0.9 * design.weight_square(w)
        && cost.sums(&design.weights, pulls, &slacks, 0.0)[1] <= ON_MARGIN * size * total
        && design.cancels(pulls, CANCELLED)
}
