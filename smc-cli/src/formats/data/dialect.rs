//! The separator and the quote of a data set in text: those that give its lines one width.

use std::collections::HashMap;

use crate::formats::records::{Dialect, Records, SEPARATORS, after_comment_mark};
use crate::ingest::is_value;

/// The separators are tried on so many records, or on fewer once they have so many cells. The one that
/// wins is then held to every line of the file.
const SAMPLE_RECORDS: usize = 500;
const SAMPLE_CELLS: usize = 20_000;
const LEAST_RECORDS: usize = 30;
/// Separators are rivals if the shares of lines to which they give one width are this close.
const RIVAL_MARGIN: f64 = 0.1;
/// Blanks are no separator if they leave another separator in more than this share of the cells.
const MAX_IMPURITY_OF_BLANKS: f64 = 0.2;

pub fn separator_name(separator: u8) -> String {
    match separator {
        b'\t' => "tabs".into(),
        b';' => "semicolons".into(),
        b',' => "commas".into(),
        b' ' => "blanks".into(),
        other => format!("'{}'", char::from(other).escape_debug()),
    }
}

/// The commonest of some widths, and how often it occurs. Of two, the greater.
pub fn usual_width(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::<usize, usize>::new();
    widths.for_each(|width| *counts.entry(width).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default()
}

/// How the start of a file looks in one dialect.
struct Trial {
    dialect: Dialect,
    /// The share of records that have the usual width, or 0 if that is one cell.
    regularity: f64,
    /// The cells of those records that are not quoted, and how many are.
    bare: Vec<String>,
    quoted: usize,
}

impl Trial {
    fn new(text: &str, dialect: Dialect) -> Self {
        let (mut records, mut rows, mut cells) = (Records::new(text, dialect), Vec::new(), 0);
        while rows.len() < SAMPLE_RECORDS && (cells < SAMPLE_CELLS || rows.len() < LEAST_RECORDS) {
            let (mut width, mut kept) = (0, Vec::new());
            let read = records.read(|cell, is_quoted| {
                width += 1;
                kept.extend((width <= SAMPLE_CELLS / LEAST_RECORDS).then(|| (cell.to_owned(), is_quoted)));
            });
            if !matches!(read, Ok(Some(_))) {
                break;
            } else if kept.iter().any(|cell| !cell.0.is_empty()) {
                cells += width;
                rows.push((width, kept));
            }
        }
        // Comments have no say, unless every line starts as one does.
        let is_comment = |row: &(usize, Vec<(String, bool)>)| after_comment_mark(&row.1[0].0).is_some();
        let has_other_rows = rows.iter().filter(|row| !is_comment(row)).count() > 1;
        rows.retain(|row| !(has_other_rows && is_comment(row)));
        let (width, count) = usual_width(rows.iter().map(|row| row.0));
        let regularity = if width > 1 { count as f64 / rows.len() as f64 } else { 0.0 };
        let (quoted, bare): (Vec<_>, Vec<_>) =
            rows.into_iter().filter(|row| row.0 == width).flat_map(|row| row.1).partition(|cell| cell.1);
        Self {
            dialect,
            regularity,
            bare: bare.into_iter().map(|cell| cell.0).collect(),
            quoted: quoted.len(),
        }
    }

    /// In double quotes, unless more cells are in apostrophes. A word that only starts with one is no quotation.
    fn with_best_quote(text: &str, separator: u8) -> Self {
        let double = Self::new(text, Dialect::with(separator));
        let count = |is: fn(&String) -> bool| double.bare.iter().filter(|cell| is(cell)).count();
        let (opened, closed) =
            (count(|cell| cell.starts_with('\'')), count(|cell| cell.len() > 1 && cell.ends_with('\'')));
        if opened <= double.quoted || closed < opened {
            return double;
        }
        let single = Self::new(text, Dialect { separator, quote: b'\'' });
        if single.regularity >= double.regularity { single } else { double }
    }

    /// The share of cells that one of the `rivals` would split further. Blanks split only numbers, not words.
    fn impurity(&self, rivals: &[u8]) -> f64 {
        let splits = |cell: &str, rival: u8| match rival {
            b' ' => cell.split_whitespace().filter(|word| is_value(word)).nth(1).is_some(),
            _ => cell.contains(char::from(rival)),
        };
        let is_impure = |cell: &&String| rivals.iter().any(|&rival| splits(cell, rival)) && !is_value(cell);
        self.bare.iter().filter(is_impure).count() as f64 / (self.bare.len() + self.quoted).max(1) as f64
    }
}

/// The dialect, and another separator if that would do as well.
pub fn guess(text: &str, given: Option<u8>) -> (Dialect, Option<u8>) {
    // Excel's way of saying it.
    let stated = text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    if let Some(separator) = given.or(stated.filter(|byte| SEPARATORS.contains(byte))) {
        return (Trial::with_best_quote(text, separator).dialect, None);
    }
    let mut trials = Vec::from(SEPARATORS.map(|separator| Trial::with_best_quote(text, separator)));
    trials
        .retain(|trial| trial.dialect.separator != b' ' || trial.impurity(b";,|") <= MAX_IMPURITY_OF_BLANKS);
    let best = trials.iter().map(|trial| trial.regularity).fold(0.0, f64::max);
    trials.retain(|trial| trial.regularity > 0.0 && trial.regularity >= best - RIVAL_MARGIN);
    let rivals: Vec<u8> = trials.iter().map(|trial| trial.dialect.separator).collect();
    let mut ranked: Vec<(f64, Dialect)> =
        trials.iter().map(|trial| (trial.impurity(&rivals), trial.dialect)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    match ranked[..] {
        [] => (Trial::with_best_quote(text, b',').dialect, None),
        [(impurity, first), (_, second), ..] if impurity > 0.0 && second.separator != b' ' => {
            (first, Some(second.separator))
        }
        [(_, first), ..] => (first, None),
    }
}
