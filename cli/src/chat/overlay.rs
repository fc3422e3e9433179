//! An extension's overlay, on the terminal's alternate screen.

use std::io::{self, Write};
use std::pin::pin;
use std::time::Duration;

use chattree_host::extensions::{KeyResponse, Span};
use termimad::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use termimad::crossterm::terminal::{self, Clear, ClearType};
use termimad::crossterm::{cursor, execute, queue};

use super::Chat;
use super::widgets::styled;
use crate::failure::{Failure, Result};
use crate::terminal::{Screen, Turn, style};

/// An overlay has no way to ask for a new render, so it gets one this often.
const REFRESH: Duration = Duration::from_millis(500);
/// The title and the rule below it.
const TITLE_ROWS: u16 = 2;
/// For a terminal that does not know its size.
const DEFAULT_ROWS: u16 = 24;

/// Shows the overlay that an extension wants, if any, until it is closed.
pub(super) async fn present(chat: &Chat<'_>) -> Result {
    let _closing = CloseOnDrop(chat);
    let mut view = OverlayView { chat, alternate: None };
    let (host, session) = (&chat.host, chat.session());
    while let Some(overlay) = host.overlay()? {
        let screen = chat.console.stderr().narrower(1);
        let rows = terminal::size().ok().map(|(_, rows)| rows).filter(|rows| *rows > TITLE_ROWS);
        let height = rows.unwrap_or(DEFAULT_ROWS) - TITLE_ROWS;
        let render = host.render_overlay(&session, screen.width.unwrap_or(0) as u32, height.into());
        let Some(lines) = view.call(render).await? else { break };
        let frame = frame(screen, &chat.name_of(&overlay.plugin), &lines);
        let key = match view.show(frame).await {
            Ok(Some(key)) => key,
            Ok(None) => continue,
            Err(error) => {
                return Err(Failure::usage(format!("the overlay cannot be shown: {error}")));
            }
        };
        if key == "ctrl+c" {
            break;
        }
        if view.call(host.overlay_key(&session, &key)).await? == KeyResponse::Ignored
            && key == "esc"
        {
            break;
        }
    }
    Ok(())
}

/// Without a terminal, an overlay is printed once and closed.
pub(super) async fn print(chat: &Chat<'_>) -> Result {
    let _closing = CloseOnDrop(chat);
    if let Some(lines) = chat.host.render_overlay(&chat.session(), 0, 0).await? {
        let screen = chat.console.stderr();
        let rows: Vec<_> = lines.iter().map(|line| screen.row(styled(line))).collect();
        chat.console.note(&rows.join("\n"));
    }
    Ok(())
}

/// The title is ours, so that an overlay cannot pass for the chat or for a question.
fn frame(screen: Screen, owner: &str, lines: &[Vec<Span>]) -> Vec<String> {
    let title = screen.spread(vec![(style::STRONG, owner)], vec![(style::FAINT, "Ctrl-C closes")]);
    let body = lines.iter().map(|line| screen.row(styled(line)));
    [title, screen.rule()].into_iter().chain(body).collect()
}

/// However it ends, the overlay must not come back at the next prompt.
struct CloseOnDrop<'a>(&'a Chat<'a>);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.host.hide_overlay();
    }
}

struct OverlayView<'a> {
    chat: &'a Chat<'a>,
    alternate: Option<AlternateScreen<'a>>,
}

impl OverlayView<'_> {
    /// Waits for the extension, and steps aside if it has a question for the user.
    async fn call<T>(&mut self, callback: impl Future<Output = T>) -> T {
        let mut callback = pin!(callback);
        tokio::select! {
            biased;
            () = self.chat.console.keyboard().wanted() => self.alternate = None,
            value = &mut callback => return value,
        }
        callback.await
    }

    /// Draws `frame`, and waits a while for a key.
    async fn show(&mut self, frame: Vec<String>) -> io::Result<Option<String>> {
        let alternate = match &mut self.alternate {
            Some(alternate) => alternate,
            none => none.insert(AlternateScreen::open(self.chat).await?),
        };
        alternate.draw(frame)?;
        let read = || event::poll(REFRESH)?.then(event::read).transpose();
        Ok(match tokio::task::spawn_blocking(read).await?? {
            Some(Event::Key(key)) if !key.is_release() => key_name(key),
            Some(Event::Resize(..)) => {
                alternate.drawn.clear();
                None
            }
            _ => None,
        })
    }
}

/// The screen and the keyboard, which go back to how they were when this is dropped.
struct AlternateScreen<'a> {
    drawn: Vec<String>,
    _turn: Turn<'a>,
    _screen: tokio::sync::MutexGuard<'a, ()>,
}

impl<'a> AlternateScreen<'a> {
    async fn open(chat: &'a Chat<'a>) -> io::Result<Self> {
        let _turn = chat.console.keyboard().take().await;
        let alternate = Self { drawn: Vec::new(), _turn, _screen: chat.screen.lock().await };
        terminal::enable_raw_mode()?;
        execute!(io::stderr(), terminal::EnterAlternateScreen, cursor::Hide)?;
        Ok(alternate)
    }

    /// Drawing the same again would undo a selection.
    fn draw(&mut self, frame: Vec<String>) -> io::Result<()> {
        if frame == self.drawn {
            return Ok(());
        }
        let mut output = io::BufWriter::new(io::stderr());
        for (row, line) in (0..).zip(&frame) {
            queue!(output, cursor::MoveTo(0, row), Clear(ClearType::CurrentLine))?;
            output.write_all(line.as_bytes())?;
        }
        execute!(output, Clear(ClearType::FromCursorDown))?;
        self.drawn = frame;
        Ok(())
    }
}

impl Drop for AlternateScreen<'_> {
    fn drop(&mut self) {
        // These fail only when the terminal is gone.
        let _ = execute!(io::stderr(), cursor::Show, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

fn key_name(key: KeyEvent) -> Option<String> {
    let name = match key.code {
        KeyCode::Char(character) => character.to_string(),
        KeyCode::F(number) => format!("f{number}"),
        KeyCode::Enter => "enter".into(),
        KeyCode::Esc => "esc".into(),
        KeyCode::Tab => "tab".into(),
        KeyCode::BackTab => "shift+tab".into(),
        KeyCode::Backspace => "backspace".into(),
        KeyCode::Delete => "delete".into(),
        KeyCode::Up => "up".into(),
        KeyCode::Down => "down".into(),
        KeyCode::Left => "left".into(),
        KeyCode::Right => "right".into(),
        KeyCode::Home => "home".into(),
        KeyCode::End => "end".into(),
        KeyCode::PageUp => "pgup".into(),
        KeyCode::PageDown => "pgdown".into(),
        _ => return None,
    };
    let held = |modifier, prefix| if key.modifiers.contains(modifier) { prefix } else { "" };
    let (control, alt) = (held(KeyModifiers::CONTROL, "ctrl+"), held(KeyModifiers::ALT, "alt+"));
    Some(format!("{control}{alt}{name}"))
}
