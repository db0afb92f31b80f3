//! Polynomial kernels on the hypercube.
//!
//! The kernel is Σ Λ_l·χ(x)·χ(y) over the monomials χ of order l. So √Λ·χ are its features, and a
//! student is a polynomial too, whose overlap with the teacher is an exact sum.

use std::cell::OnceCell;

use smc_core::numeric::binomial;
use smc_core::{Error, Kernel, Model, Observables, Result, Target};

use super::cube::{Cube, CubeSet};
use super::labels::ErrorCount;
use super::named_kernel::NamedKernelSource;
use super::polynomial::{BATCH, Basis};
use super::targets::ResidualSums;
use super::{Assessment, Inputs, KernelGram, Rng, Sample, Source, Streams, TEST_INPUTS, labels};
use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Design, Fit, Scales};
use smc_core::linalg::{Rows, dot};

pub struct HypercubeInputs<'a> {
    model: &'a Model,
    kernel: &'a Kernel,
    dimension: usize,
}

struct HypercubeSource {
    cube: Cube,
    student: Basis,
    /// Λ_l.
    eigenvalues: Vec<f64>,
}

struct HypercubeSet<'a> {
    source: &'a HypercubeSource,
    set: CubeSet<'a>,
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
        training
            + (24.0 + 4.0 * work.learners) * features
            + (12.0 + 4.0 * self.model.orders() as f64) * teacher
            + count * self.width() / 4.0
    }

    fn source(&self) -> Result<Box<dyn Source>> {
        Ok(match self.kernel.name() {
            Some(_) => Box::new(NamedKernelSource::new(self.model, self.kernel, self.dimension)?),
            None => Box::new(HypercubeSource::new(self.model, self.kernel, self.dimension)?),
        })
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
        !coefficients.is_empty()
            && (Basis::count(dimension, coefficients.len()) < count || least < 1e-6 * total)
    }

    /// How many fresh inputs measure ε_g. Their noise is then about a third of the spread between trials, or less.
    fn test_inputs(count: usize) -> usize {
        (20_000 + 12 * count).next_multiple_of(BATCH)
    }

    fn new(model: &Model, kernel: &Kernel, dimension: usize) -> Result<Self> {
        let blocks = model.at_dimension(dimension)?.blocks()?;
        Ok(Self {
            cube: Cube::new(model, kernel, dimension)?,
            student: Basis::new(dimension, kernel.coefficients().len()),
            eigenvalues: blocks
                .iter()
                .enumerate()
                .map(|(order, block)| block.trace() / binomial(dimension, order))
                .collect(),
        })
    }

    fn draw_set(&self, count: usize, streams: &mut Streams) -> Result<HypercubeSet<'_>> {
        Ok(HypercubeSet { source: self, set: self.cube.draw(count, streams)?, design: OnceCell::new() })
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
    /// The same for both forms, so that both try the same values of C.
    fn scales(&self, columns: Vec<f64>) -> Scales {
        let (least, total) = extent(self.source.cube.kernel.coefficients());
        Scales { columns, row_square: total, typical: total, least: total.min(10.0 * least) }
    }

    fn explicit_form(&self) -> Design {
        let mut rows = Rows::zeros(self.set.labels.len(), self.source.student.len());
        let (signs, targets) = labels::split(&self.source.cube.model, &self.set.labels);
        for (i, &sign) in signs.iter().enumerate() {
            self.source.student.add_monomials(rows.row_mut(i), &self.set.pattern(i), sign);
            self.source.scale_orders(rows.row_mut(i), f64::sqrt);
        }
        let mut columns = vec![1.0; rows.width()];
        self.source.scale_orders(&mut columns, f64::sqrt);
        Design::of_features(rows, signs, false, self.scales(columns)).with_targets(targets)
    }

    fn kernel_form(&self) -> Design {
        self.set.kernel_form(|columns| self.scales(columns))
    }

    /// The student's weight on each monomial.
    fn monomial_weights(&self, design: &Design, fit: &Fit) -> Vec<f64> {
        if design.gram().is_none() {
            let mut weights = fit.weights.clone();
            self.source.scale_orders(&mut weights, f64::sqrt);
            return weights;
        }
        let mut weights = self.set.sum_of_monomials(&self.source.student, &design.expansion(fit));
        self.source.scale_orders(&mut weights, |eigenvalue| eigenvalue);
        weights
    }

    /// Each regressor's errors on fresh inputs.
    fn regression_errors(&self, target: &Target, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Observables>> {
        let narrowed = |fit: &&Fit| self.student(fit).iter().map(|&weight| weight as f32).collect();
        let students: Vec<Vec<f32>> = fits.iter().map(narrowed).collect();
        let mut all: Vec<_> = fits.iter().map(|fit| ResidualSums::new(target, fit)).collect();
        self.source.cube.sample(&self.set.teacher, TEST_INPUTS, 0.0, rng, |batch, accepted| {
            for (student, sums) in students.iter().zip(&mut all) {
                let fields = self.source.student.evaluate(student, batch);
                accepted.iter().for_each(|&(lane, own)| sums.add(own, fields[lane].into()));
            }
        })?;
        Ok(all.iter().map(ResidualSums::errors).collect())
    }
}

impl Sample for HypercubeSet<'_> {
    fn labels(&self) -> &[f64] {
        &self.set.labels
    }

    fn teacher_fields(&self) -> &[f64] {
        &self.set.fields
    }

    fn inputs(&self) -> Vec<f64> {
        self.set.inputs()
    }

    fn design(&self) -> &Design {
        let Cube { kernel, dimension, .. } = &self.source.cube;
        let has_features =
            HypercubeSource::has_features(kernel.coefficients(), *dimension, self.set.labels.len() as f64);
        self.design.get_or_init(|| if has_features { self.explicit_form() } else { self.kernel_form() })
    }

    fn teacher(&self) -> Vec<f64> {
        self.set.teacher()
    }

    fn student(&self, fit: &Fit) -> Vec<f64> {
        self.monomial_weights(self.design(), fit)
    }

    /// The overlaps exactly, and ε_g by counting errors on fresh inputs, the same ones for all students.
    fn assess(&self, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Assessment>> {
        let (source, teacher) = (self.source, self.teacher());
        let teacher_norm = dot(&teacher, &teacher).sqrt();
        let (mut assessments, mut students, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        for fit in fits {
            let weights = self.student(fit);
            let shared = source.student.orders().zip(source.cube.basis.orders());
            let mut m_by_order: Vec<f64> = shared
                .map(|(order, _)| dot(&weights[order.clone()], &teacher[order]) / teacher_norm)
                .collect();
            m_by_order.resize(source.eigenvalues.len(), 0.0);
            let (m, square) = (m_by_order.iter().sum::<f64>(), dot(&weights, &weights));
            assessments.push(Assessment {
                m,
                sigma: (square - m * m).max(0.0).sqrt(),
                bias: 0.0,
                errors: [0.0; 3],
                m_by_order,
                further: Observables::default(),
            });
            let unit = square.sqrt().max(f64::MIN_POSITIVE);
            counts.push(ErrorCount::new(&source.cube.model, unit));
            students.push(weights.iter().map(|weight| (weight / unit) as f32).collect::<Vec<_>>());
        }
        if let Some(target) = source.cube.model.target() {
            let errors = self.regression_errors(target, fits, rng)?;
            assessments.iter_mut().zip(errors).for_each(|(assessment, errors)| assessment.further = errors);
            return Ok(assessments);
        }
        let tests = HypercubeSource::test_inputs(self.set.labels.len());
        let counts = source.cube.test(&self.set.teacher, (&source.student, &students), tests, counts, rng)?;
        for ((assessment, count), fit) in assessments.iter_mut().zip(counts).zip(fits) {
            (assessment.errors, assessment.further) =
                (count.errors(), count.calibration(&source.cube.model, fit));
        }
        Ok(assessments)
    }
}

#[cfg(test)]
mod tests {
    use smc_core::{Learner, Loss};

    use super::*;
    use crate::selection::fit_once;
    use crate::solver::Settings;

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
                let [by_features, by_kernel] = [set.explicit_form(), set.kernel_form()].map(|design| {
                    set.monomial_weights(
                        &design,
                        &fit_once(&design, loss, &Settings { solver, ..Settings::default() }, learner)
                            .unwrap(),
                    )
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
                let fit = fit_once(set.design(), Loss::HINGE, &Settings::default(), Learner::Msp).unwrap();
                set.assess(&[&fit], &mut streams.inputs).unwrap()[0].errors[0]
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
