//! The system's clipboard.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, thread};

use arboard::Clipboard;
use async_trait::async_trait;
use parking_lot::Mutex;

use super::{IS_FREEDESKTOP, is_set, require_display};
use crate::base::blocking;
use crate::providers::{ClipboardProvider, Result};
use crate::{Caller, ServiceError};

/// Programs that keep serving copied text in the background: the variable that each needs, its name
/// and its arguments.
const COPY_PROGRAMS: [(&str, &str, &[&str]); 3] = [
    ("WAYLAND_DISPLAY", "wl-copy", &["--type", "text/plain;charset=utf-8"]),
    ("DISPLAY", "xclip", &["-selection", "clipboard", "-in"]),
    ("DISPLAY", "xsel", &["--clipboard", "--input"]),
];

/// The system's clipboard.
///
/// On X11 and Wayland, copied text lives in the process that copied it. So that it outlasts a short
/// run, it is handed to `wl-copy`, `xclip` or `xsel` where one is installed. Otherwise this value
/// serves it, and offers it to the desktop's clipboard manager when it is dropped.
#[derive(Clone, Default)]
pub struct SystemClipboard(Arc<Mutex<Option<Clipboard>>>);

impl SystemClipboard {
    /// Connects when it is first used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `work` on the connection to the clipboard. It blocks the thread.
    fn with<T>(&self, work: impl FnOnce(&mut Clipboard) -> Result<T, arboard::Error>) -> Result<T> {
        // A display that hangs then holds one thread, not one for each call.
        let mut slot = self.0.try_lock_for(Duration::from_secs(5)).ok_or_else(|| {
            ServiceError::Timeout("the clipboard does not answer; check the display".into())
        })?;
        let mut clipboard = slot.take().map_or_else(Clipboard::new, Ok).map_err(|error| {
            ServiceError::Unsupported(format!(
                "the clipboard cannot be reached ({error}); check DISPLAY, or on Wayland install wl-clipboard"
            ))
        })?;
        let result = work(&mut clipboard);
        // After a failure, the next call connects again.
        *slot = result.is_ok().then_some(clipboard);
        result.map_err(|error| {
            ServiceError::Failed(format!("the clipboard failed ({error}); try again"))
        })
    }

    fn text(&self) -> Result<String> {
        if IS_FREEDESKTOP && is_set("WAYLAND_DISPLAY") {
            let mut paste = Command::new("wl-paste");
            match paste.args(["--no-newline", "--type", "text"]).stdin(Stdio::null()).output() {
                // It also fails when the clipboard has no text.
                Ok(pasted) if pasted.status.success() || !is_set("DISPLAY") => {
                    return Ok(String::from_utf8_lossy(&pasted.stdout).into_owned());
                }
                _ => {}
            }
        }
        self.with(|clipboard| match clipboard.get_text() {
            Err(arboard::Error::ContentNotAvailable) => Ok(String::new()),
            // xclip answers a request for text with the picture that it holds, and arboard has no
            // case for that.
            Err(arboard::Error::Unknown { description })
                if description.starts_with("incorrect type") =>
            {
                Ok(String::new())
            }
            text => text,
        })
    }

    fn set_text(&self, text: &str) -> Result<()> {
        let mut programs =
            COPY_PROGRAMS.iter().filter(|(variable, ..)| IS_FREEDESKTOP && is_set(variable));
        if programs.any(|(_, program, arguments)| {
            copy_with(program, arguments, text) && self.wait_until_holds(text)
        }) {
            return Ok(());
        }
        self.with(|clipboard| clipboard.set_text(text))?;
        if IS_FREEDESKTOP {
            tracing::warn!(
                "without a clipboard manager, the copied text goes when this program ends; install xclip or wl-clipboard to keep it"
            );
        }
        Ok(())
    }

    /// A copy program exits a moment before the clipboard holds its text.
    fn wait_until_holds(&self, text: &str) -> bool {
        (0..50).any(|attempt| {
            thread::sleep(Duration::from_millis(attempt.min(10)));
            self.text().is_ok_and(|shown| shown == text)
        })
    }
}

fn copy_with(program: &str, arguments: &[&str], text: &str) -> bool {
    let mut command = Command::new(program);
    // Its background process must not keep our output or working directory open, nor get our
    // Ctrl-C.
    command.args(arguments).current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().is_ok_and(|mut child| {
        let is_sent =
            child.stdin.take().is_some_and(|mut it| it.write_all(text.as_bytes()).is_ok());
        child.wait().is_ok_and(|status| status.success()) && is_sent
    })
}

#[async_trait]
impl ClipboardProvider for SystemClipboard {
    async fn read(&self, _: &Caller) -> Result<String> {
        require_display("the clipboard")?;
        let this = self.clone();
        blocking(move || this.text()).await
    }

    async fn write(&self, _: &Caller, text: String) -> Result<()> {
        require_display("the clipboard")?;
        let this = self.clone();
        blocking(move || this.set_text(&text)).await
    }
}

impl fmt::Debug for SystemClipboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemClipboard").finish_non_exhaustive()
    }
}
