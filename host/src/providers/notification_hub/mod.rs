//! The hub as the embedder sees it: where a device's notifications come in.

pub(crate) mod board;

use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::json;

use super::{DeviceNotification, HubStatus, NotificationSource, notification_to_json};
use crate::base::check;
use crate::events::{Recipients, Relay};
use crate::{Clock, Limits, ServiceError};
use board::{Board, Posting};

/// The limit on a notification's actions. Android shows three, and a watch a few more.
const MAX_ACTIONS: usize = 32;

/// Feeds a device's notifications to the plugins of one host. Clones share everything.
///
/// The hub lives in this process's memory and writes nothing to disk. It enforces each plugin's
/// scope, and keeps the recent notifications and action handles, so a source can post everything
/// that it sees.
#[derive(Clone)]
pub struct NotificationHub(Arc<Inner>);

struct Inner {
    clock: Clock,
    relay: Relay,
    max_bytes: usize,
    /// Events are raised under this lock, so that they go out in the order of the changes.
    state: Mutex<State>,
}

pub(crate) struct State {
    pub(crate) board: Board,
    pub(crate) source: Option<Arc<dyn NotificationSource>>,
    status: HubStatus,
}

/// Keeps a source attached to its hub. Dropping it detaches the source, unless another has taken
/// its place, as when a bridge reconnects before its old connection is seen to end.
#[must_use = "dropping it detaches the source"]
pub struct AttachedSource {
    hub: NotificationHub,
    source: Arc<dyn NotificationSource>,
}

impl NotificationHub {
    pub(crate) fn new(clock: Clock, relay: Relay, limits: &Limits) -> Self {
        let board = Board::new(limits.notifications);
        Self(Arc::new(Inner {
            clock,
            relay,
            max_bytes: limits.events.message_bytes,
            state: Mutex::new(State { board, source: None, status: HubStatus::Unsupported }),
        }))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.state.lock()
    }

    /// Sends plugins' replies, dismissals and actions to `source` from now on, in place of any
    /// other, and makes the status `Active`.
    pub fn attach(&self, source: impl NotificationSource) -> AttachedSource {
        let source: Arc<dyn NotificationSource> = Arc::new(source);
        let mut state = self.lock();
        let replaced = state.source.replace(source.clone());
        self.change_status(&mut state, HubStatus::Active);
        // Unlock first, because the replaced source's `Drop` may call into the hub.
        drop(state);
        drop(replaced);
        AttachedSource { hub: self.clone(), source }
    }

    /// What plugins are told about the device.
    pub fn status(&self) -> HubStatus {
        self.lock().status
    }

    /// Reports how the attached source is doing. With none, the status stays `Unsupported`.
    pub fn set_status(&self, status: HubStatus) {
        let mut state = self.lock();
        if state.source.is_some() {
            self.change_status(&mut state, status);
        }
    }

    /// Adds a notification, or updates the one on show with its logical id. The hub makes the
    /// actions' handles itself, and replaces a `post_time` of 0 with the current time.
    ///
    /// It refuses one without a logical id or a package name, with more than 32 actions, or whose
    /// JSON is over [`message_bytes`](crate::limits::EventLimits::message_bytes).
    pub fn post(&self, mut notification: DeviceNotification) -> Result<(), ServiceError> {
        check::not_blank("a notification's logical id", &notification.logical_id)?;
        check::not_blank("a notification's package name", &notification.package_name)?;
        check::amount("a notification", notification.actions.len(), MAX_ACTIONS, "actions")?;
        let size = notification_to_json(&notification).to_string().len();
        check::bytes("a notification", size, self.0.max_bytes)?;
        let now = self.0.clock.millis();
        if notification.post_time == 0 {
            notification.post_time = now;
        }
        let posting = Arc::new(notification);
        let board = &mut self.lock().board;
        // If another app's notification has this id, raise its removal, since different plugins may
        // be listening to that app.
        if board.find(&posting.logical_id).is_some_and(|it| it.package_name != posting.package_name)
        {
            board.remove(&posting.logical_id).inspect(|other| self.raise_removed(other));
        }
        let topic = match board.post(&posting) {
            true => "device.notification.updated",
            false => "device.notification.received",
        };
        let data = notification_to_json(&board.present(&posting, now));
        self.0.relay.raise(listeners(&posting), topic, data);
        Ok(())
    }

    /// Takes a notification off show, and says whether it was there.
    pub fn remove(&self, logical_id: &str) -> bool {
        let board = &mut self.lock().board;
        board.remove(logical_id).inspect(|posting| self.raise_removed(posting)).is_some()
    }

    /// Takes all notifications off show, for a source that has lost track and will post afresh.
    pub fn remove_all(&self) {
        let board = &mut self.lock().board;
        board.remove_all().iter().for_each(|posting| self.raise_removed(posting));
    }

    fn raise_removed(&self, posting: &Posting) {
        let data = json!({
            "logicalId": posting.logical_id,
            "packageName": posting.package_name,
            "postTime": posting.post_time,
        });
        self.0.relay.raise(listeners(posting), "device.notification.removed", data);
    }

    fn change_status(&self, state: &mut State, status: HubStatus) {
        if std::mem::replace(&mut state.status, status) == status {
            return;
        }
        let name = match status {
            HubStatus::Active => "active",
            HubStatus::Disconnected => "disconnected",
            HubStatus::PermissionRequired => "permission_required",
            HubStatus::Reconnecting => "reconnecting",
            HubStatus::Unsupported => "unsupported",
        };
        let everyone = Recipients::Device { package: None };
        self.0.relay.raise(everyone, "device.notification.status", json!({ "status": name }));
    }
}

fn listeners(posting: &Posting) -> Recipients {
    Recipients::Device { package: Some(posting.package_name.clone()) }
}

impl Drop for AttachedSource {
    fn drop(&mut self) {
        let mut state = self.hub.lock();
        if state.source.take_if(|source| Arc::ptr_eq(source, &self.source)).is_some() {
            self.hub.change_status(&mut state, HubStatus::Unsupported);
        }
    }
}

impl fmt::Debug for NotificationHub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NotificationHub").field("status", &self.status()).finish_non_exhaustive()
    }
}

impl fmt::Debug for AttachedSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AttachedSource").finish_non_exhaustive()
    }
}
