//! Refuses work that would not fit, before anything is allocated for it.

use crate::{Error, Result};

pub const DEFAULT_LIMIT: u64 = 8 << 30;
const SHORTAGE: &str = "is available";

/// Refuses `work` that would need more bytes than there are.
pub fn check(needed: f64, limit: f64, work: impl FnOnce() -> String) -> Result<()> {
    if needed <= limit {
        return Ok(());
    }
    let (needed, limit) = match [needed, limit].map(gibibytes) {
        // Rounded, they would read alike.
        [rounded, other] if rounded == other => (format!("{needed:.0} bytes"), format!("{limit:.0}")),
        [needed, limit] => (needed, limit),
    };
    Err(Error::TooLarge(format!("{} would need {needed} of memory, but {limit} {SHORTAGE}", work())))
}

/// Whether [`check`] made this error. It has no variant of its own, since programs match it as `TooLarge`.
pub fn is_shortage(error: &Error) -> bool {
    matches!(error, Error::TooLarge(cause) if cause.ends_with(SHORTAGE))
}

pub fn gibibytes(bytes: f64) -> String {
    let size = bytes / f64::from(1 << 30);
    if (0.01..1e6).contains(&size) { format!("{size:.2} GiB") } else { format!("{size:.1e} GiB") }
}
