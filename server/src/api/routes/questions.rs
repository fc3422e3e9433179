//! Listing and answering the questions of calls in progress.

use axum::http::request::Parts;
use chattree_host::{Answer, Host};

use crate::api::input::{Body, Input, Path, Query, json_limit};
use crate::api::openapi::Operation;
use crate::api::reply::Json;
use crate::api::{Api, ApiError, Result};
use crate::wire::common::List;
use crate::wire::questions::{Choice, FileName, Question};

pub(super) async fn list(api: Api, (): ()) -> Result<Json<List<Question>>> {
    Ok(super::list(&api.home.questions.list()))
}

pub(super) async fn answer(api: Api, (Path(id), answer): (Path, AnswerBody)) -> Result<()> {
    let question = api.home.questions.find(&id).ok_or_else(|| {
        ApiError::not_found("no such question is open; GET /v1/questions lists those that are")
    })?;
    let most = api.host.limits().files.file_bytes;
    if matches!(&answer.0, Answer::File(_, content) if content.len() > most) {
        return Err(ApiError::too_large(most));
    }
    question.answer(answer.0)?;
    api.home.questions.remove(&id);
    Ok(())
}

/// A choice as JSON, or with `?name=` a file's content.
pub(super) struct AnswerBody(Answer);

impl Input for AnswerBody {
    async fn take(head: &mut Parts, body: &mut Vec<u8>) -> Result<Self> {
        Ok(Self(match Query::<FileName>::take(head, body).await?.0.name {
            Some(name) => Answer::File(name, std::mem::take(body)),
            None => Body::<Choice>::take(head, body).await?.0.into(),
        }))
    }

    fn body_limit(host: &Host) -> Option<usize> {
        Some(json_limit(host).max(host.limits().files.file_bytes))
    }

    fn describe(operation: &mut Operation<'_>) {
        <(Query<FileName>, Body<Choice>)>::describe(operation);
        operation.binary_body();
    }
}
