//! Which keywords hold further schemas.

use serde_json::Value;

/// These hold a schema, or a list of them.
const NESTING: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// These hold schemas by name.
const NAMING: [&str; 4] = ["dependencies", "dependentSchemas", "patternProperties", "properties"];

/// The schemas directly inside the value of `keyword`.
pub(super) fn subschemas<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    match (NESTING.contains(&keyword), NAMING.contains(&keyword), value) {
        (true, _, Value::Array(list)) => list.iter_mut().collect(),
        (true, _, one) => vec![one],
        (_, true, Value::Object(named)) => named.values_mut().collect(),
        _ => Vec::new(),
    }
}
