//! Shard I of K runs the trials whose index is I − 1 modulo K. Its JSON keeps each trial's numbers.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::machine::{Machine, PARSED_GROWTH};
use crate::formats::record::{self, Saved};
use crate::formats::{self, json, results};
use crate::study::{self, Cell, Command, Examples, Experiment, Host, Request, Row, Study, Table, Trials};
use crate::wording::listed;
use crate::{Error, Result, files};

/// How much larger than a shard's trial it is together with its text.
pub const SHARD_GROWTH: f64 = 3.0;
/// The run that is meant is looked for among so many files, since each is compared with all.
const CANDIDATES: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub fn parse(text: &str, trials: usize) -> Result<Self> {
        let number = |text: &str| text.trim().parse::<usize>().ok();
        let numbers = text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        let numbers = numbers.filter(|&(index, count)| 1 <= index && index <= count && count <= trials);
        let allowed = format!("I/K with 1 <= I <= K, and K at most the {trials} trials");
        numbers
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| Error::invalid("shard", text, allowed))
    }

    pub fn size(self, total: usize) -> usize {
        total.div_ceil(self.count)
    }

    /// The trials of a shard, or all of them.
    pub fn trials(shard: Option<Self>, total: usize) -> Vec<u64> {
        let Self { index, count } = shard.unwrap_or(Self { index: 1, count: 1 });
        (index as u64 - 1..total as u64).step_by(count).collect()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// What a journal or a shard says of the run that wrote it.
#[derive(Clone)]
pub struct Run {
    pub request: Request,
    pub shard: Option<Shard>,
}

impl Run {
    /// An older request gains the parameters that it lacks, with their defaults.
    pub fn from_json(saved: &Value) -> Result<Self> {
        let request = json::request_from_json(saved)?;
        if request.command() != Command::Simulate {
            bail!("it is not the result of `smc simulate`");
        }
        let study = Study::new(Command::Simulate, request.arguments()?)?;
        let shard = saved["shard"].as_str().map(|shard| Shard::parse(shard, study.trials())).transpose()?;
        Ok(Self { request: study.request()?, shard })
    }

    pub fn to_json(&self) -> Value {
        let mut request = json::request_to_json(&self.request);
        self.shard.iter().for_each(|shard| request["shard"] = json!(shard.to_string()));
        request
    }

    /// The run that wrote `saved`. Fails if that was started with other parameters.
    pub fn check_resumes(&self, saved: &Value) -> Result<Self> {
        let earlier = Self::from_json(&saved["request"])?;
        let [there, here] =
            [&earlier, self].map(|run| run.shard.map_or("none".into(), |shard| shard.to_string()));
        let other_shard = (there != here).then(|| format!("⟨shard⟩ {there} there, {here} here"));
        let Some(difference) = earlier.request.difference(&self.request).or(other_shard) else {
            return Ok(earlier);
        };
        refuse!("resume", "⟨resume⟩ needs the parameters that the run was started with ({difference})")
    }
}

struct Part {
    request: Request,
    shard: Shard,
    /// `None` where a trial is damaged.
    trials: Vec<Option<Saved>>,
    /// With `per-row`, the line and the label of each row of the data set.
    row_names: Vec<(usize, Cell)>,
}

impl Part {
    fn parse(text: &str) -> Result<Self> {
        if !text.trim_start().starts_with('{') {
            bail!("it is not a shard: merge takes the JSON that `smc simulate --shard` writes");
        }
        let saved = json::parse_saved(text)?;
        if json::is_intact(&saved, 0) == Some(false) {
            bail!("it is damaged: its checksum doesn't match; run that shard again");
        }
        let Run { request, shard } = Run::from_json(&saved["request"])?;
        let Some(shard) = shard else { bail!("it is not a shard: its run had no --shard") };
        let mut row_names = Vec::new();
        if let Some(examples) = request.examples().filter(|_| request.get("per-row") == Some(&true.into())) {
            let (table, count) = (results::from_json(&saved)?, examples.provenance().rows);
            let label = if examples.provenance().is_regression { "target" } else { "label" };
            let name = |row: Row| Some((row.number("line")? as usize, row.cell(label).clone()));
            row_names = table.rows().take(count).filter_map(name).collect();
            if row_names.len() < count {
                bail!("it is damaged: some of its rows are missing");
            }
        }
        Ok(Self { request, shard, trials: record::all_in(&saved).collect(), row_names })
    }

    fn open(path: &Path, machine: &Machine) -> Result<Self> {
        let bytes = machine.read(path, files::MAX_SAVED, PARSED_GROWTH)?;
        Self::parse(&formats::decode(&bytes)).map_err(|error| error.at(path.display()))
    }

    /// How this differs from a shard of the same run.
    fn difference(&self, other: &Self) -> Option<String> {
        let counts = (self.shard.count, other.shard.count);
        let is_current = |part: &Self| part.trials.iter().flatten().any(|trial| trial.is_current);
        let selection =
            "only one of them chose C as an earlier release did; run that one again, with ⟨resume⟩";
        let has_trials = [self, other].iter().all(|part| part.trials.iter().any(Option::is_some));
        self.request
            .difference(&other.request)
            .or((counts.0 != counts.1).then(|| format!("{} shards there, {} here", counts.0, counts.1)))
            .or((has_trials && is_current(self) != is_current(other)).then(|| selection.into()))
    }
}

/// Nothing is simulated in a merge, so no trial has to fit in this machine's memory.
struct Merging;

impl Host for Merging {
    fn threads(&self) -> usize {
        1
    }

    fn memory_limit(&self) -> u64 {
        u64::MAX
    }
}

/// A merge needs no data. But if the file is still there, the result would seem to be about it.
fn refuse_a_changed_file(examples: &Examples) -> Result<()> {
    let path = Path::new(&examples.name);
    let bytes = path.is_file().then(|| files::read_bytes(path, formats::MAX_DATA).ok()).flatten();
    if bytes.is_none_or(|bytes| Some(formats::sha256(&bytes)) == examples.provenance().sha256) {
        return Ok(());
    }
    let advice = "run them again, or merge them in another folder for the result of the old file";
    Err(bad_input!("{} has changed since these shards were run; {advice}", path.display()))
}

/// The rows that one run over all the trials gives. `paths` is not empty.
pub fn merge(paths: &[PathBuf], is_per_trial: bool, machine: &Machine) -> Result<(Study, Table)> {
    let sizes = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len()));
    let kept = SHARD_GROWTH * sizes.filter(|size| size >> 20 <= files::MAX_SAVED).sum::<u64>() as f64;
    smc_core::memory::check(kept, machine.memory_limit() as f64, || "the trials of these shards".into())?;
    let parts = paths.iter().map(|path| Part::open(path, machine)).collect::<Result<Vec<_>>>()?;
    // The run that most files belong to is the one meant, so that the right file gets the blame.
    let likes = |i: &usize| parts.iter().filter(|other| parts[*i].difference(other).is_none()).count();
    let meant = (0..parts.len().min(CANDIDATES)).rev().max_by_key(likes).unwrap_or(0);
    for (path, part) in paths.iter().zip(&parts) {
        if let Some(difference) = parts[meant].difference(part) {
            let message =
                format!("this shard belongs to another run than {} ({difference})", paths[meant].display());
            return Err(Error::about("shard", message).at(path.display()));
        }
    }
    let (mut arguments, count) = (parts[meant].request.arguments()?, parts[meant].shard.count);
    if let Some(examples) = parts[meant].request.examples() {
        refuse_a_changed_file(examples)?;
        let mut named = examples.clone();
        named.row_names = parts[meant].row_names.clone();
        arguments.set("dataset", study::Value::Examples(named.into()), false);
    }
    let arguments = if is_per_trial { arguments.with("per-trial", true) } else { arguments };
    let study = Study::new(Command::Simulate, arguments)?;
    study.plan.budgeted(machine, kept)?;
    let experiment = Experiment::new(&study.plan, &Merging)?;
    let (mut sources, mut trials) = (vec![None::<&PathBuf>; count], Trials::new());

    for (path, Part { shard, trials: saved, .. }) in paths.iter().zip(parts) {
        let place = format!("{}: shard {shard}", path.display());
        if let Some(earlier) = sources[shard.index - 1].replace(path) {
            bail!("{place} is repeated; {} holds it already", earlier.display());
        }
        let (wanted, before) = (Shard::trials(Some(shard), study.trials()), trials.len());
        let accepted = saved
            .into_iter()
            .flatten()
            .filter(|saved| experiment.accepts(&wanted, saved.key, &saved.outcomes));
        trials.extend(accepted.map(|saved| (saved.key, saved.outcomes)));
        if trials.len() - before != wanted.len() * experiment.point_count() {
            bail!("{place} is damaged: some of its trials are missing, or out of range");
        }
    }
    let missing: Vec<usize> = (1..=count).filter(|index| sources[index - 1].is_none()).collect();
    if !missing.is_empty() {
        let missing = listed(missing.into_iter().map(|index| Shard { index, count }.to_string()), 20);
        bail!("missing shard {missing}; run what is missing, and merge again");
    }
    let table = experiment.run(&Shard::trials(None, study.trials()), trials, &Merging, |_, _, _| Ok(()))?;
    Ok((study, table))
}
