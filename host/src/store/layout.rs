//! The names of the files in a home.

pub(crate) const STATE: &str = "state.sqlite";
/// Written to after each change that a running host must act on. Its content means nothing.
pub(crate) const SIGNAL: &str = "generations";
pub(crate) const RESERVE: &str = "reserve";
pub(crate) const CACHE: &str = "cache";
pub(crate) const PLUGINS: &str = "plugins";
/// Holds a home for each user of the server.
pub(crate) const USERS: &str = "user-homes";
pub(super) const CALLS: &str = "calls.sqlite";
pub(super) const USERS_LOCK: &str = "users.lock";
pub(super) const FOLDER_LOCK: &str = "folder.lock";
pub(super) const LEADER_LOCK: &str = "leader.lock";
pub(super) const MIGRATION_LOCK: &str = "migration.lock";
pub(super) const RESTORE_PARTIAL: &str = "restore.partial";
pub(super) const RESTORE_READY: &str = "restore.ready";
pub(super) const RESTORE_OLD: &str = "restore.old";
pub(super) const RESTORE_MOVING: &str = "restore.moving";

// Written by `chattree-home` and `chattree-server`:
pub(crate) const CONFIG: &str = "config.toml";
pub(crate) const KEY: &str = "secret.key";
pub(crate) const TOKEN: &str = "api.token";

// In a plugin's folder:
pub(crate) const DATABASE: &str = "database.sqlite";
pub(crate) const FILES: &str = "files";
pub(crate) const LOGS: &str = "logs";
pub(super) const DELIVERY_LOCK: &str = "delivery.lock";
pub(super) const WRITERS_LOCK: &str = "writers.lock";
pub(super) const LIFECYCLE_LOCK: &str = "lifecycle.lock";

/// Whether a file in the home or in a plugin's folder is one that SQLite keeps beside a database.
pub(super) fn is_log_of_database(name: &str) -> bool {
    let suffix = name.strip_prefix(STATE).or(name.strip_prefix(DATABASE));
    matches!(suffix, Some("-wal" | "-shm" | "-journal"))
}

/// Whether a file in the home or in a plugin's folder is of no use in a copy of the home.
pub(crate) fn is_transient(name: &str) -> bool {
    // Release 1.0.0 signalled through `changed`. A `.tmp` file is a key or a token being written.
    [SIGNAL, "changed", RESERVE, RESTORE_PARTIAL, RESTORE_READY, RESTORE_OLD, RESTORE_MOVING]
        .contains(&name)
        || [FOLDER_LOCK, LEADER_LOCK, MIGRATION_LOCK, DELIVERY_LOCK, LIFECYCLE_LOCK, WRITERS_LOCK]
            .contains(&name)
        || name == USERS_LOCK
        || matches!(name.strip_prefix(CALLS), Some("" | "-journal"))
        || name.starts_with(".tmp") && name.len() == ".tmpXXXXXX".len()
        || is_log_of_database(name)
}
