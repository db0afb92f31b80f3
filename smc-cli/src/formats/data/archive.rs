//! gzip and zip, unpacked only as far as a data set could plausibly go.

use std::io::{Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use smc_core::memory;

use super::{MAX_DATA, npy};
use crate::study::DataTable;
use crate::wording::{excerpt, listed};
use crate::{Error, Result};

/// Real data seldom pack to a fiftieth, and a bomb packs to a thousandth. Small files may do as they like.
const MAX_RATIO: u64 = 300;
const HARMLESS_BYTES: u64 = 128 << 20;
const CHUNK_BYTES: u64 = 8 << 20;

fn check(packed: u64, unpacked: u64, memory_limit: u64) -> Result<()> {
    if unpacked > HARMLESS_BYTES.max(MAX_RATIO.saturating_mul(packed)) {
        return Err(Error::Input(format!(
            "it unpacks to over {MAX_RATIO} times its size, which is the limit; if that is right, unpack it yourself"
        )));
    } else if unpacked > MAX_DATA << 20 {
        return Err(Error::Input(format!("it unpacks to more than the limit of {MAX_DATA} MiB")));
    }
    Ok(memory::check(2.0 * unpacked as f64, memory_limit as f64, || "unpacking it".into())?)
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("it is damaged or cut short ({error})"))
}

pub fn gunzipped(bytes: &[u8], memory_limit: u64) -> Result<Vec<u8>> {
    let (mut decoder, mut unpacked) = (MultiGzDecoder::new(bytes), Vec::new());
    while decoder.by_ref().take(CHUNK_BYTES).read_to_end(&mut unpacked).map_err(damaged)? > 0 {
        check((bytes.len() - decoder.get_ref().len()) as u64, unpacked.len() as u64, memory_limit)?;
    }
    Ok(unpacked)
}

/// An `.npz` with the arrays X and y, or any one file in a zip.
pub fn zip(bytes: &[u8], table: DataTable) -> Result<DataTable> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let is_content = |name: &&str| !name.ends_with('/') && !name.starts_with("__MACOSX");
    let (names, memory_limit): (Vec<String>, _) =
        (archive.file_names().filter(is_content).map(String::from).collect(), table.memory_limit);
    let mut member = |name: &str| {
        let file = archive.by_name(name).map_err(damaged)?;
        let (size, mut unpacked) = (file.size(), Vec::new());
        check(file.compressed_size().min(bytes.len() as u64), size, memory_limit)?;
        // One byte more reaches the end, where the checksum is compared.
        file.take(size + 1).read_to_end(&mut unpacked).map_err(damaged)?;
        Ok::<_, Error>(unpacked)
    };
    let array = |wanted: [&str; 2]| {
        wanted.iter().find_map(|own| names.iter().find(|name| **name == format!("{own}.npy")))
    };
    let unnamed = |name: &'static str| array([name, name]).filter(|_| names.len() == 2);
    match (array(["X", "x"]).or(unnamed("arr_0")), array(["y", "Y"]).or(unnamed("arr_1")), &names[..]) {
        (Some(x), Some(y), _) => {
            let table = npy::add(&member(x)?, "", table).map_err(|error| error.at("X"))?;
            npy::add(&member(y)?, "y", table).map_err(|error| error.at("y"))
        }
        (.., [only]) => super::plain(&member(only)?, table),
        _ if names.iter().any(|name| name == "[Content_Types].xml" || name == "content.xml") => {
            Err(Error::Input("it is a spreadsheet; save it as CSV".into()))
        }
        _ => {
            let found = listed(names.iter().map(|name| excerpt(name.trim_end_matches(".npy"))), 10);
            Err(Error::Input(format!("expected the arrays X and y in it, but it has {found}")))
        }
    }
}
