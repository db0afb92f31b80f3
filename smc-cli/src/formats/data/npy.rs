//! NumPy's arrays: a magic word, a version, a header that is a Python dict, and the bare entries.

use crate::Result;
use crate::ingest::{DataTable, Entry, Vocabulary};
use crate::wording::excerpt;

pub const MAGIC: &[u8] = b"\x93NUMPY";

struct Header {
    /// NumPy's letter for the type.
    kind: u8,
    size: usize,
    is_big_endian: bool,
    is_fortran: bool,
    shape: Vec<usize>,
}

impl Header {
    /// The header, and the entries after it.
    fn split(bytes: &[u8]) -> Option<(&str, &[u8])> {
        let (length, rest) = match bytes.strip_prefix(MAGIC)? {
            [1, _, a, b, rest @ ..] => (usize::from(u16::from_le_bytes([*a, *b])), rest),
            [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
            _ => return None,
        };
        let (header, entries) = rest.split_at_checked(length)?;
        Some((std::str::from_utf8(header).ok()?, entries))
    }

    fn parse(text: &str) -> Result<Self> {
        let malformed = || bad_input!("its header is not that of a NumPy array");
        let after = |key: &str| Some(text.split_once(key)?.1.split_once(':')?.1.trim_start());
        let [descr, order, shape] =
            ["descr", "fortran_order", "shape"].map(|key| after(key).ok_or_else(malformed));
        let descr = descr?.strip_prefix(['\'', '"']).and_then(|rest| rest.split(['\'', '"']).next());
        let descr = descr.ok_or_else(|| bad_input!("it is a structured array; save plain ones, or CSV"))?;
        let (kind, count) = match descr.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            [b'O', ..] => bail!(
                "it holds pickled objects, which are never read; save it with astype(float) or astype(str)"
            ),
            [kind, digits @ ..] => {
                (*kind, std::str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u16>().ok()))
            }
            [] => return Err(malformed()),
        };
        let size = match (kind, count.map(usize::from)) {
            (b'b', Some(size @ 1))
            | (b'i' | b'u', Some(size @ (1 | 2 | 4 | 8)))
            | (b'f', Some(size @ (2 | 4 | 8 | 16)))
            | (b'S', Some(size @ 1..)) => size,
            (b'U', Some(length @ 1..)) => 4 * length,
            _ => {
                bail!(
                    "its type cannot be '{}': expected real numbers, integers, booleans or strings",
                    excerpt(descr)
                );
            }
        };
        let lengths = shape?
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .ok_or_else(malformed)?
            .0
            .split(',');
        let lengths =
            lengths.map(|length| length.trim().trim_end_matches('L')).filter(|length| !length.is_empty());
        let shape = lengths.map(|length| length.parse().map_err(|_| malformed())).collect::<Result<_>>()?;
        Ok(Self {
            kind,
            size,
            is_big_endian: descr.starts_with('>'),
            is_fortran: order?.starts_with("True"),
            shape,
        })
    }

    fn bits(&self, bytes: &[u8]) -> u128 {
        let push = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        match bytes.try_into() {
            Ok(eight) if !self.is_big_endian => u64::from_le_bytes(eight).into(),
            _ if self.is_big_endian => bytes.iter().fold(0, push),
            _ => bytes.iter().rev().fold(0, push),
        }
    }

    fn entry(&self, bytes: &[u8], is_x87: bool, vocabulary: &mut Vocabulary) -> Entry {
        let unused = 128 - 8 * self.size.min(16) as u32;
        Entry::of(match (self.kind, self.size) {
            (b'f', 8) => f64::from_bits(self.bits(bytes) as u64),
            (b'f', 4) => f32::from_bits(self.bits(bytes) as u32).into(),
            (b'f', 2) => widened(self.bits(bytes), 5, 10),
            // Intel's long double spells out its leading bit, which is taken off here.
            (b'f', _) if is_x87 => widened(
                (self.bits(bytes) >> 64 & 0xffff) << 63 | self.bits(bytes) & u128::from(u64::MAX >> 1),
                15,
                63,
            ),
            (b'f', _) => widened(self.bits(bytes), 15, 112),
            (b'i', _) => (((self.bits(bytes) << unused) as i128) >> unused) as i64 as f64,
            (b'b', _) => f64::from(bytes[0] != 0),
            (b'u', _) => self.bits(bytes) as u64 as f64,
            (b'U', _) => {
                let letters = bytes.chunks(4).filter_map(|letter| char::from_u32(self.bits(letter) as u32));
                return vocabulary.entry(letters.collect::<String>().trim_end_matches('\0'));
            }
            _ => return vocabulary.entry(String::from_utf8_lossy(bytes).trim_end_matches('\0')),
        })
    }

    /// A long double is Intel's 80 bits and padding, or IEEE's 128, and the file doesn't say. Their bits do.
    fn is_x87(&self, entries: &[u8]) -> bool {
        let all = || entries.chunks(self.size).map(|bytes| self.bits(bytes));
        let is_valid = |bits: u128| (bits >> 63 & 1 == 1) == (bits >> 64 & 0x7fff != 0);
        (self.kind, self.size) == (b'f', 16) && all().all(is_valid) && all().any(|bits| bits >> 63 & 1 == 1)
    }
}

/// The value of a floating-point number with so many bits of exponent and of fraction.
fn widened(bits: u128, exponent_bits: u32, fraction_bits: u32) -> f64 {
    let (top, fraction) = (
        (1 << exponent_bits) - 1,
        (bits & ((1 << fraction_bits) - 1)) as f64 / 2f64.powi(fraction_bits as i32),
    );
    let size = match (bits >> fraction_bits) as i32 & top {
        0 => fraction * 2f64.powi(1 - top / 2),
        exponent if exponent < top => (1.0 + fraction) * 2f64.powi(exponent - top / 2),
        _ if fraction == 0.0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits >> (exponent_bits + fraction_bits) & 1 == 1 { -size } else { size }
}

/// The array's entries as one column, which may be empty.
pub fn flat(bytes: &[u8], table: DataTable) -> Result<DataTable> {
    let (entries, _, table) = entries(bytes, true, table)?;
    Ok(DataTable { entries, ..table })
}

/// Adds the array's columns to `table`. With a `heading` it is one column, whatever its shape.
pub fn add(bytes: &[u8], heading: &str, table: DataTable) -> Result<DataTable> {
    let (entries, width, table) = entries(bytes, !heading.is_empty(), table)?;
    table.beside(&vec![heading.to_owned(); width], entries)
}

/// The entries row after row, the length of a row, and the table with their words.
fn entries(bytes: &[u8], is_flat: bool, mut table: DataTable) -> Result<(Vec<Entry>, usize, DataTable)> {
    let (header, entries) =
        Header::split(bytes).ok_or_else(|| bad_input!("it is not a NumPy array, or is cut short"))?;
    let header = Header::parse(header)?;
    let count = header.shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
    let rows = header.shape.first().filter(|_| !is_flat).map_or(count, |&rows| rows);
    // Images are flattened.
    let width = count / rows.max(1);
    table.has_room_for(rows, width)?;
    let Some(entries) = entries.get(..count.saturating_mul(header.size)) else {
        bail!("it is cut short: its header promises {count} entries");
    };
    let is_x87 = header.is_x87(entries);
    let place = |i: usize| if header.is_fortran { i % width * rows + i / width } else { i };
    let entry = |i: usize| {
        header.entry(&entries[place(i) * header.size..][..header.size], is_x87, &mut table.vocabulary)
    };
    Ok(((0..count).map(entry).collect(), width, table))
}
