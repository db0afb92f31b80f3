//! Shares trials out among threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use smc_core::{Error, Result};

use crate::{Outcome, Summary};

/// The most trials of one run.
pub const MAX_TRIALS: usize = 10_000_000;

/// How many trials to run at once, if at most `fitting` fit in memory.
pub fn count(threads: Option<usize>, fitting: usize, trials: usize) -> usize {
    #[cfg(feature = "threads")]
    let threads = threads.unwrap_or_else(rayon::current_num_threads);
    #[cfg(not(feature = "threads"))]
    let threads = threads.unwrap_or(1);
    threads.min(fitting).min(trials).max(1)
}

/// Hands over each trial as it ends. An error stops the run once the trials under way have ended.
pub fn run_each<T, E: From<Error> + Send>(
    trials: &[u64],
    workers: usize,
    run: impl Fn(u64) -> Result<Vec<T>> + Sync,
    on_trial: impl FnMut(u64, Vec<T>) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (next, has_failed, on_trial) = (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(on_trial));
    let run_one = |trial: u64| {
        let mut found = run(trial)?;
        // Every trial is kept, and the estimates of memory allow for no spare room.
        found.shrink_to_fit();
        on_trial.lock().unwrap_or_else(PoisonError::into_inner)(trial, found)
    };
    let work = |_: usize| {
        while let Some(&trial) = trials.get(next.fetch_add(1, Ordering::Relaxed))
            && !has_failed.load(Ordering::Relaxed)
        {
            run_one(trial).inspect_err(|_: &E| has_failed.store(true, Ordering::Relaxed))?;
        }
        Ok(())
    };
    #[cfg(feature = "threads")]
    if workers > 1 {
        use rayon::prelude::*;
        return (0..workers).into_par_iter().with_max_len(1).try_for_each(work);
    }
    (0..workers).try_for_each(work)
}

/// Takes a trial's index and its outcomes.
pub type Keeper<'a> = &'a mut (dyn FnMut(u64, Vec<Outcome>) -> Result<()> + Send);

/// Has `run` do the trials 0 to `trials` − 1, and sums them up for each learner.
pub fn summaries(trials: usize, run: impl FnOnce(&[u64], Keeper) -> Result<()>) -> Result<Vec<Summary>> {
    if !(1..=MAX_TRIALS).contains(&trials) {
        return Err(Error::invalid("trials", trials, format!("a whole number from 1 to {MAX_TRIALS}")));
    }
    let mut outcomes = vec![Vec::new(); trials];
    run(&(0..trials as u64).collect::<Vec<_>>(), &mut |trial, found| {
        outcomes[trial as usize] = found;
        Ok(())
    })?;
    Ok((0..outcomes[0].len())
        .map(|learner| Summary::of(outcomes.iter().map(|trial| &trial[learner])))
        .collect())
}
