//! A table as a file, and back.

use std::fmt::Write as _;

use serde_json::{Map, Value as Json, json};
use smc_core::Observable;
use smc_replica::Status as Regime;

use super::json::{self, Checksum};
use crate::study::{Cell, Column, ColumnKind, Parameter, Status, Table};
use crate::wording::visible;
use crate::{ClaimVerdict, Result, Verdict};

/// The control characters that a cell of CSV may hold, since it is quoted.
const KEPT_IN_CSV: [char; 2] = ['\n', '\t'];

/// Whether a spreadsheet would run this text, so that an apostrophe must go before it.
fn needs_apostrophe(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}

pub(super) fn unescaped(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(text)
}

/// How a table is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned and rounded, for reading by eye. It leaves out columns that say nothing.
    Table,
    /// Every digit, between commas.
    Csv,
    /// Every digit, between tabs.
    Tsv,
    /// Every digit, with the request and a checksum.
    Json,
}

impl Format {
    /// The format with this name or file extension, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let named = [("table", Self::Table), ("csv", Self::Csv), ("tsv", Self::Tsv), ("json", Self::Json)];
        named.into_iter().find(|entry| entry.0.eq_ignore_ascii_case(name)).map(|entry| entry.1)
    }
}

/// The table as the text of a file.
pub fn write(table: &Table, format: Format) -> String {
    match format {
        Format::Table => aligned(table),
        Format::Csv => separated(table, b','),
        Format::Tsv => separated(table, b'\t'),
        Format::Json => to_json(table, None::<(_, std::iter::Empty<_>)>),
    }
}

/// One object, with each row on a line of its own. A shard adds its name and its trials.
pub(crate) fn to_json(table: &Table, shard: Option<(String, impl Iterator<Item = Json>)>) -> String {
    let mut request = table.request().map_or(json!({}), json::request_to_json);
    let (name, trials) = shard.unzip();
    name.into_iter().for_each(|name| request["shard"] = json!(name));
    let (heading, mut checksum) = (Json::Object(json::heading(request)), Checksum::new(0));
    checksum.add(&heading);
    let mut text = format!(
        "{{\"schema\":{},\"version\":{},\n\"request\":{}",
        heading["schema"], heading["version"], heading["request"]
    );
    let mut add_list = |key: &str, items: &mut dyn Iterator<Item = Json>| {
        checksum.add_key(key);
        text += &format!(",\n\"{key}\":[");
        for (i, item) in items.enumerate() {
            checksum.add(&item);
            // Writing to a string cannot fail.
            let _ = write!(text, "{}\n{item}", if i > 0 { "," } else { "" });
        }
        text += "\n]";
    };
    let field =
        |column: &Column, i: usize| (column.name().to_owned(), json::cell_to_json(&column.cells()[i]));
    let row = |i| table.columns().iter().map(|column| field(column, i)).collect::<Map<_, _>>().into();
    add_list("rows", &mut (0..table.len()).map(row));
    trials.into_iter().for_each(|mut trials| add_list("trials", &mut trials));
    text + ",\n" + &checksum.into_field() + "}\n"
}

fn separated(table: &Table, separator: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    let field = |cell: &Cell| match cell {
        Cell::Text(text) if needs_apostrophe(text) && text.parse::<f64>().is_err() => {
            format!("'{}", visible(text, &KEPT_IN_CSV))
        }
        Cell::Text(text) => visible(text, &KEPT_IN_CSV),
        other => other.to_string(),
    };
    // Writing to memory cannot fail.
    drop(writer.write_record(table.columns().iter().map(Column::name)));
    (0..table.len()).for_each(|i| {
        drop(writer.write_record(table.columns().iter().map(|column| field(&column.cells()[i]))))
    });
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// Whether a column would only repeat a default or the command line.
fn says_nothing(table: &Table, column: &Column, index: usize, of_formulas: &[&str]) -> bool {
    let is_default = |cell: &Cell| *cell == Cell::Missing || matches!(cell.text(), Some("smc" | "given"));
    let mut of_model = Parameter::of_model().map(Parameter::column);
    let is_of_model =
        index > 0 && (of_model.any(|name| name == column.name()) || of_formulas.contains(&column.name()));
    let is_idle = |cell: &Cell| is_default(cell) || (column.name() == "constant" && *cell == Cell::Count(0));
    // A kernel that is named without its G has had it looked for.
    let is_found = column.name() == "rbf_gamma" && table.rows().any(|row| row.text("kernel") == Some("rbf"));
    column.cells().iter().all(is_idle) || (is_of_model && !column.varies() && !is_found)
}

/// Whether a column is its namesake over again, as the classes' errors are where the classes are alike.
fn is_echo(table: &Table, column: &Column) -> bool {
    let (name, ending) = column.name().strip_suffix("_se").map_or((column.name(), ""), |name| (name, "_se"));
    let namesake = Observable::named(name).and_then(|observable| observable.entry().often_equals);
    let is_same = |(cell, other): (&Cell, &Cell)| cell.rounded(9) == other.rounded(9);
    namesake
        .and_then(|namesake| table.column(&format!("{}{ending}", namesake.name())))
        .is_some_and(|other| column.cells().iter().zip(other.cells()).all(is_same))
}

fn aligned(table: &Table) -> String {
    let of_formulas = table.formula_parameters();
    let is_shown = |&(i, column): &(usize, &Column)| {
        !says_nothing(table, column, i, &of_formulas) && !is_echo(table, column)
    };
    let shown = table.columns().iter().enumerate().filter(is_shown);
    let entry = |column: &Column, line: usize| {
        let is_error = column.name().ends_with("_se")
            || ["residual", "max_gap", "tolerance", "z", "difference", "allowance"].contains(&column.name());
        line.checked_sub(1).map_or(column.name().into(), |i| {
            visible(&column.cells()[i].rounded(if is_error { 2 } else { 6 }), &[])
        })
    };
    let width = |column: &Column| {
        (0..=table.len()).map(|line| entry(column, line).chars().count()).max().unwrap_or(0)
    };
    let columns: Vec<(&Column, usize)> = shown.map(|(_, column)| (column, width(column))).collect();
    let line = |line: usize| {
        let padded: String =
            columns.iter().map(|&(column, width)| format!("{:width$}  ", entry(column, line))).collect();
        format!("{}\n", padded.trim_end())
    };
    (0..=table.len()).map(line).collect()
}

/// A result that any release of smc wrote, in any [`Format`], which is told by the content.
pub fn read(bytes: &[u8]) -> Result<Table> {
    let text = super::decode(bytes);
    if text.trim_start().starts_with('{') {
        let saved = json::parse_saved(&text)?;
        if json::is_intact(&saved, 0) == Some(false) {
            bail!("it is damaged: its checksum doesn't match");
        }
        return from_json(&saved);
    }
    match records(&text)?.split_first() {
        Some((names, rows))
            if names.len() > 1 && !rows.is_empty() && rows.iter().all(|row| row.len() == names.len()) =>
        {
            let column = |(i, name): (usize, &String)| {
                Column::new(name, rows.iter().map(|row| cell_from_text(name, &row[i])).collect())
            };
            Ok(Table::from_columns(names.iter().enumerate().map(column).collect()))
        }
        _ => Err(bad_input!("it is not a result of smc: expected JSON, or rows under a header")),
    }
}

/// The cells of each line, in CSV, TSV or the aligned format.
fn records(text: &str) -> Result<Vec<Vec<String>>> {
    let header = text.lines().next().unwrap_or_default();
    let Some(&separator) = b"\t,".iter().find(|&&separator| header.contains(char::from(separator))) else {
        let cell = |text: &str| if text == "-" { String::new() } else { text.into() };
        let cells =
            |line: &str| line.split("  ").map(str::trim).filter(|text| !text.is_empty()).map(cell).collect();
        return Ok(text.lines().map(cells).collect());
    };
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let records = reader.records().map(|record| Ok(record?.iter().map(String::from).collect()));
    records.collect::<csv::Result<_>>().map_err(|error| bad_input!("it is not a result of smc: {error}"))
}

pub(crate) fn from_json(saved: &Json) -> Result<Table> {
    let rows = saved["rows"].as_array().ok_or_else(|| bad_input!("it has no rows"))?;
    let cell = |name: &str, value: &Json| match value {
        Json::Null => Cell::Missing,
        Json::Bool(switch) => Cell::Switch(*switch),
        Json::Number(number) => {
            number.as_u64().map_or(Cell::Number(number.as_f64().unwrap_or(f64::NAN)), Cell::Count)
        }
        Json::String(text)
            if text.ends_with("inf") || kind_of(name).is_none() && text.parse::<f64>().is_err() =>
        {
            cell_from_text(name, text)
        }
        other => Cell::Text(other.as_str().map_or(other.to_string(), String::from).into()),
    };
    let names = rows.first().and_then(Json::as_object).into_iter().flat_map(Map::keys);
    let column = |name: &String| Column::new(name, rows.iter().map(|row| cell(name, &row[name])).collect());
    let mut table = Table::from_columns(names.map(column).collect());
    table.request = Some(json::request_from_json(&saved["request"])?);
    Ok(table)
}

/// What a column holds where its text alone would mislead: `1` may be a kernel, a count or a number.
fn kind_of(name: &str) -> Option<ColumnKind> {
    match name {
        "N" | "M" | "M_low" | "M_high" | "from_M" | "trials" | "trial" | "line" | "not_separable"
        | "constant" | "panel" => Some(ColumnKind::Count),
        "printed" | "series" => Some(ColumnKind::Text),
        _ => Parameter::of_model().find(|parameter| parameter.column() == name).map(Parameter::column_kind),
    }
}

fn cell_from_text(name: &str, text: &str) -> Cell {
    const REGIMES: [Regime; 7] = [
        Regime::Ok,
        Regime::RsUnstable,
        Regime::Constant,
        Regime::BiasUndetermined,
        Regime::Exact,
        Regime::Approximate,
        Regime::Extrapolated,
    ];
    let statuses = REGIMES
        .map(Status::Solved)
        .into_iter()
        .chain([Status::NotSeparable, Status::NotConverged, Status::OutOfReach])
        .map(Cell::Status);
    let verdicts = [Verdict::Agree, Verdict::Disagree, Verdict::Inconclusive].map(Cell::Verdict);
    let claims = [ClaimVerdict::Holds, ClaimVerdict::Erratum, ClaimVerdict::Fails].map(Cell::Claim);
    let parsed = match (name, kind_of(name)) {
        _ if text.is_empty() => Some(Cell::Missing),
        ("status" | "verdict", _) => {
            statuses.chain(verdicts).chain(claims).find(|cell| cell.text() == Some(text))
        }
        (_, Some(ColumnKind::Count)) => text.parse().ok().map(Cell::Count),
        (_, Some(ColumnKind::Switch)) => text.to_lowercase().parse().ok().map(Cell::Switch),
        // A row's target is a number, and a model's a formula, which is never constant.
        ("target", _) => text.parse().ok().map(Cell::Number),
        (_, Some(ColumnKind::Text)) => None,
        (_, Some(ColumnKind::Number) | None) => text.parse().ok().map(Cell::Number),
    };
    parsed.unwrap_or_else(|| Cell::Text(unescaped(text).into()))
}
