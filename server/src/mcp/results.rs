//! What a call gave, in MCP's terms.

use chattree_assistant::{failure_text, remedies, result_text, shown_text};
use chattree_host::{Content, Host, Json, Output, Result, Shown, Tool};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ProtocolVersion};
use serde_json::{Value, json};

use super::output::structured_content;
use super::shared::Shared;
use crate::wire;

/// The schema of `structuredContent`, for a tool whose every result is such `data`.
pub(super) fn output_schema(data: Value) -> JsonObject {
    let properties = json!({
        "type": {"const": "data"},
        "data": data,
        "audience": {"enum": ["user", "model"]},
        "files": {"type": "array", "items": {"type": "object"}},
        "deniedCapabilities": {"type": "array", "items": {"type": "string"}},
    });
    let required = json!(["type", "data", "audience"]);
    let keywords = [("type", "object".into()), ("properties", properties), ("required", required)];
    keywords.into_iter().map(|(keyword, value)| (keyword.into(), value)).collect()
}

/// A failure is a result too, not a protocol error, so that the model sees it and can tell the user.
pub(super) async fn describe(
    shared: &Shared,
    host: &Host,
    tool: &Tool,
    outcome: Result<Output>,
    shown: Vec<Shown>,
    version: &ProtocolVersion,
) -> Result<CallToolResult, ErrorData> {
    let (plugin, remedies) = (host.plugin(&tool.plugin).ok(), &*shared.remedies);
    let (mut result, mut files) = match outcome {
        Ok(output) => {
            let mut result = success(shared, host, tool, &output);
            let denied = &output.denied_capabilities;
            let notice = plugin.and_then(|it| remedies::denial_notice(denied, &it, remedies));
            result.content.extend(notice.map(ContentBlock::text));
            (result, output.files)
        }
        Err(error) => {
            let text = failure_text(&error, plugin.as_ref(), remedies);
            (CallToolResult::error(vec![ContentBlock::text(text)]), Vec::new())
        }
    };
    for shown in shown {
        result.content.push(ContentBlock::text(shown_text(&shown)));
        if let Shown::Share { file: Some(file), .. } = shown
            && !files.contains(&file)
        {
            files.push(file);
        }
    }
    result.content.extend(shared.files.blocks(host, &files, version).await?);
    Ok(result)
}

/// Cards and data come twice: as text for the model, and as the JSON of `chattree run` for programs.
fn success(shared: &Shared, host: &Host, tool: &Tool, output: &Output) -> CallToolResult {
    let mut content = vec![ContentBlock::text(result_text(output))];
    let is_text = matches!(output.content, Content::Text(_));
    let structured = if is_text { None } else { structured(shared, host, output) };
    // A client would refuse the whole result, and the model would not learn that the call was made.
    if let Some(problem) = misfit(tool, output, structured.is_some()) {
        let notice = format!(
            "the call was made, but its result does not fit the tool's outputSchema: {problem}"
        );
        content.push(ContentBlock::text(notice));
        return CallToolResult::error(content);
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = structured;
    result
}

fn structured(shared: &Shared, host: &Host, output: &Output) -> Option<Value> {
    let json = serde_json::to_string(&wire::Output::from(output)).ok()?;
    match shared.output {
        Some(_) => Some(structured_content(json)),
        // Over HTTP, rmcp writes the answer, and takes only a parsed value.
        None => json.parse::<Json>().ok()?.to_value(host.limits().call.json_nodes),
    }
}

fn misfit(tool: &Tool, output: &Output, is_structured: bool) -> Option<String> {
    let schema = tool.output_schema.as_ref().filter(|schema| schema.enforced().is_some())?;
    match &output.content {
        Content::Json(_) if !is_structured => {
            Some("it has more values than limits.call.json_nodes".into())
        }
        Content::Json(data) => Some(schema.problems(data).join("; ")).filter(|it| !it.is_empty()),
        _ => Some("it is not data".into()),
    }
}
