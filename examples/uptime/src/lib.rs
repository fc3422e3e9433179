//! Checks sites every five minutes, and says when one goes down or comes back.

use std::time::Duration;

use chattree_sdk::network::Request;
use chattree_sdk::scheduler::{self, TaskRequest, Timing};
use chattree_sdk::ui::{BadgeStyle, Card};
use chattree_sdk::{Error, Result, Tool, core, database, json, settings};
use schemars::JsonSchema;
use serde::Deserialize;

chattree_sdk::tools!(
    Tool::new("uptime", report),
    Tool::new("monitor", monitor),
    Tool::new("unmonitor", unmonitor),
    Tool::new("check", check_all).hidden(),
    Tool::new("set-up", create_tables).hidden().on_install(),
);

const INTERVAL_MS: u64 = 5 * 60 * 1000;
const DAY_MS: i64 = 24 * 60 * 60 * 1000;
const KEPT_DAYS: i64 = 30;

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

fn create_tables(_: Nothing) -> Result {
    let script = "CREATE TABLE sites (url TEXT PRIMARY KEY, is_up INTEGER NOT NULL);
                  CREATE TABLE checks (url TEXT NOT NULL, time INTEGER NOT NULL, is_up INTEGER NOT NULL);
                  CREATE INDEX checks_by_site ON checks (url, time);";
    database::execute(script, &[]).map(drop)
}

/// Shows how much of the time each monitored site was up.
#[derive(Deserialize, JsonSchema)]
struct Report {
    /// How far to look back; one day by default.
    #[schemars(range(min = 1, max = KEPT_DAYS))]
    days: Option<u8>,
}

fn report(Report { days }: Report) -> Result<Card> {
    let since = core::now() - i64::from(days.unwrap_or(1)) * DAY_MS;
    let sites: Vec<(String, bool, f64)> = database::query(
        "SELECT url, sites.is_up, 100 * avg(checks.is_up) FROM sites JOIN checks USING (url)
         WHERE time >= ? GROUP BY url",
        &[&since],
    )?;
    let card = match sites.iter().filter(|(_, is_up, _)| !is_up).count() {
        0 => Card::new("Uptime").status("All up", BadgeStyle::Success),
        down => Card::new("Uptime").status(format!("{down} down"), BadgeStyle::Error),
    };
    Ok(sites.into_iter().fold(card, |card, (url, _, percent)| card.progress(percent, url)))
}

/// Starts checking a site.
#[derive(Deserialize, JsonSchema)]
struct Monitor {
    /// An http or https address.
    url: String,
}

fn monitor(Monitor { url }: Monitor) -> Result<String> {
    let is_up = check(&url)?;
    let task = scheduler::task("check", Timing::Every(INTERVAL_MS));
    scheduler::schedule(&TaskRequest { id: Some("check".into()), ..task })?;
    Ok(state(&url, is_up))
}

/// Stops checking a site, and forgets its history.
#[derive(Deserialize, JsonSchema)]
struct Unmonitor {
    url: String,
}

fn unmonitor(Unmonitor { url }: Unmonitor) -> Result<&'static str> {
    let done = database::transaction(&[
        database::statement("DELETE FROM sites WHERE url = ?", &[&url]),
        database::statement("DELETE FROM checks WHERE url = ?", &[&url]),
    ])?;
    match done[0].changes {
        0 => Err(Error::NotFound(format!("{url} is not monitored; /uptime lists those that are."))),
        _ => Ok("No longer monitored."),
    }
}

#[derive(Deserialize)]
struct Settings {
    webhook: Option<String>,
}

fn check_all(_: Nothing) -> Result<String> {
    database::execute("DELETE FROM checks WHERE time < ?", &[&(core::now() - KEPT_DAYS * DAY_MS)])?;
    let mut changes = Vec::new();
    for (url, was_up) in database::query::<(String, bool)>("SELECT url, is_up FROM sites", &[])? {
        if check(&url)? != was_up {
            changes.push(state(&url, !was_up));
        }
    }
    let (text, Settings { webhook }) = (changes.join("\n"), settings::get_all()?);
    if let Some(webhook) = webhook.filter(|it| !it.is_empty() && !text.is_empty()) {
        Request::post(webhook).json(&json!({ "text": text }))?.send()?.error_for_status()?;
    }
    Ok(text)
}

/// Records whether a site is up. A denial or a malformed address says nothing of that, and is an error.
fn check(url: &str) -> Result<bool> {
    let is_up = match Request::get(url).timeout(Duration::from_secs(5)).send() {
        Ok(response) => response.status < 400,
        Err(Error::Failed(_) | Error::Timeout(_)) => false,
        Err(error) => return Err(error),
    };
    database::transaction(&[
        database::statement("INSERT OR REPLACE INTO sites VALUES (?, ?)", &[&url, &is_up]),
        database::statement("INSERT INTO checks VALUES (?, ?, ?)", &[&url, &core::now(), &is_up]),
    ])?;
    Ok(is_up)
}

fn state(url: &str, is_up: bool) -> String {
    format!("{url} is {}.", if is_up { "up" } else { "down" })
}
