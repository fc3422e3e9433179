use chattree_assistant::{Catalog, result_text};
use chattree_host::Request;
use serde_json::{Map, Value, json};

use super::echo;
use crate::support::TestHost;

#[tokio::test]
async fn a_models_call_reaches_the_plugin_with_its_own_keys() {
    let host = TestHost::new();
    let schema = json!({"properties": {"año": {"type": "integer"}}});
    host.probe_as("probe", json!({"tools": [{"command": "probe", "inputSchema": schema}]})).await;
    let catalog = Catalog::new(host.tools().await.unwrap());
    let tool = catalog.find("probe").unwrap();

    let alias = tool.input_schema()["properties"].as_object().unwrap().keys().next().cloned();
    let alias = alias.filter(|alias| alias.is_ascii()).unwrap();
    let output = host.invoke(tool.request(Map::from_iter([(alias, json!(2026))]))).await.unwrap();
    let call: Value = serde_json::from_str(&result_text(&output)).unwrap();
    assert_eq!(call["trigger"]["Arguments"], r#"{"año":2026}"#);
    assert!(catalog.find("absent").is_none());
}

#[tokio::test]
async fn a_card_is_plain_lines_and_a_blank_result_is_not_blank() {
    let host = TestHost::new();
    host.add(&echo(json!({"capabilities": ["ui.components"]}))).await;
    let text_of =
        async |text: String| result_text(&host.invoke(Request::text("echo", text)).await.unwrap());
    let card = json!({"title": "Trip", "badge": "NEW", "elements": [
        {"type": "key_value", "items": [{"label": "東京", "value": "a\nb"}, {"label": "x", "value": ""}]},
        {"type": "progress", "value": 40, "label": "Packed"},
        {"type": "divider"},
        {"type": "list", "items": [{"title": "Hat\u{1b}", "subtitle": "red"}]},
        {"type": "button_row", "buttons": [{"label": "Go", "payload": "/echo go"}]},
    ]});
    let lines = [
        "Ready",
        "",
        "Trip  [NEW]",
        "---",
        "東京  a",
        "      b",
        "x",
        "",
        "Packed: 40%",
        "---",
        r"• Hat\u{1b}",
        "  red",
        "",
        "[1] Go → /echo go",
    ];
    let result = json!({"type": "ui", "displayText": "Ready", "ui": card});
    assert_eq!(text_of(result.to_string()).await, lines.join("\n"));
    assert_eq!(text_of(" ".into()).await, "(no text)");
}
