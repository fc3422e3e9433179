//! When a task or a cron job runs next.

use chattree_wit::host::scheduler::Timing;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Result;
use crate::ServiceError;
use crate::base::check;
use crate::base::clock::LONGEST_STEP_BACK_MS;
use crate::base::text::quoted;

const MAX_CRON_CHARS: usize = 400;

#[derive(Clone)]
pub(crate) struct Timetable {
    pub(crate) zone: TimeZone,
    pub(crate) min_interval_ms: u64,
    pub(crate) max_depth: u8,
}

impl Timetable {
    /// The first run of something that is scheduled `now`, and its depth in a chain of immediate
    /// runs.
    ///
    /// One-shots that each schedule the next for right now would evade the minimum interval. So
    /// once a chain reaches `max_depth`, its next run is delayed by that interval and the depth
    /// starts again.
    pub(crate) fn first_in_chain(&self, timing: &Timing, now: i64, depth: u8) -> Result<(i64, u8)> {
        let (first, after_min_interval) =
            (self.first(timing, now)?, now.saturating_add_unsigned(self.min_interval_ms));
        Ok(match depth {
            _ if first >= after_min_interval || !matches!(timing, Timing::At(_)) => (first, 0),
            depth if depth >= self.max_depth => (after_min_interval, 0),
            depth => (first, depth),
        })
    }

    fn first(&self, timing: &Timing, now: i64) -> Result<i64> {
        let (first, gap) = match timing {
            Timing::At(time) => (*time, u64::MAX),
            Timing::Every(interval) => (now.saturating_add_unsigned(*interval), *interval),
            Timing::Cron(expression) => {
                let first = self.cron_after(expression, now)?;
                (first, self.shortest_gap(expression, first))
            }
        };
        if gap < self.min_interval_ms.max(1) {
            let message = format!(
                "runs must be at least {} ms apart, not {gap}; repeat less often",
                self.min_interval_ms
            );
            return Err(ServiceError::LimitExceeded(message));
        }
        timestamp(first).map(|_| first)
    }

    /// The shortest gap between the next 61 runs, which are enough to cover every minute of an
    /// hour.
    fn shortest_gap(&self, expression: &str, first: i64) -> u64 {
        const MINUTE_MS: u64 = 60_000;
        if self.min_interval_ms <= MINUTE_MS {
            return MINUTE_MS;
        }
        let runs = std::iter::successors(Some(first), |run| self.cron_after(expression, *run).ok());
        let runs: Vec<_> = runs.take(61).collect();
        runs.windows(2).map(|pair| pair[1].abs_diff(pair[0])).min().unwrap_or(u64::MAX)
    }

    /// The run after the one that was `due`. It is later than `now`, so missed runs collapse into
    /// one.
    pub(crate) fn next(&self, timing: &Timing, due: i64, now: i64) -> Option<i64> {
        match timing {
            Timing::At(_) => None,
            Timing::Every(interval) => {
                let missed =
                    u64::try_from(now.saturating_sub(due)).unwrap_or(0).checked_div(*interval)?;
                due.checked_add_unsigned(interval.checked_mul(missed + 1)?)
            }
            Timing::Cron(expression) => self.cron_after(expression, now.max(due)).ok(),
        }
    }

    /// The next run of something that was planned for `next_run` when the clock wrongly showed
    /// `planned_at`. It is never later than before.
    ///
    /// A one-shot that was due within a day is taken for a delay, which starts again. A later one is
    /// taken for a date, and stays.
    pub(crate) fn replan(&self, timing: &Timing, planned_at: i64, next_run: i64, now: i64) -> i64 {
        let again = match timing {
            Timing::At(time) => Some(time.saturating_sub(planned_at))
                .filter(|delay| *delay <= LONGEST_STEP_BACK_MS)
                .map(|delay| now + delay.max(0)),
            _ => self.next(timing, now, now),
        };
        again.map_or(next_run, |again| again.min(next_run))
    }

    /// A fixed time that daylight saving skips runs after the gap, and one that it repeats runs
    /// once.
    fn cron_after(&self, expression: &str, after: i64) -> Result<i64> {
        check::chars("a cron expression", expression, MAX_CRON_CHARS)?;
        let invalid = |error| {
            ServiceError::InvalidArgument(format!(
                "{} will not do ({error}); give five cron fields, such as \"30 7 * * 1-5\"",
                quoted(expression)
            ))
        };
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true);
        let cron = parser
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build()
            .parse(expression)
            .map_err(invalid)?;
        let after = timestamp(after - after.rem_euclid(1000))?.to_zoned_datetime(self.zone.clone());
        Ok(cron.find_next_occurrence(&after, false).map_err(invalid)?.timestamp().as_millisecond())
    }
}

fn timestamp(millis: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(millis).map_err(|_| {
        ServiceError::InvalidArgument(format!(
            "{millis} is no time; give milliseconds since 1970, before the year 9999"
        ))
    })
}
