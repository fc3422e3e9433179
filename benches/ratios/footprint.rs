//! Memory, threads and wake-ups, as Linux reports them.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use chattree_host::Request;
use serde_json::json;

use crate::plugins::{Installation, text_of};
use crate::stopwatch::TOKIO;
use crate::{Row, guests};

pub(crate) fn status(task: impl AsRef<Path>, key: &str) -> i64 {
    let text = std::fs::read_to_string(task.as_ref().join("status")).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

fn resident_kib() -> i64 {
    status("/proc/self", "VmRSS")
}

pub(crate) fn waiting_calls() -> Vec<Row> {
    // A plugin may have 20 requests under way.
    const PLUGINS: i64 = 50;
    const CALLS: i64 = 1000;
    let plugins = Installation::new();
    let manifest = json!({"capabilities": ["network.http", "network.local"], "tools": [{"command": "fetch", "hidden": true}], "timeoutMs": 60_000});
    for index in 0..PLUGINS {
        plugins.add(&format!("p{index}"), guests::wasm("bench-worker"), manifest.clone());
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let (memory, threads) = (resident_kib(), status("/proc/self", "Threads"));

    // Each call waits for its connection, so that the server's backlog never overflows.
    let start = |index| {
        let (host, request) = (
            plugins.host.clone(),
            Request::text(format!("org.example.p{}", index % PLUGINS), &url),
        );
        let call = TOKIO.spawn(async move { text_of(&host, request).await });
        let (connection, _) = server.accept().unwrap();
        BufReader::new(&connection).lines().find(|line| line.as_ref().unwrap().is_empty());
        (call, connection)
    };
    let waiting: Vec<_> = (0..CALLS).map(start).collect();
    let (memory, threads) = (resident_kib() - memory, status("/proc/self", "Threads") - threads);
    for (call, mut connection) in waiting {
        connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\ndone").unwrap();
        assert_eq!(TOKIO.block_on(call).unwrap(), "done");
    }
    vec![Row {
        work: "1,000 calls waiting for a server".into(),
        ours: format!("{threads} more threads"),
        result: format!("{} KiB each", memory / CALLS),
        target: "300 KiB".into(),
        is_met: memory / CALLS <= 300,
    }]
}

pub(crate) fn million_calls() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_hellos().add_resident();
    let _background = TOKIO.block_on(async { plugins.host.start().unwrap() });
    let memory_after = |calls| {
        TOKIO.block_on(async {
            for command in ["hello", "greet", "resident"].into_iter().cycle().take(calls) {
                plugins.call(command, "World").await;
            }
        });
        resident_kib()
    };
    let warm = memory_after(30_000);
    let growth = memory_after(1_000_000) - warm;

    // tokio's spare threads end after ten seconds.
    std::thread::sleep(Duration::from_secs(12));
    let wake_ups = || -> i64 {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
        let others = tasks.filter(|task| !task.ends_with(std::process::id().to_string()));
        others.map(|task| status(task, "voluntary_ctxt_switches")).sum()
    };
    let before = wake_ups();
    std::thread::sleep(Duration::from_secs(10));
    let idle = wake_ups() - before;
    vec![
        Row {
            work: "A million calls".into(),
            ours: format!("{} MiB when warm", warm >> 10),
            result: format!("{growth:+} KiB"),
            target: "+1 MiB".into(),
            is_met: growth <= 1024,
        },
        Row {
            work: "Idle for 10 s, with an extension running".into(),
            ours: String::new(),
            result: format!("{idle} wake-ups"),
            target: "none".into(),
            is_met: idle == 0,
        },
    ]
}
