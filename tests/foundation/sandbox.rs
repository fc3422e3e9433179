//! Fuel, time, memory and traps; queueing; and that no failure outlasts its call.

use std::time::Duration;

use chattree_host::{ErrorKind, Host, Request, Runtime, Trace};
use serde_json::json;

use super::{HELLO, data, legacy, module};
use crate::support::{TestHost, assert_contains, code_cache, guests, package};

const SPIN: &str = "(loop (br 0)) (i32.const 0)";

#[tokio::test]
async fn each_failure_has_its_kind_and_the_next_call_works() {
    let host = TestHost::new();
    for (name, manifest, step, kind, remedy) in [
        ("fuel", json!({"fuelLimit": 5_000_000}), "spin", ErrorKind::Fuel, "fuelLimit"),
        ("time", json!({"timeoutMs": 1_000}), "spin", ErrorKind::Timeout, "timeoutMs"),
        ("host-time", json!({"timeoutMs": 1_000}), "spin-on-host", ErrorKind::Timeout, "timeoutMs"),
        ("memory", json!({"maxMemoryPages": 64}), "hog", ErrorKind::Memory, "maxMemoryPages"),
        ("trap", json!({}), "trap", ErrorKind::Trap, "unreachable"),
    ] {
        let probe = host.probe_as(name, manifest).await;
        let error = probe.try_run(json!([[step]])).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_contains(error, remedy);
        assert_eq!(probe.step(json!(["count"])).await, 1);
    }
}

#[tokio::test]
async fn a_panic_shows_its_message_and_a_backtrace_with_names() {
    let host = TestHost::new();
    let error =
        host.probe(&[]).await.try_run(json!([["panic", "the roof is on fire"]])).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Trap);
    assert_contains(&error, "the roof is on fire");
    assert_contains(&error, "guest_probe::steps::logged_panic");
}

#[tokio::test]
async fn legacy_modules_are_bounded_too() {
    let host = TestHost::new();
    let grow_or_trap = "(if (i32.lt_s (memory.grow (i32.const 2)) (i32.const 0)) (then unreachable)) (i32.const 0)";
    for (name, wat, manifest, kind) in [
        ("fuel", module("", SPIN), json!({"fuelLimit": 1_000_000}), ErrorKind::Fuel),
        ("time", module("", SPIN), json!({"timeoutMs": 100}), ErrorKind::Timeout),
        (
            "start",
            module("(func $spin (loop (br 0))) (start $spin)", SPIN),
            json!({"timeoutMs": 100}),
            ErrorKind::Timeout,
        ),
        ("memory", module("", grow_or_trap), json!({"maxMemoryPages": 2}), ErrorKind::Memory),
        (
            "memories",
            module("(memory $second 2)", "(i32.const 0)"),
            json!({"maxMemoryPages": 2}),
            ErrorKind::Memory,
        ),
        (
            "stack",
            module("(func $deep (call $deep))", "(call $deep) (i32.const 0)"),
            json!({}),
            ErrorKind::Trap,
        ),
        ("pointer", module("", "(i32.load (i32.const -4))"), json!({}), ErrorKind::Trap),
    ] {
        host.add(&legacy(name, &wat, manifest)).await;
        assert_eq!(host.invoke(name).await.unwrap_err().kind(), kind, "{name}");
    }
    host.add(&legacy("fits", &module("", grow_or_trap), json!({"maxMemoryPages": 3}))).await;
    host.invoke("/fits").await.unwrap();
}

#[tokio::test]
async fn the_deadline_ends_a_long_row_of_copies_or_host_calls_with_no_loop() {
    let host = TestHost::new();
    let request = r#"{"api":"storage","operation":"keys"}"#;
    let items = format!(
        r#"(import "chattree" "host_call" (func $host (param i32 i32 i32 i32) (result i32))) {}"#,
        data(9_000, request)
    );
    let fill = "(memory.fill (i32.const 65536) (i32.const 1) (i32.const 0x2000000))";
    let call =
        "(drop (call $host (i32.const 9000) (i32.const 0x400000) (i32.const 0) (i32.const 99)))";
    // The request is padded with spaces, which take time to skip.
    let pad = format!(
        "(memory.fill (i32.const {}) (i32.const 32) (i32.const 0x400000))",
        9_000 + request.len()
    );
    for (name, step) in [("copies", fill), ("calls", call)] {
        let body = format!(
            "(drop (memory.grow (i32.const 512))) {pad} {} (i32.const 0)",
            step.repeat(2_000)
        );
        host.add(&legacy(name, &module(&items, &body), json!({"timeoutMs": 200}))).await;
        assert_eq!(host.invoke(name).await.unwrap_err().kind(), ErrorKind::Timeout, "{name}");
    }
}

#[test]
fn more_first_calls_than_blocking_threads_all_finish() {
    let mut tokio = tokio::runtime::Builder::new_current_thread();
    tokio.enable_all().max_blocking_threads(2).build().unwrap().block_on(async {
        let host = TestHost::new();
        host.probe(&[]).await;
        let db = rusqlite::Connection::open(host.home().join("state.sqlite")).unwrap();
        db.execute("UPDATE owners SET announced_version = NULL", []).unwrap();
        let runtime = Runtime::builder().cache_dir(code_cache()).call_slots(4).build().unwrap();
        let host = host.reopen_with(|builder| builder.runtime(&runtime));
        let calls = futures::future::try_join_all((0..8).map(|_| host.invoke("/probe []")));
        tokio::time::timeout(Duration::from_secs(300), calls).await.unwrap().unwrap();
    });
}

#[tokio::test]
async fn a_raised_limit_lets_a_component_pass_that_much() {
    let host = TestHost::with_limits(|limits| limits.database.value_bytes = 30 << 20);
    let manifest = json!({"capabilities": ["database.sql"], "maxPayloadSizeBytes": 1_000, "maxMemoryPages": 4_096});
    let text = json!({"Text": {"$repeat": ["x", 26 << 20]}});
    let probe = host.probe_as("probe", manifest).await;
    let rows = probe.ok(json!(["database.query", "SELECT length(?)", [text]])).await;
    assert_contains(rows, &(26 << 20).to_string());
}

#[tokio::test]
async fn a_manifest_that_asks_for_everything_gets_the_ceilings() {
    let greedy = json!({"fuelLimit": u64::MAX, "timeoutMs": u64::MAX, "maxMemoryPages": u64::MAX, "maxPayloadSizeBytes": u64::MAX});
    let host = TestHost::with_limits(|limits| {
        limits.call.max_fuel = 5_000_000;
        limits.call.max_component_memory_pages = 64;
        limits.call.max_payload_bytes = 1_000;
    });
    let probe = host.probe_as("greedy", greedy.clone()).await;
    assert_contains(probe.try_run(json!([["spin"]])).await.unwrap_err(), "5000000 units");
    assert_contains(probe.try_run(json!([["hog"]])).await.unwrap_err(), "64 pages");
    assert_eq!(
        host.invoke(Request::text("greedy", " ".repeat(1_001))).await.unwrap_err().kind(),
        ErrorKind::InputTooLarge
    );
    assert_eq!(
        probe.try_run(json!([["core.random-bytes", 1_000]])).await.unwrap_err().kind(),
        ErrorKind::Abi
    );

    let host = TestHost::with_limits(|limits| limits.call.max_timeout_ms = 50);
    assert_contains(
        host.probe_as("greedy", greedy).await.try_run(json!([["spin"]])).await.unwrap_err(),
        "50 ms",
    );
}

#[tokio::test]
async fn nothing_in_memory_outlasts_a_call() {
    let host = TestHost::new();
    let probe = host.probe(&[]).await;
    assert_eq!(probe.run(json!([["count"], ["count"]])).await, [1, 2]);
    assert_eq!(probe.run(json!([["count"]])).await, [1]);
}

/// A host of its own with a pool this small.
fn small_host(slots: u32, queued: usize) -> TestHost {
    let runtime = Runtime::builder().call_slots(slots).extension_slots(0).build().unwrap();
    let mut limits = chattree_host::Limits::default();
    limits.call.queued_per_plugin = queued;
    TestHost::with(|builder| builder.runtime(&runtime).limits(limits))
}

async fn spinner_and_hello(host: &Host) {
    host.install(&legacy("spin", &module("", SPIN), json!({}))).await.unwrap();
    host.install(&legacy("hello", HELLO, json!({}))).await.unwrap();
}

#[tokio::test(flavor = "current_thread")]
async fn on_one_thread_a_spinning_guest_starves_neither_timers_nor_other_plugins() {
    let host = small_host(2, 100);
    spinner_and_hello(&host).await;
    let spinners = futures::future::join_all((0..10).map(|_| host.invoke("/spin")));
    let others = async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        host.invoke("/hello you").await
    };
    tokio::select! {
        biased;
        _ = spinners => panic!("the spinners ended first"),
        output = others => assert_eq!(output.unwrap().text(), "Hello, you"),
    }
}

#[tokio::test]
async fn past_the_queue_a_call_is_busy_and_cancelling_frees_every_place() {
    let host = small_host(2, 1);
    spinner_and_hello(&host).await;
    // The first call compiles; after that, one poll takes a call as far as it can go.
    assert!(tokio::time::timeout(Duration::from_millis(50), host.invoke("/spin")).await.is_err());
    for _ in 0..3 {
        let (mut running, mut queued) =
            (Box::pin(host.invoke("/spin")), Box::pin(host.invoke("/spin")));
        assert!(
            futures::poll!(&mut running).is_pending() && futures::poll!(&mut queued).is_pending()
        );
        assert_eq!(host.invoke("/spin").await.unwrap_err().kind(), ErrorKind::Busy);
    }
}

#[tokio::test]
async fn a_call_waits_while_other_plugins_fill_the_pool() {
    let host = small_host(2, 1);
    spinner_and_hello(&host).await;
    host.install(&legacy("whirl", &module("", SPIN), json!({}))).await.unwrap();
    let mut spinners = ["/spin", "/whirl"].map(|line| Box::pin(host.invoke(line)));
    let mut hello = Box::pin(host.invoke("/hello you"));
    for _ in 0..10 {
        tokio::time::sleep(Duration::from_millis(5)).await;
        for spinner in &mut spinners {
            assert!(futures::poll!(spinner).is_pending());
        }
    }
    for _ in 0..10 {
        tokio::time::sleep(Duration::from_millis(5)).await;
        assert!(futures::poll!(&mut hello).is_pending());
    }
    drop(spinners);
    assert_eq!(hello.await.unwrap().text(), "Hello, you");
}

#[tokio::test(flavor = "multi_thread")]
async fn more_calls_than_slots_all_finish() {
    let host = small_host(4, 1_000);
    spinner_and_hello(&host).await;
    let call = |n| {
        let host = Host::clone(&host);
        tokio::spawn(async move { host.invoke(format!("/hello {n}")).await })
    };
    for (n, output) in futures::future::join_all((0..300).map(call)).await.into_iter().enumerate() {
        assert_eq!(output.unwrap().unwrap().text(), format!("Hello, {n}"));
    }
}

#[tokio::test]
async fn a_trace_has_each_host_call_and_what_the_guest_used() {
    let host = TestHost::new();
    let probe = host.probe(&["storage.private"]).await;
    let trace = Trace::new();
    host.invoke(
        probe.request(json!([["storage.keys"], ["clipboard.read"], ["trap"]])).trace(&trace),
    )
    .await
    .unwrap_err();
    assert_eq!(
        trace.calls().iter().map(|call| call.function).collect::<Vec<_>>(),
        ["storage.keys", "clipboard.read"]
    );
    assert!(trace.fuel() > 1_000 && trace.memory_bytes() >= 1 << 20);
}

#[tokio::test]
async fn binaries_that_cannot_run_are_refused_at_install_with_every_reason() {
    let host = TestHost::new();
    let foreign = r#"(import "wasi_unstable" "fd_write" (func)) (import "env" "seed" (func))"#;
    let component = r#"(component (import "acme:gpu/draw@1.0.0" (instance (export "f" (func)))) (import "acme:gpu/blit@1.0.0" (func))
        (core module $m (func (export "f"))) (core instance $i (instantiate $m)) (func (export "f") (canon lift (core func $i "f"))))"#;
    let probe = guests::wasm("guest-probe");
    for (package, reasons) in [
        (legacy("a", &module(foreign, SPIN), json!({})), &["fd_write", "seed"][..]),
        (
            legacy(
                "b",
                r#"(module (func (export "run") (param i32 i32) (result i32) (i32.const 0)))"#,
                json!({}),
            ),
            &["memory"],
        ),
        (legacy("c", r#"(module (memory (export "memory") 1))"#, json!({})), &["run"]),
        (
            legacy(
                "d",
                &HELLO.replace("\"memory\") 1", "\"memory\") 3").replace("\"hello\"", "\"run\""),
                json!({"maxMemoryPages": 2}),
            ),
            &["maxMemoryPages"],
        ),
        (
            package("e", component, json!({})),
            &["acme:gpu/draw", "acme:gpu/blit", "remove that import"],
        ),
        (package("g", b"\0asm\x01\0\0\0\x01\xff", json!({})), &["build it again"]),
        (package("h", probe, json!({"maxMemoryPages": 2})), &["maxMemoryPages"]),
    ] {
        let error = host.install(&package).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule, "{error}");
        reasons.iter().for_each(|reason| assert_contains(&error, reason));
    }
    assert!(host.plugins().unwrap().is_empty());
}
