//! From bytes to text.

use std::borrow::Cow;

/// UTF-8, or what a byte-order mark says, with Unix line ends. Most files need no copy.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}
