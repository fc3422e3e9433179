//! Tools, calling them, and the files that they give.

use chattree_assistant::remedies::{AskTheUser, Remedies, denial_notice};
use chattree_assistant::{Catalog, ModelTool, failure_text, result_text};
use chattree_host::{self as host, Attachment, Capability, Error, PluginInfo, Request};

use super::plugins::parse_capabilities;
use crate::api::input::{Body, Path, Query};
use crate::api::reply::{Download, Json};
use crate::api::{Api, ApiError, Result};
use crate::wire::Output;
use crate::wire::common::{List, with};
use crate::wire::tools::{Invocation, Reader, Tool, ToolQuery};

pub(super) async fn tools(api: Api, Query(query): Query<ToolQuery>) -> Result<Json<List<Tool>>> {
    let tools = api.host.tools().await?;
    let Some(Reader::Model) = query.r#for else { return Ok(super::list(tools)) };
    let describe =
        |tool: &ModelTool| Ok(Tool::for_model(tool, api.host.is_tool_allowed(tool.tool())?));
    Ok(super::list(Catalog::new(tools).tools().iter().map(describe).collect::<Result<Vec<_>>>()?))
}

pub(super) async fn invoke(api: Api, Body(mut call): Body<Invocation>) -> Result<Json<Output>> {
    let (target, request) = match call.r#for {
        Some(Reader::Model) => model_request(&api, &mut call).await?,
        None => request(&mut call)?,
    };
    let request = request.grant(parse_capabilities(call.grant.iter().map(String::as_str))?);
    let request = if call.validate { request.validate() } else { request };
    let request = if call.ask_approval { request.ask_approval() } else { request };
    let result = if call.ask {
        let (session, questions) = api.host.questions(call.session.into());
        let call = Box::pin(api.host.invoke(request.session(session)));
        api.home.questions.attend(questions, call, |_| {}).await
    } else {
        api.host.invoke(request.session(call.session.into())).await
    };
    let denied =
        result.as_ref().map_or_else(Error::denied_capabilities, |it| &it.denied_capabilities);
    let remedy = if denied.is_empty() { None } else { remedy(&api, &target, denied).await };
    match result {
        Ok(output) => {
            let answer = Output::from(&output).with_remedy(remedy);
            Ok(Json(if call.model_text {
                answer.with_model_text(|| result_text(&output))
            } else {
                answer
            }))
        }
        Err(error) => {
            let for_model = call.r#for.map(|_| failure_text(&error, None, &AskTheUser));
            Err(ApiError::from(error).saying(for_model).with_remedy(remedy))
        }
    }
}

/// The call's target, and its request.
fn request(call: &mut Invocation) -> Result<(String, Request)> {
    let line_target = call.line.as_deref().and_then(|line| line.split_whitespace().next());
    let target = line_target.or(call.target.as_deref()).unwrap_or_default().to_owned();
    let request =
        match (call.line.take(), call.target.take(), call.text.take(), call.arguments.take()) {
            (Some(line), None, None, None) => Request::line(&line),
            (None, Some(target), text, None) => Request::text(target, text.unwrap_or_default()),
            (None, Some(target), None, Some(arguments)) => {
                Request::json_arguments(target, arguments)
            }
            _ => {
                return Err(ApiError::usage(
                    "give `line`, or else `target` with at most one of `text` and `arguments`",
                ));
            }
        };
    Ok((target, with(request, call.tool.take(), Request::tool)))
}

async fn model_request(api: &Api, call: &mut Invocation) -> Result<(String, Request)> {
    let (Some(name), None, None, None) = (&call.target, &call.line, &call.text, &call.tool) else {
        return Err(ApiError::usage("for a model, give only `target` and `arguments`"));
    };
    let tool = ModelTool::find(&api.host, name).await?.ok_or_else(|| {
        ApiError::not_found(format!(
            "there is no tool `{name:.64}`; use a name from the list of tools"
        ))
    })?;
    let arguments =
        call.arguments.take().unwrap_or_else(|| host::Json::from(&serde_json::json!({})));
    Ok((tool.tool().plugin.to_string(), tool.json_request(arguments).validate()))
}

/// Says what the call was denied, and which requests would grant it.
async fn remedy(api: &Api, target: &str, denied: &[Capability]) -> Option<String> {
    denial_notice(denied, &api.host.plugin_for(target).await.ok()?, &GrantRequests(api.prefix()))
}

/// Has what the paths of the home's routes start with.
struct GrantRequests(String);

impl Remedies for GrantRequests {
    fn grant(&self, plugin: &PluginInfo, capabilities: &[&str]) -> String {
        let requests = capabilities
            .iter()
            .map(|it| format!("PUT {}/plugins/{}/grants/{it}", self.0, plugin.id()));
        format!("to allow it, send: {}", requests.collect::<Vec<_>>().join(", "))
    }
}

pub(super) async fn download(api: Api, Path(handle): Path) -> Result<Download> {
    let missing =
        |cause: &str| ApiError::not_found(format!("{cause}; call the tool again for a new file"));
    let file = api.host.file(&handle);
    let Attachment { name, mime_type, size, path, .. } =
        file.ok_or_else(|| missing("no file has this handle, or it has expired"))?;
    match tokio::fs::File::open(path).await {
        Ok(file) => Ok(Download { name, mime_type, size, file }),
        Err(error) => Err(missing(&format!("the file cannot be read: {error}"))),
    }
}
