//! Completion, embeddings and semantic search.

pub(crate) mod budget;
mod chunks;
mod embedder;
mod index;
mod search;
mod vector;

use std::time::Duration;

use chattree_wit::host::ai::{Completion, CompletionRequest, Embedding, Passage};

use super::notes::NoteSource;
use super::{Dependencies, Result, Service, bind};
use crate::base::{blocking, check};
use crate::limits::AiLimits;
use crate::network::within;
use crate::providers::CurrentProviders;
use crate::store::SourceText;
use crate::{Caller, Capability, ServiceError};
use budget::Budgets;
use embedder::Embedder;
use index::{Index, model_input};
use search::Search;

bind!(ai {
    async fn complete(request: CompletionRequest) -> Result<Completion> = [AiContext];
    async fn embed(text: String) -> Result<Embedding> = [AiEmbeddings];
    async fn search(query: String, top_k: Option<u32>, min_similarity: Option<f64>) -> Result<Vec<Passage>> = [AiEmbeddings] or_maybe [NotesRead];
    async fn index_document(id: String, title: String, content: String) -> Result<u32> = [AiEmbeddings];
    async fn remove_document(id: String) -> Result<bool> = [AiEmbeddings];
});

pub(crate) struct Ai {
    providers: CurrentProviders,
    notes: NoteSource,
    index: Index,
    pub(crate) budgets: Budgets,
    limits: AiLimits,
}

impl Service for Ai {
    fn new(dependencies: &Dependencies) -> Self {
        let limits = dependencies.limits.ai;
        Self {
            providers: dependencies.providers.clone(),
            notes: NoteSource::new(dependencies),
            index: Index::new(dependencies.store.clone(), limits.documents),
            budgets: Budgets::new(dependencies),
            limits,
        }
    }
}

impl Ai {
    async fn complete(
        &self,
        caller: &Caller,
        mut request: CompletionRequest,
    ) -> Result<Completion> {
        let AiLimits { prompt_chars, system_prompt_chars, default_tokens, max_tokens, .. } =
            self.limits;
        check::not_blank("the prompt", &request.prompt)?;
        check::chars("a prompt", &request.prompt, prompt_chars)?;
        let system_prompt = request.system_prompt.as_deref().unwrap_or_default();
        check::chars("a system prompt", system_prompt, system_prompt_chars)?;
        if let Some(wrong) = request.temperature.filter(|value| !(0.0..=2.0).contains(value)) {
            let message = format!("the temperature is {wrong:?}; give a number from 0 to 2");
            return Err(ServiceError::InvalidArgument(message));
        }
        request.system_prompt.take_if(|text| text.trim().is_empty());
        let asked = request.max_tokens.filter(|tokens| *tokens > 0);
        let tokens = check::result_count(asked, default_tokens, max_tokens);
        request.max_tokens = Some(tokens.try_into().unwrap_or(u32::MAX));

        let provider = self.providers.get(|it| &it.completion);
        let provider = provider.ok_or_else(|| no_model("language", "completion"))?;
        let timeout = request.timeout_ms.filter(|ms| *ms > 0);
        let timeout = timeout.map_or(Duration::MAX, |ms| Duration::from_millis(ms.into()));
        let bytes = request.prompt.len() + request.system_prompt.as_ref().map_or(0, String::len);
        let answer = provider.complete(caller, request);
        let answer = self.budgets.spend_for(caller, bytes, answer, |it| it.text.len());
        within(caller, timeout, "the language model", answer).await
    }

    async fn embed(&self, caller: &Caller, text: String) -> Result<Embedding> {
        self.check_text("the text to embed", &text)?;
        let embedder = self.embedder(caller)?;
        Ok(Embedding { vector: embedder.whole(text).await?, model_id: embedder.model().to_owned() })
    }

    async fn search(
        &self,
        caller: &Caller,
        query: String,
        top_k: Option<u32>,
        min_similarity: Option<f64>,
    ) -> Result<Vec<Passage>> {
        self.check_text("the query", &query)?;
        let floor = min_similarity.unwrap_or(-1.0);
        if floor.is_nan() {
            let message = "the least similarity is not a number; give one from -1 to 1";
            return Err(ServiceError::InvalidArgument(message.into()));
        }
        let count =
            check::result_count(top_k, self.limits.default_results, self.limits.max_results);
        let mut search =
            Search::new(self.embedder(caller)?, &self.index, query, count, floor).await?;
        search.scan_documents().await?;
        if caller.holds(Capability::NotesRead) {
            search.scan_notes(&*self.notes.provider()).await?;
        }
        Ok(search.finish())
    }

    async fn index_document(
        &self,
        caller: &Caller,
        id: String,
        title: String,
        content: String,
    ) -> Result<u32> {
        check::not_blank("a document's id", &id)?;
        check::chars("a document's id", &id, self.limits.name_chars)?;
        check::chars("a document's title", &title, self.limits.name_chars)?;
        self.check_text("a document's content", &content)?;
        let embedder = self.embedder(caller)?;
        // Embedding may cost money, so a document that cannot be kept is refused first.
        self.index.check_room(caller, &id)?;

        let (spans, content) = blocking(move || (chunks::spans(&content), content)).await;
        let document = SourceText { id, title, content };
        let inputs: Vec<_> = spans.iter().map(|span| model_input(&document, span)).collect();
        let vectors = embedder.each(&inputs).await?;
        let passages = spans.into_iter().zip(vectors).collect();
        self.index.put(caller, document, embedder.model(), passages).await?;
        Ok(inputs.len() as u32)
    }

    async fn remove_document(&self, caller: &Caller, id: String) -> Result<bool> {
        self.index.remove(caller, id).await
    }

    fn check_text(&self, what: &str, text: &str) -> Result<()> {
        check::not_blank(what, text)?;
        check::chars(what, text, self.limits.embed_chars)
    }

    fn embedder<'a>(&'a self, caller: &'a Caller) -> Result<Embedder<'a>> {
        let provider = self.providers.built().embeddings.as_deref();
        let provider = provider.ok_or_else(|| no_model("embedding", "embeddings"))?;
        Ok(Embedder { provider, caller, budgets: &self.budgets })
    }
}

fn no_model(kind: &str, key: &str) -> ServiceError {
    ServiceError::Unsupported(format!(
        "this host has no {kind} model; set one as ai.{key} in its configuration"
    ))
}
