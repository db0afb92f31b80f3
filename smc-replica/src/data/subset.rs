//! Where M is far below n, some of the rows have the same learning curve as all of them, to within their sampling error.

use smc_core::Dataset;
use smc_core::linalg::add_scaled;

/// The fewest rows of a subset. An error of 0.1 is then off by at most 0.002.
const FEWEST_ROWS: usize = 20_000;
/// With so many rows for each pattern, that sampling error is at most half of the theory's own allowance.
const ROWS_PER_PATTERN: usize = 100;
/// And so many of the rarest class.
const ROWS_PER_CLASS: usize = 400;
/// Subsets come in sizes that differ by this factor, so that neighbouring points share one.
const STEP: usize = 3;

/// How many rows the theory takes for so many patterns.
pub fn rows_for(data: &Dataset, patterns: usize) -> usize {
    let rows = data.shape().0;
    if rows < 2 * FEWEST_ROWS {
        return rows;
    }
    let rarest = data.class_sizes().into_iter().min().unwrap_or(rows).max(1);
    let needed =
        (ROWS_PER_PATTERN as f64 * patterns as f64).max(ROWS_PER_CLASS as f64 * rows as f64 / rarest as f64);
    let sizes = std::iter::successors(Some(FEWEST_ROWS), |size| size.checked_mul(STEP));
    sizes.take_while(|&size| size <= rows / 2).find(|&size| size as f64 >= needed).unwrap_or(rows)
}

/// Every so-manieth row, in the order of the classes, and within each of how typical a row is. So a subset has the file's share
/// of each class, and of the hard rows. A regression's order is that of its targets.
pub fn stratified(data: &Dataset, count: usize) -> Dataset {
    let (rows, centre) = (data.shape().0, data.means());
    let mut members = vec![Vec::new(); data.class_count().max(1)];
    (0..rows).for_each(|row| members[data.class_of(row)].push(row));
    let mut order = Vec::with_capacity(rows);
    for own in members {
        let mut keys: Vec<f64> = own.iter().map(|&row| data.labels()[row]).collect();
        if !data.is_regression() {
            let mut direction = data.subset(&own).means();
            add_scaled(&mut direction, -1.0, &centre);
            data.products(own.iter().copied(), &direction, &mut keys);
        }
        let mut keyed: Vec<(f64, usize)> = keys.into_iter().zip(own).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        order.extend(keyed.into_iter().map(|entry| entry.1));
    }
    let place = |i: usize| ((i as f64 + 0.5) * rows as f64 / count as f64) as usize;
    data.subset(&Vec::from_iter((0..count).map(|i| order[place(i)])))
}
