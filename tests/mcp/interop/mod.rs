//! The protocol's official clients and its conformance suite.

mod slow;

use serde_json::json;

use crate::cli::resident::{node, text_tool};
use crate::cli::{BINARY, Chattree};
use crate::support::{assert_contains, guests};

#[test]
#[ignore = "interop"]
fn the_official_client_lists_and_calls_all_three_kinds_of_plugin() {
    let cli = Chattree::with_shared_cache();
    let tally = json!({"entrypoint": "chattree_dispatch", "capabilities": ["storage.private", "ui.components"]});
    cli.add("tally", guests::wasm("tally-legacy"), tally);
    cli.add("greet", guests::wasm("hello-component"), json!({}));
    let schema = json!({"properties": {"city": {"type": "string"}, "more": true}});
    cli.add_extension("sky", &["tools.register"], text_tool("get_weather", schema, "Sunny"));
    let calls = json!([
        {"name": "tally", "arguments": {"action": "add", "name": "tea", "amount": 2}},
        {"name": "tally"},
        {"name": "greet", "arguments": {"input": "MCP"}},
        {"name": "get_weather", "arguments": {"city": "Lima"}},
        {"name": "tally", "arguments": {"action": "fly"}},
    ]);

    let home = cli.home();
    let seen = node(
        &cli,
        include_str!("client.mjs"),
        &[BINARY, home.to_str().unwrap(), &calls.to_string()],
    );
    assert_eq!(seen["tools"], json!(["greet", "sky", "get_weather", "tally"]));
    let text = |index: usize| super::text(&seen["results"][index]);
    assert_eq!([text(0), text(2), text(3)], ["tea: 2", "Hello, MCP", "Sunny"]);
    assert_contains(text(1), "tea  2");
    assert_eq!(seen["results"][1]["structuredContent"]["type"], "card");
    assert_eq!(seen["results"][4]["isError"], true);
}
