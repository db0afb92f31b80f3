//! The logistic loss, ℓ = ln(1 + e⁻ʰ). Its f = 1/(1 + eʰ) is the chance that it gives to the wrong label.

use super::scalar::{Properties, ScalarLoss, Tail};

/// Below this relative difference of two chances, their divergence is its second-order term.
const SECOND_ORDER_BELOW: f64 = 1e-4;

#[derive(Clone, Copy)]
pub struct Logistic;

impl ScalarLoss for Logistic {
    #[inline]
    fn properties(&self) -> Properties {
        Properties::smooth(Tail::Exponential, (0.0, 1.0))
    }

    #[inline]
    fn value(&self, h: f64) -> f64 {
        (-h).max(0.0) + (-h.abs()).exp().ln_1p()
    }

    #[inline]
    fn slope(&self, h: f64) -> f64 {
        -1.0 / (1.0 + h.exp())
    }

    fn curvature(&self, h: f64) -> f64 {
        0.5 / (1.0 + h.cosh())
    }

    /// The entropy of a coin with the chance f.
    fn dual_term(&self, f: f64) -> f64 {
        [f, 1.0 - f].into_iter().filter(|&p| p > 0.0).map(|p| -p * p.ln()).sum()
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        let small = decay((u - 1.0).abs());
        let large = 1.0 / (1.0 + small);
        (if u > 1.0 { large } else { small * large }, small * large * large)
    }

    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        (c * self.value(1.0 - u), c * divergence(a / c, 1.0 - u))
    }

    fn constant_slack(&self, log_odds: f64) -> f64 {
        1.0 - log_odds
    }
}

/// Kullback and Leibler's divergence of a coin with chance p from one with chance q = 1/(1 + eʰ).
fn divergence(p: f64, h: f64) -> f64 {
    // By symmetry, look at the side that is the less likely.
    let (p, h) = if h < 0.0 { (1.0 - p, -h) } else { (p, h) };
    let q = -Logistic.slope(h);
    if (p - q).abs() < SECOND_ORDER_BELOW * q {
        return 0.5 * (p - q) * (p / q - 1.0) / (1.0 - q);
    }
    let likely = if p < 1.0 { (1.0 - p) * ((-p).ln_1p() + Logistic.value(h)) } else { 0.0 };
    likely + if p > 0.0 { p * (p.ln() + Logistic.value(-h)) } else { 0.0 }
}

/// e⁻ˣ for x ≥ 0, without calls or branches, so that loops over it are vectorised. It is 0 in place of a subnormal.
#[inline(always)]
fn decay(x: f64) -> f64 {
    // Adding this rounds to a whole number, which the last bits then hold.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    // ln 2, in a part whose multiples are exact, and the rest.
    const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut order) = ([1.0; 14], 1);
        while order < 14 {
            terms[order] = terms[order - 1] / order as f64;
            order += 1;
        }
        terms
    };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let rest = (halvings * LN_2.0 - x) + halvings * LN_2.1;
    // Taylor's series, with its even and its odd terms side by side.
    let (square, mut even, mut odd) = (rest * rest, 0.0, 0.0);
    for pair in [12, 10, 8, 6, 4, 2] {
        (even, odd) = ((even + TAYLOR[pair]) * square, (odd + TAYLOR[pair + 1]) * square);
    }
    let series = 1.0 + (rest + (even + rest * odd));
    if x > 708.0 { 0.0 } else { series * f64::from_bits(1023u64.wrapping_sub(rounded.to_bits()) << 52) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decay_is_the_exponential_to_rounding() {
        for x in (0..70_800).map(|i| 0.01 * f64::from(i)).chain([1e-300, 1e-9]) {
            assert!((decay(x) / (-x).exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert!(decay(709.0) == 0.0 && decay(f64::INFINITY) == 0.0 && decay(f64::NAN).is_nan());
    }
}
