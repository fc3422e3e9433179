//! The standard streams: results on stdout; notes, questions and the spinner on stderr.

use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use chattree_host::Progress;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use serde::Serialize;

use super::keyboard::Keyboard;
use super::screen::MIN_WIDTH;
use super::{Editor, Screen, Theme, Typed, escape, output, style};
use crate::failure::{Failure, Result};

const SPINNER_DELAY: Duration = Duration::from_millis(400);
/// For a terminal that does not know its size.
const DEFAULT_WIDTH: usize = 80;

#[derive(Clone, Default)]
pub(crate) struct Console {
    json: bool,
    spinner: Arc<Mutex<Spinner>>,
    theme: Arc<Mutex<Theme>>,
    keyboard: Arc<Keyboard>,
    editor: Arc<OnceLock<Editor>>,
    /// Whether streamed text has left stdout in the middle of a line.
    is_line_open: Arc<AtomicBool>,
}

#[derive(Default)]
enum Spinner {
    #[default]
    Off,
    Due,
    On(ProgressBar),
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    /// From now on, answers are read through `editor`, and text is printed above its line.
    pub(crate) fn attach(&self, editor: Editor) {
        self.editor.get_or_init(|| editor);
    }

    pub(crate) fn editor(&self) -> Option<&Editor> {
        self.editor.get()
    }

    pub(crate) fn keyboard(&self) -> &Keyboard {
        &self.keyboard
    }

    pub(crate) fn set_theme(&self, theme: Theme) {
        *self.theme.lock().unwrap_or_else(PoisonError::into_inner) = theme;
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    pub(crate) fn stdout(&self) -> Screen {
        self.screen(io::stdout().is_terminal(), AutoStream::choice(&io::stdout()))
    }

    pub(crate) fn stderr(&self) -> Screen {
        self.screen(io::stderr().is_terminal(), AutoStream::choice(&io::stderr()))
    }

    /// Prints a command's result, in the form that was asked for.
    pub(crate) fn result(
        &self,
        json: &impl Serialize,
        render: impl FnOnce(Screen) -> String,
    ) -> Result {
        if self.json { self.print_json(json) } else { self.print(&render(self.stdout())) }
    }

    /// Prints a result that is one sentence.
    pub(crate) fn done(&self, json: &impl Serialize, sentence: &str) -> Result {
        self.result(json, |screen| screen.lines(style::PLAIN, sentence).join("\n"))
    }

    pub(crate) fn print_json(&self, value: &impl Serialize) -> Result {
        let json = serde_json::to_string(value)
            .map_err(|error| Failure::usage(format!("the result is not JSON: {error}")))?;
        self.print(&output::json(&json, io::stdout().is_terminal()))
    }

    /// Writes rendered text to stdout, and ends its last line.
    pub(crate) fn print(&self, text: &str) -> Result {
        self.stop_spinner();
        self.end_line();
        written(write_lines(anstream::stdout().lock(), text))
    }

    /// Writes the next piece of rendered text to stdout. Whatever else is printed starts a new line.
    pub(crate) fn stream(&self, piece: &str) -> Result {
        if piece.is_empty() {
            return Ok(());
        }
        self.stop_spinner();
        self.is_line_open.store(!piece.ends_with('\n'), Relaxed);
        let mut stdout = anstream::stdout().lock();
        written(stdout.write_all(piece.as_bytes()).and_then(|()| stdout.flush()))
    }

    /// Ends the line that [`Self::stream`] has left open, if any.
    pub(crate) fn end_line(&self) {
        if self.is_line_open.load(Relaxed) {
            // The piece before it has reported a stream that cannot be written.
            let _ = self.stream("\n");
        }
    }

    /// Writes rendered text to stderr, and ends its last line.
    pub(crate) fn note(&self, text: &str) {
        self.stop_spinner();
        if io::stdout().is_terminal() {
            self.end_line();
        }
        if !self.editor().is_some_and(|editor| editor.print_above(text)) {
            // There is nowhere else to report it.
            let _ = write_lines(anstream::stderr().lock(), text);
        }
    }

    /// Sends the terminal a sequence of ours that prints nothing, which `NO_COLOR` must not strip.
    pub(crate) fn control(&self, sequence: &str) {
        let _ = io::stderr().write_all(sequence.as_bytes());
    }

    pub(crate) fn warn(&self, text: &str) {
        let screen = self.stderr();
        let lead = screen.paint(style::WARNING.bold(), "warning: ");
        self.note(&screen.hanging(&lead, style::PLAIN, text).join("\n"));
    }

    /// Whether a person is there to see a question and answer it.
    pub(crate) fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Shows a rendered `prompt` and reads a line, trimmed; none at the end of input.
    pub(crate) async fn ask(&self, prompt: &str) -> Option<String> {
        self.stop_spinner();
        if let Some(editor) = self.editor() {
            match editor.read_answer(prompt).await {
                Typed::Line(line) => return Some(line.trim().to_owned()),
                Typed::Interrupted => self.keyboard.interrupt().await,
                Typed::End => {}
            }
            return None;
        }
        write!(anstream::stderr(), "{prompt}").ok()?;
        let read = tokio::task::spawn_blocking(|| io::stdin().lines().next()?.ok());
        let answer = read.await.ok().flatten();
        if answer.is_none() {
            self.note("\n");
        }
        answer.map(|line| line.trim().to_owned())
    }

    /// Shows a spinner if `work` is slow, until it ends or something else is written to stderr.
    pub(crate) async fn busy<T>(&self, activity: &str, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        *self.spinner() = Spinner::Due;
        let value = match tokio::time::timeout(SPINNER_DELAY, &mut work).await {
            Ok(value) => value,
            Err(_) => {
                self.start_spinner(activity);
                work.await
            }
        };
        self.stop_spinner();
        value
    }

    /// Adds how much has arrived to the spinner, if one is showing.
    pub(crate) fn show_progress(&self, Progress { received, total, .. }: Progress) {
        if let Spinner::On(bar) = &*self.spinner() {
            let total = total.map(|total| format!(" of {}", HumanBytes(total))).unwrap_or_default();
            bar.set_prefix(format!("{}{total}, ", HumanBytes(received)));
        }
    }

    fn spinner(&self) -> std::sync::MutexGuard<'_, Spinner> {
        self.spinner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start_spinner(&self, activity: &str) {
        let mut spinner = self.spinner();
        let is_asking = self.editor().is_some_and(Editor::is_reading);
        if matches!(*spinner, Spinner::Due) && !is_asking && io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{spinner} {msg} ({prefix}{elapsed})")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let bar =
                ProgressBar::new_spinner().with_style(style).with_message(escape::line(activity));
            bar.enable_steady_tick(Duration::from_millis(80));
            *spinner = Spinner::On(bar);
        }
    }

    fn stop_spinner(&self) {
        if let Spinner::On(bar) = std::mem::replace(&mut *self.spinner(), Spinner::Off) {
            bar.finish_and_clear();
        }
    }

    fn screen(&self, is_terminal: bool, choice: ColorChoice) -> Screen {
        let width = is_terminal.then(|| match usize::from(termimad::terminal_size().0) {
            ..MIN_WIDTH => DEFAULT_WIDTH,
            width => width,
        });
        let theme = *self.theme.lock().unwrap_or_else(PoisonError::into_inner);
        Screen { width, color: choice != ColorChoice::Never, theme }
    }
}

fn written(outcome: io::Result<()>) -> Result {
    match outcome {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("the result cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

fn write_lines(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes())?;
    if !text.is_empty() && !text.ends_with('\n') {
        stream.write_all(b"\n")?;
    }
    stream.flush()
}
