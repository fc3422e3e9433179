//! A call's result, for a model to read.

use chattree_host::{Content, Output};

use crate::card;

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
