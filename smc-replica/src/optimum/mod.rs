//! C_opt: the C in [0, ∞] with the least ε_g.
//!
//! A ladder of values of C, each followed along α, surveys the whole range, so that a jump to
//! another minimum is not missed. Doubtful gaps are bisected, and the promising samples refined.
//! Without a bias ε_g depends on C only through the angle, which is optimised in its place.

mod curve;
mod peak;
mod search;
mod sparse;

use std::f64::consts::LN_10;

pub use curve::OptimalCurve;
use peak::Peak;
use search::{Sample, Search, TIE, error_score, lost, rough, track_from};
use smc_core::Result;

use crate::angle::Landscape;
use crate::loss_side::Response;
use crate::numerics::track::Track;
use crate::saddle::{Saddle, Setting};
use crate::soft_margin::SoftCurve;
use crate::{Prediction, Theory};

const INF: f64 = f64::INFINITY;
/// Within this distance in ln α of a bisection that found no rival to the best C, there is no new one.
const BISECTION_SPACING: f64 = 0.5;
/// The rungs of the ladder for one scale of features. A kink can give the angle several turns within a few decades.
const RUNGS: (usize, usize) = (14, 28);
/// The distance in ln C between the rungs that a wider range of scales adds, and the most that it may add.
const EXTRA_RUNG_SPACING: f64 = 1.5;
const MAX_EXTRA_RANGE: f64 = 90.0;
/// The ladder starts at this over 1 + α, where the student is still Hebb's, and ends at this times α².
const LADDER_ENDS: (f64, f64) = (3e-3, 300.0);
/// This far in ln C above the first features' scale, the ladder may end at a rung that cannot be solved.
const SURE_REACH: f64 = 16.0 * LN_10;
/// ln C stays within the range that C may have.
const MAX_LOG_C: f64 = 70.0;

/// Finds C_opt at one α after another.
struct Survey<'a> {
    search: Search<'a>,
    landscape: Option<Landscape>,
    rungs: Vec<Track>,
    zero_c: SoftCurve<'a>,
    infinite_c: SoftCurve<'a>,
    peak: Option<Peak>,
    /// The ln α up to which the best C is known to have no rival.
    uncontested_until: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Winner {
    Zero,
    Infinite,
    /// The peak of the survey before, or a new one.
    SamePeak,
    NewPeak,
    Other,
}

impl<'a> Survey<'a> {
    fn new(theory: &'a Theory) -> Result<Self> {
        let (low, high) = theory.input_side.c_scales();
        let rungs = if has_kink(theory.response) { RUNGS.1 } else { RUNGS.0 };
        let extra_range = (high / low).ln().clamp(0.0, MAX_EXTRA_RANGE) + logistic_tail(theory);
        Ok(Self {
            search: Search { theory, saddle: Saddle::new(&theory.loss_side, &theory.input_side) },
            landscape: (!theory.loss_side.solves_for_bias()).then(|| Landscape::new(&theory.model)),
            rungs: vec![Track::default(); rungs + (extra_range / EXTRA_RUNG_SPACING) as usize],
            zero_c: SoftCurve::new(theory)?,
            infinite_c: SoftCurve::new(theory)?,
            peak: None,
            uncontested_until: -INF,
        })
    }

    fn at(&mut self, setting: Setting) -> Result<(Prediction, Winner)> {
        let [zero, infinite] =
            [self.zero_c.soft(setting.alpha, 0.0)?, self.infinite_c.soft(setting.alpha, INF)?];
        let ends = [self.end_sample(-INF, &zero), self.end_sample(INF, &infinite)];
        let continued = self.peak.as_mut().and_then(|peak| peak.follow(&self.search, setting));
        self.peak = self.peak.take().filter(|_| continued.is_some());
        let rungs = self.ladder(rough(setting)).or_else(|_| self.ladder(setting))?;
        let mut samples = [&ends[..1], &rungs, &ends[1..]].concat();
        let target = self.wanted(samples.iter().map(|sample| sample.score)).1;
        for sample in &mut samples {
            *sample = self.search.sharpened(setting, *sample, target)?;
        }
        let best = self.choose(setting, samples, continued)?;
        let winner = match (&self.peak, continued) {
            _ if best.log_c == -INF => return Ok((zero, Winner::Zero)),
            _ if best.log_c == INF => return Ok((infinite, Winner::Infinite)),
            (Some(_), Some(continued)) if continued.log_c == best.log_c => Winner::SamePeak,
            (Some(_), _) => Winner::NewPeak,
            (None, _) => Winner::Other,
        };
        Ok((self.search.describe(setting, best)?, winner))
    }

    fn end_sample(&self, log_c: f64, end: &Prediction) -> Sample {
        let score = match (&self.landscape, &end.stabilities) {
            (Some(_), Some(stabilities)) => (stabilities.fields.m / stabilities.fields.sigma).asinh(),
            (Some(_), None) => 0.0,
            (None, _) => error_score(end.eps_g()),
        };
        Sample { log_c, score, root: None }
    }

    /// The lowest of the scores, the best between it and the highest, and the highest.
    fn wanted(&self, scores: impl Iterator<Item = f64>) -> (f64, f64, f64) {
        let (lo, hi) = scores.fold((INF, -INF), |(lo, hi), score| (lo.min(score), hi.max(score)));
        (lo, self.landscape.as_ref().map_or(hi, |landscape| landscape.best_between(lo, hi)), hi)
    }

    /// The rungs run from where the student is Hebb's to where it has stopped changing.
    fn ladder(&mut self, setting: Setting) -> Result<Vec<Sample>> {
        let theory = self.search.theory;
        let (low, alpha_msp) = (theory.input_side.c_scales().0, theory.alpha_msp()?);
        let top_at = ladder_top(theory, alpha_msp);
        let last = (self.rungs.len() - 1) as f64;
        let mut samples: Vec<Sample> = Vec::new();
        for (i, rung) in self.rungs.iter_mut().enumerate() {
            let log_c_at = |alpha: f64| {
                let bottom = (LADDER_ENDS.0 * low / (1.0 + alpha)).ln();
                bottom + (top_at(alpha) - bottom) * i as f64 / last
            };
            let (log_alpha, log_c) = (setting.alpha.ln(), log_c_at(setting.alpha));
            let root = match samples.last().filter(|_| rung.parameter().is_none()) {
                Some(&below) => {
                    let root = self
                        .search
                        .probe(setting, &mut track_from(below), log_c)
                        .and_then(|own| own.root.ok_or_else(lost));
                    root.inspect(|&root| *rung = Track::starting_at(log_alpha, root))
                }
                None => {
                    let setting_at = |log_alpha: f64| {
                        setting.with_log_alpha(log_alpha).with_log_c(log_c_at(log_alpha.exp()))
                    };
                    self.search.saddle.follow(rung, setting_at, log_alpha)
                }
            };
            match root {
                Err(_) if log_c > low.ln() + SURE_REACH => break,
                root => samples.push(self.search.sample(setting, log_c, root?)?),
            }
        }
        Ok(samples)
    }

    /// The best C: an extreme of the score, unless the angle passes through a minimum of ε_g.
    fn choose(
        &mut self,
        setting: Setting,
        mut samples: Vec<Sample>,
        continued: Option<Sample>,
    ) -> Result<Sample> {
        let peak = self.peak.take();
        let (lo, target, hi) = self.wanted(samples.iter().map(|sample| sample.score));
        if hi - lo <= TIE {
            return Ok(samples[0]);
        }
        if target == lo || target == hi {
            let sign = if target == hi { 1.0 } else { -1.0 };
            let continued = continued.filter(|_| peak.as_ref().is_some_and(|peak| peak.sign == sign));
            let log_alpha = setting.alpha.ln();
            if log_alpha >= self.uncontested_until || continued.is_none() != peak.is_none() {
                self.search.bisect_doubtful(setting, &mut samples, sign)?;
                self.uncontested_until =
                    log_alpha + if has_rival(&samples, sign) { 0.0 } else { BISECTION_SPACING };
            }
            let extreme = self.extreme(setting, &samples, sign, continued)?;
            samples.insert(samples.partition_point(|sample| sample.log_c < extreme.log_c), extreme);
            let (lo, target, hi) = self.wanted(samples.iter().map(|sample| sample.score));
            if target == lo || target == hi {
                let is_continued = continued.is_some_and(|sample| sample.log_c == extreme.log_c);
                self.peak = if is_continued { peak } else { Peak::new(sign, log_alpha, extreme) };
                return Ok(extreme);
            }
        }
        self.search.first_crossing(
            setting,
            &samples,
            self.wanted(samples.iter().map(|sample| sample.score)).1,
        )
    }

    /// The sample that maximises sign × score, among the ends and the peaks near promising rungs.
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
        // A kink makes the student equal Hebb's, or the hard margin, over whole ranges of C, and a bias
        // can hold ε_g at a class's share. A narrow peak can hide at the end of such a plateau.
        let has_plateaus = has_kink(setting.response) || self.landscape.is_none();
        for around in samples.windows(3) {
            let (rise, fall) =
                (height(&around[1]) - height(&around[0]), height(&around[1]) - height(&around[2]));
            let stands_out = if has_plateaus {
                rise.max(fall) > TIE && rise.min(fall) >= -TIE
            } else {
                rise > TIE && fall > 0.0
            };
            // Where the score creeps up to its limit at a large C, there is no plateau to search.
            let is_creeping = fall <= TIE && rise < 100.0 * TIE;
            if !stands_out || is_creeping || height(&around[1]) + rise.max(fall) < top {
                continue;
            }
            let is_here = |peak: &Sample| {
                (around[0].log_c..around[2].log_c).contains(&peak.log_c)
                    && height(peak) >= height(&around[1]) - TIE
            };
            let peak = match continued.filter(is_here) {
                Some(peak) => peak,
                None => {
                    let drift = if rise > TIE { -1.0 } else { 1.0 };
                    let rough =
                        self.search.golden_search(setting, [around[0], around[1], around[2]], sign, drift)?;
                    self.search
                        .polish(setting, rough, sign, None)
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
        // A rung on a plateau that is higher than both ends is as good as any C there.
        Ok(samples.iter().copied().fold(best, |best, sample| {
            if height(&sample) > height(&best) + 10.0 * TIE { sample } else { best }
        }))
    }
}

/// The ln C at which the student has stopped changing, as a function of α.
fn ladder_top(theory: &Theory, alpha_msp: f64) -> impl Fn(f64) -> f64 {
    let size = theory.input_side.capacity().min(1.0);
    let base = (LADDER_ENDS.1 * theory.input_side.c_scales().1).ln() + logistic_tail(theory);
    move |alpha| base + 2.0 * (1.0 / (size / alpha + size / alpha_msp)).ln_1p()
}

/// Whether sign × score has a dip, and so more than one candidate for its maximum.
fn has_rival(samples: &[Sample], sign: f64) -> bool {
    let rises = samples.windows(2).map(|pair| sign * (pair[1].score - pair[0].score));
    rises.skip_while(|&rise| rise > -100.0 * TIE).any(|rise| rise > 100.0 * TIE)
}

fn has_kink(response: Response) -> bool {
    matches!(response, Response::Hinge | Response::Power(..2.0))
}

/// The logistic loss nears the hard margin only as 1/ln C, so its ladder reaches this much higher.
fn logistic_tail(theory: &Theory) -> f64 {
    if theory.response == Response::Logistic { 21.0 } else { 0.0 }
}
