//! Puts what a plugin's code declares into its manifest.
//!
//! The code is untrusted, so only the keys named here are taken from it. None of them grants anything.

use serde_json::{Map, Value, json};

use super::manifest_text;

const TOOL_KEYS: [&str; 5] = ["command", "description", "hidden", "inputSchema", "outputSchema"];
const CONSUMER_KEYS: [&str; 3] = ["id", "eventTypes", "targetAction"];
/// Starts the id of each consumer that the code declares, to tell it from those written by hand.
const FROM_CODE: &str = "code.";

/// `manifest` with the tools, event consumers and lifecycle of `catalog`. Other keys that its author
/// has added to an entry stay. None unless the manifest is a JSON object.
pub(super) fn merge(manifest: &str, catalog: &Value) -> Option<String> {
    let old: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).ok()?;
    let tools: Vec<_> = entries(&catalog["tools"])
        .map(|tool| with_text_arguments(update(&old["tools"], tool, &TOOL_KEYS)))
        .collect();

    let declared = |consumer: &Value| {
        let (target, topics) = (&consumer["targetAction"], &consumer["eventTypes"]);
        let id = format!("{FROM_CODE}{}", target.as_str().unwrap_or_default());
        let consumer = json!({"id": id, "eventTypes": topics, "targetAction": target});
        update(&old["eventConsumers"], &consumer, &CONSUMER_KEYS).into()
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

/// The entry of `old` that has the same first key as `new`, with `new`'s values for all `keys`.
fn update(old: &Value, new: &Value, keys: &[&str]) -> Map<String, Value> {
    let same = entries(old).find(|entry| entry[keys[0]] == new[keys[0]]);
    let mut entry = same.and_then(Value::as_object).cloned().unwrap_or_default();
    for key in keys {
        match &new[key] {
            Value::Null | Value::Bool(false) => entry.shift_remove(*key),
            value => entry.insert((*key).into(), value.clone()),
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
        Some(names) => tool.insert("textArguments".into(), names),
        None => tool.shift_remove("textArguments"),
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
        let catalog =
            json!({"tools": [{"command": "add", "hidden": false, "inputSchema": schema}]});
        let add = json!({"command": "add", "displayName": "Add", "inputSchema": schema, "textArguments": ["a"]});
        assert_eq!(merged(old, catalog), json!({"id": "a.b", "tools": [add]}));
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
