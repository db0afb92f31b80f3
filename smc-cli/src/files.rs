//! Reads whole files, within limits. Of the library, only recipes that name a file come here.

use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// In MiB: recipes; tables and spectra; and the JSON of results, shards and journals.
pub const MAX_RECIPE: u64 = 1;
pub const MAX_TEXT: u64 = 64;
#[cfg(feature = "cli")]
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
