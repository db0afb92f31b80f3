//! Trains one classifier after another on the same set, each from the solution before it.

mod explicit;
mod hessian;
mod implicit;
mod newton;
mod problem;

use std::{fmt, str::FromStr};

use hessian::{Curvature, Hessian};
use problem::Cost;
pub use problem::{Design, Iterate, nonzero};
use smc_core::{Error, Loss, Result};

use crate::linalg::dot;

/// Every solution's relative duality gap is at most this.
pub const GAP_TOLERANCE: f64 = 1e-8;

/// How long the explicit solver may run when asked for, and when the implicit one stands behind it.
const EXPLICIT_STEPS: (usize, usize) = (5_000_000, 3_000);

/// Which projected-gradient method solves the dual.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Solver {
    /// The one that suits the problem.
    #[default]
    Auto,
    /// Accelerated explicit steps. For k = 1, k = 2 and the hard margin only.
    Explicit,
    /// Implicit steps, each solved by Newton's method.
    Implicit,
}

impl Solver {
    pub(crate) fn check(self, loss: Loss) -> Result<()> {
        if self == Self::Explicit && (Cost { loss, c: 1.0 }).as_box().is_none() {
            let allowed =
                format!("auto or implicit, since the dual of the {loss} loss is not a quadratic on a box");
            return Err(Error::invalid("solver", self, allowed));
        }
        Ok(())
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [Self::Auto, Self::Explicit, Self::Implicit]
            .into_iter()
            .find(|s| s.to_string().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| Error::invalid("solver", format!("'{text}'"), "auto, explicit or implicit"))
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Auto => "auto",
            Self::Explicit => "explicit",
            Self::Implicit => "implicit",
        })
    }
}

/// A trained classifier.
#[derive(Debug, Clone)]
pub struct Fit {
    pub point: Iterate,
    /// The true weights are those of `point` times this: 1, or 0 or ∞ in the limits of C.
    pub stretch: f64,
    /// Known only for the hard margin and C = ∞.
    pub is_separable: Option<bool>,
}

impl Fit {
    fn finite(point: Iterate) -> Self {
        Self { point, stretch: 1.0, is_separable: None }
    }
}

pub struct Trainer<'a> {
    design: &'a Design,
    loss: Loss,
    solver: Solver,
    hessian: Hessian,
    previous: Option<(Cost, Iterate)>,
    hard_margin: Option<Result<Iterate>>,
}

impl<'a> Trainer<'a> {
    pub fn new(design: &'a Design, loss: Loss, solver: Solver) -> Self {
        Self { design, loss, solver, hessian: Hessian::default(), previous: None, hard_margin: None }
    }

    /// The soft margin at `c`, from 0 to ∞. Calls with a rising C are the quickest.
    pub fn soft_margin(&mut self, c: f64) -> Result<Fit> {
        if let Some(fit) = self.trivial(c) {
            return Ok(fit);
        }
        if c.is_infinite() {
            return self.large_c_limit();
        }
        let cost = Cost { loss: self.loss, c };
        let point = self.solve(cost)?;
        Ok(Fit::finite(self.constant_if_no_worse(cost, point)))
    }

    pub fn hard_margin(&mut self) -> Result<Fit> {
        let point = match (self.trivial(f64::INFINITY), self.hard_margin.take()) {
            (Some(fit), _) => Ok(fit.point),
            (None, Some(known)) => known,
            (None, None) => self.solve(Cost::HARD),
        };
        self.hard_margin = Some(point.clone());
        Ok(Fit { is_separable: Some(true), ..Fit::finite(point?) })
    }

    fn solve(&mut self, cost: Cost) -> Result<Iterate> {
        let design = self.design;
        let mut start = Iterate { a: vec![0.0; design.count()], ..Iterate::default() };
        if let Some((_, point)) =
            self.previous.as_ref().filter(|(old, _)| old.loss == cost.loss && old.c <= cost.c)
        {
            start = point.clone();
        }
        let explicit_steps = match (self.solver, design) {
            (Solver::Explicit, _) => EXPLICIT_STEPS.0,
            (Solver::Auto, Design::Kernel { .. }) => EXPLICIT_STEPS.1,
            _ => 0,
        };
        let by_explicit = cost
            .as_box()
            .filter(|_| explicit_steps > 0)
            .map(|dual| explicit::solve(design, cost, dual, &start.a, explicit_steps));
        let point = match by_explicit {
            Some(result)
                if self.solver == Solver::Explicit || !matches!(result, Err(Error::NotConverged(_))) =>
            {
                result?
            }
            _ => {
                if start.w.is_empty() {
                    start.w = design.combination(&start.a);
                    start.h.resize(design.count(), 0.0);
                }
                implicit::solve(design, cost, start, &mut self.hessian)?
            }
        };
        self.previous = Some((cost, point.clone()));
        Ok(point)
    }

    /// The cases with nothing to solve: Hebb's rule, and a bias that settles everything.
    fn trivial(&self, c: f64) -> Option<Fit> {
        let (count, labels) = (self.design.count(), self.design.bias_labels());
        let positives = labels.iter().filter(|&&label| label > 0.0).count() as f64;
        let log_odds = if labels.is_empty() { 0.0 } else { (positives / (count as f64 - positives)).ln() };
        if log_odds.is_infinite() || (c == 0.0 && log_odds != 0.0) {
            let bias = match self.loss {
                Loss::Logistic if log_odds.is_finite() => log_odds,
                loss => (0.5 * log_odds / (loss.exponent().unwrap_or(2.0) - 1.0)).tanh(),
            };
            return Some(Fit::finite(self.constant(bias, vec![f64::from(log_odds.is_finite()); count], 0.0)));
        }
        (c == 0.0).then(|| {
            let a = vec![1.0; count];
            let point = match self.design {
                Design::Kernel { gram, .. } => Iterate { w: Vec::new(), h: gram.times(&a), a, gap: 0.0 },
                Design::Features { .. } => {
                    let w = self.design.combination(&a);
                    Iterate { h: self.design.fields(&w), w, a, gap: 0.0 }
                }
            };
            Fit { stretch: 0.0, ..Fit::finite(point) }
        })
    }

    fn constant(&self, bias: f64, a: Vec<f64>, gap: f64) -> Iterate {
        let mut w = vec![0.0; self.design.rows().stride()];
        w[self.design.rows().width() - 1] = bias;
        Iterate { h: self.design.fields(&w), w, a, gap }
    }

    /// The hinge with a bias can have w = 0 exactly, which no iteration reaches.
    fn constant_if_no_worse(&self, cost: Cost, point: Iterate) -> Iterate {
        let excess: f64 = self.design.bias_labels().iter().sum();
        if cost.loss != Loss::HINGE || excess == 0.0 {
            return point;
        }
        let constant_cost = cost.c * (self.design.count() as f64 - excess.abs());
        if constant_cost <= cost.primal(self.design.weight_square(&point.w), &point.h, 1.0) * (1.0 + 1e-14) {
            return self.constant(excess.signum(), point.a, point.gap);
        }
        point
    }

    /// C → ∞: the hard margin if there is one, and otherwise a rising C until the fields stop moving.
    fn large_c_limit(&mut self) -> Result<Fit> {
        let mut is_separable = None;
        if self.loss != Loss::Square {
            match self.hard_margin() {
                Ok(fit) if self.loss == Loss::Logistic => return Ok(Fit { stretch: f64::INFINITY, ..fit }),
                Err(Error::NotSeparable) => is_separable = Some(false),
                other => return other,
            }
        }
        let mut previous: Option<Iterate> = None;
        for c in [1e4, 1e6, 1e8, 1e10, 1e12, 1e14] {
            let point = self.soft_margin(c / self.design.row_square())?.point;
            let moved =
                |old: &Iterate| old.h.iter().zip(&point.h).map(|(old, new)| (old - new).powi(2)).sum::<f64>();
            // In the end, what still moves is what the duality gap leaves open.
            let stillness = if c < 1e10 { 1e-10 } else { GAP_TOLERANCE };
            if previous.as_ref().is_some_and(|old| moved(old) <= stillness * dot(&point.h, &point.h)) {
                return Ok(Fit { is_separable, ..Fit::finite(point) });
            }
            previous = Some(point);
        }
        Err(Error::NotConverged("the classifier still moves with C at C = 1e14".into()))
    }

    /// Each pattern's field if it were left out, estimated by one Newton step from the solution.
    ///
    /// It is h − a·q/(1 − ω·q), with q = zᵀH⁻¹z and the row's own curvature ω. The hinge's rows on
    /// the margin have an infinite ω, for which a large one stands in.
    pub fn fields_left_out(&self, c: f64, point: &Iterate) -> Vec<f64> {
        let stiff = 1e6 / self.design.row_square();
        let curvature = |(&a, &h): (&f64, &f64)| match self.loss {
            Loss::HINGE => stiff * f64::from(a > 0.0 && a < c * (1.0 - 1e-6)),
            loss => (c * loss.curvature(h)).min(stiff.max(1e3 * c)),
        };
        let curvatures: Vec<f64> = point.a.iter().zip(&point.h).map(curvature).collect();
        let (which, weights) = nonzero(&curvatures);
        let mut hessian = Hessian::default();
        let factor = hessian.factor(self.design, &Curvature { which: &which, weights: &weights, scale: 1.0 });
        let left_out = |(i, omega): (usize, &f64)| {
            if point.a[i] == 0.0 {
                return point.h[i];
            }
            let mut whitened = self.design.rows().row(i).to_vec();
            factor.solve_lower(&mut whitened);
            let leverage = dot(&whitened, &whitened);
            point.h[i] - point.a[i] * leverage / (1.0 - omega * leverage).max(1e-300)
        };
        curvatures.iter().enumerate().map(left_out).collect()
    }
}
