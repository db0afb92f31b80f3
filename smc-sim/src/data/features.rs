//! Real random features of Gaussian inputs. Each trial draws its own, and is tested on fresh inputs.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::linalg::{Rows, dot};
use smc_core::{Model, RandomFeatures, Result};

use super::gaussian::draw_latent;
use super::labels::{self, ErrorCount, Moments};
use super::{Assessment, Inputs, Rng, Sample, Source, Streams, TEST_INPUTS};
use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Design, Fit, Scales};

#[derive(Clone)]
pub struct FeatureInputs {
    model: Model,
    features: RandomFeatures,
    dimension: usize,
    /// P.
    count: f64,
}

struct FeatureSample<'a> {
    source: &'a FeatureInputs,
    /// The Fᵢ/√N, which act on the standard normal ξ = √N·x.
    directions: Rows,
    inputs: Vec<f64>,
    fields: Vec<f64>,
    design: Option<Design>,
}

impl FeatureInputs {
    pub fn new(model: &Model, features: RandomFeatures, dimension: usize) -> Result<Self> {
        let count = (features.ratio() * dimension as f64).round();
        Ok(Self { model: model.at_dimension(dimension)?, features, dimension, count })
    }

    fn teacher(&self) -> Vec<f64> {
        vec![(self.dimension as f64).sqrt().recip(); self.dimension]
    }
}

impl Inputs for FeatureInputs {
    fn width(&self) -> f64 {
        self.count.max(self.dimension as f64)
    }

    fn memory(&self, work: Workload, _: Solver) -> f64 {
        work.with_rows(self.count) + 8.0 * (self.count + work.patterns) * (self.dimension as f64 + 8.0)
    }

    fn source(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.clone()))
    }
}

impl Source for FeatureInputs {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>> {
        let (width, has_bias, teacher) = (self.count as usize, self.model.has_bias(), self.teacher());
        let mut directions = Rows::zeros(width, self.dimension);
        for i in 0..width {
            let direction = &mut directions.row_mut(i)[..self.dimension];
            direction.fill_with(|| streams.model.sample(StandardNormal));
            let length = dot(direction, direction).sqrt();
            direction.iter_mut().for_each(|entry| *entry /= length);
        }
        let (mut latent, everyone) = (vec![0.0; directions.stride()], directions.indices());
        let mut sample =
            FeatureSample { source: self, directions, inputs: Vec::new(), fields: Vec::new(), design: None };
        let (mut rows, mut labels) = (Rows::zeros(count, width + usize::from(has_bias)), Vec::new());
        for i in 0..count {
            let field =
                draw_latent(&mut latent[..self.dimension], &teacher, self.model.gap(), &mut streams.inputs);
            let (label, _) = labels::draw(&self.model, field, &mut streams.noise);
            sample.see(&latent, &everyone, labels::sign(&self.model, label), &mut rows.row_mut(i)[..width]);
            sample.inputs.extend(latent[..self.dimension].iter().map(|entry| entry * teacher[0]));
            sample.fields.push(field);
            labels.push(label);
        }
        let (linear, rest) = self.features.variances();
        let scales = Scales::new(vec![((linear + rest) / self.count).sqrt(); width], linear + rest);
        let (signs, targets) = labels::split(&self.model, &labels);
        sample.design = Some(Design::of_features(rows, signs, has_bias, scales).with_targets(targets));
        Ok(Box::new(sample))
    }
}

impl FeatureSample<'_> {
    /// The features of one input, times `factor`.
    fn see(&self, latent: &[f64], everyone: &[u32], factor: f64, features: &mut [f64]) {
        self.directions.project(everyone, latent, features);
        let (activation, factor) = (self.source.features, factor / self.source.count.sqrt());
        features.iter_mut().for_each(|u| *u = factor * activation.centred(*u));
    }
}

impl Sample for FeatureSample<'_> {
    fn labels(&self) -> &[f64] {
        self.design().given_labels()
    }

    fn teacher_fields(&self) -> &[f64] {
        &self.fields
    }

    fn inputs(&self) -> Vec<f64> {
        self.inputs.clone()
    }

    fn features(&self) -> Vec<f64> {
        self.design().patterns()
    }

    fn design(&self) -> &Design {
        self.design.as_ref().expect("a sample is drawn with its design")
    }

    fn teacher(&self) -> Vec<f64> {
        vec![1.0; self.source.dimension]
    }

    fn student(&self, fit: &Fit) -> Vec<f64> {
        fit.weights.clone()
    }

    /// R and Q are measured without the gap, and the errors outside it.
    fn assess(&self, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Assessment>> {
        let (source, teacher, everyone) = (self.source, self.source.teacher(), self.directions.indices());
        let (mut latent, mut features) = (vec![0.0; self.directions.stride()], vec![0.0; everyone.len()]);
        let mut tallies: Vec<_> = fits
            .iter()
            .map(|fit| (Moments::new(&source.model, fit), ErrorCount::new(&source.model, 1.0)))
            .collect();
        for gap in std::iter::once(0.0).chain(Some(source.model.gap()).filter(|&gap| gap > 0.0)) {
            for _ in 0..TEST_INPUTS {
                let own = draw_latent(&mut latent[..source.dimension], &teacher, gap, rng);
                self.see(&latent, &everyone, 1.0, &mut features);
                let chance = labels::chance(&source.model, own);
                for (fit, (moments, errors)) in fits.iter().zip(&mut tallies) {
                    let field = dot(&fit.weights, &features);
                    if gap == 0.0 {
                        moments.add(&[own], field);
                    }
                    if gap == source.model.gap() {
                        errors.add(chance, field + fit.bias);
                    }
                }
            }
        }
        let assess = |(fit, (moments, errors)): (&&Fit, (Moments, ErrorCount))| Assessment {
            m_by_order: Vec::new(),
            ..moments.assessment(&source.model, fit, &errors)
        };
        Ok(fits.iter().zip(tallies).map(assess).collect())
    }
}
