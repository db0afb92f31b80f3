//! The stopping test, by the duality gap. Z has the rows τx (label times input), and b is the bias.
//! P is the primal objective at w and b, and D the dual one at a feasible a:
//!
//! ```text
//! P − D = ½|w − Zᵀa|² + Σ (each pattern's part)        and        ½|w − w*|² ≤ P − D.
//! ```
//!
//! The gap must be small beside P, which bounds the objective's error, and beside |w|², which bounds that of w.

use super::constant::Constant;
use super::cost::Cost;
use super::hessian::{Curvature, Hessian};
use super::pieces::{Pieces, Place};
use super::units::Units;
use super::{Design, GAP_TOLERANCE, Settings};
use smc_core::linalg::{add_scaled, dot, largest_over, nonzero, sum_over};

/// The gap may be this many times the tolerance, as a part of |w|².
pub const WEIGHT_ALLOWANCE: f64 = 1e3;
/// The margin is at most |Zᵀa|/Σa. Below this, relative to the features, the data count as not separable.
const MIN_MARGIN: f64 = 1e-9;
/// A proof that needs Zᵀa = 0 is worth a try once the solver's has cancelled to this: as a rule, and with a kink that rounds.
pub const NEARLY_CANCELLED: (f64, f64) = (1e-9, 1e-5);
/// Rounding in the slacks leaves a relative gap of a few ε², which no further step removes.
pub const ROUNDING_FLOOR: f64 = 100.0 * f64::EPSILON * f64::EPSILON;
/// Rounds of iterative refinement. Each gains six or more digits, the accuracy of the factored Hessian.
pub const REFINEMENTS: usize = 3;
/// Στa counts as 0 below this part of Σ|a|, which is its rounding.
const BALANCED: f64 = 1e-13;
/// The curvature that stands for a kink's ∞, over the smallest features' |x|². It leaves the factor ten digits.
const KINK_CURVATURE: f64 = 1e6;
/// An unbounded ℓ″ is cut off at this, unless a kink's curvature is larger.
const MAX_CURVATURE: f64 = 1e3;
/// Where a loss curves this many times as much as it does overall, it has as good as a kink.
const STEEP: f64 = 100.0;
/// A dual variable this near to that of a linear piece is on it, since restoring Στa = 0 moves them all a little.
const ON_BOUND: f64 = 1e-6;
/// For fields below this, the loss is its quadratic model at 0.
const SMALL_FIELD: f64 = 1e-3;
/// A field that misses the margin by more than this part is no rounding, and scaling w cannot help.
const MAX_SHORTFALL: f64 = 0.5;
/// Rounding in Zᵀa needs refinement once it takes this part of the tolerance.
const NOTICEABLE: f64 = 0.01;

/// A primal and a dual point.
#[derive(Debug, Clone, Default)]
pub struct Iterate {
    /// The weights, then (b − `Problem::base`)/`bias_unit`. Empty if only the Gram matrix was used.
    pub w: Vec<f64>,
    pub a: Vec<f64>,
    /// Zw.
    pub fields: Vec<f64>,
    /// The relative duality gap.
    pub gap: f64,
}

/// One cost on one training set.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub design: &'a Design,
    pub settings: &'a Settings,
    pub cost: Cost,
    /// The best student with w = 0.
    pub constant: Constant,
    /// The constant's origin, or 0 for a classifier's smooth loss. As C → 0, b − `base` is kept for its digits.
    pub base: f64,
    pub units: Units,
    /// Whether ℓ″ is so large somewhere that Newton's method needs proximal steps.
    pub is_singular: bool,
    /// Whether there is a kink at a slack other than 0. Slacks round there, and a proximal step multiplies that by σ in a.
    pub has_rounding_kink: bool,
}

/// |w|², and the residual r = w − Zᵀa as |r|² and w·r.
#[derive(Debug, Clone, Copy)]
pub struct Norms {
    pub weight_square: f64,
    pub residual_square: f64,
    pub overlap: f64,
}

impl Norms {
    /// Where w is Zᵀa by definition.
    pub fn without_residual(weight_square: f64) -> Self {
        Self { weight_square, residual_square: 0.0, overlap: 0.0 }
    }

    pub fn new(design: &Design, w: &[f64], residual: &[f64]) -> Self {
        Self {
            weight_square: design.weight_square(w),
            residual_square: design.weight_square(residual),
            overlap: dot(&w[..design.features()], residual),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub relative: f64,
    /// The gap over what it may be.
    pub excess: f64,
    /// It is the gap of (1 + scaling) times w and b.
    scaling: f64,
}

impl Gap {
    pub const UNKNOWN: Self = Self { relative: f64::INFINITY, excess: f64::INFINITY, scaling: 0.0 };

    pub fn new(gap: f64, primal: f64, allowed: f64, scaling: f64) -> Self {
        let or_infinite = |ratio: f64| if ratio.is_nan() { f64::INFINITY } else { ratio.abs() };
        Self { relative: or_infinite(gap / primal), excess: or_infinite(gap / allowed), scaling }
    }

    pub fn is_small(self) -> bool {
        self.excess <= 1.0
    }
}

impl<'a> Problem<'a> {
    pub fn new(design: &'a Design, settings: &'a Settings, cost: Cost) -> Self {
        let constant = Constant::new(design, cost.loss);
        let (units, is_singular) = (Units::new(design, cost.loss, constant), cost.properties().is_singular());
        let base = if is_singular || design.is_regression { constant.origin } else { 0.0 };
        let pieces = Pieces::of_loss(cost.loss);
        let is_steep = cost.as_box().is_none() && pieces.largest_curvature() > STEEP * units.curvature;
        let has_rounding_kink = pieces.kinks().any(|(slack, _)| slack != 0.0);
        Self {
            design,
            settings,
            cost,
            constant,
            base,
            units,
            is_singular: is_singular || is_steep,
            has_rounding_kink,
        }
    }

    pub fn at(self, c: f64) -> Self {
        Self { cost: Cost { c, ..self.cost }, ..self }
    }

    /// C, in the units of the loss.
    pub fn effective_c(&self) -> f64 {
        self.cost.c * self.units.curvature
    }

    /// The slacks u, from Zw.
    pub fn slacks(&self, fields: &[f64]) -> Vec<f64> {
        let rows = self.design.targets.iter().zip(&self.design.labels);
        rows.zip(fields).map(|((target, label), field)| (target - label * self.base) - field).collect()
    }

    pub fn gap(&self, a: &[f64], slacks: &[f64], norms: Norms) -> Gap {
        self.with_best_scaling(a, slacks, |scaling: f64| {
            let [loss, of_patterns] = self.cost.sums(&self.design.weights, a, slacks, scaling);
            let Norms { weight_square, residual_square, overlap } = norms;
            let gap =
                of_patterns + 0.5 * (residual_square + scaling * (2.0 * overlap + scaling * weight_square));
            let primal = loss + 0.5 * (1.0 + scaling).powi(2) * weight_square;
            let allowed = self.settings.precision.tolerance * primal.min(WEIGHT_ALLOWANCE * weight_square);
            Gap::new(gap, primal, allowed, scaling)
        })
    }

    /// At a large C, fields that fall short of the margin by rounding alone would cost more than the
    /// tolerance, so w is also tried scaled up until they reach it.
    pub fn with_best_scaling(&self, a: &[f64], slacks: &[f64], measure: impl Fn(f64) -> Gap) -> Gap {
        let plain = measure(0.0);
        let pieces = Pieces::of(self.cost);
        // The margin is where the loss becomes flat for good.
        let Some((f64::NEG_INFINITY, knot)) = pieces.flat_stretch() else { return plain };
        let (margin, upper) = (1.0 - knot, pieces.range_around(f64::MIN_POSITIVE).1);
        let short = largest_over([a, slacks], move |[a, u]| if a < upper { u - knot } else { 0.0 });
        if short == 0.0 || short > MAX_SHORTFALL * margin {
            return plain;
        }
        let scaled = measure((short + 4.0 * f64::EPSILON * margin.max(1.0)) / (margin - short));
        if scaled.excess < plain.excess { scaled } else { plain }
    }

    /// The size of |w − Zᵀa|² that rounding in the sum Zᵀa accounts for.
    pub fn rounding(&self, a: &[f64]) -> f64 {
        let [square] = sum_over([a, &self.design.weights], |[a, weight]| [(a * weight).powi(2)]);
        f64::EPSILON.powi(2) * square * self.design.scales.row_square * a.len() as f64
    }

    /// Whether these dual variables show that there is no hard margin.
    pub fn is_infeasible(&self, a: &[f64], combination_square: f64) -> bool {
        self.cost.is_hard()
            && self.design.may_cancel(a, combination_square, MIN_MARGIN)
            && self.design.cancels(a, MIN_MARGIN)
    }

    /// w = 0, if these dual variables prove it.
    pub fn as_constant(&self, a: &[f64], combination_square: f64) -> Option<Iterate> {
        self.certify_constant(self.constant_proof(a, combination_square)?)
    }

    /// w = 0 with its gap at this C, if that is small. Zᵀa has all but cancelled.
    ///
    /// What rounding leaves of it adds C·|x|²·ε² to the relative gap. If that is too much, a is corrected by least
    /// squares, and the correction is summed apart.
    pub fn certify_constant(&self, mut a: Vec<f64>) -> Option<Iterate> {
        let (design, tolerance) = (self.design, self.settings.precision.tolerance);
        let (w, fields) = self.constant_primal();
        let slacks = self.slacks(&fields);
        let measure = |a: &[f64], combination: &[f64]| {
            let [primal, of_patterns] = self.cost.sums(&design.weights, a, &slacks, 0.0);
            (of_patterns + 0.5 * design.weight_square(combination)).abs() / primal
        };
        let mut gap = measure(&a, &design.exact_combination(&a));
        if gap > tolerance && !design.is_wide() {
            // Shrinking a by a tenth of the tolerance makes room below the upper bound.
            let (lower, upper) = self.cost.bounds();
            a.iter_mut().for_each(|a| *a *= 1.0 - 0.1 * tolerance.min(GAP_TOLERANCE));
            let room: Vec<f64> = a.iter().map(|a| (a - lower).min(upper - a).min(a.abs())).collect();
            let excess;
            (a, excess) = self.cancelled(&a, &room)?;
            gap = measure(&a, &excess);
        }
        (gap <= tolerance).then_some(Iterate { w, a, fields, gap })
    }

    /// a after the least correction that cancels Zᵀa, in which each moves as freely as it has `room`; and what is left of Zᵀa.
    fn cancelled(&self, a: &[f64], room: &[f64]) -> Option<(Vec<f64>, Vec<f64>)> {
        let (design, mut hessian) = (self.design, Hessian::default());
        let (which, weights) = nonzero(&design.weighted(room));
        let factor = hessian.factor(design, &Curvature { which: &which, weights: &weights, scale: f64::MAX });
        let (mut excess, mut correction) = (design.exact_combination(a), vec![0.0; a.len()]);
        for _ in 0..2 * REFINEMENTS {
            let mut direction = excess.clone();
            factor.solve(&mut direction);
            let change: Vec<f64> =
                design.fields(&direction).iter().zip(room).map(|(e, room)| -e * room).collect();
            add_scaled(&mut excess, 1.0, &design.exact_combination(&change));
            add_scaled(&mut correction, 1.0, &change);
        }
        Some((self.corrected(a, &correction)?, excess))
    }

    /// These dual variables, if Zᵀa cancels to `tolerance`. Those on a kink that rounds may be corrected for it.
    pub fn cancelling(&self, a: Vec<f64>, tolerance: f64) -> Option<Vec<f64>> {
        let (design, pieces) = (self.design, Pieces::of(self.cost));
        if design.cancels(&a, tolerance) {
            return Some(a);
        } else if design.is_wide() || !self.has_rounding_kink || !design.cancels(&a, NEARLY_CANCELLED.1) {
            return None;
        }
        let room: Vec<f64> = a.iter().map(|&a| pieces.room_on_kink(a)).collect();
        Some(self.cancelled(&a, &room)?.0).filter(|a| design.cancels(a, tolerance))
    }

    /// The w and Zw of the best constant.
    pub fn constant_primal(&self) -> (Vec<f64>, Vec<f64>) {
        let bias = (self.constant.origin - self.base) + self.constant.offset;
        let mut w = vec![0.0; self.design.rows().stride()];
        if let Some(column) = self.design.bias_column() {
            w[column] = bias / self.design.scales.bias_unit();
        }
        (w, self.design.labels.iter().map(|label| label * bias).collect())
    }

    /// The pair with its gap recomputed from the data alone, if that is small. Otherwise the gap.
    pub fn certify(&self, w: Vec<f64>, a: Vec<f64>, hessian: &mut Hessian) -> Result<Iterate, Gap> {
        let (point, gap) = self.examine(w, a, hessian);
        self.accept(point, gap)
    }

    /// The pair, and its gap recomputed from the data alone.
    pub fn examine(&self, mut w: Vec<f64>, mut a: Vec<f64>, hessian: &mut Hessian) -> (Iterate, Gap) {
        let design = self.design;
        if let Some(gram) = design.gram().filter(|_| w.is_empty()) {
            let fields = gram.times(&a);
            let gap = self.gap(&a, &self.slacks(&fields), Norms::without_residual(dot(&a, &fields)));
            return (Iterate { w, a, fields, gap: gap.relative }, gap);
        }
        self.balance(&mut a);
        let (mut fields, combination) = design.fields_and_combination(&w, &a);
        self.shift_bias(&mut w, &mut fields);
        let slacks = self.slacks(&fields);
        let mut residual = w.clone();
        add_scaled(&mut residual, -1.0, &combination);
        let rounding =
            if self.has_rounding_kink { design.weight_square(&residual) / WEIGHT_ALLOWANCE } else { 0.0 };
        if design.sparse().is_none()
            && rounding.max(self.rounding(&a))
                > NOTICEABLE * self.settings.precision.tolerance * design.weight_square(&w)
        {
            residual = self.refine(&w, &mut a, &slacks, hessian);
        }
        let gap = self.gap(&a, &slacks, Norms::new(design, &w, &residual));
        (Iterate { w, a, fields, gap: gap.relative }, gap)
    }

    /// Gives a bias its best value.
    pub fn shift_bias(&self, w: &mut [f64], fields: &mut [f64]) {
        let (design, unit) = (self.design, self.design.scales.bias_unit());
        if let Some(column) = design.bias_column() {
            let shift = self.best_shift(fields, w[column] * unit);
            w[column] += shift / unit;
            add_scaled(fields, shift, &design.labels);
        }
    }

    pub fn accept(&self, point: Iterate, gap: Gap) -> Result<Iterate, Gap> {
        if gap.is_small() { Ok(self.scaled(point, gap)) } else { Err(gap) }
    }

    /// The point that `gap` belongs to.
    pub fn scaled(&self, mut point: Iterate, gap: Gap) -> Iterate {
        point.w.iter_mut().chain(&mut point.fields).for_each(|value| *value += gap.scaling * *value);
        if let Some(column) = self.design.bias_column() {
            point.w[column] += gap.scaling * self.base / self.design.scales.bias_unit();
            add_scaled(&mut point.fields, gap.scaling * self.base, &self.design.labels);
        }
        point
    }

    /// −da/dh of each pattern, at a solution. A large number stands for a kink's ∞.
    pub fn curvatures(&self, a: &[f64], slacks: &[f64]) -> Vec<f64> {
        let (cost, kink) = (self.cost, KINK_CURVATURE / self.design.scales.least);
        let (pieces, largest) = (Pieces::of(cost), kink.max(MAX_CURVATURE * self.effective_c()));
        let curvature = |(&a, &u): (&f64, &f64)| match pieces.place(a, ON_BOUND) {
            Place::Linear => 0.0,
            Place::Kink => kink,
            Place::Curved(Some(curvature)) => cost.c * curvature,
            Place::Curved(None) => (cost.c * cost.derivatives(u).1).min(largest),
        };
        a.iter().zip(slacks).map(curvature).collect()
    }

    /// The residual w − Zᵀa where its terms are too large for doubles: at a large C, or for a huge feature.
    ///
    /// The sum is taken in twice the precision, and iterative refinement of a cancels what it can of it.
    fn refine(&self, w: &[f64], a: &mut [f64], slacks: &[f64], hessian: &mut Hessian) -> Vec<f64> {
        let (design, rows) = (self.design, self.design.rows());
        let mut residual = w.to_vec();
        if let Some(column) = design.bias_column() {
            residual[column] = 0.0;
        }
        rows.subtract_exactly(&design.weighted(a), &mut residual);
        if design.is_wide() {
            return residual;
        }
        let curvatures = self.curvatures(a, slacks);
        let (which, weights) = nonzero(&design.weighted(&curvatures));
        let factor = hessian.factor(design, &Curvature { which: &which, weights: &weights, scale: 1.0 });
        let (mut refined, mut correction) = (residual.clone(), vec![0.0; a.len()]);
        for _ in 0..REFINEMENTS {
            let mut direction = refined.clone();
            factor.solve(&mut direction);
            let change: Vec<f64> =
                design.fields(&direction).iter().zip(&curvatures).map(|(e, c)| e * c).collect();
            add_scaled(&mut refined, -1.0, &design.combination(&change));
            add_scaled(&mut correction, 1.0, &change);
        }
        match self.corrected(a, &correction).filter(|_| dot(&refined, &refined) < dot(&residual, &residual)) {
            Some(finer) => {
                a.copy_from_slice(&finer);
                refined
            }
            None => residual,
        }
    }

    /// a + `correction`, if that is within a's bounds before it is rounded.
    pub fn corrected(&self, a: &[f64], correction: &[f64]) -> Option<Vec<f64>> {
        let (lower, upper) = self.cost.bounds();
        a.iter()
            .zip(correction)
            .map(|(a, more)| (lower - a..=upper - a).contains(more).then_some(a + more))
            .collect()
    }

    /// Whether Στa = 0, or there is no bias to ask for it.
    pub fn is_balanced(&self, a: &[f64]) -> bool {
        let Design { weights, labels, .. } = self.design;
        let [excess, total] =
            sum_over([a, weights, labels], |[a, weight, label]| [a * weight * label, a.abs() * weight]);
        self.design.bias_column().is_none() || excess.abs() <= BALANCED * total
    }

    /// Restores a bias's Στa = 0, if it can by the dual variables that are on no linear piece.
    pub fn balance(&self, a: &mut [f64]) {
        if self.design.bias_column().is_none() {
            return;
        }
        let (labels, pieces) = (&self.design.labels, Pieces::of(self.cost));
        let weighted = self.design.weighted(a);
        let excess = dot(&weighted, labels);
        let is_unbounded = pieces.room(0.0).is_infinite();
        let room: Vec<f64> =
            if is_unbounded { vec![1.0; a.len()] } else { a.iter().map(|&a| pieces.room(a)).collect() };
        let total = dot(&room, &self.design.weights);
        if excess.abs() < total || is_unbounded {
            a.iter_mut()
                .zip(room)
                .zip(labels)
                .for_each(|((a, room), label)| *a -= label * excess * room / total);
        } else if excess.abs() > BALANCED * weighted.iter().map(|a| a.abs()).sum::<f64>() {
            // Those that add to the excess shrink towards 0, which is in every range.
            let adds = |a: f64, label: f64| excess.signum() * label * a > 0.0;
            let adding = weighted.iter().zip(labels).filter(|pair| adds(*pair.0, *pair.1));
            let factor = (1.0 - excess.abs() / adding.map(|pair| pair.0.abs()).sum::<f64>()).max(0.0);
            a.iter_mut().zip(labels).filter(|pair| adds(*pair.0, *pair.1)).for_each(|(a, _)| *a *= factor);
        }
    }

    /// The shift that makes b the best for this w, where the gap alone would leave it open.
    fn best_shift(&self, fields: &[f64], bias: f64) -> f64 {
        let (pieces, small) = (Pieces::of_loss(self.cost.loss), SMALL_FIELD * self.units.slack);
        if self.cost.is_hard() {
            0.0
        } else if pieces.are_linear() {
            let (of_targets, of_fields) = pieces.central_shift(self.design, self.base, fields);
            of_targets + of_fields
        } else if !self.design.is_regression
            && (self.base + bias).abs() < small
            && fields.iter().all(|field| field.abs() < small)
            && pieces.knots().all(|knot| (knot - 1.0).abs() > small)
            && self.cost.derivatives(1.0).1 > 0.0
        {
            // With equal classes and a small C, b is as small as the fields, and decides with them. One Newton step finds it.
            let (mut descent, mut total_curvature) = (0.0, 0.0);
            for ((u, label), weight) in
                self.slacks(fields).into_iter().zip(&self.design.labels).zip(&self.design.weights)
            {
                let (dual, curvature) = self.cost.derivatives(u);
                descent += weight * label * (dual - self.cost.derivatives(1.0).0);
                total_curvature += weight * curvature;
            }
            let imbalance = self.design.class_weight(1.0) - self.design.class_weight(-1.0);
            (descent + self.constant.origin.abs() * imbalance * self.cost.derivatives(1.0).0)
                / total_curvature
        } else {
            0.0
        }
    }
}
