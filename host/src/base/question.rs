//! Questions that a call puts to the user, for a front end that answers them itself.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::random;
use crate::{Capability, Error, ErrorKind, Json, PluginId, Result};

/// What a [`Question`] asks. Its text comes from a plugin or a model, so escape it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Ask {
    /// May the plugin have these capabilities, which it needs for `action`?
    #[non_exhaustive]
    Consent { capabilities: Vec<Capability>, action: String },
    /// A hook's yes-or-no question. [`Answer::Always`] counts as once.
    #[non_exhaustive]
    Confirmation { text: String },
    /// Which file may the plugin read? `extensions` are without a dot, and empty for any file.
    #[non_exhaustive]
    File { title: Option<String>, extensions: Vec<String> },
    /// May a model call this tool of the plugin with these arguments?
    #[non_exhaustive]
    Approval { tool: String, arguments: Json },
}

/// The user's answer to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// Yes, for this call.
    Once,
    /// Yes, and do not ask again.
    Always,
    /// No, or no file.
    No,
    /// A file's name and content.
    File(String, Vec<u8>),
    /// A file on the host's disk. Take a path only from someone who may read that disk.
    Path(PathBuf),
}

/// A question that a call waits on, with its deadline paused. Clones share it.
///
/// Silence for `limits.call.question_timeout_ms` is a no. Dropping every clone unanswered means that
/// nobody could be asked.
#[derive(Clone, Debug)]
pub struct Question(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    id: String,
    origin: Origin,
    ask: Ask,
    reply: Mutex<Option<oneshot::Sender<Answer>>>,
    closed: CancellationToken,
}

/// Who asks, and in which conversation.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) plugin: PluginId,
    pub(crate) plugin_name: String,
    pub(crate) session: String,
}

impl Question {
    /// Unguessable.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The plugin that asks, or whose tool a model wants to call.
    pub fn plugin(&self) -> &PluginId {
        &self.0.origin.plugin
    }

    /// The id of the conversation.
    pub fn session(&self) -> &str {
        &self.0.origin.session
    }

    /// What it asks.
    pub fn ask(&self) -> &Ask {
        &self.0.ask
    }

    /// Lets the call go on. It fails with `Usage` for an answer that does not fit the question, which
    /// stays open, and with `NotFound` if the question is closed.
    pub fn answer(&self, answer: Answer) -> Result<()> {
        let is_file = matches!(answer, Answer::File(..) | Answer::Path(_));
        if answer != Answer::No && is_file != matches!(self.ask(), Ask::File { .. }) {
            let wanted = if is_file { "once, always or no" } else { "a file, or no" };
            return Err(Error::new(
                ErrorKind::Usage,
                format!("answer this question with {wanted}"),
            ));
        }
        let sent = self.0.reply.lock().take().and_then(|reply| reply.send(answer).ok());
        self.0.closed.cancel();
        sent.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "the question was answered, or its call has moved on")
        })
    }

    /// Waits until it has been answered or has timed out, or its call has been cancelled.
    pub async fn closed(&self) {
        self.0.closed.cancelled().await
    }
}

/// The whole question, for a person. It gives the plugin's id, since a plugin can take any name.
impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = format!("{} ({})", self.0.origin.plugin_name, self.plugin());
        match self.ask() {
            Ask::Consent { capabilities, .. } => {
                let each = capabilities.iter().map(|it| format!("{} ({it})", it.description()));
                write!(f, "{who} wants to {}.", each.collect::<Vec<_>>().join(", and to "))
            }
            Ask::Confirmation { text } => write!(f, "{who} asks: {text}"),
            Ask::File { title, extensions } => {
                write!(f, "{who} asks for a file")?;
                if !extensions.is_empty() {
                    write!(f, " (.{})", extensions.join(", ."))?;
                }
                title.iter().try_for_each(|title| write!(f, ": {title}"))
            }
            Ask::Approval { tool, arguments } => {
                write!(f, "The assistant wants to call {tool} of {who} with {arguments}")
            }
        }
    }
}

/// The questions of the calls in one session. See [`Host::questions`](crate::Host::questions).
#[derive(Debug)]
pub struct Questions(mpsc::UnboundedReceiver<Question>);

impl Questions {
    /// Waits for the next question, for ever if none comes. Race it against the call.
    pub async fn next(&mut self) -> Question {
        match self.0.recv().await {
            Some(question) => question,
            None => std::future::pending().await,
        }
    }
}

/// A session's way to its [`Questions`]. The channel needs no bound, since each call waits on the one
/// question that it has sent.
#[derive(Debug)]
pub(crate) struct Asker {
    /// Sound, because a panic cannot leave a message half sent.
    sender: AssertUnwindSafe<mpsc::UnboundedSender<Question>>,
    timeout: Duration,
}

impl Asker {
    pub(crate) fn new(timeout: Duration) -> (Self, Questions) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { sender: AssertUnwindSafe(sender), timeout }, Questions(receiver))
    }

    /// None means that nobody could be asked.
    pub(crate) async fn ask(&self, origin: Origin, ask: Ask) -> Option<Answer> {
        let ((reply, answer), closed) = (oneshot::channel(), CancellationToken::new());
        let _close_on_drop = closed.clone().drop_guard();
        let inner = Inner { id: random::id("q_"), origin, ask, reply: Some(reply).into(), closed };
        self.sender.send(Question(Arc::new(inner))).ok()?;
        tokio::time::timeout(self.timeout, answer).await.unwrap_or(Ok(Answer::No)).ok()
    }
}
