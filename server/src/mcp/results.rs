//! What a call gave, in MCP's terms.

use chattree_host::{Content, Output};
use rmcp::model::{CallToolResult, ContentBlock};

use crate::terminal::card;

/// Cards and data come twice: as text for the model, and as the JSON of `chattree run` for programs.
pub(super) fn success(output: &Output) -> CallToolResult {
    let text = match &output.content {
        Content::Card { text, card } if card.hide_text || text.trim().is_empty() => {
            card::plain(card)
        }
        Content::Card { text, card } => format!("{}\n\n{}", text.trim_end(), card::plain(card)),
        _ => output.text().into_owned(),
    };
    // Clients pass the block on to a model's API, which refuses an empty one.
    let text = if text.trim().is_empty() { "(no text)".into() } else { text };
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    if !matches!(output.content, Content::Text(_)) {
        result.structured_content = Some(output.to_json());
    }
    result
}

/// A result rather than a protocol error, so that the model sees it and can tell the user.
pub(super) fn failure(error: &chattree_host::Error, hint: Option<&str>) -> CallToolResult {
    let text = hint.map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"));
    CallToolResult::error(vec![ContentBlock::text(text)])
}
