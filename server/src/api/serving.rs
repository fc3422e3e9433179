//! From a request to its handler: who may, within which limits, and on whose home.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use chattree_host::users::User;
use futures::{FutureExt, StreamExt, future};
use tokio::sync::{OwnedSemaphorePermit, SemaphorePermit, TryAcquireError};

use super::auth::{self, Login, Sender};
use super::body::{self, Reservation};
use super::home_state::HomeState;
use super::input::{Input, PathParts, Upload};
use super::reply::Reply;
use super::route::{Access, Rules};
use super::share::{Resource, Taken};
use super::{Api, ApiError, Result, Server, observe};
use crate::closing;

/// A request that may go on, with what it holds until it is answered.
struct Admitted<'a> {
    /// None unless a user has sent it.
    login: Option<Login>,
    /// The user whose home it works on, or who has sent it.
    user: Option<(User, Arc<HomeState>)>,
    stream: Option<(Taken, OwnedSemaphorePermit)>,
    _places: (Option<Taken>, Option<SemaphorePermit<'a>>),
}

/// The token is checked before anything is read or reserved, and a home is opened only once the body has
/// arrived.
pub(super) async fn answer<I: Input, R: Reply, F: Future<Output = Result<R>>>(
    server: Arc<Server>,
    request: Request,
    rules: Rules,
    handler: impl Fn(Api, I) -> F,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let admitted = admit(&server, &mut head, rules, R::IS_STREAM).await?;
    let sender = admitted.user.as_ref().filter(|_| admitted.login.is_some());
    let share = sender.map(|(user, home)| home.share.none_of(user, Resource::BodyBytes));
    let mut reservation = Reservation::of(&server.body_bytes, share);
    let mut bytes = Vec::new();
    if let Some(limit) = I::body_limit(&server.own_host) {
        bytes =
            body::read(body, limit, server.limits.client_timeout, Some(&mut reservation)).await?;
    } else if I::TAKES_UPLOAD {
        head.extensions.insert(Upload::new(body));
    }
    let input = I::take(&mut head, &mut bytes).await?;
    let api = admitted.api(&server, rules).await?;
    // Boxed, since the router copies this function's future several times.
    let reply = closing::unless(api.closing(), Box::pin(handler(api, input))).await??;
    Ok(admitted.watch_over(&server, reply.into_http()))
}

async fn admit<'a>(
    server: &'a Server,
    head: &mut Parts,
    rules: Rules,
    is_stream: bool,
) -> Result<Admitted<'a>> {
    let login = match rules.access {
        Access::Public | Access::AnyToken => None,
        _ => match auth::identify(server, head).await? {
            Sender::Operator => None,
            Sender::User(login) => Some(*login),
        },
    };
    let mut parts = PathParts::read(head).await?;
    parts.user.iter().for_each(|id| observe::note_user(id));
    let user = match (&login, &parts.user) {
        (Some(login), named) => Some(authorize(&login.user, named.as_deref(), rules.access)?),
        (None, Some(id)) if rules.opens_home => Some(server.users()?.get(&id.parse()?)?),
        (None, _) => None,
    };
    if !rules.opens_home {
        parts.others.splice(..0, parts.user.clone());
    }
    head.extensions.insert(parts);

    let user = user.map(|user| (user.clone(), server.user_states.of(&user)));
    let take = |resource, is_needed: bool| {
        let needed = user.as_ref().filter(|_| is_needed);
        needed.map(|(user, home)| home.share.take(user, resource)).transpose()
    };
    let (of_user, stream) =
        (take(Resource::Requests, rules.is_limited)?, take(Resource::Streams, is_stream)?);
    let stream = stream.map(|taken| Ok((taken, server.user_streams.clone().try_acquire_owned()?)));
    let stream =
        stream.transpose().map_err(|_: TryAcquireError| ApiError::busy("users' streams"))?;
    let of_server = rules.is_limited.then(|| server.requests.try_acquire()).transpose();
    let of_server = of_server.map_err(|_| ApiError::busy("requests in progress"))?;
    Ok(Admitted { login, user, stream, _places: (of_user, of_server) })
}

/// The answer is the same whether or not the `named` user exists.
fn authorize(user: &User, named: Option<&str>, access: Access) -> Result<User> {
    let message = if named != Some(user.id()) {
        format!(
            "this token works only under {}/; send the request there",
            super::route::user_prefix(user.id())
        )
    } else if access != Access::User {
        "only the server's operator may use this route; ask them to".into()
    } else {
        return Ok(user.clone());
    };
    Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", message))
}

impl Admitted<'_> {
    async fn api(&self, server: &Arc<Server>, rules: Rules) -> Result<Api> {
        let mut api = match self.user.clone().filter(|_| rules.opens_home) {
            Some((user, home)) => {
                let held = server.users()?.open(&user).await?;
                Api::of_user(server.clone(), user, home, held)
            }
            None => Api::of_server(server.clone()),
        };
        if self.login.is_some() {
            api.host = api.host.confined();
        }
        Ok(api)
    }

    /// Counts a user's stream for as long as it lasts, and ends it when their token does.
    fn watch_over(self, server: &Arc<Server>, response: Response) -> Response {
        let is_stream = response
            .headers()
            .get(header::CONTENT_TYPE)
            .is_some_and(|it| it == "text/event-stream");
        let Some((_, home)) = self.user.filter(|_| is_stream) else { return response };
        let lapsed = match self.login {
            Some(login) => login.lapsed(server.clone(), home.clone()).boxed(),
            None => future::pending().boxed(),
        };
        let held = (self.stream, home);
        let end = lapsed.map(move |()| drop(held));
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(end)))
    }
}
