//! `chattree enable` and `chattree disable`.

use chattree_server::wire::PluginSummary;

use super::Context;
use super::context::label;
use crate::failure::Result;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
}

pub(super) async fn execute(context: &Context, args: Args, enabled: bool) -> Result {
    let host = context.host()?;
    let id = context.resolve(&host, &args.id).await?;
    if enabled { host.enable(&id) } else { host.disable(&id) }?;
    let plugin = host.plugin(&id)?;
    let verb = if enabled { "Enabled" } else { "Disabled" };
    context.console.done(&PluginSummary::from(&plugin), &format!("{verb} {}", label(&plugin)))
}
