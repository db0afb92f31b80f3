//! Runs the library on a thread of its own, while the calling thread answers Ctrl-C and shows progress.
//!
//! No thread and no lock outlives a call that has ended, so a fork finds nothing to wait for.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;
use smc_cli::smc_core::Error as ModelError;
use smc_cli::study::{Host, Quiet};
use smc_cli::{Cancellation, Error, Spelling};

import_exception!(softmargin._errors, NotConvergedError);
import_exception!(softmargin._errors, NotSeparableError);

const POLL: Duration = Duration::from_millis(50);
/// How long Ctrl-C waits for the work to stop. A step that takes longer is left to end by itself.
const PATIENCE: Duration = Duration::from_millis(500);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How one call is to run.
#[derive(FromPyObject)]
pub struct Job {
    threads: Option<usize>,
    max_memory: Size,
    /// Takes the steps that are done, and those expected.
    progress: Option<Py<PyAny>>,
}

#[derive(FromPyObject)]
enum Size {
    Bytes(u64),
    Text(String),
}

struct Shared {
    threads: usize,
    memory: u64,
    cancellation: Cancellation,
    done: AtomicU64,
    expected: AtomicU64,
}

impl Host for Shared {
    fn threads(&self) -> usize {
        self.threads
    }

    fn memory_limit(&self) -> u64 {
        self.memory
    }

    fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    fn expect(&self, steps: u64) {
        self.expected.fetch_add(steps, Ordering::Relaxed);
    }

    fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }
}

impl Job {
    fn host(&self) -> PyResult<Shared> {
        Ok(Shared {
            threads: self.threads.unwrap_or_else(|| Quiet.threads()),
            memory: self.max_memory.bytes()?,
            cancellation: Cancellation::default(),
            done: AtomicU64::new(0),
            expected: AtomicU64::new(0),
        })
    }

    /// For work that ends before Ctrl-C is missed. On a busy machine, waking a thread would take longer.
    pub fn run_here<T: Send>(
        self,
        py: Python,
        work: impl FnOnce(&dyn Host) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let host = self.host()?;
        py.detach(|| guarded(|| work(&host)))
    }

    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        work: impl FnOnce(&dyn Host) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let shared = Arc::new(self.host()?);
        let (host, (sender, mut receiver)) = (Arc::clone(&shared), mpsc::sync_channel(1));
        let run = move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&*host)))));
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run)?;
        let mut wait = |time| {
            let receiver = &mut receiver;
            py.detach(move || receiver.recv_timeout(time))
        };
        let outcome = loop {
            match wait(POLL) {
                Ok(outcome) => break outcome.map_err(internal).and_then(|result| result.map_err(exception)),
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    break Err(internal(Box::new("the worker vanished")));
                }
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
            let counts = (shared.done.load(Ordering::Relaxed), shared.expected.load(Ordering::Relaxed));
            let report =
                || self.progress.as_ref().map_or(Ok(()), |progress| progress.call1(py, counts).map(drop));
            if let Err(interruption) = py.check_signals().and_then(|()| report()) {
                shared.cancellation.cancel();
                if wait(PATIENCE).is_err() {
                    // The worker owns all that it uses, so it is safe to leave.
                    return Err(interruption);
                }
                break Err(interruption);
            }
        };
        py.detach(|| worker.join()).map_err(internal)?;
        outcome
    }
}

impl Size {
    fn bytes(&self) -> PyResult<u64> {
        match self {
            Self::Bytes(bytes) => Ok(*bytes),
            Self::Text(text) => guarded(|| smc_cli::parse_size(text)),
        }
    }
}

/// The bytes that `size` names, or else those that this process may use.
#[pyfunction]
pub fn available_memory(size: Option<String>) -> PyResult<u64> {
    size.map_or_else(|| Ok(smc_cli::available_memory()), |text| Size::Text(text).bytes())
}

/// For work too short to need a thread.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(internal)?.map_err(exception)
}

fn internal(panic: Box<dyn Any + Send>) -> PyErr {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    PyRuntimeError::new_err(format!(
        "internal error in softmargin, please report it: {}",
        cause.unwrap_or("no message")
    ))
}

fn exception(error: Error) -> PyErr {
    let message = error.spelt(Spelling::Keyword);
    match error {
        Error::Model(ModelError::NotConverged(_)) => NotConvergedError::new_err(message),
        Error::Model(ModelError::NotSeparable) => NotSeparableError::new_err(message),
        Error::File { path, source, .. } => match source.raw_os_error() {
            // The last is `winerror`, from which Python derives errno on Windows. Elsewhere it is ignored.
            Some(code) => PyOSError::new_err((code, source.kind().to_string(), path.into_os_string(), code)),
            None => PyOSError::new_err(message),
        },
        _ => PyValueError::new_err(message),
    }
}

/// Panics on the worker, so that a test can see what becomes of that.
#[pyfunction]
pub fn panic(py: Python, job: Job) -> PyResult<()> {
    job.run(py, |_| panic!("on purpose"))
}
