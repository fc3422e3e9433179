//! What an embedder has for finding faults: errors' sources, tracing spans, and callers for tests.

use std::error::Error as _;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chattree_host::providers::desktop::VdirCalendars;
use chattree_host::providers::{CalendarProvider, EventQuery, UserZone};
use chattree_host::{Caller, ErrorKind, Host, Package};
use serde_json::json;
use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Level};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::{TestHost, assert_contains, guests, millis};

#[tokio::test]
async fn an_error_keeps_the_one_that_caused_it() {
    let host = TestHost::new();
    let missing = Package::open(host.scratch().join("missing")).unwrap_err();
    let cause: &io::Error = missing.source().unwrap().downcast_ref().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::NotFound);

    let malformed = Package::from_parts("{\n]", []).unwrap_err();
    assert_eq!(malformed.source().unwrap().downcast_ref::<serde_json::Error>().unwrap().line(), 2);

    std::fs::write(host.scratch().join("state.sqlite"), "not a database, but long enough").unwrap();
    let damaged = Host::builder(host.scratch()).build().unwrap_err();
    let cause: &rusqlite::Error = damaged.source().unwrap().downcast_ref().unwrap();
    assert_eq!(cause.sqlite_error_code(), Some(rusqlite::ErrorCode::NotADatabase));
    assert_eq!(damaged, chattree_host::Error::new(ErrorKind::Home, damaged.to_string()));

    assert!(host.invoke("/nothing").await.unwrap_err().source().is_none());
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn calls_and_host_calls_have_spans_without_their_arguments() {
    let host = TestHost::new();
    let probe = host.probe(&["storage.private", "database.sql"]).await;
    let relay = host.relay(&[]).await;
    host.add(&guests::example("guard")).await;
    let (log, writer) = {
        let log = Log::default();
        (log.clone(), move || log.clone())
    };
    let subscriber = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_writer(writer);
    // While there is only one subscriber, tracing lets other tests' threads switch its spans off.
    let _second = Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let calls = async {
        probe.run(json!([["storage.set", "key", "private"], ["database.tables"]])).await;
        relay.ok("storage.get", json!({"key": "private"})).await;
    };
    calls.with_subscriber(subscriber.with_span_events(FmtSpan::CLOSE).finish()).await;

    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    for spans in [
        r#"call{plugin="org.example.probe" tool="probe"}:host_call{function="storage.set"}"#,
        r#"call{plugin="org.example.probe" tool="probe"}:host_call{function="database.tables"}"#,
        r#"call{plugin="org.example.relay" tool="relay"}:host_call{function="storage.get"}"#,
        r#"callback{plugin="org.example.guard" phase="hook"}"#,
    ] {
        assert_contains(&log, spans);
    }
    assert!(!log.contains("private"), "{log}");
}

#[tokio::test]
async fn a_provider_can_be_called_without_a_host() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("work")).unwrap();
    let event = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nSUMMARY:Lunch\nDTSTART:20270305T120000\n\
                 END:VEVENT\nEND:VCALENDAR\n";
    std::fs::write(folder.path().join("work/a.ics"), event).unwrap();

    let caller = Caller::builder("org.example.day").timeout(Duration::from_secs(86_400));
    let caller = caller.build().unwrap();
    assert_eq!([caller.plugin_id().as_str(), caller.plugin_name()], ["org.example.day"; 2]);
    assert!(caller.time_left() > Duration::from_secs(80_000));

    let (zone, all) = (UserZone::named("Europe/Madrid").unwrap(), EventQuery::new(0, 1 << 42, 10));
    let provider = VdirCalendars::new(folder.path());
    let events = provider.events(&caller, &zone, "work", all).await.unwrap();
    assert_eq!((&*events[0].title, events[0].start), ("Lunch", millis("2027-03-05T11:00:00Z")));
}

#[test]
fn a_callers_id_is_checked_as_a_manifests_is() {
    let error = Caller::builder("../etc").build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidManifest);
    assert_contains(error, "id: \"../etc\"");
}
