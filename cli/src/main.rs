//! The `chattree` command.

mod authoring;
mod chat;
mod commands;
mod failure;
mod scenario;
mod stop;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use commands::Cli;
use failure::Failure;
use terminal::Console;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return failure::report_usage(&error),
    };
    let console = Console::new(cli.json);
    console.capture_logs();
    let outcome = tokio::runtime::Runtime::new()
        .map_err(|error| Failure::usage(format!("threads cannot be started: {error}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(cli.execute(&console));
            // After Ctrl-C, a thread may still be compiling or waiting for a line of input.
            runtime.shutdown_background();
            outcome
        });
    outcome.map_or_else(|failure| failure.report(&console), |()| ExitCode::SUCCESS)
}
