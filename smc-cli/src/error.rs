use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The theory or the simulator refused or failed.
    #[error(transparent)]
    Model(#[from] smc_core::Error),
    /// A flag, recipe or table is wrong. The message says where, and what is allowed.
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
    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    /// Says where in a file bad input stands.
    pub(crate) fn at(self, place: impl Display) -> Self {
        match self {
            Self::Model(smc_core::Error::NotConverged(_)) => self,
            other => Self::Input(format!("{place}: {other}")),
        }
    }
}
