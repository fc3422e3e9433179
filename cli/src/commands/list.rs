//! `chattree list`.

use chattree_host::PluginInfo;
use chattree_server::wire::PluginSummary;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Table, style};

const HOW_TO_START: &str = "\
No plugins are installed.
Five come with chattree: web, memory, agenda, files and python. To get them, run
scripts/install-plugins in its repository, or install their packages from its release page.
Add any plugin with: chattree install PATH, https://… or oci://…";

pub(super) fn execute(context: &Context) -> Result {
    let plugins = context.host()?.plugins()?;
    if plugins.is_empty() && !context.console.is_json() {
        context.console.note(HOW_TO_START);
        return Ok(());
    }
    context.console.result(&Vec::from_iter(plugins.iter().map(PluginSummary::from)), |screen| {
        let mut table = Table::with_header(["ID", "VERSION", "KIND", "STATE", "COMMANDS"]);
        for plugin in &plugins {
            let cells = [
                (style::STRONG, plugin.id().as_str()),
                (style::PLAIN, &plugin.manifest().version),
                (style::PLAIN, plugin.kind().name()),
                state(plugin),
                (style::ACCENT, &commands(plugin)),
            ];
            table.row_with_note(cells, origin(plugin));
        }
        table.render(screen)
    })
}

fn origin(plugin: &PluginInfo) -> String {
    let signed = format!(
        "{}{}",
        if plugin.is_shared() { "shared, " } else { "" },
        signature(plugin.signer())
    );
    plugin.source().map_or(signed.clone(), |source| format!("{signed}, from {source}"))
}

pub(super) fn signature(signer: Option<&str>) -> String {
    signer.map_or("unsigned".into(), |key| format!("signed by {key}"))
}

pub(super) fn state(plugin: &PluginInfo) -> (anstyle::Style, &'static str) {
    if plugin.is_enabled() { (style::SUCCESS, "enabled") } else { (style::WARNING, "disabled") }
}

pub(super) fn commands(plugin: &PluginInfo) -> String {
    plugin.commands().map(|command| format!("/{command}")).collect::<Vec<_>>().join(" ")
}
