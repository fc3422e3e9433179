//! Reads the text of a recurrence rule. calcard passes over what it does not know, and wraps numbers
//! that are out of range, which would give other dates in silence. So each part is checked first.

use std::collections::HashMap;

use calcard::icalendar::{ICalendar, ICalendarFrequency, ICalendarRecurrenceRule, ICalendarValue};

use super::time::{CalendarTime, parse_time};
use crate::base::text::quoted;

/// The parts that are lists of numbers, with the minimum and maximum of each.
const NUMBERS: &[(&str, i64, i64)] = &[
    ("COUNT", 1, u32::MAX as i64),
    ("INTERVAL", 1, u16::MAX as i64),
    ("BYSECOND", 0, 59),
    ("BYMINUTE", 0, 59),
    ("BYHOUR", 0, 23),
    ("BYMONTHDAY", -31, 31),
    ("BYYEARDAY", -366, 366),
    ("BYWEEKNO", -53, 53),
    ("BYMONTH", 1, 12),
    ("BYSETPOS", -366, 366),
];

/// Returns the rule and, separately, its UNTIL. An error is worded to follow "its RRULE".
pub(super) fn parse(text: &str) -> Result<(ICalendarRecurrenceRule, Option<CalendarTime>), String> {
    let text = text.split_whitespace().collect::<String>().to_ascii_uppercase();
    let (mut checked, mut until, mut seen) = (String::new(), None, HashMap::new());
    for part in text.split(';').filter(|part| !part.is_empty()) {
        let unknown = || format!("has {}, which is not understood", quoted(part));
        let (name, value) = part.split_once('=').ok_or_else(unknown)?;
        if has_no_effect(name, value) {
            continue;
        }
        match seen.insert(name, value) {
            Some(earlier) if earlier == value => {}
            None if name == "UNTIL" => until = Some(parse_time(value).map_err(|_| unknown())?),
            None if is_understood(name, value) => checked.extend([part, ";"]),
            _ => return Err(unknown()),
        }
    }
    let event =
        format!("BEGIN:VEVENT\r\nRRULE:{}\r\nEND:VEVENT\r\n", checked.trim_end_matches(';'));
    let value = ICalendar::parse(event)
        .ok()
        .and_then(|it| it.components.into_iter().next()?.entries.pop()?.values.pop());
    let Some(ICalendarValue::RecurrenceRule(rule)) = value else {
        return Err("is malformed".into());
    };
    check_weekdays(&rule)?;
    Ok((*rule, until))
}

fn has_no_effect(name: &str, value: &str) -> bool {
    match (name, value) {
        // Evolution's X-EVOLUTION-ENDDATE only restates where a COUNT ends.
        (_, "") | ("RSCALE", "GREGORIAN") | ("SKIP", "OMIT") | ("X-EVOLUTION-ENDDATE", _) => true,
        // Exporters write these for a series without a count.
        ("COUNT", count) => count.parse::<i64>().is_ok_and(|count| count <= 0),
        _ => false,
    }
}

fn is_understood(name: &str, value: &str) -> bool {
    let Some((_, min, max)) = NUMBERS.iter().find(|(known, ..)| *known == name) else {
        return name == "BYDAY" || matches!(name, "FREQ" | "WKST") && !value.contains(',');
    };
    let fits = |number: i64| (*min..=*max).contains(&number) && (number != 0 || *min == 0);
    let mut numbers = value.split_terminator(',').map(|number| number.parse().is_ok_and(fits));
    numbers.all(|fits| fits) && (name.starts_with("BY") || !value.contains(','))
}

/// calcard gets these forms wrong, and the first is not allowed.
fn check_weekdays(rule: &ICalendarRecurrenceRule) -> Result<(), String> {
    let numbered = rule.byday.iter().filter(|day| day.ordwk.is_some()).count();
    let has_weeks = matches!(rule.freq, ICalendarFrequency::Monthly | ICalendarFrequency::Yearly);
    if numbered > 0 && (!has_weeks || rule.byday.iter().any(|day| day.ordwk == Some(0))) {
        Err("numbers a day in BYDAY where that has no meaning".into())
    } else if (1..rule.byday.len()).contains(&numbered) {
        Err("numbers some days in BYDAY and not others, which is not supported".into())
    } else {
        Ok(())
    }
}
