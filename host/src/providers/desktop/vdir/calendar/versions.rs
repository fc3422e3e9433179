//! Which of the events that share a UID count. Files gather old versions of an event, but careless
//! programs also give different events one UID.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::civil::DateTime;

use super::event::Event;
use super::series::Series;

/// A series, and a start in its time zone.
type Occurrence<'a> = (&'a Series, DateTime);

/// The series of one calendar.
pub(super) struct Versions<'a> {
    /// Those that no other replaces, the newest first.
    pub(super) current: Vec<&'a Series>,
    /// Moving an event raises its SEQUENCE. So these UIDs, which have two starts under one
    /// SEQUENCE, name more than one event.
    reused: HashSet<&'a str>,
}

impl<'a> Versions<'a> {
    pub(super) fn of(all: impl Iterator<Item = &'a Series>) -> Self {
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|it| {
            Reverse((it.master.as_ref().map(|master| &master.revision), it.exceptions.len()))
        });
        let (mut reused, mut starts) = (HashSet::new(), HashMap::new());
        for Series { uid, master, .. } in &all {
            let Some(Event { start, revision, .. }) = master else { continue };
            if *starts.entry((uid, revision.sequence)).or_insert(start.wall) != start.wall {
                reused.insert(uid.as_str());
            }
        }
        let versions = Self { current: Vec::new(), reused };
        // Going from the newest down, only the first with a UID, or with a start too, can be newer.
        let (mut by_uid, mut by_start, mut seen) = (HashMap::new(), HashMap::new(), HashSet::new());
        all.retain(|&series| {
            let Series { uid, master: Some(event), .. } = series else { return true };
            let newest = *by_uid.entry(uid).or_insert(series);
            let newest_there = *by_start.entry((uid, event.start.wall)).or_insert(series);
            let is_replaced =
                |by: &Series| !std::ptr::eq(by, series) && versions.replaces(by, series);
            !is_replaced(newest)
                && !is_replaced(newest_there)
                && seen.insert((uid, event.start.wall, &event.title))
        });
        Self { current: all, ..versions }
    }

    /// Whether `old` is `new` itself, a copy of it, an earlier version or only changes to it.
    pub(super) fn replaces(&self, new: &Series, old: &Series) -> bool {
        let is_one_event = !self.reused.contains(&*new.uid);
        match (&new.master, &old.master) {
            _ if new.uid != old.uid => false,
            (Some(new), Some(old)) if new.start.wall == old.start.wall => {
                new.revision > old.revision
                    || new.revision == old.revision && new.title == old.title
            }
            (Some(new), Some(old)) => is_one_event && new.revision.sequence > old.revision.sequence,
            (Some(_), None) => is_one_event,
            (None, _) => false,
        }
    }

    /// The occurrences that a change in another file stands in for, by the id of their series.
    pub(super) fn superseded(&self) -> HashSet<(&'a str, DateTime)> {
        let superseded =
            self.competing_versions().into_iter().flat_map(|group| group.into_iter().rev().skip(1));
        superseded.map(|(series, start)| (series.id.as_str(), start)).collect()
    }

    /// The ids of the occurrences that would show if the one with this id were gone.
    pub(super) fn hidden_by(&self, id: &str) -> Vec<String> {
        let hidden = self.competing_versions().into_iter().find_map(|mut group| {
            group.pop().is_some_and(|(it, start)| it.occurrence_id(start) == id).then_some(group)
        });
        let shown = hidden.into_iter().flatten().filter(|(it, at)| it.occurrence(*at).is_some());
        shown.map(|(series, start)| series.occurrence_id(start)).collect()
    }

    /// A change may lie in a file of its own, as a saved invitation does. Each group here describes
    /// one occurrence, and its last member is the one in force.
    fn competing_versions(&self) -> Vec<Vec<Occurrence<'a>>> {
        let (mut clocks, mut groups) = (HashMap::new(), HashMap::new());
        for &series in self.current.iter().filter(|it| !self.reused.contains(&*it.uid)) {
            // `current` is sorted so that series with a master come first.
            if let Some(master) = &series.master {
                clocks.entry(&series.uid).or_insert((&master.start, Some(series)));
                continue;
            }
            for (start, change) in &series.exceptions {
                let replaced = change.replaces.as_ref().unwrap_or(&change.start);
                let (clock, whole) = *clocks.entry(&series.uid).or_insert((replaced, None));
                let wall = replaced.in_zone_of(clock);
                let first = || Vec::from_iter(whole.map(|whole| (whole, wall)));
                groups.entry((&series.uid, wall)).or_insert_with(first).push((series, *start));
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        for group in &mut groups {
            group.sort_by_key(|&(series, start)| {
                (series.excludes(start), series.exceptions.get(&start).map(|it| &it.revision))
            });
        }
        groups
    }
}
