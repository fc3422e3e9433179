//! Parses one VEVENT.

use calcard::icalendar::{
    ICalendar, ICalendarDuration, ICalendarEntry, ICalendarPeriod, ICalendarProperty as Property,
    ICalendarValue as Value,
};
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use super::rule::Rule;
use super::time::{CalendarTime, Length, TimeForm, to_basic_format};
use super::zone::{Zone, Zones};
use crate::providers::desktop::vdir::outline::Block;

const DAY: SignedDuration = SignedDuration::from_hours(24);
const TEXTS: [&str; 3] = ["SUMMARY", "DESCRIPTION", "LOCATION"];
const TIMES: [&str; 6] = ["DTSTART", "DTEND", "DURATION", "RDATE", "EXDATE", "RECURRENCE-ID"];
const RULES: [&str; 2] = ["RRULE", "EXRULE"];
/// Outlook marks an all-day event so, and may then give it times.
pub(super) const OUTLOOK_ALL_DAY: &str = "X-MICROSOFT-CDO-ALLDAYEVENT";

pub(super) struct Event {
    /// Which of the file's VEVENTs it is.
    pub(super) position: usize,
    pub(super) title: String,
    pub(super) description: Option<String>,
    pub(super) location: Option<String>,
    pub(super) start: CalendarTime,
    length: Length,
    pub(super) all_day: bool,
    pub(super) is_cancelled: bool,
    /// Its DTEND is before its DTSTART.
    pub(super) ends_early: bool,
    /// The occurrence that it stands in for.
    pub(super) replaces: Option<CalendarTime>,
    pub(super) revision: Revision,
    pub(super) rules: Vec<Rule>,
    pub(super) excluding_rules: Vec<Rule>,
    /// The starts from RDATE, in the event's time zone, some with a length of their own.
    pub(super) added: Vec<(DateTime, Option<Length>)>,
    /// The starts from EXDATE, sorted.
    pub(super) excluded: Vec<DateTime>,
}

/// Orders the versions of an event: a later version compares greater.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Revision {
    pub(super) sequence: u64,
    /// In UTC as it is written, which sorts by time.
    modified: String,
}

impl Event {
    pub(super) fn read(
        position: usize,
        block: &Block,
        zones: &mut Zones<'_>,
    ) -> Result<Self, String> {
        block.check_closed()?;
        block.check_not_merged("DTSTART", &["UID", "SUMMARY"])?;
        let entries = entries(block)?;
        let all = |name: Property| entries.iter().filter(move |entry| entry.name == name);
        let text = |name| trimmed(all(name).next()?.values.first()?.as_text()?);
        let mut when = |name| {
            let first = all(name).find_map(|entry| Some((entry, entry.values.first()?)));
            first.map(|(entry, value)| time(entry, value, zones)).transpose()
        };
        let (replaces, end) = (when(Property::RecurrenceId)?, when(Property::Dtend)?);
        let start = when(Property::Dtstart)?.or(replaces.clone()).ok_or("it has no DTSTART")?;
        let is =
            |name, value: &str| block.value(name).is_some_and(|it| it.eq_ignore_ascii_case(value));
        let all_day = start.form == TimeForm::Date
            || is(OUTLOOK_ALL_DAY, "TRUE") && start.wall.time() == Time::midnight();
        let ends_early = end.as_ref().is_some_and(|end| end.in_zone_of(&start) < start.wall);
        let mut length = match (end, all(Property::Duration).find_map(|it| it.values.first())) {
            (Some(end), _) => start.until(&end),
            (None, Some(Value::Duration(duration))) => length(duration),
            (None, Some(_)) => return Err("its DURATION is malformed".into()),
            (None, None) => Length::default(),
        };
        if all_day {
            let days = ((length.wall + length.exact).as_hours() + 12) / 24;
            length = Length {
                wall: SignedDuration::from_hours(days * 24).max(DAY),
                ..Length::default()
            };
        }
        let [rules, excluding_rules] = RULES.map(|name| {
            let lines = block.lines.iter().filter(|it| it.name == name && !it.value().is_empty());
            lines.map(|line| Rule::read(name, line.value(), &start)).collect::<Result<_, _>>()
        });
        let modified = block.value("LAST-MODIFIED").or(block.value("DTSTAMP"));
        let revision = Revision {
            sequence: block.value("SEQUENCE").and_then(|it| it.parse().ok()).unwrap_or(0),
            modified: modified.unwrap_or_default().to_owned(),
        };
        let mut event = Self {
            position,
            title: text(Property::Summary).unwrap_or_default(),
            description: text(Property::Description),
            location: text(Property::Location),
            is_cancelled: is("STATUS", "CANCELLED"),
            ends_early,
            start,
            length,
            all_day,
            replaces,
            revision,
            rules: rules?,
            excluding_rules: excluding_rules?,
            added: Vec::new(),
            excluded: Vec::new(),
        };
        for entry in &entries {
            entry.values.iter().try_for_each(|value| event.add_recurrence(entry, value, zones))?;
        }
        event.excluded.sort();
        Ok(event)
    }

    fn add_recurrence(
        &mut self,
        entry: &ICalendarEntry,
        value: &Value,
        zones: &mut Zones<'_>,
    ) -> Result<(), String> {
        match (&entry.name, value) {
            (_, Value::Text(text)) if text.is_empty() => {}
            (Property::Exdate, _) => {
                self.excluded.push(time(entry, value, zones)?.in_zone_of(&self.start));
            }
            (Property::Rdate, Value::Period(period)) => {
                let (ICalendarPeriod::Range { start, .. }
                | ICalendarPeriod::Duration { start, .. }) = period;
                let start = CalendarTime::read(start, entry.tz_id(), zones)?;
                let length = match period {
                    ICalendarPeriod::Range { end, .. } => {
                        start.until(&CalendarTime::read(end, entry.tz_id(), zones)?)
                    }
                    ICalendarPeriod::Duration { duration, .. } => length(duration),
                };
                self.added.push((start.in_zone_of(&self.start), Some(length)));
            }
            (Property::Rdate, _) => {
                self.added.push((time(entry, value, zones)?.in_zone_of(&self.start), None));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn recurs(&self) -> bool {
        !self.rules.is_empty() || !self.added.is_empty()
    }

    pub(super) fn zone(&self, user: &TimeZone) -> Zone {
        self.start.form.zone().filter(|_| !self.all_day).unwrap_or_else(|| user.into())
    }

    /// How long an occurrence from its rules lasts, ignoring daylight saving changes.
    pub(super) fn duration(&self) -> SignedDuration {
        self.length.wall + self.length.exact
    }

    /// The start and end of its occurrence at `wall`.
    pub(super) fn times(&self, wall: DateTime, user: &TimeZone) -> (i64, i64) {
        let own =
            self.added.iter().find(|(start, _)| *start == wall).and_then(|(_, length)| *length);
        let (length, zone) = (own.unwrap_or(self.length), self.zone(user));
        let end = zone.millis(wall.saturating_add(length.wall)) + length.exact.as_secs() * 1000;
        (zone.millis(wall), end)
    }
}

/// Editors leave spaces at the end of a line, and Outlook a line break at the end of a text.
pub(super) fn trimmed(text: &str) -> Option<String> {
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}

fn entries(block: &Block) -> Result<Vec<ICalendarEntry>, String> {
    let mut text = String::from("BEGIN:VEVENT\r\n");
    for line in &block.lines {
        match line.name.as_str() {
            name if TEXTS.contains(&name) => text.extend([&line.decoded()?, "\r\n"]),
            name if TIMES.contains(&name) && !line.value().is_empty() => {
                let line = with_standard_times(&line.text).ok_or_else(|| not_a_time(name))?;
                text.extend([line.trim_end(), "\r\n"]);
            }
            // A line without a colon has no name.
            "" => {
                let start = line.text.split([';', '=', ' ']).next().unwrap_or_default();
                if TIMES.contains(&start) || RULES.contains(&start) {
                    return Err(format!("its {start} has no colon"));
                }
            }
            _ => {}
        }
    }
    let parsed = ICalendar::parse(text + "END:VEVENT\r\n").ok();
    let event = parsed.and_then(|parsed| parsed.components.into_iter().next());
    Ok(event.ok_or("it is malformed")?.entries)
}

/// A line's value is a list of times, or of periods whose ends may be durations.
fn with_standard_times(line: &str) -> Option<String> {
    let mut is_quoted = false;
    let (head, value) = line.split_once(|character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    })?;
    let mut line = format!("{head}:");
    for item in value.split_inclusive([',', '/']) {
        let text = item.trim_end_matches([',', '/']);
        match text.trim_start().starts_with(|first: char| first.is_ascii_digit()) {
            true => line.extend([&to_basic_format(text)?, &item[text.len()..]]),
            false => line.push_str(item),
        }
    }
    Some(line)
}

fn not_a_time(property: &str) -> String {
    format!("its {property} is not a time such as 20270322T090000")
}

fn time(
    entry: &ICalendarEntry,
    value: &Value,
    zones: &mut Zones<'_>,
) -> Result<CalendarTime, String> {
    let malformed = || not_a_time(entry.name.as_str());
    CalendarTime::read(value.as_partial_date_time().ok_or_else(malformed)?, entry.tz_id(), zones)
}

fn length(duration: &ICalendarDuration) -> Length {
    let days = i64::from(duration.weeks) * 7 + i64::from(duration.days);
    let wall = SignedDuration::from_hours(days * 24);
    match duration.neg {
        true => Length::default(),
        false => Length { wall, exact: SignedDuration::from_secs(duration.as_seconds()) - wall },
    }
}
