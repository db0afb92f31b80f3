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

impl GlobalSearch<'_> {
    /// The solution at twice the least C that is exact, whose logarithm lies between these.
    fn safely_exact(&self, setting: Setting, mut below: f64, mut above: f64) -> Option<Prediction> {
        let exact_at = |log_c: f64| {
            let (theory, saddle) = (self.local.theory, &self.local.saddle);
            match pinning::follow(
                theory,
                saddle,
                &mut Track::default(),
                |log_c| setting.with_log_c(log_c),
                log_c,
            ) {
                Ok(Solution::Pinned(found)) if found.status == Status::Exact => {
                    Some(Prediction { c: Some(log_c.exp()), ..*found })
                }
                _ => None,
            }
        };
        while above - below > THRESHOLD_RESOLUTION {
            let middle = 0.5 * (below + above);
            *(if exact_at(middle).is_some() { &mut above } else { &mut below }) = middle;
        }
        exact_at(above + LN_2)
    }

    pub(super) fn on_finite_grid(&mut self, setting: Setting) -> Result<Prediction> {
        let (theory, alpha) = (self.local.theory, setting.alpha);
        let admits = |c: f64| theory.model.admits(Learner::Soft(c)).is_ok();
        let at = |c: f64, prediction: Prediction| Prediction { c: Some(c), ..prediction };
        if limits::degenerate(theory, setting.regime, alpha, MAX_LOG_C.exp())?.is_some() {
            return self
                .zero_c
                .soft(alpha, if admits(0.0) && !theory.model.has_calibration() { 0.0 } else { 1.0 });
        }
        // Those that win a tie come first.
        let (mut rivals, mut first) = (Vec::new(), first_c(theory, alpha));
        if setting.l1 > 0.0 {
            let Vanishing { c, onset } = vanishing(theory, alpha)?;
            let weightless = (0.5 * c).max(1e-30);
            rivals.push(at(weightless, limits::constant(theory, alpha, weightless)));
            first = onset;
        } else if admits(0.0) {
            rivals.push(self.zero_c.soft(alpha, 0.0)?);
        }
        let log_unit = theory.loss_side.dual_unit().ln();
        let fits_up_to = if theory.model.target().is_some() { INF } else { theory.alpha_msp()? };
        let bottom = first.ln().clamp(1.0 - MAX_LOG_C, MAX_LOG_C - MIN_RANGE);
        let saturated = (grid_top(theory, fits_up_to)(alpha) - log_unit)
            .max(bottom + 2.0 * MIN_RANGE * f64::from(setting.l1 == 0.0));
        let top = (bottom + MIN_RANGE).max(TOP_LOG_C - log_unit);
        // Where C = 0 is no rival, the grid must come as close to it as makes a difference.
        let start = if rivals.is_empty() { (bottom + AS_GOOD.ln()).max(1.0 - MAX_LOG_C) } else { bottom };
        let next = |&log_c: &f64| {
            let spacing = if (bottom - COARSE_SPACING..saturated).contains(&log_c) {
                FINE_SPACING
            } else {
                COARSE_SPACING
            };
            (log_c < top).then(|| (log_c + spacing).min(top))
        };
        let (mut track, mut samples) = (Track::default(), Vec::new());
        for log_c in std::iter::successors(Some(start), next) {
            match pinning::follow(
                theory,
                &self.local.saddle,
                &mut track,
                |log_c| setting.with_log_c(log_c),
                log_c,
            ) {
                Err(_) if log_c > REQUIRED_LOG_C - log_unit && samples.len() > 3 => break,
                Err(error) => return Err(error),
                Ok(Solution::Root(root)) => samples.push(self.local.sample(setting, log_c, root)?),
                Ok(Solution::Pinned(prediction)) if prediction.status == Status::Exact => {
                    let below = samples.last().map_or(log_c - COARSE_SPACING, |sample: &Sample| sample.log_c);
                    return Ok(self
                        .safely_exact(setting, below, log_c)
                        .unwrap_or(at(log_c.exp(), *prediction)));
                }
                Ok(Solution::Pinned(prediction)) => {
                    rivals.push(at(log_c.exp(), *prediction));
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
        let measure = |prediction: &Prediction| prediction.get(theory.measure()).unwrap_or(INF);
        let mut found = None;
        if let [lowest, _, .., highest] = samples[..] {
            let best = self.choose(setting, samples, None)?;
            let prediction = self.local.describe(setting, best)?;
            let is_beside = |rival: &Prediction| match rival.c {
                Some(0.0) => best.log_c == lowest.log_c,
                Some(INF) => best.log_c == highest.log_c || best.log_c > saturated,
                _ => false,
            };
            rivals.retain(|rival| {
                measure(rival) < measure(&prediction) * if is_beside(rival) { 1.0 + AS_GOOD } else { 1.0 }
            });
            found = Some(prediction);
        } else {
            rivals.extend(
                samples
                    .into_iter()
                    .map(|sample| self.local.describe(setting, sample))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        let best_rival = rivals.into_iter().min_by(|a, b| measure(a).total_cmp(&measure(b)));
        best_rival.or(found).ok_or_else(lost_bracket)
    }
}
