//! Tools, calling them, and the files that they give.

use chattree_assistant::remedies::{Remedies, denial_notice};
use chattree_host::{Capability, Error, PluginInfo, Request};

use super::plugins::parse_capabilities;
use crate::api::input::{Body, Path};
use crate::api::reply::{Download, Json};
use crate::api::{Api, ApiError, Result};
use crate::wire::Output;
use crate::wire::common::{List, with};
use crate::wire::tools::{Invocation, Tool};

pub(super) async fn tools(api: Api, (): ()) -> Result<Json<List<Tool>>> {
    Ok(super::list(api.host.tools().await?))
}

pub(super) async fn invoke(api: Api, Body(call): Body<Invocation>) -> Result<Json<Output>> {
    let line_target = call.line.as_deref().and_then(|line| line.split_whitespace().next());
    let target = line_target.or(call.target.as_deref()).unwrap_or_default().to_owned();
    let request = match (call.line, call.target, call.text, call.arguments) {
        (Some(line), None, None, None) => Request::line(&line),
        (None, Some(target), text, None) => Request::text(target, text.unwrap_or_default()),
        (None, Some(target), None, Some(arguments)) => Request::json_arguments(target, arguments),
        _ => {
            return Err(ApiError::usage(
                "give `line`, or else `target` with at most one of `text` and `arguments`",
            ));
        }
    };
    let request = with(request, call.tool, Request::tool)
        .grant(parse_capabilities(call.grant.iter().map(String::as_str))?)
        .session(call.session.into());
    let result = api.host.invoke(request).await;
    let denied =
        result.as_ref().map_or_else(Error::denied_capabilities, |it| &it.denied_capabilities);
    let remedy = if denied.is_empty() { None } else { remedy(&api, &target, denied).await };
    match result {
        Ok(output) => Ok(Json(Output::from(&output).with_remedy(remedy))),
        Err(error) => Err(ApiError::from(error).with_remedy(remedy)),
    }
}

/// Says what the call was denied, and which requests would grant it.
async fn remedy(api: &Api, target: &str, denied: &[Capability]) -> Option<String> {
    denial_notice(denied, &api.host.plugin_for(target).await.ok()?, &GrantRequests)
}

struct GrantRequests;

impl Remedies for GrantRequests {
    fn grant(&self, plugin: &PluginInfo, capabilities: &[&str]) -> String {
        let requests =
            capabilities.iter().map(|it| format!("PUT /v1/plugins/{}/grants/{it}", plugin.id()));
        format!("to allow it, send: {}", requests.collect::<Vec<_>>().join(", "))
    }
}

pub(super) async fn download(api: Api, Path(handle): Path) -> Result<Download> {
    let missing =
        |cause: &str| ApiError::not_found(format!("{cause}; call the tool again for a new file"));
    let file = api.host.file(&handle);
    let file =
        file.ok_or_else(|| missing("no file has had this handle since the server started"))?;
    match tokio::fs::File::open(&file.path).await {
        Ok(content) => Ok(Download(file, content)),
        Err(error) => Err(missing(&format!("the file cannot be read: {error}"))),
    }
}
