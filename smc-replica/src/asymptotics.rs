//! Where ε_g ends as α → ∞ at a fixed C, and how it gets there.
//!
//! The form of the law follows from the rule. Its constants are extrapolated from solutions at
//! large α, and accepted once two overlapping ranges of α agree.

use std::f64::consts::TAU;

use smc_core::{Error, Inputs, Learner, Result};

use crate::angle::Landscape;
use crate::loss_side::Response;
use crate::numerics::interpolate;
use crate::{Prediction, Theory};

/// The end of a learning curve.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Asymptote {
    /// The limit of R: 1, −1, or 0 if the rule's mean stability vanishes.
    pub overlap: f64,
    /// ε∞, the limit of ε_g.
    pub eps_g: f64,
    /// How ε_g − ε∞ vanishes. `None` if nothing is learnt.
    pub decay: Option<Decay>,
}

/// ε_g − ε∞ ≈ prefactor · α^exponent · exp(−rate · α).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Decay {
    /// Negative if ε_g approaches its limit from below.
    pub prefactor: f64,
    /// −2/3, −1/2, or −3/2 beside an exponential.
    pub exponent: f64,
    /// 0 for a power law.
    pub rate: f64,
}

pub fn asymptote(theory: &Theory, c: f64) -> Result<Asymptote> {
    Error::require("C", c, c > 0.0 && c.is_finite(), "a finite number above 0")?;
    let model = &theory.model;
    if model.gap() > 0.0 || model.has_bias() || *model.inputs() != Inputs::Isotropic {
        return Err(Error::Unsupported("the decay laws are derived for isotropic inputs without a gap or a bias".into()));
    }
    let step = Landscape::new(model).nearest_step().filter(|_| model.mean_stability().abs() > 1e-12);
    let Some((edge, step)) = step else {
        return Ok(Asymptote { overlap: 0.0, eps_g: model.generalization_error(0.0, 1.0, 0.0), decay: None });
    };
    let overlap = model.mean_stability().signum();
    let amplitude = overlap * step / TAU;
    let sine = |prediction: &Prediction| prediction.sine.unwrap_or(f64::NAN);

    let decay = if theory.alpha_msp()?.is_infinite() && theory.response != Response::Square {
        // The sine times α^(2/3) C^(1/6) has one limit for all C, and is a series in α^(−1/3).
        let scaled = |p: &Prediction| (p.alpha.powf(-1.0 / 3.0), sine(p) * p.alpha.powf(2.0 / 3.0));
        let [limit, _] = series_at_infinity(theory, 1.0, 1e-8, scaled)?;
        Decay { prefactor: amplitude * limit * c.powf(-1.0 / 6.0), exponent: -2.0 / 3.0, rate: 0.0 }
    } else {
        // 1/(1 − R²) = slope·α + offset + O(1/α).
        let scaled = |p: &Prediction| (1.0 / p.alpha, 1.0 / (sine(p).powi(2) * p.alpha));
        let [slope, offset] = series_at_infinity(theory, c, if edge == 0.0 { 1e-8 } else { 1e-10 }, scaled)?;
        if edge == 0.0 {
            Decay { prefactor: amplitude / slope.sqrt(), exponent: -0.5, rate: 0.0 }
        } else {
            let prefactor = amplitude * slope.powf(-1.5) / (edge * edge) * (-0.5 * edge * edge * offset).exp();
            Decay { prefactor, exponent: -1.5, rate: 0.5 * edge * edge * slope }
        }
    };
    Ok(Asymptote { overlap, eps_g: model.generalization_error(overlap, 0.0, 0.0), decay: Some(decay) })
}

/// The value and the slope at x = 0 of the points (x, y) that `scaled` makes of the solutions.
fn series_at_infinity(theory: &Theory, c: f64, tolerance: f64, scaled: impl Fn(&Prediction) -> (f64, f64)) -> Result<[f64; 2]> {
    const ORDER: usize = 5;
    let alphas: Vec<f64> = (3..32).map(|i| 3f64.powi(i)).collect();
    let curve = theory.curve(Learner::Soft(c), &alphas)?;
    let points: Vec<(f64, f64)> = curve.iter().map_while(|solved| solved.as_ref().ok()).map(scaled).collect();
    let settled = points.windows(ORDER + 1).find_map(|window| {
        let (earlier, limit) = (interpolate(&window[..ORDER], 0.0), interpolate(&window[1..], 0.0));
        let chords: Vec<(f64, f64)> = window[1..ORDER].iter().map(|&(x, y)| (x, (y - limit) / x)).collect();
        ((earlier / limit - 1.0).abs() < tolerance).then(|| [limit, interpolate(&chords, 0.0)])
    });
    settled.ok_or_else(|| Error::NotConverged("the learning curve has not reached its asymptotic law by alpha = 1e14".into()))
}
