//! The user's notes.

use std::sync::Arc;

use super::quota::Quota;
use super::{Dependencies, Result, Service, bind};
use crate::base::text::quoted;
use crate::base::{CapabilitySet, check};
use crate::limits::NoteLimits;
use crate::providers::home::HomeNotes;
use crate::providers::{CurrentProviders, Note, NotesProvider};
use crate::{Caller, PluginId, ServiceError};

const DEFAULT_RESULTS: usize = 20;

bind!(notes {
    async fn search(query: String, limit: Option<u32>) -> Result<Vec<Note>> = [NotesSearch];
    async fn get(id: String) -> Result<Note> = [NotesRead];
    async fn create(title: String, content: String) -> Result<Note> = [NotesCreate];
    async fn update(id: String, title: Option<String>, content: Option<String>) -> Result<Note> = [NotesUpdate];
    async fn delete(id: String) -> Result<()> = [NotesDelete];
});

pub(crate) struct Notes {
    source: NoteSource,
    limits: NoteLimits,
    quota: Quota,
}

pub(crate) struct NoteSource {
    providers: CurrentProviders,
    home: Arc<HomeNotes>,
}

impl NoteSource {
    pub(crate) fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { providers, store, .. } = dependencies;
        Self { providers: providers.clone(), home: Arc::new(HomeNotes(store.clone())) }
    }

    /// The application's notes, or else the home's.
    pub(crate) fn provider(&self) -> Arc<dyn NotesProvider> {
        self.providers.get(|it| &it.notes).unwrap_or_else(|| self.home.clone())
    }
}

impl Service for Notes {
    fn new(dependencies: &Dependencies) -> Self {
        let limits = dependencies.limits.notes;
        Self {
            source: NoteSource::new(dependencies),
            limits,
            quota: Quota::new("notes", limits.per_plugin),
        }
    }

    fn release(&self, plugin: &PluginId, _: CapabilitySet) {
        self.quota.forget(plugin);
    }
}

impl Notes {
    async fn search(
        &self,
        caller: &Caller,
        query: String,
        limit: Option<u32>,
    ) -> Result<Vec<Note>> {
        check::chars("a search of notes", &query, self.limits.title_chars)?;
        let limit = check::result_count(limit, DEFAULT_RESULTS, self.limits.results);
        let mut notes = self.source.provider().search(caller, query.trim(), limit).await?;
        notes.truncate(limit);
        Ok(notes)
    }

    async fn get(&self, caller: &Caller, id: String) -> Result<Note> {
        self.source.provider().get(caller, &id).await?.ok_or_else(|| missing(&id))
    }

    async fn create(&self, caller: &Caller, title: String, content: String) -> Result<Note> {
        self.check(Some(&title), Some(&content))?;
        let provider = self.source.provider();
        let _quota_guard =
            self.quota.admit(caller.plugin_id(), || provider.count_created(caller)).await?;
        provider.create(caller, title, content).await
    }

    async fn update(
        &self,
        caller: &Caller,
        id: String,
        title: Option<String>,
        content: Option<String>,
    ) -> Result<Note> {
        self.check(title.as_deref(), content.as_deref())?;
        self.source
            .provider()
            .update(caller, &id, title, content)
            .await?
            .ok_or_else(|| missing(&id))
    }

    async fn delete(&self, caller: &Caller, id: String) -> Result<()> {
        self.source.provider().delete(caller, &id).await?.then_some(()).ok_or_else(|| missing(&id))
    }

    fn check(&self, title: Option<&str>, content: Option<&str>) -> Result<()> {
        if let Some(title) = title {
            check::not_blank("a note's title", title)?;
            check::chars("a note's title", title, self.limits.title_chars)?;
        }
        check::chars("a note's content", content.unwrap_or_default(), self.limits.content_chars)
    }
}

fn missing(id: &str) -> ServiceError {
    ServiceError::NotFound(format!(
        "no note has the id {}; search for the note to get its id",
        quoted(id)
    ))
}
