//! The JSON Schemas of tools. They are as untrusted as the plugins that bring them.

mod checker;
mod flatten;
mod keywords;
mod loosen;

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use crate::Json;
use crate::base::off_worker;
use checker::Checker;

/// A JSON Schema that a plugin wrote. No `$ref` in it is ever fetched. Clones share it.
///
/// ```
/// use chattree_host::Schema;
///
/// let schema = r##"{"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"minimum": 1}}}"##;
/// let schema = Schema::new(serde_json::from_str(schema)?);
/// assert_eq!(schema.flat()["properties"]["n"]["minimum"], 1);
/// assert_eq!(schema.problems(&r#"{"n": 0}"#.parse()?), ["`n` is less than the minimum of 1"]);
/// # Ok::<(), serde_json::Error>(())
/// ```
// `AssertUnwindSafe` is sound because a `OnceLock` is either empty or complete.
#[derive(Clone)]
pub struct Schema(Arc<AssertUnwindSafe<Inner>>);

struct Inner {
    written: Map<String, Value>,
    /// Compiled at the first check. The error says why the schema is not enforced.
    checker: OnceLock<Result<Checker, String>>,
}

impl Schema {
    /// Takes any object. One that is no valid schema accepts every value.
    pub fn new(written: Map<String, Value>) -> Self {
        Self(Arc::new(AssertUnwindSafe(Inner { written, checker: OnceLock::new() })))
    }

    /// As its author wrote it.
    pub fn as_written(&self) -> &Map<String, Value> {
        &self.0.written
    }

    /// With each local `$ref` replaced by what it refers to. A remote one takes any value, and so
    /// does one that recurs a third time or would make the schema over 16 times as large.
    pub fn flat(&self) -> Map<String, Value> {
        flatten::flatten(self.as_written()).schema
    }

    /// The first few ways in which `value` breaks the schema, each naming its field.
    ///
    /// When in doubt it finds none: `oneOf` counts as `anyOf`, `format` and `unevaluated…` are not
    /// checked, and neither is a value so large that checking it would take long.
    pub fn problems(&self, value: &Json) -> Vec<String> {
        self.checker().as_ref().map(|checker| checker.problems(value)).unwrap_or_default()
    }

    /// The flat schema that [`Self::problems`] checks against. None if this is no valid schema.
    pub fn enforced(&self) -> Option<&Map<String, Value>> {
        self.checker().as_ref().ok().map(|checker| &checker.schema)
    }

    /// Why the schema is not enforced, if it is not.
    pub(crate) fn fault(&self) -> Option<&str> {
        self.checker().as_ref().err().map(String::as_str)
    }

    fn checker(&self) -> &Result<Checker, String> {
        let compile = || self.0.checker.get_or_init(|| Checker::new(self.as_written()));
        self.0.checker.get().unwrap_or_else(|| off_worker(compile))
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.as_written() == other.as_written()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_written().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema(value: Value) -> Schema {
        Schema::new(value.as_object().unwrap().clone())
    }

    fn problems(written: Value, value: Value) -> Vec<String> {
        schema(written).problems(&Json::from(&value))
    }

    #[test]
    fn references_resolve_by_pointer_escape_and_anchor() {
        let flat = schema(json!({
            "properties": {
                "a": {"$ref": "#/definitions/List%3CA%3E", "description": "own"},
                "b": {"$ref": "#name"},
                "c": {"$ref": "https://example.com/c.json"},
                "$ref": {"const": {"$ref": "#name"}},
            },
            "definitions": {"List<A>": {"type": "array", "description": "shared"}},
            "$defs": {"b": {"$anchor": "name", "type": "string"}},
        }))
        .flat();
        let expected = json!({"properties": {
            "a": {"type": "array", "description": "own"},
            "b": {"type": "string"},
            "c": {},
            "$ref": {"const": {"$ref": "#name"}},
        }});
        assert_eq!(Value::from(flat), expected);
    }

    #[test]
    fn references_that_double_or_recur_stay_small() {
        let mut defs = Map::from_iter([("d0".to_owned(), json!({"type": "string"}))]);
        for level in 1..60 {
            let below = json!({"$ref": format!("#/$defs/d{}", level - 1)});
            defs.insert(format!("d{level}"), json!({"anyOf": [below, below, {"$ref": "#"}]}));
        }
        let written = json!({"properties": {"a": {"$ref": "#/$defs/d59"}}, "$defs": defs});
        let flat = Value::from(schema(written.clone()).flat()).to_string();
        assert!(flat.len() < 40 * written.to_string().len() && !flat.contains("$ref"));
        assert!(problems(written, json!({"a": "text"})).is_empty());
    }

    #[test]
    fn a_problem_names_its_field() {
        let row = json!({"properties": {"n": {"type": "integer"}}, "required": ["n"]});
        let written = json!({
            "properties": {"rows": {"anyOf": [{"type": "null"}, {"type": "array", "items": row}]}},
            "additionalProperties": false,
        });
        let found = problems(written, json!({"rows": [{"n": "x"}, {}], "colour": 1}));
        assert_eq!(found.len(), 3, "{found:?}");
        for named in ["`rows[0].n` is not of type \"integer\"", "`rows[1].n` is missing", "colour"]
        {
            assert!(found.iter().any(|it| it.contains(named)), "{found:?}");
        }
    }

    #[test]
    fn what_cannot_be_checked_passes_and_the_rest_is_still_checked() {
        for unclear in [
            json!({"pattern": "^(?=b)"}),
            json!({"not": {"pattern": "^(?=b)"}}),
            json!({"not": {"$ref": "other.json"}}),
            json!({"oneOf": [{"$ref": "other.json"}, {"type": "string"}]}),
            json!({"format": "date-time"}),
        ] {
            let written = json!({
                "$schema": "http://json-schema.org/draft-07/schema#",
                "properties": {"a": unclear, "b": {"pattern": "^x"}},
            });
            let found = problems(written, json!({"a": "a", "b": "b"}));
            assert_eq!(found, ["`b` does not match \"^x\""], "{unclear}");
        }
    }

    #[test]
    fn errors_that_would_fill_the_memory_are_not_listed() {
        let long = "x".repeat(200_000);
        for (written, value) in [
            (json!({"items": {"required": [long]}}), json!(vec![json!({}); 100_000])),
            (json!({"additionalProperties": {"items": false}}), json!({long: vec![0; 100_000]})),
        ] {
            let found = problems(written, value);
            assert_eq!(found, ["the value does not fit, and is too large to say where"]);
        }
    }

    #[test]
    fn a_large_pattern_is_tried_only_on_short_text() {
        let count =
            |pattern, bytes| problems(json!({"pattern": pattern}), json!("a".repeat(bytes))).len();
        let large = "[ab]*a[ab]{1000}c";
        assert_eq!([count(large, 100), count(large, 100_000), count("c$", 100_000)], [1, 0, 1]);
    }

    #[test]
    fn a_schema_that_fails_its_meta_schema_is_not_enforced() {
        let written = json!({"properties": {"a": {"type": "text"}}, "required": ["b"]});
        assert!(schema(written.clone()).fault().unwrap().contains("properties.a.type"));
        assert!(problems(written, json!({})).is_empty());

        let unknown_draft = json!({"$schema": "https://example.com/draft", "required": ["b"]});
        assert_eq!(problems(unknown_draft, json!({})), ["`b` is missing"]);
    }
}
