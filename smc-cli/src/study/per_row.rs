//! `per-row`: a row of the result for each row of a data set.

use std::collections::BTreeMap;

use smc_replica::DataPrediction;
use smc_sim::{Outcome, Resampling};

use crate::Result;
use crate::cell::{Cell, Record};
use crate::parameters::Plan;
use crate::subject::Size;

/// What is known of one row when it is left out.
#[derive(Default)]
struct LeftOut {
    error: Option<f64>,
    /// The mean of its field, and the deviation.
    score: Option<f64>,
    deviation: Option<f64>,
    taken_for: Option<usize>,
    /// How many trials tested it. The theory has none.
    tests: Option<usize>,
}

/// `tail` has the status and the model.
fn rows<'a>(
    plan: &'a Plan,
    (size, c): (Size, Option<f64>),
    tail: &'a Record,
    left_out: impl Fn(usize) -> LeftOut + 'a,
) -> impl Iterator<Item = Record> + 'a {
    let (classes, names) =
        (plan.class_count(), plan.examples.as_ref().map_or(Vec::new(), |examples| examples.class_names()));
    let row = move |(i, (line, label)): (usize, &(usize, Cell))| {
        let LeftOut { error, score, deviation, taken_for, tests } = left_out(i);
        let head = Record::default().with("M", size.patterns).with("C", c).with("line", *line);
        let head = head.with_label(
            if classes == 0 { "target" } else { "label" },
            std::slice::from_ref(label),
            Some(0),
        );
        let row = match tests {
            _ if classes == 0 => head.with("predicted", score).with("predicted_sd", deviation),
            Some(tests) => head.with_error(
                "p_error",
                error,
                error.map(|p| (p * (1.0 - p) / (tests as f64 - 1.0)).sqrt()),
            ),
            None => head.with("p_error", error),
        };
        let row = tests.into_iter().fold(row, |row, tests| row.with("trials", tests)).followed_by(tail);
        match classes {
            0 => row,
            2 => row.with("score", score),
            _ => row.with("score", score).with_label("taken_for", &names, taken_for),
        }
    };
    plan.examples.iter().flat_map(|examples| &examples.row_names).enumerate().map(row)
}

pub fn in_theory<'a>(
    plan: &'a Plan,
    point: (Size, Option<f64>),
    tail: &'a Record,
    found: Option<&'a DataPrediction>,
) -> impl Iterator<Item = Record> + 'a {
    rows(plan, point, tail, move |i| {
        let (error, row) = (
            found.and_then(|found| found.error_by_row.get(i).copied()),
            found.and_then(|found| found.by_row.get(i)),
        );
        let (score, deviation) = row.map(|row| (row.score, row.deviation)).unzip();
        LeftOut { error, score, deviation, taken_for: row.and_then(|row| row.taken_for), tests: None }
    })
}

/// What the trials that left one row out made of it.
#[derive(Default, Clone)]
struct Tests {
    count: usize,
    /// A field of 0 is half an error.
    errors: f64,
    /// The count of its finite scores, their mean, and the sum of their squared distances from it (Welford's method).
    scores: (f64, f64, f64),
    mistakes: BTreeMap<u32, usize>,
}

/// Without numbers if the trials have `failed`.
pub fn in_trials<'a>(
    plan: &'a Plan,
    point: (Size, Option<f64>),
    (tail, failed): (&'a Record, bool),
    trials: impl Iterator<Item = (u64, &'a Outcome)>,
) -> Result<impl Iterator<Item = Record> + 'a> {
    let (seed, count, patterns) =
        (plan.sampling()?.seed, plan.rows_listed(), point.0.patterns.unwrap_or_default());
    let mut all = vec![Tests::default(); count];
    for (trial, outcome, held_out) in
        trials.filter_map(|(trial, outcome)| Some((trial, outcome, outcome.held_out.as_ref()?)))
    {
        let mut trained = Resampling::subset(seed, count, patterns, trial).into_iter().peekable();
        for (place, row) in (0..count).filter(|row| trained.next_if_eq(row).is_none()).enumerate() {
            all[row].count += 1;
            // The trials of an earlier release have no scores.
            if let Some(score) = outcome.scores.get(place).filter(|score| score.is_finite()) {
                let (count, mean, squares) = all[row].scores;
                let moved = mean + (score - mean) / (count + 1.0);
                all[row].scores = (count + 1.0, moved, squares + (score - mean) * (score - moved));
            }
        }
        held_out.misclassified.iter().for_each(|&row| all[row as usize].errors += 1.0);
        held_out.undecided.iter().for_each(|&row| all[row as usize].errors += 0.5);
        for (&row, &class) in held_out.misclassified.iter().zip(&held_out.taken_for) {
            *all[row as usize].mistakes.entry(class).or_default() += 1;
        }
    }
    let names = plan.examples.as_ref().map_or(Vec::new(), |examples| examples.class_names());
    let own_class = move |i: usize| {
        names
            .iter()
            .position(|name| Some(name) == plan.examples.as_ref().map(|examples| &examples.row_names[i].1))
    };
    Ok(rows(plan, point, tail, move |i| {
        let Tests { count, errors, scores: (scored, mean, squares), ref mistakes } = all[i];
        if failed || count == 0 {
            return LeftOut { tests: Some(count), ..LeftOut::default() };
        }
        let mistake = mistakes
            .iter()
            .rev()
            .max_by_key(|mistake| mistake.1)
            .filter(|most| *most.1 as f64 > count as f64 - errors);
        LeftOut {
            error: Some(errors / count as f64),
            score: (scored > 0.0).then_some(mean),
            deviation: (scored > 1.0).then(|| (squares / (scored - 1.0)).sqrt()),
            taken_for: mistake.map(|most| *most.0 as usize).or_else(|| own_class(i)),
            tests: Some(count),
        }
    }))
}
