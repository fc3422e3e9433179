//! How an expected value is matched against an actual one.
//!
//! A table names some of an object's keys. Against anything else it is a set of tests, so that no
//! key of a plugin's data needs escaping.

use regex::Regex;
use serde_json::{Map, Value};

use super::file::suggest;

const TEXT_TESTS: &[&str] =
    &["contains", "starts_with", "ends_with", "matches", "json", "length", "not", "all"];
const LIST_TESTS: &[&str] = &["contains", "length", "not", "all"];
const NUMBER_TESTS: &[&str] = &["min", "max", "not", "all"];
const OTHER_TESTS: &[&str] = &["exists", "not"];

/// What a pattern will be matched against, where that is known before the plugin runs.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    List,
    Number,
    Object,
    /// JSON text, for a value that must be equal in every part.
    Json,
    Any,
}

impl Shape {
    /// The pattern, unless it could never match.
    pub(super) fn accept(self, pattern: Value) -> Result<Value, String> {
        match (self, &pattern) {
            (Self::Json, Value::String(text)) => serde_json::from_str(text)
                .map_err(|error| format!("this text is not JSON: {error}")),
            _ => self.check(&pattern).map(|()| pattern),
        }
    }

    fn check(self, pattern: &Value) -> Result<(), String> {
        let (wanted, tests) = match (self, pattern) {
            (Self::Any | Self::Json, _)
            | (Self::Text, Value::String(_))
            | (Self::List, Value::Array(_))
            | (Self::Number, Value::Number(_))
            | (Self::Object, Value::Object(_)) => return Ok(()),
            (Self::Object, _) => return Err("give a table".into()),
            (Self::Text, _) => ("text in quotes", TEXT_TESTS),
            (Self::List, _) => ("a list", LIST_TESTS),
            (Self::Number, _) => ("a number", NUMBER_TESTS),
        };
        match pattern.as_object().filter(|table| !table.is_empty()) {
            Some(table) => table.iter().try_for_each(|(name, it)| self.check_test(name, it, tests)),
            None => Err(format!("give {wanted}, or one of the tests {}", tests.join(", "))),
        }
    }

    fn check_test(self, name: &str, operand: &Value, tests: &[&str]) -> Result<(), String> {
        match (name, operand) {
            ("exists", Value::Bool(_)) => Ok(()),
            ("exists", _) => Err("`exists` takes true or false".into()),
            _ if !tests.contains(&name) => {
                Err(format!("`{name}` is not a test for it; {}", suggest(name, tests)))
            }
            ("not", _) => self.check(operand),
            ("all", Value::Array(patterns)) => patterns.iter().try_for_each(|it| self.check(it)),
            ("all", _) => Err("`all` takes a list of patterns".into()),
            ("length", _) => Self::Number.check(operand),
            ("min" | "max", Value::Number(_)) | ("json", _) => Ok(()),
            ("min" | "max", _) => Err(format!("`{name}` takes a number")),
            ("contains", _) if matches!(self, Self::List) => Ok(()),
            ("matches", Value::String(regex)) => {
                Regex::new(regex).map(drop).map_err(|it| it.to_string())
            }
            (_, Value::String(_)) => Ok(()),
            _ => Err(format!("`{name}` takes text in quotes")),
        }
    }
}

/// A key that is missing counts as null.
pub(super) fn matches(pattern: &Value, actual: &Value) -> bool {
    match (pattern, actual) {
        (Value::Object(table), Value::Object(object)) => {
            asks_only_for_presence(table, object)
                || table.iter().all(|(key, pattern)| matches(pattern, &actual[key]))
        }
        (Value::Object(tests), _) => {
            are_tests_for(pattern, actual)
                && tests.iter().all(|(name, it)| passes(name, it, actual))
        }
        (Value::Array(patterns), Value::Array(items)) => {
            patterns.len() == items.len() && patterns.iter().zip(items).all(|(a, b)| matches(a, b))
        }
        _ => equals(pattern, actual),
    }
}

fn asks_only_for_presence(table: &Map<String, Value>, object: &Map<String, Value>) -> bool {
    table.len() == 1
        && table.get("exists") == Some(&Value::Bool(true))
        && !object.contains_key("exists")
}

/// Keeps a misspelt test from passing under `not`.
fn are_tests_for(pattern: &Value, actual: &Value) -> bool {
    let shape = match actual {
        Value::String(_) => Shape::Text,
        Value::Array(_) => Shape::List,
        Value::Number(_) => Shape::Number,
        _ => {
            let Value::Object(tests) = pattern else { return false };
            let is_plain = |(name, it): (&String, &Value)| {
                OTHER_TESTS.contains(&name.as_str()) && !it.is_object() && !it.is_array()
            };
            return !tests.is_empty() && tests.iter().all(is_plain);
        }
    };
    shape.check(pattern).is_ok()
}

fn passes(name: &str, operand: &Value, actual: &Value) -> bool {
    use Value::{Array, Bool, Number, String};
    match (name, operand, actual) {
        ("exists", Bool(wanted), _) => *wanted != actual.is_null(),
        ("not", _, _) => !matches(operand, actual),
        ("all", Array(patterns), _) => patterns.iter().all(|pattern| matches(pattern, actual)),
        ("contains", String(part), String(text)) => text.contains(part),
        ("contains", _, Array(items)) => items.iter().any(|item| matches(operand, item)),
        ("starts_with", String(start), String(text)) => text.starts_with(start),
        ("ends_with", String(end), String(text)) => text.ends_with(end),
        ("matches", String(regex), String(text)) => {
            Regex::new(regex).is_ok_and(|it| it.is_match(text))
        }
        ("json", _, String(text)) => {
            serde_json::from_str(text).is_ok_and(|it| matches(operand, &it))
        }
        ("length", _, String(text)) => matches(operand, &text.chars().count().into()),
        ("length", _, Array(items)) => matches(operand, &items.len().into()),
        ("min", Number(least), Number(number)) => number.as_f64() >= least.as_f64(),
        ("max", Number(most), Number(number)) => number.as_f64() <= most.as_f64(),
        _ => false,
    }
}

/// Equal in every part, where 2 and 2.0 are the same number.
pub(super) fn equals(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equals(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equals(a, b)))
        }
        _ => a == b,
    }
}

/// `actual`, with the pattern in place of each part that matches, so that a diff of the two shows
/// only what is wrong.
pub(super) fn aligned(pattern: &Value, actual: &Value) -> Value {
    match (pattern, actual) {
        _ if matches(pattern, actual) => pattern.clone(),
        (Value::Object(table), Value::Object(object)) => {
            let is_missing =
                |key: &String| !object.contains_key(key) && !matches(&table[key], &Value::Null);
            let named = table.iter().filter(|(key, _)| !is_missing(key));
            let mut shown: Map<_, _> =
                named.map(|(key, pattern)| (key.clone(), aligned(pattern, &actual[key]))).collect();
            // One of the others may be what was meant.
            if table.keys().any(is_missing) {
                let others = object.iter().filter(|(key, _)| !table.contains_key(*key));
                shown.extend(others.map(|(key, value)| (key.clone(), value.clone())));
            }
            shown.into()
        }
        (Value::Array(patterns), Value::Array(items)) => {
            let align = |(index, item): (usize, &Value)| {
                patterns.get(index).map_or_else(|| item.clone(), |pattern| aligned(pattern, item))
            };
            items.iter().enumerate().map(align).collect()
        }
        _ => actual.clone(),
    }
}
