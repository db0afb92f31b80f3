//! Gaussian inputs x = scale ∘ ξ, where ξ is standard normal and the teacher's field is s = teacher·ξ.

use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use smc_core::numeric::Population;
use smc_core::{AttackNorm, Block, Error, Model, Observable, Result};

use super::{Assessment, Inputs, Rng, Sample, Source, Streams, calibration, labels};
use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Attack, Design, Fit, Scales};
use smc_core::linalg::{Rows, add_scaled, dot, vectorized};

pub struct GaussianInputs<'a> {
    model: &'a Model,
    dimension: f64,
    blocks: Vec<Block>,
    normal_weights: Option<usize>,
}

struct GaussianSource {
    model: Model,
    dimension: usize,
    /// The standard deviation of each component.
    scales: Scales,
    /// A unit vector, even within each block.
    teacher: Vec<f64>,
    /// If the teacher is drawn for each trial instead, how many of its weights are normal. The rest are 0.
    normal_weights: Option<usize>,
    /// The fresh patterns, with their classes apart wherever their errors can differ.
    tests: Population,
}

struct GaussianSample<'a> {
    source: &'a GaussianSource,
    teacher: Vec<f64>,
    fields: Vec<f64>,
    design: Design,
}

impl<'a> GaussianInputs<'a> {
    pub fn new(model: &'a Model, dimension: usize) -> Result<Self> {
        let blocks = model.at_dimension(dimension)?.blocks()?;
        if blocks.len() != model.blocks()?.len() {
            return Err(Error::invalid(
                "N",
                dimension,
                "enough for every block to have a feature of its own",
            ));
        }
        // The ridge cannot tell one teacher of a block from another, but L1 can.
        let is_drawn =
            *model.inputs() == smc_core::Inputs::Isotropic && (model.l1() > 0.0 || model.sparsity() < 1.0);
        let count = (model.sparsity() * dimension as f64).round();
        Ok(Self {
            model,
            dimension: dimension as f64,
            blocks,
            normal_weights: is_drawn.then_some(count as usize),
        })
    }
}

/// The same numbers as from `rng` itself. A reference to a copy is a generator of a type that is used only here,
/// so the sampler is compiled into this loop, and the state stays in registers.
fn fill_normal(values: &mut [f64], rng: &mut Rng) {
    let mut local = rng.clone();
    for value in values {
        *value = StandardNormal.sample(&mut &mut local);
    }
    *rng = local;
}

/// Fills ξ, and returns the teacher's field, which lies outside the gap.
pub fn draw_latent(latent: &mut [f64], teacher: &[f64], gap: f64, rng: &mut Rng) -> f64 {
    fill_normal(latent, rng);
    let drawn = vectorized(
        #[inline(always)]
        || dot(latent, teacher),
    );
    // The rest of ξ is independent of s, so rejection need only redraw s.
    let mut field = drawn;
    while field.abs() < gap {
        field = rng.sample(StandardNormal);
    }
    if field != drawn {
        add_scaled(latent, field - drawn, teacher);
    }
    field
}

fn reflect(vector: &mut [f64], normal: &[f64]) {
    vectorized(
        #[inline(always)]
        || add_scaled(vector, -2.0 * dot(vector, normal), normal),
    );
}

impl Inputs for GaussianInputs<'_> {
    fn width(&self) -> f64 {
        self.blocks.iter().map(|block| (block.size() * self.dimension).round()).sum()
    }

    fn memory(&self, work: Workload, _: Solver) -> f64 {
        work.with_penalty(self.width(), self.model.objective())
    }

    fn source(&self) -> Result<Box<dyn Source>> {
        let (mut scales, mut teacher) = (Vec::new(), Vec::new());
        for block in &self.blocks {
            let features = (block.size() * self.dimension).round();
            scales.resize(scales.len() + features as usize, (block.trace() / features).sqrt());
            teacher.resize(scales.len(), (block.share() / features).sqrt());
        }
        let row_square = dot(&scales, &scales);
        Ok(Box::new(GaussianSource {
            model: self.model.clone(),
            dimension: self.dimension as usize,
            scales: Scales::new(scales, row_square),
            teacher,
            normal_weights: self.normal_weights,
            tests: Population::for_errors(self.model, self.model.has_bias()),
        }))
    }
}

impl Source for GaussianSource {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>> {
        let (width, has_bias) = (self.teacher.len(), self.model.has_bias());
        let (mut teacher, mut labels) = (self.draw_teacher(&mut streams.model), Vec::with_capacity(count));
        let (mut rows, mut fields) =
            (Rows::zeros(count, width + usize::from(has_bias)), Vec::with_capacity(count));
        let mirror = self.draw_mirror(&mut streams.model);
        for i in 0..count {
            let latent = &mut rows.row_mut(i)[..width];
            let field = draw_latent(latent, &teacher, self.model.gap(), &mut streams.inputs);
            let (label, shift) = labels::draw(&self.model, field, &mut streams.noise);
            if shift != 0.0 {
                add_scaled(latent, shift, &teacher);
            }
            mirror.iter().for_each(|normal| reflect(latent, normal));
            let (entries, sign) =
                (latent.iter_mut().zip(&self.scales.columns), labels::sign(&self.model, label));
            vectorized(
                #[inline(always)]
                move || entries.for_each(|(x, scale)| *x *= sign * scale),
            );
            labels.push(label);
            fields.push(field + shift);
        }
        let (signs, targets) = labels::split(&self.model, &labels);
        let design = Design::of_features(rows, signs, has_bias, self.scales.clone()).with_targets(targets);
        let objective = self.model.objective();
        let design = design.with_objective(objective).with_attack(Attack::of(objective, self.dimension));
        mirror.iter().for_each(|normal| reflect(&mut teacher, normal));
        Ok(Box::new(GaussianSample { source: self, teacher, fields, design }))
    }
}

impl Sample for GaussianSample<'_> {
    fn labels(&self) -> &[f64] {
        self.design.given_labels()
    }

    fn teacher_fields(&self) -> &[f64] {
        &self.fields
    }

    fn inputs(&self) -> Vec<f64> {
        self.design.patterns()
    }

    fn design(&self) -> &Design {
        &self.design
    }

    /// The student cannot see a component without variance, so the teacher's weight there is left out.
    fn teacher(&self) -> Vec<f64> {
        let parts = self.teacher.iter().zip(&self.source.scales.columns);
        parts.map(|(weight, &scale)| if scale > 0.0 { weight / scale } else { 0.0 }).collect()
    }

    fn student(&self, fit: &Fit) -> Vec<f64> {
        fit.weights.clone()
    }

    fn assess(&self, fits: &[&Fit], _: &mut Rng) -> Result<Vec<Assessment>> {
        Ok(fits.iter().map(|fit| self.source.assess(&self.teacher, fit)).collect())
    }
}

impl GaussianSource {
    fn draw_teacher(&self, rng: &mut Rng) -> Vec<f64> {
        let Some(count) = self.normal_weights else { return self.teacher.clone() };
        self.normal_teacher(count, rng)
    }

    fn normal_teacher(&self, count: usize, rng: &mut Rng) -> Vec<f64> {
        let mut teacher = vec![0.0; self.teacher.len()];
        teacher[..count].fill_with(|| rng.sample(StandardNormal));
        let length = dot(&teacher, &teacher).sqrt();
        teacher.iter().map(|weight| weight / length).collect()
    }

    /// An attack in the norm ∞ tells an even teacher from one with normal weights, which is the theory's. So the whole set is
    /// reflected from one to the other, in the plane with this unit normal. That keeps its labels, and all that the ridge can see.
    fn draw_mirror(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        let is_even = *self.model.inputs() == smc_core::Inputs::Isotropic && self.normal_weights.is_none();
        let mut normal = (is_even && self.model.attack_norm() == AttackNorm::Infinity)
            .then(|| self.normal_teacher(self.teacher.len(), rng))?;
        add_scaled(&mut normal, -1.0, &self.teacher);
        let length = dot(&normal, &normal).sqrt();
        (length > 0.0).then(|| normal.iter().map(|entry| entry / length).collect())
    }

    /// Exact, since given the teacher's field the student's is normal.
    fn assess(&self, teacher: &[f64], fit: &Fit) -> Assessment {
        let mut latent: Vec<f64> =
            fit.weights.iter().zip(&self.scales.columns).map(|(w, scale)| w * scale).collect();
        let m = dot(&latent, teacher);
        add_scaled(&mut latent, -m, teacher);
        let (sigma, bias) = (dot(&latent, &latent).sqrt(), fit.bias);
        if self.model.target().is_some() {
            let further = self.model.on_fresh_inputs(fit.scale * m, fit.scale * sigma, bias);
            return Assessment { m, sigma, bias, errors: [f64::NAN; 3], m_by_order: Vec::new(), further };
        }
        let errors = self.tests.errors(m, sigma, bias);
        let attacked = self.model.test_attack().map(|strength| {
            let sensitivity = self.model.attack_norm().sensitivity(&fit.weights, self.dimension);
            self.tests.attacked_error(m, sigma, bias, strength * sensitivity)
        });
        let further =
            calibration::of_student(&self.model, fit, errors[0], || self.tests.calibration(m, sigma, bias));
        Assessment {
            m,
            sigma,
            bias,
            errors,
            m_by_order: Vec::new(),
            further: further.with(Observable::EpsAdv, attacked),
        }
    }
}

#[cfg(test)]
mod tests {
    use smc_core::{Channel, Spectrum};

    use super::*;
    use crate::selection::{fields_of, mean_error};
    use crate::solver::{Path, Settings};

    /// ε_g of an overlap is the one formula that theory and simulation share.
    #[test]
    fn the_exact_error_matches_errors_counted_on_fresh_inputs() {
        let blocks = [Block::new(0.25, 0.9, 0.5).unwrap(), Block::new(0.75, 0.1, 0.5).unwrap()];
        let anisotropic = smc_core::Inputs::Anisotropic(Spectrum::from_blocks(&blocks).unwrap());
        for rule in ["linear", "shifted:0.5", "sandwich:2", "wedge:0.3", "wedge:2"] {
            let plain = Model::builder().rule(rule.parse().unwrap());
            let rich = plain.clone().noise(0.1).bias(true).inputs(anisotropic.clone());
            let soft = match rule {
                "linear" => Channel::clusters(0.8, 0.3),
                "shifted:0.5" | "wedge:2" => Channel::probit(0.6),
                _ => Channel::logit(2.0),
            };
            for model in [plain, rich.clone().gap(0.2), rich.channel(soft.unwrap())] {
                let model = model.build().unwrap();
                let source = GaussianInputs::new(&model, 8).unwrap().source().unwrap();
                let mut streams = Streams::new(0, 8, 40, 0);
                let sample = source.draw(40, &mut streams).unwrap();
                let fit =
                    Path::new(sample.design(), model.loss(), &Settings::default()).soft_margin(3.0).unwrap();
                let fresh = source.draw(400_000, &mut Streams::new(0, 8, 40, 1)).unwrap();
                let fields = fields_of(&fit, fresh.design(), &fresh.design().rows().indices());
                let counted = mean_error(&fields);
                let exact = sample.assess(&[&fit], &mut streams.inputs).unwrap()[0].errors[0];
                assert!(
                    (counted - exact).abs() < 4.0 * (exact * (1.0 - exact) / 400_000.0).sqrt(),
                    "{model:?}"
                );
            }
        }
    }
}
