//! A phone's side of the notification hub: it posts notifications, and carries out plugins' commands.

use async_trait::async_trait;
use chattree_host::providers::{HubStatus, NotificationSource};
use chattree_host::{Caller, ServiceError};

use crate::api::input::{Body, Path};
use crate::api::link::Client;
use crate::api::reply::EventStream;
use crate::api::{Api, Result};
use crate::wire::bridge::{BridgeCommand, BridgeStatus, CommandResult, DeviceNotification};

struct Device(Client<BridgeCommand, CommandResult>);

impl Device {
    /// `command` is given its id and the plugin's.
    async fn ask(
        &self,
        caller: &Caller,
        command: impl FnOnce(String, String) -> BridgeCommand,
    ) -> Result<(), ServiceError> {
        match self.0.ask(|id| command(id, caller.plugin_id().to_string())).await?.error {
            None => Ok(()),
            Some(error) => Err(ServiceError::Failed(format!("the device says: {error:.1000}"))),
        }
    }
}

#[async_trait]
impl NotificationSource for Device {
    async fn reply(
        &self,
        caller: &Caller,
        logical_id: &str,
        message: &str,
    ) -> Result<(), ServiceError> {
        let (logical_id, message) = (logical_id.to_owned(), message.to_owned());
        self.ask(caller, |id, plugin| BridgeCommand::Reply { id, plugin, logical_id, message })
            .await
    }

    async fn dismiss(&self, caller: &Caller, logical_id: &str) -> Result<(), ServiceError> {
        let logical_id = logical_id.to_owned();
        self.ask(caller, |id, plugin| BridgeCommand::Dismiss { id, plugin, logical_id }).await
    }

    async fn invoke_action(
        &self,
        caller: &Caller,
        logical_id: &str,
        index: u32,
    ) -> Result<(), ServiceError> {
        let logical_id = logical_id.to_owned();
        self.ask(caller, |id, plugin| BridgeCommand::InvokeAction { id, plugin, logical_id, index })
            .await
    }

    async fn open_settings(&self, caller: &Caller) -> Result<bool, ServiceError> {
        Ok(self.ask(caller, |id, plugin| BridgeCommand::OpenSettings { id, plugin }).await.is_ok())
    }
}

pub(super) async fn attach(api: Api, (): ()) -> Result<EventStream<BridgeCommand>> {
    api.home.bridge.connect(&api, |client| api.host.notification_hub().attach(Device(client)))
}

pub(super) async fn answer(
    api: Api,
    (Path(id), Body(result)): (Path, Body<CommandResult>),
) -> Result<()> {
    api.home.bridge.answer(&id, result)
}

pub(super) async fn set_status(
    api: Api,
    Body(BridgeStatus { status }): Body<BridgeStatus>,
) -> Result<()> {
    let hub = api.host.notification_hub();
    if hub.status() == HubStatus::Unsupported {
        let message = "no device is attached; open /v1/bridge/commands first";
        return Err(chattree_host::Error::new(chattree_host::ErrorKind::Conflict, message).into());
    }
    hub.set_status(status.into());
    Ok(())
}

pub(super) async fn post(api: Api, Body(notification): Body<DeviceNotification>) -> Result<()> {
    Ok(api.host.notification_hub().post(notification.read()?)?)
}

/// Removing an unknown notification is no error: a plugin's dismissal has already removed it.
pub(super) async fn remove(api: Api, Path(logical_id): Path) -> Result<()> {
    api.host.notification_hub().remove(&logical_id);
    Ok(())
}

pub(super) async fn remove_all(api: Api, (): ()) -> Result<()> {
    api.host.notification_hub().remove_all();
    Ok(())
}
