//! What each path in a home is, to a backup.

use serde::{Deserialize, Serialize};

use crate::store::layout::{self, CACHE, DATABASE, FILES, KEY, PLUGINS, STATE, TOKEN, USERS};

/// The entry that marks an archive as a backup.
pub(super) const LABEL: &str = "chattree-backup.json";
pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Label {
    pub(super) format: u32,
    /// The release that made it.
    pub(super) release: String,
    pub(super) created: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The host's or a plugin's database, which is copied through SQLite.
    Database,
    /// A plugin's file, which is copied if the host's database lists it.
    PluginFile,
    /// The folder of the users' homes, each of which is copied as a home.
    UserHomes,
    Credential,
    /// Native code, which the host would run unchecked.
    CompiledCode,
    /// Locks, logs of databases and the like, which mean something only in the home that made them.
    Transient,
    Plain,
}

/// `path` is relative to the home, with `/` between its parts. Case is ignored, as by some file systems.
pub(super) fn role(path: &str) -> Role {
    let path = path.to_ascii_lowercase();
    let parts: Vec<_> = path.split('/').map(|part| part.trim_end_matches(['.', ' '])).collect();
    match parts[..] {
        [USERS] => Role::UserHomes,
        [USERS, _, ref inside @ ..] => role_in_home(inside),
        _ => role_in_home(&parts),
    }
}

fn role_in_home(parts: &[&str]) -> Role {
    match *parts {
        [STATE] | [PLUGINS, _, DATABASE] => Role::Database,
        [PLUGINS, _, FILES, ..] => Role::PluginFile,
        [KEY | TOKEN] => Role::Credential,
        [CACHE, ..] => Role::CompiledCode,
        [PLUGINS, _] => Role::Plain,
        [.., name] if name.ends_with(".cwasm") => Role::CompiledCode,
        [PLUGINS, _, name] | [name, ..] if layout::is_transient(name) || name == LABEL => {
            Role::Transient
        }
        _ => Role::Plain,
    }
}

/// Whether a name leads to a place inside the home on every system, and in only one spelling.
pub(super) fn stays_inside(name: &str) -> bool {
    let is_plain =
        |part: &str| !(matches!(part, "" | "." | "..") || cfg!(windows) && part.contains(':'));
    !name.contains(['\\', '\0'])
        && name.as_bytes().get(1) != Some(&b':')
        && name.split('/').all(is_plain)
}
