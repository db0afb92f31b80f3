//! The duality gap under attack: each pattern's part, at its attacked field, and the weights' part
//!
//! ```text
//! ½(1 − θ)|w − (v − p)/(1 − θ)|² + (T·‖w‖ − p·w),     where p is the projection of v = Zᵀa on the ball of radius T = θ + εΣa.
//! ```
//!
//! Both terms are 0 or more. With θ > 0, a may be scaled down until p = v, and at θ = 1 it must be.

use smc_core::linalg::{dot, sum_over};

use super::Attack;
use super::face::Face;
use crate::solver::certificate::{Gap, Iterate, Problem, WEIGHT_ALLOWANCE};
use crate::solver::constant::TIGHT;

/// With an L1 penalty, the gap need not fall below this part of the tolerance on the cost, unless the weights are tiny.
const LEAST_ALLOWANCE: f64 = 1e-4;
/// Below this |w|²·|x|², the weights may be the rounding of a constant classifier's.
const TINY_WEIGHTS: f64 = 1e-8;
/// v counts as inside the ball up to this part of T. Proximal steps end on its very edge.
const ON_EDGE: f64 = 1e-12;

/// u = 1 − h under attack, from Zw.
pub fn slacks(problem: &Problem, fields: &[f64], loss_of_field: f64) -> Vec<f64> {
    let mut slacks = problem.slacks(fields);
    slacks.iter_mut().for_each(|slack| *slack += loss_of_field);
    slacks
}

/// The penalty and the weights' part of the gap, for (1 + `scaling`)·w and `factor`·a. `threshold` is εΣa.
fn of_weights(
    attack: Attack,
    l1: f64,
    (w, scaling): (&[f64], f64),
    (v, threshold, factor): (&[f64], f64, f64),
) -> [f64; 2] {
    let radius = l1 + factor * threshold;
    if attack.is_separable() {
        let per_ridge = if l1 < 1.0 { (1.0 - l1).recip() } else { 0.0 };
        return sum_over([w, v], |[w, v]| {
            let (w, inside) = (w + scaling * w, (factor * v).clamp(-radius, radius));
            let residual = w - (factor * v - inside) * per_ridge;
            let penalty = l1 * w.abs() + 0.5 * (1.0 - l1) * w * w;
            [penalty, (radius * w.abs() - inside * w) + 0.5 * (1.0 - l1) * residual * residual]
        });
    }
    // 1 − cos of the angle between w and v is half the square of their directions' distance.
    let (length, of_v) = (dot(w, w).sqrt(), dot(v, v).sqrt());
    let [distance] = sum_over([w, v], |[w, v]| [(w / length - v / of_v).powi(2)]);
    let length = length + scaling * length;
    let of_angle = if length * of_v > 0.0 { 0.5 * length * of_v * distance } else { 0.0 };
    let of_lengths = 0.5 * (length - (of_v - radius).max(0.0)).powi(2) + length * (radius - of_v).max(0.0);
    [0.5 * length * length, of_angle + of_lengths]
}

/// The factors on a that are worth a try.
fn factors(attack: Attack, l1: f64, v: &[f64], threshold: f64) -> impl Iterator<Item = f64> {
    let excess = attack.dual_norm(v) - threshold;
    let feasible = (l1 > 0.0 && excess > l1).then(|| l1 / excess);
    (l1 < 1.0 || feasible.is_none()).then_some(1.0).into_iter().chain(feasible)
}

/// The least gap, with the factor on a that gives it. `slacks` are under attack, `combination` is Zᵀa, and `threshold` εΣa.
pub fn gap(
    problem: &Problem,
    attack: Attack,
    (w, slacks): (&[f64], &[f64]),
    a: &[f64],
    (combination, threshold): (&[f64], f64),
) -> (Gap, f64) {
    let Problem { design, cost, settings, .. } = *problem;
    let (w, v) = (&w[..design.features()], &combination[..design.features()]);
    let has_floor = design.l1 > 0.0 && dot(w, w) * design.scales.typical > TINY_WEIGHTS;
    let measure = |factor: f64| {
        let a: Vec<f64> = a.iter().map(|a| factor * a).collect();
        let at_scaling = |scaling: f64| {
            let [loss, of_patterns] = cost.sums(&design.weights, &a, slacks, scaling);
            let [penalty, of_weights] = of_weights(attack, design.l1, (w, scaling), (v, threshold, factor));
            let primal = loss + penalty;
            let floor = if has_floor { LEAST_ALLOWANCE * primal } else { 0.0 };
            // The ridge's penalty is ½|w|².
            let size = WEIGHT_ALLOWANCE * if design.l1 > 0.0 { penalty } else { 2.0 * penalty };
            let allowed = settings.precision.tolerance * size.max(floor).min(primal).min(f64::MAX);
            Gap::new(of_patterns + of_weights, primal, allowed, scaling)
        };
        (problem.with_best_scaling(&a, slacks, at_scaling), factor)
    };
    let gaps = factors(attack, design.l1, v, threshold).map(measure);
    gaps.min_by(|one, other| one.0.excess.total_cmp(&other.0.excess)).unwrap_or((Gap::UNKNOWN, 1.0))
}

/// The pair with its gap recomputed from the data alone, if that is small. Otherwise the gap.
pub fn certify(problem: &Problem, attack: Attack, mut w: Vec<f64>, mut a: Vec<f64>) -> Result<Iterate, Gap> {
    let design = problem.design;
    problem.balance(&mut a);
    let (mut fields, combination) = design.fields_and_combination(&w, &a);
    let loss_of_field = attack.loss_of_field(&w[..design.features()]);
    fields.iter_mut().for_each(|field| *field -= loss_of_field);
    problem.shift_bias(&mut w, &mut fields);
    if !problem.is_balanced(&a) {
        return Err(Gap::UNKNOWN);
    }
    let primal = (&w[..], &problem.slacks(&fields)[..]);
    let mut least = gap(problem, attack, primal, &a, (&combination, attack.threshold(design, &a)));
    if !least.0.is_small()
        && let Some(finer) = Face::new(problem, attack, primal, &a).refined(&w, &a)
    {
        let second = gap(problem, attack, primal, &finer.a, (&finer.combination, finer.threshold));
        if second.0.excess < least.0.excess {
            (least, a) = (second, finer.a);
        }
    }
    let (gap, factor) = least;
    a.iter_mut().for_each(|a| *a *= factor);
    fields.iter_mut().for_each(|field| *field += loss_of_field);
    problem.accept(Iterate { w, a, fields, gap: gap.relative }, gap)
}

/// The dual variables nearest to `a` that belong to the best constant, with Στa = 0 if there is a bias and they have the room.
fn nearest_slopes(problem: &Problem, a: &[f64]) -> Vec<f64> {
    let Problem { design, cost, .. } = *problem;
    let nearest = |(a, (lower, upper)): (&f64, (f64, f64))| {
        let a = a.max(cost.c * lower).min(cost.c * upper);
        (a, (a - cost.c * lower).min(cost.c * upper - a))
    };
    let (mut a, room): (Vec<f64>, Vec<f64>) = a.iter().zip(problem.constant_ranges()).map(nearest).unzip();
    let share = dot(&design.weighted(&a), &design.labels) / dot(&room, &design.weights);
    if !share.is_finite() {
        problem.balance(&mut a);
    } else if design.bias_column().is_some() && share.abs() <= 1.0 {
        a.iter_mut().zip(room).zip(&design.labels).for_each(|((a, room), label)| *a -= label * share * room);
    }
    a
}

/// w = 0, if these dual variables prove it: they are those of the best constant, and v lies in the ball.
///
/// `combination` is about Zᵀa, and only says whether the proof is worth a try.
pub fn as_constant(problem: &Problem, attack: Attack, a: &[f64], combination: &[f64]) -> Option<Iterate> {
    let Problem { design, cost, settings, .. } = *problem;
    let is_inside = |a: &[f64], combination: &[f64]| {
        let radius = design.l1 + attack.threshold(design, a);
        attack.dual_norm(&combination[..design.features()]) <= (1.0 + ON_EDGE) * radius
    };
    if !is_inside(a, combination) {
        return None;
    }
    let (w, fields) = problem.constant_primal();
    let slacks = problem.slacks(&fields);
    let a = nearest_slopes(problem, a);
    let combination = design.exact_combination(&a);
    if !is_inside(&a, &combination) || !problem.is_balanced(&a) {
        return None;
    }
    let (weights, v) = (&w[..design.features()], &combination[..design.features()]);
    let threshold = attack.threshold(design, &a);
    let measure = |factor: f64| {
        let a: Vec<f64> = a.iter().map(|a| factor * a).collect();
        let [primal, of_patterns] = cost.sums(&design.weights, &a, &slacks, 0.0);
        let of_weights = of_weights(attack, design.l1, (weights, 0.0), (v, threshold, factor))[1];
        (a, ((of_patterns + of_weights) / primal).abs())
    };
    let tolerance = settings.precision.tolerance.min(TIGHT);
    let (a, gap) =
        factors(attack, design.l1, v, threshold).map(measure).find(|(_, gap)| *gap <= tolerance)?;
    Some(Iterate { w, a, fields, gap })
}
