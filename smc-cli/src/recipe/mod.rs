//! A figure as data: a TOML recipe whose series are requests, like those that flags make.

mod read;
mod section;

use std::path::{Path, PathBuf};

use crate::plot::{Figure, Plotting};
use crate::request::Request;
use crate::rows::{self, Experiment, Host, NOT_CONVERGED, Quiet};
use crate::table::Table;
use crate::{Error, Result, input};

const QUICK_TRIALS: usize = 4;

macro_rules! embedded {
    ($($id:literal),*) => { &[$(($id, include_str!(concat!("../../recipes/", $id, ".toml")))),*] };
}

const EMBEDDED: &[(&str, &str)] = embedded![
    "fig01",
    "fig02",
    "fig03",
    "fig04",
    "fig05",
    "fig06",
    "fig07",
    "fig08",
    "fig09",
    "fig10",
    "fig11",
    "fig12",
    "svm1",
    "svm2",
    "beyond/wedge",
    "beyond/hierarchy",
    "beyond/noise",
    "beyond/bias",
    "beyond/choosing-c"
];

/// How much of a recipe to compute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Every trial.
    Full,
    /// A few trials at each point.
    Quick,
    /// No simulations.
    TheoryOnly,
}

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
    figure: Figure,
    jobs: Vec<Job>,
    /// The files that it reads.
    pub(crate) inputs: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Task {
    Theory,
    Simulate,
    Stabilities,
    Rule,
    Overlap,
}

#[derive(Debug, Clone)]
struct Job {
    panel: usize,
    line: usize,
    task: Task,
    request: Request,
    /// The values of γ or R.
    grid: Vec<f64>,
    plotting: Plotting,
}

impl Recipe {
    /// Reads a recipe. A spectrum that it names is looked for from the current folder.
    pub fn parse(text: &str) -> Result<Self> {
        read::recipe(&input::decode(text.as_bytes()), Path::new(""))
    }

    /// Reads a recipe file. A spectrum that it names is looked for beside it.
    pub fn from_file(path: &Path) -> Result<Self> {
        let text = input::read_text(path, input::MAX_RECIPE)?;
        read::recipe(&text, path.parent().unwrap_or(Path::new(""))).map_err(|error| error.at(path.display()))
    }

    /// The ID and the text of each figure that `smc figures` makes.
    pub fn embedded() -> impl Iterator<Item = (&'static str, &'static str)> {
        EMBEDDED.iter().copied()
    }

    /// Computes the figure.
    pub fn run(&self, effort: Effort) -> Result<Figure> {
        self.run_on(effort, &Quiet)
    }

    pub(crate) fn run_on(&self, effort: Effort, host: &dyn Host) -> Result<Figure> {
        let at_line = |job: &Job| {
            let line = job.line;
            move |error: Error| error.at(format!("line {line}"))
        };
        let jobs =
            || self.jobs.iter().filter(|job| effort != Effort::TheoryOnly || job.plotting.source == "theory");
        // A rehearsal without trials finds a wrong column or an impossible size before the long work.
        for job in jobs().filter(|job| job.task == Task::Simulate) {
            let rehearsal = Experiment::new(&job.request, host.memory_limit())
                .and_then(|experiment| experiment.run(&[], Default::default(), &Quiet, |_, _, _| Ok(())));
            rehearsal.and_then(|table| job.plotting.series(&table.rows)).map_err(at_line(job))?;
        }
        let mut ordered: Vec<(usize, &Job)> = jobs().enumerate().collect();
        ordered.sort_by_key(|(_, job)| job.request.sampling.is_some());

        let (mut figure, mut drawn) = (self.figure.clone(), Vec::new());
        for (index, job) in ordered {
            let table = job.rows(effort, host).map_err(at_line(job))?;
            let series = job.plotting.series(&table.rows).map_err(at_line(job))?;
            if series.is_empty() {
                figure.warnings.push(format!("line {}: the series has no values to draw", job.line));
            }
            drawn.push((index, job.panel, series));
            figure.has_failures |= table.has("status", NOT_CONVERGED);
            figure.warnings.extend(table.warnings);
        }
        drawn.sort_by_key(|entry| entry.0);
        drawn.into_iter().for_each(|(_, panel, series)| figure.panels[panel].series.extend(series));
        // A draft must not pass for the figure itself.
        if self.jobs.iter().any(|job| job.request.sampling.is_some()) {
            match effort {
                Effort::Full => {}
                Effort::Quick => {
                    figure.note =
                        format!("Draft, with at most {QUICK_TRIALS} trials a point. {}", figure.note)
                }
                Effort::TheoryOnly => {
                    figure.note = format!("Draft, without the simulations. {}", figure.note)
                }
            }
        }
        figure.warnings.sort();
        figure.warnings.dedup();
        Ok(figure)
    }
}

impl Job {
    fn rows(&self, effort: Effort, host: &dyn Host) -> Result<Table> {
        let mut request = self.request.clone();
        if let Some(sampling) = request.sampling.as_mut().filter(|_| effort != Effort::Full) {
            sampling.trials = sampling.trials.min(QUICK_TRIALS);
        }
        match self.task {
            Task::Theory => rows::theory(&request, host),
            Task::Simulate => Experiment::new(&request, host.memory_limit())?.run_all(host),
            Task::Stabilities => rows::stabilities(&request, &self.grid, host),
            Task::Rule => rows::rule(&request),
            Task::Overlap => rows::errors_by_overlap(&request, &self.grid),
        }
    }
}
