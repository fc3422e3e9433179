//! Catches a panic in a provider, or in a library that it uses, so that only one request fails.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use crate::ServiceError;
use crate::base::text::quoted;

/// Runs `work`, and turns its panic into a failure of `action`.
pub(crate) fn contain<T>(
    action: &str,
    work: impl Future<Output = Result<T, ServiceError>>,
) -> impl Future<Output = Result<T, ServiceError>> {
    // Unwinding is safe: the host's locks do not poison, and its transactions roll back as they are
    // dropped.
    AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
        outcome.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
            // The panic message may quote the user's data, so it is logged but not given to the
            // plugin.
            tracing::error!("{action} panicked: {}", quoted(message.unwrap_or_default()));
            Err(ServiceError::Failed(format!(
                "{action} met a fault in the host, not in the plugin; report it with the host's log"
            )))
        })
    })
}
