//! A plugin's settings, for the user.

use serde_json::Value;

use super::PluginManager;
use crate::base::text::quoted;
use crate::manifest::Setting;
use crate::registry::Plugin;
use crate::services::settings::declared;
use crate::{Error, ErrorKind, Result};

/// A variable with one of these in its name is a secret, whether or not the user says so.
const SECRET_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"];
const MAX_VARIABLE_BYTES: usize = 128;

/// A setting and what it is set to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SettingValue {
    /// What the manifest says of it.
    pub setting: Setting,
    /// The user's value, or else the default. A secret's is never given out.
    pub value: Option<Value>,
    /// Whether the user, or the plugin, has set it.
    pub is_set: bool,
}

impl PluginManager {
    pub(crate) fn settings(&self, plugin: &str) -> Result<Vec<SettingValue>> {
        let plugin = self.find(plugin)?;
        let describe = |setting: &Setting| {
            let chosen = self.services.settings.0.chosen(&plugin, setting)?;
            let is_set = chosen.is_some();
            let value = chosen.or_else(|| setting.typed_default()).filter(|_| !setting.is_secret);
            Ok(SettingValue { setting: setting.clone(), value, is_set })
        };
        self.services.settings.0.all(&plugin)?.iter().map(describe).collect()
    }

    pub(crate) fn setting(&self, plugin: &str, key: &str) -> Result<Option<Setting>> {
        let plugin = self.find(plugin)?;
        match plugin.has_manifest {
            true => Ok(plugin.manifest.setting(key).cloned()),
            false => self.variable(&plugin, key, &Value::Null, false).map(Some),
        }
    }

    pub(crate) fn set_setting(
        &self,
        plugin: &str,
        key: &str,
        value: Value,
        as_secret: bool,
    ) -> Result<()> {
        let plugin = self.find(plugin)?;
        let setting = match plugin.has_manifest {
            true => declared(&plugin, key).map_err(Error::from_service)?.clone(),
            false => self.variable(&plugin, key, &value, as_secret)?,
        };
        let problem = if as_secret && !setting.is_secret {
            "is no secret by its manifest, so set it as a plain one"
        } else if plugin.takes_variables() && value.as_str().is_some_and(|it| it.contains('\0')) {
            "is an environment variable, which cannot hold a null character"
        } else {
            self.services
                .settings
                .0
                .set(&plugin, &setting, &value, || self.store.blocking_writer())?;
            return Ok(());
        };
        Err(Error::new(ErrorKind::Usage, format!("the setting {} {problem}", quoted(key))))
    }

    /// What a manifest would say of a variable. One that was a secret stays one until it is unset.
    fn variable(
        &self,
        plugin: &Plugin,
        key: &str,
        value: &Value,
        as_secret: bool,
    ) -> Result<Setting> {
        let (known, max) =
            (self.store.variables(&plugin.id)?, self.services.limits.access.variables);
        let old = known.iter().find(|it| it.key == key);
        let is_name = (1..=MAX_VARIABLE_BYTES).contains(&key.len())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        let problem = if old.is_none() && !is_name {
            format!(
                "{} is no name for a variable; use letters, digits and _, as in API_URL",
                quoted(key)
            )
        } else if old.is_none() && !value.is_null() && known.len() >= max {
            format!(
                "{} may have {max} variables; unset one, or raise limits.access.variables",
                plugin.id
            )
        } else {
            let sounds_secret =
                SECRET_WORDS.iter().any(|word| key.to_ascii_uppercase().contains(word));
            return Ok(Setting::variable(
                key,
                as_secret || sounds_secret || old.is_some_and(|it| it.is_secret),
            ));
        };
        Err(Error::new(ErrorKind::Usage, problem))
    }
}
