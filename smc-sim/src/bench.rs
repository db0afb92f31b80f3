use std::time::{Duration, Instant};

use smc_core::{Learner, Model, Result};

use crate::Solver;
use crate::data::{GaussianSource, HypercubeSource, Streams};
use crate::selection::fit_once;
use crate::solver::{Design, Failure};

/// A training set, and the best of several timed solves on it.
pub struct Timed {
    /// One pattern after another: τx for Gaussian inputs (so the labels are +1), x for a kernel.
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
    let mut streams = Streams::new(0, dimension, count, 0);
    let solve =
        |design: &Design| fit_once(design, model.loss(), solver, learner).map_err(Failure::into_error);
    let best_of = |solve: &dyn Fn() -> Result<_>| {
        let timed = || {
            let start = Instant::now();
            solve().map(|point| (point, start.elapsed()))
        };
        (1..repeats).try_fold(timed()?, |(point, best), _| Ok((point, timed()?.1.min(best))))
    };
    let (inputs, labels, (point, time)) = if let Some(kernel) = model.kernel() {
        let source = HypercubeSource::new(model, kernel, dimension)?;
        let set = source.draw(count, &mut streams)?;
        (
            (0..count).flat_map(|i| set.pattern(i)).collect(),
            set.labels.clone(),
            best_of(&|| solve(&set.design()))?,
        )
    } else {
        let design = GaussianSource::new(model, dimension)?.draw(count, &mut streams);
        let inputs = (0..count).map(|i| &design.rows().row(i)[..dimension]).collect::<Vec<_>>().concat();
        (inputs, vec![1.0; count], best_of(&|| solve(&design))?)
    };
    Ok(Timed { inputs, labels, weights: point.weights, duals: point.duals, time })
}
