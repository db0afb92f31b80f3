//! From a user's table and the flags to the numbers that are to be judged.

use std::path::Path;

use serde_json::Value;
use smc_core::numeric::checked_alpha;
use smc_core::{Error as ModelError, Learner, Model, Observable};
use smc_replica::Prediction;

use crate::agreement::DEFAULT_DIMENSION;
use crate::input::{
    Layout, MAX_TEXT, Sheet, SheetRow, Typed, parse_saved, plain_name, read_text, suggestion,
};
use crate::request::options::{KEYS, flag};
use crate::request::{Options, Request};
use crate::table::Table;
use crate::{Error, Result};

const MAX_POINTS: usize = 100_000;
/// Columns of smc's own output that there is no need to warn of.
const UNJUDGED: [&str; 9] =
    ["M", "residual", "status", "max_gap", "not_separable", "C_se", "C_opt", "eps_g_lost", "eps_g_lost_se"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quantity {
    Observable(Observable),
    X,
}

impl Quantity {
    fn all() -> impl Iterator<Item = Self> {
        Observable::ALL.iter().copied().map(Self::Observable).chain([Self::X])
    }

    pub fn name(self) -> &'static str {
        if let Self::Observable(observable) = self { observable.name() } else { "x" }
    }

    pub fn of(self, prediction: &Prediction) -> Option<f64> {
        if let Self::Observable(observable) = self { prediction.get(observable) } else { prediction.x }
    }
}

pub struct Datum {
    pub quantity: Quantity,
    pub value: f64,
    /// One unit of the last digit typed.
    pub unit: f64,
    pub se: Option<f64>,
}

/// One row of the table.
pub struct Point {
    pub line: usize,
    pub alpha: f64,
    /// How far α may be from the value typed.
    pub alpha_error: f64,
    pub learner: Learner,
    pub dimension: Option<usize>,
    pub trials: Option<usize>,
    pub data: Vec<Datum>,
}

impl Point {
    /// A kernel at a given N has its finite-N spectrum.
    pub fn model(&self, model: &Model) -> Result<Model> {
        Ok(self
            .dimension
            .filter(|_| model.kernel().is_some())
            .map_or(Ok(model.clone()), |dimension| model.at_dimension(dimension))?)
    }
}

pub fn read(path: &Path, options: &mut Options, table: &mut Table) -> Result<(Request, Vec<Point>)> {
    let text = read_text(path, MAX_TEXT)?;
    let in_file = |error: Error| error.at(path.display());
    let is_json = text.trim_start().starts_with(['{', '[']);
    let saved = is_json.then(|| parse_saved(&text)).transpose().map_err(in_file)?;
    let sheet = sheet(&text, saved.as_ref(), table).map_err(in_file)?;
    let has_errors =
        sheet.rows.iter().any(|row| Quantity::all().any(|quantity| standard_error(row, quantity).is_some()));
    let has_dimensions = sheet.rows.iter().all(|row| row.get("N").is_some());
    let (is_learner_given, is_dimension_given) =
        (options.has("C") || options.has("learner"), options.has("N") || options.has("spectrum"));
    if has_errors && !has_dimensions && !is_dimension_given {
        table.warn(format!("the table has standard errors but no N, so N = {DEFAULT_DIMENSION} is assumed; say otherwise with -N"));
    }
    let mut request = if has_errors {
        Request::for_check(options)?
    } else {
        options.refuse(
            &["trials", "seed", "solver"],
            "on a table without standard errors, since nothing is simulated",
        )?;
        Request::for_theory(options)?
    };
    if request.dimensions.len() > 1 || request.sampling().trials < 2 {
        return Err(Error::Input("with --data, -N must be one value and --trials 2 or more".into()));
    }
    if let Some(saved) = &saved {
        let (saved, ours) = (&saved["request"], request.to_json("check"));
        let keys = ["rule", "loss", "noise", "gap", "bias", "block", "kernel", "teacher", "scale"];
        for key in keys
            .into_iter()
            .filter(|&key| saved[key] != ours[key] && !(key == "loss" && saved[key].is_null()))
        {
            table.warn(format!("the file was made with another --{key}; the model comes from the flags"));
        }
    }
    let reading = Reading { request: &request, sheet: &sheet, is_learner_given, is_dimension_given };
    let point = |row: &SheetRow| {
        reading.point(row).map_err(|error| error.at(format!("{}: line {}", path.display(), row.line)))
    };
    let mut points = sheet.rows.iter().map(point).collect::<Result<Vec<_>>>()?;
    if points.iter().zip(&sheet.rows).any(|(point, row)| matches!((point.learner, row.get("C")), (Learner::Soft(c), Some(typed)) if !is_same_c(c, typed))) {
        table.warn("the table's C column differs from -C; the model comes from the flags");
    }
    let most = points.iter().map(|point| point.data.len()).max().unwrap_or(0);
    if most == 0 {
        let names: Vec<&str> = Quantity::all().map(Quantity::name).collect();
        return Err(Error::Input(format!(
            "{}: there is nothing to check; expected values under one of {}",
            path.display(),
            names.join(", ")
        )));
    }
    if let Some(short) = points.iter().find(|point| point.data.len() < most) {
        table
            .warn(format!("cells that are empty or NaN are not judged; the first is on line {}", short.line));
    }
    points.retain(|point| !point.data.is_empty());
    request.alphas = distinct(points.iter().map(|point| point.alpha));
    request.learners = distinct(points.iter().map(|point| point.learner));
    request.dimensions = distinct(points.iter().filter_map(|point| point.dimension));
    Ok((request, points))
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for value in values {
        // Only the latest are searched, so that a long curve stays linear in its length.
        if !kept.iter().rev().take(1000).any(|other| *other == value) {
            kept.push(value);
        }
    }
    kept
}

/// The rows of `saved` if the text is a saved result, and otherwise of the text.
fn sheet(text: &str, saved: Option<&Value>, table: &mut Table) -> Result<Sheet> {
    let names: Vec<String> = Quantity::all()
        .flat_map(|quantity| [quantity.name().into(), format!("{}_se", quantity.name())])
        .collect();
    let optional: Vec<&str> = names.iter().map(String::as_str).chain(["N", "C", "trials"]).collect();
    let layout = Layout { required: &["alpha"], optional: &optional, text: &["learner", "C_choice"] };
    let sheet = match saved {
        Some(saved) => Sheet::from_json(saved, &layout)?,
        None => Sheet::parse(text, &layout)?,
    };
    if sheet.rows.len() > MAX_POINTS {
        return Err(Error::Input(format!("{} rows exceed the limit of {MAX_POINTS}", sheet.rows.len())));
    }
    let is_order = |heading: &str| {
        heading.strip_prefix("R_").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    for heading in sheet.ignored.iter().filter(|heading| {
        !is_order(heading) && !UNJUDGED.iter().any(|name| plain_name(name) == plain_name(heading))
    }) {
        let hint = match plain_name(heading).as_str() {
            "se" | "sem" | "err" | "stderr" => {
                "; name a standard error after its column, as in eps_g_se".into()
            }
            name if KEYS.contains(&name) => {
                format!("; the model comes from the flags, so use {}", flag(name))
            }
            name if name.len() < 3 => String::new(),
            _ => suggestion(heading, optional.iter().copied()),
        };
        table.warn(format!("the column `{heading}` is not judged{hint}"));
    }
    Ok(sheet)
}

fn standard_error(row: &SheetRow, quantity: Quantity) -> Option<f64> {
    row.get(&format!("{}_se", quantity.name())).map(|typed| typed.value)
}

fn is_same_c(c: f64, typed: Typed) -> bool {
    c == typed.value || (c - typed.value).abs() <= 1e-3 * c.min(typed.value)
}

struct Reading<'a> {
    request: &'a Request,
    sheet: &'a Sheet,
    is_learner_given: bool,
    is_dimension_given: bool,
}

impl Reading<'_> {
    fn point(&self, row: &SheetRow) -> Result<Point> {
        let alpha = row.get("alpha").ok_or_else(|| Error::Input("alpha has no value".into()))?;
        checked_alpha(alpha.value)?;
        let count = |name: &'static str| {
            let check = |typed: Typed| {
                ModelError::require(
                    name,
                    typed.value,
                    typed.value.fract() == 0.0 && (1.0..=1e9).contains(&typed.value),
                    "a whole number, 1 or more",
                )
            };
            row.get(name).map(check).transpose().map(|value| value.map(|value| value as usize))
        };
        let given = self.request.dimensions.first().copied();
        let dimension = match count("N")? {
            Some(own) if self.is_dimension_given && given.is_some_and(|given| given != own) => {
                return Err(Error::Input(format!("N is {own} here, which contradicts the flags")));
            }
            own => own.or(given),
        };
        let data = Quantity::all()
            .filter_map(|quantity| Some(self.datum(row, quantity, row.get(quantity.name())?)))
            .collect::<Result<_>>()?;
        // 0.316 may be rounded; 0.3, 2.5 and 100 are taken as they stand.
        let has_many_digits =
            crate::table::round_to_digits(alpha.value, 2) != alpha.value && alpha.unit < 1.0;
        let alpha_error =
            if has_many_digits && alpha.unit > 1e-11 * alpha.value { 0.5 * alpha.unit } else { 0.0 };
        Ok(Point {
            line: row.line,
            alpha: alpha.value,
            alpha_error,
            learner: self.learner(row)?,
            dimension,
            trials: count("trials")?,
            data,
        })
    }

    fn datum(&self, row: &SheetRow, quantity: Quantity, typed: Typed) -> Result<Datum> {
        let se = standard_error(row, quantity);
        if let Some(se) = se.filter(|se| !(*se >= 0.0 && se.is_finite())) {
            return Err(Error::Input(format!(
                "{}_se cannot be {se}: expected a finite number, 0 or more",
                quantity.name()
            )));
        }
        // Programs write 0.000 as 0 or 0.0, which must not excuse an error of 0.1. The column shows what was meant.
        let is_bare = |typed: &Typed| typed.unit > 0.05 && [0.0, 1.0].contains(&typed.value.abs());
        let column = self.sheet.rows.iter().take(1000).filter_map(|row| row.get(quantity.name()));
        let usual =
            || column.filter(|other| !is_bare(other)).map(|other| other.unit).reduce(f64::max).unwrap_or(1.0);
        let unit = match row.get(&format!("{}_se", quantity.name())) {
            // A mean is written to the digits of its error, whatever zeros were dropped.
            Some(se) => typed.unit.min(se.unit).min(se.value),
            None if is_bare(&typed) => usual().min(0.01),
            None => typed.unit,
        };
        Ok(Datum { quantity, value: typed.value, unit, se })
    }

    /// The flags decide. Without them, or to pick among several values of C, the table's columns do.
    fn learner(&self, row: &SheetRow) -> Result<Learner> {
        let own = match (row.text("learner"), row.text("C_choice"), row.get("C")) {
            ("msp", ..) => Some(Learner::Msp),
            ("bayes", ..) => Some(Learner::Bayes),
            (_, "opt", _) => Some(Learner::Optimal),
            (_, choice, _) if choice == "loo" || choice.starts_with("cv:") => {
                return Err(Error::Input(format!(
                    "C was chosen by {choice}, for which there is no theory to check against"
                )));
            }
            (_, _, c) => c.map(|c| Learner::Soft(c.value).validated()).transpose()?,
        };
        let matches = |given: &&Learner| match (**given, row.get("C")) {
            (Learner::Soft(c), Some(typed)) => own != Some(Learner::Optimal) && is_same_c(c, typed),
            (given, _) => Some(given) == own,
        };
        let has_one_c = || self.sheet.rows.iter().take(1000).all(|other| other.get("C") == row.get("C"));
        match (self.is_learner_given, own, &self.request.learners[..]) {
            (false, Some(own), _) => Ok(own),
            (_, None, [only]) => Ok(*only),
            (_, Some(_), [only]) if !matches!(only, Learner::Soft(_)) || has_one_c() => Ok(*only),
            (_, _, given) => given.iter().find(matches).copied().ok_or_else(|| {
                Error::Input(
                    "the row's C is not one of those given with -C; leave -C out to use the table's C column"
                        .into(),
                )
            }),
        }
    }
}
