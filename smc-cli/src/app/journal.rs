//! The file FILE.partial, to which `simulate -o FILE` appends each trial as it ends.
//!
//! Its first line is the request. Each further line is one trial, with a checksum that ties it to that
//! request. So a kill costs at most a torn last line, and damage costs the lines that it touches.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use smc_sim::Outcome;

use super::machine::Machine;
use super::shard::Run;
use crate::formats::json::{self, Checksum};
use crate::formats::record::{self, Saved};
use crate::study::Trials;
use crate::{Error, Result, files, migrate};

pub struct Journal {
    path: PathBuf,
    file: File,
    has_trials: bool,
    chooses_c: bool,
    /// The checksum of the request, from which those of the trials start.
    seal: u32,
}

impl Journal {
    pub fn path_for(output: &Path) -> PathBuf {
        let mut name = output.as_os_str().to_owned();
        name.push(".partial");
        name.into()
    }

    /// Starts a journal, or with `resume` continues one and returns the trials in it.
    pub fn open(
        output: &Path,
        run: &Run,
        resume: bool,
        chooses_c: bool,
        accepts: &dyn Fn(&Saved) -> bool,
        machine: &Machine,
    ) -> Result<(Self, Trials)> {
        let path = Self::path_for(output);
        let refuse = |cause: &str| bad_input!("{}: {cause}", path.display());
        let opened = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path);
        let mut file = opened.map_err(Error::file(&path))?;
        // Some network file systems have no locks, and then the run goes on without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse("another smc is writing to it"));
        }
        if file.metadata().map_err(Error::file(&path))?.len() > files::MAX_SAVED << 20 {
            return Err(refuse(&format!("the file is larger than the limit of {} MiB", files::MAX_SAVED)));
        }
        // On Windows and on SMB shares the lock bars every other handle, even one of this process.
        let mut bytes = Vec::new();
        (&mut file).take(files::MAX_SAVED << 20).read_to_end(&mut bytes).map_err(Error::file(&path))?;
        let lines: Vec<&[u8]> =
            bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).collect();
        let mut header = json::sealed(json::heading(run.to_json()).into(), 0);
        if let Some((first, records)) = lines.split_first() {
            let at_path = |error: Error| error.at(path.display());
            let saved = json::parse_saved(&String::from_utf8_lossy(first)).map_err(at_path)?;
            if !resume && !records.is_empty() {
                let advice = "add --resume, or delete it to start afresh";
                return Err(refuse(&format!(
                    "it holds {} trials of an unfinished run; {advice}",
                    records.len()
                )));
            } else if resume && json::is_intact(&saved, 0) == Some(false) {
                return Err(refuse("its first line is damaged; delete it to start afresh"));
            } else if resume {
                run.check_resumes(&saved).map_err(at_path)?;
            }
            header = if records.is_empty() { header } else { saved };
        }
        let (seal, is_sealed) = (Checksum::of(&header["request"], 0), json::is_intact(&header, 0).is_some());
        let (mut trials, mut damaged, mut outdated) = (Trials::new(), 0, 0);
        for line in lines.iter().skip(1) {
            let line: Value = serde_json::from_slice(line).unwrap_or_default();
            let has_checksum = json::is_intact(&line, seal).is_some();
            let is_outdated = |saved: &Saved| {
                migrate::is_outdated(&saved.outcomes, has_checksum, chooses_c && !saved.is_current)
            };
            match record::from_json(&line, seal)
                .filter(|saved| (has_checksum || !is_sealed) && accepts(saved))
            {
                None => damaged += 1,
                Some(saved) if is_outdated(&saved) => outdated += 1,
                Some(saved) => drop(trials.insert(saved.key, saved.outcomes)),
            }
        }
        let lost = [(damaged, "are damaged"), (outdated, "chose C, or failed, as an earlier release did")];
        for (count, why) in lost.into_iter().filter(|lost| lost.0 > 0) {
            let path = path.display();
            machine.tell(&format!("warning: {path}: {count} of its trials {why}, and are run again"));
        }
        let mut journal = Self { path, file, has_trials: lines.len() > 1, chooses_c, seal };
        let length = if journal.has_trials { lines.iter().map(|line| line.len() as u64).sum() } else { 0 };
        let Self { file, path, .. } = &mut journal;
        file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0))).map_err(Error::file(path))?;
        if length == 0 {
            journal.write_line(&header)?;
        }
        Ok((journal, trials))
    }

    pub fn append(&mut self, key: (usize, u64), outcomes: &[Outcome]) -> Result<()> {
        // Even if this write fails, the journal stays, and shows that the file beside it is an earlier one.
        self.has_trials = true;
        self.write_line(&record::to_json(key, outcomes, self.chooses_c, Some(self.seal)))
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
