//! What the `sqlite3` shell answers, a plugin gets too.

use std::time::Duration;

use serde_json::json;

use super::{DATABASE, execute, query};
use crate::support::{Probe, TestHost};

/// A value as SQL writes it, which shows its type too.
async fn literal(probe: &Probe, expression: &str) -> String {
    let rows = probe.ok(query(&format!("SELECT quote({expression})"))).await;
    rows["rows"][0][0]["Text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn mathematical_functions_keep_sqlites_types_and_nulls() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    for (expression, value) in [
        ("sqrt(16)", "4.0"),
        ("sqrt(' 6.25 ')", "2.5"),
        ("floor(-2.5)", "-3.0"),
        ("ceil(9007199254740993)", "9007199254740993"),
        ("trunc('7')", "7"),
        ("pow(2, 10)", "1024.0"),
        ("mod(-7, 2)", "-1.0"),
        ("log(1000)", "3.0"),
        ("log(2, 8)", "3.0"),
        ("round(ln(exp(2)), 6)", "2.0"),
        ("degrees(pi())", "180.0"),
        ("round(atan2(1, 1) * 4, 4)", "3.1416"),
        (
            "coalesce(sqrt(-1), ln(0), log(1, 5), mod(1, 0), sin('x'), sin('inf'), floor(x'31'), cos(NULL))",
            "NULL",
        ),
    ] {
        assert_eq!(literal(&probe, expression).await, value, "{expression}");
    }
    probe.ok(execute("CREATE TABLE t(x, root AS (sqrt(x))); CREATE INDEX i ON t(floor(x))")).await;
}

#[tokio::test]
async fn now_is_the_hosts_clock_and_local_time_its_zone() {
    let host = TestHost::with(|builder| builder.time_zone("Asia/Kolkata"));
    let probe = host.probe(DATABASE).await;
    assert_eq!(literal(&probe, "datetime('now')").await, "'2026-01-15 12:00:00'");
    host.clock.advance(Duration::from_secs(8 * 3600));
    for (expression, value) in [
        ("CURRENT_TIMESTAMP", "'2026-01-15 20:00:00'"),
        ("datetime('now', 'localtime')", "'2026-01-16 01:30:00'"),
        ("datetime('2026-01-16 01:30', 'utc')", "'2026-01-15 20:00:00'"),
    ] {
        assert_eq!(literal(&probe, expression).await, value);
    }
    let own = rusqlite::Connection::open_in_memory().unwrap();
    let local = own.query_row("SELECT datetime(0, 'unixepoch', 'localtime')", [], |row| row.get(0));
    let system = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::UNIX_EPOCH);
    assert_eq!(local, Ok(system.strftime("%F %T").to_string()));
}

#[tokio::test]
async fn journal_mode_can_be_read_each_time_and_never_set() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    for _ in 0..2 {
        assert_eq!(
            probe.ok(query("PRAGMA journal_mode")).await["rows"],
            json!([[{"Text": "wal"}]])
        );
        probe.refused("Blocked", query("PRAGMA journal_mode = DELETE")).await;
        probe
            .refused(
                "InvalidArgument",
                query("CREATE TABLE t AS SELECT * FROM pragma_journal_mode"),
            )
            .await;
    }
}
