//! Small operations on text from plugins.

use std::fmt;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Cuts `text` to `max` characters, the last being an ellipsis, and says whether it had to.
pub(crate) fn shorten(text: &mut String, max: usize) -> bool {
    let mut starts = text.char_indices().map(|(at, _)| at);
    let (Some(last), Some(_)) = (starts.nth(max.saturating_sub(1)), starts.next()) else {
        return false;
    };
    text.truncate(last);
    text.push('…');
    true
}

/// The longest start of `text` that fits in `max` bytes.
pub(crate) fn prefix(text: &str, max: usize) -> &str {
    &text[..text.floor_char_boundary(max)]
}

/// The longest end of `text` that fits in `max` bytes.
pub(crate) fn suffix(text: &str, max: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max))..]
}

/// `text` in quotes for a message, escaped and short whatever a plugin put in it.
pub(crate) fn quoted(text: &str) -> String {
    let shown = prefix(text, 120);
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    format!("\"{}{ellipsis}\"", shown.escape_debug())
}

/// `text` in lower case and without accents, for searching.
pub(crate) fn fold(text: &str) -> String {
    text.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect()
}

/// The candidate that `name` is most likely a misspelling of, with their edit distance.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(&'a str, usize)> {
    let name = prefix(name, 120).to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (candidate, strsim::damerau_levenshtein(&name, &candidate.to_lowercase())))
        .min_by_key(|(_, distance)| *distance)
}

/// Whether `name` has 1 to `max` bytes, each a lower-case letter, a digit or one of `extra`.
pub(crate) fn is_name(name: &str, max: usize, extra: &str) -> bool {
    (1..=max).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || extra.contains(c))
}

/// The length of a value's `Debug` text, which stands in for the memory that its strings and lists take.
pub(crate) fn debug_len(value: &impl fmt::Debug) -> usize {
    struct Length(usize);

    impl fmt::Write for Length {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.len();
            Ok(())
        }
    }

    let mut length = Length(0);
    fmt::write(&mut length, format_args!("{value:?}")).map_or(0, |()| length.0)
}
