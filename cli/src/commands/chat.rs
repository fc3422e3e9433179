//! `chattree chat`.

use std::path::PathBuf;

use chattree_home::OpenOptions;

use super::Context;
use super::context::existing;
use super::selection::GrantFlags;
use crate::chat::{Chat, DevPlugins};
use crate::failure::{Failure, Result};
use crate::terminal::prompts;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Load a plugin's folder or package, and reload it when it changes. May be repeated
    #[arg(long, value_name = "PATH")]
    dev: Vec<PathBuf>,
    #[command(flatten)]
    grants: GrantFlags,
    /// The chat's language, such as es
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    if args.dev.is_empty() && !args.grants.is_empty() {
        return Err(Failure::usage(
            "--grant and --grant-all are for the plugins of --dev; \
             for an installed one, use: chattree grant PLUGIN CAP",
        ));
    }
    args.dev.iter().try_for_each(|path| existing(path).map(drop))?;
    let options = OpenOptions::new().providers(|it| prompts::add_providers(&context.console, it));
    let host = context.home()?.open_with(options)?.with_json_text();
    Chat::new(context, host, DevPlugins::new(args.dev, args.grants), args.lang)?.run().await
}
