//! `check` with both `dataset` and `data`: a user's own learning curve against the cavity theory.

use smc_core::Observable;
use smc_core::observables::Place;
use smc_replica::Status as Regime;

use super::entries::COARSEST_DIGIT;
use super::measurements::ASSUMED_TRIALS;
use crate::Result;
use crate::agreement::Verdict;
use crate::agreement::resampled::Measured;
use crate::agreement::verdict::threshold;
use crate::cell::Status;
use crate::host::Host;
use crate::parameters::{
    Arguments, Checked, Command, Measurements, Parameter, Plan, SheetRow, Value, measures, screen,
};
use crate::subject::{self, Setting};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::joined;

const MAX_POINTS: usize = 10_000;

#[derive(Debug, Clone)]
pub struct DataCurve {
    tolerance: Option<f64>,
    /// Each row of the table, with the theory at its point.
    points: Vec<(SheetRow, Plan)>,
    notes: Table,
}

impl DataCurve {
    /// The flags decide the model. Where they are silent, the table's columns do.
    pub fn new(
        measurements: &Measurements,
        tolerance: Option<f64>,
        flags: &mut Arguments,
    ) -> Result<(Plan, Self)> {
        flags.refuse(&["M", "alpha"], "with ⟨data⟩, whose table has its own M")?;
        flags
            .refuse(&["trials", "seed", "solver"], "with ⟨data⟩ and ⟨dataset⟩, since nothing is simulated")?;
        let classes = if let Some(Value::Examples(examples)) = flags.get("dataset") {
            examples.provenance.class_count()
        } else {
            2
        };
        let judged = Observable::of_data(&[Place::Judged, Place::OnRequest], classes);
        let (name, mut notes) = (measurements.name.clone(), Table::default());
        let rows = measurements.by_size.as_ref().map_err(|cause| bad_input!("{name}: {cause}"))?;
        let rows = Measurements::means_of(rows, &mut notes);
        if rows.len() > MAX_POINTS {
            bail!("{name}: {} points exceed the limit of {MAX_POINTS}", rows.len());
        }
        let point = |row: SheetRow| match theory_at(&row, flags.clone(), classes) {
            Ok(plan) => Ok((row, plan)),
            Err(error) => Err(error.at(format!("{name}: line {}", row.line))),
        };
        let asked = flags.get("measure").map_or(Ok(Vec::new()), |names| measures(names, true))?;
        let has_values = |row: &SheetRow| {
            judged.iter().chain(&asked).any(|observable| row.get(observable.name()).is_some())
        };
        let points = rows.into_iter().filter(has_values).map(point).collect::<Result<Vec<_>>>()?;
        let Some((_, first)) = points.first() else {
            let names = joined(judged.iter().map(|observable| observable.name()), ", ");
            bail!("{name}: there is nothing to check; expected values under one of {names}");
        };
        let other_c = |(row, plan): &(SheetRow, Plan)| {
            plan.by_c[0].given_c().filter(|&c| row.get("C").is_some_and(|typed| typed.value != c))
        };
        if let Some(c) = points.iter().find_map(other_c) {
            notes.warn(
                WarningKind::Input,
                format!("the table's C column differs from ⟨C⟩ {c}; the model comes from the flags"),
            );
        }
        let alphas = points.iter().map(|(_, plan)| plan.alphas[0]).collect();
        let checked = Checked {
            name,
            tolerance,
            varying: Vec::new(),
            values: first.reported.judged.len() * points.len(),
        };
        let plan = Plan { command: Command::Check, alphas, checked: Some(checked), ..first.clone() };
        Ok((plan, Self { tolerance, points, notes }))
    }

    pub fn run(&self, plan: &Plan, host: &dyn Host) -> Result<Table> {
        let mut table = Table::for_plan(plan);
        table.take_warnings_of(&self.notes);
        host.expect(self.points.len() as u64);
        for ((row, point), examples) in self.points.iter().zip(plan.examples.iter().cycle()) {
            let (setting, learner) = (Setting::new(point, 0, None, host)?, point.by_c[0]);
            let (subject, columns) =
                (subject::of(&setting)?, point.sweep.columns(&setting.variant, &["approximation"]));
            let predicted =
                subject.theory(learner, &point.alphas, &mut Default::default(), &mut table)?.swap_remove(0);
            let trials = row.get("trials").map_or(ASSUMED_TRIALS, |trials| trials.value as usize);
            let threshold = threshold(plan.row_count() as usize, trials);
            for &observable in &point.reported.judged {
                let Some(typed) = row.get(observable.name()) else { continue };
                let se = row.get(&format!("{}_se", observable.name())).map(|se| se.value.abs());
                let margin =
                    se.map_or(self.tolerance.unwrap_or(typed.unit.min(COARSEST_DIGIT)), |se| threshold * se);
                let measured = Some(Measured { mean: typed.value, margin });
                let mut compared =
                    subject::compared(&predicted, learner, observable, measured, examples.data()?);
                let excuse = if compared.status == Status::Solved(Regime::Approximate) {
                    Some("the theory fails its own test here; compare with `simulate`")
                } else {
                    (se.is_none() && self.tolerance.is_none() && !row.is_own_theory())
                        .then_some("without a standard error, the difference may be chance")
                };
                if let Some(excuse) = excuse.filter(|_| compared.verdict == Verdict::Disagree) {
                    (compared.verdict, compared.note) = (Verdict::Inconclusive, Some(excuse.into()));
                }
                let head = subject.head(compared.size, compared.c).with("line", row.line);
                let head = head.with("observable", observable.name()).with("theory", compared.theory);
                let head = head.with_error("value", Some(typed.value), se);
                table.push(head.followed_by(&compared.tail()).followed_by(&columns));
            }
        }
        Ok(table)
    }
}

fn theory_at(row: &SheetRow, mut arguments: Arguments, classes: usize) -> Result<Plan> {
    let flags = arguments.clone();
    for parameter in Parameter::all().iter().filter(|parameter| parameter.applies_to(Command::Theory)) {
        let is_given = parameter.rivals().any(|rival| flags.has(rival.name()));
        if let Some(text) = row.text(parameter.name()).filter(|_| !is_given) {
            arguments.set(parameter.name(), text.into(), true);
        }
    }
    let present = Observable::of_data(&[Place::OnRequest], classes).into_iter().map(Observable::name);
    let present: Vec<&str> = present.filter(|name| row.get(name).is_some()).collect();
    if !present.is_empty() && !arguments.has("measure") {
        // The error stays first, so that it still chooses C.
        arguments.set("measure", [&["eps_g"], &present[..]].concat().into(), true);
    }
    match (row.text("C_choice"), row.get("C")) {
        _ if flags.has("C") => {}
        (Some(choice), _) if choice != "given" => arguments.set("C", choice.into(), true),
        (_, c) => c.into_iter().for_each(|c| arguments.set("C", c.value.into(), true)),
    }
    let size = row.get("M").ok_or_else(|| bad_input!("M has no value"))?;
    arguments.set("M", size.value.into(), false);
    screen(Command::Theory, &mut arguments)?;
    let plan = Plan::new(Command::Theory, &mut arguments)?;
    if plan.point_count() > 1.0 {
        refuse!("data", "with ⟨data⟩ and ⟨dataset⟩, the flags must name one model and one C");
    }
    Ok(plan)
}
