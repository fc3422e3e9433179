//! What a plugin, or the host, shows to the user.

use std::time::Duration;

use chattree_wit::host::core::LogLevel;
use chattree_wit::host::notifications::Receipt;
use rusqlite::params;

use super::Notifications;
use crate::panics::contain;
use crate::services::{Result, check};
use crate::text::{self, quoted};
use crate::{Caller, Capability, HostEvent, PluginId, ServiceError, Severity};

const MINUTE_MS: i64 = 60_000;
const HOUR_MS: i64 = 60 * MINUTE_MS;
/// How long a notification can be withdrawn.
const REMEMBERED_MS: i64 = 7 * 24 * HOUR_MS;
const NOTIFIER_PATIENCE: Duration = Duration::from_secs(2);
const SOUNDS: [&str; 5] = ["beep", "chime", "complete", "error", "achievement"];

impl Notifications {
    /// Shows a system notification for the host itself, with no quota and no host event.
    pub(crate) async fn announce(&self, title: &str, body: &str) {
        if let Some(notifier) = &self.notifier {
            attempt(NOTIFIER_PATIENCE, notifier.announce(title, body)).await;
        }
    }

    pub(super) async fn send(
        &self,
        caller: &Caller,
        title: String,
        body: Option<String>,
    ) -> Result<Receipt> {
        let (plugin, body) = (caller.plugin_id().clone(), body.unwrap_or_default());
        check::not_blank("a notification's title", &title)?;
        check::chars("a notification's title", &title, self.limits.title_chars)?;
        check::chars("a notification's body", &body, self.limits.body_chars)?;
        let receipt = self.take_from_quota(&plugin)?;
        let id = receipt.id;
        let event =
            HostEvent::Notification { plugin, id, title: title.clone(), body: body.clone() };
        self.events.send(event);
        if let Some(notifier) = &self.notifier {
            attempt(patience(caller), notifier.show(caller, id, &title, &body)).await;
        }
        Ok(receipt)
    }

    fn take_from_quota(&self, plugin: &PluginId) -> Result<Receipt> {
        let (now, quota) = (self.clock.millis(), self.limits.per_hour);
        // A refusal is the inner result, so that the tidying before it is committed.
        self.store.write(|db| {
            // Without this, a clock that was a year ahead would use up the quota for a year.
            let rewind = "UPDATE notifications SET sent = ?2 WHERE plugin = ?1 AND sent > ?2";
            db.execute(rewind, params![plugin, now])?;
            let prune = "DELETE FROM notifications WHERE plugin = ? AND sent <= ?";
            db.execute(prune, params![plugin, now - REMEMBERED_MS])?;
            let usage = "SELECT count(*), min(sent) FROM notifications WHERE plugin = ? AND sent > ?";
            let (used, oldest): (usize, Option<i64>) =
                db.query_row(usage, params![plugin, now - HOUR_MS], |row| row.try_into())?;
            if used >= quota {
                let minutes = (oldest.unwrap_or(now) + HOUR_MS - now + MINUTE_MS - 1) / MINUTE_MS;
                return Ok(Err(ServiceError::LimitExceeded(format!(
                    "a plugin may send {quota} notifications in any hour; try again in {minutes} min"
                ))));
            }
            let insert = "INSERT INTO notifications(plugin, sent) VALUES(?, ?) RETURNING id";
            Ok(Ok(Receipt {
                id: db.query_row(insert, params![plugin, now], |row| row.get(0))?,
                remaining_quota: (quota - used - 1).try_into().unwrap_or(u32::MAX),
            }))
        })?
    }

    pub(super) async fn cancel(&self, caller: &Caller, id: u32) -> Result<bool> {
        let plugin = caller.plugin_id().clone();
        let withdraw =
            "UPDATE notifications SET withdrawn = 1 WHERE id = ? AND plugin = ? AND NOT withdrawn";
        let was_there =
            self.store.write(|db| Ok(db.execute(withdraw, params![id, plugin])? > 0))?;
        if was_there {
            self.events.send(HostEvent::NotificationCancelled { plugin, id });
            if let Some(notifier) = &self.notifier {
                attempt(patience(caller), notifier.withdraw(caller, id)).await;
            }
        }
        Ok(was_there)
    }

    pub(super) async fn notify(
        &self,
        caller: &Caller,
        severity: Severity,
        mut title: String,
        mut message: String,
    ) {
        text::shorten(&mut title, self.limits.title_chars);
        text::shorten(&mut message, self.limits.body_chars);
        let (plugin, session) = (caller.plugin_id().clone(), caller.session().id().to_owned());
        let notice = HostEvent::Notice { plugin, session, severity, title, message };
        self.raise(caller, "notifications.notify", notice).await;
    }

    pub(super) async fn play_sound(&self, caller: &Caller, sound: String) {
        const ACTION: &str = "notifications.play_sound";
        if SOUNDS.contains(&sound.as_str()) {
            let plugin = caller.plugin_id().clone();
            self.raise(caller, ACTION, HostEvent::Sound { plugin, sound }).await;
        } else {
            let reason =
                format!("{} is no sound; use one of {}", quoted(&sound), SOUNDS.join(", "));
            self.warn(caller, ACTION, &reason);
        }
    }

    /// For the functions that have no result, and so can only log what went wrong.
    async fn raise(&self, caller: &Caller, action: &str, event: HostEvent) {
        let allowed = caller.require(Capability::NotificationsSend, action).await;
        if let Err(error) = allowed.and_then(|()| self.events.send_for(caller, event)) {
            self.warn(caller, action, &error.message());
        }
    }

    fn warn(&self, caller: &Caller, action: &str, reason: &str) {
        self.logs.write(caller, LogLevel::Warning, &format!("{action} did nothing: {reason}"), &[]);
    }
}

/// A desktop that hangs must not make a call miss its deadline after the event has gone out.
fn patience(caller: &Caller) -> Duration {
    NOTIFIER_PATIENCE.min(caller.time_left() / 2)
}

async fn attempt(patience: Duration, work: impl Future<Output = Result<()>>) {
    match tokio::time::timeout(patience, contain("the notifier", work)).await {
        Ok(Ok(())) => {}
        Ok(Err(ServiceError::Unsupported(reason))) => tracing::debug!("{reason}"),
        Ok(Err(error)) => tracing::warn!("a system notification failed: {}", error.message()),
        Err(_) => tracing::warn!("the system's notification service did not answer in time"),
    }
}
