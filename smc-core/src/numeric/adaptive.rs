//! Adaptive quadrature, by the Clenshaw–Curtis rules of 17 and 33 nodes. The one's nodes are among the other's, and
//! both reach the ends of a panel, so that no step in the integrand goes unseen.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// The intervals between the nodes of the finer rule.
const ORDER: usize = 32;
/// An integrand that needs more panels than this is noise.
const MAX_PANELS: usize = 4000;

/// Each node on [0, 1], with its weights in the finer rule and in the coarser.
static RULE: LazyLock<Vec<(f64, [f64; 2])>> = LazyLock::new(|| {
    let weight = |node: usize, order: usize| {
        let angle = PI * node as f64 / order as f64;
        let term = |j: usize| if 2 * j == order { 1.0 } else { 2.0 } * (2.0 * j as f64 * angle).cos() / (4 * j * j - 1) as f64;
        (1.0 - (1..=order / 2).map(term).sum::<f64>()) / order as f64
            * if node.is_multiple_of(order) { 0.5 } else { 1.0 }
    };
    let entry = |i: usize| {
        let coarse = if i.is_multiple_of(2) { weight(i / 2, ORDER / 2) } else { 0.0 };
        ((0.5 * PI * i as f64 / ORDER as f64).sin().powi(2), [weight(i, ORDER), coarse])
    };
    (0..=ORDER).map(entry).collect()
});

/// A panel is done once the rules agree to this part of the whole. On a smooth one, the finer then has about twice the digits.
#[derive(Clone, Copy)]
pub struct Adaptive(pub f64);

/// [`Adaptive::normal_means`] to all digits, or to ten where a function jumps between the knots.
pub fn normal_means<const K: usize>(knots: &[f64], functions: impl FnMut(f64) -> [f64; K]) -> [f64; K] {
    Adaptive(1e-10).normal_means(knots, functions)
}

impl Adaptive {
    /// The integrals of K functions from the first of the ascending `edges` to the last. They may jump at an edge.
    ///
    /// Each is accurate relative to the integral of its absolute value. All are NaN if that cannot be reached.
    pub fn integrate<const K: usize>(
        self,
        edges: &[f64],
        mut functions: impl FnMut(f64) -> [f64; K],
    ) -> [f64; K] {
        let mut sizes = [0.0; K];
        let mut panel = |from: f64, to: f64, sizes: &mut [f64; K]| {
            let (mut fine, mut coarse, mut size) = ([0.0; K], [0.0; K], [0.0; K]);
            for &(node, weights) in RULE.iter() {
                let values = functions((from + node * (to - from)).max(from.next_up()).min(to.next_down()));
                for (k, value) in values.into_iter().map(|value| value * (to - from)).enumerate() {
                    fine[k] += weights[0] * value;
                    coarse[k] += weights[1] * value;
                    size[k] += weights[0] * value.abs();
                }
            }
            sizes.iter_mut().zip(size).for_each(|(largest, size)| *largest = size.max(*largest));
            (from, to, fine, coarse)
        };
        let pairs = edges.windows(2).filter(|pair| pair[0] < pair[1]);
        let mut pending: Vec<_> = pairs.map(|pair| panel(pair[0], pair[1], &mut sizes)).collect();
        let mut total = [0.0; K];
        for _ in 0..MAX_PANELS + edges.len() {
            let Some((from, to, fine, coarse)) = pending.pop() else { return total };
            let middle = 0.5 * (from + to);
            if from < middle && middle < to && (0..K).any(|k| (fine[k] - coarse[k]).abs() > self.0 * sizes[k])
            {
                pending.extend([panel(from, middle, &mut sizes), panel(middle, to, &mut sizes)]);
            } else {
                total.iter_mut().zip(fine).for_each(|(total, part)| *total += part);
            }
        }
        [f64::NAN; K]
    }

    /// The means of K functions of a standard normal variable, which are smooth but at the `knots`.
    pub fn normal_means<const K: usize>(
        self,
        knots: &[f64],
        mut functions: impl FnMut(f64) -> [f64; K],
    ) -> [f64; K] {
        use super::normal::{REACH, density};
        /// On these panels, the density times a slowly varying function needs no bisection.
        const EDGES: [f64; 7] = [-REACH, -6.5, -3.25, 0.0, 3.25, 6.5, REACH];
        let mut edges: Vec<f64> =
            knots.iter().copied().filter(|knot| knot.abs() < REACH).chain(EDGES).collect();
        edges.sort_by(f64::total_cmp);
        self.integrate(&edges, |x| {
            let weight = density(x);
            functions(x).map(|value| weight * value)
        })
    }
}

/// Bisects the panels between `edges` until a polynomial of degree 16 is within `tolerance` of the function on each.
///
/// A narrow panel may be off by more, as long as that adds no more to an integral than rounding does.
/// `None` if that takes too many panels.
pub fn resolve(edges: &[f64], tolerance: f64, function: impl Fn(f64) -> f64) -> Option<Vec<f64>> {
    const DEGREE: usize = ORDER / 2;
    let mut resolved = vec![*edges.first()?];
    let mut pending: Vec<f64> = edges[1..].iter().rev().copied().collect();
    while let (Some(&from), Some(&to)) = (resolved.last(), pending.last()) {
        // The last two Chebyshev coefficients, one for each parity.
        let mut last = [0.0; 2];
        for (i, &(node, _)) in RULE.iter().step_by(2).enumerate() {
            let value = function((from + node * (to - from)).max(from.next_up()).min(to.next_down()));
            let term = value * (-1f64).powi(i as i32) * if i.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
            last = [last[0] + term / DEGREE as f64, last[1] + term * (2.0 - 4.0 * node) / DEGREE as f64];
        }
        let error = last[0].abs() + last[1].abs();
        if error > tolerance && error * (to - from) > f64::EPSILON {
            pending.push(0.5 * (from + to));
        } else {
            resolved.extend(pending.pop());
        }
        if resolved.len() + pending.len() > MAX_PANELS {
            return None;
        }
    }
    Some(resolved)
}

#[cfg(test)]
mod tests {
    use super::super::normal;
    use super::*;

    #[test]
    fn a_hidden_step_and_a_root_are_integrated() {
        let [step, root, moment] = normal_means(&[], |x| [f64::from(x > 0.001), x.abs().sqrt(), x.powi(4)]);
        assert!((step - normal::tail(0.001)).abs() < 1e-9);
        assert!((root - 2f64.powf(0.25) * libm::tgamma(0.75) / PI.sqrt()).abs() < 1e-10);
        assert!((moment - 3.0).abs() < 1e-14);
        assert!(Adaptive(1e-10).integrate(&[0.0, 1.0], |x| [(1e9 * x).sin()])[0].is_nan());
    }
}
