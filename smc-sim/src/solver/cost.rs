//! C·ℓ, pattern by pattern, as a function of the slack u = 1 − h.

use smc_core::Loss;
use smc_core::kinds::LossKind;

use smc_core::linalg::sum_over;

/// The dual of k = 1, k = 2 and the hard margin: minimise ½|Zᵀa|² + ½D|a|² − Σa over 0 ≤ a ≤ U.
#[derive(Debug, Clone, Copy)]
pub struct BoxDual {
    pub diagonal: f64,
    pub upper: f64,
}

/// An infinite C is the hard margin.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub loss: Loss,
    pub c: f64,
}

fn softplus(x: f64) -> f64 {
    Loss::Logistic.value(-x)
}

impl Cost {
    pub const HARD: Self = Self { loss: Loss::HINGE, c: f64::INFINITY };

    pub fn is_hard(self) -> bool {
        self.c.is_infinite()
    }

    pub fn as_box(self) -> Option<BoxDual> {
        match self.loss.exponent() {
            Some(1.0) => Some(BoxDual { diagonal: 0.0, upper: self.c }),
            Some(2.0) => Some(BoxDual { diagonal: 0.5 / self.c, upper: f64::INFINITY }),
            _ => None,
        }
    }

    /// The range of a pull.
    pub fn bounds(self) -> (f64, f64) {
        match self.loss.kind() {
            LossKind::Slack(1.0) | LossKind::Logistic => (0.0, self.c),
            LossKind::Slack(_) => (0.0, f64::INFINITY),
            LossKind::Square => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// −ℓ′ and ℓ″, away from any kink.
    #[inline(always)]
    pub fn derivatives(self, slack: f64) -> (f64, f64) {
        match self.loss.kind() {
            LossKind::Slack(k) if slack > 0.0 => {
                let pull = k * slack.powf(k - 1.0);
                (pull, (k - 1.0) * pull / slack)
            }
            LossKind::Slack(_) => (0.0, 0.0),
            LossKind::Logistic => logistic_derivatives(slack),
            LossKind::Square => (2.0 * slack, 2.0),
        }
    }

    /// Σ C·ℓ, and the sum of each pattern's part of the duality gap, C·ℓ(h) + C·ℓ*(−a/C) + a·h.
    ///
    /// Each part is 0 or more, and is written so that nothing in it cancels.
    /// The slacks are those of (1 + `stretch`) times the fields.
    pub fn sums(self, weights: &[f64], pulls: &[f64], slacks: &[f64], stretch: f64) -> [f64; 2] {
        #[inline(always)]
        fn add(columns: [&[f64]; 3], stretch: f64, terms: impl Fn(f64, f64) -> (f64, f64)) -> [f64; 2] {
            sum_over(
                columns,
                #[inline(always)]
                move |[weight, a, u]| {
                    let (loss, gap) = terms(a, u - stretch * (1.0 - u));
                    [weight * loss, weight * gap]
                },
            )
        }
        // The largest finite C stands in for the hard margin's, so that a slack of 0 costs 0.
        let (c, columns) = (self.c.min(f64::MAX), [weights, pulls, slacks]);
        let (per_pull, positive) = (0.5 / c, |u: f64| if u > 0.0 { u } else { 0.0 });
        let quadratic = move |a: f64, u: f64| (c * u * u, c * (u - per_pull * a).powi(2));
        match self.loss.kind() {
            LossKind::Slack(1.0) => {
                add(columns, stretch, move |a, u| (c * positive(u), (c - a) * positive(u) + a * positive(-u)))
            }
            LossKind::Slack(2.0) => add(columns, stretch, move |a, u| {
                let (loss, gap) = quadratic(a, positive(u));
                (loss, gap + a * positive(-u))
            }),
            LossKind::Square => add(columns, stretch, quadratic),
            LossKind::Slack(k) => add(columns, stretch, move |a, u| power_terms(k, c, a, u)),
            LossKind::Logistic => {
                add(columns, stretch, move |a, u| (c * softplus(u - 1.0), c * divergence(a / c, 1.0 - u)))
            }
        }
    }
}

#[inline(always)]
pub fn logistic_derivatives(slack: f64) -> (f64, f64) {
    let small = decay((slack - 1.0).abs());
    let large = 1.0 / (1.0 + small);
    (if slack > 1.0 { large } else { small * large }, small * large * large)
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

fn power_terms(k: f64, c: f64, a: f64, u: f64) -> (f64, f64) {
    let loss = c * u.max(0.0).powf(k);
    // ln of the slack at which a is the pull, over u.
    let x = (a * u / (k * loss)).ln() / (k - 1.0);
    let gap = if u <= 0.0 || x.is_nan() || k * x > 1.0 {
        loss - a * u + (1.0 - 1.0 / k) * a * (a / (k * c)).powf(1.0 / (k - 1.0))
    } else if (k * x).abs() < 1e-4 {
        loss * 0.5 * k * (k - 1.0) * x * x
    } else {
        loss * ((k - 1.0) * (k * x).exp_m1() - k * ((k - 1.0) * x).exp_m1())
    };
    (loss, gap)
}

/// Kullback and Leibler's divergence of a coin with chance p from one with chance 1/(1 + eʰ).
fn divergence(p: f64, h: f64) -> f64 {
    // By symmetry, look at the side that is the less likely.
    let (p, h) = if h < 0.0 { (1.0 - p, -h) } else { (p, h) };
    let q = Loss::Logistic.pull(h);
    if (p - q).abs() < 1e-4 * q {
        return 0.5 * (p - q) * (p / q - 1.0) / (1.0 - q);
    }
    let likely = if p < 1.0 { (1.0 - p) * ((-p).ln_1p() + softplus(-h)) } else { 0.0 };
    likely + if p > 0.0 { p * (p.ln() + softplus(h)) } else { 0.0 }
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

    #[test]
    fn a_patterns_gap_is_primal_less_dual_and_keeps_its_digits() {
        let powers = [1.0, 1.3, 2.0, 4.0].map(|k| Loss::slack(k).unwrap());
        for loss in powers.into_iter().chain([Loss::Logistic, Loss::Square]) {
            let cost = Cost { loss, c: 3.0 };
            let gap = |a: f64, u: f64| cost.sums(&[1.0], &[a], &[u], 0.0)[1];
            for (a, u) in [(0.4, 0.7), (2.5, -0.3), (1.0, 2.0), (0.0, 0.5)] {
                // −C·ℓ*(−a/C) is the least C·ℓ(h) + a·h.
                let at = |h: f64| 3.0 * loss.value(h) + a * h;
                let least = (-40_000..=40_000).map(|i| at(1e-3 * f64::from(i))).fold(f64::INFINITY, f64::min);
                assert!((gap(a, u) - (at(1.0 - u) - least)).abs() < 1e-4, "{loss} at {a}, {u}");
            }
            let (pull, curvature) = cost.derivatives(0.7);
            let expected = 1.5 * curvature * 1e-20;
            assert!((gap(3.0 * pull, 0.7 + 1e-10) - expected).abs() <= 1e-4 * expected, "{loss}");
        }
    }
}
