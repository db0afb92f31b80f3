//! Newton's method for w = Zᵀb(Zw), where each row's pull b falls with its own field.
//!
//! The equation is the gradient of a convex function, so a near-exact line search makes every step
//! a descent. With a bias, the entry of w in that column is b, and its equation is Στb = 0.

use smc_core::numeric::log_slack_after_step;

use super::cost::{BoxDual, Cost};
use super::hessian::{Curvature, Hessian};
use super::{Design, Solved};
use smc_core::linalg::{LANES, add_scaled, dot, nonzero_among, vectorized};

/// A line search ends once the slope has shrunk by this factor.
const LINE_TOLERANCE: f64 = 0.02;

pub trait Pull: Copy {
    /// b, and −db/dh in units of `scale`, for a row whose dual variable was `anchor`.
    fn at(self, anchor: f64, slack: f64) -> (f64, f64);

    fn scale(self) -> f64;
}

/// One implicit step of length σ on the box dual: b = clip((a + σu)/(1 + σD), 0, U).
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
    pub fn clearance(self, anchor: f64, slack: f64) -> f64 {
        let unclipped = self.damping * anchor + self.rate * slack;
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
    fn at(self, anchor: f64, slack: f64) -> (f64, f64) {
        let unclipped = self.damping * anchor + self.rate * slack;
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
    fn at(self, anchor: f64, slack: f64) -> (f64, f64) {
        let unopposed = slack + anchor / self.sigma;
        if unopposed <= 0.0 {
            return (0.0, 0.0);
        }
        let log_slack = log_slack_after_step(self.k, self.k * self.c / self.sigma, unopposed);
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
    fn at(self, _: f64, slack: f64) -> (f64, f64) {
        let (pull, curvature) = self.derivatives(slack);
        (self.c * pull, curvature)
    }

    fn scale(self) -> f64 {
        self.c
    }
}

/// The equation restricted to some rows. The others keep their pull.
pub struct Subproblem<'a, P> {
    design: &'a Design,
    pull: P,
    pub which: Vec<u32>,
    anchors: Vec<f64>,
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

impl<'a, P: Pull> Subproblem<'a, P> {
    /// `combination` is Zᵀa, and `slacks` are those of `w`, for all rows.
    pub fn new(
        design: &'a Design,
        pull: P,
        which: Vec<u32>,
        (a, slacks): (&[f64], &[f64]),
        w: Vec<f64>,
        combination: Vec<f64>,
    ) -> Self {
        let pick = |values: &[f64]| which.iter().map(|&i| values[i as usize]).collect::<Vec<_>>();
        let anchors = pick(a);
        let mut problem = Self {
            design,
            pull,
            b: anchors.clone(),
            anchors,
            weights: pick(&design.weights),
            slacks: pick(slacks),
            curvatures: vec![0.0; which.len()],
            which,
            displacement: vec![0.0; w.len()],
            w,
            combination,
        };
        problem.update_pulls();
        problem
    }

    fn update_pulls(&mut self) {
        let (pull, count) = (self.pull, self.which.len());
        let mut changes = vec![0.0; count];
        let (anchors, slacks, weights) =
            (&self.anchors[..count], &self.slacks[..count], &self.weights[..count]);
        let (b, curvatures) = (&mut self.b[..count], &mut self.curvatures[..count]);
        vectorized(
            #[inline(always)]
            || {
                for j in 0..count {
                    let (new, curvature) = pull.at(anchors[j], slacks[j]);
                    (changes[j], b[j], curvatures[j]) =
                        (weights[j] * (new - b[j]), new, weights[j] * curvature);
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
        self.b
            .iter()
            .zip(&self.anchors)
            .zip(&self.weights)
            .map(|((b, a), weight)| weight * (b - a) * (b - a))
            .sum()
    }

    /// Takes one Newton step, and returns about twice what the convex function fell by.
    pub fn descend(&mut self, hessian: &mut Hessian, gradient: &[f64], accuracy: f64) -> Solved<f64> {
        let (which, weights) = nonzero_among(&self.which, &self.curvatures);
        let curvature = Curvature { which: &which, weights: &weights, scale: self.pull.scale() };
        let direction = hessian.direction(self.design, &curvature, gradient, accuracy)?;
        let slope = dot(gradient, &direction);
        if slope.is_nan() || slope >= 0.0 {
            return Ok(0.0);
        }
        let mut field_change = vec![0.0; self.which.len()];
        self.design.rows().project(&self.which, &direction, &mut field_change);
        let length = self.line_search(slope, self.design.weight_square(&direction), &field_change);
        add_scaled(&mut self.w, length, &direction);
        add_scaled(&mut self.displacement, length, &direction);
        add_scaled(&mut self.slacks, -length, &field_change);
        self.update_pulls();
        // A step that a kink has cut short says nothing of how much is left to gain.
        Ok(if length > 0.0 { -slope * length.max(1.0) } else { 0.0 })
    }

    /// The root of the slope along the direction, by Newton's method inside a bracket.
    fn line_search(&self, first_slope: f64, direction_square: f64, field_change: &[f64]) -> f64 {
        let (mut length, mut below, mut above, mut last_move) = (1.0, 0.0, f64::INFINITY, f64::INFINITY);
        for _ in 0..80 {
            let (pull_change, bend) = self.along(length, field_change);
            let slope = first_slope + length * direction_square - pull_change;
            let newton = length - slope / (direction_square + self.pull.scale() * bend);
            // After one steep row has let go, the slope is small all the way, however far past the minimum.
            if slope.abs() <= LINE_TOLERANCE * -first_slope && newton >= 0.8 * length {
                return length;
            }
            // An overflow, which gives NaN, also means too far.
            *(if slope < 0.0 { &mut below } else { &mut above }) = length;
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
        let [anchors, slacks, b, e, weights] =
            [&self.anchors[..], &self.slacks, &self.b, field_change, &self.weights]
                .map(|values| values.as_chunks::<LANES>().0);
        let mut sums = [[0.0; LANES]; 2];
        vectorized(
            #[inline(always)]
            || {
                for ((((anchors, slacks), b), e), weights) in
                    anchors.iter().zip(slacks).zip(b).zip(e).zip(weights)
                {
                    for lane in 0..LANES {
                        let (new, curvature) = pull.at(anchors[lane], slacks[lane] - length * e[lane]);
                        let weighted = weights[lane] * e[lane];
                        sums[0][lane] += weighted * (new - b[lane]);
                        sums[1][lane] += weighted * e[lane] * curvature;
                    }
                }
            },
        );
        for (j, e) in field_change.iter().enumerate().skip(whole) {
            let (new, curvature) = pull.at(self.anchors[j], self.slacks[j] - length * e);
            sums[0][0] += self.weights[j] * e * (new - self.b[j]);
            sums[1][0] += self.weights[j] * e * e * curvature;
        }
        (sums[0].iter().sum(), sums[1].iter().sum())
    }
}
