//! The elastic net's duality gap: each pattern's part, and for each weight
//!
//! ```text
//! θ|w| + ½(1 − θ)w² + (|v| − θ)₊²/2(1 − θ) − v·w,     with v = Zᵀa.
//! ```
//!
//! Dividing a by |v|∞/θ removes the third term, and at θ = 1 that is the only way.

use smc_core::linalg::add_scaled;

use super::gram::Gram;
use crate::solver::certificate::{Gap, Iterate, Problem, REFINEMENTS, WEIGHT_ALLOWANCE};

/// The gap must be small beside the penalty too, down to this part of the cost, which is all that w = 0 has.
const LEAST_ALLOWANCE: f64 = 1e-4;

/// The better of the two dual points, with the factor on a that gives it.
fn best_gap(problem: &Problem, w: &[f64], a: &[f64], slacks: &[f64], combination: &[f64]) -> (Gap, f64) {
    let (design, l1) = (problem.design, problem.design.l1);
    let (w, combination) = (&w[..design.features()], &combination[..design.features()]);
    let feasible = l1 / combination.iter().fold(l1, |most, v| most.max(v.abs()));
    let measure = |factor: f64| {
        let a: Vec<f64> = a.iter().map(|a| factor * a).collect();
        let at_scaling = |scaling: f64| {
            let [loss, of_patterns] = problem.cost.sums(&design.weights, &a, slacks, scaling);
            let (mut penalty, mut of_weights) = (0.0, 0.0);
            for (w, v) in w.iter().zip(combination).map(|(w, v)| (w + scaling * w, factor * v)) {
                // Written as two terms that are each 0 or more.
                let inside = v.clamp(-l1, l1);
                let of_ridge =
                    if factor == feasible { w * w } else { (w - (v - inside) / (1.0 - l1)).powi(2) };
                of_weights += (l1 * w.abs() - inside * w) + 0.5 * (1.0 - l1) * of_ridge;
                penalty += l1 * w.abs() + 0.5 * (1.0 - l1) * w * w;
            }
            let primal = loss + penalty;
            let size = (WEIGHT_ALLOWANCE * penalty)
                .clamp(LEAST_ALLOWANCE * primal.min(f64::MAX), primal.min(f64::MAX));
            Gap::new(of_patterns + of_weights, primal, problem.settings.precision.tolerance * size, scaling)
        };
        (problem.with_best_scaling(&a, slacks, at_scaling), factor)
    };
    let scaled = measure(feasible);
    let plain = (l1 < 1.0 && feasible < 1.0).then(|| measure(1.0));
    plain.filter(|plain| plain.0.excess < scaled.0.excess).unwrap_or(scaled)
}

pub fn gap(problem: &Problem, w: &[f64], a: &[f64], slacks: &[f64], combination: &[f64]) -> Gap {
    best_gap(problem, w, a, slacks, combination).0
}

/// The pair with its gap recomputed from the data alone, if that is small.
///
/// With the patterns' weighted `curvatures`, a is also tried [`refined`].
pub fn certify(
    problem: &Problem,
    mut w: Vec<f64>,
    mut a: Vec<f64>,
    curvatures: Option<&[f64]>,
) -> Result<Iterate, Gap> {
    let design = problem.design;
    problem.balance(&mut a);
    let mut fields = design.fields(&w);
    problem.shift_bias(&mut w, &mut fields);
    let (slacks, combination) = (problem.slacks(&fields), design.exact_combination(&a));
    let (mut gap, mut factor) = best_gap(problem, &w, &a, &slacks, &combination);
    if !gap.is_small()
        && let Some((finer, combination)) =
            curvatures.and_then(|curvatures| refined(problem, &w, &a, combination, curvatures))
    {
        let (second, its_factor) = best_gap(problem, &w, &finer, &slacks, &combination);
        if second.excess < gap.excess {
            (gap, factor, a) = (second, its_factor, finer);
        }
    }
    a.iter_mut().for_each(|a| *a *= factor);
    problem.accept(Iterate { w, a, fields, gap: gap.relative }, gap)
}

/// The dual point after Newton steps in a alone towards v = θ·sign(w) + (1 − θ)w, and its v = Zᵀa.
///
/// An error in v enters the gap in first order, and what the steps add to the patterns' parts only in second. They are
/// summed apart from a, since beside a large feature or at a large C they lie below its last digit.
fn refined(
    problem: &Problem,
    w: &[f64],
    a: &[f64],
    mut combination: Vec<f64>,
    curvatures: &[f64],
) -> Option<(Vec<f64>, Vec<f64>)> {
    let (design, l1) = (problem.design, problem.design.l1);
    let is_active = |&j: &usize| w[j] != 0.0 || combination[j].abs() > l1;
    let columns: Vec<usize> = (0..design.features()).filter(is_active).chain(design.bias_column()).collect();
    // More equations than patterns have no solution, and their matrix is not budgeted.
    if columns.is_empty() || (l1 == 1.0 && columns.len() > design.count()) {
        return None;
    }
    let target = |&j: &usize| match w[j] {
        _ if design.bias_column() == Some(j) => 0.0,
        0.0 => l1.copysign(combination[j]),
        w => l1.copysign(w) + (1.0 - l1) * w,
    };
    let targets: Vec<f64> = columns.iter().map(target).collect();
    let mut gram = Gram::default();
    gram.update(design, columns, curvatures);
    let (factor, mut correction) = (gram.factor(|_| 0.0), vec![0.0; a.len()]);
    for _ in 0..REFINEMENTS {
        let mut step: Vec<f64> =
            gram.columns().iter().zip(&targets).map(|(&j, v)| v - combination[j]).collect();
        step.resize(gram.rows().stride(), 0.0);
        factor.solve(&mut step);
        let mut change = gram.fields(&step);
        change
            .iter_mut()
            .zip(curvatures)
            .zip(&design.weights)
            .for_each(|((e, omega), weight)| *e *= omega / weight);
        add_scaled(&mut combination, 1.0, &design.exact_combination(&change));
        add_scaled(&mut correction, 1.0, &change);
    }
    Some((problem.corrected(a, &correction)?, combination)).filter(|(a, _)| problem.is_balanced(a))
}
