//! An optimum at a finite C, followed along ln α.

use super::MAX_LOG_C;
use super::search::{Flanks, Sample, Search};
use crate::numerics::extrapolation;
use crate::numerics::newton::{Root, Triple};
use crate::numerics::track::Track;
use crate::saddle::Setting;

/// A peak is followed across at most this distance in ln α.
const STRIDE: f64 = 0.3;
/// Finer than usual, since a good guess would pass unimproved, and differences of scores magnify its error.
const TOLERANCE: f64 = 1e-13;
const MEMORY: usize = 5;

#[derive(Clone)]
pub struct Peak {
    /// Whether it is a maximum (1) or a minimum (−1) of the score.
    pub sign: f64,
    /// The latest last.
    recent: Vec<Summit>,
}

#[derive(Clone, Copy)]
struct Summit {
    log_alpha: f64,
    log_c: f64,
    root: Root,
    flanks: Option<Flanks>,
}

impl Peak {
    /// `None` for an end of the range.
    pub fn new(sign: f64, log_alpha: f64, sample: Sample) -> Option<Self> {
        Some(Self {
            sign,
            recent: vec![Summit { log_alpha, log_c: sample.log_c, root: sample.root?, flanks: None }],
        })
    }

    pub fn follow(&mut self, search: &Search, setting: Setting) -> Option<Sample> {
        let (log_alpha, setting) = (setting.alpha.ln(), Setting { tolerance: TOLERANCE, ..setting });
        let latest = *self.recent.last().filter(|last| log_alpha - last.log_alpha < STRIDE)?;
        // C and the root are extrapolated alike, so that the rounding in the one matches that in the other.
        let (mut log_c, mut polished, mut flanks) = (0.0, Triple::zeros(), Some([Triple::zeros(); 2]));
        for (i, weight) in extrapolation(self.recent.iter().map(|own| own.log_alpha), log_alpha) {
            let own = &self.recent[i];
            (log_c, polished) = (log_c + weight * own.log_c, polished + weight * own.root.polished);
            flanks =
                flanks.zip(own.flanks).map(|(sum, own)| [0, 1].map(|side| sum[side] + weight * own[side]));
        }
        let log_c = log_c.clamp(-MAX_LOG_C, MAX_LOG_C);
        let guess =
            search.probe(setting, &mut Track::starting_at(log_c, Root { polished, ..latest.root }), log_c);
        let (sample, flanks) = search.polish(setting, guess.ok()?, self.sign, flanks.or(latest.flanks))?;
        self.recent.retain(|own| own.log_alpha < log_alpha);
        self.recent.drain(..self.recent.len().saturating_sub(MEMORY - 1));
        self.recent.push(Summit { log_alpha, log_c: sample.log_c, root: sample.root?, flanks: Some(flanks) });
        Some(sample)
    }
}
