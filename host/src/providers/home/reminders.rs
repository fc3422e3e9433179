//! Reminders in the home's store. They are small and every statement uses an index, so everything
//! runs on the calling thread. With no `await` after the write, cancelling `take_due` cannot lose a
//! reminder.

use std::sync::Arc;

use async_trait::async_trait;

use crate::Caller;
use crate::providers::{Reminder, RemindersProvider, Result};
use crate::store::Store;

pub(crate) struct HomeReminders(pub(crate) Arc<Store>);

#[async_trait]
impl RemindersProvider for HomeReminders {
    async fn list(&self, _: &Caller, pending_only: bool, limit: usize) -> Result<Vec<Reminder>> {
        Ok(self.0.reminders(pending_only, limit)?)
    }

    async fn get(&self, _: &Caller, id: &str) -> Result<Option<Reminder>> {
        Ok(self.0.reminder(id)?)
    }

    async fn count_created(&self, caller: &Caller) -> Result<usize> {
        Ok(self.0.count_reminders_by(caller.plugin_id())?)
    }

    async fn create(
        &self,
        caller: &Caller,
        title: String,
        scheduled_at: Option<i64>,
    ) -> Result<Reminder> {
        Ok(self.0.writer().await?.create_reminder(caller.plugin_id(), title, scheduled_at)?)
    }

    async fn update(
        &self,
        _: &Caller,
        id: &str,
        title: Option<String>,
        scheduled_at: Option<i64>,
    ) -> Result<Option<Reminder>> {
        Ok(self.0.writer().await?.update_reminder(id, title, scheduled_at)?)
    }

    async fn complete(&self, _: &Caller, id: &str) -> Result<Option<Reminder>> {
        Ok(self.0.writer().await?.complete_reminder(id)?)
    }

    async fn delete(&self, _: &Caller, id: &str) -> Result<bool> {
        Ok(self.0.writer().await?.delete_reminder(id)?)
    }

    async fn take_due(&self, now: i64) -> Result<Vec<Reminder>> {
        Ok(self.0.writer().await?.take_due_reminders(now)?)
    }

    async fn next_due(&self) -> Result<Option<i64>> {
        Ok(self.0.next_reminder()?)
    }
}
