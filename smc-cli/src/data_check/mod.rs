//! `smc check --data`: judges a user's own table against theory.

mod mixups;
mod points;

use std::path::Path;

use points::{Datum, Point, Quantity};
use smc_core::{Error as ModelError, Learner, Model};
use smc_replica::{Prediction, Status, Theory};
use smc_sim::{Simulation, Summary};

use crate::agreement::verdict::{threshold, with_counting_error};
use crate::agreement::{scale, summaries, with_c_resolved};
use crate::request::{Options, Request};
use crate::rows::{Host, NOT_CONVERGED, c_choice, learner_name};
use crate::table::{Row, Table};
use crate::{Error, Observable, Result, Verdict};

/// The drift is measured at the table's own N up to this, and scaled by 1/N beyond it.
const LARGEST_REFERENCE: usize = 200;
/// The trials assumed behind a standard error, where the table doesn't say.
const ASSUMED_TRIALS: usize = 30;
/// The theory's own relative accuracy, with a margin.
const THEORY_ACCURACY: f64 = 2e-9;

/// What one number of the table is allowed to be, relative to theory.
#[derive(Debug, Clone, Copy, Default)]
struct Allowance {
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
            let (verdict, note) = match obstacle(&solved, theory, datum) {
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
                .with("status", if has_failed { NOT_CONVERGED } else { "ok" })
                .with("learner", learner_name(point.learner))
                .with("C_choice", c_choice(point.learner));
            table.rows.push(row.with("note", note));
        }
    }
    let mixup = has_disagreed.then(|| mixups::fitting(&request.model, &points, &allowances));
    match &mixup {
        Some(Some(mixup)) => table.warn(format!("the table disagrees, but fits with {mixup}")),
        Some(None) => table.warn("the table disagrees, and none of the usual mix-ups explains it"),
        None => {}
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

fn obstacle(solved: &Result<Prediction, ModelError>, theory: Option<f64>, datum: &Datum) -> Option<String> {
    match solved {
        Err(error) => Some(error.to_string()),
        Ok(_) if theory.is_none() => Some("theory has no such value here".into()),
        Ok(prediction)
            if datum.se.is_some()
                && matches!(prediction.status, Status::RsUnstable | Status::BiasUndetermined) =>
        {
            Some(format!("theory is {} here, and does not describe a simulation", prediction.status.name()))
        }
        Ok(_) => None,
    }
}

fn miss(datum: &Datum, theory: f64, allowance: Allowance) -> f64 {
    if datum.value == theory { 0.0 } else { (datum.value - theory - allowance.drift.unwrap_or(0.0)).abs() }
}

fn verdict(datum: &Datum, theory: f64, allowance: Allowance) -> (Verdict, Option<String>) {
    let miss = miss(datum, theory, allowance);
    if miss <= allowance.tolerance {
        (Verdict::Agree, None)
    } else if miss <= allowance.tolerance + allowance.doubt {
        (Verdict::Inconclusive, Some("the finite-size drift at this N is not known well enough".into()))
    } else {
        (Verdict::Disagree, None)
    }
}

/// Our own simulation of a point, which measures how far a correct one drifts from theory.
struct Reference {
    summary: Summary,
    theory: Option<Prediction>,
    patterns: f64,
    /// Its N over the table's.
    ratio: f64,
}

impl Reference {
    fn measure(request: &Request, point: &Point, host: &dyn Host) -> Result<Self> {
        let own = point.dimension.unwrap_or(LARGEST_REFERENCE);
        let fits = |size: usize| Simulation::new(&request.model.at_dimension(size)?, size, point.alpha, &[]);
        let size = Some(own.min(LARGEST_REFERENCE)).filter(|&size| fits(size).is_ok()).unwrap_or(own);
        let model = request.model.at_dimension(size)?;
        let (theory, alpha) = (Theory::new(&model)?, fits(size)?.alpha());
        let learner = with_c_resolved(&theory, point.learner, alpha)?;
        let simulation = Request { model, ..request.clone() }.simulation_at(
            size,
            alpha,
            &[learner],
            host.memory_limit(),
        )?;
        host.expect(request.sampling().trials as u64);
        let summary = summaries(&simulation, request.sampling().trials, &|| host.advance())?.swap_remove(0);
        Ok(Self {
            summary,
            theory: theory.predict(learner, alpha).ok(),
            patterns: simulation.patterns() as f64,
            ratio: size as f64 / own as f64,
        })
    }

    fn allowance(&self, point: &Point, datum: &Datum, se: f64, theory: f64, comparisons: usize) -> Allowance {
        let measured = |observable| {
            let (estimate, theory) = (self.summary.get(observable)?, self.theory.as_ref()?.get(observable)?);
            Some((estimate.mean - theory, estimate.se?, scale(observable, estimate.mean)))
                .filter(|found| found.0.is_finite())
        };
        let Quantity::Observable(observable) = datum.quantity else {
            return Allowance { doubt: f64::INFINITY, ..Allowance::default() };
        };
        let Some((drift, drift_se, size)) = measured(observable) else {
            return Allowance { doubt: f64::INFINITY, ..Allowance::default() };
        };
        let trials = point.trials.unwrap_or(ASSUMED_TRIALS);
        let mut se = se.hypot(self.ratio * drift_se);
        if matches!(observable, Observable::EpsT | Observable::SvFraction) {
            se = with_counting_error(
                se,
                theory.min(1.0 - theory),
                self.patterns / self.ratio * trials.min(self.summary.trials) as f64,
            );
        }
        // At the table's own N the drift is measured. Scaling it to a larger N assumes that it is small.
        let is_large = |(drift, se, size): (f64, f64, f64)| drift.abs() - 2.5 * se > 0.1 * size;
        let doubt = match self.ratio < 1.0 {
            true if is_large((drift, drift_se, size)) || measured(Observable::Q).is_some_and(is_large) => {
                drift.abs() + 4.0 * drift_se
            }
            true => 0.5 * self.ratio * drift.abs(),
            false => 0.0,
        };
        // A value typed without decimals, such as 0 or 1, is exact here.
        let rounding = if datum.unit < 1.0 { 0.5 * datum.unit } else { 0.0 };
        Allowance {
            drift: Some(self.ratio * drift),
            tolerance: threshold(comparisons, trials.min(self.summary.trials)) * se + rounding,
            doubt,
        }
    }
}
