//! The desktop's notifications.

use async_trait::async_trait;
use notify_rust::Notification;

use crate::providers::{Notifier, Result};
use crate::{Caller, ServiceError};

const HOST_NAME: &str = "Chattree";

/// Shows notifications on the desktop, under the name of the plugin that sent them.
///
/// On Linux and the BSDs it can withdraw the last 16 that it showed. Elsewhere they stay.
#[derive(Debug, Default)]
pub struct SystemNotifier(platform::Desktop);

impl SystemNotifier {
    /// Connects when it is used.
    pub fn new() -> Self {
        Self::default()
    }

    async fn post(&self, id: Option<u32>, sender: &str, title: &str, body: &str) -> Result<()> {
        let plain = |text: &str| text.replace(|c: char| c.is_control() && c != '\n', " ");
        let mut notification = Notification::new();
        notification.appname(&plain(sender)).summary(&plain(title)).body(&plain(body));
        self.0.show(id, notification).await.map_err(|error| {
            ServiceError::Unsupported(format!(
                "no desktop shows notifications ({error}); run the host in a desktop session"
            ))
        })
    }
}

#[async_trait]
impl Notifier for SystemNotifier {
    async fn show(&self, caller: &Caller, id: u32, title: &str, body: &str) -> Result<()> {
        self.post(Some(id), caller.plugin_name(), title, body).await
    }

    async fn withdraw(&self, _: &Caller, id: u32) -> Result<()> {
        self.0.close(id).await;
        Ok(())
    }

    async fn announce(&self, title: &str, body: &str) -> Result<()> {
        self.post(None, HOST_NAME, title, body).await
    }
}

#[cfg(all(unix, not(target_os = "macos")))]
mod platform {
    use std::collections::VecDeque;

    use notify_rust::error::Result;
    use notify_rust::{Notification, NotificationHandle};
    use parking_lot::Mutex;

    /// Each handle holds a connection to the session bus.
    const MAX_HANDLES: usize = 16;

    #[derive(Debug, Default)]
    pub(super) struct Desktop(Mutex<VecDeque<(Option<u32>, NotificationHandle)>>);

    impl Desktop {
        pub(super) async fn show(
            &self,
            id: Option<u32>,
            mut notification: Notification,
        ) -> Result<()> {
            // Servers read the body as markup, with links and images.
            notification.body =
                notification.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let handle = notification.show_async().await?;
            let mut shown = self.0.lock();
            shown.push_front((id, handle));
            shown.truncate(MAX_HANDLES);
            Ok(())
        }

        pub(super) async fn close(&self, id: u32) {
            let found = {
                let mut shown = self.0.lock();
                shown.iter().position(|(it, _)| *it == Some(id)).and_then(|at| shown.remove(at))
            };
            if let Some((_, handle)) = found {
                handle.close_async().await;
            }
        }
    }
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
mod platform {
    use notify_rust::Notification;

    #[derive(Debug, Default)]
    pub(super) struct Desktop;

    impl Desktop {
        pub(super) async fn show(
            &self,
            _: Option<u32>,
            notification: Notification,
        ) -> Result<(), String> {
            let show = move || notification.show().map(drop).map_err(|error| error.to_string());
            crate::base::blocking(show).await
        }

        pub(super) async fn close(&self, _: u32) {}
    }
}
