//! Explains the likeliest first failure: a path that is in none of the plugin's folders.
//!
//! The guest's own library finds that out without asking the host, and says that the file does not exist.

use std::path::Path;

use chattree_wit::host::calls::Trigger;

use crate::base::text::{prefix, quoted};
use crate::{Access, Caller};

const SEARCHED_BYTES: usize = 16 * 1024;

/// If the input has such a path, the call's error will say so, should it fail.
pub(super) fn note(caller: &Caller, trigger: &Trigger) {
    let (Trigger::Text(input) | Trigger::Arguments(input)) = trigger else { return };
    let seen: Vec<_> = caller.plugin().folders().map(Access::in_sandbox).collect();
    let folders: Vec<_> = seen.iter().filter_map(Access::folder).collect();
    let is_stray = |text: &&str| {
        let (path, is_one_line) = (Path::new(text), !text.contains(['\n', '\\']));
        is_one_line && path.has_root() && !folders.iter().any(|folder| path.starts_with(folder))
    };
    // Between the quotes are the strings of JSON, and without any there is all of the text.
    let Some(path) = prefix(input, SEARCHED_BYTES).split('"').find(is_stray) else { return };
    let has = match folders.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "no folder".into(),
        names => format!("only {names}"),
    };
    caller.note_refusal(&format!(
        "if {} is a file, the plugin cannot see it, since it has {has}; the user can run `chattree grant {} --folder PATH`",
        quoted(path),
        caller.plugin_id()
    ));
}
