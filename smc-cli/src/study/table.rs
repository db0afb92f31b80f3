//! What a study finds: typed columns, and warnings about them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use smc_core::numeric::compact;

use super::Request;
use super::warning::{Warning, WarningKind};
use crate::wording::rounded;
use crate::{ClaimVerdict, Verdict};

/// How many warnings are listed. The rest are counted.
const LISTED_WARNINGS: usize = 20;

/// What a row's numbers are worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// There are numbers, from a solution of this kind.
    Solved(smc_replica::Status),
    /// There is no hard margin.
    NotSeparable,
    /// No number could be proved.
    NotConverged,
}

impl Status {
    /// An ordinary solution.
    pub const OK: Self = Self::Solved(smc_replica::Status::Ok);

    /// The name in the `status` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solved(status) => status.name(),
            Self::NotSeparable => "not-separable",
            Self::NotConverged => "not-converged",
        }
    }
}

/// One value of a [`Table`]. It displays with every digit.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// The value doesn't exist.
    Missing,
    /// Perhaps infinite, but never NaN.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// Yes or no.
    Switch(bool),
    /// A name or a sentence.
    Text(Arc<str>),
    /// In the `status` column.
    Status(Status),
    /// In the `verdict` column of a check.
    Verdict(Verdict),
    /// In the `verdict` column of the claims.
    Claim(ClaimVerdict),
}

/// What the cells of a column hold, where they aren't missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnKind {
    /// [`Cell::Number`].
    Number,
    /// [`Cell::Count`].
    Count,
    /// [`Cell::Switch`].
    Switch,
    /// A text, a status or a verdict, all of which [`Cell::text`] reads.
    Text,
}

impl Cell {
    /// A number or a count.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(value) => Some(value),
            Self::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    /// A text, or the name of a status or verdict.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Status(status) => Some(status.name()),
            Self::Verdict(verdict) => Some(verdict.name()),
            Self::Claim(verdict) => Some(verdict.name()),
            Self::Missing | Self::Number(_) | Self::Count(_) | Self::Switch(_) => None,
        }
    }

    /// For reading by eye.
    pub(crate) fn rounded(&self, digits: usize) -> String {
        match self {
            Self::Missing => "-".into(),
            Self::Number(value) => rounded(*value, digits),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => out.write_str(&compact(*value)),
            Self::Count(count) => count.fmt(out),
            Self::Switch(switch) => switch.fmt(out),
            other => out.write_str(other.text().unwrap_or_default()),
        }
    }
}

/// A type whose values fill one kind of column.
pub(crate) trait Content {
    const KIND: ColumnKind;

    fn cell(self) -> Cell;
}

macro_rules! content {
    ($($type:ty: $kind:ident, $make:expr;)*) => {$(
        impl Content for $type {
            const KIND: ColumnKind = ColumnKind::$kind;

            fn cell(self) -> Cell {
                $make(self)
            }
        }
    )*};
}

content! {
    // Adding zero turns -0 into 0.
    f64: Number, |value: f64| if value.is_nan() { Cell::Missing } else { Cell::Number(value + 0.0) };
    usize: Count, |count| Cell::Count(count as u64);
    u64: Count, Cell::Count;
    &str: Text, |text: &str| Cell::Text(text.into());
    String: Text, |text: String| Cell::Text(text.into());
    Status: Text, Cell::Status;
    Verdict: Text, Cell::Verdict;
    ClaimVerdict: Text, Cell::Claim;
}

impl<T: Content> Content for Option<T> {
    const KIND: ColumnKind = T::KIND;

    fn cell(self) -> Cell {
        self.map_or(Cell::Missing, T::cell)
    }
}

/// A row on its way into a table.
#[derive(Debug, Clone, Default)]
pub(crate) struct Record(Vec<(Cow<'static, str>, ColumnKind, Cell)>);

impl Record {
    #[must_use]
    pub fn with<T: Content>(self, column: impl Into<Cow<'static, str>>, value: T) -> Self {
        self.with_cell(column, T::KIND, value.cell())
    }

    #[must_use]
    pub fn with_cell(mut self, column: impl Into<Cow<'static, str>>, kind: ColumnKind, cell: Cell) -> Self {
        self.0.push((column.into(), kind, cell));
        self
    }

    /// Adds a mean and its `_se` twin.
    #[must_use]
    pub fn with_error(self, column: &str, mean: Option<f64>, se: Option<f64>) -> Self {
        self.with(column.to_owned(), mean).with(format!("{column}_se"), se)
    }

    #[must_use]
    pub fn followed_by(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }
}

/// One named column of a [`Table`].
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    name: String,
    kind: ColumnKind,
    cells: Vec<Cell>,
}

impl Column {
    /// A column of your own, as for a plot. A NaN becomes a missing cell.
    pub fn new(name: &str, cells: Vec<Cell>) -> Self {
        let cells: Vec<Cell> = cells
            .into_iter()
            .map(|cell| if let Cell::Number(value) = cell { value.cell() } else { cell })
            .collect();
        let has = |is: fn(&Cell) -> bool| cells.iter().any(is);
        let kind = if has(|cell| cell.text().is_some()) {
            ColumnKind::Text
        } else if has(|cell| matches!(cell, Cell::Switch(_))) {
            ColumnKind::Switch
        } else if has(|cell| matches!(cell, Cell::Count(_))) && !has(|cell| matches!(cell, Cell::Number(_))) {
            ColumnKind::Count
        } else {
            ColumnKind::Number
        };
        Self { name: name.into(), kind, cells }
    }

    /// Its heading.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// A cell for each row.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub(crate) fn varies(&self) -> bool {
        self.cells.iter().any(|cell| *cell != self.cells[0])
    }
}

/// One row of a [`Table`].
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Row<'a> {
    /// The cell under `column`, which is missing if there is no such column.
    pub fn cell(self, column: &str) -> &'a Cell {
        self.table.column(column).map_or(&Cell::Missing, |column| &column.cells[self.index])
    }

    /// The number or count under `column`.
    pub fn number(self, column: &str) -> Option<f64> {
        self.cell(column).number()
    }

    /// The text under `column`.
    pub fn text(self, column: &str) -> Option<&'a str> {
        self.cell(column).text()
    }

    /// The row's status, if its table has any.
    pub fn status(self) -> Option<Status> {
        if let Cell::Status(status) = self.cell("status") { Some(*status) } else { None }
    }

    pub(crate) fn table(self) -> &'a Table {
        self.table
    }
}

/// The rows of a study, with the request that made them.
#[derive(Debug, Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
    /// How many rows each new column makes room for.
    capacity: usize,
    warnings: Vec<Warning>,
    unlisted: HashSet<Warning>,
    pub(crate) request: Option<Request>,
}

impl Table {
    /// A table of your own. Shorter columns are filled up with missing cells.
    pub fn from_columns(mut columns: Vec<Column>) -> Self {
        let rows = columns.iter().map(|column| column.cells.len()).max().unwrap_or(0);
        columns.iter_mut().for_each(|column| column.cells.resize(rows, Cell::Missing));
        Self { columns, rows, ..Self::default() }
    }

    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The columns, in order. Later releases may add some, so find them by name.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with this heading.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.rows).map(|index| Row { table: self, index })
    }

    /// Every parameter of the study that made the table, if one did.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// What the numbers call for care about. After twenty, one last warning counts the rest.
    pub fn warnings(&self) -> Vec<Warning> {
        let more = format!("{} more warnings are not shown", self.unlisted.len());
        let more = (!self.unlisted.is_empty()).then(|| Warning::new(WarningKind::More, more));
        self.warnings.iter().cloned().chain(more).collect()
    }

    /// Whether some row is [`Status::NotConverged`].
    pub fn has_failures(&self) -> bool {
        self.has("status", &Cell::Status(Status::NotConverged))
    }

    /// Whether a check disagrees, or a claim fails.
    pub fn has_disagreements(&self) -> bool {
        self.has("verdict", &Cell::Verdict(Verdict::Disagree))
            || self.has("verdict", &Cell::Claim(ClaimVerdict::Fails))
    }

    fn has(&self, column: &str, cell: &Cell) -> bool {
        self.column(column).is_some_and(|column| column.cells.contains(cell))
    }

    pub(crate) fn warn(&mut self, kind: WarningKind, message: impl Into<String>) {
        self.add_warning(Warning::new(kind, message));
    }

    fn add_warning(&mut self, warning: Warning) {
        if self.warnings.contains(&warning) {
        } else if self.warnings.len() < LISTED_WARNINGS {
            self.warnings.push(warning);
        } else {
            self.unlisted.insert(warning);
        }
    }

    pub(crate) fn take_warnings_of(&mut self, other: &Self) {
        other.warnings.iter().chain(&other.unlisted).for_each(|warning| self.add_warning(warning.clone()));
    }

    /// The column of this name, which is usually at `place`. A new one goes there.
    fn find_or_add(&mut self, place: usize, name: &str, kind: ColumnKind) -> usize {
        let mut likely_first = (place..self.columns.len()).chain(0..place);
        likely_first.find(|&i| self.columns[i].name == name).unwrap_or_else(|| {
            let mut cells = Vec::with_capacity(self.capacity);
            cells.resize(self.rows, Cell::Missing);
            self.columns.insert(place, Column { name: name.into(), kind, cells });
            place
        })
    }

    fn fill_up(&mut self, added: usize) {
        self.rows += added;
        self.columns.iter_mut().for_each(|column| column.cells.resize(self.rows, Cell::Missing));
    }

    pub(crate) fn push(&mut self, record: Record) {
        record.0.into_iter().fold(0, |place, (name, kind, cell)| {
            let place = self.find_or_add(place, &name, kind);
            self.columns[place].cells.push(cell);
            place + 1
        });
        self.fill_up(1);
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.take_warnings_of(&other);
        other.columns.into_iter().fold(0, |place, column| {
            let place = self.find_or_add(place, &column.name, column.kind);
            self.columns[place].cells.extend(column.cells);
            place + 1
        });
        self.fill_up(other.rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_column_takes_its_place_and_warnings_past_twenty_are_counted() {
        let mut table = Table::default();
        table.push(Record::default().with("R_1", 0.5).with("status", Status::OK));
        table.push(Record::default().with("R_1", 0.4).with("R_2", 0.1).with("status", Status::NotConverged));
        assert_eq!(table.columns().iter().map(Column::name).collect::<Vec<_>>(), ["R_1", "R_2", "status"]);
        assert_eq!(table.column("R_2").unwrap().cells(), [Cell::Missing, Cell::Number(0.1)]);
        (0..50).for_each(|i| table.warn(WarningKind::NotConverged, format!("{}", i % 25)));
        assert!(table.has_failures() && table.warnings().len() == 21);
        assert_eq!(table.warnings()[20].to_string(), "5 more warnings are not shown");
    }
}
