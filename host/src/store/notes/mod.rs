//! The home's notes, with a full-text index.

mod words;

use chattree_wit::host::notes::Note;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{Result, Store, Writer};
use crate::PluginId;
use crate::base::random;

const COLUMNS: &str = "id, title, content, created, updated";

impl Store {
    /// The notes that have every word of `query`, best first; for an empty one, the newest.
    pub(crate) fn search_notes(&self, query: &str, limit: usize) -> Result<Vec<Note>> {
        // A word in the title counts for five in the content.
        const MATCHING: &str =
            "JOIN (SELECT rowid AS number, bm25(note_words, 5, 1) AS score FROM note_words(?)
                   ORDER BY score, rowid DESC LIMIT ?) USING (number)
             ORDER BY score, number DESC";
        const NEWEST: &str = "ORDER BY updated DESC, number DESC LIMIT ?";
        match words::expression(query) {
            Some(words) => self.select_notes(MATCHING, params![words, limit]),
            None if query.is_empty() => self.select_notes(NEWEST, [limit]),
            None => Ok(Vec::new()),
        }
    }

    /// A page of notes in the order of their ids.
    pub(crate) fn notes_after(&self, id: &str, limit: usize) -> Result<Vec<Note>> {
        self.select_notes("WHERE id > ? ORDER BY id LIMIT ?", params![id, limit])
    }

    pub(crate) fn note(&self, id: &str) -> Result<Option<Note>> {
        Ok(self.select_notes("WHERE id = ?", [id])?.pop())
    }

    pub(crate) fn count_notes_by(&self, creator: &PluginId) -> Result<usize> {
        const COUNT: &str = "SELECT count(*) FROM notes WHERE creator = ?";
        self.read(|db| Ok(db.prepare_cached(COUNT)?.query_row([creator], |row| row.get(0))?))
    }

    fn select_notes(&self, clauses: &str, values: impl Params) -> Result<Vec<Note>> {
        self.read(|db| {
            let mut query = db.prepare_cached(&format!("SELECT {COLUMNS} FROM notes {clauses}"))?;
            Ok(query.query_map(values, note)?.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    pub(crate) fn create_note(
        self,
        creator: &PluginId,
        title: String,
        content: String,
    ) -> Result<Note> {
        const INSERT: &str = "INSERT INTO notes(id, creator, created, updated, title, content)
                              VALUES(?1, ?2, ?3, ?3, ?4, ?5)";
        let now = self.store.clock.millis();
        let note =
            Note { id: random::id("note_"), title, content, created_at: now, updated_at: now };
        self.metered().commit(|db| {
            let values = params![note.id, creator, now, note.title, note.content];
            index(db, db.prepare_cached(INSERT)?.insert(values)?, &note)
        })?;
        Ok(note)
    }

    pub(crate) fn update_note(
        self,
        id: &str,
        title: Option<String>,
        content: Option<String>,
    ) -> Result<Option<Note>> {
        // `updated` always moves on, or an index would miss the second edit of a millisecond.
        let update = format!(
            "UPDATE notes SET title = coalesce(?, title), content = coalesce(?, content), updated = max(?, updated + 1)
             WHERE id = ? RETURNING {COLUMNS}, number"
        );
        let values = (title, content, self.store.clock.millis(), id);
        self.metered().commit(|db| {
            let changed = db
                .prepare_cached(&update)?
                .query_row(values, |row| Ok((note(row)?, row.get("number")?)))
                .optional()?;
            changed.map(|(note, number)| index(db, number, &note).map(|()| note)).transpose()
        })
    }

    /// Says whether there was one.
    pub(crate) fn delete_note(self, id: &str) -> Result<bool> {
        const UNINDEX: &str =
            "DELETE FROM note_words WHERE rowid = (SELECT number FROM notes WHERE id = ?)";
        self.commit(|db| {
            db.prepare_cached(UNINDEX)?.execute([id])?;
            Ok(db.prepare_cached("DELETE FROM notes WHERE id = ?")?.execute([id])? > 0)
        })
    }
}

fn note(row: &Row<'_>) -> rusqlite::Result<Note> {
    let (id, title, content, created_at, updated_at) = row.try_into()?;
    Ok(Note { id, title, content, created_at, updated_at })
}

fn index(db: &Connection, number: i64, note: &Note) -> Result<()> {
    db.prepare_cached("INSERT OR REPLACE INTO note_words(rowid, title, content) VALUES(?, ?, ?)")?
        .execute(params![number, words::indexed(&note.title), words::indexed(&note.content)])?;
    Ok(())
}
