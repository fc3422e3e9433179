//! SQL stays in its own file.

use serde_json::json;

use super::{DATABASE, execute, integer, query, stored, transaction};
use crate::support::{TestHost, assert_contains};

#[tokio::test]
async fn sql_cannot_reach_another_file() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    let file = host.scratch().join("other.db");
    let name = file.to_str().unwrap();
    for sql in [
        "ATTACH ? AS other",
        "VACUUM INTO ?",
        "VACUUM main INTO '' || ?",
        "SELECT load_extension(?)",
    ] {
        probe.refused("Blocked", json!(["database.execute", sql, [{"Text": name}]])).await;
        probe.refused("Blocked", execute(&sql.replace('?', &format!("'{name}'")))).await;
    }
    for sql in ["ATTACH '' AS other", "ATTACH ':memory:' AS other"] {
        probe.refused("Blocked", query(sql)).await;
    }
    assert!(!file.exists());
}

#[tokio::test]
async fn no_spelling_changes_a_setting_or_shows_a_path() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    for sql in [
        "PRAGMA max_page_count = 99999999",
        "pragma main./**/\"MAX_page_count\"(99999999)",
        "EXPLAIN PRAGMA [max_page_count] = 99999999",
        "PRAGMA cache_size = 1000000; SELECT 1",
        "SELECT 1; PRAGMA writable_schema = ON",
        "PRAGMA journal_mode = OFF",
        "PRAGMA hard_heap_limit = 1",
        "PRAGMA temp_store = MEMORY",
        "PRAGMA database_list",
        "SELECT * FROM pragma_database_list",
        "SELECT FTS3_TOKENIZER('simple')",
    ] {
        probe.refused("Blocked", execute(sql)).await;
    }
    assert_eq!(integer(&probe, "PRAGMA max_page_count").await, (200 << 20) / 4096);
    assert_eq!(
        probe.ok(query("SELECT * FROM pragma_table_info(CAST(x'ff' AS TEXT))")).await["rows"],
        json!([])
    );
}

#[tokio::test]
async fn the_schema_and_the_insides_of_an_index_cannot_be_written() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(execute("CREATE VIRTUAL TABLE words USING fts5(x)")).await;
    for sql in ["UPDATE sqlite_schema SET sql = ''", "DELETE FROM words_data"] {
        assert_contains(
            probe.refused("InvalidArgument", execute(sql)).await,
            "may not be modified",
        );
    }
}

#[tokio::test]
async fn a_plugin_cannot_open_a_transaction_of_its_own() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(transaction(&["CREATE TABLE t(x)"])).await;
    for sql in ["BEGIN", "BEGIN IMMEDIATE", "SAVEPOINT s", "COMMIT", "ROLLBACK"] {
        probe.refused("Blocked", execute(sql)).await;
        probe.refused("Blocked", query(sql)).await;
    }
    probe.ok(execute("INSERT INTO t VALUES(1)")).await;
    assert_eq!(stored::<i64>(&host, &probe.id, "SELECT count(*) FROM t"), 1);
}

#[tokio::test]
async fn a_query_cannot_write_by_way_of_a_pragma() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    probe.ok(execute("CREATE TABLE t(x UNIQUE); INSERT INTO t VALUES(1)")).await;
    probe.refused("InvalidArgument", query("SELECT * FROM pragma_optimize(0x10002)")).await;
    assert_eq!(
        stored::<i64>(
            &host,
            &probe.id,
            "SELECT count(*) FROM sqlite_schema WHERE name GLOB 'sqlite_stat*'"
        ),
        0
    );
}

#[tokio::test]
async fn each_plugin_has_its_own_database() {
    let host = TestHost::new();
    host.probe(DATABASE).await.ok(execute("CREATE TABLE secret(x)")).await;
    assert_eq!(
        host.relay(DATABASE).await.ok("database.tables", json!({})).await["tables"],
        json!([])
    );
}

#[tokio::test]
pub(super) async fn deep_nesting_is_an_error_and_never_overflows_the_stack() {
    let host = TestHost::with_limits(|limits| limits.call.max_timeout_ms = 600_000);
    // Without the allocator hook SQLite compiles the deepest of these in full, which is slow.
    let probe =
        host.probe_as("probe", json!({"capabilities": DATABASE, "timeoutMs": 600_000})).await;
    let chain =
        |count: usize, link: &dyn Fn(usize) -> String| (1..count).map(link).collect::<String>();
    for sql in [
        format!("SELECT 1{}", " + 1".repeat(5000)),
        format!("SELECT {}1{}", "(SELECT ".repeat(5000), ")".repeat(5000)),
        format!("SELECT 1{}", " UNION SELECT 1".repeat(5000)),
        format!("WITH c0 AS (SELECT 1){} SELECT * FROM c19999", chain(20_000, &|n| format!(", c{n} AS (SELECT * FROM c{})", n - 1))),
        "CREATE TABLE t(x); CREATE TRIGGER again AFTER INSERT ON t BEGIN INSERT INTO t VALUES(1); END; PRAGMA recursive_triggers = ON; INSERT INTO t VALUES(1)".into(),
        format!("SELECT '{}' LIKE '{}'", "a".repeat(20_000), "%a".repeat(20_000)),
    ] {
        let result = probe.step(execute(&sql)).await;
        assert!(result.get("Err").is_some(), "{sql:.60} gave {result}");
    }
    // Nesting of different kinds adds up on the stack.
    for depth in [30, 100, 300] {
        for link in [
            format!("DISTINCT x FROM BELOW{}", " UNION ALL SELECT 1".repeat(depth)),
            format!("x{} FROM BELOW", " + 1".repeat(depth)),
            format!("(SELECT x FROM BELOW){}", " + 1".repeat(depth)),
        ] {
            let links = chain(depth, &|n| {
                format!(", c{n}(x) AS (SELECT {link})").replace("BELOW", &format!("c{}", n - 1))
            });
            let sql =
                format!("WITH c0(x) AS (SELECT random()){links} SELECT max(x) FROM c{}", depth - 1);
            let result = probe.step(query(&sql)).await;
            assert!(result["Err"].get("Failed").is_none(), "{link:.60} gave {result}");
        }
    }
    let views = chain(500, &|n| format!("CREATE VIEW v{n} AS SELECT x + 1 AS x FROM v{};", n - 1));
    probe.ok(execute(&format!("CREATE VIEW v0 AS SELECT 1 AS x; {views}"))).await;
    for (sql, expected) in [
        ("SELECT x FROM v499".into(), 500),
        (format!("SELECT 1{}", " + 1".repeat(900)), 901),
        (format!("SELECT count(*) FROM (SELECT 1{})", " UNION ALL SELECT 1".repeat(499)), 500),
    ] {
        assert_eq!(integer(&probe, &sql).await, expected);
    }
}
