//! Labels from the teacher's field: drawn for training, and averaged over in a test.

use rand::RngExt;
use rand_distr::{Open01, StandardNormal};
use smc_core::kinds::ChannelKind;
use smc_core::linalg::{sum_over, vectorized};
use smc_core::loss::error_of;
use smc_core::numeric::normal;
use smc_core::{Model, Observables};

use super::targets::{self, ResidualSums};
use super::{Assessment, Rng, calibration};
use crate::solver::{Design, Fit};

/// The label, with any noise, and how far its cluster moves the field.
pub fn draw(model: &Model, field: f64, noise: &mut Rng) -> (f64, f64) {
    if let Some(target) = model.target() {
        return (targets::draw(target, field, noise), 0.0);
    }
    let flip = if noise.random_bool(model.noise()) { -1.0 } else { 1.0 };
    let blur = match model.channel_kind() {
        ChannelKind::Sharp | ChannelKind::Probit(0.0) => 0.0,
        ChannelKind::Probit(deviation) => deviation * noise.sample::<f64, _>(StandardNormal),
        ChannelKind::Logit(slope) => (noise.sample::<f64, _>(Open01).recip() - 1.0).ln() / slope,
        ChannelKind::Probability(formula) => {
            return (if noise.random::<f64>() < formula.value(field) { flip } else { -flip }, 0.0);
        }
        ChannelKind::Clusters { separation, balance } => {
            let cluster = if noise.random_bool(balance) { 1.0 } else { -1.0 };
            return (flip * cluster, cluster * separation);
        }
    };
    (flip * model.rule().label(field + blur), 0.0)
}

/// The τ of each of these labels, and a regression's targets.
pub fn split(model: &Model, labels: &[f64]) -> (Vec<f64>, Option<Vec<f64>>) {
    (labels.iter().map(|&label| sign(model, label)).collect(), model.target().map(|_| labels.to_vec()))
}

pub fn sign(model: &Model, label: f64) -> f64 {
    Design::sign(label, model.target().is_some())
}

/// The probability of the label +1 at this field.
pub fn chance(model: &Model, field: f64) -> f64 {
    let rule = model.rule();
    // Past each root the label changes, so the chances of being past them alternate in sign.
    let by_roots = |is_past: &dyn Fn(f64) -> f64| {
        let lowest = rule.label(f64::NEG_INFINITY);
        let changed = rule.roots().iter().rev().fold(0.0, |later, root| is_past(field - root) - later);
        0.5 + lowest * (0.5 - changed)
    };
    let clean = match model.channel_kind() {
        ChannelKind::Sharp | ChannelKind::Probit(0.0) => f64::from(rule.label(field) > 0.0),
        ChannelKind::Probit(deviation) => by_roots(&|distance| normal::tail(-distance / deviation)),
        ChannelKind::Logit(slope) => by_roots(&|distance| (1.0 + (-slope * distance).exp()).recip()),
        ChannelKind::Probability(formula) => formula.value(field).clamp(0.0, 1.0),
        ChannelKind::Clusters { separation, balance } => {
            balance / (balance + (1.0 - balance) * (-2.0 * separation * field).exp())
        }
    };
    model.noise() + (1.0 - 2.0 * model.noise()) * clean
}

/// For each of these fields, the chances of the labels +1 and −1. Both are 0 inside the gap.
pub fn chances(model: &Model, fields: &[f32]) -> [Vec<f64>; 2] {
    let (gap, rule, noise) = (model.gap(), model.rule(), model.noise());
    vectorized(
        #[inline(always)]
        || {
            let mut positive: Vec<f64>;
            if matches!(model.channel_kind(), ChannelKind::Sharp) {
                // The label changes at each root.
                positive = vec![0.5 + (0.5 - noise) * rule.label(f64::NEG_INFINITY); fields.len()];
                for &root in rule.roots().iter() {
                    for (positive, &field) in positive.iter_mut().zip(fields) {
                        *positive = if f64::from(field) > root { 1.0 - *positive } else { *positive };
                    }
                }
            } else {
                positive = fields.iter().map(|&field| chance(model, field.into())).collect();
            }
            let mut negative = vec![0.0; fields.len()];
            for ((positive, negative), &field) in positive.iter_mut().zip(&mut negative).zip(fields) {
                let counts = f64::from(f64::from(field.abs()) >= gap);
                (*positive, *negative) = (counts * *positive, counts * (1.0 - *positive));
            }
            [positive, negative]
        },
    )
}

/// One student's errors on fresh inputs, for the classes +1 and −1.
#[derive(Debug, Clone, Copy)]
pub struct ErrorCount {
    wrong: [f64; 2],
    whole: [f64; 2],
    /// The sums for `log_loss` and `brier`, if they are asked for.
    calibration: Option<[f64; 2]>,
    /// The student's field, over the one that is added.
    unit: f64,
}

impl ErrorCount {
    pub fn new(model: &Model, unit: f64) -> Self {
        Self {
            wrong: [0.0; 2],
            whole: [0.0; 2],
            calibration: model.has_calibration().then_some([0.0; 2]),
            unit,
        }
    }

    /// `chance` is that of the label +1. A field of 0 is a guess.
    #[inline]
    pub fn add(&mut self, chance: f64, field: f64) {
        self.add_sums(Self::terms([chance, 1.0 - chance, field]));
        self.add_calibration([&[chance], &[1.0 - chance], &[field]]);
    }

    /// As [`add`](Self::add), for the [`chances`] of many inputs.
    pub fn add_all(&mut self, [positive, negative]: &[Vec<f64>; 2], fields: &[f64]) {
        self.add_sums(sum_over([positive, negative, fields], Self::terms));
        self.add_calibration([positive, negative, fields]);
    }

    #[inline]
    fn add_calibration(&mut self, [positive, negative, fields]: [&[f64]; 3]) {
        let Some(sums) = &mut self.calibration else { return };
        for ((&positive, &negative), field) in positive.iter().zip(negative).zip(fields) {
            let terms = calibration::terms([positive, negative, self.unit * field]);
            *sums = [sums[0] + terms[0], sums[1] + terms[1]];
        }
    }

    #[inline(always)]
    fn terms([positive, negative, field]: [f64; 3]) -> [f64; 4] {
        let error = error_of(field);
        [positive * error, negative * (1.0 - error), positive, negative]
    }

    #[inline]
    fn add_sums(&mut self, sums: [f64; 4]) {
        self.wrong.iter_mut().chain(&mut self.whole).zip(sums).for_each(|(total, sum)| *total += sum);
    }

    pub fn errors(&self) -> [f64; 3] {
        let ([positive, negative], whole) = (self.wrong, self.whole);
        [(positive + negative) / (whole[0] + whole[1]), positive / whole[0], negative / whole[1]]
    }

    /// `log_loss` and `brier` of the student `fit`, if the model asks for them.
    pub fn calibration(&self, model: &Model, fit: &Fit) -> Observables {
        let means =
            || self.calibration.unwrap_or([f64::NAN; 2]).map(|sum| sum / (self.whole[0] + self.whole[1]));
        calibration::of_student(model, fit, self.errors()[0], means)
    }
}

/// The means of o², and of s·o over √⟨s²⟩, for the student's field o without its bias; and a regression's errors.
#[derive(Debug, Clone, Default)]
pub struct Moments {
    count: f64,
    student: f64,
    teacher: f64,
    /// For each part of s.
    shared: Vec<f64>,
    residuals: Option<ResidualSums>,
}

impl Moments {
    pub fn new(model: &Model, fit: &Fit) -> Self {
        Self { residuals: model.target().map(|target| ResidualSums::new(target, fit)), ..Self::default() }
    }

    /// The teacher's field is the sum of `parts`.
    pub fn add(&mut self, parts: &[f64], field: f64) {
        self.shared.resize(parts.len(), 0.0);
        self.shared.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part * field);
        self.count += 1.0;
        self.student += field * field;
        self.teacher += parts.iter().sum::<f64>().powi(2);
        self.residuals.iter_mut().for_each(|sums| sums.add(parts.iter().sum(), field));
    }

    pub fn assessment(&self, model: &Model, fit: &Fit, errors: &ErrorCount) -> Assessment {
        let m_by_order: Vec<f64> =
            self.shared.iter().map(|sum| sum / (self.teacher * self.count).sqrt()).collect();
        let m: f64 = m_by_order.iter().sum();
        let sigma = (self.student / self.count - m * m).max(0.0).sqrt();
        let further =
            self.residuals.as_ref().map_or_else(|| errors.calibration(model, fit), ResidualSums::errors);
        Assessment { m, sigma, bias: fit.bias, errors: errors.errors(), m_by_order, further }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chances_of_many_fields_are_those_of_each() {
        let fields: Vec<f32> = (-40..40).map(|i| 0.071 * i as f32 + 0.01).collect();
        for rule in ["linear", "shifted:-0.4", "sandwich:2", "wedge:0.7"] {
            let model = Model::builder().rule(rule.parse().unwrap()).noise(0.1).gap(0.2).build().unwrap();
            let [positive, negative] = chances(&model, &fields);
            for (i, &field) in fields.iter().enumerate() {
                let (own, counts) = (chance(&model, field.into()), f64::from(field.abs() >= 0.2));
                assert!((positive[i] - counts * own).abs() < 1e-15, "{rule} at {field}");
                assert!((negative[i] - counts * (1.0 - own)).abs() < 1e-15, "{rule} at {field}");
            }
        }
    }
}
