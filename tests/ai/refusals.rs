//! Endpoints that refuse a part of a request, and models that reason.

use serde_json::{Value, json};

use super::config::{configured, reply};
use super::mock::{Mock, answer, chat, error, vectors};
use super::openai::{client_of, connected};
use super::{found, index};
use crate::network::servers::{self, WebServer};
use crate::support::assert_contains;

fn complete() -> Value {
    json!(["ai.complete", {"prompt": "hi", "system_prompt": "Be brief", "temperature": 0.5}])
}

fn bodies(mock: &Mock) -> Vec<Value> {
    mock.take_asked().into_iter().map(|asked| asked.body).collect()
}

#[tokio::test]
async fn refused_parameters_are_dropped_one_by_one_and_stay_dropped() {
    let (mock, _host, probe) = connected().await;
    mock.reply(400, json!({"error": "Use max_completion_tokens in place of max_tokens"}));
    mock.reply(422, json!({"detail": [{"loc": ["body", "temperature"], "msg": "must be 1"}]}));
    let passed_on =
        json!({"message": "Provider error", "metadata": {"raw": "System role not supported"}});
    mock.reply(200, json!({"error": passed_on}));
    mock.reply(200, answer("one")).reply(200, answer("two"));
    assert_eq!(probe.ok(complete()).await["text"], "one");
    assert_eq!(probe.ok(complete()).await["text"], "two");
    let messages = json!([{"role": "user", "content": "Be brief\n\nhi"}]);
    let taken = json!({"model": "small", "messages": messages, "stream": false, "max_completion_tokens": 512});
    assert_eq!(bodies(&mock)[3..], [taken.clone(), taken]);
}

#[tokio::test]
async fn parameter_that_was_not_the_cause_is_sent_again_next_time() {
    let (mock, _host, probe) = connected().await;
    let refusal = error("", "", None, "Bad request, with temperature=0.5 and max_tokens=512");
    mock.reply(400, &refusal).reply(400, &refusal).reply(200, answer("fine"));
    probe.refused("Failed", complete()).await;
    probe.ok(complete()).await;
    let sent: Vec<_> = bodies(&mock).iter().map(|body| body["temperature"].as_f64()).collect();
    assert_eq!(sent, [Some(0.5), None, Some(0.5)]);
}

#[tokio::test]
async fn reasoning_is_never_the_answer() {
    let (mock, _host, probe) = connected().await;
    mock.reply(200, answer("<think>A greeting.</think>\nHello"));
    assert_eq!(probe.ok(complete()).await["text"], "Hello");
    mock.reply(200, chat(json!({"content": "<think>A greeting, so"}), "length"));
    assert_contains(probe.refused("LimitExceeded", complete()).await, "extra_body");
}

#[tokio::test(flavor = "multi_thread")]
async fn extra_body_goes_over_the_hosts_own_keys() {
    let mock = Mock::start().await;
    let config =
        format!("[ai.completion]\nurl = '{}'\nmodel = 'm'\n[ai.completion.extra_body]\n", mock.url);
    let chattree =
        configured(&format!("{config}max_completion_tokens = 4000\nthinking = {{ type = 'off' }}"));
    mock.reply(200, answer("hello"));
    reply(&chattree, &[], "ai.complete", json!({"prompt": "hi", "maxTokens": 200}));
    let body = bodies(&mock).remove(0);
    assert_eq!(
        json!([body["max_tokens"], body["max_completion_tokens"], body["thinking"]]),
        json!([null, 4000, {"type": "off"}])
    );
    chattree.write("home/config.toml", format!("{config}stream = true"));
    assert_contains(chattree.error(&["list"], 2, "usage"), "extra_body has `stream`");
}

/// Takes three texts of 300 bytes at a time, and none with the word `taboo`.
async fn choosy_endpoint() -> WebServer {
    WebServer::start("http", |request| {
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        let texts: Vec<_> =
            body["input"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        let counts =
            |text: &&str| json!([text.matches("cat").count(), text.matches("owl").count()]);
        let (status, reply) = if texts.len() > 3 {
            (413, json!({"error": "too many inputs"}))
        } else if texts.iter().any(|text| text.len() > 300) {
            (500, json!({"error": {"message": "input is too large to process"}}))
        } else if texts.iter().any(|text| text.contains("taboo")) {
            (400, json!({"error": {"message": "inappropriate content"}}))
        } else {
            (200, vectors(texts.iter().map(counts).collect()))
        };
        servers::reply(status, &[], reply.to_string())
    })
    .await
}

#[tokio::test]
async fn refused_batch_or_passage_is_halved_and_nothing_of_it_is_lost() {
    let server = choosy_endpoint().await;
    let (_host, probe) = client_of(&server.url).await;
    let long = "A cat sat. ".repeat(600) + "An owl came.";
    assert_eq!(index(&probe, "long", &long).await, 10);
    assert_eq!(found(&probe, "owl").await, ["long"]);
    let refused = probe.refused("Failed", json!(["ai.index-document", "no", "", "taboo"])).await;
    assert_contains(refused, "inappropriate content");

    let before = server.seen().len();
    probe.refused("Failed", json!(["ai.index-document", "no", "", "taboo ".repeat(2_000)])).await;
    assert!(server.seen().len() - before < 10, "the first refusal that stands ends it");
}

#[tokio::test]
async fn note_that_is_never_embedded_costs_the_search_no_other() {
    let server = choosy_endpoint().await;
    let (host, _) = client_of(&server.url).await;
    let probe = host.probe(&["ai.embeddings", "chattree.notes.*"]).await;
    probe.ok(json!(["notes.create", "First", "taboo owl"])).await;
    let id = probe.ok(json!(["notes.create", "Second", "an owl"])).await["id"].take();
    assert_eq!(json!(found(&probe, "owl").await), json!([id]));
}

#[tokio::test]
async fn temperature_that_is_out_of_range_costs_no_other_request_its_own() {
    let (mock, _host, probe) = connected().await;
    mock.reply(400, json!({"error": "temperature: range: 0..1"}));
    mock.reply(200, answer("one")).reply(200, answer("two"));
    probe.ok(json!(["ai.complete", {"prompt": "hi", "temperature": 1.5}])).await;
    probe.ok(complete()).await;
    let sent: Vec<_> = bodies(&mock).iter().map(|body| body["temperature"].as_f64()).collect();
    assert_eq!(sent, [Some(1.5), None, Some(0.5)]);
}
