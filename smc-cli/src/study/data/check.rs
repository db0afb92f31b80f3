//! `check` on a data set: the cavity theory against resampling.

use smc_core::{Learner, Observable};
use smc_replica::Status as Regime;

use crate::agreement::resampled::{JUDGED, Measured, allowance, rarest, standard_error, verdict};
use crate::agreement::verdict::threshold;
use crate::study::{Command, Host, Record, Row, Status, Study, Table};
use crate::{Result, Verdict};

pub fn run(study: &Study, host: &dyn Host) -> Result<Table> {
    super::admit(study, host)?;
    let theory = study.in_theory().run_on(host)?;
    let simulated = Study { command: Command::Simulate, ..study.clone() }.run_on(host)?;
    let (mut table, mut points) = (study.empty_table(), theory.rows().zip(simulated.rows()));
    [&theory, &simulated].into_iter().for_each(|part| table.take_warnings_of(part));
    let (threshold, labels) = (threshold(study.row_count() as usize, study.trials()), labels_of(study)?);
    for variant in study.sweep.variants() {
        let variant = variant?;
        let columns = study.sweep.columns(&variant, &[]);
        for &learner in study.learners(&variant) {
            for (theory, simulated) in points.by_ref().take(study.alphas.len()) {
                for observable in JUDGED {
                    let (mean, se) = (
                        simulated.number(observable.name()),
                        simulated.number(&format!("{}_se", observable.name())),
                    );
                    let row = Judgement::head(theory)
                        .with("trials", study.trials())
                        .with("observable", observable.name());
                    let row =
                        row.with("theory", theory.number(observable.name())).with_error("mean", mean, se);
                    let measured =
                        mean.zip(se).zip(theory.number(observable.name())).map(|((mean, se), value)| {
                            let counts = (patterns_of(theory), study.trials());
                            Measured {
                                mean,
                                margin: threshold * standard_error(observable, se, value, counts, labels),
                            }
                        });
                    let mut judgement = Judgement::new(study, theory, observable, measured)?;
                    if simulated.status() == Some(Status::NotConverged) {
                        judgement.status = Status::NotConverged;
                    }
                    table.push(judgement.after(row, learner).followed_by(&columns));
                }
            }
        }
    }
    Ok(table)
}

fn labels_of(study: &Study) -> Result<&[f64]> {
    let data = study.examples.as_ref().map(|examples| examples.data()).transpose()?;
    Ok(data.map_or(&[], |data| data.labels()))
}

/// M.
fn patterns_of(theory: Row) -> usize {
    theory.number("M").unwrap_or_default() as usize
}

/// One measured value against one row of the theory.
pub struct Judgement {
    pub difference: Option<f64>,
    pub allowance: Option<f64>,
    pub verdict: Verdict,
    pub status: Status,
    pub note: Option<&'static str>,
}

impl Judgement {
    pub fn head(theory: Row) -> Record {
        let count = |name: &str| theory.number(name).map(|count| count as usize);
        let row = Record::default().with("M", count("M")).with("C", theory.number("C"));
        row.with("N", count("N")).with("alpha", theory.number("alpha"))
    }

    pub fn new(
        study: &Study,
        theory: Row,
        observable: Observable,
        measured: Option<Measured>,
    ) -> Result<Self> {
        let (labels, patterns) = (labels_of(study)?, patterns_of(theory));
        let (value, status) =
            (theory.number(observable.name()), theory.status().unwrap_or(Status::NotConverged));
        let allowance = value.map(|value| allowance(observable, value, patterns, labels));
        let (verdict, note) = match (status, value.zip(allowance).zip(measured)) {
            (Status::Solved(Regime::BiasUndetermined), _) => (
                Verdict::Inconclusive,
                Some("the bias is undetermined, so each sample's imbalance decides it; raise C"),
            ),
            _ if patterns >= labels.len() => {
                (Verdict::Inconclusive, Some("past the data there is only a forecast"))
            }
            (_, None) => (Verdict::Inconclusive, Some("there is no value to compare")),
            (_, Some(((value, allowance), measured))) => {
                verdict(value, allowance, measured, rarest(patterns, labels))
            }
        };
        let difference = value.zip(measured).map(|(value, measured)| measured.mean - value);
        Ok(Self { difference, allowance, verdict, status, note })
    }

    pub fn after(self, row: Record, learner: Learner) -> Record {
        row.with("difference", self.difference)
            .with("allowance", self.allowance)
            .with("verdict", self.verdict)
            .with("judged_against", "cavity")
            .with("status", self.status)
            .with_learner(learner)
            .with("note", self.note)
    }
}
