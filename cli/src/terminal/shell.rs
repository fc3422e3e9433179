//! Commands for the user to paste into a shell.

/// `word` as one argument in a command that the user may paste.
pub(crate) fn quote(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "_-./@:+,".contains(c)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
