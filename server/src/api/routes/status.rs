//! How the server is doing, and what it says of itself.

use axum::http::StatusCode;
use chattree_host::Error;
use serde_json::Value;

use crate::api::auth::{self, METADATA_PREFIX};
use crate::api::input::Head;
use crate::api::reply::{Json, MetricsText};
use crate::api::{Api, ApiError, Result, openapi};
use crate::wire::common::Health;
use crate::wire::users::ResourceMetadata;

pub(super) async fn health(api: Api, (): ()) -> Result<Json<Health>> {
    api.host.check_home().map_err(unavailable)?;
    Ok(Json(Health { status: "ok" }))
}

pub(super) async fn ready(api: Api, (): ()) -> Result<Json<Health>> {
    if api.stop.is_cancelled() {
        let message = "the server is stopping; try again when it is back";
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message));
    }
    api.users.iter().try_for_each(|users| users.check()).map_err(unavailable)?;
    health(api, ()).await
}

fn unavailable(error: Error) -> ApiError {
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, error.kind().code(), error.to_string())
}

pub(super) async fn metrics(api: Api, (): ()) -> Result<MetricsText> {
    let metrics = &api.metrics;
    metrics
        .requests_in_progress
        .set((api.limits.max_requests - api.requests.available_permits()) as i64);
    if let Some(users) = &api.users {
        metrics.users.set(users.count()?.cast_signed());
        metrics.open_homes.set(users.open_homes() as i64);
    }
    let failed =
        |error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", format!("{error}"));
    metrics.text().map(MetricsText).map_err(failed)
}

pub(super) async fn description(api: Api, (): ()) -> Result<Json<Value>> {
    Ok(Json(api.description.get_or_init(|| openapi::describe(&super::table())).clone()))
}

/// It is the same for any id, so that a stranger learns nothing of who the users are.
pub(super) async fn resource_metadata(
    api: Api,
    Head(head): Head,
) -> Result<Json<ResourceMetadata>> {
    let path = head.uri.path().strip_prefix(METADATA_PREFIX).and_then(auth::mcp_path);
    let (identity, path) = api.identity.as_ref().zip(path).ok_or_else(|| {
        ApiError::not_found("this server has no identity provider; ask its operator for a token")
    })?;
    Ok(Json(ResourceMetadata {
        resource: format!("{}{path}", identity.provider.public_url),
        authorization_servers: vec![identity.provider.issuer.clone()],
        bearer_methods_supported: vec!["header"],
    }))
}
