//! One user cannot use up what all of them draw on.

use std::io::{BufRead, BufReader};

use chattree_host::Error;
use chattree_host::providers::{ChatModel, ChatReply, ChatRequest, TextSink};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::sharing_probe;
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::serve::questions::results;
use crate::serve::{Answer, Server};
use crate::support::{TestHost, assert_contains};

#[test]
fn a_user_at_their_share_of_calls_holds_up_nobody_else() {
    let cli = sharing_probe("", &["chat.history.read"]);
    let server = Server::with(&cli, &["--max-requests", "3", "--client-timeout", "600"]);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    server.ok("PUT", "/v1/users/ada", json!({"limits": {"calls": 2}}));
    let waiting = [(); 2].map(|()| ada.begin_asking(json!([["context.history", 1]])));
    let questions =
        until("both ask", || Some(ada.items("/v1/questions")).filter(|it| it.len() == 2));

    let refusal = ada.request("POST", "/v1/invoke", r#"{"line": "/probe []"}"#);
    assert_contains(refusal.error(429, "too-many-requests"), "requests in progress, which is 2");
    assert_eq!(bob.step(json!(["count"])), 1);

    questions.iter().for_each(|question| ada.answer(question, "once"));
    assert!(waiting.map(results).iter().all(|it| it[0].get("Ok").is_some()));
    assert_eq!(ada.step(json!(["count"])), 1);

    let streams = Vec::from_iter((0..10).map(|_| ada.follow("/v1/events")));
    assert_contains(
        ada.request("GET", "/v1/events", "").error(429, "too-many-requests"),
        "streams open, which is 10",
    );
    bob.follow("/v1/events");
    drop(streams);
}

#[test]
fn all_users_streams_together_leave_room_for_requests_and_probes() {
    let cli = Chattree::new();
    let server = Server::with(&cli, &["--max-streams", "2"]);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    let mut streams = vec![ada.follow("/v1/events"), bob.follow("/v1/events")];
    assert_contains(bob.request("GET", "/v1/events", "").error(503, "busy"), "streams");
    bob.get("/v1/plugins");
    server.follow("/v1/events");
    streams.pop();
    let is_let_in = || BufReader::new(bob.begin("GET", "/v1/events", "")).lines().next().unwrap();
    until("there is room", || is_let_in().unwrap().contains("200").then_some(()));
}

#[test]
fn a_body_without_a_length_counts_for_what_it_has() {
    let cli = sharing_probe("", &["chat.history.read"]);
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    let post_chunked = |path: &str, body: Value| {
        let (head, body) = (
            format!("POST {} HTTP/1.1\r\n{}", ada.path(path), ada.authorization()),
            body.to_string(),
        );
        ada.raw(format!("{head}Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len()))
    };
    let call =
        post_chunked("/v1/invoke", json!({"line": r#"/probe [["context.history"]]"#, "ask": true}));
    let question = format!("/v1/questions/{}", ada.question()["id"].as_str().unwrap());
    assert_eq!(Answer::read(post_chunked(&question, json!({"answer": "once"}))).status, 204);
    assert!(results(call)[0].get("Ok").is_some());
}

#[test]
fn a_purge_leaves_the_budget_that_the_operator_set() {
    let cli = sharing_probe("", &["ai.context"]);
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    let budget =
        server.under("ada").ok("PUT", "/v1/budgets", json!({"plugin": "probe", "dailyTokens": 5}));
    ada.ok("DELETE", "/v1/plugins/probe?purge=true", Value::Null);
    assert_eq!(ada.items("/v1/budgets")[1], budget);
}

#[test]
fn the_quota_of_disk_covers_storage_files_and_databases_together() {
    const QUOTA: u64 = 3 << 20;
    let cli = sharing_probe("", &["storage.private", "files.write", "database.sql"]);
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    server.ok("PUT", "/v1/users/ada", json!({"limits": {"diskBytes": QUOTA}}));
    ada.grant_all("probe").step(json!(["database.execute", "CREATE TABLE t(b)"]));
    let writes = |round: usize| {
        [
            json!(["storage.set", format!("k{round}"), {"$repeat": ["x", 60_000]}]),
            json!(["files.write", "f", {"$bytes": 200_000}]),
            json!(["database.execute", "INSERT INTO t VALUES(zeroblob(200000))"]),
        ]
    };
    let is_full =
        |round| writes(round).map(|step| ada.step(step)).iter().all(|it| it.get("Err").is_some());
    let round = (0..40).find(|round| is_full(*round)).expect("all three are refused");
    for step in writes(round) {
        assert_contains(&ada.step(step)["Err"]["LimitExceeded"], "this user's plugins");
    }
    let used = ada.get("/v1/usage")["diskBytes"].as_u64().unwrap();
    assert!((QUOTA - 200_000..QUOTA + 200_000).contains(&used), "{used}");

    // Reading and tidying up go on, and so do other users.
    assert!(ada.step(json!(["storage.get", "k0"]))["Ok"].is_string());
    assert!(ada.step(json!(["storage.delete", "k0"])).get("Ok").is_some());
    assert!(bob.grant_all("probe").step(writes(0)[1].clone()).get("Ok").is_some());
    ada.ok("DELETE", "/v1/plugins/probe?purge=true", Value::Null);
    assert!(ada.grant_all("probe").step(writes(0)[1].clone()).get("Ok").is_some());
}

#[test]
fn the_operators_model_answers_each_user_within_their_budget() {
    let (cli, model) = crate::assistant::home("limits.users.daily_tokens = 1900");
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    let greeting = json!({"messages": [{"role": "user", "content": "Hello"}]});
    for _ in 0..2 {
        model.says("Hello.");
        ada.chat(greeting.clone()).next("done");
    }
    // The budget of the home's assistant is no way around the user's.
    server.under("ada").ok("PUT", "/v1/budgets", json!({"dailyTokens": 1_000_000}));
    assert_eq!(ada.chat(greeting.clone()).next("failed")["failure"]["error"]["code"], "budget");
    assert_eq!(ada.get("/v1/usage")["tokensToday"], 2000);

    model.says("Hello.");
    bob.chat(greeting).next("done");
    assert_eq!(server.get("/v1/usage")["tokensToday"], 0);
}

#[tokio::test]
async fn a_reply_that_is_cancelled_costs_what_had_been_written() {
    struct Endless;

    #[async_trait::async_trait]
    impl ChatModel for Endless {
        async fn reply(&self, _: &ChatRequest, on_text: &TextSink<'_>) -> Result<ChatReply, Error> {
            on_text(&"four".repeat(500));
            std::future::pending().await
        }
    }

    let (host, request, has_written) = (TestHost::new(), ChatRequest::default(), Notify::new());
    let on_text = |_: &str| has_written.notify_one();
    tokio::select! {
        reply = host.ask_model(&Endless, &request, &on_text) => panic!("{reply:?}"),
        () = has_written.notified() => {}
    }
    assert_eq!(host.tokens_used_today().unwrap(), 500);
}
