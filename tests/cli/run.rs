use std::io::Write;
#[cfg(unix)]
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use super::{Chattree, finish, request};
use crate::support::{assert_contains, repository};

fn v1(body: &str) -> String {
    format!(
        r#"(module (memory (export "memory") 1)
             (func (export "run") (param i32 i32) (result i32) {body} (i32.const 0)))"#
    )
}

#[test]
fn hello_runs_from_a_folder_a_package_and_an_installed_command() {
    let cli = Chattree::new();
    let example = repository().join("examples/hello");
    assert_eq!(cli.ok(&["run", example.to_str().unwrap(), "World"]), "Hello, World\n");

    cli.echo(json!({"aliases": ["say"]}));
    let package = std::fs::File::create(cli.path("echo.chattree-plugin")).unwrap();
    let mut zip = zip::ZipWriter::new(package);
    for name in ["echo/plugin.json", "echo/plugin.wasm"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&std::fs::read(cli.path(name)).unwrap()).unwrap();
    }
    zip.finish().unwrap();
    assert_eq!(cli.ok(&["run", "echo.chattree-plugin", "dear", "Wörld"]), "dear Wörld\n");

    cli.ok(&["install", "echo.chattree-plugin"]);
    for name in ["/echo", "say", "/SAY", "org.example.echo"] {
        assert_eq!(cli.json(&["run", name, "hi"], 0)["text"], "hi");
    }
}

#[test]
fn an_installed_command_wins_over_a_folder_of_its_name() {
    let cli = Chattree::new();
    cli.echo(json!({"version": "1.0.0"}));
    assert_eq!(cli.ok(&["run", "echo", "folder"]), "folder\n");
    cli.error(&["run", "/echo"], 2, "not-found");
    cli.ok(&["install", "echo"]);
    cli.echo(json!({"version": "2.0.0"}));
    for (name, version) in [("echo", "1.0.0"), ("./echo", "2.0.0"), ("echo/", "2.0.0")] {
        assert_eq!(cli.json(&["inspect", name], 0)["version"], version, "{name}");
    }
    assert_contains(cli.error(&["run", "./gone"], 2, "not-found"), "./gone");
    assert_contains(cli.error(&["run", "/tmp"], 2, "not-found"), "id or command");
}

#[test]
fn options_may_follow_the_text_and_text_may_follow_two_dashes() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    assert_eq!(cli.ok(&["run", "echo", "add", "-5", "--lang", "es"]), "add -5 lang=es\n");
    assert_eq!(cli.ok(&["run", "echo", "--", "--json", "-x"]), "--json -x\n");
}

#[test]
fn text_comes_from_a_file_or_stdin() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    cli.write("marked.txt", "\u{feff}one\ntwo");
    assert_eq!(cli.json(&["run", "echo", "--input-file", "marked.txt"], 0)["text"], "one\ntwo");
    assert_eq!(
        finish(&mut cli.command(&["run", "echo", "--input-file", "-"]), "in").stdout,
        "in\n"
    );

    cli.write("wide.txt", b"\xff\xfeh\0i\0");
    assert_contains(cli.error(&["run", "echo", "--input-file", "wide.txt"], 2, "usage"), "UTF-8");
    assert_contains(cli.error(&["run", "echo", "--input-file", "no.txt"], 2, "usage"), "no.txt");
    cli.write("home/config.toml", "[limits.call]\nmax_payload_bytes = 9");
    cli.error(&["run", "echo", "--input-file", "marked.txt"], 1, "input-too-large");
}

#[test]
fn a_structured_call_reaches_the_chosen_tool() {
    let cli = Chattree::new();
    cli.echo(json!({"tools": [{"command": "echo"}, {"command": "other"}]}));
    let result = cli.json(&["run", "echo", "--tool", "other", "--args", r#"{"n":2}"#], 0);
    assert_eq!(result["data"]["command"], "other", "{result}");
    assert_eq!(result["data"]["payload"]["n"], 2);
    cli.error(&["run", "echo", "--tool", "none"], 2, "not-found");
    for args in ["{", "[]"] {
        cli.error(&["run", "echo", "--args", args], 2, "usage");
    }
}

#[test]
fn a_pipe_gets_markdown_as_it_is_data_as_json_and_cards_as_plain_lines() {
    let cli = Chattree::new();
    cli.echo(json!({"capabilities": ["ui.components"]}));
    let markdown = format!("# Title\n\n* **a**\t{}b", "long ".repeat(60));
    assert_eq!(cli.ok(&["run", "echo", &markdown]), markdown + "\n");
    assert_eq!(cli.ok(&["run", "echo", "[1, 2]"]), "[1,2]\n");

    let card = json!({"type": "card", "displayText": "Above", "ui": {"title": "Title", "elements": [
        {"type": "kv", "items": [{"key": "k", "value": "v"}]},
        {"type": "progress", "value": 0.5, "label": "Done"},
        {"type": "button_row", "buttons": [{"label": "Go", "action": "command", "value": "/echo x"}]},
    ]}});
    assert_eq!(
        cli.ok(&["run", "echo", &card.to_string()]),
        "Above\nTitle\n---\nk  v\n\nDone: 50%\n\n[1] Go → /echo x\n"
    );
    assert_eq!(cli.json(&["run", "echo", &card.to_string()], 0)["card"]["title"], "Title");
}

#[test]
fn a_failed_call_exits_with_1_and_an_unusable_request_with_2() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    let failure = r#"{"success":false,"error":"no luck"}"#;
    assert_eq!(cli.error(&["run", "echo", failure], 1, "plugin"), "no luck");
    let plain = cli.run(&["run", "echo", failure]).expect(1);
    assert_eq!((&*plain.stdout, &*plain.stderr), ("", "error: no luck\n"));

    let spin = v1("(loop (br 0))");
    for (code, mut manifest, status, expected) in [
        (&spin, json!({"fuelLimit": 1000}), 1, "fuel"),
        (&spin, json!({"timeoutMs": 50}), 1, "timeout"),
        (&v1("unreachable"), json!({}), 1, "trap"),
        (&"(module)".into(), json!({}), 2, "invalid-module"),
        (&spin, json!({"version": "one"}), 2, "invalid-manifest"),
        (&spin, json!({"wasmSha256": "0".repeat(64)}), 2, "invalid-package"),
    ] {
        manifest["entrypoint"] = "run".into();
        cli.plugin("bad", code, manifest);
        cli.error(&["run", "./bad"], status, expected);
    }
}

#[test]
fn a_bad_command_line_is_json_too() {
    let cli = Chattree::new();
    assert_contains(cli.error(&["run"], 2, "usage"), "<PLUGIN>");
    assert_contains(cli.error(&["run", "x", "text", "--args", "{}"], 2, "usage"), "--args");
    let plain = cli.run(&["lst"]).expect(2);
    assert_eq!(plain.stdout, "");
    assert_contains(plain.stderr, "list");
    assert_contains(cli.ok(&["--json", "--help"]), "Usage:");
}

#[test]
fn a_denial_names_the_command_that_lifts_it() {
    let cli = Chattree::new();
    cli.echo(json!({"capabilities": ["clipboard.read"]}));
    cli.ok(&["install", "echo"]);
    let denial =
        |name| json!({"type": "permissionDenied", "missingCapabilities": [name]}).to_string();
    let run = ["run", "echo", &denial("clipboard.read")];
    assert_contains(
        cli.run(&run).expect(1).stderr,
        "chattree grant org.example.echo clipboard.read",
    );
    assert_eq!(cli.json(&run, 1)["missingCapabilities"], json!(["clipboard.read"]));
    assert_contains(cli.run(&["run", "echo", &denial("email.read")]).stderr, "plugin.json");
}

#[test]
fn a_grant_on_the_command_line_holds_for_one_run_and_must_be_declared() {
    let cli = Chattree::new();
    cli.relay(json!({"capabilities": ["chattree.notes.read"]}));
    let is_denied = |run: &[&str]| {
        cli.reply(run, "chattree.notes.get", json!({"id": "1"}))["data"]["permissionDenied"] == true
    };
    assert!(!is_denied(&["relay", "--grant", "chattree.notes.*"]));
    assert!(!is_denied(&["relay", "--grant-all"]));
    assert!(is_denied(&["relay"]));
    assert_contains(cli.error(&["run", "relay", "--grant", "email.read"], 2, "usage"), "declare");
    assert_contains(cli.error(&["run", "relay", "--grant", "email.red"], 2, "usage"), "email.read");
}

#[test]
fn events_and_the_trace_go_to_stderr() {
    let cli = Chattree::new();
    cli.relay(json!({"capabilities": ["ui.components"]}));
    let alert = request("ui.alert", json!({"title": "Heads up", "message": "Rain"}));
    let done = cli.run(&["run", "relay", &alert, "--trace", "--json"]).expect(0);
    assert_eq!(done.stdout.parse::<serde_json::Value>().unwrap()["type"], "text");
    for part in ["[info] Heads up: Rain\n", "ui.show", "host calls: 1, fuel: ", "64.00 MiB"] {
        assert_contains(&done.stderr, part);
    }
}

#[test]
fn a_closed_stdout_ends_quietly() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = cli.command(&["run", "echo", "text"]).stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), &*done.stderr), (Some(0), &b""[..]));
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_a_call() {
    let cli = Chattree::new();
    let alert = &request("ui.alert", json!({"message": "started"}))[1..];
    let code = format!(
        r#"(module (import "chattree" "host_call" (func $call (param i32 i32 i32 i32) (result i32)))
             (memory (export "memory") 1) (data (i32.const 8192) {alert:?})
             (func (export "run") (param i32 i32) (result i32)
               (call $call (i32.const 8192) (i32.const {}) (i32.const 1024) (i32.const 512)))
             (func (export "resume") (param i32 i32) (result i32) (loop (br 0)) (i32.const 0)))"#,
        alert.len()
    );
    cli.plugin("spin", code, json!({"entrypoint": "run", "capabilities": ["ui.components"]}));
    let mut child = cli.command(&["run", "spin"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_contains(stderr.next().unwrap().unwrap(), "started");
    finish(cli.program("sh").args(["-c", &format!("kill -INT {}", child.id())]), "").expect(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
