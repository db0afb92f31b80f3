//! The observables and the status that follow from the sites of two classes, or of a regression, as integrals.

use smc_core::{Confusion, Objective, Observable, Observables};

use super::site::{MARGIN_BLUR, Site};
use crate::Status;
use crate::loss_side::flat_slacks;

/// With a kink, the bias needs this many times √M patterns on or past the margin, to make up for a sample's imbalance.
const IMBALANCES: f64 = 1.7;
/// It also needs this many patterns on the margin for each feature, or one in all, beside the one that fixes b.
const ON_MARGIN_PER_FEATURE: f64 = 0.05;
/// A field that varies by less than this, and is this near the margin, would lie exactly on it but for the blur.
const PINNED: f64 = 10.0 * MARGIN_BLUR;
/// The fields of a constant classifier vary only through that blur: by this much in the mean, and in an outlying row.
const CONSTANT_DEVIATION: (f64, f64) = (3.0 * MARGIN_BLUR, 100.0 * MARGIN_BLUR);
/// Below this mean deviation, more than half of the samples were measured to be constant.
const TIED_DEVIATION: f64 = 100.0 * MARGIN_BLUR;
/// Their score is rounded to this, so that the constants of several classes tie too.
const TIED_SCORE: f64 = 0.125;
/// A regression's bias is undetermined if its variance between samples would be this many times that of the targets.
const LOOSE_BIAS: f64 = 1.0;

pub struct Summary<'a> {
    pub sites: &'a [Site],
    /// How many patterns of a training set each site stands for.
    pub patterns: &'a dyn Fn(usize) -> f64,
    pub objective: Objective,
    pub features: usize,
}

impl Summary<'_> {
    fn total(&self, of: impl Fn(&Site) -> f64) -> f64 {
        self.sites.iter().enumerate().map(|(i, site)| (self.patterns)(i) * of(site)).sum()
    }

    fn mean(&self, of: impl Fn(&Site) -> f64) -> f64 {
        self.total(of) / self.total(|_| 1.0)
    }

    /// Whether the weights have all but vanished, so that the bias names one class everywhere.
    fn is_constant(&self) -> bool {
        let (sites, side) = (self.sites, (self.sites[0].label * self.sites[0].mean).signum());
        let mean_deviation = sites.iter().map(|site| site.deviation).sum::<f64>() / sites.len() as f64;
        mean_deviation < CONSTANT_DEVIATION.0
            && sites
                .iter()
                .all(|site| site.deviation < CONSTANT_DEVIATION.1 && side * site.label * site.mean > 0.5)
    }

    /// The one score of all rows, if most samples get a constant classifier. Near that the theory's weights are those
    /// of the blur, which would rank the rows although no trained classifier does.
    pub fn tied_score(&self) -> Option<f64> {
        let score = |site: &Site| site.label * site.mean;
        let (side, mean_deviation) = (score(&self.sites[0]).signum(), self.mean(|site| site.deviation));
        let is_tied =
            mean_deviation < TIED_DEVIATION && self.sites.iter().all(|site| side * score(site) > 0.5);
        (self.has_diverged() || self.is_kinked() && is_tied)
            .then(|| TIED_SCORE * (self.mean(score) / TIED_SCORE).round())
    }

    /// Whether the equations had no solution, and the sites are those of the constant classifier.
    fn has_diverged(&self) -> bool {
        self.sites.iter().all(|site| site.v == 0.0)
    }

    /// Whether only the patterns on a kink fix a bias.
    fn is_kinked(&self) -> bool {
        self.objective.bias
            && self.objective.loss.ask(|loss| loss.pieces()).iter().all(|piece| piece.curvature == Some(0.0))
    }

    fn is_bias_undetermined(&self) -> bool {
        let (count, pieces) = (self.total(|_| 1.0), self.objective.loss.ask(|loss| loss.pieces()));
        let (on_margin, last) =
            (self.total(|site| site.v * site.moments.slope) - 1.0, pieces[pieces.len() - 1]);
        let not_clipped =
            count - self.total(|site| site.short_by(last.from + site.weight * site.v * last.duals.0));
        on_margin < (ON_MARGIN_PER_FEATURE * self.features as f64).min(1.0)
            || not_clipped < IMBALANCES * count.sqrt()
    }

    /// A classifier's.
    pub fn status(&self) -> Status {
        if self.has_diverged() {
            Status::BiasUndetermined
        } else if self.objective.bias && self.is_constant() {
            Status::Constant
        } else if self.is_kinked() && self.is_bias_undetermined() {
            Status::BiasUndetermined
        } else {
            Status::Ok
        }
    }

    /// Of the rows that are left out.
    pub fn confusion(&self) -> Confusion {
        let mut confusion = Confusion::zeros(2);
        for (i, site) in self.sites.iter().enumerate() {
            confusion.count_error(usize::from(site.label > 0.0), site.error(), (self.patterns)(i));
        }
        confusion
    }

    /// A classifier's errors and support vectors, with its calibration if that is among the `measures`.
    pub fn classifier(&self, measures: &[Observable]) -> Observables {
        let (loss, pull) = (self.objective.loss, self.objective.loss.pull(0.0));
        let (pieces, (from, to)) = (loss.ask(|loss| loss.pieces()), flat_slacks(loss).unwrap_or_default());
        let is_kink = |slack: f64| {
            pieces.windows(2).any(|pair| pair[0].to == slack && pair[0].duals.1 < pair[1].duals.0)
        };
        let (is_kink_above, is_kink_below) = (is_kink(to), is_kink(from));
        let support = |site: &Site| {
            let reach = |is_kink: bool| if is_kink && site.deviation < PINNED { PINNED } else { 0.0 };
            site.below(1.0 - to + reach(is_kink_above))
                + (1.0 - site.below(1.0 - from - reach(is_kink_below)))
        };
        let has_support = loss.properties().has_support_vectors()
            && !(self.has_diverged() || self.is_kinked() && self.is_constant());
        let errors = self
            .confusion()
            .errors()
            .with(Observable::EpsT, self.mean(|site| site.below(-site.weight * site.v * pull)))
            .with(Observable::SvFraction, has_support.then(|| self.mean(support)));
        if !measures.iter().any(|measure| matches!(measure, Observable::LogLoss | Observable::Brier)) {
            return errors;
        }
        let (count, terms) = (self.total(|_| 1.0), self.sites.iter().map(Site::calibration).enumerate());
        errors.with_calibration(
            terms.fold([0.0; 2], |sums, (i, own)| {
                [0, 1].map(|k| sums[k] + (self.patterns)(i) * own[k] / count)
            }),
        )
    }

    /// The errors and the status of a regression on targets with this deviation.
    pub fn regression(&self, deviation: f64) -> (Observables, Status) {
        let mse = self.mean(|site| site.residuals()[0]);
        let errors = Observables::default()
            .with(Observable::Mse, mse)
            .with(Observable::Mae, self.mean(|site| site.residuals()[1]))
            .with(Observable::R2, 1.0 - mse / deviation.powi(2))
            .with(Observable::TrainMse, self.mean(Site::trained_square));
        // b balances the dual variables, so it moves by their chance sum over its slope.
        let bias_variance =
            self.total(|site| site.moments.square) / self.total(|site| site.moments.slope).powi(2);
        let is_loose = self.is_kinked() && bias_variance > LOOSE_BIAS * deviation.powi(2);
        (errors, if is_loose { Status::BiasUndetermined } else { Status::Ok })
    }
}
