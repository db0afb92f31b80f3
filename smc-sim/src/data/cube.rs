//! Inputs on {−1, 1}ᴺ, labelled by a random polynomial teacher for each trial.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::linalg::{Rows, Symmetric};
use smc_core::numeric::binomial;
use smc_core::{Error, Kernel, Model, Result};

use super::labels::{self, ErrorCount};
use super::polynomial::{BATCH, Basis, Lanes, draw_batch};
use super::quadratic::Signs;
use super::{KernelGram, Rng, Streams};
use crate::solver::{Design, Scales};

/// How many batches of test inputs share one filling of the tables.
const MAX_BATCHES: usize = 128;
/// How many fields are counted at a time.
const RUN: usize = 1024;
/// A field below this times √Q is a guess. On a small cube some are exactly 0, and rounding must not sign them.
const TIE: f32 = 1e-5;

pub struct Cube {
    pub model: Model,
    pub kernel: Kernel,
    pub dimension: usize,
    /// The teacher's monomials.
    pub basis: Basis,
    /// The standard deviation of its weights of each order.
    scales: Vec<f64>,
}

/// One trial's teacher and training set.
pub struct CubeSet<'a> {
    pub cube: &'a Cube,
    pub teacher: Vec<f32>,
    /// `bits[w][i]` holds coordinates 64w to 64w + 63 of pattern i; a set bit is −1.
    pub bits: Vec<Vec<u64>>,
    pub fields: Vec<f64>,
    pub labels: Vec<f64>,
}

/// The coordinates of one input of a batch, 64 to a word.
pub fn words(batch: &[Lanes], lane: usize) -> impl Iterator<Item = u64> {
    let word = move |signs: &[Lanes]| {
        signs.iter().rev().fold(0, |word, sign| word << 1 | u64::from(sign.0[lane] < 0.0))
    };
    batch.chunks(64).map(word)
}

impl Cube {
    pub fn new(model: &Model, kernel: &Kernel, dimension: usize) -> Result<Self> {
        let blocks = model.at_dimension(dimension)?.blocks()?;
        let scales = blocks
            .iter()
            .enumerate()
            .map(|(order, block)| (block.share() / binomial(dimension, order)).sqrt());
        let basis = Basis::new(dimension, kernel.teacher().len());
        Ok(Self { model: model.clone(), kernel: kernel.clone(), dimension, basis, scales: scales.collect() })
    }

    pub fn draw(&self, count: usize, streams: &mut Streams) -> Result<CubeSet<'_>> {
        let mut teacher = Vec::with_capacity(self.basis.len());
        for (order, scale) in self.basis.orders().zip(&self.scales) {
            teacher.extend(order.map(|_| (scale * streams.inputs.sample::<f64, _>(StandardNormal)) as f32));
        }
        let (mut bits, mut fields, mut labels) =
            (vec![Vec::new(); self.dimension.div_ceil(64)], Vec::new(), Vec::new());
        self.sample(&teacher, count, self.model.gap(), &mut streams.inputs, |batch, accepted| {
            for &(lane, field) in accepted {
                bits.iter_mut().zip(words(batch, lane)).for_each(|(all, word)| all.push(word));
                fields.push(field);
                labels.push(labels::draw(&self.model, field, &mut streams.noise).0);
            }
        })?;
        Ok(CubeSet { cube: self, teacher, bits, fields, labels })
    }

    /// Draws batches until `count` inputs lie outside the gap, and passes on those lanes with the teacher's fields.
    pub fn sample(
        &self,
        teacher: &[f32],
        count: usize,
        gap: f64,
        rng: &mut Rng,
        mut visit: impl FnMut(&[Lanes], &[(usize, f64)]),
    ) -> Result<()> {
        let mut batch = vec![Lanes([0.0; BATCH]); self.dimension];
        let (mut found, mut drawn, mut accepted) = (0, 0, Vec::with_capacity(BATCH));
        while found < count {
            check_yield(found, drawn, gap)?;
            draw_batch(&mut batch, rng);
            let fields = self.basis.evaluate(teacher, &batch).into_iter().map(f64::from).enumerate();
            accepted.clear();
            accepted.extend(fields.filter(|(_, field)| field.abs() >= gap).take(count - found));
            (found, drawn) = (found + accepted.len(), drawn + BATCH);
            if !accepted.is_empty() {
                visit(&batch, &accepted);
            }
        }
        Ok(())
    }

    /// Adds to `counts` each student's errors on fresh inputs that are worth `count` independent ones. The students have Q = 1.
    pub fn test(
        &self,
        teacher: &[f32],
        (basis, students): (&Basis, &[Vec<f32>]),
        count: usize,
        mut counts: Vec<ErrorCount>,
        rng: &mut Rng,
    ) -> Result<Vec<ErrorCount>> {
        let gap = self.model.gap();
        if basis.degree().max(self.basis.degree()) > 2 {
            self.sample(teacher, count, gap, rng, |batch, accepted| {
                for (student, errors) in students.iter().zip(&mut counts) {
                    let fields = basis.evaluate(student, batch);
                    accepted.iter().for_each(|&(lane, truth)| {
                        errors.add(labels::chance(&self.model, truth), untied(fields[lane]))
                    });
                }
            })?;
            return Ok(counts);
        }
        let images = Signs::images(self.dimension);
        let (wanted, mut found, mut drawn) =
            (count as f64 * images as f64 / Signs::worth(self.dimension), 0.0, 0);
        while found < wanted {
            check_yield(found as usize, drawn, gap)?;
            let batches = ((wanted - found) * (drawn + 1) as f64 / (found + 1.0)) as usize / (BATCH * images);
            let signs = Signs::draw(self.dimension, batches.saturating_add(4).min(MAX_BATCHES), rng);
            let truth = signs.evaluate(teacher);
            let chances: Vec<_> =
                truth.chunks(RUN).map(|truth| labels::chances(&self.model, truth)).collect();
            for (student, errors) in students.iter().zip(&mut counts) {
                for (fields, chances) in signs.evaluate(student).chunks(RUN).zip(&chances) {
                    errors.add_all(chances, &fields.iter().map(|&field| untied(field)).collect::<Vec<_>>());
                }
            }
            found += truth.iter().filter(|truth| f64::from(truth.abs()) >= gap).count() as f64;
            drawn += truth.len();
        }
        Ok(counts)
    }
}

fn untied(field: f32) -> f64 {
    if field.abs() < TIE { 0.0 } else { field.into() }
}

fn check_yield(found: usize, drawn: usize, gap: f64) -> Result<()> {
    let allowed = "a narrower one: at this N, a teacher drawn has hardly any input outside it";
    if drawn / 10_000 >= found + 20 { Err(Error::invalid("gap", gap, allowed)) } else { Ok(()) }
}

impl CubeSet<'_> {
    pub fn pattern(&self, i: usize) -> Vec<f64> {
        let mut pattern = vec![0.0; self.cube.dimension];
        self.write_pattern(i, &mut pattern);
        pattern
    }

    fn write_pattern(&self, i: usize, pattern: &mut [f64]) {
        for (signs, words) in pattern.chunks_mut(64).zip(&self.bits) {
            let word = words[i];
            signs
                .iter_mut()
                .enumerate()
                .for_each(|(j, sign)| *sign = f64::from_bits(1f64.to_bits() | word >> j << 63));
        }
    }

    /// Σ factors[i] times the monomials of pattern i.
    pub fn sum_of_monomials(&self, basis: &Basis, factors: &[f64]) -> Vec<f64> {
        let (mut weights, dimension) = (vec![0.0; basis.len()], self.cube.dimension);
        let terms: Vec<_> = factors.iter().copied().enumerate().filter(|term| term.1 != 0.0).collect();
        if basis.degree() != 2 {
            terms.iter().for_each(|&(i, factor)| basis.add_monomials(&mut weights, &self.pattern(i), factor));
            return weights;
        }
        // They are the upper triangle of Σ factor·z·zᵀ, for z = (1, x).
        let (mut sum, mut rows) = (Symmetric::zeros(1 + dimension), Rows::zeros(64, 1 + dimension));
        for terms in terms.chunks(rows.count()) {
            for (k, &(i, _)) in terms.iter().enumerate() {
                rows.row_mut(k)[0] = 1.0;
                self.write_pattern(i, &mut rows.row_mut(k)[1..=dimension]);
            }
            sum.add_outer_products(&rows, &(0..).zip(terms.iter().map(|term| term.1)).collect::<Vec<_>>());
        }
        weights.clear();
        (0..dimension)
            .for_each(|i| weights.extend_from_slice(&sum.row(i)[i + usize::from(i > 0)..=dimension]));
        weights
    }

    pub fn inputs(&self) -> Vec<f64> {
        (0..self.labels.len()).flat_map(|i| self.pattern(i)).collect()
    }

    pub fn teacher(&self) -> Vec<f64> {
        self.teacher.iter().copied().map(f64::from).collect()
    }

    /// `scales` gives the design's from those of its columns.
    pub fn kernel_form(&self, scales: impl Fn(Vec<f64>) -> Scales) -> Design {
        let (signs, targets) = labels::split(&self.cube.model, &self.labels);
        let gram = KernelGram::new(&self.bits, &signs, self.cube.dimension, &self.cube.kernel);
        let columns = vec![self.cube.kernel.value(1.0).sqrt(); self.labels.len()];
        Design::of_kernel(gram, signs, scales(columns)).with_targets(targets)
    }
}
