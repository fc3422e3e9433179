//! Keeps a panic in a provider, or in a library under it, to the one request that met it.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use crate::ServiceError;
use crate::base::text::quoted;

/// Runs `work`, and turns its panic into a failure of `action`.
pub(crate) fn contain<T>(
    action: &str,
    work: impl Future<Output = Result<T, ServiceError>>,
) -> impl Future<Output = Result<T, ServiceError>> {
    // The host's locks do not poison, and its transactions roll back as they are dropped.
    AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
        outcome.unwrap_or_else(|panic| {
            let words = panic.downcast_ref::<String>().map(String::as_str);
            let words = words.or_else(|| panic.downcast_ref::<&str>().copied());
            // The words may quote the user's data, so they go to the log and not to the plugin.
            tracing::error!("{action} panicked: {}", quoted(words.unwrap_or_default()));
            Err(ServiceError::Failed(format!(
                "{action} met a fault in the host, not in the plugin; report it with the host's log"
            )))
        })
    })
}
