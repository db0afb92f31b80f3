//! A data set's patterns, with all of their entries or with the nonzeros alone.

use std::sync::{Arc, OnceLock};

use super::Dataset;
use crate::linalg::{SparseRows, dot, vectorized};
use crate::numeric::compact;
use crate::{Error, Result};

/// Rows stay sparse if they have more cells than this, which the dense solvers would take milliseconds for.
const FEW_CELLS: f64 = 250_000.0;
/// And if at most this part of the cells is filled. A dense cell takes a tenth of the time of a sparse one.
const MAX_DENSITY: f64 = 0.05;
const LARGEST: f64 = 1e50;

#[derive(Debug, Clone)]
pub(super) enum Inputs {
    /// One pattern after another.
    Dense(Arc<Vec<f64>>),
    Sparse(Arc<SparseInputs>),
}

/// Each pattern is its row less the `offset`, so that centred rows stay sparse.
#[doc(hidden)]
#[derive(Debug)]
pub struct SparseInputs {
    pub rows: SparseRows,
    /// Empty for none.
    pub offset: Vec<f64>,
    dense: OnceLock<Vec<f64>>,
}

impl Inputs {
    pub fn sparse(rows: SparseRows, offset: Vec<f64>) -> Self {
        Self::Sparse(Arc::new(SparseInputs { rows, offset, dense: OnceLock::new() }))
    }
}

impl PartialEq for Inputs {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dense(a), Self::Dense(b)) => a == b,
            (Self::Sparse(a), Self::Sparse(b)) => (&a.rows, &a.offset) == (&b.rows, &b.offset),
            _ => false,
        }
    }
}

/// Refuses a pattern with an entry that is not finite, or so large that its powers would overflow.
fn admit(row: usize, pattern: &[f64]) -> Result<()> {
    // Without an early exit, this check vectorises.
    if pattern.iter().fold(true, |is_fine, x| is_fine & (x.abs() <= LARGEST)) {
        return Ok(());
    }
    let fault = pattern.iter().find(|x| x.is_nan() || x.abs() > LARGEST).map_or(f64::NAN, |x| *x);
    Err(Error::invalid("inputs", format!("{} in row {row}", compact(fault)), "finite numbers within ±1e50"))
}

fn admit_shape(numbers: usize, (patterns, features): (usize, usize), is_right: bool) -> Result<()> {
    if is_right && features > 0 && (1..=u32::MAX as usize).contains(&patterns) {
        return Ok(());
    }
    let given = format!("{numbers} numbers for {patterns} patterns of {features} features");
    Err(Error::invalid("inputs", given, "at least one pattern, and equally many numbers for each"))
}

impl Dataset {
    /// With the label +1 for each pattern.
    #[doc(hidden)]
    pub fn unlabelled(inputs: Vec<f64>, shape: (usize, usize)) -> Result<Self> {
        admit_shape(inputs.len(), shape, shape.0.checked_mul(shape.1) == Some(inputs.len()))?;
        inputs.chunks_exact(shape.1).enumerate().try_for_each(|(i, pattern)| admit(i, pattern))?;
        Ok(Self::of(Inputs::Dense(Arc::new(inputs)), shape))
    }

    /// Patterns in compressed rows, as scipy and most libraries keep them: row i has the `values` from `starts[i]` up to
    /// `starts[i + 1]`, in their `columns`. All have the label +1 until they are given [others](Self::with_labels).
    ///
    /// Large ones stay sparse through scaling, training and testing.
    ///
    /// ```
    /// let data = smc_core::Dataset::sparse(vec![0, 1, 2], vec![2, 0], vec![5.0, 7.0], 3)?.with_labels(&[1.0, -1.0])?;
    /// assert_eq!(data.pattern(0), [0.0, 0.0, 5.0]);
    /// # Ok::<(), smc_core::Error>(())
    /// ```
    pub fn sparse(starts: Vec<usize>, columns: Vec<u32>, values: Vec<f64>, features: usize) -> Result<Self> {
        Self::of_sparse_rows(SparseRows::from_parts(starts, columns, values, features)?)
    }

    #[doc(hidden)]
    pub fn of_sparse_rows(rows: SparseRows) -> Result<Self> {
        let shape = (rows.count(), rows.width());
        admit_shape(rows.nonzeros(), shape, true)?;
        if !Self::stays_sparse(shape, rows.nonzeros()) {
            return Self::unlabelled(rows.dense(&[]), shape);
        }
        rows.rows().enumerate().try_for_each(|(i, row)| admit(i, row.values))?;
        Ok(Self::of(Inputs::sparse(rows, Vec::new()), shape))
    }

    /// Whether a matrix is so large and so empty that only its nonzeros are kept.
    #[doc(hidden)]
    pub fn stays_sparse((patterns, features): (usize, usize), nonzeros: usize) -> bool {
        let cells = patterns as f64 * features as f64;
        cells > FEW_CELLS && nonzeros as f64 <= MAX_DENSITY * cells
    }

    #[doc(hidden)]
    pub fn sparse_inputs(&self) -> Option<&Arc<SparseInputs>> {
        match &self.inputs {
            Inputs::Dense(_) => None,
            Inputs::Sparse(sparse) => Some(sparse),
        }
    }

    /// One pattern after another. Sparse ones are written out in full when this is first called.
    #[inline]
    pub fn inputs(&self) -> &[f64] {
        match &self.inputs {
            Inputs::Dense(inputs) => inputs,
            Inputs::Sparse(sparse) => sparse.dense.get_or_init(|| sparse.rows.dense(&sparse.offset)),
        }
    }

    /// The features of one pattern, from [`inputs`](Self::inputs).
    ///
    /// # Panics
    ///
    /// If there is no such pattern.
    #[inline]
    pub fn pattern(&self, index: usize) -> &[f64] {
        &self.inputs()[index * self.features..][..self.features]
    }

    /// The bytes of the patterns as they are kept.
    #[doc(hidden)]
    pub fn memory(&self) -> f64 {
        let dense = 8.0 * self.labels.len() as f64 * self.features as f64;
        self.sparse_inputs().map_or(dense, |sparse| SparseRows::memory(sparse.rows.nonzeros()))
    }

    /// The bytes that [`inputs`](Self::inputs) would add to those.
    #[doc(hidden)]
    pub fn memory_if_dense(&self) -> f64 {
        self.sparse_inputs().map_or(0.0, |_| 8.0 * self.labels.len() as f64 * self.features as f64)
    }

    /// w·x for each of these patterns.
    #[doc(hidden)]
    pub fn products(&self, which: impl Iterator<Item = usize>, w: &[f64], out: &mut [f64]) {
        if let Some(sparse) = self.sparse_inputs() {
            let of_offset = dot(&sparse.offset, w);
            return out
                .iter_mut()
                .zip(which)
                .for_each(|(out, i)| *out = sparse.rows.row(i).dot(w) - of_offset);
        }
        let (inputs, features) = (self.inputs(), self.features);
        vectorized(
            #[inline(always)]
            || {
                for (out, i) in out.iter_mut().zip(which) {
                    *out = dot(w, &inputs[i * features..][..features]);
                }
            },
        );
    }

    pub(super) fn inputs_among(&self, which: &[usize]) -> Inputs {
        match self.sparse_inputs() {
            Some(sparse) => Inputs::sparse(sparse.rows.subset(which), sparse.offset.clone()),
            None => {
                Inputs::Dense(Arc::new(which.iter().map(|&i| self.pattern(i)).collect::<Vec<_>>().concat()))
            }
        }
    }
}
