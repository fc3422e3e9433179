//! Notifications in both directions: those that plugins show, and those that a device feeds in.

use async_trait::async_trait;
pub use chattree_adapter::{notification_from_json, notification_to_json};
pub use chattree_wit::host::notifications::{
    DeviceNotification, HubStatus, NotificationAction, ThreadMessage,
};

use crate::{Caller, ServiceError};

/// Shows system notifications. Their text comes from plugins, so escape it.
///
/// A failure is logged and fails no call, since the notification is a host event as well.
#[async_trait]
pub trait Notifier: Send + Sync + 'static {
    /// Shows a plugin's notification. No other in this home has the same `id`.
    async fn show(
        &self,
        caller: &Caller,
        id: u32,
        title: &str,
        body: &str,
    ) -> Result<(), ServiceError>;

    /// Takes back a notification, which an earlier process may have shown.
    async fn withdraw(&self, caller: &Caller, id: u32) -> Result<(), ServiceError>;

    /// Shows a notification of the host's own, such as a due reminder.
    async fn announce(&self, title: &str, body: &str) -> Result<(), ServiceError>;
}

/// The device behind a [`NotificationHub`](super::NotificationHub). It is asked only about
/// notifications that are on show and within the plugin's scope.
#[async_trait]
pub trait NotificationSource: Send + Sync + 'static {
    /// Answers a notification inline.
    async fn reply(
        &self,
        caller: &Caller,
        logical_id: &str,
        message: &str,
    ) -> Result<(), ServiceError>;

    /// Clears a notification. On success the hub removes it too.
    async fn dismiss(&self, caller: &Caller, logical_id: &str) -> Result<(), ServiceError>;

    /// Presses the button that was posted with this `index`.
    async fn invoke_action(
        &self,
        caller: &Caller,
        logical_id: &str,
        index: u32,
    ) -> Result<(), ServiceError>;

    /// A plugin wants events. A source that always listens has nothing to do.
    async fn subscribe(&self, _caller: &Caller) -> Result<(), ServiceError> {
        Ok(())
    }

    /// Opens the device's notification access settings, and says whether it has any.
    async fn open_settings(&self, _caller: &Caller) -> Result<bool, ServiceError> {
        Ok(false)
    }
}
