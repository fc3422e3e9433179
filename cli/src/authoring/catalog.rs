//! Puts what a plugin's code declares into its manifest.
//!
//! The code is untrusted, so only the keys named here are taken from it. None of them grants anything.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::manifest_text;

const TOOL_KEYS: [&str; 5] = ["command", "description", "hidden", "inputSchema", "outputSchema"];
const TEXT_ARGUMENTS: &str = "textArguments";
const CONSUMER_KEYS: [&str; 3] = ["id", "eventTypes", "targetAction"];
/// Starts the id of each consumer that the code declares, to tell it from those written by hand.
const FROM_CODE: &str = "code.";

/// `manifest` with the tools, event consumers and lifecycle of `catalog`. Other keys that its author
/// has added to an entry stay. None unless the manifest is a JSON object.
pub(super) fn merge(manifest: &str, catalog: &Value) -> Option<String> {
    let old = manifest_text::parse(manifest).ok()?;
    let mut old_tools = by_key(&old["tools"], "command");
    let tools: Vec<_> = entries(&catalog["tools"])
        .map(|tool| with_text_arguments(update(&mut old_tools, tool, &TOOL_KEYS)))
        .collect();

    let mut old_consumers = by_key(&old["eventConsumers"], "id");
    let declared = |consumer: &Value| {
        let (target, topics) = (&consumer["targetAction"], &consumer["eventTypes"]);
        let id = format!("{FROM_CODE}{}", target.as_str().unwrap_or_default());
        let consumer = json!({"id": id, "eventTypes": topics, "targetAction": target});
        update(&mut old_consumers, &consumer, &CONSUMER_KEYS).into()
    };
    let mut consumers: Vec<Value> = entries(&catalog["eventConsumers"]).map(declared).collect();
    let by_hand = entries(&old["eventConsumers"])
        .filter(|it| !it["id"].as_str().is_some_and(|id| id.starts_with(FROM_CODE)));
    consumers.extend(by_hand.cloned());

    let lifecycle =
        entries(catalog.get("lifecycle").unwrap_or(&old["lifecycle"])).cloned().collect();
    [("tools", tools), ("eventConsumers", consumers), ("lifecycle", lifecycle)]
        .into_iter()
        .filter(|(key, list)| !list.is_empty() || old.get(key).is_some())
        .try_fold(manifest.to_owned(), |text, (key, list)| {
            manifest_text::set(&text, key, &list.into())
        })
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A warning for each tool of `manifest` that `catalog` lacks, if its author had added keys to it.
pub(super) fn losses(manifest: &str, catalog: &Value) -> Vec<String> {
    let (old, new) =
        (manifest_text::parse(manifest).unwrap_or_default(), by_key(&catalog["tools"], "command"));
    let loss = |tool: &Value| {
        let command = tool["command"].as_str().filter(|command| !new.contains_key(command))?;
        let mut own = tool.as_object()?.clone();
        own.retain(|key, _| !TOOL_KEYS.contains(&key.as_str()) && key != TEXT_ARGUMENTS);
        let own = (!own.is_empty()).then_some(Value::from(own))?;
        Some(format!(
            "the code has no tool {command}, so its entry is gone; if you renamed it, add {own} to the new one"
        ))
    };
    entries(&old["tools"]).filter_map(loss).collect()
}

fn by_key<'a>(list: &'a Value, key: &str) -> HashMap<&'a str, &'a Value> {
    entries(list).filter_map(|entry| Some((entry[key].as_str()?, entry))).collect()
}

/// Takes the entry of `old` that `new` names by its first key, and gives it `new`'s values for `keys`.
/// Null and false remove a key. One that `new` leaves out is the author's to write.
fn update(old: &mut HashMap<&str, &Value>, new: &Value, keys: &[&str]) -> Map<String, Value> {
    let same = new[keys[0]].as_str().and_then(|name| old.remove(name));
    let mut entry = same.and_then(Value::as_object).cloned().unwrap_or_default();
    for key in keys {
        match new.get(key) {
            None => None,
            Some(Value::Null | Value::Bool(false)) => entry.shift_remove(*key),
            Some(value) => entry.insert((*key).into(), value.clone()),
        };
    }
    entry
}

/// Slash text fills the required arguments in their order, or else the first argument.
fn with_text_arguments(mut tool: Map<String, Value>) -> Value {
    let schema = tool.get("inputSchema").filter(|_| !tool.contains_key("hidden"));
    let names = schema.map(|schema| match entries(&schema["required"]).next() {
        Some(_) => schema["required"].clone(),
        None => schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .take(1)
            .cloned()
            .collect(),
    });
    match names {
        Some(names) => tool.insert(TEXT_ARGUMENTS.into(), names),
        None => tool.shift_remove(TEXT_ARGUMENTS),
    };
    tool.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(manifest: Value, catalog: Value) -> Value {
        serde_json::from_str(&merge(&manifest.to_string(), &catalog).unwrap()).unwrap()
    }

    #[test]
    fn the_code_decides_the_tools_and_the_authors_own_keys_stay() {
        let old = json!({"id": "a.b", "tools": [
            {"command": "gone"},
            {"command": "add", "displayName": "Add", "hidden": true, "outputSchema": {}},
        ]});
        let schema = json!({"properties": {"a": {}, "b": {}}});
        let catalog = json!({"tools": [{"command": "add", "hidden": false, "inputSchema": schema, "outputSchema": null}]});
        let add = json!({"command": "add", "displayName": "Add", "inputSchema": schema, "textArguments": ["a"]});
        assert_eq!(merged(old, catalog), json!({"id": "a.b", "tools": [add]}));
    }

    #[test]
    fn an_entry_is_copied_once_and_keeps_a_schema_that_the_code_is_silent_on() {
        let mine = json!({"command": "a", "outputSchema": {}});
        let new = merged(
            json!({"tools": [mine]}),
            json!({"tools": [{"command": "a"}, {"command": "a"}]}),
        );
        assert_eq!(new["tools"], json!([mine, {"command": "a"}]));
    }

    #[test]
    fn the_authors_keys_of_a_removed_tool_are_in_a_warning() {
        let wipe = json!({"command": "wipe", "annotations": {"destructiveHint": true}});
        let old = json!({"tools": [wipe, {"command": "plain", "description": "From the code"}]});
        let warnings = losses(&old.to_string(), &json!({"tools": [{"command": "erase"}]}));
        assert!(
            matches!(&warnings[..], [it] if it.contains(r#"{"annotations":{"destructiveHint":true}}"#))
        );
    }

    #[test]
    fn the_code_cannot_give_itself_a_capability() {
        let more = json!(["network.http"]);
        let catalog =
            json!({"capabilities": more, "tools": [{"command": "a", "capabilities": more}]});
        assert_eq!(
            merged(json!({"id": "a.b"}), catalog),
            json!({"id": "a.b", "tools": [{"command": "a"}]})
        );
    }

    #[test]
    fn consumers_written_by_hand_stay_and_those_of_removed_code_go() {
        let consumer = |id, target| json!({"id": id, "eventTypes": ["t"], "targetAction": target});
        let mut filtered = consumer("code.kept", "kept");
        filtered["filter"] = json!({"level": "high"});
        let old = json!({"eventConsumers": [consumer("code.gone", "gone"), consumer("a", "a"), filtered]});
        let new = merged(old, json!({"eventConsumers": [consumer("kept", "kept")]}));
        assert_eq!(new["eventConsumers"], json!([filtered, consumer("a", "a")]));
    }
}
