//! Newton's method for w = Zᵀb(Zw), where Z has the rows τx, and a proximal step takes each row's dual variable
//! from a to a b that falls with the row's field.
//!
//! The equation is the gradient of a convex function, so a near-exact line search makes every step
//! a descent. With a bias, its entry of w has the equation Στb = 0.

use super::dual_step::DualStep;
use super::hessian::{Curvature, Direction, Hessian};
use super::passes::Passes;
use super::{Design, Solved};
use smc_core::linalg::{add_scaled, dot, nonzero_among, sum_over, vectorized, zeros};

/// A line search ends once the slope has shrunk by this factor.
pub const LINE_TOLERANCE: f64 = 0.02;
/// A line search that takes more trials than this may be lost in rounding.
const USUAL_TRIALS: usize = 3;
/// Near its root Newton's method gains far less than this part of the step before, unless rounding has taken over.
pub const STALLED_GAIN: f64 = 0.25;
/// The relative error of a dual variable that comes from a logarithm and an exponential.
const DUAL_ROUNDING: f64 = 8.0 * f64::EPSILON;
/// Enough for bisection to reach the last digit.
const MAX_TRIALS: usize = 80;
/// A small slope ends the search only if Newton's next length is at least this part of the present one.
const NEAR_ROOT: f64 = 0.8;
/// Newton's moves must shrink by this factor, or bisection takes over.
const CONTRACTION: f64 = 0.7;

/// A direction of w, and how the fields move along it.
struct Line {
    step: Vec<f64>,
    field_change: Vec<f64>,
    /// How Zᵀb falls along it until a row meets a kink, if that is known.
    combination_change: Option<Vec<f64>>,
}

/// The equation restricted to some rows. The others keep their dual variable.
pub struct Subproblem<'a> {
    design: &'a Design,
    passes: Passes<'a>,
    dual_step: DualStep,
    pub which: Vec<u32>,
    a: Vec<f64>,
    weights: Vec<f64>,
    pub slacks: Vec<f64>,
    pub b: Vec<f64>,
    curvatures: Vec<f64>,
    pub w: Vec<f64>,
    /// How far w has moved, with the digits that w itself has no room for.
    pub displacement: Vec<f64>,
    /// Zᵀb over all rows.
    pub combination: Vec<f64>,
}

impl<'a> Subproblem<'a> {
    /// `combination` is Zᵀa, and `slacks` are those of `w`, for all rows. b is a until it is updated.
    pub fn new(
        design: &'a Design,
        passes: Passes<'a>,
        dual_step: DualStep,
        which: Vec<u32>,
        (a, slacks): (&[f64], &[f64]),
        w: Vec<f64>,
        combination: Vec<f64>,
    ) -> Self {
        let pick = |values: &[f64]| {
            if which.len() == values.len() {
                values.to_vec()
            } else {
                which.iter().map(|&i| values[i as usize]).collect()
            }
        };
        let a = pick(a);
        Self {
            design,
            passes,
            dual_step,
            b: a.clone(),
            a,
            weights: pick(&design.weights),
            slacks: pick(slacks),
            curvatures: zeros(which.len()),
            which,
            displacement: zeros(w.len()),
            w,
            combination,
        }
    }

    /// The step that would solve the equation if no row came onto a bound or left one. Returns whether it was taken.
    ///
    /// A larger σ throws many free rows against their bounds at first, and Newton's method would have to free them again.
    pub fn predict(&mut self, hessian: &mut Hessian, accuracy: f64) -> Solved<bool> {
        let Some(step) = self.dual_step.as_box() else { return Ok(false) };
        let mut changes = zeros::<f64>(self.which.len());
        for (j, change) in changes.iter_mut().enumerate() {
            let (b, curvature) = step.with_fixed_active_set(self.a[j], self.slacks[j]);
            (self.b[j], self.curvatures[j]) = (b, self.weights[j] * curvature);
            *change = self.weights[j] * (b - self.a[j]);
        }
        if changes.iter().all(|&change| change == 0.0) {
            return Ok(false);
        }
        self.add_to_combination(&changes);
        let line = self.newton_line(hessian, &self.gradient(), accuracy)?;
        self.advance(1.0, &line);
        Ok(true)
    }

    fn newton_line(&self, hessian: &mut Hessian, gradient: &[f64], accuracy: f64) -> Solved<Line> {
        let (which, weights) = nonzero_among(&self.which, &self.curvatures);
        let curvature = Curvature { which: &which, weights: &weights, scale: self.dual_step.scale() };
        let Direction { step, products } =
            hessian.direction(self.design, self.passes, &curvature, gradient, accuracy)?;
        let is_saving = 3 * which.len() > self.which.len() && matches!(self.passes, Passes::Single(_));
        let Some((curved, combination_change)) = products.filter(|_| is_saving) else {
            return Ok(Line {
                field_change: self.passes.project(&self.which, &step),
                step,
                combination_change: None,
            });
        };
        // The places of the other rows, and the known changes in their places.
        let (mut others, mut field_change, mut count) = (zeros(self.which.len()), zeros(self.which.len()), 0);
        for (j, (change, &curvature)) in field_change.iter_mut().zip(&self.curvatures).enumerate() {
            (others[count], *change) = (j, curved[(j - count).min(curved.len() - 1)]);
            count += usize::from(curvature == 0.0);
        }
        let rows: Vec<u32> = others[..count].iter().map(|&j| self.which[j]).collect();
        others
            .iter()
            .zip(self.passes.project(&rows, &step))
            .for_each(|(&j, change)| field_change[j] = change);
        Ok(Line {
            step,
            field_change,
            combination_change: self.dual_step.as_box().and(Some(combination_change)),
        })
    }

    fn advance(&mut self, length: f64, line: &Line) {
        vectorized(
            #[inline(always)]
            || {
                add_scaled(&mut self.w, length, &line.step);
                add_scaled(&mut self.displacement, length, &line.step);
                add_scaled(&mut self.slacks, -length, &line.field_change);
            },
        );
        let Some(combination_change) = &line.combination_change else { return self.update_duals() };
        add_scaled(&mut self.combination, -length, combination_change);
        let before = self.curvatures.clone();
        let (mut changes, per_field) = (self.new_duals(), length * self.dual_step.scale());
        // The known change of Zᵀb holds the whole change of every row that is free before and after.
        vectorized(
            #[inline(always)]
            || {
                for (((change, &before), &after), e) in
                    changes.iter_mut().zip(&before).zip(&self.curvatures).zip(&line.field_change)
                {
                    *change =
                        if (before != 0.0) & (after != 0.0) { 0.0 } else { *change + per_field * before * e };
                }
            },
        );
        self.add_to_combination(&changes);
    }

    pub fn update_duals(&mut self) {
        let changes = self.new_duals();
        self.add_to_combination(&changes);
    }

    /// Sets the dual variables and curvatures from the slacks, and returns how much each weighted one has changed.
    fn new_duals(&mut self) -> Vec<f64> {
        self.dual_step.update([&self.a, &self.slacks, &self.weights], &mut self.b, &mut self.curvatures)
    }

    fn add_to_combination(&mut self, changes: &[f64]) {
        let (which, changes) = nonzero_among(&self.which, changes);
        self.passes.combine(&which, &changes, &mut self.combination);
    }

    /// w − Zᵀb.
    pub fn gradient(&self) -> Vec<f64> {
        let mut gradient: Vec<f64> = self.w.iter().zip(&self.combination).map(|(w, sum)| w - sum).collect();
        if let Some(column) = self.design.bias_column() {
            gradient[column] = -self.combination[column];
        }
        gradient
    }

    /// Σ|b·u| over the rows with curvature, which is about C times their loss.
    pub fn loss_scale(&self) -> f64 {
        let terms = |[b, slack, curvature, weight]: [f64; 4]| {
            [f64::from(curvature != 0.0) * weight * (b * slack).abs()]
        };
        sum_over([&self.b, &self.slacks, &self.curvatures, &self.weights], terms)[0]
    }

    /// |b − a|².
    pub fn movement(&self) -> f64 {
        sum_over([&self.b, &self.a, &self.weights], |[b, a, weight]| [weight * (b - a) * (b - a)])[0]
    }

    /// Takes one Newton step, and returns about twice what the convex function fell by.
    pub fn descend(&mut self, hessian: &mut Hessian, gradient: &[f64], accuracy: f64) -> Solved<f64> {
        let line = self.newton_line(hessian, gradient, accuracy)?;
        let slope = dot(gradient, &line.step);
        if slope.is_nan() || slope >= 0.0 {
            return Ok(0.0);
        }
        let (square, field_change) = (self.design.weight_square(&line.step), &line.field_change[..]);
        let at = |length: f64| {
            let [dual_change, curvature] =
                self.dual_step.along([&self.a, &self.slacks, &self.b, field_change, &self.weights], length);
            (slope + length * square - dual_change, square + self.dual_step.scale() * curvature)
        };
        let length = line_search(slope, at, || {
            rounding_of_slope([field_change, &self.b, &self.curvatures, &self.weights])
        });
        self.advance(length, &line);
        // A step that a kink has cut short says nothing of how much is left to gain.
        Ok(if length > 0.0 { -slope * length.max(1.0) } else { 0.0 })
    }
}

/// The root of the slope along a direction, by Newton's method inside a bracket. `at` gives the slope and its derivative.
pub fn line_search(
    first_slope: f64,
    mut at: impl FnMut(f64) -> (f64, f64),
    rounding_of_slope: impl Fn() -> f64,
) -> f64 {
    let (mut length, mut below, mut above, mut last_move) = (1.0, 0.0, f64::INFINITY, f64::INFINITY);
    let mut rounding = 0.0;
    for tried in 0..MAX_TRIALS {
        let (slope, curvature) = at(length);
        let newton = length - slope / curvature;
        // Once one steep row has reached its bound, the slope is small all the way, however far past the minimum.
        if slope.abs() <= LINE_TOLERANCE * -first_slope && newton >= NEAR_ROOT * length {
            return length;
        }
        if tried == USUAL_TRIALS {
            rounding = rounding_of_slope();
        }
        if slope.abs() < rounding {
            return length;
        }
        // An overflow, which gives NaN, also means too far.
        *(if slope < 0.0 { &mut below } else { &mut above }) = length;
        let is_useful = below < newton && newton < above && (newton - length).abs() < CONTRACTION * last_move;
        let fallback = if above.is_infinite() {
            3.0 * length
        } else if below == 0.0 {
            0.2 * above
        } else {
            0.5 * (below + above)
        };
        let next = if is_useful { newton } else { fallback };
        (last_move, length) = ((next - length).abs(), next);
    }
    below
}

/// The slope that the last digits of the dual variables amount to. Those on a bound are exact.
///
/// The columns are the fields' changes, b, the curvatures and the weights.
pub fn rounding_of_slope(columns: [&[f64]; 4]) -> f64 {
    let terms =
        |[e, b, curvature, weight]: [f64; 4]| [f64::from(curvature != 0.0) * (weight * e * b).powi(2)];
    DUAL_ROUNDING * sum_over(columns, terms)[0].sqrt()
}
