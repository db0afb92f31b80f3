//! Where ε_g ends as α → ∞ at a fixed C, and how it gets there.
//!
//! The form of the law follows from the rule. Its constants are extrapolated from solutions at
//! large α, and accepted once two overlapping ranges of α agree.

use std::f64::consts::TAU;

use smc_core::kinds::InputKind;
use smc_core::{Error, Learner, Observable, Result};

use crate::angle::Landscape;

use crate::numerics::interpolate;
use crate::numerics::scalar::root_between;
use crate::{Prediction, Status, Theory, thresholds};

/// A mean stability ⟨γ⟩ below this is 0 but for rounding, and nothing is learnt.
const NO_STABILITY: f64 = 1e-12;
/// An overlap below this is 0 to the solver's accuracy.
const NO_OVERLAP: f64 = 1e-9;
/// The limit of ε_g has settled once two extrapolations agree to this, absolutely and relatively.
const SETTLED: (f64, f64) = (1e-9, 1e-6);
/// An α at which a student that ends as a constant has become one.
const LARGE_ALPHA: f64 = 1e6;
/// The best bias is sought in so many steps of this size on either side of 0. No class reaches further.
const BIAS_SCAN: (i32, f64) = (400, 0.02);
/// The step of a central difference in b, at which its rounding and its truncation balance.
const BIAS_STEP: f64 = 1e-5;

/// The end of a learning curve.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Asymptote {
    /// The limit of R: 1, −1, or 0 if nothing is learnt. It is smaller if part of the teacher is hidden.
    pub overlap: f64,
    /// ε∞, the limit of ε_g.
    pub eps_g: f64,
    /// How ε_g − ε∞ vanishes. `None` if nothing is learnt, or if so little is that the law sets in
    /// only beyond the α that double precision can resolve. Also `None` with a bias, blocks, a soft teacher, clusters or a formula's loss.
    pub decay: Option<Decay>,
}

/// ε_g − ε∞ ≈ prefactor · α^exponent · exp(−rate · α − root_rate · √α).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Decay {
    /// Negative if ε_g approaches its limit from below.
    pub prefactor: f64,
    /// −2/3, −1/2, or −3/2 beside an exponential.
    pub exponent: f64,
    /// 0 for a power law.
    pub rate: f64,
    /// 0 unless the hinge's margin ends exactly on a root, as it does for the shifted rule.
    pub root_rate: f64,
}

pub fn asymptote(theory: &Theory, c: f64) -> Result<Asymptote> {
    Error::require("C", c, c > 0.0 && c.is_finite(), "a finite number above 0")?;
    let model = &theory.model;
    let is_isotropic = is_isotropic(theory)?;
    if model.gap() > 0.0 || model.class_weight(1.0) != 1.0 || model.l1() > 0.0 || model.attack() > 0.0 {
        return Err(Error::Unsupported(
            "the end of a learning curve is derived without a gap, a class weight, an L1 penalty or an attack".into(),
        ));
    } else if model.loss().as_formula().is_some()
        || model.has_bias()
        || !is_isotropic
        || !model.channel().is_sharp()
    {
        return end_alone(theory, c);
    }
    let step = Landscape::new(model).nearest_step().filter(|_| model.mean_stability().abs() > NO_STABILITY);
    let Some((edge, step)) = step else {
        return Ok(Asymptote { overlap: 0.0, eps_g: model.generalization_error(0.0, 1.0, 0.0), decay: None });
    };
    let overlap = model.mean_stability().signum();
    let amplitude = overlap * step / TAU;
    let sine = |prediction: &Prediction| prediction.sine.unwrap_or(f64::NAN);

    let alphas: Vec<f64> =
        (3..30).map(|i| 3f64.powi(i) * (0.01 / model.mean_stability().powi(2)).clamp(1.0, 1e15)).collect();
    let is_realizable = theory.alpha_msp()?.is_infinite() && theory.loss.has_hard_margin();
    let curve = theory.curve(Learner::Soft(if is_realizable { 1.0 } else { c }), &alphas)?;
    let solved = || curve.iter().map_while(|solved| solved.as_ref().ok());

    let decay = || {
        Some(if is_realizable {
            // The sine times α^(2/3)·C^(1/6) has one limit for all C, and is a series in α^(−1/3).
            let points = solved().map(|p| (p.alpha.powf(-1.0 / 3.0), sine(p) * p.alpha.powf(2.0 / 3.0)));
            let [limit, ..] = series(points.collect(), 5, 1e-8)?;
            Decay {
                prefactor: amplitude * limit * c.powf(-1.0 / 6.0),
                exponent: -2.0 / 3.0,
                rate: 0.0,
                root_rate: 0.0,
            }
        } else {
            // 1/(1 − R²) = slope·α + root·√α + offset + …, in which the half powers are usually absent.
            let points = |power: f64| {
                solved().map(|p| (p.alpha.powf(-power), 1.0 / (sine(p).powi(2) * p.alpha))).collect()
            };
            let in_whole_powers =
                series(points(1.0), 5, 1e-10).map(|[slope, offset, _]| [slope, 0.0, offset]);
            let [slope, root, offset] = in_whole_powers.or_else(|| series(points(0.5), 7, 1e-9))?;
            let depth = 0.5 * edge * edge;
            if edge == 0.0 {
                Decay { prefactor: amplitude / slope.sqrt(), exponent: -0.5, rate: 0.0, root_rate: 0.0 }
            } else {
                let prefactor = amplitude * slope.powf(-1.5) / (edge * edge) * (-depth * offset).exp();
                Decay { prefactor, exponent: -1.5, rate: depth * slope, root_rate: depth * root }
            }
        })
    };
    Ok(Asymptote { overlap, eps_g: model.generalization_error(overlap, 0.0, 0.0), decay: decay() })
}

fn is_isotropic(theory: &Theory) -> Result<bool> {
    match theory.model.input_kind() {
        InputKind::Isotropic => Ok(true),
        InputKind::Anisotropic(_) | InputKind::Features(_) => Ok(false),
        InputKind::Kernel(_) => {
            Err(Error::Unsupported("a rule's limits are for Gaussian inputs, not for a kernel".into()))
        }
    }
}

/// The largest R that the blocks allow, and √(1 − R²) there.
fn closest(theory: &Theory) -> (f64, f64) {
    let hidden = theory.input_side.unlearnable_share().min(1.0);
    ((1.0 - hidden).sqrt(), hidden.sqrt())
}

/// In the end the student is as close to the teacher as it can be, and only its bias is left to find.
fn end_alone(theory: &Theory, c: f64) -> Result<Asymptote> {
    let (model, (overlap, sine)) = (&theory.model, closest(theory));
    let end = |overlap: f64, eps_g: f64| Ok(Asymptote { overlap, eps_g, decay: None });
    if !theory.loss_side.solves_for_bias() {
        // A kink at h = 0 can hold the weights at 0.
        let is_held = theory.loss_side.constant().is_on_kink
            && theory.predict(Learner::Soft(c), LARGE_ALPHA)?.status == Status::Constant;
        let sign = if model.mean_stability().abs() > NO_STABILITY && !is_held {
            model.mean_stability().signum()
        } else {
            0.0
        };
        return end(
            sign * overlap,
            model.generalization_error(sign * overlap, if sign == 0.0 { 1.0 } else { sine }, 0.0),
        );
    }
    let alphas: Vec<f64> = (8..=24).map(|i| 10f64.powf(0.5 * f64::from(i))).collect();
    // Clusters that hardly overlap have a tiny error, whose digits count all the same.
    let floor = if model.channel().is_sharp() { SETTLED.0 } else { 0.0 };
    let (mut errors, mut previous) = (Vec::new(), f64::NAN);
    for solved in theory.curve(Learner::Soft(c), &alphas)? {
        let solved = solved?;
        let (Some(found), Some(bias), Some(kappa), false) = (
            solved.get(Observable::R).filter(|found| found.abs() > NO_OVERLAP),
            solved.get(Observable::B),
            solved.get(Observable::Kappa),
            solved.status == Status::Constant,
        ) else {
            return end(0.0, theory.loss_side.population.class_share(-theory.loss_side.majority()));
        };
        let overlap = overlap.copysign(found);
        if sine == 0.0 && !theory.loss.rises() && thresholds::is_realizable(&theory.loss_side) {
            return end(overlap, 0.0);
        }
        // The boundary moves as a series in 1/√α.
        errors.push((solved.alpha.sqrt().recip(), model.generalization_error(overlap, sine, bias * kappa)));
        let limit = interpolate(&errors[errors.len().saturating_sub(3)..], 0.0);
        if errors.len() > 3 && (limit - previous).abs() < SETTLED.0.min(SETTLED.1 * limit + floor) {
            return end(overlap, limit.max(0.0));
        }
        previous = limit;
    }
    Err(Error::NotConverged("the bias still moves at alpha = 1e12".into()))
}

pub fn best_student(theory: &Theory) -> Result<(Option<f64>, f64)> {
    is_isotropic(theory)?;
    let (model, (overlap, sine)) = (&theory.model, closest(theory));
    if !model.has_bias() {
        let (overlap, eps_g) = Landscape::new(model).best_overlap_within((overlap / sine).asinh());
        return Ok((Some(overlap), eps_g));
    }
    // Any further noise in the field only mixes thresholds, so the best student has the least of it.
    let mut best =
        (None, [1.0, -1.0].map(|b| model.generalization_error(0.0, 0.0, b)).into_iter().fold(1.0, f64::min));
    for m in [overlap, -overlap] {
        let error = |b: f64| model.generalization_error(m, sine, b);
        let mut biases: Vec<f64> = model.rule().roots().iter().map(|root| -m * root).collect();
        if sine > 0.0 || !model.channel().is_sharp() {
            let slope = |b: f64| error(b + BIAS_STEP) - error(b - BIAS_STEP);
            let (steps, step) = BIAS_SCAN;
            let turns = (-steps..steps)
                .map(|i| step * f64::from(i))
                .filter(|&b| slope(b) < 0.0 && slope(b + step) >= 0.0);
            biases.extend(turns.filter_map(|b| root_between(|b| Some(slope(b)), b, b + step, 1e-9)));
        }
        for eps_g in biases.into_iter().map(error) {
            best = if eps_g < best.1 * (1.0 - 1e-13) { (Some(m), eps_g) } else { best };
        }
    }
    Ok(best)
}

/// The first three Taylor coefficients at x = 0, from the first `order` points that settle the limit.
fn series(points: Vec<(f64, f64)>, order: usize, tolerance: f64) -> Option<[f64; 3]> {
    let is_settled = |window: &&[(f64, f64)]| {
        (interpolate(&window[..order], 0.0) / interpolate(&window[1..], 0.0) - 1.0).abs() < tolerance
    };
    let mut points = points.windows(order + 1).find(is_settled)?[1..].to_vec();
    Some([(); 3].map(|()| {
        let coefficient = interpolate(&points, 0.0);
        points.pop();
        points.iter_mut().for_each(|(x, y)| *y = (*y - coefficient) / *x);
        coefficient
    }))
}
