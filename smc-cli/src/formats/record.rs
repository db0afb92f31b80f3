//! One finished trial as JSON: `{"point": 0, "trial": 7, "outcomes": [{"eps_g": …}, …]}`.

use serde_json::{Map, Value, json};
use smc_core::Observable;
use smc_sim::{GAP_TOLERANCE, HeldOut, Outcome};

use super::json::{is_intact, number_to_json, sealed};

/// How `cv` and `loo` choose C. Records without a number have contiguous folds and a narrower grid of C.
const SELECTION: u64 = 2;

/// A trial as it was read.
pub struct Saved {
    pub key: (usize, u64),
    pub outcomes: Vec<Outcome>,
    /// Whether any C that it chose from the data was chosen as this release does.
    pub is_current: bool,
}

/// With `seal`, the record has a checksum that starts from that number.
pub fn to_json(key: (usize, u64), outcomes: &[Outcome], chooses_c: bool, seal: Option<u32>) -> Value {
    let object = |outcome: &Outcome| {
        let observables = Observable::ALL
            .iter()
            .map(|&o| (o.name(), outcome.observables.get(o).map_or(Value::Null, number_to_json)));
        let others = [
            ("gap", json!(if outcome.gap.is_nan() { 0.0 } else { outcome.gap })),
            ("chosen_C", json!(outcome.chosen_c)),
            ("separable", json!(outcome.is_separable)),
            ("R_by_order", json!(Some(&outcome.overlap_by_order).filter(|parts| !parts.is_empty()))),
            ("failure", json!(outcome.failure)),
            ("constant", json!(outcome.held_out.as_ref().map(|own| own.is_constant))),
            (
                "misclassified",
                json!(
                    outcome.held_out.as_ref().map(|own| &own.misclassified).filter(|rows| !rows.is_empty())
                ),
            ),
        ];
        let fields = observables.chain(others).filter(|entry| !entry.1.is_null());
        Value::Object(fields.map(|(key, value)| (key.into(), value)).collect::<Map<_, _>>())
    };
    let mut record =
        json!({"point": key.0, "trial": key.1, "outcomes": outcomes.iter().map(object).collect::<Vec<_>>()});
    if chooses_c {
        record["selection"] = json!(SELECTION);
    }
    seal.into_iter().fold(record, sealed)
}

/// `None` if the record is damaged: by its checksum if it has one, and by a value out of range.
pub fn from_json(record: &Value, seal: u32) -> Option<Saved> {
    let key = (usize::try_from(record["point"].as_u64()?).ok()?, record["trial"].as_u64()?);
    let outcomes = record["outcomes"].as_array()?.iter().map(outcome).collect::<Option<_>>()?;
    (is_intact(record, seal) != Some(false)).then(|| Saved {
        key,
        outcomes,
        is_current: record["selection"] == SELECTION,
    })
}

fn is_in_range(observable: Observable, value: f64) -> bool {
    match observable {
        Observable::EpsG
        | Observable::EpsT
        | Observable::EpsPos
        | Observable::EpsNeg
        | Observable::Nonzero
        | Observable::SvFraction => (0.0..=1.0).contains(&value),
        Observable::R => value.abs() <= 1.0 + 1e-9,
        Observable::Q | Observable::Kappa | Observable::TrainLoss | Observable::Slack | Observable::Cost => {
            value >= 0.0
        }
        _ => true,
    }
}

fn outcome(object: &Value) -> Option<Outcome> {
    let number = |value: &Value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok().filter(|value: &f64| value.is_infinite()))
    };
    // The outer `None` is damage; the inner is a value that doesn't exist.
    let optional = |key: &str, is_valid: &dyn Fn(f64) -> bool| {
        object.get(key).map_or(Some(None), |value| number(value).filter(|&value| is_valid(value)).map(Some))
    };
    let mut outcome = Outcome::default();
    for &observable in Observable::ALL {
        let value = optional(observable.name(), &|value| is_in_range(observable, value))?;
        outcome.observables = outcome.observables.with(observable, value);
    }
    outcome.failure = object["failure"].as_str().map(String::from);
    let widest = if outcome.failure.is_some() { 1.0 } else { GAP_TOLERANCE };
    outcome.gap = object["gap"].as_f64().filter(|gap| (0.0..=widest).contains(gap))?;
    // Older files say 0 for the gap that a failed trial reached.
    if outcome.failure.is_some() && outcome.gap == 0.0 {
        outcome.gap = f64::NAN;
    }
    outcome.chosen_c = optional("chosen_C", &|c| c > 0.0)?;
    outcome.is_separable = object["separable"].as_bool();
    let part = |value: &Value| number(value).filter(|part| is_in_range(Observable::R, *part));
    outcome.overlap_by_order =
        object["R_by_order"].as_array().map_or(Some(Vec::new()), |parts| parts.iter().map(part).collect())?;
    if let Some(is_constant) = object["constant"].as_bool() {
        let (mut held_out, rows) =
            (HeldOut::default(), object["misclassified"].as_array().into_iter().flatten());
        held_out.is_constant = is_constant;
        held_out.misclassified = rows.map(|row| u32::try_from(row.as_u64()?).ok()).collect::<Option<_>>()?;
        outcome.held_out = Some(held_out);
    }
    let has_classifier = outcome.observables.get(Observable::EpsG).is_some();
    (has_classifier || outcome.failure.is_some() || outcome.is_separable == Some(false)).then_some(outcome)
}
