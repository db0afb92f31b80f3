//! Shard I of K runs the trials whose index is I − 1 modulo K. Its JSON keeps each trial's numbers.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::record;
use crate::input::{MAX_SAVED, parse_saved, read_text};
use crate::request::Request;
use crate::request::options::invalid;
use crate::rows::{Experiment, Quiet, Trials};
use crate::table::Table;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub fn parse(text: &str, trials: usize) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
        match numbers {
            Some((index, count)) if 1 <= index && index <= count && count <= trials => {
                Ok(Self { index, count })
            }
            _ => Err(invalid(
                "shard",
                text,
                format!("I/K with 1 <= I <= K, and K at most the {trials} trials"),
            )),
        }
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

pub struct Merged {
    pub request: Request,
    pub table: Table,
}

fn open(path: &Path) -> Result<(Request, Shard, Value)> {
    let text = read_text(path, MAX_SAVED)?;
    let read = || {
        let saved = parse_saved(&text)?;
        let request = Request::from_json(&saved["request"])?;
        let shard = saved["request"]["shard"]
            .as_str()
            .ok_or_else(|| Error::Input("it is not a shard: its run had no --shard".into()))?;
        let shard = Shard::parse(shard, request.sampling().trials)?;
        Ok((request, shard, saved))
    };
    read().map_err(|error: Error| error.at(path.display()))
}

/// The rows that one run over all the trials gives. `paths` is not empty.
pub fn merge(paths: &[PathBuf]) -> Result<Merged> {
    let shards = paths.iter().map(|path| open(path)).collect::<Result<Vec<_>>>()?;
    // The run that most files belong to is the one meant, so that the right file gets the blame.
    let likes = |i: &usize| {
        shards.iter().filter(|other| other.0 == shards[*i].0 && other.1.count == shards[*i].1.count).count()
    };
    let model = (0..shards.len()).rev().max_by_key(likes).unwrap_or(0);
    let (request, count) = (shards[model].0.clone(), shards[model].1.count);
    // Nothing is simulated here, so this machine's memory is no limit.
    let experiment = Experiment::new(&request, u64::MAX)?;
    let (mut sources, mut trials) = (vec![None::<&PathBuf>; count], Trials::new());

    for (path, (own, shard, saved)) in paths.iter().zip(shards) {
        let refuse = |cause: String| Err(Error::Input(format!("{}: {cause}", path.display())));
        let other_count =
            (shard.count != count).then(|| format!("{count} shards there, {} here", shard.count));
        if let Some(difference) = request.difference(&own).or(other_count) {
            return refuse(format!(
                "this shard belongs to another run than {} ({difference})",
                paths[model].display()
            ));
        }
        if let Some(earlier) = sources[shard.index - 1].replace(path) {
            return refuse(format!("shard {shard} is repeated; {} holds it already", earlier.display()));
        }
        let mut found: Trials =
            saved["trials"].as_array().into_iter().flatten().filter_map(record::from_json).collect();
        let wanted = Shard::trials(Some(shard), request.sampling().trials);
        let is_whole =
            found.len() == wanted.len() * experiment.point_count() && experiment.accepts(&wanted, &found);
        if !is_whole {
            return refuse(format!(
                "shard {shard} is damaged: its trials are not the ones that its request names"
            ));
        }
        trials.append(&mut found);
    }
    let missing: Vec<String> = (1..=count)
        .filter(|index| sources[index - 1].is_none())
        .map(|index| Shard { index, count }.to_string())
        .collect();
    if !missing.is_empty() {
        let more =
            if missing.len() > 20 { format!(" and {} more", missing.len() - 20) } else { String::new() };
        return Err(Error::Input(format!(
            "missing shard {}{more}; run what is missing, and merge again",
            missing[..missing.len().min(20)].join(", ")
        )));
    }
    let table =
        experiment.run(&Shard::trials(None, request.sampling().trials), trials, &Quiet, |_, _, _| Ok(()))?;
    Ok(Merged { request, table })
}
