//! What a plugin, or the host, shows to the user.

use std::time::Duration;

use chattree_wit::host::core::LogLevel;
use chattree_wit::host::notifications::Receipt;

use super::Notifications;
use crate::base::check;
use crate::base::panics::contain;
use crate::base::text::{self, quoted};
use crate::services::Result;
use crate::{Caller, Capability, HostEvent, ServiceError, Severity};

const NOTIFIER_TIMEOUT: Duration = Duration::from_secs(2);
const SOUNDS: [&str; 5] = ["beep", "chime", "complete", "error", "achievement"];

impl Notifications {
    /// Shows a system notification for the host itself, with no quota and no host event.
    pub(crate) async fn announce(&self, title: &str, body: &str) {
        if let Some(notifier) = self.providers.get(|it| &it.notifier) {
            attempt(NOTIFIER_TIMEOUT, notifier.announce(title, body)).await;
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
        let receipt = {
            let (writer, mut logging) = (self.store.writer().await?, self.events.logging());
            // What answers a device's notification may quote it.
            let text = (!caller.context().ephemeral).then_some((&*title, &*body));
            let (receipt, logged) = writer.add_notification(&plugin, text, self.limits.per_hour)?;
            let (id, title, body) = (receipt.id, title.clone(), body.clone());
            logging.send(logged, HostEvent::Notification { plugin, id, title, body });
            receipt
        };
        if let Some(notifier) = self.providers.get(|it| &it.notifier) {
            attempt(notifier_timeout(caller), notifier.show(caller, receipt.id, &title, &body))
                .await;
        }
        Ok(receipt)
    }

    pub(super) async fn cancel(&self, caller: &Caller, id: u32) -> Result<bool> {
        let plugin = caller.plugin_id().clone();
        let was_there = {
            let (writer, mut logging) = (self.store.writer().await?, self.events.logging());
            let logged = writer.withdraw_notification(&plugin, id)?;
            if logged.is_some() {
                logging.send(logged, HostEvent::NotificationCancelled { plugin, id });
            }
            logged.is_some()
        };
        if let (true, Some(notifier)) = (was_there, self.providers.get(|it| &it.notifier)) {
            attempt(notifier_timeout(caller), notifier.withdraw(caller, id)).await;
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

    /// Checks the capability and sends the event. A failure is only logged, because the WIT
    /// functions that use this return no result.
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

/// At most half of the call's remaining time, so that a notifier that hangs cannot make the call
/// time out after its host event has been sent.
fn notifier_timeout(caller: &Caller) -> Duration {
    NOTIFIER_TIMEOUT.min(caller.time_left() / 2)
}

async fn attempt(timeout: Duration, work: impl Future<Output = Result<()>>) {
    match tokio::time::timeout(timeout, contain("the notifier", work)).await {
        Ok(Ok(())) => {}
        Ok(Err(ServiceError::Unsupported(reason))) => tracing::debug!("{reason}"),
        Ok(Err(error)) => tracing::warn!("a system notification failed: {}", error.message()),
        Err(_) => tracing::warn!("the system's notification service did not answer in time"),
    }
}
