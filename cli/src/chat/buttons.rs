//! The buttons of the last card that had any.

use std::cell::{Cell, RefCell};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chattree_host::ui::{Button, ButtonAction, Card, Element};

use crate::failure::{Failure, Result};
use crate::terminal::{Console, escape, prompts, style};

#[derive(Default)]
pub(super) struct Buttons {
    offered: RefCell<Vec<Button>>,
    /// The card came on its own, perhaps just as the user was pressing a button of the one before.
    is_unsolicited: Cell<bool>,
    /// On X11, what was copied lasts only as long as this.
    clipboard: RefCell<Option<arboard::Clipboard>>,
}

impl Buttons {
    pub(super) fn offer(&self, card: &Card, is_unsolicited: bool) {
        let rows = card.elements.iter().filter_map(|element| match element {
            Element::Buttons(row) => Some(row),
            _ => None,
        });
        let buttons: Vec<_> = rows.flatten().cloned().collect();
        if !buttons.is_empty() {
            self.offered.replace(buttons);
            self.is_unsolicited.set(is_unsolicited);
        }
    }

    pub(super) fn clear(&self) {
        self.offered.take();
    }

    /// The button that `line` stands for. Before any card, a number is only text.
    pub(super) fn numbered(&self, line: &str) -> Result<Option<Button>> {
        let offered = self.offered.borrow();
        if offered.is_empty() || !line.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        let index = line.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match index.and_then(|index| offered.get(index)) {
            Some(button) => Ok(Some(button.clone())),
            None => Err(Failure::usage(format!(
                "the last card has no button {line}; its last is {}",
                offered.len()
            ))),
        }
    }

    /// Does what the button says, and gives the line that it sends to the chat, if any.
    pub(super) async fn press(&self, console: &Console, button: Button) -> Result<Option<String>> {
        let (verb, payload) = match &button.action {
            ButtonAction::Command(line) => ("Send", line),
            ButtonAction::Url(url) => ("Open", url),
            ButtonAction::Copy(text) => ("Copy", text),
        };
        if !console.can_ask() {
            return Err(Failure::usage(format!(
                "only a person at a terminal can press a button; this one would {}: {payload}",
                verb.to_lowercase()
            )));
        }
        let needs_consent = matches!(button.action, ButtonAction::Command(_))
            || button.confirm.is_some()
            || self.is_unsolicited.get();
        if needs_consent && !confirm(console, verb, payload, button.confirm.as_deref()).await {
            return Ok(None);
        }
        let done = match button.action {
            ButtonAction::Command(line) => return Ok(Some(line)),
            ButtonAction::Url(url) => match open::that_detached(&url) {
                Ok(()) => format!("Opening {}", escape::line(&url)),
                Err(error) => {
                    let message = format!("no browser starts ({error}); open it yourself: {url}");
                    return Err(Failure::usage(message));
                }
            },
            ButtonAction::Copy(text) => self.copy(console, &text).to_owned(),
        };
        console.note(&console.stderr().paint(style::FAINT, &done));
        Ok(None)
    }

    fn copy(&self, console: &Console, text: &str) -> &'static str {
        let mut clipboard = self.clipboard.borrow_mut();
        *clipboard = clipboard.take().or_else(|| arboard::Clipboard::new().ok());
        if clipboard.as_mut().is_some_and(|clipboard| clipboard.set_text(text).is_ok()) {
            return "Copied.";
        }
        // With no desktop here, as over SSH, the terminal may have a clipboard (OSC 52).
        console.control(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)));
        "Asked the terminal to copy it."
    }
}

/// The action always shows beside the plugin's question, which could say anything.
async fn confirm(console: &Console, verb: &str, payload: &str, question: Option<&str>) -> bool {
    let _turn = console.keyboard().take().await;
    let screen = console.stderr();
    let mut lines = screen.lines(style::PLAIN, question.unwrap_or_default());
    let lead = screen.paint(style::STRONG, &format!("{verb}: "));
    lines.extend(screen.hanging(&lead, style::PLAIN, payload));
    console.note(&lines.join("\n"));
    prompts::go_ahead(console).await
}
