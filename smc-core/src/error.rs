use crate::numeric::compact;

/// The result of anything that can fail in the smc libraries.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter lies outside its range.
    #[error("{name} cannot be {value}: expected {allowed}")]
    #[non_exhaustive]
    Invalid {
        /// The parameter, spelt as its command-line flag without the dashes.
        name: &'static str,
        /// What was given.
        value: String,
        /// What is allowed.
        allowed: String,
    },
    /// Each parameter is valid, but the combination is not covered.
    #[error("{0}")]
    Unsupported(String),
    /// The problem exceeds a size limit. Nothing was allocated for it.
    #[error("{0}")]
    TooLarge(String),
    /// No classifier fits the data without error, so there is no hard margin.
    #[error("the data are not separable, so there is no hard margin; use a soft margin, or C = inf")]
    NotSeparable,
    /// A solver could not prove its answer.
    #[error("not converged: {0}")]
    NotConverged(String),
    /// The work was stopped through a [`Cancellation`](crate::Cancellation).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// An [`Error::Invalid`].
    pub fn invalid(name: &'static str, value: impl ToString, allowed: impl Into<String>) -> Self {
        Self::Invalid { name, value: value.to_string(), allowed: allowed.into() }
    }

    #[doc(hidden)]
    pub fn within(name: &'static str, value: f64, least: f64, most: f64) -> Result<f64> {
        if (least..=most).contains(&value) {
            return Ok(value + 0.0);
        }
        Err(Self::invalid(
            name,
            compact(value),
            format!("a number from {} to {}", compact(least), compact(most)),
        ))
    }

    /// Passes `value` on if `is_valid`, and otherwise says what is `allowed`.
    pub fn require(name: &'static str, value: f64, is_valid: bool, allowed: &str) -> Result<f64> {
        if is_valid { Ok(value) } else { Err(Self::invalid(name, compact(value), allowed)) }
    }
}
