//! What an assistant's loop tells extensions and asks of them.

use std::time::Duration;

use chattree_host::extensions::{self, Hook, HookEvent, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::List;
use super::session::{Session, with};
use crate::serve::input::{Body, Path, or_default};
use crate::serve::reply::Json;
use crate::serve::{Api, Result};

/// Give what applies to the event.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct HookFacts {
    #[serde(default, deserialize_with = "or_default")]
    session: Session,
    /// The name of your own tool, which matchers select by.
    tool: Option<String>,
    /// Its arguments.
    input: Option<Value>,
    /// Its result.
    output: Option<String>,
    /// Its error.
    error: Option<String>,
    /// How long it took.
    elapsed_ms: Option<u32>,
    /// The user's prompt.
    prompt: Option<String>,
    /// Whatever else you want to tell of the event.
    data: Option<Value>,
}

/// What the hooks decided together.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "camelCase")]
pub(super) enum Decision {
    /// No hook objects.
    Allow,
    /// A hook leaves it to your own policy.
    Defer,
    /// Do not go on. A hook that wants the user asked comes out as this too.
    Deny { plugin: String, reason: String },
}

pub(super) async fn fire(
    api: Api,
    (Path(event), Body(facts)): (Path, Body<HookFacts>),
) -> Result<Json<Decision>> {
    let (event, session) = (event.parse::<HookEvent>()?, facts.session.into());
    if event == HookEvent::SessionEnd {
        // This also frees what extensions keep for the session.
        api.host.end_session(&session).await?;
        return Ok(Json(Decision::Allow));
    }
    let mut hook = Hook::new(event, &session);
    hook = with(hook, facts.tool.as_deref(), Hook::tool);
    hook = with(hook, facts.input.as_ref(), Hook::input);
    hook = with(hook, facts.output.as_deref(), Hook::output);
    hook = with(hook, facts.error.as_deref(), Hook::error);
    hook = with(hook, facts.prompt.as_deref(), Hook::prompt);
    hook = with(hook, facts.data.as_ref(), Hook::data);
    hook = with(hook, facts.elapsed_ms.map(|ms| Duration::from_millis(ms.into())), Hook::elapsed);
    Ok(Json(match api.host.fire(hook).await? {
        Verdict::Allow => Decision::Allow,
        Verdict::Deny { plugin, reason, .. } => {
            Decision::Deny { plugin: plugin.to_string(), reason }
        }
        _ => Decision::Defer,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Enrichment {
    #[serde(default, deserialize_with = "or_default")]
    session: Session,
}

/// An extension's text for the system prompt.
#[derive(Serialize, JsonSchema)]
pub(super) struct Section {
    plugin: String,
    name: String,
    text: String,
}

impl From<extensions::Section> for Section {
    fn from(section: extensions::Section) -> Self {
        Self { plugin: section.plugin.to_string(), name: section.name, text: section.text }
    }
}

pub(super) async fn enrich(api: Api, Body(asked): Body<Enrichment>) -> Result<Json<List<Section>>> {
    Ok(super::list(api.host.enrich(&asked.session.into()).await?))
}
