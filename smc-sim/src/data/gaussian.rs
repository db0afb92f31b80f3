//! Gaussian inputs x = scale ∘ ξ, where ξ is standard normal and the teacher's field is s = teacher·ξ.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::{Model, Result};

use super::{Assessment, Streams};
use crate::linalg::{Rows, add_scaled, dot};
use crate::solver::{Design, Fit, Scales};

#[derive(Debug)]
pub struct GaussianSource {
    model: Model,
    /// The standard deviation of each component.
    scales: Scales,
    /// A unit vector, even within each block.
    teacher: Vec<f64>,
}

impl GaussianSource {
    /// The number of components, known without allocating them.
    pub fn width(model: &Model, dimension: usize) -> Result<f64> {
        Ok(model.blocks()?.iter().map(|block| block.size() * dimension as f64).sum::<f64>().round())
    }

    pub fn new(model: &Model, dimension: usize) -> Result<Self> {
        let blocks = model.at_dimension(dimension)?.blocks()?;
        let (mut scales, mut teacher) = (Vec::new(), Vec::new());
        for block in blocks {
            let features = (block.size() * dimension as f64).round();
            scales.resize(scales.len() + features as usize, (block.trace() / features).sqrt());
            teacher.resize(scales.len(), (block.share() / features).sqrt());
        }
        let row_square = dot(&scales, &scales);
        Ok(Self { model: model.clone(), scales: Scales::new(scales, row_square), teacher })
    }

    pub fn draw(&self, count: usize, streams: &mut Streams) -> Design {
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
        Design::of_features(rows, labels, has_bias, self.scales.clone())
    }

    /// Exact, since the student's and the teacher's fields are jointly normal.
    pub fn assess(&self, fit: &Fit) -> Assessment {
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
    use smc_core::{Block, Inputs, Spectrum};

    use super::*;
    use crate::selection::{count_errors, fields_of};
    use crate::solver::{Path, Settings};

    /// ε_g of an overlap is the one formula that theory and simulation share.
    #[test]
    fn the_exact_error_matches_errors_counted_on_fresh_inputs() {
        let blocks = [Block::new(0.25, 0.9, 0.5).unwrap(), Block::new(0.75, 0.1, 0.5).unwrap()];
        let anisotropic = Inputs::Anisotropic(Spectrum::from_blocks(&blocks).unwrap());
        for rule in ["linear", "shifted:0.5", "sandwich:2", "wedge:0.3", "wedge:2"] {
            let plain = Model::builder().rule(rule.parse().unwrap());
            for model in [plain.clone(), plain.noise(0.1).gap(0.2).bias(true).inputs(anisotropic.clone())] {
                let model = model.build().unwrap();
                let source = GaussianSource::new(&model, 8).unwrap();
                let design = source.draw(40, &mut Streams::new(0, 8, 40, 0));
                let fit = Path::new(&design, model.loss(), &Settings::default()).soft_margin(3.0).unwrap();
                let fresh = source.draw(400_000, &mut Streams::new(0, 8, 40, 1));
                let counted =
                    count_errors(&fields_of(&fit, &fresh, &fresh.rows().indices())) as f64 / 400_000.0;
                let exact = source.assess(&fit).eps_g;
                assert!(
                    (counted - exact).abs() < 4.0 * (exact * (1.0 - exact) / 400_000.0).sqrt(),
                    "{model:?}"
                );
            }
        }
    }
}
