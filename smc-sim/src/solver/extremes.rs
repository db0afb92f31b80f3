//! Very small and very large C in ½|w|² + C·Σℓ, where doubles cannot hold the duality gap.
//!
//! At a small C the solution is linear in C, and is scaled down. A large C is reached by continuation: solves at rising
//! values of C (*stages*), until w minimises the loss alone, and so has stopped changing.

use smc_core::loss::Tail;

use super::certificate::{Iterate, Problem};
use super::descent::Descent;
use super::hessian::{Curvature, Hessian};
use super::strategy::Strategy;
use super::{Failure, Solved};
use smc_core::linalg::{add_scaled, nonzero, sum_over};

/// At a minimum of the loss, its gradient cancels to this.
const CANCELLED: f64 = 1e-14;
/// Slacks up to this are on the margin.
const ON_MARGIN: f64 = 1e-12;
/// The loss fixes w if rounding can move its minimum by this part of |w|, which is less than the gap may leave open.
const FIXED: f64 = 1e-3;
/// Proximal steps on the loss alone, each longer than the last. A few reach the largest σ.
const MAX_STEPS: usize = 12;
/// The C·|x|² from which the penalty is so weak that the solution may have stopped changing.
const FIRST_STAGE: f64 = 1e4;
/// Each solve is still a good start for one at this many times its C.
const STAGE_FACTOR: f64 = 100.0;
/// Past so many stages, the gap that a large feature's weight needs is lost in rounding.
const LOWER_STAGES: usize = 5;
/// Within this relative error, which is below the tolerance, w is proportional to C.
const LINEAR: f64 = 1e-9;
/// Up to this many times the first stage, C is solved for directly.
const DIRECT_RANGE: f64 = 1e3;
/// On the way to C = ∞ the stages span this factor, beyond which the penalty is lost in rounding.
const STAGE_RANGE: f64 = 1.1e10;
/// If minimising the loss alone moves w by this part of |w|², the limit is still far.
const MAX_MOVE: f64 = 1e-4;
/// The factor on σ from one of those steps to the next; at a kink, also the first σ over C.
const STEP_GROWTH: f64 = 10.0;
/// A weight shows in the gradient if it is this many times what may be left uncancelled.
const NOTICED: f64 = 30.0;
/// The weights that show must make up this part of |w|².
const MOST: f64 = 0.9;

/// The C below which w/C no longer changes: no field then moves a dual variable by more than [`LINEAR`] of itself.
pub fn linear_below(problem: &Problem) -> f64 {
    let Problem { design, cost, constant, .. } = problem;
    let (k, slack) = cost.properties().knot_order.map_or((2.0, 1.0), |k| (k, constant.slack));
    LINEAR * slack / (k * k * design.scales.row_square * design.weights.iter().sum::<f64>())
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
    // The penalty is far below the loss here, and leaving it out can only overstate the relative gap.
    point.gap = (gap / loss).abs();
    if point.gap <= problem.settings.precision.tolerance {
        return Ok(point);
    }
    Err(Failure::not_converged(point.gap, "C is too small for a duality gap in double precision".into()))
}

/// The values of C at which to ask whether the solution is the [`limit`], on the way up to `c`.
pub fn stages(problem: &Problem, c: f64) -> Vec<f64> {
    let scales = &problem.design.scales;
    let first = FIRST_STAGE / (problem.design.heaviest() * scales.typical);
    if c <= DIRECT_RANGE * first {
        return Vec::new();
    }
    let last = if c.is_finite() { 0.5 * c } else { STAGE_RANGE * first * scales.typical / scales.least };
    geometric(first, last).collect()
}

/// Those below the [`stages`]. A classifier that rests on a large feature or an offset reaches its limit sooner.
pub fn lower_stages(problem: &Problem, c: f64) -> Vec<f64> {
    let (scales, heaviest) = (&problem.design.scales, problem.design.heaviest());
    let last = (FIRST_STAGE / (STAGE_FACTOR * heaviest * scales.typical)).min(0.5 * c);
    geometric(FIRST_STAGE / (heaviest * scales.row_square), last).take(LOWER_STAGES).collect()
}

fn geometric(first: f64, last: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(first), |stage| Some(STAGE_FACTOR * stage))
        .take_while(move |&stage| stage <= last)
}

/// The solution at the larger `c`, if the one at `stage` has all but stopped changing.
///
/// If ŵ minimises the loss alone, then its gap at every larger C is at most its gap at the stage, since
/// P_c = P_stage + (c − stage)·loss.
pub fn limit(stage: Problem, point: &Iterate, c: f64, hessian: &mut Hessian) -> Solved<Option<Iterate>> {
    let design = stage.design;
    let mut descent = Descent::new(stage, Some(point), hessian, Strategy::SAFE);
    let is_singular = stage.cost.properties().is_singular();
    descent.sigma = if is_singular { STEP_GROWTH * stage.cost.c } else { descent.largest_sigma() };
    let start = descent.w.clone();
    for _ in 0..MAX_STEPS {
        descent.step_without_penalty()?;
        let moved: Vec<f64> = descent.w.iter().zip(&start).map(|(new, old)| new - old).collect();
        if design.weight_square(&moved) > MAX_MOVE * design.weight_square(&start) {
            break;
        }
        if minimises_the_loss(&stage, &descent.w, &descent.a) {
            let Descent { w, a: of_loss, .. } = descent;
            let Ok(mut limit) = stage.certify(w, point.a.clone(), hessian) else { break };
            if c.is_finite() {
                let further = c / stage.cost.c - 1.0;
                let upper = stage.at(c).cost.bounds().1;
                limit.a.iter_mut().zip(of_loss).for_each(|(a, more)| *a = (*a + further * more).min(upper));
            }
            return Ok(Some(limit));
        }
        descent.sigma = descent.largest_sigma().min(STEP_GROWTH * descent.sigma);
    }
    Ok(None)
}

/// Whether the loss is 0, or `duals` are its derivatives at `w` and cancel.
fn minimises_the_loss(problem: &Problem, w: &[f64], duals: &[f64]) -> bool {
    let Problem { design, cost, .. } = *problem;
    let slacks = problem.slacks(&design.fields(w));
    let size = slacks.iter().fold(1.0, |most: f64, u| most.max(u.abs()));
    let costs_nothing = |&u: &f64| match cost.properties().tail {
        Tail::Flat => u <= ON_MARGIN * size,
        Tail::Rising => u.abs() <= ON_MARGIN * size,
        Tail::Exponential | Tail::Unknown => false,
    };
    if slacks.iter().all(costs_nothing) {
        return true;
    }
    let [total] = sum_over([duals, &design.weights], |[a, weight]| [a.abs() * weight]);
    if cost.sums(&design.weights, duals, &slacks, 0.0)[1] > ON_MARGIN * size * total
        || !design.cancels(duals, CANCELLED)
    {
        return false;
    }
    // The test must be sharp enough to have noticed the penalty's gradient, which is w, or else to fix w without it.
    let (sizes, square) = (design.uncancelled(duals), design.weight_square(w));
    let noticed =
        w[..design.features()].iter().zip(&sizes).filter(|(w, size)| w.abs() > NOTICED * CANCELLED * **size);
    noticed.map(|(w, _)| w * w).sum::<f64>() >= MOST * square
        || (!design.is_wide()
            && CANCELLED * displacement(problem, duals, &slacks, &sizes) <= FIXED * square.sqrt())
}

/// How far a gradient with entries up to `sizes` can move the minimum of the loss alone: Σ size·|H⁻¹e|.
fn displacement(problem: &Problem, duals: &[f64], slacks: &[f64], sizes: &[f64]) -> f64 {
    let (design, mut hessian) = (problem.design, Hessian::default());
    let (which, weights) = nonzero(&design.weighted(&problem.curvatures(duals, slacks)));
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
