//! What real toolchains make of the sources in `guests`. `scripts/foreign-guests` builds them.

use serde_json::{Value, json};

use crate::cli::resident::node;
use crate::cli::{BINARY, Chattree};
use crate::network::servers::{WebServer, reply};
use crate::support::{assert_contains, repository};

/// With `NAME.wasm` in its working folder, and a folder of papers whose path this gives.
fn with_guest(name: &str) -> (Chattree, String) {
    let cli = Chattree::with_shared_cache();
    let built = repository().join(format!("target/interop/foreign/{name}.wasm"));
    cli.write(&format!("{name}.wasm"), std::fs::read(built).expect("scripts/interop builds it"));
    cli.write(
        "home/config.toml",
        "[limits]\ncall.default_timeout_ms = 60_000\naccess.folder_bytes = 1_000_000",
    );
    cli.write("papers/a.txt", "three little\nwords\n");
    cli.write("secret.txt", "not for plugins");
    let papers = cli.path("papers").canonicalize().unwrap().to_str().unwrap().to_owned();
    (cli, papers)
}

#[track_caller]
fn call(cli: &Chattree, tool: &str, arguments: Value) -> Value {
    cli.json(&["run", tool, "--validate", "--args", &arguments.to_string()], 0)
}

#[track_caller]
fn refused(cli: &Chattree, tool: &str, arguments: Value) -> String {
    cli.error(&["run", tool, "--args", &arguments.to_string()], 1, "plugin")
}

#[test]
#[ignore = "interop"]
fn a_python_component_reads_and_writes_a_granted_folder() {
    let (cli, papers) = with_guest("papers");
    let commands = cli.json(&["install", "papers.wasm"], 0)["commands"].take();
    assert_eq!(
        commands,
        json!([
            "papers-count-words",
            "papers-link",
            "papers-list-folder",
            "papers-save",
            "papers-variable"
        ])
    );
    let path = |name: &str| format!("{papers}/{name}");
    refused(&cli, "papers-count-words", json!({"path": path("a.txt")}));

    cli.ok(&["grant", "local.papers", "--folder", "papers"]);
    let calls = json!([
        {"name": "papers-count-words", "arguments": {"path": path("a.txt")}},
        {"name": "papers-count-words", "arguments": {"path": path("../secret.txt")}},
    ]);
    let client = include_str!("../mcp/interop/client.mjs");
    let seen = node(&cli, client, &[BINARY, cli.home().to_str().unwrap(), &calls.to_string()]);
    assert_eq!(
        seen["results"][0]["structuredContent"]["data"],
        json!({"lines": 2, "words": 3, "longest": "little"})
    );
    assert_eq!(seen["results"][1]["isError"], true);
    assert_contains(
        refused(&cli, "papers-save", json!({"path": path("b.txt"), "text": "b"})),
        "--folder-rw",
    );

    cli.ok(&["grant", "local.papers", "--folder-rw", "papers"]);
    call(&cli, "papers-save", json!({"path": path("b.txt"), "text": "añ"}));
    assert_eq!(std::fs::read_to_string(path("b.txt")).unwrap(), "añ");
    assert_contains(
        refused(&cli, "papers-link", json!({"target": "../secret.txt", "path": path("l")})),
        "no links",
    );
    let flood = json!({"path": path("c.txt"), "text": "x".repeat(1000), "times": 2000});
    assert_contains(refused(&cli, "papers-save", flood), "quota");
    assert_eq!(
        cli.json(&["run", "papers-list-folder", &papers], 0)["data"],
        json!(["a.txt", "b.txt", "c.txt"])
    );

    cli.ok(&["config", "local.papers", "CITY", "Oslo"]);
    let variable = |name| cli.json(&["run", "papers-variable", name], 0)["data"].take();
    assert_eq!([variable("CITY"), variable("CHATTREE_HOME")], [json!("Oslo"), Value::Null]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "interop"]
async fn a_javascript_component_fetches_from_a_granted_host() {
    let server = WebServer::start("http", |_| reply(200, &[], "a page")).await;
    let (cli, _) = with_guest("pages");
    assert_contains(cli.run(&["install", "pages.wasm"]).expect(0).stderr, "--domain HOST");
    assert_eq!(
        call(&cli, "pages-describe", json!({"shape": {"circle": 1.5}}))["text"],
        "a circle of radius 1.5"
    );
    assert_eq!(call(&cli, "pages-next", json!({"n": u64::MAX - 1}))["data"], u64::MAX);

    let url = json!({"url": server.named("127.0.0.1")});
    assert_contains(
        refused(&cli, "pages-fetch-text", url.clone()),
        "chattree grant local.pages --domain 127.0.0.1",
    );
    let hint = cli.run(&["grant", "local.pages", "--domain", "127.0.0.1"]).expect(0).stderr;
    assert_contains(hint, "chattree grant local.pages network.local");
    assert!(server.seen().is_empty());
    cli.ok(&["grant", "local.pages", "network.local"]);
    assert_eq!(call(&cli, "pages-fetch-text", url)["text"], "a page");
}

#[test]
#[ignore = "interop"]
fn a_go_command_takes_stdin_arguments_and_files() {
    let (cli, papers) = with_guest("wc");
    cli.ok(&["install", "wc.wasm", "--folder-rw", "papers"]);
    assert_eq!(cli.ok(&["run", "wc", "one two"]), "2\n");
    let (file, count) = (format!("{papers}/a.txt"), format!("{papers}/count.txt"));
    assert_eq!(call(&cli, "wc", json!({"args": [file]}))["text"], format!("3 {file}\n"));
    call(&cli, "wc", json!({"args": ["-o", count], "stdin": "a b c d"}));
    assert_eq!(std::fs::read_to_string(count).unwrap(), "4\n");
    let outside = refused(&cli, "wc", json!({"args": [format!("{papers}/../secret.txt")]}));
    assert_contains(outside, "exited with status 2\nwc: open ");
}

#[test]
#[ignore = "interop"]
fn a_legacy_module_in_c_runs_on_wasi_libc() {
    let (cli, papers) = with_guest("shout");
    cli.write("shout/plugin.wasm", std::fs::read(cli.path("shout.wasm")).unwrap());
    cli.write("shout/plugin.json", include_str!("guests/shout/plugin.json"));
    cli.ok(&["build", "shout"]);
    cli.ok(&["install", "./shout"]);
    assert_eq!(cli.ok(&["run", "shout", "you"]), "Hey, YOU\n");
    assert_contains(cli.ok(&["logs", "shout"]), "shouting 3 bytes");

    let read = || cli.ok(&["run", "shout", &format!("read {papers}/a.txt")]);
    assert!(!read().contains("little"));
    cli.ok(&["grant", "shout", "--folder", "papers"]);
    assert_contains(read(), "three little");
}
