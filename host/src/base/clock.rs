//! The wall clock, which tests can replace.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tokio::sync::watch;

/// A clock that goes back by up to this much is waited for, so that nothing runs twice. One that goes
/// back further is taken to have been wrong, and what was planned by it is planned again.
pub(crate) const LONGEST_STEP_BACK_MS: i64 = 24 * 60 * 60 * 1000;

/// The time that plugins, tasks and quotas see. Deadlines always use the monotonic clock.
///
/// A manual clock lets a test pass a week without sleeping. Clones share their time.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    manual: Option<watch::Sender<Timestamp>>,
}

impl Clock {
    /// The system's clock.
    pub fn system() -> Self {
        Self::default()
    }

    /// A clock that stays at `start` until it is set or advanced.
    pub fn manual(start: SystemTime) -> Self {
        Self { manual: Some(watch::Sender::new(timestamp(start))) }
    }

    /// Sets a manual clock, forwards or back. The system's clock ignores this.
    pub fn set(&self, time: SystemTime) {
        if let Some(manual) = &self.manual {
            manual.send_replace(timestamp(time));
        }
    }

    /// Moves a manual clock forwards. The system's clock ignores this.
    pub fn advance(&self, by: Duration) {
        self.set(self.time() + by);
    }

    /// The current time.
    pub fn time(&self) -> SystemTime {
        system_time(self.millis())
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.manual.as_ref().map_or_else(Timestamp::now, |manual| *manual.borrow())
    }

    /// Milliseconds since the epoch, as the WIT and the store count time.
    pub(crate) fn millis(&self) -> i64 {
        self.now().as_millisecond()
    }

    /// Returns once the clock shows `millis` or later, or has been set back a long way from `since`.
    pub(crate) async fn sleep_until(&self, millis: i64, since: i64) {
        // Timers pause while the machine is suspended and ignore changes to the system clock, so
        // sleep in short steps and read the clock after each.
        const MAX_SLEEP_MS: u64 = 60_000;
        let mut latest = since;
        let mut is_over = |now: i64| {
            latest = latest.max(now);
            now >= millis || now < latest - LONGEST_STEP_BACK_MS
        };
        if let Some(manual) = &self.manual {
            // `self` holds the sender, so the channel cannot close.
            let _ = manual.subscribe().wait_for(|now| is_over(now.as_millisecond())).await;
            return;
        }
        while !is_over(self.millis()) {
            let left = millis.abs_diff(self.millis());
            tokio::time::sleep(Duration::from_millis(left.min(MAX_SLEEP_MS))).await;
        }
    }
}

fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or(if time < SystemTime::UNIX_EPOCH {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    })
}

/// A time from the store or the WIT, for the public API.
pub(crate) fn system_time(millis: i64) -> SystemTime {
    let (epoch, distance) = (SystemTime::UNIX_EPOCH, Duration::from_millis(millis.unsigned_abs()));
    if millis < 0 { epoch.checked_sub(distance) } else { epoch.checked_add(distance) }
        .unwrap_or(epoch)
}

/// A time from the public API, for the store.
pub(crate) fn millis_of(time: SystemTime) -> i64 {
    timestamp(time).as_millisecond()
}
