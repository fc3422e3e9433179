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

use chattree_wit::host::reminders::Reminder;
use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub(crate) use delivery::DELIVERIES_AT_ONCE;
pub use firing::ScheduledTask;
pub use stepper::Stepper;
pub use webhooks::{WebhookEndpoint, WebhookReply};

use crate::base::blocking;
use crate::dispatch::Dispatcher;
use crate::events::{EventSender, Relay};
use crate::extensions::ExtensionManager;
use crate::management::PluginManager;
use crate::registrations::Registrations;
use crate::registry::Registry;
use crate::services::Services;
use crate::store::{Store, Watch};
use crate::{Clock, Error, ErrorKind, HostEvent, PluginId, Result};

/// The wait before trying again after the store failed, or another process held a lock.
pub(crate) const RETRY: Duration = Duration::from_secs(2);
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
    /// Runs `work` on the current tokio runtime. It gets the token that tells it to end.
    pub(crate) fn spawn<F: Future<Output = ()> + Send + 'static>(
        work: impl FnOnce(CancellationToken) -> F,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Handle::try_current().map_err(|error| {
            let message = "background work needs a tokio runtime; start it inside one";
            Error::new(ErrorKind::Usage, message).with_source(error)
        })?;
        let stop = CancellationToken::new();
        Ok(Self { task: runtime.spawn(work(stop.clone()).in_current_span()), stop })
    }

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
        // Only this process has a user's home open.
        let is_shared = self.dispatcher.executor.user.is_none();
        // Watching can fail: the OS limits each user's file watchers, and a server may have more
        // hosts than that.
        let watcher =
            is_shared.then(|| self.store.signal.watch()).transpose().inspect_err(|error| {
                tracing::warn!(
                    "other processes' changes are polled for, as they cannot be watched: {error}"
                )
            });
        let (work, transient_events) = (self.clone(), self.relay.subscribe());
        Background::spawn(|stopping| async move {
            let (_, _, _leadership) = tokio::join!(
                run_timers(&work, watcher.ok().flatten(), is_shared, &stopping),
                forwarding::run(&work, transient_events, &stopping),
                acquire_leadership(&work, &stopping)
            );
            work.extensions.stop_all().await;
        })
    }

    async fn announce_reminders(&self) -> Result<()> {
        let due = self.services.reminders.take_due().await.map_err(Error::from_service)?;
        // Send these before any `await`. The reminders are already marked as raised, so they would
        // be lost if this future were dropped.
        self.send_reminders(&due);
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

    fn send_reminders(&self, due: &[Reminder]) {
        if due.is_empty() {
            return;
        }
        let (writer, mut logging) = (self.store.blocking_writer(), self.events.logging());
        let ids = writer.and_then(|writer| writer.log_reminders(due));
        let ids =
            ids.inspect_err(|error| tracing::warn!("reminders will not be replayed: {error}"));
        let mut ids = ids.unwrap_or_default().into_iter();
        for Reminder { id, title, .. } in due.iter().cloned() {
            logging.send(ids.next(), HostEvent::ReminderDue { id, title });
        }
    }

    /// Whether a task or a webhook is being delivered.
    pub(crate) fn is_delivering(&self) -> bool {
        self.delivery_slots.available_permits() < DELIVERIES_AT_ONCE
    }

    /// Whether closing the host would end something that nothing brings back: a socket, a channel or a
    /// cron job.
    pub(crate) fn has_standing_work(&self) -> bool {
        let has_any = |registrations: &Arc<Registrations>| {
            let items = registrations.items.lock();
            !items.jobs.is_empty() || !items.channels.is_empty()
        };
        self.extensions.directory.all().iter().any(has_any)
            || self.services.websocket.has_any_open()
    }

    async fn remove_expired_files(&self) {
        let files = self.services.file_store.clone();
        if let Err(error) = blocking(move || files.remove_expired(|| Duration::MAX)).await {
            tracing::warn!("an expired file cannot be deleted: {error}");
        }
    }

    /// The first time after `after` at which there is something to do.
    pub(crate) async fn next_work(&self, after: i64) -> Result<Option<i64>> {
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
    is_shared: bool,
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
            work.events.notice_others(&work.store)?;
            work.extensions.start_missing()?;
            work.fire_due(now).await?;
            let has_worker: HashSet<_> = busy.values().cloned().collect();
            for plugin in work.store.plugins_with_due_deliveries(now)? {
                if !has_worker.contains(&plugin) {
                    busy.insert(
                        workers
                            .spawn(
                                run_deliveries(work.clone(), plugin.clone(), stop.clone())
                                    .in_current_span(),
                            )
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
            () = tokio::time::sleep(RETRY), if is_shared && !is_watching => {}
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
