//! Calendars, contacts, notifications, and the rest of the device.

mod calendar;
mod calendar_edits;
mod calendar_files;
mod calendar_versions;
mod calendar_zones;
#[cfg(unix)]
mod commands;
#[cfg(target_os = "linux")]
mod configuration;
mod consumers;
mod contacts;
mod handover;
mod hub;
#[cfg(target_os = "linux")]
mod interop;
mod notifications;
mod stand_ins;

use std::path::{Path, PathBuf};

use chattree_host::Limits;
use chattree_host::providers::Providers;
use chattree_host::providers::desktop::{VdirCalendars, VdirContacts};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Probe, Relay, TestHost, files_under, millis};

const FOLDER_CAPABILITIES: [&str; 2] = ["calendar.*", "contacts.*"];

/// A host whose calendars and contacts are in a temporary folder, and a probe that may use them.
struct Folders {
    host: TestHost,
    probe: Probe,
    root: TempDir,
}

impl Folders {
    async fn new() -> Self {
        Self::with("UTC", Limits::default()).await
    }

    async fn with(zone: &str, limits: Limits) -> Self {
        let root = TempDir::new().unwrap();
        let providers = Providers::new()
            .calendar(VdirCalendars::new(root.path().join("calendars")))
            .contacts(VdirContacts::new(root.path().join("contacts")));
        let host = TestHost::with(|it| it.providers(providers).time_zone(zone).limits(limits));
        Self { probe: host.probe(&FOLDER_CAPABILITIES).await, host, root }
    }

    async fn relay(&self) -> Relay {
        self.host.relay(&FOLDER_CAPABILITIES).await
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    fn files(&self) -> Vec<PathBuf> {
        files_under(self.root.path())
    }

    /// The text of the only file there is.
    #[track_caller]
    fn stored(&self) -> String {
        let files = self.files();
        assert_eq!(files.len(), 1, "{files:?}");
        std::fs::read_to_string(&files[0]).unwrap()
    }

    /// The default calendar's events from one midnight in UTC to another.
    async fn events(&self, from: &str, to: &str) -> Value {
        let [from, to] = [from, to].map(|day| at(&format!("{day}T00:00")));
        self.probe.ok(json!(["calendar.events", null, from, to])).await
    }

    async fn march(&self) -> Value {
        self.events("2027-03-01", "2027-04-01").await
    }
}

/// A time in UTC, such as `2027-03-01T09:00`.
fn at(time: &str) -> i64 {
    millis(&format!("{time}Z"))
}

/// Each event as `03-01 14:00 30m Title`, in UTC.
fn agenda(events: &Value) -> Vec<String> {
    let line = |event: &Value| {
        let [start, end] = ["start", "end"].map(|key| event[key].as_i64().unwrap());
        let shown = jiff::Timestamp::from_millisecond(start).unwrap().strftime("%m-%d %H:%M");
        format!("{shown} {}m {}", (end - start) / 60_000, event["title"].as_str().unwrap())
    };
    events.as_array().unwrap().iter().map(line).collect()
}

/// One text field of each item.
fn column<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// A file with an event for each of `events`, whose lines are separated by `|`.
fn ics(events: &[&str]) -> String {
    let events: String = events.iter().map(|it| format!("BEGIN:VEVENT|{it}|END:VEVENT|")).collect();
    format!("BEGIN:VCALENDAR|VERSION:2.0|{events}END:VCALENDAR|").replace('|', "\r\n")
}

/// A file in the manner of one program's exports, with CRLF as they have.
fn export(name: &str) -> String {
    let path = crate::support::repository().join("tests/device/exports").join(name);
    std::fs::read_to_string(path).unwrap().lines().flat_map(|line| [line, "\r\n"]).collect()
}

/// The same text as editors and other systems save it.
fn respellings(text: &str) -> [String; 7] {
    // A space before a fold would be part of the value.
    let spaced = text.replace("\r\n", " \r\n");
    [
        spaced.replace(" \r\n ", "\r\n ").replace(" \r\n\t", "\r\n\t"),
        text.to_owned(),
        text.replace("\r\n", "\n"),
        text.replace("\r\n", "\r"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        format!("\r\n{}\r\n", text.replace("\r\nBEGIN:", "\r\n\r\nBEGIN:")),
    ]
}

/// Two bytes a character, so that a limit that counts bytes is found out.
fn chars(count: usize) -> String {
    "é".repeat(count)
}

fn set_read_only(path: &Path, is_read_only: bool) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(is_read_only);
    std::fs::set_permissions(path, permissions).unwrap();
}
