//! The user's reminders.

use std::sync::Arc;

use jiff::Timestamp;

use super::quota::Quota;
use super::{Dependencies, Result, Service, bind};
use crate::base::panics::contain;
use crate::base::text::quoted;
use crate::base::{CapabilitySet, check};
use crate::limits::NoteLimits;
use crate::providers::home::HomeReminders;
use crate::providers::{CurrentProviders, Reminder, RemindersProvider};
use crate::store::Store;
use crate::{Caller, Clock, PluginId, ServiceError};

const DEFAULT_RESULTS: usize = 50;

bind!(reminders {
    async fn list_reminders(pending_only: bool, limit: Option<u32>) -> Result<Vec<Reminder>> = [RemindersRead];
    async fn get(id: String) -> Result<Reminder> = [RemindersRead];
    async fn create(title: String, scheduled_at: Option<i64>) -> Result<Reminder> = [RemindersCreate];
    async fn update(id: String, title: Option<String>, scheduled_at: Option<i64>) -> Result<Reminder> = [RemindersUpdate];
    async fn complete(id: String) -> Result<Reminder> = [RemindersComplete];
    async fn delete(id: String) -> Result<()> = [RemindersDelete];
});

pub(crate) struct Reminders {
    providers: CurrentProviders,
    /// Its reminders are raised even while another provider is attached.
    built: Arc<dyn RemindersProvider>,
    store: Arc<Store>,
    clock: Clock,
    limits: NoteLimits,
    quota: Quota,
}

impl Service for Reminders {
    fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { providers, store, clock, limits, .. } = dependencies;
        Self {
            providers: providers.clone(),
            built: providers
                .built()
                .reminders
                .clone()
                .unwrap_or_else(|| Arc::new(HomeReminders(store.clone()))),
            store: store.clone(),
            clock: clock.clone(),
            limits: limits.notes,
            quota: Quota::new("reminders", limits.notes.per_plugin),
        }
    }

    fn release(&self, plugin: &PluginId, _: CapabilitySet) {
        self.quota.forget(plugin);
    }
}

impl Reminders {
    /// The pending reminders that have fallen due, each once across processes and again if it is
    /// rescheduled.
    pub(crate) async fn take_due(&self) -> Result<Vec<Reminder>> {
        contain("raising reminders", self.built.take_due(self.clock.millis())).await
    }

    /// When [`Self::take_due`] next has something to return. The store's signal is raised when a
    /// plugin changes that time.
    pub(crate) async fn next_due(&self) -> Result<Option<i64>> {
        contain("raising reminders", self.built.next_due()).await
    }

    fn provider(&self) -> Arc<dyn RemindersProvider> {
        self.providers.get(|it| &it.reminders).unwrap_or_else(|| self.built.clone())
    }

    async fn list_reminders(
        &self,
        caller: &Caller,
        pending_only: bool,
        limit: Option<u32>,
    ) -> Result<Vec<Reminder>> {
        let limit = check::result_count(limit, DEFAULT_RESULTS, self.limits.results);
        let mut reminders = self.provider().list(caller, pending_only, limit).await?;
        reminders.truncate(limit);
        Ok(reminders)
    }

    async fn get(&self, caller: &Caller, id: String) -> Result<Reminder> {
        self.provider().get(caller, &id).await?.ok_or_else(|| missing(&id))
    }

    async fn create(
        &self,
        caller: &Caller,
        title: String,
        scheduled_at: Option<i64>,
    ) -> Result<Reminder> {
        self.check(Some(&title), scheduled_at)?;
        let provider = self.provider();
        let _quota_guard =
            self.quota.admit(caller.plugin_id(), || provider.count_created(caller)).await?;
        let reminder = provider.create(caller, title, scheduled_at).await?;
        self.signal_change(scheduled_at);
        Ok(reminder)
    }

    async fn update(
        &self,
        caller: &Caller,
        id: String,
        title: Option<String>,
        scheduled_at: Option<i64>,
    ) -> Result<Reminder> {
        self.check(title.as_deref(), scheduled_at)?;
        let reminder = self
            .provider()
            .update(caller, &id, title, scheduled_at)
            .await?
            .ok_or_else(|| missing(&id))?;
        self.signal_change(scheduled_at);
        Ok(reminder)
    }

    async fn complete(&self, caller: &Caller, id: String) -> Result<Reminder> {
        let reminder = self.provider().complete(caller, &id).await?.ok_or_else(|| missing(&id))?;
        self.signal_change(reminder.scheduled_at);
        Ok(reminder)
    }

    async fn delete(&self, caller: &Caller, id: String) -> Result<()> {
        self.provider()
            .delete(caller, &id)
            .await?
            .then(|| self.store.signal.raise())
            .ok_or_else(|| missing(&id))
    }

    /// Wakes whichever process waits for the next reminder, if the change involved a scheduled
    /// time.
    fn signal_change(&self, scheduled_at: Option<i64>) {
        if scheduled_at.is_some() {
            self.store.signal.raise();
        }
    }

    fn check(&self, title: Option<&str>, scheduled_at: Option<i64>) -> Result<()> {
        if let Some(title) = title {
            check::not_blank("a reminder's title", title)?;
            check::chars("a reminder's title", title, self.limits.title_chars)?;
        }
        match scheduled_at.filter(|millis| Timestamp::from_millisecond(*millis).is_err()) {
            Some(millis) => Err(ServiceError::InvalidArgument(format!(
                "a reminder's time, {millis}, is outside the years -9999 to 9999; give milliseconds since 1970"
            ))),
            None => Ok(()),
        }
    }
}

fn missing(id: &str) -> ServiceError {
    ServiceError::NotFound(format!(
        "no reminder has the id {}; list the reminders to get their ids",
        quoted(id)
    ))
}
