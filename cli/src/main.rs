//! The `chattree` command.

mod assistant;
mod authoring;
mod chat;
mod commands;
mod failure;
mod logging;
mod scenario;
mod stop;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use commands::Cli;
use failure::Failure;
use terminal::Console;

/// Each running call may take one to wait for the home's write lock. tokio's 512 would then leave
/// none to take over from the workers. They are started only when they are needed.
const BLOCKING_THREADS: usize = 2048;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return failure::report_usage(&error),
    };
    let console = Console::new(cli.json);
    logging::start(&console, cli.log_format());
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(BLOCKING_THREADS)
        .build()
        .map_err(|error| Failure::usage(format!("threads cannot be started: {error}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(cli.execute(&console));
            // After Ctrl-C, a thread may still be compiling or waiting for a line of input.
            runtime.shutdown_background();
            outcome
        });
    outcome.map_or_else(|failure| failure.report(&console), |()| ExitCode::SUCCESS)
}
