//! C_opt along α.
//!
//! A global search at every point of a dense curve would be wasted. So it runs some way ahead, and if it finds the
//! same optimum there (C = 0, C = ∞, or the same peak), the points in between solve for that optimum alone.

use smc_core::Result;

use super::global::{GlobalSearch, Optimum};
use super::peak::Peak;
use super::{INF, finite};
use crate::loss_side::Regime;
use crate::saddle::Setting;
use crate::soft_margin::SoftCurve;
use crate::{Prediction, Theory, limits};

/// A curve with steps in ln α below this is dense: a look ahead spares six searches or more.
const DENSE_STEP: f64 = 0.04;
/// How far it looks ahead in ln α. A peak can be followed over this distance in one step.
const LOOK_AHEAD: f64 = 0.25;

pub struct OptimalCurve<'a> {
    global: GlobalSearch<'a>,
    /// The ln α of the last point.
    last: f64,
    /// The ln α of the last global search, and what it found.
    searched: (f64, Optimum),
    /// The optimum up to that search, if it lies ahead and has found the same one.
    confirmed: Option<(Optimum, Option<Peak>)>,
    /// Solves C = 0 or ∞ at the points in between, since the global search has moved on to a larger α.
    ends: SoftCurve<'a>,
}

impl<'a> OptimalCurve<'a> {
    pub fn new(theory: &'a Theory) -> Result<Self> {
        Ok(Self {
            global: GlobalSearch::new(theory)?,
            last: -INF,
            searched: (-INF, Optimum::Crossing),
            confirmed: None,
            ends: SoftCurve::new(theory)?,
        })
    }

    pub fn at(&mut self, alpha: f64) -> Result<Prediction> {
        let theory = self.global.local.theory;
        let setting = Setting::new(Regime::Soft, alpha, 1.0, &theory.input_side);
        if finite::is_needed(theory) {
            return self.global.on_finite_grid(setting);
        } else if limits::degenerate(theory, Regime::Soft, alpha, 1.0)?.is_some() {
            return SoftCurve::new(theory)?.soft(alpha, 0.0);
        }
        let step = alpha.ln() - std::mem::replace(&mut self.last, alpha.ln());
        if (0.0..DENSE_STEP).contains(&step) && alpha.ln() > self.searched.0 {
            self.look_ahead(setting);
        }
        let is_covered = step >= 0.0 && alpha.ln() <= self.searched.0;
        if let Some(prediction) = is_covered.then(|| self.confirmed_at(setting)).flatten() {
            return Ok(prediction);
        }
        self.confirmed = None;
        let (prediction, optimum) = self.global.at(setting)?;
        // Up to a search that found another optimum, there is no use in looking ahead again.
        self.searched = (if is_covered { self.searched.0 } else { alpha.ln() }, optimum);
        Ok(prediction)
    }

    fn look_ahead(&mut self, setting: Setting) {
        let (ahead, before) = (setting.alpha.ln() + LOOK_AHEAD, self.searched.1);
        let peak = self.confirmed.take().and_then(|found| found.1).or_else(|| self.global.peak.clone());
        let expected = if before == Optimum::NewPeak { Optimum::SamePeak } else { before };
        if expected == Optimum::Crossing {
            return;
        }
        let is_confirmed =
            self.global.at(setting.with_log_alpha(ahead)).is_ok_and(|found| found.1 == expected);
        self.searched = (ahead, expected);
        if is_confirmed {
            self.confirmed = Some((expected, peak));
        } else {
            (self.global.peak, self.global.single_peak_until) = (peak, -INF);
        }
    }

    fn confirmed_at(&mut self, setting: Setting) -> Option<Prediction> {
        match self.confirmed.as_mut()? {
            (Optimum::Zero, _) => self.ends.soft(setting.alpha, 0.0).ok(),
            (Optimum::Infinite, _) => self.ends.soft(setting.alpha, INF).ok(),
            (_, peak) => {
                self.global.local.describe(setting, peak.as_mut()?.follow(&self.global.local, setting)?).ok()
            }
        }
    }
}
