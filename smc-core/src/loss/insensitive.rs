//! The ε-insensitive loss of support vector regression, ℓ = (|r| − ε)₊ᵏ: a power of the slack on each side of a tube.
//!
//! A residual r stands where a classifier has its slack u.

use super::scalar::{Piece, Properties, Proximal, ScalarLoss, Tail};

#[derive(Clone, Copy)]
pub struct Insensitive<L> {
    /// ε.
    pub tube: f64,
    /// u₊ᵏ.
    pub side: L,
}

impl<L: ScalarLoss> ScalarLoss for Insensitive<L> {
    #[inline]
    fn properties(&self) -> Properties {
        let side = self.side.properties();
        Properties {
            dual_curvature: side.dual_curvature.filter(|_| self.tube == 0.0),
            has_sharp_knot: side.is_singular(),
            is_somewhere_flat: self.tube > 0.0,
            ..Properties::smooth(Tail::Rising, (-side.dual_range.1, side.dual_range.1))
        }
    }

    fn value(&self, h: f64) -> f64 {
        self.at_slack(1.0 - h)
    }

    fn slope(&self, h: f64) -> f64 {
        -self.derivatives(1.0 - h).0
    }

    fn curvature(&self, h: f64) -> f64 {
        self.derivatives(1.0 - h).1
    }

    fn dual_term(&self, f: f64) -> f64 {
        f + self.side.dual_term(f.abs()) - (1.0 + self.tube) * f.abs()
    }

    fn pieces(&self) -> Vec<Piece> {
        let (tube, side) = (self.tube, self.side.pieces()[1]);
        let above = Piece { from: tube, ..side };
        let below = Piece { from: -side.to, to: -tube, duals: (-side.duals.1, -side.duals.0), ..side };
        let inside = Piece { from: -tube, to: tube, duals: (0.0, 0.0), curvature: Some(0.0) };
        [below, inside, above].into_iter().filter(|piece| piece.from < piece.to).collect()
    }

    #[inline(always)]
    fn at_slack(&self, u: f64) -> f64 {
        self.side.cost_and_gap(1.0, 0.0, u.abs() - self.tube).0
    }

    #[inline(always)]
    fn derivatives(&self, u: f64) -> (f64, f64) {
        let (f, curvature) = self.side.derivatives(u.abs() - self.tube);
        (f.copysign(u) + 0.0, curvature)
    }

    /// The two sides' parts add up, and only one of them has a dual variable.
    #[inline(always)]
    fn cost_and_gap(&self, c: f64, a: f64, u: f64) -> (f64, f64) {
        let above = self.side.cost_and_gap(c, a.max(0.0), u - self.tube);
        let below = self.side.cost_and_gap(c, (-a).max(0.0), -u - self.tube);
        (above.0 + below.0, above.1 + below.1)
    }

    #[inline(always)]
    fn proximal(&self, c: f64, sigma: f64, deficit: f64) -> Proximal {
        let (sign, side) = (deficit.signum(), self.side.proximal(c, sigma, deficit.abs() - self.tube));
        Proximal { slack: sign * (side.slack + self.tube), dual: sign * side.dual + 0.0, rate: side.rate }
    }
}
