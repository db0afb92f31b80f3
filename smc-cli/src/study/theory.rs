use smc_core::{Error as ModelError, Learner, Model, Observable};
use smc_replica::{Prediction, Status as Regime, Sweep, Theory};

use super::host::for_each_job;
use super::{Host, Record, Status, Study, Table, WarningKind};
use crate::Result;
use crate::agreement::{DEFAULT_DIMENSION, LOOSE_BIAS};
use crate::wording::{counted, rounded};

/// About how many points one thread solves at a time. It is fixed, so no digit depends on the threads.
const POINTS_PER_JOB: usize = 256;

/// The `status` of a theory row. Warns of those that call for care.
pub fn status(solved: Result<Regime, &ModelError>, table: &mut Table) -> Status {
    match solved {
        Ok(regime) => {
            let caution = match regime {
                Regime::RsUnstable => {
                    "past alpha_MSP replica symmetry is probably broken, so rs-unstable rows are approximations"
                }
                Regime::BiasUndetermined => {
                    "in bias-undetermined rows a sample's chance imbalance decides b, so finite N can be far off"
                }
                Regime::Approximate => {
                    "in approximate rows the kernel learns into order 3, where the theory's Gaussian features can be far off"
                }
                other => return Status::Solved(other),
            };
            table.warn(WarningKind::Approximate, caution);
            Status::Solved(regime)
        }
        Err(ModelError::NotSeparable) => Status::NotSeparable,
        Err(error) => {
            table.warn(WarningKind::NotConverged, error.to_string());
            Status::NotConverged
        }
    }
}

/// A row whose bias varies so much between samples that `check` would not judge it.
struct LooseBias {
    place: String,
    /// The N from which it would.
    least_dimension: f64,
}

impl LooseBias {
    /// At the row's own N, or else at that of a simulation that names none.
    fn of(theory: &Theory, model: &Model, dimension: Option<usize>, prediction: &Prediction) -> Option<Self> {
        let variance = theory.bias_variance(prediction).filter(|_| prediction.status == Regime::Ok)?;
        let least_dimension = (variance / LOOSE_BIAS / prediction.alpha).powf(1.0 / model.scale() as f64);
        (least_dimension > dimension.unwrap_or(DEFAULT_DIMENSION) as f64).then(|| {
            let c = prediction.c.map_or(String::new(), |c| format!(", C = {}", rounded(c, 3)));
            Self { place: format!("alpha = {}{c}", rounded(prediction.alpha, 3)), least_dimension }
        })
    }

    /// One warning for all such rows.
    fn warn(rows: &[Self], table: &mut Table) {
        let Some(worst) = rows.iter().max_by(|a, b| a.least_dimension.total_cmp(&b.least_dimension)) else {
            return;
        };
        let message = format!(
            "in {} the bias varies between samples as much as the fields do, so finite N can be far off; \
             {} needs N well above {}, or a larger C",
            counted(rows.len(), "row"),
            worst.place,
            rounded(worst.least_dimension, 2)
        );
        table.warn(WarningKind::Approximate, message);
    }
}

/// A stretch of one learning curve.
struct Stretch<'a> {
    variant: usize,
    dimension: Option<usize>,
    learner: Learner,
    alphas: &'a [f64],
}

pub fn run(study: &Study, host: &dyn Host) -> Result<Table> {
    let mut stretches = Vec::new();
    for (variant, method) in study.sweep.methods().iter().enumerate() {
        for dimension in study.dimensions_or_limit() {
            for &learner in method.learners(&study.by_c) {
                let pieces = study.alphas.chunks(POINTS_PER_JOB);
                stretches.extend(pieces.map(|alphas| Stretch { variant, dimension, learner, alphas }));
            }
        }
    }
    // Only in a dense sweep is one curve close enough to the next to be worth starting from.
    let is_dense = stretches.len() > POINTS_PER_JOB;
    let jobs: Vec<_> =
        stretches.chunks(if is_dense { (POINTS_PER_JOB / study.alphas.len()).max(1) } else { 1 }).collect();
    host.expect(study.point_count() as u64);
    let (mut table, mut loose) = (study.empty_table(), Vec::new());
    let take = |(rows, more): (Table, Vec<LooseBias>)| {
        table.append(rows);
        loose.extend(more);
    };
    for_each_job(host, jobs.len(), |job| solve(study, jobs[job], host), take)?;
    LooseBias::warn(&loose, &mut table);
    Ok(table)
}

fn solve(study: &Study, stretches: &[Stretch], host: &dyn Host) -> Result<(Table, Vec<LooseBias>)> {
    let (mut table, mut sweep, cancellation) = (Table::default(), Sweep::default(), host.cancellation());
    let mut loose = Vec::new();
    let on_point = || {
        host.advance();
        cancellation.check()
    };
    for alike in stretches.chunk_by(|a, b| (a.variant, a.dimension) == (b.variant, b.dimension)) {
        let (variant, dimension) = (study.sweep.variant(alike[0].variant)?, alike[0].dimension);
        let model =
            dimension.map_or(Ok(variant.model.clone()), |dimension| variant.model.at_dimension(dimension))?;
        let (theory, columns) = (Theory::new(&model)?, study.sweep.columns(&variant, &[]));
        for &Stretch { learner, alphas, .. } in alike {
            for (solved, &alpha) in
                theory.curve_in(&mut sweep, learner, alphas, &on_point)?.iter().zip(alphas)
            {
                let prediction = solved.as_ref().ok();
                loose.extend(prediction.and_then(|p| LooseBias::of(&theory, &model, dimension, p)));
                let mut row = Record::default()
                    .with("alpha", alpha)
                    .with("C", prediction.map_or(learner.given_c(), |p| p.c));
                if model.has_finite_size_theory() {
                    row = row.with("N", dimension);
                }
                for &observable in Observable::LEADING {
                    row = row.with(observable.name(), prediction.and_then(|p| p.get(observable)));
                    if observable == Observable::Q {
                        row = row.with("x", prediction.and_then(|p| p.x));
                    }
                }
                for order in 0..model.orders() {
                    row = row.with(
                        format!("R_{order}"),
                        prediction.and_then(|p| p.overlap_by_order.get(order).copied()),
                    );
                }
                let row = row
                    .with("residual", prediction.map(|p| p.residual))
                    .with("status", status(solved.as_ref().map(|p| p.status), &mut table));
                let trailing = |row: Record, &own: &Observable| {
                    row.with(own.name(), prediction.and_then(|p| p.get(own)))
                };
                table.push(
                    Observable::TRAILING
                        .iter()
                        .fold(row.with_learner(learner).followed_by(&columns), trailing),
                );
            }
        }
    }
    Ok((table, loose))
}
