//! What the operating system's desktop provides.

mod clipboard;
mod notifier;
mod opener;

pub use clipboard::SystemClipboard;
pub use notifier::SystemNotifier;
pub use opener::SystemOpener;

use crate::ServiceError;
use crate::providers::Result;

/// Whether the desktop is X11 or Wayland, and so may be missing.
const IS_FREEDESKTOP: bool = cfg!(all(unix, not(any(target_os = "macos", target_os = "android"))));

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn require_display(purpose: &str) -> Result<()> {
    match !IS_FREEDESKTOP || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        true => Ok(()),
        false => Err(ServiceError::Unsupported(format!(
            "there is no display for {purpose}; run the host in a desktop session, with DISPLAY or WAYLAND_DISPLAY set"
        ))),
    }
}
