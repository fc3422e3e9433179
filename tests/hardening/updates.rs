//! Calls that read, compute and write lose nothing to one another.

use std::sync::Arc;
use std::task::Poll;

use chattree_host::{ErrorKind, Host, Output, Request, Result, Trace};
use futures::future::{BoxFuture, join_all};
use serde_json::{Value, json};

use crate::cli::Chattree;
use crate::support::{Probe, TestHost, assert_contains, guests, package};

const CAPABILITIES: &[&str] = &["storage.private", "database.sql", "network.http", "network.local"];
/// A pure read that runs on another thread for long enough that its call has to wait for it.
const SLOW_QUERY: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000) SELECT max(i) FROM n";

fn pause() -> Value {
    json!(["database.query", SLOW_QUERY])
}

/// Stores what the step at `index` read.
fn copy(index: usize) -> Value {
    json!(["storage.set", "copy", {"$step": [index, "/Ok"]}])
}

/// Starts a call, and holds it at its first wait after so many host calls.
async fn paused(
    host: &Host,
    request: Request,
    host_calls: u64,
) -> (BoxFuture<'_, Result<Output>>, Trace) {
    let trace = Trace::new();
    let mut call: BoxFuture<'_, _> = Box::pin(host.invoke(request.trace(&trace)));
    std::future::poll_fn(|context| {
        assert!(call.as_mut().poll(context).is_pending(), "the call has ended");
        if trace.call_count() >= host_calls { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    (call, trace)
}

fn runs(trace: &Trace) -> usize {
    trace.calls().iter().filter(|call| call.function == "database.query").count()
}

async fn stored(probe: &Probe, key: &str) -> Value {
    probe.ok(json!(["storage.get", key])).await
}

async fn set_up(manifest: Value) -> (TestHost, Probe) {
    let host = TestHost::new();
    let probe = host
        .probe_as("probe", crate::network::merged(json!({"capabilities": CAPABILITIES}), manifest))
        .await;
    probe.ok(json!(["storage.set", "n", "old"])).await;
    (host, probe)
}

#[tokio::test(flavor = "multi_thread")]
async fn counters_of_both_kinds_keep_every_call_from_two_hosts() {
    for example in ["tally", "tally-legacy"] {
        let host = TestHost::new();
        let line = format!(
            "/{} add n",
            host.plugin(&host.add(&guests::example(example)).await)
                .unwrap()
                .commands()
                .next()
                .unwrap()
        );
        let hosts = [Host::clone(&host), Host::clone(&host.reopen())];
        let add = |index: usize| {
            let (host, line) = (hosts[index % 2].clone(), line.clone());
            tokio::spawn(async move { host.invoke(line).await.unwrap().text().into_owned() })
        };
        let answers = join_all((0..100).map(add)).await.into_iter();
        let mut totals: Vec<u32> = answers.map(|it| it.unwrap()[3..].parse().unwrap()).collect();
        totals.sort_unstable();
        assert_eq!(totals, Vec::from_iter(1..=100), "{example}");
    }
}

#[test]
fn a_counter_keeps_every_call_from_several_processes() {
    let cli = Chattree::new();
    cli.plugin("tally", guests::wasm("tally-legacy"), json!({"capabilities": ["storage.private"]}));
    cli.ok(&["install", "./tally"]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(|_| drop(cli.ok(&["run", "/tally", "add", "n"]))));
        }
    });
    assert_eq!(cli.ok(&["run", "/tally", "add", "n", "0"]).trim(), "n: 20");
}

#[tokio::test]
async fn a_call_whose_read_went_stale_runs_again_and_its_hooks_do_not() {
    let (host, probe) = set_up(json!({})).await;
    let guard =
        host.extension("guard", json!([["hooks.subscribe", "PreToolUse", "probe", 1]])).await;
    let steps = json!([["storage.get", "n"], pause(), copy(0), ["core.log", "Info", "once"]]);
    let (call, trace) = paused(&host, probe.request(steps), 1).await;
    probe.on(&host.reopen()).ok(json!(["storage.set", "n", "new"])).await;
    call.await.unwrap();
    assert_eq!((runs(&trace), guard.step(json!(["hooks.call-count"])).await), (2, json!(1)));
    assert_eq!(stored(&probe, "copy").await, "new");
    assert_eq!(host.logs("probe", 10).unwrap().len(), 1);
}

#[tokio::test]
async fn only_a_change_to_what_was_read_makes_a_call_run_again() {
    let settings = json!({"settings": [{"key": "size", "label": "Size", "type": "number"}]});
    let (host, probe) = set_up(settings).await;
    for (read, write, expected_runs) in [
        (json!(["storage.get", "n"]), json!(["storage.set", "other", "1"]), 1),
        (json!(["storage.get", "n"]), json!(["storage.set", "n", "old"]), 1),
        (json!(["storage.has", "absent"]), json!(["storage.set", "absent", "1"]), 2),
        (json!(["storage.keys"]), json!(["storage.delete", "absent"]), 2),
        (json!(["storage.get", "size"]), json!(["settings.set", "size", 1]), 2),
        (json!(["settings.get-all"]), json!(["storage.set", "size", "2"]), 2),
    ] {
        let (call, trace) =
            paused(&host, probe.request(json!([read, pause(), ["storage.set", "done", "1"]])), 1)
                .await;
        probe.ok(write.clone()).await;
        call.await.unwrap();
        assert_eq!(runs(&trace), expected_runs, "{read} and {write}");
    }
}

#[tokio::test]
async fn after_another_effect_a_call_runs_once_and_its_write_goes_through() {
    let (host, probe) = set_up(json!({})).await;
    // A denial is an effect too: it is in the audit log.
    for effect in [json!(["core.log", "Info", "once"]), json!(["scheduler.list-tasks"])] {
        probe.ok(json!(["storage.set", "n", "old"])).await;
        let (call, trace) = paused(
            &host,
            probe.request(json!([["storage.get", "n"], effect, pause(), copy(0)])),
            2,
        )
        .await;
        probe.ok(json!(["storage.set", "n", "new"])).await;
        call.await.unwrap();
        assert_eq!((runs(&trace), stored(&probe, "copy").await), (1, json!("old")), "{effect}");
    }
    assert_eq!(host.logs("probe", 10).unwrap().len(), 1);
}

#[tokio::test]
async fn wasi_clocks_are_pure_reads_and_its_output_is_an_effect() {
    let host = TestHost::new();
    host.add(&package(
        "wasi",
        guests::wasm("guest-wasi-probe"),
        json!({"capabilities": CAPABILITIES}),
    ))
    .await;
    for (wasi, expected_runs) in [(json!("now"), 2), (json!({"stdout": "once\n"}), 1)] {
        let steps = json!([{"load": "n"}, wasi, {"query": SLOW_QUERY}, {"increment": "other"}]);
        let (call, trace) = paused(&host, Request::text("wasi", steps.to_string()), 1).await;
        host.invoke(r#"/wasi [{"increment": "n"}]"#).await.unwrap();
        call.await.unwrap();
        assert_eq!(runs(&trace), expected_runs, "{wasi}");
    }
    assert_eq!(host.logs("wasi", 10).unwrap().len(), 1);
}

#[tokio::test]
async fn from_its_first_write_a_call_keeps_out_writers_but_not_readers() {
    let (host, probe) = set_up(json!({})).await;
    let steps = json!([["storage.set", "first", "1"], pause(), ["storage.get", "n"], copy(2)]);
    let (holder, _) = paused(&host, probe.request(steps), 1).await;
    let other = host.reopen();
    let (writer, _) = paused(&other, probe.request(json!([["storage.set", "n", "new"]])), 1).await;
    assert_eq!(stored(&probe, "n").await, "old");
    holder.await.unwrap();
    writer.await.unwrap();
    assert_eq!([stored(&probe, "copy").await, stored(&probe, "n").await], ["old", "new"]);
}

#[tokio::test]
async fn a_writer_waits_only_for_its_deadline_and_a_cancelled_call_frees_the_lock() {
    let (host, probe) = set_up(json!({})).await;
    let (holder, _) =
        paused(&host, probe.request(json!([["storage.set", "n", "held"], pause()])), 1).await;
    let mut limits = chattree_host::Limits::default();
    limits.call.max_timeout_ms = 1000;
    let impatient = host.reopen_with(|builder| builder.limits(limits));
    let error =
        probe.on(&impatient).try_run(json!([["storage.set", "n", "new"]])).await.unwrap_err();
    assert_eq!((error.kind(), stored(&probe, "n").await), (ErrorKind::Timeout, json!("held")));
    assert_contains(error, "other calls that change its storage");
    drop(holder);
    probe.ok(json!(["storage.set", "n", "new"])).await;
}

#[tokio::test]
async fn calls_that_have_written_wait_for_a_server_side_by_side() {
    let (_host, probe) = set_up(json!({})).await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, all_there) = (
        format!("http://{}/", listener.local_addr().unwrap()),
        Arc::new(tokio::sync::Barrier::new(3)),
    );
    let answer = move || async move { _ = all_there.wait().await };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    let steps = json!([["storage.set", "n", "1"], ["network.send", {"method": "GET", "url": url, "headers": [], "body": []}]]);
    for results in join_all([(); 3].map(|()| probe.run(steps.clone()))).await {
        assert_eq!(results[1]["Ok"]["status"], 200);
    }
}

#[tokio::test]
async fn compare_and_set_writes_only_over_what_is_expected() {
    let settings = json!({"settings": [{"key": "size", "label": "Size", "type": "number", "defaultValue": "3"}]});
    let (host, component) = set_up(settings).await;
    for probe in [component, host.extension("resident", json!([])).await] {
        for (key, expected, value, is_written, left) in [
            ("k", json!("a"), json!("b"), false, Value::Null),
            ("k", Value::Null, json!("a"), true, json!("a")),
            ("k", Value::Null, json!("b"), false, json!("a")),
            ("k", json!("a"), Value::Null, true, Value::Null),
            ("size", json!("4"), json!("5"), false, json!("3")),
            ("size", json!("3"), json!("5"), true, json!("5")),
        ] {
            let answer = probe.ok(json!(["storage.compare-and-set", key, expected, value])).await;
            assert_eq!((answer, stored(&probe, key).await), (json!(is_written), left));
        }
        probe
            .refused(
                "LimitExceeded",
                json!(["storage.compare-and-set", "k", null, {"$repeat": ["x", 300_000]}]),
            )
            .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sdks_update_loses_nothing_after_an_effect() {
    let host = TestHost::new();
    host.add(&package(
        "wasi",
        guests::wasm("guest-wasi-probe"),
        json!({"capabilities": CAPABILITIES}),
    ))
    .await;
    let steps = Vec::from_iter(
        [json!({"stdout": "x"})].into_iter().chain(vec![json!({"increment": "n"}); 50]),
    );
    let add = |host: Host| {
        let request = Request::text("wasi", json!(steps).to_string());
        tokio::spawn(async move { host.invoke(request).await.unwrap() })
    };
    join_all((0..6).map(|_| add(Host::clone(&host.reopen())))).await;
    assert_eq!(host.invoke(r#"/wasi [{"increment": "n"}]"#).await.unwrap().text(), "301");
}
