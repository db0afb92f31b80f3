//! From rows to series: one for each quantity, and each value of the parameters that vary.

use super::{Color, Dash};
use crate::input::{plain_name, suggestion};
use crate::table::{Cell, Row};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Line,
    Points,
    Bars,
    /// A weight at a point, such as an atom of a distribution.
    Stems,
    /// A level across the panel, at each y.
    Horizontal,
    /// A line across the panel, at each x.
    Vertical,
    /// A ring around a point that needs attention.
    Rings,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub se: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Series {
    /// Series with one label share a colour, a dash, a marker and an entry in the legend.
    pub label: String,
    pub source: &'static str,
    pub x_name: String,
    pub y_name: String,
    pub mark: Mark,
    pub color: Option<Color>,
    pub dash: Option<Dash>,
    pub points: Vec<Point>,
}

impl Series {
    /// The training error is drawn with a thin line and filled markers.
    pub fn is_training_error(&self) -> bool {
        self.y_name == "eps_t"
    }
}

/// How to draw a set of rows.
#[derive(Debug, Clone)]
pub struct Plotting {
    pub x: String,
    pub ys: Vec<String>,
    pub mark: Mark,
    pub source: &'static str,
    /// `{column}` stands for that column's value. Without a label, the parameters make one.
    pub label: Option<String>,
    pub color: Option<Color>,
    pub dash: Option<Dash>,
}

/// How a column is written on an axis or in a legend.
pub fn symbol(column: &str) -> String {
    match column.strip_prefix("sim_").unwrap_or(column) {
        "alpha" => "α".into(),
        "alpha_msp" => "α_{MSP}".into(),
        "gamma" | "atom_at" => "stability γ".into(),
        "kappa" => "κ".into(),
        "eps_g" | "eps_g_limit" | "eps_g_best" => "ε_{g}".into(),
        "eps_t" => "ε_{t}".into(),
        "eps_g_lost" => "ε_{g} lost against C_{opt}".into(),
        "sv_fraction" => "share of support vectors".into(),
        "density" | "atom_weight" => "density ρ(γ)".into(),
        other => other.split_once('_').map_or(other.into(), |(base, index)| format!("{base}_{{{index}}}")),
    }
}

fn shown(cell: &Cell) -> String {
    cell.rounded(4).replace("inf", "∞")
}

fn value(row: &Row, column: &str) -> Option<f64> {
    match column {
        // A row without an N is the limit.
        "1/N" => Some(row.number("N").map_or(0.0, f64::recip)),
        _ => row.number(column),
    }
}

impl Plotting {
    pub fn new(x: &str, ys: &[&str], mark: Mark, source: &'static str) -> Self {
        Self {
            x: x.into(),
            ys: ys.iter().map(|&y| y.into()).collect(),
            mark,
            source,
            label: None,
            color: None,
            dash: None,
        }
    }

    pub fn series(&self, rows: &[Row]) -> Result<Vec<Series>> {
        let Some(first) = rows.first() else { return Ok(Vec::new()) };
        let column = |name: &str| {
            let known = || first.columns().chain(["1/N"]);
            let found = known().find(|column| plain_name(column) == plain_name(name)).map(String::from);
            found.ok_or_else(|| {
                Error::Input(format!("there is no column `{name}` to plot{}", suggestion(name, known())))
            })
        };
        let x_name = if self.mark == Mark::Horizontal { String::new() } else { column(&self.x)? };
        let y_names = if self.mark == Mark::Vertical {
            vec![String::new()]
        } else {
            self.ys.iter().map(|y| column(y)).collect::<Result<_>>()?
        };

        let varying = varying_parameters(rows, &x_name);
        let mut groups: Vec<(String, Vec<&Row>)> = Vec::new();
        for row in rows {
            let key = description(row, &x_name, &varying, &Cell::to_json);
            match groups.iter_mut().rfind(|group| group.0 == key) {
                Some(group) => group.1.push(row),
                None => groups.push((key, vec![row])),
            }
            if groups.len() > 200 {
                return Err(Error::Input(
                    "a plot of more than 200 curves cannot be read; use smaller grids".into(),
                ));
            }
        }
        let mut series = Vec::new();
        for (_, rows) in &groups {
            let label = match &self.label {
                Some(template) => filled(template, rows[0]),
                None => description(rows[0], &x_name, &varying, &shown),
            };
            for y_name in &y_names {
                let point = |row: &&Row| Point {
                    x: value(row, &x_name),
                    y: value(row, y_name),
                    se: row.number(&format!("{y_name}_se")),
                };
                let mut points: Vec<Point> = rows.iter().map(point).collect();
                points.sort_by(|a, b| a.x.unwrap_or(0.0).total_cmp(&b.x.unwrap_or(0.0)));
                points.dedup();
                if points.iter().any(|point| point.y.is_some() || self.mark == Mark::Vertical) {
                    let Self { mark, source, color, dash, .. } = *self;
                    series.push(Series {
                        label: label.clone(),
                        source,
                        x_name: x_name.clone(),
                        y_name: y_name.clone(),
                        mark,
                        color,
                        dash,
                        points,
                    });
                }
            }
        }
        Ok(series)
    }
}

/// Which of N and α tell curves apart: those that vary, and are not on the axis.
fn varying_parameters(rows: &[Row], x_name: &str) -> Vec<&'static str> {
    let varies = |column: &&str| rows.iter().any(|row| row.cell(column) != rows[0].cell(column));
    let mut varying: Vec<&str> = ["N", "alpha"].into_iter().filter(varies).collect();
    varying.retain(|&column| column != x_name.trim_start_matches("1/") && (column, x_name) != ("alpha", "M"));
    // One α rounds differently at each N.
    let same_size: Vec<&Row> = rows.iter().filter(|row| row.cell("N") == rows[0].cell("N")).collect();
    varying.retain(|&column| {
        column != "alpha" || same_size.iter().any(|row| row.cell("alpha") != rows[0].cell("alpha"))
    });
    varying
}

/// The learner and the varying parameters of a row, with numbers written by `write`.
fn description<T: ToString>(row: &Row, x_name: &str, varying: &[&str], write: &dyn Fn(&Cell) -> T) -> String {
    let learner = match (row.text("learner"), row.text("C_choice")) {
        ("msp", _) => Some("MSP".into()),
        ("bayes", _) => Some("Bayes".into()),
        (_, "opt") => Some("C_{opt}".into()),
        (_, "loo") => Some("leave-one-out".into()),
        (_, "given") => (x_name != "C").then(|| format!("C = {}", write(row.cell("C")).to_string())),
        (_, choice) => choice.strip_prefix("cv:").map(|folds| format!("{folds}-fold cross-validation")),
    };
    let parameters =
        varying.iter().map(|column| format!("{} = {}", symbol(column), write(row.cell(column)).to_string()));
    learner.into_iter().chain(parameters).collect::<Vec<_>>().join(", ")
}

/// The template with each `{column}` replaced. Braces after `_` or `^` are markup, and stay.
fn filled(template: &str, row: &Row) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{') {
        text.push_str(before);
        match after
            .split_once('}')
            .filter(|(name, _)| !text.ends_with(['_', '^']) && row.columns().any(|column| column == *name))
        {
            Some((name, after)) => {
                text.push_str(&shown(row.cell(name)));
                rest = after;
            }
            None => {
                text.push('{');
                rest = after;
            }
        }
    }
    text + rest
}
