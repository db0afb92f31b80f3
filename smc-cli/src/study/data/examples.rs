//! A data set that is ready to learn from, and how it came about.

use std::sync::Arc;

use smc_core::Dataset;

use super::reading::{self, READING};
use crate::study::{Arguments, Cell, Command, Value};
use crate::{Error, Result};

/// What a result records of its data set.
#[derive(Debug, Clone, PartialEq, Default)]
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
}

/// The two classes of a data set, with their features. It is the value of `dataset` in a [`Request`](crate::study::Request).
#[derive(Debug, Clone, Default)]
pub struct Examples {
    pub(crate) name: String,
    pub(crate) provenance: Provenance,
    /// The parameters in [`READING`], with their defaults worked out.
    pub(crate) reading: Vec<(&'static str, Value)>,
    /// A saved result has none.
    pub(super) data: Option<Dataset>,
    /// Each row's line and label.
    pub(crate) row_names: Vec<(usize, Cell)>,
    pub(crate) warnings: Vec<String>,
}

impl PartialEq for Examples {
    /// A file is the same under any name, unless it was read into another shape. Data from memory are the
    /// same only as themselves.
    fn eq(&self, other: &Self) -> bool {
        let identity = |own: &Self| Provenance { summary: String::new(), ..own.provenance.clone() };
        std::ptr::eq(self, other) || (self.provenance.sha256.is_some() && identity(self) == identity(other))
    }
}

impl Examples {
    /// Its hash and its shape.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The features and the classes. Fails for a request that was read back from a result.
    pub fn data(&self) -> Result<&Dataset> {
        let message = || format!("{} is not at hand; give it with ⟨dataset⟩", self.name);
        self.data.as_ref().ok_or_else(|| Error::about("dataset", message()))
    }

    pub(crate) fn without_data(
        name: String,
        provenance: Provenance,
        reading: Vec<(&'static str, Value)>,
    ) -> Self {
        Self { name, provenance, reading, ..Self::default() }
    }

    pub(crate) fn bytes(&self) -> f64 {
        self.data.as_ref().map_or(0.0, |data| 8.0 * data.inputs().len() as f64)
    }

    /// Replaces the table in `dataset` by its examples, and takes the parameters that say how.
    pub(crate) fn prepare(command: Command, arguments: &mut Arguments) -> Result<Option<Arc<Self>>> {
        let examples = match arguments.get("dataset").cloned() {
            None => return Ok(None),
            Some(Value::Examples(examples)) => {
                arguments.refuse(&READING, "on a data set that has been prepared already")?;
                return Ok(Some(examples));
            }
            Some(value) => {
                let table = reading::table_of("dataset", &value)?;
                let explained = |error: Error| {
                    table.doubts.iter().fold(error.at(&table.name), |error, doubt| error.with_note(doubt))
                };
                reading::examples(&table, command, arguments).map_err(explained)?
            }
        };
        let examples = Arc::new(examples);
        arguments.set("dataset", Value::Examples(Arc::clone(&examples)), false);
        Ok(Some(examples))
    }
}
