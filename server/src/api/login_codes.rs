//! The codes of one-time links to the console.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Token;

const LIFETIME: Duration = Duration::from_mins(10);

/// Those that have not been used, each with the time when it was made.
#[derive(Clone, Default)]
pub(crate) struct LoginCodes(Arc<Mutex<Vec<(Token, Instant)>>>);

impl LoginCodes {
    pub(crate) fn add(&self, code: Token) {
        self.unexpired().push((code, Instant::now()));
    }

    /// Whether `given` is one of them. It is not the next time.
    pub(super) fn redeem(&self, given: &str) -> bool {
        self.unexpired().extract_if(.., |(code, _)| code.matches(given)).count() > 0
    }

    fn unexpired(&self) -> MutexGuard<'_, Vec<(Token, Instant)>> {
        let mut codes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        codes.retain(|(_, made)| made.elapsed() < LIFETIME);
        codes
    }
}
