//! From a WIT value to JSON. [`super::from_json`] reads all of it back.

use bytes::BufMut;
use serde::ser::{Error, Serialize, Serializer};
use wasmtime::component::Val;

use crate::base::off_worker;

/// None if the text would have more than `max_bytes`.
pub(crate) fn write(value: &Val, max_bytes: usize) -> Option<String> {
    let write_within = |bytes: usize| {
        let mut writer = Vec::new().limit(bytes).writer();
        serde_json::to_writer(&mut writer, &AsJson(value)).ok()?;
        String::from_utf8(writer.into_inner().into_inner()).ok()
    };
    // Only a large one is worth leaving the worker for.
    write_within(max_bytes.min(64 * 1024)).or_else(|| off_worker(|| write_within(max_bytes)))
}

struct AsJson<'a>(&'a Val);

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Val::Bool(value) => value.serialize(json),
            Val::S8(value) => value.serialize(json),
            Val::U8(value) => value.serialize(json),
            Val::S16(value) => value.serialize(json),
            Val::U16(value) => value.serialize(json),
            Val::S32(value) => value.serialize(json),
            Val::U32(value) => value.serialize(json),
            Val::S64(value) => value.serialize(json),
            Val::U64(value) => value.serialize(json),
            Val::Float32(value) if value.is_finite() => value.serialize(json),
            Val::Float64(value) if value.is_finite() => value.serialize(json),
            Val::Float32(value) => not_finite((*value).into()).serialize(json),
            Val::Float64(value) => not_finite(*value).serialize(json),
            Val::Char(value) => value.serialize(json),
            Val::String(text) | Val::Enum(text) => text.serialize(json),
            Val::List(items) | Val::Tuple(items) => json.collect_seq(items.iter().map(AsJson)),
            Val::Record(fields) => {
                json.collect_map(fields.iter().map(|(name, it)| (name, AsJson(it))))
            }
            Val::Flags(names) => names.serialize(json),
            Val::Variant(name, payload) => case(json, name, payload.as_deref()),
            Val::Result(Ok(payload)) => case(json, "ok", payload.as_deref()),
            Val::Result(Err(payload)) => case(json, "err", payload.as_deref()),
            Val::Option(None) => json.serialize_none(),
            // Or `some(none)` would be null too.
            Val::Option(Some(inner)) if matches!(**inner, Val::Option(_)) => {
                case(json, "some", Some(inner))
            }
            Val::Option(Some(inner)) => AsJson(inner).serialize(json),
            _ => Err(Error::custom("a function with this type is never a tool")),
        }
    }
}

fn case<S: Serializer>(json: S, name: &str, payload: Option<&Val>) -> Result<S::Ok, S::Error> {
    match payload {
        Some(payload) => json.collect_map([(name, AsJson(payload))]),
        None => name.serialize(json),
    }
}

/// JSON has no such numbers, so they are strings, spelled as in JavaScript.
fn not_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}
