//! `chattree grant` and `chattree revoke`.

use std::net::IpAddr;

use chattree_host::{Access, Capability, GrantState, PluginInfo};
use chattree_server::wire::PluginSummary;

use super::context::label;
use super::selection::AccessFlags;
use super::{Context, selection};
use crate::failure::{Failure, Result};
use crate::terminal::capabilities::names;
use crate::terminal::escape;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
    /// Capabilities, by name or as a family such as 'chattree.notes.*'
    #[arg(value_name = "CAP", value_delimiter = ',')]
    capabilities: Vec<String>,
    #[command(flatten)]
    access: AccessFlags,
}

pub(super) async fn execute(context: &Context, args: Args, granted: bool) -> Result {
    let access = args.access.select();
    if access.is_empty() && args.capabilities.is_empty() {
        return Err(Failure::usage("name a capability, or pass --folder, --folder-rw or --domain"));
    }
    let names_host = access.iter().any(|it| it.domain().is_some());
    let host = context.host()?;
    let before = context.plugin(&host, &args.id).await?;
    let (id, name) = (before.id(), label(&before));
    let selected = selection::select(&name, &args.capabilities, &selection::declared(&before))?;
    // Folders and hosts first, since only they can still be refused.
    if !access.is_empty() {
        if granted { host.grant_access(id, access) } else { host.revoke_access(id, access) }?;
    }
    if !selected.is_empty() {
        if granted { host.grant(id, selected.clone()) } else { host.revoke(id, selected.clone()) }?;
    }
    let after = host.plugin(id)?;
    let (more, fewer) = if granted { (&after, &before) } else { (&before, &after) };
    let changed =
        more.access().iter().filter(|it| !fewer.access().contains(it)).map(Access::to_string);
    let all: Vec<_> = names(&selected).into_iter().map(str::to_owned).chain(changed).collect();
    let sentence = match (all.join(", "), granted) {
        (all, _) if all.is_empty() => format!("{name} has that already"),
        (all, true) => format!("Granted {all} to {name}"),
        (all, false) => format!("Revoked {all} from {name}"),
    };
    context.console.done(&PluginSummary::from(&after), &sentence)?;
    if granted && names_host {
        note_what_hosts_need(context, &after);
    }
    Ok(())
}

/// Names the capabilities without which the plugin cannot reach the hosts that it was granted.
pub(super) fn note_what_hosts_need(context: &Context, plugin: &PluginInfo) {
    let hosts = || plugin.access().iter().filter_map(Access::domain);
    let is_needed = |capability| match capability {
        Capability::NetworkHttp => hosts().next().is_some(),
        Capability::NetworkLocal => hosts().any(looks_local),
        _ => false,
    };
    let lacking =
        plugin.capabilities().filter(|(it, state)| is_needed(*it) && *state != GrantState::Granted);
    let lacking: Vec<_> = lacking.map(|(capability, _)| capability).collect();
    if !lacking.is_empty() {
        let command = context.suggest("grant", plugin, &names(&lacking));
        context
            .console
            .note(&escape::line(&format!("To let it connect there, also run: {command}")));
    }
}

/// Good enough for a hint. The host decides by the address that a name has when it is used.
fn looks_local(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => address.is_loopback() || address.is_private(),
        Ok(IpAddr::V6(address)) => address.is_loopback() || address.is_unique_local(),
        Err(_) => host == "localhost" || host.ends_with(".local"),
    }
}
