//! Labels from the teacher's field: drawn for training, and averaged over in a test.

use rand::RngExt;
use rand_distr::{Open01, StandardNormal};
use smc_core::Model;
use smc_core::kinds::ChannelKind;
use smc_core::numeric::normal;

use super::{Assessment, Rng};

/// The label, with any noise, and how far its cluster moves the field.
pub fn draw(model: &Model, field: f64, noise: &mut Rng) -> (f64, f64) {
    let flip = if noise.random_bool(model.noise()) { -1.0 } else { 1.0 };
    let blur = match model.channel_kind() {
        ChannelKind::Sharp | ChannelKind::Probit(0.0) => 0.0,
        ChannelKind::Probit(deviation) => deviation * noise.sample::<f64, _>(StandardNormal),
        ChannelKind::Logit(slope) => (noise.sample::<f64, _>(Open01).recip() - 1.0).ln() / slope,
        ChannelKind::Clusters { separation, balance } => {
            let cluster = if noise.random_bool(balance) { 1.0 } else { -1.0 };
            return (flip * cluster, cluster * separation);
        }
    };
    (flip * model.rule().label(field + blur), 0.0)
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
        ChannelKind::Clusters { separation, balance } => {
            balance / (balance + (1.0 - balance) * (-2.0 * separation * field).exp())
        }
    };
    model.noise() + (1.0 - 2.0 * model.noise()) * clean
}

/// One student's errors on fresh inputs, for the classes +1 and −1.
#[derive(Debug, Clone, Copy, Default)]
pub struct ErrorCount {
    wrong: [f64; 2],
    whole: [f64; 2],
}

impl ErrorCount {
    /// `chance` is that of the label +1. A field of 0 is a guess.
    #[inline]
    pub fn add(&mut self, chance: f64, field: f64) {
        let says_positive = if field == 0.0 { 0.5 } else { f64::from(field > 0.0) };
        self.wrong[0] += chance * (1.0 - says_positive);
        self.wrong[1] += (1.0 - chance) * says_positive;
        self.whole[0] += chance;
        self.whole[1] += 1.0 - chance;
    }

    pub fn errors(&self) -> [f64; 3] {
        let ([positive, negative], whole) = (self.wrong, self.whole);
        [(positive + negative) / (whole[0] + whole[1]), positive / whole[0], negative / whole[1]]
    }
}

/// The means of o², and of s·o over √⟨s²⟩, for the student's field o without its bias.
#[derive(Debug, Clone, Default)]
pub struct Moments {
    count: f64,
    student: f64,
    teacher: f64,
    /// For each part of s.
    shared: Vec<f64>,
}

impl Moments {
    /// The teacher's field is the sum of `parts`.
    pub fn add(&mut self, parts: &[f64], field: f64) {
        self.shared.resize(parts.len(), 0.0);
        self.shared.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part * field);
        self.count += 1.0;
        self.student += field * field;
        self.teacher += parts.iter().sum::<f64>().powi(2);
    }

    pub fn assessment(&self, bias: f64, errors: &ErrorCount) -> Assessment {
        let m_by_order: Vec<f64> =
            self.shared.iter().map(|sum| sum / (self.teacher * self.count).sqrt()).collect();
        let m: f64 = m_by_order.iter().sum();
        let sigma = (self.student / self.count - m * m).max(0.0).sqrt();
        Assessment { m, sigma, bias, errors: errors.errors(), m_by_order }
    }
}
