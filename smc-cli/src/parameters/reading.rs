//! The parameters that say how a data set is read, on their way to `ingest` and back into the request.

use std::sync::Arc;

use smc_core::Dataset;

use super::arguments::Arguments;
use super::command::Command;
use super::losses;
use super::value::{Examples, Provenance, Value};
use crate::cell::{Cell, Column};
use crate::ingest::{
    self, Choices, ColumnName, DataTable, DateOrder, FileLayout, Label, Marks, MissingCells, Task,
};
use crate::{Error, Result};

/// The parameters that say how a file is read.
pub const READING: [&str; 16] = [
    "task",
    "label",
    "labels",
    "positive",
    "negative",
    "ignore",
    "missing",
    "scaling",
    "categorical",
    "numeric",
    "decimal",
    "dates",
    "header",
    "no-header",
    "separator",
    "sheet",
];

const SEPARATOR_NAMES: [(&str, u8); 6] =
    [("tab", b'\t'), ("space", b' '), ("\\t", b'\t'), ("comma", b','), ("semicolon", b';'), ("bar", b'|')];

impl DataTable {
    /// Adds a column of any cells. Its texts are read as those of a file are.
    pub fn with_column(self, column: &Column) -> Result<Self> {
        self.with_texts(column.name(), &column.cells().iter().map(Cell::to_string).collect::<Vec<_>>())
    }
}

impl FileLayout {
    /// Takes the parameters that must be known before a file is split into cells.
    pub(crate) fn take(arguments: &mut Arguments) -> Result<Self> {
        let mut switch = |name| arguments.has(name).then(|| arguments.take_switch(name)).transpose();
        let has_header = match (switch("header")?, switch("no-header")?) {
            (Some(true), Some(true)) => {
                refuse!("no-header", "⟨header⟩ contradicts ⟨no-header⟩; give one of them");
            }
            (_, Some(true)) => Some(false),
            (header, _) => header,
        };
        let separator = |text: String| {
            let named = SEPARATOR_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
            match (named, text.as_bytes()) {
                (Some(&(_, byte)), _) => Ok(byte),
                (_, &[byte]) if !byte.is_ascii_alphanumeric() && !b"\"'\n\r.".contains(&byte) => Ok(byte),
                _ => Err(Error::refused("separator", &text, "one sign such as , or ; or else tab or space")),
            }
        };
        let separator = arguments.take_text("separator").map(separator).transpose()?;
        Ok(Self { has_header, separator, sheet: arguments.take_text("sheet") })
    }

    fn values(&self) -> [(&'static str, Option<Value>); 3] {
        let separator = |byte: u8| {
            let name = SEPARATOR_NAMES.iter().find(|named| named.1 == byte && byte.is_ascii_whitespace());
            name.map_or_else(|| char::from(byte).to_string(), |named| named.0.into()).into()
        };
        [
            ("header", self.has_header.map(Value::from)),
            ("separator", self.separator.map(separator)),
            ("sheet", self.sheet.clone().map(Value::from)),
        ]
    }
}

fn names(arguments: &mut Arguments, parameter: &str) -> Vec<String> {
    match arguments.take(parameter) {
        Some(Value::List(items)) => items.iter().map(Value::to_string).collect(),
        Some(text) => text.to_string().split(',').map(String::from).collect(),
        None => Vec::new(),
    }
}

fn table_of(parameter: &'static str, value: &Value) -> Result<Arc<DataTable>> {
    match value {
        Value::DataTable(table) => Ok(table.clone()),
        other => Err(Error::refused(parameter, &other.to_string(), "a table that has been read already")),
    }
}

/// Takes the parameters in [`READING`], and prepares the table as they say.
fn examples(table: &DataTable, command: Command, arguments: &mut Arguments) -> Result<Examples> {
    let mut reading = Vec::from(table.layout.values());
    let mut as_given = arguments.clone();
    for ((name, given), (_, used)) in FileLayout::take(arguments)?.values().iter().zip(&reading) {
        if given.is_some() && given != used {
            let names = if *name == "header" { &["header", "no-header"][..] } else { &[*name] };
            as_given.refuse(names, "on data in this form")?;
            names
                .iter()
                .filter(|name| as_given.was_set_aside(name))
                .for_each(|name| arguments.set_aside(name));
        }
    }
    let labels = arguments.take("labels").map(|value| table_of("labels", &value)).transpose()?;
    if labels.is_some() {
        arguments.refuse(&["label"], "beside ⟨labels⟩")?;
    }
    let is_by_subset =
        arguments.get("scaling").is_some_and(|name| name.to_string().trim().eq_ignore_ascii_case("subset"));
    if is_by_subset && command != Command::Simulate {
        arguments.refuse(
            &["scaling"],
            "on the theory, whose rows are the same in every training set; only `simulate` has it",
        )?;
    }
    if !arguments.has("scaling") {
        arguments.set("scaling", "standard".into(), true);
    }
    if !arguments.has("task") && arguments.get("loss").is_some_and(losses::has_one_for_residuals_alone) {
        arguments.set("task", "regression".into(), true);
    }
    let mut choice = |name: &'static str, allowed: &[&str]| -> Result<Option<usize>> {
        let Some(text) = arguments.take_text(name).map(|text| text.trim().to_lowercase()) else {
            return Ok(None);
        };
        let place = allowed.iter().position(|allowed| *allowed == text);
        let place = place.ok_or_else(|| Error::refused(name, &text, allowed.join(" or ")))?;
        reading.push((name, Some(text.into())));
        Ok(Some(place))
    };
    let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
    let mut choices = Choices {
        task: choice("task", &["classification", "regression"])?
            .map(|i| [Task::Classification, Task::Regression][i]),
        missing: choice("missing", &["mean", "drop"])?.map(|i| [MissingCells::Mean, MissingCells::Drop][i]),
        is_standardised: choice("scaling", &["standard", "subset", "none"])? != Some(2),
        decimal: choice("decimal", &["point", "comma"])?.map(|i| [Marks::POINT, Marks::COMMA][i]),
        dates: choice("dates", &orders.map(DateOrder::name))?.map(|i| orders[i]),
        label: arguments.take_text("label"),
        labels: labels.as_deref(),
        positive: Vec::new(),
        negative: Vec::new(),
        ignore: names(arguments, "ignore"),
        categorical: names(arguments, "categorical"),
        numeric: names(arguments, "numeric"),
    };
    if choices.task == Some(Task::Regression) {
        arguments.refuse(&["positive", "negative"], "in a regression, which has no classes")?;
    }
    (choices.positive, choices.negative) = (names(arguments, "positive"), names(arguments, "negative"));
    // The theory factors the smaller of its two Gram matrices.
    let admit = |rows: usize, features: usize| match command {
        Command::Simulate => Ok(()),
        _ if rows.min(features) <= Dataset::MAX_GRAM => Ok(()),
        _ => Err(Error::from(smc_core::Error::TooLarge(format!(
            "{rows} rows of {features} features are too large: one of the two must be within the limit of {}",
            Dataset::MAX_GRAM
        )))),
    };
    let prepared = ingest::prepare(table, &choices, &admit)?;

    let column = |name: ColumnName| match name {
        ColumnName::Heading(heading) => Value::from(heading),
        ColumnName::Number(number) => number.into(),
    };
    let columns = |names: Vec<ColumnName>| {
        (!names.is_empty()).then(|| Value::List(names.into_iter().map(column).collect()))
    };
    // The rest may be thousands of labels, and is saved only where it is one.
    let class = |class: usize, asked: &[String]| {
        let found = prepared.classes.get(class).filter(|_| prepared.classes.len() == 2)?;
        (found.len() == 1 || !asked.is_empty()).then(|| found.clone().into())
    };
    // Two classes are a classification without a word.
    reading.retain(|entry| entry.0 != "task" || prepared.classes.len() != 2);
    reading.extend([
        ("label", prepared.label.map(column)),
        ("labels", choices.labels.map(|labels| labels.name.as_str().into())),
        ("positive", class(1, &choices.positive)),
        ("negative", class(0, &choices.negative)),
        ("ignore", columns(prepared.ignore)),
        ("categorical", columns(prepared.categorical)),
        ("numeric", columns(prepared.numeric)),
    ]);
    let cell = |(line, label)| match label {
        Label::Number(number) => (line, Cell::Number(number)),
        Label::Text(text) => (line, Cell::Text(text)),
    };
    let (rows, features) = prepared.data.shape();
    let labels_sha256 = choices.labels.and_then(|labels| labels.sha256.clone());
    let (sha256, is_regression) = (table.sha256.clone(), prepared.data.is_regression());
    let classes = if prepared.classes.len() > 2 { prepared.classes.concat() } else { Vec::new() };
    Ok(Examples {
        name: table.name.clone(),
        provenance: Provenance {
            sha256,
            labels_sha256,
            rows,
            features,
            summary: prepared.summary,
            classes,
            is_regression,
        },
        reading: reading.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        data: Some(prepared.data),
        row_names: prepared.row_names.into_iter().map(cell).collect(),
        warnings: prepared.warnings,
    })
}

/// Replaces the table in `dataset` by its examples, and takes the parameters that say how.
pub fn prepare(command: Command, arguments: &mut Arguments) -> Result<Option<Arc<Examples>>> {
    let examples = match arguments.get("dataset").cloned() {
        None => return Ok(None),
        Some(Value::Examples(examples)) => {
            arguments.refuse(&READING, "on a data set that has been prepared already")?;
            return Ok(Some(examples));
        }
        Some(value) => {
            let table = table_of("dataset", &value)?;
            let explained = |error: Error| {
                table.doubts.iter().fold(error.at(&table.name), |error, doubt| error.with_note(doubt))
            };
            examples(&table, command, arguments).map_err(explained)?
        }
    };
    let examples = Arc::new(examples);
    arguments.set("dataset", Value::Examples(Arc::clone(&examples)), false);
    Ok(Some(examples))
}
