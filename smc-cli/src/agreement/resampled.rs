//! Judges the cavity theory of a data set, which is an approximation, and has no drift in 1/N to fit.

use smc_core::Observable;
use smc_core::observables::MeanOver;

use super::verdict::{Verdict, agreement_within, with_counting_error};

/// With fewer patterns of a class than this in a training set, the fields are far from normal.
const FEW_PATTERNS: f64 = 10.0;
/// The theory may miss by this part of the error of counting m patterns, and of one pattern more. The measured
/// misses on the sample data sets stay within that, and a C that is ten times off does not.
const ALLOWANCE: f64 = 0.2;

/// A mean, and how far chance may have moved it.
#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub mean: f64,
    pub margin: f64,
}

/// The part of the rows that an error is about.
fn share_of_rows(observable: Observable, labels: &[f64]) -> f64 {
    match observable.entry().mean_over {
        MeanOver::FreshInputs(Some(class)) => share_of_class(class, labels),
        _ => 1.0,
    }
}

fn share_of_class(class: f64, labels: &[f64]) -> f64 {
    labels.iter().filter(|&&label| label == class).count() as f64 / labels.len() as f64
}

/// The trials' own `se`, but no less than that of counting their tests. Near M = n those are few, and may all pass.
pub fn standard_error(
    observable: Observable,
    se: f64,
    theory: f64,
    (patterns, trials): (usize, usize),
    labels: &[f64],
) -> f64 {
    let is_of_training = observable.entry().mean_over == MeanOver::TrainingSet;
    let rows = if is_of_training { patterns } else { labels.len().saturating_sub(patterns) };
    let counted = (rows * trials) as f64 * share_of_rows(observable, labels);
    // The rows are drawn without replacement, so the more of them a trial counts, the less is left to chance.
    let undrawn = 1.0 - rows as f64 / labels.len() as f64;
    with_counting_error(se, undrawn * theory * (1.0 - theory), counted)
}

/// The error that the approximation is allowed: 0.2·√(ε(1 − ε)/m) + 0.2/m, for the m patterns that ε is about.
pub fn allowance(observable: Observable, theory: f64, patterns: usize, labels: &[f64]) -> f64 {
    let count = patterns as f64 * share_of_rows(observable, labels);
    ALLOWANCE * ((theory * (1.0 - theory) / count).sqrt() + 1.0 / count)
}

pub fn verdict(
    theory: f64,
    allowance: f64,
    measured: Measured,
    patterns: usize,
    labels: &[f64],
) -> (Verdict, Option<&'static str>) {
    let rarest = patterns as f64 * share_of_class(1.0, labels).min(share_of_class(-1.0, labels));
    let miss = (measured.mean - theory).abs();
    if miss <= allowance + measured.margin {
        agreement_within(measured.margin, theory.max(measured.mean))
    } else if rarest < FEW_PATTERNS {
        (Verdict::Inconclusive, Some("with under 10 patterns of a class the approximation is rough; raise M"))
    } else {
        (Verdict::Disagree, None)
    }
}
