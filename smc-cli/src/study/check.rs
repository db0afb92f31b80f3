//! `check`: theory against simulation, with a verdict for each observable. `claims` is its kin for the papers.

use crate::Result;
use crate::cell::Record;
use crate::claims::Claim;
use crate::host::{Host, with_threads};
use crate::parameters::Plan;
use crate::subject::{self, Setting};
use crate::table::Table;

pub fn run(plan: &Plan, host: &dyn Host) -> Result<Table> {
    // Whatever can be refused is refused before the first trial.
    let steps = Setting::all(plan, host).map(|setting| subject::of(&setting?)?.admit_check());
    host.expect(steps.sum::<Result<usize>>()? as u64);
    with_threads(host, || {
        let mut table = Table::for_plan(plan);
        for setting in Setting::all(plan, host) {
            let setting = setting?;
            let (subject, model_columns) = (subject::of(&setting)?, setting.model_columns());
            for compared in subject.compare(&mut table)? {
                let simulated = compared.simulated;
                let row = subject
                    .head(compared.size, compared.c)
                    .with("trials", plan.trials())
                    .with("observable", compared.observable.name())
                    .with("theory", compared.theory)
                    .with_error("mean", simulated.map(|own| own.mean), simulated.and_then(|own| own.se));
                table.push(row.followed_by(&compared.tail()).followed_by(&model_columns));
            }
        }
        Ok(table)
    })
}

pub fn claims() -> Result<Table> {
    let mut table = Table::default();
    for Claim { place, statement, printed, ours, tolerance, verdict, evidence } in crate::claims::claims()? {
        let row = Record::default().with("place", place).with("claim", statement).with("printed", printed);
        table.push(
            row.with("ours", ours)
                .with("verdict", verdict)
                .with("tolerance", tolerance)
                .with("evidence", evidence),
        );
    }
    Ok(table)
}
