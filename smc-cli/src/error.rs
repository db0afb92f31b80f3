use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::wording::{Spelling, Wording, excerpt};

/// An [`Error::Input`], with a message as `format!` takes it.
macro_rules! bad_input {
    ($($message:tt)+) => { $crate::Error::Input(format!($($message)+)) };
}

/// Returns that error.
macro_rules! bail {
    ($($message:tt)+) => { return Err(bad_input!($($message)+)) };
}

/// Returns an [`Error::Parameter`] about the parameter `name`.
macro_rules! refuse {
    ($name:expr, $($message:tt)+) => { return Err($crate::Error::about($name, format!($($message)+))) };
}

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The theory or the simulator refused or failed.
    #[error(transparent)]
    Model(#[from] smc_core::Error),
    /// The parameters of a study don't fit together.
    #[error("{message}")]
    #[non_exhaustive]
    Parameter {
        /// The one at fault.
        name: &'static str,
        /// What is wrong.
        message: Wording,
    },
    /// A recipe, table or saved result is wrong. The message says where, and what is allowed.
    #[error("{0}")]
    Input(String),
    /// A file cannot be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
}

impl Error {
    /// The parameter at fault, if there is one.
    pub fn parameter(&self) -> Option<&'static str> {
        match self {
            Self::Model(smc_core::Error::Invalid { name, .. }) | Self::Parameter { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The message, with its parameters spelt as one front end does.
    pub fn spelt(&self, spelling: Spelling) -> String {
        match self {
            Self::Model(smc_core::Error::Invalid { name, value, allowed, .. }) => {
                format!("{} cannot be {value}: expected {allowed}", spelling.of(name))
            }
            Self::Model(error) if smc_core::memory::is_shortage(error) => {
                format!("{self}; {} overrides that limit", spelling.of("max-memory"))
            }
            Self::Parameter { message, .. } => message.spelt(spelling),
            other => other.to_string(),
        }
    }

    pub(crate) fn about(name: &'static str, message: impl Into<String>) -> Self {
        Self::Parameter { name, message: Wording::new(message) }
    }

    pub(crate) fn invalid(name: &'static str, text: &str, allowed: impl Into<String>) -> Self {
        smc_core::Error::invalid(name, format!("'{}'", excerpt(text)), allowed).into()
    }

    /// As [`invalid`](Self::invalid), but it keeps its parameter when it is [placed](Self::at) in a file.
    pub(crate) fn refused(name: &'static str, text: &str, allowed: impl Display) -> Self {
        Self::about(name, format!("⟨{name}⟩ cannot be '{}': expected {allowed}", excerpt(text)))
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    /// Adds what may be the true cause of bad input.
    pub(crate) fn with_note(self, note: &str) -> Self {
        match self {
            Self::Parameter { name, message } => Self::Parameter { name, message: message.before(note) },
            Self::Input(message) => Self::about("dataset", message).with_note(note),
            other => other,
        }
    }

    /// Says where in a file bad input stands.
    pub(crate) fn at(self, place: impl Display) -> Self {
        match self {
            Self::Model(smc_core::Error::NotConverged(_) | smc_core::Error::Cancelled) => self,
            Self::Parameter { name, message } => Self::Parameter { name, message: message.after(place) },
            Self::Model(smc_core::Error::TooLarge(cause)) => {
                smc_core::Error::TooLarge(format!("{place}: {cause}")).into()
            }
            other => Self::Input(format!("{place}: {other}")),
        }
    }
}
