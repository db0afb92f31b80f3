//! C_opt on a grid of finite C, where the limits C = 0 and ∞ don't exist or don't bound the score.
//!
//! The grid runs from where the first weights appear to a large C. Its best point competes with each limit that the model
//! has, with w = 0, and with any solution that is pinned to a kink.

use std::f64::consts::{LN_2, LN_10};

use smc_core::{Learner, Observable, Result};

use super::global::{COARSE_SPACING, GlobalSearch, HEBB_LIKE_C, grid_top};
use super::local::{Sample, lost_bracket};
use super::{INF, MAX_LOG_C};
use crate::loss_side::Constant;
use crate::numerics::track::Track;
use crate::pinning::{self, Solution};
use crate::saddle::Setting;
use crate::vanishing::{Vanishing, vanishing};
use crate::{Prediction, Status, Theory, limits};

/// The grid's spacing in ln C while the student still changes. Weights set in over a short range of C.
const FINE_SPACING: f64 = 0.4;
/// The grid must be solved up to the first ln C, the end of the tested range, and goes on to the second if it can.
const REQUIRED_LOG_C: f64 = 6.0 * LN_10;
const TOP_LOG_C: f64 = 8.0 * LN_10;
/// It spans at least this in ln C, however late the weights set in.
const MIN_RANGE: f64 = 7.0;
/// The least C of an exact recovery is found to this in ln C. Any C above it is as good.
const THRESHOLD_RESOLUTION: f64 = 5e-3;
/// A limit is taken for the end of the grid beside it, unless it is worse by more than this part.
const AS_GOOD: f64 = 1e-9;

pub fn is_needed(theory: &Theory) -> bool {
    let model = &theory.model;
    model.l1() > 0.0
        || model.attack() > 0.0
        || model.loss().as_formula().is_some()
        || theory.measure() != Observable::EpsG
}

/// A C at which the weights have hardly begun to matter.
fn first_c(theory: &Theory, alpha: f64) -> f64 {
    let c = HEBB_LIKE_C * theory.input_side.c_scales().0 / ((1.0 + alpha) * theory.loss_side.dual_unit());
    let Some(target) = theory.model.target() else { return c };
    // While C is small, the excess error is least at this C. Much noise makes that smaller still.
    let (Constant { along, square, .. }, slope) = (*theory.loss_side.constant(), target.moments().slope);
    let best = along * slope / (alpha * along * along + square);
    if best > 0.0 { HEBB_LIKE_C * theory.input_side.c_scales().0 * best } else { c }
}

/// The values of ln C to solve at.
struct Grid {
    points: Vec<f64>,
    /// From here on, the student has all but stopped changing.
    saturated: f64,
    /// Past this, a failed solve ends the grid.
    required: f64,
}

impl Grid {
    /// Weights begin to matter at the C `first`. Unless a rival stands for all C below, the grid goes on towards 0.
    fn new(theory: &Theory, alpha: f64, first: f64, has_lower_rival: bool) -> Result<Self> {
        let log_unit = theory.loss_side.dual_unit().ln();
        let fits_up_to = if theory.model.target().is_some() { INF } else { theory.alpha_msp()? };
        let bottom = first.ln().clamp(1.0 - MAX_LOG_C, MAX_LOG_C - MIN_RANGE);
        let least_range = if theory.input_side.has_l1() { 0.0 } else { 2.0 * MIN_RANGE };
        let saturated = (grid_top(theory, fits_up_to)(alpha) - log_unit).max(bottom + least_range);
        let top = (bottom + MIN_RANGE).max(TOP_LOG_C - log_unit);
        let start = if has_lower_rival { bottom } else { (bottom + AS_GOOD.ln()).max(1.0 - MAX_LOG_C) };
        let next = |&log_c: &f64| {
            let is_changing = (bottom - COARSE_SPACING..saturated).contains(&log_c);
            (log_c < top).then(|| (log_c + if is_changing { FINE_SPACING } else { COARSE_SPACING }).min(top))
        };
        let points = std::iter::successors(Some(start), next).collect();
        Ok(Self { points, saturated, required: REQUIRED_LOG_C - log_unit })
    }
}

fn at(c: f64, prediction: Prediction) -> Prediction {
    Prediction { c: Some(c), ..prediction }
}

impl GlobalSearch<'_> {
    pub(super) fn on_finite_grid(&mut self, setting: Setting) -> Result<Prediction> {
        let (theory, alpha) = (self.local.theory, setting.alpha);
        let admits = |c: f64| theory.model.admits(Learner::Soft(c)).is_ok();
        if limits::degenerate(theory, setting.regime, alpha, MAX_LOG_C.exp())?.is_some() {
            // Every C above 0 gives the same, and so does C = 0 unless the fields' size counts.
            let least_c = if admits(0.0) && !theory.model.has_calibration() { 0.0 } else { 1.0 };
            return self.zero_c.soft(alpha, least_c);
        }
        let (mut rivals, mut first) = (Vec::new(), first_c(theory, alpha));
        if setting.l1 > 0.0 {
            let Vanishing { c, onset } = vanishing(theory, alpha)?;
            let weightless = (0.5 * c).max(1e-30);
            rivals.push(at(weightless, limits::constant(theory, alpha, weightless)));
            first = onset;
        } else if admits(0.0) {
            rivals.push(self.zero_c.soft(alpha, 0.0)?);
        }
        let grid = Grid::new(theory, alpha, first, !rivals.is_empty())?;
        let (mut track, mut samples) = (Track::default(), Vec::<Sample>::new());
        for &log_c in &grid.points {
            match self.solution_at(setting, &mut track, log_c) {
                Err(_) if log_c > grid.required && samples.len() > 3 => break,
                Err(error) => return Err(error),
                Ok(Solution::Root(root)) => samples.push(self.local.sample(setting, log_c, root)?),
                Ok(Solution::Pinned(exact)) if exact.status == Status::Exact => {
                    let below = samples.last().map_or(log_c - COARSE_SPACING, |sample| sample.log_c);
                    return Ok(self.safely_exact(setting, below, log_c).unwrap_or(at(log_c.exp(), *exact)));
                }
                Ok(Solution::Pinned(pinned)) => {
                    rivals.push(at(log_c.exp(), *pinned));
                    // Only an L1 penalty pins the student below some C, and frees it above.
                    if setting.l1 == 0.0 || !samples.is_empty() {
                        break;
                    }
                }
            }
        }
        if admits(INF) {
            rivals.push(self.infinite_c.soft(alpha, INF)?);
        }
        self.best_of(setting, samples, rivals, grid.saturated)
    }

    fn solution_at(&self, setting: Setting, track: &mut Track, log_c: f64) -> Result<Solution> {
        pinning::follow(
            self.local.theory,
            &self.local.saddle,
            track,
            |log_c| setting.with_log_c(log_c),
            log_c,
        )
    }

    /// The solution at twice the least C that is exact, whose logarithm lies between these.
    fn safely_exact(&self, setting: Setting, mut below: f64, mut above: f64) -> Option<Prediction> {
        let exact_at = |log_c: f64| match self.solution_at(setting, &mut Track::default(), log_c) {
            Ok(Solution::Pinned(found)) if found.status == Status::Exact => Some(at(log_c.exp(), *found)),
            _ => None,
        };
        while above - below > THRESHOLD_RESOLUTION {
            let middle = 0.5 * (below + above);
            *(if exact_at(middle).is_some() { &mut above } else { &mut below }) = middle;
        }
        exact_at(above + LN_2)
    }

    /// The best C among and between the samples, unless a rival is better. Of equal rivals the first wins.
    fn best_of(
        &mut self,
        setting: Setting,
        samples: Vec<Sample>,
        mut rivals: Vec<Prediction>,
        saturated: f64,
    ) -> Result<Prediction> {
        let observable = self.local.theory.measure();
        let measure = |prediction: &Prediction| prediction.get(observable).unwrap_or(INF);
        let mut on_grid = None;
        if let [lowest, _, .., highest] = samples[..] {
            let best = self.choose(setting, samples, None)?;
            let found = on_grid.insert(self.local.describe(setting, best)?);
            let allowance = |rival: &Prediction| match rival.c {
                Some(0.0) if best.log_c == lowest.log_c => AS_GOOD,
                Some(INF) if best.log_c == highest.log_c || best.log_c > saturated => AS_GOOD,
                _ => 0.0,
            };
            rivals.retain(|rival| measure(rival) < measure(found) * (1.0 + allowance(rival)));
        } else {
            for sample in samples {
                rivals.push(self.local.describe(setting, sample)?);
            }
        }
        let best_rival = rivals.into_iter().min_by(|a, b| measure(a).total_cmp(&measure(b)));
        best_rival.or(on_grid).ok_or_else(lost_bracket)
    }
}
