//! The user's values for plugins' settings. Secret ones are sealed, and end with the install.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use super::cache::Rows;
use super::{Result, Store, Writer};
use crate::base::check;
use crate::manifest::Setting;
use crate::{Manifest, PluginId, ServiceError};

const SECRET_PREFIX: &str = "setting:";

/// What the user has set. A secret that cannot be opened fails alone, so it can be entered again.
pub(super) struct Values(HashMap<String, Stored>);

struct Stored {
    value: Result<Value, ServiceError>,
    is_secret: bool,
}

impl Rows for Values {
    const REVISION: &str = "settings_revision";

    fn load(store: &Store, db: &Connection, plugin: &PluginId) -> Result<Self> {
        let parse = |json: &str| {
            serde_json::from_str(json).map_err(|error| check::not_json("a stored setting", &error))
        };
        let mut values = HashMap::new();
        let mut plain = db.prepare_cached("SELECT key, json FROM settings WHERE plugin = ?")?;
        for row in plain.query_map([plugin], |row| row.try_into())? {
            let (key, json): (String, String) = row?;
            values.insert(key, Stored { value: parse(&json), is_secret: false });
        }
        let mut secret = db.prepare_cached("SELECT name, sealed FROM secrets WHERE plugin = ?")?;
        for row in secret.query_map([plugin], |row| row.try_into())? {
            let (name, sealed): (String, Vec<u8>) = row?;
            if let Some(key) = name.strip_prefix(SECRET_PREFIX) {
                let json = store.vault.open(&label(plugin, key), &sealed);
                let value = json.and_then(|json| parse(&json));
                values.insert(key.to_owned(), Stored { value, is_secret: true });
            }
        }
        Ok(Self(values))
    }
}

impl Store {
    pub(crate) fn setting(&self, plugin: &PluginId, key: &str) -> Result<Option<Value>> {
        let value = |it: &Values| it.0.get(key).map(|stored| stored.value.clone());
        Ok(self.settings.read(self, plugin, |it| value(&it.rows))?.transpose()?)
    }

    /// All that is set for a plugin which declares no settings, by key.
    pub(crate) fn variables(&self, plugin: &PluginId) -> Result<Vec<Setting>> {
        let mut variables: Vec<_> = self.settings.read(self, plugin, |it| {
            it.rows.0.iter().map(|(key, stored)| Setting::variable(key, stored.is_secret)).collect()
        })?;
        variables.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(variables)
    }

    /// A number that differs after every change to one plugin's settings, unless it cannot be read.
    pub(crate) fn settings_generation(&self, plugin: &PluginId) -> Option<u64> {
        self.settings.read(self, plugin, |it| it.revision).ok()?.map(i64::cast_unsigned)
    }
}

impl Writer<'_> {
    /// Stores or removes a value, and says whether there was one.
    pub(crate) fn set_setting(
        self,
        plugin: &PluginId,
        setting: &Setting,
        value: Option<Value>,
    ) -> Result<bool> {
        let store = self.store;
        let had_one = store.settings.write(self.metered(), plugin, |db, Values(values)| {
            put(store, db, plugin, setting, value.as_ref().map(Value::to_string))?;
            let had_one = values.remove(&setting.key).is_some();
            let stored = |value| Stored { value: Ok(value), is_secret: setting.is_secret };
            values.extend(value.map(|value| (setting.key.clone(), stored(value))));
            Ok(had_one)
        })?;
        store.signal.raise();
        Ok(had_one)
    }
}

fn put(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    setting: &Setting,
    json: Option<String>,
) -> Result<()> {
    let (key, name) = (&setting.key, format!("{SECRET_PREFIX}{}", setting.key));
    db.execute("DELETE FROM settings WHERE plugin = ? AND key = ?", params![plugin, key])?;
    db.execute("DELETE FROM secrets WHERE plugin = ? AND name = ?", params![plugin, name])?;
    match json {
        Some(json) if setting.is_secret => {
            let sealed = store.vault.seal(&label(plugin, key), &json)?;
            db.execute(
                "INSERT INTO secrets(plugin, name, sealed) VALUES(?, ?, ?)",
                params![plugin, name, sealed],
            )?
        }
        Some(json) => db.execute(
            "INSERT INTO settings(plugin, key, json) VALUES(?, ?, ?)",
            params![plugin, key, json],
        )?,
        None => 0,
    };
    Ok(())
}

/// At an update, moves what an older version kept under a setting's key to where that setting
/// now lives: out of storage, and into the vault if it has become a secret.
pub(super) fn adopt(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    manifest: &Manifest,
) -> Result<()> {
    for setting in &manifest.settings {
        let find = |sql| {
            db.query_row(sql, params![plugin, setting.key], |row| row.get::<_, String>(0))
                .optional()
        };
        let in_storage =
            find("DELETE FROM storage WHERE plugin = ? AND key = ? RETURNING json_quote(value)")?;
        let in_plain = if setting.is_secret {
            find("SELECT json FROM settings WHERE plugin = ? AND key = ?")?
        } else {
            None
        };
        if let Some(json) = in_storage.or(in_plain) {
            put(store, db, plugin, setting, Some(json))?;
        }
    }
    Ok(())
}

fn label(plugin: &PluginId, key: &str) -> String {
    format!("the setting \"{key}\" of {plugin}")
}
