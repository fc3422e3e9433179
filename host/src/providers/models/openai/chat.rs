//! The model as the assistant's.

use std::time::Duration;

use async_trait::async_trait;
use http::Response;
use serde_json::json;

use super::endpoint::{self, Reply};
use super::rejection::Rejection;
use super::stream::PartialReply;
use super::{CHAT_PATH, OpenAiModel, Parameter, request};
use crate::network::Lines;
use crate::providers::{ChatModel, ChatReply, ChatRequest, TextSink};
use crate::{Error, ErrorKind, Result, ServiceError};

/// A person waits for the reply, so a retry comes within half of this or not at all.
const PATIENCE: Duration = Duration::from_secs(30);

#[async_trait]
impl ChatModel for OpenAiModel {
    async fn reply(&self, request: &ChatRequest, on_text: &TextSink<'_>) -> Result<ChatReply> {
        let body = |refused: &[Parameter]| request::conversation(request, refused);
        let reply = self.post_with_fallbacks(|| PATIENCE, CHAT_PATH, body).await.map_err(failed)?;
        let mut partial = PartialReply::new(on_text);
        match reply.map_err(|rejection| self.rejected(&rejection))? {
            Reply::Whole(reply) if reply["choices"].is_array() => {
                partial.add(&reply).map_err(|fault| self.broken(fault))?;
            }
            Reply::Whole(_) => return Err(failed(self.endpoint.unreadable())),
            Reply::Stream(lines) => self.read_stream(lines, &mut partial).await?,
        }
        partial.finish().map_err(|fault| self.broken(fault))
    }
}

impl OpenAiModel {
    async fn read_stream(&self, mut lines: Lines, partial: &mut PartialReply<'_>) -> Result<()> {
        let mut has_begun = false;
        let cause = loop {
            let line = match lines.next().await {
                Ok(Some(line)) => line,
                Ok(None) if !has_begun => return Err(failed(self.endpoint.unreadable())),
                Ok(None) => break "the stream ended early".to_owned(),
                Err(error) => break error.to_string(),
            };
            let field = line.trim_start_matches('\u{feff}').split_once(':');
            let chunk = match field.map(|(name, value)| (name, value.trim())) {
                Some(("data", "[DONE]")) => return Ok(()),
                Some(("data", data)) if !data.is_empty() => endpoint::parse(data),
                // Older versions of llama.cpp have a field of their own for this.
                Some(("error", error)) => json!({"error": endpoint::parse(error)}),
                _ => continue,
            };
            if let Some(rejection) = Rejection::of(&Response::default(), &chunk) {
                return Err(self.rejected(&rejection));
            }
            if !chunk.is_object() {
                return Err(failed(self.endpoint.unreadable()));
            }
            has_begun = true;
            partial.add(&chunk).map_err(|fault| self.broken(fault))?;
        };
        match partial.has_ended() {
            true => Ok(()),
            false => Err(self.broken(&format!("broke off its reply ({cause}); try again"))),
        }
    }

    fn rejected(&self, rejection: &Rejection) -> Error {
        let kind =
            if rejection.is_too_long() { ErrorKind::InputTooLarge } else { ErrorKind::Model };
        Error::new(kind, rejection.explain(&self.endpoint, &self.model).message())
    }

    fn broken(&self, fault: &str) -> Error {
        Error::new(ErrorKind::Model, format!("{} {fault}", self.endpoint))
    }
}

fn failed(error: ServiceError) -> Error {
    Error::new(ErrorKind::Model, format!("the model cannot be asked: {}", error.message()))
}
