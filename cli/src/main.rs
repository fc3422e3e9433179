//! The `chattree` command.

mod assistant;
mod authoring;
mod chat;
mod commands;
mod failure;
mod logging;
mod pipes;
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

/// What Linux gives a main thread. Windows gives 1 MiB, which is too little.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    match cfg!(windows) {
        true => {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
            thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(ExitCode::FAILURE)
        }
        false => run(),
    }
}

fn run() -> ExitCode {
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
