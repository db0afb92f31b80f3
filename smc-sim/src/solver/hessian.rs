//! Newton directions: solves (I + κ·Σ ω·z·zᵀ)·d = −g over the rows z that have curvature.
//!
//! Conjugate gradients serve while they are cheaper. After that the sum is kept as a matrix and factored,
//! in single precision while its pivots allow. A bias has no 1 on the diagonal.

use std::rc::Rc;

use super::conjugate::conjugate_gradients;
use super::matrix::Matrix;
use super::passes::Passes;
use super::{Design, Failure, Solved};
use smc_core::linalg::{Rows, Symmetric};

/// The bias's entry on the diagonal: too small to slow Newton's method, and well above rounding.
const BIAS_RIDGE: f64 = 1e-9;
/// Conjugate gradients crawl once the squares of the features differ by more than this factor.
const EVEN_FEATURES: f64 = 1e6;

/// The rows with curvature, and the weights ω and scale κ of their outer products.
pub struct Curvature<'a> {
    pub which: &'a [u32],
    pub weights: &'a [f64],
    pub scale: f64,
}

impl Curvature<'_> {
    /// The diagonal of I. The bias gets a tiny entry, so that a flat equation still has a direction.
    #[inline]
    pub fn ridge(&self, design: &Design, i: usize) -> f64 {
        if design.bias_column() == Some(i) {
            BIAS_RIDGE * (self.scale * design.scales.typical).min(1.0)
        } else {
            1.0
        }
    }
}

pub struct Direction {
    pub step: Vec<f64>,
    /// Z·step on the rows with curvature, and κ·Σ ω·z·zᵀ·step, if they came for free.
    pub products: Option<(Vec<f64>, Vec<f64>)>,
}

/// What Newton's steps on one training set keep from one to the next.
#[derive(Default)]
pub struct Hessian {
    /// The rows that conjugate gradients have read so far.
    read: f64,
    copy: Option<Rc<Rows<f32>>>,
    single: Option<Matrix<f32>>,
    /// The last κ at which the pivots were too small for `single`.
    ill_conditioned_at: Option<f64>,
    double: Option<Matrix<f64>>,
}

impl Hessian {
    /// The rows in single precision, which are copied when first asked for.
    pub fn single_rows(&mut self, design: &Design) -> Rc<Rows<f32>> {
        self.copy.get_or_insert_with(|| Rc::new(design.rows().in_single_precision())).clone()
    }

    /// The direction, with a residual of at most `accuracy` times the gradient.
    pub fn direction(
        &mut self,
        design: &Design,
        passes: Passes,
        curvature: &Curvature,
        gradient: &[f64],
        accuracy: f64,
    ) -> Solved<Direction> {
        let is_even = design.scales.row_square < EVEN_FEATURES * design.scales.least;
        if self.single.is_none() && self.double.is_none() && is_even {
            let direction = match passes {
                Passes::Double(rows) => {
                    conjugate_gradients(design, rows, curvature, gradient, accuracy, &mut self.read)
                }
                Passes::Single(rows) => {
                    conjugate_gradients(design, rows, curvature, gradient, accuracy, &mut self.read)
                }
            };
            if let Some(direction) = direction {
                return Ok(direction);
            }
        }
        if design.is_wide() {
            return Err(Failure::not_converged(
                1.0,
                "there are too many features for Newton's matrix".into(),
            ));
        }
        if let Passes::Single(rows) = passes
            && self.ill_conditioned_at.is_none_or(|scale| curvature.scale < scale)
        {
            let matrix = self.single.get_or_insert_with(|| Matrix::new(rows));
            if matrix.prepare(design, rows, curvature) {
                return Ok(Direction { step: matrix.direction(rows, gradient), products: None });
            }
            self.ill_conditioned_at = Some(curvature.scale);
        }
        let rows = design.rows();
        let matrix = self.double.get_or_insert_with(|| Matrix::new(rows));
        matrix.factor(design, rows, curvature);
        Ok(Direction { step: matrix.direction(rows, gradient), products: None })
    }

    /// The Cholesky factor of the matrix divided by κ.
    pub fn factor(&mut self, design: &Design, curvature: &Curvature) -> &Symmetric {
        let rows = design.rows();
        self.double.get_or_insert_with(|| Matrix::new(rows)).factor(design, rows, curvature)
    }
}
