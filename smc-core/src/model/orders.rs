//! How a kernel's trace falls on the monomials of each order, in sums without cancelling terms.

use std::f64::consts::{LN_2, PI};

use super::kernel::Shape;

/// A named kernel's power series is followed up to this power.
const POWERS: usize = 1000;

/// The trace of Σ c_p (x·y/N)ᵖ, from p = 0, on each order.
///
/// (x·y/N)ᵖ puts on order l the probability that p random indices leave exactly l drawn an odd
/// number of times. This equals the Krawtchouk sum.
pub fn of_series(coefficients: impl IntoIterator<Item = f64>, dimension: usize) -> Vec<f64> {
    let (mut weights, mut odd_count) = (Vec::new(), vec![1.0]);
    for c in coefficients {
        weights.resize(odd_count.len(), 0.0);
        weights.iter_mut().zip(&odd_count).for_each(|(weight, probability)| *weight += c * probability);
        let mut next = vec![0.0; odd_count.len() + 1];
        for (order, probability) in odd_count.iter().enumerate().filter(|entry| *entry.1 > 1e-290) {
            next[order + 1] += probability * (dimension - order) as f64 / dimension as f64;
            next[order.saturating_sub(1)] += probability * order as f64 / dimension as f64;
        }
        next.truncate(dimension.saturating_add(1));
        odd_count = next;
    }
    weights
}

/// The traces of the orders up to `top`, and that of all higher ones. Without a dimension they are the c_p.
pub fn traces(shape: &Shape, dimension: Option<usize>, top: usize) -> (Vec<f64>, f64) {
    let mut all: Vec<f64> = match (shape, dimension) {
        (Shape::Polynomial(coefficients), None) => [&[0.0], &coefficients[..]].concat(),
        (Shape::Polynomial(coefficients), Some(dimension)) => {
            of_series([&[0.0], &coefficients[..]].concat(), dimension)
        }
        (Shape::Rbf(gamma), None) => by_ratios(-2.0 * gamma, |p| (2.0 * gamma / (p + 1.0)).ln()),
        (Shape::Rbf(gamma), Some(dimension)) => {
            let flip = -0.5 * (-4.0 * gamma / dimension as f64).exp_m1();
            binomial_law(dimension, flip)
        }
        (Shape::ArcCosine | Shape::Tangent, _) => {
            let series = arc_cosine_series(*shape == Shape::Tangent);
            let rest = 1.0 - series.iter().sum::<f64>();
            dimension.map_or(series.clone(), |dimension| {
                // So high a power is even, and spreads like the whole cube.
                let spread = binomial_law(dimension, 0.5).into_iter().enumerate().step_by(2);
                let mut weights = of_series(series, dimension);
                spread.for_each(|(order, share)| {
                    weights.get_mut(order).into_iter().for_each(|own| *own += 2.0 * rest * share)
                });
                weights
            })
        }
    };
    all.resize(all.len().max(top + 1), 0.0);
    let (tail, head) = (all.split_off(top + 1).iter().sum::<f64>(), all.iter().sum::<f64>());
    let is_whole = matches!(shape, Shape::Polynomial(_)) || dimension.is_some_and(|own| own <= POWERS);
    let is_summed = is_whole || (matches!(shape, Shape::Rbf(_)) && head > 0.5);
    (all, if is_summed { tail + 0.0 } else { 1.0 - head })
}

/// A sequence, from the logarithms of its first term and of the ratio of each next one.
fn by_ratios(first: f64, ratio: impl Fn(f64) -> f64) -> Vec<f64> {
    let next = |log: &mut f64, index: usize| Some(std::mem::replace(log, *log + ratio(index as f64)).exp());
    (0..=POWERS).scan(first, next).collect()
}

fn binomial_law(count: usize, chance: f64) -> Vec<f64> {
    let (count, log_rest) = (count as f64, if chance == 0.5 { -LN_2 } else { (-chance).ln_1p() });
    by_ratios(count * log_rest, |l| ((count - l).max(0.0) / (l + 1.0) * chance).ln() - log_rest)
}

fn arc_cosine_series(is_tangent: bool) -> Vec<f64> {
    let mut series = vec![PI.recip(), 0.5];
    for p in 0..POWERS - 1 {
        let power = p as f64;
        series.push(series[p] * (power - 1.0).powi(2) / ((power + 1.0) * (power + 2.0)));
    }
    let factor = |p: usize| if is_tangent { 0.5 * (p + 1) as f64 } else { 1.0 };
    series.iter().enumerate().map(|(p, c)| c * factor(p)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::binomial;

    #[test]
    fn finite_spectrum_equals_the_krawtchouk_sum() {
        let n = 9;
        let krawtchouk = |l: usize, j: usize| -> f64 {
            (0..=l).map(|i| (-1f64).powi(i as i32) * binomial(j, i) * binomial(n - j, l - i)).sum()
        };
        for shape in
            [Shape::Polynomial(vec![0.4, 0.1, 0.3, 0.2]), Shape::Rbf(0.7), Shape::ArcCosine, Shape::Tangent]
        {
            let (head, tail) = traces(&shape, Some(n), 6);
            assert!((head.iter().sum::<f64>() + tail - 1.0).abs() < 1e-13, "{shape:?}");
            for (l, weight) in head.into_iter().enumerate() {
                let term =
                    |j| binomial(n, j) * krawtchouk(l, j) * shape.value(1.0 - 2.0 * j as f64 / n as f64);
                assert!(
                    (weight - (0..=n).map(term).sum::<f64>() / 512.0).abs() < 1e-13,
                    "{shape:?}, order {l}"
                );
            }
        }
    }
}
