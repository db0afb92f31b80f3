//! The smooth pieces of a loss, and what they say of a pattern with the slack u and the dual variable a = C·f.
//!
//! On a linear piece a is fixed, and u is free. On a kink u is fixed, and a is free between the slopes on its two sides.

use smc_core::Loss;
use smc_core::loss::{Piece, root_within};

use super::Design;
use super::cost::Cost;

/// Sums of the patterns' weights that differ by less than this part are equal but for rounding.
const EQUAL_WEIGHTS: f64 = 1e-13;

/// Where a dual variable puts its pattern.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    Linear,
    Kink,
    /// With ℓ″, if that is constant on the piece.
    Curved(Option<f64>),
}

pub struct Pieces {
    loss: Loss,
    /// In order of rising slack. Their duals are multiplied by C.
    pieces: Vec<Piece>,
    /// The a of each linear piece, ascending.
    linear_duals: Vec<f64>,
}

impl Pieces {
    pub fn of(Cost { loss, c }: Cost) -> Self {
        let (mut pieces, times_c) = (loss.ask(|loss| loss.pieces()), |f| if f == 0.0 { 0.0 } else { c * f });
        pieces.iter_mut().for_each(|piece| piece.duals = (times_c(piece.duals.0), times_c(piece.duals.1)));
        let linear = pieces.iter().filter(|piece| piece.curvature == Some(0.0));
        let linear_duals = linear.map(|piece| piece.duals.0).filter(|a| a.is_finite()).collect();
        Self { loss, pieces, linear_duals }
    }

    /// Those at C = 1, where a is f.
    pub fn of_loss(loss: Loss) -> Self {
        Self::of(Cost { loss, c: 1.0 })
    }

    pub fn knots(&self) -> impl Iterator<Item = f64> {
        self.pieces[1..].iter().map(|piece| piece.from)
    }

    /// The slack of each kink, and by how much a jumps there.
    pub fn kinks(&self) -> impl Iterator<Item = (f64, f64)> {
        let knots = self.pieces.windows(2).map(|pair| (pair[0].to, pair[1].duals.0 - pair[0].duals.1));
        knots.filter(|kink| kink.1 > 0.0)
    }

    pub fn has_kinks(&self) -> bool {
        self.kinks().next().is_some()
    }

    pub fn are_linear(&self) -> bool {
        self.pieces.iter().all(|piece| piece.curvature == Some(0.0))
    }

    /// The largest ℓ″ where a loss is likely to turn: on a quadratic piece, at the slack 0, and at its minimum.
    pub fn largest_curvature(&self) -> f64 {
        let slacks = self.minimisers().map(|ends| ends.1).into_iter().chain([0.0]);
        let sampled = slacks.map(|u| self.loss.ask(|loss| loss.derivatives(u).1));
        self.pieces.iter().filter_map(|piece| piece.curvature).chain(sampled).fold(0.0, f64::max)
    }

    fn bounds(&self) -> (f64, f64) {
        (self.pieces[0].duals.0, self.pieces[self.pieces.len() - 1].duals.1)
    }

    /// The range around a in which the dual term is smooth. On a linear piece that is a alone.
    pub fn range_around(&self, a: f64) -> (f64, f64) {
        self.linear_duals.iter().fold(self.bounds(), |(lower, upper), &end| {
            (if end <= a { end } else { lower }, if end >= a { end.min(upper) } else { upper })
        })
    }

    /// How far a can move either way within that range.
    pub fn room(&self, a: f64) -> f64 {
        let (lower, upper) = self.range_around(a);
        (a - lower).min(upper - a)
    }

    /// How far a can move either way and stay on a kink; 0 if it is on none.
    pub fn room_on_kink(&self, a: f64) -> f64 {
        self.pieces.windows(2).map(|pair| (a - pair[0].duals.1).min(pair[1].duals.0 - a)).fold(0.0, f64::max)
    }

    /// An a that is within the part `rounding` of a linear piece's counts as on that piece.
    pub fn place(&self, a: f64, rounding: f64) -> Place {
        if self.linear_duals.iter().any(|end| (a - end).abs() <= rounding * end.abs()) {
            return Place::Linear;
        }
        let piece = self.pieces.iter().find(|piece| a <= piece.duals.1);
        match piece.unwrap_or(&self.pieces[self.pieces.len() - 1]) {
            piece if a < piece.duals.0 && piece.from.is_finite() => Place::Kink,
            piece => Place::Curved(piece.curvature),
        }
    }

    /// The slacks between which f = 0, if there are such.
    pub fn flat_stretch(&self) -> Option<(f64, f64)> {
        let flat = || self.pieces.iter().filter(|piece| piece.duals == (0.0, 0.0));
        Some((flat().next()?.from, flat().next_back()?.to))
    }

    /// The least and the largest slack at which the loss is least, unless it falls for ever.
    pub fn minimisers(&self) -> Option<(f64, f64)> {
        if let Some(stretch) = self.flat_stretch() {
            return Some(stretch);
        }
        let piece = self.pieces.iter().find(|piece| piece.duals.1 > 0.0)?;
        let slack = if piece.duals.0 >= 0.0 {
            piece.from
        } else {
            let (from, to) = (piece.from, piece.to);
            self.loss.ask(|loss| root_within((from, to), 0f64.clamp(from, to), |u| loss.derivatives(u)))
        };
        slack.is_finite().then_some((slack, slack))
    }

    /// For linear pieces: the shift of b from `base` that minimises the loss; where a whole range does, its middle.
    ///
    /// It is the sum of a part from the targets and one from the `fields` and the knot, which are kept apart for their digits.
    pub fn central_shift(&self, design: &Design, base: f64, fields: &[f64]) -> (f64, f64) {
        let Design { labels, targets, weights, .. } = design;
        // The two parts of the shift that brings a pattern onto a kink, and what the loss's slope gains there.
        let mut kinks: Vec<[f64; 3]> = Vec::new();
        for (knot, jump) in self.kinks() {
            let of_pattern = |i: usize| {
                [labels[i] * targets[i] - base, -labels[i] * (fields[i] + knot), weights[i] * jump]
            };
            kinks.extend((0..fields.len()).map(of_pattern));
        }
        kinks.sort_unstable_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])).then(a[1].total_cmp(&b[1])));
        // The slope starts at minus this.
        let (lower, upper) = self.bounds();
        let start = upper * design.class_weight(1.0) - lower * design.class_weight(-1.0);
        let passing = |level: f64| {
            let mut sum = 0.0;
            let passes = |kink: &&[f64; 3]| {
                sum += kink[2];
                sum >= level
            };
            *kinks.iter().find(passes).unwrap_or(&kinks[kinks.len() - 1])
        };
        let [below, above] =
            [-EQUAL_WEIGHTS, EQUAL_WEIGHTS].map(|rounding| passing(start * (1.0 + rounding)));
        (0.5 * (below[0] + above[0]), 0.5 * (below[1] + above[1]))
    }
}
