//! Large JSON passes through at a small multiple of its size, and what waits is bounded in bytes.

use serde_json::json;

use super::{Client, text};
use crate::cli::Chattree;
use crate::cli::resident::{Gate, assert_memory_follows, dense_json};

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
