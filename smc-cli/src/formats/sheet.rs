//! Tables of numbers under a header, with any usual separator, and with titles and comments around them.

use std::collections::HashSet;

use serde_json::Value;

use super::records::{Dialect, Record, Records, SEPARATORS, after_comment_mark, decimal_comma_hint};
use super::results::unescaped;
use crate::audit::Layout;
use crate::ingest::{Marks, is_spreadsheet_error};
use crate::parameters::formulas::{WITH_FORMULAS, assignment, is_name, parameters_in};
use crate::parameters::{SheetRow, headings};
use crate::wording::{excerpt, joined, plain_name, suggestion};
use crate::{Error, Result};

/// The header is looked for in so many lines.
const MAX_LINES_ABOVE: usize = 1000;
/// What pandas' `agg` calls a statistic, and the ending that smc gives its column.
const STATISTICS: [(&str, &str); 7] = [
    ("mean", ""),
    ("sem", "_se"),
    ("se", "_se"),
    ("stderr", "_se"),
    ("std", "_std"),
    ("count", "_count"),
    ("size", "_count"),
];

#[derive(Debug)]
pub struct Sheet {
    pub rows: Vec<SheetRow>,
    /// The headings that name no known column.
    pub ignored: Vec<String>,
}

struct Header {
    line: usize,
    separator: u8,
    headings: Vec<String>,
    is_commented: bool,
}

impl Layout {
    fn known(&self) -> impl Iterator<Item = &str> {
        self.required
            .iter()
            .copied()
            .chain(self.optional.iter().map(String::as_str))
            .chain(self.text.iter().copied())
    }

    fn column(&self, heading: &str) -> Option<&str> {
        // A kernel's R_2 is not a regression's r2.
        let plain = plain_name(Some(heading).filter(|heading| !headings::is_order(heading))?);
        let is_plural = |name: &str| name.len() > 3 && plain.strip_suffix('s') == Some(name);
        self.known()
            .find(|name| *name == heading)
            .or_else(|| self.known().find(|name| plain_name(name) == plain))
            .or_else(|| self.known().find(|name| is_plural(name)))
    }

    /// The column for a heading such as `eps_g_mean` or `eps_g_sem`.
    fn statistic(&self, heading: &str) -> Option<&str> {
        let (name, last) = heading.rsplit_once(['_', '.', ' '])?;
        let ending = STATISTICS.iter().find(|statistic| statistic.0.eq_ignore_ascii_case(last))?.1;
        self.column(&format!("{name}{ending}"))
    }

    /// The places of the columns that hold a parameter of some formula, in the flags or in the table itself.
    fn assigned_among(&self, headings: &[String], records: &[Record]) -> Vec<usize> {
        let has_formulas =
            |&i: &usize| self.column(&headings[i]).is_some_and(|name| WITH_FORMULAS.contains(&name));
        let cells = |i: usize| records.iter().filter_map(move |record| record.cells.get(i));
        let formulas: HashSet<&String> = (0..headings.len()).filter(has_formulas).flat_map(cells).collect();
        let names = formulas.into_iter().flat_map(|formula| parameters_in(unescaped(formula)));
        let names: HashSet<String> = names.chain(self.assigned.clone()).collect();
        (0..headings.len())
            .filter(|&i| names.contains(&headings[i]) && headings::is_free(&headings[i]))
            .collect()
    }

    /// The last record before the numbers that names every required column. A title may name them too, but comes first.
    fn header(&self, records: &[Record], comments: &HashSet<usize>, separator: u8) -> Option<Header> {
        let is_number =
            |cell: &&String| Marks::POINT.or(Marks::COMMA).parse(cell).is_ok_and(|typed| typed.is_some());
        let mut found: Option<Header> = None;
        for Record { line, cells } in records {
            let is_commented = comments.contains(line);
            let has = |name: &&str| cells.iter().any(|heading| self.column(heading) == Some(*name));
            if cells.len() > 1 && self.required.iter().all(has) {
                let header = Header { line: *line, separator, headings: cells.clone(), is_commented };
                found = found.filter(|earlier| is_commented && !earlier.is_commented).or(Some(header));
            } else if found.as_ref().is_some_and(|header| cells.len() >= header.headings.len())
                && !is_commented
                && cells.iter().filter(is_number).count() >= 2
            {
                break;
            }
        }
        found
    }

    fn no_header(&self, text: &str) -> Error {
        let words = text.lines().take(5).flat_map(|line| line.split([',', ';', '\t', ' ']));
        let near_miss = words
            .filter(|word| word.len() > 3 && self.column(word).is_none())
            .map(|word| (word, suggestion(word, self.required.iter().copied())))
            .find(|miss| !miss.1.is_empty());
        let hint =
            near_miss.map_or(String::new(), |(word, hint)| format!("; found `{}`{hint}", excerpt(word)));
        let names = self.required.join("` and `");
        bad_input!("no header line names the columns; expected `{names}` among them{hint}")
    }
}

/// How many cells there are up to the last that holds anything.
fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The text without the comments that end its lines. A whole line of comment may be the header, so it loses only
/// its mark and its quotes, and the set has its number.
fn without_comments(text: &str) -> (String, HashSet<usize>) {
    let is_lost_number = |rest: &str| {
        let cell = rest.split([',', ';', '\t', '|', ' ', '"']).next().unwrap_or(rest);
        let is_rule =
            cell.chars().all(|letter| letter == '#') && !rest[cell.len()..].starts_with([',', ';', '\t']);
        (is_spreadsheet_error(cell) && !is_rule) || ["#N/A", "#NV", "#N/D"].contains(&cell)
    };
    let (mut bare, mut comments) = (String::with_capacity(text.len()), HashSet::new());
    for (line, number) in text.lines().zip(1..) {
        let start = line.trim_start().trim_start_matches('"');
        let comment =
            after_comment_mark(start).filter(|_| !is_lost_number(start)).map(|rest| rest.replace('"', ""));
        comments.extend(comment.is_some().then_some(number));
        let line = comment.as_deref().unwrap_or(line);
        let starts_comment = |&at: &usize| {
            (line[..at].ends_with(' ') || (line[..at].ends_with('\t') && line[at + 1..].starts_with(' ')))
                && line[..at].matches('"').count().is_multiple_of(2)
                && !is_lost_number(&line[at..])
        };
        let end = line.match_indices('#').map(|found| found.0).find(starts_comment);
        bare.extend([&line[..end.unwrap_or(line.len())], "\n"]);
    }
    (bare, comments)
}

impl Sheet {
    pub fn parse(text: &str, layout: &Layout) -> Result<Self> {
        let (text, comments) = without_comments(text);
        let records = |separator| Records::new(&text, Dialect::with(separator));
        let header = |separator| {
            let mut start: Vec<Record> = records(separator).take(MAX_LINES_ABOVE).flatten().collect();
            join_stacked_header(&mut start);
            layout.header(&start, &comments, separator)
        };
        let header = SEPARATORS
            .into_iter()
            .rev()
            .filter_map(header)
            .max_by_key(|found| (!found.is_commented, found.line));
        let header = header.ok_or_else(|| layout.no_header(&text))?;
        let (expected, is_spaced) = (filled(&header.headings), header.separator == b' ');
        // Only the cells of columns that are not read may be left off the end.
        let is_read =
            |heading: &String| layout.column(heading).is_some_and(|name| !layout.text.contains(&name));
        let needed = if is_spaced {
            expected
        } else {
            header.headings.iter().rposition(is_read).map_or(0, |last| last + 1)
        };
        let (lines, mut rows): (Vec<&str>, _) = (text.lines().collect(), Vec::new());
        for record in records(header.separator) {
            let Record { line, mut cells } = record?;
            // R's write.table puts a quoted row name before each row, and no heading above it.
            if is_spaced && lines[line - 1].starts_with('"') && cells.len() == header.headings.len() + 1 {
                cells.remove(0);
            }
            // A header that comes again is where two files were joined.
            if line <= header.line || comments.contains(&line) || cells == header.headings {
                continue;
            } else if filled(&cells) > expected || cells.len() < needed {
                let hint = if cells.len() > expected { decimal_comma_hint(header.separator) } else { "" };
                bail!(
                    "line {line}: expected {expected} cells, separated as in the header on line {}, but found {}{hint}",
                    header.line,
                    cells.len()
                );
            }
            rows.push(Record { line, cells });
        }
        Self::from_records(&header, &rows, layout)
    }

    /// The `rows` of a saved result. Its rows count as lines.
    pub fn from_json(saved: &Value, layout: &Layout) -> Result<Self> {
        let rows = saved["rows"].as_array().map_or(&[][..], Vec::as_slice);
        let headings: Vec<String> =
            rows.first().and_then(Value::as_object).map_or(Vec::new(), |row| row.keys().cloned().collect());
        let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let record = |(row, line): (&Value, _)| Record {
            line,
            cells: headings.iter().map(|key| cell(&row[key])).collect(),
        };
        let records: Vec<_> = rows.iter().zip(1..).map(record).collect();
        let header = Header { line: 0, separator: b',', headings, is_commented: false };
        Self::from_records(&header, &records, layout)
    }

    fn from_records(header: &Header, records: &[Record], layout: &Layout) -> Result<Self> {
        let mut columns: Vec<Option<&str>> =
            header.headings.iter().map(|heading| layout.column(heading)).collect();
        for (i, heading) in header.headings.iter().enumerate() {
            columns[i] =
                columns[i].or(layout.statistic(heading).filter(|&name| !columns.contains(&Some(name))));
        }
        let assigned = layout.assigned_among(&header.headings, records);
        assigned.iter().for_each(|&i| columns[i] = None);
        if let Some(name) =
            layout.known().find(|name| columns.iter().filter(|column| **column == Some(name)).count() > 1)
        {
            bail!("line {}: the column `{name}` stands twice; keep one", header.line);
        }
        if records.is_empty() {
            bail!("there are no rows under the header");
        }
        let mut marks = Marks::default();
        for (column, cell) in records.iter().flat_map(|record| columns.iter().zip(&record.cells)) {
            if column.is_some_and(|name| !layout.text.contains(&name)) {
                marks.observe(cell);
            }
        }
        let of_parameters =
            records.iter().flat_map(|record| assigned.iter().filter_map(|&i| record.cells.get(i)));
        of_parameters.for_each(|cell| marks.observe(cell));
        let read_row = |Record { line, cells }: &Record| {
            let mut row = SheetRow { line: *line, ..SheetRow::default() };
            let number = |name: &str, cell: &str| {
                let refusal =
                    |cause| bad_input!("line {line}: {name} cannot be '{}': {cause}", excerpt(cell));
                marks.parse(cell).map_err(refusal)
            };
            let mut assignments = Vec::new();
            for (i, (column, cell)) in columns.iter().zip(cells).enumerate() {
                match (*column, &header.headings[i]) {
                    (None, name) if assigned.contains(&i) => {
                        assignments.extend(number(name, cell)?.map(|typed| assignment(name, typed.value)));
                    }
                    (Some(name), _) if !layout.text.contains(&name) => {
                        row.numbers.extend(number(name, cell)?.map(|typed| (name.into(), typed)));
                    }
                    (Some(name), _) if marks.parse(cell) != Ok(None) => {
                        let is_formula = WITH_FORMULAS.contains(&name) && !is_name(cell);
                        let text = if is_formula { unescaped(cell).into() } else { cell.to_lowercase() };
                        row.texts.push((name.into(), text));
                    }
                    _ => {}
                }
            }
            row.texts.extend((!assignments.is_empty()).then(|| ("set".into(), joined(assignments, ","))));
            Ok(row)
        };
        let is_unknown = |&(i, heading): &(usize, &String)| {
            columns[i].is_none() && !assigned.contains(&i) && !heading.is_empty()
        };
        let unknown = header.headings.iter().enumerate().filter(is_unknown);
        Ok(Self {
            rows: records.iter().map(read_row).collect::<Result<_>>()?,
            ignored: unknown.map(|(_, heading)| heading.clone()).collect(),
        })
    }
}

/// pandas writes `groupby().agg(["mean", "sem"])` with the quantities on one line, their statistics on the
/// next, and the names of the groups on a third. This makes them one line.
fn join_stacked_header(records: &mut Vec<Record>) {
    let is_statistic = |cell: &String| {
        STATISTICS.iter().any(|statistic| statistic.0 == cell)
            || ["min", "max", "median", "var"].contains(&cell.as_str())
    };
    let is_of_statistics = |cells: &[String]| {
        cells[0].is_empty()
            && cells.contains(&"mean".into())
            && cells.iter().all(|cell| cell.is_empty() || is_statistic(cell))
    };
    let Some(i) = (1..records.len()).find(|&i| is_of_statistics(&records[i].cells)) else { return };
    let (names, statistics) = (&records[i - 1].cells, &records[i].cells);
    let is_of_groups = |cells: &&Vec<String>| {
        cells.iter().zip(statistics).all(|(cell, statistic)| statistic.is_empty() || cell.is_empty())
    };
    let groups = records.get(i + 1).map(|record| &record.cells).filter(is_of_groups);
    let mut quantity = "";
    let heading = |(j, statistic): (usize, &String)| {
        let above = names.get(j).map_or("", String::as_str);
        if statistic.is_empty() {
            let group = groups.and_then(|groups| groups.get(j)).filter(|name| !name.is_empty());
            return group.map_or(above, String::as_str).to_owned();
        }
        // A spreadsheet merges the cells of one quantity, and writes only the first.
        quantity = if above.is_empty() { quantity } else { above };
        format!("{quantity}_{statistic}")
    };
    let last = i + usize::from(groups.is_some());
    let joined =
        Record { line: records[last].line, cells: statistics.iter().enumerate().map(heading).collect() };
    records.splice(i - 1..=last, [joined]);
}
