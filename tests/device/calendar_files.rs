//! Reading the `.ics` files that other programs write.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use chattree_host::Limits;
use serde_json::json;

use super::{Folders, agenda, at, column, export, ics, respellings};
use crate::support::{assert_contains, time};

/// Checks March 2027 for every way of saving the export, and gives the host.
async fn reads_as(name: &str, zone: &str, expected: &[&str]) -> Folders {
    let it = Folders::with(zone, Limits::default()).await;
    let mut first = None;
    for text in respellings(&export(name)) {
        it.write("calendars/default/export.ICS", &text);
        let events = it.march().await;
        assert_eq!(agenda(&events), expected, "{text:?}");
        assert_eq!(&events, first.get_or_insert_with(|| events.clone()), "{text:?}");
    }
    it
}

#[tokio::test]
async fn google_export_with_exceptions_across_daylight_saving() {
    let expected = [
        "03-01 14:00 30m Sync",
        "03-10 00:00 2880m Offsite",
        "03-15 13:00 30m Sync",
        "03-24 18:00 30m Sync (moved)",
        "03-29 13:00 30m Sync",
    ];
    let events = reads_as("google.ics", "UTC", &expected).await.march().await;
    let description = "Agenda:\n1. Numbers, then plans; briefly.\n2. Whatever else comes up";
    assert_eq!(events[0]["description"], description);
    assert_eq!((&events[1]["all_day"], &events[1]["location"]), (&json!(true), &json!(null)));
}

#[tokio::test]
async fn apple_export_with_a_birthday_and_a_floating_time() {
    let expected = [
        "03-01 23:00 5m Pastilla",
        "03-14 15:00 1440m Cumpleaños de Íñigo",
        "03-28 00:00 120m Noche en vela 🌙",
    ];
    let events = reads_as("apple.ics", "Asia/Tokyo", &expected).await.march().await;
    assert_eq!(events[2]["location"], "Café Sol\nPlaza Mayor 1, Madrid");
}

#[tokio::test]
async fn outlook_export_with_windows_and_custom_zones() {
    let expected = [
        "03-08 18:00 60m Budget review",
        "03-19 00:00 1440m Out of office",
        "03-26 11:00 60m Mittagessen",
        "03-30 10:00 60m Mittagessen",
    ];
    let it = reads_as("outlook.ics", "UTC", &expected).await;
    let later = it.events("2027-06-01", "2028-01-01").await;
    assert_eq!(agenda(&later), ["06-08 17:00 60m Budget review"]);
}

#[tokio::test]
async fn rules_give_the_occurrences_that_the_standard_says() {
    let it = Folders::new().await;
    for (lines, days) in [
        ("DTSTART:19900131T090000Z|RRULE:FREQ=MONTHLY", "03-31 05-31"),
        ("DTSTART:19900131T090000Z|RRULE:FREQ=MONTHLY;BYMONTHDAY=-1", "02-28 03-31 04-30 05-31"),
        ("DTSTART:20200131T090000Z|RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR", "03-26 05-28"),
        ("DTSTART:20000229T090000Z|RRULE:FREQ=YEARLY", ""),
        ("DTSTART:20000514T090000Z|RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=2SU", "05-09"),
        (
            "DTSTART:20250106T090000Z|RRULE:FREQ=WEEKLY;INTERVAL=10;BYDAY=MO,TH",
            "02-15 02-18 04-26 04-29",
        ),
        ("DTSTART:20270130T090000Z|RRULE:FREQ=DAILY;COUNT=4", "02-01 02-02"),
        ("DTSTART:20270130T090000Z|RRULE:FREQ=DAILY;UNTIL=20270202", "02-01 02-02"),
        ("DTSTART:20270201T090000Z|RDATE:20270310T090000Z,20270410T090000Z", "02-01 03-10 04-10"),
        (
            "DTSTART:20270201T090000Z|RRULE:FREQ=DAILY;COUNT=3|EXDATE;VALUE=DATE:20270202",
            "02-01 02-03",
        ),
        ("DTSTART:20270101T090000Z|RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", ""),
        ("DTSTART:20270330T090000Z|RRULE:FREQ=MONTHLY;COUNT=-1", "03-30 04-30 05-30"),
        (
            "DTSTART:20270330T090000Z|RRULE:freq=monthly; count=0;BYDAY=;RSCALE=GREGORIAN;",
            "03-30 04-30 05-30",
        ),
        (
            "DTSTART:20270305T090000Z|RRULE:FREQ=DAILY;COUNT=4|EXRULE:FREQ=WEEKLY;BYDAY=SA,SU",
            "03-05 03-08",
        ),
        ("DTSTART;VALUE=DATE:20270305|RRULE:FREQ=DAILY;COUNT=2;BYHOUR=9,17", "03-05 03-06"),
    ] {
        it.write("calendars/default/x.ics", ics(&[&format!("UID:x|{lines}")]));
        let found = agenda(&it.events("2027-02-01", "2027-06-01").await);
        assert_eq!(found.iter().map(|it| &it[..5]).collect::<Vec<_>>().join(" "), days, "{lines}");
    }
}

#[tokio::test]
async fn rule_with_a_part_that_is_not_understood_gives_no_dates() {
    let it = Folders::new().await;
    for rule in [
        "FREQ=YEARLY;RSCALE=CHINESE",
        "FREQ=MONTHLY;RSCALE=GREGORIAN;SKIP=BACKWARD",
        "FREQ=DAILY;UNTL=20270306",
        "FREQ=DAILY;UNTIL=soon",
        "FREQ=DAILY;WEEKDAYS",
        "FREQ=DAILY;INTERVAL=65537",
        "FREQ=DAILY;COUNT=2;COUNT=3",
        "FREQ=MONTHLY;BYMONTHDAY=0",
        "FREQ=MONTHLY;BYMONTHDAY=261",
        "FREQ=MONTHLY;BYDAY=MO,1TU",
        "FREQ=WEEKLY;BYDAY=1MO",
        "FREQ=WEEKLY;BYDAY=XX",
    ] {
        it.write(
            "calendars/default/x.ics",
            ics(&[&format!("DTSTART:20270305T090000Z|RRULE:{rule}")]),
        );
        assert_eq!(it.march().await, json!([]), "{rule}");
    }
}

#[tokio::test]
async fn all_day_series_ends_and_pauses_on_the_days_that_its_exporter_meant() {
    let it = Folders::new().await;
    // The first and the last moment of a day in Auckland, Berlin, Delhi, UTC and Los Angeles.
    let times = [
        "@T110000", "@T230000", "@T183000", "#T000000", "#T080000", "#T105959", "#T225959",
        "#T235959", "$T075959",
    ];
    for time in times {
        let on = |day: u8| {
            let date = |day: u8| format!("202703{day:02}");
            time.replace('@', &date(day - 1)).replace('#', &date(day)).replace('$', &date(day + 1))
        };
        let lines = format!(
            "DTSTART;VALUE=DATE:20270305|RRULE:FREQ=DAILY;UNTIL={}Z|EXDATE:{}Z",
            on(8),
            on(6)
        );
        it.write("calendars/default/x.ics", ics(&[&lines]));
        let found = agenda(&it.march().await);
        assert_eq!(
            found.iter().map(|it| &it[..5]).collect::<Vec<_>>(),
            ["03-05", "03-07", "03-08"],
            "{time}"
        );
    }
}

#[tokio::test]
async fn damage_costs_only_its_own_event_whose_bytes_stay() {
    let it = Folders::new().await;
    let event = |title| {
        format!(
            "BEGIN:VEVENT\r\nUID:{title}\r\nSUMMARY:{title}\r\nDTSTART:20270305T120000Z\r\nEND:VEVENT\r\n"
        )
    };
    let damaged: [&[u8]; 7] = [
        b"BEGIN:VEVENT\nUID:c\nDTSTART:20270305T120000Z\nUID:d\nDTSTART:20270306T120000Z\nEND:VEVENT\n",
        b"BEGIN:VEVENT\nDTSTART:20270305T120000Z\nSUMMARY:Caf\xe9\nEND:VEVENT\n",
        b"BEGIN:VEVENT\nDTSTART:20270305T120000Z\n",
        b"DTSTART:20270305T120000Z\nEND:VEVENT\n",
        b"BEGIN:VEVENT\nDTSTART:20270305T120000Z\nEND:VEVNT\n",
        b"BEGIN:VEVENT\nDTSTART:20270305T120000Z\nBEGIN:VALARM\nEND:VEVENT\n",
        b"BEGIN:VTODO\nSUMMARY:\xff\nEND:VCALENDAR\n",
    ];
    for damage in damaged {
        let file = |before: &str, after: &str| {
            [b"BEGIN:VCALENDAR\n", before.as_bytes(), damage, after.as_bytes(), b"END:VCALENDAR\n"]
                .concat()
        };
        let path = it.write("calendars/default/x.ics", file(&event("a"), &event("b")));
        let events = it.march().await;
        let mut titles = column(&events, "title");
        titles.sort_unstable();
        assert_eq!(titles, ["a", "b"], "{}", damage.escape_ascii());
        for id in column(&events, "id") {
            it.probe.ok(json!(["calendar.delete", null, id])).await;
        }
        assert_eq!(std::fs::read(path).unwrap(), file("", ""));
    }
}

#[tokio::test]
async fn time_that_the_clocks_skip_or_repeat_happens_once() {
    let it = Folders::new().await;
    let daily = |start| format!("DTSTART;TZID=America/New_York:{start}|RRULE:FREQ=DAILY;COUNT=3");
    it.write(
        "calendars/default/x.ics",
        ics(&[&daily("20260307T023000"), &daily("20261031T013000")]),
    );
    let found = agenda(&it.events("2026-01-01", "2027-01-01").await);
    assert_eq!(
        found.iter().map(|line| &line[..11]).collect::<Vec<_>>(),
        ["03-07 07:30", "03-08 07:30", "03-09 06:30", "10-31 05:30", "11-01 05:30", "11-02 06:30"]
    );
}

#[tokio::test]
async fn line_folded_inside_a_character_is_read_whole() {
    let it = Folders::new().await;
    let text = ics(&["DTSTART:20270305T120000Z|SUMMARY:Café"]);
    let (before, after) = text.as_bytes().split_at(text.find('é').unwrap() + 1);
    it.write("calendars/default/x.ics", [before, b"\r\n ", after].concat());
    assert_eq!(column(&it.march().await, "title"), ["Café"]);
}

#[tokio::test]
async fn unreadable_files_and_events_are_skipped_and_never_rewritten() {
    let it = Folders::new().await;
    let good = "UID:good|SUMMARY:Good|DTSTART:20270305T120000Z";
    let whole = ics(&["UID:lost|SUMMARY:Lost|DTSTART:20270305T120000Z"]);
    let unreadable = [
        Vec::new(),
        b"<html>Sign in</html>".to_vec(),
        (0..=255).collect(),
        whole.as_bytes()[..whole.len() - 30].to_vec(),
        whole.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "BEGIN:VCALENDAR\r\n".repeat(10_000).into_bytes(),
    ];
    let name = |nth: usize| format!("calendars/default/{nth}.ics");
    for (nth, bytes) in unreadable.iter().enumerate() {
        it.write(&name(nth), bytes);
    }
    let bad = [
        "UID:a|SUMMARY:No start",
        "UID:b|DTSTART:20270230T120000Z",
        "UID:c|DTSTART;TZID=Nowhere/Land:20270305T120000",
        "UID:d|DTSTART:20270305T120000Z|RRULE:FREQ=SOMETIMES",
        "UID:e|DTSTART:tomorrow",
    ];
    let mixed = it.write("calendars/default/mixed.ics", ics(&[&bad[..], &[good]].concat()));

    let events = it.march().await;
    assert_eq!(column(&events, "title"), ["Good"]);
    it.probe.ok(json!(["calendar.delete", null, events[0]["id"]])).await;
    assert_eq!(std::fs::read_to_string(mixed).unwrap(), ics(&bad));
    for (nth, bytes) in unreadable.iter().enumerate() {
        assert_eq!(&std::fs::read(it.path(&name(nth))).unwrap(), bytes);
    }
}

#[tokio::test]
async fn query_gives_ten_thousand_events_and_no_more() {
    let it = Folders::new().await;
    it.write("calendars/default/x.ics", ics(&["DTSTART:20270301T000000Z|RRULE:FREQ=MINUTELY"]));
    let start = at("2027-03-01T00:00");
    let minutes = |count: i64| json!(["calendar.events", null, start, start + count * 60_000]);
    assert_eq!(it.probe.ok(minutes(10_000)).await.as_array().unwrap().len(), 10_000);
    assert_contains(it.probe.refused("LimitExceeded", minutes(10_001)).await, "shorter");
    it.probe.refused("LimitExceeded", json!(["calendar.events", null, start, i64::MAX])).await;
}

fn set_modified(path: &Path, time: SystemTime) {
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[tokio::test]
async fn only_the_changed_among_ten_thousand_files_are_read_again() {
    let it = Folders::new().await;
    let long_ago = time("2020-01-01T00:00:00Z");
    let write = |nth: i32, title: &str| {
        let day = jiff::civil::date(2027, 3, 1) + jiff::Span::new().days(nth / 10);
        let event = format!("UID:{nth}|SUMMARY:{title}|DTSTART:{}T090000Z", day.strftime("%Y%m%d"));
        it.write(&format!("calendars/default/{nth}.ics"), ics(&[&event]))
    };
    (0..10_000).for_each(|nth| set_modified(&write(nth, "old"), long_ago));
    assert_eq!(column(&it.march().await, "title"), ["old"; 310]);

    // With its size and time as before, a file can only show its new title by being read.
    (0..310).for_each(|nth| set_modified(&write(nth, "new"), long_ago));
    write(0, "now");
    std::fs::remove_file(it.path("calendars/default/1.ics")).unwrap();
    let events = it.march().await;
    let count = |title| column(&events, "title").iter().filter(|it| **it == title).count();
    assert_eq!([count("old"), count("new"), count("now")], [308, 0, 1]);
}

#[tokio::test]
async fn noon_in_utc_is_its_own_day_unless_only_the_next_can_end_the_series() {
    let it = Folders::new().await;
    for (rule, days) in [
        ("DAILY;UNTIL=20270304T120000Z|EXDATE:20270302T120000Z", ["03-01", "03-03", "03-04"]),
        ("WEEKLY;UNTIL=20270315T120000Z", ["03-01", "03-08", "03-15"]),
        ("WEEKLY;UNTIL=20270314T120000Z", ["03-01", "03-08", "03-15"]),
    ] {
        let lines = format!("DTSTART;VALUE=DATE:20270301|RRULE:FREQ={rule}");
        it.write("calendars/default/x.ics", ics(&[&lines]));
        let found = agenda(&it.march().await);
        assert_eq!(found.iter().map(|it| &it[..5]).collect::<Vec<_>>(), days, "{rule}");
    }
}
