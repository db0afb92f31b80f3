//! LIBSVM's format: a label, and then `index:value` for each feature that isn't 0.

use smc_core::linalg::SparseRows;

use crate::Result;
use crate::ingest::{DataTable, MAX_COLUMNS, WordKind, is_value};
use crate::wording::excerpt;

/// The format is told from so many lines, and so many pairs of each.
const SAMPLE_LINES: usize = 100;
const SAMPLE_PAIRS: usize = 20;

/// The lines that hold anything, with their numbers and without their comments.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let bare = text.lines().map(|line| line.split('#').next().unwrap_or(line).trim());
    bare.zip(1..).filter(|(line, _)| !line.is_empty())
}

/// Whether most lines that have several cells are a label and pairs.
pub fn is_libsvm(text: &str) -> bool {
    let is_pair = |word: &str| {
        let is_index = |index: &str| index == "qid" || index.parse::<f64>().is_ok();
        word.split_once(':').is_some_and(|(index, value)| is_index(index) && !value.contains([':', ',', ';']))
    };
    // In a CSV that ends in `1/9/2020 8:08`, the would-be label holds the other cells.
    let is_row = |line: &&str| {
        let mut words = line.split_whitespace().take(SAMPLE_PAIRS).peekable();
        words.next().is_some_and(|label| !label.contains([',', ';', '|', '/']))
            && words.peek().is_some()
            && words.all(is_pair)
    };
    let lines = lines(text).map(|line| line.0).filter(|line| line.contains([' ', '\t', ',', ';']));
    let (rows, others): (Vec<_>, Vec<_>) = lines.take(SAMPLE_LINES).partition(is_row);
    // A label and a time of day are a table of two columns.
    let is_timed = |row: &&str| row.split_once([' ', '\t']).is_some_and(|(_, rest)| is_value(rest.trim()));
    rows.len() >= others.len() && !rows.iter().all(is_timed)
}

/// The features are named by their indices, and the label comes last.
pub fn parse(text: &str, mut table: DataTable) -> Result<DataTable> {
    let (mut labels, mut starts, mut columns, mut values) = (Vec::new(), vec![0], Vec::new(), Vec::new());
    // For each index, the last line that had it.
    let mut last_lines = Vec::new();
    for (text, line) in lines(text) {
        let fault = |cause: String| bad_input!("line {line}: {cause}");
        let mut words = text.split_whitespace();
        let label = words
            .next()
            .filter(|label| !label.contains(':'))
            .ok_or_else(|| fault("it has no label".into()))?;
        for word in words.filter(|word| !word.starts_with("qid:")) {
            let malformed =
                || fault(format!("'{}' is not INDEX:VALUE, with a whole number and a number", excerpt(word)));
            let (index, value) = word.split_once(':').ok_or_else(malformed)?;
            let index: u64 = index.parse().map_err(|_| malformed())?;
            if index >= MAX_COLUMNS as u64 {
                return Err(fault(format!("the index {index} is past the limit of {MAX_COLUMNS} columns")));
            }
            let entry = table.vocabulary.entry(value);
            if value.is_empty() || table.vocabulary.kind(entry).is_some_and(|kind| kind != WordKind::Missing)
            {
                return Err(malformed());
            }
            last_lines.resize(last_lines.len().max(index as usize + 1), 0);
            if std::mem::replace(&mut last_lines[index as usize], line) == line {
                return Err(fault(format!("the index {index} is repeated")));
            }
            columns.push(index as u32);
            values.push(entry.value());
        }
        labels.push(table.vocabulary.entry(label));
        starts.push(values.len());
        table.lines.push(line as u32);
    }
    let first = usize::from(last_lines.first() == Some(&0));
    table.guesses.push("the format as LIBSVM".into());
    columns.iter_mut().for_each(|column| *column -= first as u32);
    let headings: Vec<String> = (first..last_lines.len()).map(|index| index.to_string()).collect();
    if !headings.is_empty() {
        table =
            table.with_sparse(SparseRows::from_parts(starts, columns, values, headings.len())?, headings)?;
    }
    table.beside(&["label".into()], labels)
}
