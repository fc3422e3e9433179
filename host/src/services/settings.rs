//! The user's values for a plugin's settings.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::{self, quoted};
use crate::caller::Read;
use crate::manifest::Setting;
use crate::registry::Plugin;
use crate::store::{Store, StoreError, Writer};
use crate::{Caller, ServiceError};

bind!(settings {
    sync fn get_all() -> Result<String> = [];
    sync fn set(key: String, value: String) -> Result<()> = [];
});

/// Shorter secrets are not redacted. They would match ordinary text, which would garble it and let
/// a reader work out the secret.
const MIN_SECRET_BYTES: usize = 4;
/// Each is searched for in every line of the log. A key of 8,192 bits has about half as many.
const MAX_SECRET_LINES: usize = 200;

pub(crate) struct Settings(pub(crate) SettingStore);

impl Service for Settings {
    fn new(dependencies: &Dependencies) -> Self {
        Self(SettingStore::of(dependencies))
    }
}

impl Settings {
    fn get_all(&self, caller: &Caller) -> Result<String> {
        let all = self.0.merged(caller.plugin())?.to_string();
        caller.reads().note(Read::Settings, &all);
        Ok(all)
    }

    fn set(&self, caller: &Caller, key: String, value: String) -> Result<()> {
        // Parsing a list or an object can take a hundred times its size.
        if value.trim_start().starts_with(['[', '{']) {
            check::bytes("a setting", value.len(), self.0.value_bytes)?;
        }
        let value = serde_json::from_str(&value)
            .map_err(|error| check::not_json("a setting's value", &error))?;
        let setting = declared(caller.plugin(), &key)?;
        self.0.set(caller.plugin(), setting, &value, || Ok(self.0.writer_for(caller)?))?;
        Ok(())
    }
}

/// Settings as their manifest declares them: typed, checked, and with defaults.
#[derive(Clone)]
pub(crate) struct SettingStore {
    pub(crate) store: Arc<Store>,
    pub(crate) value_bytes: usize,
}

impl SettingStore {
    pub(super) fn of(dependencies: &Dependencies) -> Self {
        dependencies.logs.settings.clone()
    }

    /// The settings of its manifest or, if it has none, the variables that the user has set.
    pub(crate) fn all<'a>(&self, plugin: &'a Plugin) -> Result<Cow<'a, [Setting]>, StoreError> {
        match plugin.has_manifest {
            true => Ok(Cow::Borrowed(&plugin.manifest.settings)),
            false => self.store.variables(&plugin.id).map(Cow::Owned),
        }
    }

    /// The plugin's environment, as names and values.
    pub(crate) fn variables(&self, plugin: &Plugin) -> Result<Vec<(String, String)>> {
        let Value::Object(all) = self.merged(plugin)? else { return Ok(Vec::new()) };
        Ok(all.into_iter().map(|(key, value)| (key, Setting::text(&value))).collect())
    }

    /// The user's value, if there is one and it still fits the declaration.
    pub(crate) fn chosen(
        &self,
        plugin: &Plugin,
        setting: &Setting,
    ) -> Result<Option<Value>, StoreError> {
        Ok(self
            .store
            .setting(&plugin.id, &setting.key)?
            .and_then(|value| setting.coerce(&value).ok()))
    }

    pub(super) fn get(&self, plugin: &Plugin, setting: &Setting) -> Result<Option<Value>> {
        Ok(self.chosen(plugin, setting)?.or_else(|| setting.typed_default()))
    }

    /// An object of the user's values over the defaults.
    pub(crate) fn merged(&self, plugin: &Plugin) -> Result<Value> {
        let mut all = Map::new();
        for setting in &*self.all(plugin)? {
            all.extend(self.get(plugin, setting)?.map(|value| (setting.key.clone(), value)));
        }
        Ok(all.into())
    }

    /// The texts that must appear in no log or error.
    pub(super) fn secrets(&self, plugin: &Plugin) -> Vec<String> {
        let all = self.all(plugin).unwrap_or_default();
        let secret = all.iter().filter(|setting| setting.is_secret);
        let texts = secret
            .filter_map(|setting| self.chosen(plugin, setting).ok().flatten())
            .map(|value| Setting::text(&value));
        // A log is masked line by line, and an error may quote a secret in JSON.
        let forms = |text: String| {
            let quoted = Value::from(text.as_str()).to_string();
            let escaped = Some(quoted[1..quoted.len() - 1].to_owned()).filter(|it| *it != text);
            let lines = text.lines().map(str::trim).filter(|line| *line != text).map(str::to_owned);
            [text.clone()]
                .into_iter()
                .chain(escaped)
                .chain(lines.take(MAX_SECRET_LINES))
                .collect::<Vec<_>>()
        };
        texts.flat_map(forms).filter(|text| text.len() >= MIN_SECRET_BYTES).collect()
    }

    /// Stores a value or, for null, removes it. Says whether the user had set one.
    pub(crate) fn set<'a>(
        &self,
        plugin: &Plugin,
        setting: &Setting,
        value: &Value,
        writer: impl FnOnce() -> Result<Writer<'a>, StoreError>,
    ) -> Result<bool, StoreError> {
        let key = &setting.key;
        let value = (!value.is_null()).then(|| setting.coerce(value)).transpose();
        let value = value.map_err(|wanted| {
            ServiceError::InvalidArgument(format!("the setting {} takes {wanted}", quoted(key)))
        })?;
        check::bytes(
            "a setting",
            value.as_ref().map_or(0, |value| Setting::text(value).len()),
            self.value_bytes,
        )?;
        writer()?.set_setting(&plugin.id, setting, value)
    }
}

pub(crate) fn declared<'a>(plugin: &'a Plugin, key: &str) -> Result<&'a Setting> {
    plugin.manifest.setting(key).ok_or_else(|| unknown(plugin, key))
}

fn unknown(plugin: &Plugin, key: &str) -> ServiceError {
    let keys = plugin.manifest.settings.iter().map(|setting| setting.key.as_str());
    let hint = text::nearest(key, keys).map_or("its manifest declares none".into(), |(key, _)| {
        format!("the nearest is {}", quoted(key))
    });
    ServiceError::NotFound(format!("{} has no setting {}; {hint}", plugin.id, quoted(key)))
}
