//! A phone's side of the notification hub: it posts notifications, and carries out plugins' commands.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use chattree_host::providers::{HubStatus, NotificationSource, notification_from_json};
use chattree_host::{Caller, ServiceError};
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::serve::input::{Body, Path};
use crate::serve::reply::EventStream;
use crate::serve::shapes::DeviceNotification;
use crate::serve::{Api, Refusal, Result};

const QUEUED_COMMANDS: usize = 64;

/// What a plugin asks of the device. The plugin waits until you post the result, or its time is up.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum BridgeCommand {
    /// Answer a notification inline.
    Reply { id: String, plugin: String, logical_id: String, message: String },
    /// Clear a notification.
    Dismiss { id: String, plugin: String, logical_id: String },
    /// Press the button that was posted with this index.
    InvokeAction { id: String, plugin: String, logical_id: String, index: u32 },
    /// Open the device's notification access settings.
    OpenSettings { id: String, plugin: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CommandResult {
    /// Why it failed; leave it out for a success.
    #[schemars(length(max = 1000))]
    error: Option<String>,
}

#[derive(Default)]
pub(in crate::serve) struct Bridge {
    unanswered: Unanswered,
    /// Ends the stream that is attached now.
    current: Mutex<CancellationToken>,
}

/// The commands that a plugin is waiting on, by id.
#[derive(Clone, Default)]
struct Unanswered(Arc<Mutex<HashMap<String, oneshot::Sender<CommandResult>>>>);

impl Unanswered {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, oneshot::Sender<CommandResult>>> {
        let mut commands = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Their calls were cancelled, or ran out of time.
        commands.retain(|_, waiter| !waiter.is_closed());
        commands
    }
}

/// One open stream of commands.
struct Device {
    stream: mpsc::Sender<(String, BridgeCommand)>,
    unanswered: Unanswered,
}

impl Device {
    /// `command` is given its id and the plugin's.
    async fn ask(
        &self,
        caller: &Caller,
        command: impl FnOnce(String, String) -> BridgeCommand,
    ) -> Result<(), ServiceError> {
        // Unlike a counter, it cannot repeat an id from before a restart.
        let id = getrandom::u64().map_err(|error| ServiceError::Failed(error.to_string()))?;
        let (id, (waiter, answer)) = (format!("{id:016x}"), oneshot::channel());
        self.unanswered.lock().insert(id.clone(), waiter);
        let exchange = async {
            self.stream
                .send((id.clone(), command(id, caller.plugin_id().to_string())))
                .await
                .ok()?;
            tokio::select! {
                biased;
                answer = answer => answer.ok(),
                () = self.stream.closed() => None,
            }
        };
        match exchange.await {
            Some(CommandResult { error: None }) => Ok(()),
            Some(CommandResult { error: Some(error) }) => {
                Err(ServiceError::Failed(format!("the device says: {error:.1000}")))
            }
            None => Err(ServiceError::Failed(
                "the device disconnected before it answered; try again when it is back".into(),
            )),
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

/// The device is attached for as long as the stream lives. A newer stream ends it.
pub(super) async fn attach(api: Api, (): ()) -> Result<EventStream<BridgeCommand>> {
    let ((sender, receiver), unanswered) =
        (mpsc::channel(QUEUED_COMMANDS), api.bridge.unanswered.clone());
    let device = Device { stream: sender, unanswered: unanswered.clone() };
    // Held until it is attached, so that of two streams the same one wins here and in the hub.
    let mut current = api.bridge.current.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::take(&mut *current).cancel();
    let state = (receiver, unanswered, api.host.notification_hub().attach(device));
    let commands = stream::unfold(state, |(mut receiver, unanswered, attached)| async move {
        loop {
            let (id, command) = receiver.recv().await?;
            // A reply must not go out after its plugin was told that it failed.
            if unanswered.lock().contains_key(&id) {
                return Some((command, (receiver, unanswered, attached)));
            }
        }
    });
    Ok(EventStream::new(&api, commands.take_until(current.clone().cancelled_owned())))
}

pub(super) async fn answer(
    api: Api,
    (Path(id), Body(result)): (Path, Body<CommandResult>),
) -> Result<()> {
    let waiter = api.bridge.unanswered.lock().remove(&id);
    waiter.and_then(|waiter| waiter.send(result).ok()).ok_or_else(|| {
        Refusal::not_found(
            "no plugin is waiting for this command; it was answered, or its time is up",
        )
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BridgeStatus {
    status: Status,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Status {
    Active,
    Disconnected,
    PermissionRequired,
    Reconnecting,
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
    hub.set_status(match status {
        Status::Active => HubStatus::Active,
        Status::Disconnected => HubStatus::Disconnected,
        Status::PermissionRequired => HubStatus::PermissionRequired,
        Status::Reconnecting => HubStatus::Reconnecting,
    });
    Ok(())
}

pub(super) async fn post(api: Api, Body(notification): Body<DeviceNotification>) -> Result<()> {
    Ok(api.host.notification_hub().post(notification_from_json(&notification.0)?)?)
}

/// One that is not on show is no error: a plugin's dismissal has already removed it.
pub(super) async fn remove(api: Api, Path(logical_id): Path) -> Result<()> {
    api.host.notification_hub().remove(&logical_id);
    Ok(())
}

pub(super) async fn remove_all(api: Api, (): ()) -> Result<()> {
    api.host.notification_hub().remove_all();
    Ok(())
}
