//! The observables of a study: those that have a column, and those that a check judges.

use smc_core::Observable;
use smc_core::observables::Place;

use super::arguments::Arguments;
use super::grid;
use super::sweep::Sweep;
use super::value::Value;
use crate::wording::{joined, suggestion};
use crate::{Error, Result};

/// What `measure` takes.
pub const MEASURES: [&str; 9] =
    ["eps_g", "balanced_error", "log_loss", "brier", "auc", "f1", "mse", "mae", "r2"];
/// How many of those a model has.
const OF_MODELS: usize = 4;

/// The names of the observables that `check` judges only if asked, for a classifier or for a regression.
pub const JUDGEABLE: &[&str] = {
    const FOUND: ([&str; Observable::ALL.len()], usize) = {
        let (mut names, mut count, mut i) = ([""; Observable::ALL.len()], 0, 0);
        while i < names.len() {
            let entry = Observable::ALL[i].entry();
            if matches!((entry.in_model, entry.in_regression), (Place::Trailing, _) | (_, Place::Leading)) {
                names[count] = entry.name;
                count += 1;
            }
            i += 1;
        }
        (names, count)
    };
    FOUND.0.split_at(FOUND.1).0
};

/// The observables that a parameter names, each once, in the order given.
fn named(parameter: &'static str, value: &Value, known: &[&str]) -> Result<Vec<Observable>> {
    let mut found = Vec::new();
    for name in grid::names(parameter, value)? {
        let observable = Observable::named(&name.replace('-', "_")).filter(|own| known.contains(&own.name()));
        let allowed = || format!("any of {}{}", known.join(", "), suggestion(&name, known.iter().copied()));
        let observable = observable.ok_or_else(|| Error::invalid(parameter, &name, allowed()))?;
        found.extend((!found.contains(&observable)).then_some(observable));
    }
    Ok(found)
}

pub fn measures(value: &Value, has_data: bool) -> Result<Vec<Observable>> {
    let found = named("measure", value, &MEASURES)?;
    match found.iter().find(|measure| !has_data && MEASURES[OF_MODELS..].contains(&measure.name())) {
        Some(measure) => refuse!(
            "measure",
            "⟨measure⟩ {} needs ⟨dataset⟩; a model has {}",
            measure.name(),
            MEASURES[..OF_MODELS].join(", ")
        ),
        None => Ok(found),
    }
}

/// The observables that `judge` names, in the order of their table.
pub fn take_judged(arguments: &mut Arguments) -> Result<Vec<Observable>> {
    let asked = arguments.take("judge").map_or(Ok(Vec::new()), |value| named("judge", &value, JUDGEABLE))?;
    Ok(Observable::ALL.iter().copied().filter(|observable| asked.contains(observable)).collect())
}

#[derive(Debug, Clone)]
pub struct Reported {
    /// Those that follow the head of a row, and those that end it.
    pub leading: Vec<Observable>,
    pub trailing: Vec<Observable>,
    pub judged: Vec<Observable>,
    /// What a plot draws unless it is told.
    pub drawn: Observable,
}

impl Reported {
    /// Every variant of a sweep has the same columns. `asked` are those that `judge` names.
    pub fn of(sweep: &Sweep, asked: &[Observable]) -> Result<Self> {
        let first = sweep.variant(0)?;
        let at = |places: &[Place]| match &first.data {
            Some(data) => Observable::of_data(places, data.examples.provenance.class_count()),
            None => first.model.observables(places),
        };
        let measures =
            sweep.saved("measure").map_or(Ok(Vec::new()), |value| measures(&value, first.data.is_some()))?;
        let attacked = first.model.test_attack().map(|_| Observable::EpsAdv);
        let requested: Vec<_> = attacked.into_iter().chain(measures.iter().copied()).collect();
        let ending = &[Place::WithL1, Place::Trailing][usize::from(sweep.saved("l1").is_none())..];
        let (leading, mut trailing) = (at(&[Place::Judged, Place::Leading]), at(ending));
        let on_request =
            |own: &&Observable| [own.entry().in_model, own.entry().in_data].contains(&Place::OnRequest);
        trailing.extend(Observable::ALL.iter().filter(on_request).filter(|own| requested.contains(own)));

        let is_regression = first.model.target().is_some();
        let judgeable = if is_regression { [at(&[Place::Leading]), at(ending)].concat() } else { at(ending) };
        if let Some(lacking) = asked.iter().find(|observable| !judgeable.contains(observable)) {
            let known = joined(judgeable.iter().map(|observable| observable.name()), ", ");
            return Err(Error::invalid("judge", lacking.name(), format!("any of {known}, for this model")));
        }
        let mut judged = at(&[Place::Judged]);
        for &observable in requested.iter().chain(asked) {
            judged.extend((!judged.contains(&observable)).then_some(observable));
        }
        Ok(Self { leading, trailing, judged, drawn: measures.first().copied().unwrap_or(first.criterion()) })
    }
}
