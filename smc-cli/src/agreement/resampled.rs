//! Judges the cavity theory of a data set, which is an approximation, and has no drift in 1/N to fit.

use smc_core::Observable;

use super::verdict::{Verdict, lack_of_power};

pub const JUDGED: [Observable; 4] =
    [Observable::EpsG, Observable::EpsT, Observable::EpsPos, Observable::EpsNeg];

/// With fewer patterns of a class than this in a training set, the fields are far from normal.
const FEW_PATTERNS: f64 = 10.0;

/// A mean, and how far chance may have moved it.
#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub mean: f64,
    pub margin: f64,
}

/// The error that the approximation is allowed: 0.2·√(ε(1 − ε)/m) + 0.2/m, for the m patterns that ε is about.
pub fn allowance(observable: Observable, theory: f64, patterns: f64, positive_share: f64) -> f64 {
    let count = match observable {
        Observable::EpsPos => patterns * positive_share,
        Observable::EpsNeg => patterns * (1.0 - positive_share),
        _ => patterns,
    };
    0.2 * (theory * (1.0 - theory) / count).sqrt() + 0.2 / count
}

/// `rarest` is the mean count of the smaller class in a training set.
pub fn verdict(
    theory: f64,
    allowance: f64,
    measured: Measured,
    rarest: f64,
) -> (Verdict, Option<&'static str>) {
    let miss = (measured.mean - theory).abs();
    if miss <= allowance + measured.margin {
        let note = lack_of_power(measured.margin, theory.max(measured.mean));
        (if note.is_some() { Verdict::Inconclusive } else { Verdict::Agree }, note)
    } else if rarest < FEW_PATTERNS {
        (Verdict::Inconclusive, Some("with under 10 patterns of a class the approximation is rough; raise M"))
    } else {
        (Verdict::Disagree, None)
    }
}
