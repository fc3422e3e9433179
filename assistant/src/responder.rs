//! Answers the messages of channels and cron jobs, which come with nobody at the keyboard.

use std::collections::VecDeque;

use chattree_host::extensions::{InboundMessage, OutboundMessage};
use chattree_host::{Audience, Error, ErrorKind, Events, HostEvent, PluginId, Result, Session};
use tokio::sync::mpsc;

use crate::{Assistant, ChannelRule, Conversation, CronRule, Turn, TurnEvent};
use crate::{result_text, shown_text};

/// Messages beyond this, while the model is busy, are logged and dropped.
const MAX_WAITING: usize = 100;
/// The chat that has been silent longest is forgotten for a new one.
const MAX_CHATS: usize = 64;
/// The cause goes to the log, since it may tell of the user's machine.
const APOLOGY: &str = "Sorry, I could not answer that.";

enum Job<'a> {
    Channel(&'a ChannelRule, InboundMessage),
    Cron(&'a CronRule, PluginId, String),
}

struct Chat {
    session: Session,
    conversation: Conversation,
}

impl Assistant {
    /// Answers, one at a time, the messages of channels and cron jobs that the options name, and
    /// ignores all others. It runs until it is dropped, or the host is.
    ///
    /// Take `events` from the host before you start it. `on_cron` gets the answers to cron jobs.
    pub async fn respond(&self, events: Events, mut on_cron: impl FnMut(&PluginId, &str)) {
        let (queue, mut jobs) = mpsc::channel(MAX_WAITING);
        let work = async {
            let mut chats = VecDeque::new();
            while let Some(job) = jobs.recv().await {
                let outcome = match job {
                    Job::Channel(rule, message) => {
                        self.answer_channel(&mut chats, rule, message).await
                    }
                    Job::Cron(rule, plugin, text) => {
                        self.answer_cron(rule, text, |answer| on_cron(&plugin, answer)).await
                    }
                };
                if let Err(error) = outcome {
                    tracing::warn!("a message of a channel or cron job got no answer: {error}");
                }
            }
        };
        tokio::join!(self.collect(events, queue), work);
    }

    async fn collect<'a>(&'a self, mut events: Events, queue: mpsc::Sender<Job<'a>>) {
        let options = &self.options;
        while let Some(event) = events.next().await {
            let job = match event {
                HostEvent::ChannelMessage { plugin, channel, message, .. } => {
                    let rule = options.channels.iter().find(|rule| {
                        (rule.plugin == *plugin && rule.channel == channel)
                            && rule.senders.contains(&message.sender)
                    });
                    rule.map(|rule| Job::Channel(rule, message))
                }
                HostEvent::CronMessage { plugin, message, .. } => {
                    let rule = options.cron.iter().find(|rule| rule.plugin == *plugin);
                    rule.map(|rule| Job::Cron(rule, plugin, message))
                }
                HostEvent::Missed(count) if options.channels.len() + options.cron.len() > 0 => {
                    tracing::warn!(
                        "the assistant missed {count} events, perhaps messages to answer"
                    );
                    None
                }
                _ => None,
            };
            if job.is_some_and(|job| queue.try_send(job).is_err()) {
                tracing::warn!("a message gets no answer, since {MAX_WAITING} others are waiting");
            }
        }
    }

    async fn answer_channel(
        &self,
        chats: &mut VecDeque<Chat>,
        rule: &ChannelRule,
        message: InboundMessage,
    ) -> Result<()> {
        // Each sender has a conversation of their own. In a shared one, a sender with few tools could
        // leave instructions for the turn of a sender with more.
        let id = format!("channel:{}:{:?}:{}", rule.channel, message.sender, message.chat_id);
        let known = chats.iter().position(|chat| chat.session.id() == id);
        let mut chat = match known.and_then(|at| chats.remove(at)) {
            Some(chat) => chat,
            None => {
                if let Some(oldest) =
                    (chats.len() >= MAX_CHATS).then(|| chats.pop_front()).flatten()
                {
                    self.host.end_session(&oldest.session).await?;
                }
                let session = Session::new(id).with_channel(&rule.channel);
                self.start_chat(session.with_chat_id(&message.chat_id)).await?
            }
        };
        let (mut answer, outcome) =
            self.answer_alone(&mut chat, message.content, &rule.tools).await;
        chats.push_back(chat);
        if outcome.is_err() {
            answer = format!("{answer}\n\n{APOLOGY}").trim_start().to_owned();
        }
        outcome.and(self.send(&rule.plugin, &rule.channel, message.chat_id, answer).await)
    }

    async fn answer_cron(
        &self,
        rule: &CronRule,
        text: String,
        show: impl FnOnce(&str),
    ) -> Result<()> {
        let mut chat = self.start_chat(Session::new(format!("cron:{}", rule.plugin))).await?;
        let (answer, mut outcome) = self.answer_alone(&mut chat, text, &rule.tools).await;
        if !answer.is_empty() {
            show(&answer);
        }
        if let Some(channel) = &rule.channel {
            let owner = rule.channel_plugin.as_ref().unwrap_or(&rule.plugin);
            outcome = outcome.and(self.send(owner, channel, rule.chat_id.clone(), answer).await);
        }
        outcome.and(self.host.end_session(&chat.session).await)
    }

    async fn start_chat(&self, session: Session) -> Result<Chat> {
        // With the questions dropped, nobody is asked: the user at the terminal did not send this.
        let (session, _) = self.host.questions(session);
        self.host.start_session(&session).await?;
        Ok(Chat { session, conversation: Conversation::default() })
    }

    /// All that a user would have been shown, even if the turn then failed.
    async fn answer_alone(
        &self,
        chat: &mut Chat,
        text: String,
        tools: &[String],
    ) -> (String, Result<()>) {
        let (mut parts, mut said) = (Vec::new(), String::new());
        let collect = |event| match event {
            TurnEvent::Text(text) => said.push_str(&text),
            TurnEvent::ToolCall(_) => parts.push(std::mem::take(&mut said)),
            TurnEvent::Shown { shown, .. } => parts.push(shown_text(&shown)),
            TurnEvent::ToolResult { outcome, .. } => {
                let output = outcome.ok().filter(|output| output.audience == Audience::User);
                parts.extend(output.as_ref().map(result_text));
            }
        };
        let turn = Turn::new(text).session(chat.session.clone()).only(tools);
        let ending = self.answer(&mut chat.conversation, turn, collect).await;
        if let Some(notice) = ending.as_ref().ok().and_then(|ending| ending.notice()) {
            tracing::warn!("{notice}");
        }
        parts.push(said);
        let parts: Vec<_> = parts.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect();
        (parts.join("\n\n"), ending.map(drop))
    }

    async fn send(
        &self,
        owner: &str,
        channel: &str,
        chat_id: String,
        content: String,
    ) -> Result<()> {
        if content.is_empty() {
            return Ok(());
        }
        let channels = self.host.channels()?;
        if let Some(other) = channels.iter().find(|it| it.name == channel && *it.plugin != *owner) {
            let message = format!(
                "the channel {channel} belongs to {}, not to {owner}; if that is right, name it in \
                 config.toml, as `channel_plugin` for a cron job",
                other.plugin
            );
            return Err(Error::new(ErrorKind::NotApproved, message));
        }
        let message = OutboundMessage { chat_id, content, media: Vec::new(), metadata: None };
        self.host.send_to_channel(channel, message).await
    }
}
