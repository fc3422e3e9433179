//! `chattree audit`.

use chattree_host::AuditAction;
use chattree_server::wire;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Table, local_time, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only this plugin's entries; it may have been uninstalled since
    id: Option<String>,
    /// How many of the latest entries to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
    lines: usize,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let id = match &args.id {
        Some(plugin) => Some(context.resolve(&host, plugin).await?),
        None => None,
    };
    let entries = host.audit(id.as_deref(), args.lines)?;
    if entries.is_empty() && !context.console.is_json() {
        context.console.note("Nothing has been recorded.");
        return Ok(());
    }
    let zone = context.time_zone()?;
    context.console.result(&Vec::from_iter(entries.iter().map(wire::AuditEntry::from)), |screen| {
        let mut table = Table::with_header(["TIME", "PLUGIN", "ACTION", "DETAIL"]);
        for entry in &entries {
            let action = match entry.action {
                AuditAction::Denied => style::ERROR,
                AuditAction::Granted | AuditAction::Revoked => style::WARNING,
                _ => style::PLAIN,
            };
            let detail = match entry.count {
                ..=1 => entry.detail.clone(),
                count => format!("{} ({count} times)", entry.detail),
            };
            table.row([
                (style::FAINT, &local_time(&zone, entry.time)),
                (style::PLAIN, &entry.plugin),
                (action, entry.action.name()),
                (style::PLAIN, &detail),
            ]);
        }
        table.render(screen)
    })
}
