//! `smc simulate`, with its journal and its shards.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::machine::Machine;
use super::output::{Format, Output};
use super::{Exit, Report};
use crate::input::{MAX_SAVED, parse_saved, read_text};
use crate::plot::quick;
use crate::request::{Options, Request};
use crate::rows::{Experiment, Host, Trials};
use crate::runs::{Journal, Shard, trial_to_json};
use crate::{Error, Result};

/// What shells report for a process ended by Ctrl-C.
const INTERRUPTED: i32 = 130;

pub fn run(mut options: Options, inputs: Vec<PathBuf>, machine: &Machine) -> Result<Exit> {
    let mut output = Output::new(&mut options, inputs)?;
    let request = Request::for_simulate(&mut options)?;
    let trials = request.sampling().trials;
    let shard = options.take("shard").map(|text| Shard::parse(&text, trials)).transpose()?;
    if shard.is_some() && *output.format.get_or_insert(Format::Json) != Format::Json {
        return Err(Error::Input(
            "--shard writes JSON, which `smc merge` needs; use --format json, or a name that ends in .json"
                .into(),
        ));
    }
    let file = output.file.as_ref().filter(|file| !file.is_stream).map(|file| file.path.as_path());
    if file.is_none() {
        options.refuse(&["resume"], "without -o FILE, which names the run to finish")?;
    }
    let resume = options.take_switch("resume")?;
    let experiment = Experiment::new(&request, machine.memory_limit())?;
    let mut saved = request.to_json("simulate");
    if let Some(shard) = shard {
        saved["shard"] = json!(shard.to_string());
    }
    let wanted = Shard::trials(shard, trials);

    let earlier = file
        .filter(|file| resume && file.exists() && !Journal::path_for(file).exists())
        .map_or(Ok(None), |file| finished_result(file, &saved))?;
    let (mut journal, finished) = match file.map(|file| Journal::open(file, &saved, resume)).transpose()? {
        Some((journal, finished)) => (Some(journal), finished),
        None => (None, Trials::new()),
    };
    if let Some(file) = file.filter(|_| !experiment.accepts(&wanted, &finished)) {
        return Err(Error::Input(format!(
            "{}: it holds trials that are not part of this run; delete it to start afresh",
            Journal::path_for(file).display()
        )));
    }
    if !finished.is_empty() {
        machine.tell(&format!(
            "resuming after {} of {} trials",
            finished.len(),
            wanted.len() * experiment.point_count()
        ));
    }
    stop_at_once_on_ctrl_c(journal.is_some());

    let mut kept = if shard.is_some() { finished.clone() } else { Trials::new() };
    let table = experiment.run(&wanted, finished, machine, |point, trial, outcomes| {
        if shard.is_some() {
            kept.insert((point, trial), outcomes.to_vec());
        }
        journal.as_mut().map_or(Ok(()), |journal| journal.append(point, trial, outcomes))
    })?;
    let records = shard.map(|_| {
        (
            "trials",
            kept.iter().map(|(&(point, trial), outcomes)| trial_to_json(point, trial, outcomes)).collect(),
        )
    });
    let text = output.text(&table, &saved, records.as_slice());
    if let (Some(file), Some(earlier)) = (file, earlier)
        && earlier != text
    {
        journal.into_iter().for_each(Journal::discard);
        return Err(Error::Input(format!(
            "{}: it is the finished result of other parameters, and is left as it is; drop --resume to replace it",
            file.display()
        )));
    }
    let exit = Report { output: &output, machine }.write_text(&table, &text)?;
    journal.into_iter().for_each(Journal::discard);
    output.plot(|| quick::learning_curves(&request, &table.rows)).map(|()| exit)
}

/// `--resume` found a result and no journal. JSON names its parameters, which are checked now.
/// Any other text is returned, to be compared with the new result.
fn finished_result(file: &Path, request: &Value) -> Result<Option<String>> {
    let text = read_text(file, MAX_SAVED)?;
    match parse_saved(&text) {
        Ok(saved) => Journal::check_same_run(&saved["request"], request)
            .map(|()| None)
            .map_err(|error| error.at(file.display())),
        Err(_) => Ok(Some(text).filter(|text| !text.is_empty())),
    }
}

/// Each finished trial is on disk already, so there is nothing to wait for, even inside a solve.
fn stop_at_once_on_ctrl_c(has_journal: bool) {
    // Without a handler, Ctrl-C still ends the process; only the advice is lost.
    drop(ctrlc::set_handler(move || {
        let advice = if has_journal {
            "; the finished trials are saved, and --resume continues from them"
        } else {
            ""
        };
        drop(writeln!(std::io::stderr(), "\ninterrupted{advice}"));
        std::process::exit(INTERRUPTED);
    }));
}
