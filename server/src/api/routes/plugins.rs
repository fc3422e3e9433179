//! Listing and removing plugins, switching them on and off, and their grants.

use std::path::PathBuf;

use chattree_host::{Access, Capability, Error, ErrorKind};

use crate::api::input::{Body, Path, Query};
use crate::api::reply::Json;
use crate::api::{Api, Result};
use crate::wire::common::List;
use crate::wire::plugins::{
    FolderGrant, FolderQuery, Log, LogQuery, Plugin, PluginChange, UninstallQuery,
};

pub(super) async fn list(api: Api, (): ()) -> Result<Json<List<Plugin>>> {
    Ok(super::list(api.host.plugins()?))
}

pub(super) async fn get(api: Api, Path(plugin): Path) -> Result<Json<Plugin>> {
    Ok(Json(api.host.plugin(&plugin)?.into()))
}

pub(super) fn parse_capabilities<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Capability>> {
    names.into_iter().map(|name| Ok(name.trim().parse::<Capability>()?)).collect()
}

pub(super) async fn change(
    api: Api,
    (plugin, Body(change)): (Path, Body<PluginChange>),
) -> Result<Json<Plugin>> {
    match change.enabled {
        Some(true) => api.host.enable(&plugin.0)?,
        Some(false) => api.host.disable(&plugin.0)?,
        None => {}
    }
    get(api, plugin).await
}

pub(super) async fn uninstall(
    api: Api,
    (Path(plugin), Query(query)): (Path, Query<UninstallQuery>),
) -> Result<()> {
    match query.purge {
        true => Ok(api.host.purge(&plugin).await?),
        false => Ok(api.host.uninstall(&plugin).await?),
    }
}

pub(super) async fn grant(
    api: Api,
    Path((plugin, capability)): Path<(String, String)>,
) -> Result<Json<Plugin>> {
    api.host.grant(&plugin, parse_capabilities([&*capability])?)?;
    get(api, Path(plugin)).await
}

pub(super) async fn revoke(
    api: Api,
    Path((plugin, capability)): Path<(String, String)>,
) -> Result<Json<Plugin>> {
    api.host.revoke(&plugin, parse_capabilities([&*capability])?)?;
    get(api, Path(plugin)).await
}

pub(super) async fn grant_folder(
    api: Api,
    (plugin, Body(folder)): (Path, Body<FolderGrant>),
) -> Result<Json<Plugin>> {
    let path = whole_path(folder.path)?;
    let access = if folder.writable { Access::WritableFolder(path) } else { Access::Folder(path) };
    api.host.grant_access(&plugin.0, [access])?;
    get(api, plugin).await
}

pub(super) async fn revoke_folder(
    api: Api,
    (plugin, Query(query)): (Path, Query<FolderQuery>),
) -> Result<Json<Plugin>> {
    api.host.revoke_access(&plugin.0, [Access::Folder(whole_path(query.path)?)])?;
    get(api, plugin).await
}

/// A client does not know the server's working directory.
fn whole_path(path: String) -> Result<PathBuf> {
    let relative =
        || Error::new(ErrorKind::Usage, "a folder's path is relative; give the whole path").into();
    Some(PathBuf::from(path)).filter(|path| path.is_absolute()).ok_or_else(relative)
}

pub(super) async fn grant_domain(
    api: Api,
    Path((plugin, domain)): Path<(String, String)>,
) -> Result<Json<Plugin>> {
    api.host.grant_access(&plugin, [Access::Domain(domain)])?;
    get(api, Path(plugin)).await
}

pub(super) async fn revoke_domain(
    api: Api,
    Path((plugin, domain)): Path<(String, String)>,
) -> Result<Json<Plugin>> {
    api.host.revoke_access(&plugin, [Access::Domain(domain)])?;
    get(api, Path(plugin)).await
}

pub(super) async fn log(
    api: Api,
    (Path(plugin), Query(query)): (Path, Query<LogQuery>),
) -> Result<Json<Log>> {
    let reading = api.on_thread(move |host| host.logs(&plugin, query.limit.into()));
    Ok(Json(Log { lines: reading.await?? }))
}
