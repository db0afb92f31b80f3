//! `smc simulate`, with its journal and its shards.

use super::finished::{self, Earlier};
use super::journal::Journal;
use super::machine::Machine;
use super::output::{Exit, Output};
use super::shard::{Run, SHARD_GROWTH, Shard};
use super::signals;
use crate::Result;
use crate::formats::{Format, record, results};
use crate::study::{Arguments, Command, Experiment, Study, Trials};

/// How much larger than its file a journal is once it is read.
const JOURNAL_GROWTH: f64 = 4.0;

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
        bail!(
            "--shard writes JSON, which `smc merge` needs; use --format json, or a name that ends in .json"
        );
    }
    let run = Run { request: study.request()?, shard };
    let journal_size = file.as_ref().and_then(|file| Some(Journal::path_for(file).metadata().ok()?.len()));
    let earlier = match file.as_ref().filter(|file| resume && file.exists() && journal_size.is_none()) {
        Some(file) => finished::find(file, &run, &study, machine)?,
        None => Earlier::Nothing,
    };
    if let Earlier::Finished(table) = &earlier {
        if output.format != Some(Format::Json) && output.format.is_some() {
            output.write(&output.text(table), machine)?;
        }
        return output.conclude(&study, table, machine);
    }

    let in_shard = shard.map_or(0.0, |shard| study.plan.point_count() * shard.size(study.trials()) as f64);
    let in_journal = JOURNAL_GROWTH * journal_size.unwrap_or(0) as f64;
    let host =
        study.plan.budgeted(machine, in_journal + SHARD_GROWTH * study.plan.outcome_bytes() * in_shard)?;
    let (experiment, wanted) = (Experiment::new(&study.plan, &host)?, Shard::trials(shard, study.trials()));
    output.rehearse(&study, machine)?;
    let accepts = |saved: &record::Saved| experiment.accepts(&wanted, saved.key, &saved.outcomes);
    let open = |file| Journal::open(file, &run, resume, study.plan.chooses_c(), &accepts, machine);
    let (mut journal, finished) = file.as_deref().map(open).transpose()?.unzip();
    let finished = finished.unwrap_or_default();
    if !finished.is_empty() {
        let total = wanted.len() * experiment.point_count();
        machine.tell(&format!("resuming after {} of {total} trials", finished.len()));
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
        let cause = "it is the finished result of other parameters, and is left as it is";
        bail!("{}: {cause}; drop --resume to replace it", file.display());
    }
    let records =
        kept.iter().map(|(&key, outcomes)| record::to_json(key, outcomes, study.plan.chooses_c(), None));
    let as_shard = shard.map(|shard| results::to_json(&table, Some((shard.to_string(), records))));
    output.write(&as_shard.unwrap_or_else(|| output.text(&table)), machine)?;
    journal.into_iter().for_each(Journal::discard);
    output.conclude(&study, &table, machine)
}
