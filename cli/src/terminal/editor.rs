//! A line editor, with history, completion, live rows below the line, and printing above it.

use std::io::{self, Write as _};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Behavior, ColorMode, Config, ExternalPrinter};

use super::footer::{CLEAR_BELOW, Footer};
use crate::failure::{Failure, Result};

const HISTORY_LINES: usize = 1000;
const QUEUED_PRINTS: usize = 1024;
/// A longer text is not queued, but written at once.
const QUEUED_PRINT_BYTES: usize = 64 * 1024;
/// Up and down again. rustyline redraws only after printing something that ends a line.
const REDRAW: &str = "\x1b[A\n";

type Lines = rustyline::Editor<Footer, FileHistory>;

pub(crate) enum Typed {
    Line(String),
    Interrupted,
    End,
}

pub(crate) struct Editor {
    lines: Arc<tokio::sync::Mutex<Lines>>,
    history: PathBuf,
    footer: Footer,
    is_reading: Arc<AtomicBool>,
    /// None on a terminal that cannot move its cursor.
    printer: Option<mpsc::SyncSender<String>>,
}

impl Editor {
    pub(crate) fn new(history: PathBuf) -> Result<Self> {
        let footer = Footer::default();
        let mut lines = open(footer.clone())
            .map_err(|error| Failure::usage(format!("the terminal cannot be used: {error}")))?;
        if history.exists()
            && let Err(error) = lines.load_history(&history)
        {
            tracing::warn!("{} cannot be read: {error}", history.display());
        }
        // Printing blocks for as long as the user searches or completes, so it gets a thread.
        let printer = lines.create_external_printer().ok().map(|mut printer| {
            let (sender, texts) = mpsc::sync_channel(QUEUED_PRINTS);
            std::thread::spawn(move || texts.into_iter().try_for_each(|text| printer.print(text)));
            sender
        });
        let lines = Arc::new(tokio::sync::Mutex::new(lines));
        Ok(Self { lines, history, footer, is_reading: Arc::default(), printer })
    }

    /// Sets what Tab completes: each command with its slash, and what it does.
    pub(crate) fn set_commands(&self, commands: Vec<(String, String)>) {
        self.footer.state().commands = commands;
    }

    /// Sets the rows below the line, which must be safe and fit the screen.
    pub(crate) fn set_footer(&self, screen: super::Screen, rows: Vec<String>) {
        let mut state = self.footer.state();
        state.screen = Some(screen);
        if state.rows != rows {
            state.rows = rows;
            drop(state);
            self.print_above(REDRAW);
        }
    }

    /// Reads a line with the footer below it, and adds it to the history.
    pub(crate) async fn read_line(&self, prompt: &str) -> Typed {
        self.read(prompt, Some(self.history.clone())).await
    }

    pub(super) async fn read_answer(&self, prompt: &str) -> Typed {
        self.read(prompt, None).await
    }

    pub(super) fn is_reading(&self) -> bool {
        self.is_reading.load(SeqCst)
    }

    /// Whether it took the text, which it does only while a line is being typed.
    pub(super) fn print_above(&self, text: &str) -> bool {
        let printer =
            self.printer.as_ref().filter(|_| self.is_reading() && text.len() <= QUEUED_PRINT_BYTES);
        printer.is_some_and(|printer| printer.try_send(format!("{CLEAR_BELOW}{text}")).is_ok())
    }

    async fn read(&self, prompt: &str, history: Option<PathBuf>) -> Typed {
        let prompt = (anstream::adapter::strip_str(prompt).to_string(), prompt.to_owned());
        // The thread cannot be stopped, so it keeps the lock even if this future is dropped.
        let mut lines = self.lines.clone().lock_owned().await;
        let (footer, is_reading) = (self.footer.clone(), self.is_reading.clone());
        footer.begin(history.is_some());
        is_reading.store(true, SeqCst);
        let read = tokio::task::spawn_blocking(move || {
            let typed = read_from(&mut lines, &footer, &prompt);
            is_reading.store(false, SeqCst);
            if let (Typed::Line(line), Some(path)) = (&typed, history)
                && let Err(error) =
                    lines.add_history_entry(line).and_then(|_| lines.append_history(&path))
            {
                tracing::warn!("{} cannot be written: {error}", path.display());
            }
            typed
        });
        read.await.unwrap_or(Typed::End)
    }
}

fn open(footer: Footer) -> rustyline::Result<Lines> {
    let config = Config::builder()
        .max_history_size(HISTORY_LINES)?
        .history_ignore_space(true)
        // The prompt stays out of a redirected stdout.
        .behavior(Behavior::PreferTerm)
        // The footer is drawn by the highlighter, and leaves out colour itself when it must.
        .color_mode(ColorMode::Forced);
    let mut lines = Lines::with_config(config.build())?;
    lines.set_helper(Some(footer));
    Ok(lines)
}

fn read_from(lines: &mut Lines, footer: &Footer, prompt: &(String, String)) -> Typed {
    let typed = lines.readline(prompt);
    if footer.state().is_drawn {
        // rustyline takes the tip's row away after Enter and Ctrl-D, but not after Ctrl-C.
        let up = if matches!(typed, Err(ReadlineError::Interrupted)) { "\x1b[A" } else { "" };
        let _ = write!(io::stderr(), "{up}{CLEAR_BELOW}");
    }
    match typed {
        Ok(line) => Typed::Line(line),
        Err(ReadlineError::Interrupted) => Typed::Interrupted,
        Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
            let _ = writeln!(io::stderr(), "That was not UTF-8; set your terminal to UTF-8.");
            Typed::Interrupted
        }
        Err(_) => Typed::End,
    }
}
