//! What all saved JSON shares: its schema, its request and its checksum.

use crc32fast::Hasher;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use smc_core::Dataset;
use smc_core::numeric::compact;

use crate::Result;
use crate::cell::Cell;
use crate::parameters::{Command, Examples, Parameter, Provenance, READING, Request, Value};
use crate::wording::excerpt;

/// The version of the JSON and recipe formats that this release writes.
pub const SCHEMA: u64 = 1;
const CHECKSUM: &str = "checksum";
/// The key of a request under which its data set is described.
const PROVENANCE: &str = "provenance";

/// JSON has no infinity, so that is the text `inf`.
pub fn number_to_json(number: f64) -> Json {
    if number.is_finite() { json!(number) } else { json!(compact(number)) }
}

pub fn cell_to_json(cell: &Cell) -> Json {
    match cell {
        Cell::Missing => Json::Null,
        Cell::Number(number) => number_to_json(*number),
        Cell::Count(count) => json!(count),
        Cell::Switch(switch) => json!(switch),
        text => json!(text.text()),
    }
}

fn value_to_json(value: &Value) -> Json {
    match value {
        Value::Number(number) => number_to_json(*number),
        Value::Count(count) => json!(count),
        Value::Switch(switch) => json!(switch),
        Value::List(items) => items.iter().map(value_to_json).collect(),
        text => json!(text.to_string()),
    }
}

fn value_from_json(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(switch) => (*switch).into(),
        Json::Number(number) => number.as_u64().map(Value::from).or(number.as_f64().map(Value::from))?,
        Json::String(text) if text == "inf" => f64::INFINITY.into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().filter_map(value_from_json).collect()),
        Json::Object(_) => json.to_string().into(),
    })
}

/// Its keys are the parameters' names, so reading it back takes the same path as flags.
pub fn request_to_json(request: &Request) -> Json {
    let values = request.values().filter(|_| request.command() != Command::Claims);
    let values = values.map(|(name, value)| (name.to_owned(), value.map_or(Json::Null, value_to_json)));
    let provenance = request.examples().map(|examples| (PROVENANCE.into(), json!(examples.provenance())));
    let command = ("command".into(), json!(request.command().name()));
    Json::Object([command].into_iter().chain(values).chain(provenance).collect())
}

/// The data set as a request describes it, which is enough to merge its shards.
fn examples_from_json(saved: &Json) -> Result<Examples> {
    let is_a_shape = |data: &Provenance| {
        (data.classes.is_empty() || (3..=Dataset::MAX_CLASSES).contains(&data.classes.len()))
            && data.rows >= 3
            && data.features >= 1
            && data.rows.max(data.features) <= u32::MAX as usize
    };
    let provenance = Provenance::deserialize(&saved[PROVENANCE]).ok().filter(is_a_shape);
    let (Some(name), Some(provenance)) = (saved["dataset"].as_str(), provenance) else {
        bail!("its request doesn't describe its data set");
    };
    let reading =
        READING.into_iter().filter_map(|name| Some((name, value_from_json(&saved[name])?))).collect();
    Ok(Examples { name: name.into(), provenance, reading, ..Examples::default() })
}

pub fn request_from_json(saved: &Json) -> Result<Request> {
    let is_unknown = |(key, value): &(&String, &Json)| {
        !value.is_null()
            && !["command", "shard", PROVENANCE].contains(&key.as_str())
            && Parameter::named(key).is_none()
    };
    if let Some((key, _)) = saved.as_object().into_iter().flatten().find(is_unknown) {
        bail!("its request has `{}`, which this smc doesn't know; upgrade smc", excerpt(key));
    }
    let command = saved["command"].as_str().and_then(Command::named);
    let command = command.ok_or_else(|| bad_input!("its request names no command of smc"))?;
    let examples = (!saved["dataset"].is_null()).then(|| examples_from_json(saved)).transpose()?;
    let mut examples = examples.map(|examples| Value::Examples(examples.into()));
    Ok(Request::from_fn(command, |parameter| match parameter.name() {
        "dataset" => examples.take(),
        name => value_from_json(&saved[name]),
    }))
}

/// The start of every file.
pub fn heading(request: Json) -> Map<String, Json> {
    let fields =
        [("schema", json!(SCHEMA)), ("version", json!(env!("CARGO_PKG_VERSION"))), ("request", request)];
    fields.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// A JSON object that some release of smc wrote.
pub fn parse_saved(text: &str) -> Result<Json> {
    let saved: Json = serde_json::from_str(text).map_err(|error| {
        bad_input!("it is {} JSON ({error})", if error.is_eof() { "truncated" } else { "not valid" })
    })?;
    match saved["schema"].as_u64() {
        Some(schema) if schema > SCHEMA => {
            Err(bad_input!("it has schema {schema}, and this smc reads up to {SCHEMA}; upgrade smc"))
        }
        Some(1..) if saved["request"].is_object() => Ok(saved),
        _ => bail!("it is not a result of smc: expected an object with `schema` and `request`"),
    }
}

/// A CRC-32 of keys and values in order, and not of their text, so that reformatting a file does no harm.
pub struct Checksum(Hasher);

impl Checksum {
    pub fn new(start: u32) -> Self {
        Self(Hasher::new_with_initial(start))
    }

    pub fn of(value: &Json, start: u32) -> u32 {
        let mut checksum = Self::new(start);
        checksum.add(value);
        checksum.0.finalize()
    }

    pub fn add_key(&mut self, key: &str) {
        self.0.update(key.as_bytes());
    }

    pub fn add(&mut self, value: &Json) {
        match value {
            Json::Null => self.0.update(&[0]),
            Json::Bool(switch) => self.0.update(&[1 + u8::from(*switch)]),
            // A seed can have more digits than a double.
            Json::Number(number) => {
                let bits =
                    number.as_u64().filter(|&whole| whole >> 53 > 0).or(number.as_f64().map(f64::to_bits));
                self.0.update(&bits.unwrap_or(0).to_le_bytes());
            }
            Json::String(text) => self.add_key(text),
            Json::Array(items) => items.iter().for_each(|item| self.add(item)),
            Json::Object(fields) => {
                for (key, value) in fields.iter().filter(|field| field.0 != CHECKSUM) {
                    self.add_key(key);
                    self.add(value);
                }
            }
        }
    }

    /// The field that ends an object.
    pub fn into_field(self) -> String {
        format!("\"{CHECKSUM}\":\"{:08x}\"", self.0.finalize())
    }
}

/// The object with its checksum.
#[cfg(feature = "cli")]
pub fn sealed(mut object: Json, start: u32) -> Json {
    object[CHECKSUM] = json!(format!("{:08x}", Checksum::of(&object, start)));
    object
}

/// Whether the object is as it was written. `None` if it has no checksum, as older files don't.
pub fn is_intact(object: &Json, start: u32) -> Option<bool> {
    Some(*object.get(CHECKSUM)? == format!("{:08x}", Checksum::of(object, start)))
}
