//! From the rows of a user's table, and the flags, to the numbers that are to be judged.

use std::collections::HashMap;
use std::sync::Arc;

use smc_core::numeric::checked_alpha;
use smc_core::observables::Place;
use smc_core::{Error as ModelError, Learner, Model};
use smc_replica::{Prediction, Theory};

use super::measurements::Quantity;
use crate::cell::{Cell, Record};
use crate::host::Host;
use crate::ingest::Typed;
use crate::parameters::formulas::assignments;
use crate::parameters::{
    Arguments, Command, Measurements, Method, Parameter, Plan, Request, SheetRow, Variant, cell_of,
};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::round_to_digits;
use crate::{Error, Result};

/// The theory's own relative accuracy, with a margin.
pub const THEORY_ACCURACY: f64 = 2e-9;
/// An error rate that is typed as 0 or 0.1 is still taken to be meant to this.
pub const COARSEST_DIGIT: f64 = 0.01;
/// A parameter in a table may have been rounded to three or four digits.
const TYPED_ACCURACY: f64 = 1e-3;
/// Each row is compared with no more rows than this, so that a long table takes linear time.
pub const SAMPLE_ROWS: usize = 1000;

/// One number of the table.
#[derive(Debug, Clone)]
pub struct Datum {
    pub quantity: Quantity,
    pub value: f64,
    /// One unit of the last digit typed.
    pub unit: f64,
    pub se: Option<f64>,
    /// Whether it is judged as a mean at finite N, and not as theory.
    pub is_simulated: bool,
}

/// What one number of the table is allowed to be, relative to theory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allowance {
    pub drift: Option<f64>,
    /// Within this of theory plus drift, it agrees.
    pub tolerance: f64,
    /// Within this much more, it is inconclusive.
    pub doubt: f64,
}

pub fn miss(value: f64, theory: f64, allowance: Allowance) -> f64 {
    if value == theory { 0.0 } else { (value - theory - allowance.drift.unwrap_or(0.0)).abs() }
}

/// One point of the table.
#[derive(Debug, Clone)]
pub struct Entry {
    pub line: usize,
    pub setting: Arc<Setting>,
    pub alpha: f64,
    /// How far α may be from the value typed.
    pub alpha_error: f64,
    pub learner: Learner,
    pub dimension: Option<usize>,
    pub trials: Option<usize>,
    pub data: Vec<Datum>,
}

/// What the flags and the model's columns of some rows make together.
#[derive(Debug)]
pub struct Setting {
    pub plan: Plan,
    pub variant: Variant,
}

impl Entry {
    /// A kernel at a given N has its finite-N spectrum.
    pub fn model(&self) -> Result<Model> {
        let model = &self.setting.variant.model;
        let dimension = self.dimension.filter(|_| model.has_finite_size_theory());
        Ok(dimension.map_or(Ok(model.clone()), |dimension| model.at_dimension(dimension))?)
    }

    pub fn is_simulated(&self) -> bool {
        self.data.iter().any(|datum| datum.is_simulated)
    }

    /// With the row's own kind of learner.
    pub fn variant(&self) -> Variant {
        Variant { learner: Method::of(self.learner), ..self.setting.variant.clone() }
    }

    pub fn columns(&self) -> Record {
        self.setting.plan.sweep.columns(&self.variant(), &[])
    }
}

/// Theory at each entry. Neighbours with one model and learner are solved as a curve.
pub fn predict(
    entries: &[Entry],
    setting: impl Fn(&Entry) -> Result<(Model, Learner)>,
    host: &dyn Host,
) -> Result<Vec<Result<Prediction, ModelError>>> {
    let (mut solved, mut rest, cancellation) = (Vec::new(), entries, host.cancellation());
    while let Some(first) = rest.first() {
        let (model, learner) = setting(first)?;
        let is_alike =
            |entry: &&Entry| setting(entry).is_ok_and(|other| other.1 == learner && other.0 == model);
        let (alike, later) = rest.split_at(rest.iter().take_while(is_alike).count().max(1));
        let alphas: Vec<f64> = alike.iter().map(|entry| entry.alpha).collect();
        let theory = Theory::new(&model)?;
        solved.extend(theory.curve_in(&mut Default::default(), learner, &alphas, &|| cancellation.check())?);
        rest = later;
    }
    Ok(solved)
}

pub struct Reading<'a> {
    pub measurements: &'a Measurements,
    pub rows: &'a [SheetRow],
    pub flags: &'a Arguments,
    pub has_tolerance: bool,
    /// Whether a flag says that the table is a simulation.
    pub is_said_simulated: bool,
}

impl Reading<'_> {
    fn is_simulated(&self, row: &SheetRow) -> bool {
        let has_size = self.is_said_simulated || row.get("N").is_some() || row.get("trials").is_some();
        row.has_errors() || (has_size && !row.is_own_theory() && !self.has_tolerance)
    }

    pub fn entries(&self, notes: &mut Table) -> Result<Vec<Entry>> {
        let is_simulated = self.rows.iter().any(|row| self.is_simulated(row));
        let (mut settings, mut entries) = (HashMap::new(), Vec::new());
        for row in self.rows {
            let at_line = |error: Error| error.at(format!("{}: line {}", self.measurements.name, row.line));
            let key: Vec<_> = Parameter::of_model().map(|parameter| row.text(parameter.name())).collect();
            if !settings.contains_key(&key) {
                let is_plain = key.iter().all(Option::is_none);
                let setting = self.setting(row, is_simulated, notes);
                let setting = setting.map_err(|error| if is_plain { error } else { at_line(error) })?;
                settings.insert(key.clone(), Arc::new(setting));
            }
            let mut entry = self.entry(row, Arc::clone(&settings[&key])).map_err(at_line)?;
            if entry.learner.given_c().zip(row.get("C")).is_some_and(|(c, typed)| !is_same(c, typed.value)) {
                let message = "the table's C column differs from ⟨C⟩; the model comes from the flags";
                notes.warn(WarningKind::Input, message);
            }
            let places = [Place::Judged, Place::Leading, Place::Trailing, Place::WithL1, Place::OnRequest];
            let known = entry.setting.variant.model.observables(&places);
            let is_foreign =
                |datum: &mut Datum| datum.quantity.observable().is_some_and(|own| !known.contains(&own));
            for datum in entry.data.extract_if(.., is_foreign) {
                let why = "this model has no such value; see ⟨target⟩, ⟨test-attack⟩ and ⟨measure⟩";
                notes.warn(
                    WarningKind::Input,
                    format!("the column `{}` is not judged: {why}", datum.quantity.name()),
                );
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// The flags decide. Where they are silent, the row's columns do, and then the file's saved request.
    fn setting(&self, row: &SheetRow, is_simulated: bool, notes: &mut Table) -> Result<Setting> {
        let mut arguments = self.flags.clone();
        let mut saved = self.measurements.saved.as_ref().map_or(Ok(Arguments::new()), Request::arguments)?;
        let names_its_model = ["rule", "target", "probability"].iter().any(|name| row.text(name).is_some());
        let is_given = |parameter: &Parameter| parameter.rivals().any(|rival| self.flags.has(rival.name()));
        for parameter in Parameter::of_model().filter(|parameter| !is_given(parameter)) {
            let name = parameter.name();
            let value = match (row.text(name), saved.take(name)) {
                (Some(text), None) if name == "spectrum" => {
                    refuse!(name, "the row was made with the spectrum {text}; give it with ⟨spectrum⟩");
                }
                (Some(text), _) if name != "spectrum" => Some(text.into()),
                (None, _) if parameter.rivals().any(|rival| row.text(rival.name()).is_some()) => None,
                // In a row that names its model, an empty cell is a parameter that the model lacks.
                _ if names_its_model && (parameter.can_be_swept() || name == "measure") => None,
                (_, saved) => saved,
            };
            value.into_iter().for_each(|value| arguments.set(name, value, true));
        }
        if !is_simulated {
            let because = "on a table that is judged as theory, since nothing is simulated";
            arguments.refuse(&["trials", "seed", "solver"], because)?;
        }
        let plan = Plan::of_models(Command::Check, &mut arguments, is_simulated)?;
        if plan.dimensions.len() > 1 {
            refuse!("N", "with ⟨data⟩, ⟨N⟩ must be one value");
        }
        let differing = |variant: &Variant| {
            let differs = |of: &&Parameter| row.text(of.name()).is_some_and(|text| !names(of, text, variant));
            Parameter::of_model().filter(differs).map(Parameter::name).collect::<Vec<_>>()
        };
        let mut variants = plan.sweep.variants().collect::<Result<Vec<_>>>()?;
        if variants.iter().any(|variant| variant.model != variants[0].model) {
            variants.retain(|variant| differing(variant).is_empty());
        }
        let is_one_model = |first: &&Variant| {
            variants.iter().all(|variant| variant.model == first.model || variant.loss().is_none())
        };
        let Some(variant) = variants.first().filter(is_one_model).cloned() else {
            refuse!(
                "data",
                "the flags sweep the model, and the row's columns don't pick one of their values"
            );
        };
        for name in differing(&variant) {
            let message = format!("the table was made with another ⟨{name}⟩; the model comes from the flags");
            notes.warn(WarningKind::Input, message);
        }
        Ok(Setting { plan, variant })
    }

    fn entry(&self, row: &SheetRow, setting: Arc<Setting>) -> Result<Entry> {
        let alpha = row.get("alpha").ok_or_else(|| bad_input!("alpha has no value"))?;
        checked_alpha(alpha.value)?;
        let count = |name: &'static str| {
            let is_count = |value: f64| value.fract() == 0.0 && (1.0..=1e9).contains(&value);
            let check = |typed: Typed| {
                ModelError::require(name, typed.value, is_count(typed.value), "a whole number, 1 or more")
            };
            row.get(name).map(check).transpose().map(|value| value.map(|value| value as usize))
        };
        let given = setting.plan.dimensions.first().copied();
        let (typed, is_fixed) = (count("N")?, self.flags.has("N") || self.flags.has("spectrum"));
        if let Some(typed) = typed.filter(|&typed| is_fixed && given.is_some_and(|given| given != typed)) {
            bail!("N is {typed} here, which contradicts the flags");
        }
        let dimension = typed.or(given.filter(|_| self.is_simulated(row) || self.flags.has("N")));
        let data =
            Quantity::all().filter_map(|quantity| Some(self.datum(row, quantity, row.get(quantity.name())?)));
        // 0.316 may be rounded; 0.3, 2.5 and 100 are taken as they stand.
        let has_many_digits = round_to_digits(alpha.value, 2) != alpha.value && alpha.unit < 1.0;
        let alpha_error =
            if has_many_digits && alpha.unit > 1e-11 * alpha.value { 0.5 * alpha.unit } else { 0.0 };
        let by_flag = (self.flags.has("trials") && !row.has_errors()).then(|| setting.plan.trials());
        Ok(Entry {
            line: row.line,
            alpha: alpha.value,
            alpha_error,
            learner: self.learner(row, &setting.plan)?,
            dimension,
            trials: count("trials")?.or(by_flag),
            data: data.collect::<Result<_>>()?,
            setting,
        })
    }

    fn datum(&self, row: &SheetRow, quantity: Quantity, typed: Typed) -> Result<Datum> {
        let se = row.of(quantity, "se");
        if let Some(Typed { value, .. }) = se.filter(|se| !(se.value >= 0.0 && se.value.is_finite())) {
            bail!("{}_se cannot be {value}: expected a finite number, 0 or more", quantity.name());
        }
        // Programs write 0.000 as 0 or 0.0, which must not excuse an error of 0.1. The column shows what was meant.
        let is_bare = |typed: &Typed| typed.unit > 0.05 && [0.0, 1.0].contains(&typed.value.abs());
        let column = self.rows.iter().take(SAMPLE_ROWS).filter_map(|row| row.get(quantity.name()));
        let usual =
            || column.filter(|other| !is_bare(other)).map(|other| other.unit).reduce(f64::max).unwrap_or(1.0);
        let unit = match se {
            // A mean is written to the digits of its error, whatever zeros were dropped.
            Some(se) => typed.unit.min(se.unit).min(se.value),
            None if is_bare(&typed) => usual().min(COARSEST_DIGIT),
            None => typed.unit,
        };
        let is_simulated =
            se.is_some() || (self.is_simulated(row) && !self.has_tolerance && quantity != Quantity::X);
        Ok(Datum { quantity, value: typed.value, unit, se: se.map(|se| se.value), is_simulated })
    }

    /// The flags decide. Without them, or to pick among several values of C, the table's columns do.
    fn learner(&self, row: &SheetRow, plan: &Plan) -> Result<Learner> {
        // The soft margin is the one method that takes its learner from C.
        let fixed = row.text("learner").and_then(|name| Method::named(name)?.learners(&[]).first());
        let of_row = match (fixed, row.text("C_choice"), row.get("C")) {
            (Some(&learner), ..) => Some(learner),
            (_, Some("opt"), _) => Some(Learner::Optimal),
            (_, Some(choice), _) if choice == "loo" || choice.starts_with("cv:") => {
                bail!("C was chosen by {choice}, for which there is no theory to check against");
            }
            (_, _, c) => c.map(|c| Learner::Soft(c.value).validated()).transpose()?,
        };
        let matches = |given: &&Learner| match (**given, row.get("C")) {
            (Learner::Soft(c), Some(typed)) => of_row != Some(Learner::Optimal) && is_same(c, typed.value),
            (given, _) => Some(given) == of_row,
        };
        let has_one_c = || self.rows.iter().take(SAMPLE_ROWS).all(|other| other.get("C") == row.get("C"));
        let mut given: Vec<Learner> =
            plan.sweep.methods().iter().flat_map(|method| method.learners(&plan.by_c)).copied().collect();
        given.dedup();
        match (self.flags.has("C") || self.flags.has("learner"), of_row, &given[..]) {
            (false, Some(learner), _) => Ok(learner),
            (_, None, [only]) => Ok(*only),
            (_, Some(_), [only]) if only.given_c().is_none() || has_one_c() => Ok(*only),
            (_, _, given) => given.iter().find(matches).copied().ok_or_else(|| {
                Error::about("C", "the row's C is not one of those given with ⟨C⟩; leave ⟨C⟩ out to use the table's C column")
            }),
        }
    }
}

fn is_same(value: f64, typed: f64) -> bool {
    value == typed || (value - typed).abs() <= TYPED_ACCURACY * value.abs().min(typed.abs())
}

/// Whether a cell's text is this variant's value of the parameter. One that has no value there is any.
fn names(parameter: &Parameter, text: &str, variant: &Variant) -> bool {
    match (cell_of(parameter, variant), text.parse::<f64>()) {
        (Cell::Missing, _) => true,
        (Cell::Number(value), Ok(typed)) => is_same(value, typed),
        _ if parameter.name() == "rule" => {
            text.parse().map_or(variant.rule_name().starts_with(text), |rule: smc_core::Rule| {
                rule == *variant.model.rule()
            })
        }
        _ if parameter.name() == "set" => {
            assignments(&text.into()).into_iter().flatten().all(|(name, typed)| {
                variant
                    .assigned(&name)
                    .zip(typed.parse().ok())
                    .is_none_or(|(value, typed)| is_same(value, typed))
            })
        }
        (cell, Ok(typed)) if cell.to_string().parse() == Ok(typed) => true,
        (cell, _) => {
            let plain = |text: &str| text.replace('_', "-").replace(' ', "");
            parameter.name() == "spectrum" || plain(&cell.to_string()) == plain(text)
        }
    }
}
