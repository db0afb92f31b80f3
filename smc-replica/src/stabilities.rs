//! The stabilities after training. A pattern ends at the slack y if its deficit was y + V·f(y), whose law is known.

use std::sync::Arc;

use smc_core::numeric::{Cell, Slab};

use crate::loss_side::{Fields, LossSide};

/// The distribution of the stability γ = h/√Q over the training patterns.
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
        if gamma.abs() < 0.5 * self.margin() {
            (
                Fields { margin: 0.0, majority_slack: fields.majority_slack - fields.margin, ..fields },
                -gamma * fields.norm(),
            )
        } else {
            (fields, self.slack(gamma))
        }
    }

    fn slack(&self, gamma: f64) -> f64 {
        // In this order, it is exactly 0 at the atom's own γ.
        (self.margin() - gamma) * self.fields.norm()
    }

    fn margin(&self) -> f64 {
        self.fields.margin / self.fields.norm()
    }

    /// The density at `gamma`, without the atom.
    pub fn density(&self, gamma: f64) -> f64 {
        let (fields, level) = self.measured_at(gamma);
        let of_cell = |(cell, slab, v): (&Cell, Slab, f64)| {
            let (shift, jacobian) = self.loss_side.response(&fields).shift_at(self.slack(gamma), v);
            // `max` turns the 0·∞ of a far tail, or of a stability that never occurs, into 0.
            (jacobian * cell.weight * slab.density(slab.standardise(level + shift)).0).max(0.0)
        };
        self.loss_side.slabs(&fields).map(of_cell).sum::<f64>() + 0.0
    }

    /// The share of patterns with a stability of at most `gamma`, the atom included.
    pub fn cdf(&self, gamma: f64) -> f64 {
        let (fields, level) = self.measured_at(gamma);
        let range = |v: f64| {
            (level + self.loss_side.response(&fields).shift_at(self.slack(gamma), v).0, f64::INFINITY)
        };
        self.loss_side.probability(&fields, range) + 0.0
    }

    /// The stability of the patterns that lie exactly on the margin, and their share, if any do.
    pub fn atom(&self) -> Option<(f64, f64)> {
        let response = self.loss_side.response(&self.fields);
        response.atom(self.fields.v)?;
        Some((
            self.margin(),
            self.loss_side.probability(&self.fields, |v| response.atom(v).unwrap_or_default()),
        ))
    }
}
