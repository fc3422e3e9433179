//! The connections that only read. In WAL mode they see the last commit, whoever is writing.

use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};

use super::{BUSY_TIMEOUT, Result};
use crate::base::off_worker;

/// Each holds two descriptors and a page cache, and is opened only when those before it are busy.
const MAX_READERS: usize = 4;

pub(super) struct Readers {
    path: PathBuf,
    connections: [Mutex<Option<Connection>>; MAX_READERS],
}

impl Readers {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, connections: Default::default() }
    }

    pub(super) fn run<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.connections.iter().find_map(Mutex::try_lock);
        let mut slot = idle.unwrap_or_else(|| off_worker(|| self.connections[0].lock()));
        let db = match &mut *slot {
            Some(db) => db,
            None => slot.insert(self.open()?),
        };
        read(&*db.transaction()?)
    }

    fn open(&self) -> Result<Connection> {
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        let db = Connection::open_with_flags(&self.path, flags)?;
        // A reader waits only while another process recovers the log after a crash.
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.execute_batch("PRAGMA query_only = ON")?;
        db.set_prepared_statement_cache_capacity(32);
        Ok(db)
    }
}
