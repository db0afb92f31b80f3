//! Finds out, from its first lines, how a data set in text is laid out.

use std::collections::{HashMap, HashSet};

use crate::formats::lines::{SEPARATORS, before_comment, cells, filled, logical_lines, without_comment_mark};
use crate::formats::number::Marks;
use crate::study::LABEL_NAMES;
use crate::{Error, Result};

/// The sample ends at the most lines, or once it has both the least lines and the bytes.
const SAMPLE_LINES: [usize; 2] = [40, 400];
const SAMPLE_BYTES: usize = 200_000;
const MAX_TITLES: usize = 20;

pub struct Layout {
    pub separator: u8,
    pub marks: Marks,
    /// One for each column; all empty without a header.
    pub headings: Vec<String>,
    /// The header as it stands, to be known again where two files were joined.
    pub header: Option<String>,
    /// The line of the first row.
    pub first_line: usize,
    pub titles: usize,
    pub doubt: Option<String>,
}

struct Line {
    number: usize,
    text: String,
    cells: Vec<String>,
}

/// A line without a comment at its end, nor the frame of a Markdown table.
pub fn content(line: &str, separator: u8) -> &str {
    let line = before_comment(line, [" # ", "\t# "]);
    let framed = (separator == b'|').then(|| line.trim().strip_prefix('|')?.strip_suffix('|')).flatten();
    framed.unwrap_or(line)
}

fn is_number(cell: &str) -> bool {
    let could_be = || cell.contains(|c: char| c.is_ascii_digit()) && Marks::is_meant_as_number(cell);
    cell.parse::<f64>().is_ok_and(|number| !number.is_nan()) || could_be()
}

fn is_text(cell: &str) -> bool {
    cell != "?" && !is_number(cell) && Marks::default().parse(cell) != Ok(None)
}

/// The usual number of cells in a line, and the share of lines that have it. Of two, the greater.
fn usual_width(widths: impl Iterator<Item = usize>) -> (usize, f64) {
    let mut counts = HashMap::<usize, usize>::new();
    widths.for_each(|width| *counts.entry(width).or_default() += 1);
    let total: usize = counts.values().sum();
    counts
        .into_iter()
        .max_by_key(|&(width, count)| (count, width))
        .map_or((0, 0.0), |(width, count)| (width, count as f64 / total as f64))
}

/// The one that gives the most lines one width, and the most numbers. With none, each line is one cell.
fn separator(lines: &[(usize, String)]) -> u8 {
    let score = |separator: u8| {
        let rows: Vec<_> =
            lines.iter().take(100).map(|line| cells(content(&line.1, separator), separator)).collect();
        let (width, share) = usual_width(rows.iter().map(Vec::len));
        let some = || rows.iter().flat_map(|row| row.iter().take(30)).filter(|cell| !cell.is_empty());
        let numbers = some().filter(|cell| is_number(cell)).count() as f64 / some().count().max(1) as f64;
        if width < 2 || (separator == b' ' && share < 0.8 && numbers < 0.5) {
            0.0
        } else {
            share * (1.0 + numbers)
        }
    };
    SEPARATORS
        .map(|own| (own, score(own)))
        .into_iter()
        .rev()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(b',', |best| best.0)
}

impl Layout {
    pub fn of(text: &str) -> Result<Self> {
        let (mut sample, mut comment, mut bytes) = (Vec::new(), None, 0);
        for (number, line) in logical_lines(text) {
            match without_comment_mark(&line) {
                Some(bare) if sample.is_empty() => comment = Some(bare.to_owned()),
                Some(_) => {}
                None if sample.len() >= SAMPLE_LINES[usize::from(bytes < SAMPLE_BYTES)] => break,
                None => {
                    bytes += line.len();
                    sample.push((number, line.into_owned()));
                }
            }
        }
        let separator = separator(&sample);
        let line = |(number, text): (usize, String)| Line {
            number,
            cells: cells(content(&text, separator), separator),
            text,
        };
        let lines: Vec<Line> = sample.into_iter().map(line).collect();
        let usual = usual_width(lines.iter().map(|line| line.cells.len())).0;
        let titles = lines.iter().take(MAX_TITLES).take_while(|line| is_title(&line.cells, usual)).count();
        let Some((first, rest)) = lines[titles..].split_first() else {
            return Err(Error::Input("there are no rows".into()));
        };
        let body: Vec<&[String]> =
            rest.iter().filter(|line| line.text != first.text).map(|line| &line.cells[..]).collect();
        // A separator at the end of each line makes no column.
        let width = body.iter().filter(|row| row.len() == usual).map(|row| filled(row)).max().unwrap_or(0);

        let mut headings = first.cells.clone();
        // R writes no heading over the names of its rows.
        let names_rows = || body.iter().map(|row| &row[0]).collect::<HashSet<_>>().len() == body.len();
        if headings.len() + 1 == width && headings.iter().all(|cell| is_text(cell)) && names_rows() {
            headings.insert(0, String::new());
        }
        let (has_header, doubt) = is_header(&headings, &body);
        let commented = comment
            .map(|comment| cells(comment.trim_start_matches(' '), separator))
            .filter(|own| filled(own) == width && is_header(own, &body).0);
        let width = width.max(filled(&headings));
        if has_header && headings.len() < width {
            return Err(Error::Input(format!(
                "line {}: the header has {} cells, and the rows have {width}",
                first.number,
                headings.len()
            )));
        }
        let mut headings = if has_header { headings } else { commented.unwrap_or_default() };
        headings.resize(width, String::new());
        let mut marks = Marks::default();
        body.iter().copied().flatten().filter(|cell| is_number(cell)).for_each(|cell| marks.observe(cell));
        Ok(Self {
            separator,
            marks,
            headings,
            header: has_header.then(|| first.text.clone()),
            first_line: first.number + usize::from(has_header),
            titles,
            doubt: doubt.then(|| {
                format!(
                    "line {} is taken as the header, although most of its cells are numbers",
                    first.number
                )
            }),
        })
    }
}

/// A title is words, and is not as wide as the table, unless a spreadsheet has padded it.
fn is_title(cells: &[String], width: usize) -> bool {
    let count = |is: fn(&str) -> bool| cells.iter().filter(|cell| is(cell)).count();
    let is_as_wide =
        (cells.len() + 1 >= width && filled(cells) <= width) && (2 * filled(cells) > width || width == 1);
    !is_as_wide && count(is_text) >= count(is_number).max(1)
}

/// Whether `first` names the columns of `body`, and whether that is in doubt.
fn is_header(first: &[String], body: &[&[String]]) -> (bool, bool) {
    let (mut names, mut values, mut names_label, mut has_fractions) = (0, 0, false, false);
    for (j, cell) in first.iter().enumerate() {
        let column = || body.iter().filter_map(move |row| row.get(j));
        let is_numeric =
            column().filter(|own| is_number(own)).count() > column().filter(|own| is_text(own)).count();
        let distinct = || column().map(|own| own.to_lowercase()).collect::<HashSet<_>>();
        has_fractions |= column().any(|own| is_text(own) || own.contains(['.', ',']));
        if is_number(cell) {
            values += usize::from(is_numeric);
        } else if is_text(cell) && (is_numeric || !distinct().contains(&cell.to_lowercase())) {
            // In a column where every text is new, one more says nothing.
            let has_few_values = || 10 * distinct().len() <= body.len();
            names += usize::from(is_numeric || 2 * distinct().len() <= body.len());
            names_label |= LABEL_NAMES.contains(&cell.to_lowercase().as_str())
                || (j + 1 == first.len() && has_few_values());
        } else {
            values += usize::from(is_text(cell));
        }
    }
    // pandas numbers the columns that have no names, and may do so again for the label's.
    let numbers: Vec<f64> = first.iter().filter_map(|cell| cell.parse().ok()).collect();
    let counted = &numbers[..numbers.len() - usize::from(numbers.len() > 3 && numbers.last() == Some(&0.0))];
    let is_numbered = counted.len() >= if has_fractions { 3 } else { 5 }
        && counted.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let is_sure = names > values
        || is_numbered
        || (values == 0 && first.iter().all(|cell| !is_number(cell)) && names > 0);
    (is_sure || names_label, !is_sure && names_label)
}
