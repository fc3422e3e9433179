//! One plugin's load leaves room for the rest, and the number of plugins costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use chattree_assistant::ModelTool;
use chattree_host::{Host, Package, Runtime};
use rusqlite::Connection;
use serde_json::json;

use super::{CHILD, this_test_again};
use crate::support::{TestHost, eventually, package};

/// A module of its own, with data in its memory, that answers with its name.
fn named(name: &str, capabilities: &[&str]) -> Package {
    let code = format!(
        r#"(module (memory (export "memory") 1) (data (i32.const 1024) "{name}") (func (export "run") (param i32 i32) (result i32) (i32.const {})))"#,
        name.len()
    );
    package(name, code, json!({"entrypoint": "run", "capabilities": capabilities}))
}

/// Runs the test again under a limit on descriptors, unless this is that run.
fn is_run_with_descriptors(limit: usize) -> bool {
    if std::env::var_os(CHILD).is_some() {
        return true;
    }
    let output = this_test_again(&format!("ulimit -n {limit}"), "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(stdout.contains("1 passed"), "{stdout}{stderr}");
    false
}

#[tokio::test]
async fn few_spinning_calls_run_between_two_steps_of_another_task() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let spinners = (32 * cores).min(256);
    let host = TestHost::with_limits(|limits| limits.call.running_per_plugin = spinners);
    let probe = host.probe(&[]).await;
    probe.run(json!([])).await;
    let (started, polls) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    for _ in 0..spinners {
        let (probe, started, polls) = (probe.clone(), started.clone(), polls.clone());
        tokio::spawn(async move {
            started.fetch_add(1, SeqCst);
            let mut call = Box::pin(probe.try_run(json!([["spin"]])));
            std::future::poll_fn(|context| {
                (polls.fetch_add(1, SeqCst), call.as_mut().poll(context)).1
            })
            .await
        });
    }
    eventually("all have started", async || started.load(SeqCst) == spinners).await;
    let before = polls.swap(0, SeqCst);
    for _ in 0..10 {
        tokio::task::yield_now().await;
    }
    // Each slice takes two polls: one that gets the turn, and one that runs.
    let during = polls.load(SeqCst);
    assert!((1..=10 * 3 * cores).contains(&during), "{during} polls, after {before}");
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_that_wait_for_the_write_lock_keep_no_turn_from_others() {
    // It counts for many slices, and then makes the host call that is its text, if any.
    const COUNT: &str = r#"(module (import "chattree" "host_call" (func $call (param i32 i32 i32 i32) (result i32)))
        (memory (export "memory") 1) (func (export "run") (param i32 i32) (result i32) (local $n i32)
        (loop $next (br_if $next (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 30000000))))
        (drop (call $call (local.get 0) (local.get 1) (i32.const 1024) (i32.const 1000))) (i32.const 0)))"#;
    let (host, waiting) =
        (TestHost::new(), std::thread::available_parallelism().unwrap().get().max(2));
    for index in 0..=waiting {
        host.add(&package(
            &format!("p{index}"),
            COUNT,
            json!({"entrypoint": "run", "capabilities": ["storage.private"]}),
        ))
        .await;
    }
    let state = Connection::open(host.home().join("state.sqlite")).unwrap();
    state.execute_batch("BEGIN IMMEDIATE").unwrap();
    let write = crate::cli::request("storage.set", json!({"key": "k", "value": "v"})).split_off(1);
    let start = |index: usize| {
        let (host, line) = (Host::clone(&host), format!("/p{index} {write}"));
        tokio::spawn(async move { host.invoke(line).await.map(drop) })
    };
    let writers: Vec<_> = (1..=waiting).map(start).collect();
    let is_waiting = |index| host.home().join(format!("plugins/org.example.p{index}")).exists();
    eventually("all have got to their write", async || (1..=waiting).all(is_waiting)).await;
    host.invoke("/p0").await.unwrap();
    assert!(
        !writers.iter().any(|writer| writer.is_finished()),
        "it ran only once a writer had given up"
    );
}

#[tokio::test]
async fn a_flood_of_due_tasks_takes_turns_with_other_work_and_few_descriptors() {
    const PLUGINS: usize = 200;
    if !is_run_with_descriptors(128) {
        return;
    }
    let host = TestHost::new();
    let code = named("flood", &[]);
    for index in 0..PLUGINS {
        host.add(&package(
            &format!("p{index}"),
            code.wasm(),
            json!({"entrypoint": "run", "capabilities": ["scheduler.task"]}),
        ))
        .await;
    }
    let state = Connection::open(host.home().join("state.sqlite")).unwrap();
    let tasks = "INSERT INTO tasks(plugin, id, target_action, every, created, next_run, depth)
                 SELECT id, 't', substr(id, 13), 3600000, 0, 0, 0 FROM plugins";
    state.execute(tasks, []).unwrap();
    let _background = host.start().unwrap();
    let progress = "SELECT (SELECT count(last_run) FROM tasks) + (SELECT count(*) FROM outcomes WHERE result LIKE '%\"flood\"%')";
    let (mut done, mut longest_stretch) = (0, 0);
    let watch = async {
        while done < 2 * PLUGINS {
            tokio::task::yield_now().await;
            let now: usize = state.query_row(progress, [], |row| row.get(0)).unwrap();
            (done, longest_stretch) = (now, longest_stretch.max(now - done));
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(240), watch).await.unwrap();
    assert!(longest_stretch <= 64, "{longest_stretch} firings and deliveries in a row");
}

#[tokio::test]
async fn more_binaries_than_descriptors_can_be_called_with_or_without_a_disk_cache() {
    if !is_run_with_descriptors(64) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let small = || Runtime::builder().call_slots(4);
    for (index, runtime) in
        [small(), small().cache_dir(folder.path().join("cache"))].into_iter().enumerate()
    {
        let host = Host::builder(folder.path().join(index.to_string()))
            .runtime(&runtime.build().unwrap())
            .build()
            .unwrap();
        let names: Vec<_> = (0..70).map(|index| format!("p{index}")).collect();
        for name in &names {
            host.install(&named(name, &[])).await.unwrap();
        }
        // Without their binaries, the plugins can come back only from compiled code.
        Connection::open(host.home().join("state.sqlite"))
            .unwrap()
            .execute("DELETE FROM binaries", [])
            .unwrap();
        for name in names.iter().chain(&names) {
            assert_eq!(host.invoke(name.as_str()).await.unwrap().text(), *name);
        }
    }
}

#[tokio::test]
async fn a_change_to_one_plugin_makes_no_host_read_another_again() {
    let host = TestHost::new();
    for name in ["one", "two"] {
        host.add(&named(name, &[])).await;
    }
    let before = host.plugin("org.example.two").unwrap();
    let (other, mut changes) = (host.reopen(), host.plugin_changes().unwrap());
    other.disable("one").unwrap();
    assert_eq!(changes.take().unwrap().unwrap(), [other.plugin("one").unwrap().id().clone()]);
    assert!(!host.plugin("one").unwrap().is_enabled());
    assert!(std::ptr::eq(before.manifest(), host.plugin("org.example.two").unwrap().manifest()));

    // More changes than the home keeps a record of.
    other.disable("two").unwrap();
    for _ in 0..1100 {
        other.enable("one").unwrap();
    }
    assert_eq!(changes.take().unwrap(), None);
    assert_eq!(["one", "two"].map(|name| host.plugin(name).unwrap().is_enabled()), [true, false]);
}

#[tokio::test]
async fn a_models_tool_is_found_without_reading_other_plugins() {
    let host = TestHost::new();
    host.add(&named("broken", &[])).await;
    host.add(&named("wanted", &[])).await;
    let tool = json!({"name": "look_up", "description": "", "input_schema": "{}"});
    host.extension("resident", json!([["tools.register-tool", tool, 1]])).await;
    let state = Connection::open(host.home().join("state.sqlite")).unwrap();
    state.execute("UPDATE plugins SET manifest = '' WHERE id = 'org.example.broken'", []).unwrap();
    let host = host.reopen();
    host.tools().await.unwrap_err();
    for (name, plugin) in [
        ("wanted", Some("org.example.wanted")),
        ("look_up", Some("org.example.resident")),
        ("none", None),
    ] {
        let found = ModelTool::find(&host, name).await.unwrap();
        assert_eq!(found.as_ref().map(|it| it.tool().plugin.as_str()), plugin);
    }
}
