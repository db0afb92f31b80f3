//! CSV and its kin.

use super::sniff::{Layout, content};
use crate::formats::lines::{cells, for_each_cell, logical_lines, without_comment_mark};
use crate::formats::number::{Marks, NOT_A_NUMBER};
use crate::study::{DataTable, Entry, Vocabulary, WordKind};
use crate::wording::counted;
use crate::{Error, Result};

struct Reader {
    marks: Marks,
    vocabulary: Vocabulary,
    with_point: String,
}

impl Reader {
    #[inline]
    fn entry(&mut self, cell: &str) -> Entry {
        let plain = if !self.marks.comma || self.marks.point {
            cell.parse().ok()
        } else {
            // Beside decimal commas, a point may group thousands.
            self.with_point.clear();
            self.with_point.extend(cell.chars().map(|c| if c == ',' { '.' } else { c }));
            self.with_point.parse().ok().filter(|_| !cell.contains('.'))
        };
        let marks = self.marks;
        let read = |cell: &str| match marks.parse(cell) {
            Ok(typed) => Ok(typed.map_or(f64::NAN, |typed| typed.value)),
            Err(NOT_A_NUMBER) => Err(WordKind::Text),
            Err(cause) => Err(WordKind::Unreadable(cause)),
        };
        plain.map_or_else(|| self.vocabulary.entry(cell, read), Entry::of)
    }
}

pub fn parse(text: &str, mut table: DataTable) -> Result<DataTable> {
    let Layout { separator, marks, headings, header, first_line, titles, doubt } = Layout::of(text)?;
    let width = headings.len();
    // A row takes a line, and a byte for each of its cells.
    let most_rows =
        (1 + text.bytes().filter(|&byte| byte == b'\n').count()).min(1 + text.len() / width.max(1));
    table.has_room_for(most_rows.saturating_sub(first_line), width)?;
    let mut reader = Reader { marks, vocabulary: Vocabulary::default(), with_point: String::new() };
    let (mut entries, mut like_rows) = (Vec::with_capacity(most_rows * width), Vec::new());
    for (line, text) in
        logical_lines(text).filter(|(line, text)| *line >= first_line && Some(&**text) != header.as_deref())
    {
        if let Some(comment) = without_comment_mark(&text) {
            like_rows.extend(
                (width > 1 && !comment.starts_with(' ') && cells(comment, separator).len() == width)
                    .then_some(line),
            );
            continue;
        }
        let (mut count, mut filled) = (0, 0);
        for_each_cell(content(&text, separator), separator, |cell| {
            count += 1;
            if count <= width {
                entries.push(reader.entry(cell));
            } else if !cell.is_empty() {
                filled = count;
            }
        });
        if count < width || filled > width {
            let hint = if separator == b',' && count > width {
                "; with decimal commas, separate the cells by semicolons"
            } else {
                ""
            };
            return Err(Error::Input(format!(
                "line {line}: expected {width} cells, as in the other lines, but found {count}{hint}"
            )));
        }
        table.lines.push(line as u32);
    }
    table.skipped.extend((titles > 0).then(|| counted(titles, "title line")));
    table.doubts.extend(doubt);
    table.doubts.extend(like_rows.first().map(|line| {
        format!("skipped {} of the shape of a row, first on line {line}", counted(like_rows.len(), "comment"))
    }));
    DataTable { vocabulary: reader.vocabulary, ..table }.beside(&headings, entries)
}
