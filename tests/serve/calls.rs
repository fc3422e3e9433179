use serde_json::{Value, json};

use super::Server;
use crate::cli::Chattree;
use crate::cli::resident::attach;
use crate::support::assert_contains;

#[test]
fn a_call_answers_with_the_object_that_run_prints() {
    let cli = Chattree::new();
    cli.add_echo(json!({"capabilities": ["ui.components"]}));
    let server = Server::start(&cli);
    let button =
        json!({"label": "Go", "action": "command", "payload": "/echo go", "confirm": true});
    let card = json!({"title": "T", "subtitle": "S", "icon": "note", "badge": "ON", "hideText": true, "elements": [
        {"type": "text", "content": "a", "style": "body"},
        {"type": "badge", "text": "OK", "icon": "alarm"},
        {"type": "progress", "value": 12.5, "label": "l"},
        {"type": "key_value", "items": [{"label": "k", "value": "v"}]},
        {"type": "list", "items": [{"title": "t", "subtitle": "s"}]},
        {"type": "divider"},
        {"type": "button_row", "buttons": [button]},
    ]});
    for (text, kind) in [
        ("é <b>".to_owned(), "text"),
        (json!({"type": "ui", "displayText": "t", "ui": card}).to_string(), "card"),
    ] {
        let printed = cli.json(&["run", "echo", &text], 0);
        assert_eq!(printed["type"], kind);
        assert_eq!(
            server.ok("POST", "/v1/invoke", json!({"target": "echo", "text": text})),
            printed
        );
        assert_eq!(
            server.ok("POST", "/v1/invoke", json!({"line": format!("/echo {text}")})),
            printed
        );
    }
}

#[test]
fn a_listed_tool_gets_its_arguments_and_session_unchanged() {
    let cli = Chattree::with_shared_cache();
    let capabilities = ["chattree.context.read", "chat.history.read"];
    cli.add_probe(json!({"capabilities": capabilities, "tools": [{"command": "probe"}, {"command": "second"}]}));
    let server = Server::start(&cli);
    let tool = server.get("/v1/tools")["items"][1].take();
    let arguments = json!({"n": [(1_i64 << 53) + 1, i64::MIN, i64::MAX]});
    let session = json!({"id": "s", "language": "es", "workingDir": "/w", "channel": "web", "chatId": "c", "tenantId": 7, "restricted": true});
    let asked = json!({"target": tool["plugin"], "tool": tool["id"], "arguments": arguments, "session": session});
    let call = server.ok("POST", "/v1/invoke", asked)["data"].take();
    assert_eq!([&call["command"], &call["language"]], ["second", "es"]);
    assert_eq!(call["trigger"]["Arguments"], arguments.to_string());
    assert_eq!(
        call["session"],
        json!({"id": "s", "working_dir": "/w", "channel": "web", "chat_id": "c", "tenant_id": 7, "restricted": true})
    );

    let earlier =
        json!({"role": "assistant", "content": "earlier words", "time": "2026-01-15T12:00:00Z"});
    let session =
        json!({"message": {"role": "user", "content": "latest words"}, "history": [earlier]});
    let steps = json!([["context.read"], ["context.history"]]);
    let asked = json!({"target": "probe", "text": steps.to_string(), "session": session});
    let seen = server.ok("POST", "/v1/invoke", asked)["data"].take();
    assert_contains(&seen[0], "latest words");
    assert_contains(&seen[1], "earlier words");
    assert_contains(&seen[1], &crate::support::millis("2026-01-15T12:00:00Z").to_string());
}

#[test]
fn each_failure_of_a_call_has_its_status() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"maxPayloadSizeBytes": 1024}));
    let spin = r#"(module (memory (export "memory") 2) (func (export "run") (param i32 i32) (result i32) (loop (br 0)) (i32.const 0)))"#;
    cli.add("spin", spin, json!({"entrypoint": "run", "timeoutMs": 100}));
    let server = Server::start(&cli);
    for (line, status, code) in [
        (r#"/probe [["return", {"Err": {"Failed": "no"}}]]"#.to_owned(), 422, "plugin"),
        (r#"/probe [["trap"]]"#.into(), 502, "trap"),
        (format!("/probe {}", "x".repeat(2000)), 413, "input-too-large"),
        ("/spin".into(), 504, "timeout"),
        ("/nobody".into(), 404, "not-found"),
    ] {
        server.request("POST", "/v1/invoke", json!({"line": line}).to_string()).error(status, code);
    }
}

#[test]
fn a_file_is_downloaded_intact_and_never_as_a_page() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["files.write"]}));
    let (server, bytes) = (Server::start(&cli), Vec::from_iter(0..=255));
    let asked = json!({"target": "probe", "text": attach("é \";.html", &bytes).to_string()});
    let file = server.ok("POST", "/v1/invoke", asked)["files"][0].take();
    let path = format!("/v1/files/{}", file["handle"].as_str().unwrap());
    let answer = server.request("GET", &path, "");
    assert_eq!(answer.body, bytes);
    for line in
        ["content-type: text/html", "attachment; filename*=utf-8''%c3%a9%20%22%3b.html", "nosniff"]
    {
        assert_contains(&answer.head, line);
    }
    server.request("GET", "/v1/files/..%2Fapi.token", "").error(404, "not-found");
    std::fs::remove_file(file["path"].as_str().unwrap()).unwrap();
    server.request("GET", &path, "").error(404, "not-found");
}

#[test]
fn what_happens_beside_a_call_arrives_as_events() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["ui.components", "notifications.send", "share.text", "scheduler.task"]}));
    let server = Server::start(&cli);
    let mut events = server.follow("/v1/events");
    let steps = json!([
        ["ui.render", {"title": "T", "hide_text": false, "elements": ["Divider"]}],
        ["ui.show-alert", {"message": "one\n\nevent: forged\r\ndata: {}", "severity": "Warning"}],
        ["notifications.notify", "Success", "title", "notice"],
        ["notifications.play-sound", "beep"],
        ["notifications.send", "Hi", "there"],
        ["notifications.cancel", {"$step": [4, "/Ok/id"]}],
        ["share.text", "words"],
        ["core.log", "Info", "first"],
        ["core.log", "Info", "second"],
        ["scheduler.schedule", {"id": "soon", "target_action": "probe", "timing": {"At": 1}}],
    ]);
    server.ok(
        "POST",
        "/v1/invoke",
        json!({"target": "probe", "text": steps.to_string(), "session": {"id": "s"}}),
    );
    for (kind, key, value) in [
        ("card", "session", "s"),
        ("alert", "message", "one\n\nevent: forged\r\ndata: {}"),
        ("notice", "severity", "success"),
        ("sound", "sound", "beep"),
        ("notification", "body", "there"),
        ("notificationCancelled", "plugin", "org.example.probe"),
        ("share", "text", "words"),
        ("outcome", "task", "soon"),
    ] {
        assert_eq!(events.next(kind)[key], value);
    }
    let log = server.get("/v1/plugins/probe/logs")["lines"].take();
    assert_contains(&log, "first");
    let last = server.get("/v1/plugins/probe/logs?limit=1")["lines"].take();
    assert_eq!(last, Value::from_iter(log.as_array().unwrap().last().cloned()));

    cli.add_echo(json!({}));
    events.next("pluginsChanged");
}

#[test]
fn a_hidden_denial_comes_with_the_request_that_lifts_it() {
    let cli = Chattree::new();
    cli.add_jotter();
    let server = Server::start(&cli);
    let jot = || server.ok("POST", "/v1/invoke", json!({"line": "/jot milk"}));
    let (denied, grant) = (jot(), "/v1/plugins/org.example.jot/grants/database.sql");
    assert_eq!(
        (&denied["text"], &denied["deniedCapabilities"]),
        (&json!("Saved"), &json!(["database.sql"]))
    );
    assert_contains(&denied["remedy"], &format!("PUT {grant}"));
    server.ok("PUT", grant, Value::Null);
    assert_eq!(jot(), json!({"type": "text", "text": "Saved", "audience": "user"}));
}

#[test]
fn null_for_an_optional_member_is_the_same_as_none() {
    let cli = Chattree::new();
    cli.add_echo(json!({}));
    let server = Server::start(&cli);
    for session in [json!(null), json!({"restricted": null, "history": null, "id": null})] {
        let body = json!({"line": "/echo hi", "tool": null, "grant": null, "session": session});
        assert_eq!(
            server.request("POST", "/v1/invoke", body.to_string()).expect(200)["text"],
            "hi"
        );
    }
}
