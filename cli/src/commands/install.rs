//! `chattree install`.

use std::path::PathBuf;

use chattree_host::{
    Capability, GrantState, Host, InstallOptions, Level, Manifest, Package, PluginInfo,
};
use chattree_server::wire::PluginSummary;
use chattree_server::wording;
use indicatif::HumanBytes;

use super::context::existing;
use super::selection::{AccessFlags, GrantFlags};
use super::{Context, grant, list};
use crate::authoring::Project;
use crate::failure::{Failure, Result};
use crate::terminal::{Console, capabilities, escape, prompts};

/// Below any component that carries an interpreter, and far above one in Rust.
const SLOW_TO_COMPILE_BYTES: usize = 4 << 20;

const NETWORK: [Capability; 3] =
    [Capability::NetworkHttp, Capability::NetworkWebsocket, Capability::NetworkLocal];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's folder, a .chattree-plugin file, or any component or WASI command (.wasm)
    path: PathBuf,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    access: AccessFlags,
    /// Replace a newer version
    #[arg(long)]
    force: bool,
    /// Let a .wasm file keep the grants and secrets of the plugin that it replaces
    #[arg(long)]
    keep_grants: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let package = Package::open(existing(&args.path)?)?;
    if Project::open(&args.path).is_ok_and(|project| project.require_fresh(&package).is_err()) {
        context.console.warn("this installs the last build, and the sources have changed since; run `chattree build` first");
    }
    let manifest = package.manifest();
    package.warnings().iter().for_each(|warning| console.warn(warning));
    if !package.has_manifest() && args.path.with_file_name("plugin.json").exists() {
        console.warn("the plugin.json beside it is ignored; install their folder to use it");
    }
    let mut grants = args.grants.select(&manifest.id, &package.capabilities())?;
    let host = context.host()?;
    let previous = host.plugin(&manifest.id).ok();

    let activity = compiling(console, &package);
    let stranded = previous.as_ref().map(|old| at_stake(&host, old, &package)).unwrap_or_default();
    let keeps_grants =
        args.keep_grants || console.can_ask() && ask_to_keep(console, &package, &stranded).await?;
    let loses_grants = !keeps_grants && !stranded.is_empty();
    let mut open = to_decide(&package, previous.as_ref().filter(|_| !loses_grants));
    open.retain(|capability| !grants.contains(capability));
    if console.can_ask() && !open.is_empty() {
        // Nobody should weigh up a plugin that then turns out to be broken.
        console.busy(&activity, host.runtime().inspect(&package, host.limits())).await?;
        if ask(console, &package, previous.as_ref()).await? {
            grants.extend(open);
        }
    }
    let options = InstallOptions::new().grant(grants).force(args.force).keep_grants(keeps_grants);
    let mut plugin = console.busy(&activity, host.install_with(&package, options)).await?;
    if loses_grants {
        console.warn(&format!(
            "this is another binary, so it no longer has {}; pass --keep-grants for a new version that you trust",
            stranded.join(", ")
        ));
    }
    let access = args.access.select();
    if !access.is_empty() {
        host.grant_access(plugin.id(), access).map_err(|error| {
            Failure::new(error.kind(), format!("{} is installed, but {error}", plugin.id()))
        })?;
        plugin = host.plugin(plugin.id())?;
    }

    console.done(&PluginSummary::from(&plugin), &summary(&plugin, previous.as_ref()))?;
    let mut undecided = in_state(&plugin, GrantState::Undecided);
    if has_no_hosts(manifest) {
        undecided.retain(|capability| !NETWORK.contains(capability));
        grant::note_what_hosts_need(context, &plugin);
        let connects = package.capabilities().contains(&Capability::NetworkHttp);
        if connects && plugin.access().iter().all(|it| it.domain().is_none()) {
            let command = context.suggest("grant", &plugin, &["--domain", "HOST"]);
            console.note(&escape::line(&format!("It reaches no host until you run: {command}")));
        }
    }
    if !undecided.is_empty() {
        let command = context.suggest("grant", &plugin, &capabilities::names(&undecided));
        console.note(&escape::line(&format!("To grant what it still lacks, run: {command}")));
    }
    Ok(())
}

/// The consent for these comes with the first host that the user names.
fn has_no_hosts(manifest: &Manifest) -> bool {
    manifest.allowed_domains.as_ref().is_some_and(Vec::is_empty)
}

/// What the user has entrusted to `old`, and `package` does not get unasked.
fn at_stake(host: &Host, old: &PluginInfo, package: &Package) -> Vec<String> {
    if old.has_manifest() && package.has_manifest() || old.sha256() == package.sha256() {
        return Vec::new();
    }
    let granted =
        in_state(old, GrantState::Granted).into_iter().filter(|it| it.level() != Level::Normal);
    let settings = host.settings(old.id()).unwrap_or_default().into_iter();
    let secrets = settings.filter(|it| it.is_set && it.setting.is_secret);
    (granted.map(|it| it.name().to_owned()))
        .chain(old.access().iter().map(ToString::to_string))
        .chain(secrets.map(|it| format!("the secret {}", it.setting.key)))
        .collect()
}

async fn ask_to_keep(console: &Console, package: &Package, at_stake: &[String]) -> Result<bool> {
    if at_stake.is_empty() {
        return Ok(false);
    }
    let id = &package.manifest().id;
    console.note(&escape::line(&format!(
        "This replaces another {id}, which has {}.",
        at_stake.join(", ")
    )));
    let choices = [("yes", true), ("no", false)];
    let answer = prompts::choose(console, "Let the new one keep that?", &choices).await;
    answer.ok_or_else(|| Failure::usage(format!("{id} was not installed")))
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
    open.retain(|capability| !(has_no_hosts(package.manifest()) && NETWORK.contains(capability)));
    open
}

/// Whether to grant what the plugin asks for, or to leave that until it is first used.
async fn ask(console: &Console, package: &Package, previous: Option<&PluginInfo>) -> Result<bool> {
    let manifest = package.manifest();
    let revoked = previous.map(|old| in_state(old, GrantState::Revoked)).unwrap_or_default();
    let mut wanted = package.capabilities();
    wanted.retain(|capability| !revoked.contains(capability));
    wanted.retain(|capability| !(has_no_hosts(manifest) && NETWORK.contains(capability)));
    let who = format!("{} {} ({})", manifest.name, manifest.version, manifest.id);
    console.note(&capabilities::request(console.stderr(), &who, &wanted, Some(manifest)));
    let choices = [("yes", Some(true)), ("ask at first use", Some(false)), ("no", None)];
    let answer = prompts::choose(console, "Install and allow?", &choices).await.flatten();
    answer.ok_or_else(|| Failure::usage(format!("{} was not installed", manifest.id)))
}

fn summary(plugin: &PluginInfo, previous: Option<&PluginInfo>) -> String {
    let (id, version) = (plugin.id(), &plugin.manifest().version);
    let change = match previous.map(|old| &old.manifest().version) {
        _ if !plugin.has_manifest() => format!("Installed {id}"),
        Some(old) if old != version => format!("Updated {id} from {old} to {version}"),
        _ => format!("Installed {id} {version}"),
    };
    match list::commands(plugin).as_str() {
        _ if !plugin.is_enabled() => format!("{change}; it is still disabled"),
        "" => change,
        commands => format!("{change}: {commands}"),
    }
}
