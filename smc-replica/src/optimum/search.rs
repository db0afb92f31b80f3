//! Searches along ln C at one α: for a peak of the score, or for where it crosses a value.

use smc_core::{Error, Result};

use crate::loss_side::Response;
use crate::numerics::newton::{Root, Triple};
use crate::numerics::scalar::root_between;
use crate::numerics::track::Track;
use crate::saddle::{Saddle, Setting, Unknowns};
use crate::soft_margin::describe;
use crate::{Prediction, Theory};

/// Scores that differ by less are equal, and then an end of the range or the smaller C wins.
pub const TIE: f64 = 1e-11;
/// A sample whose score is this near to the best needs all of its digits.
const CONTENDING: f64 = 1e-3;
/// Between two samples, the score is taken to bend at most this many times as much as it does around them.
const CAUTION: f64 = 6.0;
/// Samples need be no closer than this part of a peak's width.
const RESOLUTION: f64 = 0.25;
const GOLDEN: f64 = 0.381_966_011_250_105;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub log_c: f64,
    /// The angle asinh(m/σ), or −ln ε_g with a bias.
    pub score: f64,
    /// `None` at C = 0 and C = ∞.
    pub root: Option<Root>,
}

/// How the root differs from a peak's just above its C, and just below.
pub type Flanks = [Triple; 2];

pub struct Search<'a> {
    pub theory: &'a Theory,
    pub saddle: Saddle<'a>,
}

impl Search<'_> {
    pub fn sample(&self, setting: Setting, log_c: f64, root: Root) -> Result<Sample> {
        let fields = || self.saddle.student(setting.with_log_c(log_c), &root.polished).map(|own| own.fields);
        let score = if self.theory.loss_side.solves_for_bias() {
            error_score(self.theory.eps_g(&fields()?))
        } else if setting.l1 > 0.0 {
            fields().map(|fields| (fields.m / fields.sigma).asinh())?
        } else {
            Unknowns::of(&root.polished).angle
        };
        Ok(Sample { log_c, score, root: Some(root) })
    }

    /// The prediction at a finite C.
    pub fn describe(&self, setting: Setting, sample: Sample) -> Result<Prediction> {
        let root = sample.root.ok_or_else(lost)?;
        let prediction = describe(self.theory, &self.saddle, setting.with_log_c(sample.log_c), &root)?;
        Ok(Prediction { c: Some(sample.log_c.exp()), ..prediction })
    }

    pub fn probe(&self, setting: Setting, track: &mut Track, log_c: f64) -> Result<Sample> {
        let root = self.saddle.follow(track, |log_c| setting.with_log_c(log_c), log_c)?;
        self.sample(setting, log_c, root)
    }

    /// A rough sample, solved to the full tolerance if its score is near enough to the `best` for that to matter.
    pub fn sharpened(&self, setting: Setting, sample: Sample, best: f64) -> Result<Sample> {
        let is_contending = sample.root.is_some() && (sample.score - best).abs() < CONTENDING;
        if is_contending { self.probe(setting, &mut track_from(sample), sample.log_c) } else { Ok(sample) }
    }

    pub fn first_crossing(&self, setting: Setting, samples: &[Sample], angle: f64) -> Result<Sample> {
        let straddles = |pair: &&[Sample]| (pair[0].score - angle) * (pair[1].score - angle) <= 0.0;
        let pair = samples.windows(2).find(straddles).ok_or_else(lost)?;
        let mut track = track_from(if pair[0].root.is_some() { pair[0] } else { pair[1] });
        let bound = |end: Sample, other: Sample| {
            if end.root.is_some() { end.log_c } else { other.log_c + 25f64.copysign(end.log_c) }
        };
        let (lo, hi) = (bound(pair[0], pair[1]), bound(pair[1], pair[0]));
        let miss = |log_c: f64| Some(self.probe(setting, &mut track, log_c).ok()?.score - angle);
        match root_between(miss, lo, hi, 1e-10) {
            Some(log_c) => self.probe(setting, &mut track, log_c),
            // The crossing is too near an end of the range to tell from it.
            None => pair
                .iter()
                .copied()
                .find(|end| end.root.is_none() && (end.score - angle).abs() < 1e-6)
                .ok_or_else(lost),
        }
    }

    /// Adds samples wherever sign × score bends enough to hide, between two of them, a peak above the best.
    pub fn bisect_doubtful(&self, setting: Setting, samples: &mut Vec<Sample>, sign: f64) -> Result<()> {
        let bend = |around: &[Sample]| {
            let slope =
                |i: usize| (around[i + 1].score - around[i].score) / (around[i + 1].log_c - around[i].log_c);
            2.0 * (slope(1) - slope(0)).abs() / (around[2].log_c - around[0].log_c)
        };
        loop {
            let top = samples.iter().map(|sample| sign * sample.score).fold(f64::NEG_INFINITY, f64::max);
            let finite = &samples[1..samples.len() - 1];
            let is_doubtful = |&i: &usize| {
                let width = finite[i + 1].log_c - finite[i].log_c;
                let nearby = &finite[i.saturating_sub(1)..finite.len().min(i + 3)];
                let mut lift =
                    CAUTION * nearby.windows(3).map(bend).fold(0.0, f64::max) * width * width / 8.0;
                // A whole peak fits between samples this far apart, and need not show in their bend.
                if width > 2.0 * RESOLUTION * peak_width(setting) {
                    let rises = nearby.windows(2).map(|pair| (pair[1].score - pair[0].score).abs());
                    lift += CAUTION * rises.fold(0.0, f64::max);
                }
                width > RESOLUTION * peak_width(setting)
                    && lift > 100.0 * TIE
                    && (sign * finite[i].score).max(sign * finite[i + 1].score) + lift > top
            };
            let middle = |i: usize| {
                let mut track = track_from(finite[i]);
                finite[i + 1].root.into_iter().for_each(|root| track.record(finite[i + 1].log_c, root));
                let log_c = 0.5 * (finite[i].log_c + finite[i + 1].log_c);
                let sample = self
                    .probe(rough(setting), &mut track.clone(), log_c)
                    .or_else(|_| self.probe(setting, &mut track, log_c))?;
                self.sharpened(setting, sample, sign * top.max(sign * sample.score))
            };
            let middles =
                (0..finite.len() - 1).filter(is_doubtful).map(middle).collect::<Result<Vec<_>>>()?;
            if middles.is_empty() {
                return Ok(());
            }
            samples.extend(middles);
            samples.sort_by(|a, b| a.log_c.total_cmp(&b.log_c));
        }
    }

    /// Narrows a bracket around its best point. A tie goes in the direction `drift`, off a plateau.
    pub fn golden_search(
        &self,
        setting: Setting,
        [left, mut best, right]: [Sample; 3],
        sign: f64,
        drift: f64,
    ) -> Result<Sample> {
        let mut track = track_from(best);
        let bound =
            |end: Sample, side: f64| if end.root.is_some() { end.log_c } else { best.log_c + side * 20.0 };
        let (mut lo, mut hi) = (bound(left, -1.0), bound(right, 1.0));
        while hi - lo > 0.02 * peak_width(setting) {
            let far = if hi - best.log_c > best.log_c - lo { hi } else { lo };
            let trial = self.probe(setting, &mut track, best.log_c + GOLDEN * (far - best.log_c))?;
            let is_below = trial.log_c < best.log_c;
            if sign * (trial.score - best.score) > 0.01 * TIE * if is_below { drift } else { -drift } {
                *(if is_below { &mut hi } else { &mut lo }) = best.log_c;
                best = trial;
            } else {
                *(if is_below { &mut lo } else { &mut hi }) = trial.log_c;
            }
        }
        Ok(best)
    }

    /// Newton's method on the slope of the score, with both derivatives from three close points.
    ///
    /// `flanks` is a guess at those that it returns.
    pub fn polish(
        &self,
        setting: Setting,
        mut centre: Sample,
        sign: f64,
        mut flanks: Option<Flanks>,
    ) -> Option<(Sample, Flanks)> {
        let spacing = 1.5e-3 * peak_width(setting);
        for _ in 0..6 {
            let (mut track, root, mut found) = (track_from(centre), centre.root?, [Triple::zeros(); 2]);
            let mut rise = |side: usize| {
                let log_c = centre.log_c + [spacing, -spacing][side];
                if let (Some(flanks), Some(latest)) = (flanks, track.latest()) {
                    track.record(log_c, Root { polished: root.polished + flanks[side], ..latest });
                }
                let sample = self.probe(setting, &mut track, log_c).ok()?;
                found[side] = sample.root?.polished - root.polished;
                Some(sign * (sample.score - centre.score))
            };
            let (ahead, behind) = (rise(0)?, rise(1)?);
            flanks = Some(found);
            let shift = -0.5 * spacing * (ahead - behind) / (ahead + behind);
            if !(ahead + behind < 0.0 && shift.abs() < 0.5 * peak_width(setting)) {
                return None;
            }
            centre = self.probe(setting, &mut track, centre.log_c + shift).ok()?;
            if shift.abs() < 0.5 * spacing {
                return Some((centre, found));
            }
        }
        None
    }
}

/// For the samples that only show where the best one is not.
pub fn rough(setting: Setting) -> Setting {
    Setting { tolerance: 0.01 * CONTENDING, ..setting }
}

pub fn error_score(eps_g: f64) -> f64 {
    -eps_g.max(f64::MIN_POSITIVE).ln()
}

/// The scale in ln C on which the score can change: the hinge's kink is blurred only by σ ~ √α.
fn peak_width(setting: Setting) -> f64 {
    if setting.response == Response::Hinge { setting.alpha.sqrt().clamp(1e-3, 1.0) } else { 1.0 }
}

pub fn track_from(sample: Sample) -> Track {
    sample.root.map(|root| Track::starting_at(sample.log_c, root)).unwrap_or_default()
}

pub fn lost() -> Error {
    Error::NotConverged("the search for C_opt lost its bracket".into())
}
