//! Installs a package, with the questions that come before and the notes that come after.

use chattree_host::{
    Capability, GrantState, Host, InstallOptions, InstallReview, Level, Manifest, Package,
    PluginInfo, Source,
};
use chattree_server::consent::{comes_with_host, in_state, to_decide};
use indicatif::HumanBytes;

use super::{Context, grant, list, selection};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, capabilities, escape, prompts};

/// Below any component that carries an interpreter, and far above one in Rust.
const SLOW_TO_COMPILE_BYTES: usize = 4 << 20;

pub(super) struct Installer<'a> {
    pub(super) context: &'a Context,
    pub(super) host: &'a Host,
    pub(super) package: &'a Package,
    /// Those that the command line names.
    pub(super) grants: Vec<Capability>,
    pub(super) options: InstallOptions,
    /// The user has already said that it is a new version of the plugin that it replaces.
    pub(super) keeps_grants: bool,
    /// What is new has been shown, and what the old version left undecided stays so.
    pub(super) asks_only_for_new: bool,
}

impl Installer<'_> {
    /// Gives the plugin, and the review from before it was installed.
    pub(super) async fn install(self) -> Result<(PluginInfo, InstallReview)> {
        let Self { context, host, package, .. } = self;
        let console = &context.console;
        package.warnings().iter().for_each(|warning| console.warn(warning));
        let (options, warning) = self.settle_inheritance().await?;
        let (review, mut grants) = (host.review_install(package, options)?, self.grants);
        let activity = compiling(console, package);
        let mut open = to_decide(package, &review);
        open.retain(|it| !grants.contains(it));
        open.retain(|it| !self.asks_only_for_new || review.new_capabilities.contains(it));
        if console.can_ask() && !open.is_empty() {
            // Nobody should weigh up a plugin that then turns out to be broken.
            console.busy(&activity, host.runtime().inspect(package, host.limits())).await?;
            if !self.asks_only_for_new {
                show_request(console, package, review.previous.as_ref());
            }
            if ask_to_grant(console, package).await? {
                grants.extend(open);
            }
        }
        let plugin =
            console.busy(&activity, host.install_with(package, options.grant(grants))).await?;
        warning.iter().for_each(|warning| console.warn(warning));
        Ok((plugin, review))
    }

    /// Asks, if it is in doubt, whether the package gets what the user has entrusted to the plugin that it
    /// replaces. Gives the options for that, and what to say once it is installed.
    async fn settle_inheritance(&self) -> Result<(InstallOptions, Option<String>)> {
        let Self { context: Context { console, .. }, host, package, .. } = *self;
        let options = self.options.keep_grants(self.keeps_grants);
        let review = host.review_install(package, options)?;
        let Some(old) = &review.previous else { return Ok((options, None)) };
        let held = entrusted_to(host, old).join(", ");
        let is_in_doubt = !self.keeps_grants && (review.drops_grants || review.inherits_unverified);
        let warning = if review.has_new_key {
            let (from, to) = (old.signer().unwrap_or_default(), package.signer().unwrap_or("none"));
            let lost = if held.is_empty() {
                String::new()
            } else {
                format!(", so it starts without {held}")
            };
            console.warn(&format!("its key changes from {from} to {to}{lost}"));
            None
        } else if held.is_empty() || !is_in_doubt {
            None
        } else if console.can_ask() {
            console.note(&escape::line(&format!("This {}.", replacement(old, package, &held))));
            let keeps_grants = ask_to_keep(console, package).await?;
            return Ok((options.keep_grants(keeps_grants).drop_grants(!keeps_grants), None));
        } else if review.drops_grants {
            Some(format!(
                "this is another binary, so it no longer has {held}; pass --keep-grants for a new version that you trust"
            ))
        } else {
            Some(format!("this {}, and the new one keeps it", replacement(old, package, &held)))
        };
        Ok((options, warning))
    }
}

/// Names the commands that grant what the plugin still needs.
pub(super) fn note_what_is_lacking(context: &Context, plugin: &PluginInfo) {
    let console = &context.console;
    let mut undecided = in_state(plugin, GrantState::Undecided);
    undecided.retain(|capability| !comes_with_host(*capability, plugin.manifest()));
    if comes_with_host(Capability::NetworkHttp, plugin.manifest()) {
        grant::note_what_hosts_need(context, plugin);
        let connects = selection::declared(plugin).contains(&Capability::NetworkHttp);
        if connects && plugin.access().iter().all(|it| it.domain().is_none()) {
            let command = context.suggest("grant", plugin, &["--domain", "HOST"]);
            console.note(&escape::line(&format!("It reaches no host until you run: {command}")));
        }
    }
    if !undecided.is_empty() {
        let command = context.suggest("grant", plugin, &capabilities::names(&undecided));
        console.note(&escape::line(&format!("To grant what it still lacks, run: {command}")));
    }
}

fn entrusted_to(host: &Host, old: &PluginInfo) -> Vec<String> {
    let granted =
        in_state(old, GrantState::Granted).into_iter().filter(|it| it.level() != Level::Normal);
    let settings = host.settings(old.id()).unwrap_or_default().into_iter();
    let secrets = settings.filter(|it| it.is_set && it.setting.is_secret);
    (granted.map(|it| it.name().to_owned()))
        .chain(old.access().iter().map(ToString::to_string))
        .chain(secrets.map(|it| format!("the secret {}", it.setting.key)))
        .collect()
}

/// Goes on from "This".
fn replacement(old: &PluginInfo, new: &Package, held: &str) -> String {
    let place =
        |source: Option<&Source>| source.map_or("an unknown source".into(), Source::to_string);
    format!(
        "replaces the unsigned {} from {} with one from {}. The old one has {held}",
        old.id(),
        place(old.source()),
        place(new.source()),
    )
}

async fn ask_to_keep(console: &Console, package: &Package) -> Result<bool> {
    let choices = [("yes", Some(true)), ("no", Some(false)), ("cancel", None)];
    let answer = prompts::choose(console, "Let the new one keep that?", &choices).await;
    answer.flatten().ok_or_else(|| not_installed(package))
}

fn not_installed(package: &Package) -> Failure {
    let Manifest { id, version, .. } = package.manifest();
    Failure::usage(format!("{id} {version} was not installed"))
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

fn show_request(console: &Console, package: &Package, previous: Option<&PluginInfo>) {
    let manifest = package.manifest();
    let revoked = previous.map(|old| in_state(old, GrantState::Revoked)).unwrap_or_default();
    let mut wanted = package.capabilities();
    wanted.retain(|capability| !revoked.contains(capability));
    wanted.retain(|capability| !comes_with_host(*capability, manifest));
    let signed = package.signer().map(|key| format!(", signed by {key}")).unwrap_or_default();
    let who = format!("{} {} ({}{signed})", manifest.name, manifest.version, manifest.id);
    console.note(&capabilities::request(console.stderr(), &who, &wanted, Some(manifest)));
}

/// Whether to grant what the plugin asks for, or to leave that until it is first used.
async fn ask_to_grant(console: &Console, package: &Package) -> Result<bool> {
    let choices = [("yes", Some(true)), ("ask at first use", Some(false)), ("no", None)];
    let answer = prompts::choose(console, "Install and allow?", &choices).await.flatten();
    answer.ok_or_else(|| not_installed(package))
}

pub(super) fn summary(plugin: &PluginInfo, review: &InstallReview) -> String {
    let (id, version) = (plugin.id(), &plugin.manifest().version);
    let previous = review.previous.as_ref();
    let mut change = match previous.map(|old| &old.manifest().version) {
        _ if !plugin.has_manifest() => format!("Installed {id}"),
        Some(old) if old != version => format!("Updated {id} from {old} to {version}"),
        _ => format!("Installed {id} {version}"),
    };
    if let Some(key) =
        plugin.signer().filter(|key| previous.and_then(PluginInfo::signer) != Some(key))
    {
        change += &format!(", signed by {key}");
    }
    if plugin.is_shared() {
        change += ", for every user";
    }
    match list::commands(plugin).as_str() {
        _ if !plugin.is_enabled() => format!("{change}; it is still disabled"),
        "" => change,
        commands => format!("{change}: {commands}"),
    }
}
