//! Packages, permissions, the runtime and the first services.

mod calls;
mod cards;
mod contract;
mod diagnostics;
mod home;
mod install;
pub(crate) mod isolation;
mod layers;
mod legacy_abi;
mod logs;
mod manifests;
mod manual;
mod packages;
mod permissions;
mod reference;
mod sandbox;
mod settings;
mod storage;
mod twins;
mod write_lock;

/// Greets its input through ABI v1.
const HELLO: &str = include_str!("../../examples/hello/plugin.wat");

/// A legacy module whose export `run` has this body, with `items` beside it.
fn module(items: &str, body: &str) -> String {
    format!(
        r#"(module {items} (memory (export "memory") 1) (func (export "run") (param i32 i32) (result i32) {body}))"#
    )
}

/// WebAssembly text that puts `text` at `offset`.
fn data(offset: u32, text: &str) -> String {
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    format!(r#"(data (i32.const {offset}) "{escaped}")"#)
}

/// A legacy module that always outputs `text`.
fn saying(text: &str) -> String {
    module(&data(1024, text), &format!("(i32.const {})", text.len()))
}

/// A package of a module from [`module`].
fn legacy(command: &str, wat: &str, mut manifest: serde_json::Value) -> chattree_host::Package {
    manifest["entrypoint"] = if wat == HELLO { "hello" } else { "run" }.into();
    crate::support::package(command, wat, manifest)
}
