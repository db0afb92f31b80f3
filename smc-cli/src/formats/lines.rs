//! The lines and the cells of a table in text, however it is separated, quoted and commented.

use std::borrow::Cow;

/// In order of preference. A space stands for any run of white space.
pub const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
/// How many lines a quoted cell may run over.
const MAX_QUOTED_LINES: usize = 50;

/// The lines with their numbers, less blank rows, rows of bare separators, rules and Markdown fences.
pub fn logical_lines(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = text.lines().zip(1..);
    let is_open =
        |line: &str| line.contains('"') && line.bytes().filter(|&byte| byte == b'"').count() % 2 == 1;
    let joined = std::iter::from_fn(move || {
        let (line, number) = lines.next()?;
        let opens_cell = is_open(line)
            && (line.starts_with('"') || [",\"", ";\"", "\t\""].iter().any(|start| line.contains(start)));
        let further = lines
            .clone()
            .take(if opens_cell { MAX_QUOTED_LINES } else { 0 })
            .position(|later| is_open(later.0));
        let rest = lines.by_ref().take(further.map_or(0, |count| count + 1));
        Some((number, rest.fold(Cow::from(line), |joined, later| format!("{joined} {}", later.0).into())))
    });
    joined.filter(|(_, line)| {
        !line.starts_with("```") && line.chars().any(|c| !(c.is_whitespace() || ",;|\"-=:+".contains(c)))
    })
}

pub fn without_comment_mark(line: &str) -> Option<&str> {
    let line = line.trim_start().trim_start_matches('"');
    ["#", "%", "//"].iter().find_map(|mark| line.strip_prefix(mark)).filter(|_| !is_spreadsheet_error(line))
}

/// `#DIV/0!`, `#N/A`, `####` and their like start as comments do, but stand for a number that is lost.
fn is_spreadsheet_error(text: &str) -> bool {
    let Some((cell, rest)) = text
        .strip_prefix('#')
        .map(|text| text.split_at(text.find([',', ';', '\t', '|', ' ', '"']).unwrap_or(text.len())))
    else {
        return false;
    };
    let is_code = cell.ends_with(['!', '?']) && cell.len() > 1 && !cell.contains(char::is_lowercase);
    let is_overflow = cell.len() > 1 && cell.chars().all(|c| c == '#') && rest.starts_with([',', ';', '\t']);
    is_code || is_overflow || ["N/A", "NV", "N/D"].contains(&cell)
}

/// The line without a comment at its end, which starts with one of `marks`.
pub fn before_comment<'a>(line: &'a str, marks: [&str; 2]) -> &'a str {
    let found = line.contains('#').then(|| marks.iter().filter_map(|mark| line.find(mark)).min()).flatten();
    let is_comment = |&at: &usize| {
        line[..at].matches('"').count().is_multiple_of(2) && !is_spreadsheet_error(&line[at + 1..])
    };
    found.filter(is_comment).map_or(line, |at| &line[..at])
}

/// Hands over each cell, without its quotes and the blanks around it.
#[inline]
pub fn for_each_cell(line: &str, separator: u8, mut take: impl FnMut(&str)) {
    let ends_cell = |byte: &u8| *byte == separator || (separator == b' ' && *byte == b'\t');
    let mut rest = if separator == b' ' { line.trim() } else { line };
    loop {
        let start = rest.bytes().position(|byte| byte != b' ').unwrap_or(rest.len());
        let quoted =
            if rest.as_bytes().get(start) == Some(&b'"') { closing_quote(rest, start) } else { None };
        let from = quoted.unwrap_or(start);
        let end =
            rest.as_bytes()[from..].iter().position(ends_cell).map_or(rest.len(), |length| from + length);
        let cell = &rest[start..end];
        match (cell.as_bytes(), quoted) {
            ([b'#'..=b'~', .., b'#'..=b'~'], None) => take(cell),
            (_, Some(_)) if cell.contains("\"\"") => {
                take(cell.trim().trim_matches('"').replace("\"\"", "\"").trim())
            }
            _ => take(cell.trim().trim_matches('"').trim()),
        }
        let Some(after) = rest.get(end + 1..) else { return };
        rest = if separator == b' ' { after.trim_start() } else { after };
    }
}

/// Where the quote that opens at `start` closes. Two in a row stand for one.
fn closing_quote(text: &str, start: usize) -> Option<usize> {
    let mut from = start + 1;
    loop {
        let at = from + text[from..].find('"')?;
        if text.as_bytes().get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        from = at + 2;
    }
}

pub fn cells(line: &str, separator: u8) -> Vec<String> {
    let mut cells = Vec::new();
    for_each_cell(line, separator, |cell| cells.push(cell.into()));
    cells
}

/// How many cells there are up to the last that holds anything.
pub fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
