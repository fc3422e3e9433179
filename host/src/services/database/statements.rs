//! Runs a plugin's SQL on its connection.

use chattree_wit::host::database::{Execution, RowSet, Statement, Value};
use rusqlite::Batch;
use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{Null, ValueRef};

use super::connection::PluginConnection;
use super::errors::{self, Failure};
use super::meter;
use super::policy::{Change, Phase};
use crate::ServiceError;

type Result<T> = std::result::Result<T, Failure>;

/// What a number, a null or a short text counts for in a result.
const MIN_VALUE_BYTES: usize = 8;
/// A cached statement takes memory from those that follow.
const MAX_CACHED_SQL_BYTES: usize = 8192;

pub(super) fn query(
    db: &PluginConnection,
    Statement { sql, params }: &Statement,
) -> Result<RowSet> {
    if is_script(db, sql)? {
        return Err(invalid("a query is one statement; send each on its own"));
    }
    enter(db, Phase::Compiling)?;
    let mut statement = db.sqlite.prepare_cached(sql)?;
    // SQLite counts `PRAGMA journal_mode` as a write even where it only reads.
    let reads_pragma = db.policy.lock().reads_pragma;
    if !statement.readonly() && !reads_pragma {
        return Err(Failure::Refused(errors::query_writes()));
    }
    bind(&mut statement, params)?;
    enter(db, Phase::Running)?;
    let (mut rows, mut truncated, mut room) = (Vec::new(), false, db.limits.result_bytes);
    let mut cursor = statement.raw_query();
    while let Some(row) = cursor.next()? {
        let fitting = if rows.len() < db.limits.rows { copy(row, &mut room)? } else { None };
        let Some(values) = fitting else {
            truncated = true;
            break;
        };
        rows.push(values);
    }
    drop(cursor);
    // Read after running, because a cached statement is compiled again as it starts if the schema
    // has changed.
    let columns = meter::without_limit(|| statement.column_names().map(String::from).collect());
    // A cached statement skips the authorizer, so `reads_pragma` would not be set the next time.
    if sql.len() > MAX_CACHED_SQL_BYTES || reads_pragma {
        statement.discard();
    }
    Ok(RowSet {
        columns,
        rows,
        truncated,
        row_limit: db.limits.rows.try_into().unwrap_or(u32::MAX),
    })
}

/// The row's values, if they fit in `room`.
fn copy(row: &rusqlite::Row<'_>, room: &mut usize) -> Result<Option<Vec<Value>>> {
    let columns = row.as_ref().column_count();
    let mut values = Vec::with_capacity(columns);
    for column in 0..columns {
        // Reading can allocate, and rusqlite panics if that fails. `room` bounds the excess.
        let (size, value) = match meter::without_limit(|| row.get_ref(column))? {
            ValueRef::Null => (0, Value::Null),
            ValueRef::Integer(integer) => (0, Value::Integer(integer)),
            ValueRef::Real(real) => (0, Value::Real(real)),
            ValueRef::Blob(bytes) => (bytes.len(), Value::Blob(bytes.to_vec())),
            ValueRef::Text(bytes) => {
                let text = String::from_utf8_lossy(bytes).into_owned();
                (text.len(), Value::Text(text))
            }
        };
        let Some(left) = room.checked_sub(size.max(MIN_VALUE_BYTES)) else { return Ok(None) };
        *room = left;
        values.push(value);
    }
    Ok(Some(values))
}

pub(super) fn execute(db: &PluginConnection, statement: &Statement) -> Result<Execution> {
    match is_script(db, &statement.sql)? {
        true => atomically(db, || run_all(db, statement, true)),
        // VACUUM and some PRAGMAs cannot run in a transaction.
        false => run_all(db, statement, false),
    }
}

pub(super) fn transaction(db: &PluginConnection, batch: &[Statement]) -> Result<Vec<Execution>> {
    let run = |statement: &Statement| run_all(db, statement, is_script(db, &statement.sql)?);
    atomically(db, || batch.iter().map(run).collect())
}

pub(super) fn tables(db: &PluginConnection) -> Result<Vec<String>> {
    // Leaves out SQLite's own tables, and those that hold a virtual table's data.
    let mut names = db.sqlite.prepare_cached(
        "SELECT name FROM pragma_table_list
         WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*' ORDER BY name",
    )?;
    Ok(names
        .query_map([], |row| meter::without_limit(|| row.get(0)))?
        .collect::<rusqlite::Result<_>>()?)
}

/// The connection rolls back what an error leaves open. BEGIN and COMMIT stay out of the statement
/// cache, where a plugin's query would find them already authorized.
fn atomically<T>(db: &PluginConnection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let foreign_keys = db.sqlite.db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY)?;
    db.policy.lock().fixed_foreign_keys = Some(foreign_keys);
    enter(db, Phase::HostStatement)?;
    db.sqlite.execute_batch("BEGIN IMMEDIATE")?;
    let value = work()?;
    enter(db, Phase::HostStatement)?;
    db.sqlite.execute_batch("COMMIT")?;
    Ok(value)
}

fn run_all(
    db: &PluginConnection,
    Statement { sql, params }: &Statement,
    is_script: bool,
) -> Result<Execution> {
    if is_script && !params.is_empty() {
        return Err(invalid(
            "several statements cannot share parameters; use database.transaction",
        ));
    }
    // Without a terminator, SQLite copies the rest of the script for each statement.
    let terminated = format!("{sql}\0");
    let mut script = Batch::new(&db.sqlite, &terminated);
    let mut total: Option<Execution> = None;
    loop {
        enter(db, Phase::Compiling)?;
        let previous = db.policy.lock().change.take();
        let Some(mut statement) = script.next()? else {
            db.policy.lock().change = previous;
            return Ok(total.ok_or(rusqlite::Error::Empty)?);
        };
        bind(&mut statement, params)?;
        let changes_rows = db.policy.lock().change.is_some();
        let mut execution = match changes_rows && db.sqlite.is_autocommit() {
            // On its own, `OR FAIL` would keep the rows before the one that failed.
            true => atomically(db, || run(db, &mut statement))?,
            false => run(db, &mut statement)?,
        };
        if !is_script {
            return Ok(execution);
        }
        if let Some(earlier) = total {
            execution.changes += earlier.changes;
            execution.last_insert_row_id =
                execution.last_insert_row_id.or(earlier.last_insert_row_id);
        }
        total = Some(execution);
    }
}

/// SQLite's counters keep their values through a statement that has none of its own. They cannot
/// be reset, because the plugin's next statement may read them.
fn run(db: &PluginConnection, statement: &mut rusqlite::Statement<'_>) -> Result<Execution> {
    let (earlier_changes, earlier_id) = (db.sqlite.total_changes(), db.sqlite.last_insert_rowid());
    db.policy.lock().previous_row_id = Some(earlier_id);
    enter(db, Phase::Running)?;
    let mut cursor = statement.raw_query();
    while cursor.next()?.is_some() {}
    let (has_changed, changes, id) = (
        db.sqlite.total_changes() != earlier_changes,
        db.sqlite.changes(),
        db.sqlite.last_insert_rowid(),
    );
    let policy = db.policy.lock();
    let changes = if has_changed && policy.change.is_some() { changes } else { 0 };
    let has_inserted =
        changes > 0 && policy.change == Some(Change::Insert) && policy.previous_row_id != Some(id);
    Ok(Execution { changes, last_insert_row_id: has_inserted.then_some(id) })
}

/// Whether `sql` has more than one statement.
fn is_script(db: &PluginConnection, sql: &str) -> Result<bool> {
    if sql.contains('\0') {
        return Err(invalid(
            "the SQL has a NUL character, where SQLite would stop reading; pass such text as a parameter",
        ));
    }
    if !sql.trim_ascii_end().trim_end_matches(';').contains(';') {
        return Ok(false);
    }
    enter(db, Phase::Counting)?;
    let mut script = Batch::new(&db.sqlite, sql);
    // The second may fail to compile only because the first has not run.
    Ok(script.next()?.is_some() && !matches!(script.next(), Ok(None)))
}

fn bind(statement: &mut rusqlite::Statement<'_>, params: &[Value]) -> Result<()> {
    if statement.parameter_count() != params.len() {
        return Err(rusqlite::Error::InvalidParameterCount(
            params.len(),
            statement.parameter_count(),
        )
        .into());
    }
    for (index, param) in (1_usize..).zip(params) {
        match param {
            Value::Null => statement.raw_bind_parameter(index, Null),
            Value::Integer(integer) => statement.raw_bind_parameter(index, integer),
            Value::Real(real) => statement.raw_bind_parameter(index, real),
            Value::Text(text) => statement.raw_bind_parameter(index, text),
            Value::Blob(bytes) => statement.raw_bind_parameter(index, bytes),
        }?;
    }
    Ok(())
}

/// Sets the phase and checks the deadline. A short statement may end before SQLite calls the
/// progress handler.
fn enter(db: &PluginConnection, phase: Phase) -> Result<()> {
    let mut policy = db.policy.lock();
    policy.phase = phase;
    if policy.stop.is_cancelled() { Err(Failure::Refused(errors::out_of_time())) } else { Ok(()) }
}

fn invalid(message: &str) -> Failure {
    Failure::Refused(ServiceError::InvalidArgument(message.into()))
}
