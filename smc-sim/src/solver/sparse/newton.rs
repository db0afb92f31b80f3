//! Proximal steps on the dual, as the implicit solver takes them, with conjugate gradients for Newton's matrix.
//!
//! A step of size σ from a minimises ½|w|² + Σ e(u + a/σ) over w and b, where e is the Moreau envelope of C·ℓ. Its derivative
//! is the next a. So the gradient is w − Zᵀa⁺, and Newton's matrix I + Σ ω·z·zᵀ, with ω = ∂a⁺/∂u.

use smc_core::linalg::{add_scaled, dot};
use smc_core::loss::{Pass, ScalarLoss};

use super::super::certificate::{Iterate, Problem};
use super::super::hessian::Hessian;
use super::super::{Failure, Solved};
use super::SignedRows;

/// Limits on the proximal steps, on Newton's steps in each, and on the conjugate gradients for each of those.
const MAX_STEPS: usize = 60;
const MAX_NEWTON_STEPS: usize = 60;
const MAX_GRADIENT_STEPS: usize = 2000;
/// The first σ, over the mean |x|². Newton's matrix is then still well conditioned.
const FIRST_SIGMA: f64 = 30.0;
/// How σ grows after a step that took few of Newton's, and after one that took many.
const GROWTH: (f64, f64) = (5.0, 2.0);
const FEW_NEWTON_STEPS: usize = 5;
/// A step is solved until Newton's gain is this part of |a⁺ − a|²/σ.
const STEP_GOAL: f64 = 0.05;
/// Conjugate gradients stop once a step gains this part of the mean gain so far (Nash's rule).
const LEAST_GAIN: f64 = 0.1;
/// The line search ends where the slope is within this part of the first one.
const LINE_TOLERANCE: f64 = 0.1;
const MAX_LINE_STEPS: usize = 30;
/// What the bias has on the diagonal, in case that no row is curved.
const BIAS_RIDGE: f64 = 1e-6;

/// a⁺ and ω of each row, after the fields have moved by `length` times `moves`.
struct Duals<'a> {
    c: f64,
    sigma: f64,
    /// u + a/σ.
    deficits: &'a [f64],
    moves: (&'a [f64], f64),
}

impl Pass for Duals<'_> {
    type Output = (Vec<f64>, Vec<f64>);

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> Self::Output {
        let Self { c, sigma, deficits, moves: (moves, length) } = self;
        let deficits = deficits.iter().zip(moves).map(|(deficit, moved)| deficit - length * moved);
        if sigma.is_infinite() {
            return deficits
                .map(|slack| loss.derivatives(slack))
                .map(|(f, curvature)| (c * f, c * curvature))
                .unzip();
        }
        deficits
            .map(|deficit| loss.proximal(c, sigma, deficit))
            .map(|step| (step.dual, sigma * step.rate))
            .unzip()
    }
}

/// Newton's direction, for the weighted `curvatures` ω.
fn direction(problem: &Problem, rows: &SignedRows, curvatures: &[f64], descent: &[f64]) -> Solved<Vec<f64>> {
    let curved: Vec<(usize, f64)> =
        curvatures.iter().copied().enumerate().filter(|own| own.1 > 0.0).collect();
    let (features, total) = (rows.features(), curved.iter().map(|own| own.1).sum::<f64>());
    // Only the columns that outweigh a whole row are scaled down. The matrix is I on all but the rows' span, and Jacobi's
    // scaling would spoil that.
    let mut diagonal = vec![0.0; rows.stride()];
    for &(i, curvature) in &curved {
        rows.row(i).0.entries().for_each(|(j, x)| diagonal[j] += curvature * x * x);
    }
    diagonal[features] = total * rows.bias_unit.powi(2);
    let of_row = 1.0 + total / curved.len().max(1) as f64 * problem.design.scales.typical;
    let scales: Vec<f64> = diagonal.iter().map(|entry| 1.0 / (1.0 + entry / of_row)).collect();
    let scaled =
        |values: &[f64]| values.iter().zip(&scales).map(|(value, scale)| value * scale).collect::<Vec<_>>();

    let (mut step, mut left, mut way) = (vec![0.0; descent.len()], descent.to_vec(), scaled(descent));
    let (mut size, mut gained, mut product) = (dot(&left, &way), 0.0, way.clone());
    for count in 1..=problem.settings.steps(MAX_GRADIENT_STEPS) {
        problem.settings.check_cancellation()?;
        product.copy_from_slice(&way);
        product[features] *= BIAS_RIDGE;
        curved.iter().for_each(|&(i, curvature)| rows.add(i, curvature * rows.field(i, &way), &mut product));
        let length = size / dot(&product, &way);
        if !length.is_finite() {
            break;
        }
        add_scaled(&mut step, length, &way);
        add_scaled(&mut left, -length, &product);
        gained += length * size;
        if count as f64 * length * size <= LEAST_GAIN * gained {
            break;
        }
        let (next, before) = (scaled(&left), size);
        size = dot(&left, &next);
        way.iter_mut().zip(next).for_each(|(way, next)| *way = next + size / before * *way);
    }
    Ok(step)
}

/// A length near the minimum of a convex function, from its `slope` and curvature there. It is the last one tried.
fn line_search(first_slope: f64, mut slope: impl FnMut(f64) -> (f64, f64)) -> f64 {
    let (mut length, mut below, mut above) = (1.0, 0.0, f64::INFINITY);
    for _ in 0..MAX_LINE_STEPS {
        let (here, curvature) = slope(length);
        if here.abs() <= LINE_TOLERANCE * first_slope.abs() {
            return length;
        }
        *(if here < 0.0 { &mut below } else { &mut above }) = length;
        let newton = length - here / curvature;
        length = if below < newton && newton < above.min(4.0 * length) {
            newton
        } else {
            (0.5 * (below + above)).min(4.0 * length)
        };
    }
    slope(length);
    length
}

pub fn finish(problem: &Problem, rows: &SignedRows, start: Iterate) -> Solved<Iterate> {
    let Problem { design, settings, cost, is_singular, .. } = *problem;
    let (Iterate { mut w, mut a, .. }, features, mut least) = (start, design.features(), 1f64);
    let mut sigma = match is_singular {
        true => FIRST_SIGMA / (design.scales.row_square * design.heaviest()),
        // A loss without a kink needs no proximal term.
        false => f64::INFINITY,
    };
    for _ in 0..settings.steps(MAX_STEPS) {
        let mut deficits = problem.slacks(&rows.fields(&w));
        add_scaled(&mut deficits, sigma.recip(), &a);
        let duals = |deficits: &[f64], moves| cost.loss.dispatch(Duals { c: cost.c, sigma, deficits, moves });
        let ((mut next, mut curvatures), mut newton_steps) = (duals(&deficits, (&a, 0.0)), 0);
        while newton_steps < if is_singular { MAX_NEWTON_STEPS } else { 1 } {
            let mut descent = design.combination(&next);
            add_scaled(&mut descent[..features], -1.0, &w);
            let step = direction(problem, rows, &design.weighted(&curvatures), &descent)?;
            let (gain, moves) = (dot(&descent, &step), rows.fields(&step));
            let (along, square, weighted) =
                (dot(&step[..features], &w), design.weight_square(&step), design.weighted(&moves));
            let length = line_search(gain, |length| {
                (next, curvatures) = cost.loss.dispatch(Duals {
                    c: cost.c,
                    sigma,
                    deficits: &deficits,
                    moves: (&moves, length),
                });
                let curvature: f64 =
                    curvatures.iter().zip(&moves).zip(&weighted).map(|((omega, a), b)| omega * a * b).sum();
                (along + length * square - dot(&next, &weighted), square + curvature)
            });
            add_scaled(&mut w, length, &step);
            add_scaled(&mut deficits, -length, &moves);
            newton_steps += 1;
            let moved: f64 = next
                .iter()
                .zip(&a)
                .zip(&design.weights)
                .map(|((next, a), weight)| weight * (next - a).powi(2))
                .sum();
            if gain.is_nan() || gain <= STEP_GOAL * moved / sigma {
                break;
            }
        }
        a = next;
        match problem.certify(w.clone(), a.clone(), &mut Hessian::default()) {
            Ok(solution) => return Ok(solution),
            Err(gap) => least = least.min(gap.relative),
        }
        if is_singular && newton_steps < MAX_NEWTON_STEPS {
            sigma *= if newton_steps <= FEW_NEWTON_STEPS { GROWTH.0 } else { GROWTH.1 };
        }
    }
    let cause = format!(
        "the solver for sparse rows reached a duality gap of {least:.1e}; scale the features, lower C, or raise the tolerance or the effort"
    );
    Err(Failure::not_converged(least, cause))
}
