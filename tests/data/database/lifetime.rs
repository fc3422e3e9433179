//! Deadlines, cancellation, other processes, and when connections close.

use chattree_host::{Capability, ErrorKind};
use rusqlite::Connection;
use serde_json::json;

use super::{DATABASE, execute, integer, path, query, series, transaction};
use crate::support::{Probe, TestHost, assert_contains, eventually};

/// The last connection to close removes the log.
fn is_open(host: &TestHost, probe: &Probe) -> bool {
    path(host, &probe.id).with_extension("sqlite-wal").exists()
}

fn is_being_written(host: &TestHost, probe: &Probe) -> bool {
    let db = Connection::open(path(host, &probe.id)).unwrap();
    db.busy_timeout(std::time::Duration::ZERO).unwrap();
    db.execute_batch("BEGIN IMMEDIATE").is_err()
}

fn endless() -> String {
    series(u64::MAX, "count(*)")
}

#[tokio::test]
async fn the_deadline_interrupts_a_statement_and_the_next_query_works() {
    let host = TestHost::new();
    let hasty = host.probe_as("probe", json!({"capabilities": DATABASE, "timeoutMs": 200})).await;
    let error = hasty.try_run(json!([query(&endless())])).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    let patient =
        host.probe_as("probe", json!({"capabilities": DATABASE, "version": "1.0.1"})).await;
    assert_eq!(integer(&patient, "SELECT 7").await, 7);
}

/// On one worker, which a statement must therefore not hold.
#[tokio::test]
async fn a_slow_plugin_holds_up_no_other_and_dropping_its_call_rolls_back() {
    let host = TestHost::new();
    let (slow, other) = (host.probe(DATABASE).await, host.relay(DATABASE).await);
    slow.ok(execute("CREATE TABLE t(x)")).await;
    tokio::select! {
        result = slow.step(transaction(&["INSERT INTO t VALUES(1)", &endless()])) => panic!("it ended with {result}"),
        () = async {
            eventually("the transaction begins", async || is_being_written(&host, &slow)).await;
            other.ok("database.execute", json!({"sql": "CREATE TABLE t(x)"})).await;
        } => {}
    }
    assert_eq!(integer(&slow, "SELECT count(*) FROM t").await, 0);
    assert!(!is_being_written(&host, &slow));
}

#[test]
fn a_plugin_takes_one_thread_however_many_calls_wait() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(2)
        .build()
        .unwrap();
    runtime.block_on(async {
        let host = TestHost::new();
        let (slow, other) = (host.probe(DATABASE).await, host.relay(DATABASE).await);
        slow.ok(execute("CREATE TABLE t(x)")).await;
        let calls =
            futures::future::join_all((0..8).map(|_| slow.step(transaction(&[&endless()]))));
        tokio::select! {
            _ = calls => panic!("the calls ended"),
            () = async {
                eventually("the transaction begins", async || is_being_written(&host, &slow)).await;
                other.ok("database.tables", json!({})).await;
            } => {}
        }
    });
}

#[tokio::test]
async fn a_write_waits_for_another_process_until_the_deadline() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(execute("CREATE TABLE t(x)")).await;
    let holder = Connection::open(path(&host, &probe.id)).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE; INSERT INTO t VALUES(1)").unwrap();
    let patience = std::time::Duration::from_millis(200);
    assert!(
        tokio::time::timeout(patience, probe.step(execute("INSERT INTO t VALUES(10)")))
            .await
            .is_err()
    );
    assert_eq!(integer(&probe, "SELECT count(*) FROM t").await, 0);
    tokio::join!(probe.ok(execute("INSERT INTO t VALUES(100)")), async {
        tokio::time::sleep(patience).await;
        holder.execute_batch("COMMIT").unwrap();
    });
    assert_eq!(integer(&probe, "SELECT sum(x) FROM t").await, 101);
}

#[cfg(unix)] // Windows does not delete a database that another host has open.
#[tokio::test]
async fn a_purge_and_reinstall_elsewhere_leads_to_the_new_file() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(execute("CREATE TABLE old(x)")).await;
    let elsewhere = host.reopen();
    elsewhere.purge(probe.id.as_str()).await.unwrap();
    elsewhere.probe(DATABASE).await.ok(execute("CREATE TABLE theirs(x)")).await;
    probe.ok(execute("CREATE TABLE ours(x)")).await;
    assert_eq!(
        super::stored::<String>(&host, &probe.id, "SELECT group_concat(name) FROM sqlite_schema"),
        "theirs,ours"
    );
}

#[tokio::test]
async fn revoking_and_uninstalling_close_the_connection_and_keep_the_data() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(execute("CREATE TABLE t(x)")).await;
    assert!(is_open(&host, &probe));
    host.revoke(probe.id.as_str(), [Capability::DatabaseSql]).unwrap();
    assert!(!is_open(&host, &probe));
    probe.refused("PermissionDenied", json!(["database.tables"])).await;

    host.grant(probe.id.as_str(), [Capability::DatabaseSql]).unwrap();
    probe.ok(execute("INSERT INTO t VALUES(1)")).await;
    host.uninstall(probe.id.as_str()).await.unwrap();
    assert!(!is_open(&host, &probe));
    assert_eq!(integer(&host.probe(DATABASE).await, "SELECT x FROM t").await, 1);
}

#[tokio::test]
async fn only_the_connections_used_last_stay_open() {
    let host = TestHost::new();
    let mut logs = Vec::new();
    for number in 0..18 {
        let relay = host.relay_as(&format!("p{number}"), json!({"capabilities": DATABASE})).await;
        relay.ok("database.execute", json!({"sql": "CREATE TABLE t(x)"})).await;
        logs.push(path(&host, &relay.id).with_extension("sqlite-wal"));
    }
    assert_eq!(
        logs.iter().map(|log| log.exists()).collect::<Vec<_>>(),
        [&[false; 2][..], &[true; 16]].concat()
    );
}

#[tokio::test]
async fn a_damaged_file_is_named_and_left_alone() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    let (file, junk) = (path(&host, &probe.id), "not a database ".repeat(100));
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, &junk).unwrap();
    assert_contains(probe.refused("Failed", execute("CREATE TABLE t(x)")).await, "damaged");
    assert_eq!(std::fs::read_to_string(file).unwrap(), junk);
}
