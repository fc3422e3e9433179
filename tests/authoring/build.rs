//! `build`, as far as it needs no toolchain.

use std::process::Stdio;

use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{edit_manifest, read, with_wat_project};
use crate::cli::{Chattree, finish};
use crate::support::assert_contains;

fn checksum(cli: &Chattree, name: &str) -> String {
    hex::encode(Sha256::digest(std::fs::read(cli.path(name)).unwrap()))
}

#[test]
fn only_the_checksum_changes_in_a_manifest_however_it_was_saved() {
    let keys = r#""name" :"Caf\u00e9", "id":"org.example.demo", "version":"1.0.0", "entrypoint":"run",
        "mine": {"wasmSha256": "keep", "n": 1.50}, "primaryCommand": "demo""#;
    for (before, after) in [
        ("{KEYS, \"wasmSha256\" :  \"old\"}", "{KEYS, \"wasmSha256\" :  \"SUM\"}"),
        ("{\"wasmSha256\":null,KEYS}", "{\"wasmSha256\":\"SUM\",KEYS}"),
        ("{\n  KEYS\n}\n", "{\n  KEYS,\n  \"wasmSha256\": \"SUM\"\n}\n"),
        ("\u{feff}{\r\n\tKEYS\r\n}", "\u{feff}{\r\n\tKEYS,\r\n\t\"wasmSha256\": \"SUM\"\r\n}"),
    ] {
        let cli = with_wat_project();
        cli.write("demo/plugin.json", before.replace("KEYS", keys));
        cli.write("demo/plugin.wat", format!("\u{feff}{}", read(&cli, "demo/plugin.wat")));
        cli.ok(&["build", "demo"]);
        let expected =
            after.replace("KEYS", keys).replace("SUM", &checksum(&cli, "demo/plugin.wasm"));
        assert_eq!(read(&cli, "demo/plugin.json"), expected);
        cli.ok(&["validate", "demo"]);
    }
}

#[test]
fn a_failed_build_says_where_and_keeps_the_last_good_one() {
    let cli = with_wat_project();
    cli.ok(&["build", "demo"]);
    cli.write("demo/plugin.wat", "(module\n  (oops))");
    assert_contains(cli.error(&["build", "demo"], 2, "invalid-module"), "plugin.wat:2:4");
    assert_eq!(cli.ok(&["run", "demo"]), "Hello, World\n");
}

#[test]
fn the_binary_goes_to_wasm_path_but_never_outside_or_over_a_source() {
    let cli = with_wat_project();
    let source = read(&cli, "demo/plugin.wat");
    for path in ["../escaped.wasm", "plugin.wat", "plugin.json"] {
        edit_manifest(&cli, "demo", json!({"wasmPath": path}));
        assert_contains(cli.error(&["build", "demo"], 2, "invalid-manifest"), "wasmPath");
    }
    assert!(!cli.path("escaped.wasm").exists());
    assert_eq!(read(&cli, "demo/plugin.wat"), source);

    edit_manifest(&cli, "demo", json!({"wasmPath": "out\\demo.wasm"}));
    cli.ok(&["build", "demo"]);
    assert_contains(read(&cli, "demo/plugin.json"), &checksum(&cli, "demo/out/demo.wasm"));
}

#[test]
fn a_binary_from_another_toolchain_only_gets_its_checksum() {
    let cli = Chattree::new();
    cli.error(&["build"], 2, "not-found");
    cli.echo(json!({"wasmSha256": "stale"}));
    cli.error(&["run", "echo", "hi"], 2, "invalid-package");
    cli.ok(&["build", "echo"]);
    assert_eq!(cli.ok(&["run", "echo", "hi"]), "hi\n");
    std::fs::remove_file(cli.path("echo/plugin.wasm")).unwrap();
    assert_contains(cli.error(&["build", "echo"], 2, "usage"), "Cargo.toml");
}

#[test]
fn a_missing_tool_is_named_with_the_way_to_install_it() {
    let cli = Chattree::new();
    for (template, tool, remedy) in [
        ("rust", "cargo", "rustup.rs"),
        ("python", "componentize-py", "pip install componentize-py"),
        ("typescript", "jco", "npm install --save-dev @bytecodealliance/jco"),
        ("assemblyscript", "asc", "npm install --save-dev assemblyscript"),
    ] {
        let without_tools = |args: &[&str]| finish(cli.command(args).env("PATH", ""), "");
        without_tools(&["create", "plugin", template, "--template", template]).expect(0);
        let message = without_tools(&["build", template]).expect(2).stderr;
        assert_contains(&message, &format!("{tool} is not installed"));
        assert_contains(&message, remedy);
    }
}

#[tokio::test]
async fn watch_builds_on_a_change_and_outlives_a_mistake() {
    let cli = with_wat_project();
    let source = read(&cli, "demo/plugin.wat");
    let mut watching = tokio::process::Command::from(cli.command(&["build", "demo", "--watch"]));
    watching.env("PATH", "");
    watching.stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut watching = watching.spawn().unwrap();
    let mut lines = BufReader::new(watching.stderr.take().unwrap()).lines();
    let mut wait_for = async |text: &str| {
        let found = async { while !lines.next_line().await.unwrap().unwrap().contains(text) {} };
        // The limit only turns a hang into a failure.
        tokio::time::timeout(std::time::Duration::from_secs(120), found).await.expect(text);
    };
    wait_for("Watching").await;

    cli.write("demo/plugin.wat", "(module (oops))");
    wait_for("plugin.wat:1").await;
    // As editors save: beside the file, and then over it.
    cli.write("demo/draft", source.replace("Hello, World", "Howdy, World"));
    std::fs::rename(cli.path("demo/draft"), cli.path("demo/plugin.wat")).unwrap();
    while cli.run(&["run", "demo"]).stdout != "Howdy, World\n" {
        wait_for("Watching").await;
    }

    // The folder is new, and what is in it makes this a project in another language.
    cli.write("demo/assembly/index.ts", "");
    wait_for("asc is not installed").await;
}
