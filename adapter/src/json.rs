//! Writes JSON as legacy plugins scan it: compact, in the order given, in raw UTF-8.

use std::borrow::Cow;
use std::{fmt, iter};

use serde::Serialize;
use serde::de::{Deserializer as _, Visitor};

use crate::plain;

/// Leaves room for a few envelopes below the 128 levels at which serde_json stops reading.
pub(crate) const MAX_DEPTH: usize = 100;

/// An object that is written straight to its bytes.
pub(crate) struct Writer {
    bytes: Vec<u8>,
    open_objects: usize,
}

impl Writer {
    pub(crate) fn new() -> Self {
        Self::after("{", 1)
    }

    /// Goes on from `start`, which leaves so many objects open.
    pub(crate) fn after(start: &str, open_objects: usize) -> Self {
        let mut bytes = Vec::with_capacity(128);
        bytes.extend_from_slice(start.as_bytes());
        Self { bytes, open_objects }
    }

    pub(crate) fn put(self, key: &str, value: impl Serialize) -> Self {
        let mut writer = self.key(key);
        write(&mut writer.bytes, value);
        writer
    }

    /// Leaves the key out if there is no value.
    pub(crate) fn put_some(self, key: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.put(key, value),
            None => self,
        }
    }

    /// Adds a value that is JSON text already.
    pub(crate) fn put_json(self, key: &str, json: &str) -> Self {
        let mut writer = self.key(key);
        write_compact(&mut writer.bytes, json);
        writer
    }

    /// Adds an array with an object for each item.
    pub(crate) fn put_each<T>(
        self,
        key: &str,
        items: &[T],
        members: impl Fn(Self, &T) -> Self,
    ) -> Self {
        let mut writer = self.key(key);
        writer.bytes.push(b'[');
        for item in items {
            writer = members(writer.separate().begin(), item).end();
        }
        writer.bytes.push(b']');
        writer
    }

    /// Starts an object, which takes all the members that follow.
    pub(crate) fn open(self, key: &str) -> Self {
        self.key(key).begin()
    }

    /// Ends the innermost object.
    pub(crate) fn end(mut self) -> Self {
        self.bytes.push(b'}');
        self.open_objects -= 1;
        self
    }

    /// Ends every object that is open.
    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(iter::repeat_n(b'}', self.open_objects));
        self.bytes
    }

    pub(crate) fn written(&self) -> usize {
        self.bytes.len()
    }

    fn begin(mut self) -> Self {
        self.bytes.push(b'{');
        self.open_objects += 1;
        self
    }

    fn separate(mut self) -> Self {
        if !matches!(self.bytes.last(), Some(b'{' | b'[')) {
            self.bytes.push(b',');
        }
        self
    }

    #[inline]
    fn key(self, key: &str) -> Self {
        let mut writer = self.separate();
        match plain::needs_no_escape(key) {
            true => ["\"", key, "\""].iter().for_each(|it| writer.bytes.extend(it.as_bytes())),
            false => write(&mut writer.bytes, key),
        }
        writer.bytes.push(b':');
        writer
    }
}

fn write(out: &mut Vec<u8>, value: impl Serialize) {
    serde_json::to_writer(out, &value).expect("plain values always serialise to a vector");
}

/// A number that has no fraction if it is whole, and is null if it is not finite.
pub(crate) fn number(value: f64) -> serde_json::Value {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    if value.fract() == 0.0 && value.abs() <= EXACT { (value as i64).into() } else { value.into() }
}

/// Valid JSON text without its white space and needless escapes. Numbers keep their digits.
pub fn compact(json: &str) -> String {
    let mut bytes = Vec::with_capacity(json.len());
    write_compact(&mut bytes, json);
    String::from_utf8(bytes).expect("only ASCII is ever left out")
}

fn write_compact(out: &mut Vec<u8>, json: &str) {
    for piece in pieces(json) {
        if !piece.starts_with('"') {
            out.extend(piece.bytes().filter(|byte| !byte.is_ascii_whitespace()));
        } else if let Some(Cow::Owned(unescaped)) = string(piece) {
            write(out, unescaped);
        } else {
            out.extend_from_slice(piece.as_bytes());
        }
    }
}

/// Whether valid JSON text nests past [`MAX_DEPTH`].
pub(crate) fn is_too_deep(json: &str) -> bool {
    let mut depth = 0_usize;
    pieces(json).filter(|piece| !piece.starts_with('"')).flat_map(str::bytes).any(|byte| {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// Splits JSON text into string literals and the runs between them.
fn pieces(mut json: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let end = match json.as_bytes() {
            [] => return None,
            [b'"', rest @ ..] => {
                let mut escaped = false;
                let closing = rest.iter().position(|&byte| {
                    let closes = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    closes
                });
                closing.map(|at| at + 2)
            }
            _ => json.find('"'),
        };
        let (piece, rest) = json.split_at(end.unwrap_or(json.len()));
        json = rest;
        Some(piece)
    })
}

/// The text of a valid string literal, borrowed if it has no escapes; none for any other value.
#[inline]
pub(crate) fn string(literal: &str) -> Option<Cow<'_, str>> {
    let inner = literal.strip_prefix('"')?.strip_suffix('"')?;
    if !inner.contains('\\') {
        return Some(inner.into());
    }
    serde_json::Deserializer::from_str(literal).deserialize_bytes(Lossy).ok().map(Cow::Owned)
}

/// Reads a string as bytes, because serde_json refuses half a surrogate pair in a `String`.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_keep_their_order_and_nest() {
        let writer = Writer::new().put("z", "é/").put_some("no", None::<u8>);
        let writer = writer.put_each("l", &[1, 2], |w, n| w.put("n", n)).open("a").put("b", ());
        assert_eq!(
            writer.finish(),
            r#"{"z":"é/","l":[{"n":1},{"n":2}],"a":{"b":null}}"#.as_bytes()
        );
    }

    #[test]
    fn compacting_keeps_strings_and_digits() {
        let json = r#" { "a b" : [ 1.50, 18446744073709551617, "\u00e9\/ \"x\" \\", "" ] } "#;
        assert_eq!(compact(json), r#"{"a b":[1.50,18446744073709551617,"é/ \"x\" \\",""]}"#);
    }

    #[test]
    fn half_a_surrogate_pair_is_replaced() {
        assert_eq!(string(r#""a\ud83db""#).unwrap().replace('\u{fffd}', ""), "ab");
    }

    #[test]
    fn depth_counts_brackets_outside_strings() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(!is_too_deep(&nested(MAX_DEPTH)));
        assert!(is_too_deep(&nested(MAX_DEPTH + 1)));
        assert!(!is_too_deep(&format!("\"{}\"", "[".repeat(500))));
    }

    #[test]
    fn whole_numbers_have_no_fraction() {
        let written = [50.0, -0.5, 1e300, f64::NAN].map(|value| number(value).to_string());
        assert_eq!([&written[0], &written[1], &written[3]], ["50", "-0.5", "null"]);
        assert_eq!(written[2].parse(), Ok(1e300));
    }
}
