//! JSON that stays text, so that its memory follows its size.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use chattree_adapter::{compact_json, count_json_values};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// Checked JSON, kept as text. A [`Value`] can take a hundred times the memory.
///
/// The text is on one line, has no key twice in an object (the last one counts), and keeps the digits
/// of its numbers. serde_json writes it as it is, and clones share it.
///
/// ```
/// let json: chattree_host::Json = r#"{"id": 1, "id": 18446744073709551617}"#.parse()?;
/// assert_eq!(json.as_str(), r#"{"id":18446744073709551617}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone)]
pub struct Json(Arc<Box<RawValue>>);

impl Json {
    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// Parses it, unless it holds more than `max_values`, at all depths together.
    pub fn to_value(&self, max_values: usize) -> Option<Value> {
        let text = self.as_str();
        // Each value takes two bytes with its comma, so short text needs no counting.
        let fits = text.len() / 2 < max_values || count_json_values(text).ok()? <= max_values;
        fits.then(|| serde_json::from_str(text).ok())?
    }
}

impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        count_json_values(text)?;
        if u32::try_from(text.len()).is_err() {
            return Err(serde::de::Error::custom("it is larger than 4 GiB"));
        }
        Ok(Self(Arc::new(RawValue::from_string(without_repeated_keys(compact_json(text)))?)))
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self(Arc::new(to_raw_value(value).expect("a value's keys are strings")))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({self})")
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer)?.get().parse().map_err(serde::de::Error::custom)
    }
}

/// The string literal at the start of valid JSON text, with its quotes.
pub(crate) fn leading_literal(text: &str) -> &str {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    &text[..=at]
}

/// The value at the start of valid, compact JSON text.
pub(crate) fn leading_value(text: &str) -> &str {
    let (mut at, mut depth) = (0, 0);
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b',' | b'}' | b']' if depth == 0 => break,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => at += leading_literal(&text[at..]).len() - 1,
            _ => {}
        }
        at += 1;
    }
    &text[..at]
}

/// Readers differ in which of two equal keys they take, so a hook could approve one call and the plugin
/// read another. `text` is valid and compact, so equal keys are spelled alike.
fn without_repeated_keys(text: String) -> String {
    // The members of the objects that are open, and where each of those objects starts among them.
    let (mut members, mut objects) = (Vec::<Range<u32>>::new(), Vec::new());
    let mut repeated = Vec::new();
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b'{' => objects.push(members.len()),
            b'"' => {
                let start = at as u32;
                at += leading_literal(&text[at..]).len() - 1;
                if let (Some(b':'), Some(&first)) = (text.as_bytes().get(at + 1), objects.last()) {
                    if let Some(previous) = members[first..].last_mut() {
                        previous.end = start;
                    }
                    members.push(start..start);
                }
            }
            b'}' => {
                let first = objects.pop().unwrap_or_default();
                let key = |member: &Range<u32>| leading_literal(&text[member.start as usize..]);
                let own = &mut members[first..];
                own.sort_unstable_by_key(|member| (key(member), member.start));
                repeated.extend(
                    own.windows(2).filter(|it| key(&it[0]) == key(&it[1])).map(|it| it[0].clone()),
                );
                members.truncate(first);
            }
            _ => {}
        }
        at += 1;
    }
    if repeated.is_empty() {
        return text;
    }
    repeated.sort_unstable_by_key(|member| member.start);
    let (mut kept, mut from) = (String::new(), 0);
    for Range { start, end } in repeated {
        // One that starts earlier lies inside a member that has been left out.
        if let Some(between) = text.get(from..start as usize) {
            kept.push_str(between);
            from = end as usize;
        }
    }
    kept + &text[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_means_what_its_value_would() {
        for text in [
            r#"{"a":1,"b":{"c":1,"c":2},"\u0061":[{"a":1,"a":{"x":1,"x":2}}],"b":"\":","a":3}"#,
            r#" [ {"k" : "a\\" , "k" : "}" } , { } , "\"k\":" ] "#,
            r#""a""#,
        ] {
            let (json, value) =
                (text.parse::<Json>().unwrap(), serde_json::from_str::<Value>(text).unwrap());
            assert_eq!(json.to_value(100).as_ref(), Some(&value));
            assert_eq!(json.as_str().len(), value.to_string().len(), "{json}");
        }
    }

    #[test]
    fn what_a_reader_could_not_parse_is_refused() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        // serde_json would read the string under this key as more JSON, which no count has seen.
        let hidden = r#"{"\u0024serde_json::private::RawValue":"[0,0]"}"#;
        for text in [hidden, "", "1e400", r#""\ud83d""#, r#"{"\ud83d":1}"#, "[1] 2", "[1,]", &deep]
        {
            assert!(text.parse::<Json>().is_err(), "{text}");
        }
    }

    #[test]
    fn values_are_counted_at_every_depth() {
        let json: Json = r#"[[0],{"a":[0]}]"#.parse().unwrap();
        assert_eq!([5, 6].map(|max| json.to_value(max).is_some()), [false, true]);
    }
}
