//! Holds JSON against the description. Unlike a validator, it also refuses keys that are not
//! described, since a released key can never be taken back.

use serde_json::{Value, json};

use super::{Answer, Server};
use crate::cli::Chattree;

pub(super) fn operation<'a>(description: &'a Value, method: &str, path: &str) -> &'a Value {
    let parts: Vec<_> = path.split('?').next().unwrap().split('/').collect();
    let fits = |template: &str| {
        template.split('/').count() == parts.len()
            && template.split('/').zip(&parts).all(|(it, part)| it.starts_with('{') || it == *part)
    };
    let paths = description["paths"].as_object().unwrap();
    let (_, methods) = paths.iter().find(|(template, _)| fits(template)).expect("a described path");
    methods.get(method.to_lowercase()).expect("a described method")
}

pub(super) fn check_request(description: &Value, method: &str, path: &str, body: &Value) {
    let content = &operation(description, method, path)["requestBody"]["content"];
    check(description, &content["application/json"]["schema"], body);
}

pub(super) fn check_answer(description: &Value, method: &str, path: &str, answer: &Answer) {
    let responses = &operation(description, method, path)["responses"];
    let key = if answer.status < 300 { answer.status.to_string() } else { "default".into() };
    let response = resolve(description, responses.get(&key).expect("a described status"));
    if let Some(json) = response["content"].get("application/json") {
        check(description, &json["schema"], &answer.json());
    }
}

#[track_caller]
pub(super) fn check(description: &Value, schema: &Value, value: &Value) {
    assert!(conforms(description, schema, value), "{:.2000} is not {schema}", value.to_string());
}

fn resolve<'a>(description: &'a Value, item: &'a Value) -> &'a Value {
    item["$ref"].as_str().map_or(item, |target| description.pointer(&target[1..]).expect(target))
}

fn conforms(description: &Value, schema: &Value, value: &Value) -> bool {
    assert!(!schema.is_null(), "no schema is given");
    let schema = resolve(description, schema);
    let list = |key: &str| match schema.get(key) {
        Some(Value::Array(items)) => Some(items.clone()),
        single => single.map(|item| vec![item.clone()]),
    };
    let types: &[&str] = match value {
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.is_f64() => &["number"],
        Value::Number(_) => &["number", "integer"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    };
    let has_fitting_parts = match (value, schema.get("properties"), schema.get("items")) {
        (Value::Object(members), Some(properties), _) => {
            list("required").iter().flatten().all(|key| members.contains_key(key.as_str().unwrap()))
                && members.iter().all(|(key, member)| {
                    properties.get(key).is_some_and(|it| conforms(description, it, member))
                })
        }
        (Value::Array(items), _, Some(each)) => {
            items.iter().all(|it| conforms(description, each, it))
        }
        _ => true,
    };
    has_fitting_parts
        && list("type")
            .is_none_or(|allowed| types.iter().any(|name| allowed.contains(&json!(name))))
        && list("enum").or(list("const")).is_none_or(|allowed| allowed.contains(value))
        && list("oneOf")
            .or(list("anyOf"))
            .is_none_or(|any| any.iter().any(|it| conforms(description, it, value)))
}

#[test]
fn json_that_drifts_from_the_description_is_noticed() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let fits = |value| {
        conforms(&server.description, &json!({"$ref": "#/components/schemas/Output"}), &value)
    };
    assert!(fits(json!({"type": "text", "text": "", "audience": "user"})));
    assert!(!fits(json!({"type": "text", "text": 1, "audience": "user"})));
    assert!(!fits(json!({"type": "text", "audience": "user"})));
    assert!(!fits(json!({"type": "text", "text": "", "audience": "user", "new": 1})));
}

#[test]
fn the_manual_has_every_route() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let manual =
        [include_str!("../../docs/http-api.md"), include_str!("../../docs/operations.md")].concat();
    for (method, path, _) in super::access::routes(&server) {
        let is_listed = |path: &str| manual.contains(&format!("`{method} {path}`"));
        // The manual says once that a home's routes are there for each user.
        assert!(
            is_listed(path) || is_listed(&path.replacen("/users/{user}/", "/", 1)),
            "{method} {path}"
        );
    }
}
