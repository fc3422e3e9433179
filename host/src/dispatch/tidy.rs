//! Mends two habits of clients and models in a tool's arguments: null for a value that they mean to
//! leave out, and numbers and booleans in quotes.

use serde_json::{Map, Number, Value};

use crate::base::json::{leading_literal, leading_value};

/// The most subschemas that are read for one value. It also ends a `$ref` that leads to itself.
const MAX_BRANCHES: usize = 256;
/// Steps through the schema, in all and for each byte of the arguments. Nulls after that stay.
const BASE_STEPS: usize = 100_000;
const STEPS_PER_BYTE: usize = 2;

/// `arguments`, which are compact JSON, without each null member that `schema` describes and does not
/// allow to be null, at any depth. The schema is made only if there may be a null.
pub(super) fn drop_nulls(arguments: &str, schema: impl FnOnce() -> Map<String, Value>) -> String {
    if arguments.contains(":null") { clean(arguments, schema(), false) } else { arguments.into() }
}

/// As [`drop_nulls`], and a string that spells a number or a boolean becomes one where `schema` takes
/// that and no string.
pub(super) fn drop_nulls_and_quotes(arguments: &str, schema: Map<String, Value>) -> String {
    clean(arguments, schema, true)
}

fn clean(arguments: &str, schema: Map<String, Value>, unquotes: bool) -> String {
    let root = &Value::Object(schema);
    let steps = BASE_STEPS + STEPS_PER_BYTE * arguments.len();
    let mut cleaner = Cleaner { unread: arguments, kept: String::new(), root, steps, unquotes };
    cleaner.value(vec![root]);
    cleaner.kept
}

/// Copies the arguments in one pass.
struct Cleaner<'a> {
    unread: &'a str,
    kept: String,
    root: &'a Value,
    steps: usize,
    unquotes: bool,
}

impl<'a> Cleaner<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, unread) = self.unread.split_at(bytes);
        self.unread = unread;
        taken
    }

    fn copy(&mut self, bytes: usize) {
        let taken = self.take(bytes);
        self.kept.push_str(taken);
    }

    /// False once the steps are used up.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps);
        self.steps > 0
    }

    fn value(&mut self, schemas: Vec<&'a Value>) {
        match self.unread.as_bytes()[0] {
            opening @ (b'{' | b'[') if !schemas.is_empty() && self.steps > 0 => {
                let schemas = self.branches(schemas);
                self.copy(1);
                if opening == b'{' {
                    self.members(&schemas)
                } else {
                    self.items(&schemas)
                }
                self.copy(1);
            }
            b'"' if self.unquotes && !schemas.is_empty() => {
                let literal = self.take(leading_literal(self.unread).len());
                let unquoted = self.unquoted(literal.trim_matches('"').trim(), schemas);
                self.kept.push_str(unquoted.as_deref().unwrap_or(literal));
            }
            _ => self.copy(leading_value(self.unread).len()),
        }
    }

    /// The number or boolean that `text` spells, if `schemas` want that rather than a string.
    fn unquoted(&mut self, text: &str, schemas: Vec<&'a Value>) -> Option<String> {
        let is_boolean = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        let wanted: &[&str] = match is_boolean {
            true => &["boolean"],
            false => text.parse::<Number>().map(|_| &["number", "integer"]).ok()?,
        };
        let branches = self.branches(schemas);
        let takes = |name: &str| {
            let is_listed = |names: &Vec<Value>| names.iter().take(8).any(|it| it == name);
            let mut types = branches.iter().map(|schema| &schema["type"]);
            types.any(|kind| kind == name || kind.as_array().is_some_and(is_listed))
        };
        (wanted.iter().any(|name| takes(name)) && !takes("string")).then(|| text.to_lowercase())
    }

    fn members(&mut self, schemas: &[&'a Value]) {
        let mut separator = "";
        while !self.unread.starts_with('}') {
            self.unread = self.unread.trim_start_matches(',');
            let key_and_colon = self.take(leading_literal(self.unread).len() + 1);
            let key: String =
                serde_json::from_str(leading_literal(key_and_colon)).unwrap_or_default();
            let schemas =
                if self.spend(schemas.len() * (1 + key.len() / 64)) { schemas } else { &[] };
            let own = schemas.iter().filter_map(|schema| {
                // `patternProperties` is not evaluated, and may allow the null, so ignore
                // `additionalProperties` where it is present.
                let others = schema
                    .get("additionalProperties")
                    .filter(|_| schema["patternProperties"].is_null());
                schema["properties"].get(&key).or(others)
            });
            let (own, mut budget) = (own.collect::<Vec<_>>(), MAX_BRANCHES);
            if self.unread.starts_with("null")
                && !own.is_empty()
                && !own.iter().any(|schema| self.allows_null(schema, &mut budget))
            {
                self.take("null".len());
                continue;
            }
            self.kept.extend([std::mem::replace(&mut separator, ","), key_and_colon]);
            self.value(own);
        }
    }

    /// A null in an array stays, since removing it would move the items after it.
    fn items(&mut self, schemas: &[&'a Value]) {
        for index in 0.. {
            match self.unread.as_bytes()[0] {
                b']' => return,
                b',' => self.copy(1),
                _ => {}
            }
            let may_change = self.unread.starts_with(['{', '['])
                || self.unquotes && self.unread.starts_with('"');
            let schemas = if may_change && self.spend(schemas.len()) { schemas } else { &[] };
            let own = schemas.iter().filter_map(|schema| {
                let in_place = schema["prefixItems"].get(index).or(schema["items"].get(index));
                in_place.or(schema.get("items"))
            });
            self.value(own.collect());
        }
    }

    /// `schemas`, with all that they refer to or combine.
    fn branches(&mut self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut next = 0;
        while let Some(&schema) = schemas.get(next).filter(|_| self.spend(1)) {
            let combined = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
            let more =
                self.referred(schema).into_iter().chain(combined.into_iter().flatten().flatten());
            let room = MAX_BRANCHES.saturating_sub(schemas.len());
            schemas.extend(more.take(room));
            next += 1;
        }
        schemas
    }

    fn referred(&mut self, schema: &Value) -> Option<&'a Value> {
        let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
        self.spend(pointer.len() / 16).then(|| self.root.pointer(pointer))?
    }

    /// Whether `schema` accepts null. Returns true once `budget` subschemas have been read, so that
    /// the null stays when in doubt.
    fn allows_null(&mut self, schema: &Value, budget: &mut usize) -> bool {
        let list = |keyword| schema[keyword].as_array();
        let listed =
            ["type", "enum", "allOf"].into_iter().filter_map(list).map(Vec::len).sum::<usize>();
        // `nullable` is OpenAPI 3.0's way to allow null.
        if *budget == 0 || !self.spend(1 + listed / 16) || schema["nullable"] == true {
            return true;
        }
        *budget -= 1;
        let referred = self.referred(schema);
        let mut allows = |schema: &Value| self.allows_null(schema, budget);
        let type_allows_null = match &schema["type"] {
            Value::String(name) => name == "null",
            Value::Array(names) => names.iter().any(|name| name == "null"),
            _ => *schema != false,
        };
        type_allows_null
            && schema["const"].is_null()
            && list("enum").is_none_or(|values| values.contains(&Value::Null))
            && referred.is_none_or(&mut allows)
            && list("allOf").is_none_or(|all| all.iter().all(&mut allows))
            && ["anyOf", "oneOf"]
                .into_iter()
                .filter_map(list)
                .all(|any| any.iter().any(&mut allows))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cleaned(schema: Value, arguments: Value) -> Value {
        let left = drop_nulls(&arguments.to_string(), || schema.as_object().unwrap().clone());
        serde_json::from_str(&left).unwrap()
    }

    #[test]
    fn a_wide_schema_stops_being_read_when_the_steps_are_used_up() {
        let wide = json!({"anyOf": vec![json!({"type": "string"}); 250]});
        let schema = json!({"properties": {"rows": {"items": {"properties": {"a": wide}}}}});
        let rows = cleaned(schema, json!({"rows": vec![json!({"a": null}); 5000]}))["rows"].take();
        assert_eq!((&rows[0], &rows[4999]), (&json!({}), &json!({"a": null})));
    }

    #[test]
    fn quotes_go_only_where_no_string_is_wanted() {
        let schema = json!({"properties": {
            "counts": {"items": {"anyOf": [{"type": "integer"}, {"type": "null"}]}},
            "done": {"type": "boolean"},
            "zip": {"type": ["number", "string"]},
        }});
        let given = r#"{"counts":["1"," -2.5 ","007","x","true"],"done":"True","zip":"1","n":"1"}"#;
        assert_eq!(
            drop_nulls_and_quotes(given, schema.as_object().unwrap().clone()),
            r#"{"counts":[1,-2.5,"007","x","true"],"done":true,"zip":"1","n":"1"}"#
        );
    }

    #[test]
    fn null_stays_only_where_the_schema_allows_it() {
        for (property, stays) in [
            (json!({"type": "string"}), false),
            (json!({"enum": ["a"]}), false),
            (json!({"anyOf": [{"type": "string"}, {"const": 1}]}), false),
            (json!({"allOf": [{}, {"$ref": "#/$defs/number"}]}), false),
            (json!(false), false),
            (json!({}), true),
            (json!({"type": ["string", "null"]}), true),
            (json!({"type": "string", "nullable": true}), true),
            (json!({"oneOf": [{"$ref": "#/$defs/number"}, {"type": "null"}]}), true),
            (json!({"$ref": "#/properties/a"}), true),
        ] {
            let schema =
                json!({"properties": {"a": property}, "$defs": {"number": {"type": "number"}}});
            let left = cleaned(schema, json!({"a": null, "undeclared": null}));
            assert_eq!(left.get("a").is_some(), stays, "{property}");
            assert!(left.get("undeclared").is_some());
        }
    }

    #[test]
    fn nulls_go_at_every_level_but_keep_their_place_in_arrays() {
        let node = json!({"properties": {
            "name": {"type": "string"},
            "labels": {"additionalProperties": {"type": "string"}},
            "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
        }});
        let schema = json!({"anyOf": [{"$ref": "#/$defs/node"}], "$defs": {"node": node}});
        let child = json!({"name": null, "labels": {"a": null, "b": "c"}, "children": null});
        assert_eq!(
            cleaned(schema, json!({"name": "n", "children": [null, child]})),
            json!({"name": "n", "children": [null, {"labels": {"b": "c"}}]})
        );
    }
}
