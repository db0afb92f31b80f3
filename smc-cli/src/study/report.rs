//! From the outcomes of one learner at one point to its rows.

use smc_core::{Learner, Observable};
use smc_replica::Status as Regime;
use smc_sim::{Estimate, Outcome, Summary};

use super::{Record, Status, Table, WarningKind};
use crate::wording::rounded;

pub struct Report<'a> {
    /// The columns that name the point, given its C.
    pub head: &'a dyn Fn(Option<f64>) -> Record,
    /// The learner's place in each trial.
    pub index: usize,
    pub learner: Learner,
    /// Unless it is chosen from each training set.
    pub c: Option<f64>,
    /// C_opt, if it is trained last in each trial, to compare with a C that is chosen.
    pub reference: Option<Learner>,
    /// Those that follow the head, and those that end the row.
    pub observables: &'a [Observable],
    pub trailing: &'a [Observable],
    pub orders: usize,
    /// Whether theory says that a sample's imbalance decides the bias.
    pub is_bias_undetermined: bool,
    pub columns: &'a Record,
    /// Names the point in a warning, with its C if other learners share it.
    pub place: String,
    pub has_rivals: bool,
}

impl Report<'_> {
    /// Adds the row over all of `trials`, or one for each.
    pub fn add_all(&self, outcomes: &[Vec<Outcome>], trials: &[u64], is_per_trial: bool, table: &mut Table) {
        if is_per_trial && !trials.is_empty() {
            trials.iter().zip(outcomes.chunks(1)).for_each(|(&trial, one)| self.add(one, Some(trial), table));
        } else {
            self.add(outcomes, None, table);
        }
    }

    /// The C given, or else the geometric mean of those chosen.
    pub fn c_of(&self, summary: &Summary) -> Option<f64> {
        self.c.or(summary.log_chosen_c.map(|log_c| log_c.mean.exp()))
    }

    fn add(&self, outcomes: &[Vec<Outcome>], trial: Option<u64>, table: &mut Table) {
        let own = || outcomes.iter().map(|trial| &trial[self.index]);
        let summary = Summary::of(own());
        let with_estimate = |row: Record, column: &str, estimate: Option<Estimate>| match trial {
            Some(_) => row.with(column.to_owned(), estimate.map(|e| e.mean)),
            None => row.with_error(column, estimate.map(|e| e.mean), estimate.and_then(|e| e.se)),
        };
        let mut row = match trial {
            Some(trial) => {
                (self.head)(self.c.or(own().find_map(|outcome| outcome.chosen_c))).with("trial", trial)
            }
            None => (self.head)(self.c_of(&summary)).with("trials", summary.trials),
        };
        for &observable in self.observables {
            row = with_estimate(row, observable.name(), summary.get(observable));
        }
        for order in 0..self.orders {
            row = with_estimate(row, &format!("R_{order}"), summary.overlap_by_order.get(order).copied());
        }
        if trial.is_none() && (self.reference.is_some() || self.learner.chooses_c()) {
            row = row.with("C_se", summary.log_chosen_c.and_then(|log_c| Some(log_c.mean.exp() * log_c.se?)));
        }
        if let Some(reference) = self.reference {
            // Paired on the same training sets, so most of the noise cancels.
            let eps_g = |outcome: &Outcome| outcome.observables.get(Observable::EpsG);
            let lost: Option<Vec<f64>> = outcomes
                .iter()
                .map(|trial| Some(eps_g(&trial[self.index])? - eps_g(trial.last()?)?))
                .collect();
            row = with_estimate(
                row.with("C_opt", reference.given_c()),
                "eps_g_lost",
                lost.and_then(|lost| Estimate::of(&lost)),
            );
        }
        let tail = self.tail(&summary, own().any(|outcome| outcome.gap.is_nan()), table);
        // Trials that an earlier release saved lack these, and a mean over the newer ones would pass for one over all.
        let is_old = |outcome: &Outcome| {
            let has = |observable| outcome.observables.get(observable).is_some();
            outcome.held_out.is_none() && has(Observable::EpsG) && !has(Observable::Cost)
        };
        let has_old = own().any(is_old);
        if has_old {
            let message =
                "trials of an earlier release have no class errors, losses or cost, so those are left empty";
            table.warn(WarningKind::LeftOut, message);
        }
        let trailing = |row: Record, &own: &Observable| {
            with_estimate(row, own.name(), summary.get(own).filter(|_| !has_old))
        };
        table.push(self.trailing.iter().fold(row.followed_by(&tail), trailing));
    }

    /// The columns after the measurements.
    pub fn tail(&self, summary: &Summary, lacks_gap: bool, table: &mut Table) -> Record {
        if lacks_gap {
            table.warn(
                WarningKind::LeftOut,
                "failed trials of an earlier release have no gap, so max_gap is left empty",
            );
        }
        Record::default()
            .with("max_gap", (!lacks_gap).then_some(summary.max_gap))
            .with("not_separable", summary.not_separable)
            .with("status", self.status(summary, table))
            .with_learner(self.learner)
            .with("constant", summary.constant)
            .followed_by(self.columns)
    }

    fn status(&self, summary: &Summary, table: &mut Table) -> Status {
        let c =
            self.c.filter(|_| self.has_rivals).map_or(String::new(), |c| format!(", C = {}", rounded(c, 6)));
        let (place, trials) = (format!("{}{c}", self.place), summary.trials);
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
            let of_r = if self.observables.contains(&Observable::R) {
                "the mean of R, and the hinge's sv_fraction, are"
            } else {
                "the hinge's sv_fraction is"
            };
            let means = format!("{of_r} over the others");
            table.warn(
                WarningKind::Subset,
                format!("{place}: {} of {trials} classifiers are constant; {means}", summary.constant),
            );
        }
        if self.is_bias_undetermined { Status::Solved(Regime::BiasUndetermined) } else { Status::OK }
    }
}
