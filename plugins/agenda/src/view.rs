//! Events and reminders as a card, and their times in words.

use chattree_sdk::Result;
use chattree_sdk::calendar::{self, CalendarEvent};
use chattree_sdk::reminders::{self, Reminder};
use chattree_sdk::ui::Card;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{ToSpan, ZonedDateTime};

use crate::{millis, zoned};

/// The most that the host lists, and that it keeps in a card's list.
const MAX_REMINDERS: u32 = 100;
const MAX_ITEMS: usize = 40;
const DAY: &str = "%A %-d %B %Y";

/// A title, and the line below it.
type Item = (String, String);

pub(crate) fn card(first: Date, days: usize, now: &ZonedDateTime) -> Result<Card> {
    let zone = now.time_zone();
    let midnight =
        |date: Date| -> Result<i64> { Ok(millis(&date.to_zoned_datetime(zone.clone())?)) };
    let last = first.checked_add((days as i64 - 1).days())?;
    let mut events = Vec::new();
    for calendar in calendar::calendars()? {
        events.extend(calendar::events(
            Some(&calendar.id),
            midnight(first)?,
            midnight(last.tomorrow()?)?,
        )?);
    }
    events.sort_by_key(|event| (!event.all_day, event.start));
    let reminders = reminders::list_reminders(true, Some(MAX_REMINDERS))?;

    let mut card = match days {
        1 => Card::new(first.strftime(DAY).to_string()),
        _ => Card::new(format!("{} to {}", first.strftime("%-d %B"), last.strftime("%-d %B %Y"))),
    };
    card = card.icon("calendar");
    for date in first.series(1.day()).take(days) {
        let day = midnight(date)?..midnight(date.tomorrow()?)?;
        let is_on_day = |it: &&CalendarEvent| {
            day.contains(&it.start) || it.start < day.start && it.end > day.start
        };
        // Today also has those that are overdue, or have no time.
        let is_due = |it: &&Reminder| match it.scheduled_at {
            Some(due) if due >= day.start => due < day.end,
            _ => date == now.date(),
        };
        let events = events.iter().filter(is_on_day).map(|it| event_item(it, date, zone));
        let reminders = reminders.iter().filter(is_due).map(|it| reminder_item(it, date, zone));
        let items = events.chain(reminders).collect::<Result<Vec<_>>>()?;
        if days > 1 && !items.is_empty() {
            card = card.markdown(format!("**{}**", date.strftime("%A %-d %B")));
        }
        card = items.chunks(MAX_ITEMS).fold(card, |card, items| card.items(items.iter().cloned()));
    }
    Ok(if card.as_ref().elements.is_empty() { card.text("Nothing is planned.") } else { card })
}

fn event_item(event: &CalendarEvent, date: Date, zone: &TimeZone) -> Result<Item> {
    let time = match event.all_day {
        true => "All day".to_owned(),
        false => format!("{}–{}", clock(event.start, date, zone)?, clock(event.end, date, zone)?),
    };
    Ok((format!("{time} {}", event.title), event.location.clone().unwrap_or_default()))
}

fn reminder_item(reminder: &Reminder, date: Date, zone: &TimeZone) -> Result<Item> {
    let time = reminder.scheduled_at.map(|due| clock(due, date, zone)).transpose()?;
    let title = format!("{} {}", time.as_deref().unwrap_or("Any time"), reminder.title);
    Ok((title, format!("A reminder; /reminder-done {}", reminder.id)))
}

/// The time, after its date unless that is `date`.
fn clock(millis: i64, date: Date, zone: &TimeZone) -> Result<String> {
    let moment = zoned(millis, zone)?;
    Ok(moment.strftime(if moment.date() == date { "%H:%M" } else { "%-d %b %H:%M" }).to_string())
}

pub(crate) fn moment(moment: &ZonedDateTime) -> String {
    format!("{}, {}", moment.strftime(DAY), moment.strftime("%H:%M"))
}

pub(crate) fn whole_time(event: &CalendarEvent, zone: &TimeZone) -> Result<String> {
    let (start, last) = (zoned(event.start, zone)?, zoned(event.end - 1, zone)?);
    Ok(match (event.all_day, start.date() == last.date()) {
        (true, true) => start.strftime(DAY).to_string(),
        (true, false) => format!("{} to {}", start.strftime(DAY), last.strftime(DAY)),
        (false, _) => format!("{}–{}", moment(&start), clock(event.end, start.date(), zone)?),
    })
}
