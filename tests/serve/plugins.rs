use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::Server;
use crate::cli::{Chattree, request};
use crate::support::assert_contains;

fn archive(cli: &Chattree, folder: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["plugin.json", "plugin.wasm"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&std::fs::read(cli.path(folder).join(name)).unwrap()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn states(plugin: &Value) -> Vec<&str> {
    plugin["capabilities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["state"].as_str().unwrap())
        .collect()
}

#[test]
fn a_plugin_is_installed_updated_disabled_and_removed() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let install = |version: &str, query: &str| {
        cli.echo(json!({"version": version, "capabilities": ["network.http", "files.read"]}));
        server.request("POST", &format!("/v1/plugins{query}"), archive(&cli, "echo"))
    };
    // The first is the storage that every legacy plugin has.
    assert_eq!(states(&install("2.0.0", "").expect(200)), ["granted", "undecided", "undecided"]);
    assert_eq!(
        states(&install("2.0.0", "?grant=files.read").expect(200)),
        ["granted", "undecided", "granted"]
    );
    install("1.0.0", "").error(409, "conflict");
    assert_contains(install("3.0.0", "?grant=files.reed").error(400, "usage"), "files.read");
    assert_contains(install("3.0.0", "?forse=true").error(400, "usage"), "force");
    assert_eq!(states(&install("1.0.0", "?force=true&grantAll=true").expect(200)), ["granted"; 3]);
    server.request("POST", "/v1/plugins", "not a ZIP").error(422, "invalid-package");

    let mut listed = server.get("/v1/plugins")["items"].take();
    assert_eq!(listed[0], server.get("/v1/plugins/echo"));
    for capability in listed[0]["capabilities"].as_array_mut().unwrap() {
        capability.as_object_mut().unwrap().remove("description").unwrap();
    }
    assert_eq!(listed, cli.json(&["list"], 0));

    let call = || server.request("POST", "/v1/invoke", r#"{"line": "/echo hi"}"#);
    assert_eq!(server.ok("PATCH", "/v1/plugins/echo", json!({"enabled": false}))["enabled"], false);
    call().error(409, "disabled");
    server.ok("PATCH", "/v1/plugins/org.example.echo", json!({"enabled": true}));
    call().expect(200);
    server.ok("DELETE", "/v1/plugins/echo", Value::Null);
    call().error(404, "not-found");
}

#[test]
fn data_outlives_an_uninstall_unless_it_is_purged() {
    let cli = Chattree::new();
    cli.add_relay();
    let server = Server::start(&cli);
    let relay = |operation: &str| {
        let text = request(operation, json!({"key": "k", "value": "kept"}));
        server.ok("POST", "/v1/invoke", json!({"target": "relay", "text": text})).to_string()
    };
    relay("storage.set");
    for (query, is_kept) in [("", true), ("?purge=true", false)] {
        server.ok("DELETE", &format!("/v1/plugins/relay{query}"), Value::Null);
        server.request("POST", "/v1/plugins", archive(&cli, "relay")).expect(200);
        assert_eq!(relay("storage.get").contains("kept"), is_kept);
    }
}

#[test]
fn a_denial_is_lifted_by_a_grant_or_for_one_call() {
    let cli = Chattree::with_shared_cache();
    cli.add(
        "tally",
        crate::support::guests::wasm("tally"),
        json!({"capabilities": ["storage.private"]}),
    );
    let (server, grant) = (Server::start(&cli), "/v1/plugins/tally/grants/storage.private");
    let add = || server.request("POST", "/v1/invoke", r#"{"line": "/tally add tea"}"#);
    assert_eq!(states(&server.ok("DELETE", grant, Value::Null)), ["revoked"]);
    let mut denial = add().expect(403);
    let remedy = denial.as_object_mut().unwrap().remove("remedy").unwrap();
    assert_contains(remedy, "PUT /v1/plugins/org.example.tally/grants/storage.private");
    assert_eq!(denial, cli.json(&["run", "tally", "add", "tea"], 1));

    let once = json!({"line": "/tally add tea", "grant": ["storage.private"]});
    assert_eq!(server.ok("POST", "/v1/invoke", once)["text"], "tea: 1");
    add().expect(403);
    assert_eq!(states(&server.ok("PUT", grant, Value::Null)), ["granted"]);
    assert_eq!(add().expect(200)["text"], "tea: 2");
    let undeclared = server.request("PUT", "/v1/plugins/tally/grants/network.http", "");
    assert_contains(undeclared.error(400, "usage"), "does not declare");
}

#[test]
fn settings_are_typed_and_a_secret_is_never_given_back() {
    let cli = Chattree::new();
    cli.add_echo(json!({"settings": [
        {"key": "size", "type": "number", "defaultValue": "3"},
        {"key": "key", "isSecret": true},
        {"key": "unit", "type": "select", "options": ["C", {"value": "F", "label": "Fahrenheit"}]},
    ]}));
    let (server, path) = (Server::start(&cli), "/v1/plugins/echo/settings");
    server.ok("PUT", &format!("{path}/size"), json!({"value": 5}));
    server.ok("PUT", &format!("{path}/key"), json!({"value": "hunter2"}));
    let settings = server.get(path)["items"].take();
    assert_eq!([&settings[0]["value"], &settings[1]["value"]], [&json!(5), &Value::Null]);
    assert_eq!(settings[1]["isSet"], true);
    assert_eq!(
        settings[2]["options"],
        json!([{"value": "C", "label": null}, {"value": "F", "label": "Fahrenheit"}])
    );

    server.request("PUT", &format!("{path}/size"), r#"{"value": "big"}"#).error(400, "usage");
    assert_contains(
        server.request("PUT", &format!("{path}/size"), "").error(400, "usage"),
        "value",
    );
    assert_eq!(cli.ok(&["config", "echo", "size"]), "5\n");
    server.ok("DELETE", &format!("{path}/size"), Value::Null);
    assert_eq!(server.get(path)["items"][0]["value"], 3);
}
