//! What the two theories of a data set share: a fixed point, followed from one M and C to the next.

use smc_core::numeric::compact;
use smc_core::{Error, Loss, Result};

use super::DataPrediction;
use super::site::{Site, are_constant, summary};
use crate::numerics::fixed_point::{Mixer, Pace};

/// After so many steps with weights that are tiny and falling, the classifier is constant.
const VANISHING_STEPS: usize = 5;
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
    /// The residual that was reached, which is 0 for a constant classifier.
    fn iterate(&mut self, point: Point, unknowns: &mut Vec<f64>, pace: Pace, tolerance: f64) -> Result<f64> {
        let (mut mixer, mut change, mut streak, mut last_spread) = (Mixer::new(pace), 1.0, 0, f64::INFINITY);
        for _ in 0..pace.max_steps {
            (self.on_step)();
            let Evaluation { image, scales, unsettled } = self.equations.evaluate(point, unknowns, change)?;
            change = Mixer::change(unknowns, &image, &scales) + unsettled;
            // With the hinge, A then grows without end.
            let spread: f64 = self.equations.sites().iter().map(|site| site.deviation).sum();
            let is_vanishing = self.has_bias
                && unsettled < 1e-3
                && spread < last_spread
                && are_constant(self.equations.sites());
            (streak, last_spread) = (if is_vanishing { streak + 1 } else { 0 }, spread);
            if streak == VANISHING_STEPS {
                return Ok(0.0);
            } else if change <= tolerance || !change.is_finite() {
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
        self.last = (0.0 < residual && residual <= tolerance).then_some((point, unknowns));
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
        let usual = Pace { damping: E::DAMPING, mixes_below: 0.02, max_steps: 200 };
        let careful = Pace { damping: 0.3 * E::DAMPING, mixes_below: 0.002, max_steps: 1500 };
        // Where the weights only just vanish, mixing is drawn back to a solution that no longer exists.
        let unmixed = Pace { mixes_below: 0.0, max_steps: 2500, ..usual };
        let mut residual = f64::NAN;
        for pace in [usual, usual, unmixed, careful].into_iter().skip(usize::from(self.last.is_none())) {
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
