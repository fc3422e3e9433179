//! A call's result, for a model to read.

use chattree_host::{Content, Error, Output, PluginInfo, Shown};

use crate::card;
use crate::remedies::{self, Remedies};

/// How wasmtime starts a backtrace.
const BACKTRACE: &str = "error while executing at wasm backtrace:";

/// The result as text: Markdown as it is, data as JSON, and a card as plain lines below its text.
///
/// It is never blank, since model APIs refuse an empty message.
pub fn result_text(output: &Output) -> String {
    let text = match &output.content {
        Content::Card { text, card } if card.hide_text || text.trim().is_empty() => {
            card::to_text(card)
        }
        Content::Card { text, card } => format!("{}\n\n{}", text.trim_end(), card::to_text(card)),
        _ => output.text().into_owned(),
    };
    if text.trim().is_empty() { "(no text)".into() } else { text }
}

/// Why a call of `plugin` failed, and what would let it through. A wasm backtrace is left out, since
/// only the plugin's author can use it.
pub fn failure_text(error: &Error, plugin: Option<&PluginInfo>, remedies: &dyn Remedies) -> String {
    let message = error.to_string();
    let cause = message.split(BACKTRACE).next().unwrap_or_default().trim_end();
    match plugin.and_then(|plugin| remedies::hint(error, plugin, remedies)) {
        Some(hint) => format!("{cause}; {hint}"),
        None => cause.to_owned(),
    }
}

/// What a tool showed beside its result, as text.
pub fn shown_text(shown: &Shown) -> String {
    match shown {
        Shown::Card(card) => card::to_text(card),
        Shown::Alert(alert) => match &alert.title {
            Some(title) => format!("Alert: {title}: {}", alert.message),
            None => format!("Alert: {}", alert.message),
        },
        Shown::Share { text, file, .. } => {
            let parts = text.iter().chain(file.iter().map(|file| &file.name));
            format!("To share: {}", parts.map(String::as_str).collect::<Vec<_>>().join("\n"))
        }
        _ => "(something that has no text)".into(),
    }
}

/// The start of `text`, and a note of how much is missing if it has more than `max_bytes`.
pub(crate) fn cut(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = (0..=max_bytes).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    format!("{}\n[cut here: {} more bytes did not fit]", &text[..end], text.len() - end)
}
