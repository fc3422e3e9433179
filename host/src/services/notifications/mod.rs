//! Local notifications, and the hub of those from the user's device.

mod device;
mod local;

use std::sync::Arc;

use chattree_wit::host::notifications::{
    ActionTarget, DeviceNotification, HubStatus, NotificationFilter, Receipt, Severity,
};

use super::{Dependencies, Logs, Result, Service, bind};
use crate::Clock;
use crate::events::EventSender;
use crate::limits::NotificationLimits;
use crate::providers::{CurrentProviders, NotificationHub};
use crate::store::Store;

bind!(notifications {
    async fn send(title: String, body: Option<String>) -> Result<Receipt> = [NotificationsSend];
    async fn cancel(id: u32) -> Result<bool> = [NotificationsSend];
    async fn notify(severity: Severity, title: String, message: String) = [] or_maybe [NotificationsSend];
    async fn play_sound(sound: String) = [] or_maybe [NotificationsSend];
    async fn get_status() -> Result<HubStatus> = [NotificationsQuery | NotificationsRead];
    async fn subscribe() -> Result<HubStatus> = [NotificationsRead];
    async fn open_settings() -> Result<bool> = [NotificationsQuery | NotificationsRead];
    async fn get_active(filter: NotificationFilter, include_recent: bool) -> Result<Vec<DeviceNotification>> = [NotificationsQuery];
    async fn get_recent(filter: NotificationFilter) -> Result<Vec<DeviceNotification>> = [NotificationsQuery];
    async fn reply(logical_id: String, message: String) -> Result<()> = [NotificationsReply];
    async fn dismiss(logical_id: String) -> Result<()> = [NotificationsAction];
    async fn invoke_action(target: ActionTarget, package_name: Option<String>) -> Result<String> = [NotificationsAction];
});

pub(crate) struct Notifications {
    store: Arc<Store>,
    clock: Clock,
    events: EventSender,
    logs: Arc<Logs>,
    limits: NotificationLimits,
    providers: CurrentProviders,
    pub(crate) hub: NotificationHub,
}

impl Service for Notifications {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            store: dependencies.store.clone(),
            clock: dependencies.clock.clone(),
            events: dependencies.events.clone(),
            logs: dependencies.logs.clone(),
            limits: dependencies.limits.notifications,
            providers: dependencies.providers.clone(),
            hub: NotificationHub::new(
                dependencies.clock.clone(),
                dependencies.relay.clone(),
                &dependencies.limits,
            ),
        }
    }
}
