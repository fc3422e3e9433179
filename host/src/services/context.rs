//! The conversation around the call.

use chattree_wit::host::context::{ChatMessage, Current, Transcript};
use jiff::Timestamp;

use super::{Dependencies, Result, Service, bind};
use crate::base::{check, text};
use crate::limits::HistoryLimits;
use crate::{Caller, Capability, Clock, Message};

bind!(context {
    async fn read() -> Current = [] or_maybe [ContextRead];
    async fn history(limit: Option<u32>) -> Result<Transcript> = [HistoryRead];
});

pub(crate) struct Context {
    clock: Clock,
    limits: HistoryLimits,
}

impl Service for Context {
    fn new(dependencies: &Dependencies) -> Self {
        Self { clock: dependencies.clock.clone(), limits: dependencies.limits.history }
    }
}

impl Context {
    async fn read(&self, caller: &Caller) -> Current {
        let session = caller.session().details();
        let authorized = match session.restricted {
            // A restricted session reveals nothing even with consent, so do not ask the user.
            true => caller.holds(Capability::ContextRead),
            false => caller.require(Capability::ContextRead, "context.read").await.is_ok(),
        };
        let (slash_text, message) = match authorized && !session.restricted {
            true => (caller.context().slash_text.as_str(), session.message.as_ref()),
            false => ("", None),
        };
        Current {
            message: message.map_or(slash_text, |message| &message.content).to_owned(),
            explicit_context: slash_text.to_owned(),
            authorized,
            restricted: session.restricted,
            time: message.map_or_else(|| self.clock.millis(), sent_at),
        }
    }

    async fn history(&self, caller: &Caller, limit: Option<u32>) -> Result<Transcript> {
        let session = caller.session().details();
        let count = match session.restricted {
            true => 0,
            false => {
                check::result_count(limit, self.limits.default_messages, self.limits.max_messages)
            }
        };
        let last = &session.history[session.history.len().saturating_sub(count)..];
        Ok(Transcript {
            messages: last.iter().map(|message| self.excerpt(message)).collect(),
            max_limit: self.limits.max_messages.try_into().unwrap_or(u32::MAX),
            restricted: session.restricted,
        })
    }

    fn excerpt(&self, message: &Message) -> ChatMessage {
        let mut content = message.content.clone();
        text::shorten(&mut content, self.limits.message_chars);
        ChatMessage { role: message.role.clone(), content, time: sent_at(message) }
    }
}

fn sent_at(message: &Message) -> i64 {
    Timestamp::try_from(message.time).unwrap_or_default().as_millisecond()
}
