//! The console's files and the card's script. They hold no secret, so anyone may fetch them.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::{Server, observe};

/// Pictures may come from anywhere, because the page adds a remote one only when the user clicks on it.
/// With Trusted Types, only the two named libraries can turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self' data: https: http:; media-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types lit-html dompurify";

struct Asset {
    path: &'static str,
    etag: &'static str,
    text: &'static str,
}

static ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub(super) fn add_to(router: Router<Arc<Server>>) -> Router<Arc<Server>> {
    ASSETS.iter().fold(router, |router, asset| {
        router.route(
            asset.path,
            get(async |headers| observe::named("getAsset", asset.answer(&headers))),
        )
    })
}

impl Asset {
    fn answer(&self, request: &HeaderMap) -> Response {
        let media_type = match self.path.rsplit_once('.') {
            None => "text/html; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some((_, "svg")) => "image/svg+xml",
            Some(_) => "text/javascript; charset=utf-8",
        };
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::ETAG, self.etag),
            (header::CACHE_CONTROL, "no-cache"),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "same-origin"),
            // Pages of other origins need this to load the card as a module.
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        ];
        // A proxy that compresses puts `W/` before the tag.
        let known = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        match known.is_some_and(|tags| tags.contains(self.etag)) {
            true => (StatusCode::NOT_MODIFIED, headers).into_response(),
            false => (headers, self.text).into_response(),
        }
    }
}
