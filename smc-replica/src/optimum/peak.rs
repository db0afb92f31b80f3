//! An optimum at a finite C, followed along ln α.

use super::MAX_LOG_C;
use super::search::{Sample, Search};
use crate::numerics::interpolate;
use crate::numerics::track::Track;
use crate::saddle::Setting;

/// A peak is followed across at most this distance in ln α.
const STRIDE: f64 = 0.3;

#[derive(Clone)]
pub struct Peak {
    /// Whether it is a maximum (1) or a minimum (−1) of the score.
    pub sign: f64,
    track: Track,
    /// The latest values of (ln α, ln C).
    recent: Vec<(f64, f64)>,
}

impl Peak {
    /// `None` for an end of the range.
    pub fn new(sign: f64, log_alpha: f64, sample: Sample) -> Option<Self> {
        Some(Self {
            sign,
            track: Track::starting_at(log_alpha, sample.root?),
            recent: vec![(log_alpha, sample.log_c)],
        })
    }

    pub fn follow(&mut self, search: &Search, setting: Setting) -> Option<Sample> {
        let log_alpha = setting.alpha.ln();
        self.recent.last().filter(|last| log_alpha - last.0 < STRIDE)?;
        let log_c_at = |log_alpha: f64| interpolate(&self.recent, log_alpha).clamp(-MAX_LOG_C, MAX_LOG_C);
        let setting_at = |log_alpha: f64| setting.with_log_alpha(log_alpha).with_log_c(log_c_at(log_alpha));
        let root = search.saddle.follow(&mut self.track, setting_at, log_alpha).ok()?;
        let sample =
            search.polish(setting, search.sample(setting, log_c_at(log_alpha), root).ok()?, self.sign)?;
        self.recent.retain(|entry| entry.0 < log_alpha);
        self.recent.drain(..self.recent.len().saturating_sub(2));
        self.recent.push((log_alpha, sample.log_c));
        Some(sample)
    }
}
