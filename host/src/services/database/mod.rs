//! The plugin's private SQLite database.
//!
//! SQLite itself does the confining, so no spelling gets round it: [`policy`] decides what a
//! statement may do, and [`meter`] how much memory and temporary space it may take.

mod binary;
mod clock;
mod connection;
mod errors;
mod math;
mod meter;
mod policy;
mod pool;
mod stack;
mod startup;
mod statements;

use std::sync::Arc;

use chattree_wit::host::database::{Execution, RowSet, Statement, Value};

use super::{Dependencies, Result, Service, bind};
use crate::base::CapabilitySet;
use crate::{Caller, Capability, PluginId};
use clock::SqlClock;
use pool::{Access, Pool};

bind!(database {
    async fn query(sql: String, params: Vec<Value>) -> Result<RowSet> = [DatabaseSql];
    async fn execute(sql: String, params: Vec<Value>) -> Result<Execution> = [DatabaseSql];
    async fn transaction(statements: Vec<Statement>) -> Result<Vec<Execution>> = [DatabaseSql];
    async fn tables() -> Result<Vec<String>> = [DatabaseSql];
});

pub(crate) struct Database(Arc<Pool>);

impl Service for Database {
    fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { store, limits, clock, zone, .. } = dependencies;
        let clock = SqlClock { clock: clock.clone(), zone: zone.clone() };
        Self(Arc::new(Pool::new(store.clone(), limits.database, clock)))
    }

    fn release(&self, plugin: &PluginId, held: CapabilitySet) {
        if !held.contains(Capability::DatabaseSql) {
            self.0.close(plugin);
        }
    }
}

impl Database {
    async fn query(&self, caller: &Caller, sql: String, params: Vec<Value>) -> Result<RowSet> {
        let statement = Statement { sql, params };
        self.0
            .run(caller, Access::Read, move |db| db.read(|db| statements::query(db, &statement)))
            .await
    }

    async fn execute(&self, caller: &Caller, sql: String, params: Vec<Value>) -> Result<Execution> {
        let statement = Statement { sql, params };
        self.0
            .run(caller, Access::Write, move |db| {
                db.write(|db| statements::execute(db, &statement))
            })
            .await
    }

    async fn transaction(&self, caller: &Caller, batch: Vec<Statement>) -> Result<Vec<Execution>> {
        self.0
            .run(caller, Access::Write, move |db| {
                db.write(|db| statements::transaction(db, &batch))
            })
            .await
    }

    async fn tables(&self, caller: &Caller) -> Result<Vec<String>> {
        self.0.run(caller, Access::Read, |db| db.read(statements::tables)).await
    }
}
