//! A user's home while it is open, and the hold that keeps it so.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::pool::{Pool, Slot};
use crate::events::Follower;
use crate::store::UserRow;
use crate::{Background, Error, ErrorKind, Host, Result};

pub(super) struct OpenHome {
    pub(super) user: UserRow,
    pub(super) slot: Arc<Slot>,
    pub(super) host: Host,
    pub(super) background: Background,
    pub(super) usage: Arc<Usage>,
    /// Last, so that the home has closed before another takes its place.
    pub(super) _place: OwnedSemaphorePermit,
}

#[derive(Default)]
pub(super) struct Usage {
    pub(super) holds: TaskTracker,
    /// None while it has been opened only for its tasks.
    pub(super) last_request: Mutex<Option<Instant>>,
    /// Tells those who hold it to let go.
    pub(super) closing: CancellationToken,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Request,
    Tasks,
}

impl OpenHome {
    pub(super) fn hold(&self, pool: &Arc<Pool>, purpose: Purpose) -> UserHome {
        UserHome(Arc::new(Hold {
            host: self.host.clone(),
            user: self.user.clone(),
            slot: self.slot.clone(),
            pool: pool.clone(),
            usage: self.usage.clone(),
            purpose,
            _token: self.usage.holds.token(),
        }))
    }

    pub(super) fn is_in_use(&self) -> bool {
        !self.usage.holds.is_empty() || self.host.0.background.is_delivering()
    }

    /// Whether closing it would end nothing.
    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_in_use() && !self.host.0.background.has_standing_work()
    }

    /// How long it must still go unused before it is idle.
    pub(super) fn time_to_idle(&self, idle: Duration) -> Duration {
        match *self.usage.last_request.lock() {
            _ if !self.is_at_rest() => idle.max(Duration::from_millis(10)),
            Some(time) => idle.saturating_sub(time.elapsed()),
            None => Duration::ZERO,
        }
    }
}

/// Keeps a user's home open. Clones share that hold.
#[derive(Clone)]
pub struct UserHome(Arc<Hold>);

struct Hold {
    host: Host,
    user: UserRow,
    slot: Arc<Slot>,
    pool: Arc<Pool>,
    usage: Arc<Usage>,
    purpose: Purpose,
    _token: TaskTrackerToken,
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.purpose == Purpose::Request {
            *self.usage.last_request.lock() = Some(Instant::now());
        }
    }
}

impl UserHome {
    /// The host, with the operator's rights; see [`Host::confined`]. Use it only while you hold this, or
    /// the tasks that it schedules may fire late.
    pub fn host(&self) -> &Host {
        &self.0.host
    }

    /// Completes when the home must close although it is held: the user is being changed or deleted, or the
    /// server is stopping. Cancel your work, and drop this.
    pub fn closing(&self) -> impl Future<Output = ()> + Send + use<> {
        self.0.usage.closing.clone().cancelled_owned()
    }

    /// A hold to keep for hours, as for an attached device. Only a quarter of `limits.users.open_homes` can be
    /// held like this at once.
    pub fn hold_for_long(&self) -> Result<impl Send + Sync + use<>> {
        let permit = self.0.pool.long_holds.clone().try_acquire_owned().map_err(|_| {
            let message = "too many users' homes are being kept open; try again later, or raise limits.users.open_homes";
            Error::new(ErrorKind::Busy, message)
        })?;
        Ok((self.clone(), permit))
    }

    /// As [`Host::follow`], but it neither holds the home open nor ends when that closes. It ends when the
    /// user is deleted or their home is replaced.
    pub fn follow(&self, after: Option<u64>) -> Result<Follower> {
        let Hold { host, user, slot, pool, .. } = &*self.0;
        let (user, pool, kept_slot) = (user.clone(), pool.clone(), slot.clone());
        let open_store = move || {
            // The slot has the channel, which must live as long as the follower.
            let (user, pool, _slot) = (user.clone(), pool.clone(), &kept_slot);
            async move { Ok(pool.open(&user, Purpose::Request).await?.host().0.store.clone()) }
                .boxed()
        };
        Follower::new(&slot.channel, &host.0.store, after, host.1, Box::new(open_store))
    }
}

impl fmt::Debug for UserHome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserHome").field("user", &self.0.user.id).finish_non_exhaustive()
    }
}
