//! Nesting that multiplies, with the host's allocator hook and where the application has replaced it.

use rusqlite::ffi;

use super::{DATABASE, execute, integer, query};
use crate::support::{Probe, TestHost, assert_contains, this_test};

/// Set in the process that replaces SQLite's allocator.
const CHILD: &str = "CHATTREE_TEST_OWN_ALLOCATOR";

fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..count).map(|n| link(n, n - 1)).collect()
}

/// How deep a statement may go depends on how SQLite was compiled, so it may work or be refused.
async fn survives(probe: &Probe, sql: &str) {
    let result = probe.step(execute(sql)).await;
    assert!(result["Err"].get("Failed").is_none(), "{sql:.60} gave {result}");
    assert_eq!(integer(probe, "SELECT 7").await, 7);
}

/// SQLite calls no authorizer on its way down any of these.
#[tokio::test]
async fn expressions_nested_through_views_columns_and_virtual_tables_never_overflow_the_stack() {
    let host = TestHost::new();
    let probe = host.probe(DATABASE).await;
    let sum = "+1".repeat(900);

    let subqueries =
        chain(200, |n, below| format!(", c{n}(x) AS (SELECT (SELECT x FROM c{below}){sum})"));
    survives(&probe, &format!("WITH c0(x) AS (SELECT 1){subqueries} SELECT x FROM c199")).await;

    probe.ok(execute("CREATE TABLE v0(x); CREATE TABLE f0(x)")).await;
    probe
        .ok(execute(&chain(20, |n, below| {
            format!("CREATE VIEW v{n} AS SELECT x{sum} AS x FROM v{below};")
        })))
        .await;
    survives(&probe, "SELECT x FROM v19").await;

    let columns = chain(20, |n, below| format!(", c{n} AS (c{below}{sum})"));
    survives(&probe, &format!("CREATE TABLE t(c0{columns}); SELECT c19 FROM t")).await;

    // A new connection opens each of these tables in the middle of the view above it.
    let tables = chain(100, |n, below| {
        format!(
            "CREATE VIEW w{n} AS SELECT (SELECT x FROM f{below}){sum} AS x;
             CREATE VIRTUAL TABLE f{n} USING fts4(content=w{n});"
        )
    });
    probe.ok(execute(&tables)).await;
    survives(&host.reopen().probe(DATABASE).await, "SELECT x FROM w99").await;
}

#[tokio::test]
async fn a_schema_with_deep_expressions_opens_again() {
    let host = TestHost::new();
    let sum = "+1".repeat(990);
    let schema = format!("CREATE TABLE t(x, y AS (x{sum})); INSERT INTO t VALUES(10)");
    host.probe(DATABASE).await.ok(execute(&schema)).await;
    assert_eq!(integer(&host.reopen().probe(DATABASE).await, "SELECT y FROM t").await, 1000);
}

/// Gives SQLite its built-in allocator in place of the hook, as an application would give its own.
#[allow(unsafe_code, reason = "rusqlite has no interface to SQLite's allocator")]
fn replace_allocator() {
    // SAFETY: zero is valid for every field, and SQLite takes empty methods to mean its default. The
    // process runs one test, which has not used SQLite yet.
    let code = unsafe {
        let methods: ffi::sqlite3_mem_methods = std::mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods)
    };
    assert_eq!(code, ffi::SQLITE_OK);
}

#[tokio::main(flavor = "current_thread")]
async fn assert_memory_is_not_limited() {
    let host = TestHost::with_limits(|limits| limits.database.memory_bytes = 1 << 20);
    host.probe(DATABASE).await.ok(query("SELECT length(randomblob(4 << 20))")).await;
}

/// Runs `checks` without the hook, in a new process for the current test, under the shell's `prelude`.
fn with_own_allocator(prelude: &str, checks: &[fn()]) {
    if std::env::var_os(CHILD).is_some() {
        replace_allocator();
        assert_memory_is_not_limited();
        return checks.iter().for_each(|check| check());
    }
    let child = this_test(prelude).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
    assert!(child.status.success(), "{}: {printed}", child.status);
    assert_contains(printed, "1 passed");
}

#[test]
fn deep_nesting_never_overflows_the_stack_under_the_applications_allocator() {
    with_own_allocator(
        "",
        &[
            super::confinement::deep_nesting_is_an_error_and_never_overflows_the_stack,
            expressions_nested_through_views_columns_and_virtual_tables_never_overflow_the_stack,
            a_schema_with_deep_expressions_opens_again,
        ],
    );
}

/// Linux counts a thread's stack as data, so under this limit it refuses the largest stacks.
#[cfg(target_os = "linux")]
#[test]
fn a_smaller_stack_serves_where_the_system_refuses_the_largest() {
    with_own_allocator("ulimit -d 2000000", &[a_schema_with_deep_expressions_opens_again]);
}
