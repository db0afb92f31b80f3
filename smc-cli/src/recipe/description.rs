//! A recipe once it is read: a figure with empty panels, and a study for each series.

use std::path::PathBuf;

use crate::plot::{Figure, Plotting};
use crate::study::{Parameter, Study};

/// A validated description of a figure.
///
/// ```
/// use smc_cli::{Effort, Recipe};
///
/// let recipe = Recipe::parse("[[panel]]\n[[panel.series]]\nrule = 'wedge:0.3'\nC = [1, 'opt']")?;
/// assert!(recipe.run(Effort::Full)?.to_svg().starts_with("<svg"));
/// # Ok::<(), smc_cli::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recipe {
    /// With empty panels.
    pub(super) figure: Figure,
    pub(super) jobs: Vec<Job>,
    /// The files that it reads.
    pub(crate) inputs: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub(super) panel: usize,
    pub(super) line: usize,
    pub(super) study: Study,
    /// The parameters that it has a use for, as the recipe has them.
    pub(super) written: Vec<(&'static Parameter, String)>,
    /// Whether the recipe names the x axis.
    pub(super) has_x: bool,
    pub(super) plotting: Plotting,
}
