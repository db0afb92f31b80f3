use std::time::{Duration, Instant};

use smc_core::{Learner, Model, Result};

use crate::Solver;
use crate::data::{Streams, inputs_of};
use crate::selection::fit_once;
use crate::solver::{Failure, Precision, Settings};

/// A training set, and the best of several timed solves on it.
pub struct Timed {
    /// One pattern after another.
    pub inputs: Vec<f64>,
    pub labels: Vec<f64>,
    /// The weights; empty in the kernel form.
    pub weights: Vec<f64>,
    pub duals: Vec<f64>,
    pub time: Duration,
}

/// Times the solver alone. For a kernel that includes its Gram matrix or features, as it does for any peer.
pub fn timed_solve(
    model: &Model,
    dimension: usize,
    count: usize,
    learner: Learner,
    solver: Solver,
    repeats: usize,
) -> Result<Timed> {
    timed_solve_to(Precision::default(), model, (count, dimension), learner, solver, repeats)
}

/// The same, to another tolerance.
pub fn timed_solve_to(
    precision: Precision,
    model: &Model,
    (count, dimension): (usize, usize),
    learner: Learner,
    solver: Solver,
    repeats: usize,
) -> Result<Timed> {
    let settings = Settings { solver, precision, ..Settings::default() };
    let source = inputs_of(model, dimension)?.source()?;
    let timed = || -> Result<Timed> {
        let sample = source.draw(count, &mut Streams::new(0, dimension, count, 0))?;
        let start = Instant::now();
        let fit = fit_once(sample.design(), model.loss(), &settings, learner).map_err(Failure::into_error)?;
        let time = start.elapsed();
        Ok(Timed {
            inputs: sample.inputs(),
            labels: sample.labels().to_vec(),
            weights: fit.weights,
            duals: fit.duals,
            time,
        })
    };
    (1..repeats).try_fold(timed()?, |best, _| Ok(Timed { time: timed()?.time.min(best.time), ..best }))
}
