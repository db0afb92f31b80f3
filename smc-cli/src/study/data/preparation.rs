//! Gives the columns of a table their roles, chooses its rows, and says what was done.

use smc_core::Dataset;

use super::classes::Classes;
use super::columns::{Content, Reading};
use super::examples::{Examples, Provenance};
use super::features::Matrix;
use super::suspicions;
use super::table::DataTable;
use crate::study::{Arguments, Cell, Parameter, Value};
use crate::wording::{counted, excerpt, listed};
use crate::{Error, Result};

/// Takes the parameters that say how the table is read.
pub fn examples(table: &DataTable, arguments: &mut Arguments) -> Result<Examples> {
    Preparation::new(table, arguments)?.finish()
}

/// A table whose columns have their roles.
struct Preparation<'a> {
    table: &'a DataTable,
    columns: Vec<(usize, Content)>,
    classes: Classes,
    label_name: String,
    labels_sha256: Option<String>,
    missing: Option<String>,
    is_standard: bool,
    reading: Vec<(&'static str, Value)>,
    left_out: Vec<String>,
}

fn names(arguments: &mut Arguments, parameter: &str) -> Vec<String> {
    match arguments.take(parameter) {
        Some(Value::List(items)) => items.iter().map(Value::to_string).collect(),
        Some(text) => text.to_string().split(',').map(String::from).collect(),
        None => Vec::new(),
    }
}

fn choice(arguments: &mut Arguments, parameter: &'static str, allowed: [&str; 2]) -> Result<Option<String>> {
    let given =
        arguments.take_text(parameter).or_else(|| Parameter::named(parameter)?.default().map(String::from));
    match given.map(|text| text.trim().to_lowercase()) {
        Some(text) if !allowed.contains(&text.as_str()) => {
            Err(Error::invalid(parameter, &text, allowed.join(" or ")))
        }
        known => Ok(known),
    }
}

impl<'a> Preparation<'a> {
    fn new(table: &'a DataTable, arguments: &mut Arguments) -> Result<Self> {
        if table.rows() == 0 {
            return Err(Error::Input("there are no rows".into()));
        }
        let (missing, scaling) = (
            choice(arguments, "missing", ["mean", "drop"])?,
            choice(arguments, "scaling", ["standard", "none"])?,
        );
        let (contents, mut left_out, mut columns) = (table.contents(), table.skipped.clone(), Vec::new());
        let ignored = names(arguments, "ignore").into_iter().map(|name| table.column_called("ignore", &name));
        let ignored = ignored.collect::<Result<std::collections::BTreeSet<_>>>()?;
        let named =
            arguments.get("label").map(|name| table.column_called("label", &name.to_string())).transpose()?;
        for column in (0..table.width()).filter(|&column| Some(column) != named && !ignored.contains(&column))
        {
            match contents[column] {
                _ if table.is_index(column) => left_out.push("the index column".into()),
                Content::Nothing if table.headings[column].is_empty() && !table.lines.is_empty() => {}
                Content::Nothing => left_out.push(format!("the empty {}", table.column_name(column))),
                Content::Numbers | Content::Texts => columns.push(column),
            }
        }
        left_out
            .extend((!ignored.is_empty()).then(|| listed(ignored.iter().map(|&i| table.column_name(i)), 5)));

        let asked = ["positive", "negative"].map(|parameter| names(arguments, parameter));
        let asked_for = asked.each_ref().map(Vec::as_slice);
        let (classes, label_name, labels_sha256, source) = match arguments.take("labels") {
            Some(Value::DataTable(labels)) => {
                arguments.refuse(&["label"], "beside ⟨labels⟩")?;
                columns.extend(named);
                let classes =
                    classes_beside(table, &labels, asked_for).map_err(|error| error.at(&labels.name))?;
                (classes, labels.name.clone(), labels.sha256.clone(), ("labels", labels.name.as_str().into()))
            }
            Some(other) => {
                return Err(Error::invalid(
                    "labels",
                    &other.to_string(),
                    "a table that has been read already",
                ));
            }
            None => {
                arguments.take("label");
                let label = named.or_else(|| table.usual_label(&columns));
                let label =
                    label.ok_or_else(|| Error::Input("there is no column left for the label".into()))?;
                columns.retain(|&column| column != label);
                if columns.is_empty() {
                    return Err(Error::Input(
                        "there is no column beside the label; are the cells separated?".into(),
                    ));
                }
                let classes = Classes::new(table, label, contents[label], asked_for)?;
                (classes, table.column_name(label), None, ("label", table.column_value(label)))
            }
        };
        // The rest may be thousands of labels, and is saved only where it is one.
        let class = |parameter: &'static str, sign: f64, asked: &[String]| {
            Some(classes.names(sign))
                .filter(|own| own.len() == 1 || !asked.is_empty())
                .map(|own| (parameter, own.into()))
        };
        let reading = [
            Some(source),
            class("positive", 1.0, &asked[0]),
            class("negative", -1.0, &asked[1]),
            (!ignored.is_empty())
                .then(|| ("ignore", Value::List(ignored.iter().map(|&i| table.column_value(i)).collect()))),
            missing.as_deref().map(|missing| ("missing", missing.into())),
            scaling.as_deref().map(|scaling| ("scaling", scaling.into())),
        ];
        Ok(Self {
            table,
            columns: columns.into_iter().map(|column| (column, contents[column])).collect(),
            reading: reading.into_iter().flatten().collect(),
            classes,
            label_name,
            labels_sha256,
            missing,
            is_standard: scaling.as_deref() == Some("standard"),
            left_out,
        })
    }

    /// The rows of the two classes, less those that lack a cell and are to be dropped.
    fn rows(&mut self) -> Result<Vec<usize>> {
        let (table, mut rows, mut of_others, mut incomplete) = (self.table, Vec::new(), 0, 0);
        let refusal = |row: usize, what: &str| {
            let advice = "give ⟨missing⟩ drop to leave such rows out, or mean to fill in their cells";
            Error::about("missing", format!("{}: {what} is missing; {advice}", table.place(row)))
        };
        for row in 0..table.rows() {
            let gap = match self.classes.of(row) {
                None => Some("the label".into()),
                Some((_, None)) => {
                    of_others += 1;
                    continue;
                }
                Some(_) if self.missing.as_deref() == Some("mean") => None,
                Some(_) => {
                    self.first_gap(row)?.map(|column| format!("the cell in {}", table.column_name(column)))
                }
            };
            match gap {
                Some(what) if self.missing.is_none() => return Err(refusal(row, &what)),
                Some(_) => incomplete += 1,
                None => rows.push(row),
            }
        }
        for (count, why) in [(of_others, "of other classes"), (incomplete, "with missing cells")] {
            self.left_out.extend((count > 0).then(|| format!("{} {why}", counted(count, "row"))));
        }
        Ok(rows)
    }

    fn first_gap(&self, row: usize) -> Result<Option<usize>> {
        let (entries, mut first) = (self.table.row(row), None);
        for &(column, content) in self.columns.iter().filter(|(column, _)| entries[*column].value().is_nan())
        {
            first = first
                .or(matches!(self.table.read(row, column, content)?, Reading::Missing).then_some(column));
        }
        Ok(first)
    }

    fn finish(mut self) -> Result<Examples> {
        let (table, rows) = (self.table, self.rows()?);
        let (cells, signs): (Vec<&Cell>, Vec<f64>) = rows
            .iter()
            .filter_map(|&row| self.classes.of(row))
            .map(|(cell, sign)| (cell, sign.unwrap_or_default()))
            .unzip();
        let positives = signs.iter().filter(|&&sign| sign > 0.0).count();
        if positives == 0 || positives == rows.len() || rows.len() < 3 {
            let counts =
                format!("{positives} positive and {} negative rows are left", rows.len() - positives);
            return Err(Error::Input(format!("{counts}; it takes both classes, and three rows")));
        }
        let matrix = Matrix::new(table, &rows, &self.columns)?;
        let is_constant =
            || matrix.inputs.chunks(matrix.width).all(|row| row == &matrix.inputs[..matrix.width]);
        if matrix.width == 0 || is_constant() {
            return Err(Error::Input("no column varies, so there is nothing to learn from".into()));
        }
        let warnings =
            table.doubts.iter().cloned().chain(suspicions::warnings(table, &rows, &matrix, &signs));
        let warnings = warnings.map(|warning| format!("{}: {warning}", table.name)).collect();
        let texts = matrix.features.iter().filter(|feature| feature.content == Content::Texts);
        let (texts, indicators) =
            (texts.clone().count(), texts.map(|feature| feature.span.len()).sum::<usize>());
        let data = Dataset::new(matrix.inputs, (rows.len(), matrix.width), &signs)?;
        let data = if self.is_standard { data.standardised()? } else { data };
        let features = data.shape().1;
        self.left_out
            .extend((features < matrix.width).then(|| counted(matrix.width - features, "constant feature")));

        let class = |sign: f64| listed(self.classes.names(sign).iter().map(|name| excerpt(name)), 10);
        let (label, negatives) = (&self.label_name, rows.len() - positives);
        let parts = [
            Some(format!("{}: {} rows, {}", table.name, rows.len(), counted(features, "feature"))),
            (texts > 0).then(|| format!("{} became {indicators} of 0 and 1", counted(texts, "text column"))),
            Some(format!(
                "labels from {label}: {positives} positive ({}), {negatives} negative ({})",
                class(1.0),
                class(-1.0)
            )),
            (matrix.filled > 0)
                .then(|| format!("filled with means: {}", counted(matrix.filled, "missing cell"))),
            (!self.left_out.is_empty())
                .then(|| format!("dropped: {}", listed(self.left_out.iter().cloned(), 10))),
        ];
        let summary = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let (sha256, labels_sha256) = (table.sha256.clone(), self.labels_sha256);
        Ok(Examples {
            name: table.name.clone(),
            provenance: Provenance { sha256, labels_sha256, rows: rows.len(), features, summary },
            reading: self.reading,
            data: Some(data),
            row_names: rows.iter().map(|&row| table.line(row)).zip(cells.into_iter().cloned()).collect(),
            warnings,
        })
    }
}

/// The classes from a file of their own, which has a label for each row, in one column or in one row.
fn classes_beside(table: &DataTable, labels: &DataTable, asked: [&[String]; 2]) -> Result<Classes> {
    let turned = (labels.rows() == 1).then(|| DataTable {
        headings: vec![String::new()],
        lines: Vec::new(),
        ..labels.clone()
    });
    // A short column may not show that it has a header, but the count does.
    let first = || labels.entries[0];
    let has_header = labels.width() == 1
        && labels.rows() == table.rows() + 1
        && labels.vocabulary.word(first()).is_some()
        && !labels.entries[1..].contains(&first());
    let without_header = || DataTable {
        entries: labels.entries[1..].into(),
        lines: labels.lines.iter().skip(1).copied().collect(),
        ..labels.clone()
    };
    let mended = turned.or_else(|| has_header.then(without_header));
    let labels = mended.as_ref().unwrap_or(labels);
    if labels.rows() != table.rows() {
        return Err(Error::about(
            "labels",
            format!("⟨labels⟩ has {} rows, and ⟨dataset⟩ {}", labels.rows(), table.rows()),
        ));
    }
    match (0..labels.width()).filter(|&column| !labels.is_index(column)).collect::<Vec<_>>()[..] {
        [only] => Classes::new(labels, only, labels.contents()[only], asked),
        ref several => {
            Err(Error::about("labels", format!("⟨labels⟩ has {} columns, and must have one", several.len())))
        }
    }
}
