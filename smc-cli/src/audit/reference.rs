//! Our own simulation of a point of a user's table.

use smc_core::Observable;
use smc_core::observables::{Domain, MeanOver};
use smc_replica::{Prediction, Theory};
use smc_sim::{Simulation, Summary};

use super::entries::{Allowance, Datum, Entry};
use super::measurements::ASSUMED_TRIALS;
use crate::Result;
use crate::agreement::verdict::{is_surely_large, threshold, with_counting_error};
use crate::agreement::{scale, with_c_resolved};
use crate::host::Host;
use crate::parameters::Sampling;

/// The drift is measured at the table's own N up to this, and scaled by 1/N beyond it.
const LARGEST_REFERENCE: usize = 200;
/// A mean with neither an error nor a count may be over as few trials as this.
const FEWEST_TRIALS: f64 = 5.0;

/// Our own simulation of a point, which measures how far a correct one drifts from theory.
pub struct Reference {
    pub summary: Summary,
    theory: Option<Prediction>,
    patterns: f64,
    /// Its N over the table's.
    ratio: f64,
}

impl Reference {
    pub fn measure(sampling: Sampling, entry: &Entry, host: &dyn Host) -> Result<Self> {
        let whole = &entry.setting.variant.model;
        let theirs = entry.dimension.unwrap_or(LARGEST_REFERENCE);
        let fits = |size: usize| Simulation::new(&whole.at_dimension(size)?, size, entry.alpha, &[]);
        let size = Some(theirs.min(LARGEST_REFERENCE)).filter(|&size| fits(size).is_ok()).unwrap_or(theirs);
        let model = whole.at_dimension(size)?;
        let (theory, alpha) = (Theory::new(&model)?, fits(size)?.alpha());
        let learner = with_c_resolved(&theory, entry.learner, alpha)?;
        let simulation = sampling.simulation(&model, (size, alpha), &[learner], host)?;
        let summary = simulation.run_with_progress(sampling.trials, || host.advance())?.swap_remove(0);
        Ok(Self {
            summary,
            theory: theory.predict(learner, alpha).ok(),
            patterns: simulation.patterns() as f64,
            ratio: size as f64 / theirs as f64,
        })
    }

    /// Whether it was run at a smaller N than the table's.
    pub fn is_scaled(&self) -> bool {
        self.ratio < 1.0
    }

    pub fn allowance(&self, entry: &Entry, datum: &Datum, theory: f64, comparisons: usize) -> Allowance {
        let measured = |observable| {
            let (estimate, theory) = (self.summary.get(observable)?, self.theory.as_ref()?.get(observable)?);
            Some((
                estimate.mean - theory,
                estimate.se?,
                scale(&entry.setting.variant.model, observable, estimate.mean),
            ))
            .filter(|found| found.0.is_finite())
        };
        let observable = datum.quantity.observable();
        let Some((observable, (drift, drift_se, size))) = observable.zip(observable.and_then(measured))
        else {
            return Allowance { doubt: f64::INFINITY, ..Allowance::default() };
        };
        let trials = entry.trials.unwrap_or(ASSUMED_TRIALS);
        // A mean without an error has the spread of our own trials, which falls as 1/√N.
        let spread = drift_se * (self.ratio * self.summary.trials as f64).sqrt();
        let known_from =
            if datum.se.is_some() { trials.min(self.summary.trials) } else { self.summary.trials };
        let threshold = threshold(comparisons, known_from);
        let is_blind = datum.se.is_none() && entry.trials.is_none();
        let mut se = datum.se.unwrap_or(spread / (trials as f64).sqrt()).hypot(self.ratio * drift_se);
        let about = observable.entry();
        if (about.mean_over, about.domain) == (MeanOver::TrainingSet, Domain::Share) {
            let counted = self.patterns / self.ratio * trials.min(self.summary.trials) as f64;
            se = with_counting_error(se, theory.min(1.0 - theory), counted);
        }
        // At the table's own N the drift is measured. Scaling it to a larger N assumes that it is small.
        let is_large = |(drift, se, size)| is_surely_large(drift, se, size);
        let doubt = match self.is_scaled() {
            true if is_large((drift, drift_se, size)) || measured(Observable::Q).is_some_and(is_large) => {
                drift.abs() + 4.0 * drift_se
            }
            true => 0.5 * self.ratio * drift.abs(),
            false => 0.0,
        };
        Allowance {
            drift: Some(self.ratio * drift),
            tolerance: threshold * se + 0.5 * datum.unit,
            doubt: doubt
                + if is_blind { threshold * (spread / FEWEST_TRIALS.sqrt() - se).max(0.0) } else { 0.0 },
        }
    }
}
