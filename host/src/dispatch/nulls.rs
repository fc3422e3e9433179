//! Removes nulls from a tool's arguments, since clients and models send null for a value that they
//! mean to leave out.

use serde_json::{Map, Value};

/// The most subschemas that are read for one value. It also ends a `$ref` that leads to itself.
const MAX_BRANCHES: usize = 256;

type Object = Map<String, Value>;

/// Removes, at any depth, each null member that `schema` describes and does not allow to be null.
/// The schema is made only if there is a null.
pub(super) fn drop_disallowed(arguments: &mut Object, schema: impl FnOnce() -> Object) {
    if arguments.values().any(has_null) {
        let root = Value::Object(schema());
        clean_object(arguments, &branches(vec![&root], &root), &root);
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(members) => members.values().any(has_null),
        other => other.is_null(),
    }
}

fn clean_object(object: &mut Object, schemas: &[&Value], root: &Value) {
    object.retain(|key, value| {
        let own = schemas.iter().filter_map(|schema| {
            // `patternProperties` is not evaluated, and may allow the null, so ignore
            // `additionalProperties` where it is present.
            let others = schema
                .get("additionalProperties")
                .filter(|_| schema["patternProperties"].is_null());
            schema["properties"].get(key).or(others)
        });
        let own: Vec<_> = own.collect();
        if value.is_null() {
            let mut budget = MAX_BRANCHES;
            return own.is_empty() || own.iter().any(|it| allows_null(it, root, &mut budget));
        }
        clean(value, &branches(own, root), root);
        true
    });
}

/// A null in an array stays, since removing it would move the items after it.
fn clean(value: &mut Value, schemas: &[&Value], root: &Value) {
    match value {
        _ if schemas.is_empty() => {}
        Value::Object(object) => clean_object(object, schemas, root),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| has_null(item)) {
                let own = schemas.iter().filter_map(|schema| {
                    let in_place = schema["prefixItems"].get(index).or(schema["items"].get(index));
                    in_place.or(schema.get("items"))
                });
                clean(item, &branches(own.collect(), root), root);
            }
        }
        _ => {}
    }
}

/// `schemas`, with all that they refer to or combine.
fn branches<'a>(mut schemas: Vec<&'a Value>, root: &'a Value) -> Vec<&'a Value> {
    let mut next = 0;
    while let Some(&schema) = schemas.get(next) {
        let combined = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
        let more =
            referred(schema, root).into_iter().chain(combined.into_iter().flatten().flatten());
        let room = MAX_BRANCHES.saturating_sub(schemas.len());
        schemas.extend(more.take(room));
        next += 1;
    }
    schemas
}

fn referred<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// Whether `schema` accepts null. Returns true once `budget` subschemas have been read, so that the
/// null stays when in doubt.
fn allows_null(schema: &Value, root: &Value, budget: &mut usize) -> bool {
    // `nullable` is OpenAPI 3.0's way to allow null.
    if *budget == 0 || schema["nullable"] == true {
        return true;
    }
    *budget -= 1;
    let mut allows = |schema: &Value| allows_null(schema, root, budget);
    let list = |keyword| schema[keyword].as_array();
    let type_allows_null = match &schema["type"] {
        Value::String(name) => name == "null",
        Value::Array(names) => names.iter().any(|name| name == "null"),
        _ => *schema != false,
    };
    type_allows_null
        && schema["const"].is_null()
        && list("enum").is_none_or(|values| values.contains(&Value::Null))
        && referred(schema, root).is_none_or(&mut allows)
        && list("allOf").is_none_or(|all| all.iter().all(&mut allows))
        && ["anyOf", "oneOf"].into_iter().filter_map(list).all(|any| any.iter().any(&mut allows))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cleaned(schema: Value, mut arguments: Value) -> Value {
        drop_disallowed(arguments.as_object_mut().unwrap(), || schema.as_object().unwrap().clone());
        arguments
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
