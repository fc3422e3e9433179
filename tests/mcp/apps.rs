//! What a client with the MCP Apps extension gets, and one without does not. The view itself is tested in a
//! browser.

use serde_json::{Value, json};

use super::Client;
use crate::cli::Chattree;

const MIME_TYPE: &str = "text/html;profile=mcp-app";

fn with_views(cli: &Chattree, mime_type: &str) -> Client {
    let extensions = json!({"io.modelcontextprotocol/ui": {"mimeTypes": [mime_type]}});
    Client::connect_with(cli, "2025-11-25", json!({"extensions": extensions}))
}

/// `/echo`, which can show cards and is also `/say`, and `/relay`, which cannot.
fn home() -> Chattree {
    let cli = Chattree::new();
    cli.add_echo(json!({"capabilities": ["ui.components"], "aliases": ["say"]}));
    cli.add_relay();
    cli
}

fn card() -> Value {
    let button = |line| json!({"label": "Go", "action": "command", "payload": line});
    let buttons = ["/SAY hi", "/relay", "/nothing", "plain words"].map(button);
    json!({"type": "ui", "ui": {"elements": [{"type": "button_row", "buttons": buttons}]}})
}

#[test]
fn a_tool_that_can_show_cards_names_the_view() {
    let cli = home();
    let mut client = with_views(&cli, MIME_TYPE);
    let tools = client.ask("tools/list", json!({}))["tools"].take();
    let uri = &tools[0]["_meta"]["ui"]["resourceUri"];
    assert_eq!(json!([tools[1]["name"], tools[1]["_meta"]]), json!(["relay", null]));
    assert_eq!(client.ask("resources/list", json!({}))["resources"][0]["uri"], *uri);
    let view = client.ask("resources/read", json!({"uri": uri}))["contents"][0].take();
    assert_eq!(view["mimeType"], MIME_TYPE);
    assert_eq!(view["text"].as_str().unwrap().matches("</script").count(), 1);

    let meta = client.call("echo", card())["_meta"].take();
    assert_eq!(meta["chattree/view"]["tools"], json!({"SAY": "echo", "relay": "relay"}));
}

#[test]
fn other_clients_get_nothing_of_it() {
    let cli = home();
    let mut expected = with_views(&cli, MIME_TYPE).call("echo", card());
    expected.as_object_mut().unwrap().remove("_meta");
    for mut client in [Client::connect_as(&cli, "2025-11-25"), with_views(&cli, "text/other")] {
        assert!(!client.ask("tools/list", json!({})).to_string().contains("ui://"));
        assert_eq!(client.ask("resources/list", json!({}))["resources"], json!([]));
        assert_eq!(client.call("echo", card()), expected);
    }
}
