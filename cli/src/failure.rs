//! How a command fails: what is printed, and the exit status.

use std::process::ExitCode;

use chattree_host::{Error, ErrorKind};
use chattree_server::wire;

use crate::terminal::{Console, Screen, escape, style};

const CALL_FAILED: u8 = 1;
const UNUSABLE: u8 = 2;
/// What shells report for a process that SIGINT ended.
const INTERRUPTED: u8 = 130;

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The `hint` is a remedy in terms of this program, which the library cannot know.
    Error {
        error: Error,
        hint: Option<String>,
    },
    /// Checks failed, and the command has printed which.
    Reported,
    /// Some of the command's work failed with an error of this kind, which it has printed.
    ReportedAs(ErrorKind),
    Interrupted,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error { error, hint: None }
    }
}

impl From<chattree_server::Error> for Failure {
    fn from(error: chattree_server::Error) -> Self {
        Error::from(error).into()
    }
}

impl Failure {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error::new(kind, message).into()
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn report(&self, console: &Console) -> ExitCode {
        let (error, hint) = match self {
            Self::Error { error, hint } => (error, hint),
            Self::Reported => return CALL_FAILED.into(),
            Self::ReportedAs(kind) => return exit_status(*kind),
            Self::Interrupted => {
                console.note("\nCancelled.");
                return INTERRUPTED.into();
            }
        };
        let screen = console.stderr();
        if !console.is_json() || console.print_json(&wire::Failure::from(error)).is_err() {
            console.note(&labelled(screen, style::ERROR, "error", &error.to_string()));
        }
        if let Some(hint) = hint {
            console.note(&labelled(screen, style::ACCENT, "hint", hint));
        }
        exit_status(error.kind())
    }
}

fn exit_status(kind: ErrorKind) -> ExitCode {
    if kind.is_call_failure() { CALL_FAILED } else { UNUSABLE }.into()
}

/// Not wrapped, so that a command or a backtrace in it can be copied.
pub(crate) fn labelled(screen: Screen, style: anstyle::Style, label: &str, text: &str) -> String {
    format!("{} {}", screen.paint(style.bold(), &format!("{label}:")), escape::text(text))
}

/// Reports a command line that clap refused, or prints the help or version that it asked for.
pub(crate) fn report_usage(error: &clap::Error) -> ExitCode {
    let wants_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    if wants_json && error.use_stderr() {
        let text = error.to_string();
        return Failure::usage(text.trim_start_matches("error: ").trim_end())
            .report(&Console::new(true));
    }
    // With its stream closed, there is nobody left to tell.
    let _ = error.print();
    if error.use_stderr() { UNUSABLE.into() } else { ExitCode::SUCCESS }
}
