//! Work that no request starts: tasks, webhooks, reminders, and events for consumers.

mod delivery;
mod firing;
mod forwarding;
mod schedule;
mod stepper;
mod webhooks;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle, JoinSet};
use tokio_util::sync::CancellationToken;

pub(crate) use delivery::DELIVERIES_AT_ONCE;
pub use firing::ScheduledTask;
pub use stepper::Stepper;
pub use webhooks::{WebhookEndpoint, WebhookReply};

use crate::base::blocking;
use crate::dispatch::Dispatcher;
use crate::events::{EventSender, Relay};
use crate::extensions::ExtensionManager;
use crate::management::PluginManager;
use crate::registry::Registry;
use crate::services::Services;
use crate::store::{Store, Watch};
use crate::{Clock, Error, ErrorKind, HostEvent, PluginId, Result};

/// The wait before trying again after the store failed, or another process held a lock.
const RETRY: Duration = Duration::from_secs(2);
/// The longest pause between two rounds of the timer loop while there is work.
const LONGEST_REST: Duration = Duration::from_millis(100);
/// The least time between searches for expired files. The timer loop never wakes just for this.
const SWEEP_MS: u64 = 3_600_000;
/// If more reminders than this are due at once, they are combined into one notification.
const SEPARATE_REMINDERS: usize = 3;

/// Does a host's background work: all the time once it is started, or a step at a time on request.
pub(crate) struct BackgroundWork {
    pub(crate) store: Arc<Store>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) services: Arc<Services>,
    pub(crate) extensions: Arc<ExtensionManager>,
    pub(crate) plugins: Arc<PluginManager>,
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) events: EventSender,
    pub(crate) relay: Relay,
    pub(crate) clock: Clock,
    pub(crate) delivery_slots: Semaphore,
}

/// A started host's background work. Dropping it stops that work at once; what was cut short runs
/// again the next time.
#[derive(Debug)]
#[must_use = "background work stops when this is dropped"]
pub struct Background {
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Background {
    /// Starts nothing new, waits for the calls that are running, and deactivates extensions.
    pub async fn shutdown(mut self) {
        self.stop.cancel();
        if let Err(error) = (&mut self.task).await {
            tracing::warn!("background work ended abruptly: {error}");
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl BackgroundWork {
    pub(crate) fn start(self: &Arc<Self>) -> Result<Background> {
        let runtime = tokio::runtime::Handle::try_current().map_err(|error| {
            Error::new(
                ErrorKind::Usage,
                "background work needs a tokio runtime; start it inside one",
            )
            .with_source(error)
        })?;
        // Watching can fail: the OS limits each user's file watchers, and a server may have more
        // hosts than that.
        let watcher = self.store.signal.watch().inspect_err(|error| {
            tracing::warn!(
                "other processes' changes are polled for, as they cannot be watched: {error}"
            )
        });
        let (work, stop, transient_events) =
            (self.clone(), CancellationToken::new(), self.relay.subscribe());
        let stopping = stop.clone();
        let task = runtime.spawn(async move {
            let (_, _, _leadership) = tokio::join!(
                run_timers(&work, watcher.ok(), &stopping),
                forwarding::run(&work, transient_events, &stopping),
                acquire_leadership(&work, &stopping)
            );
            work.extensions.stop_all().await;
        });
        Ok(Background { stop, task })
    }

    async fn announce_reminders(&self) -> Result<()> {
        let due = self.services.reminders.take_due().await.map_err(Error::from_service)?;
        // Send these before any `await`. The reminders are already marked as raised, so they would
        // be lost if this future were dropped.
        for reminder in &due {
            let (id, title) = (reminder.id.clone(), reminder.title.clone());
            self.events.send(HostEvent::ReminderDue { id, title });
        }
        let notifications = &self.services.notifications;
        if due.len() > SEPARATE_REMINDERS {
            let titles = due[..SEPARATE_REMINDERS].iter().map(|reminder| reminder.title.as_str());
            let body = titles.chain(["…"]).collect::<Vec<_>>().join("\n");
            notifications.announce(&format!("{} reminders", due.len()), &body).await;
            return Ok(());
        }
        for reminder in &due {
            notifications.announce("Reminder", &reminder.title).await;
        }
        Ok(())
    }

    async fn remove_expired_files(&self) {
        let files = self.services.file_store.clone();
        if let Err(error) = blocking(move || files.remove_expired(|| Duration::MAX)).await {
            tracing::warn!("an expired file cannot be deleted: {error}");
        }
    }

    /// The first time after `after` at which there is something to do.
    async fn next_work(&self, after: i64) -> Result<Option<i64>> {
        let stored = self.store.next_due(after)?;
        let reminder = self.services.reminders.next_due().await.map_err(Error::from_service)?;
        Ok(stored.into_iter().chain(reminder).min())
    }
}

/// Sleeps until something is due or changed. Each plugin's deliveries get a task of their own, so
/// that a slow plugin holds up no other.
async fn run_timers(
    work: &Arc<BackgroundWork>,
    mut watch: Option<Watch>,
    stop: &CancellationToken,
) {
    let mut changes = work.store.signal.subscribe();
    let mut workers = JoinSet::new();
    let mut busy: HashMap<tokio::task::Id, PluginId> = HashMap::new();
    let mut swept = i64::MIN;
    while !stop.is_cancelled() {
        let (now, started) = (work.clock.millis(), Instant::now());
        let is_watching = watch.as_mut().is_some_and(|watch| watch.renew().is_ok());
        while let Some(ended) = workers.try_join_next_with_id() {
            busy.remove(&task_id(ended));
        }
        let round = async {
            work.plugins.reconcile()?;
            work.extensions.start_missing()?;
            work.fire_due(now).await?;
            let has_worker: HashSet<_> = busy.values().cloned().collect();
            for plugin in work.store.plugins_with_due_deliveries(now)? {
                if !has_worker.contains(&plugin) {
                    busy.insert(
                        workers
                            .spawn(run_deliveries(work.clone(), plugin.clone(), stop.clone()))
                            .id(),
                        plugin,
                    );
                }
            }
            if now.abs_diff(swept) >= SWEEP_MS {
                swept = now;
                work.remove_expired_files().await;
            }
            work.announce_reminders().await?;
            work.next_work(now).await
        };
        let next =
            round.await.inspect_err(|error| tracing::warn!("background work is held up: {error}"));
        // Every delivery signals a change. Resting for as long as the round took keeps a flood of them
        // from taking up a worker with rounds.
        stop.run_until_cancelled(tokio::time::sleep(started.elapsed().min(LONGEST_REST))).await;
        let wait = async {
            match next {
                Ok(Some(time)) if time > now => work.clock.sleep_until(time, now).await,
                Ok(None) => std::future::pending().await,
                // Wait instead of spinning, since a provider's `next_due` may keep reporting a past
                // time for which `take_due` returns nothing.
                Ok(Some(_)) | Err(_) => tokio::time::sleep(RETRY).await,
            }
        };
        tokio::select! {
            () = wait => {}
            _ = changes.changed() => {}
            () = tokio::time::sleep(RETRY), if !is_watching => {}
            () = stop.cancelled() => {}
            Some(ended) = workers.join_next_with_id() => drop(busy.remove(&task_id(ended))),
        }
    }
    while workers.join_next().await.is_some() {}
}

fn task_id(ended: Result<(tokio::task::Id, ()), JoinError>) -> tokio::task::Id {
    ended.map_or_else(|error| error.id(), |(id, ())| id)
}

async fn run_deliveries(work: Arc<BackgroundWork>, plugin: PluginId, stop: CancellationToken) {
    if let Err(error) = work.deliver_due(&plugin, &stop, drop).await {
        tracing::warn!("the events of {plugin} are held up: {error}");
        stop.run_until_cancelled(tokio::time::sleep(RETRY)).await;
    }
}

/// Waits to become the one process that runs extensions' channels and cron jobs.
async fn acquire_leadership(
    work: &BackgroundWork,
    stop: &CancellationToken,
) -> Option<impl Sized + use<>> {
    let acquire = async {
        loop {
            match work.store.try_lock_leader() {
                // A tuple's fields drop in order, so leadership ends before the lock is released.
                Ok(Some(lock)) => return (work.extensions.become_leader(), lock),
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!("extensions' channels and cron jobs cannot start: {error}")
                }
            }
            tokio::time::sleep(RETRY).await;
            // Leadership only matters to extensions, so stop polling while there are none.
            work.extensions.wait_for_any_supervisor().await;
        }
    };
    stop.run_until_cancelled(acquire).await
}
