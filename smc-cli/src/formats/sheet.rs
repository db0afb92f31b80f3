//! Tables of numbers under a header, with any usual separator, and with titles and comments around them.

use serde_json::Value;

use super::lines::{SEPARATORS, before_comment, cells, filled, logical_lines, without_comment_mark};
use super::number::Marks;
use crate::study::{Layout, SheetRow};
use crate::wording::{plain_name, suggestion};
use crate::{Error, Result};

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
        let plain = plain_name(heading);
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

    /// The line as a header, if it names every required column.
    fn header(&self, line: usize, text: &str) -> Option<Header> {
        let bare = without_comment_mark(text);
        SEPARATORS.into_iter().find_map(|separator| {
            let headings = split(bare.unwrap_or(text), separator);
            let has = |name: &&str| headings.iter().any(|heading| self.column(heading) == Some(*name));
            (headings.len() > 1 && self.required.iter().all(has)).then_some(Header {
                line,
                separator,
                headings,
                is_commented: bare.is_some(),
            })
        })
    }
}

fn split(line: &str, separator: u8) -> Vec<String> {
    cells(before_comment(line, [" #", "\t# "]), separator)
}

impl Sheet {
    pub fn parse(text: &str, layout: &Layout) -> Result<Self> {
        let mut lines: Vec<_> = logical_lines(text).map(|(line, text)| (line, text.into_owned())).collect();
        join_stacked_header(&mut lines);
        let header = find_header(&lines, layout)?;
        let mut records = Vec::new();
        for (line, text) in
            lines.iter().filter(|(line, text)| *line > header.line && without_comment_mark(text).is_none())
        {
            let mut cells = split(text, header.separator);
            // R's write.table puts a quoted row name before each row, and no heading above it.
            if header.separator == b' ' && text.starts_with('"') && cells.len() == header.headings.len() + 1 {
                cells.remove(0);
            }
            // A header that comes again is where two files were joined.
            if cells == header.headings {
                continue;
            }
            let expected = filled(&header.headings);
            // Only the cells of columns that are not read may be left off the end.
            let needed = header
                .headings
                .iter()
                .rposition(|heading| layout.column(heading).is_some_and(|name| !layout.text.contains(&name)))
                .map_or(0, |last| last + 1);
            if filled(&cells) > expected
                || cells.len() < if header.separator == b' ' { expected } else { needed }
            {
                let hint = if header.separator == b',' && cells.len() > expected {
                    "; with decimal commas, separate the cells by semicolons"
                } else {
                    ""
                };
                return Err(Error::Input(format!(
                    "line {line}: expected {expected} cells, separated as in the header on line {}, but found {}{hint}",
                    header.line,
                    cells.len()
                )));
            }
            records.push((*line, cells));
        }
        Self::from_records(&header, &records, layout)
    }

    /// The `rows` of a saved result. Its rows count as lines.
    pub fn from_json(saved: &Value, layout: &Layout) -> Result<Self> {
        let rows = saved["rows"].as_array().map_or(&[][..], Vec::as_slice);
        let headings: Vec<String> =
            rows.first().and_then(Value::as_object).map_or(Vec::new(), |row| row.keys().cloned().collect());
        let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let records: Vec<_> = rows
            .iter()
            .enumerate()
            .map(|(i, row)| (i + 1, headings.iter().map(|key| cell(&row[key])).collect()))
            .collect();
        Self::from_records(
            &Header { line: 0, separator: b',', headings, is_commented: false },
            &records,
            layout,
        )
    }

    fn from_records(header: &Header, records: &[(usize, Vec<String>)], layout: &Layout) -> Result<Self> {
        let mut columns: Vec<Option<&str>> =
            header.headings.iter().map(|heading| layout.column(heading)).collect();
        for (i, heading) in header.headings.iter().enumerate() {
            columns[i] =
                columns[i].or(layout.statistic(heading).filter(|&name| !columns.contains(&Some(name))));
        }
        if let Some(name) =
            layout.known().find(|name| columns.iter().filter(|column| **column == Some(name)).count() > 1)
        {
            return Err(Error::Input(format!(
                "line {}: the column `{name}` stands twice; keep one",
                header.line
            )));
        }
        if records.is_empty() {
            return Err(Error::Input("there are no rows under the header".into()));
        }
        let mut marks = Marks::default();
        for (column, cell) in records.iter().flat_map(|(_, cells)| columns.iter().zip(cells)) {
            if column.is_some_and(|name| !layout.text.contains(&name)) {
                marks.observe(cell);
            }
        }
        let read_row = |(line, cells): &(usize, Vec<String>)| {
            let mut row = SheetRow { line: *line, numbers: Vec::new(), texts: Vec::new() };
            for (name, cell) in
                columns.iter().zip(cells).filter_map(|(column, cell)| Some(((*column)?, cell)))
            {
                if layout.text.contains(&name) {
                    row.texts
                        .extend((marks.parse(cell) != Ok(None)).then(|| (name.into(), cell.to_lowercase())));
                } else {
                    let refusal = |cause| {
                        Error::Input(format!(
                            "line {line}: {name} cannot be '{}': {cause}",
                            cell.chars().take(40).collect::<String>()
                        ))
                    };
                    row.numbers.extend(marks.parse(cell).map_err(refusal)?.map(|typed| (name.into(), typed)));
                }
            }
            Ok(row)
        };
        let unknown = header
            .headings
            .iter()
            .zip(&columns)
            .filter(|(heading, column)| column.is_none() && !heading.is_empty());
        Ok(Self {
            rows: records.iter().map(read_row).collect::<Result<_>>()?,
            ignored: unknown.map(|(heading, _)| heading.clone()).collect(),
        })
    }
}

/// pandas writes `groupby().agg(["mean", "sem"])` with the quantities on one line, their statistics on the
/// next, and the names of the groups on a third. This makes them one line.
fn join_stacked_header(lines: &mut Vec<(usize, String)>) {
    let is_statistic = |cell: &String| {
        STATISTICS.iter().any(|statistic| statistic.0 == cell)
            || ["min", "max", "median", "var"].contains(&cell.as_str())
    };
    let stacked = (1..lines.len().min(20)).flat_map(|i| b"\t;,".map(|separator| (i, separator))).find(
        |&(i, separator)| {
            let cells = split(&lines[i].1, separator);
            cells.len() > 1
                && cells[0].is_empty()
                && cells.contains(&"mean".into())
                && cells.iter().all(|cell| cell.is_empty() || is_statistic(cell))
        },
    );
    let Some((i, separator)) = stacked else { return };
    let (names, statistics) = (split(&lines[i - 1].1, separator), split(&lines[i].1, separator));
    let is_of_groups = |cells: &Vec<String>| {
        cells.iter().zip(&statistics).all(|(cell, statistic)| statistic.is_empty() || cell.is_empty())
    };
    let groups = lines.get(i + 1).map(|line| split(&line.1, separator)).filter(is_of_groups);
    let mut quantity = "";
    let heading = |(j, statistic): (usize, &String)| {
        let own = names.get(j).map_or("", String::as_str);
        if statistic.is_empty() {
            return groups
                .as_ref()
                .and_then(|groups| groups.get(j))
                .filter(|name| !name.is_empty())
                .map_or(own, String::as_str)
                .to_owned();
        }
        // A spreadsheet merges the cells of one quantity, and writes only the first.
        quantity = if own.is_empty() { quantity } else { own };
        format!("{quantity}_{statistic}")
    };
    let joined = statistics
        .iter()
        .enumerate()
        .map(heading)
        .collect::<Vec<_>>()
        .join(&char::from(separator).to_string());
    let last = i + usize::from(groups.is_some());
    lines.splice(i - 1..=last, [(lines[last].0, joined)]);
}

/// The last line before the numbers that names the columns. A title may name them too, but comes first.
fn find_header(lines: &[(usize, String)], layout: &Layout) -> Result<Header> {
    let mut found: Option<Header> = None;
    for (line, text) in lines.iter().take(1000) {
        if let Some(header) = layout.header(*line, text) {
            found = found.filter(|earlier| header.is_commented && !earlier.is_commented).or(Some(header));
        } else if let Some(header) = &found
            && without_comment_mark(text).is_none()
        {
            let cells = split(text, header.separator);
            let is_number = |cell: &String| {
                Marks { point: true, comma: true }.parse(cell).is_ok_and(|typed| typed.is_some())
            };
            if cells.iter().filter(|cell| is_number(cell)).count() >= 2
                && cells.len() >= header.headings.len()
            {
                break;
            }
        }
    }
    found.ok_or_else(|| {
        let words = lines
            .iter()
            .take(5)
            .flat_map(|(_, text)| text.split([',', ';', '\t', ' ']))
            .filter(|word| word.len() > 3 && layout.column(word).is_none());
        let near_miss = words
            .map(|word| (word, suggestion(word, layout.required.iter().copied())))
            .find(|miss| !miss.1.is_empty());
        let hint = near_miss.map_or(String::new(), |(word, hint)| format!("; found `{word}`{hint}"));
        Error::Input(format!(
            "no header line names the columns; expected `{}` among them{hint}",
            layout.required.join("` and `")
        ))
    })
}
