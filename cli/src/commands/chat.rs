//! `chattree chat`.

use std::path::PathBuf;

use chattree_home::OpenOptions;

use super::Context;
use super::context::existing;
use super::selection::GrantFlags;
use crate::assistant::no_model;
use crate::chat::{Chat, Conversation, DevPlugins, Model};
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
    /// Go on with the last conversation with the model
    #[arg(long = "continue")]
    resume: bool,
    /// Let the model call this tool without asking. May be repeated
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow: Vec<String>,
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
    let home = context.home()?;
    let host = home.open_with(options)?.with_json_text();
    let mut conversation = Conversation::new(args.lang, host.limits().history);
    let model = match home.assistant(&host)? {
        Some(assistant) => {
            conversation.keep_in(host.home(), args.resume)?;
            Some(Model { assistant, allowed: args.allow })
        }
        None if args.resume => return Err(no_model("--continue", &host)),
        None if !args.allow.is_empty() => return Err(no_model("--allow", &host)),
        None => None,
    };
    Chat::new(context, host, DevPlugins::new(args.dev, args.grants), conversation, model)?
        .run()
        .await
}
