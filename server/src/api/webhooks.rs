//! Requests from other services, which carry a webhook's own secret in place of the API's token.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use chattree_host::{Error, ErrorKind, WebhookReply};
use serde_json::json;

use super::input::PathParts;
use super::share::Resource;
use super::{Api, ApiError, Result, Server, body, observe};

/// A user's webhook is at its manifest's path under this. Without the last word, that could be the path of
/// one of their routes.
pub(super) const USERS_ROUTE: &str = "/v1/users/{user}/webhooks/{*path}";
const NAME: &str = "receiveWebhook";

pub(super) async fn receive(server: Arc<Server>, request: Request) -> Response {
    let answer = async {
        let (head, body, _permit) = read(&server, request).await?;
        let path = head.uri.path().to_owned();
        hand_over(Api::of_server(server.clone()), path, head, body).await
    };
    observe::named(NAME, answer.await)
}

pub(super) async fn receive_for_user(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Response {
    let answer = async {
        // Before the user is looked up, so that a refusal of the body tells nothing of who exists.
        let (mut head, body, _permit) = read(&server, request).await?;
        let id = PathParts::read(&mut head).await?.user.unwrap_or_default();
        observe::note_user(&id);
        let user =
            id.parse().and_then(|id| server.users.as_ref().map(|users| users.get(&id)).transpose());
        let user = match user {
            Err(error) if error.kind() == ErrorKind::Home => return Err(not_stored(&error)),
            user => user.ok().flatten().ok_or_else(no_such_webhook)?,
        };
        let home = server.user_states.of(&user);
        let _share = home.share.take(&user, Resource::Webhooks)?;
        // As it was sent, like the path of the server's own webhook.
        let path = format!("/{}", head.uri.path().splitn(6, '/').last().unwrap_or_default());
        let held = server.users()?.open(&user).await.map_err(|error| not_stored(&error))?;
        hand_over(Api::of_user(server.clone(), user, home, held), path, head, body).await
    };
    observe::named(NAME, answer.await)
}

async fn read(server: &Server, request: Request) -> Result<(Parts, Vec<u8>, impl Sized)> {
    // Anyone can send these, so they have a limit of their own and cannot crowd out the API.
    let permit =
        server.webhooks.try_acquire().map_err(|_| ApiError::busy("webhooks in progress"))?;
    let ((head, body), limit) =
        (request.into_parts(), server.own_host.limits().events.webhook_bytes);
    Ok((head, body::read(body, limit, server.limits.client_timeout, None).await?, permit))
}

async fn hand_over(api: Api, path: String, head: Parts, body: Vec<u8>) -> Result<Response> {
    let limit = api.host.limits().events.webhook_bytes;
    let reply = api.on_thread(move |host| {
        host.receive_webhook(&path, |name| head.headers.get(name)?.to_str().ok(), &body)
    });
    let reply = reply.await?.map_err(|error| not_stored(&error))?;
    let accepted = |status, word: &str| Ok((status, Json(json!({"status": word}))).into_response());
    match reply {
        WebhookReply::Accepted => accepted(StatusCode::ACCEPTED, "accepted"),
        WebhookReply::Repeated => accepted(StatusCode::OK, "repeated"),
        WebhookReply::Unauthorized => Err(ApiError::unauthorized(
            "the secret or the signature is missing or wrong; `chattree webhooks` shows the secret",
        )),
        WebhookReply::Forbidden => Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "forbidden",
            "the plugin takes no webhooks now; enable it, and grant it network.webhook_inbound",
        )),
        WebhookReply::TooLarge => Err(ApiError::too_large(limit)),
        WebhookReply::Full => Err(ApiError::busy("events waiting for this plugin")),
        _ => Err(no_such_webhook()),
    }
}

fn no_such_webhook() -> ApiError {
    ApiError::not_found("no webhook has this path; `chattree webhooks` shows a plugin's")
}

/// The cause names paths and plugins, and the sender may be a stranger.
fn not_stored(error: &Error) -> ApiError {
    if error.kind() == ErrorKind::Busy {
        return ApiError::busy("users' homes in use");
    }
    tracing::warn!("a webhook was not taken: {error}");
    let message = "the webhook could not be stored; the server's log says why";
    ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "home", message)
}
