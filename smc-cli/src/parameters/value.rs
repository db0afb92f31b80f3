//! The value of a parameter. A data set and a user's table are values, and keep values of their own.

use std::fmt;
use std::sync::Arc;

use smc_core::numeric::compact;
use smc_core::{Dataset, Spectrum};

use crate::cell::Cell;
use crate::ingest::{DataTable, Typed};
use crate::wording::joined;
use crate::{Error, Result};

/// The value of a parameter. A text is read as the command line reads it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A number.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// Yes or no.
    Switch(bool),
    /// A name, or a grid such as `log:0.1:100:40`.
    Text(String),
    /// Several values to sweep, or the numbers of one vector.
    List(Vec<Value>),
    /// For `spectrum`, with the name that its column shows.
    Spectrum(String, Arc<Spectrum>),
    /// For `data`.
    Measurements(Arc<Measurements>),
    /// For `dataset` and `labels`.
    DataTable(Arc<DataTable>),
    /// For `dataset`, once a study has chosen its rows and made its features.
    Examples(Arc<Examples>),
}

macro_rules! value_from {
    ($($type:ty: $make:expr;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $make(value)
            }
        }
    )*};
}

value_from! {
    f64: Self::Number;
    i32: |number| Self::Number(f64::from(number));
    u64: Self::Count;
    usize: |count| Self::Count(count as u64);
    bool: Self::Switch;
    String: Self::Text;
    DataTable: |table| Self::DataTable(Arc::new(table));
    &str: |text: &str| Self::Text(text.into());
}

impl<T: Into<Value> + Clone> From<&[T]> for Value {
    fn from(items: &[T]) -> Self {
        Self::List(items.iter().cloned().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl Value {
    /// The number of a value that has been read as one.
    pub(crate) fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { f64::NAN }
    }

    pub(crate) fn numbers(&self) -> Vec<f64> {
        if let Self::List(items) = self { items.iter().map(Self::number).collect() } else { Vec::new() }
    }

    /// The error for this value where a file's contents belong, which make a `noun`.
    pub(crate) fn unread(&self, parameter: &'static str, noun: &str) -> Error {
        Error::invalid(parameter, &self.to_string(), format!("a {noun} that has been read already"))
    }

    /// As it displays, but with semicolons between the vectors of a list.
    pub(crate) fn as_flag(&self) -> String {
        match self {
            Self::List(items) if items.iter().any(|item| matches!(item, Self::List(_))) => joined(items, ";"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    /// As a flag would have it.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&compact(*number)),
            Self::Count(count) => count.fmt(out),
            Self::Switch(switch) => switch.fmt(out),
            Self::Text(text) | Self::Spectrum(text, _) => out.write_str(text),
            Self::Measurements(table) => out.write_str(&table.name),
            Self::DataTable(table) => out.write_str(&table.name),
            Self::Examples(examples) => out.write_str(&examples.name),
            Self::List(items) => out.write_str(&joined(items, ",")),
        }
    }
}

/// What a result records of its data set.
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "figures", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Provenance {
    /// The SHA-256 of the file, unless the data came from memory.
    pub sha256: Option<String>,
    /// The same for the file in `labels`.
    pub labels_sha256: Option<String>,
    /// n, the rows that are used.
    pub rows: usize,
    /// N, the features that are made of the columns.
    pub features: usize,
    /// One line on what was read.
    pub summary: String,
    /// The names of the classes, if there are more than two.
    #[cfg_attr(feature = "figures", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub classes: Vec<String>,
    /// Whether the labels are real targets.
    #[cfg_attr(feature = "figures", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub is_regression: bool,
}

impl Provenance {
    /// How many classes there are. A regression has none.
    pub fn class_count(&self) -> usize {
        if self.is_regression { 0 } else { self.classes.len().max(2) }
    }
}

/// The labels of a data set, with their features. It is the value of `dataset` in a [`Request`](crate::study::Request).
#[derive(Debug, Clone, Default)]
pub struct Examples {
    pub(crate) name: String,
    pub(crate) provenance: Provenance,
    /// The parameters that say how it was read, with their defaults worked out.
    pub(crate) reading: Vec<(&'static str, Value)>,
    /// A saved result has none.
    pub(crate) data: Option<Dataset>,
    /// Each row's line and label.
    pub(crate) row_names: Vec<(usize, Cell)>,
    pub(crate) warnings: Vec<String>,
}

impl PartialEq for Examples {
    /// A file is the same under any name, unless it was read into another shape. Data from memory are the
    /// same only as themselves.
    fn eq(&self, other: &Self) -> bool {
        let identity = |of: &Self| Provenance { summary: String::new(), ..of.provenance.clone() };
        std::ptr::eq(self, other) || (self.provenance.sha256.is_some() && identity(self) == identity(other))
    }
}

impl Examples {
    /// Its hash and its shape.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The features and the labels. Fails for a request that was read back from a result.
    pub fn data(&self) -> Result<&Dataset> {
        let message = || format!("{} is not at hand; give it with ⟨dataset⟩", self.name);
        self.data.as_ref().ok_or_else(|| Error::about("dataset", message()))
    }

    pub(crate) fn read_with(&self, parameter: &str) -> Option<&Value> {
        self.reading.iter().find(|entry| entry.0 == parameter).map(|entry| &entry.1)
    }

    /// Whether each trial standardises by its own training set.
    pub(crate) fn scales_subsets(&self) -> bool {
        self.read_with("scaling") == Some(&"subset".into())
    }

    /// The name of each class, as its rows have it.
    pub(crate) fn class_names(&self) -> Vec<Cell> {
        let of_two = ["negative", "positive"]
            .map(|class| self.read_with(class).map_or("the rest".into(), Value::to_string));
        let names = if self.provenance.classes.is_empty() { &of_two[..] } else { &self.provenance.classes };
        let numbers: Option<Vec<Cell>> = names
            .iter()
            .map(|name| name.parse().ok().filter(|x: &f64| !x.is_nan()).map(Cell::Number))
            .collect();
        numbers.unwrap_or_else(|| names.iter().map(|name| Cell::Text(name.as_str().into())).collect())
    }

    pub(crate) fn bytes(&self) -> f64 {
        self.data.as_ref().map_or(0.0, Dataset::memory)
    }
}

/// A table of results to check against theory. `formats::load` reads one.
#[derive(Debug, Clone, PartialEq)]
pub struct Measurements {
    pub(crate) name: String,
    /// Its rows as a model's curve and as a data set's, or why it is not that.
    pub(crate) by_alpha: Result<Vec<SheetRow>, String>,
    pub(crate) by_size: Result<Vec<SheetRow>, String>,
    /// The headings that name no known column.
    pub(crate) ignored: Vec<String>,
    /// Its rows as a model's curve with the observables that end a row too, if it has any.
    pub(crate) in_full: Option<Result<Vec<SheetRow>, String>>,
    /// Its request, if it is a saved result.
    pub(crate) saved: Option<super::Request>,
}

/// One row of a table that a user wrote.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SheetRow {
    pub line: usize,
    pub numbers: Vec<(String, Typed)>,
    /// None is empty.
    pub texts: Vec<(String, String)>,
}

impl SheetRow {
    pub fn get(&self, column: &str) -> Option<Typed> {
        self.numbers.iter().find(|entry| entry.0 == column).map(|entry| entry.1)
    }

    pub fn text(&self, column: &str) -> Option<&str> {
        self.texts.iter().find(|entry| entry.0 == column).map(|entry| entry.1.as_str())
    }
}
