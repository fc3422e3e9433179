//! Reads a file as text.

use chattree_sdk::{Error, Result, folders};
use encoding_rs::UTF_8;

pub(crate) struct Text {
    pub(crate) content: String,
    /// False if some bytes were no characters.
    pub(crate) is_exact: bool,
}

/// Takes UTF-8, and UTF-16 that starts with a byte order mark.
pub(crate) fn read(path: &str, max_bytes: u64) -> Result<Text> {
    if folders::metadata(path)?.bytes > max_bytes {
        let message =
            format!("{path} has more than {} MB; split it, or use a program", max_bytes >> 20);
        return Err(Error::LimitExceeded(message));
    }
    let bytes = folders::read(path)?;
    let (content, _, has_errors) = UTF_8.decode(&bytes);
    if content.contains('\0') {
        return Err(Error::invalid_argument(format!(
            "{path} is not text, and only text can be read"
        )));
    }
    Ok(Text { content: content.into_owned(), is_exact: !has_errors })
}
