//! The best constant, with w = 0. It is the solution if its dual variables a have Zᵀa = 0, for the rows τx of Z.

use smc_core::Loss;
use smc_core::linalg::{dot, median};
use smc_core::loss::{duals_at, root_within};

use super::Design;
use super::certificate::{NEARLY_CANCELLED, Problem};
use super::pieces::Pieces;

/// Zᵀa counts as zero once it has cancelled to this.
const CANCELLED: f64 = 1e-12;
/// A power just above 1 can hold patterns this close to its knot, in units of a slack. Weights of that size count as none.
pub const ON_KINK: f64 = 1e-11;
/// Over that distance f changes by more than this part of the largest f only on a kink.
const LEAST_JUMP: f64 = 1e-8;
/// Weights that were made to balance the classes do so only to this rounding.
const EQUAL_CLASSES: f64 = 1e-13;
/// The relative gap that patterns so close to a kink may leave.
pub const TIGHT: f64 = 10.0 * ON_KINK;

/// The b that minimises the loss at w = 0, or 0 without a bias. It has two parts, so that a slack on a kink is exact.
#[derive(Debug, Clone, Copy)]
pub struct Constant {
    /// The label of the larger class, or a number among a regression's targets. For a classifier with b = 0 it is 0.
    pub origin: f64,
    /// b − `origin`.
    pub offset: f64,
    /// Whether nothing is left to learn: there is one class only, or each residual has the least loss.
    pub is_perfect: bool,
}

impl Constant {
    const ZERO: Self = Self { origin: 0.0, offset: 0.0, is_perfect: false };

    pub fn new(design: &Design, loss: Loss) -> Self {
        match design.bias_column() {
            Some(_) if design.is_regression => Self::of_targets(design, loss),
            Some(_) => Self::of_classes(design, loss),
            None if design.is_regression => {
                let best = Pieces::of_loss(loss).minimisers();
                let fits_all = |(from, to)| design.targets.iter().all(|y| (from..=to).contains(y));
                Self { is_perfect: best.is_some_and(fits_all), ..Self::ZERO }
            }
            None => Self::ZERO,
        }
    }

    fn of_classes(design: &Design, loss: Loss) -> Self {
        let [positive, negative] = [1.0, -1.0].map(|label| design.class_weight(label));
        if (positive - negative).abs() <= EQUAL_CLASSES * positive {
            return Self::ZERO;
        }
        let (majority, log_odds) = ((positive - negative).signum(), (positive / negative).abs().ln().abs());
        let is_perfect = log_odds.is_infinite();
        let best = is_perfect.then(|| Pieces::of_loss(loss).minimisers()).flatten();
        match best.map_or_else(|| loss.constant_slack(log_odds), |(from, to)| 0f64.clamp(from, to)) {
            1.0 => Self::ZERO,
            slack => Self { origin: majority, offset: -majority * slack, is_perfect },
        }
    }

    fn of_targets(design: &Design, loss: Loss) -> Self {
        let (Design { targets, weights, .. }, pieces) = (design, Pieces::of_loss(loss));
        let [least, largest] = [f64::min, f64::max].map(|end| targets.iter().copied().fold(targets[0], end));
        let (from, to) = pieces.minimisers().unwrap_or_default();
        if largest - least <= to - from {
            return Self { origin: 0.5 * (least + largest), offset: -0.5 * (from + to), is_perfect: true };
        } else if pieces.are_linear() {
            let (origin, offset) = pieces.central_shift(design, 0.0, &vec![0.0; targets.len()]);
            return Self { origin, offset, is_perfect: false };
        }
        // The root of Σ f(y − b), in units of the targets' spread from their median.
        let middle = median(&mut targets.clone()).unwrap_or(0.0);
        let mut distances: Vec<f64> =
            targets.iter().map(|y| (y - middle).abs()).filter(|&distance| distance > 0.0).collect();
        let unit = median(&mut distances).unwrap_or(1.0);
        let bracket = ((least - to - middle) / unit, (largest - from - middle) / unit);
        let root = loss.ask(|loss| {
            root_within(bracket, 0f64.max(bracket.0).min(bracket.1), |x| {
                targets.iter().zip(weights).fold((0.0, 0.0), |(value, slope), (y, weight)| {
                    let (f, curvature) = loss.derivatives((y - middle) - unit * x);
                    (value - weight * f, slope + weight * curvature * unit)
                })
            })
        });
        Self { origin: middle + unit * root, offset: 0.0, is_perfect: false }
    }

    pub fn bias(self) -> f64 {
        self.origin + self.offset
    }

    /// 1 − |b|, which is the slack of a classifier's larger class.
    pub fn slack(self) -> f64 {
        if self.origin == 0.0 { 1.0 } else { -self.origin * self.offset }
    }

    pub fn slacks(self, design: &Design) -> Vec<f64> {
        let slack = |(target, label): (&f64, &f64)| (target - label * self.origin) - label * self.offset;
        design.targets.iter().zip(&design.labels).map(slack).collect()
    }
}

impl Problem<'_> {
    /// For each pattern, the least and the largest f at the best constant. They differ on a kink.
    pub fn constant_ranges(&self) -> Vec<(f64, f64)> {
        let (slacks, near) = (self.constant.slacks(self.design), ON_KINK * self.units.slack);
        self.cost.loss.ask(|loss| {
            let plain: Vec<f64> = slacks.iter().map(|&u| loss.derivatives(u).0).collect();
            let least_jump = LEAST_JUMP * plain.iter().fold(0.0, |most: f64, f| most.max(f.abs()));
            let (pieces, is_singular) = (loss.pieces(), loss.properties().is_singular());
            let range = |(&u, f): (&f64, f64)| {
                if !(is_singular && pieces[1..].iter().any(|piece| (u - piece.from).abs() <= near)) {
                    return (f, f);
                }
                let [below, above] = [u - near, u + near].map(|u| duals_at(loss, &pieces, u));
                if above.1 - below.0 > least_jump { (below.0, above.1) } else { (f, f) }
            };
            slacks.iter().zip(plain).map(range).collect()
        })
    }

    /// The dual variables of the best constant. On a kink any that balance will do, and these are even.
    pub fn constant_duals(&self) -> Vec<f64> {
        let (design, ranges) = (self.design, self.constant_ranges());
        let mut duals: Vec<f64> = ranges.iter().map(|&(lower, upper)| 0f64.max(lower).min(upper)).collect();
        if design.bias_column().is_some() {
            let excess = dot(&design.weighted(&duals), &design.labels);
            // Each moves by the same part of the way to that end of its range which lowers the excess.
            let way = |((range, f), label): ((&(f64, f64), &f64), &f64)| {
                (if excess * label > 0.0 { range.0 } else { range.1 }) - f
            };
            let ways: Vec<f64> = ranges.iter().zip(&duals).zip(&design.labels).map(way).collect();
            let part = (excess / dot(&design.weighted(&ways), &design.labels)).abs().min(1.0);
            duals.iter_mut().zip(ways).for_each(|(f, way)| *f += part * way);
        }
        duals.iter().map(|f| self.cost.c * f).collect()
    }

    /// The dual variables that prove w = 0 optimal, at every C alike. `duals` proposes those on a kink.
    pub fn constant_proof(&self, duals: &[f64], combination_square: f64) -> Option<Vec<f64>> {
        let Self { design, cost, constant, .. } = *self;
        let nearly = if self.has_rounding_kink { NEARLY_CANCELLED.1 } else { NEARLY_CANCELLED.0 };
        if cost.is_hard() || !design.may_cancel(duals, combination_square, nearly) {
            return None;
        }
        let ranges = self.constant_ranges();
        let dual = |(range, &proposed): (&(f64, f64), &f64)| {
            if range.0 < range.1 { proposed } else { cost.c * range.0 }
        };
        let proof = self.cancelling(ranges.iter().zip(duals).map(dual).collect(), CANCELLED)?;
        let [primal, gap] = cost.sums(&design.weights, &proof, &constant.slacks(design), 0.0);
        (gap <= TIGHT * primal).then_some(proof)
    }
}
