use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Client, text};
use crate::cli::resident::text_tool;
use crate::cli::{Chattree, ECHO};
use crate::support::{assert_contains, files_under};

const CHANGED: &str = "notifications/tools/list_changed";

/// A legacy module whose output is always `text`.
fn saying(text: &str) -> String {
    format!(
        r#"(module (memory (export "memory") 2) (data (i32.const 1024) "{text}")
             (func (export "run") (param i32 i32) (result i32) (i32.const {})))"#,
        text.len()
    )
}

#[test]
fn tools_have_their_manifests_schemas_and_hidden_ones_are_left_out() {
    let cli = Chattree::new();
    let schema =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    cli.add_echo(json!({"tools": [
        {"command": "echo", "displayName": "Echo", "description": "Repeats.", "inputSchema": schema},
        {"command": "secret", "hidden": true},
    ]}));
    let mut client = Client::connect(&cli);
    let annotations = json!({"title": "Echo", "readOnlyHint": false, "destructiveHint": false, "openWorldHint": false});
    assert_eq!(
        client.ask("tools/list", json!({}))["tools"],
        json!([{"name": "echo", "title": "Echo", "description": "Repeats.", "inputSchema": schema, "annotations": annotations}])
    );
    let error = client.error("tools/call", json!({"name": "secret"}));
    assert_eq!(error["code"], -32602);
    assert_contains(&error["message"], "list the tools again");
}

#[test]
fn a_schema_that_would_make_a_client_refuse_the_list_is_mended() {
    let cli = Chattree::new();
    cli.add_echo(json!({"tools": [
        {"command": "echo", "inputSchema": {"properties": {"any": true, "none": false}, "required": "any"}},
        {"command": "bare", "inputSchema": {}},
    ]}));
    let tools = Client::connect(&cli).ask("tools/list", json!({}))["tools"].take();
    assert_eq!(tools[0]["inputSchema"], json!({"type": "object", "properties": {"any": {}}}));
    assert_eq!(tools[1]["inputSchema"], json!({"type": "object", "properties": {}}));
}

#[test]
fn alternatives_bare_arrays_and_foreign_keys_are_mended_and_the_plugin_gets_its_own_keys() {
    let cli = Chattree::with_shared_cache();
    let schema = json!({
        "properties": {"año": {"type": "integer"}},
        "required": ["año"],
        "oneOf": [{"properties": {"tags": {"type": "array"}}}, {"properties": {"tags": {"type": "string"}}}],
    });
    cli.add_probe(json!({"tools": [{"command": "probe", "inputSchema": schema}]}));
    let mut client = Client::connect(&cli);
    let listed = client.ask("tools/list", json!({}))["tools"][0]["inputSchema"].take();
    let alias = listed["required"][0].as_str().unwrap();
    assert!(alias.starts_with("a_o_"), "{alias}");
    let tags = json!({"anyOf": [{"type": "array", "items": {}}, {"type": "string"}]});
    let properties = json!({alias: {"type": "integer", "title": "año"}, "tags": tags});
    assert_eq!(listed, json!({"type": "object", "properties": properties, "required": [alias]}));

    let every_byte = String::from_iter('\0'..='\u{ff}');
    let arguments = json!({"tags": every_byte, alias: 2026});
    let result = client.ask("tools/call", json!({"name": "probe", "arguments": arguments}));
    let received = &result["structuredContent"]["data"]["trigger"]["Arguments"];
    assert_eq!(*received, json!({"tags": every_byte, "año": 2026}).to_string());
}

#[test]
fn long_dotted_and_clashing_names_become_unique_and_route_back() {
    let cli = Chattree::with_shared_cache();
    for (id, command) in [("long1", "a".repeat(100)), ("long2", "a".repeat(100) + "b")] {
        let tools = json!([{"id": "main.tool", "command": command}, {"id": "the.twin", "command": command}]);
        cli.add(
            id,
            saying(id),
            json!({"entrypoint": "run", "primaryCommand": command, "tools": tools}),
        );
    }
    cli.add("search", saying("search"), json!({"entrypoint": "run"}));
    for id in ["one", "two"] {
        cli.add_extension(id, &["tools.register"], text_tool("search", json!({}), id));
    }

    let mut client = Client::connect(&cli);
    let mut names = client.names();
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), 9, "{names:?}");
    for name in &names {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        assert!(is_plain && (1..=64).contains(&name.len()), "{name}");
    }
    // Those two are the probes' own commands.
    names.retain(|name| name != "one" && name != "two");
    let answers: Vec<_> =
        names.iter().map(|name| text(&client.call(name, "")).to_owned()).collect();
    assert_eq!(answers, ["long1", "long1", "long2", "long2", "one", "search", "two"]);
    assert_eq!(names[5], "search");

    cli.ok(&["uninstall", "org.example.search"]);
    let ambiguous = client.error("tools/call", json!({"name": "search"}));
    assert_eq!(ambiguous["code"], -32602);
    cli.ok(&["uninstall", "one"]);
    assert_eq!(text(&client.call("search", "")), "two");
    assert_eq!(text(&client.call(&names[6], "")), "two");
}

#[test]
fn twenty_plugins_are_listed_without_compiling_any() {
    let cli = Chattree::new();
    for n in 0..20 {
        cli.add(&format!("p{n}"), saying(&format!("I am {n}")), json!({"entrypoint": "run"}));
    }
    let cache = cli.home().join("cache");
    std::fs::remove_dir_all(&cache).unwrap();
    let compiled = || files_under(&cache).iter().filter(|path| path.is_file()).count();

    let mut client = Client::connect(&cli);
    assert_eq!((client.names().len(), compiled()), (20, 0));
    assert_eq!(text(&client.call("p7", "")), "I am 7");
    crate::cli::resident::until("its code is cached", || (compiled() == 1).then_some(()));
}

#[test]
fn installing_and_disabling_announce_a_changed_list() {
    let cli = Chattree::new();
    let mut client = Client::connect(&cli);
    assert!(client.names().is_empty());
    cli.add_echo(json!({}));
    client.wait_for("method", CHANGED);
    assert_eq!(client.names(), ["echo"]);
    cli.ok(&["disable", "echo"]);
    client.wait_for("method", CHANGED);
    assert!(client.names().is_empty());
}

#[test]
fn a_client_without_a_handshake_subscribes_to_changes() {
    let cli = Chattree::new();
    let with_meta = |mut params: Value| {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        params
    };
    let mut client = Client::start(&cli);
    client.send(
        "subscriptions/listen",
        with_meta(json!({"notifications": {"toolsListChanged": true}})),
    );
    client.wait_for("method", "notifications/subscriptions/acknowledged");
    cli.add("echo", ECHO, json!({"entrypoint": "run", "outputOffset": 0x20_0000}));
    client.wait_for("method", CHANGED);
    let call = with_meta(json!({"name": "echo", "arguments": {"input": "new"}}));
    assert_eq!(text(&client.ask("tools/call", call)), "new");
}
