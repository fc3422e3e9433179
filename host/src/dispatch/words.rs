//! Reads slash text as the arguments that a tool's `textArguments` name.

use serde_json::{Map, Value};

/// `names` each get one word, and the last gets the rest. Every value is a string, or for an array the
/// strings between commas; checking them against the schema makes numbers and booleans of those.
///
/// Text that is a JSON object of the tool's `properties` is taken as it is.
pub(super) fn arguments(text: &str, names: &[String], properties: &Value) -> Map<String, Value> {
    let is_known = |name: &String| properties.get(name).is_some();
    if let Ok(object) = serde_json::from_str::<Map<_, _>>(text)
        && !object.is_empty()
        && object.keys().all(is_known)
    {
        return object;
    }
    let (mut arguments, mut rest) = (Map::new(), text.trim());
    for (index, name) in names.iter().enumerate() {
        let split = rest.split_once(char::is_whitespace).filter(|_| index + 1 < names.len());
        let (word, after) = split.unwrap_or((rest, ""));
        if !word.is_empty() {
            arguments.insert(name.clone(), value(word, &properties[name]));
        }
        rest = after.trim_start();
    }
    arguments
}

fn value(text: &str, schema: &Value) -> Value {
    let is_array = |schema: &Value| {
        let kind = &schema["type"];
        kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&"array".into()))
    };
    match is_array(schema) || schema["anyOf"].get(0).is_some_and(is_array) {
        true => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
        false => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str, names: &[&str]) -> Value {
        let properties = json!({
            "city": {"type": "string"},
            "days": {"type": "integer"},
            "tags": {"type": "array"},
            "more": {"anyOf": [{"type": "array"}, {"type": "null"}]},
        });
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        arguments(text, &names, &properties).into()
    }

    #[test]
    fn each_name_gets_a_word_and_the_last_gets_the_rest() {
        assert_eq!(
            read("3 \t New  York", &["days", "city"]),
            json!({"days": "3", "city": "New  York"})
        );
        assert_eq!(read("3", &["days", "city"]), json!({"days": "3"}));
        assert_eq!(read(" ", &["city"]), json!({}));
    }

    #[test]
    fn commas_separate_the_items_of_an_array() {
        assert_eq!(read("tea, oat milk,", &["tags"]), json!({"tags": ["tea", "oat milk"]}));
        assert_eq!(read("tea", &["more"]), json!({"more": ["tea"]}));
    }

    #[test]
    fn json_is_arguments_only_if_its_keys_are_the_tools() {
        assert_eq!(read(r#"{"days": 2}"#, &["city"]), json!({"days": 2}));
        assert_eq!(read(r#"{"other": 2}"#, &["city"]), json!({"city": r#"{"other": 2}"#}));
    }
}
