//! Small types, and helpers for the others.

use std::time::SystemTime;

use chattree_host::Json;
use jiff::Timestamp;
use schemars::{JsonSchema, Schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// Always `ok`.
    pub(crate) status: &'static str,
}

/// A list is wrapped, so that it can gain keys.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List", description = "")]
pub(crate) struct List<T> {
    pub(crate) items: Vec<T>,
}

/// For an optional member of a body. Clients send null for one that they mean to leave out.
pub(super) fn or_default<'de, T: Default + Deserialize<'de>, D: Deserializer<'de>>(
    member: D,
) -> Result<T, D::Error> {
    Option::deserialize(member).map(Option::unwrap_or_default)
}

/// For a member of a body that has to be parsed, which can take a hundred times its size.
pub(super) fn small_value<'de, D: Deserializer<'de>>(member: D) -> Result<Value, D::Error> {
    const MAX_VALUES: usize = 10_000;
    let too_many = || D::Error::custom(format_args!("it holds more than {MAX_VALUES} values"));
    Json::deserialize(member)?.to_value(MAX_VALUES).ok_or_else(too_many)
}

/// Applies a builder's setter if there is a value for it.
pub(crate) fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    time.try_into().unwrap_or_default()
}

/// For an untagged enum whose cases exclude each other, where schemars writes `anyOf`.
pub(super) fn one_of(schema: &mut Schema) {
    if let Some(cases) = schema.remove("anyOf") {
        schema.insert("oneOf".into(), cases);
    }
}
