//! A figure as the start of an exploration. Not public API.

use super::description::{Job, Recipe};
use crate::parameters::grid;
use crate::plot::Mark;
use crate::study::{Command, Parameter};

/// The learning curves of a figure's first panel that has any.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Start {
    pub title: String,
    /// For each series, its parameters as they were written, but for the grid along x.
    pub curves: Vec<Vec<(&'static Parameter, String)>>,
    pub x: &'static Parameter,
    /// Unless the recipe leaves them to the data.
    pub x_range: Option<[f64; 2]>,
    pub is_log: [bool; 2],
    pub ys: Vec<String>,
}

impl Recipe {
    /// A figure without a learning curve lends its last series' model to one.
    #[doc(hidden)]
    pub fn start(&self) -> Option<Start> {
        let is_curve = |job: &&Job| {
            job.study.command() == Command::Theory
                && Parameter::named(&job.plotting.x).is_some()
                && !job.plotting.mark.is_some_and(Mark::is_guide)
        };
        let first = self.jobs.iter().find(is_curve);
        let lead = first.or(self.jobs.last())?;
        let x = match first {
            Some(job) if job.study.examples().is_some() => "M",
            Some(job) => &job.plotting.x,
            None => "alpha",
        };
        let is_map = lead.plotting.mark.is_some_and(Mark::has_z);
        let of_job = |job: &Job| {
            let middle = |(parameter, text): &(&'static Parameter, String)| {
                let grid = grid::numbers(parameter.name(), &text.as_str().into()).ok();
                let grid = grid.filter(|_| is_map && job.plotting.ys[0] == parameter.name());
                (*parameter, grid.map_or(text.clone(), |grid| format!("{:.2}", grid[grid.len() / 2])))
            };
            let is_kept =
                |(kept, _): &&(&Parameter, String)| kept.name() != x && kept.applies_to(Command::Theory);
            job.written.iter().filter(is_kept).map(middle).collect()
        };
        let is_beside = |job: &&Job| job.panel == lead.panel && job.line != lead.line && !is_map;
        let beside = self.jobs.iter().filter(is_curve).filter(is_beside);
        let panel = first.map(|job| &self.figure.panels[job.panel]);
        let ys = match first {
            Some(_) if is_map => vec![lead.plotting.z.clone()],
            Some(_) => lead.plotting.ys.clone(),
            None => vec!["eps_g".into(), "eps_t".into()],
        };
        // Only the cavity theory forecasts past a data set's rows.
        let most =
            lead.study.examples().map_or(f64::INFINITY, |data| (0.9 * data.provenance().rows as f64).floor());
        Some(Start {
            title: self.figure.title.clone(),
            curves: [lead].into_iter().chain(beside).map(of_job).collect(),
            x: Parameter::named(x)?,
            x_range: panel.and_then(|panel| panel.x_axis.range).map(|[from, to]| [from, to.min(most)]),
            is_log: panel.map_or([true, false], |panel| {
                [is_map || panel.x_axis.log == Some(true), panel.y_axis.log == Some(true)]
            }),
            ys,
        })
    }
}
