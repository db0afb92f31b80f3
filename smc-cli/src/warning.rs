use std::fmt;

use crate::wording::{Spelling, Wording};

/// What a [`Warning`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// A solver could not prove its answer, and its row has no numbers.
    NotConverged,
    /// The theory is an approximation here, or describes no finite N.
    Approximate,
    /// A mean is over some of the trials only.
    Subset,
    /// A value is left out.
    LeftOut,
    /// Part of the input was ignored, or read in a way that may not be the one meant.
    Input,
    /// A user's table disagrees with theory.
    Disagreement,
    /// A picture doesn't show all that was computed.
    Picture,
    /// There are more warnings than are listed.
    More,
    /// No student on a data set beats the constant that ignores its features.
    NoGain,
}

/// Something about a result that calls for care. It displays with flags.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Warning {
    kind: WarningKind,
    message: Wording,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: Wording::new(message) }
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// The message, with its parameters spelt as one front end does.
    pub fn spelt(&self, spelling: Spelling) -> String {
        self.message.spelt(spelling)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(out)
    }
}
