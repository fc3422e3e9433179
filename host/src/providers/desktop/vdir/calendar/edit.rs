//! Makes the bytes of a new, changed or removed event.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::event::{Event, OUTLOOK_ALL_DAY};
use super::series::{EventId, Schedule, Series, event_blocks};
use super::time::{CalendarTime, TimeForm};
use crate::ServiceError;
use crate::base::text::quoted;
use crate::providers::desktop::vdir::outline::{self, Block, Edit, escaped};
use crate::providers::event_times::{check_times, whole_days};
use crate::providers::{EventChanges, NewEvent, Result};

/// Lines to put in place of those of the same name, and further names to remove.
#[derive(Default)]
struct Patch {
    added: Vec<String>,
    dropped: Vec<&'static str>,
    /// The event must not come to look like a newer version of another with its UID.
    keeps_revision: bool,
}

impl Patch {
    fn set(&mut self, name: &'static str, value: impl std::fmt::Display) {
        self.dropped.push(name);
        self.added.push(format!("{name}:{value}"));
    }

    fn set_time(&mut self, name: &'static str, when: &CalendarTime) {
        self.dropped.push(name);
        self.added.push(when.line(name));
    }

    /// Empty text removes the property.
    fn set_text(&mut self, name: &'static str, text: &str) {
        if text.is_empty() { self.dropped.push(name) } else { self.set(name, escaped(text)) }
    }

    fn set_times(&mut self, (start, end): (i64, i64), form: &TimeForm, user: &TimeZone) {
        self.set_time("DTSTART", &CalendarTime::at(start, form, user));
        self.set_time("DTEND", &CalendarTime::at(end, form, user));
        self.dropped.push("DURATION");
    }

    /// Other programs use these to tell which copy of an event is newer.
    fn stamp(&mut self) {
        let now =
            CalendarTime::at(Timestamp::now().as_millisecond(), &TimeForm::Utc, &TimeZone::UTC);
        self.set_time("DTSTAMP", &now);
        self.set_time("LAST-MODIFIED", &now);
    }
}

pub(super) fn new_file(uid: &str, event: &NewEvent, user: &TimeZone) -> Vec<u8> {
    let start =
        ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Chattree//Plugin host//EN", "BEGIN:VEVENT"];
    let mut patch = Patch { added: start.map(String::from).into(), ..Patch::default() };
    patch.set("UID", uid);
    patch.stamp();
    let form = if event.all_day { TimeForm::Date } else { TimeForm::Utc };
    patch.set_times((event.start, event.end), &form, user);
    patch.set_text("SUMMARY", &event.title);
    patch.set_text("DESCRIPTION", event.description.as_deref().unwrap_or_default());
    patch.set_text("LOCATION", event.location.as_deref().unwrap_or_default());
    patch.added.extend(["END:VEVENT", "END:VCALENDAR"].map(String::from));
    outline::folded(&patch.added, "\r\n")
}

pub(super) fn unknown(id: &str) -> ServiceError {
    ServiceError::NotFound(format!("this calendar has no event {}; list its events", quoted(id)))
}

/// The file without the series that `is_removed`. None if nothing is left of it.
pub(super) fn without(
    name: &str,
    bytes: &[u8],
    is_removed: impl Fn(&Series) -> bool,
) -> Option<Vec<u8>> {
    let calendars = &outline::parse(bytes, "VCALENDAR").unwrap_or_default();
    let Schedule(all) = Schedule::of(name, calendars, &mut drop);
    let removed = all.iter().filter(|series| is_removed(series)).flat_map(Series::positions);
    Some(outline::splice(bytes, 0..bytes.len(), removals(calendars, removed.collect())?))
}

/// The edits that remove the VEVENTs at these positions. None if they are all that the file has.
fn removals(calendars: &[Block], positions: Vec<usize>) -> Option<Vec<Edit>> {
    let entries = calendars.iter().flat_map(|calendar| &calendar.children);
    let is_all = entries.filter(|block| block.kind != "VTIMEZONE").count() == positions.len();
    let blocks: Vec<_> = calendars.iter().flat_map(event_blocks).collect();
    let edits = positions.iter().map(|position| (blocks[*position].span.clone(), Vec::new()));
    (!is_all || positions.is_empty()).then(|| edits.collect())
}

/// A file as it is now, and the event in it that an id names.
pub(super) struct Editor<'a> {
    bytes: &'a [u8],
    calendars: &'a [Block],
    series: &'a Series,
    event: &'a Event,
    occurrence: Option<DateTime>,
}

impl Editor<'_> {
    pub(super) fn open<T>(
        name: &str,
        bytes: &[u8],
        id: &str,
        edit: impl FnOnce(&Editor<'_>) -> Result<T>,
    ) -> Result<T> {
        let calendars = &outline::parse(bytes, "VCALENDAR").unwrap_or_default();
        let schedule = Schedule::of(name, calendars, &mut drop);
        let editor = EventId::of(id).and_then(|EventId { series, occurrence }| {
            let series = schedule.find(series)?;
            let event =
                occurrence.map_or(series.master.as_ref(), |start| series.occurrence(start))?;
            Some(Editor { bytes, calendars, series, event, occurrence })
        });
        edit(&editor.ok_or_else(|| unknown(id))?)
    }

    /// `shares_uid` says that another event has its UID.
    pub(super) fn update(
        &self,
        changes: &EventChanges,
        user: &TimeZone,
        shares_uid: bool,
    ) -> Result<Vec<u8>> {
        let (event, mut patch) = (self.event, Patch::default());
        patch.keeps_revision = shares_uid && self.occurrence.is_none();
        // Some have a rich-text copy. It is removed too, or programs would keep showing the old
        // text.
        for (name, copy, old, new) in [
            ("SUMMARY", None, Some(&event.title), &changes.title),
            ("DESCRIPTION", Some("X-ALT-DESC"), event.description.as_ref(), &changes.description),
            (
                "LOCATION",
                Some("X-APPLE-STRUCTURED-LOCATION"),
                event.location.as_ref(),
                &changes.location,
            ),
        ] {
            if let Some(new) = new.as_ref().filter(|new| Some(*new) != old) {
                patch.set_text(name, new);
                patch.dropped.extend(copy);
            }
        }
        let split_off = self.occurrence.filter(|_| event.replaces.is_none());
        let old = event.times(split_off.unwrap_or(event.start.wall), user);
        let all_day = changes.all_day.unwrap_or(event.all_day);
        let new = self.moved(old, all_day, changes, user)?;
        let is_moved = new != old || all_day != event.all_day;
        if is_moved && self.occurrence.is_none() && event.recurs() {
            let message = "a whole series cannot be moved; give the id of one occurrence";
            return Err(ServiceError::InvalidArgument(message.into()));
        }
        if is_moved || split_off.is_some() {
            let form = match &event.start.form {
                _ if all_day => &TimeForm::Date,
                TimeForm::Date => &TimeForm::Utc,
                form => form,
            };
            patch.set_times(new, form, user);
        }
        if all_day != event.all_day {
            patch.dropped.push(OUTLOOK_ALL_DAY);
        }
        let block = self.block(event.position);
        if is_moved && !patch.keeps_revision {
            patch.set("SEQUENCE", event.revision.sequence.saturating_add(1));
        }
        let Some(wall) = split_off else {
            return Ok(self.spliced(vec![self.patched(block, patch)]));
        };
        patch.set_time("RECURRENCE-ID", &CalendarTime { wall, ..event.start.clone() });
        patch.dropped.extend(["RRULE", "RDATE", "EXDATE", "EXRULE"]);
        let mut edits = vec![block.followed_by(self.bytes, &self.patched(block, patch).1)];
        if block.value("UID").is_none() {
            edits.push(self.patched(block, Patch::default()));
        }
        Ok(self.spliced(edits))
    }

    fn moved(
        &self,
        (old_start, old_end): (i64, i64),
        all_day: bool,
        changes: &EventChanges,
        user: &TimeZone,
    ) -> Result<(i64, i64)> {
        const DAY_MS: i64 = 86_400_000;
        let (start, length) = (changes.start.unwrap_or(old_start), old_end - old_start);
        let end = match changes.end {
            Some(end) => end,
            // Noon of the last day, since days differ in length when the clocks change.
            None if all_day && self.event.all_day => {
                start.max(whole_days(start, start, user)?.0 + length - DAY_MS / 2)
            }
            None => start + length,
        };
        check_times(Some(start), Some(end))?;
        if all_day { whole_days(start, end, user) } else { Ok((start, end)) }
    }

    /// None if nothing is left of the file.
    pub(super) fn delete(&self) -> Option<Vec<u8>> {
        let removed = match self.occurrence {
            Some(_) if self.event.replaces.is_none() => Vec::new(),
            // Remove its older versions too, which would otherwise take its place.
            Some(start) => self.series.exception_positions.get(&start).cloned().unwrap_or_default(),
            None => self.series.positions().collect(),
        };
        let mut edits = removals(self.calendars, removed)?;
        if let (Some(wall), Some(master)) = (self.occurrence, &self.series.master) {
            let added = vec![CalendarTime { wall, ..master.start.clone() }.line("EXDATE")];
            edits.push(
                self.patched(self.block(master.position), Patch { added, ..Patch::default() }),
            );
        }
        Some(self.spliced(edits))
    }

    fn block(&self, position: usize) -> &Block {
        let mut blocks = self.calendars.iter().flat_map(event_blocks);
        blocks.nth(position).expect("the series was read from these blocks")
    }

    fn patched(&self, block: &Block, mut patch: Patch) -> Edit {
        if !patch.keeps_revision {
            patch.stamp();
        }
        if block.value("UID").is_none() {
            patch.set("UID", &self.series.uid);
        }
        let bytes =
            block.rewritten(self.bytes, |it| patch.dropped.contains(&&*it.name), &patch.added);
        (block.span.clone(), bytes)
    }

    fn spliced(&self, edits: Vec<Edit>) -> Vec<u8> {
        outline::splice(self.bytes, 0..self.bytes.len(), edits)
    }
}
