//! Sends the libraries' logs to stderr.

use std::io::{self, Write};

use tracing_subscriber::EnvFilter;

use crate::terminal::{Console, escape};

/// rmcp warns of each error that it has already sent to the client.
const WARNINGS: &str = "warn,rmcp=error";
/// What `RUST_LOG` adds to. `error` keeps the spans that name a line's request and user. rmcp logs whole
/// messages, so it says more only to a directive that names it.
const BASE: &str = "error,rmcp=error";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Without `RUST_LOG`, only warnings and errors are shown.
pub(crate) fn start(console: &Console, format: LogFormat) {
    let chosen = std::env::var(EnvFilter::DEFAULT_ENV).ok().filter(|it| !it.trim().is_empty());
    let directives = chosen.as_ref().map_or(WARNINGS.into(), |it| format!("{BASE},{it}"));
    let logs = tracing_subscriber::fmt().with_env_filter(EnvFilter::new(directives));
    let writer = |print: fn(&Console, &str)| {
        let console = console.clone();
        move || Lines(console.clone(), print)
    };
    match (format, chosen) {
        (LogFormat::Json, _) => {
            logs.json().flatten_event(true).with_current_span(false).with_writer(io::stderr).init()
        }
        (LogFormat::Text, Some(_)) => {
            logs.with_writer(writer(|console, line| console.note(&escape::line(line)))).init()
        }
        (LogFormat::Text, None) => logs
            .without_time()
            .with_level(false)
            .with_target(false)
            .with_writer(writer(Console::warn))
            .init(),
    }
}

/// Prints each event, which `tracing` writes in one piece, escaped since it may quote a plugin.
struct Lines(Console, fn(&Console, &str));

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.1(&self.0, String::from_utf8_lossy(event).trim());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
