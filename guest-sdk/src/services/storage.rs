//! The plugin's private key-value store. Everything here needs `storage.private`.
//!
//! ```
//! use chattree_sdk::storage;
//!
//! # fn example() -> chattree_sdk::Result {
//! storage::set_json("columns", &["title", "date"])?;
//! let columns: Vec<String> = storage::get_json("columns")?.unwrap_or_default();
//!
//! // Loses nothing that another call adds at the same time.
//! storage::update("feeds", |feeds: &mut Vec<String>| feeds.push("https://example.org/feed".into()))?;
//!
//! let muted = storage::get_bool("muted")?.unwrap_or(false);
//! # Ok(()) }
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::bindings::storage::{compare_and_set, delete, get, has, keys, set};
use crate::{Result, json};

/// The value as a decimal integer; none if it is missing or anything else.
pub fn get_int(key: &str) -> Result<Option<i64>> {
    Ok(get(key)?.and_then(|text| text.parse().ok()))
}

/// True for `1 t T true True TRUE`, false for `0 f F false False FALSE`; none if the value is
/// missing or anything else.
pub fn get_bool(key: &str) -> Result<Option<bool>> {
    Ok(match get(key)?.as_deref() {
        Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Some(true),
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Some(false),
        _ => None,
    })
}

/// The value, read as JSON; none if it is missing.
///
/// A value that does not fit `T` is an error, so that a default is never saved over it.
pub fn get_json<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    get(key)?.map(|text| json::decode(text, format_args!("the stored `{key}`"))).transpose()
}

/// Stores a value as JSON.
///
/// Errors: those of [`set`].
pub fn set_json(key: &str, value: &(impl Serialize + ?Sized)) -> Result {
    set(key, &json::encode(value)?)
}

/// Changes a value that is stored as JSON, in one atomic step, and gives the new value. A missing one
/// starts as the default.
///
/// If another call writes the key first, `change` runs again on what that call wrote, so it should
/// have no other effect.
///
/// Errors: those of [`get_json`] and [`set`].
pub fn update<T>(key: &str, mut change: impl FnMut(&mut T)) -> Result<T>
where
    T: Default + Serialize + DeserializeOwned,
{
    loop {
        let old = get(key)?;
        let decode = |text| json::decode(text, format_args!("the stored `{key}`"));
        let mut value = old.clone().map(decode).transpose()?.unwrap_or_default();
        change(&mut value);
        if compare_and_set(key, old.as_deref(), Some(&json::encode(&value)?))? {
            return Ok(value);
        }
    }
}
