//! Recurrence rules. calcard steps through them on the wall clock; zones and exceptions are left to
//! the series, because calcard loses an exception whose SEQUENCE differs and a time that clocks repeat.

use calcard::common::timezone::Tz;
use calcard::datecalc::rrule::RRule;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarFrequency,
    ICalendarProperty, ICalendarRecurrenceRule, ICalendarValue,
};
use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Span};

use super::rule_text;
use super::time::{CalendarTime, TimeForm, floating, wall_of};

/// Steps of one rule for one query.
const MAX_STEPS: usize = 100_000;
/// calcard expands a whole period at once, however few steps are asked for.
const MAX_TIMES_A_DAY: usize = 1_440;

pub(super) struct Rule {
    /// Without its UNTIL.
    rule: ICalendarRecurrenceRule,
    start: DateTime,
    until: DateTime,
}

impl Rule {
    /// `name` is that of its property.
    pub(super) fn read(name: &str, text: &str, start: &CalendarTime) -> Result<Self, String> {
        let fault = |problem: &str| format!("its {name} {problem}");
        let (mut rule, until) = rule_text::parse(text).map_err(|problem| fault(&problem))?;
        let is_sparse = rule.freq != ICalendarFrequency::Daily && rule.byday.len() <= 1;
        let until = match until {
            // Noon in UTC may be the next day's midnight in the writer's zone. UNTIL normally falls
            // on an occurrence, so include that day.
            Some(until) if start.form == TimeForm::Date && until.is_noon_in_utc() && is_sparse => {
                until.wall.saturating_add(SignedDuration::from_hours(12))
            }
            Some(CalendarTime { wall, form: TimeForm::Date }) => {
                wall.date().to_datetime(Time::constant(23, 59, 59, 0))
            }
            Some(until) => until.in_zone_of(start),
            None => DateTime::MAX,
        };
        // RFC 5545, section 3.3.10: these are to be ignored in an all-day series.
        if start.form == TimeForm::Date {
            (rule.byhour, rule.byminute, rule.bysecond) = Default::default();
        }
        let times = [&rule.byhour, &rule.byminute, &rule.bysecond].map(|it| it.len().max(1));
        if times.into_iter().fold(1, usize::saturating_mul) > MAX_TIMES_A_DAY {
            return Err(fault("repeats too often"));
        }
        let first = floating(start.wall).to_date_time_with_tz(Tz::Floating);
        let (checked, first) =
            RRule::from_floating_ical(&rule).zip(first).ok_or_else(|| fault("is malformed"))?;
        checked.validate(first).map_err(|error| fault(&format!("is malformed ({error})")))?;
        Ok(Self { rule, start: start.wall, until })
    }

    pub(super) fn until(&self) -> DateTime {
        self.until
    }

    pub(super) fn extended_by(self, by: SignedDuration) -> Self {
        Self { until: self.until.saturating_add(by), ..self }
    }

    pub(super) fn is_yearly(&self) -> bool {
        self.rule.freq == ICalendarFrequency::Yearly
            || self.rule.freq == ICalendarFrequency::Monthly
                && self.rule.interval.is_some_and(|months| months % 12 == 0)
    }

    /// With an end in place of its COUNT, so that it need not be walked from its start again.
    pub(super) fn without_count(self) -> Option<Self> {
        if self.rule.count.is_none() {
            return Some(self);
        }
        let last = jiff::civil::date(9998, 1, 1).into();
        let until = self.between(self.start, last)?.pop().unwrap_or(self.start);
        Some(Self { rule: ICalendarRecurrenceRule { count: None, ..self.rule }, until, ..self })
    }

    /// The starts from `from` to `to`, or none if they take too many steps.
    pub(super) fn between(&self, from: DateTime, to: DateTime) -> Option<Vec<DateTime>> {
        let to = to.min(self.until);
        if to < from.max(self.start) {
            return Some(Vec::new());
        }
        let rule = ICalendarRecurrenceRule { until: Some(floating(to)), ..self.rule.clone() };
        let start = floating(self.start_near(from).unwrap_or(self.start));
        let entry = |name, value| ICalendarEntry { name, params: Vec::new(), values: vec![value] };
        let event = ICalendarComponent {
            component_type: ICalendarComponentType::VEvent,
            entries: vec![
                entry(ICalendarProperty::Dtstart, ICalendarValue::PartialDateTime(start.into())),
                entry(ICalendarProperty::Rrule, ICalendarValue::RecurrenceRule(rule.into())),
            ],
            component_ids: Vec::new(),
        };
        let steps =
            ICalendar { components: vec![event] }.expand_dates(Tz::Floating, MAX_STEPS).events;
        let starts = steps.iter().filter_map(|step| wall_of(step.start.timestamp()));
        (steps.len() < MAX_STEPS).then(|| starts.filter(|start| *start >= from).collect())
    }

    /// A start that is whole periods later and still a period before `from`, so that an old series
    /// costs no more than a new one. None where skipping would change the series.
    fn start_near(&self, from: DateTime) -> Option<DateTime> {
        let interval = i64::from(self.rule.interval.unwrap_or(1));
        let skipped = |elapsed: i64, unit: i64| {
            let periods = elapsed.checked_div(unit * interval)? - 1;
            (periods > 0 && self.rule.count.is_none()).then_some(periods * unit * interval)
        };
        let by_seconds = |unit| {
            let seconds = skipped(from.duration_since(self.start).as_secs(), unit)?;
            self.start.checked_add(SignedDuration::from_secs(seconds)).ok()
        };
        let by_months = |unit| {
            let month = |wall: DateTime| i64::from(wall.year()) * 12 + i64::from(wall.month());
            // The 29th of February comes again within eight years.
            (0..8).find_map(|earlier| {
                let elapsed = month(from) - month(self.start) - earlier * unit * interval;
                let months = Span::new().try_months(skipped(elapsed, unit)?).ok()?;
                self.start.checked_add(months).ok().filter(|it| it.day() == self.start.day())
            })
        };
        match self.rule.freq {
            ICalendarFrequency::Yearly => by_months(12),
            ICalendarFrequency::Monthly => by_months(1),
            ICalendarFrequency::Weekly => by_seconds(7 * 86_400),
            ICalendarFrequency::Daily => by_seconds(86_400),
            ICalendarFrequency::Hourly => by_seconds(3_600),
            ICalendarFrequency::Minutely => by_seconds(60),
            ICalendarFrequency::Secondly => by_seconds(1),
        }
    }
}
