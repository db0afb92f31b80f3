//! From a recipe's text to validated requests.

use std::path::{Path, PathBuf};

use super::section::{self, Section};
use super::{Job, Recipe, Task};
use crate::plot::{Axis, Color, Dash, Figure, Mark, Panel, Plotting};
use crate::request::options::KEYS;
use crate::request::{Options, Request, grid};
use crate::table::SCHEMA;
use crate::{Error, Result};

const MAX_SERIES: usize = 500;
/// Giving one key of such a group overrides the shared defaults of all of it.
const ALTERNATIVES: [&[&str]; 2] = [&["k", "loss"], &["block", "spectrum", "kernel"]];

const COMMANDS: [(&str, Task); 5] = [
    ("theory", Task::Theory),
    ("simulate", Task::Simulate),
    ("stabilities", Task::Stabilities),
    ("rule", Task::Rule),
    ("overlap", Task::Overlap),
];
const MARKS: [(&str, Mark); 6] = [
    ("line", Mark::Line),
    ("points", Mark::Points),
    ("bars", Mark::Bars),
    ("stems", Mark::Stems),
    ("horizontal", Mark::Horizontal),
    ("vertical", Mark::Vertical),
];

struct Reader<'a> {
    folder: &'a Path,
    inputs: Vec<PathBuf>,
    /// The lines of the options that some series has used.
    used: Vec<(usize, &'static str)>,
}

fn keys(own: &[&'static str]) -> Vec<&'static str> {
    [own, &KEYS].concat()
}

pub fn recipe(text: &str, folder: &Path) -> Result<Recipe> {
    // Text pasted from a web page or a chat brings no-break spaces and Markdown fences.
    let text = &text
        .replace('\u{a0}', " ")
        .lines()
        .map(|line| if line.starts_with("```") { "" } else { line })
        .collect::<Vec<_>>()
        .join("\n");
    let document = section::parse(text)?;
    let top =
        Section::new(text, 1, document.get_ref(), &keys(&["schema", "title", "note", "columns", "panel"]))?;
    let allowed = format!("{SCHEMA}; a later schema needs a later smc");
    top.read("schema", &allowed, |text| text.parse().ok().filter(|schema| (1..=SCHEMA).contains(schema)))?;
    let mut figure = Figure {
        title: top.text("title")?.unwrap_or_default(),
        note: top.text("note")?.unwrap_or_default(),
        columns: top
            .read("columns", "1 to 8", |text| text.parse().ok().filter(|columns| (1..=8).contains(columns)))?
            .unwrap_or(0),
        ..Figure::default()
    };
    let (mut reader, mut jobs) = (Reader { folder, inputs: Vec::new(), used: Vec::new() }, Vec::new());
    let panels = top.sections("panel", &keys(&["title", "x_axis", "y_axis", "inset", "series"]))?;
    for (index, panel) in panels.iter().enumerate() {
        figure.panels.push(frame(panel, index)?);
        let series =
            panel.sections("series", &keys(&["command", "x", "y", "draw", "label", "color", "dash", "R"]))?;
        if series.is_empty() && figure.panels[index].inset.is_none() {
            return Err(Error::Input(format!("line {}: the panel has no [[panel.series]]", panel.line)));
        }
        if jobs.len() + series.len() + index > MAX_SERIES {
            return Err(Error::Input(format!(
                "line {}: a recipe may have at most {MAX_SERIES} series",
                panel.line
            )));
        }
        for series in &series {
            jobs.push(reader.job(index, [series, panel, &top])?);
        }
    }
    if jobs.is_empty() {
        return Err(Error::Input(
            "the recipe has no [[panel]]; start from `smc figures --recipe fig03`".into(),
        ));
    }
    let defaults = panels
        .iter()
        .chain([&top])
        .flat_map(|section| KEYS.into_iter().filter_map(|key| Some((section.line_of(key)?, key))));
    if let Some((line, key)) = defaults.into_iter().find(|default| !reader.used.contains(default)) {
        return Err(Error::Input(format!(
            "line {line}: `{key}` has no effect, since every series overrides it or has no use for it"
        )));
    }
    Ok(Recipe { figure, jobs, inputs: reader.inputs })
}

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let values: Option<Vec<f64>> = text
        .split(',')
        .map(|item| item.trim().parse().ok().filter(|value: &f64| value.abs() < 1e300))
        .collect();
    values?.try_into().ok()
}

fn frame(panel: &Section, index: usize) -> Result<Panel> {
    let axis = |key| -> Result<Axis> {
        let Some(axis) = panel.sections(key, &["label", "log", "range"])?.pop() else {
            return Ok(Axis::default());
        };
        let log = axis.choice("log", &[("true", true), ("false", false)])?;
        let is_range =
            |&[lo, hi]: &[f64; 2]| hi - lo > 1e-10 * lo.abs().max(1e-280) && (log != Some(true) || lo > 0.0);
        let range = axis.read("range", "[from, to], rising, and above 0 on a log axis", |text| {
            numbers(text).filter(is_range)
        })?;
        Ok(Axis { label: axis.text("label")?, log, range })
    };
    let is_box = |&[x, y, width, height]: &[f64; 4]| {
        index > 0 && x.min(y) >= 0.0 && width.min(height) > 0.0 && (x + width).max(y + height) <= 1.0 + 1e-9
    };
    let inset =
        panel.read("inset", "[left, bottom, width, height], as parts of an earlier panel", |text| {
            numbers(text).filter(is_box)
        })?;
    Ok(Panel {
        title: panel.text("title")?.unwrap_or_default(),
        x_axis: axis("x_axis")?,
        y_axis: axis("y_axis")?,
        inset,
        series: Vec::new(),
    })
}

impl Reader<'_> {
    /// `scopes` are the series, its panel and the recipe. The nearest that has a key decides.
    fn job(&mut self, panel: usize, scopes: [&Section; 3]) -> Result<Job> {
        let series = scopes[0];
        let task = series.choice("command", &COMMANDS)?.unwrap_or(Task::Theory);
        let (mut options, mut lines) = (Options::default(), Vec::new());
        for key in KEYS {
            let rivals = ALTERNATIVES
                .into_iter()
                .find(|group| group.contains(&key))
                .unwrap_or(std::slice::from_ref(&key))
                .to_vec();
            let Some(depth) =
                scopes.iter().position(|scope| rivals.iter().any(|rival| scope.line_of(rival).is_some()))
            else {
                continue;
            };
            let (Some(mut values), Some(line)) = (scopes[depth].texts(key)?, scopes[depth].line_of(key))
            else {
                continue;
            };
            if key == "spectrum" {
                self.inputs.push(self.folder.join(values.join(",")));
                values = vec![self.folder.join(values.join(",")).display().to_string()];
            } else if key == "block" && !values[0].contains(',') {
                values = vec![values.join(",")];
            }
            if depth == 0 {
                options.set(key, values)
            } else {
                options.set_shared(key, values)
            }
            lines.push((line, key));
        }
        let (request, grid) = request(task, &mut options, series).map_err(|error| {
            let at_fault = |(_, key): &&(usize, &str)| match &error {
                Error::Model(smc_core::Error::Invalid { name, .. }) => name == key,
                other => other.to_string().trim_start_matches('-').starts_with(&format!("{key} ")),
            };
            let line = lines.iter().find(at_fault).map_or(series.line, |entry| entry.0);
            error.at(format!("line {line}"))
        })?;
        self.used.extend(lines.into_iter().filter(|(_, key)| !options.was_set_aside(key)));
        Ok(Job { panel, line: series.line, plotting: plotting(task, series)?, task, request, grid })
    }
}

/// The request, with the grid of γ or R if the task has one.
fn request(task: Task, options: &mut Options, series: &Section) -> Result<(Request, Vec<f64>)> {
    let overlaps = series.text("R")?;
    if overlaps.is_some() && task != Task::Overlap {
        return Err(Error::Input("`R` is for command = \"overlap\" alone".into()));
    }
    let found = match task {
        Task::Theory => (Request::for_theory(options)?, Vec::new()),
        Task::Simulate => (Request::for_simulate(options)?, Vec::new()),
        Task::Stabilities => Request::for_stabilities(options)?,
        Task::Rule => (Request::for_rule(options)?, Vec::new()),
        Task::Overlap => {
            options.refuse(
                &["learner", "C", "k", "loss", "alpha", "bias", "block", "spectrum", "kernel"],
                "on eps_g against R",
            )?;
            (Request::for_theory(options)?, grid::numbers("R", overlaps.as_deref().unwrap_or("-1:1:201"))?)
        }
    };
    options.refuse_the_rest("on this series")?;
    Ok(found)
}

fn plotting(task: Task, series: &Section) -> Result<Plotting> {
    let (x, y, mark) = match task {
        Task::Theory => ("alpha", "eps_g", Mark::Line),
        Task::Simulate => ("alpha", "eps_g", Mark::Points),
        Task::Stabilities => ("gamma", "density", Mark::Line),
        Task::Rule => ("alpha_msp", "eps_g_limit", Mark::Horizontal),
        Task::Overlap => ("R", "eps_g", Mark::Line),
    };
    let ys: Vec<String> =
        series.text("y")?.unwrap_or(y.into()).split(',').map(|name| name.trim().into()).collect();
    let is_simulated = task == Task::Simulate || ys.iter().any(|name| name.to_lowercase().starts_with("sim"));
    Ok(Plotting {
        x: series.text("x")?.unwrap_or(x.into()),
        ys,
        mark: series.choice("draw", &MARKS)?.unwrap_or(mark),
        source: if is_simulated { "simulation" } else { "theory" },
        label: series.text("label")?,
        color: series.choice("color", &Color::NAMED)?,
        dash: series.choice("dash", &Dash::NAMED)?,
    })
}
