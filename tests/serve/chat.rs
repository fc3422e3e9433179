//! The assistant's turns, and the catalog for a model of the caller's own.

use serde_json::{Value, json};

use super::{Client, EventStream, Server, conformance};
use crate::assistant::{home, input, with_amount};
use crate::cli::Chattree;
use crate::cli::resident::{Gate, text_tool};
use crate::support::assert_contains;

impl Client {
    pub(super) fn chat(&self, body: Value) -> EventStream<'_> {
        conformance::check_request(&self.description, "POST", "/v1/chat", &body);
        self.stream("POST", "/v1/chat", "", &body.to_string())
    }
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

#[test]
fn a_turn_streams_and_its_messages_start_the_next() {
    let (cli, model) = home("");
    let server = Server::start(&cli);
    model.calls(&[("hello", input("Ada"))]).says("I did.");
    let mut turn = server.chat(json!({"messages": [user("Greet Ada")]}));
    assert_eq!(turn.next("toolCall")["name"], "hello");
    assert_eq!(turn.next("toolResult")["output"]["text"], "Hello, Ada");
    assert_eq!(
        [turn.next("text"), turn.next("text")].map(|mut it| it["text"].take()),
        ["I ", "did."]
    );
    let mut done = turn.next("done");
    assert_eq!(done["ending"], "finished");
    assert!(turn.try_next("text").is_none());

    done["messages"].as_array_mut().unwrap().push(user("Again"));
    model.fails(401, "invalid_api_key", "bad key");
    let failed = server.chat(json!({"messages": done["messages"]})).next("failed");
    assert_eq!(failed["failure"]["error"]["code"], "model");
    assert_eq!(failed["messages"][4]["content"], "Again");
    assert_eq!(model.asked()[2]["messages"][3]["tool_call_id"], "call0");

    assert_contains(server.request("PUT", "/v1/budgets", "{}").error(400, "usage"), "dailyTokens");
    let budget = server.ok("PUT", "/v1/budgets", json!({"dailyTokens": 5}));
    assert_eq!(budget, json!({"plugin": null, "dailyTokens": 5, "usedToday": 2000}));
    assert_eq!(server.get("/v1/budgets")["items"], json!([budget]));
}

#[test]
fn approval_is_a_question_of_the_turn() {
    let (cli, model) = home("");
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    let server = Server::start(&cli);
    let has_run = |mut body: Value, word: Option<&str>| {
        model.calls(&[("echo", input("out"))]).says("Done.");
        body["messages"] = json!([user("Go")]);
        let mut turn = server.chat(body);
        if let Some(word) = word {
            let question = turn.next("question");
            assert_eq!(
                (&question["kind"], &question["arguments"]),
                (&json!("approval"), &input("out"))
            );
            server.answer(&question, word);
        }
        let result = turn.next("toolResult");
        turn.next("done");
        result["failure"]["error"]["code"] != "not-approved"
    };
    assert!(!has_run(json!({}), Some("no")) && has_run(json!({}), Some("once")));
    assert!(!has_run(json!({"ask": false}), None) && has_run(json!({"allow": ["echo"]}), None));
    assert!(has_run(json!({}), Some("always")) && has_run(json!({}), None));

    let needs_approval = || server.get("/v1/tools?for=model")["items"][0]["needsApproval"].take();
    assert_eq!(needs_approval(), false);
    server.ok("DELETE", "/v1/tools/echo/allowed", Value::Null);
    assert_eq!(needs_approval(), true);
    server.ok("PUT", "/v1/tools/echo/allowed", Value::Null);
    assert_eq!(needs_approval(), false);
}

#[test]
fn hanging_up_cancels_the_turn() {
    let ((cli, model), gate) = (home(""), Gate::new());
    cli.add_relay();
    let server = Server::start(&cli);
    model.calls(&[("relay", input(gate.text()))]);
    let turn = server.chat(json!({"messages": [user("Go")], "allow": ["relay"]}));
    let held = gate.hold();
    drop(turn);
    held.assert_abandoned();
}

#[test]
fn a_turn_that_cannot_start_is_refused_with_its_cause() {
    let (cli, _model) = home("");
    let server = Server::start(&cli);
    let orphan = json!({"role": "tool", "content": "x", "toolCallId": "a"});
    for (messages, part) in
        [(json!([]), "new message"), (json!([orphan, user("Hi")]), "messages[0]")]
    {
        let answer = server.request("POST", "/v1/chat", json!({"messages": messages}).to_string());
        assert_contains(answer.error(400, "usage"), part);
    }
    let misspelt = json!({"messages": [user("Hi")], "allow": ["helo"]}).to_string();
    server.request("POST", "/v1/chat", misspelt).error(404, "not-found");
    let cli = Chattree::new();
    let answer = Server::start(&cli).request(
        "POST",
        "/v1/chat",
        json!({"messages": [user("Hi")]}).to_string(),
    );
    assert_contains(answer.error(501, "no-model"), "[ai.chat]");
}

#[test]
fn a_callers_own_model_gets_flat_tools_and_checked_calls() {
    let cli = Chattree::with_shared_cache();
    cli.add_echo_tool(with_amount());
    cli.add_probe(json!({}));
    cli.add_extension("sky", &["tools.register"], text_tool("get_weather", json!({}), "Sunny"));
    let server = Server::start(&cli);
    let tools = server.get("/v1/tools?for=model")["items"].take();
    assert_eq!(tools[0]["inputSchema"]["properties"], json!({"amount": {"type": "integer"}}));
    assert_eq!(tools[3]["name"], "get_weather");
    assert_eq!(server.get("/v1/tools")["items"][0]["inputSchema"], with_amount()["inputSchema"]);

    let invoke = |body: Value| server.request("POST", "/v1/invoke", body.to_string());
    assert_eq!(
        invoke(json!({"for": "model", "target": "get_weather"})).expect(200)["text"],
        "Sunny"
    );
    invoke(json!({"target": "echo", "arguments": {}})).expect(200);
    for (key, value) in [("for", json!("model")), ("validate", json!(true))] {
        let answer = invoke(json!({"target": "echo", "arguments": {}, key: value}));
        assert_contains(answer.error(400, "usage"), "`amount` is missing");
    }
    let crash =
        invoke(json!({"for": "model", "target": "probe", "arguments": input(r#"[["trap"]]"#)}));
    assert!(!crash.error(502, "trap").contains("backtrace"));
}

#[test]
fn an_approval_does_not_outlast_a_change_of_the_plugin() {
    let (cli, model) = home("");
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    let server = Server::start(&cli);
    model.calls(&[("echo", input("out"))]).says("Done.");
    let mut turn = server.chat(json!({"messages": [user("Go")]}));
    let question = turn.next("question");
    cli.add_echo(json!({"version": "2.0.0", "capabilities": ["network.http", "contacts.read"]}));
    server.answer(&question, "always");
    assert_contains(&turn.next("toolResult")["failure"]["error"]["message"], "was changed");
    assert_eq!(cli.json(&["allow"], 0)[0]["approval"], "asks");
}
