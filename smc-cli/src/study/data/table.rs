//! A data set as it was read, before any column has a role.

use std::collections::HashMap;

use smc_core::memory;
use smc_core::numeric::compact;

use crate::study::{Cell, Column};
use crate::wording::excerpt;
use crate::{Error, Result};

const MAX_ROWS: usize = 50_000_000;
pub const MAX_COLUMNS: usize = 1_000_000;
const MAX_CELLS: f64 = 5e8;

/// What stands for a missing cell in any column, and what does so only among numbers.
const MISSING: [&str; 9] = ["", "na", "nan", "?", "null", "#n/a", "n/a", "<na>", "#nv"];
const GAPS: [&str; 5] = ["-", "--", "\u{2014}", ".", "none"];

/// One cell in eight bytes: a number, or a NaN whose payload says that it is missing, or which word it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry(u64);

impl Entry {
    pub const MISSING: Self = Self(0x7ff8 << 48);
    pub const ZERO: Self = Self(0);

    pub fn of(number: f64) -> Self {
        // Adding zero turns -0 into 0.
        if number.is_nan() { Self::MISSING } else { Self((number + 0.0).to_bits()) }
    }

    /// NaN unless it is a number.
    pub fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WordKind {
    Text,
    /// Missing in a column of numbers, and a text elsewhere.
    Gap,
    /// Meant as a number, and why it cannot be read.
    Unreadable(&'static str),
}

/// The texts of a table, each kept once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vocabulary {
    words: Vec<(String, WordKind)>,
    known: HashMap<String, Entry>,
}

impl Vocabulary {
    /// `read` tries a text that is new as a number.
    pub fn entry(&mut self, text: &str, read: impl FnOnce(&str) -> Result<f64, WordKind>) -> Entry {
        if let Some(&entry) = self.known.get(text) {
            return entry;
        }
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let entry = match if is_among(&GAPS) { Err(WordKind::Gap) } else { read(text) } {
            _ if is_among(&MISSING) => Entry::MISSING,
            Ok(number) => return Entry::of(number),
            Err(kind) => {
                self.words.push((text.into(), kind));
                Entry(Entry::MISSING.0 + self.words.len() as u64)
            }
        };
        self.known.insert(text.into(), entry);
        entry
    }

    /// For a text without any local way of writing numbers.
    pub fn plain_entry(&mut self, text: &str) -> Entry {
        self.entry(text.trim(), |text| text.parse().map_err(|_| WordKind::Text))
    }

    pub fn word(&self, entry: Entry) -> Option<(&str, WordKind)> {
        let index = entry.0.checked_sub(Entry::MISSING.0 + 1).filter(|_| entry.value().is_nan())?;
        self.words.get(index as usize).map(|word| (word.0.as_str(), word.1))
    }

    pub fn text(&self, entry: Entry) -> String {
        self.word(entry).map_or_else(|| compact(entry.value()), |word| word.0.into())
    }
}

/// The cells of a data set, for the parameters `dataset` and `labels`. `formats::load` reads one from a file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DataTable {
    pub(crate) name: String,
    pub(crate) sha256: Option<String>,
    /// One for each column. Without a header they are all empty.
    pub(crate) headings: Vec<String>,
    /// Row after row.
    pub(crate) entries: Vec<Entry>,
    /// Each row's line in a file of text. An array has none.
    pub(crate) lines: Vec<u32>,
    pub(crate) vocabulary: Vocabulary,
    /// What was skipped, and what may have been misread.
    pub(crate) skipped: Vec<String>,
    pub(crate) doubts: Vec<String>,
    /// The bytes that reading it and making it into features may take.
    pub(crate) memory_limit: u64,
}

impl DataTable {
    /// A table without cells yet, which may take this many bytes.
    pub fn new(name: &str, memory_limit: u64) -> Self {
        Self { name: name.into(), memory_limit, ..Self::default() }
    }

    /// Adds columns of numbers, whose `cells` come row after row. A NaN is missing.
    ///
    /// Without a header, the headings are empty.
    pub fn with_numbers(self, headings: &[String], cells: &[f64]) -> Result<Self> {
        self.beside(headings, cells.iter().map(|&number| Entry::of(number)).collect())
    }

    /// Adds a column of any cells. Its texts are read as those of a file are.
    pub fn with_column(mut self, column: &Column) -> Result<Self> {
        let entry = |cell: &Cell| {
            cell.number().map_or_else(|| self.vocabulary.plain_entry(&cell.to_string()), Entry::of)
        };
        let entries = column.cells().iter().map(entry).collect();
        self.beside(&[column.name().into()], entries)
    }

    pub(crate) fn beside(mut self, headings: &[String], entries: Vec<Entry>) -> Result<Self> {
        let (rows, width) = (entries.len() / headings.len().max(1), self.width());
        if rows == 0 || rows * headings.len() != entries.len() {
            return Err(Error::Input("there are no rows, or they differ in length".into()));
        } else if width > 0 && rows != self.rows() {
            return Err(Error::Input(format!(
                "`{}` has {rows} rows, and the columns before it {}",
                excerpt(&headings[0]),
                self.rows()
            )));
        }
        self.has_room_for(rows, width + headings.len())?;
        self.entries = if width == 0 {
            entries
        } else {
            let rows = self.entries.chunks(width).zip(entries.chunks(headings.len()));
            rows.fold(Vec::with_capacity(self.entries.len() + entries.len()), |mut joined, (old, new)| {
                joined.extend_from_slice(old);
                joined.extend_from_slice(new);
                joined
            })
        };
        self.headings.extend_from_slice(headings);
        Ok(self)
    }

    /// Refuses a shape past the limits, or too large to be held twice: as cells, and as features.
    pub(crate) fn has_room_for(&self, rows: usize, columns: usize) -> Result<()> {
        let cells = rows as f64 * columns as f64;
        if rows > MAX_ROWS || columns > MAX_COLUMNS || cells > MAX_CELLS {
            let limits = format!("{MAX_ROWS} rows, {MAX_COLUMNS} columns and {MAX_CELLS:e} cells");
            return Err(Error::Input(format!(
                "{rows} rows of {columns} columns exceed the limits of {limits}"
            )));
        }
        let needed = 16.0 * cells + 80.0 * rows as f64;
        Ok(memory::check(needed, self.memory_limit as f64, || format!("{rows} rows of {columns} columns"))?)
    }

    pub(crate) fn width(&self) -> usize {
        self.headings.len()
    }

    pub(crate) fn rows(&self) -> usize {
        self.entries.len() / self.width().max(1)
    }

    pub(crate) fn row(&self, row: usize) -> &[Entry] {
        &self.entries[row * self.width()..][..self.width()]
    }

    /// A row's line, or else its number from 1.
    pub(crate) fn line(&self, row: usize) -> usize {
        self.lines.get(row).map_or(row + 1, |&line| line as usize)
    }

    pub(crate) fn place(&self, row: usize) -> String {
        if self.lines.is_empty() {
            format!("row {} (counted from 1)", row + 1)
        } else {
            format!("line {}", self.line(row))
        }
    }

    pub(crate) fn column_name(&self, column: usize) -> String {
        match self.headings[column].as_str() {
            "" => format!("column {}", column + 1),
            heading => format!("column `{}`", excerpt(heading)),
        }
    }
}
