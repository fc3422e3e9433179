//! `tasks` and `webhooks`.

use serde_json::{Value, json};

use super::Chattree;
use crate::support::{assert_contains, relay_wat};

const PAST: &str = "2020-01-01T00:00:00Z";

/// Installs a relay that schedules `tasks`, and then updates it to a module with this `body`.
fn install_with_tasks(chattree: &Chattree, command: &str, tasks: &[Value], body: &str) {
    let manifest = json!({"capabilities": ["scheduler.task"]});
    chattree.plugin(command, relay_wat(1 << 20), manifest);
    chattree.ok(&["install", &format!("./{command}"), "--grant-all"]);
    for task in tasks {
        let mut task = task.clone();
        task["targetAction"] = command.into();
        assert_eq!(chattree.reply(&[command], "scheduler.schedule", task)["success"], true);
    }
    let wat = format!(
        r#"(module (memory (export "memory") 1) (data (i32.const 1024) "tick\1b[2J")
             (func (export "run") (param i32 i32) (result i32) {body}))"#
    );
    chattree.plugin(command, wat, json!({"capabilities": ["scheduler.task"], "entrypoint": "run"}));
    chattree.ok(&["install", &format!("./{command}")]);
}

const TICK: &str = "(i32.const 8)";

#[test]
fn an_empty_home_has_nothing_to_list_or_run() {
    let chattree = Chattree::new();
    assert_eq!(chattree.json(&["tasks"], 0), json!({"tasks": [], "outcomes": []}));
    assert_contains(chattree.run(&["tasks"]).expect(0).stderr, "No tasks");
    let quiet = chattree.run(&["tasks", "--run-due"]).expect(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    chattree.error(&["tasks", "--run", "t"], 2, "not-found");
    chattree.error(&["tasks", "--run", "t", "--run-due"], 2, "usage");
}

#[test]
fn tasks_are_listed_in_local_time_and_due_ones_run_with_their_text_escaped() {
    let chattree = Chattree::new();
    chattree.write("home/config.toml", "time_zone = 'Asia/Tokyo'");
    let tasks = [
        json!({"taskId": "once\u{1b}", "scheduledAt": PAST}),
        json!({"taskId": "poll", "intervalMs": 5_400_000}),
    ];
    install_with_tasks(&chattree, "clock", &tasks, TICK);
    let listed = chattree.ok(&["tasks"]);
    assert_contains(&listed, r"2020-01-01 09:00:00  org.example.clock  once\u{1b}  clock   once");
    assert_contains(&listed, "every 1h 30m");

    assert_eq!(
        chattree.ok(&["tasks", "--run-due"]),
        "org.example.clock once\\u{1b}: done\ntick\\u{1b}[2J\n"
    );
    assert_contains(chattree.ok(&["tasks", "clock"]), r"done   tick\u{1b}[2J");
    let report = chattree.json(&["tasks"], 0);
    let (task, outcome) = (&report["tasks"][0], &report["outcomes"][0]);
    assert_eq!(
        report,
        json!({
            "tasks": [{"plugin": "org.example.clock", "id": "poll", "targetAction": "clock", "nextRunAt": task["nextRunAt"], "lastRunAt": null, "intervalMs": 5_400_000}],
            "outcomes": [{
                "time": outcome["time"], "plugin": "org.example.clock", "topic": "scheduler.trigger", "task": "once\u{1b}", "session": "cli",
                "attempt": 1, "willRetry": false, "result": {"type": "text", "text": "tick\u{1b}[2J", "audience": "user"},
            }],
        })
    );
}

#[test]
fn one_task_runs_by_its_id_and_by_its_plugin_where_two_have_that_id() {
    let chattree = Chattree::new();
    let tasks = [json!({"taskId": "t", "scheduledAt": "2999-01-01T00:00:00Z"})];
    install_with_tasks(&chattree, "clock", &tasks, TICK);
    let report = chattree.json(&["tasks", "--run", "t"], 0);
    assert_eq!(report["outcomes"][0]["result"]["type"], "text");
    assert_eq!(report["tasks"][0]["nextRunAt"], "2999-01-01T00:00:00Z");

    install_with_tasks(&chattree, "broken", &tasks, "unreachable");
    assert_contains(chattree.error(&["tasks", "--run", "t"], 2, "conflict"), "org.example.broken");
    chattree.error(&["tasks", "broken", "--run", "t"], 1, "trap");
    assert_eq!(chattree.json(&["tasks", "clock"], 0)["outcomes"].as_array().unwrap().len(), 1);
}

#[test]
fn a_due_task_that_fails_is_reported_and_left_to_be_retried() {
    let chattree = Chattree::new();
    let tasks = [json!({"taskId": "t", "scheduledAt": PAST})];
    install_with_tasks(&chattree, "broken", &tasks, "unreachable");
    assert_contains(chattree.ok(&["tasks", "--run-due"]), "org.example.broken t: attempt 1 failed");
    assert_eq!(chattree.json(&["tasks"], 0)["outcomes"][0]["willRetry"], true);
}

#[test]
fn a_due_reminder_is_shown_once() {
    let chattree = Chattree::new();
    chattree.relay(json!({"capabilities": ["chattree.reminders.create"]}));
    let reminder = json!({"title": "tea", "scheduledAt": PAST});
    chattree.reply(&["relay", "--grant-all"], "chattree.reminders.create", reminder);
    assert_contains(chattree.run(&["tasks", "--run-due"]).expect(0).stderr, "[reminder] tea");
    assert_eq!(chattree.run(&["tasks", "--run-due"]).expect(0).stderr, "");
}

#[test]
fn webhooks_show_their_secrets_and_what_keeps_them_from_receiving() {
    let chattree = Chattree::new();
    chattree.echo(json!({
        "capabilities": ["network.webhook_inbound"],
        "inboundWebhooks": [
            {"id": "a", "path": "/plugins/echo/a", "authType": "bearer", "eventType": "alert"},
            {"id": "b", "path": "/plugins/echo/b", "authType": "hmacSha256Raw", "eventType": "push"},
        ],
    }));
    let warning = |plugin| chattree.run(&["webhooks", plugin]).expect(0).stderr;
    assert_contains(warning("./echo"), "until the plugin is installed");
    chattree.ok(&["install", "./echo"]);
    assert_contains(warning("echo"), "chattree grant org.example.echo network.webhook_inbound");
    chattree.ok(&["grant", "echo", "network.webhook_inbound"]);
    assert_eq!(warning("echo"), "");

    let endpoints = chattree.json(&["webhooks", "echo"], 0);
    let [token, key] = [0, 1].map(|index| endpoints[index]["secret"].as_str().unwrap());
    assert_eq!(
        endpoints[1],
        json!({"id": "b", "path": "/plugins/echo/b", "secret": key, "authType": "hmacSha256Raw", "eventType": "push"})
    );
    let text = chattree.ok(&["webhooks", "echo"]);
    assert_contains(&text, &format!("POST /plugins/echo/a\n  Authorization: Bearer {token}\n"));
    assert_contains(&text, &format!("HMAC key: {key}\n"));

    let rotated = chattree.json(&["webhooks", "echo", "--rotate"], 0);
    assert!(rotated[0]["secret"] != token && rotated[1]["secret"] != key);
    assert_eq!(chattree.json(&["webhooks", "echo"], 0), rotated);
}

#[test]
fn a_plugin_without_webhooks_says_so() {
    let chattree = Chattree::new();
    chattree.echo(json!({}));
    assert_eq!(chattree.json(&["webhooks", "./echo"], 0), json!([]));
    assert_contains(chattree.run(&["webhooks", "./echo"]).expect(0).stderr, "has no webhooks");
    chattree.error(&["webhooks", "org.example.none"], 2, "not-found");
}
