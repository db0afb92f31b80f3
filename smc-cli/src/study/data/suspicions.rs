//! What would make a data set's learning curve look better, or worse, than it is.

use std::collections::HashSet;

use super::columns::Content;
use super::features::{Feature, Matrix};
use super::table::DataTable;

/// With fewer rows, an honest column is too likely to look like an ID or a leak.
const ENOUGH_ROWS: usize = 20;
/// Whole numbers without a telling name must differ in this many rows, or else rise from row to row.
const ENOUGH_DISTINCT: usize = 100;
const ID_WORDS: [&str; 6] = ["id", "index", "idx", "row", "key", "uuid"];

pub fn warnings(table: &DataTable, rows: &[usize], matrix: &Matrix, signs: &[f64]) -> Vec<String> {
    let ranges = Ranges::new(matrix, signs);
    let of_feature = |feature: &Feature| {
        let fault = match (is_id(table, rows, feature), ranges.gives_label_away(feature, rows.len())) {
            (true, _) => "looks like an ID, which says nothing about new rows",
            (_, true) => "gives the label away, since it alone separates the classes",
            _ => return None,
        };
        Some(format!("{} {fault}; if so, leave it out with ⟨ignore⟩", table.column_name(feature.column)))
    };
    let columns = matrix.features.iter().filter(|_| rows.len() >= ENOUGH_ROWS).filter_map(of_feature);
    let repeats = repeats(matrix).map(|(count, [first, second])| {
        let (first, second) = (table.place(rows[first]), table.place(rows[second]));
        let subject = if count == 1 { "1 row repeats".into() } else { format!("{count} rows repeat") };
        format!("{subject} an earlier one, as {second} does {first}; duplicates leak from the training set into the test")
    });
    repeats.into_iter().chain(columns).collect()
}

fn is_id(table: &DataTable, rows: &[usize], feature: &Feature) -> bool {
    if feature.content == Content::Texts {
        return 10 * feature.span.len() >= 9 * rows.len();
    }
    let values = || rows.iter().map(|&row| table.row(row)[feature.column].value());
    let distinct_among = |count: usize| {
        let distinct = values().take(count).map(f64::to_bits).collect::<HashSet<_>>().len();
        distinct as f64 / count.min(rows.len()) as f64
    };
    if values().take(3).any(|value| value.fract() != 0.0) {
        return false;
    }
    let heading = &table.headings[feature.column];
    let is_id_word = |word: &str| ID_WORDS.contains(&word.to_lowercase().as_str());
    let is_named = heading.ends_with("Id")
        || heading.ends_with("ID")
        || heading.split(['_', ' ', '.', '-']).any(is_id_word);
    let least = if is_named { 0.8 } else { 0.99 };
    distinct_among(ENOUGH_ROWS) >= least
        && values().all(|value| value.fract() == 0.0)
        && distinct_among(10_000) >= least
        && (is_named || rows.len() >= ENOUGH_DISTINCT || values().is_sorted())
}

/// The least and the greatest value of each column of the matrix, in each class.
struct Ranges([Vec<[f64; 2]>; 2]);

impl Ranges {
    fn new(matrix: &Matrix, signs: &[f64]) -> Self {
        let mut ranges = [(); 2].map(|()| vec![[f64::INFINITY, f64::NEG_INFINITY]; matrix.width]);
        for (pattern, &sign) in matrix.inputs.chunks_exact(matrix.width).zip(signs) {
            for ([low, high], &x) in ranges[usize::from(sign > 0.0)].iter_mut().zip(pattern) {
                (*low, *high) = (if x < *low { x } else { *low }, if x > *high { x } else { *high });
            }
        }
        Self(ranges)
    }

    fn gives_label_away(&self, feature: &Feature, rows: usize) -> bool {
        let mut pairs = feature.span.clone().map(|j| (self.0[0][j], self.0[1][j]));
        match feature.content {
            // Each text stands in one class only.
            Content::Texts => {
                (2..=rows / 5).contains(&feature.span.len()) && pairs.all(|(a, b)| a[1] < 1.0 || b[1] < 1.0)
            }
            Content::Numbers | Content::Nothing => pairs.all(|(a, b)| a[1] < b[0] || b[1] < a[0]),
        }
    }
}

/// How many rows have the features of an earlier one, and the first such pair.
fn repeats(matrix: &Matrix) -> Option<(usize, [usize; 2])> {
    let pattern = |i: usize| &matrix.inputs[i * matrix.width..][..matrix.width];
    let mix = |hash: u64, x: &f64| (hash.rotate_left(29) ^ x.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut hashes: Vec<(u64, usize)> =
        matrix.inputs.chunks_exact(matrix.width).map(|row| row.iter().fold(1, mix)).zip(0..).collect();
    hashes.sort_unstable();
    let pairs = hashes.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| [pair[0].1, pair[1].1]);
    let pairs: Vec<[usize; 2]> = pairs.filter(|&[a, b]| pattern(a) == pattern(b)).collect();
    Some((pairs.len(), *pairs.iter().min_by_key(|pair| pair[1])?))
}
