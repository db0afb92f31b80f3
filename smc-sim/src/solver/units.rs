//! The units of a loss on one training set. They set step sizes and ranges of C, and never enter a certificate.
//!
//! A regression's targets come in any unit, and a formula may have any factor. What tells a small C from a large one is
//! C·|x|² times the loss's usual curvature.

use smc_core::Loss;
use smc_core::linalg::{largest_over, median};

use super::Design;
use super::constant::Constant;
use super::pieces::Pieces;

/// A residual that is within this part of the largest from the loss's minimum lies there but for rounding, as tied targets do.
const ROUNDING: f64 = 1e-13;

/// Powers of ten, so that they do not wander from one training set to the next. A classifier's named loss has 1 for both.
#[derive(Debug, Clone, Copy)]
pub struct Units {
    /// The usual size of a slack.
    pub slack: f64,
    /// The usual loss, over the square of that.
    pub curvature: f64,
}

impl Units {
    pub fn of(design: &Design, loss: Loss) -> Self {
        Self::new(design, loss, Constant::new(design, loss))
    }

    pub fn new(design: &Design, loss: Loss, constant: Constant) -> Self {
        let rounded = |size: Option<f64>, round: fn(f64) -> f64| {
            size.filter(|size| size.is_normal()).map_or(1.0, |size| 10f64.powf(round(size.log10())))
        };
        let has_margin = loss.properties().knot_order.is_some();
        let minimisers = || Pieces::of_loss(loss).minimisers().unwrap_or_default();
        loss.ask(|loss| {
            let cost = |u: f64| loss.cost_and_gap(1.0, loss.derivatives(u).0, u).0;
            if !design.is_regression {
                // How far the field must go from 0 for the loss's tangent to reach its least value.
                let reach = (!has_margin).then(|| cost(1.0) / loss.derivatives(1.0).0);
                let slack = rounded(reach, f64::trunc);
                return Self { slack, curvature: rounded(Some(cost(1.0) / (slack * slack)), f64::round) };
            }
            let (residuals, (from, to)) = (constant.slacks(design), minimisers());
            let rounding = ROUNDING * largest_over([&residuals], |[u]| u.abs());
            let residuals = residuals.into_iter().filter(|u| !(from - rounding..=to + rounding).contains(u));
            let (mut sizes, mut curvatures): (Vec<f64>, Vec<f64>) =
                residuals.map(|u| (u.abs(), cost(u) / (u * u))).filter(|pair| pair.1.is_normal()).unzip();
            Self {
                slack: rounded(median(&mut sizes), f64::round),
                curvature: rounded(median(&mut curvatures), f64::round),
            }
        })
    }
}
