//! A conversation with plugins and a model, at a prompt or from a pipe.
//!
//! Four things run side by side on one task: the conversation, the host's events, the answers to
//! channels and cron jobs, and a tick that keeps widgets and `--dev` plugins current.

mod builtins;
mod buttons;
mod conversation;
mod dev;
mod events;
mod model;
mod overlay;
mod script;
mod themes;
mod widgets;

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::time::Duration;

use chattree_assistant::Assistant;
use chattree_host::extensions::{Hook, HookEvent};
use chattree_host::{Content, Host, Output, PluginInfo, Session};

use crate::assistant;
use crate::commands::call_log::CallLog;
use crate::commands::context::Context;
use crate::failure::{Failure, Result};
use crate::terminal::{Console, Editor, Typed, style};
use buttons::Buttons;
pub(crate) use conversation::Conversation;
pub(crate) use dev::DevPlugins;
use events::EventState;
pub(crate) use model::Model;
use script::Script;

const TICK: Duration = Duration::from_millis(250);

pub(crate) struct Chat<'a> {
    context: &'a Context,
    console: &'a Console,
    host: Host,
    dev: DevPlugins,
    conversation: RefCell<Conversation>,
    model: Option<Model>,
    buttons: Buttons,
    event_state: RefCell<EventState>,
    /// An overlay holds this, so that nothing is printed where it would vanish with the overlay.
    screen: tokio::sync::Mutex<()>,
    /// What a plugin shows at any other time was not asked for, so it is labelled with the plugin's name.
    is_answering: Cell<bool>,
    has_explained_text: Cell<bool>,
}

/// What the chat does after a line.
#[derive(PartialEq)]
enum Next {
    Continue,
    Quit,
}

/// Where a line came from. The later, the less the model has to do with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Typed,
    /// The user has confirmed these very words, so the model must not turn them into others.
    Button,
    /// Typed after a space, which keeps it from the model and the disk, as it does from the history.
    Private,
}

impl<'a> Chat<'a> {
    pub(crate) fn new(
        context: &'a Context,
        host: Host,
        dev: DevPlugins,
        conversation: Conversation,
        model: Option<Model>,
    ) -> Result<Self> {
        let console = &context.console;
        if console.can_ask() {
            console.attach(Editor::new(host.home().join("chat-history"))?);
        }
        Ok(Self {
            context,
            console,
            host,
            dev,
            conversation: RefCell::new(conversation),
            model,
            buttons: Buttons::default(),
            event_state: RefCell::default(),
            screen: tokio::sync::Mutex::default(),
            is_answering: Cell::new(false),
            has_explained_text: Cell::new(false),
        })
    }

    pub(crate) async fn run(&self) -> Result {
        let mut events = self.host.events();
        let outcome = tokio::select! {
            // Events go first, so that what a call shows comes before its result.
            biased;
            never = self.follow(&mut events) => match never {},
            outcome = self.run_session() => outcome,
            never = assistant::respond(self.console, self.assistant(), self.host.events()) => match never {},
            never = self.refresh_periodically() => match never {},
        };
        std::iter::from_fn(|| events.try_next()).for_each(|event| self.show_event(&event));
        outcome
    }

    async fn run_session(&self) -> Result {
        self.with_spinner("Compiling", self.dev.load(self.console, &self.host)).await?;
        self.refresh_footer();
        let background = self.host.start()?;
        let start = async {
            self.host.settle().await?;
            Ok(self.host.start_session(&self.session()).await?)
        };
        self.with_spinner("Starting extensions", start).await?;
        self.restore_theme();
        let outcome = match (self.introduce_model().await, self.console.editor()) {
            (Err(failure), _) => Err(failure),
            (Ok(()), Some(editor)) => self.run_interactive(editor).await,
            (Ok(()), None) => self.run_script().await,
        };
        let end = async {
            let ended = self.host.end_session(&self.session()).await;
            self.host.flush().await;
            background.shutdown().await;
            Ok(ended?)
        };
        outcome.and(self.with_spinner("Finishing background work", end).await)
    }

    async fn run_interactive(&self, editor: &Editor) -> Result {
        self.greet()?;
        let keyboard = self.console.keyboard();
        loop {
            if let Err(failure) = self.cancellable(overlay::present(self)).await {
                failure.report(self.console);
            }
            let turn = keyboard.take().await;
            self.refresh_commands();
            self.refresh_footer();
            self.console.note("\n");
            let prompt = self.console.stderr().paint(style::ACCENT.bold(), "› ");
            let typed = editor.read_line(&prompt).await;
            drop(turn);
            let line = match typed {
                Typed::Line(line) => line,
                Typed::Interrupted => continue,
                Typed::End => return Ok(()),
            };
            // Questions that came while the user was typing go before the line.
            drop(keyboard.take().await);
            match self.answer(&line).await {
                Ok(Next::Continue) => {}
                Ok(Next::Quit) => return Ok(()),
                Err(failure) => _ = failure.report(self.console),
            }
        }
    }

    /// Goes on after a line fails, and then fails at the end.
    async fn run_script(&self) -> Result {
        let mut script = Script::new(self.host.limits().call.max_payload_bytes);
        let mut outcome = Ok(());
        while let Some(line) = self.cancellable(script.next()).await? {
            let step = async {
                let next = self.answer(&line?).await?;
                self.cancellable(overlay::print(self)).await?;
                Ok(next)
            };
            match step.await {
                Ok(Next::Continue) => {}
                Ok(Next::Quit) => break,
                Err(Failure::Interrupted) => return Err(Failure::Interrupted),
                Err(failure) => {
                    failure.report(self.console);
                    outcome = Err(Failure::Reported);
                }
            }
        }
        outcome
    }

    async fn answer(&self, line: &str) -> Result<Next> {
        let is_private = self.model.is_some() && line.starts_with(' ');
        let (source, line) =
            (if is_private { Source::Private } else { Source::Typed }, line.trim());
        if line.is_empty() {
            return Ok(Next::Continue);
        }
        self.is_answering.set(true);
        let next = self.with_spinner("Working", self.interpret(line, source)).await;
        self.is_answering.set(false);
        next
    }

    async fn interpret(&self, line: &str, source: Source) -> Result<Next> {
        self.dev.reload_changed(self.console, &self.host).await;
        let (word, rest) = first_word(line);
        if let Some(builtin) = builtins::named(word) {
            return self.run_builtin(builtin, rest).await;
        }
        match self.buttons.numbered(line)? {
            None => self.submit(line, source).await?,
            Some(button) => {
                if let Some(line) = self.buttons.press(self.console, button).await? {
                    self.submit(line.trim(), source.max(Source::Button)).await?;
                }
            }
        }
        Ok(Next::Continue)
    }

    /// One turn of the conversation, with its hooks.
    async fn submit(&self, line: &str, source: Source) -> Result {
        let is_private = source == Source::Private;
        if let Some(model) = self.model.as_ref().filter(|_| !line.starts_with('/')) {
            return self.ask_model(model, line).await;
        }
        let session = self.conversation.borrow().session_for(line);
        self.host.submit_prompt(&session, line).await?;
        if !is_private {
            self.update_conversation(|messages| messages.record_line(line));
        }
        if !line.starts_with('/') {
            if !self.has_explained_text.replace(true) {
                self.show_note("No model reads this chat. Plugins may see such text as context.");
            }
            return Ok(());
        }
        let outcome = self.call(line, &session, source).await;
        // Lets the events that the call raised be shown first.
        tokio::task::yield_now().await;
        let shown = outcome.and_then(|(result, plugin)| {
            if !is_private {
                self.update_conversation(|messages| messages.record_result(&result.text()));
            }
            self.offer_buttons(&result);
            self.context.show_result(&result, &plugin)
        });
        self.host.fire(Hook::new(HookEvent::AgentStop, &session)).await.map(drop)?;
        shown
    }

    async fn call(
        &self,
        line: &str,
        session: &Session,
        source: Source,
    ) -> Result<(Output, PluginInfo)> {
        let ((command, text), assistant) =
            (first_word(line), self.assistant().filter(|_| source == Source::Typed));
        let request = async |plugin: &PluginInfo, target: &str| {
            assistant::slash_request(self.console, assistant, plugin, (target, command), text).await
        };
        let (request, plugin) = match self.dev.holder(&self.host, command).await? {
            Some((plugin, tool)) => (request(&plugin, plugin.id()).await.tool(tool), plugin),
            None => {
                let plugin = self.host.plugin_for(command).await?;
                (request(&plugin, command).await, plugin)
            }
        };
        let log = CallLog::begin(&self.host, &plugin);
        let outcome = self.host.invoke(request.session(session.clone())).await;
        if let Some(log) = log.filter(|_| outcome.is_err()) {
            log.show(self.console);
        }
        Ok((outcome.map_err(|error| self.context.with_remedy(error, &plugin))?, plugin))
    }

    fn offer_buttons(&self, result: &Output) {
        if let Content::Card { card, .. } = &result.content {
            self.buttons.offer(card, false);
        }
    }

    fn assistant(&self) -> Option<&Assistant> {
        self.model.as_ref().map(|model| &model.assistant)
    }

    async fn refresh_periodically(&self) -> Infallible {
        loop {
            tokio::time::sleep(TICK).await;
            self.refresh_footer();
            if !self.is_answering.get() && self.dev.has_settled_change() {
                let _screen = self.screen.lock().await;
                self.dev.reload_changed(self.console, &self.host).await;
            }
        }
    }

    fn session(&self) -> Session {
        self.conversation.borrow().session()
    }

    /// Something that the chat itself has to say.
    fn show_note(&self, text: &str) {
        self.console.note(&self.console.stderr().lines(style::FAINT, text).join("\n"));
    }

    /// Work that the user waits for, with a spinner if it is slow.
    async fn with_spinner<T>(
        &self,
        activity: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.console.busy(activity, self.cancellable(work)).await
    }

    /// Ctrl-C drops `work`, which cancels any call that it is making.
    async fn cancellable<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.console.keyboard().interrupted() => Err(Failure::Interrupted),
            outcome = Box::pin(work) => outcome,
        }
    }
}

/// The first word, and what follows the space after it.
pub(crate) fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word, rest.trim_start())
}
