//! A call's question as a form for the client to show, and the form's answer.

use chattree_assistant::escape;
use chattree_host::{Answer, Ask, Question};
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use rmcp::{Peer, RoleServer};
use serde_json::json;

use crate::wire::questions::Choice;

/// None if the question cannot be put to this client. A form cannot upload a file, so only a user of
/// this machine can pick one.
pub(super) fn request(question: &Question, is_local: bool) -> Option<ElicitRequest> {
    let schema = match question.ask() {
        Ask::Confirmation { .. } => json!({"type": "object", "properties": {}}),
        Ask::File { .. } if !is_local => return None,
        Ask::File { .. } => {
            let path = json!({"type": "string", "title": "The file's full path"});
            json!({"type": "object", "properties": {"path": path}, "required": ["path"]})
        }
        _ => {
            let choices = ["once", "always", "no"];
            let answer =
                json!({"type": "string", "title": "Allow it", "enum": choices, "default": "once"});
            json!({"type": "object", "properties": {"answer": answer}})
        }
    };
    Some(ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: escape::text(&question.to_string()).to_string(),
        requested_schema: serde_json::from_value(schema).ok()?,
    }))
}

/// Asks a client before protocol version 2026-07-28. Dropping the future has it close the form.
pub(super) async fn send(client: &Peer<RoleServer>, form: ElicitRequest) -> Option<ElicitResult> {
    let (request, options) = (ServerRequest::ElicitRequest(form), PeerRequestOptions::no_options());
    let mut open = OpenForm(client.send_cancellable_request(request, options).await.ok());
    let result = (&mut open.0.as_mut()?.rx).await;
    open.0 = None;
    if let Ok(Ok(ClientResult::ElicitResult(result))) = result { Some(result) } else { None }
}

struct OpenForm(Option<RequestHandle<RoleServer>>);

impl Drop for OpenForm {
    fn drop(&mut self) {
        if let Some(request) = self.0.take() {
            tokio::spawn(request.cancel(Some("the call no longer waits for an answer".into())));
        }
    }
}

/// Lets the call go on. Whatever is not clearly a yes is a no.
pub(super) fn answer(question: &Question, result: ElicitResult) {
    let content = result.content.unwrap_or_default();
    let answer = match question.ask() {
        _ if result.action != ElicitationAction::Accept => Answer::No,
        Ask::File { .. } => {
            content["path"].as_str().map_or(Answer::No, |path| Answer::Path(path.trim().into()))
        }
        _ if content["answer"].is_null() => Answer::Once,
        _ => serde_json::from_value::<Choice>(json!({"answer": content["answer"]}))
            .map_or(Answer::No, Answer::from),
    };
    // It fails only if the call has stopped waiting, which its result will show.
    _ = question.answer(answer);
}
