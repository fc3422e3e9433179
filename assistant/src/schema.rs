//! Rewrites a tool's schema into the subset that model APIs take. They refuse a whole request over
//! one schema that is outside it.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

type JsonObject = Map<String, Value>;

const MAX_KEY: usize = 64;
const HASH_BYTES: usize = 3;
const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Some clients' parsers stop at 64 levels, and the protocol's envelope takes some of those.
const MAX_DEPTH: usize = 48;

pub(crate) fn strict(schema: JsonObject) -> JsonObject {
    let mut schema = flatten(schema);
    limit_depth(&mut schema);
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

/// What [`strict`] would make of a property's schema.
pub(crate) fn of_property(schema: JsonObject) -> Value {
    let object = JsonObject::from_iter([("properties".into(), json!({"it": schema}))]);
    Value::from(strict(object))["properties"]["it"].take()
}

/// The tool's own key for each alias that [`strict`] introduces.
pub(crate) fn own_keys(schema: &JsonObject) -> HashMap<String, &str> {
    let branches =
        COMBINERS.iter().filter_map(|keyword| schema.get(*keyword)?.as_array()).flatten();
    let properties =
        schema.get("properties").into_iter().chain(branches.map(|it| &it["properties"]));
    let keys = properties.filter_map(Value::as_object).flat_map(JsonObject::keys);
    keys.filter_map(|key| Some((alias(key)?, key.as_str()))).collect()
}

/// Merges the properties of a top-level `allOf`, `anyOf` or `oneOf` into one object schema, and
/// replaces boolean schemas of properties.
fn flatten(mut schema: JsonObject) -> JsonObject {
    let mut parts = Vec::from_iter(schema.get_mut("properties").map(Value::take));
    require_what_all_parts_do(&mut schema);
    for keyword in COMBINERS {
        let Some(Value::Array(mut branches)) = schema.shift_remove(keyword) else { continue };
        parts.extend(
            branches.iter_mut().filter_map(|branch| Some(branch.get_mut("properties")?.take())),
        );
    }
    // Each key gets a list of its different schemas.
    let (mut properties, mut seen) = (JsonObject::new(), HashSet::new());
    for (key, property) in parts.iter().filter_map(Value::as_object).flatten() {
        if seen.insert((key, property.to_string()))
            && let Value::Array(choices) = properties.entry(key).or_insert_with(|| json!([]))
        {
            choices.push(property.clone());
        }
    }
    for choices in properties.values_mut() {
        *choices = if choices.get(1).is_some() {
            json!({"anyOf": choices.take()})
        } else {
            choices[0].take()
        };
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

/// Adds what the branches of a top-level `allOf` require to the schema's own list.
fn require_what_all_parts_do(schema: &mut JsonObject) {
    let Some(Value::Array(branches)) = schema.get("allOf") else { return };
    let lists = schema.get("required").into_iter().chain(branches.iter().map(|it| &it["required"]));
    let mut seen = HashSet::new();
    let names = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let names: Vec<Value> = names.filter(|name| seen.insert(*name)).map(Value::from).collect();
    if !names.is_empty() {
        schema.insert("required".into(), names.into());
    }
}

/// A property or a definition that nests too deeply takes any value, and another such keyword goes.
fn limit_depth(schema: &mut JsonObject) {
    fn is_deeper(value: &Value, levels: usize) -> bool {
        let is_too_deep = |inner| levels == 0 || is_deeper(inner, levels - 1);
        match value {
            Value::Array(items) => items.iter().any(is_too_deep),
            Value::Object(members) => members.values().any(is_too_deep),
            _ => false,
        }
    }
    schema.retain(|keyword, part| match (keyword.as_str(), part) {
        ("properties" | "$defs" | "definitions", Value::Object(named)) => {
            named.values_mut().filter(|it| is_deeper(it, MAX_DEPTH)).for_each(|it| *it = json!({}));
            true
        }
        (_, part) => !is_deeper(part, MAX_DEPTH),
    });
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
