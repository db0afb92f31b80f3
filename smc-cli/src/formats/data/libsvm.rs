//! LIBSVM's format: a label, and then `index:value` for each feature that isn't 0.

use crate::study::{DataTable, Entry, MAX_COLUMNS};
use crate::wording::excerpt;
use crate::{Error, Result};

const SAMPLE_LINES: usize = 1000;

/// The lines that hold anything, with their numbers and without their comments.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let bare = text.lines().map(|line| line.split('#').next().unwrap_or(line).trim());
    bare.zip(1..).filter(|(line, _)| !line.is_empty())
}

pub fn is_libsvm(text: &str) -> bool {
    let is_pair = |word: &str| {
        let is_index = |index: &str| index == "qid" || index.parse::<f64>().is_ok();
        word.split_once(':').is_some_and(|(index, value)| is_index(index) && !value.contains([':', ',', ';']))
    };
    let (mut with_pairs, mut others) = (0, 0);
    for (line, _) in lines(text).filter(|(line, _)| line.contains([' ', '\t', ',', ';'])).take(SAMPLE_LINES) {
        let mut words = line.split_whitespace().skip(1).take(20).peekable();
        *(if words.peek().is_some() && words.all(is_pair) { &mut with_pairs } else { &mut others }) += 1;
        if others > with_pairs + 10 {
            break;
        }
    }
    with_pairs > 0 && with_pairs >= others
}

/// The features are named by their indices, and the label comes last.
pub fn parse(text: &str, mut table: DataTable) -> Result<DataTable> {
    // Each row's label and the end of its pairs; and for each index, the last line that had it.
    let (mut rows, mut pairs, mut last_lines) = (Vec::new(), Vec::new(), Vec::new());
    for (text, line) in lines(text) {
        let fault = |cause: String| Error::Input(format!("line {line}: {cause}"));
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
            let entry = value.parse().map_or_else(|_| table.vocabulary.plain_entry(value), Entry::of);
            if value.is_empty() || table.vocabulary.word(entry).is_some() {
                return Err(malformed());
            }
            last_lines.resize(last_lines.len().max(index as usize + 1), 0);
            if std::mem::replace(&mut last_lines[index as usize], line) == line {
                return Err(fault(format!("the index {index} is repeated")));
            }
            pairs.push((index as usize, entry));
        }
        rows.push((table.vocabulary.plain_entry(label), pairs.len()));
        table.lines.push(line as u32);
        table.has_room_for(rows.len(), last_lines.len())?;
    }
    let first = usize::from(last_lines.first() == Some(&0));
    let headings: Vec<String> =
        (first..last_lines.len()).map(|index| index.to_string()).chain(["label".into()]).collect();
    let (mut entries, mut start) = (vec![Entry::ZERO; rows.len() * headings.len()], 0);
    for (row, (label, end)) in entries.chunks_mut(headings.len()).zip(rows) {
        pairs[start..end].iter().for_each(|&(index, entry)| row[index - first] = entry);
        (row[headings.len() - 1], start) = (label, end);
    }
    table.beside(&headings, entries)
}
