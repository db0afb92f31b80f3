//! A `simulate` study as points and trials, some of which may be finished already.

use std::collections::BTreeMap;

use smc_sim::Outcome;

use super::host::with_threads;
use super::simulate::{self, Plan};
use super::{Host, Study, Table, data};
use crate::Result;

/// Finished trials by point and index, with an outcome for each learner that was trained.
pub type Trials = BTreeMap<(usize, u64), Vec<Outcome>>;

/// Takes a trial's index and its outcomes.
pub type Keeper<'a> = &'a mut (dyn FnMut(u64, Vec<Outcome>) -> Result<()> + Send);
type Listener<'a> = &'a mut (dyn FnMut(usize, u64, &[Outcome]) -> Result<()> + Send);

/// Checked and ready to run.
pub struct Experiment<'a> {
    study: &'a Study,
    /// A data set needs none.
    plans: Option<Vec<Plan>>,
}

/// Knows which trials are wanted, and which of them are finished.
pub struct Ledger<'a> {
    pub wanted: &'a [u64],
    finished: Trials,
    host: &'a dyn Host,
    on_trial: Listener<'a>,
}

impl Ledger<'_> {
    /// The outcomes of the wanted trials at one point. `run` gets those that are missing, if there are any.
    pub fn complete(
        &mut self,
        point: usize,
        run: impl FnOnce(&[u64], Keeper) -> Result<()>,
    ) -> Result<Vec<Vec<Outcome>>> {
        let wanted = self.wanted;
        let mut outcomes: Vec<Vec<Outcome>> =
            wanted.iter().map(|&trial| self.finished.remove(&(point, trial)).unwrap_or_default()).collect();
        let missing = wanted.iter().zip(&outcomes).filter(|(_, found)| found.is_empty());
        let missing: Vec<u64> = missing.map(|(&trial, _)| trial).collect();
        if !missing.is_empty() {
            run(&missing, &mut |trial, found| {
                (self.on_trial)(point, trial, &found)?;
                outcomes[wanted.partition_point(|&other| other < trial)] = found;
                self.host.advance();
                Ok(())
            })?;
        }
        Ok(outcomes)
    }
}

impl<'a> Experiment<'a> {
    pub fn new(study: &'a Study, host: &dyn Host) -> Result<Self> {
        let plans = match study.examples {
            Some(_) => data::admit(study, host).map(|()| None),
            None => simulate::plans(study, host).map(Some),
        };
        Ok(Self { study, plans: plans? })
    }

    pub fn point_count(&self) -> usize {
        self.plans.as_ref().map_or(self.study.sweep.len() * self.study.alphas.len(), Vec::len)
    }

    /// Whether this is one of the trials `wanted`, at one of the points, with an outcome for each learner.
    pub fn accepts(&self, wanted: &[u64], (point, trial): (usize, u64), outcomes: &[Outcome]) -> bool {
        let study = self.study;
        let learners = match &self.plans {
            Some(plans) => plans.get(point).map(|plan| plan.learners.len()),
            None => study
                .sweep
                .methods()
                .get(point / study.alphas.len())
                .map(|own| own.learners(&study.by_c).len()),
        };
        let rows = study.examples.as_ref().map_or(0, |examples| examples.provenance.rows);
        let mut misclassified =
            outcomes.iter().flat_map(|outcome| &outcome.held_out).flat_map(|own| &own.misclassified);
        wanted.binary_search(&trial).is_ok()
            && learners == Some(outcomes.len())
            && misclassified.all(|&row| (row as usize) < rows)
    }

    /// The rows over the trials `wanted`. Runs those that are not `finished`, and reports each to `on_trial`.
    pub fn run(
        &self,
        wanted: &[u64],
        finished: Trials,
        host: &dyn Host,
        mut on_trial: impl FnMut(usize, u64, &[Outcome]) -> Result<()> + Send,
    ) -> Result<Table> {
        host.expect((self.point_count() * wanted.len()).saturating_sub(finished.len()) as u64);
        let mut ledger = Ledger { wanted, finished, host, on_trial: &mut on_trial };
        with_threads(host, || match &self.plans {
            Some(plans) => simulate::run(self.study, plans, &mut ledger),
            None => data::simulate(self.study, &mut ledger, host),
        })
    }
}
