//! What a running study gets from its surroundings.

use std::sync::OnceLock;

use smc_core::Cancellation;
use smc_sim::DEFAULT_MEMORY_LIMIT;

use crate::Result;

/// Gives a study its threads and memory, hears of its progress, and can stop it. Every method has a default.
pub trait Host: Sync {
    /// How many threads it may use. With 1, it runs on the calling thread.
    ///
    /// The default is `RAYON_NUM_THREADS`, or else all cores. Without the `threads` feature it is always 1.
    fn threads(&self) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        let wanted = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|&threads| threads > 0);
        *CORES.get_or_init(|| {
            wanted().unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
        })
    }

    /// The bytes that it may use. More is refused before it is allocated.
    fn memory_limit(&self) -> u64 {
        DEFAULT_MEMORY_LIMIT
    }

    /// The switch that stops it, with [`smc_core::Error::Cancelled`].
    fn cancellation(&self) -> Cancellation {
        Cancellation::default()
    }

    /// This many more steps are to come. A step is a trial, or a point of a theory curve.
    fn expect(&self, _steps: u64) {}

    /// One step is done. Any thread may call this.
    fn advance(&self) {}

    /// A long step is under way, and is getting on.
    fn pulse(&self) {}
}

/// The host with every default.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quiet;

impl Host for Quiet {}

/// A host with some of its memory set aside.
pub struct Reduced<'a> {
    pub host: &'a dyn Host,
    pub reserved: u64,
}

impl Host for Reduced<'_> {
    fn threads(&self) -> usize {
        self.host.threads()
    }

    fn memory_limit(&self) -> u64 {
        self.host.memory_limit().saturating_sub(self.reserved)
    }

    fn cancellation(&self) -> Cancellation {
        self.host.cancellation()
    }

    fn expect(&self, steps: u64) {
        self.host.expect(steps);
    }

    fn advance(&self) {
        self.host.advance();
    }

    fn pulse(&self) {
        self.host.pulse();
    }
}

/// Runs `work` where rayon finds the host's threads, which have all ended when it returns.
///
/// The pool is its own, since the global one hangs after a fork.
pub fn with_threads<T: Send>(host: &dyn Host, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    #[cfg(feature = "threads")]
    if host.threads() > 1 && rayon::current_thread_index().is_none() {
        // Neither dropping a pool nor `build_scoped` waits until its threads have exited.
        let mut threads = Vec::new();
        let spawn = |thread: rayon::ThreadBuilder| {
            std::thread::Builder::new().spawn(|| thread.run()).map(|handle| threads.push(handle))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(host.threads()).spawn_handler(spawn).build();
        let outcome = pool.map(|pool| pool.install(work));
        threads.into_iter().for_each(|thread| drop(thread.join()));
        let message = |error| format!("cannot start {} threads ({error}); lower ⟨threads⟩", host.threads());
        return outcome.map_err(|error| crate::Error::about("threads", message(error)))?;
    }
    let _ = host;
    work()
}

/// Hands `take` the result of each job, in order. Only a few results wait at any time.
pub fn for_each_job<T: Send>(
    host: &dyn Host,
    jobs: usize,
    run: impl Fn(usize) -> Result<T> + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<()> {
    #[cfg(feature = "threads")]
    if jobs > 1 && host.threads() > 1 {
        use rayon::prelude::*;
        let batch = 16 * host.threads();
        return with_threads(host, || {
            for first in (0..jobs).step_by(batch) {
                let results: Vec<_> =
                    (first..jobs.min(first + batch)).into_par_iter().with_max_len(1).map(&run).collect();
                results.into_iter().try_for_each(|result| result.map(&mut take))?;
            }
            Ok(())
        });
    }
    let _ = host;
    (0..jobs).try_for_each(|job| run(job).map(&mut take))
}
