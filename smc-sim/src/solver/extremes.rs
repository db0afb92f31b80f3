//! The two ends of C, where doubles cannot hold the duality gap, and the problem's structure stands in.

use smc_core::Loss;

use super::certificate::{Iterate, Problem};
use super::descent::Descent;
use super::hessian::{Curvature, Hessian};
use super::pace::Pace;
use super::{Failure, Solved};
use smc_core::linalg::{add_scaled, nonzero, sum_over};

/// At a minimum of the loss, its gradient cancels to this.
const CANCELLED: f64 = 1e-14;
/// Slacks up to this are on the margin.
const ON_MARGIN: f64 = 1e-12;
/// The loss fixes w if rounding can move its minimum by this part of |w|, which is less than the gap may leave open.
const FIXED: f64 = 1e-3;
const MAX_STEPS: usize = 12;
/// The C·|x|² from which the penalty is so weak that the solution may have settled.
const FIRST_RUNG: f64 = 1e4;
/// Each solve is still a good start for one at this many times its C.
const RUNG_FACTOR: f64 = 100.0;
/// Past so many rungs, the gap that a large feature's weight needs is lost in rounding.
const LOWER_RUNGS: usize = 5;

/// The C below which w/C no longer changes: no field then moves a pull by more than 1e-9 of itself.
pub fn linear_below(problem: &Problem) -> f64 {
    let Problem { design, cost, constant, .. } = problem;
    let (k, slack) = cost.loss.exponent().map_or((2.0, 1.0), |k| (k, constant.slack));
    1e-9 * slack / (k * k * design.scales.row_square * design.weights.iter().sum::<f64>())
}

/// The solution at `ratio` times the C of `point`, below [`linear_below`].
pub fn scaled_down(problem: &Problem, mut point: Iterate, ratio: f64) -> Solved<Iterate> {
    let (w, fields) =
        if point.w.is_empty() { (Vec::new(), vec![0.0; point.a.len()]) } else { problem.constant_primal() };
    for (values, at_zero) in [(&mut point.w, w), (&mut point.fields, fields)] {
        values
            .iter_mut()
            .zip(at_zero)
            .for_each(|(value, at_zero)| *value = at_zero + ratio * (*value - at_zero));
    }
    point.a.iter_mut().for_each(|a| *a *= ratio);
    let design = problem.design;
    let [loss, mut gap] = problem.cost.sums(&design.weights, &point.a, &problem.slacks(&point.fields), 0.0);
    if !point.w.is_empty() {
        let mut residual = design.combination(&point.a);
        add_scaled(&mut residual, -1.0, &point.w);
        gap += 0.5 * design.weight_square(&residual);
    }
    // The penalty is below 1e-9 of the loss here, and leaving it out can only overstate the relative gap.
    point.gap = (gap / loss).abs();
    if point.gap <= problem.settings.precision.tolerance {
        return Ok(point);
    }
    Err(Failure::not_converged(point.gap, "C is too small for a duality gap in double precision".into()))
}

/// The values of C at which to ask whether the solution has [`settled`], on the way up to `c`.
pub fn rungs(problem: &Problem, c: f64) -> Vec<f64> {
    let scales = &problem.design.scales;
    let first = FIRST_RUNG / (problem.design.heaviest() * scales.typical);
    if c <= 1e3 * first {
        return Vec::new();
    }
    let last = if c.is_finite() { 0.5 * c } else { 1.1e10 * first * scales.typical / scales.least };
    ladder(first, last).collect()
}

/// Those below the [`rungs`]. Where a large feature or an offset carries the classifier, it settles that much sooner.
pub fn lower_rungs(problem: &Problem, c: f64) -> Vec<f64> {
    let (scales, heaviest) = (&problem.design.scales, problem.design.heaviest());
    let last = (FIRST_RUNG / (RUNG_FACTOR * heaviest * scales.typical)).min(0.5 * c);
    ladder(FIRST_RUNG / (heaviest * scales.row_square), last).take(LOWER_RUNGS).collect()
}

fn ladder(first: f64, last: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(first), |rung| Some(RUNG_FACTOR * rung)).take_while(move |&rung| rung <= last)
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
    let [total] = sum_over([pulls, &design.weights], |[a, weight]| [a.abs() * weight]);
    if cost.sums(&design.weights, pulls, &slacks, 0.0)[1] > ON_MARGIN * size * total
        || !design.cancels(pulls, CANCELLED)
    {
        return false;
    }
    // The test must be sharp enough to have noticed the penalty's own gradient, which is w, or else to fix w without it.
    let (sizes, square) = (design.uncancelled(pulls), design.weight_square(w));
    let noticed =
        w[..design.features()].iter().zip(&sizes).filter(|(w, size)| w.abs() > 30.0 * CANCELLED * **size);
    noticed.map(|(w, _)| w * w).sum::<f64>() >= 0.9 * square
        || (!design.is_wide()
            && CANCELLED * displacement(problem, pulls, &slacks, &sizes) <= FIXED * square.sqrt())
}

/// How far a gradient with entries up to `sizes` can move the minimum of the loss alone: Σ size·|H⁻¹e|.
fn displacement(problem: &Problem, pulls: &[f64], slacks: &[f64], sizes: &[f64]) -> f64 {
    let (design, mut hessian) = (problem.design, Hessian::default());
    let (which, weights) = nonzero(&design.weighted(&problem.curvatures(pulls, slacks)));
    let factor = hessian.factor(design, &Curvature { which: &which, weights: &weights, scale: f64::MAX });
    let of_column = |(j, &size): (usize, &f64)| {
        let mut moved = vec![0.0; design.rows().stride()];
        moved[j] = size;
        factor.solve(&mut moved);
        design.weight_square(&moved).sqrt()
    };
    // A vanished pivot is a direction in which the loss is flat.
    let is_curved = factor.diagonal().zip(sizes).all(|(root, &size)| root > 0.0 || size == 0.0);
    if is_curved { sizes.iter().enumerate().map(of_column).sum() } else { f64::INFINITY }
}
