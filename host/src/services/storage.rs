//! The private key-value store. A key that names one of the manifest's settings is that setting.

use std::sync::Arc;

use serde_json::Value;

use super::settings::SettingStore;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::caller::Read;
use crate::limits::StorageLimits;
use crate::store::{Store, Writer};
use crate::{Caller, ServiceError};

bind!(storage {
    sync fn get(key: String) -> Result<Option<String>> = [StoragePrivate];
    sync fn set(key: String, value: String) -> Result<()> = [StoragePrivate];
    sync fn compare_and_set(key: String, expected: Option<String>, value: Option<String>) -> Result<bool> = [StoragePrivate];
    sync fn delete(key: String) -> Result<bool> = [StoragePrivate];
    sync fn has(key: String) -> Result<bool> = [StoragePrivate];
    sync fn keys() -> Result<Vec<String>> = [StoragePrivate];
});

pub(crate) struct Storage {
    store: Arc<Store>,
    settings: SettingStore,
    limits: StorageLimits,
}

impl Service for Storage {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            store: dependencies.store.clone(),
            settings: SettingStore::of(dependencies),
            limits: dependencies.limits.storage,
        }
    }
}

impl Storage {
    fn get(&self, caller: &Caller, key: String) -> Result<Option<String>> {
        let (plugin, text) = (caller.plugin(), self.settings.text(caller.plugin(), &key)?);
        // A key that is too long to be set cannot change, and would only take up room.
        if key.len() <= self.limits.key_chars.saturating_mul(char::MAX_LEN_UTF8)
            || plugin.manifest.setting(&key).is_some()
        {
            caller.reads().note(Read::Entry(&key), &text);
        }
        Ok(text)
    }

    fn has(&self, caller: &Caller, key: String) -> Result<bool> {
        Ok(self.get(caller, key)?.is_some())
    }

    fn keys(&self, caller: &Caller) -> Result<Vec<String>> {
        let keys = self.store.entry_keys(caller.plugin_id())?;
        caller.reads().note(Read::Keys, &keys);
        Ok(keys)
    }

    fn set(&self, caller: &Caller, key: String, value: String) -> Result<()> {
        self.write(caller, key, Some(value), || self.settings.writer_for(caller)).map(drop)
    }

    fn delete(&self, caller: &Caller, key: String) -> Result<bool> {
        self.write(caller, key, None, || self.settings.writer_for(caller))
    }

    fn compare_and_set(
        &self,
        caller: &Caller,
        key: String,
        expected: Option<String>,
        value: Option<String>,
    ) -> Result<bool> {
        // Nothing can be written between this comparison and the commit.
        let writer = self.settings.writer_for(caller)?;
        if self.settings.text(caller.plugin(), &key)? != expected {
            return Ok(false);
        }
        self.write(caller, key, value, || Ok(writer)).map(|_| true)
    }

    /// Stores a value, or with none removes the key and says whether it was there.
    fn write<'a>(
        &self,
        caller: &Caller,
        key: String,
        value: Option<String>,
        writer: impl FnOnce() -> Result<Writer<'a>>,
    ) -> Result<bool> {
        let plugin = caller.plugin();
        if let Some(setting) = plugin.manifest.setting(&key) {
            return Ok(self.settings.set(
                plugin,
                setting,
                &Value::from(value),
                || Ok(writer()?),
            )?);
        }
        let Some(value) = value else { return Ok(writer()?.delete_entry(&plugin.id, &key)?) };
        if key.is_empty() {
            return Err(ServiceError::InvalidArgument(
                "a storage key is empty; give some text".into(),
            ));
        }
        check::chars("a storage key", &key, self.limits.key_chars)?;
        check::bytes("a storage value", value.len(), self.limits.value_bytes)?;
        writer()?.set_entry(&plugin.id, key, value, &self.limits)?;
        Ok(true)
    }
}
