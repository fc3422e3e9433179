//! Notes in the home's store. A page of notes can be megabytes, and indexing a note takes
//! milliseconds, so searches, listings and writes run on a blocking thread.

use std::sync::Arc;

use async_trait::async_trait;

use crate::Caller;
use crate::providers::{Note, NotesProvider, Result};
use crate::store::Store;

pub(crate) struct HomeNotes(pub(crate) Arc<Store>);

#[async_trait]
impl NotesProvider for HomeNotes {
    async fn search(&self, _: &Caller, query: &str, limit: usize) -> Result<Vec<Note>> {
        let query = query.to_owned();
        Ok(self.0.on_thread(move |store| store.search_notes(&query, limit)).await?)
    }

    async fn list(&self, _: &Caller, after: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        let after = after.unwrap_or_default().to_owned();
        Ok(self.0.on_thread(move |store| store.notes_after(&after, limit)).await?)
    }

    async fn get(&self, _: &Caller, id: &str) -> Result<Option<Note>> {
        Ok(self.0.note(id)?)
    }

    async fn count_created(&self, caller: &Caller) -> Result<usize> {
        Ok(self.0.count_notes_by(caller.plugin_id())?)
    }

    async fn create(&self, caller: &Caller, title: String, content: String) -> Result<Note> {
        let (creator, time_left) = (caller.plugin_id().clone(), caller.time_left());
        let create = self
            .0
            .write_on_thread(time_left, move |writer| writer.create_note(&creator, title, content));
        Ok(create.await?)
    }

    async fn update(
        &self,
        caller: &Caller,
        id: &str,
        title: Option<String>,
        content: Option<String>,
    ) -> Result<Option<Note>> {
        let (id, time_left) = (id.to_owned(), caller.time_left());
        let update = self
            .0
            .write_on_thread(time_left, move |writer| writer.update_note(&id, title, content));
        Ok(update.await?)
    }

    async fn delete(&self, caller: &Caller, id: &str) -> Result<bool> {
        let (id, time_left) = (id.to_owned(), caller.time_left());
        Ok(self.0.write_on_thread(time_left, move |writer| writer.delete_note(&id)).await?)
    }
}
