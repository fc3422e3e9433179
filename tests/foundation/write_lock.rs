//! Calls while another process holds the write lock of the home's database.

use std::time::Duration;

use chattree_host::{ErrorKind, HostEvent};
use futures::future::join_all;
use rusqlite::Connection;
use serde_json::{Value, json};
use tokio::task::{JoinHandle, LocalSet};
use tokio_util::task::AbortOnDropHandle;

use crate::support::{Probe, TestHost, eventually, files_under};

const CAPABILITIES: [&str; 9] = [
    "storage.private",
    "scheduler.task",
    "chattree.notes.create",
    "chattree.notes.search",
    "chattree.reminders.create",
    "chattree.reminders.read",
    "notifications.send",
    "files.write",
    "chattree.notes.update",
];

/// A step for each way of waiting: on the worker's thread, as a task, and on a thread of its own.
fn writes() -> [Value; 7] {
    let task = json!({"id": "t", "target_action": "probe", "timing": {"Every": 3_600_000}});
    [
        json!(["storage.set", "key", "value"]),
        json!(["settings.set", "city", "\"Oslo\""]),
        json!(["scheduler.schedule", task]),
        json!(["reminders.create", "Water the plants", null]),
        json!(["notifications.send", "Hello", null]),
        json!(["notes.create", "Title", "Content"]),
        json!(["files.write", "a.txt", [104, 105]]),
    ]
}

async fn install(host: &TestHost, timeout_ms: u64) -> Probe {
    let settings = json!([{"key": "city", "label": "City", "type": "string"}]);
    let manifest =
        json!({"capabilities": CAPABILITIES, "settings": settings, "timeoutMs": timeout_ms});
    host.probe_as("probe", manifest).await
}

/// Has had its first call, so that nothing but the steps needs to write.
async fn probe(host: &TestHost) -> Probe {
    let probe = install(host, 60_000).await;
    probe.run(json!([])).await;
    probe
}

fn open(host: &TestHost) -> Connection {
    Connection::open(host.home().join("state.sqlite")).unwrap()
}

fn hold_lock(host: &TestHost) -> Connection {
    let db = open(host);
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    db
}

/// A call that says when it has come to `step`, and gives that step's result.
async fn announced(probe: Probe, step: Value) -> Value {
    probe.run(json!([["notifications.play-sound", "beep"], step])).await.remove(1)
}

async fn start_writing(
    host: &TestHost,
    probe: &Probe,
    steps: impl IntoIterator<Item = Value>,
) -> Vec<JoinHandle<Value>> {
    let (mut events, mut writers) = (host.events(), Vec::new());
    for step in steps {
        writers.push(tokio::spawn(announced(probe.on(host), step)));
        assert!(matches!(events.next().await, Some(HostEvent::Sound { .. })));
    }
    writers
}

async fn assert_all_succeed(writers: Vec<JoinHandle<Value>>) {
    for result in join_all(writers).await {
        let result = result.unwrap();
        assert!(result.get("Ok").is_some(), "{result}");
    }
}

/// A writer that kept the only worker, or the readers, would give up before the lock is let go.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn reads_and_other_tasks_go_on_while_writes_wait() {
    let host = TestHost::new();
    let probe = probe(&host).await;
    let lock = hold_lock(&host);
    let writers = start_writing(&host, &probe, writes()).await;

    let reader = probe.on(&host);
    let reads = json!([
        ["storage.keys"],
        ["notes.search", "", null],
        ["reminders.list-reminders", false, null]
    ]);
    let read = tokio::spawn(async move { reader.run(reads).await }).await.unwrap();
    assert_eq!(read, vec![json!({"Ok": []}); 3]);
    assert_eq!(host.tasks().unwrap(), []);
    assert!(!host.settings("probe").unwrap()[0].is_set);
    assert!(!writers.iter().any(JoinHandle::is_finished));

    drop(lock);
    assert_all_succeed(writers).await;
    assert_eq!(probe.ok(json!(["storage.get", "key"])).await, "value");
}

#[tokio::test]
async fn writes_that_can_await_leave_a_single_thread_free() {
    let host = TestHost::new();
    let probe = probe(&host).await;
    let lock = hold_lock(&host);
    let writers = start_writing(&host, &probe, writes().into_iter().skip(2)).await;
    drop(lock);
    assert_all_succeed(writers).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_write_lands_after_its_calls_deadline() {
    let host = TestHost::new();
    probe(&host).await;
    let hasty = install(&host, 500).await;
    let lock = hold_lock(&host);
    let calls = writes().map(|step| {
        let probe = hasty.on(&host);
        tokio::spawn(async move { probe.try_run(json!([step])).await })
    });
    // The lock outlasts the deadline, but not the longest wait that the store would make.
    tokio::time::sleep(Duration::from_secs(5)).await;
    drop(lock);
    for result in join_all(calls).await {
        match result.unwrap() {
            Err(error) => assert_eq!(error.kind(), ErrorKind::Timeout, "{error}"),
            Ok(steps) => assert!(steps[0].to_string().contains("database is locked"), "{steps:?}"),
        }
    }
    // Time for a thread that is still waiting to notice.
    tokio::time::sleep(Duration::from_millis(300)).await;
    let db = open(&host);
    for table in ["storage", "settings", "tasks", "reminders", "notifications", "notes", "files"] {
        let rows = db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0));
        assert_eq!(rows, Ok(0), "{table}");
    }
    assert!(!files_under(host.home()).iter().any(|path| path.ends_with("a.txt")));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_denial_is_audited_although_its_call_was_cancelled_meanwhile() {
    let host = TestHost::new();
    let probe = probe(&host).await;
    let lock = hold_lock(&host);
    let [call] = &start_writing(&host, &probe, [json!(["clipboard.read"])]).await[..] else {
        panic!()
    };
    // Time for the call to get from its sound to its denial.
    tokio::time::sleep(Duration::from_secs(2)).await;
    call.abort();
    eventually("the call ends", async || call.is_finished()).await;
    drop(lock);
    let last = || host.audit(None, 1).unwrap().remove(0).detail;
    eventually("the denial is stored", async || last().starts_with("clipboard.read")).await;
}

/// Indexing a long note keeps the lock for milliseconds, so it is hardly ever free here.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_task_gets_the_lock_among_threads_that_keep_writing() {
    let host = TestHost::new();
    let probe = probe(&host).await;
    let note = probe.ok(json!(["notes.create", "Title", ""])).await;
    let text = json!({"$repeat": ["some words ", 4000]});
    let updates = json!(vec![json!(["notes.update", note["id"], null, text]); 20]);
    let _rivals = [(); 6].map(|()| {
        let (probe, updates) = (probe.on(&host), updates.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                probe.run(updates.clone()).await;
            }
        }))
    });
    let is_updated = async || probe.ok(json!(["notes.search", "words", 1])).await != json!([]);
    eventually("the rivals write", is_updated).await;
    for _ in 0..5 {
        probe.ok(json!(["reminders.create", "Water the plants", null])).await;
    }
}

/// tokio refuses to move a `LocalSet`'s tasks to another thread.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_write_in_a_local_set_waits_in_place() {
    let host = TestHost::new();
    let probe = probe(&host).await;
    let (lock, mut events) = (hold_lock(&host), host.events());
    tokio::spawn(async move {
        events.next().await;
        tokio::time::sleep(Duration::from_millis(300)).await;
        drop(lock);
    });
    let tasks = LocalSet::new();
    let writer = tasks.spawn_local(announced(probe, json!(["storage.set", "key", "value"])));
    tasks.run_until(assert_all_succeed(vec![writer])).await;
}

/// `VACUUM INTO`, the usual way to copy a live database, gives one with a rollback journal. There a
/// reader would make a commit fail.
#[tokio::test]
async fn a_database_that_was_copied_out_of_wal_mode_is_put_back() {
    let host = TestHost::new();
    probe(&host).await.ok(json!(["storage.set", "key", "value"])).await;
    let home = host.scratch().join("copy");
    std::fs::create_dir(&home).unwrap();
    let copy = home.join("state.sqlite");
    open(&host).execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    let mode = || {
        let db = Connection::open(&copy).unwrap();
        db.pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0)).unwrap()
    };
    assert_eq!(mode(), "delete");

    let restored = chattree_host::Host::builder(&home).runtime(host.runtime()).build().unwrap();
    assert_eq!(mode(), "wal");
    let probe = Probe::new(&restored, restored.plugin("probe").unwrap().id().clone());
    assert_eq!(probe.ok(json!(["storage.get", "key"])).await, "value");
}
