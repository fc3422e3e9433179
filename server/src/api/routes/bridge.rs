//! A phone's side of the notification hub: it posts notifications, and carries out plugins' commands.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use chattree_host::providers::{HubStatus, NotificationSource};
use chattree_host::{Caller, ServiceError};
use futures::{StreamExt, stream};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::api::input::{Body, Path};
use crate::api::reply::EventStream;
use crate::api::{Api, ApiError, Result};
use crate::wire::bridge::{BridgeCommand, BridgeStatus, CommandResult, DeviceNotification};

const QUEUED_COMMANDS: usize = 64;

#[derive(Default)]
pub(in crate::api) struct Bridge {
    pending: PendingCommands,
    /// Ends the stream that is attached now.
    current: Mutex<CancellationToken>,
}

/// The commands that a plugin is waiting on, by id.
#[derive(Clone, Default)]
struct PendingCommands(Arc<Mutex<HashMap<String, oneshot::Sender<CommandResult>>>>);

impl PendingCommands {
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
    pending: PendingCommands,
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
        self.pending.lock().insert(id.clone(), waiter);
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
    // The hub is in memory, so the home must stay open.
    let hold = api.user.as_ref().map(|(_, held)| held.hold_for_long()).transpose()?;
    let ((sender, receiver), pending) =
        (mpsc::channel(QUEUED_COMMANDS), api.home.bridge.pending.clone());
    let device = Device { stream: sender, pending: pending.clone() };
    // Held until it is attached, so that of two streams the same one wins here and in the hub.
    let mut current = api.home.bridge.current.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::take(&mut *current).cancel();
    let state = (receiver, pending, (api.host.notification_hub().attach(device), hold));
    let commands = stream::unfold(state, |(mut receiver, pending, attached)| async move {
        loop {
            let (id, command) = receiver.recv().await?;
            // A reply must not go out after its plugin was told that it failed.
            if pending.lock().contains_key(&id) {
                return Some((command, (receiver, pending, attached)));
            }
        }
    });
    Ok(EventStream::new(&api, commands.take_until(current.clone().cancelled_owned())))
}

pub(super) async fn answer(
    api: Api,
    (Path(id), Body(result)): (Path, Body<CommandResult>),
) -> Result<()> {
    let waiter = api.home.bridge.pending.lock().remove(&id);
    waiter.and_then(|waiter| waiter.send(result).ok()).ok_or_else(|| {
        ApiError::not_found(
            "no plugin is waiting for this command; it was answered, or its time is up",
        )
    })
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
