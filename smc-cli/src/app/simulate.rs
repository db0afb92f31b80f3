//! `smc simulate`, with its journal and its shards.

use super::finished::{self, Earlier};
use super::journal::Journal;
use super::machine::Machine;
use super::output::{Exit, Output};
use super::shard::{Run, Shard};
use super::signals;
use crate::formats::{Format, record, results};
use crate::study::{Arguments, Command, Experiment, Study, Trials};
use crate::{Error, Result};

/// How much larger than its file a journal is once it is read, and a shard's trial with its text.
const JOURNAL_GROWTH: f64 = 4.0;
const SHARD_GROWTH: f64 = 3.0;

pub fn run(mut flags: Arguments, mut output: Output, machine: &Machine) -> Result<Exit> {
    let file = output.file.as_ref().filter(|file| file.is_file()).map(|file| file.path.clone());
    if file.is_none() {
        flags.refuse(&["resume"], "without -o FILE, which names the run to finish")?;
    }
    let (resume, shard) = (flags.take_switch("resume")?, flags.take_text("shard"));
    let study = Study::new(Command::Simulate, flags)?;
    machine.introduce(&study);
    let shard = shard.map(|text| Shard::parse(&text, study.trials())).transpose()?;
    if shard.is_some() && *output.format.get_or_insert(Format::Json) != Format::Json {
        return Err(Error::Input(
            "--shard writes JSON, which `smc merge` needs; use --format json, or a name that ends in .json"
                .into(),
        ));
    }
    let run = Run { request: study.request()?, shard };
    let has_journal = file.as_ref().is_some_and(|file| Journal::path_for(file).exists());
    let earlier = match file.as_ref().filter(|file| resume && file.exists() && !has_journal) {
        Some(file) => finished::find(file, &run, &study, machine)?,
        None => Earlier::Nothing,
    };
    if let Earlier::Finished(table) = &earlier {
        if output.format != Some(Format::Json) && output.format.is_some() {
            output.write(&output.text(table), machine)?;
        }
        return output.conclude(&study, table, machine);
    }

    let journal_size =
        file.as_ref().and_then(|file| Journal::path_for(file).metadata().ok()).map_or(0, |own| own.len());
    let in_shard = shard.map_or(0.0, |shard| study.plan.point_count() * shard.size(study.trials()) as f64);
    let host = study.plan.budgeted(
        machine,
        JOURNAL_GROWTH * journal_size as f64 + SHARD_GROWTH * study.plan.outcome_bytes() * in_shard,
    )?;
    let (experiment, wanted) = (Experiment::new(&study.plan, &host)?, Shard::trials(shard, study.trials()));
    output.rehearse(&study, machine)?;
    let accepts = |saved: &record::Saved| experiment.accepts(&wanted, saved.key, &saved.outcomes);
    let (mut journal, finished) = match &file {
        Some(file) => Journal::open(file, &run, resume, study.plan.chooses_c(), &accepts, machine)
            .map(|(own, trials)| (Some(own), trials))?,
        None => (None, Trials::new()),
    };
    if !finished.is_empty() {
        machine.tell(&format!(
            "resuming after {} of {} trials",
            finished.len(),
            wanted.len() * experiment.point_count()
        ));
    }
    journal.iter().for_each(|_| signals::advise_resuming());

    let mut kept = if shard.is_some() { finished.clone() } else { Trials::new() };
    let table = experiment.run(&wanted, finished, &host, |point, trial, outcomes| {
        if shard.is_some() {
            kept.insert((point, trial), outcomes.to_vec());
        }
        journal.as_mut().map_or(Ok(()), |journal| journal.append((point, trial), outcomes))
    })?;
    if let (Some(file), Earlier::Unnamed(text)) = (&file, &earlier)
        && !finished::is_same(text, &table)
    {
        journal.into_iter().for_each(Journal::discard);
        return Err(Error::Input(format!(
            "{}: it is the finished result of other parameters, and is left as it is; drop --resume to replace it",
            file.display()
        )));
    }
    let records =
        kept.iter().map(|(&key, outcomes)| record::to_json(key, outcomes, study.plan.chooses_c(), None));
    let text = shard.map_or_else(
        || output.text(&table),
        |shard| results::to_json(&table, Some((shard.to_string(), records))),
    );
    output.write(&text, machine)?;
    journal.into_iter().for_each(Journal::discard);
    output.conclude(&study, &table, machine)
}
