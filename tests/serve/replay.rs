//! Events that a client asks for again, and the routes for tasks, outcomes and the audit log.

use serde_json::{Value, json};

use super::{Answer, EventStream, Server, is_on_disk};
use crate::cli::Chattree;
use crate::cli::resident::attach;
use crate::support::assert_contains;

fn home(config: &str) -> Chattree {
    let cli = Chattree::with_shared_cache();
    cli.write("home/config.toml", config);
    let capabilities = [
        "scheduler.task",
        "notifications.send",
        "chattree.reminders.create",
        "ui.components",
        "files.write",
    ];
    cli.add_probe(json!({"capabilities": capabilities}));
    cli
}

fn run(cli: &Chattree, steps: Value) -> Value {
    cli.json(&["run", "probe", &steps.to_string()], 0)
}

fn next_types<const N: usize>(events: &mut EventStream) -> [Value; N] {
    [(); N].map(|()| events.next_of_any_type().unwrap()["type"].take())
}

#[test]
fn what_other_processes_fired_while_nobody_listened_is_replayed_once_and_in_order() {
    let cli = home("");
    let server = Server::start(&cli);
    let mut events = server.follow("/v1/events");
    let alert = json!(["ui.show-alert", {"message": "Seen", "severity": "Info"}]);
    server.probe("probe", json!([["notifications.send", "Seen"], alert]));
    assert_eq!(next_types(&mut events), ["notification", "alert"]);
    let last_seen = events.last_id.clone();
    drop(events);
    drop(server);

    let task = json!({"id": "soon", "target_action": "probe", "timing": {"At": 1}});
    run(&cli, json!([["notifications.send", "Unseen"], alert, ["scheduler.schedule", task]]));
    cli.ok(&["tasks", "--run-due"]);
    run(&cli, json!([["reminders.create", "Tea", 1]]));
    cli.ok(&["tasks", "--run-due"]);

    let server = Server::start(&cli);
    let by_query = server.follow(&format!("/v1/events?after={last_seen}")).next("notification");
    assert_eq!(by_query["title"], "Unseen");
    let mut events = server.resume(&last_seen);
    assert_eq!(events.next_of_any_type().unwrap()["title"], "Unseen");
    let after_first = events.last_id.clone();
    assert_eq!(next_types(&mut events), ["outcome", "reminderDue"]);
    // It goes on with what happens from now, in this process or in another.
    run(&cli, json!([["notifications.send", "Live"]]));
    assert_eq!(events.next_of_any_type().unwrap()["title"], "Live");

    assert_eq!(server.resume(&after_first).next_of_any_type().unwrap()["task"], "soon");
    assert_eq!(server.resume("0").next_of_any_type().unwrap()["title"], "Seen");
}

#[test]
fn a_client_hears_how_many_events_are_no_longer_kept() {
    let cli = home("limits.events.replay = 2");
    run(&cli, json!(["1", "2", "3", "4", "5"].map(|title| json!(["notifications.send", title]))));
    let server = Server::start(&cli);
    let mut events = server.resume("1");
    assert_eq!(events.next_of_any_type(), Some(json!({"type": "missed", "count": 2})));
    assert_eq!(events.next("notification")["title"], "4");

    // An id from another home, or from before a restore, must not hide what comes.
    let mut ahead = server.resume("999");
    server.step(json!(["notifications.send", "6"]));
    while ahead.next("notification")["title"] != "6" {}

    let headers = server.authorization() + "Last-Event-ID: yesterday\r\n";
    assert_contains(
        Answer::read(server.send("GET", "/v1/events", &headers, "")).error(400, "usage"),
        "or 0",
    );
}

#[test]
fn a_purge_takes_a_plugins_notifications_out_of_the_replay() {
    let cli = home("");
    run(&cli, json!([["notifications.send", "Before the purge"]]));
    cli.ok(&["uninstall", "probe", "--purge"]);
    assert!(!is_on_disk(&cli, "Before the purge"));
}

#[test]
fn a_task_is_listed_run_and_cancelled_and_its_outcome_names_its_session() {
    let cli = home("");
    let server = Server::start(&cli);
    let task = json!({"id": "daily", "target_action": "probe", "timing": {"Every": 86_400_000}});
    let steps = json!([["scheduler.schedule", task]]).to_string();
    server.ok(
        "POST",
        "/v1/invoke",
        json!({"target": "probe", "text": steps, "session": {"id": "chat-7"}}),
    );
    assert_eq!(server.get("/v1/tasks?plugin=probe")["items"], cli.json(&["tasks"], 0)["tasks"]);

    let (path, mut events) = ("/v1/plugins/probe/tasks/daily", server.follow("/v1/events"));
    let outcomes = server.ok("POST", &format!("{path}/run"), Value::Null);
    assert_eq!(
        [&outcomes["items"][0]["session"], &events.next("outcome")["session"]],
        ["chat-7"; 2]
    );
    assert_eq!(server.get("/v1/outcomes?plugin=probe&limit=1"), outcomes);

    server.ok("DELETE", path, Value::Null);
    assert!(server.items("/v1/tasks").is_empty());
    server.request("DELETE", path, "").error(404, "not-found");
    server.request("GET", "/v1/tasks?plugin=other", "").error(404, "not-found");
    assert_eq!(server.get("/v1/audit")["items"], cli.json(&["audit"], 0));
}

#[test]
fn a_files_handle_outlives_the_process_that_made_it() {
    let cli = home("");
    let server = Server::start(&cli);
    let call = json!({"target": "probe", "text": attach("list.txt", b"tea").to_string()});
    let output = server.ok("POST", "/v1/invoke", call);
    drop(server);
    let path = format!("/v1/files/{}", output["files"][0]["handle"].as_str().unwrap());
    assert_eq!(Server::start(&cli).request("GET", &path, "").body, b"tea");
}
