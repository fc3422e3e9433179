//! Rewrites a tool's schema into the subset that model APIs take. They refuse a whole request over
//! one schema that is outside it.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

type JsonObject = Map<String, Value>;

const MAX_KEY: usize = 64;
const HASH_BYTES: usize = 3;

pub(crate) fn strict(schema: JsonObject) -> JsonObject {
    let mut schema = flatten(schema);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let rewrite = |(key, mut property): (String, Value)| {
            add_missing_items(&mut property);
            let alias = alias(&key);
            if alias.is_some() {
                property["title"] = key.as_str().into();
            }
            (alias.unwrap_or(key), property)
        };
        *properties = std::mem::take(properties).into_iter().map(rewrite).collect();
    }
    for name in schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(alias) = name.as_str().and_then(alias) {
            *name = alias.into();
        }
    }
    schema
}

/// Renames the aliases that [`strict`] introduced back to the tool's own keys.
pub(crate) fn restore_keys(schema: JsonObject, arguments: &mut JsonObject) {
    for key in flatten(schema)["properties"].as_object().into_iter().flat_map(JsonObject::keys) {
        if let Some(value) = alias(key).and_then(|alias| arguments.shift_remove(&alias)) {
            arguments.insert(key.clone(), value);
        }
    }
}

/// Merges the properties of a top-level `allOf`, `anyOf` or `oneOf` into one object schema, and
/// replaces boolean schemas of properties.
fn flatten(mut schema: JsonObject) -> JsonObject {
    let properties_of = |schema: Option<&Value>| schema.and_then(Value::as_object).cloned();
    let mut properties = properties_of(schema.get("properties")).unwrap_or_default();
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(Value::Array(branches)) = schema.shift_remove(keyword) else { continue };
        let theirs = branches.iter().filter_map(|branch| properties_of(branch.get("properties")));
        for (key, property) in theirs.flatten() {
            let known = properties.entry(key).or_insert(property.clone());
            if *known != property {
                *known = json!({"anyOf": [known, property]});
            }
        }
    }
    properties.retain(|_, property| *property != false);
    properties.values_mut().filter(|it| !it.is_object()).for_each(|it| *it = json!({}));
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    let is_names =
        |names: &Value| names.as_array().is_some_and(|it| it.iter().all(Value::is_string));
    schema.retain(|key, value| key != "required" || is_names(value));
    schema
}

fn add_missing_items(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    if schema.get("type").is_some_and(|kind| kind == "array") {
        schema.entry("items").or_insert(json!({}));
    }
    for (keyword, part) in schema {
        match (keyword.as_str(), part) {
            ("items", part) => add_missing_items(part),
            ("properties", Value::Object(parts)) => parts.values_mut().for_each(add_missing_items),
            ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(add_missing_items);
            }
            _ => {}
        }
    }
}

/// Another name for a key that does not match `^[a-zA-Z0-9_.-]{1,64}$`.
fn alias(key: &str) -> Option<String> {
    let plain = key.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    (plain != key || !(1..=MAX_KEY).contains(&key.len())).then(|| {
        let room = MAX_KEY - 1 - 2 * HASH_BYTES;
        format!("{plain:.room$}_{}", hex::encode(&Sha256::digest(key)[..HASH_BYTES]))
    })
}
