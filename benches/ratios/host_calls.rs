//! The host calls within a call.

use std::sync::{Arc, Mutex};

use rusqlite::Connection;
use serde_json::json;

use crate::floor::{BareComponent, BareModule, VALUE};
use crate::plugins::{Installation, READER};
use crate::stopwatch::{TOKIO, compare, giving};
use crate::{Row, extism, guests};

/// Host calls in one call, so that starting the call hardly counts.
const STEPS: u32 = 1000;

pub(crate) fn storage_get() -> Vec<Row> {
    let (plugins, steps) = (Installation::new(), STEPS.to_string());
    plugins.add_worker().add_legacy("reader", READER);
    TOKIO.block_on(async {
        (plugins.call("set", "2").await, plugins.call("reader", "store").await)
    });
    let (module, component) =
        (BareModule::new(READER), BareComponent::new(guests::wasm("bench-worker")));
    let reply = format!("={}", json!({"success": true, "data": {"value": VALUE, "exists": true}}));
    let typed = || giving(VALUE, async || plugins.call("get", &steps).await);
    let legacy = || giving(&reply, async || plugins.call("reader", "").await);
    let typed_floor = giving(VALUE, async || component.call("get", &steps).await);
    let legacy_floor = giving(&reply, async || module.call("").await);

    let against_floor = |work, ours, floor| {
        Some(Row::within(work, 1.5, "the floor", compare(ours, floor).per(STEPS)))
    };
    let against_extism = |work, factor, ours| {
        Some(Row::faster(work, factor, "Extism", compare(ours, extism::work("get")?).per(STEPS)))
    };
    let rows = [
        against_floor("`storage.get`, typed", typed(), typed_floor),
        against_extism("`storage.get`, typed", 12.0, typed()),
        against_floor("`storage.get`, legacy", legacy(), legacy_floor),
        against_extism("`storage.get`, legacy", 7.0, legacy()),
    ];
    rows.into_iter().flatten().collect()
}

pub(crate) fn sqlite() -> Vec<Row> {
    const ITEMS: &str = "CREATE TABLE items(id INTEGER PRIMARY KEY, name TEXT);
        WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) INSERT INTO items SELECT i, 'item ' || i FROM n";
    let (plugins, steps) = (Installation::new(), STEPS.to_string());
    TOKIO.block_on(plugins.add_worker().call("sql", ITEMS));
    let db = Connection::open(plugins.home.path().join("bare.sqlite")).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL").unwrap();
    db.execute_batch(
        "CREATE TABLE storage(plugin, key, value, PRIMARY KEY(plugin, key)) WITHOUT ROWID",
    )
    .unwrap();
    db.execute_batch(ITEMS).unwrap();

    let set_floor = giving("", async || {
        let mut upsert = db
            .prepare_cached(
                "INSERT INTO storage VALUES(?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?3",
            )
            .unwrap();
        for value in ["another of 16 B.", VALUE].into_iter().cycle().take(STEPS as usize) {
            upsert.execute(["org.example.worker", "some-key", value]).unwrap();
        }
        String::new()
    });
    let set = compare(giving("", async || plugins.call("set", &steps).await), set_floor);

    let db = Arc::new(Mutex::new(db));
    let query_floor = giving("item 1000", async || {
        let mut name = String::new();
        for id in 1..=STEPS {
            let db = db.clone();
            let select = move || {
                db.lock()
                    .unwrap()
                    .prepare_cached("SELECT name FROM items WHERE id = ?")?
                    .query_row([id], |row| row.get(0))
            };
            name = tokio::task::spawn_blocking(select).await.unwrap().unwrap();
        }
        name
    });
    let query =
        compare(giving("item 1000", async || plugins.call("query", &steps).await), query_floor);
    vec![
        Row::within("`storage.set`", 2.0, "rusqlite", set.per(STEPS)),
        Row::within("SQL point query", 2.0, "rusqlite with a thread hop", query.per(STEPS)),
    ]
}
