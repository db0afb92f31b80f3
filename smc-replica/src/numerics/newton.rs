//! Damped Newton's method for three or four equations, as an argmin solver.
//!
//! A Jacobian comes from differences and is then kept, with Broyden's updates, for as long as it
//! gives quick progress. Along a curve most points therefore cost one or two evaluations.
//! Progress is measured by the length of the next Newton step, which no scaling of the equations
//! can disguise.

use argmin::core::{Executor, IterState, KV, Problem, Solver, TerminationReason, TerminationStatus};
use nalgebra::{Matrix4, Vector4};

pub type Vector = Vector4<f64>;

/// Converged: both the residual and the next step are this small.
pub const TOLERANCE: f64 = 1e-11;
/// Where rounding stops progress sooner, the largest residual and step that still count as solved.
const ROUNDING_FLOOR: (f64, f64) = (1e-8, 1e-6);
const MAX_STEP: f64 = 2.0;

pub trait Equations {
    /// How many unknowns there are. The entries after them are 0, in the residual too.
    fn count(&self) -> usize;
    /// `None` where the equations have no finite value.
    fn residual(&self, x: &Vector) -> Option<Vector>;
    /// For each unknown, a distance (at most 1) within which the residual is nearly linear.
    fn smooth_range(&self, x: &Vector) -> Vector;
    /// [`TOLERANCE`], unless a rough root will do.
    fn tolerance(&self) -> f64;
}

#[derive(Debug, Clone, Copy)]
pub struct Root {
    pub x: Vector,
    /// The largest residual at `x`.
    pub residual: f64,
    /// One Newton step past `x`: closer still, but not verified.
    pub polished: Vector,
    pub inverse_jacobian: Matrix4<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Jacobian {
    Inherited,
    Forward,
    Central,
}

struct DampedNewton {
    x: Vector,
    residual: Vector,
    inverse: Matrix4<f64>,
    jacobian: Jacobian,
    tolerance: f64,
    is_stalled: bool,
}

type Iterate = IterState<(), (), (), (), (), f64>;

impl DampedNewton {
    fn step(&self) -> Vector {
        -self.inverse * self.residual
    }

    fn is_within(&self, (residual, step): (f64, f64)) -> bool {
        self.residual.amax() <= residual && self.step().amax() <= step
    }

    fn is_converged(&self) -> bool {
        self.is_within((self.tolerance, self.tolerance))
    }

    fn differentiate(&mut self, equations: &impl Equations, kind: Jacobian) -> Option<()> {
        let range = equations.smooth_range(&self.x);
        let mut jacobian = Matrix4::identity();
        for i in 0..equations.count() {
            let shifted = |h: f64| {
                let x = self.x + Vector::ith(i, h);
                Some((x[i], equations.residual(&x)?))
            };
            let (ahead, behind) = if kind == Jacobian::Central {
                (shifted(1e-4 * range[i])?, shifted(-1e-4 * range[i])?)
            } else {
                (
                    shifted(1e-7 * (range[i] * (self.tolerance / TOLERANCE).max(1.0)).sqrt())?,
                    (self.x[i], self.residual),
                )
            };
            jacobian.set_column(i, &((ahead.1 - behind.1) / (ahead.0 - behind.0)));
        }
        self.inverse = jacobian.full_piv_lu().try_inverse().filter(|inverse| inverse.sum().is_finite())?;
        self.jacobian = kind;
        Some(())
    }

    /// Moves by a part of the Newton step if that shortens the next one; returns the contraction.
    fn try_step(&mut self, equations: &impl Equations, damping: f64) -> Option<f64> {
        let full = self.step();
        let part = damping * (MAX_STEP / full.amax()).min(1.0);
        let step = full * part;
        let residual = equations.residual(&(self.x + step))?;
        let contraction = (self.inverse * residual).norm() / full.norm();
        if contraction.is_nan() || contraction > 1.0 - 0.25 * part {
            return None;
        }
        // A shorter step would teach the Jacobian only rounding noise.
        if step.amax() > 1e-9 && contraction < 0.5 {
            let image = self.inverse * (residual - self.residual);
            self.inverse += (step - image) * (step.transpose() * self.inverse) / step.dot(&image);
        }
        (self.x, self.residual, self.jacobian) = (self.x + step, residual, Jacobian::Inherited);
        Some(contraction)
    }

    fn advance(&mut self, equations: &impl Equations) -> Option<()> {
        let jacobian = self.jacobian;
        let tries = if jacobian == Jacobian::Inherited || self.is_within(ROUNDING_FLOOR) { 1 } else { 5 };
        match ((0..tries).find_map(|i| self.try_step(equations, 0.3f64.powi(i))), jacobian) {
            (Some(contraction), _) if contraction < 0.2 => Some(()),
            (Some(_), Jacobian::Central) | (None, Jacobian::Forward) => {
                self.differentiate(equations, Jacobian::Central)
            }
            (Some(_), _) | (None, Jacobian::Inherited) => self.differentiate(equations, Jacobian::Forward),
            (None, Jacobian::Central) => None,
        }
    }
}

impl<E: Equations> Solver<&E, Iterate> for DampedNewton {
    fn name(&self) -> &str {
        "damped Newton"
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<&E>,
        state: Iterate,
    ) -> Result<(Iterate, Option<KV>), argmin::core::Error> {
        self.is_stalled = problem.problem.and_then(|equations| self.advance(equations)).is_none();
        Ok((state.cost(self.residual.amax()), None))
    }

    fn terminate(&mut self, _: &Iterate) -> TerminationStatus {
        if self.is_converged() {
            TerminationStatus::Terminated(TerminationReason::SolverConverged)
        } else if self.is_stalled {
            TerminationStatus::Terminated(TerminationReason::SolverExit("stalled".into()))
        } else {
            TerminationStatus::NotTerminated
        }
    }
}

/// Solves the equations from `start`, with the inverse Jacobian of a neighbour if there is one.
pub fn solve(equations: &impl Equations, start: Vector, inverse: Option<Matrix4<f64>>) -> Option<Root> {
    let mut newton = DampedNewton {
        x: start,
        residual: equations.residual(&start)?,
        inverse: inverse.unwrap_or_else(Matrix4::identity),
        jacobian: Jacobian::Inherited,
        tolerance: equations.tolerance(),
        is_stalled: false,
    };
    if inverse.is_none() {
        newton.differentiate(equations, Jacobian::Forward)?;
    }
    let newton = Executor::new(equations, newton).configure(|state| state.max_iters(30)).run().ok()?.solver;
    (newton.is_converged() || newton.is_within(ROUNDING_FLOOR)).then(|| Root {
        x: newton.x,
        residual: newton.residual.amax(),
        polished: newton.x + newton.step(),
        inverse_jacobian: newton.inverse,
    })
}
