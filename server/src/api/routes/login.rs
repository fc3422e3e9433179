//! Signing a browser in and out.

use std::time::SystemTime;

use axum::http::{HeaderValue, header};
use axum::response::Response;

use crate::api::auth::{self, Sender};
use crate::api::input::Head;
use crate::api::openapi::Operation;
use crate::api::reply::{Json, Reply};
use crate::api::{Api, ApiError, Result, cookie};
use crate::wire::users::Login;

pub(super) async fn get(api: Api, Head(head): Head) -> Result<Json<Login>> {
    Ok(describe(&api, &auth::identify(&api, &head).await?))
}

/// A user's cookie holds their token, and so ends with it. The operator's token never expires, so their
/// cookie holds a pass that does.
pub(super) async fn sign_in(api: Api, Head(head): Head) -> Result<WithCookie<Json<Login>>> {
    // A cookie is not enough, or it could renew itself for ever.
    let given = auth::bearer(&head).ok_or_else(|| {
        ApiError::unauthorized("send `Authorization: Bearer` and a token, or the code of a link")
    })?;
    let sender = match api.login_codes.redeem(given) {
        true => Sender::Operator,
        false => auth::identify(&api, &head).await?,
    };
    let credential = match (&sender, &api.token) {
        (Sender::User(_), _) => given.to_owned(),
        (Sender::Operator, Some(token)) => token.pass(SystemTime::now() + cookie::LIFETIME),
        (Sender::Operator, None) => {
            let message = "this service has no token; give it one with `ServiceBuilder::token`";
            return Err(ApiError::usage(message));
        }
    };
    Ok(WithCookie(cookie::set(&head, &credential)?, describe(&api, &sender)))
}

pub(super) async fn sign_out(api: Api, Head(head): Head) -> Result<WithCookie<()>> {
    auth::identify(&api, &head).await?;
    Ok(WithCookie(cookie::clear(&head)?, ()))
}

fn describe(api: &Api, sender: &Sender) -> Json<Login> {
    let user = match sender {
        Sender::Operator => None,
        Sender::User(login) => Some(login.user.id().to_string()),
    };
    Json(Login { user, has_model: api.assistant.is_some() })
}

pub(super) struct WithCookie<R>(HeaderValue, R);

impl<R: Reply> Reply for WithCookie<R> {
    fn into_http(self) -> Response {
        let mut response = self.1.into_http();
        response.headers_mut().insert(header::SET_COOKIE, self.0);
        response
    }

    fn describe(operation: &mut Operation<'_>) {
        R::describe(operation);
    }
}
