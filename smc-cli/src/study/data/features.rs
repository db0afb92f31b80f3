//! From the chosen rows and columns to a matrix: a 0/1 column for each value of a text, and means for what is missing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::columns::{Content, Reading};
use super::table::{DataTable, Entry};
use crate::{Error, Result};

/// Spreadsheets change the case of these.
const ANSWERS: [&str; 4] = ["true", "false", "yes", "no"];

/// One column of the table, and its place in the matrix.
pub struct Feature {
    pub column: usize,
    pub content: Content,
    pub span: Range<usize>,
    /// For texts, each one's offset in the span.
    offsets: HashMap<Entry, usize>,
}

pub struct Matrix {
    pub features: Vec<Feature>,
    pub width: usize,
    /// Row after row.
    pub inputs: Vec<f64>,
    /// How many cells were missing.
    pub filled: usize,
}

fn categories(table: &DataTable, rows: &[usize], column: usize) -> (HashMap<Entry, usize>, usize) {
    let mut offsets: HashMap<Entry, usize> = rows.iter().map(|&row| (table.row(row)[column], 0)).collect();
    offsets.remove(&Entry::MISSING);
    let mut by_name = BTreeMap::<String, Vec<Entry>>::new();
    for &entry in offsets.keys() {
        let text = table.vocabulary.text(entry);
        let answer = ANSWERS.iter().find(|answer| answer.eq_ignore_ascii_case(&text));
        by_name.entry(answer.map_or(text, |&answer| answer.into())).or_default().push(entry);
    }
    for (offset, entries) in by_name.values().enumerate() {
        offsets.extend(entries.iter().map(|&entry| (entry, offset)));
    }
    (offsets, by_name.len())
}

impl Matrix {
    pub fn new(table: &DataTable, rows: &[usize], columns: &[(usize, Content)]) -> Result<Self> {
        let (mut features, mut width) = (Vec::new(), 0);
        for &(column, content) in columns {
            let (offsets, count) =
                if content == Content::Texts { categories(table, rows, column) } else { (HashMap::new(), 1) };
            features.push(Feature { column, content, span: width..width + count, offsets });
            width += count;
        }
        table.has_room_for(rows.len(), width).map_err(|error| {
            match features.iter().max_by_key(|own| own.span.len()) {
                Some(widest) if widest.span.len() > 1 => {
                    let (name, count) = (table.column_name(widest.column), widest.span.len());
                    Error::about(
                        "ignore",
                        format!(
                            "{error}, since {name} has {count} different texts; leave it out with ⟨ignore⟩"
                        ),
                    )
                }
                _ => error,
            }
        })?;
        let mut matrix = Self { features, width, inputs: vec![0.0; rows.len() * width], filled: 0 };
        for (pattern, &row) in matrix.inputs.chunks_exact_mut(width.max(1)).zip(rows) {
            for feature in &matrix.features {
                match table.read(row, feature.column, feature.content)? {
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
}
