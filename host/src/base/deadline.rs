//! A call's time budget, which is paused while the call waits for the user.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub(crate) struct Deadline {
    state: Mutex<State>,
    resumed: Notify,
}

struct State {
    /// What was left at `since`.
    left: Duration,
    since: Instant,
    pauses: u32,
}

impl State {
    fn left(&self) -> Duration {
        if self.pauses > 0 { self.left } else { self.left.saturating_sub(self.since.elapsed()) }
    }
}

impl Deadline {
    pub(crate) fn after(budget: Duration) -> Self {
        Self {
            state: Mutex::new(State { left: budget, since: Instant::now(), pauses: 0 }),
            resumed: Notify::new(),
        }
    }

    pub(crate) fn left(&self) -> Duration {
        self.state.lock().left()
    }

    pub(crate) fn restart(&self, budget: Duration) {
        let mut state = self.state.lock();
        (state.left, state.since) = (budget, Instant::now());
    }

    /// Runs `work`, or returns `None` at the deadline. No timer is set if `work` is ready at once.
    /// A large future should come pinned, or it is copied twice.
    pub(crate) async fn limit<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            value = work => Some(value),
            () = async { Box::pin(self.passed()).await } => None,
        }
    }

    async fn passed(&self) {
        loop {
            let resumed = self.resumed.notified();
            let (left, paused) = {
                let state = self.state.lock();
                (state.left(), state.pauses > 0)
            };
            match (left.is_zero(), paused) {
                (true, _) => return,
                (false, true) => resumed.await,
                (false, false) => tokio::time::sleep(left).await,
            }
        }
    }

    /// Stops the clock until the guard is dropped.
    pub(crate) fn pause(&self) -> impl Drop + '_ {
        self.count_pause(1);
        Pause(self)
    }

    fn count_pause(&self, change: i32) {
        let mut state = self.state.lock();
        *state = State {
            left: state.left(),
            since: Instant::now(),
            pauses: state.pauses.saturating_add_signed(change),
        };
    }
}

struct Pause<'a>(&'a Deadline);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.count_pause(-1);
        self.0.resumed.notify_waiters();
    }
}
