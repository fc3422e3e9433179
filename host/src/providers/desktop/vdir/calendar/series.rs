//! The events of a file, grouped by UID, and their occurrences.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::event::Event;
use super::rule::Rule;
use super::time::{COMPACT, compact};
use super::zone::Zones;
use crate::ServiceError;
use crate::base::text::quoted;
use crate::providers::desktop::vdir::Ids;
use crate::providers::desktop::vdir::folder::Format;
use crate::providers::desktop::vdir::outline::{self, Block};
use crate::providers::{CalendarEvent, EventQuery, Result};

/// More than any daylight saving change.
const CLOCK_CHANGE_MARGIN: SignedDuration = SignedDuration::from_hours(3);

pub(super) struct Schedule(pub(super) Vec<Series>);

/// An event with the exceptions to it.
pub(super) struct Series {
    pub(super) id: String,
    pub(super) uid: String,
    /// None for someone who was invited to single occurrences.
    pub(super) master: Option<Event>,
    /// Keyed by the start that each replaces, in the master's time zone.
    pub(super) exceptions: BTreeMap<DateTime, Event>,
    /// The positions of every version of each exception.
    pub(super) exception_positions: BTreeMap<DateTime, Vec<usize>>,
}

/// An event's id, taken apart: that of its series, then `_` and the start of an occurrence.
pub(super) struct EventId<'a> {
    pub(super) series: &'a str,
    pub(super) occurrence: Option<DateTime>,
}

impl<'a> EventId<'a> {
    pub(super) fn of(id: &'a str) -> Option<Self> {
        let Some((series, start)) = id.split_once('_') else {
            return Some(Self { series: id, occurrence: None });
        };
        Some(Self { series, occurrence: Some(DateTime::strptime(COMPACT, start).ok()?) })
    }
}

pub(super) fn event_blocks(calendar: &Block) -> impl Iterator<Item = &Block> {
    calendar.children.iter().filter(|block| block.kind == "VEVENT")
}

impl Format for Schedule {
    const EXTENSION: &str = "ics";

    fn parse(name: &str, bytes: &[u8], warn: &mut dyn FnMut(String)) -> Result<Self, String> {
        Ok(Self::of(name, &outline::parse(bytes, "VCALENDAR")?, warn))
    }
}

impl Schedule {
    pub(super) fn of(name: &str, calendars: &[Block], warn: &mut dyn FnMut(String)) -> Self {
        let mut ids = Ids::new(name, calendars.iter().flat_map(event_blocks));
        let (mut events, mut positions) = (Vec::new(), 0..);
        for calendar in calendars {
            let mut zones = Zones::new(calendar);
            for (block, position) in event_blocks(calendar).zip(&mut positions) {
                let title = || quoted(block.value("SUMMARY").unwrap_or_default());
                match Event::read(position, block, &mut zones) {
                    Ok(event) => {
                        if event.ends_early {
                            warn(format!(
                                "the event {} ends before it starts, so its end is ignored",
                                title()
                            ));
                        }
                        events.push((ids.uid(block), event));
                    }
                    Err(problem) => {
                        warn(format!("the event {} is skipped, because {problem}", title()))
                    }
                }
                if block
                    .lines
                    .iter()
                    .any(|it| it.name == "RECURRENCE-ID" && it.text.contains("RANGE="))
                {
                    warn(format!(
                        "the change to {} is applied to its first occurrence only",
                        title()
                    ));
                }
            }
            zones.warnings.into_iter().for_each(&mut *warn);
            if !calendar.is_closed {
                warn("it has no END:VCALENDAR, as in a file that was cut short, so events may be missing".into());
            }
        }
        // An exception may come before its master, whose time zone its key needs.
        events.sort_by_key(|(_, event)| event.replaces.is_some());
        let (mut all, mut by_uid) = (Vec::<Series>::new(), HashMap::new());
        for (uid, event) in events {
            let known = by_uid.get(&uid).copied().filter(|_| event.replaces.is_some());
            let at = known.unwrap_or_else(|| {
                // Exceptions belong to the newest version.
                let newest: &mut usize = by_uid.entry(uid.clone()).or_insert(all.len());
                let master = all.get(*newest).and_then(|it| it.master.as_ref());
                if master.is_some_and(|it| it.revision < event.revision) {
                    *newest = all.len();
                }
                let (exceptions, exception_positions) = Default::default();
                all.push(Series {
                    id: ids.id(&uid),
                    uid,
                    master: None,
                    exceptions,
                    exception_positions,
                });
                all.len() - 1
            });
            all[at].add(event);
        }
        Self(all)
    }

    pub(super) fn find(&self, id: &str) -> Option<&Series> {
        self.0.iter().find(|series| series.id == id)
    }
}

impl Series {
    fn add(&mut self, event: Event) {
        match (&event.replaces, &self.master) {
            (Some(replaced), master) => {
                let start =
                    master.as_ref().map_or(replaced.wall, |it| replaced.in_zone_of(&it.start));
                self.exception_positions.entry(start).or_default().push(event.position);
                if self.exceptions.get(&start).is_none_or(|known| known.revision <= event.revision)
                {
                    self.exceptions.insert(start, event);
                }
            }
            (None, _) => self.master = Some(event),
        }
    }

    /// The positions of all its VEVENTs.
    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        let exceptions = self.exception_positions.values().flatten().copied();
        self.master.iter().map(|master| master.position).chain(exceptions)
    }

    /// Adds those of its occurrences that overlap the query's range, until there are too many.
    pub(super) fn collect(
        &self,
        calendar_id: &str,
        query: &EventQuery,
        user: &TimeZone,
        is_changed_elsewhere: impl Fn(DateTime) -> bool,
        found: &mut Vec<CalendarEvent>,
    ) -> Result<()> {
        let mut offer = |event: &Event, wall, occurrence: Option<DateTime>| {
            let (start, end) = event.times(wall, user);
            let overlaps = start < query.end && (end > query.start || start == query.start);
            let counts = !is_changed_elsewhere(occurrence.unwrap_or(wall));
            if overlaps && counts && found.len() <= query.limit {
                found.push(CalendarEvent {
                    id: occurrence.map_or(self.id.clone(), |start| self.occurrence_id(start)),
                    calendar_id: calendar_id.to_owned(),
                    title: event.title.clone(),
                    start,
                    end,
                    all_day: event.all_day,
                    description: event.description.clone(),
                    location: event.location.clone(),
                });
            }
        };
        for (start, exception) in &self.exceptions {
            if self.is_visible(*start) && !self.is_orphaned(*start, exception) {
                offer(exception, exception.start.wall, Some(*start));
            }
        }
        let Some(master) = self.master.as_ref().filter(|it| !it.is_cancelled) else {
            return Ok(());
        };
        let zone = master.zone(user);
        let from =
            zone.wall_at(query.start).saturating_sub(master.duration() + CLOCK_CHANGE_MARGIN);
        for start in
            starts(master, from, zone.wall_at(query.end).saturating_add(CLOCK_CHANGE_MARGIN))?
        {
            if self.is_visible(start) && !self.exceptions.contains_key(&start) {
                offer(master, start, master.recurs().then_some(start));
            }
        }
        Ok(())
    }

    /// The VEVENT that describes the occurrence at `start`, if there is one.
    pub(super) fn occurrence(&self, start: DateTime) -> Option<&Event> {
        let has_it =
            |master: &&Event| starts(master, start, start).is_ok_and(|it| it.contains(&start));
        let event = self.exceptions.get(&start).or_else(|| self.master.as_ref().filter(has_it));
        event.filter(|_| self.is_visible(start))
    }

    /// Whether an exception is left over from splitting the series: it has a rule of its own, and a
    /// newer version of the series no longer has its occurrence.
    fn is_orphaned(&self, start: DateTime, exception: &Event) -> bool {
        self.master.as_ref().is_some_and(|master| {
            exception.recurs()
                && exception.revision.sequence < master.revision.sequence
                && starts(master, start, start).is_ok_and(|it| !it.contains(&start))
        })
    }

    fn is_visible(&self, start: DateTime) -> bool {
        !self.excludes(start) && self.exceptions.get(&start).is_none_or(|it| !it.is_cancelled)
    }

    pub(super) fn excludes(&self, start: DateTime) -> bool {
        self.master.iter().any(|it| it.is_cancelled || it.excluded.binary_search(&start).is_ok())
    }

    pub(super) fn occurrence_id(&self, start: DateTime) -> String {
        format!("{}_{}", self.id, compact(start))
    }
}

/// Every start from `from` to `to`, and possibly some outside that range.
fn starts(master: &Event, from: DateTime, to: DateTime) -> Result<BTreeSet<DateTime>> {
    let mut starts = BTreeSet::from([master.start.wall]);
    starts.extend(master.added.iter().map(|(start, _)| *start));
    let expand = |rule: &Rule| {
        rule.between(from, to).ok_or_else(|| {
            let title = quoted(&master.title);
            ServiceError::LimitExceeded(format!(
                "{title} repeats too often; ask for a shorter range"
            ))
        })
    };
    for rule in &master.rules {
        starts.extend(expand(rule)?);
    }
    for rule in &master.excluding_rules {
        for start in expand(rule)? {
            starts.remove(&start);
        }
    }
    Ok(starts)
}
