//! `theory`: a row for each model, N, learner and size.

use smc_core::{Learner, Observable};
use smc_replica::Sweep as WarmStarts;

use super::per_row;
use crate::Result;
use crate::cell::Record;
use crate::host::{Host, for_each_job};
use crate::parameters::Plan;
use crate::subject::{self, Columns, Predicted, Setting};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::{counted, rounded};

/// About how many points one thread solves at a time. It is fixed, so no digit depends on the threads.
const POINTS_PER_JOB: usize = 256;

/// A part of one learning curve.
struct Segment<'a> {
    variant: usize,
    dimension: Option<usize>,
    learner: Learner,
    alphas: &'a [f64],
}

pub fn run(plan: &Plan, host: &dyn Host) -> Result<Table> {
    // A data set's theory uses every thread by itself, and tests each curve as a whole.
    let job_size = if plan.examples.is_some() { usize::MAX } else { POINTS_PER_JOB };
    let mut segments = Vec::new();
    for (variant, method) in plan.sweep.methods().iter().enumerate() {
        for dimension in plan.dimensions_or_limit() {
            for &learner in method.learners(&plan.by_c) {
                let segment = |alphas| Segment { variant, dimension, learner, alphas };
                segments.extend(plan.alphas.chunks(job_size).map(segment));
            }
        }
    }
    // Only in a dense sweep is one curve close enough to the next to be worth starting from.
    let shares_jobs = plan.examples.is_some() || segments.len() > POINTS_PER_JOB;
    let jobs: Vec<_> =
        segments.chunks(if shares_jobs { (job_size / plan.alphas.len()).max(1) } else { 1 }).collect();
    host.expect(plan.point_count() as u64);
    let (mut table, mut loose) = (Table::for_plan(plan), Vec::new());
    let take = |(rows, more): (Table, Vec<Predicted>)| {
        table.append(rows);
        loose.extend(more);
    };
    for_each_job(host, jobs.len(), |job| solve(plan, jobs[job], host), take)?;
    warn_of_loose_biases(&loose, &mut table);
    Ok(table)
}

/// The rows, and those points among them whose bias is loose.
fn solve(plan: &Plan, segments: &[Segment], host: &dyn Host) -> Result<(Table, Vec<Predicted>)> {
    let (mut table, mut warm, mut loose) = (Table::default(), WarmStarts::default(), Vec::new());
    let has_forecasts =
        plan.examples.iter().any(|data| plan.sizes().iter().any(|&size| size >= data.provenance.rows));
    for alike in segments.chunk_by(|a, b| (a.variant, a.dimension) == (b.variant, b.dimension)) {
        let setting = Setting::new(plan, alike[0].variant, alike[0].dimension, host)?;
        let (subject, model_columns) = (subject::of(&setting)?, setting.model_columns());
        let columns = subject.columns();
        for &Segment { learner, alphas, .. } in alike {
            for found in subject.theory(learner, alphas, &mut warm, &mut table)? {
                let with_tail = |row: Record| {
                    let row = row.with("residual", found.residual).with("status", found.status);
                    row.with_learner(learner).followed_by(&model_columns)
                };
                if plan.is_per_row {
                    for (i, head) in per_row::heads(plan, found.size, found.c).enumerate() {
                        table.push(with_tail(head.with("p_error", found.error_by_row.get(i).copied())));
                    }
                    continue;
                }
                let mut row = leading(subject.head(found.size, found.c), &columns, &found);
                if has_forecasts {
                    let [low, high] = [0, 1].map(|end| found.band.map(|band| band[end]));
                    row = row.with("eps_g_low", low).with("eps_g_high", high);
                }
                row = with_tail(row);
                for &observable in &columns.trailing {
                    row = row.with(observable.name(), found.observables.get(observable));
                }
                if has_forecasts {
                    let (size, eps_g) = found.base.unzip();
                    row = row.with("from_M", size).with("from_eps_g", eps_g);
                }
                table.push(row);
                loose.extend(found.least_dimension.is_some().then_some(found));
            }
        }
    }
    Ok((table, loose))
}

fn leading(mut row: Record, columns: &Columns, found: &Predicted) -> Record {
    for &observable in &columns.leading {
        row = row.with(observable.name(), found.observables.get(observable));
        if observable == Observable::Q && columns.leading.contains(&Observable::Kappa) {
            row = row.with("x", found.x);
        }
    }
    (0..columns.orders)
        .fold(row, |row, order| row.with(format!("R_{order}"), found.overlap_by_order.get(order).copied()))
}

/// One warning for all the rows whose bias varies so much between samples that `check` would not judge them.
fn warn_of_loose_biases(loose: &[Predicted], table: &mut Table) {
    let needed = |found: &Predicted| found.least_dimension.unwrap_or_default();
    let Some(worst) = loose.iter().max_by(|a, b| needed(a).total_cmp(&needed(b))) else { return };
    let message = format!(
        "in {} the bias varies between samples as much as the fields do, so finite N can be far off; \
         alpha = {}{} needs N well above {}, or a larger C",
        counted(loose.len(), "row"),
        rounded(worst.size.alpha, 3),
        worst.c.map_or(String::new(), |c| format!(", C = {}", rounded(c, 3))),
        rounded(needed(worst), 2)
    );
    table.warn(WarningKind::Approximate, message);
}
