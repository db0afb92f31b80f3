//! gzip and zip, unpacked only as far as a data set could plausibly go.

use std::io::{Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use smc_core::memory;

use super::{npy, sparse, workbook};
use crate::ingest::{DataTable, FileLayout};
use crate::wording::{excerpt, listed};
use crate::{Error, Result};

/// In MiB, of a file and of what it unpacks to.
pub const MAX_DATA: u64 = 8192;
/// Real data seldom pack to a fiftieth, and a bomb packs to a thousandth. Small files may do as they like.
const MAX_RATIO: u64 = 300;
const HARMLESS_BYTES: u64 = 128 << 20;
const CHUNK_BYTES: u64 = 8 << 20;

fn check(packed: u64, unpacked: u64, memory_limit: u64) -> Result<()> {
    if unpacked > HARMLESS_BYTES.max(MAX_RATIO.saturating_mul(packed)) {
        bail!(
            "it unpacks to over {MAX_RATIO} times its size, which is the limit; if that is right, unpack it yourself"
        );
    } else if unpacked > MAX_DATA << 20 {
        bail!("it unpacks to more than the limit of {MAX_DATA} MiB");
    }
    Ok(memory::check(2.0 * unpacked as f64, memory_limit as f64, || "unpacking it".into())?)
}

fn damaged(error: impl std::fmt::Display) -> Error {
    bad_input!("it is damaged or cut short ({error})")
}

pub fn gunzipped(bytes: &[u8], memory_limit: u64) -> Result<Vec<u8>> {
    let (mut decoder, mut unpacked) = (MultiGzDecoder::new(bytes), Vec::new());
    while decoder.by_ref().take(CHUNK_BYTES).read_to_end(&mut unpacked).map_err(damaged)? > 0 {
        check((bytes.len() - decoder.get_ref().len()) as u64, unpacked.len() as u64, memory_limit)?;
    }
    Ok(unpacked)
}

/// A workbook, an `.npz` with a sparse matrix or with the arrays X and y, or any one file in a zip,
/// which `plain` reads.
pub fn zip(
    bytes: &[u8],
    layout: &FileLayout,
    table: DataTable,
    plain: impl FnOnce(&[u8], &FileLayout, DataTable) -> Result<DataTable>,
) -> Result<DataTable> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let is_content = |name: &String| !name.ends_with('/') && !name.starts_with("__MACOSX");
    let names: Vec<String> = archive.file_names().flatten().map(String::from).filter(is_content).collect();
    let memory_limit = table.memory_limit;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if has("[Content_Types].xml") || has("content.xml") {
        let size = archive.decompressed_size().and_then(|size| size.try_into().ok());
        check(bytes.len() as u64, size.unwrap_or(0), memory_limit)?;
        return workbook::parse(bytes, layout, table);
    }
    let mut member = |name: &str| {
        let file = archive.by_name(name).map_err(damaged)?;
        let (size, mut unpacked) = (file.size(), Vec::new());
        check(file.compressed_size().min(bytes.len() as u64), size, memory_limit)?;
        // One byte more reaches the end, where the checksum is compared.
        file.take(size + 1).read_to_end(&mut unpacked).map_err(damaged)?;
        Ok::<_, Error>(unpacked)
    };
    let array = |wanted: [&str; 2]| {
        wanted.iter().find_map(|stem| names.iter().find(|name| **name == format!("{stem}.npy")))
    };
    let unnamed = |name: &'static str| array([name, name]).filter(|_| names.len() == 2);
    match (array(["X", "x"]).or(unnamed("arr_0")), array(["y", "Y"]).or(unnamed("arr_1")), &names[..]) {
        (Some(x), Some(y), _) => {
            let table = npy::add(&member(x)?, "", table).map_err(|error| error.at("X"))?;
            npy::add(&member(y)?, "y", table).map_err(|error| error.at("y"))
        }
        (.., [only]) => plain(&member(only)?, layout, table),
        _ if has("format.npy") && has("shape.npy") => {
            sparse::parse(|name| member(&format!("{name}.npy")), table)
        }
        _ => {
            let found = listed(names.iter().map(|name| excerpt(name.trim_end_matches(".npy"))), 10);
            Err(bad_input!("expected the arrays X and y in it, but it has {found}"))
        }
    }
}
