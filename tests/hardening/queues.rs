//! What waits in memory is bounded in bytes, and data is parsed only within a limit.

use chattree_host::{Content, ErrorKind, HostEvent, Request};
use futures::FutureExt;
use serde_json::{Value, json};

use crate::support::{Probe, START, TestHost, assert_contains, code_cache, drain, millis};

/// The probe's step that answers with this JSON text as data.
fn answer(json: &str) -> Value {
    json!(["return", {"Ok": {"content": {"Data": json}, "files": [], "audience": "Model"}}])
}

async fn schedule_answers(probe: &Probe, count: usize, json: &str) {
    probe.ok(json!(["storage.set", "on-trigger", json!([answer(json)]).to_string()])).await;
    for index in 0..count {
        let timing = json!({"At": millis(START)});
        probe.ok(json!(["scheduler.schedule", {"id": index.to_string(), "target_action": "probe", "timing": timing}])).await;
    }
}

#[tokio::test]
async fn data_over_the_node_limit_is_refused_as_a_value_and_passes_as_text() {
    let host = TestHost::with_limits(|limits| limits.call.json_nodes = 30);
    let many = json!(vec![[0]; 15]).to_string();
    let probe = host.probe(&["scheduler.task", "storage.private"]).await;
    for probe in [&probe, &host.extension("resident", json!([])).await] {
        let request = probe.request(json!([answer(&many.replace(',', ",\n "))]));
        let error = host.invoke(request.clone()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Abi);
        assert_contains(error, "limits.call.json_nodes");
        let output = host.with_json_text().invoke(request).await.unwrap();
        assert_eq!(output.content, Content::Json(many.parse().unwrap()));
    }

    schedule_answers(&probe, 1, &many).await;
    let mut receivers = [host.events(), host.with_json_text().events()];
    assert_contains(host.run_due().await.unwrap().remove(0).result.unwrap_err(), "json_nodes");
    let succeeded = receivers.each_mut().map(|events| {
        drain(events)
            .iter()
            .any(|event| matches!(event, HostEvent::Outcome(it) if it.result.is_ok()))
    });
    assert_eq!(succeeded, [false, true]);
    assert_eq!(host.outcomes(None, 1).unwrap()[0].result["data"].to_string(), many);
}

#[tokio::test]
async fn a_hook_and_its_tool_see_the_same_one_of_two_equal_keys() {
    let host = TestHost::new();
    let probe = host.probe(&[]).await;
    let arguments =
        r#"{"path": "a", "n": 18446744073709551617, "p\u0061th": "b"}"#.parse().unwrap();
    let call =
        host.invoke(Request::json_arguments(probe.id.as_str(), arguments)).await.unwrap().to_json();
    assert_eq!(call["data"]["trigger"]["Arguments"], r#"{"n":18446744073709551617,"path":"b"}"#);
}

#[tokio::test]
async fn a_slow_receiver_and_a_list_of_outcomes_hold_no_more_than_their_bytes() {
    let host = TestHost::with_limits(|limits| limits.events.queued_bytes = 35_000);
    let probe = host.probe(&["scheduler.task", "storage.private"]).await;
    schedule_answers(&probe, 10, &json!(["x".repeat(10_000)]).to_string()).await;
    let mut events = host.events();
    let outcomes = host.run_due().await.unwrap();
    let whole = outcomes.iter().filter(|it| it.result.as_ref().unwrap().text().len() > 10_000);
    assert_eq!((outcomes.len(), whole.count()), (10, 3));
    let events = drain(&mut events);
    assert_eq!((&events[0], events.len()), (&HostEvent::Missed(7), 4));
}

#[tokio::test]
async fn an_extensions_notices_are_bounded_in_bytes() {
    let host = TestHost::with_limits(|limits| limits.events.queued_bytes = 35_000);
    let extension = host.extension("listener", json!([["listeners.on-topic", "news", 1]])).await;
    // Its own messages wait until this callback has returned.
    let publish = json!(["bus.publish", "news", json!("x".repeat(10_000)).to_string()]);
    extension.run(json!(vec![publish; 10])).await;
    assert_eq!(host.extensions().unwrap()[0].dropped_notices, 7);
}

#[tokio::test]
async fn waiting_calls_are_bounded_in_bytes() {
    let host = TestHost::with_limits(|limits| {
        (limits.call.running_per_plugin, limits.call.queued_bytes_per_plugin) = (1, 35_000);
    });
    let probe = host.probe(&[]).await;
    probe.run(json!([])).await;
    assert_eq!(refused_of_ten(&host), [ErrorKind::Busy; 6]);
}

/// Starts ten calls of 10 kB that never end, and gives the errors of those that are refused at once.
fn refused_of_ten(host: &TestHost) -> Vec<ErrorKind> {
    let request = Request::text("probe", format!("[[\"spin\"]]{}", " ".repeat(10_000)));
    let mut calls: Vec<_> = (0..10).map(|_| Box::pin(host.invoke(request.clone()))).collect();
    calls
        .iter_mut()
        .filter_map(|call| call.now_or_never())
        .map(|it| it.unwrap_err().kind())
        .collect()
}

#[tokio::test]
async fn calls_that_wait_for_their_code_are_bounded_too() {
    let installed = TestHost::new();
    installed.probe(&[]).await;
    let mut limits = chattree_host::Limits::default();
    (limits.call.running_per_plugin, limits.call.queued_bytes_per_plugin) = (1, 35_000);
    let runtime =
        chattree_host::Runtime::builder().call_slots(4).cache_dir(code_cache()).build().unwrap();
    let host = installed.reopen_with(|builder| builder.limits(limits).runtime(&runtime));
    assert_eq!(refused_of_ten(&host), [ErrorKind::Busy; 6]);
}
