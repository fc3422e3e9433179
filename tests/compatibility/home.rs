//! Released homes open whole.

use std::fs::File;
use std::path::Path;

use chattree_host::providers::desktop::VdirCalendars;
use chattree_host::users::Users;
use chattree_host::{HostBuilder, WebhookReply};
use serde_json::{Value, json};

use super::releases;
use crate::ai::models::Counter;
use crate::cli::Chattree;
use crate::email::provider::Fake;
use crate::support::{Relay, TestHost, assert_contains};

pub(super) const ARCHIVE: &str = "home.zip";
/// What the release itself read from that home: `host`, and `calls` as `[operation, payload, data]`.
/// From 1.1.0 on, also `choices`, and the `user` who has the `userToken`.
pub(super) const READINGS: &str = "readings.json";
pub(super) const WEBHOOK: &str = "/plugins/relay/news";

/// The host with `home` in place of its own.
pub(super) fn open(host: &TestHost) -> TestHost {
    let providers = Counter::of_animals().providers().mail(Fake::default());
    let providers = providers.calendar(VdirCalendars::new(host.scratch().join("calendars")));
    host.reopen_with(|builder: HostBuilder| builder.providers(providers))
}

/// What only the embedder sees of a home.
pub(super) fn host_readings(host: &TestHost) -> Value {
    let plugin = host.plugin("relay").unwrap();
    let grants: Vec<_> = plugin
        .capabilities()
        .map(|(capability, state)| format!("{capability} {state:?}"))
        .collect();
    let audit: Vec<_> = (host.audit(None, usize::MAX).unwrap().iter())
        .map(|entry| format!("{} {}", entry.action.name(), entry.detail))
        .collect();
    let outcomes = host.outcomes(None, usize::MAX).unwrap();
    json!({
        "grants": grants,
        "audit": audit,
        "outcomes": outcomes.iter().map(|outcome| &outcome.result).collect::<Vec<_>>(),
        "logs": host.logs("relay", 100).unwrap(),
        "webhookSecret": host.webhooks("relay").unwrap()[0].secret,
    })
}

pub(super) async fn choice_readings(host: &TestHost) -> Value {
    let tools = host.tools().await.unwrap();
    let allowed = tools.iter().filter(|tool| host.is_tool_allowed(tool).unwrap());
    let (fetcher, budgets) = (host.plugin("fetcher").unwrap(), host.token_budgets().unwrap());
    json!({
        "allowedTools": Vec::from_iter(allowed.map(|tool| &tool.name)),
        "hosts": Vec::from_iter(fetcher.access().iter().map(|it| it.domain())),
        "assistantsTokens": budgets.iter().find(|it| it.plugin.is_none()).unwrap().daily_tokens,
    })
}

pub(super) async fn user_readings(users: &Users, token: &str) -> Value {
    let (user, token) = users.with_token(token).unwrap().unwrap();
    let home = users.open(&user).await.unwrap();
    let relay = Relay::new(home.host(), home.host().plugin("shared").unwrap().id().clone());
    json!({
        "id": &**user.id(),
        "timeZone": user.time_zone(),
        "calls": user.calls(),
        "tokenName": token.name,
        "value": relay.ok("storage.get", json!({"key": "k"})).await,
        "secret": relay.ok("storage.get", json!({"key": "token"})).await,
    })
}

pub(super) fn deliver(host: &TestHost) -> WebhookReply {
    let token = format!("Bearer {}", host.webhooks("relay").unwrap()[0].secret);
    let header = |name: &str| match &*name.to_lowercase() {
        "authorization" => Some(&*token),
        "x-chattree-delivery-id" => Some("1"),
        _ => None,
    };
    host.receive_webhook(WEBHOOK, header, br#"{"news":1}"#).unwrap()
}

fn unpack(release: &Path, home: &Path) {
    zip::ZipArchive::new(File::open(release.join(ARCHIVE)).unwrap())
        .unwrap()
        .extract(home)
        .unwrap();
}

/// Objects may have gained keys.
fn is_within(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), _) => then.iter().all(|(key, then)| is_within(then, &now[key])),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| is_within(then, now))
        }
        _ => then == now,
    }
}

#[tokio::test]
async fn a_released_home_reads_as_it_did_and_its_pending_work_is_done() {
    for release in releases() {
        let place = TestHost::new();
        let home = place.home().to_owned();
        std::fs::remove_dir_all(&home).unwrap();
        unpack(&release, &home);
        let host = open(&place);
        let then: Value =
            serde_json::from_slice(&std::fs::read(release.join(READINGS)).unwrap()).unwrap();

        let now = host_readings(&host);
        assert!(is_within(&then["host"], &now), "{now:#}");
        let relay = Relay::new(&host, host.plugin("relay").unwrap().id().clone());
        for call in then["calls"].as_array().unwrap() {
            let now = relay.ok(call[0].as_str().unwrap(), call[1].clone()).await;
            assert!(is_within(&call[2], &now), "{call} now gives {now}");
        }
        if let Some(token) = then["userToken"].as_str() {
            assert_eq!(choice_readings(&host).await, then["choices"]);
            let now = user_readings(&Users::new(&host), token).await;
            assert!(is_within(&then["user"], &now), "{now:#}");
        }
        assert_eq!(deliver(&host), WebhookReply::Repeated);
        let fired = host.run_due().await.unwrap();
        assert_eq!(fired.iter().map(|outcome| &*outcome.topic).collect::<Vec<_>>(), ["news"]);
    }
}

#[test]
fn the_command_opens_a_released_home_with_its_key_and_configuration() {
    for release in releases() {
        let cli = Chattree::new();
        unpack(&release, &cli.home());
        assert_contains(cli.reply(&["relay"], "storage.get", json!({"key": "token"})), "sealed");
    }
}
