//! Tools, calling them, and the files that they give.

use chattree_host::{self as host, Capability, Error, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::List;
use super::plugins::parse_capabilities;
use super::session::{Session, with};
use crate::denials;
use crate::serve::input::{Body, Path, or_default};
use crate::serve::reply::{Download, Json};
use crate::serve::shapes::Output;
use crate::serve::{Api, Refusal, Result};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool {
    /// Give this as an invocation's `target`.
    plugin: String,
    /// Give this as an invocation's `tool`.
    id: String,
    /// Its command, or the name that an extension gave it. Hooks match on this.
    name: String,
    title: String,
    description: String,
    /// The JSON Schema of its arguments.
    input_schema: Map<String, Value>,
    /// Whether a person can type it as a slash command.
    is_command: bool,
}

impl From<host::Tool> for Tool {
    fn from(tool: host::Tool) -> Self {
        let host::Tool { plugin, id, name, title, description, input_schema, is_command, .. } =
            tool;
        Self { plugin: plugin.to_string(), id, name, title, description, input_schema, is_command }
    }
}

pub(super) async fn tools(api: Api, (): ()) -> Result<Json<List<Tool>>> {
    Ok(super::list(api.host.tools().await?))
}

/// Give `line`, or else `target` with at most one of `text` and `arguments`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Invocation {
    /// A line as a person types it, or a button's command: `/hello World`.
    line: Option<String>,
    /// A command or alias, a tool's name, or a plugin's id, which means its main tool.
    target: Option<String>,
    /// Another of the target plugin's tools, by id or command.
    tool: Option<String>,
    /// The exact text that follows the command.
    text: Option<String>,
    /// A structured call, as from a model.
    arguments: Option<Map<String, Value>>,
    /// Capabilities to grant for this call only. Undeclared ones are ignored.
    #[serde(default, deserialize_with = "or_default")]
    grant: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    session: Session,
}

pub(super) async fn invoke(api: Api, Body(call): Body<Invocation>) -> Result<Json<Output>> {
    let line_target = call.line.as_deref().and_then(|line| line.split_whitespace().next());
    let target = line_target.or(call.target.as_deref()).unwrap_or_default().to_owned();
    let request = match (call.line, call.target, call.text, call.arguments) {
        (Some(line), None, None, None) => Request::line(&line),
        (None, Some(target), text, None) => Request::text(target, text.unwrap_or_default()),
        (None, Some(target), None, Some(arguments)) => Request::arguments(target, arguments.into()),
        _ => {
            return Err(Refusal::usage(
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
        Ok(output) => Ok(Json(Output(with_remedy(output.to_json(), remedy)))),
        Err(error) => Err(Refusal::from(error).map_body(|body| with_remedy(body, remedy))),
    }
}

/// Says what the call was denied, and which requests would grant it.
async fn remedy(api: &Api, target: &str, denied: &[Capability]) -> Option<String> {
    let plugin = api.host.plugin_for(target).await.ok()?;
    let grant = |names: &[&str]| {
        let requests =
            names.iter().map(|it| format!("PUT /v1/plugins/{}/grants/{it}", plugin.id()));
        format!("to allow it, send: {}", requests.collect::<Vec<_>>().join(", "))
    };
    denials::notice(denied, |missing| denials::remedy(missing, &plugin, grant))
}

fn with_remedy(mut result: Value, remedy: Option<String>) -> Value {
    if let Some(remedy) = remedy {
        result["remedy"] = remedy.into();
    }
    result
}

pub(super) async fn download(api: Api, Path(handle): Path) -> Result<Download> {
    let missing =
        |cause: &str| Refusal::not_found(format!("{cause}; call the tool again for a new file"));
    let file = api.host.file(&handle);
    let file =
        file.ok_or_else(|| missing("no file has had this handle since the server started"))?;
    match tokio::fs::File::open(&file.path).await {
        Ok(content) => Ok(Download(file, content)),
        Err(error) => Err(missing(&format!("the file cannot be read: {error}"))),
    }
}
