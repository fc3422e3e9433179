//! Calls that wait while their client asks the user. From protocol version 2026-07-28 on, a request
//! ends with the question, and the client sends it again with the answer.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use chattree_host::{Limits, Question};

use super::call::Call;

const MAX_PARKED: usize = 128;
/// How long after its question has timed out a call's result can still be fetched.
const GRACE: Duration = Duration::from_mins(5);

pub(super) struct ParkedCalls {
    /// By their questions' ids, which are unguessable.
    calls: Mutex<HashMap<String, Parked>>,
    kept_for: Duration,
}

struct Parked {
    call: Call,
    question: Question,
    since: Instant,
}

impl ParkedCalls {
    pub(super) fn new(limits: &Limits) -> Self {
        let timeout = Duration::from_millis(limits.call.question_timeout_ms);
        Self { calls: Mutex::default(), kept_for: timeout.saturating_add(GRACE) }
    }

    fn calls(&self) -> MutexGuard<'_, HashMap<String, Parked>> {
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|_, parked| parked.since.elapsed() < self.kept_for);
        calls
    }

    /// Gives the `requestState`. If too many are parked, the oldest call is cancelled.
    pub(super) fn park(&self, call: Call, question: Question) -> String {
        let (mut calls, state) = (self.calls(), question.id().to_owned());
        if calls.len() >= MAX_PARKED {
            let oldest = calls.values().map(|parked| parked.since).min();
            calls.retain(|_, parked| Some(parked.since) != oldest);
        }
        calls.insert(state.clone(), Parked { call, question, since: Instant::now() });
        state
    }

    /// A state works once, and only for the tool that it came from.
    pub(super) fn take(&self, state: &str, tool: &str) -> Option<(Call, Question)> {
        let mut calls = self.calls();
        calls.get(state).filter(|parked| parked.call.name() == tool)?;
        calls.remove(state).map(|parked| (parked.call, parked.question))
    }
}
