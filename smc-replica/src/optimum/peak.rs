//! Continuation in ln α of a peak of the score in ln C.
//!
//! Its place and its saddle point are extrapolated from the last few α, and Newton's method in ln C corrects them.

use super::MAX_LOG_C;
use super::local::{LocalSearch, Offsets, Sample};
use crate::numerics::extrapolation;
use crate::numerics::newton::{Root, Vector};
use crate::numerics::track::Track;
use crate::saddle::Setting;

/// The longest step in ln α, past which the guess may be outside the reach of Newton's method.
const MAX_STEP: f64 = 0.3;
/// Finer than usual, since a good guess would pass unimproved, and differences of scores magnify its error.
const TOLERANCE: f64 = 1e-13;
/// How many earlier peaks the extrapolation may use.
const MEMORY: usize = 5;

#[derive(Clone)]
pub struct Peak {
    /// Whether it is a maximum (1) or a minimum (−1) of the score.
    pub sign: f64,
    /// The latest last.
    recent: Vec<Solved>,
}

#[derive(Clone, Copy)]
struct Solved {
    log_alpha: f64,
    log_c: f64,
    root: Root,
    offsets: Option<Offsets>,
}

impl Peak {
    /// `None` for an end of the range.
    pub fn new(sign: f64, log_alpha: f64, sample: Sample) -> Option<Self> {
        Some(Self {
            sign,
            recent: vec![Solved { log_alpha, log_c: sample.log_c, root: sample.root?, offsets: None }],
        })
    }

    /// The peak at the α of `setting`, or `None` if that is too far or the peak is gone.
    pub fn follow(&mut self, search: &LocalSearch, setting: Setting) -> Option<Sample> {
        let (log_alpha, setting) = (setting.alpha.ln(), Setting { tolerance: TOLERANCE, ..setting });
        let latest = *self.recent.last().filter(|last| log_alpha - last.log_alpha < MAX_STEP)?;
        // C and the root are extrapolated alike, so that the rounding in the one matches that in the other.
        let (mut log_c, mut polished, mut offsets) = (0.0, Vector::zeros(), Some([Vector::zeros(); 2]));
        for (i, weight) in extrapolation(self.recent.iter().map(|past| past.log_alpha), log_alpha) {
            let past = &self.recent[i];
            (log_c, polished) = (log_c + weight * past.log_c, polished + weight * past.root.polished);
            offsets = offsets
                .zip(past.offsets)
                .map(|(sum, past)| [0, 1].map(|side| sum[side] + weight * past[side]));
        }
        let log_c = log_c.clamp(-MAX_LOG_C, MAX_LOG_C);
        let guess =
            search.solve_at(setting, &mut Track::starting_at(log_c, Root { polished, ..latest.root }), log_c);
        let (sample, offsets) =
            search.newton_search(setting, guess.ok()?, self.sign, offsets.or(latest.offsets))?;
        self.recent.retain(|past| past.log_alpha < log_alpha);
        self.recent.drain(..self.recent.len().saturating_sub(MEMORY - 1));
        self.recent.push(Solved {
            log_alpha,
            log_c: sample.log_c,
            root: sample.root?,
            offsets: Some(offsets),
        });
        Some(sample)
    }
}
