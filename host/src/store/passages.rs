//! What semantic search covers: documents and notes, their passages, and the passages' vectors.

use std::ops::Range;

use chattree_wit::host::notes::Note;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Result, Store, Writer};
use crate::PluginId;
use crate::base::check;

/// Byte offsets into a text.
type Span = Range<usize>;

/// A document or a note.
pub(crate) struct SourceText {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) content: String,
}

/// A text with its passages, in order.
pub(crate) struct ScoredSource {
    pub(crate) text: SourceText,
    pub(crate) passages: Vec<ScoredPassage>,
}

pub(crate) struct ScoredPassage {
    pub(crate) number: i64,
    pub(crate) span: Span,
    /// None while the passage has no vector from the scorer's model.
    pub(crate) similarity: Option<f64>,
}

/// Compares vectors as they are read, so that a page of them is never held in memory.
pub(crate) trait Scorer {
    fn model(&self) -> &str;

    fn similarity(&self, vector: &[u8]) -> Option<f64>;
}

impl Store {
    /// Refuses what [`Writer::put_document`] would.
    pub(crate) fn check_room_for_document(
        &self,
        plugin: &PluginId,
        id: &str,
        max_documents: usize,
    ) -> Result<()> {
        self.read(|db| check_room(db, plugin, id, max_documents))
    }

    /// A page of a plugin's documents, in the order of their ids.
    pub(crate) fn score_documents(
        &self,
        plugin: &PluginId,
        after: &str,
        limit: usize,
        scorer: &impl Scorer,
    ) -> Result<Vec<ScoredSource>> {
        const SELECT: &str = "SELECT number, id, title, content FROM ai_sources
                              WHERE plugin = ? AND id > ? ORDER BY id LIMIT ?";
        self.read(|db| {
            let mut select = db.prepare_cached(SELECT)?;
            let sources = select.query_and_then(params![plugin, after, limit], |row| {
                let (number, id, title, content) = row.try_into()?;
                let text = SourceText { id, title, content };
                Ok(ScoredSource { text, passages: score(db, number, scorer)? })
            })?;
            sources.collect()
        })
    }

    /// None if this version of the note has not been indexed.
    pub(crate) fn score_note(
        &self,
        note: &Note,
        scorer: &impl Scorer,
    ) -> Result<Option<Vec<ScoredPassage>>> {
        const FIND: &str =
            "SELECT number FROM ai_sources WHERE plugin IS NULL AND id = ? AND note_updated = ?";
        self.read(|db| {
            let key = params![note.id, note.updated_at];
            let number = db.prepare_cached(FIND)?.query_row(key, |row| row.get(0));
            number.optional()?.map(|number| score(db, number, scorer)).transpose()
        })
    }

    pub(crate) fn indexed_note_ids(&self) -> Result<Vec<String>> {
        self.read(|db| {
            let mut select = db.prepare_cached("SELECT id FROM ai_sources WHERE plugin IS NULL")?;
            Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    /// Adds or replaces a document, with a vector from `model` for each passage.
    pub(crate) fn put_document(
        self,
        plugin: &PluginId,
        SourceText { id, title, content }: &SourceText,
        model: &str,
        passages: impl IntoIterator<Item = (Span, Vec<u8>)>,
        max_documents: usize,
    ) -> Result<()> {
        const INSERT: &str =
            "INSERT INTO ai_sources(plugin, id, title, content) VALUES(?, ?, ?, ?)";
        self.metered().commit(|db| {
            check_room(db, plugin, id, max_documents)?;
            delete(db, Some(plugin), id)?;
            let source = db.prepare_cached(INSERT)?.insert(params![plugin, id, title, content])?;
            passages.into_iter().try_for_each(|(span, vector)| {
                add_passage(db, source, &span, Some((model, &vector))).map(drop)
            })
        })
    }

    /// Says whether there was one.
    pub(crate) fn remove_document(self, plugin: &PluginId, id: &str) -> Result<bool> {
        self.commit(|db| delete(db, Some(plugin), id))
    }

    /// Replaces a note's passages with new ones, which have no vectors yet.
    pub(crate) fn index_note(self, note: &Note, spans: Vec<Span>) -> Result<Vec<ScoredPassage>> {
        const INSERT: &str = "INSERT INTO ai_sources(id, note_updated) VALUES(?, ?)";
        self.commit(|db| {
            delete(db, None, &note.id)?;
            let source = db.prepare_cached(INSERT)?.insert(params![note.id, note.updated_at])?;
            let add = |span| {
                let number = add_passage(db, source, &span, None)?;
                Ok(ScoredPassage { number, span, similarity: None })
            };
            spans.into_iter().map(add).collect()
        })
    }

    pub(crate) fn unindex_note(self, id: &str) -> Result<()> {
        self.commit(|db| delete(db, None, id).map(drop))
    }

    /// Gives passages new vectors, by their numbers. One that has gone meanwhile is skipped.
    pub(crate) fn set_vectors(
        self,
        model: &str,
        vectors: impl IntoIterator<Item = (i64, Vec<u8>)>,
    ) -> Result<()> {
        const UPDATE: &str = "UPDATE ai_passages SET model = ?, vector = ? WHERE number = ?";
        self.metered().commit(|db| {
            for (number, vector) in vectors {
                db.prepare_cached(UPDATE)?.execute(params![model, vector, number])?;
            }
            Ok(())
        })
    }
}

/// Replacing a document always works, even under a limit that has been lowered.
fn check_room(db: &Connection, plugin: &PluginId, id: &str, max: usize) -> Result<()> {
    const COUNT: &str = "SELECT count(*), total(id = ?) > 0 FROM ai_sources WHERE plugin = ?";
    let (count, exists): (usize, bool) =
        db.prepare_cached(COUNT)?.query_row(params![id, plugin], |row| row.try_into())?;
    if exists { Ok(()) } else { Ok(check::room_for_one("documents", count, max)?) }
}

fn delete(db: &Connection, plugin: Option<&PluginId>, id: &str) -> Result<bool> {
    const DELETE: &str = "DELETE FROM ai_sources WHERE plugin IS ? AND id = ?";
    Ok(db.prepare_cached(DELETE)?.execute(params![plugin, id])? > 0)
}

/// Gives the passage's number.
fn add_passage(
    db: &Connection,
    source: i64,
    span: &Span,
    embedded: Option<(&str, &[u8])>,
) -> Result<i64> {
    const INSERT: &str =
        "INSERT INTO ai_passages(source, start, stop, model, vector) VALUES(?, ?, ?, ?, ?)";
    let (model, vector) = embedded.unzip();
    Ok(db.prepare_cached(INSERT)?.insert(params![source, span.start, span.end, model, vector])?)
}

fn score(db: &Connection, source: i64, scorer: &impl Scorer) -> Result<Vec<ScoredPassage>> {
    const SELECT: &str = "SELECT number, start, stop, iif(model = ?, vector, NULL) FROM ai_passages
                          WHERE source = ? ORDER BY number";
    let mut select = db.prepare_cached(SELECT)?;
    let passages = select.query_and_then(params![scorer.model(), source], |row| {
        let vector = row.get_ref(3)?.as_blob_or_null()?;
        let similarity = vector.and_then(|vector| scorer.similarity(vector));
        Ok(ScoredPassage { number: row.get(0)?, span: row.get(1)?..row.get(2)?, similarity })
    })?;
    passages.collect()
}
