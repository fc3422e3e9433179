//! Generated requests, outputs, cards, manifests and filters get an answer or a typed error.

use chattree_host::{Content, ErrorKind, Package, Request};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use super::for_all;
use crate::cli::ECHO;
use crate::support::{TestHost, files_under, manifest, package, repository};

/// Short string literals from the sources under `folder`: the keys and words that they look for.
fn vocabulary(folder: &str) -> Vec<String> {
    let mut words: Vec<_> = files_under(&repository().join(folder))
        .into_iter()
        .flat_map(|path| {
            std::fs::read_to_string(path).unwrap().split('"').map(str::to_owned).collect::<Vec<_>>()
        })
        .filter(|word| {
            (1..24).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
        .collect();
    words.sort();
    words.dedup();
    words
}

fn any_json(words: Vec<String>) -> BoxedStrategy<Value> {
    let edges = json!([
        null,
        true,
        0,
        -1,
        0.5,
        1e300,
        i64::MIN,
        i64::MAX,
        u64::MAX,
        "",
        "1",
        "*",
        "../x",
        "\u{0}\u{1b}",
        "9999-12-31T23:59:59Z",
        "* * * * *"
    ]);
    let leaf = prop_oneof![
        3 => select(edges.as_array().unwrap().clone()),
        2 => select(words.clone()).prop_map(Value::from),
        1 => (".{0,6}", select(vec![1, 1, 700])).prop_map(|(text, times)| text.repeat(times).into()),
    ];
    let nest = move |inner: BoxedStrategy<Value>| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            object(words.clone(), inner)
        ]
    };
    leaf.prop_recursive(3, 40, 6, nest).boxed()
}

fn object(keys: Vec<String>, values: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((select(keys), values), 0..12)
        .prop_map(|members| Map::from_iter(members).into())
}

#[test]
fn every_request_gets_a_well_formed_reply() {
    let for_operation = |name: &'static str| {
        let namespace = name.trim_start_matches("chattree.").split('.').next().unwrap();
        let file = format!("adapter/src/interfaces/{namespace}.rs");
        let words =
            vocabulary(if repository().join(&file).exists() { &file } else { "adapter/src" });
        object(words.clone(), any_json(words)).prop_map(move |payload| (name, payload))
    };
    let requests = proptest::strategy::Union::new(
        chattree_adapter::operations().map(|(name, _)| for_operation(name)),
    );
    let host = TestHost::new();
    // Nothing that leaves the home, since a generated address could be anyone's.
    let local = [
        "database.sql",
        "scheduler.task",
        "ui.components",
        "files.*",
        "chattree.*",
        "chat.history.read",
        "notifications.*",
        "share.*",
    ];
    let relay = OnceCell::new();
    for_all(3000, requests, async |(name, payload)| {
        let reply = relay.get_or_init(|| host.relay(&local)).await.raw(name, payload).await;
        let reply: Value = serde_json::from_str(&reply).unwrap();
        assert!(reply["success"] == true || reply["error"].is_string(), "{reply}");
    });
}

#[test]
fn every_output_is_a_result_within_the_limits_of_cards() {
    let words = [vocabulary("adapter/src/card.rs"), vocabulary("adapter/src/output.rs")].concat();
    let part = || object(words.clone(), any_json(words.clone()));
    let kind = || {
        select(vec![
            "text",
            "badge",
            "progress",
            "key_value",
            "list",
            "button_row",
            "divider",
            "card",
            "direct",
            "error",
        ])
    };
    let typed = || {
        (part(), kind()).prop_map(|(mut part, kind)| {
            part["type"] = kind.into();
            part
        })
    };
    let card = (part(), prop::collection::vec(typed(), 0..70)).prop_map(|(mut card, elements)| {
        card["elements"] = elements.into();
        json!({"type": "card", "ui": card})
    });
    let (host, echo) = (TestHost::new(), OnceCell::new());
    let manifest =
        json!({"entrypoint": "run", "outputOffset": 0x20_0000, "capabilities": ["ui.components"]});
    let package = package("echo", ECHO, manifest);
    for_all(300, prop_oneof![typed(), card], async |output| {
        echo.get_or_init(|| host.add(&package)).await;
        match host
            .invoke(Request::text("echo", output.to_string()))
            .await
            .map(|output| output.content)
        {
            Ok(Content::Card { card, .. }) => assert!(
                card.elements.len() <= 60 && card.title.unwrap_or_default().chars().count() <= 100
            ),
            Ok(_) => {}
            Err(error) => assert!(
                matches!(
                    error.kind(),
                    ErrorKind::Plugin | ErrorKind::PermissionDenied | ErrorKind::InputTooLarge
                ),
                "{error}"
            ),
        }
    });
}

fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(key, child)| pointers(child, &format!("{path}/{key}")))
        .chain([path.to_owned()])
        .collect()
}

#[test]
fn a_manifest_with_any_value_changed_is_refused_or_works() {
    let field = json!({"name": "n", "type": "string", "description": "today", "required": true});
    let whole = manifest(
        "echo",
        json!({
            "entrypoint": "run", "inputOffset": 0, "outputOffset": 0x20_0000, "maxPayloadSizeBytes": 1000, "aliases": ["e"],
            "capabilities": ["network.webhook_inbound"], "allowedDomains": ["*.example.com"], "allowedNotificationPackages": ["a.b"],
            "tools": [{"command": "echo", "intentContract": {"intent": "i", "description": "d", "validIntents": ["v"], "fields": [field]}}],
            "settings": [{"key": "k", "label": "K", "type": "select", "options": ["x"], "defaultValue": "x", "isSecret": false}],
            "inboundWebhooks": [{"id": "w", "path": "/plugins/org.example.echo/w", "authType": "bearer", "eventType": "news"}],
            "eventConsumers": [{"id": "c", "eventTypes": ["news"], "targetAction": "echo", "filter": {"a": {"not": {"regex": "x"}}, "b": {"in": [1]}}}],
        }),
    );
    let (wasm, places) = (wat::parse_str(ECHO).unwrap(), pointers(&whole, ""));
    Package::from_parts(&whole.to_string(), &*wasm).unwrap();
    let values = any_json(vocabulary("host/src/package"));
    let host = TestHost::new();
    for_all(600, (any::<Index>(), values.clone(), values), async |(place, value, data)| {
        let mut changed = whole.clone();
        *changed.pointer_mut(place.get::<String>(&places)).unwrap() = value;
        let installed =
            async { host.install(&Package::from_parts(&changed.to_string(), &*wasm)?).await };
        let plugin = match installed.await {
            Ok(plugin) => plugin,
            Err(error) => {
                return assert!(
                    matches!(error.kind(), ErrorKind::InvalidManifest | ErrorKind::InvalidModule),
                    "{error}"
                );
            }
        };
        host.tools().await.unwrap();
        host.settings(plugin.id()).unwrap();
        host.send_event(plugin.id(), "news", json!({"a": data, "b": 1})).await.unwrap();
        if let Err(error) =
            host.invoke(Request::arguments(plugin.id().as_str(), json!({"n": 1}))).await
        {
            assert_ne!(error.kind(), ErrorKind::Home, "{error}");
        }
        host.purge(plugin.id()).await.unwrap();
    });
}
