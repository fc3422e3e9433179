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
pub(super) struct Taken {
    amount: usize,
    /// By all of the user's requests.
    used: Arc<AtomicUsize>,
    most: usize,
    what: &'static str,
}

impl Share {
    /// Takes one.
    pub(super) fn take(&self, user: &User, resource: Resource) -> Result<Taken> {
        let mut taken = self.none_of(user, resource);
        taken.grow(1).map(|()| taken)
    }

    pub(super) fn none_of(&self, user: &User, resource: Resource) -> Taken {
        let calls = usize::from(user.calls());
        let (most, what) = match resource {
            Resource::Requests => (calls, "requests in progress"),
            Resource::Streams => (calls + SPARE_STREAMS, "streams open"),
            Resource::BodyBytes => (BODY_BYTES, "bytes of requests in progress"),
            Resource::Turns => (TURNS, "turns in progress"),
            Resource::Webhooks => (WEBHOOKS, "webhooks in progress"),
        };
        Taken { amount: 0, used: self.0[resource as usize].clone(), most, what }
    }
}

impl Taken {
    /// A user's only part is never too large, since each has a limit of its own.
    pub(super) fn grow(&mut self, more: usize) -> Result<()> {
        let Self { amount, most, what, .. } = *self;
        let add = |used: usize| Some(used + more).filter(|sum| used == amount || *sum <= most);
        self.used.fetch_update(Relaxed, Relaxed, add).map_err(|_| {
            let message = format!("this user is at their limit of {what}, which is {most}; try again when one has ended");
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too-many-requests", message)
        })?;
        self.amount += more;
        Ok(())
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.used.fetch_sub(self.amount, Relaxed);
    }
}
