//! A clock that jumps ahead and comes back.

use chattree_host::HostEvent;
use serde_json::json;

use super::{
    SCHEDULER, at_start, every_minute, fail, next_event, next_outcome, on_trigger, run_at, schedule,
};
use crate::support::{START, TestHost, eventually, millis, time};

const AHEAD: &str = "2027-01-15T12:00:00Z";

async fn fired_at(host: &TestHost, rfc3339: &str) -> Vec<String> {
    let mut tasks: Vec<_> =
        run_at(host, rfc3339).await.into_iter().filter_map(|it| it.task).collect();
    tasks.sort();
    tasks
}

async fn with_repeating_tasks() -> TestHost {
    let host = TestHost::new();
    let cron = schedule("cron", json!({"Cron": "* * * * *"}));
    host.probe(SCHEDULER).await.run(json!([schedule("every", every_minute()), cron])).await;
    host
}

#[tokio::test]
async fn repeating_tasks_go_on_after_a_long_jump_is_undone() {
    let host = with_repeating_tasks().await;
    assert_eq!(fired_at(&host, AHEAD).await, ["cron", "every"]);
    assert_eq!(fired_at(&host, "2026-01-15T12:10:00Z").await, [""; 0]);
    assert_eq!(fired_at(&host, "2026-01-15T12:11:00Z").await, ["cron", "every"]);
}

#[tokio::test]
async fn a_step_back_of_up_to_a_day_repeats_no_run() {
    let host = with_repeating_tasks().await;
    assert_eq!(fired_at(&host, "2026-01-16T12:00:00Z").await, ["cron", "every"]);
    for again in [START, "2026-01-15T12:05:00Z", "2026-01-16T12:00:00Z"] {
        assert_eq!(fired_at(&host, again).await, [""; 0]);
    }
    assert_eq!(fired_at(&host, "2026-01-16T12:01:00Z").await, ["cron", "every"]);
}

#[tokio::test]
async fn a_delay_starts_again_and_a_date_stays() {
    let host = TestHost::new();
    host.clock.set(time(AHEAD));
    let at = |id, rfc3339| schedule(id, json!({"At": millis(rfc3339)}));
    host.probe(SCHEDULER)
        .await
        .run(json!([at("delay", "2027-01-15T12:05:00Z"), at("date", "2027-03-01T00:00:00Z")]))
        .await;
    assert_eq!(fired_at(&host, START).await, [""; 0]);
    assert_eq!(fired_at(&host, "2026-01-15T12:05:00Z").await, ["delay"]);
    assert_eq!(fired_at(&host, "2027-02-28T00:00:00Z").await, [""; 0]);
    assert_eq!(fired_at(&host, "2027-03-01T00:00:00Z").await, ["date"]);
}

#[tokio::test]
async fn a_one_shot_keeps_its_time_if_it_was_the_earlier_clock_that_was_wrong() {
    let host = TestHost::new();
    host.probe(SCHEDULER)
        .await
        .ok(schedule("t", json!({"At": millis("2026-01-15T18:00:00Z")})))
        .await;
    for early in ["1970-01-01T00:00:10Z", "2026-01-15T12:01:00Z"] {
        assert_eq!(fired_at(&host, early).await, [""; 0]);
    }
    assert_eq!(fired_at(&host, "2026-01-15T18:00:00Z").await, ["t"]);
}

#[tokio::test]
async fn running_a_one_shot_by_hand_under_the_wrong_clock_leaves_its_time() {
    let (host, due) = (TestHost::new(), "2026-01-15T14:00:00Z");
    host.probe(SCHEDULER).await.ok(schedule("t", json!({"At": millis(due)}))).await;
    host.clock.set(time(AHEAD));
    host.run_task("probe", "t").await.unwrap();
    let state = rusqlite::Connection::open(host.home().join("state.sqlite")).unwrap();
    let commits =
        || state.query_row("PRAGMA data_version", [], |row| row.get::<_, i64>(0)).unwrap();
    let before = commits();
    assert_eq!((fired_at(&host, START).await.len(), commits()), (0, before));
    assert_eq!(fired_at(&host, due).await, ["t"]);
}

#[tokio::test]
async fn a_retry_that_was_put_off_under_the_wrong_clock_is_made() {
    let host = TestHost::new();
    let probe = host.probe(SCHEDULER).await;
    on_trigger(&probe, json!([fail()])).await;
    probe.ok(schedule("t", at_start())).await;
    assert_eq!(run_at(&host, AHEAD).await[0].attempt, 1);
    assert_eq!(run_at(&host, START).await[0].attempt, 2);
}

#[tokio::test]
async fn a_started_host_and_its_extensions_notice_by_themselves() {
    let host = TestHost::new();
    host.probe(SCHEDULER).await.ok(schedule("t", every_minute())).await;
    host.extension("timer", json!([["cron.schedule", "tick", {"EverySeconds": 60}]])).await;
    let (mut outcomes, mut messages, _background) =
        (host.events(), host.events(), host.start().unwrap());
    host.settle().await.unwrap();
    let mut both_fire = async || {
        next_outcome(&mut outcomes).await;
        next_event(&mut messages, |it| matches!(it, HostEvent::CronMessage { .. }).then_some(()))
            .await;
    };
    host.clock.set(time(AHEAD));
    both_fire().await;
    host.clock.set(time(START));
    eventually("it is planned again", async || host.tasks().unwrap()[0].next_run < time(AHEAD))
        .await;
    host.settle().await.unwrap();
    host.clock.set(time("2026-01-15T12:01:00Z"));
    both_fire().await;
}
