//! `per-row`: a row of the result for each row of a data set.

use smc_sim::{Outcome, Resampling};

use crate::Result;
use crate::cell::{ColumnKind, Record};
use crate::parameters::Plan;
use crate::subject::Size;

/// The columns that start each row.
pub fn heads(plan: &Plan, size: Size, c: Option<f64>) -> impl Iterator<Item = Record> {
    plan.examples.iter().flat_map(|examples| &examples.row_names).map(move |(line, label)| {
        let kind = if label.number().is_some() { ColumnKind::Number } else { ColumnKind::Text };
        let head = Record::default().with("M", size.patterns).with("C", c);
        head.with("line", *line).with_cell("label", kind, label.clone())
    })
}

/// For each row, its errors and its tests, in the trials that left it out. A field of 0 is half an error.
pub fn errors<'a>(
    plan: &Plan,
    size: Size,
    trials: impl Iterator<Item = (u64, &'a Outcome)>,
) -> Result<Vec<(f64, usize)>> {
    let (seed, rows, patterns) =
        (plan.sampling()?.seed, plan.rows_listed(), size.patterns.unwrap_or_default());
    let mut counts = vec![(0.0, 0); rows];
    for (trial, held_out) in trials.filter_map(|(trial, outcome)| Some((trial, outcome.held_out.as_ref()?))) {
        counts.iter_mut().for_each(|count| count.1 += 1);
        Resampling::subset(seed, rows, patterns, trial).into_iter().for_each(|row| counts[row].1 -= 1);
        held_out.misclassified.iter().for_each(|&row| counts[row as usize].0 += 1.0);
        held_out.undecided.iter().for_each(|&row| counts[row as usize].0 += 0.5);
    }
    Ok(counts)
}
