//! A regression's labels from the teacher's field: drawn for training, and averaged over in a test.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::numeric::normal;
use smc_core::{LabelKind, Observable, Observables, Target};

use super::Rng;
use crate::solver::Fit;

/// Takes the same random numbers whatever the noise and the outliers, so that a sweep of them changes nothing else.
pub fn draw(target: &Target, field: f64, noise: &mut Rng) -> f64 {
    let (chance, blur): (f64, f64) = (noise.random(), noise.sample(StandardNormal));
    let (outliers, clean) = (target.outliers(), target.formula().value(field));
    if chance < outliers.share {
        outliers.gain * clean + outliers.noise * blur
    } else {
        clean + target.noise() * blur
    }
}

/// One regressor's errors on fresh inputs. The labels' noise and outliers are averaged over exactly.
#[derive(Debug, Clone)]
pub struct ResidualSums {
    target: Target,
    /// The prediction is scale·field + bias.
    scale: f64,
    bias: f64,
    count: f64,
    square: f64,
    absolute: f64,
    excess: f64,
    /// Of y and of y², from g(0) so that an offset costs no digits.
    labels: (f64, f64),
    origin: f64,
}

impl ResidualSums {
    pub fn new(target: &Target, fit: &Fit) -> Self {
        Self {
            target: *target,
            scale: fit.scale,
            bias: fit.bias,
            count: 0.0,
            square: 0.0,
            absolute: 0.0,
            excess: 0.0,
            labels: (0.0, 0.0),
            origin: target.formula().value(0.0),
        }
    }

    /// `field` is the student's, without its bias.
    pub fn add(&mut self, teacher_field: f64, field: f64) {
        let (clean, prediction) =
            (self.target.formula().value(teacher_field), self.scale * field + self.bias);
        for LabelKind { share, gain, noise, .. } in self.target.kinds() {
            let (residual, label) = (gain * clean - prediction, gain * clean - self.origin);
            self.square += share * (residual * residual + noise * noise);
            self.absolute += share * normal::absolute_mean(residual, noise);
            self.labels.0 += share * label;
            self.labels.1 += share * (label * label + noise * noise);
        }
        self.excess += (clean - prediction).powi(2);
        self.count += 1.0;
    }

    /// `r2` takes Var y from the same inputs, so that their noise partly cancels.
    pub fn errors(&self) -> Observables {
        let variation = self.labels.1 - self.labels.0.powi(2) / self.count;
        Observables::default()
            .with(Observable::Mse, self.square / self.count)
            .with(Observable::Mae, self.absolute / self.count)
            .with(Observable::R2, 1.0 - self.square / variation)
            .with(Observable::Excess, self.excess / self.count)
    }
}
