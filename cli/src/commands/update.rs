//! `chattree update`.

use chattree_host::{ErrorKind, Host, InstallOptions, InstallReview, Package, PluginInfo};
use chattree_server::wire::{self, Update};
use serde_json::{Value, json};

use super::installer::{self, Installer};
use super::selection::GrantFlags;
use super::{Context, install};
use crate::failure::{Failure, Result, labelled};
use crate::terminal::{Screen, capabilities, escape, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id or command [default: every plugin]
    plugin: Option<String>,
    /// Only tell what is new, and install nothing
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    grants: GrantFlags,
    /// Let a .wasm file that has changed keep the grants and secrets of the one before it
    #[arg(long, requires = "plugin")]
    keep_grants: bool,
    /// Take a version that has another key or none. That keeps only the plugin's data
    #[arg(long, requires = "plugin")]
    trust_new_key: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, host) = (&context.console, context.host()?);
    if let Some(name) = &args.plugin {
        let update = update(context, &host, &host.plugin(name)?, &args).await?;
        return console.result(&[update], |_| String::new());
    }
    if !args.grants.is_empty() {
        return Err(Failure::usage("a grant is for one plugin; name the one to update"));
    }
    let (plugins, mut results, mut failed) = (host.plugins()?, Vec::<Value>::new(), None);
    if plugins.is_empty() {
        console.note("No plugins are installed.");
    }
    for plugin in &plugins {
        let id = plugin.id();
        if let Some(why) = reason_to_skip(plugin) {
            say(context, |screen| {
                screen.lines(style::FAINT, &format!("{id} is left as it is: {why}"))
            })?;
            results.push(json!({"id": id, "state": "skipped"}));
            continue;
        }
        match update(context, &host, plugin, &args).await {
            Ok(update) => results.push(json!(update)),
            Err(Failure::Error { error, .. }) => {
                let message = format!("{id} was not updated\n  {error}");
                console.note(&labelled(console.stderr(), style::ERROR, "error", &message));
                results.push(
                    json!({"id": id, "state": "failed", "failure": wire::Failure::from(&error)}),
                );
                failed = Some(error.kind());
            }
            Err(failure) => return Err(failure),
        }
    }
    console.result(&results, |_| String::new())?;
    failed.map_or(Ok(()), |kind: ErrorKind| Err(Failure::ReportedAs(kind)))
}

/// People delete what they have downloaded, and that is no failure.
fn reason_to_skip(plugin: &PluginInfo) -> Option<String> {
    let Some(source) = plugin.source() else {
        return Some("it is not known where it came from".into());
    };
    match source.path() {
        Some(path) => (!path.exists()).then(|| format!("{} is gone", path.display())),
        None => {
            source.checksum().map(|_| "its address has a checksum, and so only one version".into())
        }
    }
}

async fn update(
    context: &Context,
    host: &Host,
    plugin: &PluginInfo,
    args: &Args,
) -> Result<Update> {
    let (console, id) = (&context.console, plugin.id());
    let fetching = host.fetch_update(id, |progress| console.show_progress(progress));
    let package = console.busy(&format!("Looking for a new version of {id}"), fetching).await?;
    let options =
        InstallOptions::new().keep_grants(args.keep_grants).trust_new_key(args.trust_new_key);
    let review = host.review_install(&package, options)?;
    if review.is_unchanged {
        say(context, |screen| screen.lines(style::PLAIN, &format!("{id} is up to date")))?;
    } else if args.check {
        say(context, |screen| news(screen, plugin, &package, &review))?;
    } else {
        install::warn_if_stale(context, &package);
        console.note(&news(console.stderr(), plugin, &package, &review).join("\n"));
        let grants = args.grants.select(id, &package.capabilities())?;
        let installer = Installer {
            context,
            host,
            package: &package,
            grants,
            options,
            keeps_grants: args.keep_grants,
            asks_only_for_new: true,
        };
        let (plugin, review) = installer.install().await?;
        say(context, |screen| screen.lines(style::PLAIN, &installer::summary(&plugin, &review)))?;
        installer::note_what_is_lacking(context, &plugin);
    }
    Ok(Update::new(&package, &review, !args.check))
}

/// The new version, and what it asks for that the old one did not.
fn news(
    screen: Screen,
    old: &PluginInfo,
    package: &Package,
    review: &InstallReview,
) -> Vec<String> {
    let (id, from, new) = (old.id(), &old.manifest().version, package.manifest());
    let change = match &new.version {
        to if to != from => format!("{id} {to} is available (you have {from})"),
        _ => format!("{id} has changed, with the same version"),
    };
    if review.new_capabilities.is_empty() {
        return screen
            .lines(style::PLAIN, &escape::line(&format!("{change}, and asks for nothing new")));
    }
    let mut lines =
        screen.lines(style::STRONG, &escape::line(&format!("{change}, and newly wants to:")));
    lines.extend(capabilities::lines(screen, &review.new_capabilities, Some(new)));
    lines
}

/// Prints one plugin's result as soon as it is known. JSON comes whole, at the end.
fn say(context: &Context, render: impl FnOnce(Screen) -> Vec<String>) -> Result {
    let console = &context.console;
    if console.is_json() { Ok(()) } else { console.print(&render(console.stdout()).join("\n")) }
}
