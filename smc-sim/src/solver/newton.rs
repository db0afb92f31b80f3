//! Newton's method for w = Zᵀb(Zw), where each row's pull b falls with its own field.
//!
//! The equation is the gradient of a convex function, so a near-exact line search makes every step
//! a descent. With a bias, the entry of w in that column is b, and its equation is Στb = 0.

use smc_core::Loss;
use smc_core::numeric::log_slack_after_step;

use super::hessian::{Curvature, Hessian};
use super::problem::{BoxDual, Cost, Design, nonzero_among};
use crate::linalg::{LANES, add_scaled, dot, vectorized};

/// A line search ends once the slope has shrunk by this factor.
const LINE_TOLERANCE: f64 = 0.02;

pub trait Pull: Copy {
    /// b, and −db/dh in units of `scale`, for a row whose dual variable was `anchor`.
    fn at(self, anchor: f64, h: f64) -> (f64, f64);

    fn scale(self) -> f64;
}

/// One implicit step of length σ on the box dual: b = clip((a + σ(1 − h))/(1 + σD), 0, U).
#[derive(Clone, Copy)]
pub struct BoxStep {
    damping: f64,
    rate: f64,
    upper: f64,
}

impl BoxStep {
    pub fn new(dual: BoxDual, sigma: f64) -> Self {
        let damping = 1.0 / (1.0 + sigma * dual.diagonal);
        Self { damping, rate: sigma * damping, upper: dual.upper }
    }

    /// How far the field must move before the row leaves the bound that it is on.
    pub fn clearance(self, anchor: f64, h: f64) -> f64 {
        let unclipped = self.damping * anchor + self.rate * (1.0 - h);
        let beyond = if anchor == 0.0 {
            -unclipped
        } else if anchor == self.upper {
            unclipped - anchor
        } else {
            0.0
        };
        beyond / self.rate
    }
}

impl Pull for BoxStep {
    #[inline(always)]
    fn at(self, anchor: f64, h: f64) -> (f64, f64) {
        let unclipped = self.damping * anchor + self.rate * (1.0 - h);
        let floored = if unclipped > 0.0 { unclipped } else { 0.0 };
        let clipped = if floored < self.upper { floored } else { self.upper };
        (clipped, if clipped == unclipped { 1.0 } else { 0.0 })
    }

    fn scale(self) -> f64 {
        self.rate
    }
}

/// One implicit step of length σ for a slack power between 1 and 2, whose curvature is unbounded.
#[derive(Clone, Copy)]
pub struct PowerStep {
    pub k: f64,
    pub c: f64,
    pub sigma: f64,
}

impl Pull for PowerStep {
    #[inline(always)]
    fn at(self, anchor: f64, h: f64) -> (f64, f64) {
        let deficit = 1.0 - h + anchor / self.sigma;
        if deficit <= 0.0 {
            return (0.0, 0.0);
        }
        let log_slack = log_slack_after_step(self.k, self.k * self.c / self.sigma, deficit);
        let pull = self.c * self.k * ((self.k - 1.0) * log_slack).exp();
        (pull, pull / (pull + self.sigma * log_slack.exp() / (self.k - 1.0)))
    }

    fn scale(self) -> f64 {
        self.sigma
    }
}

/// A smooth loss needs no steps: b = −C·ℓ′(h) is the dual variable itself.
impl Pull for Cost {
    #[inline(always)]
    fn at(self, _: f64, h: f64) -> (f64, f64) {
        let pull = self.loss.pull(h);
        let curvature = match self.loss {
            Loss::Slack { k, .. } if h < 1.0 => (k - 1.0) * pull / (1.0 - h),
            Loss::Logistic => pull * (1.0 - pull),
            loss => loss.curvature(h),
        };
        (self.c * pull, curvature)
    }

    fn scale(self) -> f64 {
        self.c
    }
}

/// The equation restricted to some rows. The others keep their pull.
pub struct Subproblem<'a, P> {
    pub design: &'a Design,
    pub pull: P,
    pub which: Vec<u32>,
    pub anchors: Vec<f64>,
    pub h: Vec<f64>,
    pub b: Vec<f64>,
    weights: Vec<f64>,
    pub w: Vec<f64>,
    /// Zᵀb over all rows.
    pub combination: Vec<f64>,
}

impl<'a, P: Pull> Subproblem<'a, P> {
    /// `combination` is Zᵀa, and `h` is Zw, for all rows.
    pub fn new(
        design: &'a Design,
        pull: P,
        which: Vec<u32>,
        (a, h): (&[f64], &[f64]),
        w: Vec<f64>,
        combination: Vec<f64>,
    ) -> Self {
        let pick = |values: &[f64]| which.iter().map(|&i| values[i as usize]).collect::<Vec<_>>();
        let (anchors, h, weights) = (pick(a), pick(h), vec![0.0; which.len()]);
        let mut problem =
            Self { design, pull, b: anchors.clone(), which, anchors, h, weights, w, combination };
        problem.update_pulls();
        problem
    }

    fn update_pulls(&mut self) {
        let (pull, count) = (self.pull, self.which.len());
        let mut changes = vec![0.0; count];
        let (anchors, h, b, weights) =
            (&self.anchors[..count], &self.h[..count], &mut self.b[..count], &mut self.weights[..count]);
        vectorized(
            #[inline(always)]
            || {
                for j in 0..count {
                    let (new, weight) = pull.at(anchors[j], h[j]);
                    (changes[j], b[j], weights[j]) = (new - b[j], new, weight);
                }
            },
        );
        let (which, changes) = nonzero_among(&self.which, &changes);
        self.design.rows().combine(&which, &changes, &mut self.combination);
    }

    /// w − Zᵀb.
    pub fn gradient(&self) -> Vec<f64> {
        let mut gradient: Vec<f64> = self.w.iter().zip(&self.combination).map(|(w, sum)| w - sum).collect();
        if let Some(column) = self.design.bias_column() {
            gradient[column] = -self.combination[column];
        }
        gradient
    }

    /// |b − a|².
    pub fn movement(&self) -> f64 {
        self.b.iter().zip(&self.anchors).map(|(b, a)| (b - a) * (b - a)).sum()
    }

    /// Takes one step, and returns false if rounding leaves no step to take.
    pub fn step(&mut self, hessian: &mut Hessian, gradient: &[f64], accuracy: f64) -> bool {
        let (which, weights) = nonzero_among(&self.which, &self.weights);
        let curvature = Curvature { which: &which, weights: &weights, scale: self.pull.scale() };
        let direction = hessian.direction(self.design, &curvature, gradient, accuracy);
        let slope = dot(gradient, &direction);
        if slope.is_nan() || slope >= 0.0 {
            return false;
        }
        let mut field_change = vec![0.0; self.which.len()];
        self.design.rows().project(&self.which, &direction, &mut field_change);
        let length = self.line_search(slope, self.design.weight_square(&direction), &field_change);
        add_scaled(&mut self.w, length, &direction);
        add_scaled(&mut self.h, length, &field_change);
        self.update_pulls();
        length * length * dot(&direction, &direction) > 1e-30 * dot(&self.w, &self.w)
    }

    /// The root of the slope along the direction, by Newton's method inside a bracket.
    fn line_search(&self, first_slope: f64, direction_square: f64, field_change: &[f64]) -> f64 {
        let (mut length, mut below, mut above, mut last_move) = (1.0, 0.0, f64::INFINITY, f64::INFINITY);
        for _ in 0..80 {
            let (pull_change, bend) = self.along(length, field_change);
            let slope = first_slope + length * direction_square - pull_change;
            if slope.abs() <= LINE_TOLERANCE * -first_slope {
                return length;
            }
            // An overflow, which gives NaN, also means too far.
            *(if slope < 0.0 { &mut below } else { &mut above }) = length;
            let newton = length - slope / (direction_square + self.pull.scale() * bend);
            let is_useful = below < newton && newton < above && (newton - length).abs() < 0.7 * last_move;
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

    /// Σ e·Δb and Σ e²·ω after a step of this length, where e is the change of field per unit length.
    fn along(&self, length: f64, field_change: &[f64]) -> (f64, f64) {
        let pull = self.pull;
        let whole = field_change.len() / LANES * LANES;
        let [anchors, h, b, e] =
            [&self.anchors[..], &self.h, &self.b, field_change].map(|values| values.as_chunks::<LANES>().0);
        let mut sums = [[0.0; LANES]; 2];
        vectorized(
            #[inline(always)]
            || {
                for (((anchors, h), b), e) in anchors.iter().zip(h).zip(b).zip(e) {
                    for lane in 0..LANES {
                        let (new, weight) = pull.at(anchors[lane], h[lane] + length * e[lane]);
                        sums[0][lane] += e[lane] * (new - b[lane]);
                        sums[1][lane] += e[lane] * e[lane] * weight;
                    }
                }
            },
        );
        for (j, e) in field_change.iter().enumerate().skip(whole) {
            let (new, weight) = pull.at(self.anchors[j], self.h[j] + length * e);
            sums[0][0] += e * (new - self.b[j]);
            sums[1][0] += e * e * weight;
        }
        (sums[0].iter().sum(), sums[1].iter().sum())
    }
}
