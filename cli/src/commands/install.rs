//! `chattree install`.

use std::path::PathBuf;

use chattree_host::{Capability, GrantState, InstallOptions, Level, Manifest, Package, PluginInfo};
use chattree_server::wire::PluginSummary;
use chattree_server::wording;
use indicatif::HumanBytes;

use super::context::existing;
use super::selection::GrantFlags;
use super::{Context, list};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, capabilities, escape, prompts};

/// Below any component that carries an interpreter, and far above one in Rust.
const SLOW_TO_COMPILE_BYTES: usize = 4 << 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's folder, or a .chattree-plugin file
    path: PathBuf,
    #[command(flatten)]
    grants: GrantFlags,
    /// Replace a newer version
    #[arg(long)]
    force: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let package = Package::open(existing(&args.path)?)?;
    let manifest = package.manifest();
    package.warnings().iter().for_each(|warning| console.warn(warning));
    let mut grants = args.grants.select(&manifest.id, &package.capabilities())?;
    let host = context.host()?;
    let previous = host.plugin(&manifest.id).ok();

    let activity = compiling(console, &package);
    let mut open = to_decide(&package, previous.as_ref());
    open.retain(|capability| !grants.contains(capability));
    if console.can_ask() && !open.is_empty() {
        // Nobody should weigh up a plugin that then turns out to be broken.
        console.busy(&activity, host.runtime().inspect(&package, host.limits())).await?;
        if ask(console, &package, previous.as_ref()).await? {
            grants.extend(open);
        }
    }
    let options = InstallOptions::new().grant(grants).force(args.force);
    let plugin = console.busy(&activity, host.install_with(&package, options)).await?;

    console.done(&PluginSummary::from(&plugin), &summary(&plugin, previous.as_ref()))?;
    let undecided = in_state(&plugin, GrantState::Undecided);
    if !undecided.is_empty() {
        let command = context.suggest("grant", &plugin, &capabilities::names(&undecided));
        console.note(&escape::line(&format!("To grant what it still lacks, run: {command}")));
    }
    Ok(())
}

/// What the spinner says. A long wait is announced too, since a log or a pipe shows no spinner.
fn compiling(console: &Console, package: &Package) -> String {
    let activity = format!("Compiling {}", package.manifest().name);
    if package.wasm().len() >= SLOW_TO_COMPILE_BYTES {
        let size = HumanBytes(package.wasm().len() as u64);
        console.note(&escape::line(&format!(
            "{activity} ({size}). This is slow the first time, and spares every call the wait."
        )));
    }
    activity
}

fn in_state(plugin: &PluginInfo, wanted: GrantState) -> Vec<Capability> {
    plugin.capabilities().filter(|(_, state)| *state == wanted).map(|(it, _)| it).collect()
}

/// What needs consent and has no answer yet. A grant answers only for the scope that it was given in.
fn to_decide(package: &Package, previous: Option<&PluginInfo>) -> Vec<Capability> {
    let is_decided = |capability: Capability| {
        let scope = |manifest: &Manifest| {
            let domains = manifest.allowed_domains.clone();
            let local = domains.filter(|_| capability == Capability::NetworkLocal);
            (wording::describe_capability(capability, Some(manifest)), local)
        };
        previous.is_some_and(|old| {
            in_state(old, GrantState::Revoked).contains(&capability)
                || in_state(old, GrantState::Granted).contains(&capability)
                    && scope(old.manifest()) == scope(package.manifest())
        })
    };
    let mut open = package.capabilities();
    open.retain(|capability| capability.level() != Level::Normal && !is_decided(*capability));
    open
}

/// Whether to grant what the plugin asks for, or to leave that until it is first used.
async fn ask(console: &Console, package: &Package, previous: Option<&PluginInfo>) -> Result<bool> {
    let manifest = package.manifest();
    let revoked = previous.map(|old| in_state(old, GrantState::Revoked)).unwrap_or_default();
    let mut wanted = package.capabilities();
    wanted.retain(|capability| !revoked.contains(capability));
    let who = format!("{} {} ({})", manifest.name, manifest.version, manifest.id);
    console.note(&capabilities::request(console.stderr(), &who, &wanted, Some(manifest)));
    let choices = [("yes", Some(true)), ("ask at first use", Some(false)), ("no", None)];
    let answer = prompts::choose(console, "Install and allow?", &choices).await.flatten();
    answer.ok_or_else(|| Failure::usage(format!("{} was not installed", manifest.id)))
}

fn summary(plugin: &PluginInfo, previous: Option<&PluginInfo>) -> String {
    let (id, version) = (plugin.id(), &plugin.manifest().version);
    let change = match previous.map(|old| &old.manifest().version) {
        Some(old) if old != version => format!("Updated {id} from {old} to {version}"),
        _ => format!("Installed {id} {version}"),
    };
    match list::commands(plugin).as_str() {
        _ if !plugin.is_enabled() => format!("{change}; it is still disabled"),
        "" => change,
        commands => format!("{change}: {commands}"),
    }
}
