//! The G of the RBF kernel at which a data set's theory is best: a scan of log₁₀ G, and finer steps around its best point.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::Result;

/// The powers of ten that G runs over, around the G of `rbf:scale`.
pub const DECADES: [f64; 2] = [-2.5, 1.5];
/// The finest step, in decades. All points of a curve take their G from one grid, since each G costs a factor of the kernel.
const STEP: f64 = 1.0 / 16.0;
/// The scan's step, in those.
const SCAN: usize = 8;

/// For each of so many points, its best G. `shortfalls` gives the measure at each of them for one G, where it has one.
pub fn best_gammas(
    scale: f64,
    points: usize,
    mut shortfalls: impl FnMut(f64) -> Result<Vec<Option<f64>>>,
) -> Result<Vec<f64>> {
    let gamma_at = |place: usize| scale * 10f64.powf(DECADES[0] + STEP * place as f64);
    let (last, mut known) = (((DECADES[1] - DECADES[0]) / STEP).round() as usize, BTreeMap::new());
    let mut best_among = |point: usize, places: Vec<usize>| -> Result<usize> {
        let mut best = (f64::INFINITY, places[places.len() / 2]);
        for place in places {
            let found = match known.entry(place) {
                Entry::Occupied(found) => found.into_mut(),
                Entry::Vacant(empty) => empty.insert(shortfalls(gamma_at(place))?),
            };
            best = found[point].filter(|&value| value < best.0).map_or(best, |value| (value, place));
        }
        Ok(best.1)
    };
    let best = |point: usize| {
        let mut place = best_among(point, (0..=last).step_by(SCAN).collect())?;
        for step in (1..=SCAN.ilog2()).map(|halvings| SCAN >> halvings) {
            place = best_among(point, vec![place.saturating_sub(step), place, last.min(place + step)])?;
        }
        Ok(gamma_at(place))
    };
    (0..points).map(best).collect()
}
