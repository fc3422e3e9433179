//! `chattree grant` and `chattree revoke`.

use chattree_server::wire::PluginSummary;

use super::context::label;
use super::{Context, selection};
use crate::failure::Result;
use crate::terminal::capabilities::names;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
    /// Capabilities, by name or as a family such as 'chattree.notes.*'
    #[arg(value_name = "CAP", required = true, value_delimiter = ',')]
    capabilities: Vec<String>,
}

pub(super) async fn execute(context: &Context, args: Args, granted: bool) -> Result {
    let host = context.host()?;
    let plugin = context.plugin(&host, &args.id).await?;
    let (id, name) = (plugin.id(), label(&plugin));
    let selected = selection::select(&name, &args.capabilities, &selection::declared(&plugin))?;
    let names = names(&selected).join(", ");
    let sentence = if granted {
        host.grant(id, selected)?;
        format!("Granted {names} to {name}")
    } else {
        host.revoke(id, selected)?;
        format!("Revoked {names} from {name}")
    };
    context.console.done(&PluginSummary::from(&host.plugin(id)?), &sentence)
}
