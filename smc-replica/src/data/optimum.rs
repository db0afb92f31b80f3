//! The C with the best measure on a data set: a scan of log₁₀ C, then parabolic interpolation around its best point.

use smc_core::Result;

use super::DataPrediction;
use super::equations::{Point, Purpose, Solve};
use crate::Status;

/// The powers of ten that C runs over, for rows of length 1.
pub const DECADES: [f64; 2] = [-2.0, 4.0];
/// In decades. The error changes over a decade or more.
const SCAN_STEP: f64 = 0.5;
/// Stands for the error where the bias is undetermined. That is no candidate, since the theory fails there.
const NO_CANDIDATE: f64 = 1e6;
/// The scan only ranks its points, so it is solved more loosely than the result.
const SCAN_TOLERANCE: f64 = 1e-5;
/// Errors this close are equal, and the smaller C is taken.
const TIE: f64 = 2e-6;
/// Interpolation ends after so many points, or at a shift of this many decades, which changes the error by less than a tie.
const REFINEMENTS: usize = 3;
const MIN_SHIFT: f64 = 1e-3;

/// The best C, by an `error` of order 1. `unit` is that of 1/C. The search starts cold, so it doesn't depend on the grid of M.
pub fn best(
    solver: &mut dyn Solve,
    patterns: f64,
    unit: f64,
    error: &dyn Fn(&DataPrediction) -> Option<f64>,
) -> Result<f64> {
    let point = |decade: f64| Point { patterns, c: 10f64.powf(decade) / unit };
    let error = |found: DataPrediction| {
        error(&found)
            .filter(|_| found.status != Status::BiasUndetermined)
            .map_or(NO_CANDIDATE, |error| error.min(NO_CANDIDATE))
    };
    let mut scan = Vec::new();
    // Up from C = 1, and then down from there for as long as the bias is determined.
    for (mut decade, step) in [(0.0, SCAN_STEP), (-SCAN_STEP, -SCAN_STEP)] {
        solver.forget();
        scan.reverse();
        let is_undetermined =
            |scan: &[(f64, f64)]| step < 0.0 && scan.last().is_some_and(|last| last.1 == NO_CANDIDATE);
        while (DECADES[0]..=DECADES[1]).contains(&decade) && !is_undetermined(&scan) {
            scan.push((decade, error(solver.solve(point(decade), Purpose::Search(SCAN_TOLERANCE))?)));
            decade += step;
        }
    }
    scan.reverse();
    solver.forget();
    let least = scan.iter().map(|entry| entry.1).fold(f64::INFINITY, f64::min);
    let place = scan
        .iter()
        .position(|entry| entry.1 <= least + TIE)
        .filter(|_| least < NO_CANDIDATE)
        .unwrap_or(scan.len() - 1);
    let mut middle = scan[place];
    if let (Some(mut left), Some(mut right)) =
        (scan.get(place.wrapping_sub(1)).copied(), scan.get(place + 1).copied())
    {
        for _ in 0..REFINEMENTS {
            let Some(decade) = next_trial([left, middle, right]) else { break };
            let tried = (decade, error(solver.solve(point(decade), Purpose::Search(0.1 * SCAN_TOLERANCE))?));
            match (tried.1 < middle.1, decade < middle.0) {
                (true, true) => (right, middle) = (middle, tried),
                (true, false) => (left, middle) = (middle, tried),
                (false, true) => left = tried,
                (false, false) => right = tried,
            }
        }
    }
    Ok(point(middle.0).c)
}

/// The vertex of the parabola through three points, unless they are too flat to have one.
fn next_trial([left, middle, right]: [(f64, f64); 3]) -> Option<f64> {
    if left.1 == NO_CANDIDATE {
        // The least error may lie where the bias only just is determined.
        return Some(0.5 * (left.0 + middle.0));
    }
    let [(to_left, rise_left), (to_right, rise_right)] =
        [left, right].map(|end| (end.0 - middle.0, end.1 - middle.1));
    let shift = 0.5 * (to_left * to_left * rise_right - to_right * to_right * rise_left)
        / (to_left * rise_right - to_right * rise_left);
    (rise_right > TIE && shift.abs() > MIN_SHIFT).then_some(middle.0 + shift)
}
