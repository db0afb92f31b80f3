/// What a study computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// Learning curves from replica theory.
    Theory,
    /// Means over real classifiers at finite N.
    Simulate,
    /// Theory against simulation, or against the table in `data`.
    Check,
    /// The distribution of stabilities; with `N`, a simulated histogram too.
    Stabilities,
    /// A rule's mean stability, α_MSP, best and limiting errors, and decay law.
    Rule,
    /// ε_g against the overlap R, which is pure geometry.
    Overlap,
    /// The papers' statements, recomputed.
    Claims,
}

impl Command {
    /// Every command.
    pub const ALL: &[Self] = &[
        Self::Theory,
        Self::Simulate,
        Self::Check,
        Self::Stabilities,
        Self::Rule,
        Self::Overlap,
        Self::Claims,
    ];

    /// Its name on the command line, in recipes and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Theory => "theory",
            Self::Simulate => "simulate",
            Self::Check => "check",
            Self::Stabilities => "stabilities",
            Self::Rule => "rule",
            Self::Overlap => "overlap",
            Self::Claims => "claims",
        }
    }

    /// The command with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|command| command.name() == name)
    }

    /// The grid of α unless one is given.
    pub fn default_alpha(self) -> Option<&'static str> {
        match self {
            Self::Theory => Some("log:0.1:100:31"),
            Self::Simulate => Some("0.5,1,2,4,8"),
            Self::Check => Some("1,2,4"),
            Self::Stabilities => Some("2"),
            Self::Rule | Self::Overlap | Self::Claims => None,
        }
    }
}
