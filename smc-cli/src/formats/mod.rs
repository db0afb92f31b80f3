//! Between bytes and values: results in each format, and the tables and spectra that users write.

pub(crate) mod json;
mod number;
#[cfg(feature = "cli")]
pub(crate) mod record;
pub(crate) mod results;
mod sheet;
mod spectrum;
mod text;

pub use results::{Format, read, write};
use sheet::Sheet;
pub(crate) use text::decode;

use crate::study::{Measurements, Value};
use crate::{Error, Result};

/// The value of a [`Kind::File`](crate::study::Kind::File) parameter, from the contents of the file `name`.
pub fn load(parameter: &str, name: &str, bytes: &[u8]) -> Result<Value> {
    let text = decode(bytes);
    let value = match parameter {
        "spectrum" => {
            spectrum::parse_spectrum(&text).map(|spectrum| Value::Spectrum(name.into(), spectrum.into()))
        }
        "data" => measurements(name, &text).map(|measurements| Value::Measurements(measurements.into())),
        _ => Err(Error::Input(format!("`{parameter}` takes no file"))),
    };
    value.map_err(|error| error.at(name))
}

fn measurements(name: &str, text: &str) -> Result<Measurements> {
    let (layout, is_json) = (Measurements::layout(), text.trim_start().starts_with(['{', '[']));
    let saved = is_json.then(|| json::parse_saved(text)).transpose()?;
    let Sheet { rows, ignored } = saved
        .as_ref()
        .map_or_else(|| Sheet::parse(text, &layout), |saved| Sheet::from_json(saved, &layout))?;
    let saved = saved.and_then(|saved| json::request_from_json(&saved["request"]).ok());
    Ok(Measurements { name: name.into(), rows, ignored, saved })
}
