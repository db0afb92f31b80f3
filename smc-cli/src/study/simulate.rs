use std::collections::BTreeMap;

use smc_core::{Learner, Loss, Observable};
use smc_replica::{Status as Regime, Theory};
use smc_sim::{Estimate, Outcome, Simulation, Summary};

use super::host::with_threads;
use super::{Host, Record, Status, Study, Table, WarningKind};
use crate::agreement::with_c_resolved;
use crate::wording::rounded;
use crate::{Error, Result};

/// Finished trials by point and index, with an outcome for each learner that was trained.
pub type Trials = BTreeMap<(usize, u64), Vec<Outcome>>;

/// A `simulate` study, checked and ready to run. Its points go by model, then N, then α.
pub struct Experiment<'a> {
    study: &'a Study,
    plans: Vec<Plan>,
}

/// The simulation of one point.
struct Plan {
    variant: usize,
    simulation: Simulation,
    /// As trained: C_opt is a number here. If C is chosen from the data, C_opt comes last, for reference.
    learners: Vec<Learner>,
    /// For each learner, whether theory says that a sample's imbalance decides the bias.
    is_bias_undetermined: Vec<bool>,
}

/// The rows of one learner at one point.
struct Report<'a> {
    plan: &'a Plan,
    index: usize,
    learner: Learner,
    has_reference: bool,
    orders: usize,
    columns: &'a Record,
    /// Names the point in a warning.
    place: String,
}

impl<'a> Experiment<'a> {
    pub fn new(study: &'a Study, host: &dyn Host) -> Result<Self> {
        let sampling = study.sampling.ok_or_else(|| Error::Input("the study simulates nothing".into()))?;
        let (mut plans, cancellation) = (Vec::new(), host.cancellation());
        for (index, variant) in study.sweep.variants().enumerate() {
            let variant = variant?;
            let (model, asked) = (&variant.model, study.learners(&variant));
            let reference = asked.iter().any(|learner| learner.chooses_c()).then_some(&Learner::Optimal);
            for &dimension in &study.dimensions {
                let theory = Theory::new(&model.at_dimension(dimension)?)?;
                for &alpha in &study.alphas {
                    cancellation.check()?;
                    let true_alpha = Simulation::new(model, dimension, alpha, &[])?.alpha();
                    let resolve = |&learner: &Learner| with_c_resolved(&theory, learner, true_alpha);
                    let learners = asked.iter().chain(reference).map(resolve).collect::<Result<Vec<_>>>()?;
                    let is_undetermined = |&learner: &Learner| {
                        model.has_bias()
                            && theory
                                .predict(learner, true_alpha)
                                .is_ok_and(|p| p.status == Regime::BiasUndetermined)
                    };
                    plans.push(Plan {
                        variant: index,
                        simulation: sampling.simulation(model, (dimension, alpha), &learners, host)?,
                        is_bias_undetermined: learners.iter().map(is_undetermined).collect(),
                        learners,
                    });
                }
            }
        }
        Ok(Self { study, plans })
    }

    pub fn point_count(&self) -> usize {
        self.plans.len()
    }

    /// Whether this is one of the trials `wanted`, at one of the points, with an outcome for each learner.
    pub fn accepts(&self, wanted: &[u64], (point, trial): (usize, u64), outcomes: &[Outcome]) -> bool {
        wanted.binary_search(&trial).is_ok()
            && self.plans.get(point).is_some_and(|plan| plan.learners.len() == outcomes.len())
    }

    /// The rows over the trials `wanted`. Runs those that are not `finished`, and reports each to `on_trial`.
    pub fn run(
        &self,
        wanted: &[u64],
        mut finished: Trials,
        host: &dyn Host,
        mut on_trial: impl FnMut(usize, u64, &[Outcome]) -> Result<()> + Send,
    ) -> Result<Table> {
        host.expect((self.plans.len() * wanted.len()).saturating_sub(finished.len()) as u64);
        let (study, mut table) = (self.study, self.study.empty_table());
        let mut complete = |point: usize| -> Result<Vec<Vec<Outcome>>> {
            let mut outcomes: Vec<Vec<Outcome>> =
                wanted.iter().map(|&trial| finished.remove(&(point, trial)).unwrap_or_default()).collect();
            let missing = wanted.iter().zip(&outcomes).filter(|(_, found)| found.is_empty());
            let missing: Vec<u64> = missing.map(|(&trial, _)| trial).collect();
            if !missing.is_empty() {
                self.plans[point].simulation.run_each(&missing, |trial, found| -> Result<()> {
                    on_trial(point, trial, &found)?;
                    outcomes[wanted.partition_point(|&other| other < trial)] = found;
                    host.advance();
                    Ok(())
                })?;
            }
            Ok(outcomes)
        };
        with_threads(host, || {
            for (curve, plans) in self.plans.chunks(study.alphas.len()).enumerate() {
                let variant = study.sweep.variant(plans[0].variant)?;
                let (asked, columns) = (study.learners(&variant), study.sweep.columns(&variant, &[]));
                // Rows go by learner and then α, as those of `theory` do.
                let mut by_learner = vec![Table::default(); asked.len()];
                for (i, plan) in plans.iter().enumerate() {
                    let mut outcomes = complete(curve * plans.len() + i)?;
                    if variant.model.loss() == Loss::HINGE {
                        // Older files give a constant classifier the share that their solver happened on.
                        for outcome in outcomes.iter_mut().flatten().filter(|outcome| outcome.is_constant()) {
                            outcome.observables = outcome.observables.with(Observable::SvFraction, None);
                        }
                    }
                    for (index, (&learner, rows)) in asked.iter().zip(&mut by_learner).enumerate() {
                        let (simulation, c) = (&plan.simulation, plan.learners[index].given_c());
                        let c = c
                            .filter(|_| asked.len() > 1)
                            .map_or(String::new(), |c| format!(", C = {}", rounded(c, 6)));
                        let model = study.sweep.describe(&variant);
                        let place = format!(
                            "{model}N = {}, alpha = {}{c}",
                            simulation.dimension(),
                            simulation.alpha()
                        );
                        let (has_reference, orders) =
                            (plan.learners.len() > asked.len(), variant.model.orders());
                        let report =
                            Report { plan, index, learner, has_reference, orders, columns: &columns, place };
                        if study.is_per_trial && !wanted.is_empty() {
                            for (&trial, one) in wanted.iter().zip(outcomes.chunks(1)) {
                                report.add(one, Some(trial), rows);
                            }
                        } else {
                            report.add(&outcomes, None, rows);
                        }
                    }
                }
                by_learner.into_iter().for_each(|rows| table.append(rows));
            }
            Ok(())
        })?;
        Ok(table)
    }
}

impl Report<'_> {
    /// Adds the row over `outcomes`, which are those of one `trial` or of all.
    fn add(&self, outcomes: &[Vec<Outcome>], trial: Option<u64>, table: &mut Table) {
        let (simulation, own) = (&self.plan.simulation, || outcomes.iter().map(|trial| &trial[self.index]));
        let summary = Summary::of(own());
        let with_estimate = |row: Record, column: &str, estimate: Option<Estimate>| match trial {
            Some(_) => row.with(column.to_owned(), estimate.map(|e| e.mean)),
            None => row.with_error(column, estimate.map(|e| e.mean), estimate.and_then(|e| e.se)),
        };
        let chosen = if trial.is_some() {
            own().find_map(|outcome| outcome.chosen_c)
        } else {
            summary.log_chosen_c.map(|log_c| log_c.mean.exp())
        };
        let mut row = Record::default()
            .with("alpha", simulation.alpha())
            .with("C", self.plan.learners[self.index].given_c().or(chosen))
            .with("N", simulation.dimension())
            .with("M", simulation.patterns());
        row = if let Some(trial) = trial {
            row.with("trial", trial)
        } else {
            row.with("trials", summary.trials)
        };
        for &observable in Observable::ALL {
            row = with_estimate(row, observable.name(), summary.get(observable));
        }
        for order in 0..self.orders {
            row = with_estimate(row, &format!("R_{order}"), summary.overlap_by_order.get(order).copied());
        }
        if let Some(reference) = self.plan.learners.last().filter(|_| self.has_reference) {
            // Paired on the same training sets, so most of the noise cancels.
            let eps_g = |outcome: &Outcome| outcome.observables.get(Observable::EpsG);
            let lost: Option<Vec<f64>> = outcomes
                .iter()
                .map(|trial| Some(eps_g(&trial[self.index])? - eps_g(trial.last()?)?))
                .collect();
            if trial.is_none() {
                row = row.with(
                    "C_se",
                    chosen.zip(summary.log_chosen_c.and_then(|log_c| log_c.se)).map(|(c, se)| c * se),
                );
            }
            row = with_estimate(
                row.with("C_opt", reference.given_c()),
                "eps_g_lost",
                lost.and_then(|lost| Estimate::of(&lost)),
            );
        }
        let lacks_gap = own().any(|outcome| outcome.gap.is_nan());
        if lacks_gap {
            table.warn(
                WarningKind::LeftOut,
                "failed trials of an earlier release have no gap, so max_gap is left empty",
            );
        }
        let row = row
            .with("max_gap", (!lacks_gap).then_some(summary.max_gap))
            .with("not_separable", summary.not_separable)
            .with("status", self.status(&summary, table))
            .with_learner(self.learner)
            .with("constant", summary.constant);
        table.push(row.followed_by(self.columns));
    }

    fn status(&self, summary: &Summary, table: &mut Table) -> Status {
        let (place, trials) = (&self.place, summary.trials);
        if let Some(failure) = &summary.failure {
            table.warn(WarningKind::NotConverged, format!("{place}: {failure}"));
            return Status::NotConverged;
        }
        let missing = summary.not_separable.filter(|_| self.learner == Learner::Msp).unwrap_or(0);
        if missing == trials && trials > 0 {
            return Status::NotSeparable;
        } else if missing > 0 {
            let message = format!(
                "{place}: {missing} of {trials} sets are not separable; the means are over the others"
            );
            table.warn(WarningKind::Subset, message);
        }
        if summary.constant == trials - missing {
            return Status::Solved(Regime::Constant);
        } else if summary.constant > 0 {
            let means = "the mean of R, and the hinge's sv_fraction, are over the others";
            table.warn(
                WarningKind::Subset,
                format!("{place}: {} of {trials} classifiers are constant; {means}", summary.constant),
            );
        }
        if self.plan.is_bias_undetermined[self.index] {
            Status::Solved(Regime::BiasUndetermined)
        } else {
            Status::OK
        }
    }
}
