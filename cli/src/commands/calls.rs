//! `chattree calls`.

use std::time::Duration;

use chattree_host::{CallRecord, UserId};
use chattree_server::wire;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Table, capabilities, escape, local_time, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only this plugin's calls; it may have been uninstalled since
    id: Option<String>,
    /// Only the calls of this user of `serve`
    #[arg(long, value_name = "ID")]
    user: Option<UserId>,
    /// How many of the latest calls to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    lines: usize,
    /// Also list each call's first 100 host calls
    #[arg(long)]
    host_calls: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let id = match &args.id {
        Some(plugin) => Some(context.resolve(&host, plugin).await?),
        None => None,
    };
    let calls = host.calls(args.user.as_ref(), id.as_deref(), args.lines)?;
    if calls.is_empty() && !context.console.is_json() {
        let filters =
            [id.map(|id| format!(" of {id}")), args.user.map(|user| format!(" for {user}"))];
        let filters: String = filters.into_iter().flatten().collect();
        context.console.note(&format!("No call{} has been recorded.", escape::line(&filters)));
        return Ok(());
    }
    let zone = context.time_zone()?;
    context.console.result(&Vec::from_iter(calls.iter().map(wire::CallRecord::from)), |screen| {
        let mut table = Table::with_header([
            "TIME", "USER", "PLUGIN", "TOOL", "OUTCOME", "TOOK", "FUEL", "DETAIL",
        ]);
        for call in &calls {
            table.row([
                (style::FAINT, &local_time(&zone, call.time)),
                (style::PLAIN, call.user.as_deref().unwrap_or("-")),
                (style::PLAIN, &call.plugin),
                (style::ACCENT, &tool(call)),
                (if call.outcome == "ok" { style::SUCCESS } else { style::ERROR }, &call.outcome),
                (style::PLAIN, &milliseconds(call.duration)),
                (style::PLAIN, &call.fuel.to_string()),
                (style::PLAIN, &detail(call)),
            ]);
            for step in call.host_calls.iter().filter(|_| args.host_calls) {
                let (start, took) =
                    (format!("  +{}", milliseconds(step.start)), milliseconds(step.duration));
                let cells = [&*start, "", "", &step.function, "", &took, "", ""];
                table.row(cells.map(|cell| (style::FAINT, cell)));
            }
        }
        table.render(screen)
    })
}

fn tool(call: &CallRecord) -> String {
    match &*call.trigger {
        "request" => call.tool.clone(),
        trigger => format!("{} ({trigger})", call.tool).trim_start().to_owned(),
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1000.0)
}

fn detail(call: &CallRecord) -> String {
    let lists = [
        ("denied", capabilities::names(&call.denied_capabilities).join(", ")),
        ("reached", call.hosts.join(", ")),
    ];
    let parts = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(word, list)| format!("{word} {list}"));
    parts.collect::<Vec<_>>().join("; ")
}
