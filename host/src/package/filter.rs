//! The conditions of an event consumer.

use regex::{Regex, RegexBuilder};
use serde_json::{Map, Value};

use crate::base::text::quoted;

/// A manifest holds many patterns, and each is compiled for as long as the plugin is loaded.
const REGEX_BYTES: usize = 256 * 1024;
const MAX_CONDITIONS: usize = 64;

/// Switches that leave out events whose data has the named flag set.
const EXCLUSIONS: [(&str, &str); 3] = [
    ("excludeOngoing", "isOngoing"),
    ("excludeFromMe", "isFromMe"),
    ("excludeGroupSummary", "isGroupSummary"),
];

/// Conditions on keys of an event's data, all of which must hold.
#[derive(Debug)]
pub(crate) struct Filter(Vec<(String, Condition)>);

#[derive(Debug)]
enum Condition {
    OneOf(Vec<Value>),
    /// Text that has one of these in it, whatever the case, or a list with such an element.
    ContainsAny(Vec<Value>),
    Matches(Regex),
    Not(Box<Condition>),
    All(Vec<Condition>),
}

impl Filter {
    pub(crate) fn parse(filter: &Map<String, Value>) -> Result<Self, String> {
        if filter.len() > MAX_CONDITIONS {
            return Err(format!("has {} conditions; keep {MAX_CONDITIONS} at most", filter.len()));
        }
        let mut conditions = Vec::new();
        for (key, value) in filter {
            match (EXCLUSIONS.iter().find(|(switch, _)| switch == key), value) {
                (Some((_, flag)), Value::Bool(true)) => {
                    conditions.push(((*flag).to_owned(), Condition::one_of(value).negated()))
                }
                (Some(_), Value::Bool(false)) => {}
                (Some(_), _) => return Err(format!("{key} must be true or false")),
                (None, _) => {
                    let condition = Condition::parse(value)
                        .map_err(|problem| format!("{}: {problem}", quoted(key)))?;
                    conditions.push((key.clone(), condition));
                }
            }
        }
        Ok(Self(conditions))
    }

    pub(crate) fn accepts(&self, data: &Value) -> bool {
        self.0.iter().all(|(key, condition)| {
            // A key with dots reaches into nested objects, unless the data has that very key.
            let value = data
                .get(key)
                .unwrap_or_else(|| key.split('.').fold(data, |value, part| &value[part]));
            condition.holds(value)
        })
    }
}

impl Condition {
    fn parse(value: &Value) -> Result<Self, String> {
        let Value::Object(operators) = value else { return Ok(Self::one_of(value)) };
        let parse = |(operator, operand): (&String, &Value)| match operator.as_str() {
            "in" => Ok(Self::one_of(operand)),
            "notIn" => Ok(Self::one_of(operand).negated()),
            "contains" | "containsAny" => Ok(Self::ContainsAny(list(operand))),
            "not" => Ok(Self::parse(operand)?.negated()),
            "regex" => {
                let pattern = operand.as_str().ok_or("regex must be text")?;
                let regex = RegexBuilder::new(pattern)
                    .size_limit(REGEX_BYTES)
                    .dfa_size_limit(REGEX_BYTES)
                    .build();
                regex
                    .map(Self::Matches)
                    .map_err(|error| format!("the regex does not compile: {error}"))
            }
            other => Err(format!(
                "{} is not an operator; use in, notIn, contains, containsAny, regex or not",
                quoted(other)
            )),
        };
        operators.iter().map(parse).collect::<Result<_, _>>().map(Self::All)
    }

    fn one_of(value: &Value) -> Self {
        Self::OneOf(list(value))
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    fn holds(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::OneOf(options), _) => options.iter().any(|option| is_same(option, value)),
            (Self::ContainsAny(parts), Value::String(text)) => {
                let text = text.to_lowercase();
                parts
                    .iter()
                    .filter_map(Value::as_str)
                    .any(|part| text.contains(&part.to_lowercase()))
            }
            (Self::ContainsAny(parts), Value::Array(items)) => items
                .iter()
                .any(|item| parts.iter().any(|part| is_same(part, item)) || self.holds(item)),
            (Self::Matches(regex), Value::String(text)) => regex.is_match(text),
            (Self::ContainsAny(_) | Self::Matches(_), _) => false,
            (Self::Not(inner), _) => !inner.holds(value),
            (Self::All(all), _) => all.iter().all(|condition| condition.holds(value)),
        }
    }
}

/// Senders differ in whether they write `1` or `1.0`. Two integers compare exactly.
fn is_same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64()
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_else(|| vec![value.clone()])
}
