//! The work of homes that are closed.

use std::time::{Duration, SystemTime};

use chattree_host::users::{UserChange, Users};
use chattree_host::{Followed, HostEvent, InstallOptions};
use serde_json::json;

use super::{CLOSE_AT_ONCE, sharing_probe};
use crate::cli::resident::until;
use crate::serve::Server;
use crate::support::{TestHost, eventually, guests, package};

const CAPABILITIES: [&str; 2] = ["scheduler.task", "storage.private"];

fn in_a_second() -> serde_json::Value {
    let time = SystemTime::now() + Duration::from_secs(1);
    json!({"At": time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis() as u64})
}

/// Waits without a request to any home, which would open it.
fn until_fired(server: &Server, tasks: usize) {
    let fired = r#"chattree_calls_total{outcome="ok",plugin="org.example.probe",trigger="task"}"#;
    until("the tasks fire", || (server.metric(fired) >= tasks as f64).then_some(()));
}

#[test]
fn more_users_than_places_are_all_served_and_all_fired_once() {
    let cli = sharing_probe("limits.users.open_homes = 4", &CAPABILITIES);
    let server = Server::start(&cli);
    let users = Vec::from_iter((0..24).map(|number| server.add_user(&format!("user{number}"))));
    std::thread::scope(|scope| {
        for some in users.chunks(4) {
            scope.spawn(|| {
                some.iter().for_each(|it| it.grant_all("probe").schedule("t", in_a_second()))
            });
        }
    });
    until_fired(&server, users.len());
    assert!(server.metric("chattree_open_homes") <= 4.0);
    for user in &users {
        user.resume("0").next("outcome");
        assert_eq!(user.items("/v1/outcomes").len(), 1);
    }
}

#[test]
fn tasks_fire_after_the_server_was_killed_with_the_home_open_or_closed() {
    for is_closed in [false, true] {
        let idle = if is_closed { CLOSE_AT_ONCE } else { "" };
        let cli = sharing_probe(
            &format!("{idle}\nlimits.scheduler.min_interval_ms = 1000"),
            &CAPABILITIES,
        );
        let server = Server::start(&cli);
        // It repeats, so that it is still to come however slow this test is.
        server.add_user("ada").grant_all("probe").schedule("t", json!({"Every": 2000}));
        if is_closed {
            server.until_all_homes_are_closed();
        }
        drop(server);
        until_fired(&Server::start(&cli), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_closed_home_is_opened_for_its_task_and_closed_again() {
    let server = TestHost::with_limits(|limits| limits.users.idle_ms = 0);
    let probe =
        package("probe", guests::wasm("guest-probe"), json!({"capabilities": CAPABILITIES}));
    server.install_with(&probe, InstallOptions::new().shared(true)).await.unwrap();
    let users = Users::new(&server);
    let background = users.start().unwrap();
    let ada = users.put(&"ada".parse().unwrap(), UserChange::new()).await.unwrap();

    let home = users.open(&ada).await.unwrap();
    home.host().grant("probe", ["scheduler.task".parse().unwrap()]).unwrap();
    let task = json!({"id": "hourly", "target_action": "probe", "timing": {"Every": 3_600_000}});
    home.host().invoke(format!("/probe {}", json!([["scheduler.schedule", task]]))).await.unwrap();
    let mut events = home.follow(None).unwrap();
    drop(home);

    for _ in 0..3 {
        eventually("the home closes", async || users.open_homes() == 0).await;
        server.clock.advance(Duration::from_secs(3600));
        // A home that was still closing is woken a moment later.
        let tick = eventually("the task fires", async || {
            server.clock.advance(Duration::from_millis(100));
            false
        });
        tokio::select! {
            () = tick => {}
            event = events.next() => assert!(matches!(event, Some(Followed::Event(HostEvent::Outcome(_))))),
        }
    }
    background.shutdown().await;
}
