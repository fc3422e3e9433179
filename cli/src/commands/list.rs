//! `chattree list`.

use chattree_host::PluginInfo;
use chattree_server::wire::PluginSummary;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Table, style};

pub(super) fn execute(context: &Context) -> Result {
    let plugins = context.host()?.plugins()?;
    if plugins.is_empty() && !context.console.is_json() {
        context.console.note("No plugins are installed. Add one with: chattree install PATH");
        return Ok(());
    }
    context.console.result(&Vec::from_iter(plugins.iter().map(PluginSummary::from)), |screen| {
        let mut table = Table::with_header(["ID", "VERSION", "KIND", "STATE", "COMMANDS"]);
        for plugin in &plugins {
            table.row([
                (style::STRONG, plugin.id()),
                (style::PLAIN, &plugin.manifest().version),
                (style::PLAIN, plugin.kind().name()),
                state(plugin),
                (style::ACCENT, &commands(plugin)),
            ]);
        }
        table.render(screen)
    })
}

pub(super) fn state(plugin: &PluginInfo) -> (anstyle::Style, &'static str) {
    if plugin.is_enabled() { (style::SUCCESS, "enabled") } else { (style::WARNING, "disabled") }
}

pub(super) fn commands(plugin: &PluginInfo) -> String {
    plugin.commands().map(|command| format!("/{command}")).collect::<Vec<_>>().join(" ")
}
