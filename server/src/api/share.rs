//! One user's share of what all requests draw on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::http::StatusCode;
use chattree_host::users::User;

use super::{ApiError, Result};

/// For events and devices, beside one for each MCP call.
const SPARE_STREAMS: usize = 8;
const BODY_BYTES: usize = 32 << 20;
const TURNS: usize = 4;
const WEBHOOKS: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Resource {
    Requests,
    Streams,
    BodyBytes,
    Turns,
    Webhooks,
}

/// How much of each resource a user has in use. Their limits may change meanwhile, so it only counts.
#[derive(Default)]
pub(super) struct Share([Arc<AtomicUsize>; 5]);

/// Gives its part back when it is dropped.
pub(super) struct Taken(Arc<AtomicUsize>, usize);

impl Share {
    /// A first part is never too large, since each has a limit of its own.
    pub(super) fn take(&self, user: &User, resource: Resource, amount: usize) -> Result<Taken> {
        let calls = usize::from(user.calls());
        let (most, what) = match resource {
            Resource::Requests => (calls, "requests in progress"),
            Resource::Streams => (calls + SPARE_STREAMS, "streams open"),
            Resource::BodyBytes => (BODY_BYTES, "bytes of requests in progress"),
            Resource::Turns => (TURNS, "turns in progress"),
            Resource::Webhooks => (WEBHOOKS, "webhooks in progress"),
        };
        let used = &self.0[resource as usize];
        let add = |used: usize| Some(used + amount).filter(|sum| used == 0 || *sum <= most);
        used.fetch_update(Relaxed, Relaxed, add).map(|_| Taken(used.clone(), amount)).map_err(
            |_| {
                let message =
                    format!("one user may have {most} {what}; try again when one has ended");
                ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too-many-requests", message)
            },
        )
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}
