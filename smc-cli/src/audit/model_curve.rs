//! A user's own table against the theory of a model.

use smc_core::observables::Domain;
use smc_core::{Error as ModelError, Learner};
use smc_replica::{Prediction, Status as Regime, Theory};

use super::entries::{Allowance, Datum, Entry, Reading, SAMPLE_ROWS, THEORY_ACCURACY, miss, predict};
use super::measurements::Quantity;
use super::reference::Reference;
use super::{columns, mixups};
use crate::Result;
use crate::agreement::verdict::agreement_within;
use crate::agreement::{
    APPROXIMATE, DEFAULT_DIMENSION, DEFAULT_TRIALS, Verdict, finite_size_obstacle, scale,
};
use crate::cell::{Record, Status};
use crate::host::Host;
use crate::parameters::{Arguments, Checked, Measurements, Parameter, Plan, SheetRow, cell_of, take_judged};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::joined;

const MAX_ROWS: usize = 100_000;
/// C_opt marks a flat minimum, and so is known to far fewer digits than the error there.
const C_OPT_ACCURACY: f64 = 1e-4;
/// A value of theory below this is 0 but for rounding.
const ROUNDING: f64 = 1e-13;

#[derive(Debug, Clone)]
pub struct ModelCurve {
    name: String,
    tolerance: Option<f64>,
    pub entries: Vec<Entry>,
    /// The warnings about how it was read.
    notes: Table,
}

impl ModelCurve {
    pub fn new(
        measurements: &Measurements,
        tolerance: Option<f64>,
        flags: &mut Arguments,
    ) -> Result<(Plan, Self)> {
        flags.refuse(&["alpha"], "with ⟨data⟩, whose table has its own alpha")?;
        let (name, mut notes) = (measurements.name.clone(), Table::default());
        let also_judged = take_judged(flags)?;
        let (rows, ignored) =
            measurements.judging(&also_judged).map_err(|cause| bad_input!("{name}: {cause}"))?;
        if ["dataset", "eps_pos"].iter().all(|&name| measurements.ignored.contains(&name.into())) {
            refuse!("dataset", "{name} is the curve of a data set; name that with ⟨dataset⟩");
        } else if rows.len() > MAX_ROWS {
            bail!("{name}: {} rows exceed the limit of {MAX_ROWS}", rows.len());
        }
        let rows = columns::understood(&rows, &ignored, flags, tolerance.is_none(), &mut notes);
        let has_kernel = flags.has("kernel") || rows.iter().any(|row| row.text("kernel").is_some());
        let is_said_simulated = flags.has("trials") || (flags.has("N") && !has_kernel);
        let has_tolerance = tolerance.is_some();
        let reading = Reading { measurements, rows: &rows, flags, has_tolerance, is_said_simulated };
        let mut entries = reading.entries(&mut notes)?;

        let most = entries.iter().map(|entry| entry.data.len()).max().unwrap_or(0);
        if most == 0 {
            let names = joined(Quantity::usual().map(Quantity::name), ", ");
            bail!(
                "{name}: there is nothing to check; expected values under one of {names}. A regression's columns need ⟨target⟩"
            );
        }
        if let Some(short) = entries.iter().find(|entry| entry.data.len() < most && !measurements.is_own()) {
            notes.warn(
                WarningKind::Input,
                format!("cells that are empty or NaN are not judged; the first is on line {}", short.line),
            );
        }
        let lacks_dimension = |(entry, row): (&Entry, &SheetRow)| {
            entry.is_simulated()
                && row.get("N").is_none()
                && entry.setting.variant.fixed_dimension().is_none()
        };
        if !flags.has("N") && entries.iter().zip(&rows).any(lacks_dimension) {
            let message = format!(
                "the table is a simulation but has no N, so N = {DEFAULT_DIMENSION} is assumed; say otherwise with ⟨N⟩"
            );
            notes.warn(WarningKind::Input, message);
        }
        entries.retain(|entry| !entry.data.is_empty());
        let data = || entries.iter().flat_map(|entry| &entry.data);
        if tolerance.is_some() && data().all(|datum| datum.se.is_some()) {
            refuse!("tolerance", "⟨tolerance⟩ has no effect on a table with standard errors; leave it out");
        }
        let mut plan = entries[0].setting.plan.clone();
        if let Some(sampling) = &mut plan.sampling {
            // Without errors the flag counts the table's trials, and ours must measure their spread.
            let lacks_errors = |entry: &Entry| entry.data.iter().all(|datum| datum.se.is_none());
            if entries.iter().any(|entry| entry.is_simulated() && lacks_errors(entry)) {
                sampling.trials = sampling.trials.max(DEFAULT_TRIALS);
            } else if sampling.trials < 2 {
                refuse!("trials", "with ⟨data⟩, ⟨trials⟩ must be 2 or more");
            }
        }
        plan.alphas = distinct(entries.iter().map(|entry| entry.alpha));
        plan.by_c = distinct(entries.iter().map(|entry| entry.learner));
        plan.dimensions = distinct(entries.iter().filter_map(|entry| entry.dimension));
        let varies = |parameter: &&Parameter| {
            let cell = |entry: &Entry| cell_of(parameter, &entry.setting.variant);
            entries.iter().any(|entry| cell(entry) != cell(&entries[0]))
        };
        let varying = Parameter::all().iter().filter(varies).map(Parameter::name).collect();
        let checked = Some(Checked { name: name.clone(), tolerance, varying, values: data().count() });
        Ok((Plan { checked, also_judged, ..plan }, Self { name, tolerance, entries, notes }))
    }

    pub fn run(&self, plan: &Plan, host: &dyn Host) -> Result<Table> {
        let (mut table, mut rows, mut allowances) = (self.notes.clone(), Vec::new(), Vec::new());
        let simulated = self.entries.iter().filter(|entry| entry.is_simulated()).count();
        host.expect(simulated as u64 * plan.trials() as u64);
        let solved = predict(&self.entries, |entry| Ok((entry.model()?, entry.learner)), host)?;
        let judged = plan.row_count() as usize;
        for (entry, solved) in self.entries.iter().zip(solved) {
            let measure = |sampling| Reference::measure(sampling, entry, host);
            let reference = plan.sampling.filter(|_| entry.is_simulated()).map(measure).transpose();
            let reference =
                reference.map_err(|error| error.at(format!("{}: line {}", self.name, entry.line)))?;
            // An α typed with few digits may itself have been rounded, and C_opt marks a flat minimum.
            let c = solved.as_ref().ok().and_then(|prediction| prediction.c);
            let c_opt = c.filter(|c| entry.learner == Learner::Optimal && c.is_normal());
            let nearby = [
                (entry.alpha_error > 0.0).then_some((entry.learner, entry.alpha + entry.alpha_error)),
                c_opt.map(|c| (Learner::Soft(c * (1.0 + C_OPT_ACCURACY)), entry.alpha)),
            ];
            let predict_at =
                |(learner, alpha)| Theory::new(&entry.model().ok()?).ok()?.predict(learner, alpha).ok();
            let nearby: Vec<Prediction> = nearby.into_iter().flatten().filter_map(predict_at).collect();
            let has_failed = matches!(solved, Err(ModelError::NotConverged(_)))
                || reference.as_ref().is_some_and(|reference| reference.summary.failure.is_some());
            for datum in &entry.data {
                let theory = solved.as_ref().ok().and_then(|prediction| datum.quantity.of(prediction));
                let shifts =
                    nearby.iter().filter_map(|nearby| Some((datum.quantity.of(nearby)? - theory?).abs()));
                let value = theory.filter(|value| value.is_finite()).unwrap_or(0.0);
                let reference = reference.as_ref().filter(|_| datum.is_simulated);
                let mut allowance = match reference {
                    Some(reference) => reference.allowance(entry, datum, value, judged),
                    None => Allowance {
                        tolerance: self.tolerance.map_or(datum.unit, |given| given * value.abs().max(1.0)),
                        ..Allowance::default()
                    },
                };
                allowance.tolerance += shifts.filter(|shift| shift.is_finite()).sum::<f64>()
                    + THEORY_ACCURACY * value.abs()
                    + if value.abs() < ROUNDING { ROUNDING } else { 0.0 };
                let (mut verdict, note) = verdict(entry, datum, theory.unwrap_or(f64::NAN), allowance);
                let is_unexplained = verdict == Verdict::Disagree && note.is_none();
                let excuse = reference.filter(|_| is_unexplained).and_then(|ours| excuse(ours, &solved));
                let doubt = obstacle(&solved, theory, entry, datum).or(excuse.map(String::from));
                if doubt.is_some() {
                    verdict = Verdict::Inconclusive;
                }
                let note = doubt.or(note.map(String::from));
                allowances.push((verdict != Verdict::Inconclusive).then_some(allowance));
                let row = Record::default()
                    .with("line", entry.line)
                    .with("alpha", entry.alpha)
                    .with("C", c)
                    .with("N", entry.dimension)
                    .with("observable", datum.quantity.name())
                    .with("theory", theory)
                    .with_error("value", Some(datum.value), datum.se)
                    .with("drift", allowance.drift)
                    .with("tolerance", allowance.tolerance)
                    .with("verdict", verdict)
                    .with("judged_as", if datum.is_simulated { "simulation" } else { "theory" })
                    .with("status", if has_failed { Status::NotConverged } else { Status::OK });
                let row = row.with_learner(entry.learner).with("note", note);
                rows.push((entry, datum, verdict == Verdict::Disagree, row));
            }
        }
        let has_disagreed = rows.iter().any(|row| row.2);
        let mixup = if has_disagreed { mixups::fitting(&self.entries, &allowances, host) } else { None };
        host.cancellation().check()?;
        if has_disagreed {
            let cause = mixup.as_ref().map_or("and none of the usual mix-ups explains it".into(), |mixup| {
                format!("but fits with {mixup}")
            });
            table.warn(WarningKind::Disagreement, format!("the table disagrees, {cause}"));
        }
        if self.tolerance.is_none()
            && rows.iter().any(|(_, datum, disagrees, _)| *disagrees && !datum.is_simulated)
        {
            let hint = "if they are simulated means, add a column N, trials or eps_g_se, or give ⟨trials⟩";
            let message = format!("values without a standard error are judged as exact theory; {hint}");
            table.warn(WarningKind::Disagreement, message);
        }
        for (entry, _, disagrees, row) in rows {
            table.push(row.with("mixup", mixup.clone().filter(|_| disagrees)).followed_by(&entry.columns()));
        }
        Ok(table)
    }
}

fn obstacle(
    solved: &Result<Prediction, ModelError>,
    theory: Option<f64>,
    entry: &Entry,
    datum: &Datum,
) -> Option<String> {
    match solved {
        Err(error) => Some(error.to_string()),
        Ok(_) if theory.is_none() => Some("theory has no such value here".into()),
        Ok(prediction)
            if datum.is_simulated
                && matches!(prediction.status, Regime::RsUnstable | Regime::BiasUndetermined) =>
        {
            Some(format!("theory is {} here, and does not describe a simulation", prediction.status.name()))
        }
        Ok(_) => (entry.trials == Some(1)).then(|| "a single trial has no standard error to judge by".into()),
    }
}

/// Why a simulation may miss although it is right: the drift was measured at another N, and doesn't scale.
fn excuse(reference: &Reference, solved: &Result<Prediction, ModelError>) -> Option<&'static str> {
    let is_approximate = solved.as_ref().is_ok_and(|prediction| prediction.status == Regime::Approximate);
    let obstacle = is_approximate.then_some(APPROXIMATE).or_else(|| finite_size_obstacle(&reference.summary));
    obstacle.filter(|_| reference.is_scaled())
}

fn verdict(
    entry: &Entry,
    datum: &Datum,
    theory: f64,
    allowance: Allowance,
) -> (Verdict, Option<&'static str>) {
    let miss = miss(datum.value, theory, allowance);
    let is_rate = datum.quantity.observable().is_some_and(|of| of.entry().domain == Domain::Share);
    if is_rate && datum.value > 1.0 {
        (Verdict::Disagree, Some("a share cannot exceed 1; write a percentage with %"))
    } else if miss <= allowance.tolerance {
        let size = datum
            .quantity
            .observable()
            .map_or(theory, |observable| scale(&entry.setting.variant.model, observable, theory));
        if datum.is_simulated { agreement_within(allowance.tolerance, size) } else { (Verdict::Agree, None) }
    } else if miss <= allowance.tolerance + allowance.doubt {
        let note = "the finite-size drift at this N, or the number of trials, is not known well enough";
        (Verdict::Inconclusive, Some(note))
    } else {
        (Verdict::Disagree, None)
    }
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.iter().rev().take(SAMPLE_ROWS).any(|other| *other == value) {
            kept.push(value);
        }
    }
    kept
}
