//! Models behind OpenAI's HTTP API, which Ollama, llama.cpp and many others also serve.

mod chat;
mod endpoint;
mod reasoning;
mod rejection;
mod request;
mod stream;

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::text::quoted;
use crate::network::NetworkOptions;
use crate::providers::{
    Completion, CompletionProvider, CompletionRequest, EmbeddingProvider, Result,
};
use crate::{Caller, Error, ErrorKind, ServiceError};
use endpoint::{Endpoint, Reply};
use rejection::Rejection;
use request::Parameter;

const CHAT_PATH: &[&str] = &["chat", "completions"];

/// A language model, a chat model or an embedding model at an OpenAI-compatible endpoint.
///
/// Nothing connects before the first request. One that meets a rate limit or a passing server
/// error is sent up to twice more, if the call has the time. One that the model refuses for a
/// parameter, such as its temperature, is sent again without, and so are those after it.
#[must_use]
pub struct OpenAiModel {
    endpoint: Endpoint,
    model: String,
    extra_body: Map<String, Value>,
    refused: Mutex<Vec<Parameter>>,
}

impl OpenAiModel {
    /// `url` is what comes before `/chat/completions`, such as `https://api.openai.com/v1`.
    pub fn new(url: &str, model: &str) -> Result<Self, Error> {
        if model.trim().is_empty() {
            let message = "the model's name is empty; give one that the endpoint serves";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let (endpoint, model) = (Endpoint::new(url)?, model.trim().to_owned());
        Ok(Self { endpoint, model, extra_body: Map::new(), refused: Mutex::default() })
    }

    /// Sends `key` as a bearer token. It appears in no error.
    pub fn api_key(mut self, key: &str) -> Result<Self, Error> {
        self.endpoint.set_key(key)?;
        Ok(self)
    }

    /// Sets the certificate authorities and the resolver.
    pub fn network(mut self, options: NetworkOptions) -> Self {
        self.endpoint.set_network(options);
        self
    }

    /// Adds these keys to every request, over the host's own, for what only some servers take, such
    /// as `reasoning_effort`.
    pub fn extra_body(self, keys: Map<String, Value>) -> Result<Self, Error> {
        match ["model", "messages", "input", "stream"].iter().find(|key| keys.contains_key(**key)) {
            None => Ok(Self { extra_body: keys, ..self }),
            Some(key) => {
                let message =
                    format!("extra_body has `{key}`, which the host sets itself; remove it");
                Err(Error::new(ErrorKind::Usage, message))
            }
        }
    }

    /// Sends what `body` makes, until the model takes it or nothing more can be left out.
    async fn post_with_fallbacks(
        &self,
        time_left: impl Fn() -> Duration + Sync,
        path: &[&str],
        body: impl Fn(&[Parameter]) -> Map<String, Value>,
    ) -> Result<Result<Reply, Rejection>> {
        let mut refused = self.refused.lock().clone();
        loop {
            let mut keys = Map::from_iter([("model".into(), self.model.clone().into())]);
            keys.extend(body(&refused));
            request::extend(&mut keys, &self.extra_body);
            let body = keys.into();
            let reply = self.endpoint.post(&time_left, path, &body).await?;
            let Err(rejection) = &reply else {
                // Remember the refused parameters only now that leaving them out has worked.
                let mut known = self.refused.lock();
                refused.retain(|it| !known.contains(it) && *it != Parameter::TemperatureValue);
                known.extend(refused);
                return Ok(reply);
            };
            match Parameter::refused(&body, rejection).filter(|it| !refused.contains(it)) {
                Some(parameter) => refused.push(parameter),
                None => return Ok(reply),
            }
        }
    }

    fn answer_text(&self, choice: Option<Choice>, request: &CompletionRequest) -> Result<String> {
        let model = quoted(&self.model);
        let Choice { message, finish_reason } = choice.unwrap_or_default();
        let Message { content, refusal } = message.unwrap_or_default();
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let prompts = [&*request.prompt, request.system_prompt.as_deref().unwrap_or_default()];
        let text = content.map(|it| reasoning::strip(&it.into_text(), &prompts).to_owned());
        match (filled(refusal), finish_reason.as_deref(), filled(text)) {
            (Some(refusal), ..) => Err(ServiceError::Failed(format!(
                "the model {model} refused to answer ({}); reword the prompt",
                self.endpoint.quote(&refusal)
            ))),
            (_, Some("content_filter"), _) => Err(ServiceError::Failed(format!(
                "a content filter stopped the answer of the model {model}; reword the prompt"
            ))),
            (.., Some(text)) => Ok(text),
            (_, Some("length"), None) => Err(ServiceError::LimitExceeded(format!(
                "the model {model} used up its tokens before it began to answer, as reasoning \
                 models can; allow more tokens, or less reasoning, in the extra_body of the host's \
                 configuration"
            ))),
            (.., None) => Err(ServiceError::Failed(format!(
                "the model {model} gave an empty answer; try again, or reword the prompt"
            ))),
        }
    }
}

#[derive(Deserialize)]
struct Chat {
    model: Option<String>,
    choices: Vec<Choice>,
}

#[derive(Default, Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<Content>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    /// From Mistral's reasoning models, whose thoughts are parts without `text`.
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

impl Content {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Parts(parts) => parts.into_iter().filter_map(|part| part.text).collect(),
        }
    }
}

#[async_trait]
impl CompletionProvider for OpenAiModel {
    async fn complete(&self, caller: &Caller, request: CompletionRequest) -> Result<Completion> {
        let body = |refused: &[Parameter]| request::chat(&request, refused);
        let reply = self.post_with_fallbacks(|| caller.time_left(), CHAT_PATH, body).await?;
        let reply = reply.map_err(|rejection| rejection.explain(&self.endpoint, &self.model))?;
        let chat: Chat = self.endpoint.read(caller, reply)?;
        Ok(Completion {
            text: self.answer_text(chat.choices.into_iter().next(), &request)?,
            is_local: self.endpoint.is_loopback(),
            provider_id: Some(self.endpoint.host().to_owned()),
            model_id: chat.model.filter(|name| !name.is_empty()).unwrap_or(self.model.clone()),
        })
    }
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

#[async_trait]
impl EmbeddingProvider for OpenAiModel {
    fn model_id(&self) -> &str {
        &self.model
    }

    async fn embed(&self, caller: &Caller, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let reply = self
            .post_with_fallbacks(
                || caller.time_left(),
                &["embeddings"],
                |it| request::embeddings(texts, it),
            )
            .await?;
        let reply = reply.map_err(|rejection| {
            let error = rejection.explain(&self.endpoint, &self.model);
            match rejection.may_be_caused_by_input() {
                true => ServiceError::InvalidArgument(error.message()),
                false => error,
            }
        })?;
        let Embeddings { mut data } = self.endpoint.read(caller, reply)?;
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}

impl fmt::Debug for OpenAiModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAiModel")
            .field("host", &self.endpoint.host())
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
