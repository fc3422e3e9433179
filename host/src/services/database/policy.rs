//! What a plugin's SQL may do. SQLite asks as it compiles each statement, those that a trigger, a
//! virtual table or VACUUM runs included.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::hooks::Action;
use rusqlite::{Connection, ffi};
use tokio_util::sync::CancellationToken;

use crate::ServiceError;
use crate::base::text::quoted;

/// PRAGMAs that may take an argument.
const SETTABLE_PRAGMAS: &[&str] = &[
    "application_id",
    "defer_foreign_keys",
    "foreign_key_check",
    "foreign_key_list",
    "foreign_keys",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "optimize",
    "quick_check",
    "recursive_triggers",
    "table_info",
    "table_list",
    "table_xinfo",
    "user_version",
];

/// PRAGMAs that may be read but not set.
const READABLE_PRAGMAS: &[&str] = &[
    "auto_vacuum",
    "automatic_index",
    "busy_timeout",
    "cache_size",
    "collation_list",
    "compile_options",
    "data_version",
    "encoding",
    "freelist_count",
    "function_list",
    "journal_mode",
    "journal_size_limit",
    "locking_mode",
    "max_page_count",
    "module_list",
    "page_count",
    "page_size",
    "pragma_list",
    "query_only",
    "schema_version",
    "secure_delete",
    "synchronous",
    "temp_store",
    "trusted_schema",
    "wal_autocheckpoint",
];

const BLOCKED_FUNCTIONS: &[&str] = &["fts3_tokenizer", "load_extension"];
const SCHEMA_TABLES: &[&str] = &["sqlite_master", "sqlite_temp_master"];

/// How often the deadline is checked. It is often, because a single instruction can work through
/// megabytes.
const INSTRUCTIONS_PER_CHECK: c_int = 32;

/// Whose SQL is being compiled, which decides what it may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// The host's own cleanup, such as a rollback. The deadline does not interrupt it.
    Cleanup,
    /// The host's setup, and its BEGIN and COMMIT around the plugin's statements.
    HostStatement,
    /// The plugin's, compiled only to count its statements. PRAGMAs are ignored, because compiling
    /// one already applies it.
    Counting,
    /// The plugin's, to be run.
    Compiling,
    /// SQLite's own, in the course of a statement that has passed.
    Running,
}

/// The change that a statement makes itself, not counting its triggers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Insert,
    Update,
    Delete,
}

/// The state that SQLite's callbacks read and record. Never call SQLite while holding its lock.
pub(super) struct Policy {
    pub(super) stop: CancellationToken,
    pub(super) phase: Phase,
    may_write: bool,
    /// Inside a transaction, whether foreign keys are on.
    pub(super) fixed_foreign_keys: Option<bool>,
    /// Why a callback said no, which SQLite's own message would not tell.
    pub(super) refusal: Option<ServiceError>,
    /// The statement only reads a PRAGMA, whatever SQLite says of it.
    pub(super) reads_pragma: bool,
    /// The change made by the statement that was compiled last.
    pub(super) change: Option<Change>,
    /// `last_insert_rowid` from before this statement. It is cleared if the statement inserts a row
    /// with the same id, which tells that case from inserting nothing.
    pub(super) previous_row_id: Option<i64>,
}

impl Policy {
    pub(super) fn new(stop: CancellationToken) -> Self {
        Self {
            stop,
            phase: Phase::HostStatement,
            may_write: true,
            fixed_foreign_keys: None,
            refusal: None,
            reads_pragma: false,
            change: None,
            previous_row_id: None,
        }
    }

    pub(super) fn begin(&mut self, may_write: bool) {
        *self = Self { may_write, phase: Phase::Compiling, ..Self::new(self.stop.clone()) };
    }

    fn is_stopped(&self) -> bool {
        self.phase != Phase::Cleanup && self.stop.is_cancelled()
    }

    fn authorize(&mut self, action: c_int, first: Option<&str>, second: Option<&str>) -> c_int {
        let verdict = match (self.phase, action) {
            (Phase::Cleanup | Phase::HostStatement, _) => Ok(()),
            // Generating code for a subquery recurses, and need not allocate.
            (_, ffi::SQLITE_SELECT) if super::meter::is_too_deep() => return ffi::SQLITE_DENY,
            (Phase::Counting, ffi::SQLITE_PRAGMA) if second.is_some() => return ffi::SQLITE_IGNORE,
            (Phase::Counting, _) => Ok(()),
            (_, ffi::SQLITE_PRAGMA) => self.pragma(&first.unwrap_or_default().to_ascii_lowercase(), second),
            // VACUUM attaches a nameless database, and opens a transaction of its own.
            (Phase::Running, ffi::SQLITE_ATTACH) if first == Some("") => Ok(()),
            (Phase::Running, ffi::SQLITE_TRANSACTION | ffi::SQLITE_SAVEPOINT) => Ok(()),
            (_, ffi::SQLITE_ATTACH | ffi::SQLITE_DETACH) => Err("ATTACH and VACUUM INTO are not allowed; a plugin has one database file".into()),
            (_, ffi::SQLITE_TRANSACTION | ffi::SQLITE_SAVEPOINT) => {
                Err("BEGIN, COMMIT, ROLLBACK and savepoints are not allowed; use database.transaction, or a script, which is all or nothing".into())
            }
            (_, ffi::SQLITE_FUNCTION) => match BLOCKED_FUNCTIONS.iter().find(|name| Some(**name) == second) {
                Some(name) => Err(format!("{name}() is not allowed; use the functions and tokenizers that are built in")),
                None => Ok(()),
            },
            (Phase::Compiling, _) => {
                self.note_change(action, first.unwrap_or_default());
                Ok(())
            }
            (Phase::Running, _) => Ok(()),
        };
        let Err(reason) = verdict else { return ffi::SQLITE_OK };
        self.refusal = Some(ServiceError::Blocked(reason));
        ffi::SQLITE_DENY
    }

    fn pragma(&mut self, name: &str, value: Option<&str>) -> Result<(), String> {
        let is_on = |value: &str| {
            ["1", "on", "true", "yes"].iter().any(|on| value.eq_ignore_ascii_case(on))
        };
        match (value, self.fixed_foreign_keys) {
            // SQLite would ignore it, and a script that then rebuilds a table would lose rows.
            (Some(value), Some(fixed)) if name == "foreign_keys" && is_on(value) != fixed => {
                Err("PRAGMA foreign_keys cannot change within a script or a transaction; execute it on its own first".into())
            }
            _ if SETTABLE_PRAGMAS.contains(&name) => Ok(()),
            (None, _) if READABLE_PRAGMAS.contains(&name) => {
                self.reads_pragma = true;
                Ok(())
            }
            _ => Err(format!("this use of PRAGMA {} is not allowed, as the host manages the file; leave it out", quoted(name))),
        }
    }

    fn note_change(&mut self, action: c_int, table: &str) {
        let change = match action {
            ffi::SQLITE_INSERT => Change::Insert,
            ffi::SQLITE_UPDATE => Change::Update,
            ffi::SQLITE_DELETE => Change::Delete,
            _ => return,
        };
        if !SCHEMA_TABLES.contains(&table) {
            self.change.get_or_insert(change);
        }
    }

    /// Some statements write although SQLite calls them read-only, such as `PRAGMA optimize`.
    fn vetoes_commit(&mut self) -> bool {
        if !self.may_write {
            self.refusal = Some(super::errors::query_writes());
        }
        !self.may_write || self.is_stopped()
    }
}

/// Puts the connection under `policy` for as long as it is open.
#[allow(
    unsafe_code,
    reason = "rusqlite's authorizer panics on a name that is not UTF-8, which SQL can produce"
)]
pub(super) fn enforce(
    sqlite: &mut Connection,
    policy: &Arc<Mutex<Policy>>,
    lock_retry: Duration,
) -> rusqlite::Result<()> {
    unsafe extern "C" fn authorize(
        policy: *mut c_void,
        action: c_int,
        first: *const c_char,
        second: *const c_char,
        _database: *const c_char,
        _trigger: *const c_char,
    ) -> c_int {
        let [first, second] = [first, second].map(|text| {
            // SAFETY: SQLite passes null or a string that lasts for this call.
            (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
        });
        // SAFETY: this is the pointer that was registered below.
        let policy = unsafe { &*policy.cast::<Mutex<Policy>>() };
        policy.lock().authorize(action, first.as_deref(), second.as_deref())
    }

    let [progress, waiting, commit, update] = std::array::from_fn(|_| policy.clone());
    sqlite.progress_handler(INSTRUCTIONS_PER_CHECK, Some(move || progress.lock().is_stopped()))?;
    sqlite.commit_hook(Some(move || commit.lock().vetoes_commit()))?;
    sqlite.busy_handler(Some(move |_| {
        std::thread::sleep(lock_retry);
        let policy = waiting.lock();
        policy.phase != Phase::Cleanup && !policy.stop.is_cancelled()
    }))?;
    sqlite.update_hook(Some(move |action, _: &str, _: &str, row_id| {
        if action == Action::SQLITE_INSERT {
            update.lock().previous_row_id.take_if(|id| *id == row_id);
        }
    }))?;
    // SAFETY: the connection is open, and the hooks above keep the policy alive until it closes.
    let code = unsafe {
        ffi::sqlite3_set_authorizer(
            sqlite.handle(),
            Some(authorize),
            Arc::as_ptr(policy).cast_mut().cast(),
        )
    };
    match code {
        ffi::SQLITE_OK => Ok(()),
        _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)),
    }
}
