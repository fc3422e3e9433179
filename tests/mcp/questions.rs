//! Elicitation: as a request of ours, and from 2026-07-28 on as a result that parks the call.

use serde_json::{Value, json};

use super::{Client, text};
use crate::cli::Chattree;
use crate::support::{assert_contains, guests};

/// The probe, which has yet to be granted the history.
pub(super) fn home() -> Chattree {
    let cli = Chattree::with_shared_cache();
    let capabilities = ["storage.private", "chat.history.read", "files.pick", "files.read"];
    cli.plugin("probe", guests::wasm("guest-probe"), json!({"capabilities": capabilities}));
    cli.ok(&["install", "./probe", "--grant", "storage.private,files.pick,files.read"]);
    cli
}

/// Steps that need consent after they have changed something, and tell whether they have run before.
pub(super) fn order(key: &str) -> Value {
    json!([["storage.get", key], ["storage.set", key, "placed"], ["context.history", 1]])
}

/// Whether the [`order`] got its consent. It must have run once.
pub(super) fn was_granted(result: &Value) -> bool {
    let results = &result["structuredContent"]["data"];
    assert_eq!(results[0], json!({"Ok": null}), "{result}");
    results[2].get("Ok").is_some()
}

fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

/// The `_meta` of a request in protocol version 2026-07-28.
pub(super) fn modern() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    })
}

fn modern_call(steps: Value) -> Value {
    json!({"name": "probe", "arguments": {"input": steps.to_string()}, "_meta": modern()})
}

impl Client {
    /// Makes a call, and answers its question. The ids of the two sides' requests may be alike.
    fn call_answering(&mut self, steps: Value, answer: Value) -> (Value, Value) {
        let id = self.begin("probe", steps);
        let mut form = self.wait_for("method", "elicitation/create");
        self.write(json!({"jsonrpc": "2.0", "id": form["id"], "result": answer}));
        (form["params"].take(), self.result(id))
    }
}

#[test]
fn earlier_versions_are_asked_in_the_middle_of_the_call() {
    let cli = home();
    for version in ["2025-06-18", "2025-11-25"] {
        let mut client = Client::connect_with(&cli, version, json!({"elicitation": {}}));
        for (answer, is_yes) in [
            (json!({"action": "decline"}), false),
            (json!({"action": "cancel", "content": {"answer": "always"}}), false),
            (accept(json!({"answer": "no"})), false),
            (accept(json!({"answer": "maybe"})), false),
            (accept(json!({"answer": "once"})), true),
            (accept(json!({})), true),
        ] {
            let (form, result) =
                client.call_answering(order(&format!("{version}{answer}")), answer);
            assert_contains(&form["message"], "chat.history.read");
            assert_eq!(was_granted(&result), is_yes);
        }
    }
    let mut client = Client::connect_with(&cli, "2025-11-25", json!({"elicitation": {"url": {}}}));
    assert!(!was_granted(&client.call("probe", order("no forms"))));
}

#[test]
fn a_local_user_picks_a_file_by_its_path() {
    let cli = home();
    cli.write("list.txt", "tea");
    let mut client = Client::connect_with(&cli, "2025-11-25", json!({"elicitation": {"form": {}}}));
    let steps = json!([["files.pick", null, []], ["files.read", {"$step": [0, "/Ok/handle"]}]]);
    let (_, result) = client.call_answering(steps, accept(json!({"path": cli.path("list.txt")})));
    assert_contains(text(&result), "[116,101,97]");
}

#[test]
fn a_parked_call_goes_on_once_and_only_under_its_state() {
    let cli = home();
    let mut client = Client::start(&cli);
    let mut call = modern_call(order("k"));
    let parked = client.ask("tools/call", call.clone());
    assert_eq!(parked["resultType"], "input_required");
    assert_eq!(parked["inputRequests"]["question"]["method"], "elicitation/create");

    call["requestState"] = parked["requestState"].clone();
    assert_eq!(client.ask("tools/call", call.clone())["inputRequests"], parked["inputRequests"]);
    call["inputResponses"] = json!({"question": accept(json!({"answer": "always"}))});
    for (key, wrong) in [("requestState", "q_guess"), ("name", "other")] {
        let mut call = call.clone();
        call[key] = wrong.into();
        assert_eq!(client.error("tools/call", call)["code"], -32602);
    }
    assert!(was_granted(&client.ask("tools/call", call.clone())));
    assert_contains(&client.error("tools/call", call)["message"], "not made again");
    assert!(was_granted(&client.ask("tools/call", modern_call(order("later")))));
}

#[test]
fn a_parked_call_does_not_hold_up_its_legacy_plugin() {
    let cli = Chattree::new();
    cli.relay(json!({"capabilities": ["chat.history.read"]}));
    cli.ok(&["install", "./relay"]);
    let mut client = Client::start(&cli);
    let text = crate::cli::request("chattree.context.history", json!({"limit": 1}));
    let call = json!({"name": "relay", "arguments": {"input": text}, "_meta": modern()});
    let [first, second] = [(); 2].map(|()| client.ask("tools/call", call.clone()));
    let state = &first["requestState"];
    assert!(state.is_string() && second["requestState"].is_string(), "{first} {second}");
    assert_ne!(*state, second["requestState"]);
}

#[test]
fn closing_stdin_ends_a_question_and_a_subscription() {
    let cli = home();
    let mut client = Client::connect_with(&cli, "2025-11-25", json!({"elicitation": {}}));
    let id = client.begin("probe", order("k"));
    client.wait_for("method", "elicitation/create");
    drop(client.server.child.stdin.take());
    assert!(!was_granted(&client.result(id)));
    assert_eq!(client.server.status(), Some(0));

    // A subscription that had been cut off after the 5 seconds would get no answer.
    let mut client = Client::start(&cli);
    let filter = json!({"notifications": {"toolsListChanged": true}, "_meta": modern()});
    let id = client.send("subscriptions/listen", filter);
    client.wait_for("method", "notifications/subscriptions/acknowledged");
    drop(client.server.child.stdin.take());
    client.result(id);
    assert_eq!(client.server.status(), Some(0));
}

#[test]
fn a_form_that_gets_no_answer_is_withdrawn() {
    let cli = home();
    cli.write("home/config.toml", "limits.call.question_timeout_ms = 500");
    let mut client = Client::connect_with(&cli, "2025-11-25", json!({"elicitation": {}}));
    let id = client.begin("probe", order("k"));
    let form = client.wait_for("method", "elicitation/create");
    let withdrawal = client.wait_for("method", "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], form["id"]);
    assert!(!was_granted(&client.result(id)));
}
