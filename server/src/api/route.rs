//! One row of the table: a handler, and the description that follows from its types.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Method;
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};

use super::body::{self, Reservation};
use super::input::Input;
use super::openapi::Operation;
use super::reply::Reply;
use super::{Api, ApiError, Result, auth};

/// A method, as OpenAPI and the router each name it.
pub(super) struct Verb(pub(super) Method, MethodFilter);

pub(super) const GET: Verb = Verb(Method::GET, MethodFilter::GET);
pub(super) const POST: Verb = Verb(Method::POST, MethodFilter::POST);
pub(super) const PUT: Verb = Verb(Method::PUT, MethodFilter::PUT);
pub(super) const PATCH: Verb = Verb(Method::PATCH, MethodFilter::PATCH);
pub(super) const DELETE: Verb = Verb(Method::DELETE, MethodFilter::DELETE);

pub(super) struct Route {
    pub(super) verb: Verb,
    pub(super) path: &'static str,
    /// What generated clients call it.
    pub(super) id: &'static str,
    pub(super) summary: &'static str,
    pub(super) is_public: bool,
    pub(super) describe: fn(&mut Operation<'_>),
    /// Its second argument is `is_public`.
    handler: Box<dyn FnOnce(MethodFilter, bool) -> MethodRouter<Api> + Send>,
}

impl Route {
    /// A route that needs the token.
    pub(super) fn new<I, R, F>(
        verb: Verb,
        path: &'static str,
        id: &'static str,
        handler: impl Fn(Api, I) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        I: Input,
        R: Reply,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let handler = Box::new(move |filter, is_public| {
            on(filter, move |State(api): State<Api>, request: Request| {
                answer(api, request, is_public, handler)
            })
        });
        let describe = |operation: &mut Operation<'_>| {
            I::describe(operation);
            R::describe(operation);
        };
        Self { verb, path, id, summary: "", is_public: false, describe, handler }
    }

    pub(super) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Answers anyone, and even under overload.
    pub(super) fn public(self) -> Self {
        Self { is_public: true, ..self }
    }

    pub(super) fn add_to(self, router: Router<Api>) -> Router<Api> {
        router.route(self.path, (self.handler)(self.verb.1, self.is_public))
    }
}

/// The token is checked before anything is read or reserved.
async fn answer<I: Input, R: Reply, F: Future<Output = Result<R>>>(
    api: Api,
    request: Request,
    is_public: bool,
    handler: impl Fn(Api, I) -> F,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let _permit = if is_public {
        None
    } else {
        auth::check(api.token.as_ref(), &head)?;
        Some(api.requests.try_acquire().map_err(|_| ApiError::busy("requests in progress"))?)
    };
    let mut reservation = Reservation::of(&api.body_bytes);
    let mut body = match I::body_limit(&api.host) {
        Some(limit) => body::read(body, limit, api.client_timeout, Some(&mut reservation)).await?,
        None => Vec::new(),
    };
    let input = I::take(&mut head, &mut body).await?;
    Ok(handler(api.clone(), input).await?.into_http())
}
