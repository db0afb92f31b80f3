//! A user's table, as it was read and before it is understood.

use std::collections::HashSet;

use indexmap::IndexMap;
use smc_core::Observable;
use smc_core::observables::Place;
use smc_replica::Prediction;
use smc_sim::Estimate;

use crate::ingest::Typed;
use crate::parameters::{Kind, Measurements, Parameter, SheetRow};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::plain_name;

/// Columns that number the trials.
const TRIAL_COLUMNS: [&str; 6] = ["trial", "seed", "run", "rep", "repeat", "replicate"];
/// With fewer trials than this, smc's own simulation knows their spread better than they do.
const FEW_TRIALS: usize = 10;
/// The trials behind a standard error, where the table doesn't say.
pub const ASSUMED_TRIALS: usize = 30;

/// The columns that a table may have.
#[derive(Default)]
pub struct Layout {
    pub required: &'static [&'static str],
    pub optional: Vec<String>,
    /// Columns that are kept as text.
    pub text: Vec<&'static str>,
    /// The parameters of the formulas in the flags. A row has those of its own, with these, as one text for `set`.
    pub assigned: Vec<String>,
}

impl SheetRow {
    /// A statistic of a quantity, such as its `se`.
    pub fn of(&self, quantity: Quantity, statistic: &str) -> Option<Typed> {
        self.get(&format!("{}_{statistic}", quantity.name()))
    }

    /// smc's own theory has a residual.
    pub fn is_own_theory(&self) -> bool {
        self.text("residual").is_some()
    }

    pub fn has_errors(&self) -> bool {
        Quantity::all().any(|quantity| self.of(quantity, "se").is_some())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quantity {
    Observable(Observable),
    X,
}

impl Quantity {
    pub fn all() -> impl Iterator<Item = Self> {
        Observable::ALL.iter().copied().map(Self::Observable).chain([Self::X])
    }

    /// Those that are judged in any table. A `cost` or a `slack` may well be something else.
    pub fn usual() -> impl Iterator<Item = Self> {
        let places = [Place::Judged, Place::Leading, Place::OnRequest];
        let is_usual = move |own: &Observable| {
            places.contains(&own.entry().in_model) || places.contains(&own.entry().in_regression)
        };
        Observable::ALL.iter().copied().filter(is_usual).map(Self::Observable).chain([Self::X])
    }

    pub fn observable(self) -> Option<Observable> {
        if let Self::Observable(observable) = self { Some(observable) } else { None }
    }

    pub fn name(self) -> &'static str {
        self.observable().map_or("x", Observable::name)
    }

    pub fn of(self, prediction: &Prediction) -> Option<f64> {
        if let Self::Observable(observable) = self { prediction.get(observable) } else { prediction.x }
    }
}

impl Measurements {
    pub(crate) fn layout(is_full: bool) -> Layout {
        let has_column =
            |parameter: &&Parameter| !parameter.needs_data_set() && parameter.kind() != Kind::Assignments;
        let of_model = Parameter::of_model().filter(has_column).map(Parameter::name);
        let quantities =
            Quantity::all().filter(|any| is_full || Quantity::usual().any(|usual| usual == *any));
        Layout::new(&["alpha"], quantities, &["N", "n"], of_model)
    }

    /// The trailing observable that a heading is, or is a statistic of.
    pub(crate) fn trailing(heading: &str) -> Option<Observable> {
        let is_named =
            |observable: &Observable| plain_name(heading).starts_with(&plain_name(observable.name()));
        Observable::of_model(&[Place::Trailing]).into_iter().find(is_named)
    }

    /// Whether smc wrote it.
    pub(crate) fn is_own(&self) -> bool {
        self.by_alpha.as_ref().is_ok_and(|rows| rows[0].text("learner").is_some())
            && self.ignored.iter().any(|heading| heading == "status")
    }

    /// The rows, with the trailing observables that are `asked` for, or all if smc wrote them; and the other headings.
    pub(crate) fn judging(&self, asked: &[Observable]) -> Result<(Vec<SheetRow>, Vec<String>), String> {
        let is_own = self.by_alpha.as_ref().map(|_| self.is_own())?;
        let is_judged =
            |heading: &str| Self::trailing(heading).is_some_and(|found| is_own || asked.contains(&found));
        let (judged, ignored): (Vec<String>, _) =
            self.ignored.iter().cloned().partition(|heading| is_judged(heading));
        let present: Vec<Observable> = judged.iter().filter_map(|heading| Self::trailing(heading)).collect();
        let has_values = |name| self.by_alpha.iter().flatten().any(|row| row.get(name).is_some());
        let is_there = |wanted: &Observable| present.contains(wanted) || has_values(wanted.name());
        if let Some(absent) = asked.iter().find(|wanted| !is_there(wanted)) {
            return Err(format!("there is no column `{}` to judge", absent.name()));
        }
        let mut rows =
            self.in_full.as_ref().filter(|_| !judged.is_empty()).unwrap_or(&self.by_alpha).clone()?;
        rows.iter_mut().for_each(|row| {
            row.numbers.retain(|(name, _)| Self::trailing(name).is_none() || is_judged(name))
        });
        Ok((rows, ignored))
    }

    pub(crate) fn layout_by_size() -> Layout {
        let of_task = |classes| {
            Observable::of_data(&[Place::Judged, Place::Leading, Place::Trailing, Place::OnRequest], classes)
        };
        let of_model = ["loss", "k", "huber", "tube", "quantile", "bias", "weight", "kernel", "measure"];
        Layout::new(
            &["M"],
            [2, 0].into_iter().flat_map(of_task).map(Quantity::Observable),
            &[],
            of_model.into_iter(),
        )
    }

    /// The rows with their standard errors, and one for each point if there was one for each trial.
    pub(crate) fn means_of(rows: &[SheetRow], notes: &mut Table) -> Vec<SheetRow> {
        let rows: Vec<SheetRow> = rows.iter().cloned().map(with_standard_errors).collect();
        means_over_trials(&rows, notes).unwrap_or(rows)
    }
}

impl Layout {
    fn new(
        required: &'static [&'static str],
        quantities: impl Iterator<Item = Quantity>,
        sizes: &[&str],
        of_model: impl Iterator<Item = &'static str>,
    ) -> Self {
        let statistics = |quantity: Quantity| {
            ["", "_se", "_std", "_count"].map(|suffix| format!("{}{suffix}", quantity.name()))
        };
        let others = sizes.iter().chain(&["C", "trials"]).map(|&name| name.into());
        let text = of_model.chain(["learner", "C_choice", "residual"]).chain(TRIAL_COLUMNS).collect();
        Self {
            required,
            optional: quantities.flat_map(statistics).chain(others).collect(),
            text,
            assigned: Vec::new(),
        }
    }
}

/// Turns a count and a deviation, as `groupby().agg()` gives them, into `trials` and a standard error.
pub fn with_standard_errors(mut row: SheetRow) -> SheetRow {
    let count = Quantity::all().find_map(|quantity| row.of(quantity, "count"));
    if let (None, Some(count)) = (row.get("trials"), count) {
        row.numbers.push(("trials".into(), count));
    }
    for quantity in Quantity::all() {
        let [se, std] = ["se", "std"].map(|statistic| row.of(quantity, statistic));
        if let (None, Some(std), Some(trials)) = (se, std, row.get("trials")) {
            let se = Typed { value: std.value / trials.value.sqrt(), ..std };
            row.numbers.push((format!("{}_se", quantity.name()), se));
        }
    }
    row
}

/// The mean at each point, if the table has a row for each trial.
pub fn means_over_trials(rows: &[SheetRow], notes: &mut Table) -> Option<Vec<SheetRow>> {
    if rows.iter().any(|row| row.has_errors() || row.is_own_theory() || row.get("trials").is_some()) {
        return None;
    }
    let is_measured =
        |name: &str| Quantity::all().any(|quantity| quantity.name() == name) || TRIAL_COLUMNS.contains(&name);
    let (mut groups, mut seen) = (IndexMap::<_, Vec<&SheetRow>>::new(), HashSet::new());
    let has_trial_column = TRIAL_COLUMNS.iter().any(|name| rows[0].text(name).is_some());
    for row in rows {
        let bits: Vec<u64> = row.numbers.iter().map(|entry| entry.1.value.to_bits()).collect();
        if has_trial_column && !seen.insert((bits, &row.texts)) {
            let message = "some trials stand twice, with the same number and values; each is counted once";
            notes.warn(WarningKind::Input, message);
            continue;
        }
        let numbers = row.numbers.iter().filter(|entry| !is_measured(&entry.0));
        let numbers: Vec<_> = numbers.map(|(name, typed)| (name, typed.value.to_bits())).collect();
        let texts: Vec<_> = row.texts.iter().filter(|entry| !is_measured(&entry.0)).collect();
        groups.entry((numbers, texts)).or_default().push(row);
    }
    let is_numbered = rows.iter().all(|row| row.text("trial").is_some());
    let scatters = groups.values().any(|group| group.iter().any(|row| row.numbers != group[0].numbers));
    let mean = |group: &Vec<&SheetRow>| {
        let mut mean = group[0].clone();
        mean.numbers.retain(|entry| !is_measured(&entry.0));
        mean.numbers.push(("trials".into(), Typed { value: group.len() as f64, unit: 1.0 }));
        for name in Quantity::all().map(Quantity::name) {
            let (values, units): (Vec<f64>, Vec<f64>) =
                group.iter().filter_map(|row| row.get(name)).map(|typed| (typed.value, typed.unit)).unzip();
            let Some(estimate) = Estimate::of(&values) else { continue };
            let unit = units.into_iter().fold(1e-3, f64::min);
            mean.numbers.push((name.into(), Typed { value: estimate.mean, unit }));
            let se = estimate.se.filter(|_| estimate.count >= FEW_TRIALS);
            mean.numbers.extend(se.map(|value| (format!("{name}_se"), Typed { value, unit })));
        }
        mean
    };
    if scatters && !has_trial_column {
        let message = "rows with the same parameters are taken as trials, and their mean is judged";
        notes.warn(WarningKind::Input, message);
    }
    (is_numbered || scatters).then(|| groups.values().map(mean).collect())
}
