//! The problem that every solver here solves, and the certificate that each must earn.
//!
//! Z has the rows τx. With h = Zw + τb:
//!
//! ```text
//! primal   P(w, b) = ½|w|² + C·Σ ℓ(h)
//! dual     D(a)    = Σ −C·ℓ*(−a/C) − ½|Zᵀa|²,    with Σ τa = 0 if there is a bias
//! ```
//!
//! P ≥ D always, so (P − D)/P bounds how far both are from optimal.

use std::cell::OnceCell;

use smc_core::Loss;

use super::GAP_TOLERANCE;
use crate::data::KernelGram;
use crate::linalg::{Rows, dot};

/// Below this bound on the margin, relative to the rows' length, a set is not separable.
const MIN_MARGIN: f64 = 1e-9;

/// The training set as the solvers see it.
pub enum Design {
    /// The rows τx. With a bias, τ itself is one more column, and b one more weight.
    Features { rows: Rows, has_bias: bool },
    /// ZZᵀ alone, and a factor of it once a solver needs rows.
    Kernel { gram: KernelGram, factor: OnceCell<Rows> },
}

impl Design {
    pub fn count(&self) -> usize {
        match self {
            Self::Features { rows, .. } => rows.count(),
            Self::Kernel { gram, .. } => gram.count(),
        }
    }

    pub fn rows(&self) -> &Rows {
        match self {
            Self::Features { rows, .. } => rows,
            Self::Kernel { gram, factor } => factor.get_or_init(|| gram.factor()),
        }
    }

    pub fn bias_column(&self) -> Option<usize> {
        match self {
            Self::Features { rows, has_bias: true } => Some(rows.width() - 1),
            _ => None,
        }
    }

    /// The labels if there is a bias, and otherwise nothing.
    pub fn bias_labels(&self) -> Vec<f64> {
        self.bias_column()
            .map_or(Vec::new(), |column| (0..self.count()).map(|i| self.rows().row(i)[column]).collect())
    }

    /// The mean of |x|², from a sample of rows. It only sets scales.
    pub fn row_square(&self) -> f64 {
        match self {
            Self::Features { rows, .. } => {
                let sample = (0..rows.count()).step_by(rows.count().div_ceil(32));
                let mean = sample.clone().map(|i| self.weight_square(rows.row(i))).sum::<f64>()
                    / sample.len() as f64;
                if mean > 0.0 { mean } else { 1.0 }
            }
            Self::Kernel { gram, .. } => gram.diagonal(),
        }
    }

    /// |w|², without the bias.
    pub fn weight_square(&self, w: &[f64]) -> f64 {
        let weights = &w[..self.bias_column().unwrap_or(w.len())];
        dot(weights, weights)
    }

    /// Zᵀa.
    pub fn combination(&self, a: &[f64]) -> Vec<f64> {
        let (which, coefficients) = nonzero(a);
        let mut sum = vec![0.0; self.rows().stride()];
        self.rows().combine(&which, &coefficients, &mut sum);
        sum
    }

    /// Zw.
    pub fn fields(&self, w: &[f64]) -> Vec<f64> {
        let mut h = vec![0.0; self.count()];
        self.rows().project(&self.rows().indices(), w, &mut h);
        h
    }
}

/// The indices of the non-zero entries, and those entries.
pub fn nonzero(values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let (mut which, mut kept, mut count) = (vec![0; values.len()], vec![0.0; values.len()], 0);
    for (i, &value) in values.iter().enumerate() {
        // Without a branch, since the pattern is unpredictable.
        (which[count], kept[count]) = (i as u32, value);
        count += usize::from(value != 0.0);
    }
    which.truncate(count);
    kept.truncate(count);
    (which, kept)
}

/// As [`nonzero`], for values that belong to the rows `among`.
pub fn nonzero_among(among: &[u32], values: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let (mut which, values) = nonzero(values);
    which.iter_mut().for_each(|j| *j = among[*j as usize]);
    (which, values)
}

/// A primal and a dual point.
#[derive(Debug, Clone, Default)]
pub struct Iterate {
    /// The weights, then the bias. Empty if a kernel was solved without its factor.
    pub w: Vec<f64>,
    pub a: Vec<f64>,
    /// The aligned fields of `w`.
    pub h: Vec<f64>,
    /// The relative duality gap.
    pub gap: f64,
}

/// The dual of k = 1, k = 2 and the hard margin: minimise ½|Zᵀa|² + ½D|a|² − Σa over 0 ≤ a ≤ U.
#[derive(Debug, Clone, Copy)]
pub struct BoxDual {
    pub diagonal: f64,
    pub upper: f64,
}

/// C·ℓ. An infinite C is the hard margin.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub loss: Loss,
    pub c: f64,
}

impl Cost {
    pub const HARD: Self = Self { loss: Loss::HINGE, c: f64::INFINITY };

    pub fn is_hard(&self) -> bool {
        self.c.is_infinite()
    }

    pub fn as_box(&self) -> Option<BoxDual> {
        match self.loss.exponent() {
            Some(1.0) => Some(BoxDual { diagonal: 0.0, upper: self.c }),
            Some(2.0) => Some(BoxDual { diagonal: 0.5 / self.c, upper: f64::INFINITY }),
            _ => None,
        }
    }

    pub fn primal(&self, weight_square: f64, h: &[f64], stretch: f64) -> f64 {
        let slacks = h.iter().map(|h| (1.0 - stretch * h).max(0.0));
        let loss: f64 = match self.loss.exponent() {
            Some(1.0) => slacks.sum(),
            Some(2.0) => slacks.map(|slack| slack * slack).sum(),
            _ => h.iter().map(|h| self.loss.value(stretch * h)).sum(),
        };
        0.5 * stretch * stretch * weight_square + if loss == 0.0 { 0.0 } else { self.c * loss }
    }

    fn dual(&self, a: &[f64], combination_square: f64) -> f64 {
        let c = self.c;
        let entropy = |p: f64| if p > 0.0 && p < 1.0 { -p * p.ln() - (1.0 - p) * (-p).ln_1p() } else { 0.0 };
        let gain: f64 = match self.loss {
            Loss::Slack { k: 1.0, .. } => a.iter().sum(),
            Loss::Slack { k: 2.0, .. } | Loss::Square => a.iter().map(|a| a - 0.25 / c * a * a).sum(),
            Loss::Slack { k, .. } => {
                a.iter().map(|a| a - (k - 1.0) * c * (a / (k * c)).powf(k / (k - 1.0))).sum()
            }
            Loss::Logistic => a.iter().map(|a| c * entropy(a / c)).sum(),
            // A loss without a known conjugate can never be certified.
            _ => f64::NEG_INFINITY,
        };
        gain - 0.5 * combination_square
    }

    /// The relative duality gap, and the factor by which w must be stretched to have it.
    ///
    /// At a large C, fields that fall short of the margin by rounding alone would cost more than
    /// the tolerance, so w is also tried stretched until they reach it.
    pub fn gap(&self, a: &[f64], h: &[f64], weight_square: f64, combination_square: f64) -> (f64, f64) {
        let mut best = (self.primal(weight_square, h, 1.0), 1.0);
        if self.loss == Loss::HINGE {
            let lowest = a
                .iter()
                .zip(h)
                .fold(1.0, |lowest: f64, (&a, &h)| if a < self.c && h < lowest { h } else { lowest });
            let stretch = (1.0 + 4.0 * f64::EPSILON) / lowest;
            let stretched = if lowest > 0.5 { self.primal(weight_square, h, stretch) } else { f64::INFINITY };
            if stretched < best.0 {
                best = (stretched, stretch);
            }
        }
        let gap = 1.0 - self.dual(a, combination_square) / best.0;
        // A dual above the primal by more than rounding proves nothing either.
        (if gap.is_nan() { f64::INFINITY } else { gap.abs() }, best.1)
    }

    /// Whether |Zᵀa|/Σa, an upper bound on the margin, shows that there is no hard margin.
    pub fn is_infeasible(&self, a: &[f64], combination_square: f64, row_square: f64) -> bool {
        self.is_hard()
            && combination_square.max(0.0).sqrt() < MIN_MARGIN * row_square.sqrt() * a.iter().sum::<f64>()
    }

    /// The pair with its gap recomputed from the rows alone, if that is within tolerance.
    pub fn certify(&self, design: &Design, mut w: Vec<f64>, mut a: Vec<f64>) -> Option<Iterate> {
        let mut h = design.fields(&w);
        if let Some(column) = design.bias_column() {
            let labels = design.bias_labels();
            self.balance(&mut a, &labels);
            if self.loss == Loss::HINGE && !self.is_hard() {
                let shift = central_shift(&h, &labels);
                w[column] += shift;
                h.iter_mut().zip(&labels).for_each(|(h, label)| *h += label * shift);
            }
        }
        let (gap, stretch) =
            self.gap(&a, &h, design.weight_square(&w), design.weight_square(&design.combination(&a)));
        w.iter_mut().chain(&mut h).for_each(|value| *value *= stretch);
        (gap <= GAP_TOLERANCE).then_some(Iterate { w, a, h, gap })
    }

    /// Restores Στa = 0 without leaving the dual's domain.
    fn balance(&self, a: &mut [f64], labels: &[f64]) {
        let excess = dot(a, labels);
        if self.loss == Loss::Square {
            let shift = excess / a.len() as f64;
            a.iter_mut().zip(labels).for_each(|(a, label)| *a -= label * shift);
        } else if excess != 0.0 {
            let heavier = a.iter().zip(labels).filter(|(_, label)| excess * **label > 0.0);
            let factor = 1.0 - excess.abs() / heavier.map(|(a, _)| a).sum::<f64>();
            // Keep the bound rows on their bound if the imbalance is mere rounding.
            let factor = if factor > 1.0 - 1e-15 { 1.0 } else { factor.max(0.0) };
            a.iter_mut()
                .zip(labels)
                .filter(|(_, label)| excess * **label > 0.0)
                .for_each(|(a, _)| *a *= factor);
        }
    }
}

/// The shift of the bias that minimises the hinge loss; where a whole range does, its middle.
fn central_shift(h: &[f64], labels: &[f64]) -> f64 {
    let mut kinks: Vec<f64> = h.iter().zip(labels).map(|(h, label)| label * (1.0 - h)).collect();
    // The slope starts at minus the number of positive labels, and each kink adds 1.
    let positives = labels.iter().filter(|&&label| label > 0.0).count();
    if positives == 0 || positives == kinks.len() {
        return 0.0;
    }
    let (below, above, _) = kinks.select_nth_unstable_by(positives, f64::total_cmp);
    0.5 * (below.iter().copied().fold(f64::NEG_INFINITY, f64::max) + *above)
}
