//! A kernel that is no polynomial. Its student is known only as Σ cᵢK(xᵢ, x), and is measured on fresh inputs.

use smc_core::linalg::{dot, vectorized};
use smc_core::{Kernel, Model, Result};

use super::cube::{Cube, CubeSet, words};
use super::labels::{self, ErrorCount, Moments};
use super::{Assessment, KernelGram, Rng, Sample, Source, Streams, TEST_INPUTS};
use crate::solver::{Design, Fit, Scales};

pub struct NamedKernelSource {
    cube: Cube,
    /// K at each Hamming distance.
    values: Vec<f64>,
    /// The trace of order 1.
    linear: f64,
}

struct NamedKernelSet<'a> {
    source: &'a NamedKernelSource,
    set: CubeSet<'a>,
    design: std::cell::OnceCell<Design>,
}

impl NamedKernelSource {
    pub fn new(model: &Model, kernel: &Kernel, dimension: usize) -> Result<Self> {
        let linear = model.at_dimension(dimension)?.blocks()?[1].trace();
        Ok(Self {
            cube: Cube::new(model, kernel, dimension)?,
            values: KernelGram::values(kernel, dimension),
            linear,
        })
    }
}

impl Source for NamedKernelSource {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>> {
        Ok(Box::new(NamedKernelSet {
            source: self,
            set: self.cube.draw(count, streams)?,
            design: Default::default(),
        }))
    }
}

impl NamedKernelSet<'_> {
    /// K between one input and each training pattern.
    fn similarities(&self, input: impl Iterator<Item = u64>, distances: &mut [u32], out: &mut [f64]) {
        distances.fill(0);
        vectorized(
            #[inline(always)]
            || {
                for (own, words) in input.zip(&self.set.bits) {
                    distances.iter_mut().zip(words).for_each(|(sum, word)| *sum += (own ^ word).count_ones());
                }
            },
        );
        out.iter_mut()
            .zip(distances)
            .for_each(|(value, distance)| *value = self.source.values[*distance as usize]);
    }
}

impl Sample for NamedKernelSet<'_> {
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
        let least = (10.0 * self.source.linear).clamp(1e-6, 1.0);
        self.design.get_or_init(|| {
            self.set.kernel_form(|columns| Scales { columns, row_square: 1.0, typical: 1.0, least })
        })
    }

    fn teacher(&self) -> Vec<f64> {
        self.set.teacher()
    }

    fn student(&self, _: &Fit) -> Vec<f64> {
        Vec::new()
    }

    /// R and Q are measured without the gap, and the errors outside it.
    fn assess(&self, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Assessment>> {
        let (cube, teacher) = (&self.source.cube, &self.set.teacher);
        let students: Vec<Vec<f64>> = fits.iter().map(|fit| self.design().expansion(fit)).collect();
        let order_alone = |order: std::ops::Range<usize>| -> Vec<f32> {
            teacher
                .iter()
                .enumerate()
                .map(|(i, &weight)| if order.contains(&i) { weight } else { 0.0 })
                .collect()
        };
        let orders: Vec<Vec<f32>> = cube.basis.orders().map(order_alone).collect();
        let (mut distances, mut similarities) =
            (vec![0; self.labels().len()], vec![0.0; self.labels().len()]);
        let mut tallies: Vec<_> = fits
            .iter()
            .map(|fit| (Moments::new(&cube.model, fit), ErrorCount::new(&cube.model, 1.0)))
            .collect();
        for gap in std::iter::once(0.0).chain(Some(cube.model.gap()).filter(|&gap| gap > 0.0)) {
            cube.sample(teacher, TEST_INPUTS, gap, rng, |batch, accepted| {
                let by_order: Vec<_> =
                    orders.iter().filter(|_| gap == 0.0).map(|own| cube.basis.evaluate(own, batch)).collect();
                for &(lane, own) in accepted {
                    self.similarities(words(batch, lane), &mut distances, &mut similarities);
                    let parts: Vec<f64> = by_order.iter().map(|fields| f64::from(fields[lane])).collect();
                    let chance = labels::chance(&cube.model, own);
                    for (student, (moments, errors)) in students.iter().zip(&mut tallies) {
                        let field = dot(student, &similarities);
                        if gap == 0.0 {
                            moments.add(&parts, field);
                        }
                        if gap == cube.model.gap() {
                            errors.add(chance, field);
                        }
                    }
                }
            })?;
        }
        Ok(tallies
            .iter()
            .zip(fits)
            .map(|((moments, errors), fit)| moments.assessment(&cube.model, fit, errors))
            .collect())
    }
}
