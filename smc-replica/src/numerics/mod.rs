//! Root finding and continuation, with no physics in them.

pub mod fixed_point;
pub mod newton;
pub mod scalar;
pub mod track;

/// The weights that give the polynomial through `nodes` at `target`.
pub fn lagrange_weights(nodes: impl Iterator<Item = f64> + Clone, target: f64) -> impl Iterator<Item = f64> {
    nodes.clone().enumerate().map(move |(i, node)| {
        let others = nodes.clone().enumerate().filter(|&(j, _)| j != i);
        others.map(|(_, other)| (target - other) / (node - other)).product()
    })
}

/// The places and weights of the last few `nodes`: the highest order that spans a short range and amplifies errors little.
pub fn extrapolation(
    nodes: impl ExactSizeIterator<Item = f64> + Clone,
    target: f64,
) -> impl Iterator<Item = (usize, f64)> {
    let count = nodes.len();
    let is_sound = |&(oldest, from): &(usize, f64)| {
        let amplification =
            || lagrange_weights(nodes.clone().skip(oldest), target).map(f64::abs).sum::<f64>();
        let order = (count - oldest) as i32;
        (order <= 2 || (target - from).abs() < 0.7) && amplification() < 1.5 * 2f64.powi(order) + 20.0
    };
    let oldest = nodes.clone().enumerate().find(is_sound).map_or(count, |node| node.0);
    (oldest..).zip(lagrange_weights(nodes.skip(oldest), target))
}

/// The value at `target` of the polynomial through `points`.
pub fn interpolate(points: &[(f64, f64)], target: f64) -> f64 {
    lagrange_weights(points.iter().map(|point| point.0), target)
        .zip(points)
        .map(|(weight, point)| weight * point.1)
        .sum()
}
