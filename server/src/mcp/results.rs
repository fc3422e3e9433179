//! What a call gave, in MCP's terms.

use chattree_assistant::result_text;
use chattree_host::{Content, Output};
use rmcp::model::{CallToolResult, ContentBlock};

use super::output::structured_content;
use crate::wire;

/// Cards and data come twice: as text for the model, and as the JSON of `chattree run` for programs.
pub(super) fn success(output: &Output) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(result_text(output))]);
    if !matches!(output.content, Content::Text(_)) {
        result.structured_content = structured_content(&wire::Output::from(output));
    }
    result
}

/// A result rather than a protocol error, so that the model sees it and can tell the user.
pub(super) fn failure(error: &chattree_host::Error, hint: Option<&str>) -> CallToolResult {
    let text = hint.map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"));
    CallToolResult::error(vec![ContentBlock::text(text)])
}
