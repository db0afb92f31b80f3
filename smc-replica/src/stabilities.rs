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
    fn deficit(&self, gamma: f64, v: f64) -> (f64, f64) {
        // In this order, the slack is exactly 0 at the atom's own γ.
        let slack = (self.margin() - gamma) * self.fields.norm();
        self.fields.response.deficit_for(slack, v)
    }

    fn margin(&self) -> f64 {
        self.fields.margin / self.fields.norm()
    }

    /// The density at `gamma`, without the atom.
    pub fn density(&self, gamma: f64) -> f64 {
        let of_cell = |(cell, slab, v): (&Cell, Slab, f64)| {
            let (deficit, stretch) = self.deficit(gamma, v);
            // `max` turns the 0·∞ of a far tail, or of a stability that never occurs, into 0.
            (stretch * cell.weight * slab.density(slab.standardise(deficit)).0).max(0.0)
        };
        self.loss_side.slabs(&self.fields).map(of_cell).sum::<f64>() + 0.0
    }

    /// The share of patterns with a stability of at most `gamma`, the atom included.
    pub fn cdf(&self, gamma: f64) -> f64 {
        self.loss_side.probability(&self.fields, |v| (self.deficit(gamma, v).0, f64::INFINITY)) + 0.0
    }

    /// The stability of the patterns that lie exactly on the margin, and their share, if any do.
    pub fn atom(&self) -> Option<(f64, f64)> {
        let response = self.fields.response;
        response.atom(self.fields.v)?;
        Some((
            self.margin(),
            self.loss_side.probability(&self.fields, |v| response.atom(v).unwrap_or_default()),
        ))
    }
}
