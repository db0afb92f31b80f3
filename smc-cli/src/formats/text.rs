//! Text in the encodings in which people really save it.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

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
