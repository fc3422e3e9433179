//! A setting's declaration, and the values that fit it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// An option that the user can set.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["key"]))]
#[non_exhaustive]
pub struct Setting {
    /// Its name, which is also its key in storage.
    pub key: String,
    /// The name that people see.
    pub label: String,
    /// What it changes.
    pub description: Option<String>,
    /// The type of its value.
    #[serde(rename = "type")]
    pub value_type: SettingType,
    /// Its value until the user sets one. Text will do for any type.
    pub default_value: Option<Value>,
    /// The choices of a `select`: values, or objects with a `value` and a `label`.
    pub options: Vec<Value>,
    /// Encrypt it, and keep it out of logs and errors.
    pub is_secret: bool,
}

/// The type of a [`Setting`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SettingType {
    /// Any text.
    #[default]
    String,
    /// True or false.
    Boolean,
    /// A number.
    Number,
    /// One of the setting's options.
    Select,
}

impl Setting {
    /// A setting of a plugin that has no manifest to declare it.
    pub(crate) fn variable(key: &str, is_secret: bool) -> Self {
        let description = Some("An environment variable".into());
        Self { key: key.into(), label: key.into(), description, is_secret, ..Self::default() }
    }

    /// The values that a `select` takes.
    pub fn choices(&self) -> impl Iterator<Item = &Value> {
        self.options.iter().map(|option| option.get("value").unwrap_or(option))
    }

    pub(crate) fn typed_default(&self) -> Option<Value> {
        self.default_value.as_ref().and_then(|value| self.coerce(value).ok())
    }

    /// `value` as this setting's type. Text is taken for any type, because manifests, storage and
    /// command lines all carry text. The error says what would fit, and never quotes the value.
    pub(crate) fn coerce(&self, value: &Value) -> Result<Value, String> {
        let text = Self::text(value);
        match self.value_type {
            SettingType::String => match value {
                Value::Array(_) | Value::Object(_) | Value::Null => Err("text".into()),
                _ => Ok(text.into()),
            },
            SettingType::Boolean => text
                .trim()
                .to_lowercase()
                .parse()
                .map(Value::Bool)
                .map_err(|_| "true or false".into()),
            SettingType::Number => text
                .trim()
                .parse()
                .map(Value::Number)
                .map_err(|_| "a number, such as 12 or 0.5".into()),
            SettingType::Select => {
                self.choices().find(|choice| Self::text(choice) == text).cloned().ok_or_else(|| {
                    format!(
                        "one of {}",
                        self.choices().map(Value::to_string).collect::<Vec<_>>().join(", ")
                    )
                })
            }
        }
    }

    /// A value as storage shows it.
    pub(crate) fn text(value: &Value) -> String {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }
}
