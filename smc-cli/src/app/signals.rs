//! Ctrl-C and its kin. Each finished trial is on disk already, so there is nothing to wait for but a write.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

static WRITING: Mutex<()> = Mutex::new(());
static HAS_JOURNAL: AtomicBool = AtomicBool::new(false);

/// No signal that can be caught ends the process during `work`, so it leaves no draft behind.
pub fn without_interruption<T>(work: impl FnOnce() -> T) -> T {
    let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// From now on, Ctrl-C says how to continue.
pub fn advise_resuming() {
    HAS_JOURNAL.store(true, Ordering::Relaxed);
}

/// Whether the parent left this signal to its default. `nohup` and a script's `&` have some ignored, and a
/// handler would undo that. Only Linux tells without unsafe code; elsewhere, all stay as they were inherited.
#[cfg(unix)]
fn ends_the_process(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    ignored
        .and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask & (1 << (signal - 1)) == 0)
}

/// Without a handler, Ctrl-C still ends the process; only the advice is lost.
#[cfg(unix)]
pub fn handle() {
    use std::io::Write;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    let watch = |mut signals: Signals| {
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails as on a full disk, and is cleaned up.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if HAS_JOURNAL.load(Ordering::Relaxed) {
                let advice = "the finished trials are saved, and --resume continues from them";
                drop(writeln!(std::io::stderr(), "\ninterrupted; {advice}"));
            }
            // Ending by the signal itself tells a shell to stop its loop too.
            drop(without_interruption(|| signal_hook::low_level::emulate_default_handler(signal)));
        }
    };
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    // The handlers are set on the thread, so that none is left without one to answer it.
    let thread = std::thread::Builder::new().stack_size(1 << 17).spawn(move || {
        let ending = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| ends_the_process(signal));
        let signals = Signals::new(ending.chain([SIGXFSZ]));
        drop(ready);
        signals.map(watch)
    });
    drop(thread.map(|_| is_ready.recv()));
}

#[cfg(not(unix))]
pub fn handle() {}
