//! What the two theories of a data set share: a fixed point, followed from one M and C to the next.

use smc_core::numeric::compact;
use smc_core::{Error, Loss, Result};

use super::DataPrediction;
use super::site::{Site, summary};
use crate::numerics::fixed_point::{Mixer, Pace, Unknowns};

/// The paces to try in turn, as the part of the usual damping and the most steps. Near M = n a row that is alone
/// in its direction makes longer steps swing.
const PACES: [(f64, usize); 4] = [(1.0, 300), (0.4, 600), (0.15, 1500), (0.05, 3000)];
/// Mixing from further away than this change goes astray.
const MIXES_BELOW: f64 = 0.05;
/// The residual that will do at a point on the way.
const IN_PASSING: f64 = 3e-3;

#[derive(Debug, Clone, Copy)]
pub struct Point {
    /// M.
    pub patterns: f64,
    pub c: f64,
}

pub struct Evaluation {
    /// What the equations make of the unknowns.
    pub image: Vec<f64>,
    /// The factor that makes a change in each unknown a relative one.
    pub scales: Vec<f64>,
    /// The error left in the mean fields, in units of their deviations.
    pub unsettled: f64,
}

pub trait Equations {
    /// The part of the way that a step goes, unless that fails.
    const DAMPING: f64;
    const UNKNOWNS: Unknowns;

    /// Forgets every solution, and returns the unknowns to start from.
    fn restart(&mut self, point: Point) -> Vec<f64>;

    /// Makes the solution at one point a start for another.
    fn carry(&self, unknowns: &mut [f64], from: Point, to: Point);

    /// A smaller M from which to come, where a long stride would be slow.
    fn easier(&self, _: Point) -> Option<Point> {
        None
    }

    /// Brings the unknowns into their range, and the sites up to date. The last step's `change` says how closely.
    fn evaluate(&mut self, point: Point, unknowns: &mut [f64], change: f64) -> Result<Evaluation>;

    fn sites(&self) -> &[Site];

    /// The part of the data that one site stands for.
    fn share_of(&self, site: usize) -> f64;
}

/// Solves at any point.
pub trait Solve {
    fn solve(&mut self, point: Point, tolerance: f64) -> Result<DataPrediction>;

    /// The next solve starts cold.
    fn forget(&mut self);
}

pub struct Follower<'a, E> {
    pub equations: E,
    pub loss: Loss,
    pub has_bias: bool,
    pub features: usize,
    pub on_step: &'a dyn Fn(),
    pub last: Option<(Point, Vec<f64>)>,
}

impl<E: Equations> Follower<'_, E> {
    /// The residual that was reached.
    fn iterate(&mut self, point: Point, unknowns: &mut Vec<f64>, pace: Pace, tolerance: f64) -> Result<f64> {
        let (mut mixer, mut change) = (Mixer::new(pace, E::UNKNOWNS), 1.0);
        for _ in 0..pace.max_steps {
            (self.on_step)();
            let Evaluation { image, scales, unsettled } = self.equations.evaluate(point, unknowns, change)?;
            change = Mixer::change(unknowns, &image, &scales) + unsettled;
            if change <= tolerance || !change.is_finite() {
                break;
            }
            *unknowns = mixer.next(unknowns, &image, &scales);
        }
        Ok(change)
    }

    /// From the last solution if there is one, and else cold. Returns the residual, and keeps a solution.
    fn attempt(&mut self, point: Point, pace: Pace, tolerance: f64) -> Result<f64> {
        let mut unknowns = match self.last.take() {
            Some((from, mut unknowns)) => {
                self.equations.carry(&mut unknowns, from, point);
                unknowns
            }
            None => self.equations.restart(point),
        };
        let residual = self.iterate(point, &mut unknowns, pace, tolerance)?;
        self.last = (residual <= tolerance).then_some((point, unknowns));
        Ok(residual)
    }

    /// Comes by way of the easier points that lie past the last one.
    fn approach(&mut self, point: Point, pace: Pace, tolerance: f64) -> Result<f64> {
        let passed = self.last.as_ref().map_or(0.0, |last| last.0.patterns);
        if let Some(easier) = self.equations.easier(point).filter(|easier| easier.patterns > passed) {
            self.approach(easier, pace, IN_PASSING)?;
        }
        self.attempt(point, pace, tolerance)
    }

    fn converge(&mut self, point: Point, tolerance: f64) -> Result<f64> {
        // A failure leaves no solution to start from, so a warm start is followed by a cold one at the same pace.
        let (warm, mut residual) = (self.last.as_ref().map(|_| PACES[0]), f64::NAN);
        for (part, max_steps) in warm.into_iter().chain(PACES) {
            let pace = Pace { damping: part * E::DAMPING, mixes_below: MIXES_BELOW, max_steps };
            residual = residual.min(self.approach(point, pace, tolerance)?);
            if residual <= tolerance {
                return Ok(residual);
            }
        }
        let (patterns, c) = (point.patterns, compact(point.c));
        let state =
            if residual.is_finite() { format!("still change by {residual:.0e}") } else { "diverge".into() };
        Err(Error::NotConverged(format!("at M = {patterns} and C = {c}, the theory's equations {state}")))
    }
}

impl<E: Equations> Solve for Follower<'_, E> {
    fn solve(&mut self, point: Point, tolerance: f64) -> Result<DataPrediction> {
        let residual = self.converge(point, tolerance)?;
        let (equations, sites) = (&self.equations, self.equations.sites());
        let patterns = |site| point.patterns * equations.share_of(site);
        let (observables, status) = summary(sites, patterns, self.loss, self.has_bias, self.features);
        Ok(DataPrediction {
            patterns: point.patterns as usize,
            c: Some(point.c),
            observables,
            error_by_row: sites.iter().map(Site::error).collect(),
            band: None,
            base: None,
            residual,
            status,
        })
    }

    fn forget(&mut self) {
        self.last = None;
    }
}

/// A length of at most `longest` that doesn't go far past the minimum of a convex function.
///
/// `slope` is its derivative along the step. It is called last at the length returned.
pub fn line_search(first_slope: f64, longest: f64, mut slope: impl FnMut(f64) -> f64) -> f64 {
    let mut length = longest;
    for _ in 0..40 {
        let here = slope(length);
        if here <= 0.3 * first_slope.abs() {
            return length;
        }
        length *= (first_slope / (first_slope - here)).clamp(0.2, 0.7).max(0.2);
    }
    slope(length);
    length
}
