//! A plugin's settings, for the user.

use serde_json::Value;

use super::PluginManager;
use crate::Result;
use crate::manifest::Setting;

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
        plugin.manifest.settings.iter().map(describe).collect()
    }

    pub(crate) fn set_setting(
        &self,
        plugin: &str,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        self.services
            .settings
            .0
            .set(&*self.find(plugin)?, key, &value.into(), || self.store.blocking_writer())?;
        Ok(())
    }
}
