//! `chattree allow`.

use chattree_assistant::{Catalog, ModelTool};
use chattree_host::Host;
use serde::Serialize;

use super::Context;
use crate::failure::Result;
use crate::terminal::{Table, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The tools that the model may call without asking. Without any, all are listed
    #[arg(value_name = "TOOL")]
    tools: Vec<String>,
    /// Ask about these tools again
    #[arg(long, requires = "tools")]
    remove: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    plugin: &'a str,
    /// `asks`, `allowed` or `not needed`.
    approval: &'static str,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let tools = host.tools().await;
    host.stop_extensions().await;
    let catalog = Catalog::new(tools?);
    let mut chosen = catalog.require_all(&args.tools)?;
    chosen.iter().try_for_each(|tool| host.allow_tool(tool.tool(), !args.remove))?;
    if chosen.is_empty() {
        chosen.extend(catalog.tools());
    }
    let rows = chosen.into_iter().map(|tool| row(&host, tool)).collect::<Result<Vec<_>>>()?;
    context.console.result(&rows, |screen| {
        let mut table = Table::with_header(["TOOL", "PLUGIN", "APPROVAL"]);
        for Row { name, plugin, approval } in &rows {
            let tone = if *approval == "allowed" { style::WARNING } else { style::PLAIN };
            table.row([(style::ACCENT, name), (style::PLAIN, plugin), (tone, approval)]);
        }
        table.render(screen)
    })
}

fn row<'a>(host: &Host, tool: &'a ModelTool) -> Result<Row<'a>> {
    let approval = match tool.tool() {
        tool if !tool.effects.needs_approval => "not needed",
        tool if host.is_tool_allowed(tool)? => "allowed",
        _ => "asks",
    };
    Ok(Row { name: tool.name(), plugin: &tool.tool().plugin, approval })
}
