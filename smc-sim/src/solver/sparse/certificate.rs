//! The elastic net's duality gap: each pattern's part, and for each weight
//!
//! ```text
//! θ|w| + ½(1 − θ)w² + (|v| − θ)₊²/2(1 − θ) − v·w,     with v = Zᵀa.
//! ```
//!
//! Dividing a by |v|∞/θ removes the third term, and at θ = 1 that is the only way.

use smc_core::linalg::add_scaled;

use crate::solver::certificate::{Gap, Iterate, Problem, WEIGHT_ALLOWANCE};

/// The gap must be small beside the penalty too, down to this part of the cost, which is all that w = 0 has.
const LEAST_ALLOWANCE: f64 = 1e-4;

/// The better of the two dual points, with the factor on a that gives it.
fn best_gap(problem: &Problem, w: &[f64], a: &[f64], slacks: &[f64], combination: &[f64]) -> (Gap, f64) {
    let (design, l1) = (problem.design, problem.design.l1);
    let (w, combination) = (&w[..design.features()], &combination[..design.features()]);
    let feasible = l1 / combination.iter().fold(l1, |most, v| most.max(v.abs()));
    let measure = |factor: f64| {
        let a: Vec<f64> = a.iter().map(|a| factor * a).collect();
        let at_stretch = |stretch: f64| {
            let [loss, of_patterns] = problem.cost.sums(&design.weights, &a, slacks, stretch);
            let (mut penalty, mut of_weights) = (0.0, 0.0);
            for (w, v) in w.iter().zip(combination).map(|(w, v)| (w + stretch * w, factor * v)) {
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
            Gap::new(of_patterns + of_weights, primal, problem.settings.precision.tolerance * size, stretch)
        };
        (problem.with_best_stretch(&a, slacks, at_stretch), factor)
    };
    let scaled = measure(feasible);
    let plain = (l1 < 1.0 && feasible < 1.0).then(|| measure(1.0));
    plain.filter(|plain| plain.0.excess < scaled.0.excess).unwrap_or(scaled)
}

pub fn gap(problem: &Problem, w: &[f64], a: &[f64], slacks: &[f64], combination: &[f64]) -> Gap {
    best_gap(problem, w, a, slacks, combination).0
}

/// The pair with its gap recomputed from the data alone, if that is small.
pub fn certify(problem: &Problem, mut w: Vec<f64>, mut a: Vec<f64>) -> Result<Iterate, Gap> {
    problem.balance(&mut a);
    let mut fields = problem.design.fields(&w);
    problem.shift_bias(&mut w, &mut fields);
    let (gap, factor) = best_gap(problem, &w, &a, &problem.slacks(&fields), &problem.design.combination(&a));
    let mut duals = vec![0.0; a.len()];
    add_scaled(&mut duals, factor, &a);
    problem.accept(Iterate { w, a: duals, fields, gap: gap.relative }, gap)
}
