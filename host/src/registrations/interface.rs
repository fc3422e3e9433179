//! What extensions add to a front end.

use chattree_wit::host::widgets::{Span, ThemeColor};

use crate::PluginId;

/// A piece of an extension's text in a zone of the interface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Widget {
    /// The extension.
    pub plugin: PluginId,
    /// Its id within that extension.
    pub id: String,
    /// `titleBarLeft`, `titleBarRight`, `statusBarLeft`, `statusBarRight`, `infoBar`, `footer` or
    /// `toolHint`.
    pub zone: String,
    /// Lower comes first.
    pub priority: i32,
    /// Its last render, without control characters; empty until the first.
    pub spans: Vec<Span>,
    /// Whether its extension has a handler for [`Host::web_action`](crate::Host::web_action).
    pub takes_actions: bool,
}

/// Colours that an extension offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Theme {
    /// The extension.
    pub plugin: PluginId,
    /// Its id within that extension.
    pub id: String,
    /// Names and values have only letters, digits and `_ - . #`.
    pub colors: Vec<ThemeColor>,
}

/// An overlay that an extension wants on the screen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overlay {
    /// The extension.
    pub plugin: PluginId,
    /// Its id within that extension.
    pub id: String,
}

/// One line of spans without control characters, cut to `max_chars`.
pub(crate) fn fit_spans(spans: Vec<Span>, max_chars: usize) -> Vec<Span> {
    let mut room = max_chars;
    let fit = |span: Span| {
        let text: String =
            span.text.chars().filter(|character| !character.is_control()).take(room).collect();
        room -= text.chars().count();
        (!text.is_empty()).then_some(Span { text, ..span })
    };
    spans.into_iter().filter_map(fit).collect()
}
