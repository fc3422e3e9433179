//! Bytes inside JSON: as text, or as base64.

use std::borrow::Cow;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use chattree_wit::host::types::Error;

use crate::payload::{Field, spelling};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Utf8,
    Base64,
}

pub(crate) const ENCODINGS: &[(&str, Encoding)] = &[
    ("utf8", Encoding::Utf8),
    ("utf-8", Encoding::Utf8),
    ("text", Encoding::Utf8),
    ("base64", Encoding::Base64),
];

/// How the media types of binary data start.
const BINARY_TYPES: &[&str] = &[
    "image/",
    "audio/",
    "video/",
    "font/",
    "application/octet-stream",
    "application/pdf",
    "application/zip",
    "application/gzip",
    "application/wasm",
    "application/protobuf",
    "application/x-protobuf",
    "application/x-tar",
];

impl Encoding {
    pub(crate) fn name(self) -> &'static str {
        spelling(ENCODINGS, self)
    }
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Encodes as the plugin asked, or else as the media type and the bytes allow.
pub(crate) fn encode<'a>(
    bytes: &'a [u8],
    media_type: &str,
    wanted: Option<Encoding>,
) -> (Encoding, Cow<'a, str>) {
    let decoded = || match charset(media_type, bytes) {
        Some(charset) => {
            let (text, _, has_errors) = charset.decode(bytes);
            (text, has_errors)
        }
        None => encoding_rs::UTF_8.decode_without_bom_handling(bytes),
    };
    let text = match wanted {
        Some(Encoding::Utf8) => Some(decoded().0),
        None if !is_binary(media_type) => {
            Some(decoded()).filter(|(_, has_errors)| !has_errors).map(|(text, _)| text)
        }
        _ => None,
    };
    text.map_or_else(|| (Encoding::Base64, base64(bytes).into()), |text| (Encoding::Utf8, text))
}

/// The character set that the media type names, or none for UTF-8. Servers put `iso-8859-1` on
/// UTF-8 by default, and text in such a set is hardly ever valid UTF-8, so what is valid stays so.
fn charset(media_type: &str, bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let named = media_type.parse::<mime::Mime>().ok().and_then(|parsed| {
        let label = parsed.get_param(mime::CHARSET)?;
        encoding_rs::Encoding::for_label_no_replacement(label.as_str().as_bytes())
    });
    let is_mislabelled = named?.is_single_byte() && str::from_utf8(bytes).is_ok();
    named.filter(|named| *named != encoding_rs::UTF_8 && !is_mislabelled)
}

fn is_binary(media_type: &str) -> bool {
    let media_type = media_type.trim().to_ascii_lowercase();
    BINARY_TYPES.iter().any(|start| media_type.starts_with(start)) && !media_type.contains("+xml")
}

impl Field<'_, '_> {
    /// The bytes of a body or a file, which are UTF-8 unless `encoding` says otherwise.
    pub(crate) fn bytes(self, encoding: Option<Encoding>) -> Result<Option<Vec<u8>>, Error> {
        let Some(text) = self.text_or_json()? else { return Ok(None) };
        let mut bytes = text.into_bytes();
        if encoding == Some(Encoding::Base64) {
            // Encoders for mail break their lines.
            bytes.retain(|byte| !byte.is_ascii_whitespace());
            bytes = STANDARD_PAD_INDIFFERENT.decode(bytes).map_err(|_| self.must_be("base64"))?;
        }
        Ok(Some(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::Object;

    #[test]
    fn binary_types_and_invalid_text_become_base64() {
        assert_eq!(encode(b"hi", "Image/PNG", None), (Encoding::Base64, "aGk=".into()));
        assert_eq!(encode(b"\xff", "text/plain", None), (Encoding::Base64, "/w==".into()));
        assert_eq!(encode(b"hi", "image/svg+xml", None), (Encoding::Utf8, "hi".into()));
        assert_eq!(encode(b"hi", "image/png", Some(Encoding::Utf8)).1, "hi");
        assert_eq!(encode(b"hi", "", Some(Encoding::Base64)).1, "aGk=");
    }

    #[test]
    fn text_is_read_in_the_charset_that_it_names() {
        for (bytes, media_type, text) in [
            (&b"\x80 caf\xe9"[..], "text/plain; charset=ISO-8859-1", "€ café"),
            (b"\x93\xfa\x96\x7b", "text/html;charset=\"Shift_JIS\"", "日本"),
            (b"\xfe\xff\0h\0i", "application/json; charset=utf-16", "hi"),
            ("café".as_bytes(), "text/html; charset=iso-8859-1", "café"),
            ("café".as_bytes(), "text/html; charset=nonsense", "café"),
        ] {
            for wanted in [None, Some(Encoding::Utf8)] {
                assert_eq!(encode(bytes, media_type, wanted), (Encoding::Utf8, text.into()));
            }
        }
    }

    #[test]
    fn base64_may_lack_padding_and_break_its_lines() {
        let object = Object::parse(r#"{"good":"AP\r\n8","bad":"*"}"#).unwrap();
        assert_eq!(object.field("good").bytes(Some(Encoding::Base64)), Ok(Some(vec![0, 255])));
        assert!(object.field("bad").bytes(Some(Encoding::Base64)).is_err());
    }
}
