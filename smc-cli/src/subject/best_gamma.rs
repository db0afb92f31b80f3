//! The G of the RBF kernel at which a data set's theory is best: a scan of log₁₀ G, and the vertex of a parabola through its best points.

use crate::Result;

/// The powers of ten that G runs over, around the G of `rbf:scale`.
pub const DECADES: [f64; 2] = [-2.5, 1.5];
/// In decades. The error changes over a decade or more.
const STEP: f64 = 0.5;

/// For each of so many points, its best G. `shortfalls` gives the measure at each of them for one G, where it has one.
pub fn best_gammas(
    scale: f64,
    points: usize,
    mut shortfalls: impl FnMut(f64) -> Result<Vec<Option<f64>>>,
) -> Result<Vec<f64>> {
    let gamma_at = |place: f64| scale * 10f64.powf(DECADES[0] + STEP * place);
    let places = 0..=((DECADES[1] - DECADES[0]) / STEP).round() as usize;
    let scan = places.map(|place| shortfalls(gamma_at(place as f64))).collect::<Result<Vec<_>>>()?;
    let best = |point: usize| {
        let at = |place: usize| *scan.get(place)?.get(point)?;
        let values = (0..scan.len()).filter_map(|place| Some((place, at(place)?)));
        let Some((place, least)) = values.min_by(|a, b| a.1.total_cmp(&b.1)) else { return scale };
        let shift = at(place.wrapping_sub(1))
            .zip(at(place + 1))
            .map(|(left, right)| 0.5 * (left - right) / (left + right - 2.0 * least));
        gamma_at(place as f64 + shift.filter(|shift| shift.is_finite()).unwrap_or(0.0))
    };
    Ok((0..points).map(best).collect())
}
