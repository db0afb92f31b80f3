//! From the chosen rows and columns to a matrix: a 0/1 column for each category, and means for what is missing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::content::{Column, Content, Reading};
use super::table::DataTable;
use super::vocabulary::{Entry, folded, normalised};
use crate::{Error, Result};

/// Spreadsheets change the case of these.
pub const ANSWERS: [&str; 4] = ["true", "false", "yes", "no"];
/// A column that varies by less than this part of its size holds one number and its rounding errors.
/// Spreadsheets keep 15 digits, and a sum loses one or two more.
const ROUNDING_NOISE: f64 = 1e-13;

/// One column of the table, and its place in the matrix.
pub struct Feature {
    pub column: Column,
    pub span: Range<usize>,
    /// For categories, each one's spellings, and each spelling's offset in the span.
    pub categories: Vec<BTreeSet<String>>,
    offsets: HashMap<Entry, usize>,
}

impl Feature {
    fn new(table: &DataTable, rows: &[usize], column: Column, start: usize) -> Self {
        let Content::Categories { is_declared, has_na } = column.content else {
            return Self { column, span: start..start + 1, categories: Vec::new(), offsets: HashMap::new() };
        };
        let entries: HashSet<Entry> = rows.iter().map(|&row| table.row(row)[column.index]).collect();
        let mut alike = HashMap::<String, (BTreeSet<String>, Vec<Entry>)>::new();
        for entry in entries.into_iter().filter(|&entry| table.vocabulary.is_category(entry, has_na)) {
            let text = table.vocabulary.text(entry);
            let answer = ANSWERS.iter().find(|answer| answer.eq_ignore_ascii_case(&text));
            let text = answer.map_or(text, |&answer| answer.into());
            let category =
                alike.entry(if is_declared { normalised(&text) } else { folded(&text) }).or_default();
            category.0.insert(text);
            category.1.push(entry);
        }
        let mut alike: Vec<_> = alike.into_values().collect();
        alike.sort_by(|a, b| a.0.cmp(&b.0));
        let offsets =
            alike.iter().zip(0..).flat_map(|(same, i)| same.1.iter().map(move |&entry| (entry, i))).collect();
        let span = start..start + alike.len();
        Self { column, span, categories: alike.into_iter().map(|same| same.0).collect(), offsets }
    }

    pub fn is_categorical(&self) -> bool {
        matches!(self.column.content, Content::Categories { .. })
    }
}

pub struct Matrix {
    pub features: Vec<Feature>,
    pub width: usize,
    /// Row after row.
    pub inputs: Vec<f64>,
    /// How many cells were missing.
    pub filled: usize,
}

impl Matrix {
    /// `admit` may refuse the number of rows and of features, before any memory is taken for them.
    pub fn new(
        table: &DataTable,
        rows: &[usize],
        columns: Vec<Column>,
        admit: &dyn Fn(usize, usize) -> Result<()>,
    ) -> Result<Self> {
        let (mut features, mut width) = (Vec::new(), 0);
        for column in columns {
            let feature = Feature::new(table, rows, column, width);
            width = feature.span.end;
            features.push(feature);
        }
        let fits = |width| table.has_room_for(rows.len(), width).and_then(|()| admit(rows.len(), width));
        fits(width).map_err(|error| match features.iter().max_by_key(|feature| feature.span.len()) {
            Some(widest)
                if 2 * widest.span.len() > width.max(2)
                    || fits(width - widest.span.len()).is_ok() && widest.span.len() > 1 =>
            {
                let (name, count) = (table.column_name(widest.column.index), widest.span.len());
                Error::about(
                    "ignore",
                    format!("{error}; {name} has {count} different texts, so leave it out with ⟨ignore⟩"),
                )
            }
            _ => error,
        })?;
        let mut matrix = Self { features, width, inputs: vec![0.0; rows.len() * width], filled: 0 };
        for (pattern, &row) in matrix.inputs.chunks_exact_mut(width.max(1)).zip(rows) {
            for feature in &matrix.features {
                match table.read(row, feature.column.index, &feature.column.content)? {
                    Reading::Number(number) => pattern[feature.span.start] = number,
                    Reading::Category(entry) => pattern[feature.span.start + feature.offsets[&entry]] = 1.0,
                    Reading::Missing => {
                        pattern[feature.span.clone()].fill(f64::NAN);
                        matrix.filled += 1;
                    }
                }
            }
        }
        if matrix.filled > 0 && width > 0 {
            matrix.fill_with_means();
        }
        (0..width).for_each(|j| matrix.remove_rounding_noise(j));
        Ok(matrix)
    }

    fn fill_with_means(&mut self) {
        // A running mean leaves a constant column exactly constant.
        let mut means = vec![(0.0, 0.0); self.width];
        for pattern in self.inputs.chunks_exact(self.width) {
            for (x, (mean, count)) in pattern.iter().zip(&mut means).filter(|pair| !pair.0.is_nan()) {
                *count += 1.0;
                *mean += (x - *mean) / *count;
            }
        }
        for pattern in self.inputs.chunks_exact_mut(self.width) {
            pattern.iter_mut().zip(&means).filter(|pair| pair.0.is_nan()).for_each(|(x, mean)| *x = mean.0);
        }
    }

    /// Makes a feature constant that is so but for rounding, which scaling would blow up. Whole numbers are exact.
    fn remove_rounding_noise(&mut self, j: usize) {
        let (first, values) = (self.inputs[j], || self.inputs[j..].iter().step_by(self.width));
        if values().all(|x| (x - first).abs() <= ROUNDING_NOISE * first.abs())
            && values().any(|x| x.fract() != 0.0)
        {
            self.inputs[j..].iter_mut().step_by(self.width).for_each(|x| *x = first);
        }
    }
}
