//! The best constant classifier, with w = 0. It is the solution if its dual variables a have Zᵀa = 0, for the rows τx of Z.

use smc_core::Loss;

use super::Design;
use super::cost::Cost;

/// Zᵀa counts as zero once it has cancelled to this.
const CANCELLED: f64 = 1e-12;
/// A power just above 1 can hold the larger class this close to its kink. Weights of that size count as none.
const ON_KINK: f64 = 1e-11;
/// Weights that were made to balance the classes do so only to this rounding.
const EQUAL_CLASSES: f64 = 1e-13;
/// The proof is worth a try once the solver's Zᵀa has cancelled to this.
const NEARLY_CANCELLED: f64 = 1e3 * CANCELLED;
/// The relative gap that a class so close to its kink may leave.
const TIGHT: f64 = 10.0 * ON_KINK;

/// The b that minimises Σ ℓ(τb), or 0 without a bias.
#[derive(Debug, Clone, Copy)]
pub struct Constant {
    /// The label of the larger class; 0 if they are equal, or if there is no bias.
    pub majority: f64,
    /// ln of the larger class's weight over the smaller's.
    pub log_odds: f64,
    /// 1 − |b|, which is the larger class's slack.
    pub slack: f64,
}

impl Constant {
    pub fn new(design: &Design, loss: Loss) -> Self {
        let [positive, negative] =
            [1.0, -1.0].map(|label| design.bias_column().map_or(1.0, |_| design.class_weight(label)));
        if (positive - negative).abs() <= EQUAL_CLASSES * positive {
            return Self { majority: 0.0, log_odds: 0.0, slack: 1.0 };
        }
        let log_odds = (positive / negative).abs().ln().abs();
        let slack = loss.constant_slack(log_odds);
        Self { majority: (positive - negative).signum(), log_odds, slack }
    }

    pub fn bias(self) -> f64 {
        self.majority * (1.0 - self.slack)
    }

    pub fn is_one_class(self) -> bool {
        self.log_odds.is_infinite()
    }

    /// Each pattern's dual variable. At a kink any that balance will do, and these are even.
    pub fn duals(self, design: &Design, cost: Cost) -> Vec<f64> {
        let of_minority = cost.c * cost.derivatives(2.0 - self.slack).0;
        let of_majority = of_minority * (-self.log_odds).exp();
        design
            .labels
            .iter()
            .map(|&label| if label == self.majority { of_majority } else { of_minority })
            .collect()
    }

    /// The dual variables that prove w = 0 optimal, at every C alike. `duals` proposes those at a kink.
    pub fn proof(
        self,
        design: &Design,
        cost: Cost,
        duals: &[f64],
        combination_square: f64,
    ) -> Option<Vec<f64>> {
        if cost.is_hard() || !design.may_cancel(duals, combination_square, NEARLY_CANCELLED) {
            return None;
        }
        let mut proof = self.duals(design, cost);
        let is_on_kink = self.slack < ON_KINK && cost.properties().knot_order.is_some();
        for ((dual, &proposed), &label) in proof.iter_mut().zip(duals).zip(&design.labels) {
            if is_on_kink && label == self.majority {
                *dual = proposed;
            }
        }
        let slack = |&label: &f64| if label == self.majority { self.slack } else { 2.0 - self.slack };
        let is_tight = || {
            let slacks: Vec<f64> = design.labels.iter().map(slack).collect();
            let [primal, gap] = cost.sums(&design.weights, &proof, &slacks, 0.0);
            gap <= TIGHT * primal
        };
        (design.cancels(&proof, CANCELLED) && (!is_on_kink || is_tight())).then_some(proof)
    }
}
