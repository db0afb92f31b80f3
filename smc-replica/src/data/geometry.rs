//! The linear algebra of a data set's theories. Each pass over the rows takes O(nN²), on all threads.
//!
//! With UᵀU = r + Σ A z zᵀ = G⁻¹, a row whitens to y = U⁻ᵀz. Then χ = |y|², and v = yᵀ(Σ D y yᵀ)y.

use std::sync::Arc;

use smc_core::linalg::{Rows, Symmetric, Triangular, add_scaled, dot, vectorized};
use smc_core::{Cancellation, Result};

/// Rows are cut into blocks by their shape alone, so that no digit depends on the threads.
const MAX_BLOCKS: usize = 64;

/// Where work runs, and what stops it.
#[derive(Debug, Clone, Default)]
pub struct Workers {
    #[cfg_attr(not(feature = "threads"), expect(dead_code, reason = "there is one thread"))]
    pub is_parallel: bool,
    pub cancellation: Cancellation,
}

impl Workers {
    /// The result for each item, in order.
    pub fn map<I: Send, T: Send>(&self, items: Vec<I>, work: impl Fn(I) -> T + Sync + Send) -> Vec<T> {
        #[cfg(feature = "threads")]
        if self.is_parallel && items.len() > 1 {
            use rayon::prelude::*;
            return items.into_par_iter().map(work).collect();
        }
        items.into_iter().map(work).collect()
    }
}

struct Block {
    first: usize,
    rows: Rows,
    whitened: Rows,
    everyone: Vec<u32>,
}

impl Block {
    fn part<'a>(&self, values: &'a [f64]) -> &'a [f64] {
        &values[self.first..][..self.rows.count()]
    }

    fn outer_products(&self, rows: &Rows, weights: &[f64]) -> Symmetric {
        let terms: Vec<_> = self.everyone.iter().copied().zip(self.part(weights).iter().copied()).collect();
        let mut sum = Symmetric::zeros(rows.width());
        sum.add_outer_products(rows, &terms);
        sum
    }
}

/// G for one set of A, with each row's χ.
#[derive(Clone)]
pub struct Covariance {
    factor: Arc<Symmetric>,
    pub chi: Vec<f64>,
}

impl Covariance {
    /// Gx.
    pub fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut solved = x.to_vec();
        self.factor.solve(&mut solved);
        solved
    }
}

/// The rows, without the signs of their labels, which no product here depends on. So all classes share them.
pub struct Geometry {
    blocks: Vec<Block>,
    /// The columns before the bias, if there is one.
    features: usize,
    pub workers: Workers,
}

impl Geometry {
    fn block_count(count: usize, width: usize) -> usize {
        (count / 128).min((count / width / 4).max(2)).clamp(1, MAX_BLOCKS)
    }

    /// The bytes of the rows, their whitened copy, and the matrices.
    pub fn memory(count: usize, width: usize) -> f64 {
        let matrices = Self::block_count(count, width) as f64 + 3.0;
        8.0 * (width as f64 + 8.0) * (2.0 * count as f64 + matrices * (width as f64 + 72.0))
    }

    /// `fill` writes one row, which has `features` entries and then one for the bias if `has_bias`.
    pub fn new(
        (count, features): (usize, usize),
        has_bias: bool,
        workers: Workers,
        fill: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Self {
        let width = features + usize::from(has_bias);
        let length = count.div_ceil(Self::block_count(count, width));
        let blocks = workers.map((0..count).step_by(length).collect(), |first| {
            let [mut rows, whitened] = [(); 2].map(|()| Rows::zeros(length.min(count - first), width));
            (0..rows.count()).for_each(|i| fill(first + i, &mut rows.row_mut(i)[..width]));
            Block { first, everyone: rows.indices(), rows, whitened }
        });
        Self { blocks, features, workers }
    }

    /// A vector of weights, with the padding that the rows have.
    pub fn zeros(&self) -> Vec<f64> {
        vec![0.0; self.blocks[0].rows.stride()]
    }

    pub fn features(&self) -> usize {
        self.features
    }

    fn each<T: Send>(&self, work: impl Fn(&Block) -> T + Sync + Send) -> Vec<T> {
        self.workers.map(self.blocks.iter().collect(), work)
    }

    fn total(parts: Vec<Symmetric>) -> Symmetric {
        parts.into_iter().reduce(Symmetric::plus).expect("there is at least one block")
    }

    /// The G of these A and of r. It whitens the rows.
    pub fn covariance(&mut self, r: f64, a: &[f64]) -> Result<Covariance> {
        let go_on = self.workers.cancellation.clone();
        let curvature = Self::total(self.each(|block| block.outer_products(&block.rows, a)));
        let mut factor = Symmetric::zeros(curvature.size());
        factor.assign_shifted(&curvature, |j, _| if j < self.features { r } else { 0.0 });
        drop(curvature);
        go_on.check()?;
        factor.factorize(1e-15);
        let (inverse, stride) = (Triangular::inverse_of(&factor), self.zeros().len());
        let chi = self.workers.map(self.blocks.iter_mut().collect(), |block| {
            let mut chi = Vec::with_capacity(block.everyone.len());
            let batches = block.whitened.data_mut().chunks_mut(Triangular::BATCH * stride);
            let originals = block.rows.data().chunks(Triangular::BATCH * stride);
            for (batch, original) in batches.zip(originals).take_while(|_| go_on.check().is_ok()) {
                batch.copy_from_slice(original);
                inverse.apply(batch);
                append_products(batch, batch, stride, &mut chi);
            }
            chi
        });
        go_on.check()?;
        Ok(Covariance { factor: Arc::new(factor), chi: chi.concat() })
    }

    /// Each row's v for these D, with the last [`covariance`](Self::covariance).
    pub fn noise(&self, d: &[f64]) -> Result<Vec<f64>> {
        let (go_on, stride) = (&self.workers.cancellation, self.zeros().len());
        let noise = Self::total(self.each(|block| block.outer_products(&block.whitened, d)));
        let form = Triangular::of_quadratic_form(&noise);
        let forms = self.each(|block| {
            let (mut found, mut product) = (Vec::with_capacity(block.everyone.len()), Vec::new());
            for batch in
                block.whitened.data().chunks(Triangular::BATCH * stride).take_while(|_| go_on.check().is_ok())
            {
                batch.clone_into(&mut product);
                form.apply(&mut product);
                append_products(batch, &product, stride, &mut found);
            }
            found
        });
        go_on.check()?;
        Ok(forms.concat())
    }

    /// z·w for each row.
    pub fn fields(&self, w: &[f64]) -> Vec<f64> {
        let of_block = |block: &Block| {
            let mut fields = vec![0.0; block.rows.count()];
            block.rows.project(&block.everyone, w, &mut fields);
            fields
        };
        self.each(of_block).concat()
    }

    fn sum(&self, add: impl Fn(&Block, &mut [f64]) + Sync + Send) -> Vec<f64> {
        let (mut total, zeros) = (self.zeros(), self.zeros());
        let of_block = |block: &Block| {
            let mut sum = zeros.clone();
            add(block, &mut sum);
            sum
        };
        self.each(of_block).iter().for_each(|part| add_scaled(&mut total, 1.0, part));
        total
    }

    /// Σ coefficient·z.
    pub fn combination(&self, coefficients: &[f64]) -> Vec<f64> {
        self.sum(|block, sum| block.rows.combine(&block.everyone, block.part(coefficients), sum))
    }

    /// (Σ weight·z zᵀ)w.
    pub fn weighted_square(&self, weights: &[f64], w: &[f64]) -> Vec<f64> {
        self.sum(|block, sum| {
            let mut fields = vec![0.0; block.everyone.len()];
            block.rows.weighted_square(&block.everyone, block.part(weights), w, &mut fields, sum);
        })
    }
}

/// The product of each of some rows with its partner. None is negative but by rounding.
fn append_products(rows: &[f64], partners: &[f64], stride: usize, products: &mut Vec<f64>) {
    vectorized(
        #[inline(always)]
        || {
            for (row, partner) in rows.chunks(stride).zip(partners.chunks(stride)) {
                products.push(dot(row, partner).max(0.0));
            }
        },
    );
}
