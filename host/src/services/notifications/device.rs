//! The hub as plugins see it. Every function checks the plugin's scope before anything else.

use std::sync::Arc;

use chattree_wit::host::notifications::{
    ActionTarget, DeviceNotification, HubStatus, NotificationFilter,
};

use super::Notifications;
use crate::base::check;
use crate::base::text::quoted;
use crate::providers::NotificationSource;
use crate::providers::notification_hub::State;
use crate::providers::notification_hub::board::{Board, Posting, newest_first};
use crate::services::Result;
use crate::{Caller, ServiceError};

const DEFAULT_RESULTS: usize = 50;
const MAX_RESULTS: usize = 100;

impl Notifications {
    pub(super) async fn get_status(&self, _: &Caller) -> Result<HubStatus> {
        Ok(self.hub.status())
    }

    pub(super) async fn subscribe(&self, caller: &Caller) -> Result<HubStatus> {
        let source = self.hub.lock().source.clone();
        if let Some(source) = source {
            source.subscribe(caller).await?;
        }
        Ok(self.hub.status())
    }

    pub(super) async fn open_settings(&self, caller: &Caller) -> Result<bool> {
        let Some(source) = self.hub.lock().source.clone() else { return Ok(false) };
        source.open_settings(caller).await
    }

    pub(super) async fn get_active(
        &self,
        caller: &Caller,
        filter: NotificationFilter,
        include_recent: bool,
    ) -> Result<Vec<DeviceNotification>> {
        self.list(caller, &filter, |board| {
            let gone = board.recent().filter(|recent| include_recent && !board.is_active(recent));
            gone.chain(board.active()).cloned().collect()
        })
    }

    pub(super) async fn get_recent(
        &self,
        caller: &Caller,
        filter: NotificationFilter,
    ) -> Result<Vec<DeviceNotification>> {
        self.list(caller, &filter, |board| board.recent().cloned().collect())
    }

    fn list(
        &self,
        caller: &Caller,
        filter: &NotificationFilter,
        candidates: impl FnOnce(&Board) -> Vec<Posting>,
    ) -> Result<Vec<DeviceNotification>> {
        filter.package_name.iter().try_for_each(|package| check_package(caller, package))?;
        let (board, now) = (&mut self.hub.lock().board, self.clock.millis());
        let mut postings = candidates(board);
        postings.retain(|it| {
            in_scope(caller, &it.package_name)
                && filter.package_name.as_ref().is_none_or(|name| *name == it.package_name)
                && (filter.category.is_none() || filter.category == it.category)
                && (!filter.can_reply_only || it.can_reply && board.is_active(it))
                && !(filter.exclude_ongoing && it.is_ongoing)
                && !(filter.exclude_from_me && it.is_from_me)
        });
        let count = check::result_count(filter.limit, DEFAULT_RESULTS, MAX_RESULTS);
        Ok(newest_first(postings).iter().take(count).map(|it| board.present(it, now)).collect())
    }

    pub(super) async fn reply(
        &self,
        caller: &Caller,
        logical_id: String,
        message: String,
    ) -> Result<()> {
        let (source, posting) = self.source_and_posting(caller, &logical_id)?;
        check::not_blank("a reply", &message)?;
        check::chars("a reply", &message, self.limits.reply_chars)?;
        if !posting.can_reply {
            let message = "this notification takes no reply; list those that do with the filter";
            return Err(ServiceError::InvalidArgument(message.into()));
        }
        source.reply(caller, &logical_id, &message).await
    }

    pub(super) async fn dismiss(&self, caller: &Caller, logical_id: String) -> Result<()> {
        let (source, posting) = self.source_and_posting(caller, &logical_id)?;
        if !posting.is_clearable {
            let message = "this notification cannot be cleared; it goes when its app removes it";
            return Err(ServiceError::InvalidArgument(message.into()));
        }
        source.dismiss(caller, &logical_id).await?;
        // If the device has posted again under this id in the meantime, keep the new posting.
        if self.hub.lock().board.is_active(&posting) {
            self.hub.remove(&logical_id);
        }
        Ok(())
    }

    pub(super) async fn invoke_action(
        &self,
        caller: &Caller,
        target: ActionTarget,
        package_name: Option<String>,
    ) -> Result<String> {
        package_name.iter().try_for_each(|package| check_package(caller, package))?;
        let (source, press) = {
            let mut state = self.hub.lock();
            if let ActionTarget::Position(position) = &target {
                check_id(caller, &state.board, &position.logical_id)?;
            }
            if let Some(owner) = state.board.owner(&target) {
                if !in_scope(caller, &owner.package_name) {
                    return Err(out_of_scope("this action's app"));
                }
                if let Some(named) = package_name.filter(|named| *named != owner.package_name) {
                    return Err(ServiceError::Blocked(format!(
                        "this action does not belong to {}; name its own package, or none",
                        quoted(&named)
                    )));
                }
            }
            (source(&state)?, state.board.press(&target, self.clock.millis())?)
        };
        source.invoke_action(caller, &press.posting.logical_id, press.index).await?;
        Ok(press.handle)
    }

    /// The attached source and the notification with this id, if the plugin may act on it.
    fn source_and_posting(
        &self,
        caller: &Caller,
        logical_id: &str,
    ) -> Result<(Arc<dyn NotificationSource>, Posting)> {
        let state = self.hub.lock();
        check_id(caller, &state.board, logical_id)?;
        let source = source(&state)?;
        let posting = state.board.find(logical_id).ok_or_else(|| {
            let id = quoted(logical_id);
            ServiceError::NotFound(format!("no notification {id} is on show; list the active ones"))
        })?;
        Ok((source, posting.clone()))
    }
}

fn source(state: &State) -> Result<Arc<dyn NotificationSource>> {
    state.source.clone().ok_or_else(|| {
        let message = "no device is attached to the notification hub; connect a phone bridge";
        ServiceError::Unsupported(message.into())
    })
}

fn in_scope(caller: &Caller, package: &str) -> bool {
    caller.plugin().manifest.allows_notifications_of(package)
}

fn check_package(caller: &Caller, package: &str) -> Result<()> {
    if in_scope(caller, package) { Ok(()) } else { Err(out_of_scope(&quoted(package))) }
}

/// Checks that a notification id is within the plugin's scope. Android's ids are
/// `<package>_<number>_<tag>`, so an id that is not on show is checked by its package prefix. The
/// error is then the same either way, and does not reveal what other apps are showing.
fn check_id(caller: &Caller, board: &Board, logical_id: &str) -> Result<()> {
    let is_allowed = match board.find(logical_id) {
        Some(posting) => in_scope(caller, &posting.package_name),
        None => {
            let starts = logical_id.match_indices('_').map(|(at, _)| &logical_id[..at]);
            // A package's name has a dot, and may have underscores of its own.
            let mut packages = starts.take(16).filter(|start| start.contains('.')).peekable();
            packages.peek().is_none() || packages.any(|package| in_scope(caller, package))
        }
    };
    if is_allowed { Ok(()) } else { Err(out_of_scope("this notification's app")) }
}

fn out_of_scope(app: &str) -> ServiceError {
    ServiceError::Blocked(format!(
        "{app} is outside the plugin's scope; add its package to allowedNotificationPackages in plugin.json"
    ))
}
