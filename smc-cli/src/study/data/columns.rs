//! What each column of a data set holds, and which of them are the label and the features.

use super::table::{DataTable, Entry, WordKind};
use crate::study::Value;
use crate::wording::{excerpt, listed, suggestion};
use crate::{Error, Result};

/// The headings that mark the label, the likeliest first.
pub const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    /// Most of its cells that hold anything are numbers.
    Numbers,
    Texts,
    Nothing,
}

/// One cell, read as its column's content says.
pub enum Reading {
    Number(f64),
    Category(Entry),
    Missing,
}

impl DataTable {
    pub(super) fn contents(&self) -> Vec<Content> {
        // For each column, the cells that are texts, and those that are missing.
        let mut counts = vec![(0, 0); self.width()];
        for row in self.entries.chunks_exact(self.width()) {
            for (entry, count) in row.iter().zip(&mut counts).filter(|pair| pair.0.value().is_nan()) {
                match self.vocabulary.word(*entry) {
                    Some((_, WordKind::Text)) => count.0 += 1,
                    Some((_, WordKind::Gap)) | None => count.1 += 1,
                    Some((_, WordKind::Unreadable(_))) => {}
                }
            }
        }
        let content = |(texts, missing): (usize, usize)| match self.rows() - texts - missing {
            0 if texts == 0 => Content::Nothing,
            numbers if numbers > texts => Content::Numbers,
            _ => Content::Texts,
        };
        counts.into_iter().map(content).collect()
    }

    /// Fails on a word among numbers, and on a number past ±1e50.
    #[inline]
    pub(super) fn read(&self, row: usize, column: usize, content: Content) -> Result<Reading> {
        let entry = self.entries[row * self.width() + column];
        if content == Content::Numbers && entry.value().abs() <= 1e50 {
            return Ok(Reading::Number(entry.value()));
        }
        let cause = match (content, self.vocabulary.word(entry)) {
            _ if entry == Entry::MISSING => return Ok(Reading::Missing),
            (Content::Texts, _) => return Ok(Reading::Category(entry)),
            (_, Some((_, WordKind::Gap))) => return Ok(Reading::Missing),
            (_, Some((_, WordKind::Unreadable(cause)))) => cause,
            (_, Some((_, WordKind::Text))) => "expected a number, as in most of that column",
            (_, None) => "expected a finite number within ±1e50",
        };
        Err(self.fault(row, column, cause))
    }

    #[cold]
    fn fault(&self, row: usize, column: usize, cause: &str) -> Error {
        let text = excerpt(&self.vocabulary.text(self.row(row)[column]));
        Error::Input(format!("{}: {} cannot be '{text}': {cause}", self.place(row), self.column_name(column)))
    }

    /// The column with this heading, or else with this number from 1.
    pub(super) fn column_called(&self, parameter: &'static str, name: &str) -> Result<usize> {
        let (name, headings) = (name.trim(), || self.headings.iter().map(|heading| heading.trim()));
        let with = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            headings().enumerate().filter(|(_, own)| !own.is_empty() && is_it(own)).map(|(i, _)| i).collect()
        };
        let exact = with(&|heading| heading == name);
        let found = if exact.is_empty() {
            with(&|heading| heading.to_lowercase() == name.to_lowercase())
        } else {
            exact
        };
        let (numbers, number) = (format!("a number from 1 to {}", self.width()), name.parse::<usize>());
        match (&found[..], number) {
            ([only], _) => Ok(*only),
            ([], Ok(number)) if (1..=self.width()).contains(&number) => Ok(number - 1),
            ([], _) if headings().all(str::is_empty) => {
                Err(Error::invalid(parameter, name, format!("{numbers}, since the columns have no names")))
            }
            ([], _) => {
                let (known, hint) =
                    (listed(headings().map(excerpt), 8), suggestion(name, headings().take(10_000)));
                Err(Error::invalid(parameter, name, format!("one of {known}, or {numbers}{hint}")))
            }
            _ => Err(Error::invalid(
                parameter,
                name,
                format!("{numbers}, since several columns have that name"),
            )),
        }
    }

    /// How a request names a column.
    pub(super) fn column_value(&self, column: usize) -> Value {
        let heading = &self.headings[column];
        if self.column_called("label", heading).ok() == Some(column) {
            heading.as_str().into()
        } else {
            (column + 1).into()
        }
    }

    /// Whether it is the index that pandas and R write without a name.
    pub(super) fn is_index(&self, column: usize) -> bool {
        let (heading, has_header) =
            (&self.headings[column], self.headings[1..].iter().any(|own| !own.is_empty()));
        let is_first =
            column == 0 && !self.lines.is_empty() && self.width() > 1 && !self.headings[1].is_empty();
        has_header
            && ((is_first && heading.is_empty())
                || heading == "Unnamed: 0"
                || heading.starts_with("Unnamed: 0."))
    }

    /// Of the `candidates`, the one that is named as labels are, or else the last.
    pub(super) fn usual_label(&self, candidates: &[usize]) -> Option<usize> {
        let named =
            |name: &&str| candidates.iter().find(|&&i| self.headings[i].trim().eq_ignore_ascii_case(name));
        LABEL_NAMES.iter().find_map(named).or(candidates.last()).copied()
    }
}
