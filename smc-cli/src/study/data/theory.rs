//! `theory` on a data set.

use std::cell::Cell;

use smc_core::{Error as ModelError, Learner, Observable};
use smc_replica::{Approximation, DataPrediction, DataTheory, Status as Regime};

use super::self_test::SelfTest;
use crate::Result;
use crate::study::host::with_threads;
use crate::study::theory::status;
use crate::study::{ColumnKind, Host, Record, Status, Study, Table, WarningKind};
use crate::wording::rounded;

pub fn run(study: &Study, host: &dyn Host) -> Result<Table> {
    host.expect(study.point_count() as u64);
    with_threads(host, || {
        let (mut table, sizes) = (study.table_with_warnings(), study.sizes());
        for variant in study.sweep.variants() {
            let variant = variant?;
            let features = variant.features(host)?;
            let theory = variant.theory_of(&features, host)?;
            for &learner in study.learners(&variant) {
                let tail =
                    Record::default().with_learner(learner).followed_by(&study.sweep.columns(&variant, &[]));
                let (mut curve, steps) = (Vec::new(), Cell::new(0));
                let on_step = || {
                    steps.set(steps.get() + 1);
                    host.pulse();
                };
                theory.follow(learner, &sizes, &on_step, &mut |found| {
                    // Only `per-row` has budgeted for a number for each row at each size.
                    curve.push(found.map(|mut found| {
                        if !study.is_per_row {
                            found.error_by_row = Vec::new();
                        }
                        found
                    }));
                    host.advance();
                })?;
                // The Gaussian approximation is there to show how far off it is.
                if variant.data_model()?.approximation.unwrap_or_default() == Approximation::Cavity {
                    let (resampling, place) =
                        (variant.resampling_of(&features, host), study.sweep.describe(&variant));
                    SelfTest { features: &features, resampling, steps: steps.get(), place, host }
                        .apply(&mut curve, &mut table)?;
                }
                for (found, &size) in curve.iter().zip(&sizes) {
                    if learner == Learner::Optimal {
                        warn_of_an_end(&theory, found.as_ref().ok().and_then(|found| found.c), &mut table);
                    }
                    add_rows(study, (learner, size), found, &tail, &mut table);
                }
            }
        }
        Ok(table)
    })
}

fn warn_of_an_end(theory: &DataTheory, c: Option<f64>, table: &mut Table) {
    let [least, most] = theory.range_of_c();
    if c.is_some_and(|c| c < 1.001 * least || c > 0.999 * most) {
        let range = format!("{} to {}", rounded(least, 3), rounded(most, 3));
        table.warn(
            WarningKind::Approximate,
            format!("C_opt is looked for from {range}; where it is at an end, a C beyond may do better"),
        );
    }
}

/// The start of each row of `per-row`, or else of the one row of a point.
pub fn heads(study: &Study, patterns: usize, c: Option<f64>) -> impl Iterator<Item = Record> {
    let (features, head) = (study.feature_count(), Record::default().with("M", patterns).with("C", c));
    let whole = head.clone().with("N", features).with("alpha", patterns as f64 / features as f64);
    let names = study.examples.iter().filter(|_| study.is_per_row).flat_map(|examples| &examples.row_names);
    let of_rows = names.map(move |(line, label)| {
        let kind = if label.number().is_some() { ColumnKind::Number } else { ColumnKind::Text };
        head.clone().with("line", *line).with_cell("label", kind, label.clone())
    });
    of_rows.chain((!study.is_per_row).then_some(whole))
}

fn add_rows(
    study: &Study,
    (learner, patterns): (Learner, usize),
    found: &Result<DataPrediction, ModelError>,
    tail: &Record,
    table: &mut Table,
) {
    let status = match found.as_ref().map(|found| found.status) {
        // The self-test has given its own warning.
        Ok(Regime::Approximate) => Status::Solved(Regime::Approximate),
        solved => status(solved, table),
    };
    let found = found.as_ref().ok();
    let has_forecasts =
        study.examples.iter().any(|own| study.sizes().iter().any(|&size| size >= own.provenance.rows));
    if status == Status::Solved(Regime::Extrapolated) {
        table.warn(
            WarningKind::Approximate,
            "extrapolated rows are a forecast past the data, good to about eps_g_low and eps_g_high",
        );
    }
    for (i, mut row) in heads(study, patterns, found.map_or(learner.given_c(), |found| found.c)).enumerate() {
        if study.is_per_row {
            row = row.with("p_error", found.map(|found| found.error_by_row[i]));
        }
        for &observable in Observable::OF_DATA.iter().filter(|_| !study.is_per_row) {
            row = row.with(observable.name(), found.and_then(|found| found.get(observable)));
        }
        if has_forecasts {
            let (band, base) =
                (found.and_then(|found| found.band), found.and_then(|found| found.base.as_deref()));
            row = row
                .with("eps_g_low", band.map(|band| band[0]))
                .with("eps_g_high", band.map(|band| band[1]))
                .with("from_M", base.map(|base| base.patterns as f64))
                .with("from_eps_g", base.map(DataPrediction::eps_g));
        }
        table.push(
            row.with("residual", found.map(|found| found.residual)).with("status", status).followed_by(tail),
        );
    }
}
