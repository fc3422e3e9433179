//! The command line. Each command has a file, with its `Args` and an `execute`.

mod allow;
mod ask;
mod audit;
mod backup;
mod budget;
mod build;
pub(crate) mod call_log;
mod calls;
mod chat;
mod completions;
mod config;
pub(crate) mod context;
mod create;
mod enable;
mod grant;
mod inspect;
mod install;
mod installer;
mod list;
mod logs;
mod mcp;
mod package;
mod publish;
mod restore;
mod run;
mod schema;
pub(crate) mod selection;
mod serve;
mod tasks;
mod test;
mod uninstall;
mod update;
mod validate;
mod webhooks;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::failure::{Failure, Result};
use crate::logging::LogFormat;
use crate::terminal::Console;
use context::Context;

/// Run, build and serve WebAssembly plugins for AI chat assistants.
#[derive(Parser)]
#[command(name = "chattree", version, max_term_width = 100)]
pub(crate) struct Cli {
    /// The folder that holds plugins and their data [default: $CHATTREE_HOME, or your data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    home: Option<PathBuf>,
    /// Print the result, or the failure, as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    pub(crate) json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Call a plugin, installed or straight from its folder or package
    Run(run::Args),
    /// Use plugins at a prompt, and talk to a model that uses them
    Chat(chat::Args),
    /// Have the model answer one message, with the plugins as its tools
    Ask(ask::Args),
    /// Install or replace a plugin, from a path or an address
    Install(install::Args),
    /// Fetch plugins again from where they came, and install what is new
    Update(update::Args),
    /// List the installed plugins
    List,
    /// Show a plugin's tools, capabilities and limits
    Inspect(inspect::Args),
    /// Let a disabled plugin run again
    Enable(enable::Args),
    /// Stop a plugin from running, and keep its data and grants
    Disable(enable::Args),
    /// Remove a plugin
    Uninstall(uninstall::Args),
    /// Give a plugin capabilities that it declares, folders or hosts
    Grant(grant::Args),
    /// Take capabilities, folders or hosts away from a plugin
    Revoke(grant::Args),
    /// List or change the tools that the model may call without asking
    Allow(allow::Args),
    /// Show or change the daily budgets of tokens
    Budget(budget::Args),
    /// Show or change a plugin's settings
    Config(config::Args),
    /// List scheduled tasks and their outcomes, or run them
    Tasks(tasks::Args),
    /// Show a plugin's webhook paths and secrets
    Webhooks(webhooks::Args),
    /// Show a plugin's log
    Logs(logs::Args),
    /// Show installs, grants, revocations and denials
    Audit(audit::Args),
    /// Show the latest calls: how each ended, how long it took and what it reached
    Calls(calls::Args),
    /// Write the whole home to one file, even while it is in use
    Backup(backup::Args),
    /// Bring a home back from a backup
    Restore(restore::Args),
    /// Start a new plugin from a template
    #[command(subcommand)]
    Create(create::Args),
    /// Compile a plugin, and update the checksum in its manifest
    Build(build::Args),
    /// Run a plugin's scenarios, or one call, away from your data, network and device
    Test(test::Args),
    /// Report every problem in a plugin's manifest and binary
    Validate(validate::Args),
    /// Pack a plugin's folder into one file to share
    Package(package::Args),
    /// Push a plugin to an OCI registry
    Publish(publish::Args),
    /// Print the JSON Schema of plugin.json
    Schema,
    /// Print the script that completes this command in a shell
    Completions(completions::Args),
    /// Serve the HTTP API, MCP and webhooks, and run tasks as they fall due
    Serve(serve::Args),
    /// Offer the plugins' tools to an MCP client, on stdin and stdout
    Mcp,
}

impl Cli {
    pub(crate) fn log_format(&self) -> LogFormat {
        match &self.command {
            Command::Serve(args) => args.log_format,
            _ => LogFormat::Text,
        }
    }

    pub(crate) async fn execute(self, console: &Console) -> Result {
        let context = &Context::new(self.home, console.clone());
        match self.command {
            Command::Run(args) => cancellable(run::execute(context, args)).await,
            Command::Chat(args) => chat::execute(context, args).await,
            Command::Ask(args) => cancellable(ask::execute(context, args)).await,
            Command::Install(args) => cancellable(install::execute(context, args)).await,
            Command::Update(args) => cancellable(update::execute(context, args)).await,
            Command::List => list::execute(context),
            Command::Inspect(args) => cancellable(inspect::execute(context, args)).await,
            Command::Enable(args) => cancellable(enable::execute(context, args, true)).await,
            Command::Disable(args) => cancellable(enable::execute(context, args, false)).await,
            Command::Uninstall(args) => cancellable(uninstall::execute(context, args)).await,
            Command::Grant(args) => cancellable(grant::execute(context, args, true)).await,
            Command::Revoke(args) => cancellable(grant::execute(context, args, false)).await,
            Command::Allow(args) => cancellable(allow::execute(context, args)).await,
            Command::Budget(args) => budget::execute(context, args),
            Command::Config(args) => cancellable(config::execute(context, args)).await,
            Command::Tasks(args) => cancellable(tasks::execute(context, args)).await,
            Command::Webhooks(args) => cancellable(webhooks::execute(context, args)).await,
            Command::Logs(args) => cancellable(logs::execute(context, args)).await,
            Command::Audit(args) => cancellable(audit::execute(context, args)).await,
            Command::Calls(args) => cancellable(calls::execute(context, args)).await,
            Command::Backup(args) => backup::execute(context, args).await,
            Command::Restore(args) => restore::execute(context, args).await,
            Command::Create(args) => cancellable(create::execute(context, args)).await,
            Command::Build(args) => cancellable(build::execute(context, args)).await,
            Command::Test(args) => cancellable(test::execute(context, args)).await,
            Command::Validate(args) => cancellable(validate::execute(context, args)).await,
            Command::Package(args) => package::execute(context, args),
            Command::Publish(args) => cancellable(publish::execute(context, args)).await,
            Command::Schema => schema::execute(context),
            Command::Completions(args) => completions::execute(context, args),
            Command::Serve(args) => serve::execute(context, args).await,
            Command::Mcp => mcp::execute(context).await,
        }
    }
}

/// Ctrl-C drops the command, which cancels any call that it is making.
async fn cancellable(command: impl Future<Output = Result>) -> Result {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::Interrupted),
        outcome = command => outcome,
    }
}
