//! The zone that a TZID stands for.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use calcard::common::timezone::Tz;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

use super::observances::Observances;
use crate::base::text::quoted;
use crate::providers::desktop::vdir::outline::Block;

#[derive(Clone)]
pub(super) enum Zone {
    Known(TimeZone),
    /// By the file's own VTIMEZONE.
    Defined(Arc<Observances>),
}

impl Zone {
    pub(super) const UTC: Self = Self::Known(TimeZone::UTC);

    /// A time that the clocks skip uses the offset from before the change. A time that they repeat
    /// means its first occurrence.
    pub(super) fn millis(&self, wall: DateTime) -> i64 {
        let time = match self {
            Self::Known(zone) => zone.to_timestamp(wall),
            Self::Defined(zone) => zone.offset_at_wall_time(wall).to_timestamp(wall),
        };
        time.unwrap_or(if wall.year() < 0 { Timestamp::MIN } else { Timestamp::MAX })
            .as_millisecond()
    }

    pub(super) fn wall_at(&self, millis: i64) -> DateTime {
        let nearest = if millis < 0 { Timestamp::MIN } else { Timestamp::MAX };
        let time = Timestamp::from_second(millis.div_euclid(1000)).unwrap_or(nearest);
        match self {
            Self::Known(zone) => zone.to_datetime(time),
            Self::Defined(zone) => zone.offset_at(time).to_datetime(time),
        }
    }
}

impl From<&TimeZone> for Zone {
    fn from(zone: &TimeZone) -> Self {
        Self::Known(zone.clone())
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known(one), Self::Known(other)) => one == other,
            (Self::Defined(one), Self::Defined(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}

/// The zones of one calendar.
pub(super) struct Zones<'a> {
    definitions: HashMap<String, &'a Block>,
    found: HashMap<String, Result<Zone, String>>,
    /// About zones that were read, but perhaps incorrectly.
    pub(super) warnings: Vec<String>,
}

impl<'a> Zones<'a> {
    pub(super) fn new(calendar: &'a Block) -> Self {
        let blocks = calendar.children.iter().rev().filter(|block| block.kind == "VTIMEZONE");
        let named = blocks.filter_map(|block| Some((unquoted(block.value("TZID")?), block)));
        Self { definitions: named.collect(), found: HashMap::new(), warnings: Vec::new() }
    }

    pub(super) fn get(&mut self, tzid: &str) -> Result<Zone, String> {
        if let Some(found) = self.found.get(tzid) {
            return found.clone();
        }
        let zone = self.find(&unquoted(tzid));
        self.found.insert(tzid.to_owned(), zone.clone());
        zone
    }

    /// The name of a place wins over the file's definition, which usually has only the rules in
    /// force when it was written. Any other name, such as `GMT` or `EST`, means what the file says.
    fn find(&mut self, name: &str) -> Result<Zone, String> {
        let known = known(name);
        let is_place = known.as_ref().and_then(TimeZone::iana_name).is_some_and(|iana| {
            let is_spelled = name.contains('/') || name.ends_with(" Standard Time");
            is_spelled && iana.contains('/') && !iana.starts_with("Etc/")
        });
        let defined =
            self.definitions.get(name).filter(|_| !is_place).map(|it| Observances::read(it));
        let subject = format!("the time zone {}", quoted(name));
        match (defined, known) {
            (Some(Ok(observances)), _) => Ok(Zone::Defined(Arc::new(observances))),
            (Some(Err(problem)), Some(known)) => {
                self.warnings
                    .push(format!("{subject} is taken by its name alone, because {problem}"));
                Ok(Zone::Known(known))
            }
            (Some(Err(problem)), None) => Err(format!("{subject} cannot be read: {problem}")),
            (None, Some(known)) => {
                if name.starts_with('(') && known.iana_name().is_none() {
                    self.warnings
                        .push(format!("{subject} is not defined, so it gets no summer time"));
                }
                Ok(Zone::Known(known))
            }
            (None, None) => Err(format!("{subject} is neither known nor defined")),
        }
    }
}

/// A TZID is escaped where it is defined, and quoted where it is used.
fn unquoted(tzid: &str) -> String {
    tzid.replace(['\\', '"'], "").trim().to_owned()
}

fn known(name: &str) -> Option<TimeZone> {
    // Vendors put their own path before the name: `/mozilla.org/20070129_1/Europe/Berlin`.
    const MAX_PARTS: usize = 3;
    let tails: Vec<_> =
        name.rmatch_indices('/').take(MAX_PARTS).map(|(at, _)| &name[at + 1..]).collect();
    let iana = |name: &str| TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    // calcard knows Windows' zone names. It would drop the minutes of an offset in such a name, so
    // `fixed` reads those.
    let windows = || iana(&name.parse::<Tz>().ok()?.name().filter(|it| !it.starts_with("Etc/"))?);
    [name]
        .into_iter()
        .chain(tails.into_iter().rev())
        .find_map(iana)
        .or_else(windows)
        .or_else(|| fixed(name))
}

/// From `UTC+01`, `GMT-0330`, `+05:30` or `(UTC+05:45) Somewhere`.
fn fixed(name: &str) -> Option<TimeZone> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)^\(?(?:UTC|GMT)? ?(?:([+-])([0-9]{1,2})[:.]?([0-5][0-9])?)?(?:$|\))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let parts = PATTERN.captures(name).filter(|_| !name.is_empty())?;
    let number =
        |index| parts.get(index).and_then(|it| it.as_str().parse::<i32>().ok()).unwrap_or(0);
    let sign = if parts.get(1).is_some_and(|it| it.as_str() == "-") { -1 } else { 1 };
    Offset::from_seconds(sign * (number(2) * 3600 + number(3) * 60)).ok().map(TimeZone::fixed)
}
