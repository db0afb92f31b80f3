//! `goal`: the M at which a data set's curve reaches a value, with the range that the file's own sampling error leaves.

use smc_core::{Learner, Observable};
use smc_replica::{DataTheory, Status as Regime, Sweep as WarmStarts};

use crate::Result;
use crate::cell::{Record, Status};
use crate::host::Host;
use crate::parameters::Plan;
use crate::subject::{self, Predicted, Setting, Subject};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::rounded;

/// Within the file, the size is solved for to this part of itself, or to one row.
const RESOLUTION: f64 = 0.002;

/// One solved size, with the measure as a shortfall, which falls as the student improves.
#[derive(Clone, Copy)]
struct Sample {
    size: usize,
    shortfall: f64,
    half_width: f64,
    c: Option<f64>,
    status: Status,
    /// Whether one of several classes has a constant classifier there.
    is_rough: bool,
}

impl Sample {
    fn of(found: &Predicted, measure: Observable) -> Option<Self> {
        let (of_data, c, status) = (found.of_data.as_ref()?, found.c, found.status);
        let (shortfall, half_width) =
            (measure.shortfall(of_data.get(measure)?), of_data.half_widths.get(measure)?);
        let is_rough = of_data.base.as_deref().unwrap_or(of_data).constant_classes > 0;
        Some(Self { size: of_data.patterns, shortfall, half_width, c, status, is_rough })
    }
}

/// The least size from which the curve, moved by so many half-widths, stays within `goal`. Between samples it is straight in ln M.
fn crossing(curve: &[Sample], goal: f64, shift: f64) -> Option<Sample> {
    let excess = |sample: &Sample| sample.shortfall + shift * sample.half_width - goal;
    let Some(last) = curve.iter().rposition(|sample| excess(sample) > 0.0) else {
        return curve.first().copied();
    };
    let (before, after) = (curve[last], *curve.get(last + 1)?);
    let span = (after.size as f64 / before.size as f64).ln();
    let exact = before.size as f64 * (span * excess(&before) / (excess(&before) - excess(&after))).exp();
    let size = (exact.ceil() as usize).clamp(before.size + 1, after.size);
    let part = (size as f64 / before.size as f64).ln() / span;
    Some(Sample { size, shortfall: before.shortfall + part * (after.shortfall - before.shortfall), ..after })
}

/// One learner's curve on one data set.
struct Search<'a> {
    plan: &'a Plan,
    subject: &'a dyn Subject,
    learner: Learner,
    rows: usize,
    /// In rising order.
    curve: Vec<Sample>,
    has_failed: bool,
    has_rough_answer: bool,
}

impl Search<'_> {
    fn add(&mut self, sizes: &[usize], notes: &mut Table) -> Result<()> {
        let alphas: Vec<f64> =
            sizes.iter().map(|&size| size as f64 / self.plan.feature_count() as f64).collect();
        let found = self.subject.theory(self.learner, &alphas, &mut WarmStarts::default(), notes)?;
        self.has_failed |= found.iter().any(|point| point.status == Status::NotConverged);
        self.curve.extend(found.iter().filter_map(|point| Sample::of(point, self.plan.reported.drawn)));
        self.curve.sort_by_key(|sample| sample.size);
        Ok(())
    }

    /// The crossing. Up to M₀ it is solved for, and from there it lies on the forecast.
    fn reach(&mut self, goal: f64, notes: &mut Table) -> Result<Option<Sample>> {
        loop {
            let Some(found) = crossing(&self.curve, goal, 0.0).filter(|_| !self.has_failed) else {
                return Ok(None);
            };
            let place = self.curve.partition_point(|sample| sample.size < found.size);
            let (before, after) =
                (self.curve[..place].last().map_or(1, |sample| sample.size), self.curve[place]);
            let step = ((RESOLUTION * after.size as f64) as usize).max(1);
            if after.size > DataTheory::forecast_base(self.rows) {
                return Ok(Some(found));
            } else if after.size - before <= step {
                return Ok(Some(after));
            }
            // The estimate and its neighbour end the search if it is right, and the middle bounds the steps if it is not.
            let mut sizes = vec![found.size.saturating_sub(step), found.size, before.midpoint(after.size)];
            sizes.retain(|&size| before < size && size < after.size);
            sizes.sort_unstable();
            sizes.dedup();
            let known = self.curve.len();
            self.add(&sizes, notes)?;
            if self.curve.len() == known {
                return Ok(Some(after));
            }
        }
    }

    /// The columns from M to the status, and the same in words.
    fn answer(&mut self, goal: f64, notes: &mut Table) -> Result<(Record, String)> {
        let measure = self.plan.reported.drawn;
        let reached = self.reach(measure.shortfall(goal), notes)?;
        let [low, high] = [-1.0, 1.0].map(|shift| {
            Some(crossing(&self.curve, measure.shortfall(goal), shift).filter(|_| !self.has_failed)?.size)
        });
        let (name, last) = (measure.name(), self.curve.last().filter(|_| !self.has_failed));
        let (status, words) = match (reached, last) {
            (Some(Sample { size, status, .. }), Some(last)) => {
                let high = high.map_or(format!("more than {}", last.size), |high| high.to_string());
                (
                    status,
                    format!(
                        "{name} reaches {goal} with {size} rows; on new data that may take from {} to {high}",
                        low.unwrap_or(size)
                    ),
                )
            }
            (_, Some(last)) => {
                let limit = if last.size > self.rows {
                    "a forecast goes no further"
                } else {
                    "this measure has no forecast"
                };
                let value = rounded(measure.shortfall(last.shortfall), 3);
                (
                    Status::OutOfReach,
                    format!(
                        "{} rows are not enough for {name} = {goal}: they give {value}, and {limit}",
                        last.size
                    ),
                )
            }
            _ => (Status::NotConverged, "the curve could not be solved".into()),
        };
        self.has_rough_answer |= reached.as_ref().or(last).is_some_and(|found| found.is_rough);
        let size = reached.map(|found| found.size);
        let row = Record::default()
            .with("M", size)
            .with("C", reached.map_or(self.learner.given_c(), |found| found.c));
        let row = row
            .with("N", self.plan.feature_count())
            .with("alpha", size.map(|size| size as f64 / self.plan.feature_count() as f64));
        let row = row.with("goal", goal).with(name, reached.map(|found| measure.shortfall(found.shortfall)));
        Ok((row.with("M_low", low).with("M_high", high).with("status", status), words))
    }
}

pub fn run(plan: &Plan, host: &dyn Host) -> Result<Table> {
    let (mut table, mut notes, rows) = (
        Table::for_plan(plan),
        Table::default(),
        plan.examples.as_ref().map_or(0, |data| data.provenance.rows),
    );
    host.expect(plan.point_count() as u64);
    let mut is_rough = false;
    for setting in Setting::all(plan, host) {
        let setting = setting?;
        let subject = subject::of(&setting)?;
        for &learner in setting.learners() {
            let mut search = Search {
                plan,
                subject: &*subject,
                learner,
                rows,
                curve: Vec::new(),
                has_failed: false,
                has_rough_answer: false,
            };
            search.add(&plan.sizes(), &mut notes)?;
            for &goal in &plan.goals {
                let (row, words) = search.answer(goal, &mut notes)?;
                table.push(
                    row.with_learner(learner).followed_by(&setting.model_columns()).with("note", words),
                );
            }
            is_rough |= search.has_rough_answer;
        }
    }
    // The sizes that were only passed on the way call for no care, unless an answer is among them.
    let is_in_doubt = is_rough
        || table.rows().any(|row| {
            !matches!(
                row.status(),
                Some(Status::Solved(Regime::Ok | Regime::Extrapolated) | Status::OutOfReach)
            )
        });
    let relevant = notes
        .warnings()
        .into_iter()
        .filter(|warning| is_in_doubt || warning.kind() != WarningKind::Approximate);
    relevant.for_each(|warning| table.add_warning(warning));
    Ok(table)
}
