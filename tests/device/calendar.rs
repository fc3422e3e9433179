//! The calendar's operations and limits.

use chattree_host::Limits;
use serde_json::{Value, json};

use super::{Folders, agenda, at, chars, column, ics, set_read_only};
use crate::support::assert_contains;

/// An hour from 15:00 on 5 March 2027, with `extra`'s keys over it.
fn event(extra: Value) -> Value {
    let (start, end) = (at("2027-03-05T15:00"), at("2027-03-05T16:00"));
    let mut event = json!({"title": "Dentist", "start": start, "end": end, "all_day": false});
    event.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    event
}

fn create(extra: Value) -> Value {
    json!(["calendar.create", null, event(extra)])
}

#[tokio::test]
async fn component_creates_changes_and_deletes_an_event() {
    let it = Folders::new().await;
    let created = it.probe.ok(create(json!({"description": "Molar", "location": "Room 2"}))).await;
    assert_eq!(it.march().await, json!([created]));
    for line in ["DTSTART:20270305T150000Z", "SUMMARY:Dentist", "LOCATION:Room 2"] {
        assert_contains(it.stored(), &format!("\r\n{line}\r\n"));
    }

    let changes = json!({"title": "Hygienist", "start": at("2027-03-06T09:00"), "location": ""});
    it.probe.ok(json!(["calendar.update", null, created["id"], changes])).await;
    let events = it.march().await;
    assert_eq!(agenda(&events), ["03-06 09:00 60m Hygienist"]);
    assert_eq!((&events[0]["id"], &events[0]["description"]), (&created["id"], &json!("Molar")));
    assert_contains(it.stored(), "DTEND:20270306T100000Z");
    assert!(!it.stored().contains("LOCATION"));

    it.probe.ok(json!(["calendar.delete", null, created["id"]])).await;
    assert!(it.files().is_empty());
    it.probe.refused("NotFound", json!(["calendar.delete", null, created["id"]])).await;
}

#[tokio::test]
async fn legacy_module_does_the_same_in_local_time() {
    let it = Folders::with("America/New_York", Limits::default()).await;
    let relay = it.relay().await;
    assert_eq!(
        relay.ok("calendar.calendars", json!({})).await["calendars"],
        json!([{"id": "default", "name": "default", "isReadOnly": false, "isDefault": true}])
    );
    let new = json!({"title": "Dentist", "start": "2027-01-05T15:00:00", "durationMinutes": 30});
    let id = relay.ok("calendar.create", new).await["eventId"].take();
    assert_contains(it.stored(), "DTSTART:20270105T200000Z\r\nDTEND:20270105T203000Z");

    relay.ok("calendar.update", json!({"eventId": id, "description": "Molar"})).await;
    assert_contains(it.stored(), "DESCRIPTION:Molar");
    let day = json!({"calendarId": "primary", "startDate": "2027-01-05", "endDate": "2027-01-05"});
    assert_eq!(
        relay.ok("calendar.events", day).await["events"],
        json!([{
            "id": id, "calendarId": "default", "title": "Dentist", "start": "2027-01-05T15:00:00",
            "end": "2027-01-05T15:30:00", "allDay": false, "description": "Molar",
        }])
    );
    relay.ok("calendar.delete", json!({"eventId": id})).await;
    assert!(it.files().is_empty());
}

#[tokio::test]
async fn all_day_event_covers_the_users_days_when_the_clocks_change() {
    let it = Folders::with("Europe/Madrid", Limits::default()).await;
    let noon = at("2027-03-28T10:00");
    let created = it.probe.ok(create(json!({"start": noon, "end": noon, "all_day": true}))).await;
    assert_contains(it.stored(), "DTSTART;VALUE=DATE:20270328\r\nDTEND;VALUE=DATE:20270329");
    assert_eq!(agenda(&it.march().await), ["03-27 23:00 1380m Dentist"]);

    let next_day = json!({"start": at("2027-03-29T10:00")});
    it.probe.ok(json!(["calendar.update", null, created["id"], next_day])).await;
    assert_eq!(agenda(&it.march().await), ["03-28 22:00 1440m Dentist"]);
}

#[tokio::test]
async fn range_takes_what_overlaps_it_sorted_by_start() {
    let it = Folders::new().await;
    let events = [
        "SUMMARY:starts at the end|DTSTART:20270306T000000Z|DURATION:PT1H",
        "SUMMARY:inside|DTSTART:20270305T120000Z|DURATION:PT1H",
        "SUMMARY:instant at the start|DTSTART:20270305T000000Z",
        "SUMMARY:ends at the start|DTSTART:20270304T230000Z|DURATION:PT1H",
        "SUMMARY:around|DTSTART:20270101T000000Z|DURATION:P20W",
    ];
    it.write("calendars/default/all.ics", ics(&events));
    let found = it.events("2027-03-05", "2027-03-06").await;
    assert_eq!(column(&found, "title"), ["around", "instant at the start", "inside"]);
    let ever = it.probe.ok(json!(["calendar.events", null, i64::MIN, i64::MAX])).await;
    assert_eq!(column(&ever, "title").len(), 5);
    it.probe.refused("InvalidArgument", json!(["calendar.events", null, 1, 0])).await;
}

#[tokio::test]
async fn a_plugins_text_stays_text() {
    let it = Folders::new().await;
    let text = format!("a;b,c\\n \"q\"\nEND:VEVENT\nBEGIN:VEVENT\nATTENDEE:x {}", "🌙é".repeat(40));
    it.probe.ok(create(json!({"title": text, "description": text, "location": text}))).await;
    let events = it.march().await;
    for key in ["title", "description", "location"] {
        assert_eq!(column(&events, key), [&text]);
    }
    assert!(it.stored().lines().all(|line| line.len() <= 75 && !line.starts_with("ATTENDEE")));
}

#[tokio::test]
async fn text_has_limits_when_created_and_when_changed() {
    let it = Folders::new().await;
    for (key, max) in [("title", 300), ("location", 300), ("description", 50_000)] {
        let id = it.probe.ok(create(json!({key: chars(max)}))).await["id"].take();
        let too_long = json!({key: chars(max + 1)});
        it.probe.refused("LimitExceeded", create(too_long.clone())).await;
        it.probe.refused("LimitExceeded", json!(["calendar.update", null, id, too_long])).await;
        assert_eq!(column(&it.march().await, key), [chars(max)]);
        it.probe.ok(json!(["calendar.delete", null, id])).await;
    }
}

#[tokio::test]
async fn impossible_events_are_refused_and_change_nothing() {
    let it = Folders::new().await;
    let id = it.probe.ok(create(json!({}))).await["id"].take();
    let before = it.stored();
    for wrong in [
        json!({"title": " "}),
        json!({"end": at("2027-03-05T14:59")}),
        json!({"end": i64::MAX}),
        json!({"start": i64::MIN, "all_day": true}),
    ] {
        it.probe.refused("InvalidArgument", create(wrong.clone())).await;
        it.probe.refused("InvalidArgument", json!(["calendar.update", null, id, wrong])).await;
    }
    assert_eq!(it.stored(), before);
}

#[tokio::test]
async fn deleting_an_event_gives_its_creator_room_again() {
    let mut limits = Limits::default();
    limits.notes.per_plugin = 2;
    let it = Folders::with("UTC", limits).await;
    let first = it.probe.ok(create(json!({}))).await;
    it.probe.ok(create(json!({}))).await;
    it.probe.refused("LimitExceeded", create(json!({}))).await;
    it.probe.ok(json!(["calendar.delete", null, first["id"]])).await;
    it.probe.ok(create(json!({}))).await;
    assert_eq!(it.files().len(), 2);
}

#[tokio::test]
async fn ids_are_never_paths() {
    let it = Folders::new().await;
    let outside = ics(&["UID:x|SUMMARY:Private|DTSTART:20270305T120000Z"]);
    let path = it.write("elsewhere/x.ics", &outside);
    for id in ["../elsewhere", "..", "", it.path("elsewhere").to_str().unwrap()] {
        it.probe.refused("NotFound", json!(["calendar.events", id, 0, i64::MAX])).await;
        it.probe.refused("NotFound", json!(["calendar.create", id, event(json!({}))])).await;
    }
    it.probe.refused("NotFound", json!(["calendar.delete", null, "../../elsewhere/x"])).await;
    assert_eq!((it.files(), it.stored()), (vec![path], outside));
}

#[tokio::test]
async fn read_only_calendar_is_left_alone_and_another_is_the_default() {
    let it = Folders::new().await;
    it.write("calendars/default/x.ics", ics(&["UID:x|SUMMARY:Feast|DTSTART:20270305T120000Z"]));
    it.write("calendars/default/displayname", "\u{feff}Días festivos\r\n");
    set_read_only(&it.path("calendars/default"), true);
    let calendars = it.probe.ok(json!(["calendar.calendars"])).await;
    assert_eq!(column(&calendars, "name"), ["Días festivos", "default-writable"]);
    assert_eq!(
        (&calendars[0]["is_read_only"], &calendars[1]["is_default"]),
        (&json!(true), &json!(true))
    );

    let id = it.probe.ok(json!(["calendar.events", "default", 0, i64::MAX])).await[0]["id"].take();
    it.probe.refused("Blocked", json!(["calendar.create", "default", event(json!({}))])).await;
    it.probe.refused("Blocked", json!(["calendar.update", "default", id, {"title": "x"}])).await;
    it.probe.refused("Blocked", json!(["calendar.delete", "default", id])).await;
    assert_eq!(it.probe.ok(create(json!({}))).await["calendar_id"], "default-writable");
    set_read_only(&it.path("calendars/default"), false);
}

#[tokio::test]
async fn calendars_with_events_lead_and_the_default_stays_the_default() {
    let it = Folders::new().await;
    let ids = async || column(&it.probe.ok(json!(["calendar.calendars"])).await, "id").join(" ");
    it.write("calendars/bare/displayname", "Bare");
    it.write("calendars/choir/x.ics", ics(&["UID:x|DTSTART:20270305T120000Z"]));
    assert_eq!(ids().await, "choir bare default");
    assert_eq!(it.probe.ok(create(json!({}))).await["calendar_id"], "default");
    assert_eq!(ids().await, "default choir bare");
}
