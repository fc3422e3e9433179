//! The search index in the store. A page of vectors is megabytes, so it is read on a thread.

use std::collections::HashSet;
use std::sync::Arc;

use super::chunks::{self, Span};
use super::vector::UnitVector;
use crate::Caller;
use crate::providers::Note;
use crate::services::Result;
use crate::store::{ScoredSource, Scorer, SourceText, Store};

/// How many notes or documents are read at once.
pub(super) const PAGE: usize = 32;

pub(super) fn passage<'t>(text: &'t SourceText, span: &Span) -> &'t str {
    // The span may not fit, if a notes provider changed the note but not its `updated_at`.
    text.content.get(span.clone()).unwrap_or_default()
}

/// The text to embed for a passage. The title gives context to a passage from the middle.
pub(super) fn model_input(text: &SourceText, span: &Span) -> String {
    format!("{}\n{}", text.title, passage(text, span)).trim().to_owned()
}

/// What passages are compared with.
pub(super) struct Query {
    pub(super) model: String,
    pub(super) vector: UnitVector,
}

impl Scorer for Query {
    fn model(&self) -> &str {
        &self.model
    }

    fn similarity(&self, vector: &[u8]) -> Option<f64> {
        self.vector.similarity(&UnitVector::from_bytes(vector))
    }
}

pub(super) struct Index {
    store: Arc<Store>,
    max_documents: usize,
}

impl Index {
    pub(super) fn new(store: Arc<Store>, max_documents: usize) -> Self {
        Self { store, max_documents }
    }

    pub(super) fn check_room(&self, caller: &Caller, id: &str) -> Result<()> {
        Ok(self.store.check_room_for_document(caller.plugin_id(), id, self.max_documents)?)
    }

    /// Adds or replaces a document, wholly or not at all.
    pub(super) async fn put(
        &self,
        caller: &Caller,
        document: SourceText,
        model: &str,
        passages: Vec<(Span, UnitVector)>,
    ) -> Result<()> {
        let (plugin, model, max) =
            (caller.plugin_id().clone(), model.to_owned(), self.max_documents);
        let passages = passages.into_iter().map(|(span, vector)| (span, vector.to_bytes()));
        let put = self.store.write_on_thread(caller.time_left(), move |writer| {
            writer.put_document(&plugin, &document, &model, passages, max)
        });
        Ok(put.await?)
    }

    pub(super) async fn remove(&self, caller: &Caller, id: String) -> Result<bool> {
        let (plugin, time_left) = (caller.plugin_id().clone(), caller.time_left());
        let remove = self
            .store
            .write_on_thread(time_left, move |writer| writer.remove_document(&plugin, &id));
        Ok(remove.await?)
    }

    /// The page of the caller's documents that follows the id `after`.
    pub(super) async fn documents(
        &self,
        caller: &Caller,
        after: String,
        query: &Arc<Query>,
    ) -> Result<Vec<ScoredSource>> {
        let (plugin, query) = (caller.plugin_id().clone(), query.clone());
        let page = move |store: &Store| store.score_documents(&plugin, &after, PAGE, &*query);
        Ok(self.store.on_thread(page).await?)
    }

    /// Scores the passages of these notes. A note that is new or has changed is split into passages
    /// first.
    pub(super) async fn notes(
        &self,
        caller: &Caller,
        notes: Vec<Note>,
        query: &Arc<Query>,
    ) -> Result<Vec<ScoredSource>> {
        let (caller, query) = (caller.clone(), query.clone());
        let score = move |store: &Store, note: Note| {
            let passages = match store.score_note(&note, &*query)? {
                Some(passages) => passages,
                None => {
                    let spans = chunks::spans(&note.content);
                    store.blocking_writer_within(|| caller.time_left())?.index_note(&note, spans)?
                }
            };
            let Note { id, title, content, .. } = note;
            Ok(ScoredSource { text: SourceText { id, title, content }, passages })
        };
        let all = move |store: &Store| notes.into_iter().map(|note| score(store, note)).collect();
        Ok(self.store.on_thread(all).await?)
    }

    /// Removes every note but these from the index.
    pub(super) async fn keep_notes(&self, caller: &Caller, ids: HashSet<String>) -> Result<()> {
        let caller = caller.clone();
        let forget_others = move |store: &Store| {
            for id in store.indexed_note_ids()?.iter().filter(|id| !ids.contains(*id)) {
                store.blocking_writer_within(|| caller.time_left())?.unindex_note(id)?;
            }
            Ok(())
        };
        Ok(self.store.on_thread(forget_others).await?)
    }

    pub(super) async fn set_vectors(
        &self,
        caller: &Caller,
        model: &str,
        vectors: Vec<(i64, UnitVector)>,
    ) -> Result<()> {
        let (model, time_left) = (model.to_owned(), caller.time_left());
        let vectors = vectors.into_iter().map(|(number, vector)| (number, vector.to_bytes()));
        let set = self
            .store
            .write_on_thread(time_left, move |writer| writer.set_vectors(&model, vectors));
        Ok(set.await?)
    }
}
