//! Calls that wait for the user's answer.

use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Answer, Client, Server};
use crate::cli::Chattree;
use crate::cli::resident::{returning, until};
use crate::support::{assert_contains, guests};

/// The probe, which has yet to be granted the history.
fn home(config: &str) -> Chattree {
    let cli = Chattree::with_shared_cache();
    cli.write("home/config.toml", config);
    let capabilities = ["storage.private", "chat.history.read", "files.pick", "files.read"];
    cli.plugin("probe", guests::wasm("guest-probe"), json!({"capabilities": capabilities}));
    cli.ok(&["install", "./probe", "--grant", "storage.private,files.pick,files.read"]);
    cli
}

impl Client {
    pub(super) fn begin_asking(&self, steps: Value) -> TcpStream {
        let call = json!({"target": "probe", "text": steps.to_string(), "ask": true, "session": {"id": "s1"}});
        self.begin("POST", "/v1/invoke", call.to_string())
    }

    pub(super) fn question(&self) -> Value {
        until("a question is open", || self.get("/v1/questions")["items"].get(0).cloned())
    }

    pub(super) fn answer(&self, question: &Value, word: &str) {
        self.ok("POST", &path(question), json!({"answer": word}));
    }
}

fn path(question: &Value) -> String {
    format!("/v1/questions/{}", question["id"].as_str().unwrap())
}

pub(super) fn results(call: TcpStream) -> Value {
    Answer::read(call).expect(200)["data"].take()
}

#[test]
fn a_call_waits_for_consent_and_runs_once() {
    let cli = home("");
    // The waiting call takes the only place, and its answer must still get in.
    let server = Server::with(&cli, &["--max-requests", "1", "--client-timeout", "600"]);
    let mut events = server.follow("/v1/events");
    // What it reads tells whether it has run before.
    let order = |key: &str| {
        json!([["storage.get", key], ["storage.set", key, "placed"], ["context.history", 1]])
    };

    for (word, outcome) in [("no", "Err"), ("once", "Ok"), ("always", "Ok")] {
        let call = server.begin_asking(order(word));
        let question = events.next("question");
        assert_eq!([&question["kind"], &question["session"]], ["consent", "s1"]);
        assert_eq!(question["capabilities"], json!(["chat.history.read"]));
        assert_eq!(server.question()["id"], question["id"]);
        server.answer(&question, word);
        assert_eq!(server.get("/v1/questions"), json!({"items": []}));
        assert_eq!(events.next("questionClosed")["id"], question["id"]);
        let results = results(call);
        assert!(
            results[0] == json!({"Ok": null}) && results[2].get(outcome).is_some(),
            "{results}"
        );
        server.request("POST", &path(&question), r#"{"answer": "once"}"#).error(404, "not-found");
    }
    assert!(results(server.begin_asking(order("k")))[2].get("Ok").is_some());
    assert_contains(cli.ok(&["audit", "--json"]), "granted-once");
}

#[test]
fn a_file_is_answered_with_its_content() {
    let cli = home("limits.files.file_bytes = 100");
    let server = Server::start(&cli);
    let steps =
        json!([["files.pick", "Your list", ["txt"]], ["files.read", {"$step": [0, "/Ok/handle"]}]]);
    let call = server.begin_asking(steps);
    let question = server.question();
    assert_eq!([&question["kind"], &question["extensions"][0]], ["file", "txt"]);

    let (path, upload) = (path(&question), path(&question) + "?name=..%2Flist.txt");
    assert_contains(
        server.request("POST", &path, r#"{"answer": "once"}"#).error(400, "usage"),
        "a file",
    );
    server.request("POST", &upload, [0; 101]).error(413, "input-too-large");
    assert_eq!(server.request("POST", &upload, "tea").status, 204);
    let results = results(call);
    assert!(!results[0]["Ok"]["name"].as_str().unwrap().contains('/'), "{results}");
    assert_contains(&results[1], "[116,101,97]");
}

#[test]
fn a_hooks_question_is_asked_and_its_refusal_audited() {
    let cli = home("");
    let guard = json!([
        ["hooks.subscribe", "PreToolUse", "probe", 1],
        returning(1, json!({"Ask": "Sure?"}))
    ]);
    cli.add_extension("guard", &["hooks.subscribe"], guard);
    let server = Server::start(&cli);
    for (word, status) in [("once", 200), ("no", 403)] {
        let call = server.begin_asking(json!([]));
        let question = server.question();
        assert_eq!(question["kind"], "confirmation");
        assert_contains(&question["text"], "Sure?");
        server.answer(&question, word);
        Answer::read(call).expect(status);
    }
    assert_contains(cli.ok(&["audit", "org.example.guard"]), "probe");
}

#[test]
fn silence_is_a_no() {
    let cli = home("limits.call.question_timeout_ms = 50");
    let server = Server::start(&cli);
    assert_contains(
        results(server.begin_asking(json!([["context.history", 1]]))),
        "PermissionDenied",
    );
    assert_eq!(server.get("/v1/questions"), json!({"items": []}));
}

#[test]
fn hanging_up_withdraws_a_question_and_stopping_answers_it_with_no() {
    let cli = home("");
    let mut server = Server::start(&cli);
    let steps = json!([["context.history", 1]]);
    let call = server.begin_asking(steps.clone());
    server.question();
    drop(call);
    until("it is withdrawn", || (server.get("/v1/questions")["items"] == json!([])).then_some(()));

    let call = server.begin_asking(steps);
    server.question();
    server.process.terminate();
    assert_contains(results(call), "PermissionDenied");
    assert_eq!(server.process.status(), Some(0));
}
