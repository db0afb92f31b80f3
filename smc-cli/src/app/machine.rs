//! The machine that smc runs on: its terminal, threads and memory.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::memory::{self, Limits};
use crate::parameters::grid::parse_count;
use crate::study::{Arguments, Host, Quiet, Study};
use crate::{Error, Result, files};

/// How much larger than its text a table or a JSON file is once it is read.
pub const PARSED_GROWTH: f64 = 20.0;

const MAX_THREADS: usize = 1024;
/// Work that ends sooner shows no bar.
const QUIET_START: Duration = Duration::from_millis(300);

pub struct Machine {
    bar: ProgressBar,
    started: Instant,
    shown: std::sync::Once,
    memory: u64,
    threads: usize,
}

impl Machine {
    /// Takes `--threads` and `--max-memory`.
    pub fn new(flags: &mut Arguments) -> Result<Self> {
        let limits = Limits::find();
        let (most, given) = (limits.most_threads(), flags.take_text("threads"));
        let threads = given
            .map_or(Ok(Quiet.threads().min(most)), |text| parse_count("threads", &text, 1, MAX_THREADS))?;
        if threads > most {
            let allowed = format!("at most {most}, which is what this process's limit on memory holds");
            return Err(smc_core::Error::invalid("threads", threads, allowed).into());
        }
        let given = flags.take_text("max-memory");
        let memory = given.map_or(Ok(limits.for_work(threads)), |text| memory::parse_size(&text))?;
        let bar = ProgressBar::hidden();
        bar.set_length(0);
        if let Ok(style) = ProgressStyle::with_template("{msg}{wide_bar} {pos}/{len} [{elapsed}]") {
            bar.set_style(style);
        }
        Ok(Self { bar, started: Instant::now(), shown: std::sync::Once::new(), memory, threads })
    }

    /// Reads a file, unless it would not fit in memory at `growth` times its size.
    pub fn read(&self, path: &Path, limit_mib: u64, growth: f64) -> Result<Vec<u8>> {
        let size = std::fs::metadata(path).map_err(Error::file(path))?.len();
        if size <= limit_mib << 20 {
            let work = || format!("reading {}", path.display());
            smc_core::memory::check(size as f64 * growth, self.memory as f64, work)?;
        }
        files::read_bytes(path, limit_mib)
    }

    /// Starts the bar afresh for a named piece of work.
    pub fn begin(&self, name: &str) {
        self.bar.set_message(format!("{name} "));
        self.bar.set_length(0);
        self.bar.set_position(0);
    }

    /// A line on stderr, clear of the bar. A closed stderr is no reason to stop.
    pub fn tell(&self, line: &str) {
        self.bar.suspend(|| drop(writeln!(std::io::stderr(), "{line}")));
    }

    /// Says what was read of the study's data set, before the long work.
    pub fn introduce(&self, study: &Study) {
        study.examples().into_iter().for_each(|examples| self.tell(&examples.provenance().summary));
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

impl Host for Machine {
    fn threads(&self) -> usize {
        self.threads
    }

    fn memory_limit(&self) -> u64 {
        self.memory
    }

    fn expect(&self, steps: u64) {
        self.bar.inc_length(steps);
    }

    fn advance(&self) {
        self.pulse();
        self.bar.inc(1);
    }

    fn pulse(&self) {
        if self.started.elapsed() > QUIET_START {
            // This target draws nothing unless stderr is a terminal.
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
            self.bar.inc(0);
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.finish();
    }
}
