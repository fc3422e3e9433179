//! Each plugin's SQLite database.

mod confinement;
mod functions;
mod lifetime;
mod limits;
mod nesting;
mod statements;

use std::path::PathBuf;

use chattree_host::PluginId;
use rusqlite::Connection;
use rusqlite::types::FromSql;
use serde_json::{Value, json};

use crate::support::{Probe, TestHost};

const DATABASE: &[&str] = &["database.sql"];

fn execute(sql: &str) -> Value {
    json!(["database.execute", sql])
}

fn query(sql: &str) -> Value {
    json!(["database.query", sql])
}

fn transaction(statements: &[&str]) -> Value {
    json!([
        "database.transaction",
        statements.iter().map(|sql| json!({"sql": sql, "params": []})).collect::<Value>()
    ])
}

/// Selects `columns` for each `n` from 1 to `count`.
fn series(count: u64, columns: &str) -> String {
    format!(
        "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT {columns} FROM s"
    )
}

async fn integer(probe: &Probe, sql: &str) -> i64 {
    probe.ok(query(sql)).await["rows"][0][0]["Integer"].as_i64().unwrap()
}

fn path(host: &TestHost, plugin: &PluginId) -> PathBuf {
    host.home().join("plugins").join(plugin.as_str()).join("database.sqlite")
}

/// One value from the file itself, past the host.
fn stored<T: FromSql>(host: &TestHost, plugin: &PluginId, sql: &str) -> T {
    Connection::open(path(host, plugin)).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}
