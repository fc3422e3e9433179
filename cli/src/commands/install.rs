//! `chattree install`.

use std::path::{Path, PathBuf};

use chattree_host::{InstallOptions, Package, Source};
use chattree_server::wire::PluginSummary;

use super::context::existing;
use super::installer::{self, Installer};
use super::selection::{AccessFlags, GrantFlags};
use super::{Context, build};
use crate::authoring::Project;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's folder, a .chattree-plugin file, any component or WASI command (.wasm), or the
    /// address of one: https://…, oci://registry/name:tag or oci://registry/name@sha256:…
    #[arg(value_name = "PATH|ADDRESS")]
    path: PathBuf,
    /// Build the plugin's folder first
    #[arg(long)]
    build: bool,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    access: AccessFlags,
    /// Replace a newer version
    #[arg(long)]
    force: bool,
    /// Let a .wasm file, or a plugin from another source, keep the grants and secrets of the one that it replaces
    #[arg(long)]
    keep_grants: bool,
    /// Replace a signed plugin with one that has another key or none. That keeps only its data
    #[arg(long)]
    trust_new_key: bool,
    /// Give it to every user of `serve`, who each grant it what they like. --shared=false takes it from them
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    shared: Option<bool>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let (host, package) = match args.path.to_str().filter(|it| Source::is_address(it)) {
        Some(_) if args.build => {
            return Err(Failure::usage(
                "--build takes a plugin's folder; leave it out for an address",
            ));
        }
        Some(address) => {
            let (source, host) = (address.parse()?, context.host()?);
            let fetching = host.fetch(&source, |progress| console.show_progress(progress));
            let package = console.busy(&format!("Downloading {source}"), fetching).await?;
            (host, package)
        }
        None => {
            if args.build {
                build::build(context, &Project::open(&args.path)?).await?;
            }
            let package = open(context, &args.path)?;
            (context.host()?, package)
        }
    };
    let options = InstallOptions::new().force(args.force).trust_new_key(args.trust_new_key);
    let installer = Installer {
        context,
        host: &host,
        package: &package,
        grants: args.grants.select(&package.manifest().id, &package.capabilities())?,
        options: args.shared.map_or(options, |is_shared| options.shared(is_shared)),
        keeps_grants: args.keep_grants,
        asks_only_for_new: false,
    };
    let (mut plugin, review) = installer.install().await?;
    let access = args.access.select();
    if !access.is_empty() {
        host.grant_access(plugin.id(), access).map_err(|error| {
            Failure::new(error.kind(), format!("{} is installed, but {error}", plugin.id()))
        })?;
        plugin = host.plugin(plugin.id())?;
    }
    console.done(&PluginSummary::from(&plugin), &installer::summary(&plugin, &review))?;
    installer::note_what_is_lacking(context, &plugin);
    Ok(())
}

fn open(context: &Context, path: &Path) -> Result<Package> {
    let package = Package::open(existing(path)?)?;
    warn_if_stale(context, &package);
    if !package.has_manifest() && path.with_file_name("plugin.json").exists() {
        context
            .console
            .warn("the plugin.json beside it is ignored; install their folder to use it");
    }
    Ok(package)
}

pub(super) fn warn_if_stale(context: &Context, package: &Package) {
    let project = package.source().and_then(Source::path).and_then(|it| Project::open(it).ok());
    if project.is_some_and(|project| project.require_fresh(package).is_err()) {
        context.console.warn("this installs the last build, and the sources have changed since; run `chattree build` first");
    }
}
