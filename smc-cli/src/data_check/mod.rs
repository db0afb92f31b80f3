//! `smc check --data`: judges a user's own table against theory.

mod mixups;
mod points;
mod reference;

use std::path::Path;

use points::{Datum, Point, Quantity};
use reference::Reference;
use smc_core::{Error as ModelError, Learner, Model};
use smc_replica::{Prediction, Status, Theory};

use crate::agreement::scale;
use crate::agreement::verdict::lack_of_power;
use crate::request::{Options, Request};
use crate::rows::{Host, NOT_CONVERGED, with_learner};
use crate::table::{Row, Table};
use crate::{Error, Result, Verdict};

/// The theory's own relative accuracy, with a margin.
const THEORY_ACCURACY: f64 = 2e-9;

/// What one number of the table is allowed to be, relative to theory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allowance {
    drift: Option<f64>,
    /// Within this of theory plus drift, it agrees.
    tolerance: f64,
    /// Within this much more, it is inconclusive.
    doubt: f64,
}

/// The rows, and the request that the flags and the table make together.
pub fn check(path: &Path, options: &mut Options, host: &dyn Host) -> Result<(Request, Table)> {
    options.refuse(&["alpha"], "with --data, whose table has its own alpha")?;
    let tolerance = options.take_number("tolerance")?;
    tolerance
        .map(|value| {
            ModelError::require(
                "tolerance",
                value,
                value >= 0.0 && value.is_finite(),
                "a finite number, 0 or more",
            )
        })
        .transpose()?;
    let mut table = Table::default();
    let (request, points) = points::read(path, options, &mut table)?;
    if tolerance.is_some() && points.iter().flat_map(|point| &point.data).all(|datum| datum.se.is_some()) {
        return Err(Error::Input(
            "--tolerance has no effect on a table with standard errors; leave it out".into(),
        ));
    }
    let judged: usize = points.iter().map(|point| point.data.len()).sum();
    let mut allowances = Vec::new();
    let mut has_disagreed = false;

    for (point, solved) in
        points.iter().zip(predict(&points, |point| Ok((point.model(&request.model)?, point.learner)))?)
    {
        let at_line = |error: Error| error.at(format!("{}: line {}", path.display(), point.line));
        let reference = point
            .data
            .iter()
            .any(|datum| datum.se.is_some())
            .then(|| Reference::measure(&request, point, host))
            .transpose()
            .map_err(at_line)?;
        let nearby = if point.alpha_error > 0.0 {
            Theory::new(&point.model(&request.model)?)?
                .predict(point.learner, point.alpha + point.alpha_error)
                .ok()
        } else {
            None
        };
        for datum in &point.data {
            let theory = solved.as_ref().ok().and_then(|prediction| datum.quantity.of(prediction));
            // An α typed with few digits may itself have been rounded.
            let alpha_error = nearby
                .as_ref()
                .and_then(|nearby| Some((datum.quantity.of(nearby)? - theory?).abs()))
                .filter(|error| error.is_finite());
            let value = theory.filter(|value| value.is_finite()).unwrap_or(0.0);
            let mut allowance = match (datum.se, &reference) {
                (Some(se), Some(reference)) => reference.allowance(point, datum, se, value, judged),
                _ => Allowance {
                    tolerance: tolerance.map_or(datum.unit, |given| given * value.abs().max(1.0)),
                    ..Allowance::default()
                },
            };
            allowance.tolerance += alpha_error.unwrap_or(0.0)
                + THEORY_ACCURACY * value.abs()
                + if value.abs() < 1e-13 { 1e-13 } else { 0.0 };
            let (verdict, note) = match obstacle(&solved, theory, point, datum) {
                Some(obstacle) => (Verdict::Inconclusive, Some(obstacle)),
                None => verdict(datum, theory.unwrap_or(f64::NAN), allowance),
            };
            has_disagreed |= verdict == Verdict::Disagree;
            allowances.push((verdict != Verdict::Inconclusive).then_some(allowance));
            let has_failed = matches!(solved, Err(ModelError::NotConverged(_)))
                || reference.as_ref().is_some_and(|reference| reference.summary.failure.is_some());
            let row = Row::default()
                .with("line", point.line)
                .with("alpha", point.alpha)
                .with("C", solved.as_ref().ok().and_then(|prediction| prediction.c))
                .with("N", point.dimension)
                .with("observable", datum.quantity.name())
                .with("theory", theory)
                .with_error("value", Some(datum.value), datum.se)
                .with("drift", allowance.drift)
                .with("tolerance", Some(allowance.tolerance))
                .with("verdict", verdict.name())
                .with("judged_as", if datum.se.is_some() { "simulation" } else { "theory" })
                .with("status", if has_failed { NOT_CONVERGED } else { "ok" });
            table.rows.push(with_learner(row, point.learner).with("note", note));
        }
    }
    let mixup = has_disagreed.then(|| mixups::fitting(&request.model, &points, &allowances));
    match &mixup {
        Some(Some(mixup)) => table.warn(format!("the table disagrees, but fits with {mixup}")),
        Some(None) => table.warn("the table disagrees, and none of the usual mix-ups explains it"),
        None => {}
    }
    let lacks_errors =
        |point: &Point| point.dimension.is_some() && point.data.iter().any(|datum| datum.se.is_none());
    if has_disagreed && points.iter().any(lacks_errors) {
        table.warn("values without a standard error are judged as exact theory; for a simulation add columns such as eps_g_se");
    }
    let explained = |row: Row| {
        let mixup = mixup.clone().flatten().filter(|_| row.text("verdict") == "disagree");
        row.with("mixup", mixup)
    };
    table.rows = table.rows.into_iter().map(explained).collect();
    Ok((request, table))
}

/// Theory at each point. Neighbours with one model and learner are solved as a curve.
fn predict(
    points: &[Point],
    setting: impl Fn(&Point) -> Result<(Model, Learner)>,
) -> Result<Vec<Result<Prediction, ModelError>>> {
    let mut solved = Vec::new();
    let mut rest = points;
    while let Some(first) = rest.first() {
        let (model, learner) = setting(first)?;
        let is_alike =
            |point: &&Point| setting(point).is_ok_and(|other| other.1 == learner && other.0 == model);
        let (alike, later) = rest.split_at(rest.iter().take_while(is_alike).count().max(1));
        solved.extend(
            Theory::new(&model)?
                .curve(learner, &alike.iter().map(|point| point.alpha).collect::<Vec<_>>())?,
        );
        rest = later;
    }
    Ok(solved)
}

fn obstacle(
    solved: &Result<Prediction, ModelError>,
    theory: Option<f64>,
    point: &Point,
    datum: &Datum,
) -> Option<String> {
    match solved {
        Err(error) => Some(error.to_string()),
        Ok(_) if theory.is_none() => Some("theory has no such value here".into()),
        Ok(prediction)
            if datum.se.is_some()
                && matches!(prediction.status, Status::RsUnstable | Status::BiasUndetermined) =>
        {
            Some(format!("theory is {} here, and does not describe a simulation", prediction.status.name()))
        }
        Ok(_) => (point.trials == Some(1)).then(|| "a single trial has no standard error to judge by".into()),
    }
}

fn miss(datum: &Datum, theory: f64, allowance: Allowance) -> f64 {
    if datum.value == theory { 0.0 } else { (datum.value - theory - allowance.drift.unwrap_or(0.0)).abs() }
}

fn verdict(datum: &Datum, theory: f64, allowance: Allowance) -> (Verdict, Option<String>) {
    let miss = miss(datum, theory, allowance);
    let is_rate = matches!(datum.quantity.name(), "eps_g" | "eps_t" | "sv_fraction");
    if is_rate && datum.value > 1.0 {
        (Verdict::Disagree, Some("a share cannot exceed 1; write a percentage with %".into()))
    } else if miss <= allowance.tolerance {
        let size = if let Quantity::Observable(observable) = datum.quantity {
            scale(observable, theory)
        } else {
            theory
        };
        let note = datum.se.and(lack_of_power(allowance.tolerance, size));
        (if note.is_some() { Verdict::Inconclusive } else { Verdict::Agree }, note.map(String::from))
    } else if miss <= allowance.tolerance + allowance.doubt {
        (Verdict::Inconclusive, Some("the finite-size drift at this N is not known well enough".into()))
    } else {
        (Verdict::Disagree, None)
    }
}
