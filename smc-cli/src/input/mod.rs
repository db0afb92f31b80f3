//! Reads the files that users write, in the forms in which they really save them.

mod number;
mod sheet;

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
pub use number::Typed;
use serde_json::Value;
pub use sheet::{Layout, Sheet, SheetRow};
use smc_core::Spectrum;

use crate::table::SCHEMA;
use crate::{Error, Result};

/// In MiB: recipes; tables and spectra; and the JSON of shards and journals.
pub const MAX_RECIPE: u64 = 1;
pub const MAX_TEXT: u64 = 64;
pub const MAX_SAVED: u64 = 2048;

pub fn read_bytes(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let too_large =
        || Error::Input(format!("{}: the file is larger than the limit of {limit_mib} MiB", path.display()));
    let (file, limit) = (std::fs::File::open(path).map_err(Error::file(path))?, limit_mib << 20);
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    }
    // A pipe or a device has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(Error::file(path))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

pub fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    Ok(decode(&read_bytes(path, limit_mib)?))
}

/// UTF-8, UTF-16 or Windows-1252, with any line ending.
pub fn decode(bytes: &[u8]) -> String {
    let unmarked = match bytes {
        [0, 1..=255, ..] => UTF_16BE,
        [1..=255, 0, ..] => UTF_16LE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => WINDOWS_1252,
    };
    let encoding = Encoding::for_bom(bytes).map_or(unmarked, |marked| marked.0);
    // Concatenated files carry marks in the middle, and DOS editors leave a Ctrl-Z at the end.
    let text = encoding.decode(bytes).0.replace(['\u{feff}', '\u{1a}'], "");
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// A JSON object that some release of smc wrote.
pub fn parse_saved(text: &str) -> Result<Value> {
    let saved: Value = serde_json::from_str(text).map_err(|error| {
        Error::Input(format!(
            "it is {} JSON ({error})",
            if error.is_eof() { "truncated" } else { "not valid" }
        ))
    })?;
    match saved["schema"].as_u64() {
        Some(schema) if schema > SCHEMA => Err(Error::Input(format!(
            "it has schema {schema}, and this smc reads up to {SCHEMA}; upgrade smc"
        ))),
        Some(1..) if saved["request"].is_object() => Ok(saved),
        _ => Err(Error::Input(
            "it is not a result of smc: expected an object with `schema` and `request`".into(),
        )),
    }
}

/// A name without its case and punctuation, so that `Eps_G`, `eps g` and `ε_g` are one.
pub fn plain_name(name: &str) -> String {
    let spelt = name
        .to_lowercase()
        .replace("epsilon", "eps")
        .replace(['ε', 'ϵ'], "eps")
        .replace('α', "alpha")
        .replace('κ', "kappa");
    spelt.chars().filter(|c| c.is_alphanumeric() || *c == '/').collect()
}

/// `; did you mean …?`, if one of `known` is close to `word`.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let closeness = |name: &str| {
        strsim::jaro_winkler(&plain_name(word), &plain_name(name))
            + strsim::normalized_damerau_levenshtein(&plain_name(word), &plain_name(name))
    };
    let nearest = known.into_iter().max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
    nearest
        .filter(|name| closeness(name) > 0.9)
        .map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

pub fn read_spectrum(path: &Path) -> Result<Spectrum> {
    parse_spectrum(&read_text(path, MAX_TEXT)?).map_err(|error| error.at(path.display()))
}

fn parse_spectrum(text: &str) -> Result<Spectrum> {
    let layout = Layout { required: &["eigenvalue", "teacher"], optional: &[], text: &[] };
    let sheet = Sheet::parse(text, &layout)?;
    let column = |name: &str, least: f64, allowed: &str| -> Result<Vec<f64>> {
        let value = |row: &SheetRow| match row.get(name).map(|typed| typed.value) {
            Some(value) if (least..=1e100).contains(&value) => Ok(value),
            Some(value) => {
                Err(Error::Input(format!("line {}: {name} cannot be {value}: expected {allowed}", row.line)))
            }
            None => Err(Error::Input(format!(
                "line {}: {name} has no value; every row needs both numbers",
                row.line
            ))),
        };
        sheet.rows.iter().map(value).collect()
    };
    Ok(Spectrum::from_eigenvalues(
        &column("eigenvalue", 0.0, "a finite number, 0 or more")?,
        &column("teacher", -1e100, "a finite number")?,
    )?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spectrum_reads_the_same_however_it_was_saved() {
        let clean = parse_spectrum("eigenvalue,teacher\n1.5,-0.25\n0.002,1\n").unwrap();
        let variants = [
            "\u{feff}Eigenvalue;TEACHER\r\n1,5;-0,25\r\n;\r\n2,0E-3;1\r\n",
            "My spectrum: eigenvalue and teacher\nrun 7\n\nteacher\teigenvalue\tnote\n\u{2212}0.25\t1.5\tfirst\n1\t.002\t\n",
            "# eigenvalue teacher\n1.5e+00   -2.5e-01  # the largest\n  2.0D-03 1\n",
            ",eigenvalue,teacher\r0,\"1,5\",\"-0,25\"\r1,\"0,002\",1\r",
            "\"eigenvalue\" \"teacher\"\n\"1\" 1.5 -0.25\n\"2\" 0.002 1\n",
            "sep=;\n\"eigenvalues\";\"teacher\";\n1.5;-0.25;\n% a comment\n0.002;+1;\n",
            "| eigenvalue | teacher |\n|---|--:|\n| 1.5 | -0.25 |\n| 0.002 | 1 |\n",
        ];
        for text in variants {
            let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(parse_spectrum(&decode(text.as_bytes())).unwrap(), clean, "{text}");
            assert_eq!(parse_spectrum(&decode(&utf16)).unwrap(), clean, "UTF-16 of {text}");
        }
    }

    #[test]
    fn doubtful_files_are_refused_by_line() {
        let cases = [
            ("eigenvalue,teacher\n1,5,0,25\n", "line 2"),
            ("eigenvalue;teacher\n0,5;1\n1.000;1\n", "line 3"),
            ("eigenvalue\tteacher\n0.5\t1\n1,000\t1\n", "line 3"),
            ("eigenvalue,teacher\n1,1\n-2,1\n", "line 3"),
            ("eigenvalue,teacher\n1,1\n2,\n", "line 3"),
            ("eigenvalue,teacher\none,1\n2,1\n", "line 2"),
            ("eigenvalue,teacher,teacher\n1,1,2\n", "line 1"),
            ("eigenvalue,teacher\n#DIV/0!,1\n2,1\n", "line 2"),
            ("eigenvalue teacher\n1 1\n2 #VALUE!\n", "line 3"),
            ("1,1\n2,1\n", "header"),
        ];
        for (text, place) in cases {
            let message = parse_spectrum(text).unwrap_err().to_string();
            assert!(message.contains(place), "{text}: {message}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_a_spectrum_or_an_error(body in "(eigenvalue|teacher|[0-9]{1,4}|[-+.,;e%\"#| \t\n\r]|\n|inf|nan|\u{a0}|é){0,40}", header in "(eigenvalue[,; \t]teacher\n)?") {
            match parse_spectrum(&decode((header + &body).as_bytes())) {
                Ok(spectrum) => assert!((spectrum.blocks().iter().map(|block| block.share()).sum::<f64>() - 1.0).abs() < 1e-9),
                Err(error) => assert!(!error.to_string().is_empty()),
            }
        }
    }
}
