//! What `--resume` makes of a result that has no journal.

use std::path::Path;

use super::machine::{Machine, PARSED_GROWTH};
use super::shard::Run;
use crate::formats::{self, json, record, results};
use crate::study::{Cell, Row, Study, Table};
use crate::{Result, files, migrate};

/// The certificate holds the weights to this, and a mean may move by this part of its standard error besides.
const TOLERANCE: (f64, f64) = (1e-3, 0.05);
/// A standard error may move by this part of itself.
const ERROR_TOLERANCE: f64 = 0.1;

pub enum Earlier {
    /// There is none, or it is of this run and must be made again.
    Nothing,
    /// The whole result of this very run.
    Finished(Table),
    /// A format that doesn't name its parameters. Only a new result can tell if they were the same.
    Unnamed(Vec<u8>),
}

/// Fails if the file is the JSON of another run.
pub fn find(file: &Path, run: &Run, study: &Study, machine: &Machine) -> Result<Earlier> {
    let bytes = machine.read(file, files::MAX_SAVED, PARSED_GROWTH)?;
    let Ok(saved) = json::parse_saved(&formats::decode(&bytes)) else {
        return Ok(if bytes.is_empty() { Earlier::Nothing } else { Earlier::Unnamed(bytes) });
    };
    let earlier = run.check_resumes(&saved).map_err(|error| error.at(file.display()))?;
    let is_intact = json::is_intact(&saved, 0);
    let is_whole = |table: &Table| {
        let is_share = |row: Row| row.number("eps_g").is_none_or(|share| (0.0..=1.0).contains(&share));
        let has_trials = record::all_in(&saved).all(|trial| trial.is_some());
        is_intact.unwrap_or(
            table.len() as f64 == study.plan.row_count() && table.rows().all(is_share) && has_trials,
        )
    };
    let is_same_form = earlier.request.get("per-trial") == run.request.get("per-trial");
    let again = match results::from_json(&saved).ok().filter(is_whole) {
        _ if !is_same_form => "has its trials in another form",
        None => "is damaged",
        Some(table) => match migrate::why_outdated(&table, study.plan.chooses_c()) {
            Some(why) if is_intact.is_none() => why,
            _ => {
                machine.tell(&format!("{} is finished already", file.display()));
                return Ok(Earlier::Finished(table));
            }
        },
    };
    machine.tell(&format!("warning: {} {again}, so it is computed again", file.display()));
    Ok(Earlier::Nothing)
}

/// Whether the old file's columns hold what the new table's do, to the solver's tolerance.
pub fn is_same(old: &[u8], new: &Table) -> bool {
    let Ok(old) = formats::read(old) else { return false };
    let are_same = |(old_row, new_row): (Row, Row)| {
        old.columns().iter().map(|column| column.name()).all(|name| {
            match (old_row.cell(name), new_row.cell(name)) {
                _ if name == "max_gap" || migrate::may_differ(name, old_row, new_row) => true,
                (Cell::Number(before), Cell::Number(now)) if before.is_finite() => {
                    let error = new_row.number(&format!("{name}_se")).unwrap_or(0.0);
                    let (relative, error) = if name.ends_with("_se") {
                        (ERROR_TOLERANCE, 0.0)
                    } else {
                        (TOLERANCE.0, TOLERANCE.1 * error)
                    };
                    (before - now).abs() <= relative * before.abs() + error
                }
                (before, now) => before.to_string() == now.to_string(),
            }
        })
    };
    old.len() == new.len() && old.rows().zip(new.rows()).all(are_same)
}
