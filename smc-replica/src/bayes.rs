//! The Bayes-optimal predictor, for isotropic inputs, any rule and any noise.
//!
//! Let Z_τ(ω) be the probability of label τ when s is normal with mean ω = √q·ξ and variance 1 − q.
//! Then q is the global maximum of Φ = (q + ln(1−q))/2 + α·E Σ Z ln Z. Its stationary points obey
//! q/(1−q) = α·E[Z₊′²/(Z₊Z₋)], which gives α from q explicitly. One scan of that curve finds every
//! branch, for all α. The variable is the log-odds ln(q/(1−q)).

use smc_core::numeric::{compact, legendre, normal};
use smc_core::{Error, Model, Observable, Result};

use crate::numerics::scalar::root_between;
use crate::{Prediction, Status};

const SCAN: std::ops::RangeInclusive<i32> = -120..=180;
const SPACING: f64 = 0.25;
/// ξ beyond this has no weight.
const REACH: f64 = 9.0;

pub struct Bayes<'a> {
    model: &'a Model,
    /// Log-odds, with the ln α at which they are stationary.
    branch: Vec<(f64, f64)>,
}

/// The posterior of the teacher's field at one q.
struct Posterior<'a> {
    model: &'a Model,
    overlap: f64,
    spread: f64,
}

impl<'a> Bayes<'a> {
    pub fn new(model: &'a Model) -> Self {
        let branch =
            SCAN.map(|i| SPACING * f64::from(i)).map(|odds| (odds, log_alpha(model, odds))).collect();
        Self { model, branch }
    }

    pub fn at(&self, alpha: f64) -> Result<Prediction> {
        if self.model.noise() == 0.5 {
            let guessing = Prediction::new(alpha, 0.5, Status::Ok).with(Observable::R, 0.0);
            return Ok(Prediction { sine: Some(1.0), ..guessing });
        }
        let miss = |odds: f64| log_alpha(self.model, odds) - alpha.ln();
        // Φ has a local maximum wherever α(q) rises through α, and at the bottom if it starts above.
        let mut maxima = Vec::new();
        if self.branch[0].1 >= alpha.ln() {
            let has_linear_onset = self.model.mean_stability().abs() > 1e-12;
            let odds =
                if has_linear_onset { self.branch[0].0 - miss(self.branch[0].0) } else { f64::NEG_INFINITY };
            maxima.push((odds, 0.0));
        }
        for pair in self.branch.windows(2).filter(|pair| pair[0].1 < alpha.ln() && alpha.ln() <= pair[1].1) {
            let odds = root_between(|odds| Some(miss(odds)), pair[0].0, pair[1].0, 1e-13)
                .ok_or_else(|| failure(alpha))?;
            maxima.push((odds, miss(odds).abs()));
        }
        let free_entropy = |&(odds, _): &(f64, f64)| Posterior::new(self.model, odds).free_entropy(alpha);
        let best = maxima.into_iter().max_by(|a, b| free_entropy(a).total_cmp(&free_entropy(b)));
        let is_scan_enough = self.branch.last().is_some_and(|top| top.1 >= alpha.ln());
        let (odds, residual) =
            best.filter(|best| is_scan_enough && best.1 < 1e-7).ok_or_else(|| failure(alpha))?;
        let posterior = Posterior::new(self.model, odds);
        let prediction =
            Prediction::new(alpha, posterior.error(), Status::Ok).with(Observable::R, posterior.overlap);
        Ok(Prediction { residual, sine: Some(posterior.spread), ..prediction })
    }
}

/// The ln α at which these log-odds are stationary.
fn log_alpha(model: &Model, odds: f64) -> f64 {
    let posterior = Posterior::new(model, odds);
    let information =
        posterior.average(&posterior.cuts(), |plus, minus, slope| slope * slope / (plus * minus));
    odds - information.max(f64::MIN_POSITIVE).ln()
}

impl<'a> Posterior<'a> {
    fn new(model: &'a Model, odds: f64) -> Self {
        Self {
            model,
            overlap: (1.0 + (-odds).exp()).sqrt().recip(),
            spread: (1.0 + odds.exp()).sqrt().recip(),
        }
    }

    /// Z₊, Z₋ and |dZ₊/dω| at ξ.
    fn evidence(&self, xi: f64) -> (f64, f64, f64) {
        let (rule, noise) = (self.model.rule(), self.model.noise());
        let edges = rule.roots().iter().map(|root| (root - self.overlap * xi) / self.spread);
        // The two classes alternate, and nothing here depends on which is which.
        let (mut classes, mut slope, mut lo) = ([0.0; 2], 0.0, f64::NEG_INFINITY);
        for (i, hi) in edges.chain([f64::INFINITY]).enumerate() {
            classes[i % 2] += normal::between(lo, hi);
            slope = normal::density(hi) - slope;
            lo = hi;
        }
        let noisy = |own: f64, other: f64| (1.0 - noise) * own + noise * other;
        (
            noisy(classes[0], classes[1]),
            noisy(classes[1], classes[0]),
            (1.0 - 2.0 * noise) * slope.abs() / self.spread,
        )
    }

    /// Panel edges in ξ: evenly spaced, and on the scale √(1−q) around each root.
    fn cuts(&self) -> Vec<f64> {
        let steps = || (-6..=6).map(|i| 1.5 * f64::from(i));
        let around = |root: &f64| {
            let root = *root;
            steps().map(move |step| (root + step * self.spread) / self.overlap)
        };
        let near_roots = self.model.rule().roots().iter().flat_map(around);
        let mut cuts: Vec<f64> = steps().chain(near_roots).filter(|xi| xi.abs() <= REACH).collect();
        cuts.sort_by(f64::total_cmp);
        cuts
    }

    fn average(&self, cuts: &[f64], integrand: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let nodes = cuts.windows(2).flat_map(|pair| {
            let width = pair[1] - pair[0];
            legendre(13.0).iter().map(move |(node, weight)| (pair[0] + node * width, weight * width))
        });
        let term = |(xi, weight): (f64, f64)| {
            let (plus, minus, slope) = self.evidence(xi);
            if plus.min(minus) > 1e-300 {
                weight * normal::density(xi) * integrand(plus, minus, slope)
            } else {
                0.0
            }
        };
        nodes.map(term).sum()
    }

    fn free_entropy(&self, alpha: f64) -> f64 {
        let entropy = self.average(&self.cuts(), |plus, minus, _| plus * plus.ln() + minus * minus.ln());
        0.5 * self.overlap.powi(2) + self.spread.ln() + alpha * entropy
    }

    /// E min(Z₊, Z₋), with a cut at each kink.
    fn error(&self) -> f64 {
        let lead = |xi: f64| {
            let (plus, minus, _) = self.evidence(xi);
            plus - minus
        };
        let mut cuts = self.cuts();
        let fine = |pair: &[f64]| {
            [0, 1, 2, 3, 4, 5, 6, 7].map(|i| pair[0] + (pair[1] - pair[0]) * f64::from(i) / 8.0)
        };
        let probes: Vec<f64> = cuts.windows(2).flat_map(fine).collect();
        for pair in probes.windows(2).filter(|pair| lead(pair[0]) * lead(pair[1]) < 0.0) {
            cuts.extend(root_between(|xi| Some(lead(xi)), pair[0], pair[1], 1e-12 * self.spread));
        }
        cuts.extend(probes.iter().filter(|&&xi| lead(xi) == 0.0));
        cuts.sort_by(f64::total_cmp);
        self.average(&cuts, |plus, minus, _| plus.min(minus))
    }
}

fn failure(alpha: f64) -> Error {
    Error::NotConverged(format!("the Bayes overlap at alpha = {} is beyond double precision", compact(alpha)))
}
