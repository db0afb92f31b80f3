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

/// Without a handler, Ctrl-C still ends the process; only the advice is lost.
#[cfg(unix)]
pub fn handle() {
    use std::io::Write;

    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    let watch = |mut signals: Signals| {
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails as on a full disk, and is cleaned up.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if HAS_JOURNAL.load(Ordering::Relaxed) {
                drop(writeln!(
                    std::io::stderr(),
                    "\ninterrupted; the finished trials are saved, and --resume continues from them"
                ));
            }
            // Ending by the signal itself tells a shell to stop its loop too.
            drop(without_interruption(|| signal_hook::low_level::emulate_default_handler(signal)));
        }
    };
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    // The handlers are set on the thread, so that none is left without one to answer it.
    let thread = std::thread::Builder::new().stack_size(1 << 17).spawn(move || {
        let signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ]);
        drop(ready);
        signals.map(watch)
    });
    drop(thread.map(|_| is_ready.recv()));
}

#[cfg(not(unix))]
pub fn handle() {}
