//! The matrices that `scipy.sparse.save_npz` writes: an array for each part of their format.

use smc_core::linalg::SparseRows;

use super::npy;
use crate::Result;
use crate::ingest::{DataTable, Entry};
use crate::wording::excerpt;

/// `member` gives the bytes of the array with this name.
pub fn parse(mut member: impl FnMut(&str) -> Result<Vec<u8>>, mut table: DataTable) -> Result<DataTable> {
    let malformed = || bad_input!("its arrays do not make a sparse matrix");
    let empty = DataTable::new("", table.memory_limit);
    let mut array = |name: &str| npy::flat(&member(name)?, empty.clone()).map_err(|error| error.at(name));
    let format = array("format")?;
    let format = format.entries.first().map(|&entry| format.vocabulary.text(entry)).unwrap_or_default();
    let values = array("data")?.entries;
    let mut indices = |name: &str| -> Result<Vec<usize>> {
        let index =
            |entry: Entry| Some(entry.value()).filter(|x| *x >= 0.0 && x.fract() == 0.0).map(|x| x as usize);
        array(name)?.entries.into_iter().map(|entry| index(entry).ok_or_else(malformed)).collect()
    };
    let [rows, width] = indices("shape")?.try_into().map_err(|_| malformed())?;
    table.has_room_for(rows, 1).and(table.has_room_for(1, width))?;
    // Row i of a compressed matrix has the values from indptr[i] up to indptr[i + 1].
    let expanded = |starts: Vec<usize>| {
        (0..values.len()).map(|k| starts.partition_point(|&start| start <= k).wrapping_sub(1)).collect()
    };
    let (in_rows, in_columns): (Vec<usize>, Vec<usize>) = match format.as_str() {
        "csr" => (expanded(indices("indptr")?), indices("indices")?),
        "csc" => (indices("indices")?, expanded(indices("indptr")?)),
        "coo" => (indices("row")?, indices("col")?),
        other => {
            bail!("it is a sparse matrix in the format '{}'; save its .tocsr()", excerpt(other));
        }
    };
    let is_within =
        |indices: &[usize], end: usize| indices.len() == values.len() && indices.iter().all(|&i| i < end);
    if !is_within(&in_rows, rows) || !is_within(&in_columns, width) {
        return Err(malformed());
    }
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by_key(|&k| in_rows[k]);
    let starts = (0..=rows).map(|i| order.partition_point(|&k| in_rows[k] < i)).collect();
    let (columns, values) = order.iter().map(|&k| (in_columns[k] as u32, values[k].value())).unzip();
    table.guesses.push("the format as a sparse matrix".into());
    table.with_sparse(SparseRows::from_parts(starts, columns, values, width)?, vec![String::new(); width])
}
