//! Opens users' homes on demand, and closes them when they are idle or their place is needed.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::home::{OpenHome, Purpose, Usage};
use super::{User, UserHome, to_completion, unknown};
use crate::base::{blocking, descriptors};
use crate::events::EventChannel;
use crate::host::Tenancy;
use crate::limits::UserLimits;
use crate::management::Offer;
use crate::store::{FileLock, Store, StoreError, UserRow};
use crate::{Error, ErrorKind, Host, Result};

const MAX_OPEN_BY_DEFAULT: usize = 1024;
const WAIT_FOR_PLACE: Duration = Duration::from_secs(10);
/// How often a request that waits for a place looks for a home that has fallen unused.
const PLACE_POLL: Duration = Duration::from_millis(10);
/// What those who hold a home get to finish, when it must close.
const GRACE: Duration = Duration::from_secs(5);
/// A home is opened at least this often, to delete its expired files. That also makes up for a time of
/// waking that a power loss has taken.
pub(super) const LONGEST_SLEEP_MS: i64 = 24 * 60 * 60 * 1000;
/// Keeps a home whose work stays due from being opened and closed without a pause.
const SHORTEST_SLEEP_MS: i64 = 250;

pub(super) struct Pool {
    pub(super) server: Host,
    pub(super) limits: UserLimits,
    pub(super) offer: Arc<Offer>,
    pub(super) max_open: usize,
    pub(super) long_holds: Arc<Semaphore>,
    /// Notified when a home has closed, and so has a time of waking.
    pub(super) closed: Notify,
    places: Arc<Semaphore>,
    closings: TaskTracker,
    charge: Mutex<Option<FileLock>>,
    /// These two are keyed by the home's folder.
    open: Mutex<HashMap<String, OpenHome>>,
    slots: Arc<Mutex<HashMap<String, Weak<Slot>>>>,
}

/// What is kept of a home while it is open, is being opened or closed, or is followed.
pub(super) struct Slot {
    folder: String,
    all: Arc<Mutex<HashMap<String, Weak<Self>>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
    pub(super) channel: Arc<EventChannel>,
}

/// The right to open, close, replace or delete one home.
pub(super) struct Turn {
    _guard: OwnedMutexGuard<()>,
    slot: Arc<Slot>,
}

impl Slot {
    async fn turn(self: Arc<Self>) -> Turn {
        Turn { _guard: self.turn.clone().lock_owned().await, slot: self }
    }

    fn try_turn(self: &Arc<Self>) -> Option<Turn> {
        Some(Turn { _guard: self.turn.clone().try_lock_owned().ok()?, slot: self.clone() })
    }
}

impl Turn {
    /// Ends the followers of the home.
    pub(super) fn end_events(self) {
        self.slot.channel.close();
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut all = self.all.lock();
        // Another may have taken its place already.
        if all.get(&self.folder).is_some_and(|slot| slot.strong_count() == 0) {
            all.remove(&self.folder);
        }
    }
}

impl Pool {
    pub(super) fn new(server: Host) -> Self {
        let limits = server.limits().users;
        let by_default = || (descriptors::quarter() / 4).min(MAX_OPEN_BY_DEFAULT);
        let max_open =
            limits.open_homes.unwrap_or_else(by_default).clamp(1, Semaphore::MAX_PERMITS);
        Self {
            offer: Offer::new(server.0.store.clone()),
            long_holds: Arc::new(Semaphore::new(max_open.div_ceil(4))),
            places: Arc::new(Semaphore::new(max_open)),
            closed: Notify::new(),
            closings: TaskTracker::new(),
            charge: Mutex::default(),
            open: Mutex::default(),
            slots: Arc::default(),
            server,
            limits,
            max_open,
        }
    }

    pub(super) fn store(&self) -> &Arc<Store> {
        &self.server.0.store
    }

    pub(super) fn describe(&self, row: UserRow) -> User {
        User { limits: row.limits(self.limits), row }
    }

    pub(super) fn open_homes(&self) -> MutexGuard<'_, HashMap<String, OpenHome>> {
        self.open.lock()
    }

    /// The channels of all homes that are open or followed.
    pub(super) fn channels(&self) -> Vec<Arc<EventChannel>> {
        let slots: Vec<_> = self.slots.lock().values().cloned().collect();
        slots.iter().filter_map(Weak::upgrade).map(|slot| slot.channel.clone()).collect()
    }

    /// `user` as they are now, unless their home has been deleted or replaced.
    pub(super) fn current(&self, user: &UserRow) -> Result<UserRow> {
        let now = self.store().user(&user.id)?.ok_or_else(|| unknown(&user.id))?;
        let replaced =
            || Error::new(ErrorKind::Busy, "the user's home was replaced just now; try again");
        Some(now).filter(|now| now.folder == user.folder).ok_or_else(replaced)
    }

    /// Makes this the one process that opens users' homes, and finishes what the last one left undone.
    pub(super) fn take_charge(self: &Arc<Self>) -> Result<()> {
        let mut charge = self.charge.lock();
        if charge.is_some() {
            return Ok(());
        }
        let lock = self.store().try_lock_users()?.ok_or_else(|| {
            let message =
                "another process serves this home's users; stop it, or send requests to it";
            Error::new(ErrorKind::Busy, message)
        })?;
        self.store().blocking_writer()?.wake_users_left_open()?;
        let (pool, abandoned) = (self.clone(), self.store().abandoned_folders()?);
        if !abandoned.is_empty() {
            std::thread::spawn(move || {
                abandoned.iter().for_each(|folder| pool.discard_folder(folder))
            });
        }
        *charge = Some(lock);
        self.closed.notify_one();
        Ok(())
    }

    /// Deletes a folder that has been abandoned.
    pub(super) fn remove_folder(&self, name: &str) -> Result<(), StoreError> {
        match std::fs::remove_dir_all(self.store().user_folder(name)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
            _ => self.store().blocking_writer()?.forget_folder(name),
        }
    }

    pub(super) fn discard_folder(&self, name: &str) {
        if let Err(error) = self.remove_folder(name) {
            tracing::warn!("a folder that is no user's stays until the next start: {error}");
        }
    }

    fn slot(&self, folder: &str) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        slots.get(folder).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::new(Slot {
                folder: folder.to_owned(),
                all: self.slots.clone(),
                turn: Arc::default(),
                channel: EventChannel::new(self.server.limits()),
            });
            slots.insert(folder.to_owned(), Arc::downgrade(&slot));
            slot
        })
    }

    pub(super) async fn open(
        self: &Arc<Self>,
        user: &UserRow,
        purpose: Purpose,
    ) -> Result<UserHome> {
        let held = self.open.lock().get(&user.folder).map(|home| home.hold(self, purpose));
        let home = match held {
            Some(home) => home,
            None => to_completion(self.clone().open_closed(user.clone(), purpose)).await?,
        };
        home.host().0.plugins.reconcile()?;
        Ok(home)
    }

    async fn open_closed(self: Arc<Self>, user: UserRow, purpose: Purpose) -> Result<UserHome> {
        self.take_charge()?;
        let turn = self.slot(&user.folder).turn().await;
        if let Some(home) = self.open.lock().get(&user.folder) {
            return Ok(home.hold(&self, purpose));
        }
        let place = self.wait_for_place().await?;
        let (pool, user, channel) = (self.clone(), self.current(&user)?, turn.slot.channel.clone());
        let (server, offer) = (self.server.clone(), self.offer.clone());
        let tenancy = Tenancy { server, offer, channel, user: user.clone() };
        let host = blocking(move || {
            let folder = tenancy.user.folder.clone();
            let host = tenancy.open()?;
            host.0.plugins.reconcile()?;
            pool.store().blocking_writer()?.mark_user_open(&folder)?;
            Ok::<_, Error>(host)
        })
        .await?;
        let background = tracing::error_span!(parent: None, "home", user = &*user.id)
            .in_scope(|| host.start())?;
        let (folder, usage) = (user.folder.clone(), Arc::<Usage>::default());
        let idle_timer = close_when_idle(Arc::downgrade(&self), folder.clone(), usage.clone());
        let home =
            OpenHome { user, slot: turn.slot.clone(), host, background, usage, _place: place };
        let held = home.hold(&self, purpose);
        self.open.lock().insert(folder, home);
        tokio::spawn(idle_timer);
        // Half of the places are kept free, so that a request seldom waits for a home to close. So are half of
        // the slots for extensions, for which two homes close as one opens.
        let keep = match self.server.runtime().has_half_of_resident_slots_free() {
            true => usize::MAX,
            false => self.open.lock().len().saturating_sub(2),
        };
        self.close_surplus(keep.min(self.max_open.div_ceil(2)), OpenHome::is_at_rest);
        Ok(held)
    }

    async fn wait_for_place(self: &Arc<Self>) -> Result<OwnedSemaphorePermit> {
        let (mut place, start) = (pin!(self.places.clone().acquire_owned()), Instant::now());
        while start.elapsed() < WAIT_FOR_PLACE {
            if self.places.available_permits() == 0 {
                self.close_surplus(self.max_open / 2, OpenHome::is_at_rest);
                // Standing work ends only if no other place is coming free.
                self.close_surplus(self.max_open - 1, |home| !home.is_in_use());
            }
            if let Ok(place) = timeout(PLACE_POLL, &mut place).await {
                return place.map_err(|_| {
                    Error::new(ErrorKind::Busy, "the server is stopping; try again shortly")
                });
            }
        }
        let message = format!(
            "the homes of {} other users are in use; try again shortly, or raise limits.users.open_homes",
            self.max_open
        );
        Err(Error::new(ErrorKind::Busy, message))
    }

    /// Closes homes that `may_close` until `keep` are left, those asked for longest ago first.
    fn close_surplus(self: &Arc<Self>, keep: usize, may_close: fn(&OpenHome) -> bool) {
        let mut open = self.open.lock();
        let Some(surplus @ 1..) = open.len().checked_sub(keep) else { return };
        let mut unused: Vec<_> = (open.values().filter(|home| may_close(home)))
            .map(|home| (*home.usage.last_request.lock(), home.user.folder.clone()))
            .collect();
        unused.sort_unstable();
        for (_, folder) in unused.into_iter().take(surplus) {
            self.begin_closing(&mut open, &folder);
        }
    }

    /// Gives how long to wait before asking again, or none if the home is no longer open.
    pub(super) fn close_if_idle(self: &Arc<Self>, folder: &str) -> Option<Duration> {
        let mut open = self.open.lock();
        let left = open.get(folder)?.time_to_idle(Duration::from_millis(self.limits.idle_ms));
        (!left.is_zero() || !self.begin_closing(&mut open, folder)).then(|| left.max(PLACE_POLL))
    }

    /// False if somebody else has the home's turn.
    fn begin_closing(self: &Arc<Self>, open: &mut HashMap<String, OpenHome>, folder: &str) -> bool {
        let Some(turn) = open.get(folder).and_then(|home| home.slot.try_turn()) else {
            return false;
        };
        let (pool, home) = (self.clone(), open.remove(folder));
        self.closings.spawn(async move {
            pool.close(home, false).await;
            drop(turn);
        });
        true
    }

    /// Closes a home whoever holds it, and keeps it closed until the result is dropped.
    pub(super) async fn take_out(&self, folder: &str) -> Turn {
        let turn = self.slot(folder).turn().await;
        let home = self.open.lock().remove(folder);
        if let Some(OpenHome { usage, .. }) = &home {
            usage.holds.close();
            if timeout(GRACE, usage.holds.wait()).await.is_err() {
                usage.closing.cancel();
                // Whoever goes on holding it must not hold up the operator.
                let _ = timeout(GRACE, usage.holds.wait()).await;
            }
        }
        self.close(home, true).await;
        turn
    }

    /// No home can be opened afterwards.
    pub(super) async fn close_all(&self) {
        self.places.close();
        let folders: Vec<_> = self.slots.lock().keys().cloned().collect();
        futures::future::join_all(folders.iter().map(|folder| self.take_out(folder))).await;
        self.closings.close();
        self.closings.wait().await;
        self.charge.lock().take();
    }

    /// With `resumes`, a home with standing work is opened again as soon as it can be.
    async fn close(&self, home: Option<OpenHome>, resumes: bool) {
        let Some(OpenHome { user, host, background, usage, _place, .. }) = home else { return };
        let closing = async {
            usage.closing.cancel();
            host.0.events.mark_closing();
            let resumes = resumes && host.0.background.has_standing_work();
            host.flush().await;
            background.shutdown().await;
            let (now, followed) = (self.store().clock().millis(), host.0.plugins.followed());
            let due = if resumes {
                Some(now)
            } else {
                host.0.background.next_work(i64::MIN).await.unwrap_or(Some(now))
            };
            let wake_at =
                due.unwrap_or(i64::MAX).clamp(now + SHORTEST_SLEEP_MS, now + LONGEST_SLEEP_MS);
            let (store, offer, folder) =
                (self.store().clone(), self.offer.clone(), user.folder.clone());
            let marked = blocking(move || {
                drop(host);
                store.blocking_writer()?.mark_user_closed(&folder, wake_at)?;
                // A plugin that was enabled meanwhile has woken only the homes that were closed by then.
                if Arc::as_ptr(&offer.current()?) != followed.as_ptr() {
                    store.blocking_writer()?.mark_user_closed(&folder, now + SHORTEST_SLEEP_MS)?;
                }
                Ok::<_, Error>(())
            });
            if let Err(error) = marked.await {
                tracing::warn!(
                    "its tasks wait until it is next opened, or the server restarts: {error}"
                );
            }
        };
        closing.instrument(tracing::error_span!(parent: None, "home", user = &*user.id)).await;
        self.closed.notify_one();
    }
}

async fn close_when_idle(pool: Weak<Pool>, folder: String, usage: Arc<Usage>) {
    let watching = async {
        while let Some(wait) = pool.upgrade().and_then(|pool| pool.close_if_idle(&folder)) {
            tokio::time::sleep(wait).await;
        }
    };
    usage.closing.run_until_cancelled(watching).await;
}
