//! The file FILE.partial, to which `simulate -o FILE` appends each trial as it ends.
//!
//! Its first line is the request. Each further line is one trial, so a kill costs at most a torn last line.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use smc_sim::Outcome;

use super::record;
use crate::input::{MAX_SAVED, parse_saved, read_bytes};
use crate::request::Request;
use crate::rows::Trials;
use crate::table::SCHEMA;
use crate::{Error, Result};

pub struct Journal {
    path: PathBuf,
    file: File,
    has_trials: bool,
}

impl Journal {
    pub fn path_for(output: &Path) -> PathBuf {
        let mut name = output.as_os_str().to_owned();
        name.push(".partial");
        name.into()
    }

    /// Starts a journal, or with `resume` continues one and returns the trials in it.
    pub fn open(output: &Path, request: &Value, resume: bool) -> Result<(Self, Trials)> {
        let path = Self::path_for(output);
        let refuse = |cause: &str| Error::Input(format!("{}: {cause}", path.display()));
        let bytes = if path.exists() { read_bytes(&path, MAX_SAVED)? } else { Vec::new() };
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(Error::file(&path))?;
        // Some network file systems have no locks, and then the run goes on without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse("another smc is writing to it"));
        }
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let (mut trials, mut length) = (Trials::new(), 0);
        if let Some(header) = lines.next() {
            let saved =
                parse_saved(&String::from_utf8_lossy(header)).map_err(|error| error.at(path.display()))?;
            length = header.len();
            // What follows a damaged line is run again.
            for (line, (key, outcomes)) in
                lines.map_while(|line| Some((line, record::from_json(&serde_json::from_slice(line).ok()?)?)))
            {
                trials.insert(key, outcomes);
                length += line.len();
            }
            if resume {
                Self::check_same_run(&saved["request"], request).map_err(|error| error.at(path.display()))?;
            } else if !trials.is_empty() {
                return Err(refuse(&format!(
                    "it holds {} trials of an unfinished run; add --resume, or delete it to start afresh",
                    trials.len()
                )));
            }
        }
        let mut journal = Self { path, file, has_trials: !trials.is_empty() };
        let length = if journal.has_trials { length as u64 } else { 0 };
        journal
            .file
            .set_len(length)
            .and_then(|()| journal.file.seek(SeekFrom::End(0)))
            .map_err(Error::file(&journal.path))?;
        if length == 0 {
            journal.write_line(
                &json!({"schema": SCHEMA, "version": env!("CARGO_PKG_VERSION"), "request": request}),
            )?;
        }
        Ok((journal, trials))
    }

    /// Refuses to resume a run that was started with other parameters.
    pub fn check_same_run(saved: &Value, wanted: &Value) -> Result<()> {
        let shard = |request: &Value| request["shard"].as_str().unwrap_or("none").to_owned();
        let other_shard = (shard(saved) != shard(wanted))
            .then(|| format!("--shard {} there, {} here", shard(saved), shard(wanted)));
        match Request::from_json(saved)?.difference(&Request::from_json(wanted)?).or(other_shard) {
            Some(difference) => Err(Error::Input(format!(
                "--resume needs the parameters that the run was started with ({difference})"
            ))),
            None => Ok(()),
        }
    }

    pub fn append(&mut self, point: usize, trial: u64, outcomes: &[Outcome]) -> Result<()> {
        self.write_line(&record::to_json(point, trial, outcomes))?;
        self.has_trials = true;
        Ok(())
    }

    fn write_line(&mut self, line: &Value) -> Result<()> {
        self.file.write_all(format!("{line}\n").as_bytes()).map_err(Error::file(&self.path))
    }

    /// Call once the result is safely written.
    pub fn discard(mut self) {
        self.has_trials = false;
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if !self.has_trials {
            // A journal left behind does no harm: the next run takes it over.
            drop(std::fs::remove_file(&self.path));
        }
    }
}
