//! `simulate` as points and trials, some of which may be finished already. The points go by model, then N, then size.

use std::collections::BTreeMap;

use smc_sim::Outcome;

use super::baseline;
use super::report::Report;
use crate::host::{Host, with_threads};
use crate::parameters::Plan;
use crate::subject::{self, Point, Setting};
use crate::table::Table;
use crate::{Result, migrate};

/// Finished trials by point and index, with an outcome for each learner that was trained.
pub type Trials = BTreeMap<(usize, u64), Vec<Outcome>>;

/// Checked and ready to run.
pub struct Experiment<'a> {
    plan: &'a Plan,
    points: Vec<Point>,
}

impl<'a> Experiment<'a> {
    pub fn new(plan: &'a Plan, host: &dyn Host) -> Result<Self> {
        let (mut points, cancellation) = (Vec::new(), host.cancellation());
        for setting in Setting::all(plan, host) {
            let setting = setting?;
            let subject = subject::of(&setting)?;
            for &alpha in &plan.alphas {
                cancellation.check()?;
                points.push(subject.point(alpha)?);
            }
        }
        Ok(Self { plan, points })
    }

    pub fn point_count(&self) -> usize {
        self.points.len()
    }

    /// Whether this is one of the trials `wanted`, at one of the points, with an outcome for each learner.
    pub fn accepts(&self, wanted: &[u64], (point, trial): (usize, u64), outcomes: &[Outcome]) -> bool {
        let rows = self.plan.examples.as_ref().map_or(0, |examples| examples.provenance.rows);
        let held_out = outcomes.iter().flat_map(|outcome| &outcome.held_out);
        let mut listed = held_out.flat_map(|rows| rows.misclassified.iter().chain(&rows.undecided));
        let (classes, mut mistakes) = (
            self.plan.class_count(),
            outcomes.iter().flat_map(|outcome| &outcome.held_out).flat_map(|rows| &rows.taken_for),
        );
        wanted.binary_search(&trial).is_ok()
            && self.points.get(point).is_some_and(|point| point.learners.len() == outcomes.len())
            && listed.all(|&row| (row as usize) < rows)
            && mistakes.all(|&class| (class as usize) < classes)
            && outcomes
                .iter()
                .flat_map(|outcome| &outcome.confusion)
                .all(|confusion| confusion.classes() == classes)
    }

    /// The rows over the trials `wanted`. Runs those that are not `finished`, and reports each to `on_trial`.
    pub fn run(
        &self,
        wanted: &[u64],
        mut finished: Trials,
        host: &dyn Host,
        mut on_trial: impl FnMut(usize, u64, &[Outcome]) -> Result<()> + Send,
    ) -> Result<Table> {
        host.expect((self.point_count() * wanted.len()).saturating_sub(finished.len()) as u64);
        let (mut table, mut points) = (Table::for_plan(self.plan), self.points.iter().enumerate());
        with_threads(host, || {
            for setting in Setting::all(self.plan, host) {
                let setting = setting?;
                let subject = subject::of(&setting)?;
                let (columns, model_columns) = (subject.columns(), setting.model_columns());
                // Rows go by learner and then size, as those of `theory` do.
                let mut by_learner = vec![Table::default(); setting.learners().len()];
                for (number, point) in points.by_ref().take(self.plan.alphas.len()) {
                    let missing =
                        wanted.iter().copied().filter(|&trial| !finished.contains_key(&(number, trial)));
                    let missing: Vec<u64> = missing.collect();
                    let take = |&trial: &u64| finished.remove(&(number, trial)).unwrap_or_default();
                    let mut outcomes: Vec<Vec<Outcome>> = wanted.iter().map(take).collect();
                    let loss = setting.variant.model.loss();
                    outcomes.iter_mut().flatten().for_each(|outcome| migrate::support(outcome, loss));
                    if !missing.is_empty() {
                        subject.run_trials(point, &missing, &mut |trial, found| {
                            on_trial(number, trial, &found)?;
                            outcomes[wanted.partition_point(|&other| other < trial)] = found;
                            host.advance();
                            Ok(())
                        })?;
                    }
                    for (index, rows) in by_learner.iter_mut().enumerate() {
                        let (setting, subject, columns, model_columns) =
                            (&setting, &*subject, &columns, &model_columns);
                        Report { setting, subject, columns, model_columns, point, index }
                            .add_all(wanted, &outcomes, rows)?;
                    }
                }
                by_learner.into_iter().for_each(|rows| table.append(rows));
            }
            Ok(())
        })?;
        baseline::compared(self.plan, table).signed(self.plan)
    }
}
