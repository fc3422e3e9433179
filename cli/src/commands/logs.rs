//! `chattree logs`.

use super::Context;
use crate::failure::Result;
use crate::terminal::escape;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
    /// How many of the latest lines to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
    lines: usize,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let lines = host.logs(&context.resolve(&host, &args.id).await?, args.lines)?;
    if lines.is_empty() && !context.console.is_json() {
        context.console.note("The log is empty.");
    }
    context.console.result(&lines, |_| escape::text(&lines.join("\n")))
}
