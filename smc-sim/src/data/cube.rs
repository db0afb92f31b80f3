//! Inputs on {−1, 1}ᴺ, labelled by a random polynomial teacher for each trial.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::numeric::binomial;
use smc_core::{Error, Kernel, Model, Result};

use super::polynomial::{BATCH, Basis, Lanes, draw_batch};
use super::quadratic::Signs;
use super::{KernelGram, Rng, Streams, labels};
use crate::solver::{Design, Scales};

/// How many batches of test inputs share one filling of the tables.
const MAX_BATCHES: usize = 512;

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
        signs.iter().rev().fold(0, |word, own| word << 1 | u64::from(own.0[lane] < 0.0))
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

    /// Passes on a student's place in `students`, the teacher's field and its own, for `count` fresh inputs.
    pub fn test(
        &self,
        teacher: &[f32],
        (basis, students): (&Basis, &[Vec<f32>]),
        count: usize,
        rng: &mut Rng,
        mut visit: impl FnMut(usize, f64, f32),
    ) -> Result<()> {
        let gap = self.model.gap();
        if basis.degree().max(self.basis.degree()) != 2 {
            return self.sample(teacher, count, gap, rng, |batch, accepted| {
                for (student, fields) in students.iter().map(|own| basis.evaluate(own, batch)).enumerate() {
                    accepted.iter().for_each(|&(lane, own)| visit(student, own, fields[lane]));
                }
            });
        }
        let (mut found, mut drawn) = (0, 0);
        while found < count {
            check_yield(found, drawn, gap)?;
            let batches = ((count - found) as f64 * (drawn + 1) as f64 / (found + 1) as f64) as usize / BATCH;
            let signs = Signs::draw(self.dimension, batches.saturating_add(8).min(MAX_BATCHES), rng);
            let fields = signs.evaluate(teacher);
            let outside =
                fields.iter().map(|&own| f64::from(own)).enumerate().filter(|own| own.1.abs() >= gap);
            let accepted: Vec<_> = outside.take(count - found).collect();
            (found, drawn) = (found + accepted.len(), drawn + fields.len());
            for (student, fields) in students.iter().map(|own| signs.evaluate(own)).enumerate() {
                accepted.iter().for_each(|&(i, own)| visit(student, own, fields[i]));
            }
        }
        Ok(())
    }
}

fn check_yield(found: usize, drawn: usize, gap: f64) -> Result<()> {
    let allowed = "a narrower one: at this N, a teacher drawn has hardly any input outside it";
    if drawn / 10_000 >= found + 20 { Err(Error::invalid("gap", gap, allowed)) } else { Ok(()) }
}

impl CubeSet<'_> {
    pub fn pattern(&self, i: usize) -> Vec<f64> {
        (0..self.cube.dimension).map(|j| 1.0 - 2.0 * (self.bits[j / 64][i] >> (j % 64) & 1) as f64).collect()
    }

    pub fn inputs(&self) -> Vec<f64> {
        (0..self.labels.len()).flat_map(|i| self.pattern(i)).collect()
    }

    pub fn teacher(&self) -> Vec<f64> {
        self.teacher.iter().copied().map(f64::from).collect()
    }

    /// `scales` gives the design's from those of its columns.
    pub fn kernel_form(&self, scales: impl Fn(Vec<f64>) -> Scales) -> Design {
        let gram = KernelGram::new(&self.bits, &self.labels, self.cube.dimension, &self.cube.kernel);
        let columns = vec![self.cube.kernel.value(1.0).sqrt(); self.labels.len()];
        Design::of_kernel(gram, self.labels.clone(), scales(columns))
    }
}
