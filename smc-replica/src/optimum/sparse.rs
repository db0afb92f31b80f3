//! C_opt with an L1 penalty.

use std::f64::consts::LN_10;

use smc_core::Result;

use super::{EXTRA_RUNG_SPACING, MAX_LOG_C, Survey, ladder_top};
use crate::elastic_net::ElasticNet;
use crate::numerics::track::Track;
use crate::saddle::Setting;
use crate::vanishing::{Vanishing, vanishing};
use crate::{Prediction, limits};

/// The distance in ln C between rungs; and the ln C that the ladder must reach, and may.
const L1_RUNG_SPACING: f64 = 0.4;
const L1_REACH: (f64, f64) = (6.0 * LN_10, 8.0 * LN_10);

impl Survey<'_> {
    /// An L1 penalty has no ends, so its ladder runs from where the first weights survive to a large C.
    pub(super) fn with_l1(&mut self, setting: Setting, net: ElasticNet) -> Result<Prediction> {
        let (theory, alpha) = (self.search.theory, setting.alpha);
        let constant = |c: f64| Prediction { c: Some(c), ..limits::constant(theory, alpha, c) };
        if limits::degenerate(theory, theory.response, alpha, MAX_LOG_C.exp())?.is_some() {
            return Ok(constant(1.0));
        }
        let Vanishing { c: weightless, onset } = vanishing(theory, net, alpha)?;
        let bottom = onset.ln().max(1.0 - MAX_LOG_C);
        let (settled, top) = (ladder_top(theory, theory.alpha_msp()?)(alpha), (bottom + 7.0).max(L1_REACH.1));
        let next = |&log_c: &f64| {
            let spacing = if log_c < settled { L1_RUNG_SPACING } else { EXTRA_RUNG_SPACING };
            (log_c < top).then(|| (log_c + spacing).min(top))
        };
        let (mut track, mut samples) = (Track::default(), Vec::new());
        for log_c in std::iter::successors(Some(bottom), next) {
            match self.search.probe(setting, &mut track, log_c) {
                Err(_) if log_c > L1_REACH.0 && samples.len() > 3 => break,
                sample => samples.push(sample?),
            }
        }
        let best = self.choose(setting, samples, None)?;
        let (prediction, constant) =
            (self.search.describe(setting, best)?, constant((0.5 * weightless).max(1e-30)));
        Ok(if constant.eps_g() < prediction.eps_g() { constant } else { prediction })
    }
}
