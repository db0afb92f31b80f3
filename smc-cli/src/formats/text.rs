//! Text in the encodings in which people really save it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// UTF-8, UTF-16 or Windows-1252, with any line ending. Most files need no copy.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = match bytes {
        [0, 1..=255, ..] => UTF_16BE,
        [1..=255, 0, ..] => UTF_16LE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => WINDOWS_1252,
    };
    let mut text = Encoding::for_bom(bytes).map_or(unmarked, |marked| marked.0).decode(bytes).0;
    // Concatenated files carry marks in the middle, and DOS editors leave a Ctrl-Z at the end.
    for stray in ['\u{feff}', '\u{1a}'] {
        if text.find(stray).is_some() {
            text = text.replace(stray, "").into();
        }
    }
    if text.find('\r').is_none() {
        return text;
    }
    let mut unix = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let bare = ["\r\r\n", "\r\n"].iter().find_map(|ending| line.strip_suffix(ending));
        for (i, piece) in bare.unwrap_or(line).split('\r').enumerate() {
            unix.extend([if i > 0 { "\n" } else { "" }, piece]);
        }
        unix.extend(bare.map(|_| '\n'));
    }
    unix.into()
}
