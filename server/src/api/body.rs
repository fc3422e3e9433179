//! Reads a request's body within limits on its size, its pace, and the memory of all bodies.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use super::{ApiError, Result};

/// The deadline moves on by a second for each of this many bytes received, so that a large body can
/// cross a slow link, but a trickle cannot hold a request open.
const BYTES_PER_SECOND: f64 = 64.0 * 1024.0;

/// A request's share of the memory for bodies, which it keeps until it is answered.
pub(super) struct Reservation<'a> {
    budget: &'a Semaphore,
    held: Option<SemaphorePermit<'a>>,
}

impl<'a> Reservation<'a> {
    pub(super) fn of(budget: &'a Semaphore) -> Self {
        Self { budget, held: None }
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        let more = u32::try_from(bytes).ok().and_then(|it| self.budget.try_acquire_many(it).ok());
        let more = more.ok_or_else(|| ApiError::busy("large requests in progress"))?;
        match &mut self.held {
            Some(held) => held.merge(more),
            None => self.held = Some(more),
        }
        Ok(())
    }
}

pub(super) async fn read(
    body: Body,
    limit: usize,
    client_timeout: Duration,
    mut reservation: Option<&mut Reservation<'_>>,
) -> Result<Vec<u8>> {
    if body.size_hint().lower() > limit as u64 {
        return Err(ApiError::too_large(limit));
    }
    let (mut chunks, mut bytes, start) = (body.into_data_stream(), Vec::new(), Instant::now());
    loop {
        let deadline =
            start + client_timeout + Duration::from_secs_f64(bytes.len() as f64 / BYTES_PER_SECOND);
        let Some(chunk) =
            timeout_at(deadline, chunks.next()).await.map_err(|_| ApiError::request_timeout())?
        else {
            return Ok(bytes);
        };
        let chunk = chunk.map_err(|error| {
            ApiError::usage(format!("the body is malformed or cut short: {error}"))
        })?;
        if bytes.len() + chunk.len() > limit {
            return Err(ApiError::too_large(limit));
        }
        reservation.as_mut().map(|reservation| reservation.grow(chunk.len())).transpose()?;
        bytes.extend_from_slice(&chunk);
    }
}
