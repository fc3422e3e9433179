//! Requests from other services, which carry a webhook's own secret in place of the API's token.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chattree_host::WebhookReply;
use serde_json::json;

use super::{Api, ApiError, Result, body};

pub(super) async fn receive(api: &Api, request: Request) -> Result<Response> {
    // Anyone can send these, so they have a limit of their own and cannot crowd out the API.
    let _permit = api.webhooks.try_acquire().map_err(|_| ApiError::busy("webhooks in progress"))?;
    let (host, (head, body)) = (api.host.clone(), request.into_parts());
    let limit = host.limits().events.webhook_bytes;
    let body = body::read(body, limit, api.client_timeout, None).await?;
    let reply = tokio::task::spawn_blocking(move || {
        host.receive_webhook(head.uri.path(), |name| head.headers.get(name)?.to_str().ok(), &body)
    });
    let reply = reply.await.map_err(ApiError::panicked)?.map_err(|error| {
        // The cause names paths and plugins, and the sender may be a stranger.
        tracing::warn!("a webhook was not taken: {error}");
        let message = "the webhook could not be stored; the server's log says why";
        ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "home", message)
    })?;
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
        _ => Err(ApiError::not_found(
            "no webhook has this path; `chattree webhooks` shows a plugin's",
        )),
    }
}
