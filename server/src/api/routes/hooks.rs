//! What an assistant's loop tells extensions and asks of them.

use std::time::Duration;

use chattree_host::extensions::{Hook, HookEvent, Verdict};

use crate::api::input::{Body, Path};
use crate::api::reply::Json;
use crate::api::{Api, Result};
use crate::wire::common::{List, with};
use crate::wire::hooks::{Decision, Enrichment, HookFacts, Section};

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
    hook = with(hook, facts.input.as_ref(), Hook::json_input);
    hook = with(hook, facts.output.as_deref(), Hook::output);
    hook = with(hook, facts.error.as_deref(), Hook::error);
    hook = with(hook, facts.prompt.as_deref(), Hook::prompt);
    hook = with(hook, facts.data.as_ref(), Hook::json_data);
    hook = with(hook, facts.elapsed_ms.map(|ms| Duration::from_millis(ms.into())), Hook::elapsed);
    Ok(Json(match api.host.fire(hook).await? {
        Verdict::Allow => Decision::Allow,
        Verdict::Deny { plugin, reason, .. } => {
            Decision::Deny { plugin: plugin.to_string(), reason }
        }
        _ => Decision::Defer,
    }))
}

pub(super) async fn enrich(api: Api, Body(asked): Body<Enrichment>) -> Result<Json<List<Section>>> {
    Ok(super::list(api.host.enrich(&asked.session.into()).await?))
}
