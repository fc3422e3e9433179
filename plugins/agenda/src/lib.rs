//! Shows the day or the week, and adds events and reminders.

mod view;
mod when;

use chattree_sdk::calendar::{self, NewEvent};
use chattree_sdk::ui::Card;
use chattree_sdk::{Call, Error, Result, Tool, core, reminders};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use schemars::JsonSchema;
use serde::Deserialize;
use when::When;

chattree_sdk::tools!(
    Tool::with_call("agenda", day),
    Tool::with_call("week", week),
    Tool::with_call("add-event", add_event),
    Tool::with_call("remind", remind),
    Tool::new("reminder-done", complete),
);

/// A reminder that names only its day falls due at this hour.
const MORNING: i8 = 9;

/// Shows the user's events and reminders on one day.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Day {
    /// A date such as 2027-01-31, "tomorrow", or a weekday. Today by default.
    day: Option<String>,
}

fn day(Day { day }: Day, call: Call) -> Result<Card> {
    show(day, 1, &call)
}

/// Shows the user's events and reminders on seven days in a row.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Week {
    /// The first day: a date such as 2027-01-31, "tomorrow", or a weekday. Today by default.
    from: Option<String>,
}

fn week(Week { from }: Week, call: Call) -> Result<Card> {
    show(from, 7, &call)
}

fn show(first: Option<String>, days: usize, call: &Call) -> Result<Card> {
    let now = now(call)?;
    view::card(
        When::parse(first.as_deref().filter(|it| !it.is_empty()).unwrap_or("today"), &now)?.date(),
        days,
        &now,
    )
}

/// Adds an event to the user's calendar.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddEvent {
    /// In the user's time zone: 2027-01-31T14:30, or friday 14:30. A day without a time makes an all-day event.
    start: String,
    title: String,
    /// A time such as 16:00, a length such as 90m, or the last day. One hour, or one day, by default.
    end: Option<String>,
    location: Option<String>,
}

fn add_event(AddEvent { start, title, end, location }: AddEvent, call: Call) -> Result<String> {
    let now = now(&call)?;
    let (start, title) = When::parse_with_title(&start, &title, &now)?;
    let (start, all_day) = match start {
        When::Day(date) => (date.to_zoned_datetime(now.time_zone().clone())?, true),
        When::Moment(moment) => (moment, false),
    };
    let end = match end.filter(|end| !end.is_empty()) {
        None => start.checked_add(if all_day { 1.day() } else { 1.hour() })?,
        Some(end) => parse_end(&end, &start, all_day, &now)?,
    };
    let (start, end) = (millis(&start), millis(&end));
    let event = calendar::create(
        None,
        &NewEvent { title, start, end, all_day, description: None, location },
    )?;
    Ok(format!("Added {}: {}.", event.title, view::whole_time(&event, now.time_zone())?))
}

/// The first moment after an event.
fn parse_end(
    text: &str,
    start: &ZonedDateTime,
    all_day: bool,
    now: &ZonedDateTime,
) -> Result<ZonedDateTime> {
    let end = match When::parse_after(text, start, now.date())? {
        When::Day(last) => last.tomorrow()?.to_zoned_datetime(start.time_zone().clone())?,
        When::Moment(moment) => moment,
    };
    // A party may end at 1am, but 14:00 is no end for what starts at 14:30.
    let is_mistyped = when::time(text).is_some() && end.date() > start.date() && end.hour() >= 12;
    let fault = if end <= *start || is_mistyped {
        "the end is not after the start; name a later one"
    } else if all_day && end != end.start_of_day()? {
        "the end has a time and the start has none; give the start one too"
    } else {
        return Ok(end);
    };
    Err(Error::invalid_argument(fault))
}

/// Sets a reminder, which notifies the user when it falls due.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remind {
    /// In the user's time zone: 2027-01-31T14:30, friday 14:30, 14:30, or a wait such as 20m or 2h.
    when: String,
    /// What to remind them of.
    title: String,
}

fn remind(Remind { when, title }: Remind, call: Call) -> Result<String> {
    let now = now(&call)?;
    let (when, title) = When::parse_with_title(&when, &title, &now)?;
    let due = match when {
        When::Day(date) => date.at(MORNING, 0, 0, 0).to_zoned_datetime(now.time_zone().clone())?,
        When::Moment(moment) => moment,
    };
    if due < now {
        let (due, now) = (view::moment(&due), view::moment(&now));
        return Err(Error::invalid_argument(format!(
            "{due} has passed; it is {now}, so name a later time"
        )));
    }
    let reminder = reminders::create(&title, Some(millis(&due)))?;
    Ok(format!("Reminder set for {}: {}", view::moment(&due), reminder.title))
}

/// Marks a reminder as done.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Complete {
    /// As agenda or week shows it.
    id: String,
}

fn complete(Complete { id }: Complete) -> Result<String> {
    Ok(format!("Done: {}", reminders::complete(id.trim())?.title))
}

fn now(call: &Call) -> Result<ZonedDateTime> {
    zoned(core::now(), &TimeZone::get(&call.time_zone)?)
}

fn zoned(millis: i64, zone: &TimeZone) -> Result<ZonedDateTime> {
    Ok(Timestamp::from_millisecond(millis)?.to_zoned_datetime(zone.clone()))
}

fn millis(moment: &ZonedDateTime) -> i64 {
    moment.timestamp().as_millisecond()
}
