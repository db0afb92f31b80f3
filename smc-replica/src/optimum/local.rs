//! Searches along ln C at one α: for a peak of the score, or for where it crosses a value.
//!
//! The score is the student's angle asinh(m/σ), or −ln ε_g with a bias. Each value costs a solve of the saddle point,
//! warm-started from the samples nearby. `sign` is 1 to seek a maximum of the score, and −1 for a minimum.

use smc_core::{Error, Observable, Result};

use super::{SIGNIFICANT, TIE};
use crate::loss_side::Regime;
use crate::numerics::newton::{Root, Vector};
use crate::numerics::scalar::root_between;
use crate::numerics::track::Track;
use crate::saddle::{Saddle, Setting};
use crate::soft_margin::describe;
use crate::unknowns::Unknowns;
use crate::{Prediction, Theory};

/// A sample whose score is this near to the best needs all of its digits.
const NEAR_BEST: f64 = 1e-3;
/// Between two samples, the score's curvature is taken to be at most this many times that around them.
const SAFETY_FACTOR: f64 = 6.0;
/// Parts of a peak's width: the closest that subdivision puts two samples; the bracket from which Newton's method
/// converges; the step of its differences, which balances truncation against the solver's error; and its longest step.
const RESOLUTION: f64 = 0.25;
const GOLDEN_BRACKET: f64 = 0.02;
const DIFFERENCE_STEP: f64 = 1.5e-3;
const MAX_NEWTON_STEP: f64 = 0.5;
/// At a narrower peak, those differences would be all rounding.
const MIN_PEAK_WIDTH: f64 = 1e-3;
/// Newton's method takes two or three steps at a smooth peak.
const NEWTON_STEPS: usize = 6;
/// A bracket that ends at C = 0 or ∞ is cut off this far in ln C from its finite end. The score nears its limit as
/// C or 1/C, so there a peak is no longer significant, and a crossing is within a tie.
const PEAK_REACH: f64 = 20.0;
const CROSSING_REACH: f64 = 25.0;
/// A crossing is found to this in ln C, which is about what the solver's tolerance allows.
const CROSSING_TOLERANCE: f64 = 1e-10;
/// An end whose angle is this near to a minimum of ε_g has that ε_g to 1e-12.
const AT_MINIMUM: f64 = 1e-6;
/// (3 − √5)/2.
const GOLDEN: f64 = 0.381_966_011_250_105;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub log_c: f64,
    /// The angle asinh(m/σ), or −ln ε_g with a bias.
    pub score: f64,
    /// `None` at C = 0 and C = ∞.
    pub root: Option<Root>,
}

/// How the root differs from a peak's one step of the differences above its C, and one below.
pub type Offsets = [Vector; 2];

pub struct LocalSearch<'a> {
    pub theory: &'a Theory,
    pub saddle: Saddle<'a>,
}

impl LocalSearch<'_> {
    pub fn sample(&self, setting: Setting, log_c: f64, root: Root) -> Result<Sample> {
        let fields =
            || self.saddle.student(setting.with_log_c(log_c), &root.polished).map(|student| student.fields);
        let score = if !scores_by_angle(self.theory) {
            error_score(self.theory.measured(&fields()?))
        } else if setting.l1 > 0.0 || setting.attack.is_some() || self.saddle.unknowns != Unknowns::ANGLE {
            fields().map(|fields| (fields.m / fields.sigma).asinh())?
        } else {
            root.polished[1]
        };
        Ok(Sample { log_c, score, root: Some(root) })
    }

    /// The scale in ln C on which the score can change. A kink is blurred only by σ ~ √α.
    fn peak_width(&self, setting: Setting) -> f64 {
        if self.theory.loss_side.response(Regime::Soft).has_kink() {
            setting.alpha.sqrt().clamp(MIN_PEAK_WIDTH, 1.0)
        } else {
            1.0
        }
    }

    /// The prediction at a finite C.
    pub fn describe(&self, setting: Setting, sample: Sample) -> Result<Prediction> {
        let root = sample.root.ok_or_else(lost_bracket)?;
        let prediction = describe(self.theory, &self.saddle, setting.with_log_c(sample.log_c), &root)?;
        Ok(Prediction { c: Some(sample.log_c.exp()), ..prediction })
    }

    pub fn solve_at(&self, setting: Setting, track: &mut Track, log_c: f64) -> Result<Sample> {
        let root = self.saddle.follow(track, |log_c| setting.with_log_c(log_c), log_c)?;
        self.sample(setting, log_c, root)
    }

    /// A rough sample, solved to the full tolerance if its score is near enough to the `best` for that to matter.
    pub fn refined(&self, setting: Setting, sample: Sample, best: f64) -> Result<Sample> {
        let is_near_best = sample.root.is_some() && (sample.score - best).abs() < NEAR_BEST;
        if is_near_best { self.solve_at(setting, &mut track_from(sample), sample.log_c) } else { Ok(sample) }
    }

    /// The least C at which the score equals `angle`.
    pub fn first_crossing(&self, setting: Setting, samples: &[Sample], angle: f64) -> Result<Sample> {
        let straddles = |pair: &&[Sample]| (pair[0].score - angle) * (pair[1].score - angle) <= 0.0;
        let pair = samples.windows(2).find(straddles).ok_or_else(lost_bracket)?;
        let mut track = track_from(if pair[0].root.is_some() { pair[0] } else { pair[1] });
        let bound = |end: Sample, other: Sample| {
            if end.root.is_some() { end.log_c } else { other.log_c + CROSSING_REACH.copysign(end.log_c) }
        };
        let (lo, hi) = (bound(pair[0], pair[1]), bound(pair[1], pair[0]));
        let miss = |log_c: f64| Some(self.solve_at(setting, &mut track, log_c).ok()?.score - angle);
        match root_between(miss, lo, hi, CROSSING_TOLERANCE) {
            Some(log_c) => self.solve_at(setting, &mut track, log_c),
            // The crossing is too near an end of the range to tell from it.
            None => pair
                .iter()
                .copied()
                .find(|end| end.root.is_none() && (end.score - angle).abs() < AT_MINIMUM)
                .ok_or_else(lost_bracket),
        }
    }

    /// Bisects every interval in which sign × score is curved enough to hide a peak above the best sample.
    pub fn subdivide(&self, setting: Setting, samples: &mut Vec<Sample>, sign: f64) -> Result<()> {
        let curvature = |around: &[Sample]| {
            let slope =
                |i: usize| (around[i + 1].score - around[i].score) / (around[i + 1].log_c - around[i].log_c);
            2.0 * (slope(1) - slope(0)).abs() / (around[2].log_c - around[0].log_c)
        };
        loop {
            let top = samples.iter().map(|sample| sign * sample.score).fold(f64::NEG_INFINITY, f64::max);
            let finite = &samples[1..samples.len() - 1];
            let may_hide_peak = |&i: &usize| {
                let width = finite[i + 1].log_c - finite[i].log_c;
                let nearby = &finite[i.saturating_sub(1)..finite.len().min(i + 3)];
                // How far a parabola of that curvature rises above its chord.
                let mut excess =
                    SAFETY_FACTOR * nearby.windows(3).map(curvature).fold(0.0, f64::max) * width * width
                        / 8.0;
                // A whole peak fits between samples this far apart, and need not show in their curvature.
                if width > 2.0 * RESOLUTION * self.peak_width(setting) {
                    let rises = nearby.windows(2).map(|pair| (pair[1].score - pair[0].score).abs());
                    excess += SAFETY_FACTOR * rises.fold(0.0, f64::max);
                }
                width > RESOLUTION * self.peak_width(setting)
                    && excess > SIGNIFICANT
                    && (sign * finite[i].score).max(sign * finite[i + 1].score) + excess > top
            };
            let middle = |i: usize| {
                let mut track = track_from(finite[i]);
                finite[i + 1].root.into_iter().for_each(|root| track.record(finite[i + 1].log_c, root));
                let log_c = 0.5 * (finite[i].log_c + finite[i + 1].log_c);
                let sample = self
                    .solve_at(rough(setting), &mut track.clone(), log_c)
                    .or_else(|_| self.solve_at(setting, &mut track, log_c))?;
                self.refined(setting, sample, sign * top.max(sign * sample.score))
            };
            let middles =
                (0..finite.len() - 1).filter(may_hide_peak).map(middle).collect::<Result<Vec<_>>>()?;
            if middles.is_empty() {
                return Ok(());
            }
            samples.extend(middles);
            samples.sort_by(|a, b| a.log_c.total_cmp(&b.log_c));
        }
    }

    /// Golden-section search in a bracket. Of equal scores it takes the one in the direction `on_tie`, to leave a plateau.
    pub fn golden_search(
        &self,
        setting: Setting,
        [left, mut best, right]: [Sample; 3],
        sign: f64,
        on_tie: f64,
    ) -> Result<Sample> {
        let mut track = track_from(best);
        let bound = |end: Sample, side: f64| {
            if end.root.is_some() { end.log_c } else { best.log_c + side * PEAK_REACH }
        };
        let (mut lo, mut hi) = (bound(left, -1.0), bound(right, 1.0));
        while hi - lo > GOLDEN_BRACKET * self.peak_width(setting) {
            let far = if hi - best.log_c > best.log_c - lo { hi } else { lo };
            let trial = self.solve_at(setting, &mut track, best.log_c + GOLDEN * (far - best.log_c))?;
            let is_below = trial.log_c < best.log_c;
            if sign * (trial.score - best.score) > 0.01 * TIE * if is_below { on_tie } else { -on_tie } {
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
    /// `offsets` warm-starts the outer two, and is returned for the next search. `None` if there is no smooth peak.
    pub fn newton_search(
        &self,
        setting: Setting,
        mut centre: Sample,
        sign: f64,
        mut offsets: Option<Offsets>,
    ) -> Option<(Sample, Offsets)> {
        let spacing = DIFFERENCE_STEP * self.peak_width(setting);
        for _ in 0..NEWTON_STEPS {
            let (mut track, root, mut found) = (track_from(centre), centre.root?, [Vector::zeros(); 2]);
            let mut rise = |side: usize| {
                let log_c = centre.log_c + [spacing, -spacing][side];
                if let (Some(offsets), Some(latest)) = (offsets, track.latest()) {
                    track.record(log_c, Root { polished: root.polished + offsets[side], ..latest });
                }
                let sample = self.solve_at(setting, &mut track, log_c).ok()?;
                found[side] = sample.root?.polished - root.polished;
                Some(sign * (sample.score - centre.score))
            };
            let (ahead, behind) = (rise(0)?, rise(1)?);
            offsets = Some(found);
            let shift = -0.5 * spacing * (ahead - behind) / (ahead + behind);
            if !(ahead + behind < 0.0 && shift.abs() < MAX_NEWTON_STEP * self.peak_width(setting)) {
                return None;
            }
            centre = self.solve_at(setting, &mut track, centre.log_c + shift).ok()?;
            if shift.abs() < 0.5 * spacing {
                return Some((centre, found));
            }
        }
        None
    }
}

/// A loose tolerance, which is enough to show that a sample is not near the best.
pub fn rough(setting: Setting) -> Setting {
    Setting { tolerance: 0.01 * NEAR_BEST, ..setting }
}

/// Whether what is minimised depends on C through the student's angle alone.
pub fn scores_by_angle(theory: &Theory) -> bool {
    !theory.loss_side.solves_for_bias() && theory.measure() == Observable::EpsG
}

pub fn error_score(eps_g: f64) -> f64 {
    -eps_g.max(f64::MIN_POSITIVE).ln()
}

pub fn track_from(sample: Sample) -> Track {
    sample.root.map(|root| Track::starting_at(sample.log_c, root)).unwrap_or_default()
}

pub fn lost_bracket() -> Error {
    Error::NotConverged("the search for C_opt lost its bracket".into())
}
