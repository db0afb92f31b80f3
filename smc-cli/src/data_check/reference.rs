use smc_core::Observable;
use smc_replica::{Prediction, Theory};
use smc_sim::{Simulation, Summary};

use super::Allowance;
use super::points::{Datum, Point, Quantity};
use crate::Result;
use crate::agreement::verdict::{is_surely_large, threshold, with_counting_error};
use crate::agreement::{scale, with_c_resolved};
use crate::request::Request;
use crate::rows::Host;

/// The drift is measured at the table's own N up to this, and scaled by 1/N beyond it.
const LARGEST_REFERENCE: usize = 200;
/// The trials assumed behind a standard error, where the table doesn't say.
const ASSUMED_TRIALS: usize = 30;

/// Our own simulation of a point, which measures how far a correct one drifts from theory.
pub struct Reference {
    pub summary: Summary,
    theory: Option<Prediction>,
    patterns: f64,
    /// Its N over the table's.
    ratio: f64,
}

impl Reference {
    pub fn measure(request: &Request, point: &Point, host: &dyn Host) -> Result<Self> {
        let own = point.dimension.unwrap_or(LARGEST_REFERENCE);
        let fits = |size: usize| Simulation::new(&request.model.at_dimension(size)?, size, point.alpha, &[]);
        let size = Some(own.min(LARGEST_REFERENCE)).filter(|&size| fits(size).is_ok()).unwrap_or(own);
        let model = request.model.at_dimension(size)?;
        let (theory, alpha) = (Theory::new(&model)?, fits(size)?.alpha());
        let learner = with_c_resolved(&theory, point.learner, alpha)?;
        let simulation = Request { model, ..request.clone() }.simulation_at(
            size,
            alpha,
            &[learner],
            host.memory_limit(),
        )?;
        host.expect(request.sampling().trials as u64);
        let summary =
            simulation.run_with_progress(request.sampling().trials, || host.advance())?.swap_remove(0);
        Ok(Self {
            summary,
            theory: theory.predict(learner, alpha).ok(),
            patterns: simulation.patterns() as f64,
            ratio: size as f64 / own as f64,
        })
    }

    pub fn allowance(
        &self,
        point: &Point,
        datum: &Datum,
        se: f64,
        theory: f64,
        comparisons: usize,
    ) -> Allowance {
        let measured = |observable| {
            let (estimate, theory) = (self.summary.get(observable)?, self.theory.as_ref()?.get(observable)?);
            Some((estimate.mean - theory, estimate.se?, scale(observable, estimate.mean)))
                .filter(|found| found.0.is_finite())
        };
        let Quantity::Observable(observable) = datum.quantity else {
            return Allowance { doubt: f64::INFINITY, ..Allowance::default() };
        };
        let Some((drift, drift_se, size)) = measured(observable) else {
            return Allowance { doubt: f64::INFINITY, ..Allowance::default() };
        };
        let trials = point.trials.unwrap_or(ASSUMED_TRIALS);
        let mut se = se.hypot(self.ratio * drift_se);
        if matches!(observable, Observable::EpsT | Observable::SvFraction) {
            se = with_counting_error(
                se,
                theory.min(1.0 - theory),
                self.patterns / self.ratio * trials.min(self.summary.trials) as f64,
            );
        }
        // At the table's own N the drift is measured. Scaling it to a larger N assumes that it is small.
        let is_large = |(drift, se, size)| is_surely_large(drift, se, size);
        let doubt = match self.ratio < 1.0 {
            true if is_large((drift, drift_se, size)) || measured(Observable::Q).is_some_and(is_large) => {
                drift.abs() + 4.0 * drift_se
            }
            true => 0.5 * self.ratio * drift.abs(),
            false => 0.0,
        };
        Allowance {
            drift: Some(self.ratio * drift),
            tolerance: threshold(comparisons, trials.min(self.summary.trials)) * se + 0.5 * datum.unit,
            doubt,
        }
    }
}
