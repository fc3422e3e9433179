//! One `chattree serve` with 10,000 users, under a limit of 1,024 descriptors.

use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use chattree_host::InstallOptions;
use serde_json::{Value, json};

use crate::footprint::status;
use crate::plugins::{Installation, package};
use crate::process::version;
use crate::server::Server;
use crate::stopwatch::{TOKIO, blocking, compare};
use crate::{Row, guests};

const USERS: usize = 10_000;
const CLIENTS: usize = 8;
const FIRED: &str =
    r#"chattree_calls_total{outcome="ok",plugin="org.example.probe",trigger="task"} "#;

impl Server {
    /// The body of the answer to a request that must succeed, on a new connection.
    fn request(&self, method: &str, path: &str, body: &str) -> String {
        let mut stream = self.connect();
        let message = self.message(&format!("{method} {path} HTTP/1.0"), body);
        stream.write_all(message.as_bytes()).unwrap();
        let answer = std::io::read_to_string(stream).unwrap();
        assert!(answer.starts_with("HTTP/1.0 200"), "{path}: {answer}");
        answer.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// Has a user's probe take one step, and gives what that returns.
    fn step(&self, user: &str, step: Value) -> Value {
        let call = json!({"target": "probe", "text": json!([step]).to_string()});
        let answer = self.request("POST", &format!("{user}/invoke"), &call.to_string());
        let mut output: Value = serde_json::from_str(&answer).unwrap();
        output["data"][0].get_mut("Ok").expect(&answer).take()
    }

    fn tasks_fired(&self) -> usize {
        let metrics = self.request("GET", "/metrics", "");
        metrics.lines().find_map(|line| line.strip_prefix(FIRED)?.parse().ok()).unwrap_or(0)
    }
}

fn path_of(user: usize) -> String {
    format!("/v1/users/user{user}")
}

/// How long it takes `CLIENTS` threads to do `work` for every user.
fn for_all_users(work: impl Fn(&str) + Sync) -> Duration {
    let (start, work) = (Instant::now(), &work);
    std::thread::scope(|scope| {
        for first in 0..CLIENTS {
            scope.spawn(move || (first..USERS).step_by(CLIENTS).for_each(|it| work(&path_of(it))));
        }
    });
    start.elapsed()
}

pub(crate) fn ten_thousand() -> Vec<Row> {
    let manifest =
        json!({"primaryCommand": "probe", "capabilities": ["storage.private", "scheduler.task"]});
    let (plugins, probe) =
        (Installation::new(), package("probe", guests::wasm("guest-probe"), manifest));
    TOKIO.block_on(plugins.host.install_with(&probe, InstallOptions::new().shared(true))).unwrap();
    let home = plugins.close();
    let server = Server::start(&home);

    let adding = for_all_users(|user| {
        server.request("PUT", user, "");
        for capability in ["storage.private", "scheduler.task"] {
            server.request("PUT", &format!("{user}/plugins/probe/grants/{capability}"), "");
        }
        server.step(user, json!(["storage.set", "name", user]));
    });
    // Scheduling takes less time than adding did, so all tasks fall due at once, in closed homes.
    let due = SystemTime::now() + adding;
    let at = due.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis() as u64;
    let task = json!({"target_action": "probe", "timing": {"At": at}});
    for_all_users(|user| drop(server.step(user, json!(["scheduler.schedule", task]))));
    std::thread::sleep(due.duration_since(SystemTime::now()).unwrap());
    while server.tasks_fired() < USERS {
        assert!(due.elapsed().unwrap() < adding * 10, "only {} fired", server.tasks_fired());
        std::thread::sleep(Duration::from_millis(100));
    }
    let firing = due.elapsed().unwrap();
    for_all_users(|user| {
        let seen = server.step(user, json!(["storage.get", "seen"]));
        assert_eq!(seen.as_str().unwrap().matches("trigger").count(), 1, "{user} saw {seen}");
    });

    // The homes that are open belong to the last users.
    let mut closed = (0..USERS).map(path_of);
    let first_call = blocking(|| {
        let user = closed.next().unwrap();
        assert_eq!(server.step(&user, json!(["storage.get", "name"])), user);
    });
    let first_call = compare(first_call, version(&home));
    let peak_mib = status(format!("/proc/{}", server.process.id()), "VmHWM") >> 10;
    vec![
        Row {
            work: "10,000 users".into(),
            ours: format!("added in {adding:.0?}; all tasks fired in {firing:.0?}"),
            result: format!("{peak_mib} MiB at the peak"),
            target: "500 MiB".into(),
            is_met: peak_mib <= 500,
        },
        Row::within("A closed user's first call", 3.0, "`--version`", first_call),
    ]
}
