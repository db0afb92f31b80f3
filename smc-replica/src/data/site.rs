//! One normal field, and what training does to it. A site is a row in the cavity theory, and a class in the Gaussian one.

use smc_core::numeric::normal;
use smc_core::{Dataset, Objective, Observable, Observables};

use crate::Status;
use crate::loss_side::{Moments, Response, flat_slacks, moments};

/// With a kink, the bias needs this many times √M patterns on or past the margin, to make up for a sample's imbalance.
const IMBALANCES: f64 = 1.7;
/// It also needs this many patterns on the margin for each feature, or one in all, beside the one that fixes b.
const ON_MARGIN_PER_FEATURE: f64 = 0.05;
/// A kink at the margin is blurred by a normal noise of this deviation, as a degenerate linear program is perturbed.
/// Where many rows lie exactly on the margin, V and s would otherwise fall without end. Elsewhere it moves s by 5e-9/s.
const MARGIN_BLUR: f64 = 1e-4;
/// A field that varies by less than this, and is this near the margin, would lie exactly on it but for that blur.
const PINNED: f64 = 10.0 * MARGIN_BLUR;
/// The fields of a constant classifier vary only through that blur: by this much in the mean, and in an outlying row.
const CONSTANT_DEVIATION: (f64, f64) = (3.0 * MARGIN_BLUR, 100.0 * MARGIN_BLUR);

#[derive(Debug, Clone, Copy, Default)]
pub struct Site {
    pub label: f64,
    /// W, which multiplies the loss.
    pub weight: f64,
    /// The mean u and the deviation s of the aligned field of a pattern that is left out.
    pub mean: f64,
    pub deviation: f64,
    /// The deviation of that field's distance from the margin.
    blurred: f64,
    /// V.
    pub v: f64,
    /// Those of W·f(z; W·V).
    pub moments: Moments,
}

impl Site {
    pub fn new(label: f64, weight: f64) -> Self {
        Self { label, weight, ..Self::default() }
    }

    /// Row `i` of the data, with its own weight and that of its class.
    pub fn of_row(data: &Dataset, i: usize, objective: Objective) -> Self {
        let label = data.labels()[i];
        Self::new(label, objective.class_weight(label) * data.weights().map_or(1.0, |weights| weights[i]))
    }

    /// Moves the mean, and takes the averages there.
    pub fn move_to(&mut self, mean: f64, response: &Response) {
        let weight = self.weight;
        self.blurred = if response.has_kink() { self.deviation.hypot(MARGIN_BLUR) } else { self.deviation };
        let unweighted = moments(response, 1.0 - mean, self.blurred, (weight * self.v).max(1e-100));
        self.mean = mean;
        self.moments = Moments {
            dual: weight * unweighted.dual,
            square: weight * weight * unweighted.square,
            slope: weight * unweighted.slope,
        };
    }

    /// P(z < level). A field that is exactly at the level counts half: at 0 the classifier guesses.
    fn below(&self, level: f64) -> f64 {
        let distance = (self.mean - level) / self.deviation;
        if distance.is_nan() { 0.5 } else { normal::tail(distance) }
    }

    /// The chance that z misses the margin by more than `deficit`.
    fn short_by(&self, deficit: f64) -> f64 {
        Self { deviation: self.blurred, ..*self }.below(1.0 - deficit)
    }

    pub fn error(&self) -> f64 {
        self.below(0.0)
    }
}

/// Whether the weights have all but vanished, so that the bias names one class everywhere.
fn are_constant(sites: &[Site]) -> bool {
    let side = (sites[0].label * sites[0].mean).signum();
    let mean_deviation = sites.iter().map(|site| site.deviation).sum::<f64>() / sites.len() as f64;
    mean_deviation < CONSTANT_DEVIATION.0
        && sites
            .iter()
            .all(|site| site.deviation < CONSTANT_DEVIATION.1 && side * site.label * site.mean > 0.5)
}

/// The observables and the status, where each site stands for `patterns` of the training set.
pub fn summary(
    sites: &[Site],
    patterns: impl Fn(usize) -> f64,
    Objective { loss, bias: has_bias, .. }: Objective,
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
    let pieces = loss.ask(|loss| loss.pieces());
    let is_kinked = has_bias && pieces.iter().all(|piece| piece.curvature == Some(0.0));
    let is_undetermined = || {
        let on_margin = total(&|site| site.v * site.moments.slope) - 1.0;
        let last = pieces[pieces.len() - 1];
        let not_clipped =
            count - total(&|site| site.short_by(last.from + site.weight * site.v * last.duals.0));
        on_margin < (ON_MARGIN_PER_FEATURE * features as f64).min(1.0)
            || not_clipped < IMBALANCES * count.sqrt()
    };
    let status = if has_bias && are_constant(sites) {
        Status::Constant
    } else if is_kinked && is_undetermined() {
        Status::BiasUndetermined
    } else {
        Status::Ok
    };
    let (from, to) = flat_slacks(loss).unwrap_or_default();
    let is_kink =
        |slack: f64| pieces.windows(2).any(|pair| pair[0].to == slack && pair[0].duals.1 < pair[1].duals.0);
    let (is_kink_above, is_kink_below) = (is_kink(to), is_kink(from));
    let support = |site: &Site| {
        let reach = |is_kink: bool| if is_kink && site.deviation < PINNED { PINNED } else { 0.0 };
        site.below(1.0 - to + reach(is_kink_above)) + (1.0 - site.below(1.0 - from - reach(is_kink_below)))
    };
    let has_support = loss.properties().has_support_vectors() && !(is_kinked && status == Status::Constant);
    let observables = Observables::default()
        .with(Observable::EpsG, total(&Site::error) / count)
        .with(Observable::EpsT, total(&|site| site.below(-site.weight * site.v * loss.pull(0.0))) / count)
        .with(Observable::EpsPos, of_class(1.0))
        .with(Observable::EpsNeg, of_class(-1.0))
        .with(Observable::SvFraction, has_support.then(|| total(&support) / count));
    (observables, status)
}
