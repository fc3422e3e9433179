//! What happens beside the conversation: notifications, task results, channels and failures.

use std::collections::HashMap;
use std::convert::Infallible;

use chattree_host::extensions::{ExtensionState, OutboundMessage};
use chattree_host::ui::Card;
use chattree_host::{Content, Events, HostEvent, Outcome, PluginId};

use super::Chat;
use crate::failure::{Failure, Result};
use crate::terminal::{Screen, event, output, style};

/// What is remembered of earlier events.
#[derive(Default)]
pub(super) struct EventState {
    /// The channel and the chat that wrote last.
    correspondent: Option<(String, String)>,
    /// An extension is tried several times, and would say the same each time.
    failures: HashMap<PluginId, String>,
}

impl Chat<'_> {
    pub(super) async fn follow(&self, events: &mut Events) -> Infallible {
        while let Some(event) = events.next().await {
            let _screen = self.screen.lock().await;
            self.show_event(&event);
        }
        std::future::pending().await
    }

    pub(super) fn show_event(&self, event: &HostEvent) {
        let screen = self.console.stderr();
        let labelled =
            |label: &str, text: &str| event::labelled(screen, style::ACCENT, label, text);
        let text = match event {
            HostEvent::Outcome(outcome) => self.outcome(screen, outcome),
            HostEvent::CronMessage { plugin, message, .. } => {
                Some(self.with_plugin_name(screen, plugin, labelled("scheduled", message)))
            }
            HostEvent::ChannelMessage { channel, message, .. } => {
                let correspondent = (channel.clone(), message.chat_id.clone());
                self.event_state.borrow_mut().correspondent = Some(correspondent);
                let text = format!("{}: {}", message.sender, message.content);
                Some(labelled(channel, &[&[text], &message.media[..]].concat().join("\n")))
            }
            HostEvent::ExtensionChanged { plugin, state, .. } => {
                self.refresh_commands();
                self.failure(screen, plugin, *state)
            }
            HostEvent::PluginsChanged => return self.refresh_commands(),
            HostEvent::Sound { .. } if self.console.can_ask() => {
                return self.console.control("\x07");
            }
            HostEvent::Card { plugin, session, card, .. } => {
                let is_unsolicited = self.is_unsolicited(session);
                self.buttons.offer(card, is_unsolicited);
                self.render_from(screen, plugin, event, is_unsolicited)
            }
            HostEvent::Alert { plugin, session, .. }
            | HostEvent::Notice { plugin, session, .. }
            | HostEvent::Share { plugin, session, .. } => {
                self.render_from(screen, plugin, event, self.is_unsolicited(session))
            }
            HostEvent::Notification { plugin, .. } => self.render_from(screen, plugin, event, true),
            _ => event::render(screen, event),
        };
        if let Some(text) = text {
            self.console.note(&text);
        }
        if let HostEvent::Outcome(outcome) = event
            && let Ok(plugin) = self.host.plugin(&outcome.plugin)
        {
            self.context.warn_of_denials(outcome.denied_capabilities(), &plugin);
        }
    }

    /// Sends `text` to whoever wrote last through a channel.
    pub(super) async fn reply(&self, text: &str) -> Result {
        let Some((channel, chat_id)) = self.event_state.borrow().correspondent.clone() else {
            return Err(Failure::usage("no message has come through a channel yet"));
        };
        if text.is_empty() {
            return Err(Failure::usage("there is nothing to send; type /reply TEXT"));
        }
        let sent = format!("Sent to {chat_id} on {channel}.");
        let message =
            OutboundMessage { chat_id, content: text.into(), media: Vec::new(), metadata: None };
        self.host.send_to_channel(&channel, message).await?;
        self.show_note(&sent);
        Ok(())
    }

    fn is_unsolicited(&self, session: &str) -> bool {
        !self.is_answering.get() || session != self.conversation.borrow().id()
    }

    fn render_from(
        &self,
        screen: Screen,
        plugin: &PluginId,
        event: &HostEvent,
        is_signed: bool,
    ) -> Option<String> {
        let text = event::render(screen, event)?;
        Some(if is_signed { self.with_plugin_name(screen, plugin, text) } else { text })
    }

    /// `rendered`, under the name of the plugin that it comes from.
    fn with_plugin_name(&self, screen: Screen, plugin: &PluginId, rendered: String) -> String {
        let name = screen.row([(style::FAINT, &*format!("{}:", self.name_of(plugin)))]);
        format!("{name}\n{rendered}")
    }

    pub(super) fn name_of(&self, plugin: &PluginId) -> String {
        self.host
            .plugin(plugin)
            .map_or_else(|_| plugin.to_string(), |it| it.manifest().name.clone())
    }

    /// Data is for a model, and most events are handled with no output.
    fn outcome(&self, screen: Screen, outcome: &Outcome) -> Option<String> {
        let (label, cause) = match &outcome.task {
            Some(task) => ("task", task),
            None => ("event", &outcome.topic),
        };
        let title = format!("{}: {cause}", self.name_of(&outcome.plugin));
        let result = match &outcome.result {
            Ok(result) => result,
            Err(error) => {
                let next = if outcome.will_retry { ", and will be tried again" } else { "" };
                let text = format!("{title} failed{next}: {error}");
                return Some(event::labelled(screen, style::ERROR, label, &text));
            }
        };
        let card: Option<&Card> = match &result.content {
            Content::Card { card, .. } => Some(card),
            _ => None,
        };
        let has_words = match &result.content {
            Content::Data(_) | Content::Json(_) => outcome.task.is_some(),
            _ => card.is_some() || !result.text().trim().is_empty(),
        };
        if !has_words && result.files.is_empty() {
            return None;
        }
        card.into_iter().for_each(|card| self.buttons.offer(card, true));
        let mut parts = vec![event::labelled(screen, style::ACCENT, label, &title)];
        parts.extend(has_words.then(|| output::render(screen, result).trim_end().to_owned()));
        parts.extend(result.files.iter().map(|file| output::attachment(screen, file)));
        Some(parts.join("\n"))
    }

    fn failure(&self, screen: Screen, plugin: &PluginId, state: ExtensionState) -> Option<String> {
        let failures = &mut self.event_state.borrow_mut().failures;
        if state == ExtensionState::Active {
            failures.remove(plugin);
        }
        if state != ExtensionState::Error {
            return None;
        }
        let status = self.host.extensions().ok()?.into_iter().find(|it| it.plugin == *plugin)?;
        let text = format!("{} has failed: {}", self.name_of(plugin), status.error?);
        let is_news = failures.insert(plugin.clone(), text.clone()).as_ref() != Some(&text);
        is_news.then(|| event::labelled(screen, style::ERROR, "extension", &text))
    }
}
