//! Installing plugins, switching them on and off, and their grants.

use chattree_host::{Capability, InstallOptions, Package, PluginInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::List;
use crate::serve::input::{Archive, Body, Path, Query};
use crate::serve::reply::Json;
use crate::serve::{Api, Refusal, Result};
use crate::terminal::capabilities;

#[derive(Serialize, JsonSchema)]
pub(super) struct Plugin {
    id: String,
    version: String,
    /// `legacy`, `component` or `extension`.
    kind: &'static str,
    enabled: bool,
    name: String,
    description: String,
    /// Its manifest's commands and aliases, without the slash.
    commands: Vec<String>,
    /// All that it declares.
    capabilities: Vec<DeclaredCapability>,
}

#[derive(Serialize, JsonSchema)]
struct DeclaredCapability {
    name: &'static str,
    /// `normal`, `sensitive` or `critical`.
    level: &'static str,
    /// `granted`, `revoked` or `undecided`.
    state: &'static str,
    /// What it allows, in words for a consent dialog.
    description: String,
}

impl From<PluginInfo> for Plugin {
    fn from(plugin: PluginInfo) -> Self {
        let manifest = plugin.manifest();
        let declared = plugin.capabilities().map(|(capability, state)| DeclaredCapability {
            name: capability.name(),
            level: capabilities::level(capability).1,
            state: capabilities::state(state).1,
            description: capabilities::describe(capability, Some(manifest)),
        });
        Self {
            id: plugin.id().to_string(),
            version: manifest.version.clone(),
            kind: plugin.kind().name(),
            enabled: plugin.is_enabled(),
            name: manifest.name.clone(),
            description: manifest.description.clone(),
            commands: plugin.commands().map(str::to_owned).collect(),
            capabilities: declared.collect(),
        }
    }
}

pub(super) async fn list(api: Api, (): ()) -> Result<Json<List<Plugin>>> {
    Ok(super::list(api.host.plugins()?))
}

pub(super) async fn get(api: Api, Path(plugin): Path) -> Result<Json<Plugin>> {
    Ok(Json(api.host.plugin(&plugin)?.into()))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Installation {
    /// Capabilities to grant in the same step, separated by commas. Undeclared ones are ignored.
    grant: String,
    /// Grant every capability that it declares.
    grant_all: bool,
    /// Let a lower version replace a higher one.
    force: bool,
}

pub(super) async fn install(
    api: Api,
    (Query(how), Archive(bytes)): (Query<Installation>, Archive),
) -> Result<Json<Plugin>> {
    let named = parse_capabilities(how.grant.split_terminator(','))?;
    let unpacking = tokio::task::spawn_blocking(move || Package::from_archive(&bytes));
    let package = unpacking.await.map_err(Refusal::crashed)??;
    let grants = if how.grant_all { package.capabilities() } else { named };
    let options = InstallOptions::new().grant(grants).force(how.force);
    Ok(Json(api.host.install_with(&package, options).await?.into()))
}

pub(super) fn parse_capabilities<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Capability>> {
    names.into_iter().map(|name| Ok(name.trim().parse::<Capability>()?)).collect()
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PluginChange {
    /// A disabled plugin keeps its commands, grants and data.
    enabled: Option<bool>,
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Removal {
    /// Delete its data too. This also works on the id of a plugin that is already uninstalled.
    #[serde(default)]
    purge: bool,
}

pub(super) async fn uninstall(
    api: Api,
    (Path(plugin), Query(removal)): (Path, Query<Removal>),
) -> Result<()> {
    match removal.purge {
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

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tail {
    /// How many of the latest lines to give.
    limit: u16,
}

impl Default for Tail {
    fn default() -> Self {
        Self { limit: 200 }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Log {
    /// Oldest first.
    lines: Vec<String>,
}

pub(super) async fn log(
    api: Api,
    (Path(plugin), Query(tail)): (Path, Query<Tail>),
) -> Result<Json<Log>> {
    let reading = tokio::task::spawn_blocking(move || api.host.logs(&plugin, tail.limit.into()));
    Ok(Json(Log { lines: reading.await.map_err(Refusal::crashed)?? }))
}
