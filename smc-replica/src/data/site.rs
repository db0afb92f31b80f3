//! One normal field, and what training does to it. A site is a row in the cavity theory, and a class in the Gaussian one.

use smc_core::numeric::normal;
use smc_core::{Loss, Observable, Observables};

use crate::Status;
use crate::loss_side::{Moments, Response, moments};

/// The hinge's bias needs this many times √M patterns on or past the margin, to make up for a sample's imbalance.
const IMBALANCES: f64 = 1.7;
/// The hinge's kink is never sharper than this. Where repeated rows pin the classifier, V would fall without end.
const KINK_WIDTH: f64 = 1e-5;
/// Fields that vary by less than this are those of a constant classifier.
const CONSTANT_DEVIATION: f64 = 1e-4;

#[derive(Debug, Clone, Copy, Default)]
pub struct Site {
    pub label: f64,
    /// W, which multiplies the loss.
    pub weight: f64,
    /// The mean u and the deviation s of the aligned field of a pattern that is left out.
    pub mean: f64,
    pub deviation: f64,
    /// V.
    pub v: f64,
    /// Those of W·f(z; W·V).
    pub moments: Moments,
}

impl Site {
    pub fn new(label: f64, weight: f64) -> Self {
        Self { label, weight, ..Self::default() }
    }

    /// Moves the mean, and takes the averages there.
    pub fn move_to(&mut self, mean: f64, response: Response) {
        let weight = self.weight;
        let own = moments(
            response,
            1.0 - mean,
            self.deviation,
            (weight * self.v).max(if response == Response::Hinge { KINK_WIDTH } else { 1e-100 }),
        );
        self.mean = mean;
        self.moments = Moments {
            pull: weight * own.pull,
            square: weight * weight * own.square,
            slope: weight * own.slope,
        };
    }

    /// P(z < level). A field of exactly 0 names the class −1.
    fn below(&self, level: f64) -> f64 {
        let distance = (self.mean - level) / self.deviation;
        if distance.is_nan() { f64::from(self.label > 0.0) } else { normal::tail(distance) }
    }

    pub fn error(&self) -> f64 {
        self.below(0.0)
    }
}

/// Whether the weights have all but vanished, so that the bias names one class everywhere.
pub fn are_constant(sites: &[Site]) -> bool {
    let side = (sites[0].label * sites[0].mean).signum();
    sites.iter().all(|site| site.deviation < CONSTANT_DEVIATION && side * site.label * site.mean > 0.5)
}

/// The observables and the status, where each site stands for `patterns` of the training set.
pub fn summary(
    sites: &[Site],
    patterns: impl Fn(usize) -> f64,
    loss: Loss,
    has_bias: bool,
    features: usize,
) -> (Observables, Status) {
    let total = |of: &dyn Fn(&Site) -> f64| {
        sites.iter().enumerate().map(|(i, site)| patterns(i) * of(site)).sum::<f64>()
    };
    let count = total(&|_| 1.0);
    let of_class = |label: f64| {
        total(&|site| if site.label == label { site.error() } else { 0.0 })
            / total(&|site| f64::from(site.label == label))
    };
    let is_kinked = has_bias && loss == Loss::HINGE;
    let is_loose = || {
        // One pattern on the margin is the bias's own.
        let on_margin = total(&|site| site.v.max(KINK_WIDTH / site.weight) * site.moments.slope) - 1.0;
        let yielding = count - total(&|site| site.below(1.0 - site.weight * site.v));
        on_margin < (features as f64 / 20.0).min(1.0) || yielding < IMBALANCES * count.sqrt()
    };
    let status = if has_bias && are_constant(sites) {
        Status::Constant
    } else if is_kinked && is_loose() {
        Status::BiasUndetermined
    } else {
        Status::Ok
    };
    let has_support = loss.exponent().is_some() && !(is_kinked && status == Status::Constant);
    let observables = Observables::default()
        .with(Observable::EpsG, total(&Site::error) / count)
        .with(Observable::EpsT, total(&|site| site.below(-site.weight * site.v * loss.pull(0.0))) / count)
        .with(Observable::EpsPos, of_class(1.0))
        .with(Observable::EpsNeg, of_class(-1.0))
        .with(Observable::SvFraction, has_support.then(|| total(&|site| site.below(1.0)) / count));
    (observables, status)
}
