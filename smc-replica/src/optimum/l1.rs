//! C_opt with an L1 penalty, which has no limits C = 0 and ∞.
//!
//! The grid runs from where the first weights survive to a large C. Its best point competes with w = 0.

use std::f64::consts::LN_10;

use smc_core::Result;

use super::MAX_LOG_C;
use super::global::{COARSE_SPACING, GlobalSearch, grid_top};
use crate::elastic_net::ElasticNet;
use crate::numerics::track::Track;
use crate::saddle::Setting;
use crate::vanishing::{Vanishing, vanishing};
use crate::{Prediction, limits};

/// The grid's spacing in ln C while the student still changes. Weights set in over a short range of C.
const FINE_SPACING: f64 = 0.4;
/// The grid must be solved up to the first ln C, the end of the tested range, and goes on to the second if it can.
const REQUIRED_LOG_C: f64 = 6.0 * LN_10;
const TOP_LOG_C: f64 = 8.0 * LN_10;
/// It spans at least this in ln C, however late the weights set in.
const MIN_RANGE: f64 = 7.0;

impl GlobalSearch<'_> {
    pub(super) fn with_l1(&mut self, setting: Setting, net: ElasticNet) -> Result<Prediction> {
        let (theory, alpha) = (self.local.theory, setting.alpha);
        let constant = |c: f64| Prediction { c: Some(c), ..limits::constant(theory, alpha, c) };
        if limits::degenerate(theory, setting.regime, alpha, MAX_LOG_C.exp())?.is_some() {
            return Ok(constant(1.0));
        }
        let Vanishing { c: weightless, onset } = vanishing(theory, net, alpha)?;
        let bottom = onset.ln().max(1.0 - MAX_LOG_C);
        let (saturated, top) =
            (grid_top(theory, theory.alpha_msp()?)(alpha), (bottom + MIN_RANGE).max(TOP_LOG_C));
        let next = |&log_c: &f64| {
            let spacing = if log_c < saturated { FINE_SPACING } else { COARSE_SPACING };
            (log_c < top).then(|| (log_c + spacing).min(top))
        };
        let (mut track, mut samples) = (Track::default(), Vec::new());
        for log_c in std::iter::successors(Some(bottom), next) {
            match self.local.solve_at(setting, &mut track, log_c) {
                Err(_) if log_c > REQUIRED_LOG_C && samples.len() > 3 => break,
                sample => samples.push(sample?),
            }
        }
        let best = self.choose(setting, samples, None)?;
        let (prediction, constant) =
            (self.local.describe(setting, best)?, constant((0.5 * weightless).max(1e-30)));
        Ok(if constant.eps_g() < prediction.eps_g() { constant } else { prediction })
    }
}
