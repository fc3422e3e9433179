//! Calls, and the host calls within them.

use std::sync::{Arc, Mutex};

use chattree_host::Limits;
use rusqlite::Connection;
use serde_json::json;

use crate::floor::{BareComponent, BareModule, VALUE};
use crate::plugins::{ECHO, HELLO, Installation, READER};
use crate::stopwatch::{TOKIO, Time, time, time_in_pairs, time_in_turns};
use crate::{Row, guests};

const GREETING: &str = "Hello, World";
/// Host calls in one call, so that starting the call hardly counts.
const STEPS: u32 = 1000;

fn row(work: &'static str, ours: Time, beside: &[String], target: &'static str) -> Row {
    Row { work, ours: ours.to_string(), beside: beside.join("; "), target }
}

pub(crate) fn fresh() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_hellos();
    let (module, component) =
        (BareModule::new(HELLO), BareComponent::new(guests::wasm("hello-component")));
    let legacy = time("legacy-call/ours", GREETING, async || plugins.call("hello", "World").await);
    let legacy_floor = time("legacy-call/floor", GREETING, async || module.call("World").await);
    let typed =
        time("component-call/ours", GREETING, async || plugins.call("greet", "World").await);
    let typed_floor =
        time("component-call/floor", GREETING, async || component.call("greet", "World").await);
    let beside = [legacy.against("floor", legacy_floor), legacy.against_extism("legacy-call", 1)];

    let mut limits = Limits::default();
    limits.log.calls = 0;
    let unrecorded = Installation::with_limits(limits);
    unrecorded.add_hellos();
    let recording_cost = |work, command| {
        assert_eq!(TOKIO.block_on(unrecorded.call(command, "World")), GREETING);
        let hosts = [&plugins, &unrecorded];
        let [with, without] = time_in_turns(async |it| hosts[it].call(command, "World").await);
        row(work, with, &[with.against("without", without)], "1.25×")
    };
    vec![
        row("Fresh call, legacy", legacy, &beside, "3×; 25× as fast"),
        row("Fresh call, SDK component", typed, &[typed.against("floor", typed_floor)], "3×"),
        recording_cost("With the record of calls, legacy", "hello"),
        recording_cost("With the record of calls, SDK component", "greet"),
    ]
}

pub(crate) fn resident() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add(
        "extension",
        guests::wasm("bench-resident"),
        json!({"capabilities": ["commands.register"]}),
    );
    let ours =
        time("resident-call/ours", GREETING, async || plugins.call("resident", "World").await);
    vec![row(
        "Tool call, resident extension",
        ours,
        &[ours.against_extism("resident-call", 1)],
        "as fast",
    )]
}

pub(crate) fn storage_get() -> Vec<Row> {
    let (plugins, steps) = (Installation::new(), STEPS.to_string());
    plugins.add_worker().add_legacy("reader", READER);
    TOKIO.block_on(async {
        (plugins.call("set", "2").await, plugins.call("reader", "store").await)
    });
    let (module, component) =
        (BareModule::new(READER), BareComponent::new(guests::wasm("bench-worker")));
    let reply = format!("={}", json!({"success": true, "data": {"value": VALUE, "exists": true}}));

    let typed =
        time("typed-get/ours", VALUE, async || plugins.call("get", &steps).await).per(STEPS);
    let typed_floor =
        time("typed-get/floor", VALUE, async || component.call("get", &steps).await).per(STEPS);
    let legacy =
        time("legacy-get/ours", &reply, async || plugins.call("reader", "").await).per(STEPS);
    let legacy_floor = time("legacy-get/floor", &reply, async || module.call("").await).per(STEPS);
    let beside =
        |ours: Time, floor| [ours.against("floor", floor), ours.against_extism("typed-get", STEPS)];
    vec![
        row("`storage.get`, typed", typed, &beside(typed, typed_floor), "1.5×; 12× as fast"),
        row("`storage.get`, legacy", legacy, &beside(legacy, legacy_floor), "1.5×; 7× as fast"),
    ]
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

    let set = time("set/ours", "", async || plugins.call("set", &steps).await).per(STEPS);
    let set_floor = time("set/floor", "", async || {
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

    let query =
        time("query/ours", "item 1000", async || plugins.call("query", &steps).await).per(STEPS);
    let db = Arc::new(Mutex::new(db));
    let query_floor = time("query/floor", "item 1000", async || {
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
    vec![
        row("`storage.set`", set, &[set.against("rusqlite", set_floor.per(STEPS))], "2×"),
        row(
            "SQL point query",
            query,
            &[query.against("rusqlite with a thread hop", query_floor.per(STEPS))],
            "2×",
        ),
    ]
}

pub(crate) fn payload() -> Vec<Row> {
    let (plugins, text) = (Installation::new(), "x".repeat(8 << 20));
    plugins.add_worker().add_legacy("repeat", ECHO);
    let (module, component) =
        (BareModule::new(ECHO), BareComponent::new(guests::wasm("bench-worker")));
    let legacy = time("legacy-payload/ours", &text, async || plugins.call("repeat", &text).await);
    let legacy_floor = time("legacy-payload/floor", &text, async || module.call(&text).await);
    let typed = time("component-payload/ours", &text, async || plugins.call("echo", &text).await);
    let typed_floor =
        time("component-payload/floor", &text, async || component.call("echo", &text).await);
    vec![
        row("8 MiB in and out, ABI v2", legacy, &[legacy.against("floor", legacy_floor)], "2×"),
        row("8 MiB in and out, component", typed, &[typed.against("floor", typed_floor)], "2×"),
    ]
}

pub(crate) fn two_threads() -> Vec<Row> {
    /// How many times as many calls two threads make as one.
    fn scaling(name: &str, work: impl AsyncFn() -> String + Sync + Copy) -> f64 {
        2.0 * time(&format!("{name}-alone"), GREETING, work).0
            / time_in_pairs(&format!("{name}-paired"), work).0
    }
    let plugins = Installation::new();
    plugins.add_hellos();
    let (module, component) =
        (BareModule::new(HELLO), BareComponent::new(guests::wasm("hello-component")));
    let row = |work, ours: f64, floor: f64| Row {
        work,
        ours: format!("{ours:.2}× one"),
        beside: format!("floor {floor:.2}×: **{:.0}%**", 100.0 * ours / floor),
        target: "90%",
    };
    vec![
        row(
            "Two threads, legacy",
            scaling("legacy-threads/ours", async || plugins.call("hello", "World").await),
            scaling("legacy-threads/floor", async || module.call("World").await),
        ),
        row(
            "Two threads, component",
            scaling("component-threads/ours", async || plugins.call("greet", "World").await),
            scaling("component-threads/floor", async || component.call("greet", "World").await),
        ),
    ]
}
