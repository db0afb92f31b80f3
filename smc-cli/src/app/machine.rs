//! The machine that smc runs on: its terminal, threads and memory.

use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::request::Options;
use crate::rows::Host;
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
/// Work that ends sooner shows no bar.
const QUIET_START: Duration = Duration::from_millis(300);

pub struct Machine {
    bar: ProgressBar,
    started: Instant,
    shown: std::sync::Once,
    memory: u64,
}

impl Machine {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden();
        bar.set_length(0);
        if let Ok(style) = ProgressStyle::with_template("{msg}{wide_bar} {pos}/{len} [{elapsed}]") {
            bar.set_style(style);
        }
        Self {
            bar,
            started: Instant::now(),
            shown: std::sync::Once::new(),
            memory: available_memory() / 10 * 9,
        }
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

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

impl Host for Machine {
    fn memory_limit(&self) -> u64 {
        self.memory
    }

    fn expect(&self, steps: u64) {
        self.bar.inc_length(steps);
    }

    fn advance(&self) {
        if self.started.elapsed() > QUIET_START {
            // This target draws nothing unless stderr is a terminal.
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(1);
    }
}

pub fn set_threads(options: &mut Options) -> Result<()> {
    let Some(threads) = options.take_count("threads", 1, MAX_THREADS)? else { return Ok(()) };
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()
        .map_err(|error| Error::Input(format!("--threads {threads}: {error}")))
}

/// The least of free memory, the limits of this process's control groups, and its address-space limit.
/// Where the system tells none of these, 8 GiB.
fn available_memory() -> u64 {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let number_after = |path: &str, name: &str| {
        read(path)
            .lines()
            .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    let mut limits = vec![
        number_after("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10),
        number_after("/proc/self/limits", "Max address space"),
    ];
    // Slurm and containers set a limit on the group, or on one above it.
    for line in read("/proc/self/cgroup").lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        limits.extend(
            std::path::Path::new(group)
                .ancestors()
                .map(|group| number_after(&format!("{root}{}/{file}", group.display()), "")),
        );
    }
    limits.into_iter().flatten().min().unwrap_or(8 << 30)
}
