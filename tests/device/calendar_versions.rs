//! Events that share a UID.

use serde_json::json;

use super::{Folders, agenda, at, column, ics};

const FILE: &str = "calendars/default/x.ics";

fn version(title: &str, day: u8, more: &str) -> String {
    format!("UID:same|SUMMARY:{title}|DTSTART:202703{day:02}T090000Z|{more}")
}

#[tokio::test]
async fn newest_counts_in_either_order_and_across_files() {
    let it = Folders::new().await;
    for (one, other, titles) in [
        (version("old", 5, "SEQUENCE:9"), version("new", 6, "SEQUENCE:1700000000000"), "new"),
        (
            version("old", 5, "DTSTAMP:20260101T000000Z"),
            version("new", 5, "DTSTAMP:20260102T000000Z"),
            "new",
        ),
        (version("old", 5, "SEQUENCE:0"), version("off", 5, "SEQUENCE:1|STATUS:CANCELLED"), ""),
        (version("copy", 5, "SEQUENCE:1"), version("copy", 5, "SEQUENCE:1"), "copy"),
        (version("one", 5, "SEQUENCE:0"), version("two", 6, "SEQUENCE:0"), "one two"),
    ] {
        let (one, other) = (&*one, &*other);
        for (first, second) in
            [(&[one, other][..], &[][..]), (&[other, one], &[]), (&[one], &[other])]
        {
            it.write(FILE, ics(first));
            it.write("calendars/default/y.ics", ics(second));
            assert_eq!(column(&it.march().await, "title").join(" "), titles, "{first:?}");
        }
    }
}

#[tokio::test]
async fn newest_change_to_an_occurrence_counts_and_goes_with_its_older_ones() {
    let it = Folders::new().await;
    let change = |title, day, sequence| {
        version(title, day, &format!("RECURRENCE-ID:20270308T090000Z|SEQUENCE:{sequence}"))
    };
    let series =
        |sequence| version("series", 1, &format!("RRULE:FREQ=WEEKLY;COUNT=2|SEQUENCE:{sequence}"));
    let dropped = version("split off", 22, "RECURRENCE-ID:20270322T090000Z|RRULE:FREQ=WEEKLY");
    it.write(
        FILE,
        ics(&[&series(0), &change("new", 10, 3), &change("old", 9, 2), &series(1), &dropped]),
    );
    let events = it.march().await;
    assert_eq!(agenda(&events), ["03-01 09:00 0m series", "03-10 09:00 0m new"]);
    it.probe.ok(json!(["calendar.delete", null, events[1]["id"]])).await;
    assert_eq!(agenda(&it.march().await), ["03-01 09:00 0m series"]);
}

#[tokio::test]
async fn deleting_an_event_brings_no_older_version_back() {
    let it = Folders::new().await;
    let other = "UID:other|SUMMARY:other|DTSTART:20270320T090000Z";
    it.write(
        FILE,
        ics(&[&version("old", 4, "SEQUENCE:0"), other, &version("new", 5, "SEQUENCE:2")]),
    );
    it.write("calendars/default/y.ics", ics(&[&version("older", 3, "SEQUENCE:1")]));
    let id = it.march().await[0]["id"].take();
    it.probe.ok(json!(["calendar.delete", null, id])).await;
    assert_eq!(it.stored(), ics(&[other]));
}

#[tokio::test]
async fn changing_one_of_two_events_with_a_uid_leaves_the_other() {
    let it = Folders::new().await;
    it.write(FILE, ics(&[&version("one", 5, "SEQUENCE:0"), &version("two", 6, "SEQUENCE:0")]));
    let id = it.march().await[0]["id"].take();
    for day in ["07", "06"] {
        it.probe.ok(json!(["calendar.update", null, id, {"start": at(&format!("2027-03-{day}T09:00"))}])).await;
        assert_eq!(column(&it.march().await, "title").len(), 2, "{day}");
    }
    it.probe.ok(json!(["calendar.delete", null, id])).await;
    assert_eq!(column(&it.march().await, "title"), ["two"]);
}

#[tokio::test]
async fn uid_that_names_several_events_hides_and_deletes_none_of_the_others() {
    let it = Folders::new().await;
    let others = [&*version("one", 5, "SEQUENCE:0"), &version("two", 6, "SEQUENCE:0")];
    it.write(FILE, ics(&[others[0], others[1], &version("three", 7, "SEQUENCE:1")]));
    let events = it.march().await;
    assert_eq!(column(&events, "title"), ["one", "two", "three"]);
    it.probe.ok(json!(["calendar.delete", null, events[2]["id"]])).await;
    assert_eq!(it.stored(), ics(&others));
}

#[tokio::test]
async fn change_in_a_file_of_its_own_replaces_the_occurrence_and_older_changes() {
    let it = Folders::new().await;
    let old = version("old", 9, "RECURRENCE-ID:20270308T090000Z|SEQUENCE:1");
    let new = version("new", 10, "RECURRENCE-ID;TZID=Asia/Tokyo:20270308T180000|SEQUENCE:2");
    it.write("calendars/default/a.ics", ics(&[&new]));
    it.write("calendars/default/b.ics", ics(&[&old]));
    assert_eq!(agenda(&it.march().await), ["03-10 09:00 0m new"]);

    it.write(FILE, ics(&[&version("series", 1, "RRULE:FREQ=WEEKLY;COUNT=2")]));
    let events = it.march().await;
    assert_eq!(agenda(&events), ["03-01 09:00 0m series", "03-10 09:00 0m new"]);
    it.probe.ok(json!(["calendar.delete", null, events[1]["id"]])).await;
    assert_eq!(agenda(&it.march().await), ["03-01 09:00 0m series"]);

    it.write("calendars/default/a.ics", ics(&[&new]));
    assert_eq!(agenda(&it.march().await), ["03-01 09:00 0m series"]);
    let series = events[0]["id"].as_str().unwrap().split('_').next();
    it.probe.ok(json!(["calendar.delete", null, series])).await;
    assert!(it.files().is_empty());
}

#[tokio::test]
async fn occurrence_can_be_changed_in_a_file_that_stops_after_its_series() {
    let it = Folders::new().await;
    let whole = ics(&[&version("series", 1, "RRULE:FREQ=WEEKLY;COUNT=2")]);
    it.write(FILE, whole.split("\r\nEND:VCALENDAR").next().unwrap());
    let id = it.march().await[1]["id"].take();
    it.probe.ok(json!(["calendar.update", null, id, {"title": "changed"}])).await;
    assert_eq!(column(&it.march().await, "title"), ["series", "changed"]);
}
