//! How much memory this process may take.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result};

/// The address space of a thread: its stack, and the arena that glibc reserves for it.
const THREAD_BYTES: u64 = 68 << 20;
/// Under `ulimit -d` only the stack counts.
const STACK_BYTES: u64 = 3 << 20;

pub struct Limits {
    /// What is free, and what Slurm and the control groups allow.
    physical: u64,
    /// What `ulimit -v` and `ulimit -d` leave, each with what a thread takes of it.
    mapped: Vec<(u64, u64)>,
}

/// The bytes that work on one thread may use here.
pub fn available_memory() -> u64 {
    Limits::find().for_work(1)
}

fn number_after(path: &str, name: &str) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

fn free_memory(system: &mut System) -> Option<u64> {
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // Other systems report little as available, since they compress or cache the rest.
    let least = if cfg!(target_os = "linux") { 0 } else { system.total_memory() / 2 };
    Some(system.available_memory().max(least)).filter(|&bytes| bytes > 0)
}

/// Slurm may watch a job's memory without a control group. Its variables are in MiB, and 0 is no limit.
fn slurm_limit() -> Option<u64> {
    let variable = |name: &str| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let cpus = variable("SLURM_CPUS_PER_TASK").or(variable("SLURM_CPUS_ON_NODE")).unwrap_or(1);
    let mebibytes = variable("SLURM_MEM_PER_NODE")
        .or(variable("SLURM_MEM_PER_CPU").map(|each| each.saturating_mul(cpus)));
    mebibytes.map(|mebibytes| mebibytes.saturating_mul(1 << 20))
}

/// The tightest limit on this process's control group or one above it, less what the group's processes hold.
fn left_in_group(system: &mut System) -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    let group = system.process(pid)?.cgroup_limits()?;
    // Its `free_memory` counts cached files as used, though the kernel gives those up on demand.
    Some(group.total_memory.saturating_sub(group.rss))
}

impl Limits {
    pub fn find() -> Self {
        let left = |(limit, used, per_thread): (&str, &str, u64)| {
            let used = number_after("/proc/self/status", used)? << 10;
            Some((number_after("/proc/self/limits", limit)?.saturating_sub(used), per_thread))
        };
        let kinds =
            [("Max address space", "VmSize:", THREAD_BYTES), ("Max data size", "VmData:", STACK_BYTES)];
        let of_system =
            System::new().map(|mut system| [free_memory(&mut system), left_in_group(&mut system)]);
        let physical = of_system.into_iter().flatten().chain([slurm_limit()]).flatten().min();
        Self {
            physical: physical.unwrap_or(smc_sim::DEFAULT_MEMORY_LIMIT),
            mapped: kinds.into_iter().filter_map(left).collect(),
        }
    }

    /// Threads may take half of the room. One is the caller's own, and takes none.
    pub fn most_threads(&self) -> usize {
        self.mapped.iter().map(|(room, each)| (room / 2 / each).max(1) as usize).min().unwrap_or(usize::MAX)
    }

    /// Nine tenths of what is left beside these threads.
    pub fn for_work(&self, threads: usize) -> u64 {
        let spawned = if threads > 1 { threads as u64 } else { 0 };
        let left = self.mapped.iter().map(|(room, each)| room.saturating_sub(spawned * each));
        left.fold(self.physical, u64::min) / 10 * 9
    }
}

/// A number of bytes, or of K, M, G or T, which are powers of 1024 however they are spelt.
pub fn parse_size(text: &str) -> Result<u64> {
    let lower = text.trim().to_lowercase();
    let digits = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = lower[digits.len()..].trim_end_matches('b').trim_end_matches('i');
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit);
    let number = digits.trim().parse::<f64>().ok();
    let bytes = number.zip(power).map(|(number, power)| number * 1024f64.powi(power as i32));
    let bytes = bytes.filter(|bytes| (1.0..1e19).contains(bytes)).map(|bytes| bytes as u64);
    bytes.ok_or_else(|| Error::invalid("max-memory", text, "a size such as 500M or 4G"))
}
