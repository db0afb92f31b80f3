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

/// The value at `target` of the polynomial through `points`.
pub fn interpolate(points: &[(f64, f64)], target: f64) -> f64 {
    lagrange_weights(points.iter().map(|point| point.0), target)
        .zip(points)
        .map(|(weight, point)| weight * point.1)
        .sum()
}
