//! A large plugin's next instance is made between calls, where that changes nothing but the time.

use std::fs::File;

use serde_json::{Value, json};

use super::{Client, text};
use crate::cli::Chattree;
use crate::cli::resident::{Resident, until};
use crate::foundation::isolation::{LARGE, component};
use crate::support::{assert_contains, mcp_hello};

/// Counts its calls in a global, and traps at any but the first. `start` is the body of its start function.
fn plugin(start: &str) -> Vec<u8> {
    component(&format!(
        r#"(import "chattree:plugin/core@1.1.0" "now" (func $now (result i64)))
        (memory (export "memory") {LARGE})
        (global $calls (mut i32) (i32.const 0))
        (func (export "_initialize") {start})
        (func $fill (result i32)
          (if (global.get $calls) (then unreachable))
          (global.set $calls (i32.const 1))
          (i32.const 0))"#
    ))
}

/// A session with the plugin, whose server logs each use of a spare to `log`.
fn connect(cli: &Chattree, start: &str) -> Client {
    cli.add("large", plugin(start), json!({}));
    let mut server = cli.command(&["mcp"]);
    server.env("RUST_LOG", "chattree_host=trace").stderr(File::create(cli.path("log")).unwrap());
    let mut client = Client { server: Resident::start(&mut server), last_id: 0, inbox: Vec::new() };
    client.ask("initialize", mcp_hello());
    client
}

/// Makes a call, and gives how many calls have found their instance ready.
fn call(cli: &Chattree, client: &mut Client) -> usize {
    let result = client.call("large", "");
    assert_eq!(result["isError"], false, "{result}");
    std::fs::read_to_string(cli.path("log")).unwrap().matches("took a spare").count()
}

fn calls(cli: &Chattree, mut client: Client) -> Vec<Value> {
    drop(client.server.child.stdin.take());
    assert_eq!(client.server.status(), Some(0));
    serde_json::from_value(cli.json(&["calls", "-n", "1000"], 0)).unwrap()
}

#[test]
fn a_spare_serves_one_call_which_pays_the_same_fuel() {
    let cli = Chattree::new();
    let mut client = connect(&cli, "(memory.fill (i32.const 9000) (i32.const 1) (i32.const 6400))");
    until("three spares are used", || (call(&cli, &mut client) >= 3).then_some(()));
    let calls = calls(&cli, client);
    assert!(calls[0]["fuel"].as_u64() > Some(100), "{}", calls[0]);
    assert!(calls.iter().all(|call| call["fuel"] == calls[0]["fuel"]), "{calls:?}");
}

#[test]
fn a_spare_does_not_outlive_the_limits_that_it_was_made_with() {
    let cli = Chattree::new();
    let start = "(memory.fill (i32.const 9000) (i32.const 1) (i32.const 64000))";
    let mut client = connect(&cli, start);
    until("a spare is used", || (call(&cli, &mut client) >= 1).then_some(()));
    cli.add("large", plugin(start), json!({"version": "1.0.1", "fuelLimit": 500}));
    assert_contains(text(&client.call("large", "")), "500 units of fuel");
}

#[test]
fn a_plugin_that_calls_the_host_as_it_starts_does_so_within_each_call() {
    let cli = Chattree::new();
    let mut client = connect(&cli, "(drop (call $now))");
    for _ in 0..30 {
        assert_eq!(call(&cli, &mut client), 0);
    }
    assert!(calls(&cli, client).iter().all(|call| call["hostCallCount"] == 1));
}
