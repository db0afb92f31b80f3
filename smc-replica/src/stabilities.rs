//! The stabilities after training. A pattern ends at the slack y if its deficit was y + V·f(y), whose law is known.

use std::sync::Arc;

use smc_core::numeric::{Cell, Slab};

use crate::loss_side::{Fields, Line, LossSide};

/// The distribution of the stability γ = h/√Q over the training patterns, as they are without any attack.
#[derive(Debug, Clone)]
pub struct Stabilities {
    pub(crate) loss_side: Arc<LossSide>,
    pub(crate) fields: Fields,
}

impl Stabilities {
    /// The fields, and the slack at `gamma`, with deficits measured from the margin or from 0, whichever is nearer.
    ///
    /// Beside a margin of 1, the fields of a faint student would round away.
    fn measured_at(&self, gamma: f64) -> (Fields, f64) {
        let fields = self.fields;
        if gamma.abs() < 0.5 * self.at_slack(0.0) {
            (
                Fields { margin: 0.0, majority_slack: fields.majority_slack - fields.margin, ..fields },
                fields.attack - gamma * fields.norm(),
            )
        } else {
            (fields, self.slack(gamma))
        }
    }

    /// Under any attack.
    fn slack(&self, gamma: f64) -> f64 {
        // At an atom's own γ it is exactly that of the kink.
        let on_kink =
            self.kinks().into_iter().map(|kink| kink.slack).find(|&slack| self.at_slack(slack) == gamma);
        on_kink.unwrap_or_else(|| (self.at_slack(0.0) - gamma) * self.fields.norm())
    }

    /// The stability of a pattern with this slack.
    fn at_slack(&self, slack: f64) -> f64 {
        ((self.fields.margin - slack) + self.fields.attack) / self.fields.norm()
    }

    fn kinks(&self) -> Vec<Line> {
        self.loss_side.response(self.fields.regime).kinks()
    }

    /// The density at `gamma`, without any atom.
    pub fn density(&self, gamma: f64) -> f64 {
        let (fields, level) = self.measured_at(gamma);
        let of_cell = |(cell, slab, v): (&Cell, Slab, f64)| {
            let (shift, jacobian) = self.loss_side.response(fields.regime).shift_at(self.slack(gamma), v);
            // `max` turns the 0·∞ of a far tail, or of a stability that never occurs, into 0.
            (jacobian * cell.weight * slab.density(slab.standardise(level + shift)).0).max(0.0)
        };
        self.loss_side.slabs(&fields).map(of_cell).sum::<f64>() + 0.0
    }

    /// The share of patterns with a stability of at most `gamma`, any atom included.
    pub fn cdf(&self, gamma: f64) -> f64 {
        let (fields, level) = self.measured_at(gamma);
        let range = |v: f64| {
            (level + self.loss_side.response(fields.regime).shift_at(self.slack(gamma), v).0, f64::INFINITY)
        };
        self.loss_side.probability(&fields, range) + 0.0
    }

    /// The stability of the patterns that lie exactly on the margin, and their share, if any do.
    ///
    /// Of a loss with several kinks, it is the largest of the [`atoms`](Self::atoms).
    pub fn atom(&self) -> Option<(f64, f64)> {
        self.atoms().into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// For each kink of the loss, the stability of the patterns that lie exactly on it, and their share.
    pub fn atoms(&self) -> Vec<(f64, f64)> {
        self.kinks().iter().rev().map(|kink| (self.at_slack(kink.slack), self.share_on(kink))).collect()
    }

    fn share_on(&self, kink: &Line) -> f64 {
        self.loss_side.probability(&self.fields, |v| (kink.ramp(v).from, kink.ramp(v).to))
    }
}
