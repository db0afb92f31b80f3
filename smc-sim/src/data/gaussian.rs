//! Gaussian inputs x = scale ∘ ξ, where ξ is standard normal and the teacher's field is s = teacher·ξ.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::{Block, Error, Model, Result};

use super::{Assessment, Inputs, Rng, Sample, Source, Streams};
use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Design, Fit, Scales};
use smc_core::linalg::{Rows, add_scaled, dot};

pub struct GaussianInputs<'a> {
    model: &'a Model,
    dimension: f64,
    blocks: Vec<Block>,
}

struct GaussianSource {
    model: Model,
    /// The standard deviation of each component.
    scales: Scales,
    /// A unit vector, even within each block.
    teacher: Vec<f64>,
}

struct GaussianSample<'a> {
    source: &'a GaussianSource,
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
        Ok(Self { model, dimension: dimension as f64, blocks })
    }
}

impl Inputs for GaussianInputs<'_> {
    fn width(&self) -> f64 {
        self.blocks.iter().map(|block| (block.size() * self.dimension).round()).sum()
    }

    fn memory(&self, work: Workload, _: Solver) -> f64 {
        work.with_rows(self.width())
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
            scales: Scales::new(scales, row_square),
            teacher,
        }))
    }
}

impl Source for GaussianSource {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>> {
        let (width, has_bias) = (self.teacher.len(), self.model.has_bias());
        let mut labels = Vec::with_capacity(count);
        let mut rows = Rows::zeros(count, width + usize::from(has_bias));
        for i in 0..count {
            let latent = &mut rows.row_mut(i)[..width];
            latent.fill_with(|| streams.inputs.sample(StandardNormal));
            let drawn = dot(latent, &self.teacher);
            // The rest of ξ is independent of s, so rejection need only redraw s.
            let mut field = drawn;
            while field.abs() < self.model.gap() {
                field = streams.inputs.sample(StandardNormal);
            }
            if field != drawn {
                add_scaled(latent, field - drawn, &self.teacher);
            }
            let flip = if streams.noise.random_bool(self.model.noise()) { -1.0 } else { 1.0 };
            let label = flip * self.model.rule().label(field);
            latent.iter_mut().zip(&self.scales.columns).for_each(|(x, scale)| *x *= label * scale);
            labels.push(label);
        }
        let design = Design::of_features(rows, labels, has_bias, self.scales.clone());
        Ok(Box::new(GaussianSample { source: self, design }))
    }
}

impl Sample for GaussianSample<'_> {
    fn labels(&self) -> &[f64] {
        &self.design.labels
    }

    fn inputs(&self) -> Vec<f64> {
        let row = |i: usize| &self.design.rows().row(i)[..self.design.features()];
        self.labels()
            .iter()
            .enumerate()
            .flat_map(|(i, label)| row(i).iter().map(move |z| label * z))
            .collect()
    }

    fn design(&self) -> &Design {
        &self.design
    }

    /// The student cannot see a component without variance, so the teacher's weight there is left out.
    fn teacher(&self) -> Vec<f64> {
        let parts = self.source.teacher.iter().zip(&self.source.scales.columns);
        parts.map(|(weight, &scale)| if scale > 0.0 { weight / scale } else { 0.0 }).collect()
    }

    fn student(&self, fit: &Fit) -> Vec<f64> {
        fit.weights.clone()
    }

    fn assess(&self, fits: &[&Fit], _: &mut Rng) -> Result<Vec<Assessment>> {
        Ok(fits.iter().map(|fit| self.source.assess(fit)).collect())
    }
}

impl GaussianSource {
    /// Exact, since the student's and the teacher's fields are jointly normal.
    fn assess(&self, fit: &Fit) -> Assessment {
        let mut latent: Vec<f64> =
            fit.weights.iter().zip(&self.scales.columns).map(|(w, scale)| w * scale).collect();
        let m = dot(&latent, &self.teacher);
        add_scaled(&mut latent, -m, &self.teacher);
        let sigma = dot(&latent, &latent).sqrt();
        let bias = fit.bias;
        Assessment {
            m,
            sigma,
            bias,
            eps_g: self.model.generalization_error(m, sigma, bias),
            m_by_order: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use smc_core::Spectrum;

    use super::*;
    use crate::selection::{count_errors, fields_of};
    use crate::solver::{Path, Settings};

    /// ε_g of an overlap is the one formula that theory and simulation share.
    #[test]
    fn the_exact_error_matches_errors_counted_on_fresh_inputs() {
        let blocks = [Block::new(0.25, 0.9, 0.5).unwrap(), Block::new(0.75, 0.1, 0.5).unwrap()];
        let anisotropic = smc_core::Inputs::Anisotropic(Spectrum::from_blocks(&blocks).unwrap());
        for rule in ["linear", "shifted:0.5", "sandwich:2", "wedge:0.3", "wedge:2"] {
            let plain = Model::builder().rule(rule.parse().unwrap());
            for model in [plain.clone(), plain.noise(0.1).gap(0.2).bias(true).inputs(anisotropic.clone())] {
                let model = model.build().unwrap();
                let source = GaussianInputs::new(&model, 8).unwrap().source().unwrap();
                let mut streams = Streams::new(0, 8, 40, 0);
                let sample = source.draw(40, &mut streams).unwrap();
                let fit =
                    Path::new(sample.design(), model.loss(), &Settings::default()).soft_margin(3.0).unwrap();
                let fresh = source.draw(400_000, &mut Streams::new(0, 8, 40, 1)).unwrap();
                let fields = fields_of(&fit, fresh.design(), &fresh.design().rows().indices());
                let counted = count_errors(&fields) as f64 / 400_000.0;
                let exact = sample.assess(&[&fit], &mut streams.inputs).unwrap()[0].eps_g;
                assert!(
                    (counted - exact).abs() < 4.0 * (exact * (1.0 - exact) / 400_000.0).sqrt(),
                    "{model:?}"
                );
            }
        }
    }
}
