//! Counts what each plugin has created through a provider, since providers do not enforce quotas.

use std::sync::Arc;

use super::{Dependencies, Result};
use crate::Caller;
use crate::store::Store;

pub(super) struct Creations {
    store: Arc<Store>,
    /// What is counted, in the plural. It is the key in the store, and appears in messages.
    kind: &'static str,
    max: usize,
}

impl Creations {
    pub(super) fn new(dependencies: &Dependencies, kind: &'static str) -> Self {
        Self { store: dependencies.store.clone(), kind, max: dependencies.limits.notes.per_plugin }
    }

    /// Runs `create` if the plugin is under its limit. A row is reserved first, so that concurrent
    /// calls cannot exceed the limit, and a call that is cancelled midway still counts.
    pub(super) async fn count<T>(
        &self,
        caller: &Caller,
        create: impl Future<Output = Result<T>>,
        id: impl FnOnce(&T) -> &String,
    ) -> Result<T> {
        let plugin = caller.plugin_id();
        let reservation =
            self.store.writer().await?.reserve_creation(plugin, self.kind, self.max)?;
        let created = create.await;
        let item = created.as_ref().ok().map(|created| id(created).clone());
        self.store
            .write_to_completion(move |it| it.settle_creation(reservation, item.as_deref()))
            .await?;
        created
    }

    /// Stops counting `id` against whichever plugin created it.
    pub(super) async fn forget(&self, id: &str) -> Result<()> {
        let (kind, id) = (self.kind, id.to_owned());
        Ok(self.store.write_to_completion(move |it| it.remove_creation(kind, &id)).await?)
    }
}
