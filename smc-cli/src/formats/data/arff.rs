//! Weka's ARFF: a line for each attribute, and after `@data` the rows, dense or sparse.

use indexmap::IndexSet;

use crate::Result;
use crate::formats::records::{Dialect, Records};
use crate::ingest::{DataTable, Entry, Vocabulary, WordKind};
use crate::wording::excerpt;

/// The lines that hold anything, with their numbers and without their comments.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> + Clone {
    let bare = text.lines().map(|line| {
        let is_outside_quotes = |at: usize| line[..at].matches(['\'', '"']).count().is_multiple_of(2);
        let starts_comment =
            |&at: &usize| (at == 0 || line[..at].ends_with([' ', '\t'])) && is_outside_quotes(at);
        line.match_indices('%')
            .map(|found| found.0)
            .find(starts_comment)
            .map_or(line, |at| &line[..at])
            .trim()
    });
    bare.zip(1..).filter(|(line, _)| !line.is_empty())
}

fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    first.eq_ignore_ascii_case(keyword).then_some(rest.trim())
}

pub fn is_arff(text: &str) -> bool {
    lines(text).next().is_some_and(|(line, _)| after_keyword(line, "@relation").is_some())
}

/// Splits lines at one separator. Each line is read with the quote that comes first in it.
struct Splitter<'a>([Records<'a>; 2]);

impl<'a> Splitter<'a> {
    fn new(separator: u8) -> Self {
        Self([b'\'', b'"'].map(|quote| Records::new("", Dialect { separator, quote })))
    }

    fn cells(&mut self, text: &'a str, line: usize) -> Result<Vec<String>> {
        let records = &mut self.0[usize::from(text.matches(['\'', '"']).next() == Some("\""))];
        let mut cells = Vec::new();
        records.restart(text, line);
        records.read(|cell, _| cells.push(cell.to_owned()))?;
        Ok(cells)
    }
}

struct Attribute {
    name: String,
    /// The values of a nominal attribute. A sparse row leaves the first one out.
    values: Option<IndexSet<String>>,
    is_numeric: bool,
}

impl Attribute {
    fn entry(&self, cell: &str, line: usize, vocabulary: &mut Vocabulary) -> Result<Entry> {
        let (entry, allowed) = match &self.values {
            _ if cell == "?" => return Ok(Entry::EMPTY),
            Some(values) => {
                (values.contains(cell).then(|| vocabulary.literal(cell)), "one of its declared values")
            }
            None => {
                let entry = vocabulary.entry(cell);
                (
                    (!self.is_numeric || vocabulary.kind(entry) != Some(WordKind::Text)).then_some(entry),
                    "a number",
                )
            }
        };
        entry.ok_or_else(|| {
            let (name, cell) = (excerpt(&self.name), excerpt(cell));
            bad_input!("line {line}: the attribute `{name}` cannot be '{cell}': expected {allowed}")
        })
    }
}

pub fn parse(text: &str, mut table: DataTable) -> Result<DataTable> {
    let (mut by_comma, mut by_blank) = (Splitter::new(b','), Splitter::new(b' '));
    let (mut lines, mut attributes) = (lines(text).skip(1), Vec::new());
    for (text, line) in lines.by_ref().take_while(|(text, _)| after_keyword(text, "@data").is_none()) {
        let malformed = || bad_input!("line {line}: expected @attribute NAME TYPE, or @data");
        let text = after_keyword(text, "@attribute").ok_or_else(malformed)?;
        let (head, values) = text.split_once('{').map_or((text, None), |(head, rest)| (head, Some(rest)));
        let values =
            values.map(|rest| rest.rsplit_once('}').map(|list| list.0).ok_or_else(malformed)).transpose()?;
        let words = by_blank.cells(head, line)?;
        let kind = words.get(1).map(|kind| kind.to_lowercase()).unwrap_or_default();
        if kind == "relational" {
            bail!("line {line}: a relational attribute cannot be a column");
        }
        let values = values.map(|list| by_comma.cells(list, line)).transpose()?.map(IndexSet::from_iter);
        let is_numeric = ["numeric", "real", "integer"].contains(&kind.as_str());
        attributes.push(Attribute {
            name: words.into_iter().next().ok_or_else(malformed)?,
            values,
            is_numeric,
        });
    }
    table.has_room_for(lines.clone().count(), attributes.len())?;

    let vocabulary = &mut table.vocabulary;
    let first_value = |column: &Attribute| column.values.as_ref()?.first().cloned();
    let omitted = attributes
        .iter()
        .map(|column| first_value(column).map_or(Entry::ZERO, |value| vocabulary.literal(&value)));
    let omitted: Vec<Entry> = omitted.collect();
    let (mut entries, mut row_lines) = (Vec::new(), Vec::new());
    for (text, line) in lines {
        row_lines.push(line as u32);
        if let Some(pairs) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            let start = entries.len();
            entries.extend(&omitted);
            for pair in pairs.split(',').filter(|pair| !pair.trim().is_empty()) {
                let words = by_blank.cells(pair, line)?;
                match (words.first().and_then(|index| index.parse::<usize>().ok()), &words[..]) {
                    (Some(j), [_, value]) if j < attributes.len() => {
                        entries[start + j] = attributes[j].entry(value, line, vocabulary)?
                    }
                    _ => {
                        bail!(
                            "line {line}: '{}' is not an attribute's index and a value",
                            excerpt(pair.trim())
                        )
                    }
                }
            }
            continue;
        }
        let cells = if text.contains(',') { &mut by_comma } else { &mut by_blank }.cells(text, line)?;
        if cells.len() != attributes.len() {
            let (expected, found) = (attributes.len(), cells.len());
            bail!("line {line}: expected {expected} cells, one for each attribute, but found {found}");
        }
        for (attribute, cell) in attributes.iter().zip(&cells) {
            entries.push(attribute.entry(cell, line, vocabulary)?);
        }
    }
    table.lines = row_lines;
    table.categorical = (0..attributes.len()).filter(|&j| attributes[j].values.is_some()).collect();
    table.guesses.push("the format as ARFF".into());
    table.beside(&attributes.into_iter().map(|attribute| attribute.name).collect::<Vec<_>>(), entries)
}
