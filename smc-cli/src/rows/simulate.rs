use std::collections::BTreeMap;

use smc_core::{Learner, Observable};
use smc_replica::{Status, Theory};
use smc_sim::{Estimate, Outcome, Simulation, Summary};

use super::{Host, NOT_CONVERGED, given_c, with_learner};
use crate::Result;
use crate::agreement::with_c_resolved;
use crate::request::Request;
use crate::table::{Row, Table};

/// Finished trials by point and index, with an outcome for each learner that was trained.
pub type Trials = BTreeMap<(usize, u64), Vec<Outcome>>;

/// A `simulate` request, checked and ready to run. Its points go by N, then by α.
pub struct Experiment<'a> {
    request: &'a Request,
    points: Vec<Point>,
}

struct Point {
    simulation: Simulation,
    /// As trained: C_opt is a number here. If C is chosen from the data, C_opt comes last, for reference.
    learners: Vec<Learner>,
    /// For each learner, whether theory says that a sample's imbalance decides the bias.
    is_bias_undetermined: Vec<bool>,
}

fn chooses_c(learner: &Learner) -> bool {
    matches!(learner, Learner::CrossValidated(_) | Learner::LeaveOneOut)
}

impl<'a> Experiment<'a> {
    pub fn new(request: &'a Request, memory_limit: u64) -> Result<Self> {
        let reference = request.learners.iter().any(chooses_c).then_some(&Learner::Optimal);
        let mut points = Vec::new();
        for &dimension in &request.dimensions {
            let theory = Theory::new(&request.model.at_dimension(dimension)?)?;
            for &alpha in &request.alphas {
                let true_alpha = Simulation::new(&request.model, dimension, alpha, &[])?.alpha();
                let resolve = |&learner: &Learner| with_c_resolved(&theory, learner, true_alpha);
                let learners =
                    request.learners.iter().chain(reference).map(resolve).collect::<Result<Vec<_>>>()?;
                let is_undetermined = |&learner: &Learner| {
                    request.model.has_bias()
                        && theory
                            .predict(learner, true_alpha)
                            .is_ok_and(|prediction| prediction.status == Status::BiasUndetermined)
                };
                let simulation = request.simulation_at(dimension, alpha, &learners, memory_limit)?;
                points.push(Point {
                    simulation,
                    is_bias_undetermined: learners.iter().map(is_undetermined).collect(),
                    learners,
                });
            }
        }
        Ok(Self { request, points })
    }

    pub fn point_count(&self) -> usize {
        self.points.len()
    }

    /// Whether each of `trials` is one of `wanted`, at one of the points, with an outcome for each learner.
    pub fn accepts(&self, wanted: &[u64], trials: &Trials) -> bool {
        trials.iter().all(|(&(point, trial), outcomes)| {
            wanted.binary_search(&trial).is_ok()
                && self.points.get(point).is_some_and(|point| point.learners.len() == outcomes.len())
        })
    }

    /// All trials, with nothing saved.
    pub fn run_all(&self, host: &dyn Host) -> Result<Table> {
        self.run(
            &(0..self.request.sampling().trials as u64).collect::<Vec<_>>(),
            Trials::new(),
            host,
            |_, _, _| Ok(()),
        )
    }

    /// The rows over the trials `wanted`. Runs those that are not `finished`, and reports each to `on_trial`.
    pub fn run(
        &self,
        wanted: &[u64],
        mut finished: Trials,
        host: &dyn Host,
        mut on_trial: impl FnMut(usize, u64, &[Outcome]) -> Result<()> + Send,
    ) -> Result<Table> {
        host.expect((self.points.len() * wanted.len()).saturating_sub(finished.len()) as u64);
        let mut table = Table::default();
        let mut placed = Vec::new();
        for (index, point) in self.points.iter().enumerate() {
            let mut outcomes: Vec<Vec<Outcome>> =
                wanted.iter().map(|&trial| finished.remove(&(index, trial)).unwrap_or_default()).collect();
            let missing: Vec<u64> = wanted
                .iter()
                .zip(&outcomes)
                .filter(|(_, found)| found.is_empty())
                .map(|(&trial, _)| trial)
                .collect();
            if !missing.is_empty() {
                point.simulation.run_each(&missing, |trial, found| -> Result<()> {
                    on_trial(index, trial, &found)?;
                    outcomes[wanted.partition_point(|&other| other < trial)] = found;
                    host.advance();
                    Ok(())
                })?;
            }
            for learner in 0..self.request.learners.len() {
                placed.push((
                    (index / self.request.alphas.len(), learner),
                    self.row(point, learner, &outcomes, &mut table)?,
                ));
            }
        }
        // Rows go by N, then learner, then α, as those of `theory` do.
        placed.sort_by_key(|entry| entry.0);
        table.rows = placed.into_iter().map(|entry| entry.1).collect();
        Ok(table)
    }

    fn row(&self, point: &Point, index: usize, outcomes: &[Vec<Outcome>], table: &mut Table) -> Result<Row> {
        let (learner, simulation) = (self.request.learners[index], &point.simulation);
        let summary = Summary::of(outcomes.iter().map(|trial| &trial[index]));
        let with_estimate = |row: Row, column: &str, estimate: Option<Estimate>| {
            row.with_error(column, estimate.map(|e| e.mean), estimate.and_then(|e| e.se))
        };
        let chosen = summary.log_chosen_c.map(|log_c| log_c.mean.exp());
        let mut row = Row::default()
            .with("alpha", simulation.alpha())
            .with("C", given_c(point.learners[index]).or(chosen))
            .with("N", simulation.dimension())
            .with("M", simulation.patterns())
            .with("trials", summary.trials);
        for &observable in Observable::ALL {
            row = with_estimate(row, observable.name(), summary.get(observable));
        }
        if self.request.model.kernel().is_some() {
            for order in 0..self.request.model.at_dimension(simulation.dimension())?.blocks()?.len() {
                row = with_estimate(row, &format!("R_{order}"), summary.overlap_by_order.get(order).copied());
            }
        }
        if let Some(&reference) = point.learners.get(self.request.learners.len()) {
            // Paired on the same training sets, so most of the noise cancels.
            let eps_g = |outcome: &Outcome| outcome.observables.get(Observable::EpsG);
            let lost: Option<Vec<f64>> =
                outcomes.iter().map(|trial| Some(eps_g(&trial[index])? - eps_g(trial.last()?)?)).collect();
            let c_se = chosen.zip(summary.log_chosen_c.and_then(|log_c| log_c.se)).map(|(c, se)| c * se);
            row = with_estimate(
                row.with("C_se", c_se).with("C_opt", given_c(reference)),
                "eps_g_lost",
                lost.and_then(|lost| Estimate::of(&lost)),
            );
        }
        let row = row.with("max_gap", summary.max_gap).with("not_separable", summary.not_separable);
        let row = with_learner(row.with("status", status(point, index, &summary, table)), learner);
        Ok(row.with(
            "constant",
            Some(summary.constant).filter(|&count| count > 0 || self.request.model.has_bias()),
        ))
    }
}

fn status(point: &Point, index: usize, summary: &Summary, table: &mut Table) -> &'static str {
    let (learner, simulation) = (point.learners[index], &point.simulation);
    let place = format!("N = {}, alpha = {}", simulation.dimension(), simulation.alpha());
    if let Some(failure) = &summary.failure {
        table.warn(format!("{place}: {failure}"));
        return NOT_CONVERGED;
    }
    if 0 < summary.constant && summary.constant < summary.trials {
        table.warn(format!(
            "{place}: {} of {} classifiers are constant; the means of R and of the hinge's sv_fraction are over the others",
            summary.constant, summary.trials
        ));
    }
    match summary.not_separable.filter(|&count| count > 0 && learner == Learner::Msp) {
        Some(count) if count == summary.trials => "not-separable",
        Some(count) => {
            table.warn(format!(
                "{place}: {count} of {} sets are not separable; the means are over the others",
                summary.trials
            ));
            "ok"
        }
        // Weights of zero have no direction.
        None if summary.get(Observable::R).is_none() => Status::Constant.name(),
        None if point.is_bias_undetermined[index] => Status::BiasUndetermined.name(),
        None => "ok",
    }
}
