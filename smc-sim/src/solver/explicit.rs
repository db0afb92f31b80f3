//! The explicit projected gradient: a⁺ = clip(y − ∇f(y)/L), accelerated (FISTA) with restarts.
//!
//! f(a) = ½|Zᵀa|² + ½D|a|² − Σa on the box 0 ≤ a ≤ U, cut by Στa = 0 if there is a bias.
//! y runs ahead of a by the momentum, and L adapts to the curvature met. Rows that lie firmly on
//! a bound are left out until the next check. Each step needs one product with ZZᵀ, so a kernel will do.

use super::certificate::{Iterate, Norms, Problem};
use super::cost::BoxDual;
use super::hessian::Hessian;
use super::{Design, Failure, Solved, face};
use crate::data::KernelGram;
use smc_core::linalg::{add_scaled, dot, nonzero_among, vectorized};

/// For so many steps the field is only moved along. A solve that takes longer needs all of its digits.
const TRACKED_STEPS: usize = 500;
/// How far conjugate gradients reduce the gradient: on a face that has stayed, and on one that is still changing.
const FACE_REDUCTIONS: (f64, f64) = (1e-4, 0.05);
/// Single precision holds the steps while |x|² is within this factor of 1, and C is not below that range.
const SINGLE_RANGE: f64 = 1e6;
/// The field drifts by the rounding of the steps, so it is computed afresh at this gap.
const FIRST_RECOMPUTATION: f64 = 1e-2;
/// And again each time that the gap has fallen by this factor.
const RECOMPUTATION_FACTOR: f64 = 1e-4;
/// a·ZZᵀa has only half the digits of Zᵀa, so this much cancellation only says when to look closer.
const MAY_CANCEL: f64 = 1e-7;
/// A kernel has no Zᵀa to look at, so its margin counts as none once it is lost to this rounding.
const MIN_KERNEL_MARGIN: f64 = 3e-9;
/// Fields below this part of C·|x|² suggest a constant classifier.
const FLAT_FIELD: f64 = 1e-6;
/// Conjugate gradients pay once at most one in so many patterns enters or leaves the free set.
const PATTERNS_PER_CHANGE: usize = 100;
/// A step that meets a curvature of this many times L is taken again, with a larger L.
const OVERSHOOT: f64 = 1.2;
/// Otherwise L falls by this factor, to try longer steps.
const RELAXATION: f64 = 0.97;
/// Στa counts as 0 below this part of Σa, which is its rounding.
const BALANCED: f64 = 1e-15;

/// The active rows, with their dual variables and their part of ZZᵀa, now and one step ago.
struct ActiveSet {
    which: Vec<u32>,
    /// Empty without a bias.
    labels: Vec<f64>,
    /// The slacks at w = 0.
    margins: Vec<f64>,
    a: Vec<f64>,
    field: Vec<f64>,
    last_move: Vec<f64>,
    last_field_move: Vec<f64>,
}

struct Descent<'a> {
    design: &'a Design,
    dual: BoxDual,
    lipschitz: f64,
    /// Steps since the momentum was last dropped.
    age: f64,
    /// The multiplier of Στa = 0, which is the bias.
    bias: f64,
    /// Whether a kernel multiplies the steps in single precision.
    uses_single: bool,
    /// Until conjugate gradients have failed on one.
    tries_faces: bool,
}

/// Every pattern must have the weight 1.
pub fn solve(
    problem: Problem,
    dual: BoxDual,
    start: Option<&Iterate>,
    max_steps: usize,
    hessian: &mut Hessian,
) -> Solved<Iterate> {
    let (design, count) = (problem.design, problem.design.count());
    let labels = if design.bias_column().is_some() { &design.labels[..] } else { &[] };
    let (margins, row_square) = (problem.slacks(&vec![0.0; count]), design.scales.row_square);
    let all_rows: Vec<u32> = (0..count as u32).collect();
    let uses_single = design.gram().is_some()
        && (1.0 / SINGLE_RANGE..SINGLE_RANGE).contains(&row_square)
        && problem.cost.c > 1.0 / SINGLE_RANGE;
    let mut descent = Descent {
        design,
        dual,
        lipschitz: 2.0 * row_square + dual.diagonal,
        age: 0.0,
        bias: 0.0,
        uses_single,
        tries_faces: true,
    };
    let mut a = start.map_or_else(|| vec![0.0; count], |start| start.a.clone());
    let mut field = product(design, &all_rows, &a, &all_rows);
    let (mut last_move, mut active) = (vec![0.0; count], None::<ActiveSet>);
    let (mut steps, mut radius, mut gap, mut fresh_below) =
        (0, f64::INFINITY, f64::INFINITY, FIRST_RECOMPUTATION);

    while steps < max_steps {
        problem.settings.check_cancellation()?;
        let is_on_bound = |i: usize| {
            let gradient = field[i] + dual.diagonal * a[i] - margins[i]
                + labels.get(i).map_or(0.0, |label| label * descent.bias);
            last_move[i] == 0.0
                && ((a[i] == 0.0 && gradient > radius) || (a[i] == dual.upper && gradient < -radius))
        };
        // A kernel's product gives every field at no extra cost.
        let shrinks = design.gram().is_none();
        let which: Vec<u32> =
            (0..count).filter(|&i| !(shrinks && is_on_bound(i))).map(|i| i as u32).collect();
        let mut set = active.take().filter(|set| set.which == which).unwrap_or_else(|| {
            let pick = |values: &[f64]| {
                which.iter().filter_map(|&i| values.get(i as usize).copied()).collect::<Vec<_>>()
            };
            let last_field_move = product(design, &which, &pick(&last_move), &which);
            ActiveSet {
                labels: pick(labels),
                margins: pick(&margins),
                a: pick(&a),
                field: pick(&field),
                last_move: pick(&last_move),
                last_field_move,
                which,
            }
        });
        let imbalance = if labels.is_empty() { 0.0 } else { dot(&a, labels) - dot(&set.a, &set.labels) };
        let round = if shrinks { (8 + steps / 8).min(400) } else { 4 };
        for _ in 0..round {
            vectorized(
                #[inline(always)]
                || descent.step(&mut set, imbalance),
            );
        }
        steps += round;
        if let Some(gram) = design.gram().filter(|_| descent.uses_single && descent.tries_faces) {
            steps += descent.along_face(gram, &mut set, &a, problem.settings.precision.tolerance);
        }

        for (j, &i) in set.which.iter().enumerate() {
            (a[i as usize], last_move[i as usize]) = (set.a[j], set.last_move[j]);
        }
        let is_tracked = set.which.len() == count && steps < TRACKED_STEPS;
        descent.uses_single &= steps < TRACKED_STEPS;
        let fresh = if is_tracked { set.field.clone() } else { product(design, &all_rows, &a, &all_rows) };
        radius =
            2.0 * fresh.iter().zip(&field).fold(0.0, |most: f64, (new, old)| most.max((new - old).abs()));
        field = fresh;
        set.field.iter_mut().zip(&set.which).for_each(|(kept, &i)| *kept = field[i as usize]);
        active = Some(set);

        let mut slacks = problem.slacks(&field);
        add_scaled(&mut slacks, -descent.bias, labels);
        let square = dot(&a, &field);
        let running = problem.gap(&a, &slacks, Norms::without_residual(square));
        gap = running.relative;
        if running.is_small()
            && let Ok(solution) = problem.certify(weights(design, &a, descent.bias), a.clone(), hessian)
        {
            return Ok(solution);
        }
        if descent.uses_single && (gap < fresh_below || running.is_small()) {
            (field, active, fresh_below) =
                (product(design, &all_rows, &a, &all_rows), None, RECOMPUTATION_FACTOR * gap);
        }
        if design.may_cancel(&a, square, MAY_CANCEL) {
            if is_infeasible(&problem, &a) {
                return Err(Failure::NotSeparable);
            }
            let is_flat = field.iter().all(|field| field.abs() < FLAT_FIELD * row_square * problem.cost.c);
            if is_flat && let Some(constant) = problem.as_constant(&a, 0.0) {
                return Ok(constant);
            }
        }
    }
    let cause = format!(
        "the explicit solver reached a duality gap of {gap:.1e} in {steps} steps; the implicit one copes better with a large C"
    );
    Err(Failure::not_converged(gap, cause))
}

fn is_infeasible(problem: &Problem, a: &[f64]) -> bool {
    match problem.design.gram() {
        Some(gram) => {
            problem.cost.is_hard() && problem.design.may_cancel(a, dot(a, &gram.times(a)), MIN_KERNEL_MARGIN)
        }
        None => problem.is_infeasible(a, 0.0),
    }
}

/// w = Zᵀa with the bias; nothing for a kernel.
fn weights(design: &Design, a: &[f64], bias: f64) -> Vec<f64> {
    let mut w = if design.gram().is_some() { Vec::new() } else { design.combination(a) };
    if let Some(column) = design.bias_column() {
        w[column] = bias / design.scales.bias_unit();
    }
    w
}

/// The rows `onto` of ZZᵀ times a vector that is `values` on the rows `from`, and zero elsewhere.
fn product(design: &Design, from: &[u32], values: &[f64], onto: &[u32]) -> Vec<f64> {
    let (which, values) = nonzero_among(from, values);
    match design.gram() {
        Some(gram) => gram.product(&which, &values),
        None => {
            let rows = design.rows();
            let (mut combination, mut out) = (vec![0.0; rows.stride()], vec![0.0; onto.len()]);
            rows.combine(&which, &values, &mut combination);
            if let Some(column) = design.bias_column() {
                combination[column] = 0.0;
            }
            rows.project(onto, &combination, &mut out);
            out
        }
    }
}

impl Descent<'_> {
    /// Conjugate gradients, if few patterns have come onto a bound or left one since `before`. Returns their number of steps.
    fn along_face(
        &mut self,
        gram: &KernelGram,
        set: &mut ActiveSet,
        before: &[f64],
        tolerance: f64,
    ) -> usize {
        let is_free = |a: f64| 0.0 < a && a < self.dual.upper;
        let changed = set.a.iter().zip(before).filter(|&(&now, &then)| is_free(now) != is_free(then)).count();
        if PATTERNS_PER_CHANGE * changed > before.len() {
            return 0;
        }
        let reduction = if changed == 0 { FACE_REDUCTIONS.0 } else { FACE_REDUCTIONS.1 };
        let steps = face::descend(gram, self.dual, (&mut set.a, &mut set.field), reduction, 0.05 * tolerance);
        self.tries_faces = steps.is_some();
        if self.tries_faces {
            self.age = 0.0;
            set.last_move.fill(0.0);
            set.last_field_move.fill(0.0);
        }
        steps.unwrap_or(0)
    }

    #[inline(always)]
    fn step(&mut self, set: &mut ActiveSet, imbalance: f64) {
        let BoxDual { diagonal, upper } = self.dual;
        let (count, momentum, rate) = (set.a.len(), self.age / (self.age + 3.0), 1.0 / self.lipschitz);
        let (a, field, last_move, last_field_move) =
            (&set.a[..count], &set.field[..count], &set.last_move[..count], &set.last_field_move[..count]);
        let (margins, mut next) = (&set.margins[..count], vec![0.0; count]);
        for j in 0..count {
            let ahead = a[j] + momentum * last_move[j];
            next[j] =
                ahead - rate * (field[j] + momentum * last_field_move[j] + diagonal * ahead - margins[j]);
        }
        if !set.labels.is_empty() {
            self.bias = plane_shift(&next, &set.labels, upper, imbalance, rate * self.bias) / rate;
            next.iter_mut().zip(&set.labels).for_each(|(next, label)| *next -= label * rate * self.bias);
        }
        let mut moved = vec![0.0; count];
        for j in 0..count {
            next[j] = next[j].max(0.0).min(upper);
            moved[j] = next[j] - a[j];
        }
        let field_moved = match self.design.gram().filter(|_| self.uses_single) {
            Some(gram) => {
                let (which, moved) = nonzero_among(&set.which, &moved);
                gram.product_in::<f32>(&which, &moved)
            }
            None => product(self.design, &set.which, &moved, &set.which),
        };

        // The gradient step proper, from y to a⁺, and the curvature along it.
        let (mut stride, mut field_stride) = (vec![0.0; count], vec![0.0; count]);
        for j in 0..count {
            stride[j] = moved[j] - momentum * last_move[j];
            field_stride[j] = field_moved[j] - momentum * last_field_move[j];
        }
        let curvature = dot(&stride, &field_stride) / dot(&stride, &stride) + diagonal;
        if curvature > OVERSHOOT * self.lipschitz {
            self.lipschitz = curvature.min(2.0 * self.lipschitz).max(1.3 * self.lipschitz);
            return;
        }
        if curvature < self.lipschitz {
            self.lipschitz = (RELAXATION * self.lipschitz).max(1e-30);
        }
        self.age = if dot(&stride, &moved) < 0.0 { 0.0 } else { self.age + 1.0 };
        set.field.iter_mut().zip(&field_moved).for_each(|(field, change)| *field += change);
        (set.a, set.last_move, set.last_field_move) = (next, moved, field_moved);
    }
}

/// The ν for which clip(point − τν) has Στa = −imbalance. That sum falls with ν, piecewise linearly.
fn plane_shift(point: &[f64], labels: &[f64], upper: f64, imbalance: f64, start: f64) -> f64 {
    let (mut shift, mut below, mut above) = (start, f64::NEG_INFINITY, f64::INFINITY);
    for _ in 0..100 {
        let (mut excess, mut total, mut free, mut to_next_kink) =
            (imbalance, imbalance.abs(), 0.0, [f64::INFINITY; 2]);
        for (point, label) in point.iter().zip(labels) {
            let unclipped = point - label * shift;
            let a = unclipped.max(0.0).min(upper);
            (excess, total) = (excess + label * a, total + a);
            if a == unclipped {
                free += 1.0;
            } else {
                let side = usize::from(label * (unclipped - a) > 0.0);
                to_next_kink[side] = to_next_kink[side].min((unclipped - a).abs());
            }
        }
        if excess.abs() <= BALANCED * total {
            break;
        }
        *(if excess > 0.0 { &mut below } else { &mut above }) = shift;
        let newton = shift
            + if free > 0.0 {
                excess / free
            } else {
                excess + to_next_kink[usize::from(excess > 0.0)].copysign(excess)
            };
        let next = if below < newton && newton < above { newton } else { 0.5 * (below + above) };
        if !next.is_finite() || next == below || next == above {
            break;
        }
        shift = next;
    }
    shift
}
