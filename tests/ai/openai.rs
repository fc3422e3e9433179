//! The client for OpenAI-compatible endpoints, against that API's replies on a mock.

use chattree_host::providers::Providers;
use chattree_host::providers::models::OpenAiModel;
use serde_json::{Value, json};

use super::mock::{Mock, answer, chat, error, vectors};
use super::{AI, host, index};
use crate::support::{Probe, TestHost, assert_contains};

const KEY: &str = "sk-test-0123456789wxyz";
const INVALID: &str = "invalid_request_error";

pub(super) async fn client_of(url: &str) -> (TestHost, Probe) {
    let model = || OpenAiModel::new(url, "small").unwrap().api_key(KEY).unwrap();
    let host = host(Providers::new().completion(model()).embeddings(model()));
    let probe = host.probe(AI).await;
    (host, probe)
}

pub(super) async fn connected() -> (Mock, TestHost, Probe) {
    let mock = Mock::start().await;
    let (host, probe) = client_of(&mock.url).await;
    (mock, host, probe)
}

fn complete() -> Value {
    json!(["ai.complete", {"prompt": "hi"}])
}

#[tokio::test]
async fn a_prompt_becomes_a_chat_request() {
    let (mock, _host, probe) = connected().await;
    mock.reply(200, answer("¡Hola!"));
    let request =
        json!({"prompt": "say \"hi\"\n", "system_prompt": "Spanish", "temperature": 0.25});
    assert_eq!(
        probe.ok(json!(["ai.complete", request])).await,
        json!({"text": "¡Hola!", "is_local": true, "provider_id": "127.0.0.1", "model_id": "small-2026"})
    );
    let asked = mock.take_asked().remove(0);
    assert_eq!(
        (&*asked.uri, asked.authorization),
        ("/v1/chat/completions", Some(format!("Bearer {KEY}")))
    );
    let messages = json!([{"role": "system", "content": "Spanish"}, {"role": "user", "content": "say \"hi\"\n"}]);
    assert_eq!(
        asked.body,
        json!({"model": "small", "messages": messages, "stream": false, "max_tokens": 512, "temperature": 0.25})
    );
}

#[tokio::test]
async fn the_url_may_have_a_trailing_slash_and_a_query() {
    let mock = Mock::start().await;
    let (_host, probe) = client_of(&format!("{}/?api-version=1", mock.url)).await;
    mock.reply(200, vectors(json!([[0.5, -1]])));
    let embedding = probe.ok(json!(["ai.embed", "cat"])).await;
    assert_eq!(embedding, json!({"vector": [0.5, -1.0], "model_id": "small"}));
    let asked = mock.take_asked().remove(0);
    assert_eq!(asked.uri, "/v1/embeddings?api-version=1");
    assert_eq!(asked.body, json!({"model": "small", "input": ["cat"], "encoding_format": "float"}));
}

#[tokio::test]
async fn vectors_are_matched_to_texts_by_their_index() {
    let (mock, _host, probe) = connected().await;
    mock.reply(
        200,
        json!({"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]}),
    );
    index(&probe, "a", &format!("{}\n\n{}", "x".repeat(700), "y".repeat(700))).await;
    mock.reply(200, vectors(json!([[0, 1]])));
    assert_eq!(probe.ok(json!(["ai.search", "y"])).await[0]["chunk_index"], 1);
}

#[tokio::test]
async fn each_lasting_error_is_typed_and_not_retried() {
    let (mock, _host, probe) = connected().await;
    let cases = [
        (400, error(INVALID, "", None, "Bad input."), "Failed", "HTTP 400: Bad input."),
        (401, error(INVALID, "invalid_api_key", None, ""), "Failed", "refused the API key"),
        (403, error("", "", None, "Country not supported"), "Failed", "Country not supported"),
        (404, error(INVALID, "model_not_found", None, ""), "Unsupported", "small"),
        (404, json!({"error": "pull it first"}), "Unsupported", "pull it first"),
        (400, json!([{"error": {"message": "In a list."}}]), "Failed", "In a list."),
        (400, json!({"object": "error", "message": "Unwrapped."}), "Failed", "Unwrapped."),
        (404, json!("page not found"), "Unsupported", "/v1"),
        (
            429,
            error("insufficient_quota", "insufficient_quota", None, ""),
            "LimitExceeded",
            "billing",
        ),
        (
            429,
            error("insufficient_quota", "credit_balance_exhausted", None, ""),
            "LimitExceeded",
            "billing",
        ),
        (504, json!(null), "Timeout", "try again"),
        (200, error("", "", None, "Upstream failed"), "Failed", "Upstream failed"),
    ];
    for (status, body, case, part) in cases {
        for step in [complete(), json!(["ai.embed", "cat"])] {
            mock.reply(status, &body);
            assert_contains(probe.refused(case, step).await, part);
            assert_eq!(mock.take_asked().len(), 1, "{status} {body}");
        }
    }
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_not_retried() {
    let (mock, _host, probe) = connected().await;
    for (status, body) in [
        (400, error(INVALID, "context_length_exceeded", None, "")),
        (400, json!({"error": {"code": 400, "type": "exceed_context_size_error"}})),
        (500, json!({"error": "the input length exceeds the context length"})),
    ] {
        mock.reply(status, body);
        assert_contains(probe.refused("LimitExceeded", complete()).await, "send less");
        assert_eq!(mock.take_asked().len(), 1);
    }
}

#[tokio::test]
async fn a_rate_limit_or_an_overload_is_retried_twice() {
    let (mock, _host, probe) = connected().await;
    let limited = error("rate_limit_error", "rate_limit_exceeded", None, "Rate limit reached");
    mock.reply(429, &limited).reply_with(503, ("x-no-wait-named", "1"), "<html>");
    mock.reply(200, answer("at last"));
    assert_eq!(probe.ok(complete()).await["text"], "at last");
    mock.take_asked();

    for (status, case) in [(429, "LimitExceeded"), (500, "Failed"), (503, "Failed")] {
        mock.reply(status, "").reply(status, "").reply(status, "");
        assert_contains(probe.refused(case, complete()).await, "try again later");
        assert_eq!(mock.take_asked().len(), 3);
    }
}

#[tokio::test]
async fn a_wait_that_the_call_has_no_time_for_is_passed_on() {
    let (mock, _host, probe) = connected().await;
    for header in [("retry-after", "120"), ("retry-after-ms", "119500")] {
        mock.reply_with(429, header, error("rate_limit_error", "rate_limit_exceeded", None, ""));
        assert_contains(probe.refused("LimitExceeded", complete()).await, "try again in 120 s");
        assert_eq!(mock.take_asked().len(), 1);
    }
}

#[tokio::test]
async fn a_model_that_refuses_max_tokens_gets_the_newer_name_from_then_on() {
    let (mock, _host, probe) = connected().await;
    mock.reply(400, error(INVALID, "unsupported_parameter", Some("max_tokens"), ""));
    mock.reply(200, answer("one")).reply(200, answer("two"));
    assert_eq!(probe.ok(complete()).await["text"], "one");
    assert_eq!(probe.ok(complete()).await["text"], "two");
    let limits =
        |body: Value| (body["max_tokens"].as_u64(), body["max_completion_tokens"].as_u64());
    let sent: Vec<_> = mock.take_asked().into_iter().map(|asked| limits(asked.body)).collect();
    assert_eq!(sent, [(Some(512), None), (None, Some(512)), (None, Some(512))]);
}

#[tokio::test]
async fn refusals_and_empty_replies_are_errors_and_never_text() {
    let (mock, _host, probe) = connected().await;
    let cases = [
        (
            chat(json!({"content": null, "refusal": "I can't help."}), "stop"),
            "Failed",
            "I can't help.",
        ),
        (chat(json!({"content": "Half of"}), "content_filter"), "Failed", "content filter"),
        (chat(json!({"content": ""}), "length"), "LimitExceeded", "more tokens"),
        (chat(json!({"content": null}), "tool_calls"), "Failed", "empty answer"),
        (answer(" \n"), "Failed", "empty answer"),
        (json!({"choices": []}), "Failed", "empty answer"),
        (json!({}), "Failed", "not in OpenAI's format"),
    ];
    for (body, case, part) in cases {
        mock.reply(200, body);
        assert_contains(probe.refused(case, complete()).await, part);
    }
    for body in ["", "<html>Sign in</html>", "{\"choices\": [{\"mess"] {
        mock.reply(200, body);
        assert_contains(probe.refused("Failed", complete()).await, "check the endpoint's URL");
    }
    mock.reply(200, chat(json!({"content": "Cut sho"}), "length"));
    assert_eq!(probe.ok(complete()).await["text"], "Cut sho");
    let parts = json!([{"type": "thinking", "thinking": []}, {"type": "text", "text": "In parts"}]);
    mock.reply(200, chat(json!({"content": parts}), "stop"));
    assert_eq!(probe.ok(complete()).await["text"], "In parts");
}

#[tokio::test]
async fn faulty_vectors_are_refused_and_not_kept() {
    let (mock, _host, probe) = connected().await;
    let two_passages = format!("{}\n\n{}", "x".repeat(700), "y".repeat(700));
    let cases = [
        (json!([]), "0 vectors for 2 texts"),
        (json!([[1]]), "1 vectors for 2 texts"),
        (json!([[], []]), "an empty vector"),
        (json!([[1], [1, 2]]), "different sizes"),
        (json!([[1], [1e300]]), "not a finite number"),
        (json!([[1], [null]]), "not in OpenAI's format"),
    ];
    for (reply, part) in cases {
        mock.reply(200, vectors(reply));
        assert_contains(
            probe.refused("Failed", json!(["ai.index-document", "a", "", two_passages])).await,
            part,
        );
    }
    assert_eq!(probe.ok(json!(["ai.remove-document", "a"])).await, false);
}

#[tokio::test]
async fn a_silent_or_absent_server_gives_a_typed_error() {
    let (_mock, _host, probe) = connected().await;
    probe.refused("Timeout", json!(["ai.complete", {"prompt": "hi", "timeout_ms": 50}])).await;

    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (_host, probe) = client_of(&format!("http://{}/v1", closed.local_addr().unwrap())).await;
    assert_contains(probe.refused("Failed", complete()).await, "cannot be reached");
}

#[tokio::test]
async fn no_part_of_the_key_reaches_an_error() {
    let (mock, _host, probe) = connected().await;
    let echo = |before: usize| error("", "", None, &format!("{}Bearer {KEY}", "x".repeat(before)));
    let replies = [
        (401, error(INVALID, "", None, "Incorrect API key provided: sk-test-****wxyz")),
        (400, echo(0)),
        (400, echo(380)),
        (200, chat(json!({"refusal": KEY}), "stop")),
        (200, json!({"choices": KEY})),
    ];
    for (status, body) in replies {
        mock.reply(status, body);
        let message = probe.refused("Failed", complete()).await.to_string();
        assert!(!message.contains("sk-test") && !message.contains("wxyz"), "{message}");
    }
    let model = || OpenAiModel::new(&mock.url, "small").unwrap();
    let shown = format!("{:?}", [model().api_key(KEY), model().api_key(&format!("{KEY}\nX: y"))]);
    assert!(shown.contains("Ok(") && shown.contains("Err(") && !shown.contains(KEY), "{shown}");
}

#[tokio::test]
async fn the_key_does_not_follow_a_redirect_to_another_server() {
    let (mock, _host, probe) = connected().await;
    let other = Mock::start().await;
    mock.reply_with(307, ("location", &other.url), "");
    other.reply(200, answer("moved"));
    probe.ok(complete()).await;
    assert_eq!(other.take_asked()[0].authorization, None);
}
