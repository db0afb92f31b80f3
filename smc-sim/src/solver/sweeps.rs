//! A start for the hinge, by sweeps of coordinate descent on its dual.
//!
//! While C is small or the patterns are few, they sort most patterns onto their bounds for less than Newton's steps cost.

use rand::{RngExt, SeedableRng};
use smc_core::Loss;
use smc_core::linalg::{add_scaled, dot, vectorized};

use super::Solved;
use super::certificate::{Iterate, Norms, Problem};
use crate::data::Rng;

const MAX_SWEEPS: usize = 30;
/// Sweeps pay up to this C·|x|², and at any C up to this many patterns per feature.
const PAYS_UP_TO: (f64, f64) = (3.0, 1.2);
/// A pattern on a bound drops out if its slack is above this part of the last sweep's worst.
const SHRINKING_RADIUS: f64 = 0.3;

/// `None` where sweeps would not pay. They cannot keep the balance that a bias needs, and mind the features' units.
pub fn start(problem: Problem) -> Solved<Option<Iterate>> {
    let Problem { design, settings, cost, .. } = problem;
    let (scales, tolerance) = (&design.scales, settings.precision.tolerance);
    let pays = cost.c * scales.row_square <= PAYS_UP_TO.0
        || (design.count() as f64 <= PAYS_UP_TO.1 * design.features() as f64
            && scales.row_square < 2.0 * scales.typical);
    if !pays || cost.loss != Loss::HINGE || cost.is_hard() || design.bias_column().is_some() {
        return Ok(None);
    }
    let (rows, mut rng) = (design.rows(), Rng::seed_from_u64(0));
    let (mut w, mut a, mut which) = (vec![0.0; rows.stride()], vec![0.0; rows.count()], rows.indices());
    let (mut rates, mut radius) = (a.clone(), f64::INFINITY);
    for sweep in 0..settings.steps(MAX_SWEEPS).min(MAX_SWEEPS) {
        settings.check_cancellation()?;
        let (mut kept, mut worst) = (0, 0f64);
        vectorized(
            #[inline(always)]
            || {
                for j in 0..which.len() {
                    if sweep > 0 {
                        let other =
                            j + ((u64::from(rng.random::<u32>()) * (which.len() - j) as u64) >> 32) as usize;
                        which.swap(j, other);
                    }
                    let i = which[j] as usize;
                    let (row, weight) = (rows.row(i), design.weights[i]);
                    if sweep == 0 {
                        rates[i] = 1.0 / (weight * dot(row, row));
                    }
                    let slack = 1.0 - dot(row, &w);
                    let new = (a[i] + slack * rates[i]).clamp(0.0, cost.c);
                    which[kept] = i as u32;
                    kept += usize::from(new != a[i] || slack.abs() <= radius);
                    if new != a[i] {
                        add_scaled(&mut w, weight * (new - a[i]), row);
                        (a[i], worst) = (new, worst.max(slack.abs()));
                    }
                }
            },
        );
        which.truncate(kept);
        radius = SHRINKING_RADIUS * worst;
        if worst * worst < tolerance {
            break;
        }
    }
    let fields = design.fields(&w);
    let gap = problem.gap(&a, &problem.slacks(&fields), Norms::without_residual(dot(&w, &w))).relative;
    Ok(gap.is_finite().then_some(Iterate { w, a, fields, gap }))
}
