//! Real kernel problems: inputs on {−1, 1}ᴺ, and a random polynomial teacher for each trial.
//!
//! The kernel is Σ Λ_l·χ(x)·χ(y) over the monomials χ of order l. So √Λ·χ are its features, and a
//! student is a polynomial too, whose overlap with the teacher is an exact sum.

use std::cell::OnceCell;

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::numeric::binomial;
use smc_core::{Error, Kernel, Model, Result};

use super::polynomial::{BATCH, Basis, Lanes, draw_batch};
use super::{Assessment, Inputs, KernelGram, Rng, Sample, Source, Streams};
use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Design, Fit, Scales};
use smc_core::linalg::{Rows, dot};

/// A field below this part of √Q is a guess. On a small cube some are exactly 0, and rounding must not sign them.
const TIE: f32 = 1e-5;

pub struct HypercubeInputs<'a> {
    model: &'a Model,
    kernel: &'a Kernel,
    dimension: usize,
}

struct HypercubeSource {
    model: Model,
    coefficients: Vec<f64>,
    dimension: usize,
    student: Basis,
    teacher: Basis,
    /// Λ_l.
    eigenvalues: Vec<f64>,
    /// The standard deviation of the teacher's weights of each order.
    teacher_scales: Vec<f64>,
}

/// One trial's teacher and training set.
struct HypercubeSet<'a> {
    source: &'a HypercubeSource,
    teacher: Vec<f32>,
    /// `bits[w][i]` holds coordinates 64w to 64w + 63 of pattern i; a set bit is −1.
    bits: Vec<Vec<u64>>,
    labels: Vec<f64>,
    design: OnceCell<Design>,
}

impl<'a> HypercubeInputs<'a> {
    pub fn new(model: &'a Model, kernel: &'a Kernel, dimension: usize) -> Result<Self> {
        model.at_dimension(dimension)?;
        if dimension > KernelGram::MAX_DIMENSION {
            return Err(Error::invalid(
                "N",
                dimension,
                format!("at most {} with a kernel", KernelGram::MAX_DIMENSION),
            ));
        }
        Ok(Self { model, kernel, dimension })
    }
}

impl Inputs for HypercubeInputs<'_> {
    fn width(&self) -> f64 {
        self.dimension as f64
    }

    fn memory(&self, work: Workload, solver: Solver) -> f64 {
        let (count, coefficients) = (work.patterns, self.kernel.coefficients());
        let [features, teacher] =
            [coefficients, self.kernel.teacher()].map(|of| Basis::count(self.dimension, of.len()));
        let training = if HypercubeSource::has_features(coefficients, self.dimension, count) {
            work.with_rows(features)
        } else {
            let needs_factor = work.chooses_c || solver != Solver::Explicit;
            KernelGram::bytes_per_pair(self.dimension) * count * count
                + if needs_factor { work.with_rows(count) } else { work.vectors(count) }
        };
        training + (8.0 + 4.0 * work.learners) * features + 12.0 * teacher + count * self.width() / 4.0
    }

    fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(HypercubeSource::new(self.model, self.kernel, self.dimension)?))
    }
}

impl Source for HypercubeSource {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>> {
        Ok(Box::new(self.draw_set(count, streams)?))
    }
}

impl HypercubeSource {
    /// Explicit features serve where there are fewer of them than patterns, and where a matrix of the
    /// kernel's values would round its smallest order away.
    fn has_features(coefficients: &[f64], dimension: usize, count: f64) -> bool {
        let (least, total) = extent(coefficients);
        Basis::count(dimension, coefficients.len()) < count || least < 1e-6 * total
    }

    /// How many fresh inputs measure ε_g. Their noise is then about a third of the spread between trials, or less.
    fn test_inputs(count: usize) -> usize {
        (20_000 + 12 * count).next_multiple_of(BATCH)
    }

    fn new(model: &Model, kernel: &Kernel, dimension: usize) -> Result<Self> {
        let blocks = model.at_dimension(dimension)?.blocks()?;
        let per_monomial = |weight: fn(&smc_core::Block) -> f64| {
            blocks.iter().enumerate().map(move |(order, block)| weight(block) / binomial(dimension, order))
        };
        Ok(Self {
            model: model.clone(),
            coefficients: kernel.coefficients().to_vec(),
            dimension,
            student: Basis::new(dimension, kernel.coefficients().len()),
            teacher: Basis::new(dimension, kernel.teacher().len()),
            eigenvalues: per_monomial(smc_core::Block::trace).collect(),
            teacher_scales: per_monomial(smc_core::Block::share).map(f64::sqrt).collect(),
        })
    }

    fn draw_set(&self, count: usize, streams: &mut Streams) -> Result<HypercubeSet<'_>> {
        let mut teacher = Vec::with_capacity(self.teacher.len());
        for (order, scale) in self.teacher.orders().zip(&self.teacher_scales) {
            teacher.extend(order.map(|_| (scale * streams.inputs.sample::<f64, _>(StandardNormal)) as f32));
        }
        let (mut bits, mut labels) = (vec![Vec::new(); self.dimension.div_ceil(64)], Vec::new());
        self.sample(&teacher, count, &mut streams.inputs, |batch, accepted| {
            for &(lane, label) in accepted {
                for (words, coordinates) in bits.iter_mut().zip(batch.chunks(64)) {
                    words.push(
                        coordinates
                            .iter()
                            .rev()
                            .fold(0, |word, signs| word << 1 | u64::from(signs.0[lane] < 0.0)),
                    );
                }
                labels.push(if streams.noise.random_bool(self.model.noise()) {
                    -f64::from(label)
                } else {
                    label.into()
                });
            }
        })?;
        Ok(HypercubeSet { source: self, teacher, bits, labels, design: OnceCell::new() })
    }

    /// Draws batches until `count` inputs lie outside the gap, and passes on those lanes with their labels.
    fn sample(
        &self,
        teacher: &[f32],
        count: usize,
        rng: &mut Rng,
        mut visit: impl FnMut(&[Lanes], &[(usize, f32)]),
    ) -> Result<()> {
        let mut batch = vec![Lanes([0.0; BATCH]); self.dimension];
        let (mut found, mut drawn, mut accepted) = (0, 0, Vec::with_capacity(BATCH));
        while found < count {
            if drawn > 10_000 * (found + 20) {
                let allowed = "a narrower one: at this N, a teacher drawn has hardly any input outside it";
                return Err(Error::invalid("gap", self.model.gap(), allowed));
            }
            draw_batch(&mut batch, rng);
            let fields = self.teacher.evaluate(teacher, &batch).into_iter().enumerate();
            let outside = fields.filter(|(_, field)| f64::from(field.abs()) >= self.model.gap());
            accepted.clear();
            accepted.extend(outside.map(|(lane, field)| (lane, field.signum())).take(count - found));
            (found, drawn) = (found + accepted.len(), drawn + BATCH);
            if !accepted.is_empty() {
                visit(&batch, &accepted);
            }
        }
        Ok(())
    }

    /// Multiplies the weights of each order by Λ to this power.
    fn scale_orders(&self, weights: &mut [f64], power: fn(f64) -> f64) {
        for (order, &eigenvalue) in self.student.orders().zip(&self.eigenvalues) {
            let factor = power(eigenvalue);
            weights[order].iter_mut().for_each(|weight| *weight *= factor);
        }
    }
}

/// The smallest coefficient above 0, and their sum.
fn extent(coefficients: &[f64]) -> (f64, f64) {
    (
        coefficients.iter().copied().filter(|&c| c > 0.0).fold(f64::INFINITY, f64::min),
        coefficients.iter().sum(),
    )
}

impl HypercubeSet<'_> {
    fn pattern(&self, i: usize) -> Vec<f64> {
        (0..self.source.dimension)
            .map(|j| 1.0 - 2.0 * (self.bits[j / 64][i] >> (j % 64) & 1) as f64)
            .collect()
    }

    /// The same for both forms, so that both try the same values of C.
    fn scales(&self, columns: Vec<f64>) -> Scales {
        let (least, total) = extent(&self.source.coefficients);
        Scales { columns, row_square: total, typical: total, least: total.min(10.0 * least) }
    }

    fn features(&self) -> Design {
        let mut rows = Rows::zeros(self.labels.len(), self.source.student.len());
        for (i, &label) in self.labels.iter().enumerate() {
            self.source.student.add_monomials(rows.row_mut(i), &self.pattern(i), label);
            self.source.scale_orders(rows.row_mut(i), f64::sqrt);
        }
        let mut columns = vec![1.0; rows.width()];
        self.source.scale_orders(&mut columns, f64::sqrt);
        Design::of_features(rows, self.labels.clone(), false, self.scales(columns))
    }

    fn kernel_form(&self) -> Design {
        let gram =
            KernelGram::new(&self.bits, &self.labels, self.source.dimension, &self.source.coefficients);
        let columns = vec![extent(&self.source.coefficients).1.sqrt(); self.labels.len()];
        Design::of_kernel(gram, self.labels.clone(), self.scales(columns))
    }

    /// The student's weight on each monomial.
    fn monomial_weights(&self, design: &Design, fit: &Fit) -> Vec<f64> {
        let basis = &self.source.student;
        if design.gram().is_none() {
            let mut weights = fit.weights.clone();
            self.source.scale_orders(&mut weights, f64::sqrt);
            return weights;
        }
        let mut weights = vec![0.0; basis.len()];
        // At a large C the duals are huge and cancel, so the weights are the better witness.
        let expansion = if fit.weights.is_empty() {
            fit.duals.clone()
        } else {
            KernelGram::expansion(design.rows(), &fit.weights)
        };
        for (i, a) in expansion.iter().enumerate().filter(|(_, a)| **a != 0.0) {
            basis.add_monomials(&mut weights, &self.pattern(i), a * self.labels[i]);
        }
        self.source.scale_orders(&mut weights, |eigenvalue| eigenvalue);
        weights
    }
}

impl Sample for HypercubeSet<'_> {
    fn labels(&self) -> &[f64] {
        &self.labels
    }

    fn inputs(&self) -> Vec<f64> {
        (0..self.labels.len()).flat_map(|i| self.pattern(i)).collect()
    }

    fn design(&self) -> &Design {
        let HypercubeSource { coefficients, dimension, .. } = self.source;
        let has_features = HypercubeSource::has_features(coefficients, *dimension, self.labels.len() as f64);
        self.design.get_or_init(|| if has_features { self.features() } else { self.kernel_form() })
    }

    fn teacher(&self) -> Vec<f64> {
        self.teacher.iter().copied().map(f64::from).collect()
    }

    fn student(&self, fit: &Fit) -> Vec<f64> {
        self.monomial_weights(self.design(), fit)
    }

    /// The overlaps exactly, and ε_g by counting errors on fresh inputs, the same ones for all students.
    fn assess(&self, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Assessment>> {
        let (source, teacher) = (self.source, self.teacher());
        let teacher_norm = dot(&teacher, &teacher).sqrt();
        let (mut assessments, mut students) = (Vec::new(), Vec::new());
        for fit in fits {
            let weights = self.student(fit);
            let shared = source.student.orders().zip(source.teacher.orders());
            let mut m_by_order: Vec<f64> = shared
                .map(|(order, _)| dot(&weights[order.clone()], &teacher[order]) / teacher_norm)
                .collect();
            m_by_order.resize(source.eigenvalues.len(), 0.0);
            let (m, square) = (m_by_order.iter().sum::<f64>(), dot(&weights, &weights));
            assessments.push(Assessment {
                m,
                sigma: (square - m * m).max(0.0).sqrt(),
                bias: 0.0,
                eps_g: 0.0,
                m_by_order,
            });
            let unit = square.sqrt().max(f64::MIN_POSITIVE);
            students.push(weights.iter().map(|weight| (weight / unit) as f32).collect::<Vec<_>>());
        }
        let tests = HypercubeSource::test_inputs(self.labels.len());
        source.sample(&self.teacher, tests, rng, |batch, accepted| {
            for (assessment, weights) in assessments.iter_mut().zip(&students) {
                let fields = source.student.evaluate(weights, batch);
                let error = |&(lane, label): &(usize, f32)| {
                    if fields[lane].abs() < TIE { 0.5 } else { f64::from(label * fields[lane] < 0.0) }
                };
                assessment.eps_g += accepted.iter().map(error).sum::<f64>();
            }
        })?;
        let noise = source.model.noise();
        assessments.iter_mut().for_each(|a| a.eps_g = noise + (1.0 - 2.0 * noise) * a.eps_g / tests as f64);
        Ok(assessments)
    }
}

#[cfg(test)]
mod tests {
    use smc_core::{Learner, Loss};

    use super::*;
    use crate::selection::fit_once;

    fn source(coefficients: &[f64], dimension: usize) -> HypercubeSource {
        let kernel = Kernel::new(coefficients).unwrap();
        let model =
            Model::builder().gap(0.1).inputs(smc_core::Inputs::Kernel(kernel.clone())).build().unwrap();
        HypercubeSource::new(&model, &kernel, dimension).unwrap()
    }

    #[test]
    fn the_kernel_form_and_explicit_features_give_one_classifier() {
        for (coefficients, dimension) in [(&[0.5, 0.5][..], 10), (&[0.5, 0.3, 0.2], 9), (&[1.0], 300)] {
            let source = source(coefficients, dimension);
            let set = source.draw_set(90, &mut Streams::new(0, dimension, 90, 0)).unwrap();
            let cases = [
                (Loss::HINGE, Learner::Msp, Solver::Explicit),
                (Loss::HINGE, Learner::Soft(2.0), Solver::Implicit),
                (Loss::SQUARED_HINGE, Learner::Soft(5.0), Solver::Auto),
                (Loss::Logistic, Learner::Soft(5.0), Solver::Auto),
                (Loss::HINGE, Learner::Soft(0.0), Solver::Auto),
            ];
            for (loss, learner, solver) in cases {
                let [by_features, by_kernel] = [set.features(), set.kernel_form()].map(|design| {
                    set.monomial_weights(&design, &fit_once(&design, loss, solver, learner).unwrap())
                });
                let distance: f64 = by_features.iter().zip(&by_kernel).map(|(a, b)| (a - b).powi(2)).sum();
                assert!(
                    distance < 1e-7 * dot(&by_kernel, &by_kernel),
                    "{coefficients:?} {loss} {learner:?}: {distance}"
                );
            }
        }
    }

    #[test]
    fn the_noise_of_the_test_inputs_is_small_beside_the_spread_between_trials() {
        for (dimension, count) in [(20, 200), (20, 1600), (101, 400)] {
            let source = source(&[0.5, 0.5], dimension);
            let eps_g = |trial| {
                let mut streams = Streams::new(0, dimension, count, trial);
                let set = source.draw_set(count, &mut streams).unwrap();
                let fit = fit_once(set.design(), Loss::HINGE, Solver::Auto, Learner::Msp).unwrap();
                set.assess(&[&fit], &mut streams.inputs).unwrap()[0].eps_g
            };
            let estimate = crate::Estimate::of(&(0..30).map(eps_g).collect::<Vec<_>>()).unwrap();
            let noise =
                (estimate.mean * (1.0 - estimate.mean) / HypercubeSource::test_inputs(count) as f64).sqrt();
            assert!(
                noise < 0.4 * estimate.se.unwrap() * 30f64.sqrt(),
                "{dimension} {count}: {noise} {estimate:?}"
            );
        }
    }
}
