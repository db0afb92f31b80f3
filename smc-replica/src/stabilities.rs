use std::sync::Arc;

use crate::loss_side::{Fields, LossSide};

/// The distribution of the stability γ = h/√Q over the training patterns.
#[derive(Debug, Clone)]
pub struct Stabilities {
    pub(crate) loss_side: Arc<LossSide>,
    pub(crate) fields: Fields,
}

impl Stabilities {
    fn deficit(&self, gamma: f64) -> (f64, f64) {
        // In this order, the slack is exactly 0 at the atom's own γ.
        let slack = (self.margin() - gamma) * self.fields.norm();
        self.fields.response.deficit_for(slack, self.fields.v)
    }

    fn margin(&self) -> f64 {
        self.fields.margin / self.fields.norm()
    }

    /// The density at `gamma`, without the atom.
    pub fn density(&self, gamma: f64) -> f64 {
        let (deficit, stretch) = self.deficit(gamma);
        if !deficit.is_finite() {
            return 0.0;
        }
        let slabs = self.loss_side.slabs(&self.fields);
        // `max` also turns the 0·∞ of a far tail into 0.
        (stretch
            * slabs.map(|(cell, slab)| cell.weight * slab.density(slab.standardise(deficit)).0).sum::<f64>())
        .max(0.0)
    }

    /// The share of patterns with a stability of at most `gamma`, the atom included.
    pub fn cdf(&self, gamma: f64) -> f64 {
        self.loss_side.probability(&self.fields, self.deficit(gamma).0, f64::INFINITY) + 0.0
    }

    /// The stability of the patterns that lie exactly on the margin, and their share, if any do.
    pub fn atom(&self) -> Option<(f64, f64)> {
        let (from, to) = self.fields.response.atom(self.fields.v)?;
        Some((self.margin(), self.loss_side.probability(&self.fields, from, to)))
    }
}
