//! One finished trial as JSON: `{"point": 0, "trial": 7, "outcomes": [{"eps_g": …}, …]}`.

use serde_json::{Map, Value, json};
use smc_core::Observable;
use smc_sim::Outcome;

use crate::table::Cell;

pub fn to_json(point: usize, trial: u64, outcomes: &[Outcome]) -> Value {
    let object = |outcome: &Outcome| {
        let observables =
            Observable::ALL.iter().map(|&o| (o.name(), Cell::from(outcome.observables.get(o)).to_json()));
        let others = [
            ("gap", json!(outcome.gap)),
            ("chosen_C", json!(outcome.chosen_c)),
            ("separable", json!(outcome.is_separable)),
            ("R_by_order", json!(Some(&outcome.overlap_by_order).filter(|parts| !parts.is_empty()))),
            ("failure", json!(outcome.failure)),
        ];
        Value::Object(
            observables
                .chain(others)
                .filter(|entry| !entry.1.is_null())
                .map(|(key, value)| (key.into(), value))
                .collect::<Map<_, _>>(),
        )
    };
    json!({"point": point, "trial": trial, "outcomes": outcomes.iter().map(object).collect::<Vec<_>>()})
}

/// `None` if the record is damaged.
pub fn from_json(record: &Value) -> Option<((usize, u64), Vec<Outcome>)> {
    let key = (usize::try_from(record["point"].as_u64()?).ok()?, record["trial"].as_u64()?);
    Some((key, record["outcomes"].as_array()?.iter().map(outcome).collect::<Option<_>>()?))
}

fn outcome(object: &Value) -> Option<Outcome> {
    let number = |value: &Value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok().filter(|value: &f64| value.is_infinite()))
    };
    // The outer `None` is damage; the inner is a value that doesn't exist.
    let optional = |key: &str| object.get(key).map_or(Some(None), |value| number(value).map(Some));
    let mut outcome = Outcome::default();
    for &observable in Observable::ALL {
        outcome.observables = outcome.observables.with(observable, optional(observable.name())?);
    }
    outcome.gap = object["gap"].as_f64()?;
    outcome.chosen_c = optional("chosen_C")?;
    outcome.is_separable = object["separable"].as_bool();
    outcome.overlap_by_order = object["R_by_order"]
        .as_array()
        .map_or(Some(Vec::new()), |parts| parts.iter().map(number).collect())?;
    outcome.failure = object["failure"].as_str().map(String::from);
    let has_classifier = outcome.observables.get(Observable::EpsG).is_some();
    (has_classifier || outcome.failure.is_some() || outcome.is_separable == Some(false)).then_some(outcome)
}
