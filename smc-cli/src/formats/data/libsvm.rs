//! LIBSVM's format: a label, and then `index:value` for each feature that isn't 0.

use crate::Result;
use crate::ingest::{DataTable, Entry, MAX_COLUMNS, WordKind, is_value};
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
    // Each row's label and the end of its pairs; and for each index, the last line that had it.
    let (mut rows, mut pairs, mut last_lines) = (Vec::new(), Vec::new(), Vec::new());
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
            pairs.push((index as usize, entry));
        }
        rows.push((table.vocabulary.entry(label), pairs.len()));
        table.lines.push(line as u32);
    }
    let first = usize::from(last_lines.first() == Some(&0));
    table.has_room_for(rows.len(), last_lines.len() + 1 - first)?;
    table.guesses.push("the format as LIBSVM".into());
    let headings: Vec<String> =
        (first..last_lines.len()).map(|index| index.to_string()).chain(["label".into()]).collect();
    let (mut entries, mut start) = (vec![Entry::ZERO; rows.len() * headings.len()], 0);
    for (row, (label, end)) in entries.chunks_mut(headings.len()).zip(rows) {
        pairs[start..end].iter().for_each(|&(index, entry)| row[index - first] = entry);
        (row[headings.len() - 1], start) = (label, end);
    }
    table.beside(&headings, entries)
}
