//! Reads `plugin.json` into its types, going on past values of the wrong type.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_path_to_error::Segment;

use super::Manifest;
use crate::{Error, ErrorKind, Result};

const MAX_BYTES: usize = 256 * 1024;
/// Each retry reads the whole manifest again.
const MAX_RETRIES: usize = 500;
const MAX_REREAD_BYTES: usize = 8 << 20;

/// A manifest whose rules have not been checked yet.
pub(crate) struct UncheckedManifest {
    pub(crate) manifest: Manifest,
    pub(crate) text: String,
    pub(crate) json: Value,
    /// Keys whose values had the wrong type and were left out, with what is wrong.
    pub(super) type_errors: Vec<(String, String)>,
}

impl UncheckedManifest {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(invalid(format!(
                "is larger than {} KiB; move long text out of it",
                MAX_BYTES / 1024
            )));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            invalid(format!("is not UTF-8 ({error}); save it as UTF-8")).with_source(error)
        })?;
        Self::from_text(text.trim_start_matches('\u{feff}'))
    }

    /// Changes the JSON, and keeps the errors that were found in it.
    pub(crate) fn amend(&mut self, change: impl FnOnce(&mut Value)) -> Result<()> {
        change(&mut self.json);
        let amended = Self::from_text(&self.json.to_string())?;
        *self = Self { type_errors: std::mem::take(&mut self.type_errors), ..amended };
        Ok(())
    }

    /// Takes any size, since what a binary adds to its manifest has limits of its own.
    pub(super) fn from_text(text: &str) -> Result<Self> {
        let mut json: Value = serde_json::from_str(text)
            .map_err(|error| invalid(format!("is not valid JSON: {error}")).with_source(error))?;
        if !json.is_object() {
            return Err(invalid(
                "must be one JSON object, with keys such as \"id\" and \"version\"".into(),
            ));
        }
        let mut type_errors = Vec::new();
        for _ in 0..MAX_RETRIES {
            let error = match serde_path_to_error::deserialize(&json) {
                Ok(manifest) => {
                    return Ok(Self { manifest, text: text.to_owned(), json, type_errors });
                }
                Err(error) => error,
            };
            // Generators write null for "not set", and then in every entry of a list.
            if remove(&mut json, error.path()) == Some(Value::Null) {
                remove_nulls_like(&mut json, &error.path().iter().collect::<Vec<_>>());
                continue;
            }
            type_errors.push((error.path().to_string(), error.inner().to_string()));
            if type_errors.len() * text.len() > MAX_REREAD_BYTES {
                let (path, problem) = &type_errors[0];
                return Err(invalid(format!(
                    "has many values of the wrong type; the first is {path}: {problem}"
                )));
            }
        }
        Err(invalid(format!(
            "has over {MAX_RETRIES} values that are null or of the wrong type; check it against the schema"
        )))
    }
}

fn invalid(why: String) -> Error {
    Error::new(ErrorKind::InvalidManifest, format!("plugin.json {why}"))
}

/// For keys that release 1.0.0 ignored. A manifest that it took may have any value there.
pub(super) fn or_default<'de, T, D>(value: D) -> Result<T, D::Error>
where
    T: Default + DeserializeOwned,
    D: Deserializer<'de>,
{
    Ok(T::deserialize(Value::deserialize(value)?).unwrap_or_default())
}

/// Removes the last key on `path`. For a bad element of a list, the whole list is removed, since
/// removing it alone would shift the positions that later errors name.
fn remove(json: &mut Value, path: &serde_path_to_error::Path) -> Option<Value> {
    let segments: Vec<_> = path.iter().collect();
    let last = segments.iter().rposition(|segment| matches!(segment, Segment::Map { .. }))?;
    let parent = segments[..last].iter().try_fold(json, |value, segment| match segment {
        Segment::Map { key } => value.get_mut(key),
        Segment::Seq { index } => value.get_mut(index),
        _ => None,
    })?;
    let Segment::Map { key } = segments[last] else { return None };
    parent.as_object_mut()?.shift_remove(key)
}

/// Removes the nulls that are at `path` in any entry of the lists along it.
fn remove_nulls_like(json: &mut Value, path: &[&Segment]) {
    match (json, path) {
        (Value::Array(entries), [Segment::Seq { .. }, rest @ ..]) => {
            entries.iter_mut().for_each(|entry| remove_nulls_like(entry, rest));
        }
        (Value::Object(members), [Segment::Map { key }, rest @ ..]) => match members.get_mut(key) {
            Some(Value::Null) if rest.is_empty() => drop(members.shift_remove(key)),
            Some(member) => remove_nulls_like(member, rest),
            None => {}
        },
        _ => {}
    }
}
