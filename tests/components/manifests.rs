//! What a plugin.json adds to a library, and what follows from a binary without one.

use chattree_host::{Capability, ErrorKind, Package};
use serde_json::{Value, json};

use super::binaries::{shapes, with_section};
use super::{bare, failure, host};
use crate::support::assert_contains;

fn described(extra: Value) -> chattree_host::Result<Package> {
    let manifest = json!({"id": "org.example.geo", "version": "1.0.0", "name": "Geometry"});
    Package::from_parts(&crate::network::merged(manifest, extra).to_string(), shapes())
}

#[tokio::test]
async fn a_manifest_gives_names_descriptions_and_limits() {
    let tools = json!([
        {"command": "say", "entrypoint": "echo"},
        {"command": "geo-add", "description": "Adds two numbers."},
    ]);
    let host = host();
    let id = host.add(&described(json!({"tools": tools, "fuelLimit": 1000})).unwrap()).await;
    let tools = host.reopen().tools_of(&id).unwrap();
    let listed: Vec<_> = tools.iter().map(|it| (&*it.name, &*it.description)).collect();
    assert_eq!(
        (&listed[..2], listed.len()),
        (&[("say", "Says it again."), ("geo-add", "Adds two numbers.")][..], 12)
    );
    assert_eq!(tools[1].input_schema["required"], json!(["a", "b"]));
    assert_eq!(host.invoke("/say so").await.unwrap().text(), "so");
    assert_contains(
        failure(host.invoke("/geo-burn 1000").await, ErrorKind::Fuel),
        "raise fuelLimit",
    );
}

#[test]
fn a_tool_that_matches_no_function_is_refused_with_those_that_there_are() {
    let error = described(json!({"tools": [{"command": "subtract"}]})).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidManifest);
    assert_contains(&error, "tools[0]: no function that can be a tool is called \"subtract\"");
    assert_contains(&error, "figures-same");
}

#[test]
fn a_binary_may_give_its_own_version_and_description() {
    let wasm = with_section(with_section(shapes(), "version", b"2.1.0"), "description", b"Draws.");
    let package = bare("a", wasm);
    assert_eq!(
        (&*package.manifest().version, &*package.manifest().description),
        ("2.1.0", "Draws.")
    );
}

#[tokio::test]
async fn a_library_may_import_the_contract_and_declares_what_that_needs() {
    let wat = r#"(component
      (import "chattree:plugin/core@1.0.0" (instance $core (export "now" (func (result s64)))))
      (import "chattree:plugin/storage@1.0.0" (instance))
      (core func $now (canon lower (func $core "now")))
      (core module $m (import "core" "now" (func $now (result i64))) (func (export "now") (result i64) (call $now)))
      (core instance $i (instantiate $m (with "core" (instance (export "now" (func $now))))))
      (func (export "now") (result s64) (canon lift (core func $i "now"))))"#;
    let (host, package) = (host(), bare("clock", wat));
    assert_eq!(package.capabilities(), [] as [Capability; 0]);
    host.add(&package).await;
    host.clock.set(crate::support::time("2026-02-01T00:00:00Z"));
    let now = crate::support::millis("2026-02-01T00:00:00Z");
    assert_eq!(host.invoke("/clock-now").await.unwrap().text(), now.to_string());
}

#[test]
fn a_file_that_cannot_be_called_says_why() {
    for (bytes, expected) in [
        (b"<!DOCTYPE html>".to_vec(), "it is not WebAssembly"),
        (shapes()[..200].to_vec(), "unexpected end-of-file"),
        (
            wat::parse_str(r#"(module (func (export "add")))"#).unwrap(),
            "a core module but no WASI command",
        ),
        (wat::parse_str("(component)").unwrap(), "exports no function"),
        (wat::parse_str("(component)").unwrap(), "`plugin` or `extension` world"),
    ] {
        let error = Package::from_binary("a.wasm", bytes).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule);
        assert_contains(error, expected);
    }
}
