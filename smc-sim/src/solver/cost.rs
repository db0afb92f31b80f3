//! The cost C·ℓ of one pattern, as a function of its slack u = 1 − h and of its dual variable a = −C·ℓ′(h).

use smc_core::Loss;
use smc_core::linalg::sum_over;
use smc_core::loss::{Pass, Properties, ScalarLoss};

/// A dual that is a quadratic on a box: minimise ½|Zᵀa|² + ½D|a|² − Σa over 0 ≤ a ≤ U.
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

impl Cost {
    /// The dual of the hard margin is the hinge's without its upper bound.
    pub const HARD: Self = Self { loss: Loss::HINGE, c: f64::INFINITY };

    pub fn is_hard(self) -> bool {
        self.c.is_infinite()
    }

    pub fn properties(self) -> Properties {
        self.loss.properties()
    }

    pub fn as_box(self) -> Option<BoxDual> {
        let (lower, upper) = self.bounds();
        let curvature = self.properties().dual_curvature.filter(|_| lower == 0.0)?;
        Some(BoxDual { diagonal: curvature / self.c, upper })
    }

    /// The range of a dual variable.
    pub fn bounds(self) -> (f64, f64) {
        let (lower, upper) = self.properties().dual_range;
        (if lower == 0.0 { 0.0 } else { self.c * lower }, self.c * upper)
    }

    /// The nearest dual variable in that range.
    pub fn clamped(self, a: f64) -> f64 {
        let (lower, upper) = self.bounds();
        a.max(lower).min(upper)
    }

    /// −ℓ′ and ℓ″, away from any kink.
    pub fn derivatives(self, slack: f64) -> (f64, f64) {
        self.loss.ask(|loss| loss.derivatives(slack))
    }

    /// Σ C·ℓ, and the sum of the patterns' parts of the duality gap, once the fields are multiplied by 1 + `scaling`.
    pub fn sums(self, weights: &[f64], duals: &[f64], slacks: &[f64], scaling: f64) -> [f64; 2] {
        // The largest finite C stands in for the hard margin's, so that a slack of 0 costs 0.
        self.loss.dispatch(Sums { c: self.c.min(f64::MAX), columns: [weights, duals, slacks], scaling })
    }
}

struct Sums<'a> {
    c: f64,
    columns: [&'a [f64]; 3],
    scaling: f64,
}

impl Pass for Sums<'_> {
    type Output = [f64; 2];

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> [f64; 2] {
        let Self { c, columns, scaling } = self;
        sum_over(
            columns,
            #[inline(always)]
            move |[weight, a, u]| {
                let (cost, gap) = loss.cost_and_gap(c, a, u - scaling * (1.0 - u));
                [weight * cost, weight * gap]
            },
        )
    }
}
