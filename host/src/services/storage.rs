//! The private key-value store. A key that names one of the manifest's settings is that setting.

use std::sync::Arc;

use serde_json::Value;

use super::settings::SettingStore;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::limits::StorageLimits;
use crate::manifest::Setting;
use crate::store::{Store, Writer};
use crate::{Caller, ServiceError};

bind!(storage {
    sync fn get(key: String) -> Result<Option<String>> = [StoragePrivate];
    sync fn set(key: String, value: String) -> Result<()> = [StoragePrivate];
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
        match caller.plugin().manifest.setting(&key) {
            Some(setting) => {
                Ok(self.settings.get(caller.plugin(), setting)?.as_ref().map(Setting::text))
            }
            None => Ok(self.store.entry(caller.plugin_id(), &key)?),
        }
    }

    fn has(&self, caller: &Caller, key: String) -> Result<bool> {
        match caller.plugin().manifest.setting(&key) {
            Some(setting) => Ok(self.settings.get(caller.plugin(), setting)?.is_some()),
            None => Ok(self.store.has_entry(caller.plugin_id(), &key)?),
        }
    }

    fn keys(&self, caller: &Caller) -> Result<Vec<String>> {
        Ok(self.store.entry_keys(caller.plugin_id())?)
    }

    fn set(&self, caller: &Caller, key: String, value: String) -> Result<()> {
        if caller.plugin().manifest.setting(&key).is_some() {
            return self.settings.set_for(caller, &key, &Value::String(value)).map(drop);
        }
        if key.is_empty() {
            return Err(ServiceError::InvalidArgument(
                "a storage key is empty; give some text".into(),
            ));
        }
        check::chars("a storage key", &key, self.limits.key_chars)?;
        check::bytes("a storage value", value.len(), self.limits.value_bytes)?;
        Ok(self.writer(caller)?.set_entry(caller.plugin_id(), key, value, &self.limits)?)
    }

    fn delete(&self, caller: &Caller, key: String) -> Result<bool> {
        if caller.plugin().manifest.setting(&key).is_some() {
            return self.settings.set_for(caller, &key, &Value::Null);
        }
        Ok(self.writer(caller)?.delete_entry(caller.plugin_id(), &key)?)
    }

    fn writer(&self, caller: &Caller) -> Result<Writer<'_>> {
        Ok(self.store.blocking_writer_within(|| caller.time_left())?)
    }
}
