//! Large JSON passes through at a small multiple of its size, and what waits is bounded in bytes.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use super::{Client, text};
use crate::cli::Chattree;
use crate::cli::resident::{Gate, assert_memory_follows, dense_json, until};
use crate::support::mcp_hello;

#[test]
fn dense_arguments_and_results_pass_as_text() {
    let cli = Chattree::new();
    cli.add_large_echo();
    let mut client = Client::connect(&cli);
    client.call("echo", "warm");
    let (json, process) = (dense_json(), client.server.child.id());
    assert_memory_follows(process, || {
        client.write(format_args!(
            r#"{{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{{"name":"echo","arguments":{{"rows":{json}}}}}}}"#
        ));
        let result = client.wait_for("id", "big")["result"].take();
        assert!(text(&result).contains(&json));
        assert_eq!(result["structuredContent"]["data"]["payload"]["rows"][0], json!([0]));
    });
}

#[test]
fn calls_that_wait_for_a_legacy_plugin_are_bounded_in_bytes() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.write("home/config.toml", "[limits.call]\nqueued_bytes_per_plugin = 35000");
    cli.add_relay();
    let mut client = Client::connect(&cli);
    client.begin("relay", gate.text());
    let _held = gate.hold();
    let waiting = [(); 4].map(|()| client.begin("relay", "x".repeat(10_000)));
    assert!(text(&client.result(waiting[3])).contains("too many calls queued"));
    client.ask("ping", json!({}));
    assert!(client.inbox.is_empty(), "{:?}", client.inbox);
}

#[test]
fn a_client_that_does_not_read_is_not_read_from() {
    const SENT: usize = 200_000;
    let cli = Chattree::new();
    let mut server =
        cli.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let written = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let first = json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": mcp_hello()});
            let pings = (0..SENT).map(|id| json!({"jsonrpc": "2.0", "id": id, "method": "ping"}));
            let mut lines = [first].into_iter().chain(pings).map(|message| format!("{message}\n"));
            lines.all(|line| stdin.write_all(line.as_bytes()).map(|()| written.fetch_add(1, SeqCst)).is_ok())
        });
        let mut last = 0;
        until("the writer has stopped", || {
            std::thread::sleep(Duration::from_secs(1));
            let now = written.load(SeqCst);
            (now > 1000 && std::mem::replace(&mut last, now) == now).then_some(())
        });
        server.kill().unwrap();
    });
    server.wait().unwrap();
    assert!(written.into_inner() < SENT / 4);
}
