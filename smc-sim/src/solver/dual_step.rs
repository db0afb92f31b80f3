//! One proximal step on the dual, row by row.
//!
//! A step of size σ takes a row's dual variable from a to the b that maximises C·d(b/C) − b·h − (b − a)²/2σ, where d is the
//! loss's dual term. So b is a rising function of the row's slack u = 1 − h. Its slope, in units of a scale κ, is the
//! row's *curvature* ω in Newton's matrix I + κ·Σ ω·z·zᵀ.

use smc_core::linalg::{sum_over, vectorized, zeros};
use smc_core::loss::{Pass, ScalarLoss};

use super::certificate::Problem;
use super::cost::{BoxDual, Cost};

#[derive(Clone, Copy)]
pub enum DualStep {
    Box(BoxStep),
    /// With σ, for a loss whose curvature is unbounded.
    Proximal(Cost, f64),
    /// A smooth loss takes σ = ∞, so that b = −C·ℓ′(h). It comes with the unit of ℓ″.
    Smooth(Cost, f64),
}

/// The step on a box dual: b = clip((a + σu)/(1 + σD), 0, U).
#[derive(Clone, Copy)]
pub struct BoxStep {
    damping: f64,
    rate: f64,
    upper: f64,
}

impl BoxStep {
    /// b and ω if a row on a bound stayed there, and a free one had no bounds.
    pub fn with_fixed_active_set(self, a: f64, slack: f64) -> (f64, f64) {
        let is_free = (0.0 < a) & (a < self.upper);
        (if is_free { self.damping * a + self.rate * slack } else { a }, f64::from(is_free))
    }

    /// How far the field must move before the row leaves the bound that it is on.
    #[inline(always)]
    pub fn clearance(self, a: f64, slack: f64) -> f64 {
        let unclipped = self.damping * a + self.rate * slack;
        let above = if a == self.upper { unclipped - a } else { 0.0 };
        (if a == 0.0 { -unclipped } else { above }) / self.rate
    }

    #[inline(always)]
    fn at(self, a: f64, slack: f64) -> (f64, f64) {
        let unclipped = self.damping * a + self.rate * slack;
        let floored = if unclipped > 0.0 { unclipped } else { 0.0 };
        let clipped = if floored < self.upper { floored } else { self.upper };
        (clipped, if clipped == unclipped { 1.0 } else { 0.0 })
    }
}

impl DualStep {
    pub fn new(problem: &Problem, sigma: f64) -> Self {
        let cost = problem.cost;
        match cost.as_box() {
            Some(BoxDual { diagonal, upper }) => {
                let damping = 1.0 / (1.0 + sigma * diagonal);
                Self::Box(BoxStep { damping, rate: sigma * damping, upper })
            }
            None if problem.is_singular => Self::Proximal(cost, sigma),
            None => Self::Smooth(cost, problem.units.curvature),
        }
    }

    /// κ.
    pub fn scale(self) -> f64 {
        match self {
            Self::Box(step) => step.rate,
            Self::Proximal(_, sigma) => sigma,
            Self::Smooth(cost, unit) => cost.c * unit,
        }
    }

    pub fn as_box(self) -> Option<BoxStep> {
        if let Self::Box(step) = self { Some(step) } else { None }
    }

    /// From each row's a, slack and weight W, sets its b and W·ω. Returns how much each W·b has changed.
    pub fn update(self, given: [&[f64]; 3], b: &mut [f64], curvatures: &mut [f64]) -> Vec<f64> {
        self.for_rows(Update { given, b, curvatures })
    }

    /// Σ W·e·Δb and Σ W·e²·ω, if each field moves by `length`·e. The columns are a, the slacks, b, e and W.
    pub fn along(self, columns: [&[f64]; 5], length: f64) -> [f64; 2] {
        self.for_rows(Along { columns, length })
    }

    /// Chooses the formula for b and ω once, outside the loop.
    fn for_rows<R: RowLoop>(self, rows: R) -> R::Output {
        match self {
            Self::Box(step) => rows.run(
                #[inline(always)]
                move |a, slack| step.at(a, slack),
            ),
            Self::Proximal(Cost { loss, c }, sigma) => loss.ask(|loss| {
                rows.run(|a, slack| {
                    let step = loss.proximal(c, sigma, slack + a / sigma);
                    (step.dual, step.rate)
                })
            }),
            Self::Smooth(Cost { loss, c }, unit) => loss.dispatch(Smooth { rows, c, per_unit: unit.recip() }),
        }
    }
}

/// A loop over the rows, given the function from a and the slack to b and ω.
trait RowLoop {
    type Output;

    fn run(self, at: impl Fn(f64, f64) -> (f64, f64) + Copy) -> Self::Output;
}

struct Smooth<R> {
    rows: R,
    c: f64,
    per_unit: f64,
}

impl<R: RowLoop> Pass for Smooth<R> {
    type Output = R::Output;

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> R::Output {
        let Self { rows, c, per_unit } = self;
        rows.run(
            #[inline(always)]
            move |_, slack| {
                let (dual, curvature) = loss.derivatives(slack);
                (c * dual, per_unit * curvature)
            },
        )
    }
}

struct Update<'a> {
    given: [&'a [f64]; 3],
    b: &'a mut [f64],
    curvatures: &'a mut [f64],
}

impl RowLoop for Update<'_> {
    type Output = Vec<f64>;

    fn run(self, at: impl Fn(f64, f64) -> (f64, f64) + Copy) -> Vec<f64> {
        let ([a, slacks, weights], mut changes) = (self.given, zeros(self.b.len()));
        let given = a.iter().zip(slacks).zip(weights);
        let found = self.b.iter_mut().zip(self.curvatures).zip(&mut changes);
        vectorized(
            #[inline(always)]
            move || {
                for (((&a, &slack), &weight), ((b, curvature), change)) in given.zip(found) {
                    let (new, omega) = at(a, slack);
                    (*change, *b, *curvature) = (weight * (new - *b), new, weight * omega);
                }
            },
        );
        changes
    }
}

struct Along<'a> {
    columns: [&'a [f64]; 5],
    length: f64,
}

impl RowLoop for Along<'_> {
    type Output = [f64; 2];

    fn run(self, at: impl Fn(f64, f64) -> (f64, f64) + Copy) -> [f64; 2] {
        let Self { columns, length } = self;
        sum_over(
            columns,
            #[inline(always)]
            move |[a, slack, b, e, weight]| {
                let (new, omega) = at(a, slack - length * e);
                [weight * e * (new - b), weight * e * e * omega]
            },
        )
    }
}
