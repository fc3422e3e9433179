//! The zones that a calendar names or defines.

use serde_json::json;

use super::{Folders, agenda, at, ics};

const FILE: &str = "calendars/default/x.ics";

/// A file that defines a zone. Each observance is its two offsets and its other lines.
fn defining(tzid: &str, observances: &[(&str, &str, &str)], events: &[&str]) -> String {
    let observance = |(from, to, lines): &(&str, &str, &str)| {
        format!("BEGIN:STANDARD|TZOFFSETFROM:{from}|TZOFFSETTO:{to}|{lines}|END:STANDARD|")
    };
    let observances: String = observances.iter().map(observance).collect();
    let zone = format!("BEGIN:VTIMEZONE|TZID:{tzid}|{observances}END:VTIMEZONE|END:VCALENDAR");
    ics(events).replace("END:VCALENDAR", &zone.replace('|', "\r\n"))
}

/// Checks half past two on each day of these years against the zone of that name.
async fn is_like(iana: &str, tzid: &str, years: [i16; 2], observances: &[(&str, &str, &str)]) {
    let it = Folders::new().await;
    let daily =
        |tzid| format!("UID:x|DTSTART;TZID={tzid}:{}0101T023000|RRULE:FREQ=DAILY", years[0]);
    let [from, to] = [years[0], years[1] + 1].map(|year| format!("{year}-01-01"));
    it.write(FILE, ics(&[&daily(iana)]));
    let expected = agenda(&it.events(&from, &to).await);
    it.write(FILE, defining(tzid, observances, &[&daily(tzid)]));
    assert!(expected.len() > 360);
    assert_eq!(agenda(&it.events(&from, &to).await), expected, "{observances:?}");
}

#[tokio::test]
async fn rules_in_any_form_give_the_real_zone() {
    for (spring, autumn) in [
        ("BYDAY=-1SU", "BYDAY=-1SU"),
        ("BYDAY=SU;BYSETPOS=-1", "INTERVAL=1;BYDAY=SU;BYSETPOS=-1;WKST=MO"),
        ("BYDAY=SU;BYMONTHDAY=25,26,27,28,29,30,31", "BYMONTHDAY=-7,-6,-5,-4,-3,-2,-1;BYDAY=SU"),
    ] {
        let spring = format!("DTSTART:16010101T020000|RRULE:FREQ=YEARLY;BYMONTH=3;{spring}");
        let autumn = format!("DTSTART:16010101T030000|RRULE:FREQ=YEARLY;BYMONTH=10;{autumn}");
        let observances = [("+0100", "+0200", &*spring), ("+0200", "+0100", &autumn)];
        is_like("Europe/Vienna", "Head office", [2026, 2027], &observances).await;
    }
}

#[tokio::test]
async fn history_of_rules_that_end_wins_over_a_name_that_is_no_place() {
    let observances = [
        (
            "-0500",
            "-0400",
            "DTSTART:19870405T020000|RRULE:FREQ=YEARLY;BYMONTH=4;BYDAY=1SU;COUNT=20",
        ),
        (
            "-0400",
            "-0500",
            "DTSTART:19671029T020000|RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU;UNTIL=20061029T020000Z",
        ),
        ("-0500", "-0400", "DTSTART:20070311T020000|RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=+2SU"),
        ("-0400", "-0500", "DTSTART:20071104T020000|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=+1SU"),
    ];
    is_like("America/Toronto", "EST", [2005, 2010], &observances).await;
}

#[tokio::test]
async fn changes_may_be_listed_and_may_stop() {
    let observances = [
        ("-0300", "-0200", "DTSTART:20161016T000000|RDATE:20171015T000000,20181104T000000"),
        ("-0200", "-0300", "DTSTART:20170219T000000|RDATE:20180218T000000|RDATE:20190217T000000"),
    ];
    is_like("America/Sao_Paulo", "BRT", [2017, 2021], &observances).await;
}

#[tokio::test]
async fn names_with_a_vendors_path_or_an_offset_are_read() {
    let it = Folders::new().await;
    for (tzid, utc) in [
        ("/vendor.example/2007_1/America/Argentina/Salta", "15:00"),
        ("/vendor.example/Asia/Tokyo", "03:00"),
        ("europe/lisbon", "11:00"),
        ("tzone://Microsoft/Utc", "12:00"),
        ("UTC-3", "15:00"),
        ("GMT+0545", "06:15"),
        ("(GMT+05:30) Elsewhere", "06:30"),
        ("-03:30", "15:30"),
        ("Etc/GMT+2", "14:00"),
    ] {
        it.write(FILE, ics(&[&format!("DTSTART;TZID=\"{tzid}\":20270701T120000")]));
        assert_eq!(
            agenda(&it.events("2027-07-01", "2027-07-02").await),
            [format!("07-01 {utc} 0m ")],
            "{tzid}"
        );
    }
}

#[tokio::test]
async fn event_in_a_defined_zone_is_moved_on_that_zones_clock() {
    let it = Folders::new().await;
    let event = "UID:x|DTSTART;TZID=Ship:20270305T120000";
    it.write(FILE, defining("Ship", &[("+0000", "+0330", "DTSTART:20270310T000000")], &[event]));
    let id = it.march().await[0]["id"].take();
    it.probe.ok(json!(["calendar.update", null, id, {"start": at("2027-03-20T12:00")}])).await;
    assert!(it.stored().contains("DTSTART;TZID=Ship:20270320T153000"));
}

#[tokio::test]
async fn time_in_another_iso_spelling_is_read_whole_or_not_at_all() {
    let it = Folders::new().await;
    for (start, listed) in [
        ("20270701T0930Z", vec!["07-01 09:30 0m "]),
        ("20270701T093000.000Z", vec!["07-01 09:30 0m "]),
        ("20270701T093000+05:30", vec!["07-01 04:00 0m "]),
        ("20270701T09:30:00", vec!["07-01 00:30 0m "]),
        ("2027-07-01T09:30:00", vec!["07-01 00:30 0m "]),
        ("20270701T093000 PST", vec![]),
    ] {
        it.write(FILE, ics(&[&format!("DTSTART;TZID=Asia/Tokyo:{start}")]));
        assert_eq!(agenda(&it.events("2027-07-01", "2027-07-02").await), listed, "{start}");
    }
    let rule = "RRULE:FREQ=DAILY;UNTIL=2027-07-03T09:30:00Z|EXDATE:20270701T0930Z,20270702T0930Z";
    it.write(FILE, ics(&[&format!("DTSTART:20270701T093000Z|{rule}")]));
    assert_eq!(agenda(&it.events("2027-07-01", "2027-07-09").await), ["07-03 09:30 0m "]);
}

#[tokio::test]
async fn tzid_that_is_not_utf8_is_never_written_back_damaged() {
    let it = Folders::new().await;
    let event = "UID:x|DTSTART;TZID=S?d:20270305T120000";
    let file = defining("S?d", &[("+0200", "+0200", "DTSTART:20000101T000000")], &[event]);
    let latin1: Vec<_> = file.bytes().map(|byte| if byte == b'?' { 0xfc } else { byte }).collect();
    let path = it.write(FILE, latin1);
    let id = it.march().await[0]["id"].take();
    it.probe.ok(json!(["calendar.update", null, id, {"start": at("2027-03-20T12:00")}])).await;
    let stored = std::fs::read(path).unwrap();
    assert!(String::from_utf8_lossy(&stored).contains("DTSTART:20270320T120000Z"));
}

#[tokio::test]
async fn zone_with_rules_that_no_real_one_has_is_not_worked_out() {
    let it = Folders::new().await;
    for (rule, times, events) in
        [("YEARLY", 128, 1), ("YEARLY", 129, 0), ("MINUTELY", 1, 0), ("DAILY;COUNT=9999", 1, 0)]
    {
        let rules = format!("|RRULE:FREQ={rule};BYMONTH=2;BYMONTHDAY=29").repeat(times);
        let observance = ("+0100", "+0100", &*format!("DTSTART:16010101T000000{rules}"));
        it.write(FILE, defining("Odd", &[observance], &["DTSTART;TZID=Odd:20270305T120000"]));
        assert_eq!(agenda(&it.march().await).len(), events, "{times} of {rule}");
    }
}
