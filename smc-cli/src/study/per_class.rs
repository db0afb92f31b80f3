//! `per-class`: a row of the result for each class of a data set.

use smc_core::Confusion;
use smc_sim::{Estimate, Outcome};

use crate::cell::Record;
use crate::parameters::Plan;

/// Each class with its `error` columns, and what it is taken for.
fn rows(plan: &Plan, confusion: Option<&Confusion>, error: impl Fn(Record, usize) -> Record) -> Vec<Record> {
    let names = plan.examples.as_ref().map_or(Vec::new(), |examples| examples.class_names());
    let row = |class| {
        let row = error(Record::default().with_label("class", &names, Some(class)), class);
        row.with_label("taken_for", &names, confusion.and_then(|confusion| confusion.taken_for(class)))
    };
    (0..names.len()).map(row).collect()
}

pub fn in_theory(plan: &Plan, confusion: Option<&Confusion>) -> Vec<Record> {
    rows(plan, confusion, |row, class| {
        row.with("error", confusion.and_then(|confusion| confusion.error_on(class)))
    })
}

/// A class's error is the mean over the trials that tested any of its rows.
pub fn in_trials<'a>(plan: &Plan, outcomes: impl Iterator<Item = &'a Outcome>) -> Vec<Record> {
    let (each, mut total) = (
        Vec::from_iter(outcomes.flat_map(|outcome| &outcome.confusion)),
        Confusion::zeros(plan.class_count()),
    );
    each.iter().for_each(|confusion| total.add(confusion, 1.0));
    rows(plan, Some(&total), |row, class| {
        let errors: Vec<f64> = each.iter().filter_map(|confusion| confusion.error_on(class)).collect();
        row.with_estimate("error", Estimate::of(&errors)).with("trials", errors.len())
    })
}
