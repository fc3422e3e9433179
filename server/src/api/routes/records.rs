//! Tasks, and the records of what has happened: outcomes, the audit log and calls.

use crate::api::input::{Path, Query};
use crate::api::reply::Json;
use crate::api::{Api, Result};
use crate::wire::common::List;
use crate::wire::records::{RecordQuery, TaskQuery, Usage};
use crate::wire::{AuditEntry, CallRecord, Outcome, Task};

type TaskPath = Path<(String, String)>;

pub(super) async fn tasks(api: Api, Query(query): Query<TaskQuery>) -> Result<Json<List<Task>>> {
    let plugin = query.plugin.map(|name| api.host.plugin(&name)).transpose()?;
    let mut tasks = api.host.tasks()?;
    tasks.retain(|task| plugin.as_ref().is_none_or(|plugin| task.plugin == *plugin.id()));
    Ok(super::list(&tasks))
}

pub(super) async fn run_task(
    api: Api,
    Path((plugin, task)): TaskPath,
) -> Result<Json<List<Outcome>>> {
    Ok(super::list(&api.host.run_task(&plugin, &task).await?))
}

pub(super) async fn cancel_task(api: Api, Path((plugin, task)): TaskPath) -> Result<()> {
    Ok(api.host.cancel_task(&plugin, &task)?)
}

pub(super) async fn outcomes(
    api: Api,
    Query(query): Query<RecordQuery>,
) -> Result<Json<List<Outcome>>> {
    let read =
        api.on_thread(move |host| host.json_outcomes(query.plugin.as_deref(), query.limit.into()));
    Ok(super::list(&read.await??))
}

pub(super) async fn audit(
    api: Api,
    Query(query): Query<RecordQuery>,
) -> Result<Json<List<AuditEntry>>> {
    let read = api.on_thread(move |host| host.audit(query.plugin.as_deref(), query.limit.into()));
    Ok(super::list(&read.await??))
}

pub(super) async fn calls(
    api: Api,
    Query(query): Query<RecordQuery>,
) -> Result<Json<List<CallRecord>>> {
    let read =
        api.on_thread(move |host| host.calls(None, query.plugin.as_deref(), query.limit.into()));
    Ok(super::list(&read.await??))
}

pub(super) async fn usage(api: Api, (): ()) -> Result<Json<Usage>> {
    let disk_bytes = api.on_thread(|host| host.disk_used()).await??;
    Ok(Json(Usage { disk_bytes, tokens_today: api.host.tokens_used_today()? }))
}
