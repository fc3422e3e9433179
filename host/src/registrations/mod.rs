//! What extensions have registered, and the notices that wait for them.
//!
//! Nothing here holds an instance, so services can use it without any way of calling into a guest.

mod directory;
mod hook;
mod interface;
mod mailbox;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use chattree_wit::host::scheduler::Timing;
use parking_lot::Mutex;
use serde_json::Value;

pub(crate) use directory::Directory;
pub use hook::{Hook, HookEvent, Verdict};
pub(crate) use hook::{Matcher, Subscription};
pub(crate) use interface::fit_spans;
pub use interface::{Overlay, Theme, Widget};
use mailbox::Mailbox;
pub(crate) use mailbox::Notice;

use crate::ServiceError;
use crate::base::check;
use crate::base::text::quoted;
use crate::limits::Limits;
use crate::registry::Plugin;

type Result<T> = std::result::Result<T, ServiceError>;

const MAX_NAME_CHARS: usize = 256;

/// All that one activation of an extension has registered. It ends with that activation.
pub(crate) struct Registrations {
    /// The plugin as it was when it was activated.
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) items: Mutex<Items>,
    pub(crate) mailbox: Mailbox,
    /// Shared with the supervisor, so that the values survive a restart.
    pub(crate) values: Arc<Mutex<SessionValues>>,
    pub(crate) tool_calls: AtomicU64,
    pub(crate) hook_calls: AtomicU64,
    /// Set once `activate` has succeeded. Until then, front ends are not told of the registrations.
    committed: AtomicBool,
    max_items: usize,
}

#[derive(Default)]
pub(crate) struct Items {
    pub(crate) tools: Vec<RegisteredTool>,
    pub(crate) hooks: Vec<Subscription>,
    pub(crate) enrichers: Vec<Handler>,
    pub(crate) topics: Vec<Handler>,
    pub(crate) config_listeners: Vec<u32>,
    pub(crate) error_listeners: Vec<u32>,
    pub(crate) widgets: Vec<(Widget, u32)>,
    pub(crate) web_actions: Vec<Handler>,
    pub(crate) themes: Vec<Theme>,
    pub(crate) overlays: Vec<Handler>,
    pub(crate) channels: Vec<RegisteredChannel>,
    pub(crate) jobs: Vec<CronJob>,
    pub(crate) jobs_made: u64,
}

#[derive(Clone)]
pub(crate) struct Handler {
    pub(crate) name: String,
    pub(crate) id: u32,
}

pub(crate) struct RegisteredTool {
    pub(crate) handler: Handler,
    pub(crate) description: String,
    /// None for a slash command.
    pub(crate) schema: Option<crate::Schema>,
}

pub(crate) struct RegisteredChannel {
    pub(crate) handler: Handler,
    pub(crate) config_schema: Value,
    pub(crate) is_running: bool,
    /// When to next ask the extension whether the channel should run. `None` means not until the
    /// settings change.
    pub(crate) review_at: Option<i64>,
}

pub(crate) struct CronJob {
    pub(crate) id: String,
    pub(crate) message: String,
    pub(crate) timing: Timing,
    pub(crate) next_run: i64,
    /// What the clock showed when `next_run` was worked out.
    pub(crate) planned_at: i64,
    /// How many immediate firings in a row led to it.
    pub(crate) depth: u8,
    /// A job from `activate` exists in every process, so only the leader fires it.
    pub(crate) needs_leader: bool,
}

/// JSON by session and key.
#[derive(Default)]
pub(crate) struct SessionValues {
    pub(crate) sessions: HashMap<String, HashMap<String, String>>,
    pub(crate) bytes: usize,
}

impl SessionValues {
    /// The bytes that an entry counts against the limit. The fixed overhead makes empty entries
    /// count too.
    pub(crate) fn counted_bytes(session: &str, key: &str, value: &str) -> usize {
        session.len() + key.len() + value.len() + 64
    }

    pub(crate) fn end_session(&mut self, session: &str) {
        let values = self.sessions.remove(session).unwrap_or_default();
        self.bytes -= values
            .iter()
            .map(|(key, value)| Self::counted_bytes(session, key, value))
            .sum::<usize>();
    }
}

impl Registrations {
    pub(crate) fn new(
        plugin: Arc<Plugin>,
        values: Arc<Mutex<SessionValues>>,
        Limits { extensions: limits, events, .. }: &Limits,
    ) -> Arc<Self> {
        Arc::new(Self {
            plugin,
            items: Mutex::default(),
            mailbox: Mailbox::new(limits.queued_notices, events.queued_bytes),
            values,
            tool_calls: AtomicU64::new(0),
            hook_calls: AtomicU64::new(0),
            committed: AtomicBool::new(false),
            max_items: limits.registrations,
        })
    }

    /// Registers one more thing, if there is room.
    pub(crate) fn add<T>(
        &self,
        name: &str,
        add: impl FnOnce(&mut Items) -> Result<T>,
    ) -> Result<T> {
        check::chars("a registration's name", name, MAX_NAME_CHARS)?;
        let mut items = self.items.lock();
        check::room_for_one("registrations", items.count(), self.max_items)?;
        add(&mut items)
    }

    pub(crate) fn commit(&self) {
        self.committed.store(true, SeqCst);
    }

    pub(crate) fn is_committed(&self) -> bool {
        self.committed.load(SeqCst)
    }

    /// The handlers whose subscriptions match a hook, in the order that they were registered.
    pub(crate) fn hook_handlers(&self, hook: &Hook) -> Vec<u32> {
        self.items
            .lock()
            .hooks
            .iter()
            .filter(|subscription| subscription.matches(hook))
            .map(|subscription| subscription.handler)
            .collect()
    }

    pub(crate) fn topic_handlers(&self, topic: &str) -> Vec<u32> {
        self.items
            .lock()
            .topics
            .iter()
            .filter(|handler| handler.name == topic)
            .map(|handler| handler.id)
            .collect()
    }
}

impl Items {
    fn count(&self) -> usize {
        let listeners = self.hooks.len()
            + self.topics.len()
            + self.config_listeners.len()
            + self.error_listeners.len();
        let interface =
            self.widgets.len() + self.web_actions.len() + self.themes.len() + self.overlays.len();
        self.tools.len()
            + self.enrichers.len()
            + self.channels.len()
            + self.jobs.len()
            + listeners
            + interface
    }

    /// Tools have exact names; commands are matched in any case.
    pub(crate) fn tool(&self, name: &str) -> Option<&RegisteredTool> {
        self.tools.iter().find(|tool| {
            tool.handler.name == name
                || tool.schema.is_none() && tool.handler.name.eq_ignore_ascii_case(name)
        })
    }
}

impl Handler {
    pub(crate) fn find(handlers: &[Self], name: &str) -> Option<u32> {
        handlers.iter().find(|handler| handler.name == name).map(|handler| handler.id)
    }

    /// Adds a handler under a name that `handlers` does not have yet.
    pub(crate) fn add(handlers: &mut Vec<Self>, what: &str, name: &str, id: u32) -> Result<()> {
        Self::require_free(what, name, Self::find(handlers, name).is_some())?;
        handlers.push(Self { name: name.to_owned(), id });
        Ok(())
    }

    pub(crate) fn require_free(what: &str, name: &str, is_taken: bool) -> Result<()> {
        check::not_blank(&format!("the name of {what}"), name)?;
        match is_taken {
            true => Err(ServiceError::InvalidArgument(format!(
                "{} is {what} of this extension already; pick another name",
                quoted(name)
            ))),
            false => Ok(()),
        }
    }
}
