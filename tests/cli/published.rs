//! Plugins with the habits of those that Chattree publishes.

use serde_json::json;

use super::{Chattree, JOT_REMEDY, request};
use crate::support::assert_contains;

#[test]
fn bare_or_blank_command_survives_a_trim() {
    let cli = Chattree::new();
    cli.add_jotter();
    for text in [&[][..], &[" \n"]] {
        assert_eq!(cli.json(&[&["run", "jot"], text].concat(), 0)["text"], "Jotter");
    }
}

#[test]
fn empty_v2_input_is_not_at_address_zero_either() {
    let cli = Chattree::new();
    let wat = r#"(module (memory (export "memory") 1) (data (i32.const 64) "ok")
        (func (export "chattree_allocate") (param i32) (result i32) (i32.const 0))
        (func (export "chattree_dispatch") (param i32 i32) (result i64)
          (drop (i32.load8_u (i32.sub (i32.add (local.get 0) (local.get 1)) (i32.const 1))))
          (i64.const 0x40_0000_0002)))"#;
    cli.plugin("two", wat, json!({}));
    assert_eq!(cli.json(&["run", "./two"], 0)["text"], "ok");
}

#[test]
fn hidden_denial_is_told_with_its_remedy_until_that_is_followed() {
    let cli = Chattree::new();
    cli.add_jotter();
    let denied = cli.run(&["run", "jot", "milk", "--trace"]).expect(0);
    assert_eq!(denied.stdout.trim(), "Saved");
    assert_contains(&denied.stderr, JOT_REMEDY);
    let traced = denied.stderr.lines().find(|line| line.starts_with("database.execute")).unwrap();
    assert_contains(traced, "denied database.sql");
    assert_eq!(cli.json(&["run", "jot", "milk"], 0)["deniedCapabilities"], json!(["database.sql"]));

    cli.ok(&["grant", "org.example.jot", "database.sql"]);
    assert_eq!(cli.run(&["run", "jot", "milk"]).expect(0).stderr, "");
    assert_eq!(
        cli.json(&["run", "jot", "milk"], 0),
        json!({"type": "text", "text": "Saved", "audience": "user"})
    );
}

#[test]
fn denial_behind_the_plugins_own_error_is_told_too() {
    let cli = Chattree::new();
    let wat = include_str!("../support/jotter.wat")
        .replace("Saved", r#"{\"success\":false,\"error\":\"Your token is invalid\"}"#);
    cli.plugin("jot", wat, json!({"entrypoint": "run"}));
    let result = cli.json(&["run", "./jot", "milk"], 1);
    assert_eq!(result["error"], json!({"code": "plugin", "message": "Your token is invalid"}));
    assert_eq!(result["deniedCapabilities"], json!(["database.sql"]));
    for command in [&["run", "./jot", "milk"][..], &["test", "./jot", "--input", "milk"]] {
        assert_contains(cli.run(command).expect(1).stderr, "its author must add database.sql");
    }
}

#[test]
fn hidden_denial_in_a_task_is_told_and_kept() {
    let cli = Chattree::new();
    // The relay schedules the task, and an update then puts the jotter in its place.
    cli.relay(json!({"capabilities": ["scheduler.task", "database.sql"], "entrypoint": "chattree_dispatch"}));
    cli.ok(&["install", "./relay", "--grant", "scheduler.task"]);
    let task = json!({"taskId": "t", "targetAction": "relay", "cronExpression": "0 9 * * *"});
    cli.ok(&["run", "relay", &request("scheduler.schedule", task)]);
    let manifest = json!({"capabilities": ["scheduler.task", "database.sql"], "entrypoint": "run", "version": "2.0.0"});
    cli.plugin("relay", include_str!("../support/jotter.wat"), manifest);
    cli.ok(&["install", "./relay"]);

    let told = cli.run(&["tasks", "--run", "t"]).expect(0).stderr;
    assert_contains(told, "chattree grant org.example.relay database.sql");
    assert_contains(cli.ok(&["tasks"]), r#"(denied ["database.sql"]) Saved"#);
}
