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

/// Whom a route answers, and when.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// Those with the token, while there are not too many requests in progress.
    Limited,
    /// Those with the token.
    Unlimited,
    /// Anyone.
    Public,
}

pub(super) struct Route {
    pub(super) verb: Verb,
    pub(super) path: &'static str,
    /// What generated clients call it.
    pub(super) id: &'static str,
    pub(super) summary: &'static str,
    pub(super) access: Access,
    pub(super) describe: fn(&mut Operation<'_>),
    handler: Box<dyn FnOnce(MethodFilter, Access) -> MethodRouter<Api> + Send>,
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
        let handler = Box::new(move |filter, access| {
            on(filter, move |State(api): State<Api>, request: Request| {
                answer(api, request, access, handler)
            })
        });
        let describe = |operation: &mut Operation<'_>| {
            I::describe(operation);
            R::describe(operation);
        };
        Self { verb, path, id, summary: "", access: Access::Limited, describe, handler }
    }

    pub(super) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Answers anyone, and even under overload.
    pub(super) fn public(self) -> Self {
        Self { access: Access::Public, ..self }
    }

    /// Answers even under overload, because the requests in progress may be waiting for it.
    pub(super) fn unlimited(self) -> Self {
        Self { access: Access::Unlimited, ..self }
    }

    pub(super) fn add_to(self, router: Router<Api>) -> Router<Api> {
        router.route(self.path, (self.handler)(self.verb.1, self.access))
    }
}

/// The token is checked before anything is read or reserved.
async fn answer<I: Input, R: Reply, F: Future<Output = Result<R>>>(
    api: Api,
    request: Request,
    access: Access,
    handler: impl Fn(Api, I) -> F,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    if access != Access::Public {
        auth::check(api.token.as_ref(), &head)?;
    }
    let permit = (access == Access::Limited).then(|| api.requests.try_acquire());
    let _permit = permit.transpose().map_err(|_| ApiError::busy("requests in progress"))?;
    let mut reservation = Reservation::of(&api.body_bytes);
    let mut body = match I::body_limit(&api.host) {
        Some(limit) => body::read(body, limit, api.client_timeout, Some(&mut reservation)).await?,
        None => Vec::new(),
    };
    let input = I::take(&mut head, &mut body).await?;
    Ok(handler(api.clone(), input).await?.into_http())
}
