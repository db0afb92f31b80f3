//! Very small and very large C in ½|w|² + C·Σℓ, where doubles cannot hold the duality gap.
//!
//! At a small C the solution is linear in C, and is scaled down. A large C is reached by continuation: solves at rising
//! values of C (*stages*), until w minimises the loss alone, and so has stopped changing.

use super::certificate::{Iterate, Problem};
use super::constant::ON_KINK;
use super::descent::Descent;
use super::hessian::{Curvature, Hessian};
use super::pieces::Pieces;
use super::strategy::Strategy;
use super::{Failure, Solved};
use smc_core::linalg::{add_scaled, nonzero, sum_over};

/// At a minimum of the loss, its gradient cancels to this.
const CANCELLED: f64 = 1e-14;
/// Slacks this near to a knot are on it.
const ON_MARGIN: f64 = 1e-12;
/// The loss fixes w if rounding can move its minimum by this part of |w|, which is less than the gap may leave open.
const FIXED: f64 = 1e-3;
/// Proximal steps on the loss alone, each longer than the last. A few reach the largest σ.
const MAX_STEPS: usize = 12;
/// The C·|x|² from which the penalty is so weak that the solution may have stopped changing.
const FIRST_STAGE: f64 = 1e4;
/// The range of the lower stages with a sharp knot. An exact fit is reached early there, and its rounding soon outweighs the tolerance.
const KINKED_STAGES: (f64, f64) = (10.0, 2e3);
/// Each solve is still a good start for one at this many times its C.
const STAGE_FACTOR: f64 = 100.0;
/// Past so many stages, the gap that a large feature's weight needs is lost in rounding.
const LOWER_STAGES: usize = 5;
/// Within this relative error, which is below the tolerance, w is proportional to C.
const LINEAR: f64 = 1e-9;
/// The same where slacks may lie on a knot other than 0, and round there. It is within what the gap leaves open in w.
const LINEAR_ON_KNOT: f64 = 1e-5;
/// While w is proportional to C, a field moves by at most this part of its distance from a knot.
const OF_DISTANCE: f64 = 0.01;
/// Up to this many times the first stage, C is solved for directly: as a rule, and with a sharp knot away from a
/// classifier's margin, whose rounding no scaling of w can remove.
const DIRECT_RANGE: (f64, f64) = (1e3, 30.0);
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
    let Problem { design, cost, constant, units, .. } = problem;
    // With every f at 1, no field is above C times this.
    let reach = design.scales.row_square * design.weights.iter().sum::<f64>();
    if let Some(k) = cost.properties().knot_order {
        return LINEAR * constant.slack() / (k * k * units.curvature * reach);
    } else if problem.effective_c() * reach > 1.0 {
        return 0.0;
    }
    let (pieces, near) = (Pieces::of(*cost), ON_KINK * units.slack);
    let (mut dual, mut curvature, mut distance) = (0f64, 0f64, units.slack);
    for u in constant.slacks(design) {
        for (f, own) in [u - near, u + near].map(|u| cost.derivatives(u)) {
            (dual, curvature) = (dual.max(f.abs()), curvature.max(own));
        }
        distance = pieces.knots().map(|knot| (u - knot).abs()).filter(|&d| d > near).fold(distance, f64::min);
    }
    let linear = if cost.properties().has_sharp_knot { LINEAR_ON_KNOT } else { LINEAR };
    (0.25 * linear / curvature).min(OF_DISTANCE * distance / dual) / reach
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
    let first = FIRST_STAGE / (problem.design.heaviest() * problem.units.curvature * scales.typical);
    if c <= first * if problem.cost.properties().has_sharp_knot { DIRECT_RANGE.1 } else { DIRECT_RANGE.0 } {
        return Vec::new();
    }
    let last = if c.is_finite() { 0.5 * c } else { STAGE_RANGE * first * scales.typical / scales.least };
    geometric(first, last).collect()
}

/// Those below the [`stages`]. A classifier that rests on a large feature or an offset reaches its limit sooner.
pub fn lower_stages(problem: &Problem, c: f64) -> Vec<f64> {
    let (scales, unit) = (&problem.design.scales, problem.design.heaviest() * problem.units.curvature);
    let (first, last) = if problem.cost.properties().has_sharp_knot {
        KINKED_STAGES
    } else {
        (FIRST_STAGE, FIRST_STAGE / STAGE_FACTOR)
    };
    geometric(first / (unit * scales.row_square), (last / (unit * scales.typical)).min(0.5 * c))
        .take(LOWER_STAGES)
        .collect()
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
    descent.sigma =
        if stage.is_singular { STEP_GROWTH * stage.effective_c() } else { descent.largest_sigma() };
    let start = descent.w.clone();
    for _ in 0..MAX_STEPS {
        descent.step_without_penalty()?;
        let moved: Vec<f64> = descent.w.iter().zip(&start).map(|(new, old)| new - old).collect();
        if design.weight_square(&moved) > MAX_MOVE * design.weight_square(&start) {
            break;
        }
        if let Some(of_loss) = duals_of_loss(&stage, &descent.w, descent.a.clone()) {
            let Ok(mut limit) = stage.certify(descent.w, point.a.clone(), hessian) else { break };
            if c.is_finite() {
                let further = c / stage.cost.c - 1.0;
                let cost = stage.at(c).cost;
                limit.a.iter_mut().zip(of_loss).for_each(|(a, more)| *a = cost.clamped(*a + further * more));
            }
            return Ok(Some(limit));
        }
        descent.sigma = descent.largest_sigma().min(STEP_GROWTH * descent.sigma);
    }
    Ok(None)
}

/// The loss's derivatives at `w`, if that minimises it: each pattern has the least loss, or they cancel. `duals` proposes them.
fn duals_of_loss(problem: &Problem, w: &[f64], duals: Vec<f64>) -> Option<Vec<f64>> {
    let Problem { design, cost, .. } = *problem;
    let slacks = problem.slacks(&design.fields(w));
    let size = slacks.iter().fold(problem.units.slack, |most: f64, u| most.max(u.abs()));
    let holds_all = |(from, to): (f64, f64)| {
        slacks.iter().all(|u| (from - ON_MARGIN * size..=to + ON_MARGIN * size).contains(u))
    };
    if Pieces::of(cost).minimisers().is_some_and(holds_all) {
        return Some(vec![0.0; duals.len()]);
    }
    let duals = problem.cancelling(duals, CANCELLED)?;
    let [total] = sum_over([&duals, &design.weights], |[a, weight]| [a.abs() * weight]);
    if cost.sums(&design.weights, &duals, &slacks, 0.0)[1] > ON_MARGIN * size * total {
        return None;
    }
    // The test must be sharp enough to have noticed the penalty's gradient, which is w, or else to fix w without it.
    let (sizes, square) = (design.uncancelled(&duals), design.weight_square(w));
    let noticed =
        w[..design.features()].iter().zip(&sizes).filter(|(w, size)| w.abs() > NOTICED * CANCELLED * **size);
    let is_sharp = noticed.map(|(w, _)| w * w).sum::<f64>() >= MOST * square
        || (!design.is_wide()
            && CANCELLED * displacement(problem, &duals, &slacks, &sizes) <= FIXED * square.sqrt());
    is_sharp.then_some(duals)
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
