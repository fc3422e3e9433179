//! The database's schema, as numbered steps. A released step never changes.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use super::{StoreError, locks};
use crate::{Error, ErrorKind};

const STEPS: &[&str] = &[
    include_str!("migrations/1_plugins.sql"),
    include_str!("migrations/2_notes.sql"),
    include_str!("migrations/3_events.sql"),
    include_str!("migrations/4_device.sql"),
    include_str!("migrations/5_email.sql"),
    include_str!("migrations/6_ai.sql"),
    include_str!("migrations/7_mail_numbering.sql"),
    include_str!("migrations/8_changes.sql"),
    include_str!("migrations/9_assistant.sql"),
    include_str!("migrations/10_access.sql"),
    include_str!("migrations/11_sources.sql"),
    include_str!("migrations/12_users.sql"),
];

/// Brings the schema up to date. A home from a newer release is refused before anything is written.
pub(super) fn run(db: &mut Connection, home: &Path) -> Result<(), StoreError> {
    // Readers and the writer work side by side only in WAL mode, which a copy may have lost.
    let mode: String = db.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
    if pending(db)?.is_empty() && mode == "wal" {
        return Ok(());
    }
    // Switching to WAL fails at once, without waiting, if another process is doing the same.
    let _lock = locks::lock_migration(home)?;
    let mode: String = db.pragma_update_and_check(None, "journal_mode", "WAL", |row| row.get(0))?;
    if mode != "wal" {
        let message = "its file system cannot hold SQLite's write-ahead log; use a local disk";
        return Err(Error::new(ErrorKind::Home, message).into());
    }
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for step in pending(&transaction)? {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "user_version", STEPS.len())?;
    Ok(transaction.commit()?)
}

pub(super) fn pending(db: &Connection) -> Result<&'static [&'static str], StoreError> {
    let version: usize = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    STEPS.get(version..).ok_or_else(|| {
        let message = format!(
            "it has format {version}, from a newer release, and this one reads up to {}; upgrade, or use another home",
            STEPS.len()
        );
        Error::new(ErrorKind::Home, message).into()
    })
}

/// An empty database of today's format, in memory.
pub(super) fn empty_database() -> rusqlite::Result<Connection> {
    let db = Connection::open_in_memory()?;
    STEPS.iter().try_for_each(|step| db.execute_batch(step)).map(|()| db)
}
