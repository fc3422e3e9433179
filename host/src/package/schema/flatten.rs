//! Replaces `$ref`s with what they refer to, within a budget. Definitions that each use the last one
//! twice would otherwise double the schema at every step.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::keywords::subschemas;

const GROWTH: usize = 16;
const BASE_BYTES: usize = 4096;
/// No reference is followed below this many levels.
const MAX_DEPTH: usize = 24;
/// How often a definition may be copied inside itself.
const MAX_RECURSION: usize = 2;
/// These only serve references.
const DROPPED: [&str; 6] =
    ["$defs", "definitions", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"];
/// Beside a `$ref`, these replace those of the definition.
const ANNOTATIONS: [&str; 5] = ["title", "description", "default", "examples", "deprecated"];

pub(super) struct Flat {
    pub(super) schema: Map<String, Value>,
    /// False if some reference now takes any value.
    pub(super) is_exact: bool,
}

pub(super) fn flatten(written: &Map<String, Value>) -> Flat {
    let root = Value::Object(written.clone());
    let mut flattener = Flattener {
        root: &root,
        anchors: HashMap::new(),
        open: Vec::new(),
        bytes_left: BASE_BYTES + GROWTH * root.to_string().len(),
        is_exact: true,
    };
    flattener.find_anchors(&root);
    let mut schema = written.clone();
    flattener.expand(&mut schema, 0);
    Flat { schema, is_exact: flattener.is_exact }
}

struct Flattener<'a> {
    root: &'a Value,
    /// By the reference that names each.
    anchors: HashMap<String, &'a Value>,
    /// The definitions that are being copied, outermost first.
    open: Vec<&'a Value>,
    bytes_left: usize,
    is_exact: bool,
}

impl<'a> Flattener<'a> {
    fn find_anchors(&mut self, value: &'a Value) {
        let anchor = value["$anchor"].as_str().map(|name| format!("#{name}"));
        let names = anchor.into_iter().chain(value["$id"].as_str().map(str::to_owned));
        self.anchors.extend(names.map(|name| (name, value)));
        let members = value.as_object().into_iter().flat_map(Map::values);
        members.chain(value.as_array().into_iter().flatten()).for_each(|it| self.find_anchors(it));
    }

    fn expand(&mut self, schema: &mut Map<String, Value>, depth: usize) {
        let is_dropped = |key: &str| DROPPED.contains(&key) || key == "$schema" && depth > 0;
        schema.retain(|key, _| !is_dropped(key));
        for dynamic in ["$dynamicRef", "$recursiveRef"] {
            self.is_exact &= schema.shift_remove(dynamic).is_none();
        }
        let reference = schema.shift_remove("$ref");
        for (keyword, value) in schema.iter_mut() {
            for inner in subschemas(keyword, value).into_iter().filter_map(Value::as_object_mut) {
                self.expand(inner, depth + 1);
            }
        }
        match reference.map(|reference| self.copy_of(&reference, depth)) {
            Some(Some(definition)) => merge(schema, definition),
            Some(None) => self.is_exact = false,
            None => {}
        }
    }

    /// The flat form of what `reference` names. None if that is unknown or over a limit.
    fn copy_of(&mut self, reference: &Value, depth: usize) -> Option<Map<String, Value>> {
        let target = self.find(reference.as_str()?)?;
        let times_open = self.open.iter().filter(|open| std::ptr::eq(**open, target)).count();
        if self.bytes_left == 0 || depth >= MAX_DEPTH || times_open >= MAX_RECURSION {
            return None;
        }
        let mut copy = match target {
            Value::Bool(true) => Map::new(),
            Value::Bool(false) => Map::from_iter([("not".into(), json!({}))]),
            other => other.as_object()?.clone(),
        };
        self.bytes_left = self.bytes_left.saturating_sub(target.to_string().len());
        self.open.push(target);
        self.expand(&mut copy, depth + 1);
        self.open.pop();
        Some(copy)
    }

    fn find(&self, reference: &str) -> Option<&'a Value> {
        self.anchors.get(reference).copied().or_else(|| {
            let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
            self.root.pointer(&pointer)
        })
    }
}

/// Adds a definition's keywords to the schema that referred to it. Where they would replace the
/// schema's own rules, both apply through `allOf`.
fn merge(schema: &mut Map<String, Value>, definition: Map<String, Value>) {
    let clashes = |(key, value): (&String, &Value)| {
        !ANNOTATIONS.contains(&key.as_str()) && schema.get(key).is_some_and(|own| own != value)
    };
    if definition.iter().any(clashes) {
        return add_to_all_of(schema, definition.into());
    }
    for (key, value) in definition {
        schema.entry(key).or_insert(value);
    }
}

pub(super) fn add_to_all_of(schema: &mut Map<String, Value>, part: Value) {
    if let Value::Array(parts) = schema.entry("allOf").or_insert(json!([])) {
        parts.push(part);
    }
}
