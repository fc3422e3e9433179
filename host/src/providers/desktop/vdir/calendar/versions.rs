//! Which of the events that share a UID count. Files gather old versions of an event, but careless
//! programs also give different events one UID.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::event::Event;
use super::series::Series;

/// Leaves out each series that another [`replaces`].
pub(super) fn current<'a>(all: impl Iterator<Item = &'a Series>) -> Vec<&'a Series> {
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|series| Reverse(series.master.as_ref().map(|master| &master.revision)));
    // Going from the newest down, only the first with a UID, or with a start too, can be newer.
    let (mut by_uid, mut by_start, mut seen) = (HashMap::new(), HashMap::new(), HashSet::new());
    all.retain(|Series { uid, master, .. }| {
        let Some(event) = master else { return true };
        let newest = *by_uid.entry(uid).or_insert(event);
        let newest_there = *by_start.entry((uid, event.start.wall)).or_insert(event);
        let is_replaced = |by: &Event| !std::ptr::eq(by, event) && replaces(by, event);
        !is_replaced(newest)
            && !is_replaced(newest_there)
            && seen.insert((uid, event.start.wall, &event.title))
    });
    all
}

/// Whether `old` is `new` itself, a copy of it or an earlier version, given that they share a UID.
/// Moving an event raises its SEQUENCE, so with an equal one, another start means another event.
pub(super) fn replaces(new: &Event, old: &Event) -> bool {
    let is_copy = new.revision == old.revision && new.title == old.title;
    new.revision.sequence > old.revision.sequence
        || new.start.wall == old.start.wall && (new.revision > old.revision || is_copy)
}
