//! The time that one request or handshake may take.

use std::time::Duration;

use super::Result;
use crate::limits::HttpLimits;
use crate::{Caller, ServiceError};

/// The timeout that the plugin asked for, capped by the host's limit. Zero means the default.
pub(crate) fn timeout_of(asked_ms: Option<u64>, limits: &HttpLimits) -> Duration {
    let asked_ms = asked_ms.filter(|asked| *asked > 0);
    Duration::from_millis(asked_ms.unwrap_or(limits.default_timeout_ms).min(limits.max_timeout_ms))
}

/// Runs `work` for at most `timeout` on the call's clock, which stands still while the user is asked
/// for consent. `what` names the work, as in "the request".
pub(crate) async fn within<T>(
    caller: &Caller,
    timeout: Duration,
    what: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let Some(time_left_at_timeout) = caller.time_left().checked_sub(timeout) else {
        // The call's own deadline comes first, and reports itself.
        return work.await;
    };
    let mut work = std::pin::pin!(work);
    loop {
        let left = caller.time_left().saturating_sub(time_left_at_timeout);
        if left.is_zero() {
            return Err(ServiceError::Timeout(format!(
                "{what} took more than {} ms; check the server and the port, or allow more time",
                timeout.as_millis()
            )));
        }
        if let Ok(outcome) = tokio::time::timeout(left, &mut work).await {
            return outcome;
        }
    }
}
