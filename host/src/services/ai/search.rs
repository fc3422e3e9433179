//! One search: a walk over all passages, which embeds those that lack a vector and keeps the best.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use chattree_wit::host::ai::Passage;

use super::embedder::{BATCH, Embedder};
use super::index::{self, Index, PAGE, Query, model_input};
use super::vector::UnitVector;
use crate::ServiceError;
use crate::base::text::quoted;
use crate::providers::NotesProvider;
use crate::services::Result;
use crate::store::{ScoredPassage, ScoredSource, SourceText};

pub(super) struct Search<'a> {
    embedder: Embedder<'a>,
    index: &'a Index,
    query: Arc<Query>,
    count: usize,
    floor: f64,
    /// The best first, and at most `count`.
    best: Vec<Passage>,
    /// Embedding stops this long before the deadline, so that the plugin has time to tell the user
    /// to try again.
    reserve: Duration,
    embedded: usize,
}

impl<'a> Search<'a> {
    pub(super) async fn new(
        embedder: Embedder<'a>,
        index: &'a Index,
        query: String,
        count: usize,
        floor: f64,
    ) -> Result<Self> {
        let vector = UnitVector::new(embedder.whole(query).await?);
        let query = Arc::new(Query { model: embedder.model().to_owned(), vector });
        let reserve = embedder.caller.time_left() / 5;
        Ok(Self { embedder, index, query, count, floor, best: Vec::new(), reserve, embedded: 0 })
    }

    pub(super) async fn scan_documents(&mut self) -> Result<()> {
        let mut after = String::new();
        loop {
            let page = self.index.documents(self.embedder.caller, after, &self.query).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.text.id.clone();
            self.scan_page(page, false).await?;
        }
    }

    pub(super) async fn scan_notes(&mut self, notes: &dyn NotesProvider) -> Result<()> {
        let (mut after, mut seen) = (None, HashSet::new());
        loop {
            let mut page = notes.list(self.embedder.caller, after.as_deref(), PAGE).await?;
            let Some(last) = page.last() else {
                return self.index.keep_notes(self.embedder.caller, seen).await;
            };
            after = Some(last.id.clone());
            // Endpoints refuse empty input, which would fail every search.
            page.retain(|note| !(note.title.trim().is_empty() && note.content.trim().is_empty()));
            seen.extend(page.iter().map(|note| note.id.clone()));
            let page = self.index.notes(self.embedder.caller, page, &self.query).await?;
            self.scan_page(page, true).await?;
        }
    }

    pub(super) fn finish(self) -> Vec<Passage> {
        self.best
    }

    async fn scan_page(&mut self, mut page: Vec<ScoredSource>, is_note: bool) -> Result<()> {
        let mut stale = Vec::new();
        for ScoredSource { text, passages } in &mut page {
            let lacking = passages.iter_mut().filter(|passage| passage.similarity.is_none());
            stale.extend(lacking.map(|passage| (&*text, passage)));
        }
        for batch in stale.chunks_mut(BATCH) {
            self.embed_missing(batch).await?;
        }
        for ScoredSource { text, passages } in &page {
            for (chunk_index, passage) in (0..).zip(passages) {
                self.consider(text, passage, chunk_index, is_note);
            }
        }
        Ok(())
    }

    /// Embeds, scores and saves a batch of passages that lack a vector. Since each batch is saved,
    /// a backlog that is too large for one call shrinks with every search.
    async fn embed_missing(
        &mut self,
        batch: &mut [(&SourceText, &mut ScoredPassage)],
    ) -> Result<()> {
        let inputs: Vec<_> =
            batch.iter().map(|(text, passage)| model_input(text, &passage.span)).collect();
        let time = self.embedder.caller.time_left().saturating_sub(self.reserve);
        let vectors = tokio::time::timeout(time, self.embedder.each_or_refusal(&inputs)).await;
        let vectors = vectors.map_err(|_| {
            ServiceError::Timeout(format!(
                "the search index is still being built, and this search added {} passages to it; \
                 search again to go on, or {}",
                self.embedded,
                self.embedder.caller.plugin().budget.remedies.time
            ))
        })??;
        let mut rows = Vec::new();
        for ((text, passage), vector) in batch.iter_mut().zip(vectors) {
            let skip = |refusal: &String| {
                tracing::warn!(
                    "a passage of {} is left out of the search: {refusal}",
                    quoted(&text.id)
                );
            };
            let Ok(vector) = vector.inspect_err(skip) else { continue };
            let similarity = self.query.vector.similarity(&vector);
            passage.similarity = Some(similarity.ok_or_else(|| self.embedder.size_mismatch())?);
            rows.push((passage.number, vector));
        }
        self.embedded += rows.len();
        self.index.set_vectors(self.embedder.caller, &self.query.model, rows).await
    }

    fn consider(
        &mut self,
        text: &SourceText,
        passage: &ScoredPassage,
        chunk_index: u32,
        is_note: bool,
    ) {
        let Some(similarity) = passage.similarity.filter(|value| *value >= self.floor) else {
            return;
        };
        let rank = self.best.partition_point(|better| better.similarity >= similarity);
        if rank < self.count {
            let (id, title) = (text.id.clone(), text.title.clone());
            let text = index::passage(text, &passage.span).to_owned();
            self.best.insert(rank, Passage { id, title, is_note, text, chunk_index, similarity });
            self.best.truncate(self.count);
        }
    }
}
