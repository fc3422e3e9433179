//! Reads the small, compact JSON that most host calls are, faster than a full parser can.
//!
//! It knows objects of strings without escapes, and no white space. Anything else is left to serde_json.

/// Longer text is mostly strings, which serde_json reads faster.
const MAX_BYTES: usize = 256;

/// The `api`, `operation` and payload of a request that has just those, in that order.
#[inline]
pub(crate) fn request(json: &str) -> Option<[&str; 3]> {
    let (api, rest) = string(within_limit(json)?.strip_prefix(r#"{"api":"#)?)?;
    let (operation, rest) = string(rest.strip_prefix(r#","operation":"#)?)?;
    let payload = rest.strip_prefix(r#","payload":"#)?.strip_suffix('}')?;
    each_member(payload, |_, _| {}).map(|()| [api, operation, payload])
}

/// Visits each key, and its value as JSON text. It may give up after some of them.
#[inline]
pub(crate) fn each_member<'a>(
    json: &'a str,
    mut visit: impl FnMut(&'a str, &'a str),
) -> Option<()> {
    let mut rest = within_limit(json)?.strip_prefix('{')?;
    if rest == "}" {
        return Some(());
    }
    loop {
        let (key, after_key) = string(rest)?;
        let value = after_key.strip_prefix(':')?;
        let (_, after_value) = string(value)?;
        visit(key, &value[..value.len() - after_value.len()]);
        match after_value {
            "}" => return Some(()),
            _ => rest = after_value.strip_prefix(',')?,
        }
    }
}

/// Whether JSON writes this text as it is.
#[inline]
pub(crate) fn needs_no_escape(text: &str) -> bool {
    !text.bytes().any(is_special)
}

fn within_limit(json: &str) -> Option<&str> {
    (json.len() <= MAX_BYTES).then_some(json)
}

/// The text of the string that `json` starts with, and what follows that.
#[inline]
fn string(json: &str) -> Option<(&str, &str)> {
    let inner = json.strip_prefix('"')?;
    let (text, rest) = inner.split_at(inner.bytes().position(is_special)?);
    Some((text, rest.strip_prefix('"')?))
}

#[inline]
fn is_special(byte: u8) -> bool {
    byte == b'"' || byte == b'\\' || byte < b' '
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::*;

    /// The text, and all that one character more, less or different makes of it.
    fn near(text: &str) -> Vec<String> {
        let mut all = vec![text.to_owned()];
        for (at, old) in text.char_indices() {
            for new in ["", "\"", "\\", "{", "}", ",", ":", " ", "\n", "1", "é"] {
                all.push([&text[..at], new, &text[at + old.len_utf8()..]].concat());
                all.push([&text[..at], new, &text[at..]].concat());
            }
        }
        all
    }

    #[test]
    fn whatever_it_reads_serde_json_reads_the_same() {
        let mut read = 0;
        for payload in ["{}", r#"{"key":"ñ}"}"#, r#"{"a":"","b":"x,y","a":"z"}"#] {
            for text in
                near(&format!(r#"{{"api":"storage","operation":"get","payload":{payload}}}"#))
            {
                let Some([api, operation, payload]) = request(&text) else { continue };
                let mut members = Map::new();
                let keep = |key: &str, json| {
                    _ = members.insert(key.into(), serde_json::from_str(json).unwrap())
                };
                each_member(payload, keep).unwrap();
                let ours = json!({"api": api, "operation": operation, "payload": members});
                assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), ours, "{text}");
                read += 1;
            }
        }
        assert!(read > 100, "{read}");
    }
}
