//! Opens closed homes when they have work, and tells open ones of changes to the shared plugins.

use std::sync::Arc;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::home::Purpose;
use super::pool::{LONGEST_SLEEP_MS, Pool};
use crate::background::RETRY;
use crate::base::blocking;
use crate::store::UserRow;
use crate::{ErrorKind, HostEvent, Result};

/// The wait before a home that could not be opened is tried again.
const RETRY_MS: i64 = 10_000;

pub(super) async fn run(pool: Arc<Pool>, stop: CancellationToken) {
    let (store, mut wakes) = (pool.store(), JoinSet::new());
    let (mut changes, mut shared) = (store.signal.subscribe(), pool.offer.current().ok());
    while !stop.is_cancelled() {
        let latest = pool.offer.current().ok();
        if latest.as_ref().map(Arc::as_ptr) != shared.as_ref().map(Arc::as_ptr) {
            shared = latest;
            let pool = pool.clone();
            blocking(move || announce_shared(&pool)).await;
        }
        while wakes.try_join_next().is_some() {}
        let now = store.clock().millis();
        let next = wake_due(&pool, &mut wakes, now).await;
        let wait = async {
            match next {
                Ok(Some(time)) => store.clock().sleep_until(time, now).await,
                Ok(None) => std::future::pending().await,
                Err(error) => {
                    // `Busy` is another process that has the users, perhaps until it has drained.
                    if error.kind() != ErrorKind::Busy {
                        tracing::warn!("users' tasks are held up: {error}");
                    }
                    tokio::time::sleep(RETRY).await;
                }
            }
        };
        tokio::select! {
            () = wait => {}
            _ = changes.changed() => {}
            () = pool.closed.notified() => {}
            Some(_) = wakes.join_next() => {}
            () = stop.cancelled() => {}
        }
    }
    pool.close_all().await;
}

/// Gives the time at which to look again. None if only a change or the end of a wake can bring work.
async fn wake_due(pool: &Arc<Pool>, wakes: &mut JoinSet<()>, now: i64) -> Result<Option<i64>> {
    let store = pool.store();
    if store.users_after("", 1)?.is_empty() {
        return Ok(None);
    }
    pool.take_charge()?;
    let Some((first, last)) = store.wake_times()? else { return Ok(None) };
    // These were planned under a clock that was ahead.
    if last > now + 2 * LONGEST_SLEEP_MS {
        store.writer().await?.wake_users_planned_after(now + LONGEST_SLEEP_MS)?;
        return Ok(Some(now));
    }
    // The other places are left to requests.
    let room = pool.max_open.div_ceil(4).saturating_sub(wakes.len());
    if first > now || room == 0 {
        return Ok(Some(first).filter(|_| room > 0));
    }
    let due = store.writer().await?.take_due_users(now, now + RETRY_MS, room)?;
    for user in due {
        wakes.spawn(wake(pool.clone(), user));
    }
    Ok(Some(now))
}

async fn wake(pool: Arc<Pool>, user: UserRow) {
    let work = async {
        let home = pool.open(&user, Purpose::Tasks).await?;
        let run = async { home.host().settle().await.and(home.host().run_due().await.map(drop)) };
        tokio::select! {
            outcome = run => outcome,
            () = home.closing() => Ok(()),
        }
    };
    if let Err(error) = work.await {
        tracing::warn!(user = &*user.id, "a user's tasks are held up: {error}");
    }
    pool.close_if_idle(&user.folder);
}

/// An open home may be running an extension that has been replaced, and a closed one may be followed.
fn announce_shared(pool: &Pool) {
    let hosts: Vec<_> = pool.open_homes().values().map(|home| home.host.clone()).collect();
    for host in hosts {
        if let Err(error) = host.0.plugins.reconcile() {
            tracing::warn!("{} lags behind the shared plugins: {error}", host.home().display());
        }
    }
    pool.channels().iter().for_each(|channel| channel.send(HostEvent::PluginsChanged));
}
