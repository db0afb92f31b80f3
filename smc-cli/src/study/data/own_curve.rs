//! `check` with both `dataset` and `data`: a user's own learning curve against the cavity theory.

use smc_replica::Status as Regime;

use super::check::Judgement;
use crate::agreement::resampled::{JUDGED, Measured};
use crate::agreement::verdict::threshold;
use crate::study::audit::{self, Measurements, SheetRow};
use crate::study::{Arguments, Command, Host, Parameter, Status, Study, Table, WarningKind};
use crate::{Error, Result, Verdict};

/// The trials behind a standard error, where the table doesn't say.
const ASSUMED_TRIALS: usize = 30;
const MAX_POINTS: usize = 10_000;

#[derive(Debug, Clone)]
pub struct OwnCurve {
    pub name: String,
    pub tolerance: Option<f64>,
    /// Each row of the table, with the theory at its point.
    points: Vec<(SheetRow, Study)>,
    notes: Table,
}

impl OwnCurve {
    /// The flags decide the model. Where they are silent, the table's columns do.
    pub fn study(flags: &mut Arguments) -> Result<Study> {
        flags.refuse(&["M", "alpha"], "with ⟨data⟩, whose table has its own M")?;
        flags
            .refuse(&["trials", "seed", "solver"], "with ⟨data⟩ and ⟨dataset⟩, since nothing is simulated")?;
        let (measurements, tolerance) = (audit::take_measurements(flags)?, audit::take_tolerance(flags)?);
        let (name, mut notes) = (measurements.name.clone(), Table::default());
        let rows = measurements.by_size.as_ref().map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        let rows = Measurements::means_of(rows, &mut notes);
        if rows.len() > MAX_POINTS {
            return Err(Error::Input(format!(
                "{name}: {} points exceed the limit of {MAX_POINTS}",
                rows.len()
            )));
        }
        let point = |row: SheetRow| match theory_at(&row, flags.clone()) {
            Ok(study) => Ok((row, study)),
            Err(error) => Err(error.at(format!("{name}: line {}", row.line))),
        };
        let has_values =
            |row: &SheetRow| JUDGED.iter().any(|observable| row.get(observable.name()).is_some());
        let points = rows.into_iter().filter(has_values).map(point).collect::<Result<Vec<_>>>()?;
        let Some((_, first)) = points.first() else {
            let names = JUDGED.map(|observable| observable.name()).join(", ");
            return Err(Error::Input(format!(
                "{name}: there is nothing to check; expected values under one of {names}"
            )));
        };
        for (_, study) in points
            .iter()
            .filter(|(row, study)| {
                row.get("C").zip(study.by_c[0].given_c()).is_some_and(|(own, c)| own.value != c)
            })
            .take(1)
        {
            notes.warn(
                WarningKind::Input,
                format!(
                    "the table's C column differs from ⟨C⟩ {}; the model comes from the flags",
                    study.by_c[0].given_c().unwrap_or_default()
                ),
            );
        }
        let mut study = Study { command: Command::Check, ..first.clone() };
        study.alphas = points.iter().map(|(_, study)| study.alphas[0]).collect();
        Ok(Study { own_curve: Some(Self { name, tolerance, points, notes }), ..study })
    }

    pub fn run(&self, study: &Study, host: &dyn Host) -> Result<Table> {
        let mut table = study.table_with_warnings();
        table.take_warnings_of(&self.notes);
        for (row, point) in &self.points {
            let (solved, columns) =
                (point.run_on(host)?, point.sweep.columns(&point.sweep.variant(0)?, &["approximation"]));
            table.take_warnings_of(&solved);
            let trials = row.get("trials").map_or(ASSUMED_TRIALS, |trials| trials.value as usize);
            let threshold = threshold(JUDGED.len() * self.points.len(), trials);
            for (observable, theory) in
                JUDGED.into_iter().flat_map(|observable| solved.rows().map(move |row| (observable, row)))
            {
                let Some(typed) = row.get(observable.name()) else { continue };
                let se = row.get(&format!("{}_se", observable.name())).map(|se| se.value.abs());
                let margin = se.map_or(self.tolerance.unwrap_or(typed.unit.min(0.01)), |se| threshold * se);
                let mut judgement =
                    Judgement::new(study, theory, observable, Some(Measured { mean: typed.value, margin }))?;
                if judgement.verdict == Verdict::Disagree
                    && judgement.status == Status::Solved(Regime::Approximate)
                {
                    judgement.verdict = Verdict::Inconclusive;
                    judgement.note = Some("the theory fails its own test here; compare with `simulate`");
                } else if judgement.verdict == Verdict::Disagree
                    && se.is_none()
                    && self.tolerance.is_none()
                    && !row.is_own_theory()
                {
                    judgement.verdict = Verdict::Inconclusive;
                    judgement.note = Some("without a standard error, the difference may be chance");
                }
                let head =
                    Judgement::head(theory).with("line", row.line).with("observable", observable.name());
                let head = head.with("theory", theory.number(observable.name())).with_error(
                    "value",
                    Some(typed.value),
                    se,
                );
                table.push(judgement.after(head, point.by_c[0]).followed_by(&columns));
            }
        }
        Ok(table)
    }
}

fn theory_at(row: &SheetRow, mut arguments: Arguments) -> Result<Study> {
    let flags = arguments.clone();
    let is_given = |own: &Parameter| {
        Parameter::all().iter().any(|other| other.group == own.group && flags.has(other.name()))
    };
    let of_model = Parameter::all().iter().filter(|own| own.name() != "dataset" && !is_given(own));
    for (name, text) in of_model.filter_map(|own| Some((own.name(), row.text(own.name())?))) {
        if Parameter::named(name).is_some_and(|own| own.applies_to(Command::Theory)) {
            arguments.set(name, text.into(), true);
        }
    }
    match (row.text("C_choice"), row.get("C")) {
        _ if flags.has("C") => {}
        (Some(choice), _) if choice != "given" => arguments.set("C", choice.into(), true),
        (_, c) => c.into_iter().for_each(|c| arguments.set("C", c.value.into(), true)),
    }
    let size = row.get("M").ok_or_else(|| Error::Input("M has no value".into()))?;
    let study = Study::new(Command::Theory, arguments.with("M", size.value))?;
    if study.point_count() > 1.0 {
        return Err(Error::about(
            "data",
            "with ⟨data⟩ and ⟨dataset⟩, the flags must name one model and one C",
        ));
    }
    Ok(study)
}
