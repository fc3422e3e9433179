//! One row of the table: a handler, and the description that follows from its types.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::input::Input;
use super::openapi::Operation;
use super::reply::Reply;
use super::{Api, Result, Server, observe, serving};

pub(super) const USERS: &str = "/v1/users";

/// A method, as OpenAPI and the router each name it.
pub(super) struct Verb(pub(super) Method, MethodFilter);

pub(super) const GET: Verb = Verb(Method::GET, MethodFilter::GET);
pub(super) const POST: Verb = Verb(Method::POST, MethodFilter::POST);
pub(super) const PUT: Verb = Verb(Method::PUT, MethodFilter::PUT);
pub(super) const PATCH: Verb = Verb(Method::PATCH, MethodFilter::PATCH);
pub(super) const DELETE: Verb = Verb(Method::DELETE, MethodFilter::DELETE);

/// Whom a route answers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Operator,
    /// The operator, and the user in its path.
    User,
    /// The operator and every user. The handler finds out who it is.
    AnyToken,
    Public,
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) access: Access,
    /// Whether it is refused while there are too many requests in progress.
    pub(super) is_limited: bool,
    /// Whether it works on the home of the user in its path.
    pub(super) opens_home: bool,
}

pub(super) struct Route {
    pub(super) verb: Verb,
    pub(super) path: String,
    /// What generated clients, the metrics and the log call it.
    pub(super) id: &'static str,
    pub(super) summary: &'static str,
    pub(super) rules: Rules,
    pub(super) describe: fn(&mut Operation<'_>),
    handler: Box<dyn FnOnce(MethodFilter, Rules) -> MethodRouter<Arc<Server>> + Send>,
}

impl Route {
    /// A route that needs the operator's token.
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
        let handler = Box::new(move |filter, rules| {
            on(filter, move |State(server): State<Arc<Server>>, request: Request| async move {
                observe::named(id, serving::answer(server, request, rules, handler).await)
            })
        });
        let describe = |operation: &mut Operation<'_>| {
            I::describe(operation);
            R::describe(operation);
        };
        let rules = Rules { access: Access::Operator, is_limited: true, opens_home: false };
        Self { verb, path: path.into(), id, summary: "", rules, describe, handler }
    }

    pub(super) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Answers anyone, and even under overload.
    pub(super) fn public(mut self) -> Self {
        self.rules.access = Access::Public;
        self.unlimited()
    }

    /// For a handler that checks the token itself.
    pub(super) fn any_token(mut self) -> Self {
        self.rules.access = Access::AnyToken;
        self.unlimited()
    }

    /// Also answers the user in its path, if it has one.
    pub(super) fn or_user(mut self) -> Self {
        self.rules.access = Access::User;
        self
    }

    /// Answers even under overload, because the requests in progress may be waiting for it.
    pub(super) fn unlimited(mut self) -> Self {
        self.rules.is_limited = false;
        self
    }

    /// The same route for a user's home.
    pub(super) fn under_user(mut self) -> Self {
        self.rules.opens_home = true;
        Self { path: self.path.replacen("/v1", &format!("{USERS}/{{user}}"), 1), ..self }
    }

    pub(super) fn add_to(self, router: Router<Arc<Server>>) -> Router<Arc<Server>> {
        router.route(&self.path, (self.handler)(self.verb.1, self.rules))
    }
}

/// What the paths of a user's routes start with.
pub(super) fn user_prefix(id: &str) -> String {
    format!("{USERS}/{}", encoded(id))
}

/// `text` as one part of a path, or as a file's name in a header.
pub(super) fn encoded(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}
