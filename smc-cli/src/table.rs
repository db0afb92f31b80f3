//! Rows of results, and their three formats.

use std::borrow::Cow;

use serde_json::{Map, Value, json};
use smc_core::numeric::compact;

/// The version of the JSON and recipe formats that this release writes.
pub const SCHEMA: u64 = 1;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Missing,
    /// Never NaN.
    Number(f64),
    Count(u64),
    Text(Cow<'static, str>),
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_nan() { Self::Missing } else { Self::Number(value + 0.0) }
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        Self::Count(value as u64)
    }
}

impl From<&'static str> for Cell {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(value) => Some(value),
            Self::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Missing => Value::Null,
            Self::Number(value) if value.is_infinite() => json!(compact(*value)),
            Self::Number(value) => json!(value),
            Self::Count(count) => json!(count),
            Self::Text(text) => json!(text),
        }
    }

    /// With every digit.
    fn to_csv(&self) -> String {
        match self {
            Self::Missing => String::new(),
            Self::Number(value) => compact(*value),
            Self::Count(count) => count.to_string(),
            // A spreadsheet would run such text as a formula.
            Self::Text(text)
                if text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() =>
            {
                format!("'{text}")
            }
            Self::Text(text) => text.to_string(),
        }
    }

    /// For reading by eye.
    pub fn rounded(&self, digits: usize) -> String {
        match self {
            Self::Missing => "-".into(),
            Self::Number(value) => rounded(*value, digits),
            Self::Count(count) => count.to_string(),
            Self::Text(text) => text.to_string(),
        }
    }
}

pub fn round_to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

pub fn rounded(value: f64, digits: usize) -> String {
    let value = round_to_digits(value, digits);
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) { format!("{value:e}") } else { compact(value) }
}

#[derive(Debug, Clone, Default)]
pub struct Row(Vec<(Cow<'static, str>, Cell)>);

impl Row {
    #[must_use]
    pub fn with(mut self, column: impl Into<Cow<'static, str>>, cell: impl Into<Cell>) -> Self {
        self.0.push((column.into(), cell.into()));
        self
    }

    /// Adds a mean and its `_se` twin.
    #[must_use]
    pub fn with_error(self, column: &str, mean: Option<f64>, se: Option<f64>) -> Self {
        self.with(column.to_owned(), mean).with(format!("{column}_se"), se)
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| entry.0.as_ref())
    }

    pub fn cell(&self, column: &str) -> &Cell {
        self.0.iter().find(|entry| entry.0 == column).map_or(&Cell::Missing, |entry| &entry.1)
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.cell(column).number()
    }

    pub fn text(&self, column: &str) -> &str {
        if let Cell::Text(text) = self.cell(column) { text } else { "" }
    }
}

/// What a command found. All rows have the same columns.
#[derive(Debug, Default)]
pub struct Table {
    pub rows: Vec<Row>,
    /// For stderr.
    pub warnings: Vec<String>,
}

impl Table {
    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.warnings.len() < 20 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn has(&self, column: &str, text: &str) -> bool {
        self.rows.iter().any(|row| row.text(column) == text)
    }

    fn columns(&self) -> Vec<&str> {
        self.rows.first().map_or(Vec::new(), |row| row.columns().collect())
    }

    /// One object, with each row on a line of its own. `extra` lists follow the rows.
    pub fn to_json(&self, request: &Value, extra: &[(&str, Vec<Value>)]) -> String {
        let object = |row: &Row| {
            Value::Object(
                row.0
                    .iter()
                    .map(|(column, cell)| (column.to_string(), cell.to_json()))
                    .collect::<Map<_, _>>(),
            )
        };
        let list = |items: &mut dyn Iterator<Item = String>| {
            format!("[\n{}\n]", items.collect::<Vec<_>>().join(",\n"))
        };
        let rows = list(&mut self.rows.iter().map(|row| object(row).to_string()));
        let extra: String = extra
            .iter()
            .map(|(name, items)| format!(",\n\"{name}\":{}", list(&mut items.iter().map(Value::to_string))))
            .collect();
        format!(
            "{{\"schema\":{SCHEMA},\"version\":\"{}\",\n\"request\":{request},\n\"rows\":{rows}{extra}}}\n",
            env!("CARGO_PKG_VERSION")
        )
    }

    pub fn to_csv(&self) -> String {
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        let header = self.columns().into_iter().map(String::from).collect::<Vec<_>>();
        let records = self.rows.iter().map(|row| row.0.iter().map(|entry| entry.1.to_csv()).collect());
        // Writing to memory cannot fail.
        std::iter::once(header).chain(records).for_each(|record| drop(writer.write_record(record)));
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }

    /// Aligned columns, without those that are empty throughout, or only name the default learner.
    pub fn to_text(&self) -> String {
        let column = |name: &str| {
            let is_error = name.ends_with("_se") || ["residual", "max_gap", "tolerance", "z"].contains(&name);
            let cells = || self.rows.iter().map(|row| row.cell(name));
            let texts = cells().map(|cell| cell.rounded(if is_error { 2 } else { 6 }));
            let texts: Vec<String> = std::iter::once(name.to_owned()).chain(texts).collect();
            let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0);
            let is_default = |cell: &Cell| {
                *cell == Cell::Missing || [Cell::from("smc"), Cell::from("given")].contains(cell)
            };
            (!cells().all(is_default)).then_some((texts, width))
        };
        let columns: Vec<_> = self.columns().into_iter().filter_map(column).collect();
        let line = |i: usize| {
            let padded: String =
                columns.iter().map(|(texts, width)| format!("{:width$}  ", texts[i])).collect();
            format!("{}\n", padded.trim_end())
        };
        (0..=self.rows.len()).map(line).collect()
    }
}
