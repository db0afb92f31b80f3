//! The global search for C_opt at one α.
//!
//! It solves the saddle point on a grid of ln C, from where the student is Hebb's to where it has stopped changing.
//! Each point of the grid is warm-started from the last α. Intervals that could hide a peak of the score (the angle,
//! or −ln ε_g with a bias) are subdivided, and every peak that could be the best is refined.

use std::f64::consts::LN_10;

use smc_core::Result;
use smc_core::loss::Tail;

use super::local::{LocalSearch, Sample, error_score, lost_bracket, rough, scores_by_angle, track_from};
use super::peak::Peak;
use super::{INF, SIGNIFICANT, TIE};
use crate::angle::Landscape;
use crate::numerics::track::Track;
use crate::saddle::{Saddle, Setting};
use crate::soft_margin::SoftCurve;
use crate::{Prediction, Theory};

/// A subdivision that finds a single peak is not repeated within this distance in ln α, over which the score changes little.
const SUBDIVISION_SPACING: f64 = 0.5;
/// The points of the grid, where all features have one scale.
const GRID_POINTS: usize = 14;
/// A loss with unbounded ℓ″ can give the angle several turns within a few decades.
const GRID_POINTS_IF_SINGULAR: usize = 28;
/// The spacing in ln C of the points that a wider range adds.
pub const COARSE_SPACING: f64 = 1.5;
/// The most range that features of different scales add. C has no more.
const MAX_EXTRA_RANGE: f64 = 90.0;
/// A loss with an exponential tail nears the hard margin only as 1/ln C, so its grid reaches this much higher.
const EXPONENTIAL_RANGE: f64 = 21.0;
/// Up to this C over 1 + α, the fields are too small to change f, and the student is Hebb's.
pub const HEBB_LIKE_C: f64 = 3e-3;
/// From this C times α² on, the penalty no longer matters.
const SATURATED_C: f64 = 300.0;
/// This far in ln C above the first features' scale, the penalty is below rounding, and a failed solve ends the grid.
const BEYOND_PRECISION: f64 = 16.0 * LN_10;
/// The scores along a plateau scatter by less than this.
const PLATEAU_NOISE: f64 = 10.0 * TIE;

pub struct GlobalSearch<'a> {
    pub local: LocalSearch<'a>,
    /// ε_g as a function of the angle. `None` with a bias.
    landscape: Option<Landscape>,
    /// Each point's continuation in ln α.
    grid: Vec<Track>,
    pub zero_c: SoftCurve<'a>,
    pub infinite_c: SoftCurve<'a>,
    /// The best C of the last search, if it was a peak.
    pub peak: Option<Peak>,
    /// The ln α up to which the score is taken to have one peak only.
    pub single_peak_until: f64,
}

/// Where a search found the best C.
#[derive(Clone, Copy, PartialEq)]
pub enum Optimum {
    Zero,
    Infinite,
    /// At the peak of the search before, or at a new one.
    SamePeak,
    NewPeak,
    /// Where the angle passes through a minimum of ε_g.
    Crossing,
}

impl<'a> GlobalSearch<'a> {
    pub fn new(theory: &'a Theory) -> Result<Self> {
        let (low, high) = theory.input_side.c_scales();
        let points = if theory.loss.is_singular() { GRID_POINTS_IF_SINGULAR } else { GRID_POINTS };
        let extra_range = (high / low).ln().clamp(0.0, MAX_EXTRA_RANGE) + tail_range(theory);
        Ok(Self {
            local: LocalSearch { theory, saddle: Saddle::new(&theory.loss_side, &theory.input_side) },
            landscape: scores_by_angle(theory).then(|| Landscape::new(&theory.model)),
            grid: vec![Track::default(); points + (extra_range / COARSE_SPACING) as usize],
            zero_c: SoftCurve::new(theory)?,
            infinite_c: SoftCurve::new(theory)?,
            peak: None,
            single_peak_until: -INF,
        })
    }

    pub fn at(&mut self, setting: Setting) -> Result<(Prediction, Optimum)> {
        let [zero, infinite] =
            [self.zero_c.soft(setting.alpha, 0.0)?, self.infinite_c.soft(setting.alpha, INF)?];
        let ends = [self.end_sample(-INF, &zero), self.end_sample(INF, &infinite)];
        let continued = self.peak.as_mut().and_then(|peak| peak.follow(&self.local, setting));
        self.peak = self.peak.take().filter(|_| continued.is_some());
        let finite = self.solve_grid(rough(setting)).or_else(|_| self.solve_grid(setting))?;
        let mut samples = [&ends[..1], &finite, &ends[1..]].concat();
        let target = self.range_and_best(samples.iter().map(|sample| sample.score)).1;
        for sample in &mut samples {
            *sample = self.local.refined(setting, *sample, target)?;
        }
        let best = self.choose(setting, samples, continued)?;
        let optimum = match (&self.peak, continued) {
            _ if best.log_c == -INF => return Ok((zero, Optimum::Zero)),
            _ if best.log_c == INF => return Ok((infinite, Optimum::Infinite)),
            (Some(_), Some(continued)) if continued.log_c == best.log_c => Optimum::SamePeak,
            (Some(_), _) => Optimum::NewPeak,
            (None, _) => Optimum::Crossing,
        };
        Ok((self.local.describe(setting, best)?, optimum))
    }

    fn end_sample(&self, log_c: f64, end: &Prediction) -> Sample {
        let score = match (&self.landscape, &end.stabilities) {
            (Some(_), Some(stabilities)) => (stabilities.fields.m / stabilities.fields.sigma).asinh(),
            (Some(_), None) => 0.0,
            (None, _) => error_score(end.eps_g()),
        };
        Sample { log_c, score, root: None }
    }

    /// The lowest of the scores, the score with the least ε_g in their range, and the highest.
    fn range_and_best(&self, scores: impl Iterator<Item = f64>) -> (f64, f64, f64) {
        let (lo, hi) = scores.fold((INF, -INF), |(lo, hi), score| (lo.min(score), hi.max(score)));
        (lo, self.landscape.as_ref().map_or(hi, |landscape| landscape.best_between(lo, hi)), hi)
    }

    /// A new point starts from the one below it, and an old one from its last α.
    fn solve_grid(&mut self, setting: Setting) -> Result<Vec<Sample>> {
        let theory = self.local.theory;
        let (low, alpha_msp) = (theory.input_side.c_scales().0, theory.alpha_msp()?);
        let top_at = grid_top(theory, alpha_msp);
        let last = (self.grid.len() - 1) as f64;
        let mut samples: Vec<Sample> = Vec::new();
        for (i, track) in self.grid.iter_mut().enumerate() {
            let log_c_at = |alpha: f64| {
                let bottom = (HEBB_LIKE_C * low / (1.0 + alpha)).ln();
                bottom + (top_at(alpha) - bottom) * i as f64 / last
            };
            let (log_alpha, log_c) = (setting.alpha.ln(), log_c_at(setting.alpha));
            let root = match samples.last().filter(|_| track.parameter().is_none()) {
                Some(&below) => {
                    let root = self
                        .local
                        .solve_at(setting, &mut track_from(below), log_c)
                        .and_then(|sample| sample.root.ok_or_else(lost_bracket));
                    root.inspect(|&root| *track = Track::starting_at(log_alpha, root))
                }
                None => {
                    let setting_at = |log_alpha: f64| {
                        setting.with_log_alpha(log_alpha).with_log_c(log_c_at(log_alpha.exp()))
                    };
                    self.local.saddle.follow(track, setting_at, log_alpha)
                }
            };
            match root {
                Err(_) if log_c > low.ln() + BEYOND_PRECISION => break,
                root => samples.push(self.local.sample(setting, log_c, root?)?),
            }
        }
        Ok(samples)
    }

    /// The best C: an extreme of the score, unless the angle passes through a minimum of ε_g.
    ///
    /// `samples` are in order of C. `continued` is the last search's peak, followed to this α.
    pub fn choose(
        &mut self,
        setting: Setting,
        mut samples: Vec<Sample>,
        continued: Option<Sample>,
    ) -> Result<Sample> {
        let peak = self.peak.take();
        let (lo, target, hi) = self.range_and_best(samples.iter().map(|sample| sample.score));
        if hi - lo <= TIE {
            return Ok(samples[0]);
        }
        if target == lo || target == hi {
            let sign = if target == hi { 1.0 } else { -1.0 };
            let continued = continued.filter(|_| peak.as_ref().is_some_and(|peak| peak.sign == sign));
            let log_alpha = setting.alpha.ln();
            if log_alpha >= self.single_peak_until || continued.is_none() != peak.is_none() {
                self.local.subdivide(setting, &mut samples, sign)?;
                self.single_peak_until =
                    log_alpha + if has_several_peaks(&samples, sign) { 0.0 } else { SUBDIVISION_SPACING };
            }
            let extreme = self.extreme(setting, &samples, sign, continued)?;
            samples.insert(samples.partition_point(|sample| sample.log_c < extreme.log_c), extreme);
            let (lo, target, hi) = self.range_and_best(samples.iter().map(|sample| sample.score));
            if target == lo || target == hi {
                let is_continued = continued.is_some_and(|sample| sample.log_c == extreme.log_c);
                self.peak = if is_continued { peak } else { Peak::new(sign, log_alpha, extreme) };
                return Ok(extreme);
            }
        }
        self.local.first_crossing(
            setting,
            &samples,
            self.range_and_best(samples.iter().map(|sample| sample.score)).1,
        )
    }

    /// The sample that maximises sign × score, among the ends and the peaks near the samples that could be the best.
    fn extreme(
        &self,
        setting: Setting,
        samples: &[Sample],
        sign: f64,
        continued: Option<Sample>,
    ) -> Result<Sample> {
        let height = |sample: &Sample| sign * sample.score;
        let (zero, infinite) = (samples[0], samples[samples.len() - 1]);
        let mut best = if height(&infinite) > height(&zero) + TIE { infinite } else { zero };
        let top = samples.iter().map(height).fold(-INF, f64::max);
        // An unbounded ℓ″ makes the student equal Hebb's, or the hard margin, over whole ranges of C, and a bias
        // can hold ε_g at a class's share. A narrow peak can hide at the end of such a plateau.
        let has_plateaus = self.local.theory.loss.is_singular() || self.landscape.is_none();
        for around in samples.windows(3) {
            let (rise, fall) =
                (height(&around[1]) - height(&around[0]), height(&around[1]) - height(&around[2]));
            let is_local_peak = if has_plateaus {
                rise.max(fall) > TIE && rise.min(fall) >= -TIE
            } else {
                rise > TIE && fall > 0.0
            };
            // Where the score converges to its limit at a large C, there is no plateau to search.
            let is_converging = fall <= TIE && rise < SIGNIFICANT;
            if !is_local_peak || is_converging || height(&around[1]) + rise.max(fall) < top {
                continue;
            }
            let is_here = |peak: &Sample| {
                (around[0].log_c..around[2].log_c).contains(&peak.log_c)
                    && height(peak) >= height(&around[1]) - TIE
            };
            let peak = match continued.filter(is_here) {
                Some(peak) => peak,
                None => {
                    let on_tie = if rise > TIE { -1.0 } else { 1.0 };
                    let rough =
                        self.local.golden_search(setting, [around[0], around[1], around[2]], sign, on_tie)?;
                    self.local
                        .newton_search(setting, rough, sign, None)
                        .map(|found| found.0)
                        .filter(|fine| height(fine) >= height(&rough) - TIE)
                        .unwrap_or(rough)
                }
            };
            if height(&peak) > height(&best) + TIE {
                best = peak;
            }
        }
        best = continued.filter(|peak| height(peak) > height(&best) + TIE).unwrap_or(best);
        // A sample on a plateau that is higher than both ends is as good as any C there.
        Ok(samples.iter().copied().fold(best, |best, sample| {
            if height(&sample) > height(&best) + PLATEAU_NOISE { sample } else { best }
        }))
    }
}

/// The ln C at which the student has stopped changing, as a function of α.
pub fn grid_top(theory: &Theory, alpha_msp: f64) -> impl Fn(f64) -> f64 {
    let size = theory.input_side.capacity().min(1.0);
    let base = (SATURATED_C * theory.input_side.c_scales().1).ln() + tail_range(theory);
    move |alpha| base + 2.0 * (1.0 / (size / alpha + size / alpha_msp)).ln_1p()
}

/// Whether sign × score has a dip, and so more than one candidate for its maximum.
fn has_several_peaks(samples: &[Sample], sign: f64) -> bool {
    let rises = samples.windows(2).map(|pair| sign * (pair[1].score - pair[0].score));
    rises.skip_while(|&rise| rise > -SIGNIFICANT).any(|rise| rise > SIGNIFICANT)
}

fn tail_range(theory: &Theory) -> f64 {
    if theory.loss.tail == Tail::Exponential { EXPONENTIAL_RANGE } else { 0.0 }
}
