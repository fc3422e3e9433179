//! A zone as a VTIMEZONE defines it: when the clocks change, and to what.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::rule::Rule;
use super::time::{CalendarTime, TimeForm, parse_time};
use crate::providers::desktop::vdir::outline::Block;

/// The longest history of a real zone takes a few dozen.
const MAX_RULES: usize = 128;
const DAY: SignedDuration = SignedDuration::from_hours(24);
const TWO_YEARS: SignedDuration = SignedDuration::from_hours(2 * 366 * 24);
const MAX_CHANGES_IN_TWO_YEARS: usize = 8;

pub(super) struct Observances {
    /// The changes that the file spells out, in order. There is at least one.
    listed: Vec<Transition>,
    /// Each with its first change.
    rules: Vec<(Rule, Transition)>,
    /// What the rules give around a year. They have no end, so each year is worked out when needed.
    by_year: Mutex<HashMap<i16, Arc<[Transition]>>>,
}

#[derive(Clone, Copy)]
struct Transition {
    /// The wall time, at the offset before the transition.
    wall: DateTime,
    from: Offset,
    to: Offset,
}

impl Transition {
    fn utc(&self) -> DateTime {
        self.wall.saturating_sub(SignedDuration::from(self.from))
    }

    /// The first wall time that can only be after the transition.
    fn first_unambiguous_wall_time(&self) -> DateTime {
        self.utc().saturating_add(SignedDuration::from(self.from.max(self.to)))
    }
}

impl Observances {
    pub(super) fn read(zone: &Block) -> Result<Self, String> {
        zone.check_closed()?;
        let mut all = Self { listed: Vec::new(), rules: Vec::new(), by_year: Mutex::default() };
        let mut blocks =
            zone.children.iter().filter(|it| matches!(&*it.kind, "STANDARD" | "DAYLIGHT"));
        blocks.try_for_each(|block| all.add(block))?;
        all.listed.sort_by_key(Transition::utc);
        if all.listed.is_empty() { Err("it has no STANDARD or DAYLIGHT".into()) } else { Ok(all) }
    }

    fn add(&mut self, block: &Block) -> Result<(), String> {
        let offset = |name| block.value(name).and_then(parse_offset);
        let to = offset("TZOFFSETTO").ok_or("its TZOFFSETTO is not an offset such as +0100")?;
        let from = offset("TZOFFSETFROM").unwrap_or(to);
        let change = |text: &str| {
            let CalendarTime { wall, form } =
                parse_time(text.split('/').next().unwrap_or_default())?;
            let ahead = if form == TimeForm::Utc { from.into() } else { SignedDuration::ZERO };
            Ok::<_, String>(Transition { wall: wall.saturating_add(ahead), from, to })
        };
        let values =
            |name| block.lines.iter().filter(move |it| it.name == name).map(|it| it.value());
        // A zone that never changes often has no start.
        let first = change(block.value("DTSTART").unwrap_or("16010101"))?;
        self.listed.push(first);
        for date in values("RDATE").flat_map(|list| list.split(',')) {
            self.listed.push(change(date)?);
        }
        for text in values("RRULE").filter(|text| !text.is_empty()) {
            let start = CalendarTime { wall: first.wall, form: TimeForm::Floating };
            // Programs disagree on whether UNTIL is in UTC or on the wall clock, and a day covers both.
            let rule = Rule::read("RRULE", text, &start)?.extended_by(DAY);
            let is_infrequent = |rule: &Rule| {
                let early = rule.between(first.wall, first.wall.saturating_add(TWO_YEARS));
                early.is_some_and(|changes| changes.len() <= MAX_CHANGES_IN_TWO_YEARS)
            };
            let rule = Some(rule)
                .filter(|rule| {
                    self.rules.len() < MAX_RULES && rule.is_yearly() && is_infrequent(rule)
                })
                .and_then(Rule::without_count);
            self.rules.push((rule.ok_or("it changes the clocks too often")?, first));
        }
        Ok(())
    }

    pub(super) fn offset_at(&self, time: Timestamp) -> Offset {
        let utc = Offset::UTC.to_datetime(time);
        self.offset(utc.year(), |change| change.utc() <= utc)
    }

    pub(super) fn offset_at_wall_time(&self, wall: DateTime) -> Offset {
        self.offset(wall.year(), |change| change.first_unambiguous_wall_time() <= wall)
    }

    /// The offset after the last transition that has happened.
    fn offset(&self, year: i16, has_happened: impl Fn(&Transition) -> bool) -> Offset {
        let ruled = self.by_year.lock().entry(year).or_insert_with(|| self.around(year)).clone();
        let last_of = |changes: &[Transition]| {
            changes[..changes.partition_point(&has_happened)].last().copied()
        };
        let last =
            last_of(&self.listed).into_iter().chain(last_of(&ruled)).max_by_key(Transition::utc);
        last.map_or(self.listed[0].from, |change| change.to)
    }

    /// The rules' changes in and just around `year`, with each rule's last one before those.
    fn around(&self, year: i16) -> Arc<[Transition]> {
        let end = jiff::civil::date(year, 12, 31).at(23, 59, 59, 0).saturating_add(2 * DAY);
        let of_rule = |(rule, first): &(Rule, Transition)| {
            let end = end.min(rule.until());
            let start = end.saturating_sub(TWO_YEARS + 30 * DAY);
            let walls = rule.between(start, end).unwrap_or_default();
            let first = *first;
            walls
                .into_iter()
                .rev()
                .take(2 * MAX_CHANGES_IN_TWO_YEARS)
                .map(move |wall| Transition { wall, ..first })
        };
        let mut changes: Vec<_> = self.rules.iter().flat_map(of_rule).collect();
        changes.sort_by_key(Transition::utc);
        changes.into()
    }
}

/// From `+0100`, `-03:30` or `+005328`.
fn parse_offset(text: &str) -> Option<Offset> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text.trim_start_matches(['+', '-']).replace(':', "");
    let number = format!("{digits:0<6}")
        .parse::<u32>()
        .ok()
        .filter(|_| matches!(digits.len(), 2 | 4 | 6))?;
    let seconds = number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100;
    Offset::from_seconds(sign * seconds.cast_signed()).ok()
}
